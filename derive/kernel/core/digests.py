"""The digests that order atoms. They depend on no hash seed, memory address or class name.

Python's hash of a tuple of integers is the same on every run. A collision affects only the order of atoms.
Changing a digest changes the order of the search, and of the terms in a printed difference.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import Poly
from derive.terms import tree as t
from derive.terms.node import Node

Binder = tuple[Poly | None, Poly | None, RangeKind]

# The nodes that occur in a symbol's sizes and ranges. The tags are constants: keep them when a class is renamed.
_TAGS: dict[type, str] = {
    **{t.Symbol: "Symbol", t.Number: "Number", t.Constant: "Constant", t.Range: "Range", t.Member: "Member"},
    **{t.Add: "Add", t.Neg: "Neg", t.Mul: "Mul", t.Div: "Div", t.Pow: "Pow", t.Bracket: "Bracket", t.Sum: "Sum"},
}


def digest_head(
    kind: HeadKind, data: Any, parts: Sequence[Poly], binders: Sequence[Binder], symmetries: tuple[tuple[int, ...], ...]
) -> int:
    bounds = [digest_poly(limit) for low, high, _ in binders for limit in (low, high) if limit]
    digests = [_digest_operation(kind, data), *map(digest_poly, parts), 0, *bounds, 0, *map(hash, symmetries), 0]
    # `bounds` omits the bounds that are zero or infinite, so record their positions.
    digests += [hash((k, low is None, high is None)) for k, (low, high, _) in enumerate(binders) if not (low and high)]
    return hash(tuple(digests)) % 2**60


def digest_poly(p: Poly) -> int:
    # Numerators are tripled, since Python gives -1 and -2 the same hash. A sum of the hashes would often collide.
    hashes = [
        hash((3 * c.numerator, c.denominator, *[(atom, 3 * e.numerator, e.denominator) for atom, e in monomial]))
        for monomial, c in p.items()
    ]
    return hashes[0] if len(hashes) == 1 else hash(tuple(sorted(hashes)))


@lru_cache(maxsize=1024)
def _digest_operation(kind: HeadKind, data: Any) -> int:
    text = kind if data is None else _serialize_value((str(kind), data))
    return int.from_bytes(blake2b(text.encode(), digest_size=7).digest())


def _serialize_value(value: Any) -> str:
    """Return `repr(value)`, with fixed tags instead of class names."""
    if isinstance(value, Node):
        return f"{_TAGS.get(type(value), value.digest_tag)}({', '.join(map(_serialize_value, value.get_fields()))})"
    if isinstance(value, tuple):
        return f"({', '.join(map(_serialize_value, value))}{',' * (len(value) == 1)})"
    if isinstance(value, t.Kind):
        return f"<Kind.{value.upper()}: '{value}'>"
    return repr(value)
