"""The random variables, moments and events of `sympy.stats`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import sympy
from sympy.core.relational import Relational
from sympy.stats.rv import RandomSymbol

from derive.messages import Message
from derive.sympy_bridge.from_sympy.symbols import UnsupportedExpressionError
from derive.terms import tree as t
from derive.terms.tree import Term

# The node type and the operand count of each SymPy class. Further arguments are conditions.
_MOMENTS: dict[str, tuple[Callable[..., Term], int]] = {
    **dict.fromkeys(("Expectation", "ExpectationMatrix"), (t.Expectation, 1)),
    **dict.fromkeys(("Variance", "VarianceMatrix"), (t.Variance, 1)),
    **dict.fromkeys(("Covariance", "CrossCovarianceMatrix"), (t.Covariance, 2)),
    "Probability": (t.Probability, 1),
}


class _Converter(Protocol):
    def convert_term(self, part: Any) -> Term: ...

    def convert_fixed_symbol(self, part: Any) -> Term: ...


def convert_random_term(converter: _Converter, part: Any) -> Term:
    name, arguments = type(part).__name__, part.args
    if name in ("RandomSymbol", "RandomMatrixSymbol"):
        return converter.convert_fixed_symbol(part)
    if name in ("VarianceMatrix", "CrossCovarianceMatrix") and any(a.is_Matrix and a.cols != 1 for a in arguments):
        raise UnsupportedExpressionError(part, Message("sympy-non-column-operand"))
    if name not in _MOMENTS:
        raise UnsupportedExpressionError(part)
    node_type, operand_count = _MOMENTS[name]
    operands = [
        _convert_event(converter, operand) if name == "Probability" else converter.convert_term(operand)
        for operand in arguments[:operand_count]
    ]
    return node_type(*operands, _convert_conditions(converter, arguments[operand_count:]))


def _convert_conditions(converter: _Converter, conditions: Sequence[Any]) -> tuple[Term, ...]:
    for equation in (match for item in conditions for match in item.find(sympy.Equality)):
        if any(item.pspace.is_Continuous for item in equation.atoms(RandomSymbol)):
            raise UnsupportedExpressionError(equation, Message("sympy-null-condition"))
    return tuple(
        converter.convert_term(item) if isinstance(item, RandomSymbol) else _convert_event(converter, item)
        for item in conditions
    )


def _convert_event(converter: _Converter, part: Any) -> Term:
    match part:
        case Relational():
            return converter.convert_term(part)
        case sympy.And() | sympy.Or():
            events = tuple(_convert_event(converter, operand) for operand in part.args)
            return t.Intersection(events) if isinstance(part, sympy.And) else t.Union(events)
        case sympy.Not():
            return t.Complement(_convert_event(converter, part.args[0]))
    raise UnsupportedExpressionError(part, Message("sympy-invalid-event"))
