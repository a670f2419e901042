"""The search for models, and the checker, on steps whose truth is known."""

import pytest
from labelled_steps import load_steps
from verdict_oracle import find_defining_model

import derive
from derive.checking.decision import decide_claim
from derive.counterexamples import check_in_model, find_counterexample, generate_models

EDGE_CASES = [*load_steps("traps"), *load_steps("side_conditions")]
FALSE_STEPS = [step for step in EDGE_CASES if step.mark == "-"]
TRUE_STEPS = [step for step in (*load_steps("traps"), *load_steps("identities")) if step.is_true]
WRONG_VERDICTS = {"+": {"refuted"}, "-": {"proved", "conditional"}, "?": {"proved", "conditional"}, "!": {"proved"}}


@pytest.mark.parametrize("step", FALSE_STEPS, ids=lambda step: str(step.claim))
def test_false_step_has_counterexample(step):
    counterexample = find_counterexample(step.claim, step.context)
    assert counterexample is not None
    assert all(check_in_model(assumption, counterexample.model) for assumption in step.context.assumptions)
    assert check_in_model(step.claim, counterexample.model) is False
    assert counterexample.description.values or not step.claim.free_symbols()


@pytest.mark.parametrize("step", EDGE_CASES, ids=lambda step: str(step.claim))
def test_edge_case_gets_no_wrong_verdict(step):
    result = decide_claim(step.claim, step.context, use_large_budget=False)
    assert str(result.verdict) not in WRONG_VERDICTS[step.mark]


@pytest.mark.parametrize("step", TRUE_STEPS, ids=lambda step: str(step.claim))
def test_true_step_has_model_and_no_counterexample(step):
    witness = find_defining_model(step.context, step.claim)
    assert witness is not None
    assert all(check_in_model(assumption, witness) for assumption in step.context.assumptions)
    models = [witness, *generate_models(step.context, step.claim, 0, 4)]
    assert False not in [check_in_model(step.claim, model) for model in models]


def test_index_in_its_own_bound_is_unknown():
    result = derive.check(r"\sum_{n=1}^n n = n^2", ["let n: count"])
    assert (result.verdict, result.reason.code) == ("unknown", "index-in-own-bound")
