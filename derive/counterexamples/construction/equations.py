"""An exact solver for one solution of a system, by elimination, root finding and fixing unknowns at their guesses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import islice

from flint import fmpq

from derive.counterexamples.construction.profiles import choose_by_hash
from derive.evaluation.domains import REALS, ValueDomain
from derive.evaluation.errors import EvaluationBudgetError, EvaluationError, consume_budget
from derive.evaluation.numbers import elementary
from derive.evaluation.numbers.enclosures import is_real
from derive.evaluation.numbers.forms import (
    ONE,
    ZERO,
    FormVariable,
    Monomial,
    Scalar,
    UnknownVariable,
    build_product,
    clear_denominators,
    collect_by_variables,
    get_coefficients,
    get_variables,
    normalize_exponent,
    sum_forms,
    to_rational,
)
from derive.evaluation.numbers.signs import find_real_roots, get_sign, is_zero, list_interval_variables

Solution = dict[FormVariable, Scalar]
_SCALE_FACTORS = (ONE, fmpq(1, 4), ZERO, fmpq(1, 32))
_MIN_FIXED_UNKNOWNS = 2


def solve_equations(
    equations: Sequence[Scalar], domains: Mapping[UnknownVariable, ValueDomain], seed: int
) -> Solution | None:
    """Return values of the unknowns in `domains` that make all `equations` identically 0, or None."""
    equations = [
        part
        for equation in equations
        for part in collect_by_variables(equation, frozenset(list_interval_variables(equation))).values()
    ]
    is_linear = all(
        _is_linear(monomial)
        for equation in equations
        for monomial in collect_by_variables(equation, get_variables(equation))
    )
    is_simple = is_linear and all(domain is REALS for domain in domains.values())
    if not is_linear and seed % 2 and (means := _fix_at_mean(equations)):
        guesses = {unknown: means.get(unknown, unknown.guess) for unknown in domains}
        if all(domain.contains_value(guesses[unknown]) for unknown, domain in domains.items()):
            reduced = [elementary.substitute_variables(equation, means) for equation in equations]
            if (solution := _EquationSolver(domains, guesses, seed).solve_system(reduced)) is not None:
                return solution
    for attempt, scale in enumerate(_SCALE_FACTORS[:1] if is_simple else _SCALE_FACTORS):
        defaults = {
            u: u.guess * scale if domain.contains_value(u.guess * scale) else u.guess for u, domain in domains.items()
        }
        stationary = (
            [derivative for equation in equations for derivative in _compute_gradient(equation)]
            if attempt == 1 and not is_linear
            else []
        )
        for system in [equations, [*equations, *stationary]][: 1 + bool(stationary)]:
            if (solution := _EquationSolver(domains, defaults, seed + attempt).solve_system(system)) is not None:
                return solution
    return None


def _fix_at_mean(equations: Sequence[Scalar]) -> Solution:
    """If an equation gives the sum of many unknowns, return their mean for all but one unknown per equation.

    Arbitrary values would exceed a prescribed sum of squares, which is smallest at the mean.
    """
    for equation in equations:
        if len(unknowns := _list_unknowns(equation)) >= len(equations) + _MIN_FIXED_UNKNOWNS:
            terms = dict(collect_by_variables(equation, get_variables(equation)))
            constant = terms.pop((), ZERO)
            if all(map(_is_linear, terms)) and len(weights := set(terms.values())) == 1:
                mean = -constant * elementary.compute_reciprocal(weights.pop() * len(unknowns))
                return dict.fromkeys(unknowns[len(equations) :], mean)
    return {}


class _EquationSolver:
    def __init__(
        self, domains: Mapping[UnknownVariable, ValueDomain], defaults: Mapping[UnknownVariable, Scalar], seed: int
    ) -> None:
        self.domains, self.defaults, self.seed = domains, defaults, seed

    def solve_system(self, equations: Sequence[Scalar]) -> Solution | None:
        try:
            equations = [clear_denominators(equation) for equation in equations]
            if not all(is_zero(equation) for equation in equations if not get_variables(equation)):
                return None
            equations = sorted(filter(get_variables, equations), key=lambda equation: len(get_variables(equation)))
            if not equations:
                return dict(self.defaults.items())
            for unknown, value in self._generate_assignments(equations):
                if get_variables(value) or self.domains[unknown].contains_value(value):
                    solution = self.solve_system(
                        [elementary.substitute_variables(equation, {unknown: value}) for equation in equations]
                    )
                    if solution is not None:
                        solution[unknown] = elementary.substitute_variables(value, solution)
                        if is_real(solution[unknown]) and self.domains[unknown].contains_value(solution[unknown]):
                            return solution
        except EvaluationBudgetError:
            raise
        except EvaluationError:
            pass
        return None

    def _generate_assignments(self, equations: list[Scalar]) -> Iterator[tuple[UnknownVariable, Scalar]]:
        """Yield candidate values for one unknown, in terms of the others."""
        consume_budget(4 * len(equations))
        collected = []
        for equation in equations:
            collected.append(parts := collect_by_variables(equation, get_variables(equation)))
            if all(map(_is_linear, parts)):
                options = [u for u in _list_unknowns(equation) if get_sign(parts[(u, 1),])]
                unknown = min(
                    options or _list_unknowns(equation), key=lambda u: self._get_pivot_cost(u, parts[(u, 1),])
                )
                yield (
                    unknown,
                    unknown.to_form() - equation * elementary.compute_reciprocal(parts[(unknown, 1),])
                    if options
                    else ZERO,
                )
                return
        unknown, *others = _list_unknowns(equations[0])
        if not others:
            yield from ((unknown, root) for root in self._solve_univariate(equations[0], unknown))
            return
        nonlinear_counts = Counter(
            u for monomial in collected[0] if not _is_linear(monomial) for a, _ in monomial for u in a.variables
        )
        unknown = max(_list_unknowns(equations[0]), key=lambda u: nonlinear_counts[u])
        yield unknown, self.defaults[unknown]
        if len(equations) == 2 and len({*_list_unknowns(equations[0]), *_list_unknowns(equations[1])}) == 2:
            yield from islice(_generate_eliminations(equations), 1)

    def _get_pivot_cost(self, unknown: UnknownVariable, coefficient: Scalar) -> tuple[bool, bool, int]:
        is_simple = type(coefficient) is fmpq and abs(coefficient) == 1
        return self.domains[unknown] is not REALS, not is_simple, choose_by_hash(range(64), self.seed, unknown)

    def _solve_univariate(self, equation: Scalar, unknown: UnknownVariable) -> list[Scalar]:
        parts = collect_by_variables(equation, unknown.variables)
        atoms = {atom for monomial in parts for atom, _ in monomial}
        exponents = [monomial[0][1] if monomial else 0 for monomial in parts]
        if len(atoms) != 1:
            common = [factor for factor in next(iter(parts)) if all(factor in monomial for monomial in parts)]
            if not (nonzero := [(atom, -exponent) for atom, exponent in common if atom.positive]):
                return []
            return self._solve_univariate(equation * build_product(nonzero), unknown)
        # The equation is a polynomial in one atom, or in a root of that atom.
        [atom], step = atoms, reduce(fmpq.gcd, [abs(to_rational(power)) for power in exponents])
        step = ONE if atom == unknown and step.q == 1 else step
        lowest = min(0, *exponents)
        solutions = find_real_roots(
            {int(to_rational(e - lowest) / step): c for e, c in zip(exponents, parts.values(), strict=True)}
        )
        if atom == unknown and step == 1:
            solutions = [root for root in solutions if not lowest or get_sign(root)]
            return solutions[:: choose_by_hash((1, 1, -1), self.seed, unknown)]
        if atom == unknown:
            return [
                elementary.raise_to_power(root, normalize_exponent(1 / step))
                for root in solutions
                if get_sign(root) >= 0
            ]
        exponent = normalize_exponent(step)
        points = [
            elementary.find_preimage(atom, exponent, root)
            for root in solutions
            if atom.function == "log" or get_sign(root) > 0
        ]
        return [
            r
            for point in points
            if point is not None
            for r in self._solve_univariate(clear_denominators(atom.arguments[0] - point), unknown)
        ]


def _generate_eliminations(equations: Sequence[Scalar]) -> Iterator[tuple[UnknownVariable, Scalar]]:
    """Yield each unknown in which one of `equations` is linear, with its solution in terms of the others."""
    for equation in equations:
        for unknown in _list_unknowns(equation):
            if (polynomial := get_coefficients(equation, unknown)) and max(polynomial) == 1:
                yield unknown, -polynomial.get(0, ZERO) * elementary.compute_reciprocal(polynomial[1])


def _list_unknowns(equation: Scalar) -> list[UnknownVariable]:
    return sorted([u for u in get_variables(equation) if isinstance(u, UnknownVariable)], key=lambda u: u.rank)


def _is_linear(monomial: Monomial) -> bool:
    return not monomial or (len(monomial) == 1 and monomial[0][1] == 1 and isinstance(monomial[0][0], UnknownVariable))


def _compute_gradient(equation: Scalar) -> Iterator[Scalar]:
    """Yield the partial derivatives of `equation` in its quadratic unknowns. They vanish with a sum of squares."""
    for unknown in _list_unknowns(equation):
        if (polynomial := get_coefficients(equation, unknown)) and max(polynomial) == 2:
            yield sum_forms([polynomial.get(1, ZERO), polynomial[2] * unknown.to_form() * 2])
