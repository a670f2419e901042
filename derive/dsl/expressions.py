"""Constructors of terms and statements. Unlike SymPy's, they do not simplify."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from typing import Any

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.distributions import BERNOULLI, BINOMIAL, EXPONENTIAL, NORMAL, POISSON, UNIFORM
from derive.terms.functions import FUNCTIONS
from derive.terms.names import RangeSpec, as_ranges, as_symbols, check_range_order
from derive.terms.statements import (
    Distributed,
    Independent,
    Property,
    Relation,
    Statement,
    as_statement,
    quantify_over,
    split_quantifier,
)
from derive.terms.substitution import get_varied_symbol
from derive.terms.tree import Term, as_term

pi, e, infinity = t.PI, t.EULER, t.INFINITY


def number(value: Any) -> Term:
    """Return `value` as a term, so that Python does not evaluate `number(2) * 0.4` or reflect `number(0) <= x`."""
    try:
        return as_term(Decimal(value) if isinstance(value, str) else value)
    except InvalidOperation:
        raise DeriveError(Message("invalid-decimal", value=repr(value))) from None


def bracket(body: Any) -> Term:
    """Return `body` in explicit brackets, which Python would drop."""
    return t.Bracket(as_term(body))


def _to_terms(values: Any) -> tuple[Term, ...]:
    return tuple(map(as_term, values)) if isinstance(values, (tuple, list)) else (as_term(values),)


def _make_unary_builder(constructor: Callable[[Term], Term]) -> Callable[[Any], Term]:
    return lambda body: constructor(as_term(body))


def _make_call_builder(name: str) -> Callable[..., Term]:
    def build_call(*arguments: Any) -> Term:
        if len(arguments) != FUNCTIONS[name].arity:
            raise DeriveError(
                Message("builtin-arity-mismatch", name=name, expected=FUNCTIONS[name].arity, actual=len(arguments))
            )
        return t.Call(name, _to_terms(arguments))

    return build_call


# Scalars

exp, log, sqrt, sign = map(_make_call_builder, ("exp", "log", "sqrt", "sign"))
sin, cos, tan, tanh, arctan = map(_make_call_builder, ("sin", "cos", "tan", "tanh", "arctan"))
factorial, binomial, Gamma, Beta = map(_make_call_builder, ("factorial", "binomial", "gamma", "beta"))
Max, Min = map(_make_call_builder, ("max", "min"))

# Matrices

trace, det, norm, pinv, diag, ones = map(
    _make_unary_builder, (t.Trace, t.Det, t.Norm, t.PseudoInverse, t.Diagonal, t.Ones)
)


def identity(size: Any = None) -> Term:
    """Return the identity matrix. Without `size`, the size is inferred."""
    return t.Identity(None if size is None else as_term(size))


def row(matrix: Any, index: Any) -> Term:
    return t.Row(as_term(matrix), as_term(index))


def column(matrix: Any, index: Any) -> Term:
    return t.Column(as_term(matrix), as_term(index))


def blocks(rows: Any) -> Term:
    """A matrix from a list of rows, of scalars or of blocks. A flat list gives a column."""
    return as_term(list(rows))


# Sums and calculus


def _build_big_operator(node_type: type[t.BigOperator], body: Any, ranges: tuple[RangeSpec, ...]) -> Term:
    if not ranges:
        raise DeriveError(Message("missing-operator-range", name=node_type.__name__))
    term = as_term(body)
    for index_range in as_ranges(ranges):
        term = node_type(term, index_range)
    return term


def Sum(body: Any, *ranges: RangeSpec) -> Term:
    """`Sum(x[i], (i, 1, n))`. As in SymPy, the first of several ranges is the innermost."""
    return _build_big_operator(t.Sum, body, ranges)


def Product(body: Any, *ranges: RangeSpec) -> Term:
    return _build_big_operator(t.Product, body, ranges)


def _build_interval_operator(node_type: type[t.IntervalOperator], body: Any, limits: Any) -> Term:
    if not isinstance(limits, tuple | list) or len(limits) != 3:
        raise DeriveError(Message("invalid-limits"))
    return node_type(as_term(body), as_symbols(limits[0])[0], as_term(limits[1]), as_term(limits[2]))


def Integral(body: Any, limits: Any) -> Term:
    """`Integral(f(x), (x, a, b))`."""
    return _build_interval_operator(t.Integral, body, limits)


def increment(body: Any, limits: Any) -> Term:
    """`increment(F(x), (x, a, b))` is F(b) - F(a), written in square brackets."""
    return _build_interval_operator(t.Increment, body, limits)


def _make_derivative_builder(notation: str) -> Callable[[Any, Any], Term]:
    def build_derivative(body: Any, variable: Any) -> Term:
        get_varied_symbol(as_term(variable))
        return t.Derivative(as_term(body), as_term(variable), notation)

    return build_derivative


diff, partial, grad = map(_make_derivative_builder, ("d", "partial", "nabla"))


def prime(use: Term, order: int = 1) -> Term:
    """`prime(f(x))` is f'(x)."""
    if not isinstance(use, t.Apply) or len(use.arguments) != 1 or order < 1:
        raise DeriveError(Message("invalid-prime-argument"))
    return t.Apply(use.function, use.arguments, use.primes + order)


# Probability. `given` is a random term or an event, or a tuple of them.


def E(body: Any, *, given: Any = ()) -> Term:
    return t.Expectation(as_term(body), _to_terms(given))


def var(body: Any, *, given: Any = ()) -> Term:
    """The variance of a scalar, or the covariance matrix of a column."""
    return t.Variance(as_term(body), _to_terms(given))


def cov(left: Any, right: Any, *, given: Any = ()) -> Term:
    return t.Covariance(as_term(left), as_term(right), _to_terms(given))


def corr(left: Any, right: Any) -> Term:
    return t.Correlation(as_term(left), as_term(right))


def P(event: Any, *, given: Any = ()) -> Term:
    return t.Probability(as_term(event), _to_terms(given))


indicator = _make_unary_builder(t.Indicator)


def without(event: Any, removed: Any) -> Term:
    return t.SetDifference(as_term(event), as_term(removed))


# Statements


def _make_relation_builder(sign: str) -> Callable[[Any, Any], Relation]:
    return lambda left, right: Relation(sign, as_term(left), as_term(right))


Eq, Ne, Lt, Le, Gt, Ge = map(_make_relation_builder, ("=", "!=", "<", "<=", ">", ">="))


def forall(statement: Any, *ranges: RangeSpec) -> Statement:
    """`forall(Eq(E(X[i]), mu), (i, 1, n))`. A range may mention the indices before it."""
    quantified = quantify_over(as_statement(statement), as_ranges(ranges))
    check_range_order(split_quantifier(quantified)[0])
    return quantified


def independent(*items: Any, over: RangeSpec = ()) -> Statement:
    """Mutual independence: `independent(X, Y)`, or `independent(X[i], over=(i, 1, n))`."""
    if len(items) < (1 if over else 2):
        raise DeriveError(Message("too-few-independent-terms"))
    return Independent(_to_terms(items), check_range_order(as_ranges(over)))


def _make_property_builder(name: str) -> Callable[[Any], Statement]:
    return lambda subject: Property(name, as_term(subject))


invertible, symmetric, convergent = map(_make_property_builder, ("invertible", "symmetric", "convergent"))
positive_definite, positive_semidefinite = map(_make_property_builder, ("positive definite", "positive semidefinite"))


def normal(subject: Any, mean: Any, variance: Any) -> Statement:
    return Distributed(as_term(subject), NORMAL.name, _to_terms((mean, variance)))


def bernoulli(subject: Any, probability: Any) -> Statement:
    return Distributed(as_term(subject), BERNOULLI.name, (as_term(probability),))


def binomial_law(subject: Any, trials: Any, probability: Any) -> Statement:
    return Distributed(as_term(subject), BINOMIAL.name, _to_terms((trials, probability)))


def poisson(subject: Any, mean: Any) -> Statement:
    return Distributed(as_term(subject), POISSON.name, (as_term(mean),))


def uniform(subject: Any, low: Any, high: Any) -> Statement:
    return Distributed(as_term(subject), UNIFORM.name, _to_terms((low, high)))


def exponential(subject: Any, rate: Any) -> Statement:
    return Distributed(as_term(subject), EXPONENTIAL.name, (as_term(rate),))
