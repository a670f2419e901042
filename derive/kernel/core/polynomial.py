"""Sparse polynomials with rational coefficients and rational exponents.

An atom is a head applied to indices, like a tensor: x[i], or (the sum over j of a_ij b_j)[i]. Heads are closed, so
renaming an index can capture nothing.

The invariant of the kernel: every polynomial is defined in every model of the context, for all values of its indices.
So an atom with a negative exponent is not zero, and one with a fractional exponent is not negative.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import comb, floor
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from derive import limits
from derive.errors import LimitExceededError
from derive.kernel.core.budget import consume_budget as consume_budget
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.messages import Message
from derive.terms.functions import BuiltinFunction

if TYPE_CHECKING:
    from fractions import Fraction as Fraction
else:
    from quicktions import Fraction  # a compiled version of `fractions.Fraction`

Rational = int | Fraction


class Head(int):
    """An operation on `parts`, in which 0, 1, ... denote the atom's indices and then those of `binders`.

    Its integer value is a digest of its fields, so heads have the same order on every run.
    """

    kind: HeadKind
    data: Any
    parts: tuple[Poly, ...]
    binders: tuple[tuple[Poly | None, Poly | None, RangeKind], ...]
    symmetries: tuple[tuple[int, ...], ...]  # reorderings of the indices that keep the value
    symbols: frozenset[Any]
    is_random: bool
    is_idempotent: bool  # it is 0 or 1
    is_reducible: bool  # `_reduce_monomial` has an identity for its powers
    is_plain: bool  # no summation rule matches it
    function: BuiltinFunction  # UNKNOWN_FUNCTION unless the head applies a built-in function
    size: int
    cosine: Head  # of a sine
    slots: list[Any]  # keeps its entries in the intern table alive


Atom = tuple[Head, tuple[Any, ...]]
Monomial = tuple[tuple[Atom, Rational], ...]


class Poly(dict[Monomial, Rational]):
    """A map from monomials to their non-zero coefficients. It is never modified after construction."""

    _hash: int | None = None
    _indices: frozenset[Any] | None = None

    def __hash__(self) -> int:  # type: ignore[override]
        if self._hash is None:
            self._hash = hash((frozenset(self), self.get((), 0).numerator))
        return self._hash

    def __add__(self, other: Poly | Rational) -> Poly:
        return sum_polys((self, other if isinstance(other, Poly) else from_number(other)))

    def __sub__(self, other: Poly | Rational) -> Poly:
        return sum_polys((self, -other if isinstance(other, Poly) else from_number(-other)))

    def __neg__(self) -> Poly:
        return Poly({monomial: -c for monomial, c in self.items()})

    def __mul__(self, other: Poly | Rational) -> Poly:
        if not isinstance(other, Poly):
            return self if other == 1 else Poly({m: normalize_rational(c * other) for m, c in self.items() if other})
        if len(self) == 1 == len(other):
            ((left, a),), ((right, b),) = self.items(), other.items()
            reduced = _reduce_monomial(monomial := multiply_monomials(left, right))
            return Poly({monomial: a * b}) if reduced is None else reduced * (a * b)
        if len(other) == 1 and () in other and not self._may_reduce():
            return self * other[()]
        if len(self) == 1 and () in self and not other._may_reduce():
            return other * self[()]
        if not self or not other:
            return ZERO
        consume_budget(len(self) * len(other) * (1 + (len(next(reversed(self))) + len(next(reversed(other)))) // 4))
        result = Poly()
        terms = list(other.items())
        doubled = [(monomial, 2 * c) for monomial, c in terms] if other is self else []
        for position, (left, a) in enumerate(self.items()):
            # A square has each off-diagonal product twice.
            for right, b in [terms[position], *doubled[position + 1 :]] if doubled else terms:
                monomial = collect_factors(left + right) if left and right else left or right
                if (previous := result.get(monomial)) is None:
                    result[monomial] = a * b
                elif c := previous + a * b:
                    result[monomial] = c
                else:
                    del result[monomial]
        return result.reduce_powers() if self._may_reduce() or other._may_reduce() else result

    def __pow__(self, exponent: int) -> Poly:
        if len(self) == 1 and exponent:
            ((monomial, c),) = self.items()
            return Poly(
                {tuple([(atom, normalize_rational(e * exponent)) for atom, e in monomial]): pow_rational(c, exponent)}
            ).reduce_powers()
        if exponent > limits.MAX_EXPONENT and self:
            raise LimitExceededError(Message("kernel-exponent-limit", limit=f"{limits.MAX_EXPONENT:,}"))
        if exponent < 0:
            raise ZeroDivisionError
        if exponent < 2 or not self:
            return self if exponent else ONE
        # The binomial theorem, on the first term and the remainder.
        (first, c), *others = self.items()
        remainder, power, terms = Poly(others), ONE, []
        for k in range(exponent + 1):
            consume_budget(max(map(_count_digits, power.values()), default=0) // 100 * len(power) + exponent // 100)
            terms.append(power * (Poly({first: c}) ** (exponent - k) * comb(exponent, k)))
            power = power * remainder if k < exponent else power
        return sum_polys(terms)

    def _may_reduce(self) -> bool:
        for monomial in self:
            for (head, _), _ in monomial:
                if head.is_reducible:
                    return True
        return False

    def reduce_powers(self) -> Poly:
        changed = {monomial: new for monomial in self if (new := _reduce_monomial(monomial)) is not None}
        if not changed:
            return self
        unchanged = Poly({monomial: c for monomial, c in self.items() if monomial not in changed})
        return sum_polys([unchanged, *(new * self[monomial] for monomial, new in changed.items())])

    def as_constant(self) -> Rational | None:
        """Return the value of a constant polynomial, or None."""
        return 0 if not self else self.get(()) if len(self) == 1 else None

    def as_atom(self) -> Atom | None:
        """Return the atom that equals this polynomial, or None."""
        if len(self) == 1:
            ((monomial, c),) = self.items()
            if c == 1 and len(monomial) == 1 and monomial[0][1] == 1:
                return monomial[0][0]
        return None

    def get_atoms(self) -> list[Atom]:
        return list({atom: None for monomial in self for atom, _ in monomial})

    def get_indices(self) -> frozenset[Any]:
        if self._indices is None:
            self._indices = frozenset([i for monomial in self for (_, args), _ in monomial for i in args])
        return self._indices

    def is_random(self) -> bool:
        return any(head.is_random for monomial in self for (head, _), _ in monomial)

    def has_symbol(self, symbol: Any) -> bool:
        return any(symbol in head.symbols for monomial in self for (head, _), _ in monomial)

    def get_leading_coefficient(self) -> Rational:
        """Return the coefficient of the greatest monomial. Index names only break ties."""
        return self[max(self, key=lambda monomial: ([(head, e) for (head, _), e in monomial], monomial))]

    def group_by_power(self, atom: Atom) -> dict[Rational, Poly]:
        coefficients: dict[Rational, Poly] = {}
        for monomial, c in self.items():
            remainder = dict(monomial)
            exponent = remainder.pop(atom, 0)
            coefficients.setdefault(exponent, Poly())[tuple(remainder.items())] = c
        return coefficients

    def split_linear(self, atom: Atom) -> tuple[Poly, Poly] | None:
        """Return (a, b) such that this polynomial is a + b * `atom`, or None if it has another power of `atom`."""
        powers = self.group_by_power(atom)
        return None if powers.keys() - {0, 1} else (powers.get(0, ZERO), powers.get(1, ZERO))

    def rename_indices(self, renaming: Mapping[Any, Any]) -> Poly:
        """Return this polynomial with its indices replaced according to `renaming`."""
        if self.get_indices().isdisjoint(renaming):
            return self
        result = Poly()
        merged = False
        for monomial, c in self.items():
            factors = []
            for atom, e in monomial:
                head, args = atom
                if args:
                    args = tuple([renaming.get(i, i) for i in args])
                    atom = apply_head(head, args) if head.symmetries else (head, args)
                factors.append((atom, e))
            new = collect_factors(factors) if len(factors) > 1 else tuple(factors)
            merged = merged or len(new) < len(factors)
            if new not in result or (c := result.pop(new) + c):
                result[new] = c
        return result.reduce_powers() if merged else result


def from_number(value: Rational) -> Poly:
    return Poly({(): normalize_rational(value)} if value else {})


def from_atom(atom: Atom, exponent: Rational = 1) -> Poly:
    if type(exponent) is int and exponent and not atom[0].is_reducible:
        return Poly({((atom, exponent),): 1})
    return from_monomial(((atom, normalize_rational(exponent)),)) if exponent else ONE


def from_monomial(monomial: Monomial) -> Poly:
    reduced = _reduce_monomial(monomial)
    return Poly({monomial: 1}) if reduced is None else reduced


def sum_polys(polys: Iterable[Poly]) -> Poly:
    result = Poly()
    for poly in polys:
        if not result:
            result.update(poly)
            continue
        for monomial, c in poly.items():
            if (previous := result.get(monomial)) is None or (c := previous + c):
                result[monomial] = c
            else:
                del result[monomial]
    return result


def multiply_polys(polys: Iterable[Poly]) -> Poly:
    """Return the product of `polys`. Single-term factors, the common case, are collected in one pass."""
    result = ONE
    factors: list[tuple[Atom, Rational]] = []
    coefficient: Rational = 1
    for poly in polys:
        if len(poly) == 1:
            ((monomial, c),) = poly.items()
            factors += monomial
            coefficient = coefficient * c
        else:
            result = poly if result is ONE else result * poly
    reduced = _reduce_monomial(monomial := collect_factors(factors))
    single = Poly({monomial: normalize_rational(coefficient)}) if reduced is None else reduced * coefficient
    return single if result is ONE else result if single == ONE else result * single


def normalize_rational(value: Rational) -> Rational:
    return value if type(value) is int or value.denominator != 1 else value.numerator


def abs_rational(value: Rational) -> Rational:
    return value if value >= 0 else -value


def pow_rational(base: Rational, exponent: int) -> Rational:
    if abs(base) != 1 and _count_digits(base) * abs(exponent) > limits.MAX_DIGITS:
        raise LimitExceededError(Message("kernel-digit-limit", limit=f"{limits.MAX_DIGITS:,}"))
    return normalize_rational(Fraction(base) ** exponent) if exponent < 0 else base**exponent


def _count_digits(value: Rational) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length()) // 4 + 1


def apply_head(head: Head, args: tuple[Any, ...]) -> Atom:
    return (head, min(get_arg_orderings(head, args)) if head.symmetries else args)


def get_arg_orderings(head: Head, args: tuple[Any, ...]) -> list[tuple[Any, ...]]:
    return [args, *[itemgetter(*order)(args) for order in head.symmetries]]


def multiply_monomials(left: Monomial, right: Monomial) -> Monomial:
    return collect_factors(left + right) if left and right else left or right


def collect_factors(factors: list[tuple[Atom, Rational]] | Monomial) -> Monomial:
    merged: list[tuple[Atom, Rational]] = []
    last = None
    for factor in sorted(factors):
        if factor[0] != last:
            last = factor[0]
            merged.append(factor)
        elif exponent := factor[1] + merged.pop()[1]:
            merged.append((last, normalize_rational(exponent)))
        else:
            last = None
    return tuple(merged)


def get_parts(atom: Atom) -> list[Poly]:
    """Return the parts of `atom`, which must bind no index."""
    head, args = atom
    return [part.rename_indices(dict(enumerate(args))) for part in head.parts] if args else list(head.parts)


def _reduce_monomial(monomial: Monomial) -> Poly | None:
    """Return `monomial` with the identities for powers of single atoms applied, or None if none applies."""
    for atom, e in monomial:
        head = atom[0]
        if not head.is_reducible:
            continue
        if head.is_idempotent and e != 1:
            new = from_atom(atom)
        elif head.kind == HeadKind.ZERO and any(_is_matching_positive(other, atom) for other, _ in monomial):
            return ZERO
        elif head.kind == HeadKind.GROUP and (e >= 1 or (e < 0 and head.parts[0].as_constant())):
            new = get_parts(atom)[0] ** floor(e) * from_atom(atom, e % 1)
        elif head.kind == HeadKind.ABS and e >= 2:
            new = get_parts(atom)[0] ** (e // 2 * 2) * from_atom(atom, e % 2)
        elif head.kind == HeadKind.SIN and e >= 2:
            new = (ONE - from_atom((head.cosine, atom[1]), 2)) ** (e // 2) * from_atom(atom, e % 2)
        elif head.kind == HeadKind.POWER and head.parts[0].as_constant() == -1 and e != e % 2:
            new = from_atom(atom, e % 2)
        else:
            continue
        return Poly({tuple([factor for factor in monomial if factor[0] != atom]): 1}) * new
    return None


def _is_matching_positive(other: Atom, zero: Atom) -> bool:
    return other[0].kind == HeadKind.POSITIVE and other[0].parts == zero[0].parts and other[1] == zero[1]


def get_denominator(polys: Iterable[Poly], reducible_only: bool = False) -> Monomial:
    """Return the least monomial that cancels the negative exponents in `polys`, or only those of reducible atoms."""
    lowest: dict[Atom, Rational] = {}
    for poly in polys:
        for monomial in poly:
            for atom, e in monomial:
                if e < lowest.get(atom, 0) and (atom[0].is_reducible or not reducible_only):
                    lowest[atom] = floor(e) if atom[0].is_reducible else e
    return tuple(sorted((atom, -e) for atom, e in lowest.items()))


def clear_denominators(p: Poly) -> Poly:
    """Return a non-zero multiple of `p` that has no polynomial in a denominator."""
    while multiple := get_denominator([p], reducible_only=True):
        p = p * Poly({multiple: 1})
    return p


ZERO, ONE = from_number(0), from_number(1)
