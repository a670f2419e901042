"""One record for each built-in scalar function. A field left at its default means that the property is unknown.

The kernel trusts these records. The evaluator has its own table, against which the tests check them.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from derive.terms.tree import ONE, Add, Bracket, Call, Term


class Domain(NamedTuple):
    """The arguments x at which `formula(x)` has the relation `sign` to 0. Domain guards require it to contain 1."""

    formula: Callable[[Term], Term]  # smooth and defined for all x
    sign: str  # ">", ">=" or "!="
    is_exact: bool = False  # no convention defines the function elsewhere


class BuiltinFunction(NamedTuple):
    name: str  # of its `Call` nodes
    arity: int = 1
    latex: str = ""  # the printed command; empty if the printer has a special notation
    spellings: tuple[str, ...] = ()  # the words that are parsed as this unary function
    is_trigonometric: bool = False  # parsed and printed like \sin x
    sympy_name: str = ""  # if it differs from `name`
    arb_name: str = ""  # the method of `flint.arb` that encloses it
    expansion: Callable[..., Term] | None = None  # an equal term with the same domain, which the kernel uses instead
    is_total: bool = False  # defined for all real arguments
    domain: Domain | None = None  # if not `is_total`
    is_continuous: bool = False  # on its domain
    derivative: Callable[[Term], Term] | None = None  # valid on the domain, except where its formula is 0
    sign: str = ""  # the relation of every value to 0, such as ">"
    bound: int | None = None  # an upper bound of the absolute value
    is_periodic: bool = False  # the period is a multiple of pi
    is_entire: bool = False  # analytic in the complex plane
    denominator: Callable[[Term], Term] | None = None  # of a meromorphic function: every pole is a zero of this term


def _call(name: str, argument: Term) -> Term:
    return Call(name, (argument,))


_RECORDS = (
    BuiltinFunction(
        "exp",
        latex=r"\exp",
        spellings=("exp",),
        arb_name="exp",
        is_total=True,
        is_continuous=True,
        derivative=lambda x: _call("exp", x),
        sign=">",
        is_entire=True,
    ),
    BuiltinFunction(
        "log",
        latex=r"\log",
        spellings=("log", "ln"),
        arb_name="log",
        domain=Domain(lambda x: x, ">", is_exact=True),
        is_continuous=True,
        derivative=lambda x: ONE / x,
    ),
    BuiltinFunction("sqrt", spellings=("sqrt",)),
    BuiltinFunction("abs", spellings=("abs",), sympy_name="Abs", is_total=True, is_continuous=True),
    BuiltinFunction("sign", latex=r"\operatorname{sign}", spellings=("sign", "sgn"), arb_name="sgn", is_total=True),
    BuiltinFunction(
        "sin",
        latex=r"\sin",
        spellings=("sin",),
        is_trigonometric=True,
        arb_name="sin",
        is_total=True,
        is_continuous=True,
        derivative=lambda x: _call("cos", x),
        bound=1,
        is_periodic=True,
        is_entire=True,
    ),
    BuiltinFunction(
        "cos",
        latex=r"\cos",
        spellings=("cos",),
        is_trigonometric=True,
        arb_name="cos",
        is_total=True,
        is_continuous=True,
        derivative=lambda x: -_call("sin", x),
        bound=1,
        is_periodic=True,
        is_entire=True,
    ),
    BuiltinFunction(
        "tan",
        latex=r"\tan",
        spellings=("tan",),
        is_trigonometric=True,
        arb_name="tan",
        expansion=lambda x: _call("sin", x) / _call("cos", x),
        is_periodic=True,
        denominator=lambda x: _call("cos", x),
    ),
    BuiltinFunction(
        "tanh",
        latex=r"\tanh",
        spellings=("tanh",),
        is_trigonometric=True,
        arb_name="tanh",
        is_total=True,
        expansion=lambda x: (_call("exp", 2 * x) - 1) / (_call("exp", 2 * x) + 1),
        denominator=lambda x: _call("exp", 2 * x) + 1,
    ),
    BuiltinFunction(
        "arctan",
        latex=r"\arctan",
        spellings=("arctan",),
        is_trigonometric=True,
        sympy_name="atan",
        arb_name="atan",
        is_total=True,
        is_continuous=True,
        derivative=lambda x: ONE / (1 + x**2),
        bound=2,
    ),
    BuiltinFunction("factorial"),  # needs a non-negative argument
    BuiltinFunction(
        "gamma",
        latex=r"\Gamma",
        spellings=("gamma",),
        arb_name="gamma",
        domain=Domain(lambda x: x, ">"),
        is_continuous=True,
        sign=">",
    ),
    BuiltinFunction("beta", arity=2, latex=r"\mathrm{B}"),  # needs positive arguments
    BuiltinFunction("binomial", arity=2, sign=">="),  # of integers n >= 0 and k; it is 0 unless 0 <= k <= n
    BuiltinFunction(
        "max",
        arity=2,
        latex=r"\max",
        sympy_name="Max",
        arb_name="max",
        is_total=True,
        expansion=lambda a, b: Add((a, b, abs(a - Bracket(b)))) / 2,
    ),
    BuiltinFunction(
        "min",
        arity=2,
        latex=r"\min",
        sympy_name="Min",
        arb_name="min",
        is_total=True,
        expansion=lambda a, b: Add((a, b, -abs(a - Bracket(b)))) / 2,
    ),
)
FUNCTIONS = {function.name: function for function in _RECORDS}
UNKNOWN_FUNCTION = BuiltinFunction("")
# The functions that are printed as a LaTeX operator of the same name, such as \sin.
OPERATOR_FUNCTIONS = tuple(function.name for function in _RECORDS if function.latex == "\\" + function.name)
