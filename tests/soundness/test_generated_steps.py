from collections import Counter

import pytest
from labelled_steps import LabelledStep
from random_sources import CHECKS, run_check
from random_steps import generate_step
from verdict_oracle import check_verdict, shrink_step

from derive import limits
from derive.checking import attempt
from derive.checking.result import Result, Verdict
from derive.counterexamples import search
from derive.kernel.core import signs
from derive.kernel.theories import expectation
from derive.terms import tree as t
from derive.terms.statements import Context, Relation


@pytest.fixture(autouse=True)
def _lower_limits(monkeypatch):
    monkeypatch.setattr(limits, "KERNEL_BUDGET", 6_000)
    monkeypatch.setattr(limits, "MODEL_SEARCH_BUDGET", 5_000)
    yield
    for cached_function in (search.find_model, search._search_thorough, attempt._get_cached_state):
        cached_function.cache_clear()


def test_no_generated_step_gets_a_wrong_verdict():
    results = {seed: check_verdict(generate_step(seed), seed) for seed in range(250)}
    assert {seed: result for seed, result in results.items() if result.fault} == {}
    checked = Counter(result.verdict for result in results.values() if result.checks)
    assert min(checked[verdict] for verdict in ("proved", "conditional", "refuted")) >= 10


@pytest.mark.parametrize("name", CHECKS)
def test_varied_source_gets_no_wrong_verdict(name):
    results = {seed: run_check(name, generate_step(seed), seed) for seed in range(200 if name == "marks" else 40)}
    assert {seed: result for seed, result in results.items() if result.fault} == {}
    assert sum(result.checks for result in results.values()) >= len(results) // 4


def inject_positive_squares(patch):
    original = signs.get_power_sign
    patch.setattr(
        signs, "get_power_sign", lambda base, exponent: signs.POS if exponent % 2 == 0 else original(base, exponent)
    )


def inject_independence(patch):
    def factor_mean(state, monomial, given):
        means = [
            expectation.compute_expectation(state, expectation.from_monomial((factor,)), given)
            for factor in monomial[:2]
        ]
        return means[0] * means[1]

    patch.setattr(
        expectation,
        "_MEAN_TACTICS",
        (lambda w, m, g: factor_mean(w, m, g) if len(m) == 2 else None, *expectation._MEAN_TACTICS),
    )


@pytest.mark.parametrize(
    ("inject_fault", "kind"), [(inject_positive_squares, t.Pow), (inject_independence, t.Expectation | t.Covariance)]
)
def test_injected_unsound_rule_is_detected(inject_fault, kind, monkeypatch):
    inject_fault(monkeypatch)
    steps = (
        step for step in map(generate_step, range(5000)) if any(isinstance(part, kind) for part in step.claim.walk())
    )
    assert any(check_verdict(step, 0).fault.endswith("in a model") for step in steps)


def test_shrink_step_minimizes_fault(monkeypatch):
    monkeypatch.setattr("verdict_oracle.decide_claim", lambda claim, context: Result(Verdict.PROVED, claim))
    x, y = t.Symbol("x"), t.Symbol("y")
    step = LabelledStep(Relation("=", (x + y) * y + 3, x * y - 2), Context((y > 0,)), None)
    shrunk = shrink_step(step, 0, "false in a model")
    assert not shrunk.context.assumptions
    assert len(list(shrunk.claim.walk())) == 3


@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(4_168_010, id="a negative number of trials"),
        pytest.param(5_150_367, id="an exponent of thousands of digits"),
        pytest.param(5_153_413, id="unknown probabilities"),
    ],
)
def test_degenerate_model_does_not_crash(seed):
    assert not check_verdict(generate_step(seed), seed).fault
