"""References to undeclared names, from which their kinds are inferred."""

from __future__ import annotations

from typing import NamedTuple

from derive.latex.elaboration.cursor import has_sign
from derive.latex.syntax import AtomKind, TexAtom
from derive.terms.tree import Kind, Range, Symbol

_CONVENTIONAL_FUNCTIONS = (*"fghFGHLJlpq", r"\ell", r"\phi", r"\varphi", r"\Phi", r"\psi", r"\mathcal{L}")


class NameReference(NamedTuple):
    name: str  # with its subscript and any decoration, such as the star of y^*
    stem: str  # without them
    indices: tuple[str, ...]  # the letters in its subscript, or in a superscript like ^{(i)}
    family: str  # the name of a family over `ranges`, or over all `indices` if `ranges` is empty
    ranges: tuple[Range, ...]  # of those indices that are bound here
    word: str  # the adjacent unscripted letters that start here, such as MSE
    arguments: list[TexAtom] | None  # the content of the following bracket
    role: str  # "size", "index", "event" or "value"


def infer_default_symbol(reference: NameReference) -> Symbol | None:
    """Return a symbol of the simplest kind with which the formula elaborates. Later inference refines it."""
    arguments = reference.arguments
    kind = {"size": Kind.COUNT, "index": Kind.INTEGER, "event": Kind.EVENT}.get(reference.role, Kind.REAL)
    if arguments and arguments[0].kind is not AtomKind.TABLE:
        if reference.name in ("P", "p") and arguments[0].text in tuple("ABCDEFGH"):
            return None  # the probability of an event
        is_word = reference.stem.startswith((r"\mathrm", r"\mathcal", r"\mathbb")) or reference.name == "P"
        is_one_argument = not has_sign(arguments, "+", "-")
        if (
            has_sign(arguments, ",", ";", "|", r"\mid", r"\|")
            or is_word
            or len(arguments) == 1
            or (reference.stem in _CONVENTIONAL_FUNCTIONS and (is_one_argument or reference.stem in "fg"))
        ):
            kind = Kind.FUNCTION
    if reference.ranges:
        return Symbol(reference.family, kind, ranges=reference.ranges)
    return Symbol(reference.name, kind)
