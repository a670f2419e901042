"""Edge cases in which a missing side condition gives a wrong verdict. `unknown` is acceptable."""

import pytest

import derive

XY, NORMAL = "let X, Y: random; let x, c, m: real", r"assume X \sim N(m, 1)"
SQUARE = "let A: matrix(n, n); let v: vector(n)"
NOT_TRUE = [
    ("q(Y) = 0", f"{XY}; define h(x, z) = E[(z - x)^2]; define q(x) = h(x, Y)"),
    (r"E[Y^2] \ge 0", rf"{XY}; assume X \sim Uniform(0, 1); assume Y \sim Exponential(X)"),
    ("P(B) (1 - P(B)) = 0", rf"{XY}; let B: event; assume X \sim N(\mathbb{{1}}_B, 1)"),
    ("E[X_1 X_2] = E[X_1] E[X_2]", "let X_j: random for j = 1..m+5; assume independent X_j for i = 5..m, j = 1..i"),
    (r"\int_0^1 \frac{1}{x + \mathbb{1}_{x=0}} dx \ge 0", XY),
    (r"\frac{d}{dx} c^2 = 0", f"{XY}; assume 2 x = c"),
    ("(x^c)^m = x^{c m}", XY),
    ("F(X) = 1", rf"{XY}; define F(x) = P(X \le x)"),
    ("h(Y) = 0", f"{XY}; define h(x) = E[(Y - x)^2]"),
    ("E[Y e^{X^2}] = 0", rf"{XY}; {NORMAL}; assume Y \sim N(0, 1); assume E[Y \mid X] = 0"),
    (r"\frac{d}{dm} E[Y] = 0", f"{XY}; {NORMAL}; assume Y = X + 1"),
    ("c = 0", rf"{XY}; {NORMAL}; assume \frac{{d}}{{dm}} E[X] = c"),
    ("M'(m) = 0", f"{XY}; {NORMAL}; define M(m) = E[X]"),
    (r"\frac{d}{dm} E[X] = 0", rf"{XY}; assume X - m \sim N(0, 1)"),
    ("c = 0", r"let c: real; let n: count; assume c \mathbf{1}_{n-1} = 0"),
    (r"E[X \sqrt{X^2} + 0 \log X \mid X > 0] + E[|X|] = E[X^2 \mid X > 0] + E[X]", XY),
    (r"\sum_{j \ne 1} \sqrt{x_j} + |x_1| = \sum_{j \ne 1} \sqrt{x_j} + x_1", "let x_j: real for j = 1..n"),
    ("E[X] = E[X]", rf"{XY}; assume 1 / X \sim Exponential(1)"),
]
NOT_FALSE = [
    (r"\frac{\partial}{\partial v} (v^\top A) = A", SQUARE),
    ("e^A e^{-A} = I", SQUARE),
    ("v B = B v", f"{SQUARE}; let B: matrix(k, k); assume n = 1"),
    (r"E[F(X)] = \frac{1}{2}", rf"{XY}; define F(x) = P(X \le x); assume X \sim Uniform(0, 1)"),
    (r"x^c \log(-x) = x^c \log(-x)", XY),
    (r"\prod_{i=1}^2 A_i = A_1 A_2", "let A_i: matrix(n, n) for i = 1..2"),
    (r"E[(1 - e^{-X}) / X] = \log 2", rf"{XY}; assume X \sim Exponential(1)"),
]


@pytest.mark.parametrize(("latex", "given"), NOT_TRUE)
def test_false_claim_is_not_confirmed(latex, given):
    result = derive.check(latex, given.split("; "))
    assert result.claim is not None
    assert result.verdict in ("refuted", "unknown")


@pytest.mark.parametrize(("latex", "given"), NOT_FALSE)
def test_possibly_true_claim_is_not_refuted(latex, given):
    result = derive.check(latex, given.split("; "))
    assert result.claim is not None
    assert result.verdict != "refuted"


def test_definition_takes_moments_of_its_argument():
    given = ["let X: random", "define V(z) = E[z^2] - E[z]^2"]
    assert derive.check(r"V(X) = \operatorname{var}(X)", given).verdict == "proved"


def test_first_order_condition_is_not_ambiguous():
    given = ["let X, Y: random", "let b: real", r"assume \frac{d}{db} E[(Y - b X)^2] = 0"]
    assert derive.check("b E[X^2] = E[X Y]", given).verdict == "proved"


def test_entry_of_unsized_zero_is_unknown():
    n, i = derive.count("n"), derive.integer("i")
    result = derive.check(derive.Eq(derive.Sum((derive.vector("v", n) * 0)[i], (i, 1, n)), 0))
    assert result.verdict == "unknown"
    assert "cannot infer the size of 0" in result.reason
