"""String operations on LaTeX scripts, delimiters and names."""

from __future__ import annotations

import re

_TOKEN = re.compile(r"\\[A-Za-z]+|[A-Za-z0-9*+]")
_TALL = re.compile(r"\\(?:frac|binom|sum|prod|int|begin)(?![A-Za-z])")
_GROUP = re.compile(r"(?<!\\)\{(?:\\.|[^{}\\])*\}")
_BARE_SUBSCRIPT = re.compile(r"(?<!\\)_([A-Za-z0-9][A-Za-z0-9_]*[A-Za-z0-9])(?=$|['^])")
_CLOSING = {"(": ")", "[": "]", r"\{": r"\}", "|": "|", r"\|": r"\|"}
_SIDED_BARS = {"|": (r"\lvert ", r"\rvert"), r"\|": (r"\lVert ", r"\rVert")}


def format_script(sign: str, content: str) -> str:
    """Return `content` as a subscript or superscript, in braces unless it is one token."""
    return sign + (content if _TOKEN.fullmatch(content) else f"{{{content}}}")


def enclose_in_delimiters(content: str, opening: str, typeset: bool) -> str:
    """Enclose `content` in `opening` and its closing delimiter, sized to the content."""
    closing = _CLOSING[opening]
    if not typeset or r"\begin" in content:
        nested_bars = opening in _SIDED_BARS and "|" in content
        stretch = nested_bars or _TALL.search(content)
        return rf"\left{opening} {content} \right{closing}" if stretch else opening + content + closing
    opening, closing = _SIDED_BARS.get(opening, (opening, closing))
    if _TALL.search(content):
        size = r"\bigg"
    elif opening in content or (opening == "[" and "(" in content):
        size = r"\big"
    else:
        return opening + content + closing
    return f"{size}l{opening}{content}{size}r{closing}"


def strip_groups(name: str) -> str:
    """Return `name` without its brace groups, so that only its top-level scripts remain."""
    count = 1
    while count:
        name, count = _GROUP.subn("", name)
    return name


def has_superscript(name: str) -> bool:
    return any(mark in strip_groups(name) for mark in "^'")


def has_subscript(name: str) -> bool:
    return "_" in strip_groups(name)


def is_word(name: str) -> bool:
    """Whether `name` starts with several Latin letters, like MSE, and so could be read as a product."""
    return bool(re.match("[A-Za-z]{2}", name))


def brace_subscript(name: str) -> str:
    """Enclose the multi-character subscript of a `name` such as x_10 or y_train in braces."""
    return _BARE_SUBSCRIPT.sub(lambda match: f"_{{{match[1].replace('_', ',')}}}", name) if "_" in name else name


def make_upright(name: str) -> str:
    """Keep `name` from reading as a product: x1 gets a subscript, and a word is set upright.

    In a subscript, a word has at least four letters.
    """
    name = re.sub(r"^(\\?[A-Za-z]+)([0-9]+)$", lambda match: match[1] + format_script("_", match[2]), name)
    return re.sub(r"^[A-Za-z]{2,}|(?<=_\{)[A-Za-z]{4,}(?=[,}])", lambda word: rf"\mathrm{{{word[0]}}}", name)


def make_bold(name: str) -> str:
    """Return `name` with its base in bold, and its accents and scripts unchanged."""
    if re.search(r"\\(?:mathbf|boldsymbol|bm|mathbb|mathcal|mathrm|text)", name.partition("_")[0]):
        return name
    match = re.search(r"\\[A-Za-z]+(?![A-Za-z{]| +[A-Za-z\\])|(?<![A-Za-z\\])[A-Za-z]+", name)
    if not match:
        return name
    font = r"\boldsymbol" if match[0].startswith("\\") else r"\mathbf"
    bold_text = f"{font}{{{match[0]}}}"
    prefix = name[: match.start()]
    return prefix + (f"{{{bold_text}}}" if prefix.endswith(" ") else bold_text) + name[match.end() :]
