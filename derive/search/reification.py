"""Conversion of normal forms to terms, for reports. No verdict depends on it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from derive.kernel.core import signs
from derive.kernel.core.atoms import Index
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import (
    Atom,
    Fraction,
    Monomial,
    Poly,
    Rational,
    abs_rational,
    collect_factors,
    from_atom,
    get_parts,
)
from derive.kernel.core.state import ProofState
from derive.kernel.theories.matrices import unpack_inverse
from derive.kernel.theories.powers import factorise_poly
from derive.search.matcher import open_monomial
from derive.terms import tree as t
from derive.terms.statements import Relation
from derive.terms.tree import Term

_INDEX_NAMES = "ijklmrstuv"
_COVARIANCE = "covariance"  # the data of a MEAN head that stands for a covariance, for display only
MatrixFactor = tuple[Term, tuple[Index, ...]]  # a matrix or a vector, with its row and column


class TermReifier:
    def __init__(self, state: ProofState, symbols: Iterable[t.Symbol]) -> None:
        """Order terms and factors as in `symbols`, whose names are not reused for indices."""
        self.state = state
        self.symbol_order = {symbol: position for position, symbol in enumerate(dict.fromkeys(symbols))}
        self.used_names = {symbol.name for symbol in self.symbol_order}
        self.symmetric: set[Term] = set()
        self.names: dict[Index, t.Symbol] = {}

    def _get_symbol_ranks(self, factors: Monomial) -> list[int]:
        return sorted(
            self.symbol_order.get(symbol, len(self.symbol_order)) for atom, _ in factors for symbol in atom[0].symbols
        )

    def _get_sort_key(self, monomial: Monomial, c: Rational) -> tuple[object, ...]:
        return c < 0, -sum(e for _, e in monomial), self._get_symbol_ranks(monomial), monomial

    def get_index_symbol(self, index: Index) -> t.Symbol:
        if index not in self.names:
            candidates = (
                *(_INDEX_NAMES if index.range_kind == RangeKind.INTEGER else "tsu"),
                *[f"i_{{{k}}}" for k in range(len(self.used_names) + 1)],
            )
            name = next(name for name in candidates if name not in self.used_names)
            self.used_names.add(name)
            self.names[index] = t.Symbol(name, t.Kind.INTEGER if index.range_kind == RangeKind.INTEGER else t.Kind.REAL)
        return self.names[index]

    def to_display_term(self, p: Poly) -> Term:
        """Return `p` as a term: a matrix if `p` is a generic entry, and factored if that is short."""
        axes = sorted(
            (index for index in p.get_indices() if not index.pinned), key=lambda i: not self._has_role("row", i)
        )
        axes = [index for index in axes if self._has_role("row", index) or self._has_role("column", index)]
        if axes:
            return self.to_term(p, tuple(axes) if self._is_matrix(p, tuple(axes)) else ())
        p = min(p, self.state.replace_atoms(p, lambda atom: _as_covariance(self.state, atom)), key=len)
        coefficient, factors = factorise_poly(self.state, p)
        if len(p) < 3 or len(factors) < 2 or sum(len(base) for base, _ in factors if len(base) > 1) > len(p) + 2:
            return self.to_term(p)
        atom_powers = [(base.as_atom() or self.state.make_atom(HeadKind.GROUP, None, [base]), e) for base, e in factors]
        return self.to_term(Poly({collect_factors(atom_powers): coefficient}))

    def _has_role(self, role: str, index: Index) -> bool:
        return (
            index.low is not None
            and index.high is not None
            and index == self.state.get_named_index(role, index.low, index.high)
        )

    def _is_matrix(self, p: Poly, axes: tuple[Index, ...]) -> bool:
        return all(self._reify_matrix_product(self._select_incident_factors(monomial, axes), axes) for monomial in p)

    def _select_incident_factors(self, monomial: Monomial, axes: tuple[Index, ...]) -> Monomial:
        return tuple([factor for factor in monomial if set(factor[0][1]) & set(axes)])

    def to_term(self, p: Poly, axes: tuple[Index, ...] = ()) -> Term:
        ordered = sorted(p.items(), key=lambda item: self._get_sort_key(*item))
        terms = [self._reify_monomial(monomial, abs_rational(c), axes) for monomial, c in ordered]
        terms = [term if c > 0 else t.Neg(term) for term, (_, c) in zip(terms, ordered, strict=True)]
        return t.Add(tuple(terms)) if len(terms) > 1 else terms[0] if terms else t.ZERO

    def _reify_monomial(self, monomial: Monomial, c: Rational, axes: tuple[Index, ...]) -> Term:
        matrix = self._select_incident_factors(monomial, axes)
        scalars = [factor for factor in monomial if factor not in matrix]
        scalars.sort(key=lambda f: (f[0][0].kind == HeadKind.SUM, f[0][0].size, self._get_symbol_ranks((f,))))
        numerator = [self._reify_power(atom, e) for atom, e in scalars if e > 0]
        denominator = [self._reify_power(atom, -e) for atom, e in scalars if e < 0]
        numerator = ([t.Number(c.numerator)] if c.numerator != 1 else []) + numerator
        denominator = ([t.Number(c.denominator)] if c.denominator != 1 else []) + denominator
        product = (self._reify_matrix_product(matrix, axes) or []) if axes else []
        return _build_product(
            [t.Div(_build_product(numerator), _build_product(denominator)), *product]
            if denominator
            else [*numerator, *product]
        )

    def _reify_power(self, atom: Atom, e: Rational) -> Term:
        base = self._reify_atom(atom)
        if e == Fraction(1, 2):
            return t.Call("sqrt", (base,))
        return base if e == 1 else t.Pow(base, t.as_term(e))

    def _reify_atom(self, atom: Atom) -> Term:
        head = atom[0]
        if head.kind == HeadKind.INDEX:
            return self.get_index_symbol(atom[1][0])
        if head.kind == HeadKind.SUM and (product := self._reify_matrix_product(((atom, 1),), ())):
            return _build_product(product)
        bound, parts = self.state.open_atom(atom)
        if head.kind == HeadKind.DET:
            return t.Det(
                min((self._reify_matrix(parts[0], *axes) for axes in (bound, bound[::-1])), key=_count_transposes)
            )
        if head.kind in (HeadKind.INVERSE, HeadKind.PSEUDOINVERSE):
            matrix, indices = self._to_matrix_factor(atom) or (t.ZERO, ())
            return t.Entry(matrix, tuple([self.to_term(index.to_poly()) for index in indices]))
        terms = tuple([self.to_term(part) for part in parts])
        match head.kind:
            case HeadKind.ENTRY | HeadKind.SYMBOL:
                subscript_count = len(head.data.ranges)
                base = t.Member(head.data, terms[:subscript_count]) if subscript_count and terms else head.data
                base = t.Entry(base, terms[subscript_count:]) if terms[subscript_count:] else base
                return t.Indicator(base) if head.is_idempotent else base
            case HeadKind.MEAN if head.data == _COVARIANCE:
                if self._get_symbol_ranks(next(iter(parts[1]))) < self._get_symbol_ranks(next(iter(parts[0]))):
                    terms = terms[::-1]
                return t.Variance(terms[0]) if terms[0] == terms[1] else t.Covariance(terms[0], terms[1])
            case HeadKind.MEAN:
                inner = terms[0]
                if not terms[1:] and all(isinstance(f, t.Indicator) for f in getattr(inner, "factors", [inner])):
                    events = tuple([f.event for f in getattr(inner, "factors", [inner])])
                    return t.Probability(events[0] if len(events) == 1 else t.Intersection(events))
                return t.Expectation(inner, terms[1:])
            case HeadKind.SUM | HeadKind.PRODUCT:
                body = terms[0]
                for index in reversed(bound):
                    low, high = (self.to_term(end or Poly()) for end in (index.low, index.high))
                    body = (t.Sum if head.kind == HeadKind.SUM else t.Product)(
                        body, t.Range(self.get_index_symbol(index), low, high)
                    )
                return body
            case HeadKind.INTEGRAL:
                return t.Integral(terms[0], self.get_index_symbol(bound[0]), terms[1], terms[2])
            case HeadKind.APPLY:
                return t.Apply(head.data[0], terms, sum(head.data[2]))
            case HeadKind.DELTA | HeadKind.LESS:
                return t.Indicator(Relation("=" if head.kind == HeadKind.DELTA else "<", *terms))
            case HeadKind.ZERO | HeadKind.POSITIVE:
                return t.Indicator(Relation("=" if head.kind == HeadKind.ZERO else ">", terms[0], t.ZERO))
            case HeadKind.POWER:
                return t.Pow(*terms)
            case HeadKind.PI:
                return t.PI
            case HeadKind.EXP if terms[0] == t.ONE:
                return t.EULER
            case HeadKind.LOG if not signs.has_sign(self.state, parts[0], signs.POS):
                return t.Call("log", (t.Call("abs", terms),))
        return t.Call(head.function.name, terms) if head.function.name else terms[0]

    def _reify_matrix(self, p: Poly, r: Index, c: Index) -> Term:
        return self.to_term(p, (r, c)) if self._is_matrix(p, (r, c)) else t.Blocks(((self.to_term(p),),))

    def _to_matrix_factor(self, atom: Atom) -> MatrixFactor | None:
        head, args = atom
        if head.kind == HeadKind.DELTA:
            return t.Identity(), args
        if head.kind in (HeadKind.INVERSE, HeadKind.PSEUDOINVERSE):
            bound, parts = self.state.open_atom(atom)
            matrix, r, c, i, j = unpack_inverse(bound, *parts)
            options = [(self._reify_matrix(matrix, r, c), (i, j)), (self._reify_matrix(matrix, c, r), (j, i))]
            inner, subscripts = min(options, key=lambda option: _count_transposes(option[0]))
            indices = tuple(filter(None, map(self.state.as_index, subscripts)))
            return inner.inv() if head.kind == HeadKind.INVERSE else t.PseudoInverse(inner), indices
        if head.kind == HeadKind.ENTRY and head.data.shape and not head.parts:
            subscript_count = len(head.data.ranges)
            base = (
                t.Member(head.data, tuple([self.to_term(i.to_poly()) for i in args[:subscript_count]]))
                if subscript_count
                else head.data
            )
            return t.Transpose(base) if head.data.shape[0] == t.ONE else base, args[subscript_count:]
        return None

    def _reify_matrix_product(self, monomial: Monomial, axes: tuple[Index, ...]) -> list[Term] | None:
        """Return `monomial` as the factors of a matrix product along `axes` (a scalar if empty), or None."""
        site = open_monomial(self.state, monomial)
        operands: list[MatrixFactor] = []
        for atom, e in sorted(site.factors.items(), key=lambda factor: self._get_symbol_ranks((factor,))):
            operand = self._to_matrix_factor(atom) if e in (1, 2) else None
            if not operand or not set(operand[1]) <= {*site.bound, *axes}:
                return None
            operands += [operand] * int(e)
            self.symmetric |= {operand[0]} if atom[0].symmetries else set()
        if not operands or Counter(i for _, indices in operands for i in indices) != Counter([*2 * site.bound, *axes]):
            return None
        if not axes and (first := next((operand for operand in operands if len(operand[1]) == 1), None)):
            operands.remove(first)
            product, end = self._follow_path(operands, first[1][0])
            return None if operands or end is not None else [self._transpose_factor(first[0]), *product]
        start = axes[0] if axes else operands[0][1][0]
        product, end = self._follow_path(operands, start)
        if not axes:
            return None if operands or end != start else [t.Trace(_build_product(product))]
        if end is None and len(axes) == 2:  # an outer product
            reverse_path, end = self._follow_path(operands, axes[1])
            return (
                None
                if operands or end is not None
                else [*product, *map(self._transpose_factor, reversed(reverse_path))]
            )
        return None if operands or end != (axes[1] if len(axes) == 2 else None) else product

    def _follow_path(self, operands: list[MatrixFactor], current: Index | None) -> tuple[list[Term], Index | None]:
        """Remove the chain from `current` out of `operands`. Return it and its last index (None after a vector)."""
        product = []
        while operand := next((operand for operand in operands if current in operand[1]), None):
            operands.remove(operand)
            forwards = operand[1][0] == current
            product.append(operand[0] if forwards else self._transpose_factor(operand[0]))
            current = None if len(operand[1]) == 1 else operand[1][1 if forwards else 0]
        return product, current

    def _transpose_factor(self, matrix: Term) -> Term:
        if matrix in self.symmetric or isinstance(matrix, t.Identity):
            return matrix
        return matrix.body if isinstance(matrix, t.Transpose) else matrix.T


def _as_covariance(state: ProofState, atom: Atom) -> Poly:
    """Rewrite `atom` from E[XY] to cov(X, Y) + E[X] E[Y], if it has that form."""
    if atom[0].kind == HeadKind.MEAN and len(atom[0].parts) == 1:
        (monomial,) = get_parts(atom)[0]
        pair = [from_atom(inner) for inner, e in monomial if e in (1, 2) for _ in range(int(e))]
        if (
            len(pair) == 2
            and sum(e for _, e in monomial) == 2
            and all(inner[0].kind == HeadKind.ENTRY and not inner[0].is_idempotent for inner, _ in monomial)
        ):
            means = [from_atom(state.make_atom(HeadKind.MEAN, None, [variable])) for variable in pair]
            return from_atom(state.make_atom(HeadKind.MEAN, _COVARIANCE, pair)) + means[0] * means[1]
    return Poly({((atom, 1),): 1})


def _count_transposes(term: Term) -> int:
    return sum(isinstance(part, t.Transpose) for part in term.walk())


def _build_product(factors: list[Term]) -> Term:
    return t.Mul(tuple(factors)) if len(factors) > 1 else factors[0] if factors else t.ONE
