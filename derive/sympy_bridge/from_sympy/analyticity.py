"""Whether a term is a meromorphic function of the symbols that may be complex, and where its poles are."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node
from derive.terms.shapes import is_scalar
from derive.terms.statements import Property, Relation, Statement, quantify_over

_POLYNOMIAL_OPERATIONS = (
    Relation | t.Add | t.Neg | t.Mul | t.Bracket | t.Transpose | t.Trace | t.Det | t.Diagonal | t.Blocks | t.Derivative
)


class NotAnalyticError(DeriveError):
    """A term is not known to be meromorphic in the complex symbols."""

    def __init__(self, term: Node) -> None:
        super().__init__(Message("term-not-analytic", term=term))


def has_any_symbol(node: Node, symbols: Collection[t.Symbol]) -> bool:
    return any(symbol in symbols for symbol in node.free_symbols())


@dataclass(frozen=True)
class PoleFinder:
    """An allowlist of the operations that keep a term meromorphic in `complex_symbols`.

    An integral, a series or an expectation may converge for all real values and diverge for complex ones. It is
    accepted if its body is a polynomial in subterms that do not depend on `limit_variables`: convergence for real
    values then gives convergence of each coefficient.
    """

    complex_symbols: frozenset[t.Symbol]
    adjoints: Collection[Node]  # transposes that also conjugate
    is_proved: Callable[[Statement], bool]
    ranges: tuple[t.Range, ...] = ()  # of the enclosing finite sums and products
    limit_variables: frozenset[t.Symbol] = frozenset()  # of the enclosing integrals, series and expectations

    def find_conditions(self, *terms: Node) -> list[Statement]:
        """Return conditions that exclude the poles of `terms`, or raise NotAnalyticError."""
        return [condition for term in terms if self._is_complex(term) for condition in self._visit_term(term)]

    def _visit_term(self, term: Node) -> list[Statement]:
        match term:
            case t.Symbol():
                return []
            case t.Member(t.Symbol(), indices) | t.Entry(_, indices) if not self._is_complex(*indices):
                return self.find_conditions(term.get_children()[0])
            case t.Apply(t.Symbol(), arguments) if not (self._is_complex(*arguments) and self._is_varying(term)):
                return self.find_conditions(*arguments)
            case t.Div(numerator, denominator):
                return [*self.find_conditions(numerator, denominator), *self._require_invertible(denominator)]
            case t.Pow(base, exponent):
                return self._visit_power(term, base, exponent)
            case t.Call(name, (argument,)) if not self._is_varying(term):
                if FUNCTIONS[name].is_entire:
                    return self.find_conditions(argument)
                if build_denominator := FUNCTIONS[name].denominator:
                    return [*self.find_conditions(argument), *self._require_invertible(build_denominator(argument))]
            case t.BigOperator() if not self._is_complex(*term.get_unscoped_children()):
                return self._visit_big_operator(term)
            case t.Integral():
                return self._visit_integral(term)
            case t.Expectation() | t.Variance() | t.Covariance() if not self._is_complex(*term.given):
                random_symbols = {symbol for symbol in term.free_symbols() if symbol.random}
                finder = replace(self, limit_variables=self.limit_variables | random_symbols)
                return finder.find_conditions(*term.get_children())
            case _ if isinstance(term, _POLYNOMIAL_OPERATIONS) and term not in self.adjoints:
                return self.find_conditions(*term.get_children())
        raise NotAnalyticError(term)

    def _visit_power(self, power: t.Term, base: t.Term, exponent: t.Term) -> list[Statement]:
        if self._is_complex(exponent):
            if not (self._is_complex(base) or self._is_varying(power)) and self._is_proved_in_ranges(base > 0):
                return self.find_conditions(exponent)
        elif is_integer_term(exponent) and not self._is_varying(exponent):
            is_polynomial = isinstance(exponent, t.Number) or self._is_proved_in_ranges(exponent >= 0)
            return [*self.find_conditions(base), *([] if is_polynomial else self._require_invertible(base))]
        raise NotAnalyticError(power)

    def _visit_big_operator(self, term: t.BigOperator) -> list[Statement]:
        index, bounds = term.range.index, term.get_unscoped_children()
        if not (_has_infinity(*bounds) or self._is_varying(*bounds)):
            return replace(self, ranges=(*self.ranges, term.range)).find_conditions(term.body)
        if isinstance(term, t.Product):
            raise NotAnalyticError(term)
        return replace(self, limit_variables=self.limit_variables | {index}).find_conditions(term.body)

    def _visit_integral(self, integral: t.Integral) -> list[Statement]:
        variable, bounds = integral.variable, integral.get_unscoped_children()
        if not (_has_infinity(*bounds) or self._is_varying(integral) or integral.body.has(t.Apply)):
            # An integrand that is entire in `variable` has one finite integral along every path between the bounds.
            with suppress(NotAnalyticError):
                finder = replace(self, complex_symbols=self.complex_symbols | {variable})
                conditions = finder.find_conditions(integral.body)
                if not any(variable in condition.free_symbols() for condition in conditions):
                    return [*conditions, *self.find_conditions(*bounds)]

        if self._is_complex(*bounds):
            raise NotAnalyticError(integral)
        return replace(
            self, complex_symbols=self.complex_symbols - {variable}, limit_variables=self.limit_variables | {variable}
        ).find_conditions(integral.body)

    def _require_invertible(self, term: t.Term) -> list[Statement]:
        if not self._is_complex(term):
            return []
        if self._is_varying(term):
            raise NotAnalyticError(term)
        condition = Relation("!=", term, t.ZERO) if is_scalar(term) else Property("invertible", term)
        has_index = has_any_symbol(term, [index_range.index for index_range in self.ranges])
        return [quantify_over(condition, self.ranges if has_index else ())]

    def _is_proved_in_ranges(self, statement: Statement) -> bool:
        return self.is_proved(quantify_over(statement, self.ranges))

    def _is_complex(self, *terms: Node) -> bool:
        return any(has_any_symbol(term, self.complex_symbols) for term in terms)

    def _is_varying(self, *terms: Node) -> bool:
        return any(has_any_symbol(term, self.limit_variables) for term in terms)


def is_integer_term(term: t.Term) -> bool:
    """Whether `term` is a polynomial in integer symbols with integer coefficients."""
    match term:
        case t.Number(value):
            return value.denominator == 1
        case t.Symbol(kind=kind) | t.Member(t.Symbol(kind=kind)):
            return kind in (t.Kind.INTEGER, t.Kind.COUNT)
        case t.Add(operands) | t.Mul(operands):
            return all(map(is_integer_term, operands))
        case t.Neg(operand) | t.Pow(operand, t.Number(int())):
            return is_integer_term(operand)
    return False


def _has_infinity(*terms: Node) -> bool:
    return any(t.INFINITY in term.walk() for term in terms)
