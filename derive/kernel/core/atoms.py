"""Indices, and the interned heads of atoms."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from derive.kernel.core.digests import Binder, digest_head
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import Head, Poly, from_atom
from derive.terms.functions import FUNCTIONS, UNKNOWN_FUNCTION
from derive.terms.node import Node, node
from derive.terms.tree import Kind


class Index(int):
    """A variable with its range. A bound of None is infinite.

    A pinned index has one value: x_1 is x at the index whose range is 1..1.
    """

    low: Poly | None
    high: Poly | None
    range_kind: RangeKind
    pinned: bool
    may_be_empty: bool
    key: Any  # the bounds, in a form that is fast to hash
    _value: Poly | None = None
    _possibly_empty: frozenset[Index] | None = None

    def to_poly(self) -> Poly:
        if self.pinned and self.low is not None:
            return self.low
        if self._value is None:
            self._value = from_atom(
                (INTEGER_INDEX if self.range_kind == RangeKind.INTEGER else CONTINUOUS_INDEX, (self,))
            )
        return self._value

    def get_range(self) -> tuple[Poly | None, Poly | None, RangeKind]:
        return self.low, self.high, self.range_kind

    def get_dependencies(self) -> list[Index]:
        return [i for limit in (self.low, self.high) if limit for i in limit.get_indices() if not i.pinned]


def find_possibly_empty(indices: Iterable[Index]) -> frozenset[Index]:
    """Return the indices whose range may be empty, among `indices` and their transitive dependencies."""
    result: frozenset[Index] = frozenset()
    for index in indices:
        if index._possibly_empty is None:
            index._possibly_empty = find_possibly_empty(index.get_dependencies()).union([index] * index.may_be_empty)
        result |= index._possibly_empty
    return result


@node
class _InternSlot(Node):
    """An entry of the intern table of heads. Nodes are interned weakly, so it lives only as long as its `head`."""

    digest: int


@lru_cache(maxsize=8192)
def intern_head(
    kind: HeadKind,
    data: Any,
    parts: tuple[Poly, ...] = (),
    binders: tuple[Binder, ...] = (),
    symmetries: tuple[tuple[int, ...], ...] = (),
) -> Head:
    """Return the unique head with these fields. Heads that exist at the same time are different integers."""
    key = (kind, data, parts, binders, symmetries)
    slots = [_InternSlot(digest_head(*key))]
    while True:
        entry: dict[str, Head] = vars(slots[-1])
        if (head := entry.get("head")) is None:
            head = _create_head(slots[-1].digest, *key)
            head.slots = slots  # retain the colliding slots, or a later probe would stop before this one
            head = entry.setdefault("head", head)  # atomic, should another thread have created it meanwhile
        if (head.kind, head.data, head.parts, head.binders, head.symmetries) == key:
            return head
        slots.append(_InternSlot(slots[-1].digest + 1))


def _create_head(
    digest: int,
    kind: HeadKind,
    data: Any,
    parts: tuple[Poly, ...],
    binders: tuple[Binder, ...],
    symmetries: tuple[tuple[int, ...], ...],
) -> Head:
    bounds = [limit for low, high, _ in binders for limit in (low, high) if limit]
    head = Head(digest)
    head.kind, head.data, head.symmetries = kind, data, symmetries
    head.function = FUNCTIONS.get(data if kind == HeadKind.CALL else kind, UNKNOWN_FUNCTION)
    head.parts = tuple(map(_sort_terms, parts))
    head.binders = tuple(
        [(low and _sort_terms(low), high and _sort_terms(high), range_kind) for low, high, range_kind in binders]
    )
    children = [child for part in (*parts, *bounds) for monomial in part for (child, _), _ in monomial]
    is_symbol = kind in (HeadKind.ENTRY, HeadKind.SYMBOL)
    is_event = is_symbol and data.kind is Kind.EVENT
    has_fixed_bounds = not any(limit.get_indices() for limit in bounds)
    symbols = frozenset([data] if is_symbol else [data[0]] if kind == HeadKind.APPLY else ())
    head.symbols = symbols.union(*[child.symbols for child in children])
    if is_symbol:
        head.size, head.is_random = 1, data.random or is_event
    else:
        head.size = (kind != HeadKind.SUM) + sum([child.size for child in children]) + 3 * (not has_fixed_bounds)
        is_unconditional_mean = kind == HeadKind.MEAN and len(parts) == 1
        head.is_random = not is_unconditional_mean and any([child.is_random for child in children])
    head.is_idempotent = is_event or kind in (HeadKind.DELTA, HeadKind.LESS, HeadKind.POSITIVE, HeadKind.ZERO)
    head.is_reducible = head.is_idempotent or kind in (HeadKind.GROUP, HeadKind.ABS, HeadKind.SIN, HeadKind.POWER)
    head.is_plain = (
        kind not in (HeadKind.INDEX, HeadKind.DELTA, HeadKind.ZERO, HeadKind.GAMMA, HeadKind.LOG)
        and has_fixed_bounds
        and (kind != HeadKind.SUM or all([child.is_plain for child in children]))
    )
    if kind == HeadKind.SIN:
        head.cosine = intern_head(HeadKind.COS, data, parts, binders, symmetries)
    return head


def _sort_terms(p: Poly) -> Poly:
    """Return `p` with sorted terms. A head outlives its step, so it must not retain that step's term order."""
    return p if len(p) < 2 else Poly(sorted(p.items()))


INTEGER_INDEX, CONTINUOUS_INDEX = intern_head(HeadKind.INDEX, "whole"), intern_head(HeadKind.INDEX, "continuous")
DELTA = intern_head(HeadKind.DELTA, None, symmetries=((1, 0),))
LESS = intern_head(HeadKind.LESS, None)  # the indicator that the first index is less than the second
PI = from_atom((intern_head(HeadKind.PI, None), ()))
