"""Each rule has a true step and a false variant."""

import pytest
from step_files import load_steps, parse_step

from derive.checking.attempt import find_successful_attempt
from derive.checking.decision import decide_claim


@pytest.mark.parametrize(("latex", "given"), list(load_steps("+")))
def test_true_step_is_proved_and_holds_in_model(latex, given):
    assert decide_claim(*parse_step(latex, given), defer_counterexamples=True).verdict == "proved"


@pytest.mark.parametrize(("latex", "given"), list(load_steps("?")))
def test_conditional_step_is_proved_under_side_conditions(latex, given):
    result = decide_claim(*parse_step(latex, given))
    assert result.verdict == "conditional"
    assert decide_claim(*parse_step(latex, [*given, *result.needs]), defer_counterexamples=True).verdict == "proved"


@pytest.mark.parametrize(("latex", "given"), list(load_steps("-")))
def test_false_step_is_refuted_and_rejected_by_kernel(latex, given):
    assert find_successful_attempt(*parse_step(latex, given)) is None
    assert decide_claim(*parse_step(latex, given)).verdict == "refuted"


@pytest.mark.parametrize(("latex", "given"), list(load_steps("!")))
def test_kernel_rejects_false_step_without_counterexample(latex, given):
    assert find_successful_attempt(*parse_step(latex, given)) is None


def test_side_condition_renames_index_that_shadows_size():
    given = ["let x_i: real for i = 1..n", "let k: count"]
    (condition,) = decide_claim(*parse_step(r"\sum_{n=1}^k x_n = \sum_{n=1}^k x_n", given)).conditions
    assert str(condition.body.left) != str(condition.body.right)
