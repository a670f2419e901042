"""Parsing of prose: plain text with formulas between dollar signs."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

from derive.errors import DeriveError
from derive.messages import Message
from derive.typesetting.document import InlineMath, Text

# Pandoc's rule, which leaves "$5 or $6" alone: no space just inside the dollars, and no digit after them.
_MATH_PATTERN = re.compile(r"\\\$|\$\$((?:\\.|[^$\\])+)\$\$|\$(?!\s)((?:\\.|[^$\\])+)(?<!\s)\$(?!\d)", re.DOTALL)
_CONTROL_PATTERN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]|(?<=\S) *[\t\r](?=[a-z])")


def split_paragraphs(text: str) -> list[str]:
    return [part for part in re.split(r"\n\s*\n", text) if part.strip()]


def parse_text(text: str, restyle: Callable[[str], str]) -> Text:
    """Split `text` into strings and formulas, and apply `restyle` to each formula."""
    if control := _CONTROL_PATTERN.search(text):
        excerpt = text[max(0, control.start() - 15) : control.end() + 10]
        raise DeriveError(Message("python-escape-in-prose", excerpt=repr(excerpt)))
    text = " ".join(unicodedata.normalize("NFC", text).split())
    spans: list[str | InlineMath] = []
    end = 0
    for match in _MATH_PATTERN.finditer(text):
        formula = match[1] or match[2]
        spans += [text[end : match.start()], InlineMath(restyle(sanitize_formula(formula))) if formula else "$"]
        end = match.end()
    return tuple(span for span in (*spans, text[end:]) if span)


def sanitize_formula(formula: str) -> str:
    """Return `formula` with % and # escaped and its braces validated, so that it cannot affect the LaTeX after it."""
    depth = 0
    for token in re.findall(r"\\.|[{}]", formula):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            break
    if depth:
        raise DeriveError(Message("unbalanced-prose-braces", formula=formula))
    return re.sub(r"(\\.)|[%#]", lambda match: match[1] or "\\" + match[0], replace_unicode(formula))


def replace_unicode(formula: str) -> str:
    """Replace the Unicode symbols of `formula`, such as β, ≤ and ², with commands that pdfTeX supports."""
    if formula.isascii():
        return formula
    from pylatexenc.latexencode import unicode_to_latex

    def to_command(character: re.Match[str]) -> str:
        match = re.fullmatch(r"\\ensuremath\{(.*)\}", unicode_to_latex(character[0], unknown_char_warning=False))
        return f"{match[1]} " if match else character[0]

    for operator, pattern in (("^", "[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ]+"), ("_", "[₀-₉ᵢⱼₖₙ]+")):
        for run in sorted(re.findall(pattern, formula), key=len, reverse=True):
            formula = formula.replace(run, f"{operator}{{{unicodedata.normalize('NFKC', run)}}}")
    return re.sub(r"[^\x00-\x7f]", to_command, formula).rstrip()
