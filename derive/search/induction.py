"""Induction on an integer symbol, expressed as a telescoping sum."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from derive.kernel.core.certificates import (
    ProofNode,
    combine_linear,
    is_defined,
    multiply_by_poly,
    restate_proof,
    sum_proof_over,
)
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, ZERO, Atom, Poly, from_atom, sum_polys
from derive.kernel.core.signs import NIL, NONZERO, prove_sign
from derive.kernel.core.state import ProofState
from derive.kernel.theories.powers import build_power
from derive.kernel.theories.series import reindex_sum, split_range
from derive.search.budgets import run_with_budget
from derive.search.prover import Prover
from derive.terms.tree import Kind

STEP_BUDGET = 30_000


class _Scheme(NamedTuple):
    """An induction over start..high, for the first of `starts` at which the goal divided by `scale` is defined."""

    variable: Atom
    starts: tuple[Poly, ...]
    high: Poly  # `variable` plus an offset
    scale: Poly = ONE


def prove_by_induction(prover: Prover, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
    """Prove the sign of `p` from that of a base case and that of each increment from j - 1 to j.

    At depth 0, `p` must be an equation between a sum and its closed form, and both subgoals get a shallow search.
    """
    state = prover.state
    if (scheme := _find_count_scheme(p, depth) if depth else _find_sum_scheme(state, p)) is None:
        return None
    n, starts, high, scale = scheme
    goal = p if scale == ONE else p * build_power(state, scale, -1)

    def evaluate_at(value: Poly) -> Poly:
        return state.substitute_values(goal, {}, {n[0].data: lambda _: value - high + from_atom(n)})

    for start in starts:
        j = state.create_index(start, high)
        if is_defined(state, general := evaluate_at(j.to_poly())):
            break
    else:
        return None
    if (base := prover.prove_goal(evaluate_at(start), goal_mask, min(depth, 1))) is None:
        return None
    step = state.create_index(start + 1, high)
    current = evaluate_at(step.to_poly())
    splits = [] if depth else list(_split_last_terms(state, current))  # a deep search finds these itself
    increment = current - evaluate_at(step.to_poly() - 1) - sum_polys([split.poly for split in splits])
    step_proof = run_with_budget(STEP_BUDGET, partial(prover.prove_goal, increment, goal_mask | NIL, depth - 1))
    if step_proof is None:
        return None
    step_proof = combine_linear(state, tuple([(1, proof) for proof in (step_proof, *splits)]))
    total = sum_proof_over(state, step_proof, (step,))
    # The increments telescope: the sum without its last term, reindexed, is the sum of the values at j - 1.
    first, last = (split_range(state, general, j, middle, 0) for middle in (start, high - 1))
    k = state.create_index(start, high - 1)
    shifted = reindex_sum(state, state.substitute_values(general, {j: k.to_poly()}), k, 1, -ONE)
    combined = combine_linear(state, ((1, base), (1, total), (1, first), (-1, last), (-1, shifted)))
    return restate_proof(state, multiply_by_poly(state, combined, scale), p)


def _find_count_scheme(p: Poly, depth: int) -> _Scheme | None:
    """Return an induction from 1 on the first count in an upper bound or an exponent of `p`, or None."""
    bounds = [
        high
        for head, _ in p.get_atoms()
        if head.kind in (HeadKind.SUM, HeadKind.PRODUCT)
        for _, high, _ in head.binders
        if high
    ]
    bounds += [part for head, _ in p.get_atoms() if head.kind == HeadKind.EXP for part in head.parts]
    counts = [
        a for bound in bounds for a in bound.get_atoms() if a[0].kind == HeadKind.ENTRY and a[0].data.kind is Kind.COUNT
    ]
    if depth < 3 or not counts or counts[0][1] or counts[0][0].data.ranges or len(p) > 12:
        return None
    return _Scheme(counts[0], (ONE,), from_atom(counts[0]))


def _find_sum_scheme(state: ProofState, p: Poly) -> _Scheme | None:
    """Return an induction over the range of the first single sum in `p`, or None."""
    if not (sums := _get_single_sums(p)):
        return None
    (index,), _ = state.open_atom(sums[0])
    assert index.low is not None and index.high is not None
    n = next((atom for atom in index.high.get_atoms() if atom[0].kind == HeadKind.ENTRY and not atom[1]), None)
    if n is None or index.high.group_by_power(n).get(1) != ONE:
        return None
    scale = p.group_by_power(sums[0]).get(1, ONE)
    is_scaled = scale.has_symbol(n[0].data) and prove_sign(state, scale, NONZERO)
    return _Scheme(n, (index.low, index.low + 1), index.high, scale if is_scaled else ONE)


def _get_single_sums(p: Poly) -> list[Atom]:
    return [atom for atom in p.get_atoms() if atom[0].kind == HeadKind.SUM and len(atom[0].binders) == 1]


def _split_last_terms(state: ProofState, p: Poly) -> Iterator[ProofNode]:
    """Yield the equation that splits the last term off each single sum in `p`, times the sum's coefficient."""
    for atom in _get_single_sums(p):
        (index,), (body,) = state.open_atom(atom)
        split = split_range(state, body, index, (index.high or ZERO) - 1, 0)
        yield multiply_by_poly(state, split, p.group_by_power(atom).get(1, ZERO))
