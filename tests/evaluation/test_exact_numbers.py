"""Closed forms, compared with independent results from ball arithmetic and quadrature."""

from fractions import Fraction
from random import Random

import pytest
from flint import acb, arb, fmpq

from derive.evaluation.errors import (
    EvaluationBudgetError,
    InconclusiveError,
    NestedBudget,
    UndefinedTermError,
    consume_budget,
)
from derive.evaluation.numbers import elementary, functions
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.duals import Dual, get_derivative
from derive.evaluation.numbers.enclosures import DUMMY, compute_enclosure, is_real
from derive.evaluation.numbers.forms import ONE, FormVariable, IntegerVariable
from derive.evaluation.numbers.integrals import compute_integral, sum_series
from derive.evaluation.numbers.signs import RegionSplitError, get_sign

OPERATIONS = [
    (lambda a, b: a + b, lambda a, b: a + b),
    (lambda a, b: a - b, lambda a, b: a - b),
    (lambda a, b: a * b, lambda a, b: a * b),
    (lambda a, b: a * functions.compute_reciprocal(b), lambda a, b: a / b),
    (lambda a, b: functions.sqrt(a), lambda a, b: a.sqrt()),
    (lambda a, b: functions.log(a), lambda a, b: a.log()),
    (lambda a, b: functions.exp(a), lambda a, b: a.exp()),
    (lambda a, b: functions.sin(a), lambda a, b: a.sin()),
    (lambda a, b: functions.cos(a), lambda a, b: a.cos()),
    (lambda a, b: functions.gamma(a), lambda a, b: a.gamma()),
    (functions.raise_to_power, lambda a, b: a**b),
]


def generate_number(rng, depth):
    if not depth:
        x = fmpq(rng.randint(-4, 9), rng.choice((1, 1, 2, 3, 6)))
        return (x * elementary.PI, x * arb.pi()) if rng.random() < 0.2 else (x, arb(x))
    (a, a_ball), (b, b_ball) = generate_number(rng, depth - 1), generate_number(rng, rng.randrange(depth))
    exact_operation, ball_operation = rng.choice(OPERATIONS)
    return exact_operation(a, b), ball_operation(a_ball, b_ball)


def test_closed_forms_match_ball_arithmetic():
    rng, comparison_count = Random(1), 0
    for _ in range(1500):
        try:
            form, ball = generate_number(rng, 3)
        except (UndefinedTermError, InconclusiveError):
            continue
        if ball.is_finite():
            assert compute_enclosure(form).overlaps(ball)
            comparison_count += 1
    assert comparison_count > 500


def test_get_sign_distinguishes_equal_from_close_irrationals():
    t = elementary.sqrt(fmpq(2))
    p = functions.compute_reciprocal(1 + elementary.exp(-t))
    assert get_sign(functions.log(p * functions.compute_reciprocal(1 - p)) - t) == 0
    assert get_sign(elementary.sqrt(fmpq(8)) * t - 4) == 0
    assert get_sign(elementary.exp(elementary.PI * elementary.sqrt(fmpq(163))) - 262537412640768744) == -1


def test_get_sign_is_inconclusive_for_overlapping_enclosures():
    nested = elementary.sqrt(3 + elementary.sqrt(fmpq(8)))
    with pytest.raises(InconclusiveError):
        get_sign(nested - 1 - elementary.sqrt(fmpq(2)))


INTEGRANDS = [
    lambda x: x * x * elementary.exp(x * -3),
    lambda x: x * x * x * elementary.exp(x - x * x * 2),
    lambda x: elementary.sqrt(x) * elementary.log(x) * elementary.log(x),
    lambda x: elementary.log(x) * elementary.compute_reciprocal(x),
    lambda x: x * x * elementary.raise_to_power(7 - x * 2, Fraction(-3, 2)),
    lambda x: x * elementary.compute_reciprocal(x + 2),
]


@pytest.mark.parametrize("f", INTEGRANDS)
def test_compute_integral_matches_quadrature(f):
    x = FormVariable.from_interval("x", 1, fmpq(1, 2), fmpq(3))
    integrand = elementary.substitute_variables(f(x.to_form()), {x: DUMMY.to_form()})
    ball = acb.integral(lambda z, _: acb(compute_enclosure(integrand, {DUMMY: z})), 0.5, 3).real
    assert ball.rad() < 1e-9
    assert compute_enclosure(compute_integral(f(x.to_form()), x)).overlaps(ball)


@pytest.mark.parametrize("first", [1, 2, 4])
@pytest.mark.parametrize(
    "f",
    [
        lambda k: k * k * functions.raise_to_power(fmpq(1, 3), k),
        lambda k: functions.raise_to_power(fmpq(1, 3), k) * elementary.compute_reciprocal(k),
        lambda k: k * k * k * functions.raise_to_power(fmpq(2), k) * elementary.compute_reciprocal(elementary.gamma(k)),
        lambda k: k * elementary.compute_reciprocal(elementary.gamma(k + 3)),
    ],
)
def test_sum_series_matches_partial_sums(f, first):
    k = IntegerVariable.from_interval("k", 1, first - fmpq(1, 2))
    partial_sum = sum(f(fmpq(j)) for j in range(first, 80))
    assert abs(compute_enclosure(sum_series(f(k.to_form()), k) - partial_sum)) < 1e-10


def test_divergent_integral_is_undefined_unless_terms_may_cancel():
    x = FormVariable.from_interval("x", 1, ONE)
    with pytest.raises(UndefinedTermError):
        compute_integral(elementary.compute_reciprocal(x.to_form()), x)
    with pytest.raises(InconclusiveError):
        compute_integral(elementary.compute_reciprocal(x.to_form()) - elementary.compute_reciprocal(x.to_form() + 1), x)


def test_get_sign_raises_region_split_at_sign_change():
    x = FormVariable.from_interval("x", 1, fmpq(0), fmpq(3))
    assert get_sign(x.to_form() * x.to_form() - 9) == -1
    with pytest.raises(RegionSplitError) as split:
        get_sign(x.to_form() * x.to_form() - 4)
    assert split.value.point == 2


def test_nested_duals_compute_higher_derivatives():
    x = Dual(3, Dual(2, Dual(1, fmpq(2), ONE), ONE), ONE)
    assert get_derivative(get_derivative(get_derivative(functions.log(x), 3), 2), 1) == fmpq(1, 4)
    with pytest.raises(InconclusiveError):
        functions.compute_abs(x - 2)


def generate_matrix(rng, height, width):
    return m.from_function(height, width, lambda i, j: fmpq(rng.choice((0, 0, 1, -1, 2))))


def test_pseudo_inverse_satisfies_penrose_conditions():
    rng = Random(2)
    for _ in range(100):
        a = generate_matrix(rng, rng.randint(1, 4), rng.randint(1, 4))
        b = m.compute_pseudo_inverse(a)
        ab, ba = m.multiply(a, b), m.multiply(b, a)
        for left, right in [
            (m.multiply(ab, a), a),
            (m.multiply(ba, b), b),
            (ab, m.transpose(ab)),
            (ba, m.transpose(ba)),
        ]:
            assert m.get_entries(left) == m.get_entries(right)


def test_irrational_determinant_and_inverse_match_rational_ones():
    rng = Random(3)
    for size in (2, 3, 4) * 5:
        a = generate_matrix(rng, size, size)
        scaled = m.multiply(elementary.PI, a)
        assert (
            get_sign(
                m.compute_determinant(scaled)
                - m.compute_determinant(a) * elementary.raise_to_power(elementary.PI, size)
            )
            == 0
        )
        if m.compute_determinant(a):
            assert m.is_zero_matrix(m.subtract(m.multiply(m.invert_matrix(scaled), scaled), ONE))


@pytest.mark.parametrize(
    ("rows", "semidefinite", "definite"),
    [
        ([[2, 1], [1, 1]], True, True),
        ([[1, 1], [1, 1]], True, False),
        ([[0, 0], [0, 1]], True, False),
        ([[0, 1], [1, 5]], False, False),
        ([[1, 2], [0, 3]], False, False),
    ],
)
def test_is_definite_requires_symmetry(rows, semidefinite, definite):
    a = m.from_rows([list(map(fmpq, row)) for row in rows])
    assert (m.is_definite(a, strictly=False), m.is_definite(a, strictly=True)) == (semidefinite, definite)


def test_nested_budget_charges_enclosing_budget():
    with NestedBudget(10):
        with NestedBudget(6), pytest.raises(EvaluationBudgetError):
            consume_budget(7)
        consume_budget(4)
        with pytest.raises(EvaluationBudgetError):
            consume_budget(1)


@pytest.mark.parametrize("function", [elementary.gamma, elementary.log, elementary.sqrt, elementary.compute_reciprocal])
def test_substitution_outside_domain_raises(function):
    x = FormVariable.from_interval("x", 0)
    with pytest.raises((InconclusiveError, UndefinedTermError)):
        elementary.substitute_variables(
            function(x.to_form()), {x: fmpq(0 if function is elementary.compute_reciprocal else -2)}
        )


@pytest.mark.parametrize("function", [elementary.log, elementary.sqrt])
def test_irrational_substitution_outside_domain_is_not_real(function):
    x = FormVariable.from_interval("x", 0)
    assert is_real(elementary.substitute_variables(function(x.to_form()), {x: 4 - elementary.PI}))
    assert not is_real(elementary.substitute_variables(function(x.to_form()), {x: 3 - elementary.PI}))
