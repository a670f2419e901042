"""Name lookup and index elaboration. A free index takes the range of the family that it indexes."""

from __future__ import annotations

from collections.abc import Sequence

from derive.errors import DeriveError
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import find_letters, get_index_name
from derive.latex.elaboration.patterns import (
    Declaration,
    NameMatch,
    NamePattern,
    Stem,
    get_stem,
    get_subscript_prefixes,
    match_pattern,
)
from derive.latex.elaboration.values import classify_shape, is_integer_name
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, TexAtom
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import infer_shape, is_wildcard_shape
from derive.terms.substitution import substitute

_LINEAR_SEARCH_LIMIT = 20  # up to this many names, a linear search is faster than a lookup by subscript
_INDEX_OPERATORS = ("+", "-", "/", r"\cdot")


def find_candidates(
    elaborator: Elaborator, stem: Stem, atom: TexAtom | None = None
) -> list[tuple[NamePattern, Declaration]]:
    """Return the names with `stem`, innermost first. With `atom`, some that cannot match it are omitted."""
    declared = elaborator.scope.by_stem.get(stem, [])
    if atom is not None and len(declared) > _LINEAR_SEARCH_LIMIT:
        by_subscript = elaborator.scope.by_subscript
        declared = [entry for start in get_subscript_prefixes(atom) for entry in by_subscript.get((stem, start), [])]
    return (
        [*(entry for entry in elaborator.bound if entry[0].stem == stem), *declared] if elaborator.bound else declared
    )


def find_match(elaborator: Elaborator, stem: Stem, atom: TexAtom) -> NameMatch | None:
    """Return the most specific match for the scripts of `atom`. A tie resolves to the innermost name."""
    best = None
    for pattern, declaration in find_candidates(elaborator, stem, atom):
        match = match_pattern(pattern, declaration, atom)
        if match is None or not all(may_be_index(elaborator, index) for index in match.indices):
            continue
        is_bound = any(declaration is symbol for _, symbol in elaborator.bound)
        if is_bound and match.scripts and match.scripts[0].atoms[0].kind is AtomKind.NUMBER:
            return match  # under d\sigma, \sigma^2 is the square even if it is also a name
        if (
            pattern.subscript
            and not is_bound
            and (stem in elaborator.ellipsis_stems or find_bound_indices(elaborator, atom.get_script("_")))
        ):
            continue
        if best is None or match.specificity > best.specificity:
            best = match
    return best


def lookup_name(elaborator: Elaborator, atom: TexAtom) -> Declaration | None:
    if match := find_match(elaborator, get_stem([atom]), atom):
        return match.declaration
    return (
        elaborator.free_ranges[atom.text].index
        if atom.text in elaborator.free_ranges and not atom.get_script("_")
        else None
    )


def find_bound_indices(elaborator: Elaborator, atoms: Sequence[TexAtom]) -> list[t.Symbol]:
    """Return the bound indices that occur in `atoms`."""
    if not elaborator.ranges:
        return []
    names = [get_index_name(atom) or atom.text for atom in find_letters(atoms)]
    return [index for index in elaborator.ranges if index.name in names]


def may_be_index(elaborator: Elaborator, atoms: Sequence[TexAtom]) -> bool:
    r"""Return whether `atoms` could be an integer, unlike the X of \mu_X."""
    for atom in atoms:
        if atom.kind is AtomKind.LETTER:
            declaration = lookup_name(elaborator, atom)
            if declaration is not None and not is_integer_name(declaration):
                return False
        elif not (atom.text.isdigit() or atom.is_sign(*_INDEX_OPERATORS) or atom.parts):
            return False
    return True


def elaborate_member(elaborator: Elaborator, family: Declaration, fragments: Sequence[Sequence[TexAtom]]) -> t.Member:
    substitution: dict[t.Symbol, t.Term] = {}
    for index_range, fragment in zip(family.ranges, fragments, strict=True):
        bounds = [
            substitute(bound, substitution) for bound in (index_range.low, index_range.high, *index_range.excluding)
        ]
        substitution[index_range.index] = elaborate_index(elaborator, fragment, *bounds)
    return t.Member(family, tuple(substitution.values()))


def elaborate_entry(elaborator: Elaborator, matrix: t.Term, fragments: Sequence[Sequence[TexAtom]]) -> t.Entry:
    sizes = _get_sizes(matrix, fragments[0][0].start)[classify_shape(matrix) == "row" and len(fragments) == 1 :]
    return t.Entry(
        matrix,
        tuple(
            _elaborate_bounded_index(elaborator, fragment, size)
            for fragment, size in zip(fragments, sizes, strict=False)
        ),
    )


def elaborate_index(
    elaborator: Elaborator, atoms: Sequence[TexAtom], low: t.Term, high: t.Term, *excluding: t.Term
) -> t.Term:
    """Elaborate an index, and record `low`..`high` as its implied range if it has no explicit one."""
    atom = atoms[0]
    is_name = len(atoms) == 1 and get_index_name(atom) and (not atom.scripts or find_bound_indices(elaborator, atoms))
    symbol = (lookup_name(elaborator, atom) or t.Symbol(atom.text, t.Kind.INTEGER)) if is_name else None
    if not isinstance(symbol, t.Symbol):
        return elaborator.elaborate_value(atoms, atom.start, "index")
    implied = t.Range(symbol, low, high, excluding)
    bound = list(elaborator.ranges)
    if symbol in elaborator.ranges:
        current = elaborator.ranges[symbol]
        if current is None or isinstance(current, _ImpliedRange):
            elaborator.ranges[symbol] = _unify_ranges(elaborator, current, implied, bound[bound.index(symbol) :], atom)
    elif find_match(elaborator, (atom.text,), atom) is None:
        elaborator.free_ranges[atom.text] = _unify_ranges(
            elaborator, elaborator.free_ranges.get(atom.text), implied, bound, atom
        )
    return symbol


class _ImpliedRange(t.Range):
    """A range implied by a family. The other families with the same index must agree with it."""


def to_explicit_range(index_range: t.Range) -> t.Range:
    return t.Range(*index_range.get_fields())


def _unify_ranges(
    elaborator: Elaborator, current: t.Range | None, implied: t.Range, inner: list[t.Symbol], atom: TexAtom
) -> t.Range:
    referenced = [symbol for bound in implied.get_children()[1:] for symbol in bound.free_symbols()]
    if any(symbol in inner for symbol in referenced):
        raise AmbiguousNotationError(Message("range-depends-on-inner-index", index=atom.text), atom.start)
    if current is not None and to_explicit_range(current) != implied and not elaborator.scope.infer:
        raise AmbiguousNotationError(Message("conflicting-implied-ranges", index=atom.text), atom.start)
    return current or _ImpliedRange(*implied.get_fields())


def elaborate_row_or_column(elaborator: Elaborator, matrix: t.Term, atoms: Sequence[TexAtom], is_row: bool) -> t.Term:
    """Return the row or column of `matrix` at the index `atoms`."""
    if not may_be_index(elaborator, atoms):
        raise ParseError(Message("non-integer-row-index"), atoms[0].start)
    index = _elaborate_bounded_index(elaborator, atoms, _get_sizes(matrix, atoms[0].start)[not is_row])
    return t.Row(matrix, index) if is_row else t.Column(matrix, index)


def _get_sizes(matrix: t.Term, position: int) -> Sequence[t.Term | None]:
    try:
        shape = infer_shape(matrix)
    except DeriveError as error:
        raise ParseError(error.message, position) from None
    return (None, None) if is_wildcard_shape(shape) else shape


def _elaborate_bounded_index(elaborator: Elaborator, atoms: Sequence[TexAtom], size: t.Term | None) -> t.Term:
    return (
        elaborator.elaborate_value(atoms, atoms[0].start, "index")
        if size is None
        else elaborate_index(elaborator, atoms, t.ONE, size)
    )
