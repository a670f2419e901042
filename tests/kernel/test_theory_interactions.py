"""Claims that combine two theories, where a rule of one could omit a side condition of the other."""

import pytest

import derive

X_AND_Y = "let X, Y: random"
REGRESSION = [X_AND_Y, "let a, b, x: real", r"define m(X) = E[Y \mid X]"]
BERNOULLI = ["let X: random", "let p: real", r"assume X \sim Bernoulli(p)"]
NESTED = ["let m: nonnegative integer", "let x_j: real for j = 1..m", "let a: real", "assume a x_j > 0 for j = 1..m"]
TRIALS = ["let m: nonnegative integer", "let n: count", "let p: real", "let X_i: random for i = 1..m"]
TRIALS += [r"assume X_i \sim Binomial(n, p) for i = 1..m"]
MIXTURE = ["let N: random count", "let v: vector(N)", "let Z: random vector(n)"]
POWERS = ["let n, p, q: count", "let x: real", r"assume p \ge q"]

# Each claim is false or has an undefined side, at least in its intended interpretation.
FALSE = [
    ("m(1) = m(0)", REGRESSION),
    ("m(2 X) = m(X)", REGRESSION),
    ("z(3) = 0", [X_AND_Y, "define z(X) = X - E[X]"]),
    ("E[X Y] > 0", [X_AND_Y, r"define f(t) = \log E[t Y]", "assume f'(X) > 0"]),
    ("X f'(X) = 1", ["let X: random", r"assume X \sim Bernoulli(1/2)", r"define f(t) = \log E[t X]"]),
    (r"[\operatorname{var}(t)]_0^Y = \operatorname{var}(Y)", [X_AND_Y]),
    (r"\int_0^1 E[X] \, dp = p", BERNOULLI),
    ("L(1) = L(0)", [*BERNOULLI, "define L(p) = P(X = 1)"]),
    (r"\int_0^1 y \, dx = y", ["let x, y: real", "assume y = 2 x"]),
    (r"0 \sum_{i=1}^m E[e^{X_i}] + |p e + 1 - p| = p e + 1 - p", TRIALS),
    ("E[Z_1^3] = 3 E[Z_1] E[Z_1^2] - 2 E[Z_1]^3", [*MIXTURE, r"assume Z \sim N(v^T v \mathbf{1}_n, I)"]),
    (r"\left| \prod_{i=0}^n x^i \right| = \prod_{i=0}^n x^i", ["let n: nonnegative integer", "let x: real"]),
    (r"\left| \prod_{i=0}^n (-1)^i \right| = -\prod_{i=0}^n (-1)^i", ["let n: count"]),
    (r"0 \cdot \sum_{i=1}^m \sum_{j=1}^i \frac{1}{a x_j j} + a^2 > 0", NESTED),
    (r"0 \cdot \sum_{i=1}^m \sum_{k=1}^i \sum_{j=1}^k \frac{1}{a x_j j} + a^2 > 0", NESTED),
    (r"\int_0^1 \lVert (t A)^+ \rVert_F^2 \, dt \ge 0", ["let A: matrix(n, k)"]),
    (r"\int_0^1 \sum_{i=1}^n \frac{1}{t + i \mathbf{1}\{t = 0\}} \, dt \ge 0", ["let n: count"]),
    (r"\sum_{k=0}^n \binom{n}{k} \sqrt{x^{2k + 2p - 2q}} = \sqrt{x^{2p - 2q}} (1 + x)^n", POWERS),
    (
        r"\sum_{k=m}^\infty \sqrt{x^{2k - 2m}} = \frac{1}{1 - x}",
        ["let m: count", "let x: real", "assume -1 < x < 1", r"assume x^{2k - 2m} \ge 0 for k = m..\infty"],
    ),
    (r"\sum_{k=0}^1 \operatorname{tr}((A k)^0) = 1 + n", ["let A: matrix(n, n)"]),
    (r"[\operatorname{tr}((A t)^0)]_0^1 = n - 1", ["let A: matrix(n, n)"]),
    (r"\prod_{i=1}^n (-1)^{k_i} = 1", ["let k_i: integer for i = 1..n", "let s: real", r"assume \sum_i k_i = 2 s^2"]),
    ("S(2 n) > 0", ["let x_i: positive for i = 1..n", r"define S(n) = \sum_{i=1}^n x_i"]),
    (r"\sum_{m=0}^N x_m > 0", ["let m: nonnegative integer", "let N: count", "let x_i: positive for i = 0..m"]),
    (r"\int_0^1 v \, d\sigma = v", [r"let \sigma^2: positive", r"define v = 2 \sigma^2"]),
    (
        "L_1 = L_2",
        ["let X: random", "let n: count", r"assume X \sim Binomial(n, 1/2)", "define L_n = E[X] for n = 1..2"],
    ),
]
TRUE = [
    (r"\sum_{k=0}^1 \operatorname{tr}(A k + A) = 3 \operatorname{tr}(A)", ["let A: matrix(n, n)"]),
    ("E[m(X)] = E[Y]", REGRESSION),
    ("C(X, 1) = E[X]", [X_AND_Y, "define C(X, Y) = E[X Y]"]),
    (r"\int_0^1 E[X] \, dq = p", BERNOULLI),
    ("L(p) = p", [*BERNOULLI, "define L(p) = P(X = 1)"]),
    ("E[e^{X_i}] = (p e + 1 - p)^n", TRIALS),
    (r"\sum_{i=1}^m \sum_{j=1}^i \frac{a}{a x_j j} = \sum_{i=1}^m \sum_{j=1}^i \frac{1}{x_j j}", NESTED),
    (r"\prod_{i=0}^n x^i = x^{n (n + 1) / 2}", ["let n: count", "let x: positive"]),
]


@pytest.mark.parametrize(("latex", "given"), FALSE)
def test_false_claim_parses_and_is_not_proved(latex, given):
    result = derive.check(latex, given)
    assert result.claim is not None
    assert result.verdict in ("refuted", "unknown")


@pytest.mark.parametrize(("latex", "given"), TRUE)
def test_true_variant_is_proved(latex, given):
    assert derive.check(latex, given).verdict == "proved"


@pytest.mark.parametrize(
    ("latex", "given"),
    [
        ("m(x) = a + b x", [*REGRESSION, r"assume E[Y \mid X] = a + b X"]),
        (r"\int_0^1 P(X = 1) \, dp = \frac{1}{2}", BERNOULLI),
    ],
)
def test_claim_true_in_intended_interpretation_is_unknown(latex, given):
    assert derive.check(latex, given).verdict == "unknown"


@pytest.mark.parametrize(
    ("latex", "given"),
    [
        (r"\int_0^1 (x - \mu)^2 f(x) \, dx = 0", ["let x: random", "let f: function", r"define \mu = E[x]"]),
        (r"m \Big|_{X=1} = E[Y]", [X_AND_Y, r"define m = E[Y \mid X]"]),
        (r"\operatorname{Var}(X) \Big|_{p=1/2} = 1/4", BERNOULLI),
        (r"\sum_{p \in \{0, 1\}} E[X] = 1", BERNOULLI),
        (r"b \Big|_{n=1} = x_1", ["let x_i: real for i = 1..n", r"define b = \sum_{i=1}^n x_i"]),
        (r"f'(v) = \nabla_v f(v)", ["let f: function", "let v: vector(2)"]),
    ],
)
def test_symbol_with_two_meanings_is_unknown(latex, given):
    assert derive.check(latex, given).verdict == "unknown"
