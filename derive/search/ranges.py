"""Equations that split, shift and widen the ranges of sums, products and integrals until they agree."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import permutations, product

from derive.kernel.core.atoms import INTEGER_INDEX, Index
from derive.kernel.core.binders import sum_over
from derive.kernel.core.certificates import ProofNode
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, Poly, from_atom
from derive.kernel.core.signs import NONNEG, prove_sign
from derive.kernel.core.state import ProofState
from derive.kernel.theories.integrals import split_interval
from derive.kernel.theories.series import reindex_sum, split_range, widen_range
from derive.search.budgets import try_rule
from derive.search.matcher import open_monomial
from derive.search.prover import Prover

MAX_EQUATIONS = 40


Fold = tuple[Poly, Index, int]  # a body, its index, and 1 for a product or 0 for a sum


def _find_folds(state: ProofState, p: Poly) -> Iterator[Fold]:
    """Yield each sum or product in `p` as a fold over one of its indices."""
    for atom in p.get_atoms():
        if atom[0].kind in (HeadKind.SUM, HeadKind.PRODUCT):
            bound, (body,) = state.open_atom(atom)
            for index in bound:
                yield (
                    sum_over(state, [i for i in bound if i != index], body),
                    index,
                    int(atom[0].kind == HeadKind.PRODUCT),
                )
            yield from _find_folds(state, body)


def _find_shifts(state: ProofState, body: Poly, index: Index) -> list[tuple[int, Poly]]:
    """Return the direction and offset of each reindexing that reduces a subscript in `body` to `index`."""
    shifts = []
    for atom in [a for monomial in body for a in open_monomial(state, monomial).factors]:
        for part in state.open_atom(atom)[1] if atom[0].parts else ():
            coefficients = part.group_by_power((INTEGER_INDEX, (index,)))
            if atom[0].kind != HeadKind.ENTRY:
                shifts += _find_shifts(state, part, index) if index in part.get_indices() else []
            elif coefficients.keys() == {0, 1} and (coefficient := coefficients[1].as_constant()) in (1, -1):
                shifts.append((int(coefficient), -coefficients[0] * coefficient))
    return shifts


def widen_triangular_sums(prover: Prover, p: Poly) -> Iterator[ProofNode]:
    """Yield equations that rewrite a sum over j <= i as one over all j with an indicator, and that count such j."""
    extensions = [proof for fold in _find_folds(prover.state, p) for proof in _add_empty_row(prover.state, *fold)]
    yield from extensions
    for q in (p, *[proof.poly for proof in extensions]):
        yield from _widen_sums(prover.state, q)


def _add_empty_row(state: ProofState, body: Poly, row: Index, is_product: int) -> Iterator[ProofNode]:
    """Yield equations that extend a sum over i < j by an empty row: from i <= n - 1 to n, or from j >= 2 to 1."""
    inner = [
        index for monomial in body for index in open_monomial(state, monomial).bound if row in index.get_dependencies()
    ]
    if inner and not is_product and row.low is not None and row.high is not None:
        j = inner[0]
        for low, high, cut in ((row.low, row.high + 1, row.high), (row.low - 1, row.high, row.low - 1)):
            if (j.high == high and high != row.high) or (j.low == low and low != row.low):
                wide = state.create_index(low, high)
                yield from try_rule(
                    split_range, state, state.substitute_values(body, {row: wide.to_poly()}), wide, cut, 0
                )


def _widen_sums(state: ProofState, p: Poly) -> Iterator[ProofNode]:
    for body, index, is_product in _find_folds(state, p):
        for boundary in [] if is_product or index.high is None else sorted(index.get_dependencies()):
            upwards = index.high is not None and boundary in index.high.get_indices()
            wide = state.create_index(*((index.low, boundary.high) if upwards else (boundary.low, index.high)))
            yield from try_rule(widen_range, state, body, index, boundary, wide)
            if index not in body.get_indices() or boundary not in body.get_indices():
                for low, high in ((wide.low, wide.to_poly() - 1), (wide.to_poly() + 1, boundary.high)):
                    inner, outer = state.create_index(low, high), state.create_index(boundary.low, boundary.high)
                    yield from try_rule(widen_range, state, ONE, inner, wide, outer)


def align_ranges(prover: Prover, p: Poly) -> Iterator[ProofNode]:
    state = prover.state
    equations: dict[Poly, ProofNode] = {}
    assumed = [proof.poly for proof in prover.equalities + prover.inequalities]
    folds: dict[object, Fold] = {}
    pinned_cuts = [i.to_poly() - offset for i in sorted(p.get_indices()) if i.pinned for offset in (1, 0)]
    frontier = [p]
    for _ in range(4):
        for fold in [fold for q in frontier for fold in _find_folds(state, q)]:
            folds.setdefault(_get_fold_key(*fold), fold)
        for hull in _merge_overlapping_ranges(state, list(folds.values())):
            folds.setdefault(_get_fold_key(*hull), hull)
        indices = [index for _, index, _ in folds.values()] + [
            i for q in assumed for i in sorted(q.get_indices()) if not i.pinned
        ]
        indices += [
            i for entries in state.solutions.values() for entry in entries for i in entry.pattern if not i.pinned
        ]
        bounds = [bound for i in indices if i.low is not None and i.high is not None for bound in (i.low - 1, i.high)]
        cuts = list(dict.fromkeys(bounds + pinned_cuts))
        frontier = []
        for body, index, is_product in list(folds.values()):
            for proof in _rewrite_range(state, body, index, is_product, cuts, indices):
                if proof.poly and proof.poly not in equations and len(equations) < MAX_EQUATIONS:
                    equations[proof.poly] = proof
                    frontier.append(proof.poly)
    yield from equations.values()
    integrals = [atom for atom in p.get_atoms() if atom[0].kind == HeadKind.INTEGRAL]
    points = dict.fromkeys(bound for atom in integrals for bound in state.open_atom(atom)[1][1:])
    for atom, point in product(integrals[:6], points):
        yield from try_rule(split_interval, state, from_atom(atom), point)


def _merge_overlapping_ranges(state: ProofState, folds: list[Fold]) -> Iterator[Fold]:
    """Yield a fold over the union of the ranges of two `folds` with the same body and shifted bounds."""
    for (body, i, is_product), (other, j, _) in permutations(folds[:12], 2):
        if i.low is not None and j.low is not None and i.high is not None and j.high is not None:
            offsets = (j.low - i.low).as_constant(), (j.high - i.high).as_constant()
            if all(offset and offset > 0 for offset in offsets) and body == other.rename_indices({j: i}):
                merged = state.create_index(i.low, j.high)
                yield body.rename_indices({i: merged}), merged, is_product


def _get_fold_key(body: Poly, index: Index, is_product: int) -> object:
    return body.rename_indices({index: 0}), index.get_range(), is_product


def _uses_index_value(state: ProofState, body: Poly, index: Index) -> bool:
    """Return whether `index` occurs in `body` as a number, and not only as a subscript."""
    parts = [
        part for atom in body.get_atoms() if atom[0].parts and not atom[0].binders for part in state.open_atom(atom)[1]
    ]
    return any((INTEGER_INDEX, (index,)) in q.get_atoms() for q in (body, *parts))


def _rewrite_range(
    state: ProofState, body: Poly, index: Index, is_product: int, cuts: list[Poly], indices: list[Index]
) -> Iterator[ProofNode]:
    assert index.low is not None and index.high is not None
    shifts = [] if is_product else _find_shifts(state, body, index)
    if not shifts and not is_product and _uses_index_value(state, body, index):
        for other in indices:
            if other.low is not None and other.high is not None and other.high - other.low == index.high - index.low:
                shifts += [(1, index.low - other.low)] if other.low != index.low else [(-1, index.low + index.high)]
    for direction, shift in dict.fromkeys(shifts):
        yield from try_rule(reindex_sum, state, body, index, direction, shift)
    if (index.high - index.low).as_constant() in range(1, 12):
        cuts = [index.low]
    in_scope = body.get_indices() | index.high.get_indices() | index.low.get_indices()
    for cut in cuts:
        is_interior = (
            cut != index.high and cut + 1 != index.low and all(i.pinned or i in in_scope for i in cut.get_indices())
        )
        if (
            is_interior
            and prove_sign(state, cut - index.low + 1, NONNEG)
            and prove_sign(state, index.high - cut, NONNEG)
        ):
            yield from try_rule(split_range, state, body, index, cut, is_product)
