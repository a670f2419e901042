"""The gradient and the Hessian of a defined function at a point."""

import pytest
from step_files import parse_step

from derive.checking.attempt import find_successful_attempt
from derive.terms import tree as t
from derive.terms.statements import Relation

GIVEN = [
    "let X: matrix(n, k)",
    "let y: vector(n)",
    "let b, c: vector(k)",
    r"assume invertible X^\top X",
    r"define L(b) = \|y - X b\|^2",
]


@pytest.mark.parametrize(
    ("point", "order", "value", "holds"),
    [
        (r"(X^\top X)^{-1} X^\top y", 1, "0", True),
        ("c", 1, "0", False),
        ("b + c", 1, r"2 X^\top (X (b + c) - y)", True),
        ("2 b", 1, r"4 X^\top (2 X b - y)", False),
        ("c", 2, r"2 X^\top X", True),
        ("c", 2, r"X^\top X", False),
    ],
)
def test_derivative_at_column_vector(point, order, value, holds):
    claim, context = parse_step(f"L({point}) = {value}", GIVEN)
    derivative = t.Apply(claim.left.function, claim.left.arguments, order)
    attempt = find_successful_attempt(Relation("=", derivative, claim.right), context)
    assert (attempt is not None and not attempt.needs) is holds
