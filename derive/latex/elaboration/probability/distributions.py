"""Named distributions and independence."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, islice, product
from typing import TypeGuard

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import has_sign
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.names.applications import get_bracket_content
from derive.latex.elaboration.patterns import to_plain_text
from derive.latex.elaboration.series import ellipses
from derive.latex.elaboration.values import classify_shape, has_valid_shapes, is_family, walk_explicit_terms
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, TexAtom, split_atoms, to_latex
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.distributions import DISTRIBUTIONS, NORMAL, UNIFORM
from derive.terms.shapes import infer_shape
from derive.terms.statements import Distributed, Independent, Statement, is_event, quantify_over
from derive.terms.substitution import is_random, substitute

_DISTRIBUTIONS = {spelling: record for record in DISTRIBUTIONS.values() for spelling in record.spellings.split()}
_MAX_COMPONENT_CHOICES = 16


class _MutualIndependence(Independent):
    r"""Independence that extends across the ranges of its line, as that of the two sides of a \perp does not."""


def elaborate_distribution(
    elaborator: Elaborator, subjects: list[TexAtom], atoms: list[TexAtom], sign: TexAtom, is_iid: bool
) -> list[Statement]:
    distribution = _DISTRIBUTIONS.get("".join(atom.text for atom in atoms[:-1]).lower())
    if distribution is None or not atoms[-1].is_delimited("(", "["):
        raise AmbiguousNotationError(Message("unsupported-distribution", supported=", ".join(DISTRIBUTIONS)), sign.end)
    content = get_bracket_content(atoms[-1])
    is_interval = (
        distribution is UNIFORM and len(content) == 1 and content[0].is_delimited("(", "[") and not content[0].scripts
    )
    fragments = split_atoms(content[0].parts[0] if is_interval else content, [","])
    if len(fragments) != len(distribution.parameters):
        raise ParseError(
            Message(
                "wrong-parameter-count",
                distribution=distribution.name,
                expected=len(distribution.parameters),
                actual=len(fragments),
            ),
            atoms[-1].start,
        )
    parameters = tuple(
        elaborator.elaborate_value(
            fragment,
            atoms[-1].start,
            "size" if parameter.symbol.kind is t.Kind.COUNT and len(fragment) == 1 else "value",
        )
        for fragment, parameter in zip(fragments, distribution.parameters, strict=True)
    )
    items = elaborate_random_items(elaborator, subjects, sign.start)
    if any(is_event(term) for term, _ in items):
        raise ParseError(Message("distributed-event"), subjects[0].start)
    for atom in atoms:
        if atom.scripts and not (
            distribution is NORMAL and atom is atoms[-2] and _is_dimension(elaborator, atom, items[0][0])
        ):
            raise AmbiguousNotationError(
                Message("unsupported-distribution-script", notation=to_latex([atom])), atom.start
            )
    statements = [
        quantify_over(Distributed(term, distribution.name, parameters), (index_range,) if index_range else ())
        for term, index_range in items
    ]
    return [*statements, _build_mutual_independence(items, sign.start)] if is_iid else statements


def _is_dimension(elaborator: Elaborator, name: TexAtom, subject: t.Term) -> bool:
    """Return whether the only script of `name` is a subscript that gives the number of rows of `subject`."""
    subscript = name.get_script("_")
    if name.get_script("^") or not indices.may_be_index(elaborator, subscript) or subscript[0].kind is AtomKind.SIGN:
        return False
    if classify_shape(subject) != "column":
        return to_plain_text(subscript) == "1"
    return bool(elaborator.scope.infer) or infer_shape(subject) == (
        elaborator.elaborate_value(subscript, name.start, "size"),
        t.ONE,
    )


def elaborate_independence(elaborator: Elaborator, atoms: Sequence[TexAtom], position: int) -> list[Statement]:
    """Return the mutual independence of the items in `atoms`, and what follows for the components of tuples."""
    if len(atoms) == 1 and _is_tuple(atoms[0]):
        items = elaborate_random_items(elaborator, get_bracket_content(atoms[0]), position)
        index_symbols = {*elaborator.ranges, *(index_range.index for index_range in elaborator.free_ranges.values())}
        if all(index_symbols.isdisjoint(term.free_symbols()) for term, index_range in items if not index_range):
            return [_build_mutual_independence(items, position)]  # one bracketed list, as in independent(X, Y)
    tuples = [fragment[0] for fragment in split_atoms(atoms, [","]) if len(fragment) == 1 and _is_tuple(fragment[0])]
    items = elaborate_random_items(
        elaborator, [_to_column(atom) if atom in tuples else atom for atom in atoms], position
    )
    statement = _build_mutual_independence(items, position)
    if not tuples:
        return [statement]
    if not all(map(has_valid_shapes, statement.items)):
        raise AmbiguousNotationError(Message("invalid-tuple-component"), tuples[0].start)
    # The kernel uses only items that are names, so each choice of one component from every tuple is stated too.
    components = [[row[0] for row in item.rows] if _is_column(item) else [item] for item in statement.items]
    choices = islice(product(*components), _MAX_COMPONENT_CHOICES)
    return list(dict.fromkeys([statement, *(replace(statement, items=choice) for choice in choices)]))


def _is_tuple(atom: TexAtom) -> bool:
    return atom.is_delimited("(") and not atom.scripts and has_sign(get_bracket_content(atom), ",")


def _is_column(term: t.Term) -> TypeGuard[t.Blocks]:
    return isinstance(term, t.Blocks) and len(term.rows[0]) == 1


def _to_column(bracket: TexAtom) -> TexAtom:
    """Convert the tuple (X, Y) to the column vector of its components."""
    cells = [
        replace(atom, kind=AtomKind.LAYOUT, text="\\\\") if atom.is_sign(",") else atom
        for atom in get_bracket_content(bracket)
    ]
    return TexAtom(AtomKind.TABLE, "matrix", bracket.start, bracket.end, (cells,))


def elaborate_random_items(
    elaborator: Elaborator, atoms: Sequence[TexAtom], position: int
) -> list[tuple[t.Term, t.Range | None]]:
    items = []
    for term, index_range in ellipses.elaborate_list(elaborator, atoms, position, allow_families=True):
        if is_family(term):
            if len(term.ranges) > 1:
                raise ParseError(Message("missing-family-subscript", family=term.name), position)
            index_range = term.ranges[0]
            term = t.Member(term, (index_range.index,))
        if not (is_event(term) or is_random(term) or elaborator.scope.infer or elaborator.unresolved):
            raise ParseError(Message("not-random", term=term), atoms[0].start)
        items.append((term, index_range))
    return items


def _build_mutual_independence(items: Sequence[tuple[t.Term, t.Range | None]], position: int) -> Independent:
    ranges = [index_range for _, index_range in items if index_range]
    if any(index_range.get_fields()[1:] != ranges[0].get_fields()[1:] for index_range in ranges):
        raise AmbiguousNotationError(Message("list-range-mismatch"), position)
    terms = [
        substitute(term, {index_range.index: ranges[0].index}) if index_range else term for term, index_range in items
    ]
    return _MutualIndependence(tuple(terms), tuple(ranges[:1]))


def quantify_independence(
    statement: Independent, index_ranges: tuple[t.Range, ...], is_pointwise: bool, position: int
) -> Statement:
    """Quantify `statement` over `index_ranges`: mutually across them, or separately at each value of their indices."""
    is_mutual = isinstance(statement, _MutualIndependence)
    statement = Independent(statement.items, statement.ranges)
    index_symbols = {index_range.index for index_range in index_ranges}
    limits = [limit for index_range in index_ranges for limit in index_range.get_children()[1:]]
    are_ranges_linked = any(index_symbols.intersection(limit.free_symbols()) for limit in limits)
    item_indices = [index_symbols.intersection(item.free_symbols()) for item in statement.items]
    is_over_pairs = len(index_ranges) > 1 and len(statement.items) > 1 and index_symbols not in item_indices
    all_indices = index_symbols.union(index_range.index for index_range in statement.ranges)
    overlaps = any(_may_coincide(*pair, all_indices) for pair in combinations(statement.items, 2))
    if is_pointwise and len(statement.items) + len(statement.ranges) > 1:
        return quantify_over(statement, index_ranges)
    if overlaps and len(index_ranges) > 1 and not are_ranges_linked:
        raise ParseError(Message("self-independence"), position)
    if not is_mutual or (is_over_pairs and are_ranges_linked) or (overlaps and len(index_ranges) > 1):
        return quantify_over(statement, index_ranges)
    if overlaps:
        raise AmbiguousNotationError(Message("overlapping-independent-items"), position)
    if len(statement.items) < 2 and not (index_ranges or statement.ranges):
        raise ParseError(Message("too-few-independent-items"), position)
    return Independent(statement.items, (*index_ranges, *statement.ranges))


def _may_coincide(first: t.Term, second: t.Term, index_symbols: set[t.Symbol]) -> bool:
    """Return whether `first` and `second` contain the same random variable at different values of `index_symbols`."""

    def find_members(item: t.Term) -> list[t.Member | t.Entry]:
        members = [part for part in walk_explicit_terms(item) if isinstance(part, t.Member | t.Entry)]
        return [member for member in members if index_symbols.intersection(member.free_symbols())]

    for left, right in product(find_members(first), find_members(second)):
        if left != right and left.get_children()[0] == right.get_children()[0] and is_random(left):
            index_pairs = zip(left.indices, right.indices, strict=False)
            if not any(a != b and isinstance(a, t.Number) and isinstance(b, t.Number) for a, b in index_pairs):
                return True
    return False
