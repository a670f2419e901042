"""Expectations computed from stated moments, and a sufficient test that some distribution has those moments."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from flint import fmpq

from derive.evaluation.errors import NONPOLYNOMIAL_MOMENT, InconclusiveError, UndefinedTermError
from derive.evaluation.numbers import elementary
from derive.evaluation.numbers.forms import (
    ZERO,
    FormVariable,
    Scalar,
    UnknownVariable,
    clear_denominators,
    collect_by_variables,
    get_coefficients,
    get_variables,
)
from derive.evaluation.numbers.matrices import get_entries
from derive.evaluation.numbers.signs import is_zero, list_interval_variables
from derive.evaluation.probability import evaluate_difference
from derive.evaluation.regions import IntervalSource
from derive.evaluation.scope import EvaluationScope
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import Relation

Powers = tuple[tuple[t.Term, int], ...]


class MomentSystem:
    """Stated moment equations, solved with the arithmetic of `numbers`: each moment is a variable of a form."""

    def __init__(self) -> None:
        self.names: dict[FormVariable, t.Term] = {}  # the term of each random variable and undetermined moment
        self.undetermined: list[t.Term] = []  # the undetermined moments accessed since the caller cleared it
        self.is_realizable = False  # some distribution provably has the stated moments
        self._order: dict[t.Term, int] = {}
        self._moments: dict[Powers, Scalar] = {}
        self._degrees: dict[FormVariable, int] = {}
        self._variable_type: type[FormVariable] = UnknownVariable

    def solve_equations(self, equations: Sequence[Relation], scope: EvaluationScope) -> None:
        """Solve each of `equations` for its moment of highest degree."""
        pending = []
        for equation in equations:
            leaves = scope.map_outcomes(lambda s: evaluate_difference(equation, s))  # noqa: B023
            if equation.sign != "=" or any(list_interval_variables(x) for x in get_entries(leaves[0].value)):
                raise InconclusiveError(Message("invalid-moment-equation", equation=equation))
            pending += get_entries(leaves[0].value)
        while pending := [
            residual
            for residual in map(clear_denominators, pending)
            if get_variables(residual) or not is_zero(residual)
        ]:
            if not all(map(get_variables, pending)):
                raise UndefinedTermError(Message("contradictory-moments"))
            solved = self._solve_for_one_moment(pending)
            pending = [elementary.substitute_variables(residual, solved) for residual in pending]
            self._substitute_values(solved)
        self._variable_type = FormVariable  # from here on, division by a moment requires it to be non-zero
        self._substitute_values(
            {unknown: self._create_unknown(self.names[unknown]).to_form() for unknown in list(self._degrees)}
        )
        self.is_realizable = self._has_semidefinite_matrix()

    def _has_semidefinite_matrix(self) -> bool:
        """Return whether the moment matrix is positive semidefinite, with 0 for each undetermined moment.

        The test is sufficient for moments of degree at most 2, and for those of one variable (Curto and Fialkow, 1991).
        """
        values: dict[frozenset[tuple[t.Term, int]], fmpq] = {frozenset(): fmpq(1)}
        for powers, moment in self._moments.items():
            value = elementary.substitute_variables(moment, dict.fromkeys(get_variables(moment), ZERO))
            if type(value) is not fmpq:
                return False
            values[frozenset(powers)] = value
        variables = list(self._order)
        degree = max(sum(power for _, power in powers) for powers in values)
        if any(
            symbol.random and symbol.kind is not t.Kind.REAL for term in variables for symbol in term.free_symbols()
        ):
            return False

        def get_moment(factors: list[t.Term]) -> fmpq:
            return values.get(frozenset(Counter(factors).items()), fmpq(0))

        if len(variables) == 1:
            sequence = [get_moment(variables * power) for power in range(degree + 1)]
            return _is_semidefinite([sequence[start:] for start in range(degree // 2 + 1)])
        monomials: list[list[t.Term]] = [[], *([variable] for variable in variables)]
        return degree <= 2 and _is_semidefinite(
            [[get_moment(row + column) for column in monomials] for row in monomials]
        )

    def get_variable(self, term: t.Term, scope: EvaluationScope) -> Scalar:
        if scope.region.fixed:
            raise InconclusiveError(Message("undetermined-moment", moment="a conditional expectation"))
        self._order.setdefault(term, len(self._order))
        x = scope.region.get_point(_MomentSource(term, self))
        self.names.update(dict.fromkeys(get_variables(x), term))
        return x

    def compute_mean(self, f: Scalar) -> Scalar:
        result = ZERO
        random = frozenset(x for x in get_variables(f) if self.names.get(x) in self._order)
        for monomial, c in collect_by_variables(f, random).items():
            if not all(isinstance(x, FormVariable) and isinstance(power, int) and power > 0 for x, power in monomial):
                raise InconclusiveError(NONPOLYNOMIAL_MOMENT)
            powers = [(self.names[x], int(power)) for x, power in monomial if isinstance(x, FormVariable)]
            result += (
                c * self._get_moment(tuple(sorted(powers, key=lambda factor: self._order[factor[0]]))) if powers else c
            )
        return result

    def _get_moment(self, powers: Powers) -> Scalar:
        if powers not in self._moments:
            factors = tuple([x if power == 1 else x**power for x, power in powers])
            variable = self._create_unknown(t.Expectation(t.Mul(factors) if len(factors) > 1 else factors[0]))
            self._moments[powers], self._degrees[variable] = variable.to_form(), sum(power for _, power in powers)
        self.undetermined += [self.names[x] for x in list_interval_variables(self._moments[powers])]
        return self._moments[powers]

    def _create_unknown(self, name: t.Term) -> FormVariable:
        variable = self._variable_type.from_interval(f"m{len(self.names)}", -1 - len(self.names))
        self.names[variable] = name
        return variable

    def _solve_for_one_moment(self, equations: list[Scalar]) -> dict[FormVariable, Scalar]:
        for equation in sorted(equations, key=lambda candidate: len(get_variables(candidate))):
            for moment in sorted(get_variables(equation), key=lambda x: (-self._degrees[x], x.rank)):
                polynomial = get_coefficients(equation, moment)
                if polynomial and max(polynomial) == 1 and not get_variables(polynomial[1]):
                    return {moment: -polynomial.get(0, ZERO) * elementary.compute_reciprocal(polynomial[1])}
        raise InconclusiveError(Message("unsolvable-moments"))

    def _substitute_values(self, values: dict[FormVariable, Scalar]) -> None:
        self._moments = {
            powers: elementary.substitute_variables(value, values) for powers, value in self._moments.items()
        }


def _is_semidefinite(rows: list[list[fmpq]]) -> bool:
    """Return whether no pivot is negative, and zero pivots occur only in zero rows. `rows` may have extra columns."""
    while rows:
        (pivot, *pivot_row), *remaining_rows = rows
        if pivot < 0 or (pivot == 0 and any(pivot_row)):
            return False
        rows = [
            [entry - first * above / pivot for entry, above in zip(row, pivot_row, strict=False)] if pivot else row
            for first, *row in remaining_rows
        ]
    return True


class _MomentSource(IntervalSource):
    """A variable known only by its moments. Integrating one such source computes the joint mean over all of them."""

    def __init__(self, term: t.Term, moments: MomentSystem) -> None:
        super().__init__(term, None)
        self.moments = moments

    def integrate_form(self, f: Scalar, x: FormVariable) -> Scalar:
        if not self.is_unsplit(x):
            raise InconclusiveError(NONPOLYNOMIAL_MOMENT)
        return self.moments.compute_mean(f)
