"""The kernel verifies every result of the oracle."""

from dataclasses import replace

import pytest
from step_files import parse_step

from derive.checking.attempt import ProofAttempt, find_successful_attempt
from derive.checking.decision import decide_claim
from derive.kernel.core.certificates import (
    ProofNode,
    assume_case,
    square_nonnegative,
    use_inferred_sign,
    verify_certificate,
)
from derive.kernel.core.polynomial import ONE, Poly, from_atom
from derive.kernel.core.signs import NIL, NONNEG, NONZERO, POS
from derive.search.oracle import SearchOracle

REALS, RANDOM = "let a, b, c: real", "let X, Y: random"
PROOFS = [
    (r"a^2 + b^2 \ge 2 a b", [REALS]),
    (r"a c \le b c + 1", [REALS, r"assume a \le b", "assume c > 0"]),
    (r"|a + b| \le |a| + |b|", [REALS]),
    (r"E[X^2] \ge E[X]^2", [RANDOM]),
    (r"E[X Y]^2 \le E[X^2] E[Y^2]", [RANDOM]),
    (r"A^{-1} A x = x", ["let A: matrix(n, n)", "let x: vector(n)", "assume invertible A"]),
    (r"\sum_{i=1}^n x_i \le n", ["let x_i: real for i = 1..n", r"assume x_i \le 1 for i = 1..n"]),
]


def find_proof(latex, given):
    checker = find_successful_attempt(*parse_step(latex, given)).goal_checker
    return checker.state, checker.certificates[0], checker.goals[0]


def build_goal(latex, *given):
    checker = ProofAttempt(*parse_step(latex, list(given))).goal_checker
    return checker.state, checker.goals[0].p


def generate_corruptions(part):
    """Yield each certificate that differs from `part` in one coefficient or one polynomial."""
    if isinstance(part, ProofNode):
        if part.rule != "use_assumption":
            yield from (replace(part, arguments=corrupted) for corrupted in generate_corruptions(part.arguments))
    elif type(part) is tuple:
        for index, inner in enumerate(part):
            yield from ((*part[:index], corrupted, *part[index + 1 :]) for corrupted in generate_corruptions(inner))
    elif isinstance(part, Poly) and part:
        yield part * 3 + 1
    elif hasattr(part, "denominator") and type(part).__name__ != "Index":
        yield -part - 1


@pytest.mark.parametrize(("latex", "given"), PROOFS)
def test_certificate_proves_only_its_goal(latex, given):
    state, certificate, (p, goal_mask, scope) = find_proof(latex, given)
    assert verify_certificate(state, certificate, p, goal_mask, scope)
    assert not verify_certificate(state, certificate, p - 2, goal_mask, scope)
    assert not verify_certificate(state, replace(certificate, poly=p - 2), p - 2, goal_mask, scope)


@pytest.mark.parametrize(("latex", "given"), [PROOFS[0], PROOFS[3], PROOFS[6]])
def test_corrupted_certificate_is_rejected(latex, given):
    state, certificate, (p, goal_mask, scope) = find_proof(latex, given)
    accepted = [
        verify_certificate(state, corrupted, p, goal_mask, scope) for corrupted in generate_corruptions(certificate)
    ]
    assert accepted and not any(accepted)


def test_stored_mask_is_ignored():
    state, p = build_goal("a^2 > 0", REALS)
    root = from_atom(p.get_atoms()[0])
    assert verify_certificate(state, square_nonnegative(state, root), p, NONNEG)
    assert not verify_certificate(state, replace(square_nonnegative(state, root), mask=POS), p, POS)


@pytest.mark.parametrize(("rule", "arguments"), [("axiom", ()), ("use_assumption", (7,)), ("use_assumption", (-1,))])
def test_unknown_rule_or_assumption_is_rejected(rule, arguments):
    state, p = build_goal("a > 0", REALS, "assume b > 0")
    assert not verify_certificate(state, ProofNode(p, POS, rule, arguments), p, POS)


def test_undischarged_case_is_rejected():
    state, p = build_goal("a > 0", REALS)
    assert not verify_certificate(state, replace(assume_case(state, p, POS), cases=frozenset()), p, POS)


def test_division_by_possible_zero_is_rejected():
    state, p = build_goal("a^2 > 0", REALS)
    reciprocal = from_atom(p.get_atoms()[0], -2)
    assert use_inferred_sign(state, reciprocal).mask == POS
    assert not verify_certificate(state, use_inferred_sign(state, reciprocal), reciprocal, POS)


@pytest.mark.parametrize("latex", ["a = b", "a > b", r"\frac{a}{a} = 1", r"\log(a^2) = 2 \log a", r"\sqrt{a^2} = a"])
def test_unsound_oracle_proves_nothing(latex, monkeypatch):
    monkeypatch.setattr(
        SearchOracle,
        "find_certificate",
        lambda _, p, goal_mask, thorough: ProofNode(p, goal_mask, "use_inferred_sign", (p,)),
    )
    monkeypatch.setattr(SearchOracle, "find_factors", lambda _, p: [(ONE, 1)])
    assert decide_claim(*parse_step(latex, [REALS]), allow_refutation=False).verdict != "proved"


def test_wrong_antiderivative_is_rejected(monkeypatch):
    step = parse_step(r"\int_0^1 x e^x \, dx = 1", ["let x: real"])
    assert decide_claim(*step).verdict == "proved"
    monkeypatch.setattr(SearchOracle, "find_antiderivative", lambda _, p, variable: variable.to_poly())
    assert decide_claim(*step, allow_refutation=False).verdict == "unknown"


def test_zero_is_not_positive():
    state, p = build_goal("a - a > 0", REALS)
    assert verify_certificate(state, use_inferred_sign(state, p), p, NIL)
    assert not verify_certificate(state, use_inferred_sign(state, p), p, POS)


def test_null_event_is_not_eliminated_uniformly_over_interval(monkeypatch):
    find_original = SearchOracle.find_certificate

    def find_unsound(oracle, p, goal_mask, thorough):
        if goal_mask != NONZERO or not p.is_random():
            return find_original(oracle, p, goal_mask, thorough)
        contradiction = ProofNode(p, 0, "indicator_value", (assume_case(oracle.state, p, NIL), NIL))
        cases = ProofNode(p, 0, "eliminate_case", (contradiction, p)), assume_case(oracle.state, p, NONZERO)
        return ProofNode(p, goal_mask, "merge_cases", (p, NIL, *cases))

    monkeypatch.setattr(SearchOracle, "find_certificate", find_unsound)
    given = ["let X: random", r"assume X \sim Uniform(0, 1)"]
    assert (
        decide_claim(*parse_step(r"\int_0^1 (t - X)^{-2} \, dt = -\frac{1}{X} - \frac{1}{1 - X}", given)).verdict
        == "unknown"
    )


@pytest.mark.parametrize(
    ("method", "result", "latex", "given"),
    [
        ("find_prime_factors", [(2, 2)], r"\sqrt{3} = 2", REALS),
        ("find_conditionings", [()], r"E[X | Y] = E[X]", RANDOM),
        ("find_index_orders", [lambda _: 0], r"A B = B A", "let A, B: matrix(n, n)"),
    ],
)
def test_wrong_proposal_proves_nothing(method, result, latex, given, monkeypatch):
    monkeypatch.setattr(SearchOracle, method, lambda *_: result)
    assert not find_successful_attempt(*parse_step(latex, [given]))
