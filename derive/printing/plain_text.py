"""Conversion of printed LaTeX to terminal text: `\\frac{\\beta^2}{2}` is β²/2. Unsupported commands stay LaTeX."""

from __future__ import annotations

import re
import unicodedata
from collections import deque

from derive.terms.functions import OPERATOR_FUNCTIONS

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_COMMAND_TEXT = {
    **{"le": "≤", "ge": "≥", "ne": "≠", "sim": "~", "mid": "|", "cdot": "·", "dots": "...", "infty": "∞", "ell": "ℓ"},
    **{"sum": "Σ", "prod": "Π", "int": "∫", "nabla": "∇", "partial": "∂", "top": "⊤", "cap": "∩", "cup": "∪"},
    **{"emptyset": "∅", "setminus": "∖", "|": "‖", "{": "{", "}": "}", ",": " ", "quad": " ", "\\": ";"},
    **{"begin{pmatrix}": "[", "end{pmatrix}": "]", "left": "", "right": "", "lambda": "λ", "Lambda": "Λ"},
    **{"varepsilon": "ε", "epsilon": "ϵ", "lvert": "|", "rvert": "|", "lVert": "‖", "rVert": "‖"},
    **{"approx": "≈", "preceq": "⪯", "succeq": "⪰", "prec": "≺", "succ": "≻"},
    **dict.fromkeys(("bigl", "bigr", "biggl", "biggr"), ""),
    **{name: name for name in (*OPERATOR_FUNCTIONS, "det", "Pr")},
}
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
_SUPERSCRIPTS = dict(zip("0123456789-+⊤", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺ᵀ", strict=True))
_ATOMIC_PATTERN = re.compile(r"[\w.∂\u0300-\u036f]+(\([^()]*\)|\[[^\[\]]*\])?[⁰¹²³⁴⁵⁶⁷⁸⁹]*|\([^()]*\)[⁰¹²³⁴⁵⁶⁷⁸⁹]*")


def to_plain_text(latex: object) -> str:
    text = re.sub(r"\s+", " ", _convert_group(deque(_TOKEN.findall(str(latex))))).replace(r"\mathbf{1}", "𝟙")
    return re.sub(r"(?<=[(\[]) | (?=[)\];,])", "", text).strip()


def prose_to_plain_text(text: str) -> str:
    """Convert the formulas between dollar signs in `text` to plain text."""
    parts = text.split("$")
    return (
        "".join(to_plain_text(part) if index % 2 else part for index, part in enumerate(parts))
        if len(parts) % 2
        else text
    )


def _convert_group(tokens: deque[str]) -> str:
    """Consume and convert `tokens` up to the brace that closes the current group."""
    text = ""
    while tokens and (token := tokens.popleft()) != "}":
        if token == r"\frac":
            quotient = "/".join(_parenthesize_compound(_convert_argument(tokens).replace("∂ ", "∂")) for _ in range(2))
            next_token = next((upcoming for upcoming in tokens if upcoming != " "), "}")
            is_standalone = text.rstrip()[-1:] in "+-=<>≤≥≠([,;" and next_token in (*"+-=<>)],}&", *_SEPARATORS)
            text += quotient if is_standalone else f"({quotient})"
        else:
            text += _convert_token(token, tokens)
    return text


_SEPARATORS = (r"\le", r"\ge", r"\ne", r"\right", r"\text", r"\quad", r"\\", r"\end{pmatrix}")


def _convert_argument(tokens: deque[str]) -> str:
    while tokens and tokens[0] == " ":
        tokens.popleft()
    token = tokens.popleft() if tokens else ""
    return _convert_group(tokens) if token == "{" else _convert_token(token, tokens)


def _convert_token(token: str, tokens: deque[str]) -> str:
    if token == "{":
        return "{" + _convert_group(tokens) + "}"
    if token in ("^", "_"):
        script = _convert_argument(tokens)
        if token == "^" and all(character in _SUPERSCRIPTS for character in script):
            return "".join(map(_SUPERSCRIPTS.__getitem__, script))
        return token + (script if len(script) == 1 else f"{{{script}}}")
    if not token.startswith("\\"):
        return "," if token == "&" else token
    name = token[1:]
    if name in _COMMAND_TEXT:
        return _COMMAND_TEXT[name]
    if name in ("operatorname", "mathrm", "text"):
        return _convert_argument(tokens)
    if name == "sqrt":
        return f"√({_convert_argument(tokens)})"
    if name in (*_ACCENTS, "mathbb"):
        argument = _convert_argument(tokens)
        if len(argument) == 1 and name in _ACCENTS:
            return argument + _ACCENTS[name]
        return (
            _lookup_character(f"MATHEMATICAL DOUBLE-STRUCK CAPITAL {argument}") * argument.isupper()
            or f"{token}{{{argument}}}"
        )
    return _lookup_character(f"GREEK {'CAPITAL' if name[:1].isupper() else 'SMALL'} LETTER {name}") or token


def _lookup_character(name: str) -> str:
    try:
        return unicodedata.lookup(name)
    except KeyError:
        return ""


def _parenthesize_compound(text: str) -> str:
    return text.strip() if _ATOMIC_PATTERN.fullmatch(text.strip()) else f"({text})"
