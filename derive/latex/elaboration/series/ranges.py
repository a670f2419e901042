r"""Index ranges: i = 1..n, i = 1, \dots, n, 1 \le i < j \le n and j \ne i."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeVar

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import get_index_name, has_sign, walk_rows
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.patterns import to_plain_text
from derive.latex.elaboration.placeholders import record_placeholder
from derive.latex.elaboration.values import classify_shape, is_integer_name, walk_explicit_terms
from derive.latex.errors import AmbiguousNotationError, ParseError, check_nesting
from derive.latex.syntax import RELATIONS, AtomKind, TexAtom, split_atoms
from derive.latex.syntax.atoms import strip_layout
from derive.messages import NO_MESSAGE, Message
from derive.terms import tree as t

T = TypeVar("T")

CONVENTIONAL_INDICES = tuple("ijkl")
_SIGNS = ("=", r"\in", r"\ne", "<", r"\le", ">", r"\ge")
_CONJUNCTIONS = ("and", "with", "where", "if", "when", "whenever", "for")
_FLIPPED = {"<": ">", r"\le": r"\ge", ">": "<", r"\ge": r"\le"}


class RangeBound(NamedTuple):
    atoms: Sequence[TexAtom]
    shift: int = 0  # 1 or -1 for a strict inequality


class IndexBounds:
    """The stated bounds of one index. An omitted bound is inferred from the families that it indexes."""

    def __init__(self, atom: TexAtom) -> None:
        self.atom, self.index = atom, t.Symbol(get_index_name(atom), t.Kind.INTEGER)
        self.low: RangeBound | None = None
        self.high: RangeBound | None = None
        self.excluding: list[Sequence[TexAtom]] = []
        self.is_unbounded = False  # as in k \ge 0: a sum runs to infinity unless a family implies a bound


class _RangeParser:
    """Collects the bounds of the indices that a list of clauses introduces, outermost first."""

    def __init__(self, elaborator: Elaborator, position: int) -> None:
        self.elaborator, self.position = elaborator, position
        self.bounds: dict[str, IndexBounds] = {}
        self.pending: list[IndexBounds] = []  # the i of i, j = 1..n

    def get_bounds(self, atoms: Sequence[TexAtom]) -> IndexBounds:
        if not _is_letter(atoms):
            raise ParseError(Message("invalid-index-name"), atoms[0].start if atoms else self.position)
        check_nesting(self.elaborator.depth + len(self.bounds))
        return self.bounds.setdefault(get_index_name(atoms[0]), IndexBounds(atoms[0]))

    def add_clause(self, clause: list[TexAtom]) -> None:
        marks = [atom for atom in clause if atom.is_sign(*_SIGNS)]
        signs, sides = [mark.text for mark in marks], split_atoms(clause, _SIGNS)
        if not all(sides):
            raise ParseError(Message("incomplete-range"), clause[0].start)
        if not signs:
            self.pending += [self.get_bounds([atom]) for atom in clause]
        elif signs in (["="], [r"\in"]):
            for bounds in [*self.pending, self.get_bounds(sides[0])]:
                if bounds.low:
                    raise ParseError(Message("duplicate-range", index=bounds.atom.text), clause[0].start)
                bounds.low, bounds.high = _parse_bounds(sides[1], marks[0])
            self.pending = []
        elif signs == [r"\ne"]:
            inner, other = self.resolve_comparison(*sides)
            inner.excluding.append(other)
        elif signs[1:-1] == [r"\ne"] and len(signs) == 3:  # 1 \le i \ne j \le n
            for side in sides[1:3]:
                self.set_bounds([sides[0], side, sides[3]], signs[::2])
            self.get_bounds(sides[2]).excluding.append(sides[1])
        elif len(signs) == 1:
            self.set_bound(sides, signs[0])
        else:
            self.set_bounds(sides, signs)

    def resolve_comparison(self, left: list[TexAtom], right: list[TexAtom]) -> tuple[IndexBounds, list[TexAtom]]:
        """Return the inner index of a comparison, and the other operand. In i < j both may be new."""
        existing = [side for side in (left, right) if _is_letter(side) and to_plain_text(side) in self.bounds]
        new = [
            side
            for side in (left, right)
            if _is_letter(side) and side not in existing and is_fresh_index(self.elaborator, side[0])
        ]
        if right in new and (existing or (left in new and not self.is_index_pair(left[0], right[0]))):
            new.remove(right)
        if len(new) == 2:
            self.elaborator.paired_indices.append(right[0])
        chosen = [self.get_bounds(side) for side in [*existing, *new] or [left]]
        inner = max(chosen, key=list(self.bounds.values()).index)
        return inner, right if to_plain_text(left) == inner.index.name else left

    def is_index_pair(self, first: TexAtom, second: TexAtom) -> bool:
        r"""Return whether i \ne j binds both indices. In documents, the i of j \ne i is usually bound elsewhere."""
        if self.elaborator.scope.infer and first.text > second.text:
            return False
        return second.text in CONVENTIONAL_INDICES

    def set_bound(self, sides: list[list[TexAtom]], sign: str) -> None:
        inner, other = self.resolve_comparison(*sides)
        sign = sign if other is sides[1] else _FLIPPED[sign]
        attribute = "high" if sign in ("<", r"\le") else "low"
        earlier, outer = getattr(inner, attribute), getattr(self.bounds.get(to_plain_text(other)), attribute, None)
        if earlier and not (
            outer and to_plain_text(outer.atoms) == to_plain_text(earlier.atoms) and outer.shift == earlier.shift
        ):
            raise ParseError(
                Message(
                    "duplicate-range-bound", index=inner.atom.text, side="upper" if attribute == "high" else "lower"
                ),
                sides[0][0].start,
            )
        setattr(inner, attribute, RangeBound(other, {"<": -1, ">": 1}.get(sign, 0)))
        inner.is_unbounded = attribute == "low"

    def set_bounds(self, sides: list[list[TexAtom]], signs: list[str]) -> None:
        r"""Set the bounds from a chain: 1 \le i < j \le n gives i = 1..n and j = i+1..n."""
        if all(sign in (">", r"\ge") for sign in signs):
            sides, signs = sides[::-1], [_FLIPPED[sign] for sign in reversed(signs)]
        if self.pending or any(sign not in ("<", r"\le") for sign in signs):
            raise ParseError(Message("malformed-range"), sides[0][0].start)
        for index in range(1, len(sides) - 1):
            for bounds in map(self.get_bounds, split_atoms(sides[index], [","])):
                bounds.low = RangeBound(sides[index - 1], signs[index - 1] == "<")
                bounds.high = RangeBound(sides[-1], -(signs[-1] == "<"))


def parse_index_bounds(elaborator: Elaborator, atoms: Sequence[TexAtom], position: int) -> list[IndexBounds]:
    parser = _RangeParser(elaborator, position)
    for clause in _split_clauses(atoms):
        parser.add_clause(clause)
    if not parser.bounds:
        raise ParseError(Message("range-without-index"), position)
    return list(parser.bounds.values())


def _is_letter(atoms: Sequence[TexAtom]) -> bool:
    return len(atoms) == 1 and bool(get_index_name(atoms[0]))


def is_fresh_index(elaborator: Elaborator, atom: TexAtom) -> bool:
    """Return whether `atom` is undeclared, and does not occur in the formula outside a sum."""
    declaration = indices.lookup_name(elaborator, atom)
    if declaration is not None and (not atom.scripts or declaration.name == get_index_name(atom)):
        return False
    is_used = get_index_name(atom) in _find_names_outside_sums(elaborator)
    return not is_used or elaborator.depth == 0  # after a statement, "for i < j" binds the names used in it


@lru_cache(maxsize=1)
def _find_names_outside_sums(elaborator: Elaborator) -> set[str]:
    terms = (
        [atom for row in walk_rows(term) for atom in row]
        for term in split_atoms(elaborator.formula, ["+", "-", *RELATIONS])
    )
    return {
        get_index_name(atom) or atom.text for term in terms if not has_sign(term, r"\sum", r"\prod") for atom in term
    }


def _split_clauses(atoms: Sequence[TexAtom]) -> list[list[TexAtom]]:
    """Split `atoms` at the commas between clauses, but not at those between the values of i = 1, 2, ..., n."""
    atoms = [
        replace(part, kind=AtomKind.SIGN, text=",")
        if part.text == "\\\\" or part.get_prose() in _CONJUNCTIONS
        else part
        for atom in atoms
        for part in (atom.parts[0] if atom.text == r"\substack" else [atom])
    ]
    fragments = [fragment for fragment in split_atoms(strip_layout(atoms), [",", ";", ":"]) if fragment]
    clauses: list[list[TexAtom]] = []
    for fragment in fragments:
        last = clauses[-1] if clauses else []
        is_value = not has_sign(fragment, *_SIGNS) and has_sign(last, "=")
        is_open = not has_sign(last, r"\dots") or last[-1].is_sign(r"\dots")
        is_not_index = not _is_letter(fragment) or has_sign(last, r"\dots") or fragment is not fragments[-1]
        if (is_value and is_open and is_not_index) or _shares_bounds(last, fragment):
            last += [TexAtom(AtomKind.SIGN, ",", fragment[0].start, fragment[0].start), *fragment]
        else:
            clauses.append(list(fragment))
    return clauses


def _shares_bounds(clause: list[TexAtom], fragment: list[TexAtom]) -> bool:
    r"""Return whether the comma after `clause` only separates the indices of 1 \le i, j \le n."""
    signs = [atom.text for atom in clause if atom.is_sign(*_SIGNS)]
    if signs not in (["<"], [r"\le"]) or clause[0].kind is not AtomKind.NUMBER or not _is_letter(fragment[:1]):
        return False
    return len(fragment) == 1 or fragment[1].is_sign("<", r"\le")


def _parse_bounds(atoms: list[TexAtom], sign: TexAtom) -> tuple[RangeBound, RangeBound | None]:
    if sign.text == r"\in" and not has_sign(atoms, r"\dots"):
        if len(atoms) > 1 or atoms[0].text + atoms[0].closing not in (r"\{\}", "[]") or atoms[0].scripts:
            raise ParseError(Message("malformed-range-set"), atoms[0].start)
        is_first_n, atoms = atoms[0].text == "[", strip_layout(atoms[0].parts[0])
        if is_first_n and not has_sign(atoms, ",", r"\dots"):
            return RangeBound([TexAtom(AtomKind.NUMBER, "1", sign.start, sign.end)]), RangeBound(atoms)
        if not has_sign(atoms, r"\dots") and is_first_n:
            raise ParseError(Message("malformed-range-set"), sign.start)
    before, *after = split_atoms(atoms, [r"\dots"])
    first = [fragment for fragment in split_atoms(before, [","]) if fragment]
    last = [fragment for row in after for fragment in split_atoms(row, [","]) if fragment]
    numbers = [to_plain_text(fragment) for fragment in first]
    is_consecutive = len(first) == 1 or (
        all(map(str.isdigit, numbers)) and all(int(b) == int(a) + 1 for a, b in pairwise(numbers))
    )
    if not first or len(after) > 1 or len(last) > 1 or not is_consecutive:
        raise ParseError(Message("unsupported-range-step"), sign.start)
    if last and _is_descending(numbers[0], to_plain_text(last[0])):
        raise AmbiguousNotationError(Message("descending-range"), sign.start)
    if after:
        return RangeBound(first[0]), RangeBound(
            last[0] if last else [TexAtom(AtomKind.SIGN, r"\infty", sign.start, sign.end)]
        )
    return RangeBound(first[0]), RangeBound(first[-1]) if len(first) > 1 or sign.text == r"\in" else None


def _is_descending(first: str, last: str) -> bool:
    """Return whether a list from `first` to `last` counts down, as n, ..., 1 does. As a range it would be empty."""
    if not last.isdecimal() or first.startswith("-"):
        return False
    return int(first) > int(last) if first.isdecimal() else int(last) <= 1


def elaborate_with_indices(
    elaborator: Elaborator, index_bounds: Sequence[IndexBounds], elaborate: Callable[[], T]
) -> tuple[T, list[t.Range]]:
    """Return the result of `elaborate` with the indices bound, and their ranges, which it may have implied."""
    stated = []
    with ExitStack() as stack:
        for bounds in index_bounds:
            low, high = (
                _elaborate_bound(elaborator, bound, bounds.atom.start) if bound else None
                for bound in (bounds.low, bounds.high)
            )
            parts = (part for bound in (low, high) if bound is not None for part in walk_explicit_terms(bound))
            if any(isinstance(part, t.Symbol) and part.name == bounds.index.name for part in parts):
                raise AmbiguousNotationError(Message("index-in-own-bound", index=bounds.index.name), bounds.atom.start)
            excluding = tuple(
                elaborator.elaborate_value(atoms, bounds.atom.start, "index") for atoms in bounds.excluding
            )
            index_range = None if low is None or high is None else t.Range(bounds.index, low, high, excluding)
            stack.enter_context(elaborator.bind_index(bounds.index, index_range))
            stated.append((bounds, low, high, excluding))
        return elaborate(), [_complete_range(elaborator, *arguments) for arguments in stated]


def _complete_range(
    elaborator: Elaborator, bounds: IndexBounds, low: t.Term | None, high: t.Term | None, excluding: tuple[t.Term, ...]
) -> t.Range:
    """Return the range of `bounds.index`, taking an omitted `low` or `high` from the range that the body implied."""
    implied = elaborator.ranges[bounds.index]
    if implied is None and bounds.is_unbounded and low is not None and elaborator.depth:
        implied = t.Range(bounds.index, low, t.INFINITY)
    if implied is None:
        implied = build_placeholder_range(
            elaborator, bounds.index, bounds.atom, Message("unknown-index-range", index=bounds.index.name)
        )
    low, high = implied.low if low is None else low, implied.high if high is None else high
    return t.Range(bounds.index, low, high, tuple(dict.fromkeys([*implied.excluding, *excluding])))


def build_placeholder_range(
    elaborator: Elaborator, index: t.Symbol, atom: TexAtom, cause: Message = NO_MESSAGE
) -> t.Range:
    record_placeholder(elaborator, f"the range of {index.name}", atom, cause)
    return t.Range(index, t.ONE, t.Symbol(f"N_{{{index.name}}}", t.Kind.COUNT))


def elaborate_size(elaborator: Elaborator, atoms: Sequence[TexAtom], position: int) -> t.Term:
    """Elaborate a size or a range bound. Its undeclared names become counts."""
    term = elaborator.elaborate_value(atoms, position, "size")
    is_fraction = isinstance(term, t.Number) and not isinstance(term.value, int)
    is_real = isinstance(term, t.Symbol) and not is_integer_name(term) and not elaborator.scope.infer
    if is_fraction or is_real or classify_shape(term) != "scalar":
        raise AmbiguousNotationError(Message("non-integer-size", term=term), atoms[0].start)
    return term


def _elaborate_bound(elaborator: Elaborator, bound: RangeBound, position: int) -> t.Term:
    term = elaborate_size(elaborator, bound.atoms, position)
    if not bound.shift or term == t.INFINITY:
        return term
    if isinstance(term, t.Number):
        return t.as_term(term.value + bound.shift)
    return term + t.ONE if bound.shift > 0 else term - t.ONE
