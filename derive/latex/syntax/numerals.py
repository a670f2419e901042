"""Separators in numerals: decimal commas and thousands separators."""

from __future__ import annotations

import re

_GROUPED = re.compile(r"[1-9][0-9]{0,2}(?:(?:\\,|\{,\})[0-9]{3})+(?:\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"(?:[0-9]+|[1-9][0-9]{0,2}(?:\\,[0-9]{3})+)\{,\}[0-9]+")
_AMBIGUOUS = re.compile(
    r"(?<![0-9])(?<![0-9]\.)(?<![0-9]\{,\})(?<![0-9]\\,)([1-9][0-9]{0,2})\{,\}([0-9]{3})(?![0-9]|(?:\.|\{,\}|\\,)[0-9])"
)


def normalize_numeral(text: str) -> str | None:
    """Return the numeral `text` as digits and at most one decimal point, or None if its separators are malformed."""
    if "," not in text:
        return text
    if _DECIMAL_COMMA.fullmatch(text) and not _AMBIGUOUS.fullmatch(text):
        return text.replace(r"\,", "").replace("{,}", ".")
    return re.sub(r"[^0-9.]", "", text) if _GROUPED.fullmatch(text) else None


def to_decimal_commas(latex: str) -> str:
    """Return the alternative reading of `latex`, in which 1{,}250 is 1.250. It equals `latex` if there is none."""
    return _AMBIGUOUS.sub(r"\1.\2", latex)
