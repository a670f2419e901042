"""A normal form of LaTeX in which spellings that typeset alike, such as `x_1` and `x_{1}`, are equal."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from derive.terms.functions import OPERATOR_FUNCTIONS


class Glyph(NamedTuple):
    """A character, command or upright word, with its font and accents in `base`, and its scripts."""

    base: str
    subscript: Glyphs = ()
    superscript: Glyphs = ()


Glyphs = tuple[Glyph, ...]

PRIME = Glyph(r"\prime")
OPERATOR_NAMES = frozenset((*OPERATOR_FUNCTIONS, "ln", "det", "Pr"))

_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|#[0-9]+|\S")
_INVISIBLE = re.compile(
    r"~|\\([ ,;:!>]|q?quad|left|right|[bB]igg?[lr]?|(display|text)style|relax|ensuremath|it|math(it|normal|ord|op))"
)
_UPRIGHT, _BOLD = r"\mathrm", r"\mathbf"
_FONTS = {
    **dict.fromkeys((_UPRIGHT, r"\operatorname", r"\text", r"\textrm", r"\textnormal", r"\mbox"), _UPRIGHT),
    **dict.fromkeys((_BOLD, r"\textbf", r"\boldsymbol", r"\bm", r"\pmb"), _BOLD),
    **{font: font for font in (r"\mathbb", r"\mathcal", r"\mathscr", r"\mathsf", r"\mathtt", r"\mathfrak")},
}
_FONT_SWITCHES = {r"\rm": _UPRIGHT, r"\bf": _BOLD, r"\cal": r"\mathcal"}
_ACCENT = re.compile(r"\\(hat|tilde|bar|vec|d?dot|check|breve|acute|grave|mathring|underline)")
_SYNONYMS = {
    r"\widehat": r"\hat",
    r"\widetilde": r"\tilde",
    r"\overline": r"\bar",
    r"\overrightarrow": r"\vec",
    r"\intercal": r"\top",
    r"\ast": "*",
    r"\lamda": r"\lambda",  # Unicode's name for the letter
    **dict.fromkeys((r"\vert", r"\lvert", r"\rvert", r"\mid"), "|"),
    **dict.fromkeys((r"\Vert", r"\lVert", r"\rVert"), r"\|"),
}


@lru_cache(maxsize=4096)
def parse_glyphs(latex: str) -> Glyphs:
    """Return the normal form of `latex`. Unbalanced braces are tolerated."""
    tokens = map(_normalize_token, _TOKEN.findall(latex))
    return _parse_group(token for token in tokens if not _INVISIBLE.fullmatch(token))


def _normalize_token(token: str) -> str:
    if len(token) == 1 and not token.isascii():
        greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(token, ""))
        if greek:
            token = "\\" + (greek[2].lower() if greek[1] == "SMALL" else greek[2].capitalize())
    return _SYNONYMS.get(token, token)


def _parse_group(tokens: Iterator[str]) -> Glyphs:
    glyphs: list[Glyph] = []
    for token in tokens:
        if token == "}":
            break
        if token in _FONT_SWITCHES:
            return (*glyphs, *_apply_font(_FONT_SWITCHES[token], _parse_group(tokens)))
        if token in ("_", "^", "'"):
            base, subscript, superscript = glyphs.pop() if glyphs else Glyph("")
            script = (PRIME,) if token == "'" else _parse_argument(next(tokens, ""), tokens)
            is_subscript = token == "_"
            glyphs.append(Glyph(base, subscript + script * is_subscript, superscript + script * (not is_subscript)))
        else:
            glyphs += _parse_argument(token, tokens)
    return tuple(glyphs)


def _parse_argument(token: str, tokens: Iterator[str]) -> Glyphs:
    if token == "{":
        return _parse_group(tokens)
    if token in _FONTS:
        return _apply_font(token, _parse_argument(next(tokens, ""), tokens))
    if _ACCENT.fullmatch(token):
        return _wrap_glyphs(token, _parse_argument(next(tokens, ""), tokens))
    if token[1:] in OPERATOR_NAMES:
        return _apply_font(_UPRIGHT, tuple(map(Glyph, token[1:])))
    return (Glyph(token),)


def _apply_font(font: str, glyphs: Glyphs) -> Glyphs:
    # \mathrm and \mathbf do not change lowercase Greek, and digits are upright already.
    is_greek = font in (_UPRIGHT, _BOLD) and all(re.fullmatch(r"\\[a-z]+", glyph.base) for glyph in glyphs)
    is_number = _FONTS[font] == _UPRIGHT and all(glyph.base.isdigit() for glyph in glyphs)
    return glyphs if is_greek or is_number else _wrap_glyphs(_FONTS[font], glyphs)


def _wrap_glyphs(command: str, glyphs: Glyphs) -> Glyphs:
    """Return `glyphs` as one glyph under `command`. The last subscript moves out: \\hat{x_1} is \\hat{x}_1."""
    if not glyphs:
        return ()
    content = _format_glyphs((*glyphs[:-1], glyphs[-1]._replace(subscript=())))
    return (Glyph(f"{command}{{{content}}}", glyphs[-1].subscript),)


def _format_glyphs(glyphs: Glyphs) -> str:
    return "".join(
        base
        + "".join(f"{sign}{{{_format_glyphs(script)}}}" for sign, script in zip("_^", scripts, strict=True) if script)
        for base, *scripts in glyphs
    )
