"""Equations between functions of equal arguments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations

from derive.kernel.core.atoms import Index
from derive.kernel.core.certificates import ProofNode, apply_congruence
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Atom, Poly, get_parts
from derive.kernel.core.signs import NIL
from derive.kernel.theories.powers import exponents_add
from derive.search.budgets import try_rule
from derive.search.equations import combine_proofs
from derive.search.prover import Prover

# The kinds that are rewritten by congruence, besides the unary built-in functions.
_KINDS = frozenset(map(HeadKind, "group apply det inverse power product zero positive".split()))


def derive_congruences(prover: Prover, p: Poly) -> Iterator[ProofNode]:
    """Yield equations between atoms of `p` whose parts are equal, or are reducible by the known equations."""
    state = prover.state
    powers = {
        atom: e
        for m in p
        for site in prover.equations.get_sites(m)
        for atom, e in site.factors.items()
        if atom[0].kind in _KINDS or (atom[0].function.name and atom[0].function.arity == 1)
    }

    def apply_to_atom(atom: Atom, bound: list[Index], parts: list[Poly], zeros: Iterable[ProofNode]) -> ProofNode:
        power = Poly({((atom, powers[atom] if atom[0].kind == HeadKind.GROUP else 1),): 1})
        return apply_congruence(state, power, tuple(bound), tuple(parts), *zeros)

    for atom in list(powers)[:12]:
        bound, parts = state.open_atom(atom)
        reduced = [prover.equations.reduce_poly(part) for part in parts]
        if any(multipliers for _, multipliers in reduced):
            zeros = [combine_proofs(state, multipliers) for _, multipliers in reduced]
            yield apply_to_atom(atom, bound, parts, zeros)
    for atom, other in list(combinations(powers, 2))[:30]:
        if (atom[0].kind, atom[0].data, atom[0].binders) == (other[0].kind, other[0].data, other[0].binders):
            bound, parts = state.open_atom(atom)
            other_bound, others = state.open_atom(other)
            for order in (bound, bound[::-1]) if len(bound) == 2 else (bound,):
                targets = [part.rename_indices(dict(zip(other_bound, order, strict=True))) for part in others]
                targets = [targets[0], parts[1]] if atom[0].kind == HeadKind.INVERSE else targets
                proofs = [prover.prove_goal(a - b, NIL, 1) for a, b in zip(parts, targets, strict=False)]
                if all(proofs) and len(parts) == len(targets):
                    yield apply_to_atom(atom, bound, parts, filter(None, proofs))
                    break


def derive_exponent_sums(prover: Prover, p: Poly) -> Iterator[ProofNode]:
    for site in [site for monomial in p for site in prover.equations.get_sites(monomial)]:
        powers = [get_parts(atom) for atom in site.factors if atom[0].kind == HeadKind.POWER]
        for (base, first), (other, second) in combinations(powers, 2):
            yield from try_rule(exponents_add, prover.state, base, first, second) if base == other else ()
