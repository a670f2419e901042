"""Conversion of SymPy symbols, with their implicit assumptions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import sympy
from sympy.core.function import UndefinedFunction

from derive.errors import DeriveError
from derive.messages import Message
from derive.sympy_bridge.to_sympy import ASSUMPTIONS, symbol_to_sympy
from derive.terms import tree as t
from derive.terms.distributions import BERNOULLI, BINOMIAL, DISTRIBUTIONS, NORMAL
from derive.terms.names import to_latex_name
from derive.terms.node import Node
from derive.terms.statements import Distributed, Relation, Statement
from derive.terms.substitution import make_fresh_symbol
from derive.terms.tree import Kind

SIGNS = {"zero": "=", "positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<=", "nonzero": "!="}
_DISTRIBUTIONS = {record.sympy_name: record for record in DISTRIBUTIONS.values()}


class UnsupportedExpressionError(DeriveError):
    """A part of a SymPy expression has no term of the same meaning."""

    def __init__(self, part: Any, reason: Message | None = None) -> None:
        cause = reason or Message("unsupported-sympy-feature", feature=type(part).__name__)
        super().__init__(Message("unsupported-sympy-expression", expression=part, cause=cause))


class SympySymbolTable:
    """The free symbols of one conversion. Distinct SymPy symbols map to distinct symbols."""

    def __init__(
        self, convert_term: Callable[[Any], t.Term], convert_size: Callable[[Any], t.Term], like: Iterable[Node]
    ) -> None:
        self._convert_term, self._convert_size = convert_term, convert_size
        originals = [part for tree in like for part in tree.walk() if isinstance(part, t.Symbol)]
        self.originals = {symbol_to_sympy(symbol): symbol for symbol in originals}
        self.promoted: dict[Any, Kind] = {}  # used as a size, a bound or an index, but not declared as one
        self.converted: dict[Any, t.Symbol] = {}
        self.implied: dict[Any, list[Statement]] = {}
        self.distributed_symbols: list[t.Symbol] = []
        self._owners: dict[str, Any] = {}

    def clear_symbols(self) -> None:
        self.converted, self.implied, self.distributed_symbols, self._owners = {}, {}, [], {}

    def promote_symbol(self, symbol: Any, kind: Kind) -> None:
        if not all(symbol.assumptions0.get(key) for key in ASSUMPTIONS[kind]) and symbol not in self.originals:
            self.promoted[symbol] = Kind.COUNT if self.promoted.get(symbol) is Kind.COUNT else kind

    def assign_name(self, part: Any) -> str:
        """Return a unique LaTeX name for `part`. A Dummy is renamed on a collision, and other symbols are rejected."""
        name = to_latex_name(part.name)
        while isinstance(part, sympy.Dummy) and self._owners.get(name, part) != part:
            name = make_fresh_symbol(t.Symbol(name), [t.Symbol(name)]).name
        if self._owners.setdefault(name, part) != part:
            raise UnsupportedExpressionError(part, Message("sympy-name-collision"))
        return name

    def get_symbol(self, part: Any, index_count: int = 0) -> t.Symbol:
        symbol = self.originals.get(part) or self.converted.get(part)
        if symbol is None:
            symbol = self.converted[part] = self._create_symbol(part, index_count)
        if len(symbol.ranges) != index_count:
            raise UnsupportedExpressionError(part, Message("sympy-index-count-mismatch"))
        return symbol

    def _create_symbol(self, part: Any, index_count: int) -> t.Symbol:
        name = self.assign_name(part)
        if isinstance(part, UndefinedFunction):
            _reject_extra_assumptions(part, part.default_assumptions, {"real": True})
            return t.Symbol(name, Kind.FUNCTION)
        if isinstance(part, sympy.IndexedBase):
            kind = _infer_kind(part.assumptions0)
            _reject_extra_assumptions(part, part.assumptions0, ASSUMPTIONS[kind])
            indices = [t.Symbol("i" + "'" * position, Kind.INTEGER) for position in range(index_count)]
            return t.Symbol(name, kind, ranges=tuple(t.Range(index, -t.INFINITY, t.INFINITY) for index in indices))
        shape = (self._convert_size(part.shape[0]), self._convert_size(part.shape[1])) if part.is_Matrix else None
        if hasattr(part, "pspace"):
            symbol = t.Symbol(name, shape=shape, random=True)
            self._add_sign_assumptions(part, part.symbol.assumptions0, symbol)
            self._add_distribution(part, symbol)
            return symbol
        if shape:
            return t.Symbol(name, shape=shape)
        used_as = ASSUMPTIONS[self.promoted.get(part, Kind.REAL)]
        if any(part.assumptions0.get(key, value) != value for key, value in _derive_assumptions(used_as).items()):
            raise UnsupportedExpressionError(part, Message("sympy-conflicting-assumptions"))
        assumptions = _derive_assumptions(part.assumptions0 | used_as)
        if not part.is_real and part not in self.promoted:
            # For example, positive=False means nonpositive only for a real symbol.
            _reject_extra_assumptions(part, part.assumptions0, {"real": True, "nonzero": True})
        elif part.is_real and not part.is_integer and self.promoted.get(part) is Kind.INTEGER:
            raise UnsupportedExpressionError(part, Message("sympy-real-index"))
        symbol = t.Symbol(name, _infer_kind(assumptions))
        self._add_sign_assumptions(part, assumptions, symbol)
        return symbol

    def _add_sign_assumptions(self, part: Any, assumptions: dict[str, bool], symbol: t.Symbol) -> None:
        supported = dict(ASSUMPTIONS[symbol.kind])
        for key, sign in SIGNS.items():
            if assumptions.get(key) and not _derive_assumptions(supported).get(key):
                supported[key] = True
                self.implied.setdefault(part, []).append(Relation(sign, symbol, t.ZERO))
        _reject_extra_assumptions(part, assumptions, supported)

    def _add_distribution(self, part: Any, symbol: t.Symbol) -> None:
        if type(part.pspace).__name__ == "PSpace":
            return
        distribution = getattr(part.pspace, "distribution", part.pspace)
        record = _DISTRIBUTIONS.get(type(distribution).__name__.removesuffix("Distribution"))
        if record is None or symbol.shape:
            raise UnsupportedExpressionError(
                part, Message("unsupported-sympy-feature", feature=type(distribution).__name__)
            )
        values = distribution.args
        if record in (BERNOULLI, BINOMIAL):
            if values[-2:] != (1, 0):
                raise UnsupportedExpressionError(part, Message("sympy-bernoulli-values"))
            values = values[:-2]
        parameters = [
            self._convert_size(v) if parameter.symbol.kind is Kind.COUNT else self._convert_term(v)
            for parameter, v in zip(record.parameters, values, strict=True)
        ]
        if any(free_symbol.random for parameter in parameters for free_symbol in parameter.free_symbols()):
            raise UnsupportedExpressionError(part, Message("sympy-random-parameter"))
        implied = self.implied.setdefault(part, [])
        if record is NORMAL:  # SymPy takes the standard deviation
            if not values[1].is_positive:
                implied.append(parameters[1] > 0)
            parameters[1] = self._convert_term(values[1] ** 2)
        implied.append(Distributed(symbol, record.name, tuple(parameters)))
        self.distributed_symbols.append(symbol)


def _infer_kind(assumptions: dict[str, bool]) -> Kind:
    narrowest_first = (Kind.COUNT, Kind.INTEGER, Kind.POSITIVE, Kind.NONNEGATIVE)
    return next((kind for kind in narrowest_first if all(map(assumptions.get, ASSUMPTIONS[kind]))), Kind.REAL)


def _derive_assumptions(assumptions: dict[str, bool]) -> dict[str, bool]:
    return dict(sympy.Symbol("x", **assumptions).assumptions0)


def _reject_extra_assumptions(part: Any, assumptions: dict[str, bool], supported: dict[str, bool]) -> None:
    implied = _derive_assumptions(supported)
    unsupported = [
        f"{key}={value}" for key, value in sorted(assumptions.items()) if value not in (None, implied.get(key))
    ]
    if unsupported:
        raise UnsupportedExpressionError(
            part, Message("sympy-unsupported-assumption", assumptions=", ".join(unsupported))
        )
