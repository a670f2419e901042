"""Domains of scalar values: intervals of real numbers or of integers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from derive.evaluation.errors import UndefinedTermError
from derive.evaluation.numbers.forms import ONE, ZERO, Scalar, has_unknowns, is_integer
from derive.evaluation.numbers.signs import get_sign
from derive.terms.tree import Kind

_INTERVAL_RATIOS = tuple(fmpq(*ratio) for ratio in ((1, 2), (1, 3), (1, 4), (2, 3), (3, 4), (1, 5), (1, 10), (9, 10)))


class DomainBound(NamedTuple):
    value: fmpq
    strict: bool


class ValueDomain(NamedTuple):
    low: DomainBound | None = None
    high: DomainBound | None = None
    is_integer: bool = False

    def contains_value(self, x: Scalar) -> bool:
        if has_unknowns(x):
            return True
        if self.is_integer and not is_integer(x):
            return False
        above = self.low is None or get_sign(x - self.low.value) >= self.low.strict
        return above and (self.high is None or get_sign(self.high.value - x) >= self.high.strict)

    def with_lower_bound(self, value: fmpq, strict: bool) -> ValueDomain:
        bound = (
            DomainBound(fmpq(value.floor() + 1 if strict else value.ceil()), False)
            if self.is_integer
            else DomainBound(value, strict)
        )
        return self._replace(low=max(bound, self.low or bound))

    def with_upper_bound(self, value: fmpq, strict: bool) -> ValueDomain:
        return self.negate_bounds().with_lower_bound(-value, strict).negate_bounds()

    def negate_bounds(self) -> ValueDomain:
        low, high = [bound and DomainBound(-bound.value, bound.strict) for bound in (self.high, self.low)]
        return ValueDomain(low, high, self.is_integer)

    def list_candidates(self, pool: Sequence[fmpq], include_bounds: bool) -> list[fmpq]:
        """Return values in the domain that are derived from `pool`, and its closed bounds if `include_bounds`."""
        low, high = self.low, self.high
        if self.is_integer:
            pool = [fmpq(x.p) for x in pool]
        candidates = [x for x in pool if self.contains_value(x)]
        if len(candidates) < min(len(pool), 2) and (start := low or high):
            steps = [abs(x) - (self.is_integer and x != 0) for x in pool]
            candidates += [start.value + (step if low else -step) for step in steps]
        if low and high and not self.is_integer:
            candidates += [low.value + (high.value - low.value) * ratio for ratio in _INTERVAL_RATIOS]
        closed_bounds = [bound.value for bound in (low, high) if bound and not bound.strict]
        interior = [
            x
            for x in candidates
            if self.contains_value(x) and (include_bounds or self.is_integer or x not in closed_bounds)
        ]
        fallback = closed_bounds or [low.value + 1 if low else high.value - 1 if high else ONE]
        candidates = [
            x
            for x in (interior + closed_bounds * (1 + len(interior) // 4) * include_bounds or fallback)
            if self.contains_value(x)
        ]
        if not candidates:
            raise UndefinedTermError  # the domain is empty
        return candidates


REALS = ValueDomain()
PROBABILITIES = ValueDomain(DomainBound(ZERO, False), DomainBound(ONE, False))


@lru_cache
def get_kind_domain(kind: Kind) -> ValueDomain:
    return {
        Kind.POSITIVE: ValueDomain(DomainBound(ZERO, True)),
        Kind.NONNEGATIVE: ValueDomain(DomainBound(ZERO, False)),
        Kind.INTEGER: ValueDomain(is_integer=True),
        Kind.COUNT: ValueDomain(DomainBound(ONE, False), is_integer=True),
    }.get(kind, REALS)
