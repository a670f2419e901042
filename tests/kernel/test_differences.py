"""The reported difference of the two sides is correct and conventionally formatted."""

import pytest
from step_files import load_steps, parse_step

from derive.checking.attempt import ProofAttempt
from derive.counterexamples import find_counterexample
from derive.terms.statements import Relation
from derive.terms.tree import Bracket

GIVEN = ["let A, S: matrix(n, n)", "let x, y: vector(n)", "let a, b: real", "let X, Y: random", "assume symmetric S"]


@pytest.mark.parametrize(
    ("latex", "difference"),
    [
        ("(a + b)^2 = 0", "a^2 + 2 a b + b^2"),
        (r"E[X Y] = E[X] E[Y]", r"\operatorname{cov}(X, Y)"),
        (r"\det(A) = 1", r"\det(A) - 1"),
        (r"x^\top A S y = 0", r"x^\top A S y"),
        (r"A x y^\top A = 0", r"A x y^\top A"),
        (r"\operatorname{tr}(A S A) = 0", r"\operatorname{tr}(A S A)"),
    ],
)
def test_difference_formatting(latex, difference):
    assert str(ProofAttempt(*parse_step(latex, GIVEN)).compute_difference()) == difference


@pytest.mark.parametrize(
    ("latex", "given"), [case for case in load_steps("-") if case.id.startswith(("matrices", "sums"))]
)
def test_difference_equals_left_minus_right(latex, given):
    claim, context = parse_step(latex, given)
    attempt = ProofAttempt(claim, context)
    if (difference := attempt.compute_difference()) is not None and set(difference.free_symbols()) <= set(
        claim.free_symbols()
    ):
        same = Relation("=", claim.left - Bracket(claim.right), difference)
        assert find_counterexample(same, context.with_assumptions(*attempt.needs), False) is None
