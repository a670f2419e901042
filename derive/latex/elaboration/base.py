"""The state of the elaboration of one formula, and the entry points through which grammar rules recurse."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from derive.latex.elaboration.cursor import AtomCursor
from derive.latex.elaboration.patterns import NamePattern, Stem, compile_pattern
from derive.latex.elaboration.scope import NameScope
from derive.latex.elaboration.values import require_value
from derive.latex.errors import UndeclaredSymbolError
from derive.latex.syntax import TexAtom, split_atoms
from derive.terms import tree as t
from derive.terms.statements import Statement


class Elaborator(ABC):
    """The interface that grammar rules depend on. `FormulaElaborator` implements it by dispatching to them."""

    def __init__(self, scope: NameScope, formula: Sequence[TexAtom]) -> None:
        self.scope, self.formula = scope, formula
        self.bound: list[tuple[NamePattern, t.Symbol]] = []  # innermost first
        self.ranges: dict[t.Symbol, t.Range | None] = {}  # of the bound indices; None until a family implies it
        self.free_ranges: dict[str, t.Range] = {}
        self.unresolved: dict[str, UndeclaredSymbolError] = {}  # undeclared names that may be sizes or free indices
        self.size_names: list[str] = []  # the unresolved names that occur in the role "size"
        self.paired_indices: list[TexAtom] = []  # implicitly bound second indices, such as j in a sum over i < j
        self.unsized_ones: list[TexAtom] = []
        self.sized_zeros: list[tuple[t.Symbol, TexAtom]] = []  # each with a placeholder of its shape
        self.ellipsis_stems: set[Stem] = set()  # of the families that an ellipsis enumerates, in inference mode
        self.placeholders: list[str] = []
        self.role = "value"
        self.is_claim = False  # False in a declaration
        self.trailing_statements: list[Statement] = []  # those after a comma or a space, which may be conditions
        self.depth = self.expectation_depth = 0
        self.measure_subscript: str | None = None

    @contextmanager
    def bind_symbols(self, *symbols: t.Symbol) -> Iterator[None]:
        outer = self.bound
        patterns = [(compile_pattern(symbol.name, 0), symbol) for symbol in reversed(symbols)]
        self.bound = [*((pattern, symbol) for pattern, symbol in patterns if pattern), *outer]
        try:
            yield
        finally:
            self.bound = outer

    @contextmanager
    def bind_index(self, index: t.Symbol, index_range: t.Range | None) -> Iterator[None]:
        outer = self.ranges
        self.ranges = {**outer, index: index_range}
        try:
            with self.bind_symbols(index):
                yield
        finally:
            self.ranges = {symbol: outer[symbol] if symbol == index else self.ranges[symbol] for symbol in outer}

    @contextmanager
    def enter_expectation(self) -> Iterator[None]:
        self.expectation_depth += 1
        try:
            yield
        finally:
            self.expectation_depth -= 1

    @abstractmethod
    def elaborate_term(self, atoms: Sequence[TexAtom], position: int, role: str = "value") -> t.Term:
        """Elaborate all of `atoms` to a scalar, a matrix or an event. `position` locates the error if it is empty."""

    @abstractmethod
    def elaborate_sum(self, cursor: AtomCursor) -> t.Term:
        """Consume the summands at `cursor` and return their sum."""

    @abstractmethod
    def elaborate_factor(self, cursor: AtomCursor) -> t.Term:
        """Consume and return one factor at `cursor`."""

    def elaborate_value(self, atoms: Sequence[TexAtom], position: int, role: str = "value") -> t.Term:
        """Elaborate all of `atoms` to a term that is not an event."""
        return require_value(self.elaborate_term(atoms, position, role), position)

    def elaborate_values(self, atoms: Sequence[TexAtom], position: int) -> list[t.Term]:
        """Elaborate the comma-separated values in `atoms`."""
        return [self.elaborate_value(fragment, position) for fragment in split_atoms(atoms, [","])]

    def elaborate_operand(self, atoms: Sequence[TexAtom], position: int) -> t.Term:
        """Elaborate a nested value, which inherits the role "size" or "index"."""
        return self.elaborate_value(atoms, position, "value" if self.role == "event" else self.role)
