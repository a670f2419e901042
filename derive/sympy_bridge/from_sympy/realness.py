"""Whether a proof over the reals also covers SymPy's symbols, which are complex unless they are declared real.

By the identity theorem, an equation between meromorphic functions that holds on an open set of real points holds
at every complex point that is not a pole. Nothing else is extended. Matrices and random variables are real.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any

import sympy

from derive.errors import DeriveError
from derive.sympy_bridge.from_sympy import from_sympy
from derive.sympy_bridge.from_sympy.analyticity import NotAnalyticError, PoleFinder, has_any_symbol
from derive.sympy_bridge.to_sympy import symbol_to_sympy, to_sympy
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import is_scalar
from derive.terms.statements import Distributed, Property, Relation, Statement, quantify_over, split_quantifier


class ComplexExtension:
    """Extends results under `assumptions` to complex values of `symbols`. `is_proved` decides over the reals.

    The real models must be dense among the complex ones. `unsafe_assumptions` are those that may prevent this: all
    that have a complex symbol, except an analytic inequation and an analytic equation that defines a symbol.
    """

    def __init__(
        self,
        symbols: Collection[t.Symbol],
        assumptions: Sequence[Statement],
        adjoints: Collection[Node],
        is_proved: Callable[[Statement], bool],
    ) -> None:
        self.complex_symbols = find_complex_symbols(symbols, assumptions)
        self._pole_finder = PoleFinder(self.complex_symbols, adjoints, is_proved)
        self._is_proved = is_proved
        self._definitions: dict[t.Symbol, t.Term] = {}
        self._nonzero_conditions: list[Statement] = []
        self.unsafe_assumptions: list[Statement] = []

        relevant = [assumption for assumption in assumptions if has_any_symbol(assumption, self.complex_symbols)]
        constraints = [assumption for assumption in relevant if not is_nonzero_condition(assumption)]
        for assumption in relevant:
            try:
                ranges, body = split_quantifier(assumption)
                poles = replace(self._pole_finder, ranges=ranges).find_conditions(*body.get_children())
            except NotAnalyticError:
                self.unsafe_assumptions.append(assumption)
                continue
            if assumption not in constraints:
                self._nonzero_conditions += [assumption, *poles]
            elif definition := self._find_definition(assumption, constraints):
                self._definitions.update([definition])
                self._nonzero_conditions += poles
            else:
                self.unsafe_assumptions.append(assumption)

    def find_side_conditions(self, claim: Relation) -> list[Statement]:
        """Return the further conditions under which `claim` holds at complex points, or raise NotAnalyticError."""
        if claim.sign != "=" and has_any_symbol(claim, self.complex_symbols):
            raise NotAnalyticError(claim)
        side_conditions: list[Statement] = []
        for condition in self._pole_finder.find_conditions(claim):
            if not self._is_implied(condition, [*self._nonzero_conditions, *side_conditions]):
                side_conditions.append(condition)
        return side_conditions

    def _find_definition(self, equation: Statement, constraints: list[Statement]) -> tuple[t.Symbol, t.Term] | None:
        """Return a symbol that is one summand of `equation` and occurs nowhere else in `constraints`, and its value."""
        if not (isinstance(equation, Relation) and equation.sign == "="):
            return None
        summands = [*_list_summands(equation.left, 1), *_list_summands(equation.right, -1)]
        nodes = [*(summand for summand, _ in summands), *(other for other in constraints if other is not equation)]
        for summand, sign in summands:
            occurrence_count = sum(summand in node.free_symbols() for node in nodes)
            if isinstance(summand, t.Symbol) and summand in self.complex_symbols and occurrence_count == 1:
                return summand, summand - sign * (equation.left - equation.right)
        return None

    def _is_implied(self, condition: Statement, hypotheses: list[Statement]) -> bool:
        """Whether each factor of the denominator in `condition` is non-zero at the complex points too."""
        if condition in hypotheses:
            return True
        ranges = split_quantifier(condition)[0]
        indices = [index_range.index for index_range in ranges]
        nonzero_factors = set()
        for hypothesis in hypotheses:
            if set(split_quantifier(hypothesis)[0]) <= set(ranges) and not has_any_symbol(hypothesis, indices):
                for factor in self._factor_condition(hypothesis, indices) or ():
                    # The exponent is a number or a symbol, so `is_nonzero` only reads its declaration.
                    is_power = factor.is_Pow and factor.exp.is_Atom and factor.exp.is_nonzero
                    nonzero_factors |= {factor, factor.base if is_power else factor}
        complex_atoms = [symbol_to_sympy(symbol) for symbol in self.complex_symbols]

        def is_nonzero(factor: Any) -> bool:
            # The proof over the reals has already shown that a factor with no complex symbol is non-zero.
            if not factor.has(*complex_atoms) or isinstance(factor, sympy.exp):
                return True
            return (
                factor in nonzero_factors or -factor in nonzero_factors or (factor.is_Pow and is_nonzero(factor.base))
            )

        factors = self._factor_condition(condition, indices)
        return factors is not None and all(map(is_nonzero, factors))

    def _factor_condition(self, condition: Statement, indices: list[t.Symbol]) -> tuple[Any, ...] | None:
        """Return the SymPy factors of the scalar that `condition` states to be non-zero.

        Return None unless the kernel proves that their product is that scalar.
        """
        ranges, relation = split_quantifier(condition)
        if not (isinstance(relation, Relation) and is_scalar(relation.left - relation.right)):
            return None
        try:
            values = {
                to_sympy(symbol): to_sympy(value)
                for symbol, value in self._definitions.items()
                if not has_any_symbol(value, indices)
            }
            difference = relation.left - relation.right
            has_binder = any(node.get_bound_symbols() for node in difference.walk()) or difference.has(t.Derivative)
            product = sympy.factor(to_sympy(difference).xreplace({} if has_binder else values))
            identity = Relation("=", difference, from_sympy(product, like=[condition, *self._definitions.values()]))
        except (DeriveError, sympy.PolynomialError):
            return None
        return tuple(sympy.Mul.make_args(product)) if self._is_proved(quantify_over(identity, ranges)) else None


def find_complex_symbols(symbols: Collection[t.Symbol], assumptions: Sequence[Statement]) -> frozenset[t.Symbol]:
    """Return the `symbols` that `assumptions` do not make real."""
    remaining = frozenset(symbols)
    while real_symbols := {
        term for assumption in assumptions for term in list_real_operands(assumption, remaining) if term in remaining
    }:
        remaining -= real_symbols
    return remaining


def list_real_operands(assumption: Statement, complex_symbols: Collection[t.Symbol]) -> list[t.Term]:
    """Return the operands that are real wherever `assumption` holds. SymPy orders only real numbers."""
    match assumption:
        case Distributed(_, _, parameters):
            return list(parameters)
        case Relation("=", left, right):
            sides = ((left, right), (right, left))
            return [side for side, other in sides if not has_any_symbol(other, complex_symbols)]
        case Relation(sign, left, right) if sign != "!=":
            return [left, right]
    return []


def is_nonzero_condition(statement: Statement) -> bool:
    """Whether `statement` says that a value or a determinant is not zero."""
    match split_quantifier(statement)[1]:
        case Relation("!=") | Property("invertible"):
            return True
    return False


def _list_summands(term: t.Term, sign: int) -> list[tuple[t.Term, int]]:
    match term:
        case t.Add(terms):
            return [summand for operand in terms for summand in _list_summands(operand, sign)]
        case t.Neg(body):
            return _list_summands(body, -sign)
    return [(term, sign)]
