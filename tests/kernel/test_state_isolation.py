"""State that is shared between steps does not affect verdicts."""

import fractions
import operator
import random

import pytest
from step_files import parse_step

from derive.checking.attempt import ProofAttempt
from derive.checking.decision import decide_claim
from derive.kernel.core.polynomial import Fraction
from derive.kernel.core.signs import POS, infer_sign, learn_sign

GIVEN = ["let a, b, c: real", "assume a > b", "assume c = 2 a"]


def test_learned_sign_does_not_modify_shared_state():
    claim, context = parse_step("a > b + 1", GIVEN)
    first, second = (ProofAttempt(claim, context).goal_checker for _ in range(2))
    p = first.goals[0].p
    learn_sign(first.state, p, POS)
    first.state.proofs.clear()
    assert infer_sign(first.state, p) == POS
    for state in (second.state, ProofAttempt(claim, context).goal_checker.state):
        assert infer_sign(state, p) != POS
        assert state.proofs


def test_step_reports_only_assumptions_it_used():
    used = [
        [str(assumption) for assumption in decide_claim(*parse_step(latex, GIVEN)).used]
        for latex in ("a + 1 > b", "c - a = a")
    ]
    assert used == [["a > b"], ["c = 2 a"]]


def test_quicktions_matches_fractions_at_word_boundaries():
    rng = random.Random(1)
    sizes = [2**bits + step for bits in (1, 15, 31, 32, 62, 63, 64, 127) for step in (-1, 0, 1)]
    operations = [getattr(operator, name) for name in "add sub mul truediv floordiv mod lt eq".split()]
    for _ in range(4000):
        pairs = [(rng.choice(sizes) * rng.choice((1, -1)), rng.choice(sizes)) for _ in range(2)]
        operation = rng.choice(operations)
        actual, expected = (operation(*[kind(*pair) for pair in pairs]) for kind in (Fraction, fractions.Fraction))
        assert (actual.as_integer_ratio(), hash(actual)) == (expected.as_integer_ratio(), hash(expected))


@pytest.mark.parametrize(("X", "Y", "earlier"), [("U", "V", "U > V"), ("S", "T", "T < S"), ("R", "W", "-W > -R")])
def test_verdict_ignores_term_order_of_earlier_step(X, Y, earlier):
    given = [f"let {X}, {Y}: random"]
    assert decide_claim(*parse_step(rf"P({earlier}) \le 1", given)).verdict == "proved"
    given += [rf"assume {X} \sim Exponential(2)", rf"assume {Y} \sim Uniform(0, 1)", f"assume independent {X}, {Y}"]
    assert decide_claim(*parse_step(rf"P({Y} < {X}) = \frac{{1 - e^{{-2}}}}{{2}}", given)).verdict == "proved"
