"""Checking a claim where it, or some of what is given, is plain SymPy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import sympy

from derive.checking.claims import build_context, check_term_claim
from derive.checking.decision import decide_claim
from derive.checking.latex_claims import check_latex_claim
from derive.checking.result import CONFIRMED_VERDICTS, Result, Verdict
from derive.limits import MAX_REVERSIBLE_RANGES
from derive.messages import Message
from derive.printing import format_declaration
from derive.sympy_bridge.from_sympy import UnsupportedExpressionError
from derive.sympy_bridge.from_sympy.analyticity import NotAnalyticError
from derive.sympy_bridge.from_sympy.claims import SympyClaim
from derive.sympy_bridge.from_sympy.domains import find_domain_restrictions
from derive.sympy_bridge.from_sympy.realness import ComplexExtension, is_nonzero_condition
from derive.terms.coercion import is_sympy
from derive.terms.node import Node
from derive.terms.shapes import find_size_constraints
from derive.terms.statements import Context, Property, Relation, Statement, split_quantifier


def check_with_sympy(claim: Any, given: Sequence[Any]) -> list[Result]:
    if isinstance(claim, sympy.And):
        return [result for part in claim.args for result in check_with_sympy(part, given)]
    try:
        if is_sympy(claim):
            return [_decide_sympy_claim(claim, given, MAX_REVERSIBLE_RANGES)]
        converted, converted_given = _convert_claim(None, given)
        check_links = check_latex_claim if isinstance(claim, str) else check_term_claim
        return [_add_notes(result, converted) for result in check_links(claim, converted_given)]
    except UnsupportedExpressionError as error:
        return [Result(Verdict.UNKNOWN, reason=error.message)]


def _convert_claim(claim: Any, given: Sequence[Any]) -> tuple[SympyClaim, list[Any]]:
    converted = SympyClaim(claim, [item for item in given if is_sympy(item)])
    native_items = [item for item in given if not is_sympy(item)]
    declared = {symbol.name: symbol for symbol in converted.context.names}
    for symbol in (symbol for item in native_items if isinstance(item, Node) for symbol in item.free_symbols()):
        if declared.get(symbol.name, symbol) is not symbol:
            raise UnsupportedExpressionError(symbol.name, Message("sympy-native-name-collision"))
    return converted, [*converted.context.names, *converted.context.assumptions, *native_items]


def _decide_sympy_claim(claim: Any, given: Sequence[Any], max_splits: int) -> Result:
    converted, converted_given = _convert_claim(claim, given)
    assert converted.claim is not None
    context = build_context(converted_given, [converted.claim])
    result = _decide_relation(converted.claim, context, converted)
    if result.verdict is Verdict.UNKNOWN and converted.reversible and max_splits:
        length, as_term = next(iter(converted.reversible.items()))
        if _decide_relation(as_term >= 0, context, converted).verdict is Verdict.PROVED:
            return _decide_sympy_claim(claim, [*given, sympy.Ge(length, 0, evaluate=False)], max_splits - 1)
        return _decide_by_range_direction(claim, given, length, max_splits - 1)
    return _add_notes(result, converted)


def _add_notes(result: Result, converted: SympyClaim) -> Result:
    return replace(result, notes=(*result.notes, *converted.notes))


def _decide_relation(claim: Relation, context: Context, converted: SympyClaim) -> Result:
    """Return the result over the reals, weakened until it is also correct for SymPy's complex values."""
    result = decide_claim(claim, context)
    if result.verdict in CONFIRMED_VERDICTS:
        return _extend_proof(result, claim, context, converted)
    # A real counterexample is one in SymPy too, but a claim that is undefined here may have a truth value there.
    if result.verdict is Verdict.REFUTED and result.values is None and not _has_shape_mismatch(claim, context):
        return Result(Verdict.UNKNOWN, claim, Message("sympy-possibly-defined", reason=result.reason))
    return result


def _has_shape_mismatch(claim: Relation, context: Context) -> bool:
    """Return whether `claim` is false because of its shapes. In SymPy, Ne is true for different shapes."""
    return claim.sign != "!=" and any(
        decide_claim(Relation("=", *constraint.sizes), context).verdict is Verdict.REFUTED
        for constraint in find_size_constraints(claim)
    )


def _extend_proof(result: Result, claim: Relation, context: Context, converted: SympyClaim) -> Result:
    """Return `result` with the conditions that exclude complex poles, or `unknown` if the proof does not extend."""
    full_context = context.with_assumptions(*result.conditions)

    def is_defined(term: Any, assumptions: Sequence[Statement]) -> bool:
        identity = decide_claim(Relation("=", term, term), replace(context, assumptions=tuple(assumptions)))
        return identity.verdict in CONFIRMED_VERDICTS and all(map(_excludes_singularity, identity.conditions))

    def is_proved(statement: Statement) -> bool:
        return decide_claim(statement, full_context).verdict is Verdict.PROVED

    def retry_without(assumptions: list[Statement], reason: Message) -> Result:
        remaining = tuple(assumption for assumption in context.assumptions if assumption not in assumptions)
        if remaining != context.assumptions:
            retried = _decide_relation(claim, replace(context, assumptions=remaining), converted)
            if retried.verdict in CONFIRMED_VERDICTS:
                return retried
        return Result(Verdict.UNKNOWN, claim, reason)

    if restrictions := find_domain_restrictions(converted, full_context.assumptions, is_defined):
        return retry_without(restrictions, Message("sympy-complex-domain", assumption=restrictions[0]))
    extension = ComplexExtension(converted.complex_symbols, full_context.assumptions, converted.adjoints, is_proved)

    def describe_real_symbols(statements: Sequence[Statement]) -> Message:
        symbols = extension.complex_symbols & {symbol for part in statements for symbol in part.free_symbols()}
        return Message("sympy-complex-symbols", names=", ".join(sorted(symbol.name for symbol in symbols)))

    if unsafe_assumptions := extension.unsafe_assumptions:
        return retry_without(unsafe_assumptions, describe_real_symbols(unsafe_assumptions))
    try:
        needs = extension.find_side_conditions(claim)
    except NotAnalyticError:
        return Result(Verdict.UNKNOWN, claim, describe_real_symbols([claim]))
    if not needs:
        return result
    conditions = (*result.conditions, *needs)
    return replace(
        result,
        verdict=Verdict.CONDITIONAL,
        reason=Message("holds-conditionally", conditions=" and ".join(f"${condition}$" for condition in conditions)),
        conditions=conditions,
        needs=tuple(map(format_declaration, conditions)),
        notes=(*result.notes, "SymPy's symbols may be complex, so a denominator may be zero at a complex point"),
    )


def _excludes_singularity(condition: Statement) -> bool:
    """Return whether a term has no finite value in SymPy either where `condition` fails."""
    body = split_quantifier(condition)[1]
    return is_nonzero_condition(body) or (isinstance(body, Property) and body.name == "convergent")


def _decide_by_range_direction(claim: Any, given: Sequence[Any], length: Any, max_splits: int) -> Result:
    """Decide `claim` by cases on the sign of `length`, the length of a range that may be reversed."""
    forward, backward = (
        _decide_sympy_claim(claim, [*given, sign(length, 0, evaluate=False)], max_splits)
        for sign in (sympy.Ge, sympy.Lt)
    )
    if forward.verdict not in CONFIRMED_VERDICTS:
        return forward
    if backward.verdict is Verdict.REFUTED:
        return backward
    if backward.verdict in CONFIRMED_VERDICTS and set(backward.needs) <= set(forward.needs):
        return replace(forward, used=())  # the two cases use opposite assumptions
    return Result(Verdict.UNKNOWN, forward.claim, Message("sympy-reversible-range", length=length))
