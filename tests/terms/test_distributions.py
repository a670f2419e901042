"""Each distribution's record is complete, and agrees with the evaluator's independent implementation."""

from fractions import Fraction

import pytest

from derive.counterexamples import check_in_model, find_model
from derive.terms import tree as t
from derive.terms.distributions import ARGUMENT, DISTRIBUTIONS, resolve_distribution
from derive.terms.statements import Context, Distributed, Relation
from derive.terms.substitution import substitute

X = t.Symbol("X", random=True)
THIRD = Fraction(1, 3)
EXAMPLE_PARAMETERS = {
    "N": (1, 4),
    "Bernoulli": (THIRD,),
    "Binomial": (3, THIRD),
    "Poisson": (2,),
    "Uniform": (1, 4),
    "Exponential": (2,),
}
for_each_distribution = pytest.mark.parametrize("name", DISTRIBUTIONS)


def build_example(name):
    """Return the general record, its parameter bindings, and a model in which X has the distribution `name`."""
    parameters = tuple(map(t.as_term, EXAMPLE_PARAMETERS[name]))
    record, values = resolve_distribution(name, parameters)
    model = find_model(Context((Distributed(X, name, parameters),)))
    assert model is not None
    return record, {p.symbol: value for p, value in zip(record.parameters, values, strict=True)}, model


def test_spellings_are_unique_and_lower_case():
    spellings = [spelling for record in DISTRIBUTIONS.values() for spelling in record.spellings.split()]
    assert len({spelling.lower() for spelling in spellings}) == len(spellings)
    assert all(spelling.islower() for spelling in spellings)
    assert all(name.lower() in record.spellings.split() for name, record in DISTRIBUTIONS.items())


@for_each_distribution
def test_support_and_density_agree_with_evaluator(name):
    record, bindings, model = build_example(name)
    _, low, high, is_closed = record.support
    for sign, bound in ((">", low), ("<", high)):
        if bound is not None:
            assert check_in_model(Relation(sign + "=" * is_closed, X, substitute(bound, bindings)), model) is True
    if record.is_discrete:
        assert is_closed and isinstance(low, t.Number)
        event, probability = Relation("=", X, t.ONE), substitute(record.density, {**bindings, ARGUMENT: t.ONE})
    else:
        event = (X > 2) & (X < 3)
        probability = t.Integral(substitute(record.density, bindings), ARGUMENT, t.TWO, t.Number(3))
    assert check_in_model(Relation("=", t.Probability(event), probability), model) is True


@pytest.mark.parametrize(
    "name", [name for name in DISTRIBUTIONS if resolve_distribution(name, ())[0].factorial_moment is not None]
)
def test_factorial_moment_agrees_with_evaluator(name):
    record, bindings, model = build_example(name)
    expected = substitute(record.factorial_moment(2), {**bindings, ARGUMENT: t.ONE})
    assert check_in_model(Relation("=", t.Expectation(X * (X - 1) * t.EULER**X), expected), model) is True


@for_each_distribution
def test_evaluator_rejects_parameters_outside_their_ranges(name):
    parameters = DISTRIBUTIONS[name].parameters
    bindings = {p.symbol: t.as_term(value) for p, value in zip(parameters, EXAMPLE_PARAMETERS[name], strict=True)}
    model = build_example(name)[2]
    assert check_in_model(Distributed(X, name, tuple(bindings.values())), model) is True
    for symbol, low, high, is_closed in parameters:
        for bound, direction in ((low, -1), (high, 1)):
            if bound is not None:
                invalid = bindings | {symbol: substitute(bound, bindings) + direction * is_closed}
                assert check_in_model(Distributed(X, name, tuple(invalid.values())), model) is None
