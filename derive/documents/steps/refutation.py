"""Decide whether a counterexample refutes a step: no type may be inferred, and no premise may exclude it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from derive.checking.decision import decide_claim
from derive.checking.result import Verdict
from derive.documents.model import get_sides
from derive.documents.premises.index import Premise
from derive.documents.steps.step_checker import StepChecker
from derive.documents.subterms import collect_subterms
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node
from derive.terms.statements import Relation, Statement

_MAX_PREMISES = 24  # that one counterexample must satisfy


def is_refuted(checker: StepChecker, chain_premises: Sequence[Premise]) -> bool:
    """Whether the step fails in a model of all related premises, including the `chain_premises` of its chain."""
    if (
        checker.uses_inference
        or has_ambiguous_constant(checker.claim)
        or checker.full_result.verdict is not Verdict.REFUTED
    ):
        return False
    if not checker.claim.free_symbols():
        return True
    premise_index, declared = checker.selector.premise_index, checker.chain.declared
    if not all(
        premise_index.find_cited([label]) or premise_index.find_pending([label]) for label in checker.step.cited_labels
    ):
        return False
    premises = [
        *premise_index.get_constraints(),
        *premise_index.find_pending(checker.step.cited_labels),
        *chain_premises,
    ]
    statements = _find_related_statements(checker, premises)
    if len(statements) > _MAX_PREMISES or checker.find_inferred_symbols(*statements):
        return False
    symbols = _find_connected_symbols(checker.claim, [*declared.assumptions, *statements])
    if any(re.split("[_^]", symbol.name)[0] in checker.chain.constrained_names for symbol in symbols):
        return False
    context = declared.with_assumptions(*statements)
    return not statements or decide_claim(checker.claim, context, use_large_budget=False).verdict is Verdict.REFUTED


def is_polynomial(relation: Relation) -> bool:
    """Whether both sides of `relation` are sums of monomials in scalars, and so leave nothing to expand."""
    for node in (*collect_subterms(relation.left), *collect_subterms(relation.right)):
        if not isinstance(node, t.Add | t.Mul | t.Neg | t.Pow | t.Div | t.Number | t.Symbol):
            return False
        if not isinstance(node, t.Add) and any(isinstance(child, t.Add) for child in node.get_children()):
            return False
    return not any(symbol.shape for symbol in relation.free_symbols())


def is_expansion(relation: Relation) -> bool:
    """Whether `relation` equates a product or a power of sums to a sum with a power, in either order."""
    return relation.sign == "=" and any(
        isinstance(factored, t.Mul | t.Pow)
        and any(isinstance(node, t.Add) for node in collect_subterms(factored))
        and isinstance(expanded, t.Add)
        and any(isinstance(node, t.Pow) for node in collect_subterms(expanded))
        for factored, expanded in ((relation.left, relation.right), (relation.right, relation.left))
    )


def has_one_unknown(relation: Relation) -> bool:
    """Whether `relation` has one scalar symbol, and no derivative, integral, sum, moment or defined name."""
    elementary = t.Add | t.Mul | t.Neg | t.Pow | t.Div | t.Number | t.Symbol | t.Bracket | t.Call | t.Constant
    is_elementary = all(
        isinstance(node, elementary) for node in (*collect_subterms(relation.left), *collect_subterms(relation.right))
    )
    return is_elementary and [bool(symbol.shape) for symbol in relation.free_symbols()] == [False]


def has_ambiguous_constant(claim: Statement) -> bool:
    """Whether a \\pi, an e or an I in `claim` may be a user-defined symbol, and not the constant."""
    nodes = collect_subterms(claim)
    uses = Counter(node for node in nodes if node in (t.PI, t.EULER))
    for node in nodes:
        if isinstance(node, t.Pow) and node.base == t.EULER and not isinstance(node.exponent, t.Number):
            uses[t.EULER] -= 1
        elif isinstance(node, t.Call) and (node.name == "sqrt" or FUNCTIONS[node.name].is_periodic):
            uses[t.PI] -= collect_subterms(node).count(t.PI)
    return any(count > 0 for count in uses.values()) or has_scalar_identity(claim)


def has_scalar_identity(claim: Statement) -> bool:
    """Whether `claim` has an I that was parsed as the identity matrix, and no other matrix."""
    nodes = collect_subterms(claim)
    has_matrix = any(symbol.shape for symbol in claim.free_symbols()) or any(isinstance(n, t.Blocks) for n in nodes)
    return not has_matrix and any(isinstance(node, t.Identity) for node in nodes)


def redefines_constant(claim: Statement) -> bool:
    """Whether the left side of `claim` is only a \\pi, an e or an I."""
    left = get_sides(claim)[0]
    return left in (t.PI, t.EULER) or isinstance(left, t.Identity)


def _find_related_statements(checker: StepChecker, premises: Sequence[Premise]) -> list[Statement]:
    """Return the statements of `premises` that can constrain the symbols of the step, directly or transitively."""
    statements = dict.fromkeys(premise.statement for premise in premises)
    declared = checker.chain.declared.assumptions
    uses = Counter(
        symbol for statement in (checker.claim, *declared, *statements) for symbol in statement.free_symbols()
    )
    for premise in reversed(premises):  # the definition of an otherwise unused symbol constrains no other
        if premise.statement in statements and isinstance(premise.head, t.Symbol) and uses[premise.head] == 1:
            del statements[premise.statement]
            uses.subtract(premise.statement.free_symbols())
    symbols = _find_connected_symbols(checker.claim, [*declared, *statements])
    return [statement for statement in statements if not symbols.isdisjoint(statement.free_symbols())]


def _find_connected_symbols(root: Node, statements: Sequence[Statement]) -> set[t.Symbol]:
    symbols, previous_count = set(root.free_symbols()), 0
    while previous_count < len(symbols):
        previous_count = len(symbols)
        for statement in statements:
            if not symbols.isdisjoint(statement.free_symbols()):
                symbols.update(statement.free_symbols())
    return symbols
