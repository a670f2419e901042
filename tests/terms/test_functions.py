"""The records of the built-in functions, checked against the evaluator's independent table."""

from fractions import Fraction

import pytest
from flint import arb, fmpq

import derive
from derive.checking.attempt import find_successful_attempt
from derive.evaluation.errors import UndefinedTermError
from derive.evaluation.numbers.enclosures import compute_enclosure
from derive.evaluation.numbers.functions import BUILTIN_FUNCTIONS, exp, sqrt
from derive.evaluation.scope import EvaluationScope
from derive.kernel.core.kinds import HeadKind
from derive.sympy_bridge.to_sympy import SYMPY_FUNCTIONS
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS, BuiltinFunction, Domain
from derive.terms.statements import Context, Relation

X = t.Symbol("x", t.Kind.REAL)
POINTS = [Fraction(numerator, 4) for numerator in (-28, -7, -4, -1, 0, 1, 3, 4, 9, 28)]
COMPARISONS = {
    ">": arb.__gt__,
    ">=": lambda a, b: not a < b,
    "!=": arb.__ne__,
    "<": arb.__lt__,
    "<=": lambda a, b: not a > b,
}


def evaluate_at(term, point):
    """Return an enclosure of `term` at x = `point`, or None if it is undefined."""
    scope = EvaluationScope.from_model(None).with_bindings({X: fmpq(point.numerator, point.denominator)})
    try:
        return compute_enclosure(scope.evaluate_scalar(term))
    except UndefinedTermError:
        return None


def is_in_domain(domain, point):
    return COMPARISONS[domain.sign](evaluate_at(domain.formula(X), point), arb(0))


def test_both_tables_list_the_same_functions():
    assert set(FUNCTIONS) == set(BUILTIN_FUNCTIONS)


def test_every_function_is_exported():
    assert {name.lower() for name in derive.__all__} >= set(FUNCTIONS) - {"abs"}


def test_no_function_has_the_name_of_another_kernel_operation():
    assert set(FUNCTIONS) & set(HeadKind) == {"abs", "binomial", "cos", "exp", "gamma", "log", "sin"}


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_record_agrees_with_the_evaluator(function):
    arguments = (X, t.TWO)[: function.arity]
    call = t.Call(function.name, arguments)
    assert evaluate_at(call, Fraction(1)) is not None
    assert function.is_continuous or not function.derivative
    for point in POINTS:
        value, ball = evaluate_at(call, point), arb(point.numerator) / point.denominator
        if function.is_total or function.domain:
            assert (value is not None) == (function.is_total or is_in_domain(function.domain, point))
        if value is None:
            continue
        assert not function.sign or COMPARISONS[function.sign](value, arb(0))
        assert not function.bound or not abs(value) > function.bound
        assert not function.expansion or value.overlaps(evaluate_at(function.expansion(*arguments), point))
        assert not function.arb_name or value.overlaps(
            getattr(ball, function.arb_name)(*[arb(2)] * (function.arity - 1))
        )
        assert float(SYMPY_FUNCTIONS[function.name](*(point, 2)[: function.arity]).evalf()) == pytest.approx(
            float(value)
        )
        if function.derivative and (function.is_total or evaluate_at(function.domain.formula(X), point) != 0):
            assert evaluate_at(t.Derivative(call, X), point).overlaps(evaluate_at(function.derivative(X), point))


@pytest.fixture
def build_call(monkeypatch):
    """Register exp(sqrt(1 + x)) as a function that the kernel knows only by its record."""

    def build(argument):
        return t.Call("exp_root", (argument,))

    record = BuiltinFunction(
        "exp_root",
        latex=r"\rho",
        domain=Domain(lambda x: 1 + x, ">="),
        is_continuous=True,
        sign=">",
        derivative=lambda x: build(x) / (2 * t.Call("sqrt", (1 + x,))),
    )
    monkeypatch.setitem(FUNCTIONS, record.name, record)
    monkeypatch.setitem(BUILTIN_FUNCTIONS, record.name, lambda x: exp(sqrt(x + 1)))
    return build


@pytest.mark.parametrize(
    ("assumption", "build_claim", "is_proved"),
    [
        (X >= -1, lambda f, x: f(x) >= 0, True),
        (X >= -1, lambda f, x: f(x) > 1, False),
        (X >= -2, lambda f, x: f(x) >= 0, False),
        (X > 0, lambda f, x: Relation("=", t.Derivative(f(2 * x), x), 2 * t.Derivative(f(2 * x) / 2, x)), True),
        (X > 0, lambda f, x: t.Derivative(f(2 * x), x) >= 0, True),
        (X > 0, lambda f, x: t.Derivative(-f(2 * x), x) >= 0, False),
        (X >= -1, lambda f, x: t.Derivative(f(x), x) >= 0, False),
    ],
)
def test_kernel_uses_the_record_of_a_generic_function(build_call, assumption, build_claim, is_proved):
    context = Context(assumptions=(assumption,))
    attempt = find_successful_attempt(build_claim(build_call, X), context)
    assert (attempt is not None and not attempt.needs) == is_proved
