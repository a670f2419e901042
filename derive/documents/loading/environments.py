"""Heuristics for LaTeX that is not parsed: whether it contains a relation, and whether it is a formula."""

from __future__ import annotations

import re

_RELATION = re.compile(
    r"[=<>≤≥≠≈≡]|&[lg][te];|\\(?:[lgn]e|[lg]t|[a-z]*eq(?!ref)[a-z]*|[a-z]*sim|approx|propto|equiv|cong|in)(?![A-Za-z])"
)
_MATH_ENVIRONMENT = re.compile(r"eq(?:n|uation)|array|cases|matrix|align|gather|multline|dgroup|dmath|dseries|empheq")
_TEXT_ENVIRONMENT = re.compile(
    r"\\end\{(?:math\}|document|\w*tab(?:ular|le)|figure|itemize|enumerate|\w*picture|algorithm)"
)
# Comments, inline formulas, text arguments, key=value options, overlay specifications and assignments of lengths.
_NON_FORMULA = re.compile(
    r"(?<!\\)%.*|\$[^$]*\$|\\\(.{0,300}?\\\)|\\(?:text\w*|intertext|mbox|label|tag|url|href)\{[^{}]*\}"
    r"|[\[{,?]\s*[A-Za-z][a-z ]{1,30}=|<[\d+|,.-]+>|\\[A-Za-z]+\s*=\s*-?[\d.]+(?:pt|em|ex|cm|mm|in)"
)
_PROSE = re.compile(r"(?<![\\\w])[^\W\d_]{2,}[,.:]?\s+[^\W\d_]{2,}[,.:]?\s+[^\W\d_]{2,}")


def has_relation(text: str) -> bool:
    """Return whether `text` contains a relation sign outside scripts and labels."""
    return bool(_RELATION.search(re.sub(r"[_^]\s*\{(?:[^{}]|\{[^{}]*\})*\}|\\label\{[^{}]*\}", "", text)))


def is_display_body(delimiter: str, body: str) -> bool:
    """Return whether `body`, the content of an unknown environment that ends at `delimiter`, is a relation."""
    if _MATH_ENVIRONMENT.search(delimiter):
        return has_relation(body)
    if _TEXT_ENVIRONMENT.search(body + delimiter):
        return False
    formula = _NON_FORMULA.sub(" ", body)
    return has_relation(formula) and not _PROSE.search(formula)
