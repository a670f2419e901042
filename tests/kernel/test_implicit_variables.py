"""A variable that a nonlinear relation ties to a named distribution is not assumed to be integrable."""

import pytest
from step_files import read

from derive.proof.decide import decide

DECLARATIONS = ["let U, V, W, R: random", "let c: real"]
NORMALS = [r"U \sim N(0, 1)", r"V \sim N(0, 1)", "independent U, V"]
EXPONENTIAL = r"U \sim Exponential(1)"


def get_verdict(claim, assumptions):
    lines = [*DECLARATIONS, *(f"assume {line}" for line in assumptions)]
    return decide(*read(claim, lines), refute=False, patient=False).verdict


@pytest.mark.parametrize(
    "assumptions",
    [
        [*NORMALS, "W V = U"],
        [EXPONENTIAL, r"\log W = U"],
        [EXPONENTIAL, r"W \ge e^U"],
        [EXPONENTIAL, r"\log W = R", "R = 2 U"],
    ],
)
def test_implicit_variable_may_have_no_mean(assumptions):
    assert get_verdict("E[3 W] = 3 E[W]", assumptions) == "unknown"


@pytest.mark.parametrize(
    "assumptions",
    [
        [*NORMALS, "W = U V"],
        [EXPONENTIAL, "R = W U"],
        [EXPONENTIAL, r"W \ge U"],
        [EXPONENTIAL, "c W - U = 1", "c > 0"],
        [r"U \sim Bernoulli(1/2)", "W U = 0"],
    ],
)
def test_explicit_or_free_variable_has_a_mean(assumptions):
    assert get_verdict("E[3 W] = 3 E[W]", assumptions) == "proved"
