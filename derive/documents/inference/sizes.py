"""Unify matrix sizes: find the most general sizes for which the shapes in a set of formulas are compatible."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import count

from derive.errors import DeriveError
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import Shape, find_size_constraints

_UNKNOWN_PREFIX = "?size"


class SizeUnifier:
    """A union-find structure of equal sizes. Two sizes with different stated names are never merged."""

    def __init__(self) -> None:
        self._parents: dict[t.Term, t.Term] = {}
        self._paired_sizes: dict[t.Term, list[t.Term]] = {}  # by root, the other dimension of each shape that has it
        self._counter = count()

    def create_shape(self, rows: t.Term | None, columns: t.Term | None) -> Shape:
        """Return a shape with a new unknown for each of `rows` and `columns` that is None."""
        first, second = (
            size or t.Symbol(f"{_UNKNOWN_PREFIX}{next(self._counter)}", t.Kind.COUNT) for size in (rows, columns)
        )
        self._paired_sizes.setdefault(first, []).append(second)
        self._paired_sizes.setdefault(second, []).append(first)
        return first, second

    def add_constraints(self, tree: Node) -> None:
        try:
            constraints = find_size_constraints(tree)
        except DeriveError:
            return
        for constraint in constraints:
            self.unify_sizes(*constraint.sizes)

    def unify_sizes(self, first: t.Term, second: t.Term) -> None:
        old, new = self._find_root(first), self._find_root(second)
        if not _is_unknown(old):
            old, new = new, old
        if old == new or not _is_unknown(old) or (not _is_unknown(new) and any(map(_is_unknown, new.free_symbols()))):
            return
        if new == t.ONE and any(
            self._find_root(paired_size) in (t.ONE, old) for paired_size in self._paired_sizes.get(old, ())
        ):
            return  # a vector or a matrix would become a scalar
        if _is_unknown(new) and len(self._paired_sizes.get(old, ())) > len(self._paired_sizes.get(new, ())):
            old, new = new, old
        self._parents[old] = new
        self._paired_sizes.setdefault(new, []).extend(self._paired_sizes.pop(old, ()))

    def _find_root(self, size: t.Term) -> t.Term:
        while size in self._parents:
            size = self._parents[size]
        return size

    def resolve_shapes(self, shapes: Mapping[str, Shape], reserved: Iterable[str]) -> dict[str, Shape]:
        """Return `shapes` with a new symbol, whose name is not in `reserved`, for each unknown size."""
        used = set(reserved)
        names = (
            name for number in count(1) if (name := f"d_{{{number}}}" if number > 9 else f"d_{number}") not in used
        )
        size_symbols: dict[t.Term, t.Term] = {}

        def resolve_size(size: t.Term) -> t.Term:
            if _is_unknown(root := self._find_root(size)) and root not in size_symbols:
                size_symbols[root] = t.Symbol(next(names), t.Kind.COUNT)
            return size_symbols.get(root, root)

        return {name: (resolve_size(rows), resolve_size(columns)) for name, (rows, columns) in shapes.items()}


def _is_unknown(size: t.Term) -> bool:
    return isinstance(size, t.Symbol) and size.name.startswith(_UNKNOWN_PREFIX)
