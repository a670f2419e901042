"""The integrability that a proof assumes. It must be proved where the proof is cited under a named distribution."""

from __future__ import annotations

from contextlib import suppress

from derive.checking.logic.instances import instantiate_citation
from derive.checking.logic.rules import Statements, to_rules
from derive.checking.logic.values import ImplicitConditions, build_definedness_claim
from derive.dsl.theorem import Citable, ProofLine, ProofStep, Theorem
from derive.errors import DeriveError
from derive.terms.logic import Exists
from derive.terms.statements import Property, Relation, Statement, quantify_over, split_quantifier
from derive.terms.substitution import MOMENT_TYPES
from derive.terms.tree import Term

ProvedStatements = dict[Citable, tuple[Statements, Statement]]  # hypotheses with side conditions, and conclusion


class IntegrabilityConditions(ImplicitConditions):
    """Side conditions that hold by convention, unless a variable has a named distribution."""


def build_definedness_conditions(statement: Statement) -> list[Statement]:
    ranges, body = split_quantifier(statement)
    sides = body.get_children() if isinstance(body, Relation | Property) else ()
    return [quantify_over(build_definedness_claim(side), ranges) for side in sides if isinstance(side, Term)]


def collect_integrability_conditions(
    source: Citable, proved: ProvedStatements, visited: tuple[Citable, ...] = ()
) -> IntegrabilityConditions:
    """Return that each side with a moment is defined, in the proof of `source` and in all that it cites."""
    conditions = [
        side
        for step in _get_steps_through(source)
        for side in _collect_definedness_conditions(step.claim)
        if side.has(*MOMENT_TYPES)
    ]
    for citation in [cited for step in _get_steps_through(source) for cited in step.all_citations]:
        if citation.source in proved and citation.source not in (source, *visited) and citation.samples is None:
            hypotheses, statement = proved[citation.source]
            inner = collect_integrability_conditions(citation.source, proved, (*visited, source))
            with suppress(DeriveError):  # a rejected citation was not used
                required = instantiate_citation(citation, (*hypotheses, inner), statement)[0]
                conditions += [
                    part
                    for requirement in required
                    if isinstance(requirement, IntegrabilityConditions)
                    for part in requirement.parts
                ]
    return IntegrabilityConditions(tuple(dict.fromkeys(conditions)))


def _get_steps_through(source: Citable) -> list[ProofStep]:
    if isinstance(source, ProofLine):
        lines = source.theorem.lines
        return [step for line in lines[: lines.index(source) + 1] for step in line.steps]
    return list(source.steps) if isinstance(source, Theorem) else []


def _collect_definedness_conditions(claim: Statement) -> list[Statement]:
    conditions: list[Statement] = []
    for _, conclusion in to_rules(claim):
        conditions += (
            _collect_definedness_conditions(conclusion.body)
            if isinstance(conclusion, Exists)
            else build_definedness_conditions(conclusion)
        )
    return conditions
