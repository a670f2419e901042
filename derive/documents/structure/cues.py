"""Classify the discourse cues around a formula: whether the prose introduces, imposes, concludes or denies it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from derive.documents.model import ProseCue
from derive.latex.elaboration.cursor import walk_rows
from derive.latex.syntax import AtomKind, TexAtom
from derive.latex.syntax.marks import get_mark_text

_UNASSERTED = re.compile(
    r"\b(?:(?:we|us|to|must|will|shall|now|first|next) (?:show|prove|verify)|^\W*(?:show|prove|verify)|claim"
    r"|whether)(?: that)?\W*$|\beither(?: ⟦\d+⟧,?(?: or)?)*\W*$|⟧,? or\W*$",
    re.I,
)
_QUALIFIES = re.compile(
    r"\b(?:false|not true|not the case|not (?:hold|follow|mean|imply|conclude|assume|have)|wrongly|tempting to \w+"
    r"|(?:mistake|error|fallacy|misconception) is(?: to \w+)?|think|believe|contradiction)(?: that)?\W*$"
    r"|\b(?:modulo|mod|in binary|in base|to (?:first|second|leading) order|for (?:small|large))\b[^,]{0,20},?\s*$"
    r"|\b(?:mistakes?|faulty|wrong|incorrect|disprove|(?:spot|find) the error)\b"
    r"|^\W*(?:in|over) ⟦\d+⟧,?\s*$",
    re.I,
)
_DENIES_PREVIOUS = re.compile(
    r"[\s,]*(?:(?:which|but this|this) )?(?:is )?(?:clearly |of course )?"
    r"(?:false|wrong|incorrect|absurd|impossible|not true|an? contradiction|does not hold)\b"
    r"|[^.]{0,40}\b(?:is inconsistent|no solutions?)\b"
)
_AT_POINT = re.compile(r"\b(?:fixed point|(?:meet|cross|intersect)s? (?:where|when|at))\b", re.I)
_CONSTRAINT_CUE = re.compile(
    r"\b(?:set(?:s|ting)?|equat(?:e|es|ing)|solv\w+|impos\w+|requir\w+|constrain\w*|conditions?|subject to|such that"
    r"|to zero|vanish\w*|stationary|(?:maxim|minim|optim)\w+|equilibrium|roots? of|for which)\b",
    re.I,
)
_INTRODUCTION_CUE = re.compile(
    r"\b(?:let\w*|defin\w+|denot\w+|write|put\w*|call\w*|tak(?:e|ing)|choos\w+|pick|fix|consider\w*|suppos\w+|assum\w+"
    r"|if|when\w*|where|with|given(?! by)|case|model\w*|equations?|system|hypothes\w+|satisf\w+|obeys?)\b",
    re.I,
)
_SUPPOSITION = re.compile(r"\b(?:if|when|for|case|at|unless|whether)\b[^,]{0,20}$", re.I)
_CIRCUMSTANCE = re.compile(r"\W*(?:with|taking)\b[^,⟦]*,\s*$|.*\bcan write\W*$", re.I)
_CONCLUSION_CUE = re.compile(r"\b(?:then|thus|hence|therefore|we (?:get|have|obtain|find)|gives|yields)\b", re.I)


def classify_lead_in(text: str) -> ProseCue:
    """Classify `text`, the part of a sentence that precedes a formula."""
    if _QUALIFIES.search(text[-80:]):
        return ProseCue.QUALIFIED
    if _UNASSERTED.search(text[-80:]):
        return ProseCue.UNASSERTED
    if _CONSTRAINT_CUE.search(text):
        return ProseCue.CONSTRAINT
    if _INTRODUCTION_CUE.search(_CONCLUSION_CUE.split(text)[-1]):
        return ProseCue.CIRCUMSTANCE if _CIRCUMSTANCE.match(text) else ProseCue.INTRODUCTION
    return ProseCue.DESCRIPTION if re.search("[A-Za-z]", text) and not _CONCLUSION_CUE.search(text) else ProseCue.NONE


def classify_mark(sign: TexAtom) -> ProseCue:
    """Classify the mark that is set over or under the relation `sign`."""
    mark = get_mark_text(sign.annotation).strip("() ").lower()
    return ProseCue.UNASSERTED if "?" in mark else ProseCue.CONSTRAINT if mark in ("!", "set") else ProseCue.NONE


def is_supposition(text: str) -> bool:
    """Whether `text`, which precedes an inline formula, makes it a condition or a case."""
    return bool(_SUPPOSITION.search(text[-40:]))


def is_bare_conclusion(text: str) -> bool:
    """Whether `text` is only a word such as "Hence", which refers to the previous sentence."""
    return bool(_CONCLUSION_CUE.search(text)) and not any(map(str.isalpha, _CONCLUSION_CUE.sub("", text)))


def is_denial(text: str) -> bool:
    """Whether `text`, which directly follows a display, says that the display is false."""
    return bool(_DENIES_PREVIOUS.match(text))


def is_about_point(text: str) -> bool:
    """Whether `text`, which precedes a display, says that it holds at a particular point."""
    return bool(_AT_POINT.search(text))


def find_letters(atoms: Iterable[TexAtom]) -> set[str]:
    """Return the base names of the symbols in `atoms` at any depth, with fonts and accents and without scripts."""
    return {atom.text for row in walk_rows(list(atoms)) for atom in row if atom.kind is AtomKind.LETTER}
