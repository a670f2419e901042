"""Validation of the names, variables, ranges and definitions that are given as Python values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.node import Node
from derive.terms.tree import Apply, Definition, Kind, Member, Range, Symbol, Term, as_term

RangeSpec = Sequence[Any]  # (i, 1, n), or a list of such triples

_GREEK = (
    "alpha|beta|gamma|delta|epsilon|varepsilon|zeta|eta|theta|iota|kappa|lambda|mu|nu|xi|rho|sigma|tau|upsilon|phi|"
    "varphi|chi|psi|omega|ell|pi|Gamma|Delta|Theta|Lambda|Xi|Pi|Sigma|Phi|Psi|Omega"
)


def build_definition(name: str, body: Any, *, of: Any = (), over: RangeSpec = ()) -> Definition:
    """Return a definition of `name` as `body`: a function of the symbols `of`, or a family indexed by `over`."""
    parameters = as_symbols(of)
    if parameters and over:
        raise DeriveError(Message("function-and-family", name=name))
    return Definition(to_latex_name(name), as_term(body), parameters, check_range_order(as_ranges(over)))


def as_symbols(value: Any) -> tuple[Symbol, ...]:
    """Return `value`, a symbol or a sequence of distinct symbols, as a tuple."""
    symbols = tuple(map(as_term, value if isinstance(value, tuple | list) else (value,)))
    for symbol in symbols:
        if not isinstance(symbol, Symbol):
            raise DeriveError(Message("variable-not-symbol", term=symbol))
        if symbols.count(symbol) > 1:
            raise DeriveError(Message("repeated-variable", symbol=symbol))
    return tuple(symbol for symbol in symbols if isinstance(symbol, Symbol))


def as_ranges(over: RangeSpec) -> tuple[Range, ...]:
    if not isinstance(over, tuple | list):
        raise DeriveError(Message("invalid-range-tuple"))
    is_nested = all(isinstance(item, tuple | list) for item in over)
    return tuple(map(_as_range, over if is_nested else [over]))


def check_range_order(ranges: tuple[Range, ...]) -> tuple[Range, ...]:
    """Return `ranges`, or raise DeriveError if an index is repeated or a bound refers to a later index."""
    for position, index_range in enumerate(ranges[1:], 1):
        if any(earlier.index is index_range.index for earlier in ranges[:position]):
            raise DeriveError(Message("repeated-range-index", name=index_range.index.name))
        unbound = {later.index for later in ranges[position:]}
        if any(unbound.intersection(bound.free_symbols()) for bound in index_range.get_children()[1:]):
            raise DeriveError(Message("range-forward-reference", name=index_range.index.name))
    return ranges


def _as_range(triple: RangeSpec) -> Range:
    if len(triple) not in (3, 4):
        raise DeriveError(Message("invalid-range-tuple"))
    (index,) = as_symbols(triple[0])
    if index.kind not in (Kind.INTEGER, Kind.COUNT) or index.ranges:
        raise DeriveError(Message("non-integer-range-index", name=index.name))
    low, high, *excluding = map(as_term, triple[1:])
    return Range(index, low, high, tuple(excluding))


def is_word_subscript(text: str) -> bool:
    """Whether `text` is a word such as min. A run of indices, such as ijk, is in alphabetical order."""
    return text.isalpha() and len(text) > 2 and list(text) != sorted(text)


def to_latex_name(name: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise DeriveError(Message("invalid-name-type", value=repr(name)))
    if any(character < " " for character in name):
        raise DeriveError(Message("control-character-in-name", name=repr(name)))
    return re.sub(rf"^({_GREEK})(?![A-Za-z])", r"\\\1", name.strip())


def is_function(node: Node) -> bool:
    """Return whether `node` is the name of a declared or a defined function."""
    if isinstance(node, Definition):
        return bool(node.parameters)
    return isinstance(node, Symbol) and node.kind is Kind.FUNCTION


def build_generic_use(named: Symbol | Definition) -> Term:
    """Return `named` applied to its declared indices or parameters: `x_i`, `L(\\beta)`."""
    if named.ranges:
        return Member(named, tuple(index_range.index for index_range in named.ranges))
    return Apply(named, named.parameters) if isinstance(named, Definition) and named.parameters else named
