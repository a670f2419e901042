"""Exact evaluation on the data of a worked example: symbol values, a joint table or stated moments."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeVar

from flint import fmpq

from derive.errors import DeriveError
from derive.evaluation.domains import get_kind_domain
from derive.evaluation.errors import (
    EvaluationError,
    InconclusiveError,
    NestedBudget,
    UndefinedTermError,
    isolate_budget,
)
from derive.evaluation.moments import MomentSystem
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.conversion import reject_variable, value_to_term
from derive.evaluation.numbers.forms import ZERO, FormVariable, Scalar, format_scalar, to_rational
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.numbers.signs import RegionSplitError, is_zero, list_interval_variables
from derive.evaluation.regions import FiniteSource
from derive.evaluation.scope import EvaluationScope, Indices, Model
from derive.evaluation.statements import is_true
from derive.limits import DATA_BUDGET
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import Property, Relation, Statement, split_quantifier
from derive.terms.substitution import is_random

T = TypeVar("T")
Values = Mapping[t.Symbol, Any]


class DataModel(Model):
    """A value is a number, a closed term, or nested lists of them: a vector, the rows of a matrix, or a family.

    Sizes are inferred from lengths. A real symbol with no value stays a variable. Failures raise `DeriveError`.
    """

    def __init__(
        self, values: Values | None = None, table: Sequence[tuple[Any, Values]] = (), moments: Sequence[Relation] = ()
    ) -> None:
        if table and moments:
            raise DeriveError(Message("table-with-moments"))
        self._values, self._rows = dict(values or {}), [row for _, row in table]
        self._sizes: dict[tuple[t.Symbol, Indices], int] = {}
        self._free_variables: dict[t.Symbol, FormVariable] = {}
        self._moments = MomentSystem() if moments else None
        self._scope = EvaluationScope.from_model(self)
        self._table = self._run_evaluation(
            lambda scope: self._build_table([probability for probability, _ in table], moments, scope)
        )
        self._scope = EvaluationScope.from_model(self)

    def evaluate_term(self, term: t.Term) -> t.Term:
        """Return the exact value of `term`, in lowest terms."""
        return self._run_evaluation(
            lambda scope: value_to_term(self._evaluate_exact(term, scope), self._get_variable_term)
        )

    def check_statement(self, statement: Statement) -> bool:
        """Return whether `statement` is true. An equation with free variables must be an identity in them."""

        def decide_statement(scope: EvaluationScope) -> bool:
            body = split_quantifier(statement)[1]
            is_equation = isinstance(body, Relation) and body.sign == "="
            if self._moments and not is_equation and (is_random(body) or not isinstance(body, Relation | Property)):
                raise InconclusiveError(Message("undecidable-from-moments", statement=statement))
            if not (is_satisfied := is_true(statement, scope)) and self._moments and self._moments.undetermined:
                raise InconclusiveError(Message("undetermined-moment", moment=self._moments.undetermined[0]))
            return is_satisfied

        return self._run_evaluation(decide_statement)

    def has_moment_model(self) -> bool:
        """Return whether the moment matrix proves that some distribution has the moments. False is inconclusive."""
        return self._moments is not None and self._moments.is_realizable

    def lookup_symbol(self, symbol: t.Symbol, indices: Indices, scope: EvaluationScope) -> Value:
        if symbol in self._values:
            raw_value = self._values[symbol]
        elif is_random(symbol) and self._moments:
            name, (height, width) = symbol[indices] if indices else symbol, scope.evaluate_shape(symbol.shape)
            names = [name[i + 1, j + 1] if symbol.shape else name for i in range(height) for j in range(width)]
            return m.build_matrix(height, width, [self._moments.get_variable(entry, scope) for entry in names])
        elif is_random(symbol) and self._rows and symbol in (row := self._rows[scope.region.get_outcome(self._table)]):
            raw_value = row[symbol]
        elif (symbol, indices) in self._sizes:
            return fmpq(self._sizes[symbol, indices])
        elif symbol == t.Symbol(symbol.name):
            rank = len(self._free_variables)
            return self._free_variables.setdefault(symbol, FormVariable.from_interval(f"x{rank}", rank)).to_form()
        else:
            raise InconclusiveError(Message("missing-symbol-value", name=symbol.name))
        for index_range, index in zip(symbol.ranges, indices, strict=True):
            low, high = scope.evaluate_bounds(index_range)
            if low is None or not _is_list(raw_value) or len(raw_value) != (high or 0) - low + 1:
                raise UndefinedTermError(
                    Message("missing-member-values", name=symbol.name, index=index_range.index.name)
                )
            raw_value = raw_value[index - low]
        return self._convert_value(symbol, raw_value, scope)

    def apply_function(self, function: t.Symbol, arguments: list[Value], scope: EvaluationScope) -> Scalar:
        raise InconclusiveError(Message("undefined-function-value", name=function.name))

    def _convert_value(self, symbol: t.Symbol, raw_value: Any, scope: EvaluationScope) -> Value:
        if symbol.kind is t.Kind.EVENT:
            if not isinstance(raw_value, bool):
                raise UndefinedTermError(Message("nonboolean-event-value", name=symbol.name))
            return raw_value
        if _is_list(raw_value):
            rows = [[_to_scalar(x, scope) for x in (row if _is_list(row) else [row])] for row in raw_value]
            if len({len(row) for row in rows}) != 1 or not rows[0]:
                raise UndefinedTermError(Message("ragged-value-rows", name=symbol.name))
            value = m.from_rows(rows)
        else:
            value = scope.evaluate_term(raw_value) if isinstance(raw_value, t.Term) else _to_scalar(raw_value, scope)
        if m.get_shape(value) != (expected := scope.evaluate_shape(symbol.shape)):
            raise UndefinedTermError(
                Message(
                    "value-shape-mismatch",
                    name=symbol.name,
                    expected="{} by {}".format(*expected),
                    actual="{} by {}".format(*m.get_shape(value)),
                )
            )
        if not all(map(get_kind_domain(symbol.kind).contains_value, m.get_entries(value))):
            raise UndefinedTermError(Message("value-outside-domain", name=symbol.name, kind=symbol.kind))
        return value

    def _build_table(
        self, probabilities: list[Any], moments: Sequence[Relation], scope: EvaluationScope
    ) -> FiniteSource:
        for row in (self._values, *self._rows[:1]):
            for symbol, raw_value in row.items():
                self._infer_sizes(symbol, symbol.ranges, raw_value, scope)
        if self._moments:
            self._moments.solve_equations(moments, scope)
        table = FiniteSource("table", [_to_scalar(probability, scope) for probability in probabilities])
        if probabilities and not is_zero((total := sum(table.probabilities, ZERO)) - 1):
            raise UndefinedTermError(Message("invalid-probability-sum", total=format_scalar(total)))
        return table

    def _infer_sizes(
        self, symbol: t.Symbol, ranges: tuple[t.Range, ...], raw_value: Any, scope: EvaluationScope
    ) -> None:
        if isinstance(raw_value, t.Blocks):
            raw_value = raw_value.rows
        if not _is_list(raw_value) or not len(raw_value):
            return
        if ranges:
            low = scope.evaluate_integer(ranges[0].low)
            self._infer_size(ranges[0].high, low + len(raw_value) - 1, scope)
            for index, member in enumerate(raw_value, low) if len(ranges) > 1 or symbol.shape else ():
                self._infer_sizes(symbol, ranges[1:], member, scope.with_bindings({ranges[0].index: fmpq(index)}))
        elif symbol.shape:
            self._infer_size(symbol.shape[0], len(raw_value), scope)
            self._infer_size(symbol.shape[1], len(raw_value[0]) if _is_list(raw_value[0]) else 1, scope)

    def _infer_size(self, size: t.Term, length: int, scope: EvaluationScope) -> None:
        match size:
            case t.Symbol():
                self._sizes.setdefault((size, ()), length)
            case t.Member(t.Symbol() as family, indices):
                self._sizes.setdefault((family, tuple(map(scope.evaluate_integer, indices))), length)
            case t.Add((unknown, offset)) if not offset.free_symbols():
                self._infer_size(unknown, length - scope.evaluate_integer(offset), scope)

    def _evaluate_exact(self, term: t.Term, scope: EvaluationScope) -> Value:
        first, *others = [leaf.value for leaf in scope.evaluate_outcomes(term)]
        if type(first) is bool:
            raise InconclusiveError(Message("nonnumeric-value", term=term))
        if any(self._moments or not m.is_zero_matrix(m.subtract(first, other)) for other in others):
            raise InconclusiveError(Message("random-value", term=term))
        variables = [x for entry in m.get_entries(first) for x in list_interval_variables(entry)]
        for name in list(map(self._get_variable_term, variables)):
            if isinstance(name, t.Expectation):
                raise InconclusiveError(Message("undetermined-moment", moment=name))
        return first

    def _get_variable_term(self, variable: FormVariable) -> t.Term:
        names: dict[FormVariable, t.Term] = {x: symbol for symbol, x in self._free_variables.items()}
        name = (names | (self._moments.names if self._moments else {})).get(variable)
        return reject_variable(variable) if name is None else name

    @isolate_budget
    def _run_evaluation(self, compute: Callable[[EvaluationScope], T]) -> T:
        if self._moments:
            self._moments.undetermined.clear()
            self._scope = EvaluationScope.from_model(self)
        with NestedBudget(DATA_BUDGET):
            try:
                return compute(self._scope)
            except RegionSplitError as split:
                raise DeriveError(
                    Message("missing-symbol-value", name=self._get_variable_term(split.variable))
                ) from None
            except EvaluationError as error:
                raise DeriveError(error.message) from None


def _is_list(raw_value: Any) -> bool:
    return isinstance(raw_value, list | tuple)


def _to_scalar(raw_value: Any, scope: EvaluationScope) -> Scalar:
    if isinstance(raw_value, int | Fraction) and not isinstance(raw_value, bool):
        return to_rational(raw_value)
    if not isinstance(raw_value, t.Term):
        raise UndefinedTermError(Message("inexact-data-value", value=repr(raw_value)))
    return scope.evaluate_scalar(raw_value)
