"""Colour refinement, which orders the indices of an atom so that equal atoms get the same head."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from derive.kernel.core.atoms import Index
from derive.kernel.core.polynomial import Monomial, Poly


def find_index_orders(
    parts: Sequence[Poly], free: Sequence[Index], bound: Sequence[Index]
) -> Iterator[Callable[[Index], int]]:
    """Yield sort keys for `free` and `bound`: their colours, with every way of breaking ties."""
    rows = [(hash((position, c)), monomial) for position, part in enumerate(parts) for monomial, c in part.items()]
    pending = [{**dict.fromkeys(free, 0), **{i: hash((1, i.low or 0, i.high or 0)) for i in bound}}]
    while pending:
        colours = _refine_colours(rows, pending.pop())
        order = sorted(free, key=colours.__getitem__) + sorted(bound, key=colours.__getitem__)
        duplicate_colour = next((colours[a] for a, b in pairwise(order) if colours[a] == colours[b]), None)
        if duplicate_colour is None:
            yield colours.__getitem__
        else:
            pending += [
                {**colours, index: hash((duplicate_colour, 1))}
                for index in reversed(order)
                if colours[index] == duplicate_colour
            ]


def _refine_colours(rows: list[tuple[int, Monomial]], colours: dict[Index, int]) -> dict[Index, int]:
    """Refine `colours` until they distinguish indices by the factors of `rows` in which they occur."""
    class_count = len(set(colours.values()))
    while class_count < len(colours):
        new = dict(colours)
        for tag, monomial in rows:
            factor_hashes = [
                hash((head, 3 * e, *(sorted if head.symmetries else list)(map(colours.__getitem__, args))))
                for (head, args), e in monomial
            ]
            row = tag + sum(factor_hashes)
            for ((head, args), _), factor in zip(monomial, factor_hashes, strict=True):
                for position, index in enumerate(args):
                    new[index] += hash((row, factor, 0 if head.symmetries else position))
        colours, previous_count, class_count = new, class_count, len(set(new.values()))
        if class_count <= previous_count:
            break
    return colours
