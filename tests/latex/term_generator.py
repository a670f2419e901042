"""Random well-shaped terms of every kind, over names chosen to collide with the built-in ones."""

from fractions import Fraction

from derive.terms import statements as s
from derive.terms import tree as t
from derive.terms.distributions import DISTRIBUTIONS
from derive.terms.functions import FUNCTIONS

n, k = t.Symbol("n", t.Kind.COUNT), t.Symbol("k", t.Kind.COUNT)
i, j, r = (t.Symbol(name, t.Kind.INTEGER) for name in "ijr")
ONE_TO_N = t.Range(i, t.ONE, n)
SCALAR_NAMES = ["a", "x", "e", "d", "p", "T", r"\pi", r"\hat{\beta}_1", "MSE", r"\mathrm{RSS}", "y^*", "S_n", "c'", "V"]
MATRIX_NAMES = ["A", "E", "P", "I", r"\Gamma", r"\mathbf{X}", r"\Sigma_{12}", "B"]


class TermGenerator:
    def __init__(self, rng):
        self.rng = rng
        self.scalars = [t.Symbol(name) for name in rng.sample(SCALAR_NAMES, 4)]
        self.matrices = [t.Symbol(name, shape=(n, n)) for name in rng.sample(MATRIX_NAMES, 2)]
        self.vectors = [t.Symbol(name, shape=(n, t.ONE)) for name in ("u", r"\boldsymbol{\mu}_0")]
        self.random = [t.Symbol(name, random=True) for name in ("X", "Y_1")]
        self.events = [t.Symbol(name, t.Kind.EVENT) for name in "FG"]
        self.families = [t.Symbol(name, ranges=(ONE_TO_N,)) for name in ("z", "w^{(#1)}", r"\bar{y}_{#1\bullet}")]
        self.table = t.Symbol("m", ranges=(ONE_TO_N, t.Range(j, t.ONE, k)))
        self.sample = t.Symbol("Z", random=True, ranges=(ONE_TO_N,))
        self.f, self.t = t.Symbol("f", t.Kind.FUNCTION), t.Symbol("t")
        self.g = t.Definition("g", self.t * self.t, (self.t,))
        self.loss = t.Definition("L", self.vectors[0].T * self.vectors[0], (self.vectors[0],))
        self.abbreviations = [
            t.Definition(r"\bar{q}", 1 - self.scalars[0]),
            t.Definition(r"\hat{h}", self.families[0][i] - self.scalars[1], (), (ONE_TO_N,)),
        ]
        self.bound = []

    def list_names(self):
        groups = (self.scalars, self.matrices, self.vectors, self.random, self.events, self.families)
        others = (self.table, self.sample, self.f, self.t, self.g, self.loss, *self.abbreviations)
        return (n, k, *(name for group in groups for name in group), *others)

    def choose_term(self, depth, leaves, branches):
        return self.rng.choice(leaves if depth <= 0 or self.rng.random() < 0.15 else branches)()

    def generate_operands(self, make, depth):
        return tuple(make(depth) for _ in range(self.rng.choice([2, 2, 3])))

    def generate_index(self):
        plain = self.rng.choice([*self.bound, *self.bound, t.ONE, t.Number(12), n])
        return self.rng.choice([plain, plain, plain, plain + 1])

    def generate_range(self):
        index = self.rng.choice([i, j, r])
        others = [item for item in self.bound if item != index]
        excluding = tuple(others[:1]) if self.rng.random() < 0.3 else ()
        return t.Range(
            index, self.rng.choice([t.ZERO, t.ONE]), self.rng.choice([n, n - 1, t.INFINITY, *others]), excluding
        )

    def generate_fold(self, kind, make, depth):
        over = self.generate_range()
        self.bound.append(over.index)
        body = make(depth)
        self.bound.pop()
        return kind(body, over)

    def generate_scalar(self, depth):
        choice, d = self.rng.choice, depth - 1
        scalar, vector, matrix = (
            (lambda: self.generate_scalar(d)),
            (lambda: self.generate_vector(d)),
            (lambda: self.generate_matrix(d)),
        )
        given = lambda: choice([(), (), (self.random[0],), (self.generate_event(d - 1), self.sample)])  # noqa: E731
        leaves = [
            lambda: choice([*self.scalars, *self.random, self.t, n, *self.bound]),
            lambda: choice([t.ZERO, t.ONE, t.TWO, t.Number(34), t.Number(Fraction(3, 2), 2), t.PI, t.EULER]),
            lambda: choice([*self.families, self.sample])[self.generate_index()],
            lambda: choice([self.abbreviations[0], self.abbreviations[1][self.generate_index()]]),
            lambda: choice([self.table, *self.matrices])[self.generate_index(), self.generate_index()],
        ]
        function = choice(list(FUNCTIONS))
        branches = [
            *[
                lambda: t.Add(self.generate_operands(self.generate_scalar, d)),
                lambda: t.Mul(self.generate_operands(self.generate_scalar, d)),
            ]
            * 3,
            *[lambda: t.Neg(scalar()), lambda: t.Div(scalar(), scalar()), lambda: t.Pow(scalar(), scalar())],
            *[lambda: t.Call(function, tuple(scalar() for _ in range(FUNCTIONS[function].arity)))] * 2,
            lambda: t.Apply(choice([self.f, self.g]), (scalar(),), choice([0, 0, 1, 2])),
            lambda: t.Apply(self.f, self.generate_operands(self.generate_scalar, d)),
            lambda: t.Bracket(scalar()),
            *[lambda: self.generate_fold(choice([t.Sum, t.Product]), self.generate_scalar, d)] * 3,
            lambda: choice([t.Integral, t.Increment])(scalar(), self.t, scalar(), choice([scalar(), t.INFINITY])),
            lambda: t.Derivative(scalar(), choice([*self.scalars, self.t**2]), choice(["partial", "nabla"])),
            lambda: t.Derivative(scalar(), choice([self.families[0], self.vectors[0]])[self.generate_index()]),
            lambda: t.Apply(self.loss, (vector(),)),
            lambda: t.Derivative(t.Add(self.generate_operands(self.generate_scalar, d)), self.t, "d"),
            lambda: choice([t.Trace, t.Det, t.Norm])(matrix()),
            lambda: choice([t.Norm(vector()), t.Mul((vector().T, vector())), vector()[self.generate_index()]]),
            lambda: matrix()[self.generate_index(), self.generate_index()],
            lambda: choice([t.Expectation, t.Variance])(scalar(), given()),
            lambda: choice([t.Covariance(scalar(), scalar(), given()), t.Correlation(scalar(), scalar())]),
            lambda: choice([t.Probability(self.generate_event(d), given()), t.Indicator(self.generate_event(d))]),
        ]
        return self.choose_term(depth, leaves, branches)

    def generate_vector(self, depth):
        d = depth - 1
        branches = [
            lambda: t.Add(self.generate_operands(self.generate_vector, d)),
            lambda: t.Mul((self.rng.choice([self.generate_scalar, self.generate_matrix])(d), self.generate_vector(d))),
            lambda: t.Column(self.generate_matrix(d), self.generate_index()),
            lambda: t.Row(self.generate_matrix(d), self.generate_index()).T,
            lambda: t.Derivative(self.generate_scalar(d), self.vectors[0], self.rng.choice(["partial", "nabla"])),
            lambda: self.generate_fold(t.Sum, self.generate_vector, d),
            lambda: t.Apply(self.loss, (t.Add(self.generate_operands(self.generate_vector, d)),), 1),
        ]
        return self.choose_term(depth, [lambda: self.rng.choice([*self.vectors, t.Ones(n)])], branches)

    def generate_matrix(self, depth):
        d = depth - 1
        branches = [
            lambda: t.Add((self.generate_matrix(d), self.rng.choice([t.Identity(), t.Neg(self.generate_matrix(d))]))),
            lambda: t.Mul(self.generate_operands(self.generate_matrix, d)),
            lambda: self.rng.choice([t.Transpose, t.PseudoInverse, t.Expectation])(self.generate_matrix(d)),
            lambda: t.Pow(self.generate_matrix(d), self.rng.choice([t.TWO, -t.ONE, k])),
            lambda: t.Mul((self.generate_vector(d), self.generate_vector(d).T)),
            lambda: t.Derivative(self.generate_vector(d), self.vectors[1]),
            lambda: t.Derivative(self.generate_scalar(d), self.matrices[0]),
            lambda: t.Variance(self.generate_vector(d)),
            lambda: t.Diagonal(self.generate_vector(d)),
            lambda: t.Div(self.generate_matrix(d), self.generate_scalar(d)),
        ]
        return self.choose_term(depth, [lambda: self.rng.choice([*self.matrices, t.Identity(n)])], branches)

    def generate_relation(self, make, depth):
        return s.Relation(self.rng.choice(["=", "!=", "<", "<=", ">", ">="]), make(depth), make(depth))

    def generate_event(self, depth):
        d = depth - 1
        branches = [
            lambda: self.generate_relation(self.generate_scalar, d),
            lambda: self.rng.choice([t.Intersection, t.Union])(self.generate_operands(self.generate_event, d)),
            lambda: t.Complement(self.generate_event(d)),
            lambda: t.SetDifference(self.generate_event(d), self.generate_event(d)),
        ]
        return self.choose_term(
            depth, [lambda: self.rng.choice([*self.events, t.Union(()), t.Intersection(())])], branches
        )

    def generate_blocks(self, depth):
        return t.Blocks(
            (
                (self.generate_matrix(depth), self.generate_vector(depth)),
                (self.generate_vector(depth).T, self.generate_scalar(depth)),
            )
        )

    def generate_statement(self, depth):
        over = (self.generate_range(),) if self.rng.random() < 0.2 else ()
        self.bound += [item.index for item in over]
        make = self.rng.choice(
            [self.generate_scalar] * 5 + [self.generate_vector, self.generate_matrix, self.generate_blocks]
        )
        body = self.generate_relation(make, depth)
        if self.rng.random() < 0.05:
            body = s.Property(self.rng.choice(s.PROPERTIES), self.generate_matrix(depth))
            over = () if not any(item.index in body.free_symbols() for item in over) else over
        return s.quantify_over(body, over)

    def generate_assumption(self, depth):
        """What can be assumed, but not claimed."""
        law = self.rng.choice(list(DISTRIBUTIONS))
        parameters = tuple(self.generate_scalar(depth) for _ in DISTRIBUTIONS[law].parameters)
        member = self.sample[i]
        return self.rng.choice(
            [
                s.Distributed(self.random[0], law, parameters),
                s.quantify_over(s.Distributed(member, law, parameters), (ONE_TO_N,)),
                s.Independent((*self.random, self.events[0])),
                s.Independent((member, self.random[0]), (ONE_TO_N,)),
                s.quantify_over(s.Independent((member, self.random[0])), (ONE_TO_N,)),
            ]
        )
