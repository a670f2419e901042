"""The base class of the translator: bound symbols, side conditions and conversions between kinds of value."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from derive.kernel.core.atoms import INTEGER_INDEX, Index, find_possibly_empty
from derive.kernel.core.certificates import ProofNode
from derive.kernel.core.polynomial import (
    ONE,
    Poly,
    multiply_polys,
    sum_polys,
)
from derive.kernel.core.signs import NIL, NONNEG, has_sign, is_integer, learn_sign, prove_sign
from derive.kernel.core.state import ProofState, SideConditionError, UnsupportedTermError
from derive.kernel.theories import blocks
from derive.kernel.theories.blocks import BlockMatrix
from derive.kernel.theories.indicators import build_delta
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import infer_shape, multiply_in_order
from derive.terms.statements import Relation, Statement, quantify_over
from derive.terms.substitution import make_fresh_symbol, substitute, unfold_definition


class ScaledIdentity(NamedTuple):
    """A multiple of an identity matrix whose size is determined by the context."""

    scale: Poly

    def map_entries(self, transform: Any) -> ScaledIdentity:
        return ScaledIdentity(transform(self.scale))


Value = Poly | BlockMatrix | ScaledIdentity


def map_value(value: Value, transform: Any) -> Value:
    return transform(value) if isinstance(value, Poly) else value.map_entries(transform)


def get_entry_subscripts(symbol: t.Symbol, i: Poly, j: Poly) -> list[Poly]:
    """Return the subscripts of the entry (`i`, `j`) of `symbol`: one for a vector, two for a matrix."""
    return [subscript for subscript, size in zip((i, j), symbol.shape or (), strict=False) if size != t.ONE]


class BaseTranslator(ABC):
    """The scope of a translation. `mode` determines how side conditions are handled.

    "prove": they must follow from the context. "assume": they are part of an assumption, and so are assumed.
    "skip": the term was just translated in another mode, and only a variable has been renamed since.
    """

    def __init__(self, state: ProofState, mode: Literal["prove", "assume", "skip"]) -> None:
        self.state = state
        self.mode = mode
        self.values: dict[t.Symbol, Poly | BlockMatrix] = {}
        self.ranges: tuple[t.Range, ...] = ()
        self.indices: tuple[Index, ...] = ()
        self.varying: frozenset[t.Symbol] = frozenset()  # the term must be smooth in these
        self.is_unrestricted = True  # no index value and no outcome is excluded
        self.display_terms: dict[t.Symbol, t.Term] = {}
        self._cache: dict[Any, Value] = {}

    @abstractmethod
    def to_value(self, term: t.Term) -> Value:
        """Return the normal form of `term`."""

    @contextmanager
    def override_attributes(self, **settings: Any) -> Iterator[None]:
        saved = {name: getattr(self, name) for name in settings}
        self.__dict__.update(settings)
        try:
            yield
        finally:
            self.__dict__.update(saved)

    def bind_index(
        self,
        symbol: t.Symbol,
        index: Index,
        index_range: t.Range | None = None,
        full_range: bool = True,
        nonempty: bool = True,
    ) -> Any:
        """Return a context manager that binds `symbol` to `index`.

        An assumption implies the side conditions of the body only if `full_range` and `nonempty` are true.
        """
        return self.override_attributes(
            values={**self.values, symbol: index.to_poly()},
            ranges=(*self.ranges, replace(index_range, excluding=())) if index_range else self.ranges,
            indices=(*self.indices, index),
            is_unrestricted=self.is_unrestricted and full_range,
            mode="prove" if self.mode == "assume" and not nonempty else self.mode,
        )

    def is_varying(self, term: t.Term) -> bool:
        return bool(self.varying) and not self.varying.isdisjoint(term.free_symbols())

    def require_sign(self, p: Poly, mask: int, condition: Statement, exact: bool = True) -> None:
        """Prove or assume `mask` for `p`. `exact` means that `condition` is necessary, not merely sufficient."""
        if self.mode == "skip" or has_sign(self.state, p, mask):
            return
        exact = exact and self.is_unrestricted and not self.varying
        if self.mode == "assume" and exact:
            self.assume_sign(p, mask)
        elif not prove_sign(self.state, p, mask):
            quantified = self.quantify_condition(substitute(condition, self.display_terms))
            is_fully_quantified = len(self.ranges) == len(self.indices)  # otherwise an interval is unquantified
            if (is_fully_quantified and self.state.oracle.is_likely_false(quantified)) or not prove_sign(
                self.state, p, mask, thorough=True
            ):
                is_reached = all(index in p.get_indices() for index in self.indices if index.may_be_empty)
                raise SideConditionError(p, mask, quantified, exact and is_reached)

    def quantify_condition(self, condition: Statement) -> Statement:
        for index_range in reversed(self.ranges):
            if index_range.index in condition.free_symbols():
                others = [symbol for symbol in condition.free_symbols() if symbol != index_range.index]
                index = (
                    make_fresh_symbol(index_range.index, others)
                    if any(s.name == index_range.index.name for s in others)
                    else index_range.index
                )
                condition = quantify_over(
                    substitute(condition, {index_range.index: index}), (replace(index_range, index=index),)
                )
        return condition

    def assume_sign(self, p: Poly, mask: int) -> ProofNode:
        state = self.state
        scope = find_possibly_empty((*self.indices, *p.get_indices()))
        proof = ProofNode(
            p, mask, "use_assumption", (len(state.proofs),), scope, sources=frozenset(state.used_assumptions)
        )
        state.proofs.append(proof)
        if mask != NIL or p.as_constant() is not None:
            learn_sign(state, p, mask, scope)
        return proof

    def to_scalar(self, term: t.Term) -> Poly:
        value = self.to_value(term)
        if isinstance(value, BlockMatrix):
            raise UnsupportedTermError(Message("matrix-as-scalar", term=term))
        return value if isinstance(value, Poly) else value.scale

    def to_matrix(self, term: t.Term) -> BlockMatrix:
        value = self.to_value(term)
        if isinstance(value, ScaledIdentity):
            raise UnsupportedTermError(Message("unsized-identity"))
        return value if isinstance(value, BlockMatrix) else blocks.from_scalar(value)

    def to_integer(self, term: t.Term) -> Poly:
        p = self.to_scalar(term)
        if p.is_random() or not is_integer(self.state, p):
            raise UnsupportedTermError(Message("non-integer-index", term=term))
        return p

    def translate_definition(self, term: t.Term) -> Value:
        if (body := unfold_definition(term)) is None:
            raise UnsupportedTermError(Message("unsupported-definition-use", term=term))
        return self.to_value(body)

    def translate_in_range(self, term: t.Term, low: t.Term, high: t.Term) -> Poly:
        value = self.to_integer(term)
        atom = value.as_atom()
        is_finite = low != t.Neg(t.INFINITY) and high != t.INFINITY
        if (
            atom
            and atom[0] is INTEGER_INDEX
            and is_finite
            and atom[1][0].get_range()[:2] == (self.to_scalar(low), self.to_scalar(high))
        ):
            return value
        if low != t.Neg(t.INFINITY):
            self.require_sign(value - self.to_scalar(low), NONNEG, Relation(">=", term, low))
        if high != t.INFINITY:
            self.require_sign(self.to_scalar(high) - value, NONNEG, Relation(">=", high, term))
        return value

    def translate_subscripts(self, family: t.Symbol | t.Definition, indices: tuple[t.Term, ...]) -> list[Poly]:
        bindings = {index_range.index: index for index_range, index in zip(family.ranges, indices, strict=True)}
        if any(index_range.excluding for index_range in family.ranges):
            raise UnsupportedTermError(Message("family-with-exclusions", name=family.name))
        bounds = [
            (substitute(index_range.low, bindings if k else {}), substitute(index_range.high, bindings if k else {}))
            for k, index_range in enumerate(family.ranges)
        ]
        return [self.translate_in_range(index, *pair) for index, pair in zip(indices, bounds, strict=True)]

    def translate_position(self, matrix: t.Term, indices: tuple[t.Term, ...]) -> tuple[Poly, Poly]:
        height, width = infer_shape(matrix)
        i, j = indices if len(indices) == 2 else (t.ONE, indices[0]) if height == t.ONE else (indices[0], t.ONE)
        return self.translate_in_range(i, t.ONE, height), self.translate_in_range(j, t.ONE, width)

    def add_values(self, values: list[Value]) -> Value:
        matrices = [value for value in values if isinstance(value, BlockMatrix)]
        scalars = sum_polys([value for value in values if isinstance(value, Poly)])
        identity_scales = [value.scale for value in values if isinstance(value, ScaledIdentity)]
        if not matrices:  # added to zero, I may still be larger than 1 by 1
            return (
                ScaledIdentity(sum_polys(identity_scales))
                if identity_scales and not scalars
                else sum_polys([scalars, *identity_scales])
            )
        if scalars:
            raise UnsupportedTermError(Message("scalar-matrix-sum"))
        identities = [blocks.build_identity(self.state, matrices[0].heights, scale) for scale in identity_scales]
        return blocks.add_matrices(self.state, matrices + identities)

    def multiply_values(self, values: list[Value]) -> Value:
        if all([type(value) is Poly for value in values]):
            return multiply_polys(values)  # type: ignore[arg-type]
        factor = multiply_polys(
            [v if isinstance(v, Poly) else v.scale for v in values if not isinstance(v, BlockMatrix)]
        )
        matrices = [value for value in values if isinstance(value, BlockMatrix)]
        result = blocks.from_scalar(factor)
        if matrices:
            result = multiply_in_order(
                matrices,
                lambda m: m.heights == blocks.UNIT_SIZES,
                lambda m: m.widths == blocks.UNIT_SIZES,
                lambda a, b: blocks.multiply_matrices(self.state, a, b),
            )
            result = result if factor == ONE else result.map_entries(factor.__mul__)
            if not result.is_scalar():
                return result
        return (
            ScaledIdentity(result.cells[0][0])
            if any(isinstance(v, ScaledIdentity) for v in values)
            else result.cells[0][0]
        )

    def create_index(self, index_range: t.Range) -> Index:
        return self.state.create_index(
            self.to_integer(index_range.low),
            None if index_range.high == t.INFINITY else self.to_integer(index_range.high),
        )

    def build_range_weight(self, index_range: t.Range, value: Poly) -> Poly:
        """Return the indicator that `index_range` does not exclude `value`."""
        return multiply_polys(
            [ONE - build_delta(self.state, value, self.to_integer(other)) for other in index_range.excluding]
        )
