"""The search for a model of a context, or for one in which a claim is false. It is deterministic and has a budget."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import lru_cache
from itertools import islice, permutations
from typing import Generic, ParamSpec

from flint import fmpq

from derive import limits
from derive.counterexamples.construction import profiles as sampling
from derive.counterexamples.construction.cells import ModelSignature
from derive.counterexamples.construction.plan import get_plan, is_equation
from derive.counterexamples.construction.profiles import SamplingProfile
from derive.counterexamples.construction.repair import satisfy_statements
from derive.counterexamples.construction.sampled_model import SampledModel
from derive.counterexamples.counterexample import Counterexample
from derive.evaluation.errors import EvaluationError, NestedBudget, consume_budget, get_remaining_budget, isolate_budget
from derive.evaluation.numbers.forms import to_rational
from derive.evaluation.scope import EvaluationScope, Model
from derive.evaluation.statements import evaluate_statement, find_size_equations, is_true
from derive.terms import tree as t
from derive.terms.statements import (
    NEGATED_SIGNS,
    Context,
    Property,
    Relation,
    Statement,
    quantify_over,
    split_quantifier,
)

P = ParamSpec("P")

_QUICK_ATTEMPTS, _QUICK_BUDGET = 3, 6_000
_MAX_ATTEMPTS, _ATTEMPT_COST = 48, 60
_INITIAL_WITNESS_ATTEMPTS, _WITNESS_ATTEMPTS = 8, 32
_INITIAL_WITNESS_BUDGET = 3_000  # a degenerate model may be much cheaper than a generic one
_SAMPLE_BUDGET = 5_000
_COST_PER_MEMBER = 1_000
_LARGE_COUNTS = (8, 30, 150, 1_000, 20_000)


class _CachedSearch(Generic[P]):
    """A memoized search for a sample. Evaluation draws further cells of a sample, so each caller gets a copy."""

    def __init__(self, search: Callable[P, SampledModel | None]) -> None:
        cached = lru_cache(maxsize=1024)(isolate_budget(search))
        self._search: Callable[..., SampledModel | None] = cached
        self.cache_clear = cached.cache_clear

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> SampledModel | None:
        if (cached := self._search(*args, **kwargs)) is None:
            return None
        model = copy(cached)
        vars(model).update({name: value.copy() for name, value in vars(cached).items() if type(value) is dict})
        return model


@isolate_budget
def check_in_model(statement: Statement, model: Model, max_operations: int = limits.MODEL_BUDGET) -> bool | None:
    """Return whether `statement` is true in `model`, or None if it is undefined or undecided there."""
    with NestedBudget(max_operations):
        try:
            return is_true(statement, EvaluationScope.from_model(model))
        except EvaluationError:
            return None


@_CachedSearch
def find_model(context: Context) -> SampledModel | None:
    """Return a model in which all assumptions of `context` are true."""

    budget = limits.MODEL_SEARCH_BUDGET

    def find_witness(attempts: int, attempt_budget: int) -> SampledModel | None:
        profiles = islice(sampling.generate_witness_profiles(), attempts)
        scopes = _generate_satisfying_scopes(context.assumptions, None, profiles, attempt_budget)
        return next(map(SampledModel.from_scope, scopes), None)

    with NestedBudget(3 * budget):
        model = find_witness(_INITIAL_WITNESS_ATTEMPTS, _INITIAL_WITNESS_BUDGET)
        model = model or find_witness(_WITNESS_ATTEMPTS, budget // 2)
    if model or (size := _get_stated_size(context)) <= _LARGE_COUNTS[0]:
        return model
    budget = min(size * _COST_PER_MEMBER, limits.MODEL_BUDGET)  # each assumption on a family is evaluated per member
    with NestedBudget(2 * budget):
        return find_witness(2, budget)


def _get_stated_size(context: Context) -> int:
    """Return the largest integer to which an assumption of `context` compares a count, as in n = 400, or 0."""
    relations = [assumption for assumption in context.assumptions if isinstance(assumption, Relation)]
    pairs = [pair for relation in relations for pair in permutations((relation.left, relation.right))]
    counts = [other for side, other in pairs if isinstance(side, t.Symbol) and side.kind is t.Kind.COUNT]
    return max((int(count.value) for count in counts if isinstance(count, t.Number)), default=0)


def generate_models(context: Context, claim: Statement, seed: int, attempts: int) -> Iterator[Model]:
    """Yield varied models of `context`, including degenerate ones, in which the shapes in `claim` are compatible."""
    numbers, first_seed = _collect_literals(claim), seed * attempts
    profiles = (sampling.get_random_profile(index, numbers) for index in range(first_seed, first_seed + attempts))
    budget = min(_SAMPLE_BUDGET, limits.MODEL_SEARCH_BUDGET // 2)
    for scope in _generate_satisfying_scopes(
        (*context.assumptions, *find_size_equations(claim)), claim, profiles, budget, first_seed
    ):
        yield scope.shared.model


def find_counterexample(claim: Statement, context: Context, thorough: bool = True) -> Counterexample | None:
    """Return a model of `context` in which `claim` is defined and false, or None."""
    model = _search_quick(claim, context) or (_search_thorough(claim, context) if thorough else None)
    return None if model is None else Counterexample(claim, (*context.assumptions, *find_size_equations(claim)), model)


@lru_cache(maxsize=1024)
@isolate_budget
def may_fail(condition: Statement, context: Context) -> bool:
    """Return whether a quick search refutes the side condition `condition`. Most fail where a value is zero."""
    negation = _negate_claim(condition)
    boundary_model = negation is not None and _find_refuting_model(
        condition, context, (negation,), sampling.MINIMAL_PROFILES, _QUICK_BUDGET // 2
    )
    return bool(boundary_model or _search_quick(condition, context))


@_CachedSearch
def _search_quick(claim: Statement, context: Context) -> SampledModel | None:
    attempts = _QUICK_ATTEMPTS * (1 if is_equation(claim) else 3)  # a false equation is false almost everywhere
    return _find_refuting_model(claim, context, (), _list_profiles(claim, attempts), _QUICK_BUDGET)


@_CachedSearch
def _search_thorough(claim: Statement, context: Context) -> SampledModel | None:
    if find_model(context) is None:
        return None
    results = (
        _find_refuting_model(claim, context, *search_round)
        for search_round in _generate_search_rounds(claim, limits.MODEL_SEARCH_BUDGET)
    )
    return next(filter(None, results), None)


def _find_refuting_model(
    claim: Statement,
    context: Context,
    extra_assumptions: tuple[Statement, ...],
    profiles: Iterable[SamplingProfile],
    budget: int,
) -> SampledModel | None:
    try:
        assumptions = (*context.assumptions, *find_size_equations(claim))
    except EvaluationError:
        return None
    with NestedBudget(budget):
        for scope in _generate_satisfying_scopes((*assumptions, *extra_assumptions), claim, profiles, budget // 2):
            with NestedBudget(max(_QUICK_BUDGET, budget * 2 // 3)), suppress(EvaluationError):
                if not evaluate_statement(claim, scope):
                    return SampledModel.from_scope(scope)
    return None


def _generate_search_rounds(
    claim: Statement, budget: int
) -> Iterator[tuple[tuple[Statement, ...], Iterable[SamplingProfile], int]]:
    """Yield the extra assumptions, the profiles and the budget of each round of the thorough search."""
    yield (), _list_profiles(claim, _MAX_ATTEMPTS), budget
    if any(isinstance(part, t.Pow) and part.exponent.free_symbols() for part in claim.walk()):
        yield (), sampling.POWER_PROFILES, budget // 4
    if (negation := _negate_claim(claim)) is None or not isinstance(split_quantifier(claim)[1], Relation):
        return
    # An inequality may fail only on a small set, which solving for its negation or a longer search can find.
    yield (negation,), _list_profiles(claim, 8), budget // 2
    yield (), sampling.generate_inequality_profiles(_collect_literals(claim)), budget
    if not any(symbol.ranges or symbol.shape or symbol.random for symbol in claim.free_symbols()):
        yield (), [SamplingProfile(sampling.POSITIVE, (count,)) for count in _LARGE_COUNTS], 8 * budget


def _negate_claim(claim: Statement) -> Statement | None:
    """Return a solvable statement that contradicts `claim`, or None. A false equation fails without solving."""
    ranges, body = split_quantifier(claim)
    if isinstance(body, Property) and body.name == "invertible":
        body = Relation("!=", t.Det(body.subject), t.ZERO)
    if not isinstance(body, Relation) or body.sign == "=" or not claim.free_symbols():
        return None
    return quantify_over(Relation(NEGATED_SIGNS[body.sign], body.left, body.right), ranges)


def _list_profiles(claim: Statement, attempts: int) -> Iterable[SamplingProfile]:
    return islice(
        sampling.generate_refutation_profiles(lambda: _collect_literals(claim)), attempts if claim.free_symbols() else 1
    )


def _collect_literals(claim: Statement) -> list[fmpq]:
    """Return the numeric literals of `claim`, with powers of literals evaluated."""
    literals = []
    for part in claim.walk():
        match part:
            case t.Pow(t.Number(base), t.Number(int(exponent))) if exponent < 1000 and base < 1000:
                literals.append(base**exponent)
            case t.Number(value) if value not in (0, 1, 2):
                literals.append(value)
    return [to_rational(value) for value in dict.fromkeys(literals)]


def _generate_satisfying_scopes(
    assumptions: tuple[Statement, ...],
    claim: Statement | None,
    profiles: Iterable[SamplingProfile],
    budget: int,
    first_seed: int = 0,
) -> Iterator[EvaluationScope]:
    signature = ModelSignature(assumptions if claim is None else (claim, *assumptions))
    for seed, profile in enumerate(profiles, first_seed):
        if get_remaining_budget() <= 0:
            return
        with NestedBudget(budget):
            try:
                consume_budget(_ATTEMPT_COST)
                plan = get_plan(assumptions, not profile.solve_all)
                scope = satisfy_statements(SampledModel(plan, signature, profile, seed), plan.statements)
            except EvaluationError:
                continue
        if scope is not None:
            yield scope
