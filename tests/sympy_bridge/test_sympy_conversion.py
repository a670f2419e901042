import random
from fractions import Fraction

import pytest
import sympy as sp
from sympy import stats
from sympy.stats.rv import RandomMatrixSymbol, RandomSymbol

import derive as d
from derive.errors import DeriveError
from derive.sympy_bridge.from_sympy import from_sympy
from derive.sympy_bridge.to_sympy import to_sympy
from derive.terms import tree as t

x, y = sp.symbols("x y", real=True)
i, j = sp.symbols("i j", integer=True)
n, m = sp.symbols("n m", integer=True, positive=True)
u = sp.IndexedBase("u", real=True)
f = sp.Function("f", real=True)
A, B, w = sp.MatrixSymbol("A", n, n), sp.MatrixSymbol("B", n, n), sp.MatrixSymbol("w", n, 1)
X, Y = (RandomSymbol(sp.Symbol(name, real=True)) for name in "XY")
R = RandomMatrixSymbol("R", n, 1)


@pytest.mark.parametrize(
    "expression",
    [
        x - 2 * y / 3 + 1 / (x * y**2),
        -1 / sp.sqrt(x) + x ** sp.Rational(-2, 3) + 2**-x,
        sp.exp(-x) * sp.log(y) + sp.Abs(x) * sp.pi + sp.E,
        sp.Max(x, y, 1) + sp.binomial(n, m) * sp.gamma(x) / sp.factorial(n),
        sp.Sum(u[i] * u[j], (j, i + 1, n), (i, 1, n)),
        sp.Product(u[i] + sp.KroneckerDelta(i, j), (i, 0, n - 1)),
        sp.Sum(x**i, (i, 0, sp.oo)),
        sp.Integral(f(x) * y, (x, -sp.oo, y)),
        sp.Derivative(f(x, y), x, y),
        f(2 * x).diff(x),
        A.T * B.I * A - 2 * sp.Identity(n) + A**3,
        sp.Trace(A * B) + sp.Determinant(A) + A[0, n - 1],
        sp.BlockMatrix([[A, B], [sp.ZeroMatrix(n, n), sp.Identity(n)]]),
        sp.ImmutableMatrix([[x, 0], [1, y]]),
        stats.Expectation(X * Y, X > 0) + stats.Variance(X) - stats.Covariance(X, Y),
        stats.Probability((X > 0) & (Y < 1)),
        stats.Variance(A * R),
        sp.Eq(A * w, w),
        x <= y,
    ],
    ids=str,
)
def test_round_trip_preserves_expression(expression):
    assert to_sympy(from_sympy(expression)) == expression


def test_round_trip_preserves_symbols():
    size, index = d.count("N"), d.integer("k")
    a, rate, z = d.real(r"\hat{a}", over=(index, 1, size)), d.positive("lambda"), d.nonnegative("z")
    body = a[index] * d.exp(-rate * z) + d.function("g")(rate)
    antiderivative = from_sympy(sp.integrate(to_sympy(body), to_sympy(z)), like=[body])
    assert set(antiderivative.free_symbols()) == set(body.free_symbols())


def test_to_sympy_unfolds_definitions_and_converts_one_by_one_matrices():
    v, M = d.vector("w", d.count("n")), d.matrix("A", d.count("n"), d.count("n"))
    form = t.Definition("q", v.T * v)
    assert to_sympy(form * M + d.identity()) == sp.Trace(w.T * w) * A + sp.Identity(n)
    assert to_sympy(d.Eq(M - M, 0)).rhs == sp.ZeroMatrix(n, n)


@pytest.mark.parametrize("operator", [sp.Sum, sp.Product])
def test_round_trip_preserves_reversed_range_values(operator):
    generator = random.Random(0)
    round_trip = to_sympy(from_sympy(operator(i**2 + 1, (i, j, n))))
    for _ in range(20):
        point = {j: generator.randint(-2, 7), n: generator.randint(1, 3)}
        assert round_trip.subs(point).doit() == operator(i**2 + 1, (i, point[j], point[n])).doit()


def test_to_sympy_preserves_empty_range():
    assert to_sympy(d.Sum(1, (d.integer("i"), 3, 1))).doit() == 0


def test_float_converts_to_decimal_literal():
    assert from_sympy(sp.Float(0.15)).value == from_sympy(sp.Float("0.15", 40)).value == Fraction(3, 20)
    assert from_sympy(sp.Float("1e-400")).value == Fraction(1, 10**400)


def test_same_name_dummies_remain_distinct():
    assert len(from_sympy(sp.Dummy("x") - sp.Dummy("x")).free_symbols()) == 2


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        (sp.erf(x), "derive has no erf"),
        (sp.Piecewise((x, x > 0), (0, True)), "Piecewise"),
        (sp.I * x, "not a real number"),
        (x + sp.oo, "not a real number"),
        (x + sp.Symbol("x"), "two different symbols"),
        (A + sp.Symbol("A") * B, "two different symbols"),
        (stats.Normal("Z", 0, 1) - stats.Normal("Z", 1, 1), "two different symbols"),
        (u[i] + u[i, j], "numbers of indices"),
        (sp.Symbol("k", even=True), "even=True"),
        (sp.Symbol("k", rational=True), "rational=True"),
        (sp.Symbol("z", imaginary=True), "assumptions exclude"),
        (sp.Symbol("P", commutative=False), "assumptions exclude"),
        (sp.Function("g", positive=True)(x), "positive=True"),
        (sp.IndexedBase("v", negative=True)[i], "negative=True"),
        (sp.Symbol("t", negative=True), "cannot store"),
        (stats.Normal("Z", 0, 1), "cannot store"),
        (stats.Cauchy("Z", 0, 1), "CauchyDistribution"),
        (stats.Bernoulli("Z", sp.S.Half, 1, -1), "not 1 and 0"),
        (stats.Normal("Z", stats.Normal("M", 0, 1), 1), "Compound"),
        (sp.Sum(stats.Normal("Z", i, 1), (i, 1, n)), "depends on the variable"),
        (sp.Derivative(x * stats.Expectation(stats.Normal("Z", x, 1)), x), "depends on the variable"),
        (sp.Sum(x, (i, 1, sp.Symbol("N"))), "integer=True, positive=True"),
        (x * (sp.Float(0.1) + sp.Float(0.2)), "rounded"),
        (x * sp.Float(1 / 3), "rounded"),
        (sp.Integral(x, x), "an upper bound"),
        (sp.Derivative(A * w, w), "different layout"),
        (sp.exp(A), "must be scalars"),
        (A**sp.S.Half, "integer powers"),
        (sp.Eq(x / x, 1), "already evaluated"),
    ],
)
def test_from_sympy_reports_unsupported_expression(expression, message):
    with pytest.raises(DeriveError, match=message):
        from_sympy(expression)


def test_to_sympy_reports_unsupported_term():
    with pytest.raises(DeriveError, match="SymPy has no form for A"):
        to_sympy(d.pinv(d.matrix("A", 2, 3)))
