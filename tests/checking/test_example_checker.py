"""Worked values come from the data, by the formulas of proved theorems whose assumptions the data meet."""

from fractions import Fraction

import pytest

from derive import (
    DeriveError,
    E,
    Eq,
    Example,
    Integral,
    Sum,
    Theorem,
    count,
    cov,
    define,
    diff,
    given,
    integer,
    joint_table,
    matrix,
    moments,
    partial,
    random,
    random_vector,
    real,
    samples,
    var,
    vector,
)
from derive.checking.theorem_checker import ItemChecker

X, Y = random("X, Y")
COINS = joint_table({X: [0, 1]}, {Y: [0, 1]}, [[0.4, 0.1], [0.1, 0.4]])


def check_value(data, *value, **options):
    return ItemChecker().check_item(Example("Example", data).value(*value, **options))


@pytest.mark.parametrize(
    "data",
    [
        COINS,
        samples((X, Y), [(0, 0)] * 4 + [(0, 1), (1, 0)] + [(1, 1)] * 4),
        moments({E(X): 0.5, E(Y): 0.5, E(X * Y): 0.4}),
    ],
)
def test_stated_value_is_compared_with_computed_one(data):
    assert check_value(data, cov(X, Y), Fraction(3, 20)).verdict == "proved"
    wrong = check_value(data, cov(X, Y), 0.16)
    assert (wrong.verdict, wrong.is_passing) == ("refuted", False)
    assert [str(worked.value) for worked in wrong.computed_values.values()] == [r"\frac{3}{20}"]


def test_least_squares_is_exact_on_badly_conditioned_design():
    n, k = count("n, k")
    A, y = matrix("A", n, k), vector("y", n)
    rows = [[x**power for power in range(6)] for x in range(21)]
    assert check_value(given({A: rows, y: [sum(row) for row in rows]}), (A.T * A).inv() * A.T * y, [1] * 6).is_passing


def test_formula_is_used_only_if_it_is_proved_and_its_assumptions_hold():
    centred = Theorem("Centred", Eq(var(X), E(X**2)), assuming=Eq(E(X), 0))
    assert "not proved" in next(iter(check_value(samples(X, [-1, 1]), var(X), by=centred).steps.values())).result.reason
    centred.chain(var(X)).eq(E(X**2))
    (worked,) = check_value(samples(X, [-1, 1]), var(X), 1, by=centred).computed_values.values()
    assert worked.formula == E(X**2)
    for term, reason in ((var(X), "assumption"), (var(Y), "no equation")):
        (step,) = check_value(COINS, term, by=centred).steps.values()
        assert not step.is_passing() and reason in step.result.reason


@pytest.mark.parametrize(
    ("data", "term"),
    [
        (moments({E(X): 1}), var(X)),
        (samples(X, [2, 2]), 1 / var(X)),
        (joint_table({X: [0]}, {Y: [0, 1]}, [[0.5, 0.6]]), E(Y)),
        (joint_table({X: [0]}, {Y: [0, 1]}, [[-0.5, 1.5]]), E(Y)),
    ],
)
def test_undetermined_value_is_unknown(data, term):
    assert check_value(data, term).verdict == "unknown"


def test_example_with_no_values_does_not_pass():
    assert not ItemChecker().check_item(Example("Idle", COINS)).is_passing


@pytest.mark.parametrize(
    "build",
    [
        lambda: joint_table({X: [0, 1]}, {Y: [0, 1]}, [[0.5, 0.5]]),
        lambda: samples((X, Y), [(1, 2), (3,)]),
        lambda: samples(X, []),
        lambda: samples(real("a"), [1]),
        lambda: Example("Two laws", COINS, moments({E(X): 1})),
        lambda: Example("Two values", given({real("a"): 1}), given({real("a"): 2})),
        lambda: Example("A table and a value", COINS, given({X: 2})),
        lambda: Example("A random constant", COINS, given({real("a"): X})),
        lambda: Example("A bare dict", {X: 1}),
    ],
)
def test_malformed_data_are_rejected(build):
    with pytest.raises(DeriveError):
        build()


@pytest.mark.parametrize(
    ("square", "product", "passes"),
    [(10, 1, True), (9, 0, True), (8, 0, False), (10, 2, False)],
    ids=["perfect correlation", "no variance", "negative variance", "correlation above 1"],
)
def test_moments_that_no_distribution_has_are_rejected(square, product, passes):
    stated = moments({E(X): 3, E(X**2): square, E(Y): 0, E(Y**2): 1, E(X * Y): product})
    check_value = ItemChecker().check_item(Example("Stated", stated).value(var(X)))
    assert check_value.is_passing is passes
    assert ("no distribution with these moments" in check_value.reason) is not passes


def build_equicorrelated(covariance):
    variables = random("A, B, C, D")
    return {cov(u, v): 3 if u is v else covariance for k, u in enumerate(variables) for v in variables[k:]}


def build_power_moments(*values):
    return {E(X**power): value for power, value in enumerate(values, 1) if value is not None}


@pytest.mark.parametrize(
    ("possible", "impossible"),
    [
        (build_equicorrelated(-1), build_equicorrelated(-1.1)),
        (build_power_moments(1, 2, 6, 24), build_power_moments(1, 2, 6, 19)),
        (build_power_moments(None, 2, None, 4), build_power_moments(None, 2, None, 3)),
        (build_power_moments(2, 4, 8), build_power_moments(2, 4, 9)),
        (build_power_moments(0, 0, 0, 0), build_power_moments(0, 0, 0, 1)),
        ({E(X**2 * Y**2): 5}, {E(X**2 * Y**2): -5}),
        ({var(random_vector("V", 2)): [[1, 1], [1, 1]]}, {var(random_vector("V", 2)): [[1, 2], [2, 1]]}),
    ],
)
def test_stated_moments_need_model(possible, impossible):
    assert check_value(moments(possible), *next(iter(possible.items()))).verdict == "proved"
    assert check_value(moments(impossible), *next(iter(impossible.items()))).verdict == "unknown"


def test_data_that_depend_on_variable_are_not_held_fixed():
    (s, u, w), k = real("s, u, w"), integer("k")
    data = samples(X, [s, 5 * s]), given({w: s**2, k: 1})

    def get_verdict(*value):
        return ItemChecker().check_item(Example("Scaled", *data).value(*value)).verdict

    for term in (diff(E(X), s), partial(var(X), s), Integral(E(X), (s, 0, 1)), diff(w, s)):
        assert get_verdict(term) == get_verdict(0, term) == "unknown"
    assert get_verdict(diff(E(u * X), u), 3 * s) == get_verdict(Sum(E(X), (k, 1, 2)), 6 * s) == "proved"
    assert get_verdict(partial(w, s), 0) == "proved"


def test_parameter_in_array_or_inside_moment_is_not_held_fixed():
    (s, u), v = real("s, u"), vector("v", 2)
    for parameter, expected in ((s, "unknown"), (u, "proved")):
        scaled = define("f", parameter * v[2], of=parameter)
        assert check_value(given({v: [1, s]}), scaled(4), 4 * s).verdict == expected
        example = Example("Scaled", moments({E(s * X): 6}), given({s: 2})).value(diff(E(X), parameter), 0)
        assert ItemChecker().check_item(example).verdict == expected


@pytest.mark.parametrize(("size", "expected"), [(3, "proved"), (4, "unknown"), (-3, "unknown")])
def test_data_that_no_value_uses_are_validated(size, expected):
    n = count("n")
    assert check_value(given({n: size, vector("v", n): [1, 0, 1]}), 7, 7).verdict == expected
