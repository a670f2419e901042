"""Sums and integrals over independent sources, computed by running a function once on each region of their values.

A source is assigned a value on first access, so unused sources are not enumerated. A continuous source is a variable,
whose interval is split wherever the function branches.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from flint import fmpq

from derive.evaluation.errors import InconclusiveError, UndefinedTermError, consume_budget
from derive.evaluation.numbers.duals import Dual, list_components, map_components
from derive.evaluation.numbers.elementary import substitute_variables
from derive.evaluation.numbers.forms import (
    HALF,
    ONE,
    ZERO,
    FormVariable,
    IntegerVariable,
    Scalar,
    build_product,
    collect_by_variables,
    get_coefficients,
    get_terms,
    has_unknowns,
)
from derive.evaluation.numbers.integrals import compute_integral, sum_series
from derive.evaluation.numbers.matrices import Value, add, map_entries, multiply
from derive.evaluation.numbers.signs import RegionSplitError, get_sign
from derive.messages import Message

T = TypeVar("T")
_RANKS_PER_DEPTH = 10**6


@dataclass(eq=False)
class FiniteSource:
    """A source with the outcomes 0, 1, ... and the given `probabilities`."""

    key: Hashable
    probabilities: Sequence[Scalar]

    def __post_init__(self) -> None:
        signs = [1 if has_unknowns(probability) else get_sign(probability) for probability in self.probabilities]
        if -1 in signs:
            raise UndefinedTermError(Message("negative-probability"))
        self.probabilities = [
            probability if probability_sign else ZERO
            for probability, probability_sign in zip(self.probabilities, signs, strict=True)
        ]


@dataclass(eq=False)
class IntervalSource:
    """A source that ranges over an interval or, if `is_integer`, over the integers from `low` upwards."""

    key: Hashable
    low: Scalar | None
    high: Scalar | None = None
    is_integer: bool = False

    distribution_name = "unnamed"

    def evaluate_density(self, x: Scalar) -> Scalar:
        return ONE

    def get_moment(self, degree: int) -> Scalar | None:
        """Return the integral of x^degree times the density over the entire range, or None if it has no formula."""
        return None

    def is_unsplit(self, x: FormVariable) -> bool:
        return bool(x.high == self.high and (x.first if isinstance(x, IntegerVariable) else x.low) == self.low)

    def integrate_form(self, f: Scalar, x: FormVariable) -> Scalar:
        if self.is_unsplit(x) and self.get_moment(0) is not None and (polynomial := get_coefficients(f, x)) is not None:
            return sum([c * self.get_moment(degree) for degree, c in polynomial.items()], ZERO)
        f = f * self.evaluate_density(x.to_form())
        return sum_series(f, x) if isinstance(x, IntegerVariable) else compute_integral(f, x)


# Maps the key of each source to the source and its value: an outcome, a number or a FormVariable.
SourceAssignment = dict[Hashable, tuple[FiniteSource | IntervalSource, Any]]


class Region:
    """A partial assignment of values to sources."""

    __slots__ = ("assignment", "depth", "fixed", "cache", "serials", "pending", "read_count", "_weight")

    def __init__(
        self,
        assignment: SourceAssignment,
        fixed: SourceAssignment,
        depth: int,
        serials: Iterator[int],
        pending: list[SourceAssignment],
    ):
        self.assignment, self.fixed, self.depth, self.serials, self.pending = assignment, fixed, depth, serials, pending
        self.cache: dict[Hashable, Any] = {}
        self.read_count = 0
        self._weight: Scalar | None = None

    def get_outcome(self, source: FiniteSource) -> int:
        self.read_count += 1
        if source.key not in self.assignment:
            first, *others = [k for k, probability in enumerate(source.probabilities) if probability]
            consume_budget(len(others))
            self.pending += [{**self.assignment, source.key: (source, k)} for k in reversed(others)]
            self.assignment[source.key] = source, first
        return self.assignment[source.key][1]  # type: ignore[no-any-return]

    def get_point(self, source: IntervalSource) -> Scalar:
        self.read_count += 1
        if source.key not in self.assignment and source.key not in self.fixed:
            variable_type, low = (
                (IntegerVariable, source.low - HALF)
                if source.is_integer and source.low is not None
                else (FormVariable, source.low)
            )
            rank = self.depth * _RANKS_PER_DEPTH + len(self.assignment)
            self.assignment[source.key] = (
                source,
                variable_type.from_interval(f"v{next(self.serials)}", rank, low, source.high),
            )
        _, value = self.fixed.get(source.key) or self.assignment[source.key]
        return value.to_form() if isinstance(value, FormVariable) else value

    def list_variables(self) -> list[tuple[IntervalSource, FormVariable]]:
        return [
            (s, x) for s, x in self.assignment.values() if isinstance(x, FormVariable) and isinstance(s, IntervalSource)
        ]

    def get_weight(self) -> Scalar:
        """Return the product of the probabilities of the discrete outcomes. The assignment must be complete."""
        if self._weight is None:
            result = ONE
            for source, value in self.assignment.values():
                if isinstance(source, FiniteSource):
                    result = result * source.probabilities[value]
                elif not isinstance(value, FormVariable):
                    result = result * source.evaluate_density(value)
            self._weight = result
        return self._weight

    def compute_probability(self) -> Scalar:
        return integrate_regions([RegionValue(self, ONE)])

    def split_at(self, variable: FormVariable, point: Scalar) -> list[SourceAssignment]:
        if isinstance(variable, IntegerVariable):
            last = variable.first
            while get_sign(point - (last + 1)) >= 0:
                consume_budget(20)
                last += 1
            singles = [fmpq(k) for k in range(variable.first, last + 1)]
            return [self._replace_variable(variable, replacement) for replacement in (*singles, (last + HALF, None))]
        return [
            self._replace_variable(variable, (variable.low, point)),
            self._replace_variable(variable, (point, variable.high)),
        ]

    def _replace_variable(self, variable: FormVariable, replacement: Any) -> SourceAssignment:
        """Return the assignment with `replacement` (a number or bounds) for `variable`, and later bounds updated."""
        renamed: dict[FormVariable, Scalar] = {}
        assignment: SourceAssignment = {}
        for key, (source, old) in self.assignment.items():
            new = old
            if old is variable and not isinstance(replacement, tuple):
                new = renamed[old] = replacement
            elif old is variable or (renamed and isinstance(old, FormVariable)):
                bounds = (
                    replacement
                    if old is variable
                    else [e and substitute_variables(e, renamed) for e in (old.low, old.high)]
                )
                new = type(old).from_interval(f"v{next(self.serials)}", old.rank, *bounds)
                renamed[old] = new.to_form()
            assignment[key] = source, new
        return assignment


class RegionValue(NamedTuple, Generic[T]):
    """A region of positive measure, and the value computed on it."""

    region: Region
    value: T


def enumerate_regions(
    compute: Callable[[Region], T], depth: int, serials: Iterator[int], fixed: SourceAssignment
) -> list[RegionValue[T]]:
    """Run `compute` on regions that cover, up to a null set, all values of the sources that are not `fixed`."""
    leaves: list[RegionValue[T]] = []
    pending: list[SourceAssignment] = [{}]
    while pending:
        region = Region(pending.pop(), fixed, depth, serials, pending)
        consume_budget(3)
        try:
            leaves.append(RegionValue(region, compute(region)))
        except RegionSplitError as split:
            if not any(variable is split.variable for _, variable in region.list_variables()):
                raise
            consume_budget(20)
            pending += reversed(region.split_at(split.variable, split.point))
    return leaves


def integrate_regions(leaves: Sequence[RegionValue[Value]]) -> Value:
    result = ZERO
    for region, value in leaves:
        if variables := region.list_variables():
            value = map_entries(lambda x: _integrate_scalar(x, variables), value)  # noqa: B023
        value = multiply(region.get_weight(), value)
        result = value if result is ZERO else add(result, value)
    return result


def _integrate_scalar(f: Scalar, variables: list[tuple[IntervalSource, FormVariable]]) -> Scalar:
    if type(f) is not Dual:
        return _integrate_iterated(f, variables)
    improper = any(x.low is None or x.high is None for _, x in variables)
    if (
        improper
        and not get_terms(list_components(f)[0])
        and not all(_is_polynomial(part, variables) for part in list_components(f))
    ):
        raise InconclusiveError(Message("unsupported-derivative-value", operand="an improper integral of 0"))
    try:
        return map_components(lambda part: _integrate_iterated(part, variables), f)
    except UndefinedTermError as error:
        raise InconclusiveError(Message("undefined-under-derivative", cause=error.message)) from None


def _integrate_iterated(f: Scalar, variables: list[tuple[IntervalSource, FormVariable]]) -> Scalar:
    if len(variables) == 1 or _is_polynomial(f, variables):
        for source, x in reversed(variables):
            f = source.integrate_form(f, x)
        return f
    # Integrate term by term: cancellation in an inner integral could hide the divergence of an outer one.
    result = ZERO
    for monomial, c in collect_by_variables(f, frozenset(x for _, x in variables)).items():
        part = build_product(monomial)
        for index, (source, x) in reversed(list(enumerate(variables))):
            try:
                inner = source.integrate_form(part, x)
            except UndefinedTermError as error:
                raise InconclusiveError(Message("undefined-integrand-term", cause=error.message)) from None
            if not get_terms(inner) and not _is_polynomial(part, variables[:index]):
                raise InconclusiveError(Message("undecided-absolute-convergence"))
            part = inner
        result = result + c * part
    return result


def _is_polynomial(f: Scalar, variables: list[tuple[IntervalSource, FormVariable]]) -> bool:
    return all(get_coefficients(f, x) is not None for _, x in variables)
