"""Worked examples: exact data, and the values to compute from them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from derive.dsl.module import ModuleLocation, ProofItem, as_text, get_caller_location
from derive.dsl.theorem import Citation, as_citations
from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.dependencies import find_ambiguous_dependency
from derive.terms.names import as_symbols
from derive.terms.node import Node
from derive.terms.statements import Relation, Statement
from derive.terms.substitution import MOMENT_TYPES, is_random
from derive.terms.tree import ZERO, Add, Expectation, Mul, Number, Symbol, Term, as_term

if TYPE_CHECKING:
    from derive.counterexamples import DataModel

SamplePoint = tuple[Term, dict[Symbol, Term]]  # a probability, and the value of each random variable


@dataclass(frozen=True)
class JointTable:
    """`cells[i][j]` is the probability that `variables[0]` is `rows[i]` and `variables[1]` is `columns[j]`."""

    variables: tuple[Symbol, ...]
    rows: tuple[Term, ...]
    columns: tuple[Term, ...]
    cells: tuple[tuple[Term, ...], ...]

    def get_points(self) -> list[SamplePoint]:
        return [
            (cell, dict(zip(self.variables, (row, column), strict=True)))
            for row, cells in zip(self.rows, self.cells, strict=True)
            for column, cell in zip(self.columns, cells, strict=True)
        ]


@dataclass(frozen=True)
class SampleData:
    """The uniform distribution on `rows`, each of which has a value for each of the `variables`."""

    variables: tuple[Symbol, ...]
    rows: tuple[tuple[Term, ...], ...]

    def get_points(self) -> list[SamplePoint]:
        probability = as_term(Fraction(1, len(self.rows)))
        return [(probability, dict(zip(self.variables, row, strict=True))) for row in self.rows]


@dataclass(frozen=True)
class MomentData:
    """Stated moments and nothing else: no distribution is assumed."""

    equations: tuple[Relation, ...]


@dataclass(frozen=True)
class ConstantData:
    """Values of constants. Each is a term, or a list of them or of such lists for a vector, matrix or family."""

    values: dict[Symbol, Any] = field(hash=False)


def joint_table(rows: Mapping[Any, Sequence[Any]], columns: Mapping[Any, Sequence[Any]], cells: Any) -> JointTable:
    """`joint_table({X: [1, 2]}, {Y: [0, 1]}, [[0.1, 0.2], [0.3, 0.4]])`."""
    if not all(isinstance(side, Mapping) and len(side) == 1 for side in (rows, columns)):
        raise DeriveError(Message("invalid-table-axes"))
    row_values, column_values = (tuple(map(as_term, values)) for side in (rows, columns) for values in side.values())
    table = _to_table(cells, len(column_values), "column")
    if len(table) != len(row_values):
        raise DeriveError(Message("table-row-count-mismatch", row_count=len(table), value_count=len(row_values)))
    return JointTable(_as_random_symbols((*rows, *columns)), row_values, column_values, table)


def samples(variables: Any, rows: Any) -> SampleData:
    """`samples((X, Y), [(78, 2), (89, 3)])`, or `samples(X, [78, 89])`."""
    symbols = _as_random_symbols(variables)
    return SampleData(symbols, _to_table(rows, len(symbols), "variable"))


def moments(stated: Mapping[Any, Any]) -> MomentData:
    """`moments({E(X): 3, E(X**2): 11})`."""
    if not isinstance(stated, Mapping):
        raise DeriveError(Message("moments-not-mapping"))
    return MomentData(tuple(Relation("=", as_term(moment), as_term(value)) for moment, value in stated.items()))


def given(values: Mapping[Any, Any]) -> ConstantData:
    """`given({X: [[1, 78], [1, 89]], Y: [2, 3]})`. Sizes are inferred from the lists."""
    if not isinstance(values, Mapping):
        raise DeriveError(Message("given-not-mapping"))
    return ConstantData(dict(zip(as_symbols(tuple(values)), map(_to_exact, values.values()), strict=True)))


def _to_exact(value: Any) -> Any:
    converted = value.tolist() if hasattr(value, "tolist") else value  # a SymPy matrix or a NumPy array
    return (
        [_to_exact(element) for element in converted]
        if isinstance(converted, list | tuple | range)
        else as_term(converted)
    )


def _as_random_symbols(variables: Any) -> tuple[Symbol, ...]:
    symbols = as_symbols(variables)
    for symbol in symbols:
        if not symbol.random:
            raise DeriveError(Message("constant-in-distribution", name=symbol.name))
    return symbols


def _to_table(rows: Any, width: int, unit: str) -> tuple[tuple[Term, ...], ...]:
    table = tuple(tuple(map(as_term, row if isinstance(row, list) else [row])) for row in _to_exact(list(rows)))
    if not table or any(len(row) != width for row in table):
        raise DeriveError(Message("invalid-table-row", unit=unit, width=width))
    return table


@dataclass(frozen=True, eq=False)
class ExampleValue:
    """A term to compute, optionally by a cited formula, and its expected value, if stated."""

    term: Term
    expected: Term | None
    citation: Citation | None
    text: str
    location: ModuleLocation


class Example(ProofItem):
    kind = "example"

    def __init__(self, title: str, *data: JointTable | SampleData | MomentData | ConstantData, text: str = "") -> None:
        if not all(isinstance(source, JointTable | SampleData | MomentData | ConstantData) for source in data):
            raise DeriveError(Message("invalid-example-data"))
        if sum(not isinstance(source, ConstantData) for source in data) > 1:
            raise DeriveError(Message("multiple-distributions"))
        _validate_symbols(data)
        self.data = data
        self.values: list[ExampleValue] = []
        super().__init__(title, text)

    def value(self, term: Any, stated: Any = None, *, by: Any = (), text: str = "") -> Example:
        """Compute `term`, and compare it with `stated`. With `by`, use that theorem's formula for it."""
        cited = as_citations(by)
        if len(cited) > 1:
            raise DeriveError(Message("multiple-value-citations"))
        expected = None if stated is None else as_term(stated)
        self.values.append(
            ExampleValue(as_term(term), expected, cited[0] if cited else None, as_text(text), get_caller_location())
        )
        return self

    def get_points(self) -> list[SamplePoint]:
        return [
            point
            for source in self.data
            if isinstance(source, JointTable | SampleData)
            for point in source.get_points()
        ]

    def get_moments(self) -> list[Relation]:
        return [equation for source in self.data if isinstance(source, MomentData) for equation in source.equations]

    @cached_property
    def exact_data(self) -> DataModel:
        """The model that evaluates terms exactly on the data."""
        from derive.counterexamples import DataModel

        return DataModel(
            values={
                name: value
                for source in self.data
                if isinstance(source, ConstantData)
                for name, value in source.values.items()
            },
            table=self.get_points(),
            moments=self.get_moments(),
        )

    def evaluate(self, term: Any) -> Term:
        self._check_dependencies(Relation("=", as_term(term), ZERO))
        return self.exact_data.evaluate_term(as_term(term))

    def is_true(self, statement: Statement) -> bool:
        self._check_dependencies(statement)
        return self.exact_data.check_statement(statement)

    def get_equations(self) -> list[Relation]:
        """Return the equations that the data state. A table contributes the mean of each of its variables."""
        equations: list[Relation] = []
        for data in self.data:
            if isinstance(data, MomentData):
                equations += data.equations
            elif isinstance(data, ConstantData):
                for symbol, value in data.values.items():
                    equations += _build_value_equations(symbol, value)
            else:
                points = data.get_points()
                for variable in data.variables:
                    mean = Add(tuple(Mul((probability, row[variable])) for probability, row in points))
                    equations.append(Relation("=", Expectation(variable), mean))
        return equations

    def get_formulas(self) -> list[Node]:
        terms = [term for value in self.values for term in (value.term, value.expected) if term is not None]
        return [*terms, *self.get_equations()]

    @cached_property
    def _symbolic_equations(self) -> list[Relation]:
        """The equations that relate symbols to each other, unlike those that only give one a number."""
        return [
            equation
            for equation in self.get_equations()
            if equation.right.free_symbols()
            or (equation.left.has(*MOMENT_TYPES) and not all(map(is_random, equation.left.free_symbols())))
        ]

    def _check_dependencies(self, statement: Statement) -> None:
        """Raise if the data depend on a variable of `statement`, since the evaluator would hold them fixed."""
        if ambiguity := find_ambiguous_dependency(statement, self._symbolic_equations):
            raise DeriveError(ambiguity)


def _build_value_equations(symbol: Symbol, value: Any, indices: tuple[Term, ...] = ()) -> Iterator[Relation]:
    """Yield `symbol = value`, or one such equation for each member of a family."""
    if len(indices) < len(symbol.ranges) and isinstance(value, list):
        low = symbol.ranges[len(indices)].low
        for offset, member in enumerate(value):
            index = as_term(low.value + offset) if isinstance(low, Number) else low + offset
            yield from _build_value_equations(symbol, member, (*indices, index))
    elif len(indices) == len(symbol.ranges):  # `DataModel` reports a value with too few levels
        yield Relation("=", symbol[indices] if indices else symbol, as_term(value))


def _validate_symbols(data: Sequence[JointTable | SampleData | MomentData | ConstantData]) -> None:
    """Raise if `data` give a symbol two values, or a constant a random one."""
    symbols: list[Symbol] = []
    for source in data:
        if isinstance(source, JointTable | SampleData):
            symbols += source.variables
        elif isinstance(source, ConstantData):
            symbols += source.values
            for symbol, value in source.values.items():
                equations = () if is_random(symbol) else _build_value_equations(symbol, value)
                if any(is_random(equation.right) for equation in equations):
                    raise DeriveError(Message("random-constant-value", name=symbol.name))
    for symbol, value_count in Counter(symbols).items():
        if value_count > 1:
            raise DeriveError(Message("duplicate-data-value", name=symbol.name))
