"""The base class of syntax trees. Nodes are interned, so comparing and hashing them takes constant time."""

from __future__ import annotations

from _weakref import _remove_dead_weakref  # type: ignore[attr-defined]
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from types import CodeType
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform
from weakref import ref

from derive.terms.late_binding import resolve_function

Symbol = Any  # `tree.Symbol`, a subclass of `Node`, which this module cannot import
T = TypeVar("T")

# Generated for each class, as in dataclasses: a loop over the fields would take twice as long.
_CONSTRUCTOR_TEMPLATE = """
def __new__(cls, {fields}):
    if (self := cls._intern_table.get(key := ({fields}), NoneType)()) is None:
        self = allocate(cls)
        {attributes} = self._fields = key
        {check}
        entry = Entry(self, cls._remove_entry)
        entry.key = key
        while (interned := cls._intern_table.setdefault(key, entry)()) is None:
            remove_dead_entry(cls._intern_table, key)
        return interned  # self, unless another thread interned the node first
    return self
"""


class _InternEntry(ref[Any]):
    """A weak reference to a node in the intern table of its class."""

    __slots__ = ("key",)
    key: tuple[Any, ...]


# Like WeakValueDictionary, which is slower, use the atomic removal: another thread may have put a live entry there.
_CONSTRUCTOR_GLOBALS = {
    "allocate": object.__new__,
    "Entry": _InternEntry,
    "NoneType": type(None),
    "remove_dead_entry": _remove_dead_weakref,
}


@cache
def _compile_constructor(names: tuple[str, ...], has_post_init: bool) -> CodeType:
    fields, attributes = ("".join(f"{owner}{name}, " for name in names) for owner in ("", "self."))
    source = _CONSTRUCTOR_TEMPLATE.format(
        fields=fields, attributes=attributes, check="self.__post_init__()" * has_post_init
    )
    return compile(source, "<constructor>", "exec")


@dataclass_transform(eq_default=False)
def node(cls: type[T]) -> type[T]:
    """Make `cls` a dataclass whose constructor returns the interned node with the given fields."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # otherwise dataclasses generates one, which is slow
    node_class: Any = dataclass(init=False, eq=False, repr=False)(cls)
    names = node_class.__match_args__
    exec(_compile_constructor(names, hasattr(node_class, "__post_init__")), namespace := dict(_CONSTRUCTOR_GLOBALS))
    constructor: Any = namespace["__new__"]
    constructor.__defaults__ = tuple(getattr(node_class, name) for name in names if hasattr(node_class, name))
    node_class.__new__ = staticmethod(constructor)
    return node_class  # type: ignore[no-any-return]


class Node:
    """An immutable tree. Its fields are nodes, tuples of nodes or plain values."""

    __match_args__: ClassVar[tuple[str, ...]] = ()
    digest_tag: ClassVar[str] = ""  # distinguishes a subclass with the same fields when the kernel orders atoms
    _intern_table: ClassVar[dict[tuple[Any, ...], _InternEntry]]
    _remove_entry: ClassVar[Callable[[Any], None]]
    _fields: tuple[Any, ...]
    _children: tuple[Node, ...] | None = None
    _free_symbols: tuple[Symbol, ...] | None = None
    _node_types: frozenset[type] | None = None

    def __init_subclass__(cls) -> None:
        # The default argument outlives the module's globals at interpreter exit.
        def remove_entry(entry: _InternEntry, remove_dead_entry: Any = _remove_dead_weakref) -> None:
            remove_dead_entry(intern_table, entry.key)

        intern_table: dict[tuple[Any, ...], _InternEntry] = {}
        cls._intern_table, cls._remove_entry = intern_table, remove_entry

    def get_fields(self) -> tuple[Any, ...]:
        return self._fields

    def get_children(self) -> tuple[Node, ...]:
        if self._children is None:
            self._children = tuple(_collect_nodes(self.get_fields(), []))
        return self._children

    def map_children(self, transform: Callable[[Any], Any]) -> Self:
        """Return this node with `transform` applied to each child."""
        return type(self)(*_map_fields(self.get_fields(), transform))

    def walk(self) -> Iterator[Node]:
        """Yield each distinct node of this tree in pre-order, including definition bodies and sizes."""
        seen: set[Node] = set()
        stack: list[Node] = [self]
        while stack:
            current = stack.pop()
            if current not in seen:
                seen.add(current)
                yield current
                stack += current.get_children()[::-1]

    def has(self, *node_types: type[Node]) -> bool:
        """Whether `walk` yields an instance of one of `node_types`."""
        if self._node_types is None:
            self._node_types = frozenset(
                [base for node_type in set(map(type, self.walk())) for base in node_type.__mro__]
            )
        return not self._node_types.isdisjoint(node_types)

    def get_bound_symbols(self) -> tuple[Symbol, ...]:
        return ()

    def get_unscoped_children(self) -> tuple[Node, ...]:
        """Return the children, or parts of children, that are outside the scope of the bound symbols."""
        return ()

    def free_symbols(self) -> tuple[Symbol, ...]:
        """Return the free symbols in order of appearance, including those of sizes and definitions."""
        if self._free_symbols is None:
            self._free_symbols = self._find_free_symbols()
        return self._free_symbols

    def _find_free_symbols(self) -> tuple[Symbol, ...]:
        symbols: list[Symbol] = []
        for child in self.get_children():
            symbols += child._free_symbols or child.free_symbols()
        if bound := self.get_bound_symbols():
            symbols = [symbol for symbol in symbols if symbol not in bound]
            symbols += [symbol for part in self.get_unscoped_children() for symbol in part.free_symbols()]
        return tuple(dict.fromkeys(symbols))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.get_fields()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.get_fields()))})"

    def __str__(self) -> str:
        return str(resolve_function("to_latex")(self))

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self}$"

    def to_sympy(self) -> Any:
        return resolve_function("to_sympy")(self)


def _collect_nodes(values: tuple[Any, ...], nodes: list[Node]) -> list[Node]:
    for value in values:
        if isinstance(value, Node):
            nodes.append(value)
        elif isinstance(value, tuple):
            _collect_nodes(value, nodes)
    return nodes


def _map_fields(values: tuple[Any, ...], transform: Callable[[Any], Any]) -> list[Any]:
    results = []
    for value in values:
        results.append(
            transform(value)
            if isinstance(value, Node)
            else tuple(_map_fields(value, transform))
            if isinstance(value, tuple)
            else value
        )
    return results
