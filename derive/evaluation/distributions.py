"""Named distributions: their sources, parameter validation, and the test of whether a term has one."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from math import comb, factorial, prod

from flint import fmpq

from derive.evaluation.errors import InconclusiveError, UndefinedTermError, consume_budget
from derive.evaluation.numbers import elementary, functions
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.duals import Dual
from derive.evaluation.numbers.forms import (
    HALF,
    ONE,
    ZERO,
    Scalar,
    format_scalar,
    get_coefficients,
    has_unknowns,
    is_integer,
)
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.numbers.signs import get_sign, is_zero, list_interval_variables
from derive.evaluation.regions import IntervalSource, Region, RegionValue, integrate_regions
from derive.evaluation.scope import EvaluationScope
from derive.messages import Message
from derive.terms.statements import Distributed


class NormalSource(IntervalSource):
    distribution_name = "N(0, 1)"

    def __init__(self, key: Hashable) -> None:
        super().__init__(key, None)

    def evaluate_density(self, x: Scalar) -> Scalar:
        return elementary.exp(-x * x * HALF) * elementary.compute_reciprocal(elementary.sqrt(elementary.PI * 2))

    def get_moment(self, degree: int) -> Scalar:
        return ZERO if degree % 2 else fmpq(prod(range(1, degree, 2)))


class UniformSource(IntervalSource):
    distribution_name = "Uniform(0, 1)"

    def __init__(self, key: Hashable) -> None:
        super().__init__(key, ZERO, ONE)

    def get_moment(self, degree: int) -> Scalar:
        return fmpq(1, degree + 1)


class ExponentialSource(IntervalSource):
    distribution_name = "Exponential(1)"

    def __init__(self, key: Hashable) -> None:
        super().__init__(key, ZERO)

    def evaluate_density(self, x: Scalar) -> Scalar:
        return elementary.exp(-x)

    def get_moment(self, degree: int) -> Scalar:
        consume_budget(degree)
        return fmpq(factorial(degree))


@dataclass(eq=False)
class PoissonSource(IntervalSource):
    rate: Scalar = ONE

    @property
    def distribution_name(self) -> str:  # type: ignore[override]
        return f"Poisson({format_scalar(self.rate)})"

    def evaluate_density(self, x: Scalar) -> Scalar:
        return elementary.exp(x * elementary.log(self.rate) - self.rate) * elementary.compute_reciprocal(
            elementary.gamma(x + 1)
        )


def evaluate_parameters(statement: Distributed, scope: EvaluationScope) -> list[Value]:
    """Return the parameter values of `statement`, or raise if they are invalid. A degenerate scale is invalid."""
    values = [scope.evaluate_constant(parameter) for parameter in statement.parameters]
    if any(type(x) is Dual for value in values for x in m.get_entries(value)):
        raise InconclusiveError(Message("unsupported-derivative-value", operand="a distribution parameter"))
    if statement.distribution != "N" and any(type(value) is m.ExactMatrix for value in values):
        raise UndefinedTermError(Message("invalid-parameter-values", name=statement.distribution))
    if any(has_unknowns(x) for value in values for x in m.get_entries(value)):
        return values
    last = values[-1]
    if statement.distribution in ("Bernoulli", "Binomial"):
        is_valid = (
            get_sign(last) >= 0
            and get_sign(1 - last) >= 0
            and (
                statement.distribution == "Bernoulli" or functions.require_integer(values[0], "a number of trials") >= 1
            )
        )
    else:
        is_valid = m.is_definite(
            last - values[0] if statement.distribution == "Uniform" else last, strictly=type(last) is not m.ExactMatrix
        )
    if not is_valid:
        raise UndefinedTermError(Message("invalid-parameter-values", name=statement.distribution))
    return values


def compute_binomial_pmf(values: list[Value]) -> list[Scalar]:
    """Return the probabilities of 0, 1, ... under the Bernoulli or binomial distribution with parameters `values`."""
    trials, p = functions.require_integer(values[0], "a number of trials") if len(values) == 2 else 1, values[-1]
    if trials < 1:  # `evaluate_parameters` skips validation while `p` is an unknown
        raise UndefinedTermError(Message("invalid-parameter-values", name="Binomial"))
    consume_budget(trials * (4 + trials // 50))
    return [
        elementary.raise_to_power(p, k) * elementary.raise_to_power(1 - p, trials - k) * comb(trials, k)
        for k in range(trials + 1)
    ]


def has_distribution(statement: Distributed, scope: EvaluationScope) -> bool:
    values = evaluate_parameters(statement, scope)
    leaves = scope.evaluate_outcomes(statement.subject)
    if any(
        type(leaf.value) is bool or (statement.distribution != "N" and type(leaf.value) is m.ExactMatrix)
        for leaf in leaves
    ):
        raise InconclusiveError(Message("nonscalar-distributed-value", name=statement.distribution))
    if statement.distribution in ("Bernoulli", "Binomial"):
        return _has_pmf(leaves, compute_binomial_pmf(values))
    if not any(list_interval_variables(x) for leaf in leaves for x in m.get_entries(leaf.value)):
        if statement.distribution == "N" and m.is_zero_matrix(values[1]):
            raise InconclusiveError(Message("degenerate-normal"))
        return False
    matches = [_match_affine_transform(statement.distribution, values, leaf) for leaf in leaves]
    if all(matches) or matches == [False]:  # a match at every outcome of the finite sources is sufficient
        return all(matches)
    if statement.distribution == "Poisson" or type(leaves[0].value) is m.ExactMatrix:
        raise InconclusiveError(
            Message("nonlinear-distributed-value", term=statement.subject, name=statement.distribution)
        )
    return _has_cdf(statement, values, scope)


def _has_cdf(statement: Distributed, values: list[Value], scope: EvaluationScope) -> bool:
    def evaluate_reference(s: EvaluationScope) -> Scalar:
        if statement.distribution == "N":
            return values[0] + functions.sqrt(values[1]) * s.region.get_point(NormalSource(statement))
        if statement.distribution == "Uniform":
            return values[0] + (values[1] - values[0]) * s.region.get_point(UniformSource(statement))
        return s.region.get_point(ExponentialSource(statement)) * functions.compute_reciprocal(values[0])

    def are_cdfs_equal(inner: EvaluationScope, region: Region) -> bool:
        x = region.get_point(IntervalSource("x", None))
        actual = integrate_regions(
            inner.map_outcomes(lambda s: fmpq(get_sign(s.evaluate_scalar(statement.subject) - x) <= 0))
        )
        return is_zero(
            actual - integrate_regions(inner.map_outcomes(lambda s: fmpq(get_sign(evaluate_reference(s) - x) <= 0)))
        )

    return all(leaf.value for leaf in scope.map_subregions(are_cdfs_equal))


def _has_pmf(leaves: list[RegionValue[Scalar]], probabilities: list[Scalar]) -> bool:
    if not all(type(leaf.value) is fmpq for leaf in leaves):
        raise InconclusiveError(Message("undecided-integer", role="a count"))
    if not all(is_integer(leaf.value) and 0 <= leaf.value < len(probabilities) for leaf in leaves):
        return False
    actual = [ZERO] * len(probabilities)
    for region, value in leaves:
        actual[int(value)] += region.compute_probability()
    return all(is_zero(a - b) for a, b in zip(actual, probabilities, strict=True))


def _match_affine_transform(distribution: str, values: list[Value], leaf: RegionValue[Value]) -> bool | None:
    """Return whether `leaf` has the parameters `values`, or None unless it is affine in unsplit sources."""
    family = {
        "N": NormalSource,
        "Uniform": UniformSource,
        "Exponential": ExponentialSource,
        "Poisson": PoissonSource,
    }[distribution]
    offsets, weights, sources = list(m.get_entries(leaf.value)), [], []
    for source, x in leaf.region.list_variables():
        polynomials = [get_coefficients(entry, x) for entry in offsets]
        column = [(polynomial or {}).get(1, ZERO) for polynomial in polynomials]
        is_nonlinear = any(polynomial is None or max(polynomial, default=0) > 1 for polynomial in polynomials) or any(
            map(list_interval_variables, column)
        )
        if is_nonlinear or not isinstance(source, family) or not source.is_unsplit(x):
            return None
        offsets = [(polynomial or {}).get(0, ZERO) for polynomial in polynomials]
        if not all(map(is_zero, column)):
            weights.append(column)
            sources.append(source)
    size = len(offsets)
    if distribution == "N" and m.get_shape(leaf.value)[1] == 1:
        covariance = m.from_function(size, size, lambda i, j: sum([column[i] * column[j] for column in weights], ZERO))
        mean = m.subtract(m.build_matrix(size, 1, offsets), m.broadcast_to(values[0], size, 1))
        return m.is_zero_matrix(mean) and m.is_zero_matrix(m.subtract(covariance, values[1]))
    if distribution == "Poisson" and all(column[0] == 1 for column in weights):
        rate = sum([source.rate for source in sources if isinstance(source, PoissonSource)], ZERO)
        return is_zero(offsets[0]) and is_zero(rate - values[0])
    if len(weights) != 1 or distribution in ("N", "Poisson"):
        return None
    offset, scale = offsets[0], weights[0][0]
    if distribution == "Exponential":
        return is_zero(offset) and is_zero(scale * values[0] - 1)
    low, high = [offset, offset + scale][:: get_sign(scale)]
    return is_zero(low - values[0]) and is_zero(high - values[1])
