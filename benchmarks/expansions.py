"""Three identities, built and confirmed by derive and by each peer. Every engine is given the same two sides."""

from itertools import combinations, product
from math import factorial, prod


def build_variance_sides(size, constant, variable, var, cov, add):
    """Return the variance of a weighted sum of `size` terms, and its expansion."""
    a, X = (
        [constructor(f"{prefix}_{{{i}}}") for i in range(int(size))]
        for constructor, prefix in ((constant, "a"), (variable, "X"))
    )
    squares = [a[i] ** 2 * var(X[i]) for i in range(len(a))]
    pairs = [2 * a[i] * a[j] * cov(X[i], X[j]) for i, j in combinations(range(len(a)), 2)]
    return var(add([weight * term for weight, term in zip(a, X, strict=True)])), add(squares + pairs)


def build_moment_sides(power, variable, expect, add):
    """Return E[(X_1 + ... + X_4)^power] and its multinomial expansion."""
    power, X = int(power), [variable(f"X_{i}") for i in range(1, 5)]
    terms = []
    for first in product(range(power + 1), repeat=3):
        if sum(first) <= power:
            exponents = (*first, power - sum(first))
            head, *tail = (term**k for term, k in zip(X, exponents, strict=True) if k)
            terms.append(factorial(power) // prod(map(factorial, exponents)) * expect(prod(tail, start=head)))
    return expect(add(X) ** power), add(terms)


def build_residual_sides(size, matrix, n, k, add):
    """Return the residual y - A_1 x_1 - ... and the expansion of its squared norm."""
    y = matrix("y", n, 1)
    fits = [(matrix(f"A_{{{j}}}", n, k), matrix(f"x_{{{j}}}", k, 1)) for j in range(int(size))]
    terms = [y.T * y, *(-2 * y.T * A * x for A, x in fits), *(x.T * A.T * A * x for A, x in fits)]
    terms += [2 * x.T * A.T * B * z for (A, x), (B, z) in combinations(fits, 2)]
    return y - add([A * x for A, x in fits]), add(terms)


def derive_variance(size):
    from derive import Eq, assert_proved, cov, random, real, var

    assert_proved(Eq(*build_variance_sides(size, real, random, var, cov, sum)))


def derive_moment(power):
    from derive import E, Eq, assert_proved, random

    assert_proved(Eq(*build_moment_sides(power, random, E, sum)))


def derive_residual(size):
    from derive import Eq, assert_proved, count, matrix, norm

    residual, expansion = build_residual_sides(size, matrix, count("n"), count("k"), sum)
    assert_proved(Eq(norm(residual) ** 2, expansion))


def _get_sympy_constructors():
    from sympy import Add, Symbol
    from sympy.stats.rv import RandomSymbol

    return lambda name: RandomSymbol(Symbol(name)), lambda terms: Add(*terms)


def sympy_variance(size):
    from sympy import Symbol
    from sympy.stats import Covariance, Variance

    variable, add = _get_sympy_constructors()
    left, right = build_variance_sides(size, Symbol, variable, Variance, Covariance, add)
    assert left.expand() - right == 0


def sympy_moment(power):
    from sympy.stats import Expectation

    variable, add = _get_sympy_constructors()
    left, right = build_moment_sides(power, variable, Expectation, add)
    assert left.expand() - right == 0


def sympy_residual(size):
    """Canonicalize each term, a 1 by 1 matrix, by identifying it with its transpose."""
    from sympy import MatAdd, MatrixSymbol, symbols

    residual, expansion = build_residual_sides(size, MatrixSymbol, *symbols("n k"), lambda terms: MatAdd(*terms))
    total = {}
    for sign, side in ((1, (residual.T * residual).expand()), (-1, expansion)):
        for term in side.args:
            coefficient, factors = term.as_coeff_matrices()
            key = frozenset([tuple(factors), tuple(factor.T for factor in reversed(factors))])
            total[key] = total.get(key, 0) + sign * coefficient
    assert not any(total.values())


class SymEngineRules:
    """SymEngine has no random variables, so linearity and bilinearity are written here."""

    def __init__(self):
        import symengine

        self.engine, self.variables = symengine, set()

    def add(self, terms):
        return self.engine.Add(*terms)

    def variable(self, name):
        self.variables.add(symbol := self.engine.Symbol(name))
        return symbol

    def split(self, expression):
        """Yield the constant factor and the random factor of each term of the expanded `expression`."""
        expanded, multiply = self.engine.expand(expression), self.engine.Mul
        for term in expanded.args if expanded.is_Add else [expanded]:
            factors = term.args if term.is_Mul else [term]
            random = multiply(*[factor for factor in factors if factor.free_symbols & self.variables])
            yield term / random, random

    def expect(self, expression):
        return self.add([c * self.engine.function_symbol("E", x) for c, x in self.split(expression)])

    def cov(self, left, right):
        pairs, function = product(self.split(left), self.split(right)), self.engine.function_symbol
        return self.add([c * d * function("cov", *sorted((x, y), key=hash)) for (c, x), (d, y) in pairs])


def symengine_variance(size):
    rules = SymEngineRules()
    sides = build_variance_sides(
        size, rules.engine.Symbol, rules.variable, lambda x: rules.cov(x, x), rules.cov, rules.add
    )
    assert sides[0] == sides[1]


def symengine_moment(power):
    rules = SymEngineRules()
    left, right = build_moment_sides(power, rules.variable, rules.expect, rules.add)
    assert left == right
