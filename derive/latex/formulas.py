"""Entry points that parse LaTeX into terms, statements and claims."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.elaborator import run_elaborator
from derive.latex.elaboration.names.constants import infer_ones_size
from derive.latex.elaboration.scope import NameScope
from derive.latex.elaboration.statements import elaborate_statements, select_used_ranges, split_condition
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import TexAtom, parse_atoms
from derive.messages import Message
from derive.terms.statements import Context, Property, Relation, Statement, split_quantifier
from derive.terms.substitution import is_random
from derive.terms.tree import Member, Range, Symbol, Term

_DELIMITERS = (("$$", "$$"), ("$", "$"), (r"\[", r"\]"), (r"\(", r"\)"))


class ParseResult(NamedTuple):
    term: Term
    ranges: tuple[Range, ...]  # of its free indices
    placeholders: tuple[str, ...]  # for unsupported subformulas, only where the scope infers types


class ParsedClaim(NamedTuple):
    steps: list[Statement]
    conditions: list[Statement]  # under which the steps are claimed
    possible_conditions: list[Statement]  # the steps that may be meant as conditions, as in `..., x > 0`
    captures: Sequence[tuple[str, str]] = ()  # see `NameScope.captures`


def parse_term(source: str | Sequence[TexAtom], scope: NameScope) -> ParseResult:
    atoms = _to_atoms(source)

    def elaborate_formula(elaborator: Elaborator) -> ParseResult:
        term = infer_ones_size(elaborator, elaborator.elaborate_term(atoms, 0))
        return ParseResult(
            term,
            select_used_ranges(term, list(elaborator.free_ranges.values())),
            tuple(dict.fromkeys(elaborator.placeholders)),
        )

    return run_elaborator(scope, atoms, elaborate_formula)


def parse_statements(source: str | Sequence[TexAtom], scope: NameScope) -> list[Statement]:
    """Return a statement per relation, distribution or property in `source`, quantified over its free indices."""
    return _elaborate_steps(_to_atoms(source), scope).steps


def parse_claims(text: str, context: Context) -> list[Statement]:
    """Return the steps of the claim `text`, which has no trailing condition."""
    return _check_steps(parse_statements(text, NameScope(context)))


def parse_conditional_claim(text: str, context: Context) -> ParsedClaim:
    """Parse a claim that may end in a condition, such as `for x > 0`. A range of an index is no condition."""
    atoms, scope = _to_atoms(text), NameScope(context)
    try:
        claim = _elaborate_steps(atoms, scope)
    except ParseError:
        if (rows := split_condition(atoms)) is None:
            raise
        scope = NameScope(context)
        steps, conditions = (parse_statements(row, scope) for row in rows)
        if not all(map(_is_deterministic_relation, conditions)):
            raise AmbiguousNotationError(Message("ambiguous-claim-condition"), rows[1][0].start) from None
        claim = ParsedClaim(steps, conditions, [])
    _check_steps(claim.steps)
    return claim._replace(captures=scope.captures)


def _elaborate_steps(atoms: Sequence[TexAtom], scope: NameScope) -> ParsedClaim:
    def elaborate_formula(elaborator: Elaborator) -> ParsedClaim:
        elaborator.is_claim = True
        steps = elaborate_statements(elaborator, atoms)
        if not (trailing := set(elaborator.trailing_statements)):
            return ParsedClaim(steps, [], [])
        symbols = {
            symbol for step in steps if split_quantifier(step)[1] not in trailing for symbol in step.free_symbols()
        }
        conditions = [
            step
            for step in steps
            if split_quantifier(step)[1] in trailing and _may_restrict(split_quantifier(step)[1], symbols)
        ]
        leading = [step for step in steps if split_quantifier(step)[1] not in trailing]
        if all(_is_simple_bound(split_quantifier(step)[1]) for step in leading):  # as in `x > 1, \quad x^2 > x`
            conditions = [*leading, *conditions]
        return ParsedClaim(steps, [], conditions)

    return run_elaborator(scope, atoms, elaborate_formula)


def _is_deterministic_relation(statement: Statement) -> bool:
    return isinstance(statement, Relation) and not is_random(statement)


def _is_simple_bound(statement: Statement) -> bool:
    """Whether `statement` is an inequality between a name and a constant."""
    if not isinstance(statement, Relation) or statement.sign == "=":
        return False
    sides = [side for side in (statement.left, statement.right) if side.free_symbols()]
    return len(sides) == 1 and isinstance(sides[0], Symbol | Member)


def _may_restrict(statement: Statement, symbols: set[Symbol]) -> bool:
    """Whether `statement` could be a condition on `symbols`: an inequality, or an equation with a simple side."""
    if not isinstance(statement, Relation) or symbols.isdisjoint(statement.free_symbols()):
        return False
    if statement.sign == "=" and not is_random(statement) and any(map(is_random, statement.free_symbols())):
        return False  # a further moment, as in E[X] = 0, E[X^2] = 1
    sides = (statement.left, statement.right)
    return statement.sign != "=" or any(isinstance(side, Symbol) or not side.free_symbols() for side in sides)


def _check_steps(steps: list[Statement]) -> list[Statement]:
    for step in steps:
        if not isinstance(split_quantifier(step)[1], Relation | Property):
            raise ParseError(Message("unsupported-claim"), 0)
    return steps


def _to_atoms(source: str | Sequence[TexAtom]) -> Sequence[TexAtom]:
    if not isinstance(source, str):
        return source
    text = source.strip()
    start = source.index(text)
    for opening, closing in _DELIMITERS:
        if text.startswith(opening) and text[len(opening) :].endswith(closing):
            return parse_atoms(source, start + len(opening), start + len(text) - len(closing))
    return parse_atoms(source)
