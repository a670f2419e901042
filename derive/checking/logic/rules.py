"""The meaning of compound statements, as inference rules.

An `InferenceRule` is valid: in every model of its premises, its conclusion is defined and true. Proved lines, cited
theorems and hypotheses all become rules, so a rule can be used wherever its premises can be proved.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache, partial
from typing import NamedTuple

from derive.checking.logic.values import ImplicitConditions, build_variable_conditions
from derive.dsl.theorem import Chain
from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.dependencies import find_ambiguous_dependency
from derive.terms.logic import COMPOUND_TYPES, And, ForAllValues, Iff, Implies, Optimum, split_conjunctions
from derive.terms.shapes import find_size_constraints
from derive.terms.statements import Context, Distributed, ForAll, Independent, Relation, Statement, quantify_over
from derive.terms.substitution import substitute

Statements = tuple[Statement, ...]


class InferenceRule(NamedTuple):
    premises: Statements
    conclusion: Statement  # one that `decide_claim` can assume, or an `Exists`


@lru_cache(maxsize=1024)
def desugar_statement(statement: Statement) -> Statement:
    """Rewrite an `Iff` or `Optimum` with `And`, `Implies` and `ForAllValues`. Return other statements unchanged."""
    match statement:
        case Iff(left, right):
            return And((Implies(left, right), Implies(right, left)))
        case Optimum(sense, point, objective, variables, unique):
            values = dict(zip(variables, point, strict=True))
            optimal_value = substitute(objective, values)
            feasibility = build_variable_conditions(values, objective)
            optimality = ForAllValues(variables, Relation(">=" if sense == "min" else "<=", objective, optimal_value))
            equalities = And(tuple(Relation("=", variable, value) for variable, value in values.items()))
            uniqueness = ForAllValues(variables, Implies(Relation("=", objective, optimal_value), equalities))
            return And((feasibility, optimality, uniqueness) if unique else (feasibility, optimality))
    return statement


def to_rules(statement: Statement, premises: Statements = ()) -> list[InferenceRule]:
    """Return the rules that hold if `premises` imply `statement`. A universal variable becomes a free symbol."""
    match desugar_statement(statement):
        case ImplicitConditions():  # true, but of no use
            return []
        case And(parts):
            return [rule for part in parts for rule in to_rules(part, premises)]
        case ForAllValues(_, body):
            return to_rules(body, premises)
        case Implies(premise, conclusion):
            return to_rules(conclusion, (*premises, premise))
    return [InferenceRule(premises, statement)]


def to_context(hypotheses: Iterable[Statement]) -> Context:
    """Return the consequences of `hypotheses` that `decide_claim` can assume."""
    rules = [rule for hypothesis in hypotheses for rule in to_rules(hypothesis)]
    conclusions = [
        rule.conclusion for rule in rules if not rule.premises and not isinstance(rule.conclusion, COMPOUND_TYPES)
    ]
    return Context(tuple(dict.fromkeys(conclusions)))


def find_ambiguity(statement: Statement, hypotheses: Iterable[Statement]) -> Message | None:
    """Apply the dependency analysis to each part of `statement`, under `hypotheses` and its own premises."""
    assumptions = split_conjunctions(hypotheses)
    match desugar_statement(statement) if isinstance(statement, Iff) else statement:
        case And(parts):
            return next(filter(None, (find_ambiguity(part, assumptions) for part in parts)), None)
        case Implies(premise, conclusion):
            return find_ambiguity(conclusion, (*assumptions, premise))
    return find_ambiguous_dependency(statement, assumptions)


def collect_distributions(statements: Iterable[Statement]) -> set[Distributed]:
    """Return the named distributions in `statements`. A proof without one may assume a moment that it lacks."""
    named = [statement for statement in statements if statement.has(Distributed)]
    return {part for statement in named for part in statement.walk() if isinstance(part, Distributed)}


def is_atomic_conjunction(statement: Statement) -> bool:
    """Return whether `to_context` preserves the meaning of `statement`, so that both have the same models."""
    return (
        all(map(is_atomic_conjunction, statement.parts))
        if isinstance(statement, And)
        else not isinstance(statement, COMPOUND_TYPES)
    )


def is_restatement(premise: Statement, goal: Statement) -> bool:
    """Return whether `goal` is `premise` with its indices renamed, or the independence of a subset of its items."""
    goal_indices, premise_indices = goal.get_bound_symbols(), premise.get_bound_symbols()
    can_rename = len(goal_indices) == len(premise_indices) and set(goal.free_symbols()).isdisjoint(
        (*goal_indices, *premise_indices)
    )
    if isinstance(goal, ForAll | Independent) and can_rename:
        goal = goal.map_children(partial(substitute, values=dict(zip(goal_indices, premise_indices, strict=True))))
    if isinstance(premise, Independent) and isinstance(goal, Independent):
        return premise.ranges == goal.ranges and Counter(goal.items) <= Counter(premise.items)
    return premise == goal


def compose_chain(chain: Chain) -> Statement:
    """Return the relation between the first and last terms of `chain` that its links imply."""
    signs = [step.sign for step in chain.relations if step.sign != "="]
    if not chain.relations:
        raise DeriveError(Message("empty-chain"))
    if len(signs) > 1 and not (set(signs) <= {"<", "<="} or set(signs) <= {">", ">="}):
        raise DeriveError(Message("mixed-chain-directions", signs=", ".join(signs)))
    sign = min(signs, key=len, default="=")  # one strict link makes the chain strict
    relation = Relation(sign, chain.start, chain.relations[-1].right)
    # An intermediate 0 or I takes any shape, so the outer terms may differ in shape although each link matches.
    constraints = find_size_constraints(relation) if chain.relations[1:] else ()
    sizes = [Relation("=", *constraint.sizes) for constraint in constraints if constraint.node is relation]
    shape_conditions = ImplicitConditions(tuple(quantify_over(equal, chain.ranges) for equal in sizes))
    statement = quantify_over(relation, chain.ranges)
    return Implies(shape_conditions, statement) if sizes else statement
