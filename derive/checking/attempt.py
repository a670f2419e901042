"""Proof attempts on one step: collecting its missing side conditions, then requesting certificates."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from derive.counterexamples import may_fail
from derive.errors import DeriveError
from derive.kernel.abstraction import AbstractedStep, abstract_definitions
from derive.kernel.checker import GoalChecker, OracleFactory, build_state, is_unsatisfiable
from derive.kernel.core import signs
from derive.kernel.core.state import ProofState, SideConditionError, UnsupportedTermError
from derive.kernel.normalization.statements import ShapeMismatchError
from derive.messages import NO_MESSAGE, Message
from derive.search.hints import find_connected_statements
from derive.search.oracle import LARGE_BUDGET, MEDIUM_BUDGET, SMALL_BUDGET, SearchOracle, build_goals_with_retries
from derive.search.reification import TermReifier
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import SizeConstraint
from derive.terms.statements import Context, Property, Relation, Statement, split_quantifier

MAX_SIDE_CONDITIONS = 12
MAX_DIFFERENCE_TERMS = 24  # a longer difference is not readable
RELATION_BY_MASK = {mask: sign for sign, mask in signs.RELATION_MASKS.items()}


class ProofSummary(NamedTuple):
    """The side conditions, assumptions and notes of a proof that the kernel accepts."""

    needs: tuple[Statement, ...] = ()
    is_exact: bool = True  # the claim is undefined wherever a side condition fails
    used: tuple[Statement, ...] = ()
    notes: tuple[str, ...] = ()
    is_expansion: bool = False  # it took the fast path, which can be much faster than one evaluation


class ProofAttempt:
    """After construction, `claim` has a normal form under `needs`, or `failure_reason` says why it has none."""

    is_abstracted = False  # whether `claim` is an abstraction that implies the step

    def __init__(
        self, claim: Statement, context: Context, budget: int = LARGE_BUDGET, expand_entries: bool | None = None
    ) -> None:
        self.budget = budget
        self.claim, self.context = claim, context
        self.needs: tuple[Statement, ...] = ()
        self.is_exact = True
        self.failure_reason = NO_MESSAGE
        self.shape_mismatch: SizeConstraint | None = None
        self.unsatisfiable_condition: Statement | None = None  # a side condition that no model meets
        self.goal_checker: GoalChecker | None = None
        # Whether matrices and sums of small fixed size are expanded entry by entry.
        self.expand_entries = (
            self._has_node_type(t.Blocks, t.Entry, t.Row, t.Column, t.BigOperator)
            if expand_entries is None
            else expand_entries
        )
        try:
            while not self._try_set_up():
                pass
        except ShapeMismatchError as error:
            self.shape_mismatch, self.failure_reason = error.constraint, Message("unresolved-shapes")
        except _KERNEL_ERRORS as error:
            self.failure_reason = _describe_kernel_error(error)

    def _has_node_type(self, *node_types: type[Node]) -> bool:
        return any(statement.has(*node_types) for statement in (self.claim, *self.context.assumptions))

    def retry_with_toggled_expansion(self) -> ProofAttempt | None:
        """Return a successful attempt with `expand_entries` inverted, or None."""
        nodes = (part for statement in (self.claim, *self.context.assumptions) for part in statement.walk())
        sizes = [size for part in nodes if isinstance(part, t.Symbol) for size in part.shape or ()]
        if not any(isinstance(size, t.Number) and size.value > 1 for size in sizes):
            return None
        other = ProofAttempt(self.claim, self.context, self.budget, not self.expand_entries)
        return other if other.try_prove(exhaustive=True) else None

    def _try_set_up(self) -> bool:
        """Create the goals. Return False if a side condition was added to `needs`, which requires another call."""
        context = Context((*self.context.assumptions, *self.needs))
        determinants = bool(context.assumptions) and self._has_node_type(t.Det, t.Identity, t.Pow, Property)
        state = _get_cached_state(context, self.budget, self.expand_entries, determinants)
        self.goal_checker = GoalChecker(self.claim, state, _make_oracle_factory(context, self.budget, self.claim))
        try:
            self._add_goals(self.goal_checker)
        except SideConditionError as error:
            need = error.condition if error.condition is not None else self._to_side_condition(error)
            self.is_exact &= error.exact
            if is_unsatisfiable(self.goal_checker.state, error):
                self.unsatisfiable_condition = need if self.is_exact else None
                self.failure_reason = (
                    Message("never-defined", condition=need)
                    if self.is_exact
                    else Message("unsatisfiable-side-condition", condition=need)
                )
            elif need in self.needs or len(self.needs) == MAX_SIDE_CONDITIONS:
                self.failure_reason = Message("unproved-side-condition", condition=need)
            else:
                self.needs += (need,)
                return False
        return True

    def _add_goals(self, goal_checker: GoalChecker) -> None:
        build_goals_with_retries(goal_checker)

    def _to_side_condition(self, error: SideConditionError) -> Statement:
        if any(not index.pinned for index in error.p.get_indices()):
            raise UnsupportedTermError(Message("indexed-convergence"))
        if self.goal_checker and any(error.p.has_symbol(symbol) for symbol in self.goal_checker.state.placeholders):
            raise UnsupportedTermError(Message("local-convergence"))
        is_negative = all(c < 0 for c in error.p.values())
        p, mask = (-error.p, signs.negate_mask(error.mask)) if is_negative else (error.p, error.mask)
        return Relation(RELATION_BY_MASK[mask], self.build_term_converter().to_term(p), t.ZERO)

    def build_term_converter(self) -> TermReifier:
        assert self.goal_checker is not None
        symbols = [
            symbol for statement in (self.claim, *self.context.assumptions) for symbol in statement.free_symbols()
        ]
        return TermReifier(self.goal_checker.state, symbols)

    def try_prove(self, exhaustive: bool) -> bool:
        if self.failure_reason or self.goal_checker is None:
            return False
        try:
            return self.goal_checker.prove_goals(exhaustive)
        except _KERNEL_ERRORS as error:
            self.failure_reason = _describe_kernel_error(error)
            return False

    def set_budget(self, budget: int) -> None:
        """Set the `budget` of the next exhaustive search."""
        self.budget = budget
        if self.goal_checker is not None:
            _get_oracle(self.goal_checker.state).set_budget(budget)

    def is_contradictory(self) -> bool:
        if self.goal_checker is None:
            return False
        state = self.goal_checker.state
        try:
            proof = None if state.is_contradictory else _get_oracle(state).find_contradiction()
        except _KERNEL_ERRORS:
            return False
        return state.is_contradictory or (proof is not None and not any(index.may_be_empty for index in proof.scope))

    def get_proof(self) -> ProofSummary:
        """Return the summary of the proof. `try_prove` must have succeeded."""
        assert self.goal_checker is not None
        state = self.goal_checker.state
        used = tuple(assumption for k, assumption in enumerate(self.context.assumptions) if k in state.used_assumptions)
        return ProofSummary(self.needs, self.is_exact, used, tuple(state.notes))

    def compute_difference(self) -> t.Term | None:
        """Return the left side minus the right side in normal form, or None if it is unavailable or too long."""
        body = split_quantifier(self.claim)[1]
        if self.failure_reason or self.goal_checker is None or not isinstance(body, Relation):
            return None
        goals = self.goal_checker.goals
        if len(goals) != 1 or not 0 < len(goals[0].p) <= MAX_DIFFERENCE_TERMS:
            return None
        if any(map(goals[0].p.has_symbol, self.goal_checker.state.generic_vectors.values())):
            return None
        try:
            return self.build_term_converter().to_display_term(goals[0].p)
        except _KERNEL_ERRORS:
            return None


class _DefinednessAttempt(ProofAttempt):
    """An attempt to prove only that the subterms `parts` of the claim are defined."""

    def __init__(self, claim: Statement, context: Context, budget: int, parts: tuple[t.Term, ...]) -> None:
        self.parts = parts
        super().__init__(claim, context, budget)

    def _add_goals(self, goal_checker: GoalChecker) -> None:
        goal_checker.check_definedness(self.parts)


class _AbstractedAttempt(ProofAttempt):
    """An attempt that leaves definitions folded. It succeeds only if they are defined with no side condition."""

    is_abstracted = True

    def __init__(self, claim: Statement, context: Context, budget: int, abstraction: AbstractedStep) -> None:
        self.full_context, self.abstraction = context, abstraction
        self._get_definedness_attempt = cache(
            lambda: _DefinednessAttempt(claim, _drop_definition_relations(context), budget, abstraction.parts)
        )
        connected = find_connected_statements([*abstraction.assumptions], abstraction.claim)
        assumptions = tuple(assumption for assumption in abstraction.assumptions if assumption in connected)
        super().__init__(abstraction.claim, Context(assumptions), SMALL_BUDGET)

    def try_prove(self, exhaustive: bool) -> bool:
        if self.needs or not super().try_prove(exhaustive):
            return False
        return not (self._get_definedness_attempt().failure_reason or self._get_definedness_attempt().needs)

    def get_proof(self) -> ProofSummary:
        abstract_proof, definedness_proof = super().get_proof(), self._get_definedness_attempt().get_proof()
        used = {*map(self.abstraction.assumptions.get, abstract_proof.used), *definedness_proof.used}
        notes = tuple(dict.fromkeys(abstract_proof.notes + definedness_proof.notes))
        return ProofSummary(
            used=tuple(assumption for assumption in self.full_context.assumptions if assumption in used), notes=notes
        )


def _build_abstracted_attempt(claim: Statement, context: Context, budget: int) -> ProofAttempt | None:
    abstraction = abstract_definitions(claim, context)
    return None if abstraction is None else _AbstractedAttempt(claim, context, budget, abstraction)


def generate_attempts(
    claim: Statement, context: Context, budget: int = LARGE_BUDGET
) -> Iterator[tuple[ProofAttempt, bool]]:
    """Yield attempts on `claim`, cheapest first, each with its `exhaustive` flag. The last uses all of `context`."""
    reduced_context = _drop_definition_relations(context)
    is_equation = isinstance(claim, Relation) and claim.sign == "="
    abstracted = None if is_equation else _build_abstracted_attempt(claim, context, budget)
    if abstracted:
        # With definitions unfolded, even the sign of a radicand requires a search.
        yield abstracted, abstracted.claim.has(t.Call)
    first = ProofAttempt(claim, reduced_context, budget)
    if reduced_context is context or not (first.failure_reason or first.needs):
        yield first, False
    if is_equation and reduced_context is not context:
        abstracted = _build_abstracted_attempt(claim, context, budget)
    if abstracted:
        yield abstracted, True
    full = first if reduced_context is context else ProofAttempt(claim, context, budget)
    if full is not first:
        yield full, False
    for stage_budget in sorted({MEDIUM_BUDGET, budget}):
        full.set_budget(stage_budget)
        yield full, True


def find_successful_attempt(claim: Statement, context: Context) -> ProofAttempt | None:
    """Return the first attempt that proves `claim`, or None."""
    for attempt, exhaustive in generate_attempts(claim, context):
        if attempt.try_prove(exhaustive):
            return attempt
    return attempt.retry_with_toggled_expansion()


@lru_cache(maxsize=64)
def _get_cached_state(context: Context, budget: int, expand_entries: bool, determinants: bool) -> ProofState:
    """Return the state for `context`, which is independent of the claim so that the steps of a proof can share it."""
    return build_state(context.assumptions, _make_oracle_factory(context, budget), expand_entries, determinants)


def _make_oracle_factory(context: Context, budget: int, *claims: Statement) -> OracleFactory:
    return partial(SearchOracle, (*claims, *context.assumptions), budget, partial(_is_refuted, context))


def _get_oracle(state: ProofState) -> SearchOracle:
    assert isinstance(state.oracle, SearchOracle)
    return state.oracle


def _is_refuted(context: Context, condition: Statement) -> bool:
    symbols = [symbol for statement in (condition, *context.assumptions) for symbol in statement.free_symbols()]
    # Subclasses of Symbol are placeholders of the kernel, which have no value in a model.
    return all(type(symbol) is t.Symbol for symbol in symbols) and may_fail(condition, context)


def _drop_definition_relations(context: Context) -> Context:
    """Return `context` without relations on definitions, which are long when unfolded and seldom used."""
    retained = tuple(assumption for assumption in context.assumptions if not _is_definition_relation(assumption))
    return context if len(retained) == len(context.assumptions) else Context(retained)


def _is_definition_relation(statement: Statement) -> bool:
    is_relation = isinstance(statement, Relation) and t.ZERO not in (statement.left, statement.right)
    return is_relation and statement.has(t.Definition)


_KERNEL_ERRORS = (UnsupportedTermError, SideConditionError, DeriveError, ZeroDivisionError, RecursionError)


def _describe_kernel_error(error: Exception) -> Message:
    match error:
        case UnsupportedTermError():
            return Message("no-kernel-rule", cause=error.message)
        case DeriveError():
            return error.message
        case RecursionError():
            return Message("recursion-limit")
    return Message("undefined-subterm")
