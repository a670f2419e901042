"""Check steps whose decimals may be rounded or truncated to the digits shown."""

from __future__ import annotations

from fractions import Fraction
from itertools import product
from typing import Any

from derive.checking.decision import decide_claim
from derive.checking.result import Result, Verdict
from derive.counterexamples import check_in_model, find_counterexample
from derive.documents.model import get_sides, require_relation
from derive.documents.steps.step_checker import StepChecker
from derive.documents.subterms import collect_subterms, map_visible_children
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Context, Relation

_MIN_ROUNDED_INTEGER = 10  # a smaller integer is exact: 1/2 + 1/3 = 1 is an error
_MAX_DECIMALS = 6  # that are perturbed in every combination


def check_rounding(checker: StepChecker) -> Result | None:
    """Return the result for a step that rounding may explain, or None."""
    relation = checker.relation
    if relation.sign != "=" or not (_collect_decimals(relation) or any(map(get_decimal_literal, get_sides(relation)))):
        return None
    candidate = checker.expanded_candidate
    expanded = require_relation(candidate.claim)
    for exact, printed in ((expanded.left, relation.right), (expanded.right, relation.left)):
        decimal = get_decimal_literal(printed)
        if decimal and not exact.free_symbols() and _rounds_to(exact, printed, decimal):
            if checker.is_ambiguous(candidate) or not checker.has_consistent_premises(candidate):
                return checker.build_unknown_result()
            need = f"% {decimal} is rounded or truncated to the digits shown"
            result = Result(Verdict.CONDITIONAL, checker.claim, Message("holds-if-rounded"), needs=(need,))
            return checker.with_needs(result, list(candidate.substituted), [])
    return Result(Verdict.UNKNOWN, checker.claim, Message("possibly-rounded")) if _may_be_rounded(expanded) else None


def get_decimal_literal(side: t.Term) -> t.Number | None:
    """Return the number if `side` is only a possibly rounded number, optionally negated or as a percentage."""
    match side:
        case t.Neg(body) | t.Add((t.Neg(body),)):
            return get_decimal_literal(body)
        case t.Div(t.Number() as number, t.Number(100)):
            return number
    return side if isinstance(side, t.Number) and (side.decimal_places or side.value >= _MIN_ROUNDED_INTEGER) else None


def _rounds_to(exact: t.Term, printed: t.Term, number: t.Number) -> bool:
    """Whether `exact` provably rounds or truncates to the `number` in `printed`."""
    low, high = (_perturb_decimals(printed, {number: direction}) for direction in (-1, 1))
    between = Relation("<=", t.Mul((t.Add((exact, t.Neg(low))), t.Add((exact, t.Neg(high))))), t.ZERO)
    return decide_claim(between, Context(), allow_refutation=False).verdict is Verdict.PROVED


def _may_be_rounded(relation: Relation) -> bool:
    """Whether perturbing the new decimals of `relation` within their intervals can reverse the order of its sides."""
    left, right = _collect_decimals(relation.left), _collect_decimals(relation.right)
    perturbed = [decimal for decimal in right if decimal not in left]
    if get_decimal_literal(relation.right) is None or (left and max(decimal.decimal_places for decimal in left) > 1):
        perturbed += [decimal for decimal in left if decimal not in right]
    if not perturbed or not (counterexample := find_counterexample(relation, Context(), False)):
        return bool(perturbed)
    if len(perturbed) > _MAX_DECIMALS:
        return True
    comparison = Relation("<", relation.left, relation.right)
    directions = (dict(zip(perturbed, signs, strict=True)) for signs in product((-1, 1), repeat=len(perturbed)))
    comparisons = {check_in_model(_perturb_decimals(comparison, signs), counterexample.model) for signs in directions}
    return comparisons not in ({True}, {False})


def _collect_decimals(side: Node) -> list[t.Number]:
    return [
        part for part in dict.fromkeys(collect_subterms(side)) if isinstance(part, t.Number) and part.decimal_places
    ]


def _perturb_decimals(node: Any, directions: dict[t.Number, int]) -> Any:
    if isinstance(node, t.Number) and node in directions:
        half_ulp = t.Number(Fraction(5, 10 ** (node.decimal_places + 1)), node.decimal_places + 1)
        # The interval of a truncated decimal is open above. An integer is only rounded.
        almost_ulp = t.Number(Fraction(10**9 - 1, 10 ** (node.decimal_places + 9)), node.decimal_places + 9)
        return t.Add(
            (node, t.Neg(half_ulp) if directions[node] < 0 else almost_ulp if node.decimal_places else half_ulp)
        )
    return map_visible_children(node, lambda child: _perturb_decimals(child, directions))
