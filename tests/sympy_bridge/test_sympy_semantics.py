"""Verdicts on SymPy claims are correct for SymPy's complex symbols and its larger function domains."""

import cmath
import itertools
import random

import pytest
import sympy as sp
from sympy import Adjoint, Integral, Q, Sum, ZeroMatrix, exp, log, oo, sqrt, stats

import derive
from derive.errors import DeriveError
from derive.terms.statements import ForAll
from derive.terms.substitution import substitute
from derive.terms.tree import as_term

a, b = sp.symbols("a b")
r, s = sp.symbols("r s", real=True)
negative = sp.Symbol("d", negative=True)
not_negative = sp.Symbol("c", negative=False)
k = sp.Symbol("k", integer=True)
n = sp.Symbol("n", integer=True, positive=True)
v = sp.IndexedBase("v")
M, column = sp.MatrixSymbol("M", n, n), sp.MatrixSymbol("c", n, 1)
T = stats.Exponential("T", 2)


def build_equation(left, right):
    return sp.Eq(left, right, evaluate=False)


def build_cancellation(denominator):
    return build_equation((denominator + 3) / denominator, 1 + 3 / denominator)


@pytest.mark.parametrize(
    ("build_claim", "complex_verdict"),
    [
        (lambda x: build_equation(3 ** (x + 1), 3 * 3**x), "proved"),
        (lambda x: build_cancellation(exp(x)), "proved"),
        (lambda x: build_equation(Integral(3 * s**2, (s, 1, x)), x**3 - 1), "proved"),
        (lambda x: build_equation(Integral(x * exp(-2 * s), (s, 0, oo)), x / 2), "proved"),
        (lambda x: build_equation(stats.Expectation(x**2 * T), x**2 / 2), "proved"),
        (lambda x: build_cancellation(x**2 + 4), "conditional"),
        (lambda x: build_cancellation(sp.sin(x) + 3), "conditional"),
        (lambda x: build_equation(sp.tanh(x) * (exp(2 * x) + 1), exp(2 * x) - 1), "conditional"),
        (lambda x: build_equation(Sum((x**4 + k * x**2) / (x**2 + k), (k, 1, n)), n * x**2), "conditional"),
        (lambda x: build_equation(Adjoint(x * column), x * column.T), "unknown"),
        (lambda x: build_equation(Integral(exp(-(x**2 + 3) * s), (s, 0, oo)), 1 / (x**2 + 3)), "unknown"),
        (lambda x: build_equation(sqrt(exp(4 * x)), exp(2 * x)), "unknown"),
    ],
)
def test_real_identity_extends_to_complex_values_only_if_analytic(build_claim, complex_verdict):
    derive.assert_proved(build_claim(r))
    result = derive.check(build_claim(a))
    assert result.verdict == complex_verdict
    if result.needs:
        derive.assert_proved(build_claim(a), given=result.needs)


@pytest.mark.parametrize(
    ("claim", "sufficient", "insufficient"),
    [
        (build_cancellation(a**2 + 4), [sp.Ne(a**4, 16)], [sp.Ne(a**2, 4)]),
        (build_cancellation(a + b), [sp.Eq(a + b, 2)], [sp.Eq(a, b**2 + 1)]),
        (build_equation(sp.MatMul((a * M + M.T).I, a * M + M.T), sp.Identity(n)), [Q.invertible(a * M + M.T)], []),
        (r >= 0, [sp.Eq(s, sqrt(r))], [sp.Eq(a, sqrt(r))]),
        (r > 0, [sp.Eq(s, 1 - 3 * log(r))], [sp.Eq(s, a - 3 * log(r))]),
        (r > 0, [log(r) < 2], [sp.Ne(log(r), 2)]),
        (a >= 0, [sp.Eq(a, sqrt(r)), r > 1], [sp.Eq(a, sqrt(r))]),
        (sp.Ne(r, 0), [sp.Ne(abs(s + 1) ** 2 - (s + 1) ** 2, r)], [sp.Ne(abs(a) ** 2 - a**2, r)]),
        (build_equation(Sum(1, (k, 1, n - 3)), abs(n - 3)), [sp.Eq(r**2, n - 3)], [sp.Eq(a**2, n - 3)]),
    ],
    ids=str,
)
def test_assumptions_have_their_sympy_meaning(claim, sufficient, insufficient):
    derive.assert_proved(claim, given=sufficient)
    assert derive.check(claim, given=insufficient).verdict != "proved"


@pytest.mark.parametrize(
    ("claim", "given", "expected"),
    [
        (build_equation((r + 1) * r, r**2 + r), [sp.Eq(a, log(r))], "proved"),
        (build_equation(log(5 * negative), log(negative) + log(5)), [], "unknown"),
        (build_equation(sqrt(not_negative**2), not_negative), [], "unknown"),
        (r**2 >= r - sp.KroneckerDelta(r, 2), [], "refuted"),
        (build_equation(r * sp.KroneckerDelta(r, 2), 2 * sp.KroneckerDelta(r, 2)), [], "proved"),
        (build_equation(v[r] * (r + 1), v[r] * r + v[r]), [], "unknown"),
        (build_equation(sp.Idx("j", (0, 4)), sp.Idx("j", (1, 2))), [], "unknown"),
        (r > 0, [derive.positive("r") > 2], "unknown"),
        (build_equation(sp.MatMul(ZeroMatrix(n, n), column), ZeroMatrix(n, 1)), [], "proved"),
        (build_equation(sp.MatMul(ZeroMatrix(n, n), column), ZeroMatrix(1, n)), [], "unknown"),
        (build_equation(sp.MatPow(ZeroMatrix(3, 3), 0), sp.Identity(3)), [], "proved"),
        (build_equation(sp.Trace(sp.MatPow(ZeroMatrix(3, 3), 0)), 1), [], "refuted"),
        (build_equation(sp.Identity(2), sp.Identity(3)), [], "refuted"),
        (sp.Ne(sp.Identity(2), sp.Identity(3), evaluate=False), [], "unknown"),
        (build_equation(M, M.T), [Q.positive(M)], "unknown"),
    ],
    ids=str,
)
def test_verdict_matches_sympy_meaning(claim, given, expected):
    assert derive.check(claim, given=given).verdict == expected


def test_notes_list_symbols_taken_to_be_real():
    assert "M is taken to be real" in derive.check(sp.Trace(M.T * M) >= 0).notes
    assert "a is taken to be real" in derive.check(r"a^2 > 0", given=[sp.Ne(a, 0)]).notes


def test_dummy_operand_is_rejected():
    with pytest.raises(DeriveError, match="Dummy"):
        derive.real("x") + sp.Dummy("y")


def test_to_sympy_drops_assumptions_that_bounds_violate():
    index, variable = derive.count("i"), derive.positive("p")
    assert derive.Sum(abs(index), (index, -2, 1)).to_sympy().doit() == 4
    assert derive.Integral(abs(variable), (variable, -2, 0)).to_sympy().doit() == 2


def test_to_sympy_renames_shadowing_bound_variable():
    index = derive.integer("k")
    expression = (r * derive.Sum(index * s, (index, 1, 3)) + index).to_sympy()
    assert expression.subs(s, k).doit() == 6 * k * r + k


# Each maps two operands to the sides of an equation that holds for some real operands.
EQUATION_TEMPLATES = [
    lambda x, y: ((x + y) * (x - y), x**2 - y**2),
    lambda x, y: ((x * y + y) / y, x + 1),
    lambda x, y: (1 / x + 1 / y, (x + y) / (x * y)),
    lambda x, y: (exp(x + y), exp(x) * exp(y)),
    lambda x, y: (log(x * y), log(x) + log(y)),
    lambda x, y: (log(exp(x)) + y, x + y),
    lambda x, y: (sqrt(x**2) * y, abs(x) * y),
    lambda x, y: (sqrt(x * y), sqrt(x) * sqrt(y)),
    lambda x, y: (abs(x) ** 2 + y, x**2 + y),
    lambda x, y: (sp.KroneckerDelta(x, y) * x, sp.KroneckerDelta(x, y) * y),
    lambda x, y: (Sum(x / (y + k), (k, 1, 2)), x / (y + 1) + x / (y + 2)),
    lambda x, y: ((x + y) ** 2, x**2 + y**2),
]
OPERANDS = [a, a**2 + 1, a**2 + 4, a + r, r, r**2 + 1, negative, negative - 1, a * negative, exp(a), exp(r)]
SAMPLE_VALUES = {a: [0, 1, -2, sp.I, 2 * sp.I, 1 + 4 * sp.I], r: [-1, 0, sp.S.Half], negative: [-1, -3]}


def evaluate_relation(relation, point):
    """Return the truth value of `relation` at `point` in SymPy, or None if a side has no finite value."""
    values = [sp.sympify(side.xreplace(point)).doit().evalf() for side in relation.args]
    if not all(value.is_number and value.is_finite for value in values):
        return None
    if cmath.isclose(*map(complex, values), rel_tol=1e-10, abs_tol=1e-10):
        return relation.rel_op in ("==", "<=", ">=")
    return relation.rel_op == "!=" or (all(value.is_real for value in values) and bool(relation.func(*values)))


def expand_condition(condition):
    """Return `condition` as SymPy relations, one for each value of its index."""
    if not isinstance(condition, ForAll):
        return [condition.to_sympy()]
    (index_range,) = condition.ranges
    values = range(index_range.low.value, index_range.high.value + 1)
    return [substitute(condition.body, {index_range.index: as_term(value)}).to_sympy() for value in values]


def assert_verdict_matches_evaluation(claim):
    result = derive.check(claim)
    symbols = sorted(claim.free_symbols, key=str)
    if result.verdict == "refuted":
        values = {str(equation.left): equation.right.to_sympy() for equation in result.witness}
        assert evaluate_relation(claim, {symbol: values[symbol.name] for symbol in symbols}) is False, claim
    elif result.verdict != "unknown":
        conditions = [relation for condition in result.conditions for relation in expand_condition(condition)]
        for values in itertools.product(*(SAMPLE_VALUES[symbol] for symbol in symbols)):
            point = dict(zip(symbols, map(sp.sympify, values), strict=True))
            real_point = {sp.Symbol(symbol.name, real=True): value for symbol, value in point.items()}
            if all(evaluate_relation(condition, real_point) for condition in conditions):
                assert evaluate_relation(claim, point), (claim, point)
    return result.verdict


def test_random_verdicts_match_evaluation_at_complex_points():
    generator = random.Random(1)
    claims = [build_equation(*template(*generator.sample(OPERANDS, 2))) for template in EQUATION_TEMPLATES * 4]
    assert set(map(assert_verdict_matches_evaluation, claims)) == {"proved", "conditional", "refuted", "unknown"}
