"""Conditional and unconditional expectation: linearity, factoring out measurable factors, and the tower rule.

The parts of a MEAN atom are a monomial and then the conditioning variables.
"""

from __future__ import annotations

from collections.abc import Iterable

from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import apply_linear, expand_sums, is_identically_zero, sum_over
from derive.kernel.core.certificates import (
    Conclusion,
    ProofNode,
    discharge_indices,
    get_mean_sign,
    inference_rule,
    require_condition,
    sum_proof_over,
)
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, Atom, Monomial, Poly, consume_budget, from_monomial, get_parts
from derive.kernel.core.signs import NIL, NONNEG, NONPOS, mask_implies
from derive.kernel.core.state import ProofState
from derive.kernel.theories.distributions import compute_distribution_mean, has_all_moments
from derive.kernel.theories.independence import split_by_independence
from derive.kernel.theories.normal_vectors import compute_normal_vector_mean

Given = tuple[Poly, ...]
INTEGRABILITY = "random variables with no named distribution are assumed to be integrable"


def compute_expectation(state: ProofState, p: Poly, given: Iterable[Poly] = ()) -> Poly:
    if given and (conditions := _canonicalize_given(given)):
        return apply_linear(
            p,
            lambda atom: not _is_measurable(state, atom, conditions),
            lambda inner: _compute_monomial_mean(state, inner, conditions),
        )
    for monomial, c in p.items() if len(p) == 1 else ():
        if all([atom[0].is_random for atom, _ in monomial]):
            return _compute_monomial_mean(state, monomial, ()) * c
    return apply_linear(p, lambda atom: atom[0].is_random, lambda inner: _compute_monomial_mean(state, inner, ()))


def _canonicalize_given(given: Iterable[Poly]) -> Given:
    """Return `given` sorted and without constant offsets and scales: conditioning on 2X + 1 is conditioning on X."""
    parts = [Poly({m: c for m, c in p.items() if any(atom[0].is_random for atom, _ in m)}) for p in given]
    parts = [Poly(dict.fromkeys(p, 1)) if len(p) == 1 else p for p in parts if p]
    return tuple(sorted(set(parts), key=lambda p: sorted(p.items())))


def _is_measurable(state: ProofState, atom: Atom, given: Given) -> bool:
    """Return whether `atom` is a function of the variables `given`."""
    head, args = atom
    if not head.is_random or not given:
        return not head.is_random
    for other in filter(None, [p.as_atom() for p in given]):
        is_container = other[0].kind == HeadKind.SYMBOL and other[0].data == head.data and not other[0].parts
        if other == atom or (is_container and (not other[1] or (not head.parts and other[1] == args[: len(other[1])]))):
            return True
    if head.kind in (HeadKind.ENTRY, HeadKind.SYMBOL):
        return False
    parts = state.open_atom(atom)[1]
    return are_measurable(state, parts[1:] if head.kind == HeadKind.MEAN else parts, given)


def are_measurable(state: ProofState, polys: Iterable[Poly], given: Given) -> bool:
    return all(p in given or all(_is_measurable(state, atom, given) for atom in p.get_atoms()) for p in polys)


def _compute_monomial_mean(state: ProofState, monomial: Monomial, given: Given) -> Poly:
    if not monomial:
        return ONE
    if (result := state.cache.get((monomial, given))) is None:
        consume_budget(10)
        is_irreducible = not (
            state.independent
            or state.solutions
            or state.distributed_symbols
            or any([atom[0].parts for atom, _ in monomial])
        )
        for tactic in () if is_irreducible else _MEAN_TACTICS:
            if (result := tactic(state, monomial, given)) is not None:
                break
        else:
            result = state.build_atom(HeadKind.MEAN, Poly({monomial: 1}), *given)
        if INTEGRABILITY not in state.notes and any(
            symbol.random and symbol not in state.distributed_symbols
            for atom, _ in monomial
            for symbol in atom[0].symbols
        ):
            state.notes[INTEGRABILITY] = None
        state.cache[monomial, given] = result
    return result


def _interchange_sums(state: ProofState, monomial: Monomial, given: Given) -> Poly | None:
    bound, body = expand_sums(state, monomial, lambda *_: True)
    return sum_over(state, bound, compute_expectation(state, from_monomial(body), given)) if bound else None


def _apply_tower_rule(state: ProofState, monomial: Monomial, given: Given) -> Poly | None:
    """Apply E[W Z] = E[W E[Z | G]], where the oracle proposes G, and `given` and W are measurable with respect to G.

    It is applied right to left if that removes the only expectation conditional on G, and otherwise left to right.
    """
    p = Poly({monomial: 1})
    for inner in state.oracle.find_conditionings(monomial, given) if has_all_moments(state, p) else ():
        if not (are_measurable(state, given, inner) and all(map(state.is_defined, inner))):
            continue
        if not all(_is_measurable(state, atom, _canonicalize_given(inner)) for atom, _ in monomial):
            return compute_expectation(state, compute_expectation(state, p, inner), given)
        means = [(atom, e) for atom, e in monomial if atom[0].kind == HeadKind.MEAN]
        finest = [(atom, e) for atom, e in means if are_measurable(state, inner, tuple(get_parts(atom)[1:]))]
        if len(finest) == 1 and finest[0][1] == 1:
            remainder = from_monomial(tuple([factor for factor in monomial if factor != finest[0]]))
            return compute_expectation(state, remainder * get_parts(finest[0][0])[0], given)
    return None


@inference_rule
def take_mean(state: ProofState, proof: ProofNode, given: Given) -> Conclusion:
    """A sign that holds almost surely holds for the expectation."""
    require_condition(not any(p.is_random() for p, _ in proof.cases))
    return compute_expectation(state, proof.poly, given), get_mean_sign(proof.mask)


@inference_rule
def mean_of_given(state: ProofState, given: Given, p: Poly) -> Conclusion:
    """E[X | X] = X."""
    require_condition(p in given)
    return compute_expectation(state, p, given) - p, NIL


@inference_rule
def term_of_zero_sum(
    state: ProofState, term: ProofNode, indices: tuple[Index, ...], given: Given, mean: int, upper: ProofNode
) -> Conclusion:
    """Non-negative terms whose sum or expectation is not positive are zero almost surely.

    `upper` bounds the sum over `indices` of `term` or, if `mean` is 1, of its expectation conditional on `given`.
    """
    require_condition(mask_implies(term.mask, NONNEG) and mask_implies(upper.mask, NONPOS))
    require_condition(not (mean and any(p.is_random() for p, _ in upper.cases)))
    total = sum_proof_over(state, take_mean(state, term, given) if mean else term, indices)
    require_condition(is_identically_zero(state, total.poly - upper.poly))
    discharge_indices(upper, indices)
    return term.poly, NIL


_MEAN_TACTICS = (
    _interchange_sums,
    split_by_independence,
    _apply_tower_rule,
    compute_normal_vector_mean,
    compute_distribution_mean,
)
