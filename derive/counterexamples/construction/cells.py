"""The cells of a sampled model: its free numbers, each drawn on first access."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

from flint import fmpq

from derive.counterexamples.construction import profiles
from derive.counterexamples.construction.plan import SamplingPlan, find_conditioning_symbols
from derive.counterexamples.construction.profiles import SamplingProfile, choose_by_hash
from derive.counterexamples.construction.structures import SYMMETRIC, build_structured_matrix
from derive.evaluation.domains import REALS, ValueDomain
from derive.evaluation.errors import consume_budget
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.forms import ZERO, Scalar, UnknownVariable
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.scope import get_infinity_sign
from derive.terms import tree as t
from derive.terms.node import Node


class ModelCell(NamedTuple):
    """The address of one number in a model."""

    owner: t.Symbol
    key: tuple[Hashable, ...]


PROBABILITY_OWNER = t.Symbol("chance")  # owns the cells of outcome probabilities; the name seeds `choose_by_hash`
_MAX_CACHED_DOMAINS = 256  # for each profile
_RESAMPLE_PROFILES = tuple(
    SamplingProfile(pool, (1, 2, 3, 4)) for pool in (profiles.POSITIVE, profiles.FRACTIONS, profiles.VARIED)
)


class ModelSignature:
    """The properties of a claim and its context that all of their models share."""

    def __init__(self, trees: Sequence[Node]) -> None:
        self.symbols = list(dict.fromkeys([symbol for tree in trees for symbol in tree.free_symbols()]))
        self.conditioning_symbols = (
            find_conditioning_symbols(trees) if any(symbol.random for symbol in self.symbols) else set()
        )
        matrix_shapes = [symbol.shape for symbol in self.symbols if symbol.shape and symbol.shape[1] != t.ONE]
        self.heights = {height for height, _ in matrix_shapes} - {width for _, width in matrix_shapes}
        self.heights |= {index_range.high for symbol in self.symbols for index_range in symbol.ranges[:1]}
        self.needs_decay = any(symbol.kind is t.Kind.FUNCTION for symbol in self.symbols) and any(
            get_infinity_sign(part) for tree in trees for part in tree.walk() if isinstance(part, t.Constant)
        )


class CellStore:
    """The values of the cells, and the plan, profile and seed that determine how they are drawn."""

    def __init__(self, plan: SamplingPlan, signature: ModelSignature, profile: SamplingProfile, seed: int) -> None:
        self.plan, self.signature, self.profile, self.seed = plan, signature, profile, seed
        self.cells: dict[ModelCell, Scalar] = {}
        self.resample_counts: dict[t.Symbol, int] = {}
        self.accessed_cells: dict[ModelCell, ValueDomain] = {}
        self.unknown_symbols: Sequence[t.Symbol] = ()
        self.fixed_cells: Collection[ModelCell] = ()  # never replaced by unknowns
        self.unknowns: dict[ModelCell, UnknownVariable] = {}

    def get_cell(self, cell: ModelCell, domain: ValueDomain, initializer: Callable[[], Scalar] | None = None) -> Scalar:
        consume_budget(2)
        if (value := self.cells.get(cell)) is None:
            value = self.cells[cell] = initializer() if initializer else self.draw_value(cell.owner, domain, cell.key)
        self.accessed_cells[cell] = domain
        if cell.owner not in self.unknown_symbols or cell in self.fixed_cells:
            return value
        if cell not in self.unknowns:
            self.unknowns[cell] = UnknownVariable.from_interval(f"?{len(self.unknowns)}", len(self.unknowns))
            self.unknowns[cell].guess = value
        return self.unknowns[cell].to_form()

    def draw_value(self, owner: t.Symbol, domain: ValueDomain, position: object) -> fmpq:
        resample_count = self.resample_counts.get(owner, 0) if self.resample_counts else 0
        profile = _RESAMPLE_PROFILES[resample_count % len(_RESAMPLE_PROFILES)] if resample_count else self.profile
        is_count = owner.kind is t.Kind.COUNT and domain.is_integer
        extra_rows = is_count and profile.tall and owner in self.signature.heights
        key = (id(domain), is_count, extra_rows)
        if (cached := profile.candidate_cache.get(key)) is None or cached[0] is not domain:
            if len(profile.candidate_cache) >= _MAX_CACHED_DOMAINS:
                profile.candidate_cache.clear()  # atomic, unlike eviction of the oldest entry: threads share profiles
            pool = [fmpq(size + extra_rows) for size in profile.sizes] if is_count else profile.pool
            cached = profile.candidate_cache[key] = (
                domain,
                domain.list_candidates(pool, profile.on_boundary and not is_count),
            )
        return choose_by_hash(cached[1], self.seed, resample_count, owner.name, position)

    def build_array(self, symbol: t.Symbol, position: tuple[Hashable, ...], height: int, width: int) -> Value:
        """Return a scalar or a matrix for `symbol`, with one cell for each free entry."""
        domain, names = self.plan.get_domain(symbol), self.plan.structures.get(symbol, ())
        is_sparse = self.profile.sparse and not domain.is_integer and domain.contains_value(ZERO) and not names
        if height == width == 1 and not names:
            return self.get_cell(
                ModelCell(symbol, position), domain, (lambda: ZERO) if is_sparse and _is_after_first(position) else None
            )
        initial_rows = None
        if domain is REALS and (names or (self.profile.on_boundary and symbol not in self.resample_counts)):
            position, full = (*position, height, width), min(height, width)
            ranks = (
                range(full + 1)
                if self.profile.on_boundary
                else range(1, max(full, 2))
                if "idempotent" in names
                else [full]
            )
            rank = choose_by_hash(ranks, self.seed, symbol.name, position)
            matrix = build_structured_matrix(
                names, height, width, lambda *key: self.draw_value(symbol, REALS, (position, key)), rank
            )
            initial_rows = None if matrix is None else m.get_rows(m.broadcast_to(matrix, height, width))
        symmetric = height == width and not SYMMETRIC.isdisjoint(names)

        def get_entry(i: int, j: int) -> Scalar:
            i, j = (j, i) if symmetric and j < i else (i, j)
            initializer = (
                (lambda: initial_rows[i][j])
                if initial_rows
                else (lambda: ZERO)
                if is_sparse and i > j == 0 == width - 1
                else None
            )
            return self.get_cell(ModelCell(symbol, (*position, i, j)), domain, initializer)

        return m.from_function(height, width, get_entry)


def _is_after_first(indices: tuple[Hashable, ...]) -> bool:
    return any(index != 1 for index in indices)
