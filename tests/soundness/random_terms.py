"""Random well-shaped terms and assumptions over given symbols."""

from copy import copy

from derive.terms import tree as t
from derive.terms.statements import Distributed, ForAll, Independent, Property, Relation
from derive.terms.tree import ONE, TWO, ZERO, Kind, Symbol

N = Symbol("n", Kind.COUNT)
_I = Symbol("i", Kind.INTEGER)
_T = Symbol(r"\theta")
DEFAULT_SYMBOLS = (
    N,
    Symbol("u"),
    Symbol("w", Kind.POSITIVE),
    Symbol("W", random=True),
    Symbol("V", random=True),
    Symbol("G", Kind.EVENT),
    Symbol("h", Kind.FUNCTION),
    Symbol("q", ranges=(t.Range(_I, ONE, N),)),
)
_SUBKINDS = {
    Kind.REAL: {Kind.REAL, Kind.POSITIVE, Kind.NONNEGATIVE, Kind.INTEGER, Kind.COUNT},
    Kind.NONNEGATIVE: {Kind.POSITIVE, Kind.NONNEGATIVE, Kind.COUNT},
    Kind.POSITIVE: {Kind.POSITIVE, Kind.COUNT},
    Kind.INTEGER: {Kind.INTEGER, Kind.COUNT},
    Kind.COUNT: {Kind.COUNT},
    Kind.EVENT: {Kind.EVENT},
}
SIGNS = ("=", "!=", "<", "<=", ">", ">=")


class TermGenerator:
    """Each method takes the remaining `depth`. Terms are random only after `with_randomness`."""

    def __init__(self, rng, symbols):
        self.rng = rng
        names = {symbol.name for symbol in symbols}
        self.symbols = [*symbols, *symbols, *[item for item in DEFAULT_SYMBOLS if item.name not in names]]
        self.bound = []  # the ranges, and the variables of integration, that are in scope
        self.random = False

    def with_randomness(self, random=True):
        other = copy(self)
        other.random = random
        return other

    def with_bound(self, *binders):
        other = copy(self)
        other.bound = [*self.bound, *binders]
        return other

    def call_random_factory(self, *factories):
        return self.rng.choice(factories)()

    def choose_symbol(self, kind=Kind.REAL, shape=None):
        """Return a symbol, a member or an index of `kind` and `shape`, or None."""
        matching = [s for s in self.symbols if s.kind in _SUBKINDS[kind] and s.shape == shape]
        random = [s for s in matching if s.random]
        options = [s for s in matching if not s.random] + random * (3 if self.random else 0)
        if shape is None:
            bound = [item.index if isinstance(item, t.Range) else item for item in self.bound]
            options += [s for s in bound if s.kind in _SUBKINDS[kind]] * 2 + [s for s in options if s.ranges] * len(
                bound
            )
        if not options:
            return None
        symbol = self.rng.choice(options)
        if len(symbol.ranges) > 1:
            return None
        return (
            t.Member(symbol, (self.generate_index(symbol.ranges[0].low, symbol.ranges[0].high),))
            if symbol.ranges
            else symbol
        )

    def generate_index(self, low, high):
        bound_indices = [item.index for item in self.bound if isinstance(item, t.Range)]
        return self.rng.choice([low, high, *bound_indices * 6])

    def generate_number(self):
        return t.Number(self.rng.choice((0, 1, 1, 2, 2, 3, 4)))

    def generate_of_kind(self, kind, depth):
        factories = {
            Kind.POSITIVE: self.generate_positive,
            Kind.NONNEGATIVE: self.generate_nonnegative,
            Kind.EVENT: self.generate_event,
        }
        return {**factories, Kind.INTEGER: self.generate_integer, Kind.COUNT: self.generate_count}.get(
            kind, self.generate_scalar
        )(depth)

    def generate_count(self, depth=1):
        n = self.choose_symbol(Kind.COUNT) or TWO
        return self.rng.choice((n, n, n, ONE, TWO, t.Number(3), n + 1))

    def generate_integer(self, depth=1):
        m = self.choose_symbol(Kind.INTEGER) or ONE
        return self.rng.choice((m, m, self.generate_number(), -ONE, m - 1, m - 2, m + 1, -m, 2 * m))

    def generate_positive(self, depth):
        if depth <= 0:
            return self.rng.choice((self.choose_symbol(Kind.POSITIVE) or TWO,) * 3 + (ONE, TWO, ONE / TWO))
        depth -= 1
        return self.call_random_factory(
            lambda: self.generate_positive(0),
            lambda: t.Call("exp", (self.generate_scalar(depth),)),
            lambda: self.generate_nonnegative(depth) + self.generate_positive(depth),
            lambda: self.generate_positive(depth) * self.generate_positive(depth),
            lambda: self.generate_positive(depth) / self.generate_positive(depth),
            lambda: t.Call("sqrt", (self.generate_positive(depth),)),
        )

    def generate_nonnegative(self, depth):
        return self.call_random_factory(
            lambda: self.choose_symbol(Kind.NONNEGATIVE) or ZERO,
            lambda: self.generate_scalar(depth - 1) ** 2,
            lambda: abs(self.generate_scalar(depth - 1)),
        )

    def generate_scalar(self, depth):
        if depth <= 0:
            return (self.rng.random() < 0.85 and self.choose_symbol()) or self.generate_number()
        depth -= 1
        return self.rng.choice(
            [self.generate_arithmetic] * 5 + [self.generate_function, self.generate_operator, self.generate_moment]
        )(depth)

    def generate_arithmetic(self, depth):
        a, b = self.generate_scalar(depth), self.generate_scalar(self.rng.randint(0, depth))
        return self.rng.choice((a, a + b, a + b, a - b, a - b, a * b, a * b, a * b, a / b, a**2, -a))

    def generate_function(self, depth):
        a = self.generate_scalar(depth)
        return self.call_random_factory(
            lambda: t.Call(self.rng.choice(("exp", "log", "sqrt", "abs") * 3 + ("sign", "sin", "cos", "gamma")), (a,)),
            lambda: t.Call(self.rng.choice(("exp", "log", "sqrt", "abs", "tanh", "tan")), (a,)),
            lambda: t.Call(self.rng.choice(("max", "min")), (a, self.generate_scalar(0))),
            lambda: t.Call("beta", (self.generate_positive(0), a)),
            lambda: t.Call("binomial", (self.generate_integer(), self.generate_integer())),
            lambda: t.Apply(
                t.Definition("F", self.with_bound(_T).generate_scalar(depth + 1), (_T,)), (a,), self.rng.randint(0, 2)
            ),
            lambda: t.Call("factorial", (self.generate_integer(),)),
            lambda: (
                a
                ** self.rng.choice(
                    (self.generate_integer(), self.generate_count(), self.generate_scalar(0), ONE / TWO, -ONE)
                )
            ),
            lambda: t.Apply(DEFAULT_SYMBOLS[6], (a,), self.rng.choice((0, 0, 0, 1))),
            lambda: t.Indicator(self.generate_event(depth) if self.random else self.generate_comparison(0)),
        )

    def generate_range(self):
        index = Symbol(self.rng.choice("ij"), Kind.INTEGER)
        sizes = [index_range.high for symbol in self.symbols for index_range in symbol.ranges[:1]]
        outer = [item.index for item in self.bound if isinstance(item, t.Range) and item.index != index]
        high = self.rng.choice([*sizes * 3, *outer, self.generate_count(), self.generate_count() - 1])
        low = self.rng.choice([ONE] * 8 + [ZERO, TWO, t.Number(3), *outer, *[item + 1 for item in outer]])
        return t.Range(index, low, high, tuple(outer[:1]) if self.rng.random() < 0.15 else ())

    def generate_operator(self, depth):
        index_range, variable = self.generate_range(), Symbol(self.rng.choice("tu"))
        shape = self.rng.choice([symbol.shape for symbol in self.symbols if symbol.shape] or [None])
        return self.call_random_factory(
            lambda: t.Sum(self.with_bound(index_range).generate_scalar(depth + 1), index_range),
            lambda: t.Sum(self.with_bound(index_range).generate_scalar(depth), index_range),
            lambda: t.Product(self.with_bound(index_range).generate_scalar(depth), index_range),
            lambda: t.Integral(
                self.with_bound(variable).generate_scalar(depth),
                variable,
                self.generate_scalar(0),
                self.generate_scalar(0),
            ),
            lambda: t.Derivative(self.generate_scalar(depth + 1), self.generate_variable()),
            *[lambda: self.generate_matrix_scalar(shape, depth)] * (5 if shape else 0),
        )

    def generate_variable(self):
        scalars = [
            s for s in self.symbols if s.kind in (Kind.REAL, Kind.POSITIVE) and not (s.shape or s.ranges or s.random)
        ]
        return self.rng.choice(scalars or [Symbol("t")])

    def generate_matrix_scalar(self, shape, depth):
        size = shape[0]
        return self.call_random_factory(
            lambda: self.generate_matrix((size, ONE), depth).T * self.generate_matrix((size, ONE), depth),
            lambda: self.rng.choice((t.Trace, t.Det))(self.generate_matrix((size, size), depth)),
            lambda: t.Norm(self.generate_matrix(shape, depth)) ** self.rng.choice((1, 2, 2)),
            lambda: self.generate_gradient((size, ONE), depth).T * self.generate_matrix((size, ONE), 0),
            lambda: t.Entry(
                self.generate_matrix(shape, depth), tuple([self.generate_index(ONE, item) for item in shape])
            ),
        )

    def generate_gradient(self, shape, depth):
        z = Symbol(r"\zeta", shape=shape)
        inner = copy(self)
        inner.symbols = [*self.symbols, z, z, z]
        body = inner.generate_matrix(shape, depth).T * self.rng.choice((z, inner.generate_matrix(shape, 0)))
        return t.Apply(t.Definition("L", body, (z,)), (self.generate_matrix(shape, depth),), 1)

    def generate_moment(self, depth):
        if not any(symbol.random or symbol.kind is Kind.EVENT for symbol in self.symbols[: -len(DEFAULT_SYMBOLS)]):
            return self.generate_arithmetic(depth)
        inner = self.with_randomness()
        options = [(), (), (), (inner.generate_event(0),)]
        if self.random:
            options += [
                (inner.generate_scalar(0),),
                (inner.generate_scalar(0),),
                (inner.generate_scalar(1),),
                (inner.generate_scalar(0), inner.generate_scalar(0)),
            ]
        given = self.rng.choice(options)
        return self.call_random_factory(
            lambda: t.Expectation(inner.generate_scalar(depth), given),
            lambda: t.Expectation(inner.generate_scalar(depth + 1), given),
            lambda: t.Variance(inner.generate_scalar(depth), given),
            lambda: t.Covariance(inner.generate_scalar(depth), inner.generate_scalar(0), given),
            lambda: t.Probability(inner.generate_event(depth), given),
        )

    def generate_comparison(self, depth):
        return Relation(
            self.rng.choice(SIGNS), self.generate_scalar(depth), self.with_randomness(False).generate_scalar(0)
        )

    def generate_event(self, depth):
        if depth <= 0:
            return (
                self.rng.random() < 0.6 and self.choose_symbol(Kind.EVENT)
            ) or self.with_randomness().generate_comparison(0)
        a, b = self.generate_event(depth - 1), self.generate_event(0)
        return self.rng.choice(
            (a & b, a | b, ~a, t.SetDifference(a, b), self.with_randomness().generate_comparison(depth))
        )

    def generate_matrix(self, shape, depth):
        height, width = shape
        if shape == (ONE, ONE):
            return self.generate_scalar(depth)
        if depth <= 0:
            transposed = self.choose_symbol(shape=(width, height))
            options = (
                [self.choose_symbol(shape=shape)] * 4
                + [transposed and transposed.T]
                + [t.Identity(height)] * (height == width)
            )
            return self.rng.choice([item for item in options if item] or [self._build_ones(shape)])
        depth -= 1
        inner = self.rng.choice([size for symbol in self.symbols for size in symbol.shape or ()] or [height])
        square = [lambda: self.generate_matrix(shape, depth) ** self.rng.choice((-1, -1, 2))] * (height == width)
        square += [lambda: t.Diagonal(self.generate_matrix((height, ONE), 0))] * (height == width)
        column = [lambda: t.Column(self.generate_matrix((height, inner), depth), self.generate_index(ONE, inner))] * (
            width == ONE
        )
        row = [lambda: t.Row(self.generate_matrix((inner, width), depth), self.generate_index(ONE, inner))] * (
            height == ONE
        )
        return self.call_random_factory(
            lambda: self.generate_matrix(shape, 0),
            lambda: self.generate_matrix(shape, depth) + self.generate_matrix(shape, depth),
            lambda: self.generate_matrix(shape, depth) - self.generate_matrix(shape, 0),
            lambda: self.generate_scalar(0) * self.generate_matrix(shape, depth),
            lambda: self.generate_matrix((height, inner), depth) * self.generate_matrix((inner, width), depth),
            lambda: self.generate_matrix((height, inner), depth) * self.generate_matrix((inner, width), 0),
            lambda: self.generate_matrix((width, height), depth).T,
            lambda: self.rng.choice((t.PseudoInverse, t.Transpose, t.Transpose))(
                self.generate_matrix((width, height), 0)
            ),
            *square,
            *column,
            *row,
        )

    def _build_ones(self, shape):
        if ONE in shape:
            return t.Ones(shape[0]) if shape[1] == ONE else t.Ones(shape[1]).T
        return t.Ones(shape[0]) * t.Ones(shape[1]).T

    def generate_assumption(self):
        random, index_range = self.with_randomness(), self.generate_range()
        squares = [symbol.shape for symbol in self.symbols if symbol.shape and symbol.shape[0] == symbol.shape[1]]
        names = ("invertible", "symmetric", "positive definite", "positive semidefinite")
        return self.call_random_factory(
            lambda: self.generate_comparison(0),
            lambda: self.generate_comparison(1),
            lambda: Relation("=", self.generate_scalar(1), self.generate_scalar(1)),
            lambda: ForAll(self.with_bound(index_range).generate_comparison(0), (index_range,)),
            lambda: random.generate_comparison(0),
            lambda: Relation("=", random.generate_moment(0), self.generate_scalar(0)),
            lambda: Independent((random.generate_scalar(0), random.generate_scalar(self.rng.randint(0, 1)))),
            self.generate_distribution,
            *[lambda: Property(self.rng.choice(names), self.generate_matrix(self.rng.choice(squares), 1))]
            * len(squares),
        )

    def generate_distribution(self):
        subject = self.rng.choice(
            [s for s in self.symbols if s.random and not (s.shape or s.ranges)] or [Symbol("U", random=True)]
        )
        probability = self.rng.choice((ONE / TWO, ONE / 3, self.generate_scalar(0)))
        distribution, *parameters = self.rng.choice(
            (
                ("N", self.generate_scalar(0), self.generate_positive(0)),
                ("Bernoulli", probability),
                ("Binomial", self.generate_count(), probability),
                ("Poisson", self.generate_positive(0)),
                ("Exponential", self.generate_positive(0)),
                ("Uniform", ZERO, self.generate_positive(0)),
            )
        )
        return Distributed(subject, distribution, tuple(parameters))
