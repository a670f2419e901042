"""Constructors of symbols and of indexed families of symbols."""

from __future__ import annotations

import re
from typing import Any

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.names import RangeSpec, as_ranges, check_range_order, to_latex_name
from derive.terms.tree import ONE, Kind, Symbol, Term, as_term


def real(names: str, *, over: RangeSpec = ()) -> Any:
    """Declare real constants. `real("a, b")` returns two; `real("x", over=(i, 1, n))` a family, used as `x[i]`."""
    return _declare_symbols(names, Kind.REAL, over)


def positive(names: str, *, over: RangeSpec = ()) -> Any:
    return _declare_symbols(names, Kind.POSITIVE, over)


def nonnegative(names: str, *, over: RangeSpec = ()) -> Any:
    return _declare_symbols(names, Kind.NONNEGATIVE, over)


def integer(names: str, *, over: RangeSpec = ()) -> Any:
    """Declare integers, such as the indices of sums."""
    return _declare_symbols(names, Kind.INTEGER, over)


def count(names: str, *, over: RangeSpec = ()) -> Any:
    """Declare positive integers, such as sizes."""
    return _declare_symbols(names, Kind.COUNT, over)


def function(names: str) -> Any:
    """Declare arbitrary real functions, used as `g(x)`."""
    return _declare_symbols(names, Kind.FUNCTION, ())


def event(names: str, *, over: RangeSpec = ()) -> Any:
    return _declare_symbols(names, Kind.EVENT, over)


def random(names: str, *, over: RangeSpec = ()) -> Any:
    """Declare random variables with an arbitrary joint distribution."""
    return _declare_symbols(names, Kind.REAL, over, is_random=True)


def vector(names: str, size: Any, *, over: RangeSpec = ()) -> Any:
    """Declare constant column vectors of length `size`."""
    return matrix(names, size, ONE, over=over)


def matrix(names: str, rows: Any, columns: Any, *, over: RangeSpec = ()) -> Any:
    return _declare_symbols(names, Kind.REAL, over, (as_term(rows), as_term(columns)))


def random_vector(names: str, size: Any, *, over: RangeSpec = ()) -> Any:
    return random_matrix(names, size, ONE, over=over)


def random_matrix(names: str, rows: Any, columns: Any, *, over: RangeSpec = ()) -> Any:
    return _declare_symbols(names, Kind.REAL, over, (as_term(rows), as_term(columns)), is_random=True)


def _declare_symbols(
    names: str, kind: Kind, over: RangeSpec, shape: tuple[Term, Term] | None = None, is_random: bool = False
) -> Symbol | tuple[Symbol, ...]:
    ranges = check_range_order(as_ranges(over))
    symbols = tuple(Symbol(to_latex_name(name), kind, shape, is_random, ranges) for name in _split_names(names))
    return symbols[0] if len(symbols) == 1 else symbols


def _split_names(names: str) -> list[str]:
    """Split `names` at commas outside braces, and at spaces between plain names, like SymPy's `symbols`."""
    if not isinstance(names, str):
        raise DeriveError(Message("invalid-name-type", value=repr(names)))
    parts = re.split(r",(?![^{]*\})", names)
    return [name for part in parts for name in (part.split() if re.fullmatch(r" *\w[\w ]*", part) else [part])]
