"""Conversion of SymPy expressions to terms with the same meaning. An error names any unsupported subexpression."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from derive.messages import Message
from derive.sympy_bridge.from_sympy.expressions import SympyImporter
from derive.sympy_bridge.from_sympy.symbols import UnsupportedExpressionError
from derive.sympy_bridge.to_sympy import ASSUMPTIONS
from derive.terms.node import Node

__all__ = ["UnsupportedExpressionError", "SympyImporter", "from_sympy"]


def from_sympy(expression: Any, like: Iterable[Node] = ()) -> Any:
    """Return the term or relation for `expression`, which must imply no assumption. Its scalars are taken as real.

    The results of `to_sympy` for the symbols in `like` are converted back to those symbols.
    """
    converter = SympyImporter([expression], like=like)
    for part in converter.symbols.implied:
        raise UnsupportedExpressionError(part, Message("sympy-implicit-assumption"))
    for part, kind in converter.symbols.promoted.items():
        keywords = ", ".join(f"{key}=True" for key in ASSUMPTIONS[kind])
        raise UnsupportedExpressionError(part, Message("sympy-undeclared-integer", keywords=keywords))
    return converter.results[0]


def convert_operand(operand: Any) -> Any:
    """Convert one operand of a term. Two dummies of one name in separate operands would become one symbol."""
    for symbol in getattr(operand, "free_symbols", ()):
        if symbol.is_Dummy:
            raise UnsupportedExpressionError(symbol, Message("sympy-dummy-operand"))
    return from_sympy(operand)
