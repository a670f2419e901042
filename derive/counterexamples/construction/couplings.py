"""Couplings of variables with named distributions. Variables of one colour share sources, so they are dependent."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from flint import fmpq

from derive.counterexamples.construction.cells import CellStore, ModelCell
from derive.evaluation import distributions
from derive.evaluation.domains import DomainBound, ValueDomain
from derive.evaluation.errors import InconclusiveError
from derive.evaluation.numbers import functions
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.forms import HALF, ONE, ZERO, Scalar, get_terms
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.numbers.signs import get_sign
from derive.evaluation.regions import FiniteSource
from derive.evaluation.scope import EvaluationScope, Indices, get_value_key
from derive.terms import tree as t
from derive.terms.distributions import BERNOULLI, BINOMIAL, EXPONENTIAL, NORMAL, POISSON, UNIFORM
from derive.terms.statements import Distributed

_CORRELATIONS = ValueDomain(DomainBound(-ONE, False), DomainBound(ONE, False))


class DistributedSymbol(NamedTuple):
    """A symbol or family member, with its distribution and the values of the indices bound in `statement`."""

    symbol: t.Symbol
    indices: Indices
    statement: Distributed
    bound: dict[t.Symbol, Scalar]

    def get_parameters(self, scope: EvaluationScope) -> list[Value]:
        return scope.get_or_compute(
            (self.symbol, self.indices, "parameters"),
            lambda: distributions.evaluate_parameters(
                self.statement, scope.without_bindings().with_bindings(self.bound)
            ),
        )


def build_distributed_value(
    model: CellStore,
    target: DistributedSymbol,
    colours: list[Hashable],
    group: list[DistributedSymbol],
    scope: EvaluationScope,
) -> Value:
    """Return the value of `target`, a member of `group`. `colours` is per entry; the first is the group's."""
    distribution, values = target.statement.distribution, target.get_parameters(scope)
    colour, region = colours[0], scope.region
    name, is_first = (target.symbol, target.indices), target is group[0]
    is_mixed = any(other.statement.distribution not in (distribution, POISSON.name) for other in group)

    def get_uniform() -> Scalar:
        u = region.get_point(distributions.UniformSource(("uniform", colour)))
        return 1 - u if model.profile.dependence == "antithetic" and not is_first else u

    if distribution == NORMAL.name:
        size = len(colours)
        noise = [
            region.get_point(distributions.NormalSource(("normal", entry_colour, k)))
            for k, entry_colour in enumerate(colours)
        ]
        if is_mixed and size == 1:
            noise = [functions.compute_abs(noise[0]) * get_sign(get_uniform() - HALF)]
        elif not is_first:
            noise = [_build_coupled_normal(model, target, k, shared, scope) for k, shared in enumerate(noise)]
        root = scope.get_or_compute(
            (name, "root"), lambda: _compute_cholesky_factor(m.broadcast_to(values[1], size, size))
        )
        return m.add(m.broadcast_to(values[0], size, 1), m.multiply(root, m.build_matrix(size, 1, noise)))
    if len(colours) > 1:
        raise InconclusiveError  # only a normal variable can be a vector
    if distribution == EXPONENTIAL.name:
        x = (
            -functions.log(get_uniform())
            if is_mixed
            else region.get_point(distributions.ExponentialSource(("exponential", colour)))
        )
        return x * functions.compute_reciprocal(values[0])
    if distribution == POISSON.name:
        min_rate, *others = [
            other.get_parameters(scope)[0] for other in group if other.statement.distribution == distribution
        ]
        for rate in others:
            min_rate = rate if get_sign(rate - min_rate) < 0 else min_rate
        parts = [(colour, min_rate), (name, values[0] - min_rate)]
        sources = [
            distributions.PoissonSource((key, get_value_key(rate)), ZERO, None, True, rate)
            for key, rate in parts
            if get_terms(rate)
        ]
        return sum(map(region.get_point, sources), ZERO)
    if distribution == UNIFORM.name:
        return values[0] + (values[1] - values[0]) * get_uniform()
    if distribution not in (BERNOULLI.name, BINOMIAL.name):
        raise InconclusiveError
    source = scope.get_or_compute(
        (name, "count"), lambda: FiniteSource((name, "count"), distributions.compute_binomial_pmf(values))
    )
    if len(group) == 1:
        return fmpq(region.get_outcome(source))
    remainder, outcome = get_uniform(), 0
    while (
        outcome + 1 < len(source.probabilities) and get_sign(remainder := remainder - source.probabilities[outcome]) > 0
    ):
        outcome += 1
    return fmpq(outcome)


def _build_coupled_normal(
    model: CellStore, target: DistributedSymbol, entry: int, shared: Scalar, scope: EvaluationScope
) -> Scalar:
    """Return a standard normal that equals `shared`, equals it up to a random sign, or is partly correlated with it."""
    key = (target.symbol, target.indices, entry, "coupling")
    if model.profile.dependence == "same":
        return shared
    if model.profile.dependence == "antithetic":
        return -shared if scope.region.get_outcome(FiniteSource(key, [HALF, HALF])) else shared
    r = model.get_cell(ModelCell(target.symbol, (*target.indices, "correlation")), _CORRELATIONS, lambda: fmpq(3, 5))
    return shared * r + scope.region.get_point(distributions.NormalSource(key)) * functions.sqrt(1 - r * r)


def _compute_cholesky_factor(covariance: Value) -> Value:
    if (factor := m.decompose_ldl(covariance)) is None:
        raise InconclusiveError  # `covariance` is not positive semidefinite
    columns, scales = factor[0], [functions.sqrt(pivot) for pivot in factor[1]]
    return m.from_function(len(scales), len(scales), lambda i, j: columns[j][i] * scales[j])
