"""The message registry: the text of every error and of every reason for a verdict, under a stable code.

Each module of this package maps codes to `str.format` templates. Control flow may read a code, but never the text.
"""

from __future__ import annotations

from typing import Any

from derive.messages import checking, documents, elaboration, evaluation, interfaces, kernel, syntax, terms

TEMPLATES_BY_AREA = {
    "LaTeX syntax and declarations": syntax.TEMPLATES,
    "The meaning of formulas": elaboration.TEMPLATES,
    "Terms and SymPy input": terms.TEMPLATES,
    "The kernel": kernel.TEMPLATES,
    "Evaluation": evaluation.TEMPLATES,
    "Steps, theorems and examples": checking.TEMPLATES,
    "Documents": documents.TEMPLATES,
    "Commands, settings and output": interfaces.TEMPLATES,
}
TEMPLATES = {code: template for templates in TEMPLATES_BY_AREA.values() for code, template in templates.items()}


class Message(str):
    """The template of `code`, formatted with `values`. If the value `cause` is a message, its code is used."""

    code: str

    def __new__(cls, code: str, /, **values: object) -> Message:
        cause = values.get("cause")
        return _restore_message(cause.code if isinstance(cause, Message) else code, TEMPLATES[code].format_map(values))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_message, (self.code, str(self))


def _restore_message(code: str, text: str) -> Message:
    message = str.__new__(Message, text)
    message.code = code
    return message


NO_MESSAGE = _restore_message("", "")
