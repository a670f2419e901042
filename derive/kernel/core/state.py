"""The proof state of one step: its hypotheses, and the construction of atoms and substitution under them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Protocol

from derive.kernel.core.atoms import Index, intern_head
from derive.kernel.core.digests import digest_poly
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import (
    Atom,
    Head,
    Monomial,
    Poly,
    Rational,
    apply_head,
    consume_budget,
    from_atom,
    get_arg_orderings,
    multiply_polys,
    sum_polys,
)
from derive.messages import Message
from derive.terms.statements import Statement
from derive.terms.tree import Symbol, Term

_MAX_INDEX_ORDERS = 120


class UnsupportedTermError(Exception):
    """The kernel has no rule for the construct that `message` names."""

    def __init__(self, message: Message) -> None:
        self.message = message


class SideConditionError(Exception):
    """The sign of `p` is not proved to be in `mask`. `condition` states this in the user's terms.

    Only an `exact` condition is necessary: an integral may converge although that of one summand does not.
    """

    def __init__(self, p: Poly, mask: int, condition: Statement | None = None, exact: bool = False) -> None:
        self.p, self.mask, self.condition, self.exact = p, mask, condition, exact


@dataclass(eq=False, slots=True)
class ProofNode:
    """A proof that the sign of `poly` is in `mask`, for all values of its indices.

    It applies only where all its `cases` hold, and only if the ranges in `scope` are not empty.
    """

    poly: Poly
    mask: int
    rule: str
    arguments: tuple[Any, ...] = ()
    scope: frozenset[Index] = frozenset()
    cases: frozenset[tuple[Poly, int]] = frozenset()
    sources: frozenset[int] = frozenset()  # the assumptions on which it depends


class Oracle(Protocol):
    """The kernel's interface to the untrusted search. Every result is verified."""

    def find_certificate(self, p: Poly, goal_mask: int, thorough: bool) -> ProofNode | None: ...
    def is_likely_false(self, condition: Statement) -> bool: ...
    def find_factors(self, p: Poly) -> list[tuple[Poly, int]]: ...
    def find_antiderivative(self, p: Poly, variable: Index) -> Poly | None: ...
    def find_substitution(self, monomial: Monomial, variable: Index) -> tuple[str, Poly] | None: ...
    def find_breakpoints(self, p: Poly, x: Index) -> Iterable[Poly]: ...
    def find_conditionings(self, monomial: Monomial, given: tuple[Poly, ...]) -> Iterable[tuple[Poly, ...]]: ...
    def find_index_orders(
        self, parts: Sequence[Poly], free: Sequence[Index], bound: Sequence[Index]
    ) -> Iterable[Callable[[Index], int]]: ...
    def find_prime_factors(self, value: Rational) -> list[tuple[int, int]]: ...
    def choose_unknown(self, equation: Poly) -> Atom | None: ...


class Hypothesis(NamedTuple):
    """Data on a head for all values of the indices `pattern`, from the assumptions numbered `sources`."""

    pattern: tuple[Index, ...]
    value: Any
    sources: frozenset[int]


class ProofState(ABC):
    """The hypotheses and caches of one step.

    Signs, certificates and the theories are mutually recursive. A module calls a higher one through the abstract
    methods, each of which `derive.kernel.operations` binds to the function of that name.
    """

    oracle: Oracle
    builders: Mapping[str, Callable[..., Poly]]  # (state, bound indices, *parts) -> the normal form
    domain_checks: Mapping[HeadKind, Callable[..., bool]]  # (state, bound indices, *parts) -> whether it is defined

    def __init__(self, unroll: bool) -> None:
        self.unroll = unroll  # whether matrices and sums of small fixed size are expanded entry by entry
        self.proofs: list[ProofNode] = []
        self.solutions: dict[Head, list[Hypothesis]] = {}
        self.signs: dict[frozenset[Head], dict[Head, list[Hypothesis]]] = {}
        self.symmetric: dict[Symbol, int] = {}
        self.independent: list[Any] = []
        self.distributions: dict[Head, list[Hypothesis]] = {}
        self.normal_vectors: dict[Symbol, int] = {}
        self.distributed_symbols: set[Symbol] = set()
        self.indirectly_distributed: set[Symbol] = set()  # distributed through other variables; may have no mean
        self.integrals: set[Atom] = set()
        self.substitution_depth = 0  # the nesting depth of changes of variable
        self.placeholders: set[Symbol] = set()  # these replace the variables of derivatives
        self.generic_vectors: dict[tuple[Poly, ...], Symbol] = {}
        self.used_assumptions: set[int] = set()  # the assumptions consulted so far
        self.notes: dict[str, None] = {}
        self.is_contradictory = False
        self.query_depth = 0  # the nesting depth of oracle queries
        self.version = 0
        self.cache: dict[Any, Any] = {}  # cleared whenever a hypothesis is added
        self.sum_cache: dict[Any, tuple[Head, tuple[int, ...], int]] = {}  # head, order of indices and cost
        self._last_index = 1000  # smaller numbers denote indices inside heads
        self._named_indices: dict[Any, Index] = {}

    def copy(self) -> ProofState:
        """Return an independent copy. Of the nested tables, only `signs` is modified later, so only it is copied."""
        other = copy(self)
        vars(other).update(
            {name: copy(value) for name, value in vars(self).items() if type(value) in (dict, list, set)}
        )
        other.signs = {
            key: {head: [*hypotheses] for head, hypotheses in table.items()} for key, table in self.signs.items()
        }
        return other

    def invalidate_cache(self) -> None:
        self.version += 1
        self.cache = {}

    def create_index(self, low: Poly | None, high: Poly | None, range_kind: RangeKind = RangeKind.INTEGER) -> Index:
        self._last_index += 1
        index = Index(self._last_index)
        index.low, index.high, index.range_kind, index.pinned = low, high, range_kind, False
        if (cached := self.cache.get((low, high, range_kind))) is None:
            key = tuple([limit if limit is None else frozenset(limit.items()) for limit in (low, high)])
            cached = self.cache[low, high, range_kind] = key, self.may_be_empty(low, high, range_kind)
        index.key, index.may_be_empty = cached
        return index

    def get_named_index(self, role: str, low: Poly, high: Poly) -> Index:
        """Return the unique index with `role` and the range `low`..`high`."""
        if (index := self._named_indices.get((role, low, high))) is None:
            index = self._named_indices[role, low, high] = self.create_index(low, high)
            index.pinned = role == "pinned"
        return index

    def as_index(self, p: Poly) -> Index | None:
        if all(index.pinned for index in p.get_indices()):
            return self.get_named_index("pinned", p, p)
        atom = p.as_atom()
        return atom[1][0] if atom and atom[0].kind == HeadKind.INDEX else None

    def make_atom(self, kind: HeadKind, data: Any, parts: Sequence[Poly], bound: Sequence[Index] = ()) -> Atom:
        """Return the atom for an operation on `parts` that binds `bound`, whose order must not affect the value."""
        if not bound and not any([part.get_indices() for part in parts]):
            return (intern_head(kind, data, tuple(parts)), ())
        bounds = [limit for index in bound for limit in (index.low, index.high) if limit]
        free = sorted(frozenset().union(*[part.get_indices() for part in (*parts, *bounds)]).difference(bound))
        candidates: dict[tuple[Any, ...], list[tuple[Index, ...]]] = {}
        # Any order of the indices gives a correct head, so the oracle's keys need no check.
        keys = self.oracle.find_index_orders(parts, free, bound) if len(free) > 1 or len(bound) > 1 else [int]
        for key in islice(keys, _MAX_INDEX_ORDERS):
            order = sorted(free, key=key) + sorted(bound, key=key)
            consume_budget(sum(map(len, parts)) * len(order) * (1 + len(order) // 3))
            renaming = {index: position for position, index in enumerate(order)}
            binders = tuple(
                [
                    (i.low and i.low.rename_indices(renaming), i.high and i.high.rename_indices(renaming), i.range_kind)
                    for i in order[len(free) :]
                ]
            )
            body = tuple([part.rename_indices(renaming) for part in parts])
            candidates.setdefault((body, binders), []).append(tuple(order[: len(free)]))
        best = (
            min(candidates, key=lambda candidate: list(map(digest_poly, candidate[0])))
            if len(candidates) != 1
            else next(iter(candidates))
        )
        args = candidates[best][0]
        symmetries = tuple(sorted({tuple(map(args.index, other)) for other in candidates[best] if other != args}))
        return apply_head(intern_head(kind, data, best[0], best[1], symmetries), args)

    def build_atom(self, kind: HeadKind, *parts: Poly, data: Any = None, bound: Sequence[Index] = ()) -> Poly:
        return self.resolve_atom(self.make_atom(kind, data, parts, bound))

    def resolve_atom(self, atom: Atom) -> Poly:
        """Return the value that an assumed equation gives `atom`, or else `atom` itself."""
        if atom[0] in self.solutions:
            if (cached := self.cache.get(("value", atom))) is not None:
                return cached  # type: ignore[no-any-return]
            for value, bindings in self.match_hypotheses(self.solutions, atom):
                consume_budget(50)
                cached = self.cache["value", atom] = self.substitute_values(value, bindings, renormalize=True)
                return cached
        return from_atom(atom)

    def build_entry(self, symbol: Symbol, subscripts: Sequence[Poly], kind: HeadKind = HeadKind.ENTRY) -> Poly:
        """Return a scalar symbol, family member or matrix entry. The family's `subscripts` come first."""
        indices = tuple([self.as_index(subscript) for subscript in subscripts])
        if None in indices:
            return self.build_atom(kind, *subscripts, data=symbol)
        count = len(indices)
        swap: tuple[tuple[int, ...], ...] = ()
        if kind == HeadKind.ENTRY and count == len(symbol.ranges) + 2 and symbol in self.symmetric:
            self.used_assumptions.add(self.symmetric[symbol])
            swap = ((*range(count - 2), count - 1, count - 2),)
        return self.resolve_atom(apply_head(intern_head(kind, symbol, symmetries=swap), indices))

    def open_atom(self, atom: Atom) -> tuple[list[Index], list[Poly]]:
        """Return fresh indices for the binders of `atom`, and its parts in terms of them."""
        head, args = atom
        if not head.parts:
            return [], [index.to_poly() for index in args]
        renaming = dict(enumerate(args))
        bound = [
            self.create_index(low and low.rename_indices(renaming), high and high.rename_indices(renaming), range_kind)
            for low, high, range_kind in head.binders
        ]
        renaming.update(enumerate(bound, len(args)))
        return bound, [part.rename_indices(renaming) for part in head.parts] if renaming else list(head.parts)

    def match_hypotheses(self, table: Mapping[Head, list[Hypothesis]], atom: Atom) -> Any:
        """Yield the value of each hypothesis in `table` that matches `atom`, with the bindings of its indices."""
        for pattern, payload, sources in table.get(atom[0], ()):
            for args in get_arg_orderings(*atom):
                consume_budget(2 * len(args))
                bindings = {index: arg.to_poly() for index, arg in zip(pattern, args, strict=True)}
                consistent = all(bindings[index] == arg.to_poly() for index, arg in zip(pattern, args, strict=True))
                if consistent and all(self.is_in_range(value, index, bindings) for index, value in bindings.items()):
                    self.used_assumptions |= sources
                    yield payload, {index: value for index, value in bindings.items() if not index.pinned}
                    break

    def substitute_values(
        self,
        p: Poly,
        bindings: Mapping[Index, Poly],
        symbols: Mapping[Symbol, Callable[[list[Poly]], Poly]] | None = None,
        renormalize: bool = False,
    ) -> Poly:
        """Substitute `bindings` for indices and `symbols` for entries. The caller ensures the result is defined."""
        symbols = symbols or {}
        if not (renormalize or symbols) and p.get_indices().isdisjoint(bindings):
            return p
        renaming: dict[Index, Index] = {}
        for old, value in bindings.items():
            atom = value.as_atom()
            if atom and atom[0].kind == HeadKind.INDEX and atom[1][0].get_range() == old.get_range():
                renaming[old] = atom[1][0]

        def substitute_atom(atom: Atom) -> Poly:
            head, args = atom
            is_unaffected = not renormalize and head.symbols.isdisjoint(symbols)
            if is_unaffected and all(index in renaming for index in args if index in bindings):
                new = tuple([renaming.get(index, index) for index in args])
                if new == args or len(set(new)) == len(set(args)):
                    return from_atom(apply_head(head, new))
            if head.kind == HeadKind.INDEX:
                return bindings[args[0]] if args[0] in bindings else args[0].to_poly()
            consume_budget(10)
            bound, parts = self.open_atom(atom)
            inner = dict(bindings)
            for position, index in enumerate(bound):
                low, high = (
                    limit and self.substitute_values(limit, bindings, symbols, renormalize)
                    for limit in (index.low, index.high)
                )
                if (low, high) != (index.low, index.high):
                    bound[position] = self.create_index(low, high, index.range_kind)
                    inner[index] = bound[position].to_poly()
            parts = [self.substitute_values(part, inner, symbols, renormalize) for part in parts]
            if head.kind == HeadKind.ENTRY and head.data in symbols:
                return symbols[head.data](parts)
            return self.build_operation(head, bound, parts)

        return self.replace_atoms(p, substitute_atom)

    def build_operation(self, head: Head, bound: list[Index], parts: list[Poly]) -> Poly:
        """Return the normal form of the operation of `head` on `parts`."""
        if head.kind in (HeadKind.ENTRY, HeadKind.SYMBOL):
            return self.build_entry(head.data, parts, head.kind)
        if build := self.builders.get(head.kind):
            return build(self, bound, *parts)
        return self.build_atom(head.kind, *parts, data=head.data, bound=bound)

    def replace_atoms(self, p: Poly, transform: Callable[[Atom], Poly]) -> Poly:

        new = {atom: value for atom in p.get_atoms() if (value := transform(atom)) != from_atom(atom)}
        if not new:
            return p.reduce_powers()

        def replace_monomial(monomial: Monomial) -> Poly:
            return multiply_polys(
                [self.build_power(new[atom], e) if atom in new else from_atom(atom, e) for atom, e in monomial]
            )

        return sum_polys([replace_monomial(monomial) * c for monomial, c in p.items()])

    @abstractmethod
    def may_be_empty(self, low: Poly | None, high: Poly | None, range_kind: RangeKind) -> bool:
        """Return whether the range from `low` to `high` is not known to be non-empty."""

    @abstractmethod
    def is_in_range(self, value: Poly, index: Index, bindings: Mapping[Index, Poly] | None = None) -> bool:
        """Return whether `value` is in the range of `index`, with `bindings` substituted in the bounds."""

    @abstractmethod
    def is_defined(self, p: Poly) -> bool:
        """Return whether `p` is defined in every model, for all values of its indices."""

    @abstractmethod
    def verify_certificate(self, certificate: ProofNode, p: Poly, goal_mask: int) -> bool:
        """Return whether `certificate` proves that the sign of `p` is in `goal_mask`."""

    @abstractmethod
    def factorise_poly(self, p: Poly) -> tuple[Rational, list[tuple[Poly, Rational]]]:
        """Return the coefficient and the (base, exponent) factors of `p`."""

    @abstractmethod
    def build_power(self, p: Poly, exponent: Rational) -> Poly:
        """Return the normal form of `p` to the power `exponent`."""

    @abstractmethod
    def sum_infinite_series(self, k: Index, monomial: Monomial) -> Poly:
        """Return the sum of `monomial` over the infinite range of `k`."""

    @abstractmethod
    def sum_in_closed_form(self, k: Index, monomial: Monomial) -> Poly | None:
        """Return a closed form of the sum of `monomial` over the finite range of `k`, or None."""

    @abstractmethod
    def integrate_poly(self, p: Poly, x: Index, low: Poly | None, high: Poly | None) -> Poly:
        """Return the integral of `p` over `x` from `low` to `high`."""

    @abstractmethod
    def apply_formula(self, formula: Callable[[Term], Term], p: Poly) -> Poly:
        """Return the normal form of `formula` at `p`. The caller ensures that it is defined there."""

    @abstractmethod
    def has_density(self, p: Poly) -> bool:
        """Return whether `p` is known to have a continuous distribution."""

    @abstractmethod
    def compute_expectation(self, p: Poly, given: Iterable[Poly] = ()) -> Poly:
        """Return the expectation of `p` conditional on `given`."""
