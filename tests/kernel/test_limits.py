"""A step that exceeds a limit is unknown, and the reason names the limit."""

import pytest

import derive
from derive import limits

GIVEN = ["let a, b, c, d: real", "let A, B: matrix(n, n)"]


@pytest.mark.parametrize(
    ("latex", "limit"),
    [
        ("(a+b+c+d)^{1000} = (d+c+b+a)^{1000}", "work"),
        ("(A+B)^{40} = (B+A)^{40}", "work"),
        ("(a+b)^{100000} = (b+a)^{100000}", "exponents"),
        ("9^{9^{9^9}} = 1", "the size of numbers"),
        ("1000000! = 1", "factorials"),
    ],
)
def test_step_exceeding_limit_is_unknown(latex, limit, monkeypatch):
    monkeypatch.setattr(limits, "KERNEL_BUDGET", 50_000)
    result = derive.check(latex, GIVEN)
    assert result.verdict == "unknown"
    assert f"the limit on {limit}" in result.reason


def test_timeout_is_reported(monkeypatch):
    monkeypatch.setattr(limits, "KERNEL_TIMEOUT_SECONDS", -1)
    assert "the limit on time" in derive.check(r"(a+b+c+d)^{30} \ge (d+c+b+a)^{30}", GIVEN).reason


def test_learn_sign_terminates(monkeypatch):
    monkeypatch.setattr(limits, "KERNEL_BUDGET", 100_000)
    given = ["let q_i, y_i: real for i = 1..n", "let u: real", "define s_i = q_i^2 for i = 1..n"]
    given += [r"assume s_i \le y_i for i = 1..n", r"assume y_j \ge n for j = 0..n"]
    assert "limit" not in derive.check(r"\log s_n \le \log u", given).reason


def test_repeated_substitution_terminates():
    result = derive.check(r"\int_0^\infty \exp(-a x - b / x) \, dx = c", ["let a, b, c: positive"])
    assert "convergence is not known" in result.reason
