"""Marks on relation signs: a justification leaves the relation as it is, and any other mark makes another relation."""

from __future__ import annotations

import re

_REFERENCE = re.compile(r"\\[A-Za-z]*ref\s*\{[^{}]*\}|\\@ref\([^()]*\)|(?::eqref:|\{eq\})`[^`]*`|@eq-[\w-]+")
_FORMATTING = re.compile(
    r"\\(?:text)?color\{\w+\}|\\(?:text[a-z]*|math(?:rm|sf|it|bf|tt|clap)|operatorname|[mh]box|rm|sf|it|tiny|small"
    r"|script(?:script)?style|scriptsize|footnotesize)(?![A-Za-z])|\\[ ,;:!]|[{}$~]"
)
_STARS = r"(?:(?:\*|\\ast|\\star|\\dagger) ?)+"
_LABEL = rf"(?:[A-Z]?\.?[0-9][0-9.]*[a-z]?|[a-kA-C]|[ivx]+|[IVX]+|{_STARS})"
_LABELS = re.compile(rf"[(\[] ?{_LABEL}(?:, ?{_LABEL})* ?[)\]]")
_BARE_LABEL = re.compile(rf"[0-9][0-9., ]*|{_STARS}")
_INDEPENDENCE = re.compile(r"(?:(?:are|mutually) )?\(?(?:i\.? ?i\.? ?d|ind(?:ep(?:endent(?:ly)?)?)?)\.?\)?", re.I)
_NEUTRAL = re.compile(r"[?!]*|def(?:n|inition)?\.?|a\.? ?s\.?|almost surely|\\triangle|\\Delta|set", re.I)
_WORD = re.compile(r"(?<![\\A-Za-z])(?:[^\W\d_]{4,}|[A-Z][A-Za-z-]+|(?:by|def|eq|lin|sym|hyp|ibp|thm|lem)\b)")
_CAUSAL = re.compile(r"\(?(?:by|since|because|using)\b", re.I)
_CONDITION = re.compile(r"[=<>≤≥≠→]|\\(?:[lgn]eq?|in|to|rightarrow|sim|approx|gg|ll)(?![A-Za-z])")
_OTHER_RELATION = re.compile(
    r"^\W*(?:(?:equal(?:ity)? )?in )?(?:law|loi|dist(?:r|n|rib(?:ution(?:al(?:ly)?)?)?)?|prob(?:ability)?|mean"
    r"|sign|rank|weak(?:ly)?|lex\w*|conv(?:ex)?|disp|unif(?:ormly)?|st|i?c[xv]|[lh]r|[fs]?o?sd|clt"
    r"|[sw]?lln|iso\w*)\W*$"
    r"|\b(?:appr\w*|asy\w*|stoch\w*|roughly|almost|nearly|up to|const|mod(?:ulo)?|large|small|limit|order|\w+wise"
    r"|in (?:law|distribution|probability|expectation|mean)|on average|w\.?h\.?p|a\.e|eventually|major\w*"
    r"|not|if|iff|when(?:ever)?|for|under|unless|provided|given|only|assuming)\b",
    re.I,
)


def get_mark_text(mark: str) -> str:
    """Return the LaTeX source `mark` without its references, fonts and braces."""
    return " ".join(_FORMATTING.sub(" ", _REFERENCE.sub(" ", mark)).split())


def is_independence_mark(mark: str) -> bool:
    return bool(_INDEPENDENCE.fullmatch(get_mark_text(mark)))


def is_justification(mark: str, sign: str, is_stacked: bool, formula: str) -> bool:
    """Whether `mark`, the source of a script of `sign` or of what is stacked on it, leaves the relation unchanged."""
    text = get_mark_text(mark)
    if "(d)" in text and "(c)" not in formula:  # equality in distribution, unless it continues a series of labels
        return False
    remainder = _LABELS.sub("", text).strip(" ,;()")
    if not remainder or is_independence_mark(mark):
        return True
    if sign in (r"\sim", r"\perp"):
        return remainder in ("?", "!")
    if _NEUTRAL.fullmatch(remainder):
        return True
    if not is_stacked:  # a script names a variant of the relation
        return False
    if _BARE_LABEL.fullmatch(remainder):
        return sign != r"\equiv"  # where a number is a modulus
    if _OTHER_RELATION.search(remainder):
        return False
    return bool(_CAUSAL.match(remainder) or (_WORD.search(remainder) and not _CONDITION.search(remainder)))
