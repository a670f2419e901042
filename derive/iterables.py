"""Grouping and graph reachability, with results in a deterministic order."""

from collections.abc import Callable, Iterable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def group_by_key(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """Return the values of each key in `pairs`, in their original order."""
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def find_reachable(roots: Iterable[V], get_successors: Callable[[V], Iterable[V]]) -> list[V]:
    """Return `roots`, which must be distinct, and their transitive successors in breadth-first order."""
    visited = set(queue := list(roots))
    for vertex in queue:
        queue += (new := [other for other in dict.fromkeys(get_successors(vertex)) if other not in visited])
        visited.update(new)
    return queue
