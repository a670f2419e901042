"""A set of hypotheses, and the memoized loop that applies tactics to a goal under them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from derive.kernel.core.binders import is_identically_zero
from derive.kernel.core.certificates import ProofNode, combine_linear, restate_proof, use_inferred_sign
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ZERO, Atom, Poly
from derive.kernel.core.signs import ANY, NEG, NIL, NONPOS, has_sign, infer_sign, mask_implies, negate_mask
from derive.kernel.core.state import ProofState
from derive.search.budgets import get_budget_share, run_with_budget, try_rule
from derive.search.equations import EquationRewriter
from derive.search.hints import SearchHints
from derive.terms.statements import Statement
from derive.terms.tree import Kind

Tactic = Callable[["Prover", Poly, int, int], ProofNode | None]  # takes a polynomial, its goal mask and a depth
Strategy = Callable[[Poly, int, int, bool], list[Tactic]]


class SearchContext:
    """The data that all provers of one proof state share. `select_tactics` is injected, as tactics import `Prover`."""

    def __init__(self, state: ProofState, statements: Sequence[Statement], select_tactics: Strategy) -> None:
        self.state, self.statements, self.select_tactics = state, statements, select_tactics
        self.form_cache: dict[Any, list[ProofNode]] = {}
        self._hints: SearchHints | None = None

    @property
    def hints(self) -> SearchHints:
        # Not a cached_property: on Python 3.11 each holds one lock for all instances, and nested ones can deadlock.
        if self._hints is None:
            self._hints = SearchHints(self.state, ())  # collecting hints may itself query the oracle
            self._hints = SearchHints(self.state, self.statements)
        return self._hints

    def is_unprovable(self, p: Poly, goal_mask: int) -> bool:
        """Return whether `p` is linear in an unconstrained real symbol, or its inferred sign excludes `goal_mask`."""
        for monomial in p:
            if len(monomial) == 1 and monomial[0][1] == 1 and (head := monomial[0][0][0]).kind == HeadKind.ENTRY:
                symbol = head.data
                if symbol.kind is Kind.REAL and sum(symbol in a[0].symbols for m in p for a, _ in m) == 1:
                    assumed = [proof.poly for proof in self.state.proofs]
                    solved = [h for h in self.state.solutions if symbol in h.symbols]
                    values = [entry.value for entries in self.state.solutions.values() for entry in entries]
                    if not solved and not any(q.has_symbol(symbol) for q in assumed + values):
                        return True
        return not infer_sign(self.state, p) & goal_mask


class Prover:
    def __init__(
        self, context: SearchContext, proofs: Sequence[ProofNode], cases: tuple[tuple[Poly, str], ...] = ()
    ) -> None:
        self.context, self.state, self.proofs, self.cases = context, context.state, list(proofs), cases
        self.equalities = [proof for proof in proofs if proof.mask == NIL]
        self.inequalities = [proof for proof in proofs if proof.mask not in (NIL, ANY)]
        self._cache: dict[tuple[Poly, int], tuple[int, ProofNode | None]] = {}
        self._equations: EquationRewriter | None = None

    @property
    def equations(self) -> EquationRewriter:
        if self._equations is None:
            self._equations = EquationRewriter(self.state, self.equalities, self.get_nonzero_determinants())
        return self._equations

    @property
    def hints(self) -> SearchHints:
        return self.context.hints

    def with_lemmas(self, proofs: Sequence[ProofNode], *cases: tuple[Poly, str]) -> Prover:
        return Prover(self.context, [*self.proofs, *proofs], (*self.cases, *cases))

    def get_nonzero_determinants(self) -> list[Atom]:
        """Return the determinants that are assumed to be non-zero."""
        single = [proof.poly for proof in self.inequalities if not proof.mask & NIL and len(proof.poly) == 1]
        return list(dict.fromkeys([atom for p in single for atom in p.get_atoms() if atom[0].kind == HeadKind.DET]))

    def filter_new(self, proofs: Iterable[ProofNode]) -> list[ProofNode]:
        existing = {(proof.poly, proof.mask) for proof in self.proofs}
        return [proof for proof in proofs if proof.poly and (proof.poly, proof.mask) not in existing]

    def prove_shallow(self, p: Poly, goal_mask: int) -> list[ProofNode]:
        return [proof] if (proof := self.prove_goal(p, goal_mask, 0)) else []

    def prove_goal(self, p: Poly, goal_mask: int, depth: int) -> ProofNode | None:
        state, depth = self.state, max(depth, 0)
        if has_sign(state, p, goal_mask):
            return use_inferred_sign(state, p)
        if goal_mask & NIL and is_identically_zero(state, p):
            return restate_proof(state, use_inferred_sign(state, ZERO), p)
        if goal_mask in (NEG, NONPOS):
            proof = self.prove_goal(-p, negate_mask(goal_mask), depth)
            return proof and combine_linear(state, ((-1, proof),))
        tried_depth, proof = self._cache.get((p, goal_mask), (-1, None))
        if proof is None and tried_depth < depth and (self.cases or not self.context.is_unprovable(p, goal_mask)):
            self._cache[p, goal_mask] = depth, None
            candidates = list(dict.fromkeys(self.context.select_tactics(p, goal_mask, depth, bool(self.cases))))
            for tactic in candidates:
                results = run_with_budget(
                    get_budget_share(last=tactic is candidates[-1]),
                    partial(try_rule, tactic, self, p, goal_mask, depth),
                )
                if results and mask_implies(results[0].mask, goal_mask):
                    proof = results[0]
                    break
            self._cache[p, goal_mask] = depth, proof
        return proof
