"""A fast path for equations that hold by expanding products, powers and expectations, without matrix entries.

A word is a product of matrices: the id 2k is the k-th symbol and 2k + 1 its transpose. A word of shape 1 by 1 is a
scalar, so it commutes with everything and equals its transpose. Each scalar is assigned a prime, so that a product of
scalars is an integer. A term that needs a side condition or an assumption aborts the expansion.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from math import isqrt, lcm

from derive.kernel.core.polynomial import Fraction, Rational
from derive.kernel.theories.expectation import INTEGRABILITY
from derive.terms import tree as t
from derive.terms.shapes import multiply_in_order
from derive.terms.statements import Context, Distributed, Relation, Statement

Word = tuple[int, ...]
Terms = dict[tuple[int, int, Word], Rational]  # the constant scalars, the random ones and a word, with a coefficient
# Height, width, degree and terms. Sizes are numbered: identical terms have the same number.
Expansion = tuple[int, int, int, Terms]

# The degree counts symbols, sums and the bytes of numbers. With few denominators, it bounds the size of a term.
MAX_DEGREE, MAX_DENOMINATOR = 400, 10**9
EXPANSION_BUDGET = 8_000_000  # the degrees of all the terms written
_UNIT_SIZE = 0  # the number of the size 1


class _ExpansionAbortedError(Exception):
    pass


def prove_by_expansion(claim: Statement, context: Context) -> tuple[str, ...] | None:
    """Return the proof's notes if the shapes in `claim` match and its sides expand to the same terms, or None."""
    if not isinstance(claim, Relation) or claim.sign != "=":
        return None
    expander = _TermExpander()
    try:
        _, _, _, difference = expander.expand_sum((claim.left, t.Neg(claim.right)))
    except _ExpansionAbortedError:
        return None
    has_means = len(expander.means) > 1
    if any(difference.values()) or (has_means and context.has(Distributed)):  # an expectation may then diverge
        return None
    return (INTEGRABILITY,) if has_means else ()


class _TermExpander:
    def __init__(self) -> None:
        primes = _generate_primes()
        self.scalars: dict[Word, int] = defaultdict(primes.__next__)
        self.means: dict[int, int] = defaultdict(primes.__next__, {1: 1})  # of each product of random scalars
        self.sizes: dict[t.Term, int] = {t.ONE: _UNIT_SIZE}
        self.next_symbol_id = 0
        self.random_symbol_ids: set[int] = set()
        self.cache: dict[t.Term, Expansion] = {}
        self.denominator = 1  # common to all the numbers seen so far
        self.remaining_budget = EXPANSION_BUDGET

    def get_expansion(self, term: t.Term) -> Expansion:
        return self.cache.get(term) or self.cache.setdefault(term, self.expand_term(term))

    def expand_term(self, term: t.Term) -> Expansion:
        while type(term) is t.Bracket:
            term = term.body
        if type(term) is t.Mul:  # the commonest kinds, since `match` tries its cases slowly
            return self.expand_product(term.factors)
        if type(term) is t.Expectation and not term.given:
            return self.expand_mean(term.body)
        if type(term) is t.Covariance and not term.given:
            return self.expand_covariance(term.left, term.right)
        match term:
            case t.Number(value) if value:
                return self.expand_number(value)
            case t.Add(terms) if terms:
                return self.expand_sum(terms)
            case t.Neg(body):
                return self.multiply_expansions(self.expand_number(-1), self.get_expansion(body))
            case t.Div(numerator, t.Number(value)) if value:
                return self.multiply_expansions(self.expand_number(1 / Fraction(value)), self.get_expansion(numerator))
            case t.Definition(_, body, (), ()):
                return self.get_expansion(body)
            case t.Transpose(body):
                return self.transpose_expansion(self.get_expansion(body))
            case t.Pow(t.Norm(body), t.TWO) if self.get_expansion(body)[1] == _UNIT_SIZE:
                return self.expand_product((t.Transpose(body), body))
            case t.Pow(base, t.Number(int(exponent))) if 0 < exponent <= MAX_DEGREE and self.is_square(base):
                return self.expand_product((base,) * exponent)
            case t.Variance(body, ()):
                return self.expand_covariance(body, body)
            case t.Symbol(ranges=()) if term.kind not in (t.Kind.FUNCTION, t.Kind.EVENT):
                return self.expand_symbol(term)
        raise _ExpansionAbortedError

    def is_square(self, term: t.Term) -> bool:
        height, width, _, _ = self.get_expansion(term)
        return height == width

    def consume_budget(self, term_count: int, degree: int) -> None:
        self.remaining_budget -= term_count * max(degree, 8)
        if self.remaining_budget < 0 or degree > MAX_DEGREE:
            raise _ExpansionAbortedError

    def expand_number(self, value: Rational) -> Expansion:
        if (denominator := lcm(self.denominator, value.denominator)) > MAX_DENOMINATOR:
            raise _ExpansionAbortedError
        self.denominator = denominator
        return _UNIT_SIZE, _UNIT_SIZE, 1 + value.numerator.bit_length() // 8, {(1, 1, ()): value}

    def expand_symbol(self, symbol: t.Symbol) -> Expansion:
        shape = symbol.shape or (t.ONE, t.ONE)
        if not all(map(_is_fixed_count, shape)):
            raise _ExpansionAbortedError
        height, width = (self.sizes.setdefault(size, len(self.sizes)) for size in shape)
        symbol_id, self.next_symbol_id = self.next_symbol_id, self.next_symbol_id + 2
        if symbol.random:
            self.random_symbol_ids |= {symbol_id, symbol_id + 1}
        key = self.absorb_scalar(1, 1, (symbol_id,)) if height == width == _UNIT_SIZE else (1, 1, (symbol_id,))
        return height, width, 1, {key: 1}

    def absorb_scalar(self, constant: int, random: int, word: Word) -> tuple[int, int, Word]:
        prime = self.scalars[min(word, _transpose_word(word))]
        is_constant = self.random_symbol_ids.isdisjoint(word)
        return (constant * prime, random, ()) if is_constant else (constant, random * prime, ())

    def expand_sum(self, terms: tuple[t.Term, ...]) -> Expansion:
        heights, widths, degrees, parts = zip(*map(self.get_expansion, terms), strict=True)
        if len(set(heights)) > 1 or len(set(widths)) > 1:
            raise _ExpansionAbortedError
        self.consume_budget(sum(map(len, parts)), max(degrees))
        result = dict(parts[0])
        for part in parts[1:]:
            for key, c in part.items():
                result[key] = result.get(key, 0) + c
        return heights[0], widths[0], max(degrees) + 1, result

    def expand_product(self, factors: tuple[t.Term, ...]) -> Expansion:
        """Expand the product of `factors`. Single-term scalars, the common case, are collected in one pass."""
        constant, random, coefficient, scalar_degree = 1, 1, 1, 0  # type: int, int, Rational, int
        others: list[Expansion] = []
        for factor in factors:
            height, width, degree, terms = expansion = self.cache.get(factor) or self.get_expansion(factor)
            if height == width == _UNIT_SIZE and len(terms) == 1 and scalar_degree < MAX_DEGREE:
                scalar_degree += degree
                for (a, x, _), c in terms.items():
                    constant, random, coefficient = constant * a, random * x, coefficient * c
            else:
                others.append(expansion)
        scalar: Expansion = _UNIT_SIZE, _UNIT_SIZE, scalar_degree, {(constant, random, ()): coefficient}
        if scalar_degree > MAX_DEGREE:
            raise _ExpansionAbortedError
        if len(others) < 2:
            return self.multiply_expansions(scalar, others[0]) if others else scalar
        matrix_product = multiply_in_order(
            others, lambda m: m[0] == _UNIT_SIZE, lambda m: m[1] == _UNIT_SIZE, self.multiply_expansions
        )
        return self.multiply_expansions(scalar, matrix_product) if scalar_degree else matrix_product

    def multiply_expansions(self, left: Expansion, right: Expansion) -> Expansion:
        (height, inner, degree, left_terms), (right_height, width, right_degree, right_terms) = left, right
        if height == inner == _UNIT_SIZE:
            height = right_height
        elif right_height == width == _UNIT_SIZE:
            width = inner
        elif inner != right_height:
            raise _ExpansionAbortedError
        self.consume_budget(len(left_terms) * len(right_terms), degree + right_degree)
        is_inner_product = height == width == _UNIT_SIZE != inner  # a row times a column
        result: Terms = {}
        for (a, x, first), c in left_terms.items():
            for (b, y, second), d in right_terms.items():
                key = (
                    self.absorb_scalar(a * b, x * y, first + second)
                    if is_inner_product
                    else (a * b, x * y, first + second)
                )
                result[key] = result.get(key, 0) + c * d
        return height, width, degree + right_degree, result

    def transpose_expansion(self, matrix: Expansion) -> Expansion:
        height, width, degree, terms = matrix
        self.consume_budget(len(terms), degree)
        return width, height, degree, {(a, x, _transpose_word(word)): c for (a, x, word), c in terms.items()}

    def expand_mean(self, body: t.Term) -> Expansion:
        height, width, degree, terms = self.get_expansion(body)
        if not height == width == _UNIT_SIZE:
            raise _ExpansionAbortedError
        self.consume_budget(len(terms), degree)
        result: Terms = {}
        for (a, x, _), c in terms.items():
            if c:
                key = a * self.means[x], 1, ()
                result[key] = result.get(key, 0) + c
        return _UNIT_SIZE, _UNIT_SIZE, degree, result

    def expand_covariance(self, left: t.Term, right: t.Term) -> Expansion:
        """Expand bilinearly, with cov(aX, bY) = ab E[XY] - ab E[X] E[Y]."""
        (height, width, degree, left_terms), (rows, columns, right_degree, right_terms) = (
            self.get_expansion(left),
            self.get_expansion(right),
        )
        if not height == width == rows == columns == _UNIT_SIZE:
            raise _ExpansionAbortedError
        self.consume_budget(2 * len(left_terms) * len(right_terms), degree + right_degree)
        result: Terms = {}
        means = self.means
        for (a, x, _), c in left_terms.items():
            for (b, y, _), d in right_terms.items():
                joint_key, marginal_key = (a * b * means[x * y], 1, ()), (a * b * means[x] * means[y], 1, ())
                result[joint_key] = result.get(joint_key, 0) + c * d
                result[marginal_key] = result.get(marginal_key, 0) - c * d
        return _UNIT_SIZE, _UNIT_SIZE, degree + right_degree, result


def _is_fixed_count(size: t.Term) -> bool:
    return size is t.ONE or (isinstance(size, t.Symbol) and size.kind is t.Kind.COUNT and not size.random)


def _transpose_word(word: Word) -> Word:
    return tuple([symbol_id ^ 1 for symbol_id in word[::-1]])


def _generate_primes() -> Iterator[int]:
    """Yield the primes, by sieving intervals of increasing length."""
    low, high = 2, 64
    while True:
        sieve = bytearray([1]) * high
        for k in range(2, isqrt(high) + 1):
            sieve[k * k :: k] = bytes(len(range(k * k, high, k)))
        yield from compress(range(low, high), sieve[low:])
        low, high = high, 4 * high
