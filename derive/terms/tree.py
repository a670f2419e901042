"""Terms, exactly as they were written. Constructors neither simplify nor check shapes."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from enum import StrEnum
from fractions import Fraction
from numbers import Rational
from typing import Any

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.coercion import convert_if_sympy, create_type_error, to_exact_decimal
from derive.terms.node import Node, node


class Kind(StrEnum):
    """The domain of a symbol. The entries of a matrix are real."""

    REAL = "real"
    POSITIVE = "positive"
    NONNEGATIVE = "nonnegative"
    INTEGER = "integer"
    COUNT = "count"
    FUNCTION = "function"
    EVENT = "event"


class Term(Node):
    """A scalar, a matrix or an event. Python's operators build larger terms."""

    _op_priority = 1000.0  # SymPy defers to the reflected operators of this class
    __array_ufunc__ = None  # and so does NumPy

    def __add__(self, other: Any) -> Term:
        return Add((self, as_term(other)))

    def __radd__(self, other: Any) -> Term:
        starts_python_sum = type(other) is int and other == 0
        return self if starts_python_sum else as_term(other) + self

    def __sub__(self, other: Any) -> Term:
        return self + Neg(as_term(other))

    def __rsub__(self, other: Any) -> Term:
        return as_term(other) - self

    def __mul__(self, other: Any) -> Term:
        if type(self) is Mul:
            return Mul((*self.factors, as_term(other)))
        if type(self) is Neg:  # Python reads -2*X as (-2)*X, but the author means -(2X)
            return Neg(self.body * other)
        return Mul((self, as_term(other)))

    def __rmul__(self, other: Any) -> Term:
        return as_term(other) * self

    __matmul__, __rmatmul__ = __mul__, __rmul__

    def __truediv__(self, other: Any) -> Term:
        return Neg(self.body / other) if isinstance(self, Neg) else Div(self, as_term(other))

    def __rtruediv__(self, other: Any) -> Term:
        return as_term(other) / self

    def __pow__(self, other: Any) -> Term:
        return Pow(self, as_term(other))

    def __rpow__(self, other: Any) -> Term:
        return Pow(as_term(other), self)

    def __neg__(self) -> Term:
        return Neg(self)

    def __pos__(self) -> Term:
        return self

    def __abs__(self) -> Term:
        return Call("abs", (self,))

    def __and__(self, other: Term) -> Term:
        return Intersection((self, other))

    def __or__(self, other: Term) -> Term:
        return Union((self, other))

    def __invert__(self) -> Term:
        return Complement(self)

    def __lt__(self, other: Any) -> Relation:
        return Relation("<", self, as_term(other))

    def __le__(self, other: Any) -> Relation:
        return Relation("<=", self, as_term(other))

    def __gt__(self, other: Any) -> Relation:
        return Relation(">", self, as_term(other))

    def __ge__(self, other: Any) -> Relation:
        return Relation(">=", self, as_term(other))

    def __getitem__(self, key: Any) -> Term:
        indices = tuple(map(as_term, key if isinstance(key, tuple) else (key,)))
        if isinstance(self, Symbol | Definition) and self.ranges:
            if len(indices) != len(self.ranges):
                raise DeriveError(
                    Message("subscript-count-mismatch", name=self.name, expected=len(self.ranges), actual=len(indices))
                )
            return Member(self, indices)
        if isinstance(self, Symbol) and self.shape is None:
            raise DeriveError(Message("subscripted-scalar", name=self.name))
        return Entry(self, indices)

    __iter__ = None  # otherwise Python would iterate with __getitem__ without end

    def __call__(self, *arguments: Any) -> Term:
        if isinstance(self, Definition) and len(self.parameters) != len(arguments):
            raise DeriveError(
                Message("call-arity-mismatch", name=self.name, expected=len(self.parameters), actual=len(arguments))
            )
        if isinstance(self, Definition) or (isinstance(self, Symbol) and self.kind is Kind.FUNCTION):
            return Apply(self, tuple(map(as_term, arguments)))
        raise DeriveError(Message("term-not-callable", term=self))

    @property
    def T(self) -> Term:
        return Transpose(self)

    def inv(self) -> Term:
        return self**-1


class Statement(Node):
    """A proposition, which is true or false in a model."""

    def __bool__(self) -> bool:
        raise DeriveError(Message("relation-truth-value"))


@node
class Relation(Statement, Term):
    """A relation that holds almost surely. Inside a probability or an indicator it is an event."""

    sign: str  # "=", "!=", "<", "<=", ">" or ">="
    left: Term
    right: Term


def as_term(value: Any) -> Term:
    """Convert a Python number, a SymPy expression, a list (a column) or a list of rows to a term, without rounding."""
    if isinstance(value, Term):
        return value
    if type(value) is int:
        return Number(value) if value >= 0 else Neg(Number(-value))
    if isinstance(converted := convert_if_sympy(value), Term):
        return converted
    if isinstance(value, list) and value:
        return Blocks(tuple(tuple(map(as_term, row if isinstance(row, list | tuple) else [row])) for row in value))
    if isinstance(value, float | Decimal):
        exact_value, decimal_places = to_exact_decimal(value)
        magnitude: Term = Number(abs(exact_value), decimal_places)
    elif isinstance(value, Rational) and not isinstance(value, bool):
        numerator = Number(abs(int(value.numerator)))
        magnitude = numerator if value.denominator == 1 else Div(numerator, Number(int(value.denominator)))
    else:
        raise create_type_error(value, "a formula")
    return Neg(magnitude) if value < 0 else magnitude


# Names and numbers


@node
class Number(Term):
    """A non-negative integer, or an exact decimal with `decimal_places` digits after its point."""

    value: int | Fraction
    decimal_places: int = 0

    def __post_init__(self) -> None:
        if self.value.denominator == 1:  # 2 and Fraction(2) give one node, whichever came first
            self.value, self._fields = int(self.value), (int(self.value), self.decimal_places)


@node
class Constant(Term):
    name: str  # "pi", "e" or "infinity"


@node
class Range(Node):
    """The integers `index = low..high`, without the values in `excluding`. It is empty if high < low."""

    index: Symbol
    low: Term
    high: Term
    excluding: tuple[Term, ...] = ()


class RangeBinder(Node):
    """A node that binds the indices of its `ranges`. A range may refer to the indices before it."""

    ranges: tuple[Range, ...]

    def get_bound_symbols(self) -> tuple[Symbol, ...]:
        return tuple([index_range.index for index_range in self.ranges])

    def get_unscoped_children(self) -> tuple[Node, ...]:
        return self.ranges[0].get_children()[1:] if self.ranges else ()


@node
class Symbol(RangeBinder, Term):
    """A declared name. With `ranges` it is a family, which is used through `Member`.

    `name` is LaTeX. A family's indices are its subscripts, unless the name has placeholders: `x^{(#1)}`.
    A vector has the shape (n, 1). Events are random regardless of `random`.
    """

    name: str
    kind: Kind = Kind.REAL
    shape: tuple[Term, Term] | None = None
    random: bool = False
    ranges: tuple[Range, ...] = ()

    def _find_free_symbols(self) -> tuple[Symbol, ...]:
        return (*super()._find_free_symbols(), self) if self.shape or self.ranges else (self,)


@node
class Definition(RangeBinder, Term):
    """An abbreviation for `body`. With `ranges` it is used through `Member`, with `parameters` through `Apply`."""

    name: str
    body: Term
    parameters: tuple[Symbol, ...] = ()
    ranges: tuple[Range, ...] = ()

    def get_bound_symbols(self) -> tuple[Symbol, ...]:
        return (*self.parameters, *super().get_bound_symbols())


@node
class Member(Term):
    family: Symbol | Definition
    indices: tuple[Term, ...]


@node
class Apply(Term):
    """`f(x, y)` for a declared or defined function; with `primes`, a derivative of a function of one argument."""

    function: Symbol | Definition
    arguments: tuple[Term, ...]
    primes: int = 0


# Arithmetic


@node
class _ChunkedSum(Term):
    """A sum stored as a linked list of chunks, so that `+` copies at most one chunk."""

    prefix: _ChunkedSum | None
    chunk: tuple[Term, ...]


class Add(_ChunkedSum):
    """A flat sum of `terms`. a - b is Add((a, Neg(b)))."""

    __match_args__ = ("terms",)
    _CHUNK_SIZE = 16

    def __new__(cls, terms: tuple[Term, ...]) -> Add:
        total = _new_chunked_sum(cls, None, terms[: cls._CHUNK_SIZE])
        for offset in range(cls._CHUNK_SIZE, len(terms), cls._CHUNK_SIZE):
            total = _new_chunked_sum(cls, total, terms[offset : offset + cls._CHUNK_SIZE])
        return total

    def __add__(self, other: Any) -> Term:
        if len(self.chunk) == self._CHUNK_SIZE:
            return _new_chunked_sum(Add, self, (as_term(other),))
        return _new_chunked_sum(Add, self.prefix, (*self.chunk, as_term(other)))

    @property
    def terms(self) -> tuple[Term, ...]:
        if self.prefix is None:
            return self.chunk
        nodes: list[_ChunkedSum] = [self]
        while (prefix := nodes[-1].prefix) is not None:
            nodes.append(prefix)
        return tuple([term for current in reversed(nodes) for term in current.chunk])

    def get_fields(self) -> tuple[Any, ...]:
        return (self.terms,)


_new_chunked_sum: Callable[..., Add] = _ChunkedSum.__new__


@node
class Neg(Term):
    body: Term


@node
class Mul(Term):
    factors: tuple[Term, ...]


@node
class Div(Term):
    numerator: Term
    denominator: Term  # a scalar


@node
class Pow(Term):
    """A power of a scalar, or an integer power of a square matrix: the inverse is the power -1."""

    base: Term
    exponent: Term


@node
class Bracket(Term):
    """Redundant parentheses that the author wrote, which are printed."""

    body: Term


@node
class Call(Term):
    """A built-in function of scalars, one of `derive.terms.functions.FUNCTIONS`."""

    name: str
    arguments: tuple[Term, ...]


# Matrices


@node
class Identity(Term):
    size: Term | None = None  # None means that the size is inferred


@node
class Ones(Term):
    size: Term  # a column


@node
class Transpose(Term):
    body: Term


@node
class Trace(Term):
    body: Term


@node
class Det(Term):
    body: Term


@node
class Norm(Term):
    """The Euclidean norm of a vector, or the Frobenius norm of a matrix."""

    body: Term


@node
class PseudoInverse(Term):
    body: Term


@node
class Diagonal(Term):
    """The square matrix with a column vector on its diagonal."""

    body: Term


@node
class Entry(Term):
    matrix: Term
    indices: tuple[Term, ...]  # one for a vector, two for a matrix, counted from 1


@node
class Row(Term):
    matrix: Term
    index: Term


@node
class Column(Term):
    matrix: Term
    index: Term


@node
class Blocks(Term):
    """A matrix written out in scalars or in blocks."""

    rows: tuple[tuple[Term, ...], ...]


# Sums and calculus


@node
class BigOperator(Term):
    """A sum or product of `body` over `range`, whose bounds may be infinite."""

    body: Term
    range: Range

    def get_bound_symbols(self) -> tuple[Symbol, ...]:
        return (self.range.index,)

    def get_unscoped_children(self) -> tuple[Node, ...]:
        return (self.range.low, self.range.high, *self.range.excluding)


class Sum(BigOperator):
    pass


class Product(BigOperator):
    """A product of scalars. An empty one is 1."""


@node
class IntervalOperator(Term):
    """An operator on `body` as a function of `variable` between `low` and `high`, which may be infinite."""

    body: Term
    variable: Symbol
    low: Term
    high: Term

    def get_bound_symbols(self) -> tuple[Symbol, ...]:
        return (self.variable,)

    def get_unscoped_children(self) -> tuple[Node, ...]:
        return (self.low, self.high)


class Integral(IntervalOperator):
    pass


class Increment(IntervalOperator):
    """`[F(x)]_a^b`, which is F(b) - F(a), with a limit at an infinite bound."""


@node
class Derivative(Term):
    """The derivative of `body`, definitions unfolded, with every other symbol held fixed.

    `variable` is a symbol, a member of a family, an entry of a symbol, or the square of a scalar symbol. A scalar's
    gradient has the variable's shape, its entries varying freely. The derivative of a column by a column is the
    Jacobian, with one row for each entry of `body`. `notation` is "partial", "d" or "nabla", and matters only to the
    dependency analysis.
    """

    body: Term
    variable: Term
    notation: str = "partial"


# Probability. `given` is a tuple of random terms and events. An event is an event symbol, a relation
# between scalars, or one of the combinations below.


@node
class Expectation(Term):
    body: Term
    given: tuple[Term, ...] = ()


@node
class Variance(Term):
    """Of a random column, this is its covariance matrix."""

    body: Term
    given: tuple[Term, ...] = ()


@node
class Covariance(Term):
    """E[(left - E left)(right - E right)^T]."""

    left: Term
    right: Term
    given: tuple[Term, ...] = ()


@node
class Correlation(Term):
    left: Term
    right: Term


@node
class Probability(Term):
    event: Term
    given: tuple[Term, ...] = ()


@node
class Indicator(Term):
    """1 if `event` occurs and 0 otherwise. The Kronecker delta is the indicator of `i = j`."""

    event: Term


@node
class Intersection(Term):
    events: tuple[Term, ...]  # if empty, the sure event


@node
class Union(Term):
    events: tuple[Term, ...]  # if empty, the impossible event


@node
class Complement(Term):
    event: Term


@node
class SetDifference(Term):
    event: Term
    removed: Term


def strip_brackets(term: Term) -> Term:
    """Return `term` without its outer `Bracket` nodes, for a position that is already delimited."""
    while isinstance(term, Bracket):
        term = term.body
    return term


ZERO, ONE, TWO = Number(0), Number(1), Number(2)
PI, EULER, INFINITY = Constant("pi"), Constant("e"), Constant("infinity")
