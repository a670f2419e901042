"""Parsing of `[tool.derive.style]`: notation and typesetting options."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from derive.config import SettingsSchema, validate_settings
from derive.errors import DeriveError
from derive.messages import Message
from derive.printing.style import NotationStyle, OperatorNotation
from derive.terms.names import to_latex_name
from derive.typesetting.content.prose import sanitize_formula
from derive.typesetting.pdf import ENGINES

_OPERATORS = ("expectation", "probability", "variance", "covariance")
_TRANSPOSES = {"top": r"^\top", "prime": "'", "'": "'", r"\prime": "'"}
_SCHEMA: SettingsSchema = {
    **dict.fromkeys(_OPERATORS, (str, r"a name with its brackets, such as 'E[..]' or '\mathbb{E}(..)'")),
    "transpose": (str, r"'prime', or the LaTeX of the superscript, such as '\top' or 'T'"),
    "bold-vectors": (bool, "true or false"),
    "bold-matrices": (bool, "true or false"),
    "symbols": (dict, r"a table of names and their LaTeX, such as { '\beta' = '\theta' }"),
    "preamble": (str, "LaTeX"),
    "engine": (str, "one of " + ", ".join(ENGINES)),
    "fragment-width": (int, "the line width in em, an integer of at least 15"),
}


class StyleConfig(NamedTuple):
    style: NotationStyle = NotationStyle(typeset=True)
    preamble: str = ""
    engine: str = "pdflatex"
    fragment_width: int = 32  # em: the narrowest line of LaTeX's standard classes


def parse_style_config(table: Mapping[str, Any]) -> StyleConfig:
    validate_settings(table, "tool.derive.style", _SCHEMA)
    operators: dict[str, Any] = {key: _parse_operator(table[key], key) for key in _OPERATORS if key in table}
    style = NotationStyle(
        **operators,
        typeset=True,
        transpose=_parse_transpose(table.get("transpose", "top")),
        bold_vectors=table.get("bold-vectors", False),
        bold_matrices=table.get("bold-matrices", False),
        symbols={
            to_latex_name(name): _validate_latex(notation, "symbols")
            for name, notation in table.get("symbols", {}).items()
        },
    )
    options = {key.replace("-", "_"): table[key] for key in ("preamble", "engine", "fragment-width") if key in table}
    config = StyleConfig(style, **options)
    if config.engine not in ENGINES:
        raise _build_setting_error("engine")
    if config.fragment_width < 15:
        raise _build_setting_error("fragment-width")
    return config


def _parse_operator(pattern: str, key: str) -> OperatorNotation:
    match = re.fullmatch(r"([^()\[\]]+?) *(?:(\[)[. ]*\]|(\()[. ]*\))", pattern.strip())
    if not match:
        raise _build_setting_error(key)
    name = _validate_latex(match[1], key)
    return OperatorNotation(
        rf"\operatorname{{{name}}}" if name.isalpha() and len(name) > 1 else name, match[2] or match[3]
    )


def _parse_transpose(notation: str) -> str:
    return _TRANSPOSES.get(notation) or f"^{{{_validate_latex(notation.removeprefix('^'), 'transpose')}}}"


def _validate_latex(value: object, key: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise _build_setting_error(key)
    if not value.isprintable():
        raise DeriveError(Message("toml-escape-in-latex", key=key))
    return re.sub(r"\\#(?=\d)", "#", sanitize_formula(value))  # #1 is the placeholder for an index


def _build_setting_error(key: str) -> DeriveError:
    return DeriveError(Message("invalid-setting", table="tool.derive.style", key=key, expected=_SCHEMA[key][1]))
