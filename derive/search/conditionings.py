"""The choice of the variables on which the tower rule conditions."""

from __future__ import annotations

from collections.abc import Iterator

from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Monomial, Poly, get_parts
from derive.kernel.core.state import ProofState
from derive.kernel.theories.expectation import Given, are_measurable, compute_expectation


def find_conditionings(state: ProofState, monomial: Monomial, given: Given) -> Iterator[Given]:
    """Yield conditionings finer than `given`: the finest in `monomial`, then those of assumptions like E[e | X] = 0."""
    written = [tuple(get_parts(atom)[1:]) for atom, _ in monomial if atom[0].kind == HeadKind.MEAN]
    if finer := [inner for inner in written if are_measurable(state, given, inner)]:
        yield next((inner for inner in finer if all(are_measurable(state, other, inner) for other in finer)), finer[0])
    p, key = Poly({monomial: 1}), ("in progress", monomial, given)
    if key in state.cache:  # E[D | X, Y] = E[D | X] would recurse without end
        return
    state.cache[key] = True
    for head, entries in state.solutions.items():
        if head.kind != HeadKind.MEAN or len(head.parts) == 1:
            continue
        is_indexed = any(part.get_indices() for part in head.parts[1:])
        renamings = [{0: i} for i in sorted(p.get_indices()) if len(entries[0].pattern) == 1] if is_indexed else [{}]
        for renaming in renamings:
            inner = tuple([part.rename_indices(renaming) for part in head.parts[1:]])
            if (
                are_measurable(state, given, inner)
                and not are_measurable(state, inner, given)
                and not are_measurable(state, [p], inner)
                and not _has_mean_given(state, compute_expectation(state, p, inner), inner)
            ):
                yield inner


def _has_mean_given(state: ProofState, p: Poly, given: Given) -> bool:
    """Return whether `p` contains an expectation that is conditional on at least `given`."""
    for atom in [atom for atom in p.get_atoms() if atom[0].is_random and atom[0].parts]:
        parts = state.open_atom(atom)[1]
        if atom[0].kind == HeadKind.MEAN and are_measurable(state, given, tuple(parts[1:])):
            return True
        if any(_has_mean_given(state, part, given) for part in parts):
            return True
    return False
