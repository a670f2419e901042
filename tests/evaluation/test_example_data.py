from fractions import Fraction

import pytest

from derive.counterexamples import DataModel
from derive.dsl.expressions import E, Eq, P, corr, cov, independent, sqrt, var
from derive.errors import DeriveError
from derive.printing.decimals import to_fraction
from derive.terms import tree as t
from derive.terms.tree import ONE, Kind, Range, Symbol

X, Y, x = Symbol("X", random=True), Symbol("Y", random=True), Symbol("x")
n, k, i, j = Symbol("n", Kind.COUNT), Symbol("k", Kind.COUNT), Symbol("i", Kind.INTEGER), Symbol("j", Kind.INTEGER)
M, y = Symbol("M", shape=(n, k)), Symbol("y", shape=(n, ONE))
TABLE = DataModel(
    table=[(Fraction(1, 2), {X: 1, Y: 2}), (Fraction(1, 4), {X: 0, Y: 1}), (Fraction(1, 4), {X: 3, Y: 1})]
)
MOMENTS = DataModel(moments=[Eq(var(X), 4), Eq(E(X), 1), Eq(cov(X, Y), 2), Eq(E(Y), 5)])


def test_table_gives_exact_moments_and_probabilities():
    assert to_fraction(TABLE.evaluate_term(var(X))) == Fraction(19, 16)
    assert to_fraction(TABLE.evaluate_term(E(X, given=Eq(Y, 1)))) == Fraction(3, 2)
    assert to_fraction(TABLE.evaluate_term(P(X > 0))) == Fraction(3, 4)
    assert not TABLE.check_statement(independent(X, Y))


def test_irrational_value_stays_exact():
    assert to_fraction(TABLE.evaluate_term(corr(X, Y))) is None
    assert TABLE.check_statement(Eq(TABLE.evaluate_term(corr(X, Y)), -1 / sqrt(19)))


def test_stated_moments_determine_other_moments_and_regression_line():
    assert to_fraction(MOMENTS.evaluate_term(E((X - 3) ** 2))) == 8
    line = E(Y) + cov(X, Y) / var(X) * (X - E(X))
    assert MOMENTS.check_statement(Eq(line, (9 + X) / 2))
    assert not MOMENTS.check_statement(Eq(line, (9 - X) / 2))


def test_variance_does_not_require_stated_mean():
    assert to_fraction(DataModel(moments=[Eq(var(X), 4)]).evaluate_term(var(3 * X + 1))) == 36


def test_least_squares_is_exact_on_ill_conditioned_design():
    rows = [[point**power for power in range(6)] for point in range(21)]
    fitted = DataModel({M: rows, y: list(map(sum, rows))}).evaluate_term((M.T * M) ** -1 * M.T * y)
    assert fitted == t.Blocks(((ONE,),) * 6)


def test_group_sizes_are_inferred():
    sizes = Symbol("n", Kind.COUNT, ranges=(Range(i, ONE, k),))
    z = Symbol("z", ranges=(Range(i, ONE, k), Range(j, ONE, sizes[i])))
    total = t.Sum(t.Sum(z[i, j] / sizes[i], z.ranges[1]), z.ranges[0])
    assert to_fraction(DataModel({z: [[1, 2, 6], [4]]}).evaluate_term(total)) == 7


@pytest.mark.parametrize(
    ("evaluate", "code", "message"),
    [
        (lambda: MOMENTS.evaluate_term(var(Y)), "undetermined-moment", r"do not determine E\[Y\^2\]"),
        (lambda: MOMENTS.check_statement(Eq(var(Y), 1)), "undetermined-moment", "do not determine"),
        (lambda: MOMENTS.evaluate_term(E(Y, given=X)), "undetermined-moment", "conditional"),
        (lambda: MOMENTS.evaluate_term(P(X > 0)), "nonpolynomial-moment", "polynomials"),
        (lambda: MOMENTS.check_statement(independent(X, Y)), "undecidable-from-moments", "cannot decide"),
        (lambda: DataModel(moments=[Eq(E(X), 1), Eq(E(2 * X), 3)]), "contradictory-moments", "contradict"),
        (lambda: DataModel(table=[(Fraction(1, 2), {X: 1})]), "invalid-probability-sum", "sum to 1/2"),
        (lambda: DataModel(table=[(2, {X: 1}), (-1, {X: 2})]), "negative-probability", "negative"),
        (lambda: TABLE.evaluate_term(X), "random-value", "random"),
        (lambda: TABLE.evaluate_term(E(1 / X)), "division-by-zero", "division by zero"),
        (lambda: TABLE.evaluate_term(x / x), "missing-symbol-value", "x has no value"),
        (
            lambda: DataModel({M: [[1], [2]], y: [1, 2, 3]}).evaluate_term(M.T * y),
            "value-shape-mismatch",
            "its value is 3 by 1",
        ),
        (lambda: DataModel({n: 0}).evaluate_term(n), "value-outside-domain", "declared count"),
    ],
)
def test_invalid_or_insufficient_data_raises_error(evaluate, code, message):
    with pytest.raises(DeriveError, match=message) as error:
        evaluate()
    assert error.value.code == code
