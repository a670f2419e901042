"""Events (comparisons, event symbols and set operations), and the conditions of conditional moments."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import AtomCursor, has_sign
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.series import ellipses
from derive.latex.elaboration.values import combine_operands, is_family, require_value
from derive.latex.errors import AmbiguousNotationError, ParseError, check_nesting
from derive.latex.syntax import AtomKind, TexAtom, split_atoms
from derive.latex.syntax.atoms import COMPARISONS, strip_layout
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import Relation, is_event
from derive.terms.substitution import is_random

BARS = ("|", r"\mid")
_SET_OPERATORS = {sign: sign for sign in (r"\cap", r"\cup", r"\setminus", r"\triangle")} | {
    "and": r"\cap",
    "or": r"\cup",
}
_RELATIONS = (*COMPARISONS, r"\in", r"\notin")
_EVENT_OPERATORS = (*_RELATIONS, *_SET_OPERATORS, r"\emptyset", r"\neg", r"\bigcup", r"\bigcap")


def require_event(term: t.Term, position: int) -> t.Term:
    if not is_event(term):
        raise ParseError(Message("expected-event"), position)
    return term


def elaborate_event(elaborator: Elaborator, atoms: Sequence[TexAtom], position: int) -> t.Term:
    """Return the intersection of the comma-separated events in `atoms`."""
    events = [
        require_event(elaborate_event_or_value(elaborator, fragment, position), position)
        for fragment in split_atoms(atoms, [","])
    ]
    check_shared_bounds(elaborator, events, position)
    return combine_operands(t.Intersection, events)


def check_shared_bounds(elaborator: Elaborator, items: Sequence[t.Term], position: int) -> None:
    """Reject 0 < X, Y < 1 in the comma-separated `items`: both bounds may apply to both variables."""

    def is_constant(term: t.Term) -> bool:
        return not (term.free_symbols() if elaborator.scope.infer else is_random(term))

    for first, second in pairwise(items):
        if isinstance(first, Relation) and isinstance(second, Relation) and first.sign[0] == second.sign[0] in "<>":
            if is_constant(first.left) and is_constant(second.right) and first.right != second.left:
                raise AmbiguousNotationError(Message("ambiguous-event-bounds"), position)


def elaborate_event_or_value(elaborator: Elaborator, atoms: Sequence[TexAtom], position: int) -> t.Term:
    return elaborator.elaborate_term(atoms, position, "value" if has_sign(atoms, *_RELATIONS) else "event")


def is_event_syntax(elaborator: Elaborator, atoms: Sequence[TexAtom]) -> bool:
    """Return whether `atoms` look like an event. This decides whether a preceding p is a probability or a number."""
    atoms = strip_layout(atoms)
    if not atoms or has_sign(atoms, *_EVENT_OPERATORS):
        return bool(atoms)
    first = atoms[0]
    declaration = (
        indices.lookup_name(elaborator, first)
        if first.kind in (AtomKind.LETTER, AtomKind.WORD, AtomKind.TEXT)
        else None
    )
    if declaration is not None:
        return is_event(declaration)
    if first.is_delimited("(", "[", r"\{"):
        return is_event_syntax(elaborator, first.parts[0])
    if first.text.startswith(r"\bar{") and first.parts[0]:
        last = first.parts[0][-1]
        inner = TexAtom(last.kind, last.text, last.start, last.end, last.parts, (*last.scripts, *first.scripts))
        return is_event_syntax(elaborator, [*first.parts[0][:-1], inner])
    return False


def fold_to_event(fold: t.Term) -> t.Term:
    """Return the union that a sum of indicators denotes, or the intersection that a product denotes."""
    return Relation(">", fold, t.ZERO)


def elaborate_set_expression(elaborator: Elaborator, cursor: AtomCursor) -> t.Term:
    first = _elaborate_comparison(elaborator, cursor)
    if not cursor.peek_atom():
        return first
    terms: list[t.Term | None] = [first]  # None represents an ellipsis
    sign, start = "", 0
    while (
        (atom := cursor.peek_atom())
        and not atom.scripts
        and (operator := _SET_OPERATORS.get(atom.get_prose() or atom.text))
    ):
        if sign not in ("", operator):
            raise AmbiguousNotationError(Message("ambiguous-set-precedence", first=sign, second=operator), atom.start)
        sign, start = operator, cursor.take_atom().start
        require_event(first, start)
        has_ellipsis = sign in (r"\cap", r"\cup") and cursor.take_sign(r"\dots")
        terms.append(None if has_ellipsis else require_event(_elaborate_comparison(elaborator, cursor), start))
    if sign in (r"\cap", r"\cup"):
        return _join_events(elaborator, terms, start, is_union=sign == r"\cup")
    check_nesting(elaborator.depth + len(terms) * (1 if sign == r"\setminus" else 5))
    for term in terms[1:]:
        assert term is not None
        left_only = t.SetDifference(first, term)
        first = left_only if sign == r"\setminus" else t.Union((left_only, t.SetDifference(term, first)))
    return first


def _join_events(elaborator: Elaborator, terms: list[t.Term | None], position: int, is_union: bool) -> t.Term:
    indicators: list[t.Term | None] = [None if term is None else t.Indicator(term) for term in terms]
    terms_or_folds = ellipses.expand_ellipses(
        elaborator, t.Sum if is_union else t.Product, indicators, [position] * len(terms)
    )
    operands = tuple(
        operand.event if isinstance(operand, t.Indicator) else fold_to_event(operand) for operand in terms_or_folds
    )
    return combine_operands(t.Union if is_union else t.Intersection, operands)


def _elaborate_comparison(elaborator: Elaborator, cursor: AtomCursor) -> t.Term:
    left, relations = elaborator.elaborate_sum(cursor), []
    if not cursor.peek_atom():
        return left
    if sign := cursor.take_sign(r"\in", r"\notin"):
        member = elaborate_membership(elaborator, require_value(left, sign.start), cursor.take_atom())
        return member if sign.text == r"\in" else t.Complement(member)
    while sign := cursor.take_sign(*COMPARISONS):
        right = elaborator.elaborate_sum(cursor)
        relations.append(
            Relation(COMPARISONS[sign.text], require_value(left, sign.start), require_value(right, sign.start))
        )
        left = right
    return combine_operands(t.Intersection, relations) if relations else left


def elaborate_membership(elaborator: Elaborator, term: t.Term, set_atom: TexAtom) -> t.Term:
    """Return the event that `term` is in the interval or enumerated set `set_atom`."""
    if set_atom.is_delimited(r"\{") and set_atom.closing == r"\}" and not set_atom.scripts:
        members = elaborator.elaborate_values(set_atom.parts[0], set_atom.start)
        return combine_operands(t.Union, [Relation("=", term, member) for member in members])
    return combine_operands(t.Intersection, elaborate_interval(elaborator, term, set_atom))


def elaborate_interval(elaborator: Elaborator, term: t.Term, interval: TexAtom) -> list[Relation]:
    """Return the inequalities that state that `term` is in `interval`."""
    bounds = split_atoms(interval.parts[0], [","]) if interval.is_delimited("(", "[") and not interval.scripts else []
    if len(bounds) != 2 or interval.closing not in (")", "]"):
        raise AmbiguousNotationError(Message("unsupported-membership"), interval.start)
    low, high = (elaborator.elaborate_value(bound, interval.start) for bound in bounds)
    relations = [Relation("<" if interval.text == "(" else "<=", low, term)] if low != t.Neg(t.INFINITY) else []
    relations += [Relation("<" if interval.closing == ")" else "<=", term, high)] if high != t.INFINITY else []
    if not relations:
        raise ParseError(Message("unbounded-interval"), interval.start)
    return relations


def split_at_bars(atoms: Sequence[TexAtom]) -> list[list[TexAtom]]:
    for atom in atoms:
        if atom.is_sign(*BARS) and atom.scripts:
            raise AmbiguousNotationError(Message("unsupported-script", operator="the bar of a condition"), atom.start)
    return split_atoms(atoms, BARS)


def elaborate_conditions(elaborator: Elaborator, atoms: Sequence[TexAtom], position: int) -> tuple[t.Term, ...]:
    """Return the comma-separated terms and events. A family's bare name, or X_1, ..., X_n, is the entire family."""
    conditions: list[t.Term] = []
    for term, index_range in ellipses.elaborate_list(elaborator, atoms, position, allow_families=True):
        if index_range is None:
            conditions.append(term)
        elif (
            isinstance(term, t.Member)
            and term.indices == (index_range.index,)
            and term.family.ranges[0].get_fields()[1:] == index_range.get_fields()[1:]
        ):
            conditions.append(term.family)
        else:
            raise AmbiguousNotationError(Message("partial-family-condition"), position)
    if not elaborator.scope.infer and not all(
        is_event(term) or is_random(term) or is_family(term) for term in conditions
    ):
        raise AmbiguousNotationError(Message("deterministic-condition"), atoms[0].start)
    check_shared_bounds(elaborator, conditions, position)
    return tuple(conditions)
