"""The kernel's oracle, implemented by the search, with a budget for each query."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from derive.kernel.checker import GoalChecker
from derive.kernel.core.atoms import Index
from derive.kernel.core.certificates import ProofNode
from derive.kernel.core.polynomial import Atom, Monomial, Poly
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.search import conditionings, factorization, index_orders, pivots, strategy, substitutions
from derive.search.antiderivatives import find_antiderivative
from derive.search.budgets import run_with_budget
from derive.search.cone import find_contradiction
from derive.search.prover import Prover, SearchContext
from derive.terms.statements import Relation, Statement

MAX_DEPTH = 3
SMALL_BUDGET, MEDIUM_BUDGET, LARGE_BUDGET = 5_000, 25_000, 240_000  # in kernel operations


class SearchOracle(SearchContext):
    def __init__(
        self, statements: Sequence[Statement], budget: int, is_refuted: Callable[[Statement], bool], state: ProofState
    ) -> None:
        super().__init__(state, statements, strategy.select_tactics)
        self.budget, self.is_refuted = budget, is_refuted
        self._is_searching = False
        self._prover: Prover | None = None
        self._version: tuple[Any, int] = (None, 0)

    def set_budget(self, budget: int) -> None:
        """Set `budget`. A new value discards the prover, so that goals that failed are retried."""
        if budget != self.budget:
            self.budget, self._prover = budget, None

    def _run_search(self, budget: int, search: Callable[[Prover], ProofNode | None]) -> ProofNode | None:
        state = self.state
        if self._is_searching:  # a nested query gets its own prover, so that it cannot alter the outer one's caches
            return run_with_budget(budget, lambda: search(Prover(self, state.proofs)))
        fingerprint = (state.proofs[-1:], sum(map(len, state.solutions.values())))
        if fingerprint != self._version[0]:
            self._hints = None
        if self._prover is None or (fingerprint, state.version) != self._version:
            self._prover, self._version, self.form_cache = Prover(self, state.proofs), (fingerprint, state.version), {}
        self._is_searching = True
        try:
            return run_with_budget(budget, partial(search, self._prover))
        finally:
            self._is_searching = False

    def find_certificate(self, p: Poly, goal_mask: int, thorough: bool) -> ProofNode | None:
        full_budget = max(self.budget // 4, SMALL_BUDGET) if self.state.query_depth else self.budget
        budget = full_budget if thorough else SMALL_BUDGET
        return self._run_search(budget, lambda prover: prover.prove_goal(p, goal_mask, MAX_DEPTH if thorough else 0))

    def is_likely_false(self, condition: Statement) -> bool:
        """Return whether `condition` has a counterexample, which makes a thorough search futile."""
        return self.is_refuted(condition)

    def find_contradiction(self) -> ProofNode | None:
        return self._run_search(MEDIUM_BUDGET, find_contradiction)

    find_factors = staticmethod(factorization.find_factors)
    find_prime_factors = staticmethod(factorization.find_prime_factors)
    find_index_orders = staticmethod(index_orders.find_index_orders)
    find_breakpoints = staticmethod(substitutions.find_breakpoints)

    def find_conditionings(self, monomial: Monomial, given: tuple[Poly, ...]) -> Iterable[tuple[Poly, ...]]:
        return conditionings.find_conditionings(self.state, monomial, given)

    def find_antiderivative(self, p: Poly, variable: Index) -> Poly | None:
        return find_antiderivative(self.state, p, variable)

    def find_substitution(self, monomial: Monomial, variable: Index) -> tuple[str, Poly] | None:
        return substitutions.find_substitution(self.state, monomial, variable)

    def choose_unknown(self, equation: Poly) -> Atom | None:
        return pivots.choose_unknown(self.state, equation)


def build_goals_with_retries(checker: GoalChecker) -> None:
    """Build the goals of `checker`, and repeat that if the side conditions yield new signs."""
    claim, state, version = checker.claim, checker.state, checker.state.version
    try:
        checker.build_goals()
    except UnsupportedTermError:
        # A sign learned from the right side's side conditions may make the left side translatable.
        if not isinstance(claim, Relation):
            raise
        checker.check_definedness([claim.right])
        if version == state.version:
            raise
        checker.build_goals()
    if version != state.version and any(goal.p for goal in checker.goals):
        checker.build_goals()  # again, with the learned signs available from the start
