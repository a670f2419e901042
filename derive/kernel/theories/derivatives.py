"""The chain rule for each kind of atom. The translator has checked that the term is smooth at the point."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import sum_over
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    ONE,
    ZERO,
    Atom,
    Poly,
    from_atom,
    from_monomial,
    multiply_monomials,
    multiply_polys,
    sum_polys,
)
from derive.kernel.core.signs import NONNEG, NONZERO, prove_sign
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.kernel.theories.indicators import build_delta
from derive.kernel.theories.matrices import build_inverse_entry, unpack_inverse
from derive.kernel.theories.powers import build_power, build_symbolic_power
from derive.messages import Message
from derive.terms.tree import Kind, Symbol


@dataclass
class Differentiator:
    """Differentiates by an entry of a symbol or an integration variable. `at_point` substitutes the point for it."""

    state: ProofState
    variable: Symbol | Index
    subscripts: tuple[Poly, ...] = ()
    at_point: Callable[[Poly], Poly] = lambda p: p

    def is_varying(self, atom: Atom) -> bool:
        return self.variable in (atom[1] if isinstance(self.variable, Index) else atom[0].symbols)

    def differentiate_poly(self, p: Poly) -> Poly:
        derivatives = {atom: self.differentiate_atom(atom) for atom in p.get_atoms() if self.is_varying(atom)}
        return sum_polys(
            [
                from_monomial(multiply_monomials(monomial, ((atom, -1),))) * derivatives[atom] * (c * e)
                for monomial, c in p.items()
                for atom, e in monomial
                if atom in derivatives
            ]
        )

    def differentiate_atom(self, atom: Atom) -> Poly:
        state, head = self.state, atom[0]
        bound, parts = state.open_atom(atom)
        match head.kind:
            case HeadKind.INDEX:
                return ONE
            case HeadKind.ENTRY:
                return multiply_polys([build_delta(state, a, b) for a, b in zip(parts, self.subscripts, strict=True)])
            case HeadKind.GROUP:
                return self.differentiate_poly(parts[0])
            case HeadKind.SUM:
                return sum_over(state, bound, self.differentiate_poly(parts[0]))
            case HeadKind.ABS:
                return from_atom(atom) * build_power(state, parts[0], -1) * self.differentiate_poly(parts[0])
            case _ if head.function.derivative:
                return state.apply_formula(head.function.derivative, parts[0]) * self.differentiate_poly(parts[0])
            case HeadKind.POWER if not self.differentiate_poly(parts[1]) and (
                prove_sign(state, parts[1] - 1, NONNEG) or prove_sign(state, self.at_point(parts[0]), NONZERO)
            ):
                return (
                    parts[1] * build_symbolic_power(state, parts[0], parts[1] - 1) * self.differentiate_poly(parts[0])
                )
            case HeadKind.DET:
                r, c = bound
                inverse = build_inverse_entry(state, parts[0], r, c, c.to_poly(), r.to_poly())
                return from_atom(atom) * sum_over(state, bound, inverse * self.differentiate_poly(parts[0]))
            case HeadKind.INVERSE:
                matrix, r, c, i, j = unpack_inverse(bound, *parts)
                left, right = (
                    build_inverse_entry(state, matrix, r, c, i, r.to_poly()),
                    build_inverse_entry(state, matrix, r, c, c.to_poly(), j),
                )
                return -sum_over(state, bound, left * self.differentiate_poly(matrix) * right)
            case HeadKind.APPLY if not bound:
                function, layout, orders = head.data
                next_orders = [(*orders[:k], orders[k] + 1, *orders[k + 1 :]) for k in range(len(parts))]
                partials = [
                    state.build_atom(HeadKind.APPLY, *parts, data=(function, layout, next_order))
                    for next_order in next_orders
                ]
                return sum_polys(
                    [partial * self.differentiate_poly(part) for partial, part in zip(partials, parts, strict=True)]
                )
            case HeadKind.INTEGRAL if not any(symbol.kind is Kind.FUNCTION for symbol in head.symbols):
                return self._apply_leibniz_rule(bound[0], *parts)
        raise UnsupportedTermError(
            Message("no-derivative-rule", operation=_DESCRIPTIONS.get(head.kind, "this function"))
        )

    def _apply_leibniz_rule(self, t: Index, body: Poly, low: Poly, high: Poly) -> Poly:

        Differentiator(self.state, t).differentiate_poly(body)  # raises if the integrand may be discontinuous
        upper, lower = (
            self.state.substitute_values(body, {t: limit}) * self.differentiate_poly(limit)
            if self.differentiate_poly(limit)
            else ZERO
            for limit in (high, low)
        )
        return upper - lower + self.state.integrate_poly(self.differentiate_poly(body), t, low, high)


_DESCRIPTIONS = {
    HeadKind.MEAN: "an expectation of a function that is not a polynomial in the variable",
    HeadKind.GAMMA: "the gamma function",
    HeadKind.PRODUCT: "a product whose factors may not be positive",
    HeadKind.INTEGRAL: "an integral of a declared function",
    HeadKind.POSITIVE: "an indicator",
    HeadKind.ZERO: "an indicator",
}
