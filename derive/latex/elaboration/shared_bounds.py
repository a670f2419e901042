"""The comma in `l < x, y < u`, which may separate two relations or list two terms between the same bounds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from derive.latex.elaboration.cursor import has_sign, walk_rows
from derive.latex.errors import AmbiguousNotationError
from derive.latex.syntax import RELATIONS, AtomKind, TexAtom, parse_atoms, split_atoms, to_latex
from derive.latex.syntax.atoms import strip_layout
from derive.messages import Message

_DIRECTIONS = (("<", r"\le", r"\prec", r"\preceq"), (">", r"\ge", r"\succ", r"\succeq"))


class SharedBounds(NamedTuple):
    left_bound: list[TexAtom]
    left_sign: TexAtom
    terms: list[TexAtom]  # with their commas
    right_sign: TexAtom
    right_bound: list[TexAtom]


def check_shared_bounds(atoms: Sequence[TexAtom], is_claim: bool) -> None:
    """Reject shared bounds, except `a < b, c < d` in an assumption, where two relations are the weaker meaning."""
    for bounds in _find_shared_bounds(atoms):
        terms = split_atoms(bounds.terms, [","])
        if is_claim or len(terms) > 2 or _is_constant(bounds.left_bound) or _is_constant(bounds.right_bound):
            raise AmbiguousNotationError(Message("ambiguous-shared-bounds"), terms[1][0].start)


def expand_shared_bounds(line: str) -> str:
    """Return the alternative interpretation of `line`, in which `l < x, y < u` is `l < x < u; l < y < u`."""
    start = len(line) - len(line.lstrip().removeprefix("assume"))
    if "," not in line or not line[:start].strip():
        return line
    for bounds in reversed(list(_find_shared_bounds(parse_atoms(line, start)))):
        comma = next(atom for atom in bounds.terms if atom.is_sign(","))
        right, left = (
            to_latex([bounds.right_sign, *bounds.right_bound]),
            to_latex([*bounds.left_bound, bounds.left_sign]),
        )
        line = f"{line[: comma.start]} {right}; {left} {line[comma.end :]}"
    return line


def _find_shared_bounds(atoms: Sequence[TexAtom]) -> Iterator[SharedBounds]:
    signs = [atom for atom in atoms if atom.is_sign(*RELATIONS)]
    sides = split_atoms(atoms, RELATIONS)
    for index, (left_sign, right_sign) in enumerate(pairwise(signs)):
        terms = sides[index + 1]
        if not has_sign(terms, ",") or any(map(_is_separator, terms)):
            continue
        if not any(left_sign.text in direction and right_sign.text in direction for direction in _DIRECTIONS):
            continue
        left_bound, right_bound = _split_at_separators(sides[index])[-1], _split_at_separators(sides[index + 2])[0]
        items = [strip_layout(item) for item in split_atoms(terms, [","])]
        spellings = {to_latex(item) for item in items}
        is_repeated = len(spellings) < len(items) or not spellings.isdisjoint(
            (to_latex(left_bound), to_latex(right_bound))
        )
        if not (is_repeated or any(map(_is_constant, items))):
            yield SharedBounds(left_bound, left_sign, terms, right_sign, right_bound)


def _is_separator(atom: TexAtom) -> bool:
    return atom.is_sign(";") or atom.kind is AtomKind.LAYOUT or atom.get_prose() in ("and", "for")


def _split_at_separators(atoms: Sequence[TexAtom]) -> list[list[TexAtom]]:
    runs = groupby(atoms, lambda atom: _is_separator(atom) or atom.is_sign(",", "."))
    return [list(run) for is_separator, run in runs if not is_separator] or [[]]


def _is_constant(atoms: Sequence[TexAtom]) -> bool:
    names = (
        atom for row in walk_rows(atoms) for atom in row if atom.kind in (AtomKind.LETTER, AtomKind.WORD, AtomKind.TEXT)
    )
    return all(atom.text == r"\pi" for atom in names)
