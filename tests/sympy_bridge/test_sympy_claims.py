import pytest
import sympy as sp
from sympy import Derivative, Eq, Product, Q, Sum, Trace, stats
from sympy.stats import Covariance, Expectation, Probability, Variance
from sympy.stats.rv import RandomMatrixSymbol, RandomSymbol

import derive

x, y = sp.symbols("x y", real=True)
a, b, c, N, k = sp.symbols("a b c N k")
p, s = sp.symbols("p s", positive=True)
minus, nonzero = sp.Symbol("t", negative=True), sp.Symbol("z", nonzero=True)
i, j, bound = sp.symbols("i j w", integer=True)
n, m = sp.symbols("n m", integer=True, positive=True)
natural = sp.Symbol("l", integer=True, nonnegative=True)
u, v = sp.IndexedBase("u", real=True), sp.IndexedBase("v")
f = sp.Function("f")
A, B = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("B", N, N)
beta = sp.MatrixSymbol("beta", N, 1)
X, Y = RandomSymbol(sp.Symbol("X")), RandomSymbol(sp.Symbol("Y"))
R = RandomMatrixSymbol("R", N, 1)
G, H = stats.Normal("G", x, s), stats.Normal("H", 1, 4)
bounded = sp.Idx("r", (1, 3))


def build_equation(left, right):
    return Eq(left, right, evaluate=False)


CLAIM_VARIANTS = {
    "plain symbols": ((a + b) ** 2, a**2 + 2 * a * b + b**2, a**2 + b**2),
    "real": (sp.sqrt(x**2 + 2 * x + 1), abs(x + 1), x + 1),
    "positive": (sp.log(p * s), sp.log(p) + sp.log(s), sp.log(p) * sp.log(s)),
    "negative": (abs(minus * p - 1), 1 - minus * p, minus * p - 1),
    "nonzero": ((nonzero**2 + nonzero) / nonzero, nonzero + 1, nonzero),
    "decimals": ((0.1 * x + 1) * (x + 0.2), 0.1 * x**2 + 1.02 * x + 0.2, 0.1 * x**2 + 1.0200001 * x + 0.2),
    "closed form": (Sum(k, (k, 1, N)), N * (N + 1) / 2, N * (N - 1) / 2),
    "any integer bound": (Sum(1, (i, 1, bound)), bound, abs(bound)),
    "nonnegative bound": (Sum(2 * i, (i, 1, natural)), natural * (natural + 1), natural**2),
    "reversed": (Sum(i, (i, 3, 1)), -2, 0),
    "perhaps reversed": (Sum(1, (i, m, n)), n - m + 1, sp.Max(n - m + 1, 0)),
    "reversed product": (Product(i, (i, 4, 1)), sp.Rational(1, 6), 1),
    "indexed": (Sum(v[k] - a, (k, 1, N)), Sum(v[j], (j, 1, N)) - N * a, Sum(v[j], (j, 1, N)) - a),
    "shifted": (Sum(u[i + 1], (i, 0, n - 1)), Sum(u[i], (i, 1, n)), Sum(u[i], (i, 0, n))),
    "bound and free": (i * Sum(u[i], (i, 1, n)), Sum(i * u[j], (j, 1, n)), Sum(i * u[i], (i, 1, n))),
    "trace": (Trace(A * B), Trace(B * A), Trace(A) * Trace(B)),
    "square": ((A + B) ** 2, A**2 + A * B + B * A + B**2, A**2 + 2 * A * B + B**2),
    "entry": (Sum(A[i, i], (i, 0, N - 1)), Trace(A), A[0, 0]),
    "derivative": (Derivative(x * f(x), x), f(x) + x * Derivative(f(x), x), f(x)),
    "gradient": (Derivative(beta.T * A * beta, beta), (A + A.T) * beta, 2 * A * beta),
    "gradient of a trace": (Derivative(Trace(A.T * A) - 3, A), 2 * A, sp.ZeroMatrix(N, N)),
    "integral": (sp.Integral(a**2, (a, 0, y)), y**3 / 3, y**3),
    "variance": (Variance(a * X + b), a**2 * Variance(X), a * Variance(X)),
    "bare variables": (
        Expectation(X * Y),
        Covariance(X, Y) + Expectation(X) * Expectation(Y),
        Expectation(X) * Expectation(Y),
    ),
    "nested": (Expectation(X * Expectation(X)), Expectation(X) ** 2, X * Expectation(X)),
    "random vector": (Variance(A * R), A * Variance(R) * A.T, A.T * Variance(R) * A),
    "standard deviation": (Variance(H), 16, 4),
    "named distributions": (Expectation(G * H), x, x + s),
    "events": (Probability(X > 0), 1 - Probability(X <= 0), Probability(X >= 0)),
}


@pytest.mark.parametrize("name", CLAIM_VARIANTS)
def test_true_variant_is_proved_and_false_variant_refuted(name):
    left, true, false = CLAIM_VARIANTS[name]
    derive.assert_proved(build_equation(left, true))
    assert derive.check(build_equation(left, false)).verdict == "refuted"


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (build_equation(A * B, (B.T * A).T), [Q.symmetric(A)]),
        (build_equation(A.T * A * B, B), [Q.orthogonal(A)]),
        (build_equation((a + b) ** 2, a + b), [Eq(a + b, 1)]),
        (build_equation(Expectation(X + 1), a + 1), [Eq(Expectation(X), a)]),
        (a * b > 0, [(a > 0) & (b > 0), p > 0]),
        (a**3 > 0, [Q.positive(a)]),
        (Sum(u[i] ** 2, (i, m, n)) >= 0, [m <= n]),
        (Sum(u[i] ** 2, (i, m, n)) >= 0, ["assume m < n"]),
        (x**3 > 0, ["assume x > 0"]),
        (r"x^3 > 0", [x > 0]),
    ],
    ids=str,
)
def test_assumptions_are_sufficient_and_necessary(claim, given):
    derive.assert_proved(claim, given=given)
    assert derive.check(claim).verdict != "proved"


def test_idx_preserves_declared_range():
    assert derive.check(sp.Le(bounded, 3, evaluate=False)).verdict == "proved"
    assert derive.check(sp.Le(bounded, 2, evaluate=False)).verdict == "refuted"


def test_side_conditions_are_valid_assumptions():
    claim = build_equation((a**2 - 1) / (a - 1), a + 1)
    result = derive.check(claim)
    assert result.verdict == "conditional"
    derive.assert_proved(claim, given=result.needs)


def test_notes_list_added_assumptions():
    assert "N is taken to be a count" in derive.check(build_equation(Sum(1, (k, 1, N)), N)).notes
    assert any("independent" in note for note in derive.check(build_equation(Covariance(G, H), 0)).notes)


@pytest.mark.parametrize(
    ("claim", "given", "expected_text"),
    [
        (build_equation(sp.sqrt(a**2), abs(a)), [], "real a"),
        (build_equation(abs(v[1]) ** 2, v[1] ** 2), [], "real v"),
        (a**2 >= 0, [], "real a"),
        (build_equation(a, 0), [Eq(a**2 + b**2, 0)], "real a, b"),
        (build_equation(sp.erf(x), x), [], "erf"),
        (build_equation(x, sp.Symbol("x")), [], "two different symbols"),
        (Eq(x / x, 1), [], "already evaluated"),
        (build_equation(A, A.T), [Q.positive_definite(A)], "Q.symmetric"),
        (build_equation(x, x), [p < 0], "evaluated to False"),
        (build_equation(Expectation(H, Eq(G, 0)), 1), [], "continuous"),
    ],
    ids=str,
)
def test_unsupported_claim_is_unknown_with_reason(claim, given, expected_text):
    result = derive.check(claim, given=given)
    assert result.verdict == "unknown" and expected_text in result.reason
