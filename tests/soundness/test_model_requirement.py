"""A step is confirmed only with a model of the assumptions that its proof uses."""

import pytest

import derive
from derive.checking.attempt import ProofSummary
from derive.checking.confirmation import NO_MODEL_REASON, confirm_claim
from derive.terms.statements import Context

MOMENTS = ["let Z: random", "assume E[Z] = 3"]
EVENTS = ["let C, D: event", "assume P(C) = 0.9", "assume P(D) = 0.8"]
SAMPLE = ["let z_j: real for j = 1..m", "assume m = 12", r"assume \sum_j z_j = 60"]
LARGE_SAMPLE = ["let Z_j: random for j = 1..m", "assume m = 250", "assume E[Z_j] = 3 for j = 1..m"]


@pytest.mark.parametrize(
    ("claim", "given", "expected"),
    [
        (r"\operatorname{var}(Z) = 1", [*MOMENTS, "assume E[Z^2] = 10"], "proved"),
        (r"\operatorname{var}(Z) = -4", [*MOMENTS, "assume E[Z^2] = 5"], "unknown"),
        (r"P(C \cup D) = 0.95", [*EVENTS, r"assume P(C \cap D) = 0.75"], "proved"),
        (r"P(C \cup D) = 1.5", [*EVENTS, r"assume P(C \cap D) = 0.2"], "unknown"),
        (r"\sum_j (z_j - 5)^2 = 7", [*SAMPLE, r"assume \sum_j z_j^2 = 307"], "proved"),
        (r"\sum_j (z_j - 5)^2 = -7", [*SAMPLE, r"assume \sum_j z_j^2 = 293"], "unknown"),
        (r"E[\sum_j Z_j] = 750", LARGE_SAMPLE, "proved"),
        ("k^2 + 1 = 5", ["let k: integer", "assume k^2 = 4"], "proved"),
        ("k^2 + 1 = 4", ["let k: integer", "assume k^2 = 3"], "unknown"),
    ],
)
def test_confirmation_requires_a_model(claim, given, expected):
    assert derive.check(claim, given).verdict == expected


def test_unused_assumption_needs_no_model():
    given = ["let a, b: real", r"assume \cos a = a", "assume b = 2"]
    assert derive.check("b + 1 = 3", given).verdict == "proved"
    assert derive.check(r"2 \cos a = 2a", given).reason == NO_MODEL_REASON


def test_supposition_needs_no_model():
    a = derive.real("a")
    context = Context((a > 1, a < 0))
    assert confirm_claim(a > 0, context).verdict == "unknown"
    assert confirm_claim(a > 0, context, suppositions=(a < 0,)).verdict == "proved"


def test_false_claim_with_a_proof_is_a_fault():
    a = derive.real("a")
    result = confirm_claim(derive.Eq(a + 1, a), Context(), ProofSummary())
    assert (result.verdict, result.fault) == ("unknown", True)


def test_api_evaluates_the_result_of_the_fast_path(monkeypatch):
    monkeypatch.setattr("derive.checking.decision.prove_by_expansion", lambda claim, context: ())
    assert derive.check("(a + 1)^2 = a^2 - 7", ["let a: real"]).fault
