"""Piecewise terms, as the sum of each value times the indicator of its case."""

from __future__ import annotations

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import strip_scripts, trim_punctuation
from derive.latex.elaboration.domain_guards import guard_domain
from derive.latex.elaboration.placeholders import build_opaque_term
from derive.latex.elaboration.probability import events
from derive.latex.errors import AmbiguousNotationError, ParseError, check_nesting
from derive.latex.syntax import TexAtom, split_atoms
from derive.latex.syntax.atoms import strip_layout
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import NEGATED_SIGNS, Relation


def elaborate_cases(elaborator: Elaborator, table: TexAtom) -> t.Term:
    """Return the value of the first case that holds. The cases must be exhaustive, or the sum would default to 0."""
    if elaborator.scope.infer:  # in documents, cases are mostly a density on its support, which is best left opaque
        return build_opaque_term(elaborator, [strip_scripts(table)])
    rows = [split_atoms(line, ["&"]) for line in split_atoms(table.parts[0], ["\\\\"]) if strip_layout(line)]
    if len(rows) < 2 or any(len(cells) != 2 for cells in rows):
        raise ParseError(Message("malformed-cases"), table.start)
    check_nesting(elaborator.depth + len(rows))
    values = [elaborator.elaborate_value(trim_punctuation(cells[0]), table.start) for cells in rows]
    *conditions, last = (
        _elaborate_condition(elaborator, strip_layout(trim_punctuation(cells[1])), table.start) for cells in rows
    )
    if None in conditions or not (last is None or any(_are_opposite(earlier, last) for earlier in conditions)):
        raise AmbiguousNotationError(Message("non-exhaustive-cases"), table.start)
    branches: list[tuple[t.Indicator, t.Term]] = []
    guards: tuple[t.Term, ...] = ()  # its product is 1 where no earlier case holds, and 0 elsewhere
    for condition, value in zip(conditions, values, strict=False):
        assert condition is not None
        indicator = t.Indicator(guard_domain(condition, guards, table.start))
        branches.append((indicator, guard_domain(value, (*guards, indicator), table.start)))
        guards += (t.ONE - indicator,)
    term = guard_domain(values[-1], guards, table.start)
    for indicator, value in reversed(branches):
        term = t.Add((t.Mul((indicator, value)), t.Mul((t.ONE - indicator, term))))
    return term


def _elaborate_condition(elaborator: Elaborator, atoms: list[TexAtom], position: int) -> t.Term | None:
    """Return the event of a case, or None for "otherwise"."""
    word = atoms[0].get_prose() if atoms else ""
    if word in ("otherwise", "else") and len(atoms) == 1:
        return None
    return events.elaborate_event(elaborator, atoms[1:] if word in ("if", "for", "when") else atoms, position)


def _are_opposite(first: t.Term | None, second: t.Term) -> bool:
    return isinstance(first, Relation) and second == Relation(NEGATED_SIGNS[first.sign], first.left, first.right)
