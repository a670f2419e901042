"""Checking a claim that is given as terms, and building the context of any claim."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from derive.checking.decision import decide_claim
from derive.checking.result import Result, Verdict
from derive.errors import DeriveError
from derive.messages import Message
from derive.printing.collisions import find_name_collision
from derive.terms.logic import split_conjunctions
from derive.terms.statements import Context, Property, Relation, Statement, as_statement, split_quantifier
from derive.terms.tree import Definition, Symbol


def check_term_claim(claim: Any, given: Sequence[Any]) -> list[Result]:
    """Return one result for each link of `claim`. All are `unknown` if a name is ambiguous when printed."""
    steps = split_conjunctions([as_statement(claim)])
    for step in steps:
        if not isinstance(split_quantifier(step)[1], Relation | Property):
            raise DeriveError(Message("unsupported-claim-kind", claim=step))
    context = build_context(given, steps)
    if collision := find_name_collision(*steps, *context.assumptions):
        return [Result(Verdict.UNKNOWN, step, collision) for step in steps]
    return decide_steps(steps, context)


def decide_steps(steps: Sequence[Statement], context: Context) -> list[Result]:
    return [decide_claim(step, context) for step in steps]


def build_context(given: Sequence[Any], claims: Sequence[Statement] = (), text: str = "") -> Context:
    """Return the context of `given`. Its lines may use names from `claims` and given terms, and sizes from `text`."""
    lines = [line for item in given if isinstance(item, str) for line in item.splitlines()]
    declared = [item for item in given if isinstance(item, Symbol | Definition)]
    assumed = split_conjunctions(
        as_statement(item) for item in given if not isinstance(item, str | Symbol | Definition)
    )
    if claims and not lines:
        return Context(tuple(assumed), tuple(declared))
    from derive.latex.declarations import parse_declarations

    names: list[Symbol | Definition] = []
    for tree in (*claims, *assumed, *declared):
        names += [*tree.free_symbols(), *(part for part in tree.walk() if isinstance(part, Definition))]
    return parse_declarations(lines, Context(tuple(assumed), tuple(dict.fromkeys(names))), text)
