"""Find evidence that a failing step is an error, and does not depend on an unstated assumption."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from derive.checking.decision import decide_claim
from derive.checking.result import Result, Verdict
from derive.counterexamples import check_in_model
from derive.documents.lint.edits import FACTOR, INDEX, NAME, SIGN, TRANSPOSE, Edit, generate_edits
from derive.documents.model import (
    ChainRole,
    compose_equations,
    get_relation,
    get_sides,
    is_equation,
    require_relation,
    with_sides,
)
from derive.documents.premises.index import format_locations
from derive.documents.premises.numeric_tests import holds_numerically
from derive.documents.premises.selector import CandidateGoal
from derive.documents.steps.discretization import discretize_claim
from derive.documents.steps.step_checker import StepChecker, find_cached_counterexample
from derive.documents.subterms import (
    collect_subterms,
    find_single_use_symbols,
    get_value_symbols,
    has_derivatives,
    has_moments,
    has_shape_mismatch,
    is_identity,
    is_name,
)
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import Statement

_MAX_CANDIDATES = 2  # candidate goals for which edits are tried
_MAX_NUMERIC_EDITS, _MAX_MODEL_EDITS = 300, 60  # per side
_MAX_PROVED_EDITS = 3  # edits that pass the numeric test and are sent to the kernel
_ARBITRARY_CONSTANT = re.compile(r"C|.*(?:[Cc]onst|cst).*")
_BIG_O = re.compile(r"(?:\\math\w+\{)?[Oo]\}?(?:_\{?[pP]\}?)?")

ClaimPredicate = Callable[[Statement], bool | None]


class Diagnostic(NamedTuple):
    reason: Message
    candidate: CandidateGoal  # under which the step fails
    fix: Statement | None = None
    affects_next_step: bool = False  # the next step starts from the erroneous side, and is not flagged
    is_isolated: bool = False
    kind: str = ""  # of the edit


def diagnose_step(checker: StepChecker, next_checker: StepChecker | None, is_first_step: bool) -> Diagnostic | None:
    """Return evidence that the step of `checker` is an error, or None.

    An inequality is skipped: it often depends on an unstated range, and many edits make it true.
    """
    if checker.passes_numeric_test or not is_equation(checker.claim) or _has_informal_notation(checker.claim):
        return None
    if _has_observed_event(checker) or not (near_misses := _find_near_misses(checker, is_first_step)):
        return None
    fixed = next(filter(None, (_find_fix(checker, *near_miss, is_first_step) for near_miss in near_misses)), None)
    may_be_isolated = (fixed or not _count_unmatched_symbols(near_misses[0][0])) and (
        not is_first_step or is_identity(checker.relation)
    )
    if next_checker and may_be_isolated and _is_isolated_error(checker, next_checker, fixed is not None):
        candidate, fix = fixed[1:3] if fixed else (near_misses[0][0], None)
        return Diagnostic(Message("isolated-error"), candidate, fix, True, True)
    return fixed


def holds_only_in_special_case(checker: StepChecker) -> bool:
    """Whether a step that holds in the document's special case is one edit away from holding in general."""
    if checker.has_zero_sides:  # for example, if a matrix was wrongly inferred to be square
        return any(_find_fix(checker, *near_miss, False) for near_miss in _find_near_misses(checker, False))
    if not (checker.is_special_case and is_equation(checker.claim)):
        return False
    general, candidate = checker.without_premises(), CandidateGoal(checker.claim)
    if _count_unmatched_symbols(candidate) or not is_identity(checker.relation):
        return False
    predicate = partial(holds_numerically, evaluator=checker.evaluator)
    diagnostic = (
        None if predicate(checker.claim) else _find_fix(general, candidate, predicate, _MAX_NUMERIC_EDITS, False)
    )
    return diagnostic is not None and diagnostic.kind not in (NAME, INDEX, TRANSPOSE)


def build_suspect_result(checker: StepChecker, diagnostic: Diagnostic) -> Result | None:
    """Return the `suspect` result for `diagnostic`, or None if no counterexample is found."""
    reason = diagnostic.reason
    confirmation = None if diagnostic.fix is None else checker.with_claim(diagnostic.fix).confirmation
    premises = diagnostic.candidate.premises
    if locations := format_locations(item for item in premises if not confirmation or item.need in confirmation.needs):
        reason = Message("conflicts-with-premises", locations=" and ".join(locations), cause=reason)
    claim, context = checker.build_goal(diagnostic.candidate)
    finite = None if diagnostic.fix is None else discretize_claim(claim)
    if (
        has_shape_mismatch(claim)
        or find_cached_counterexample(claim, context)
        or (diagnostic.fix is not None and finite is None)
    ):
        result = decide_claim(claim, context, use_large_budget=False)
        if result.verdict is Verdict.REFUTED:
            reason = (
                reason if result.values else Message("suspect-with-refutation", refutation=result.reason, cause=reason)
            )
            return replace(result, verdict=Verdict.SUSPECT, claim=checker.claim, reason=reason)
    if finite is not None:
        result = decide_claim(finite, context, use_large_budget=False)
        if result.verdict is Verdict.REFUTED:
            reason = Message("discretized-counterexample", cause=reason)
            return replace(result, verdict=Verdict.SUSPECT, claim=checker.claim, reason=reason, difference=None)
    return None


def _has_informal_notation(claim: Statement) -> bool:
    """Whether `claim` has a differential, an O(h) or a constant of integration, none of which is a fixed value."""
    products = (part.factors for part in collect_subterms(claim) if isinstance(part, t.Mul))
    factors = [factor.name for product in products for factor in product[:-1] if isinstance(factor, t.Symbol)]
    terms = [term for part in collect_subterms(claim) if isinstance(part, t.Add) for term in part.terms]
    has_arbitrary_constant = any(
        isinstance(term, t.Symbol) and _ARBITRARY_CONSTANT.fullmatch(term.name) and not term.shape for term in terms
    )
    has_big_o = any(_BIG_O.fullmatch(symbol.name) for symbol in claim.free_symbols())
    has_differential = r"\mathrm{d}" in factors or r"\partial" in factors or factors.count("d") > 1
    return has_arbitrary_constant or has_big_o or has_differential


def _has_observed_event(checker: StepChecker) -> bool:
    """Whether the step has P(X = k) after a line such as X = 6, which reports an outcome and not a distribution."""
    events = [part.event for part in collect_subterms(checker.claim) if isinstance(part, t.Probability)]
    symbols = {symbol for event in events for symbol in event.free_symbols() if symbol.random}
    premises = checker.full_candidate.premises if symbols else []
    equations = [get_sides(premise.statement) for premise in premises if is_equation(premise.statement)]
    return any(left in symbols and not right.free_symbols() for left, right in equations)


def _find_near_misses(checker: StepChecker, is_first_step: bool) -> list[tuple[CandidateGoal, ClaimPredicate, int]]:
    """Return the failing candidates whose sides have nearly the same symbols, each with a test and an edit limit."""
    near_misses = [failure for failure in checker.failures if _is_near_miss(checker, failure[0], is_first_step)]
    near_misses.sort(key=lambda failure: _count_unmatched_symbols(failure[0]))
    # Among the others, prefer those with more premises than the first.
    near_misses[1:] = sorted(near_misses[1:], key=lambda miss: len(miss[0].premises) <= len(near_misses[0][0].premises))
    tests: list[tuple[CandidateGoal, ClaimPredicate, int]] = [
        (candidate, partial(holds_numerically, evaluator=evaluator), _MAX_NUMERIC_EDITS)
        for candidate, evaluator in near_misses[:_MAX_CANDIDATES]
    ]
    for candidate in checker.untestable_candidates[::-1]:
        if _is_near_miss(checker, candidate, is_first_step) and (
            refutation := find_cached_counterexample(*checker.build_goal(candidate))
        ):
            return [*tests, (candidate, partial(check_in_model, model=refutation.model), _MAX_MODEL_EDITS)]
    return tests


def _is_near_miss(checker: StepChecker, candidate: CandidateGoal, is_first_step: bool) -> bool:
    if not is_first_step:
        return _count_unmatched_symbols(candidate) <= 2
    premises, chain = candidate.premises, checker.chain
    if any(premise.block != chain.block and premise not in checker.selector.cited for premise in premises):
        return False
    may_redefine = any(map(is_name, get_sides(checker.claim)))
    if may_redefine and not (chain.is_deduced or chain.is_consequence or chain.role is ChainRole.CONCLUSION):
        return False
    return _count_unmatched_symbols(candidate) <= bool(premises)


def _count_unmatched_symbols(candidate: CandidateGoal) -> int:
    """Return the number of symbols that occur on only one side of `candidate`, or only in its assumptions."""
    relation = require_relation(candidate.claim)
    assumed = frozenset().union(*map(get_value_symbols, candidate.assumed))
    if not (get_value_symbols(relation.left) and get_value_symbols(relation.right)) and not assumed:
        return 0  # a sum that is claimed to cancel
    return len(_get_one_sided_symbols(candidate)) + len(assumed - get_value_symbols(relation)) // 2


def _get_one_sided_symbols(candidate: CandidateGoal) -> frozenset[t.Symbol]:
    left, right = map(get_value_symbols, get_sides(candidate.claim))
    return (left ^ right).difference(*map(get_value_symbols, candidate.assumed))


def _find_fix(
    checker: StepChecker, candidate: CandidateGoal, predicate: ClaimPredicate, max_edits: int, is_first_step: bool
) -> Diagnostic | None:
    def rank_fix(fix: tuple[Edit, Statement, bool]) -> tuple[bool, bool, int]:
        edit, claim, is_left = fix
        return is_left and checker.is_left_confirmed, edit.kind == NAME, len(collect_subterms(claim)) + 2 * is_left

    def filter_fixes(side_edits: Iterable[tuple[Edit, bool]]) -> Iterator[tuple[Edit, Statement, bool]]:
        left, right = get_sides(checker.claim)
        for edit, is_left in side_edits:
            sides = (edit.apply_to(left), right) if is_left else (left, edit.apply_to(right))
            if predicate(preprocess(candidate.rewrite_statement(claim := with_sides(checker.claim, *sides), []))):
                yield edit, claim, is_left

    preprocess = checker.abstract_derivatives if has_derivatives(candidate.claim) else lambda claim: claim
    accepts_edit = _build_edit_filter(checker, candidate, is_first_step)
    side_edits = list(_generate_claim_edits(checker.claim, candidate, max_edits))
    passing = filter_fixes(entry for entry in side_edits if accepts_edit(*entry))
    if not (fixes := [fix for fix in passing if _is_plausible_fix(checker, *fix[:2], candidate, is_first_step)]):
        return None
    if any(_is_trivial(claim) for _, claim, _ in filter_fixes(side_edits)) and not has_shape_mismatch(checker.claim):
        return None  # an edit makes the sides identical, so the difference is what the step asserts
    for edit, claim, is_left in sorted(fixes, key=rank_fix)[:_MAX_PROVED_EDITS]:
        if checker.with_claim(claim).confirmation:
            reason = Message("provable-after-edit", kind=edit.kind)
            return Diagnostic(reason, candidate, claim, not is_left, kind=edit.kind)
    return None


def _generate_claim_edits(claim: Statement, candidate: CandidateGoal, max_edits: int) -> Iterator[tuple[Edit, bool]]:
    """Yield up to `max_edits` edits of each side of `claim`, each with whether it applies to the left side."""
    written, expanded = require_relation(claim), require_relation(candidate.claim)
    # A symbol that occurs once in the step cannot cancel, so an edit must remove it or match it.
    unmatched = {
        symbol
        for symbol in _get_one_sided_symbols(candidate) & find_single_use_symbols(expanded)
        if symbol.kind is not t.Kind.COUNT
    }
    if has_moments(expanded) or has_derivatives(expanded) or candidate.assumed:
        # A value may vanish without cancelling: var(X + c) does not depend on c.
        unmatched = {symbol for symbol in unmatched if symbol.kind is t.Kind.FUNCTION}

    def may_help(edit: Edit) -> bool:
        return not unmatched or (
            edit.kind in (NAME, INDEX) and unmatched <= get_value_symbols(edit.old) | get_value_symbols(edit.new)
        )

    if any(symbol.kind is t.Kind.FUNCTION for symbol in unmatched):
        return
    for side, other, is_left in ((written.right, expanded.left, False), (written.left, expanded.right, True)):
        yield from ((edit, is_left) for edit in islice(filter(may_help, generate_edits(side, other)), max_edits))


def _build_edit_filter(
    checker: StepChecker, candidate: CandidateGoal, is_first_step: bool
) -> Callable[[Edit, bool], bool]:
    """Return a predicate for the plausibility conditions that can be tested before an edit is applied."""
    is_definition = is_first_step and is_name(checker.relation.left)
    # A premise may give a one-sided symbol the value 1.
    has_value = any(map(checker.selector.premise_index.find_definitions, _get_one_sided_symbols(candidate)))
    are_names_fixed = has_value or bool(candidate.assumed and not checker.chain.is_consequence)
    has_unmatched = is_first_step and _count_unmatched_symbols(candidate) > 0

    def accepts_edit(edit: Edit, is_left: bool) -> bool:
        if edit.kind in (NAME, INDEX) and (are_names_fixed or (has_unmatched and not _is_bound_index(edit.old))):
            return False
        return not (is_left and is_definition)

    return accepts_edit


def _is_plausible_fix(
    checker: StepChecker, edit: Edit, fix: Statement, candidate: CandidateGoal, is_first_step: bool
) -> bool:
    """Whether `edit`, which gives the true claim `fix`, is more likely to correct an error than the intent."""
    if checker.are_sides_zero(candidate.with_claim(fix), checker.evaluator):
        return False  # the edit only cancels one side to match another that was misparsed as 0
    is_entire_side = any(edit.old is side for side in get_sides(checker.claim))
    if edit.kind in (FACTOR, SIGN, NAME) and is_entire_side and _is_set_to_zero(checker):
        return False
    if is_first_step and checker.chain.role is not ChainRole.CONCLUSION and not checker.chain.is_deduced:
        if checker.selector.premise_index.find_by_statement(fix):
            return False  # the second of two similar equations
    if edit.kind in (NAME, INDEX):
        is_closer = not is_first_step and not _count_unmatched_symbols(candidate.with_claim(fix))
        return is_closer or not _count_unmatched_symbols(candidate) or _is_bound_index(edit.old)
    if edit.kind == SIGN and any(symbol.random for symbol in edit.old.free_symbols()):
        # The distribution may be symmetric.
        return not any(isinstance(part, t.Probability) for part in collect_subterms(fix))
    if edit.kind == TRANSPOSE:
        return has_shape_mismatch(candidate.claim) or not checker.chain.may_be_symmetric or _is_off_diagonal(edit.old)
    return True


def _is_off_diagonal(term: t.Term) -> bool:
    """Whether `term` contains a block such as A_{12}, which need not be symmetric if A is."""
    return any(re.search(r"_\{(\w)(?!\1)\w\}", symbol.name) for symbol in term.free_symbols())


def _is_bound_index(term: t.Term) -> bool:
    return isinstance(term, t.Symbol) and term.kind is t.Kind.INTEGER


def _is_set_to_zero(checker: StepChecker) -> bool:
    """Whether the chain starts or ends at 0. In 0 = -2S = S, the factor is dropped intentionally."""
    outer_relations = (get_relation(checker.chain.steps[index].claim) for index in (0, -1))
    return any(relation is not None and t.ZERO in (relation.left, relation.right) for relation in outer_relations)


def _is_isolated_error(checker: StepChecker, next_checker: StepChecker, has_fix: bool) -> bool:
    """Whether the chain holds without the side between the two steps, and that side introduces no symbol."""
    composed = compose_equations(checker.claim, next_checker.claim)
    if composed is None or not get_value_symbols(checker.claim) <= get_value_symbols(composed):
        return False
    step, composed_relation = checker.relation, require_relation(composed)
    if (not has_fix and _collect_uninterpreted_calls(step.left) != _collect_uninterpreted_calls(step.right)) or (
        is_name(composed_relation.left) and is_name(composed_relation.right)
    ):
        return False
    return checker.with_claim(composed).confirmation is not None


def _collect_uninterpreted_calls(side: t.Term) -> set[t.Term]:
    """Return the calls of undefined functions in `side`. A change in them may depend on an unstated assumption."""
    return {
        part for part in collect_subterms(side) if isinstance(part, t.Apply) and isinstance(part.function, t.Symbol)
    }


def _is_trivial(claim: Statement) -> bool:
    """Whether the sides of `claim` are identical apart from brackets."""

    def get_skeleton(side: t.Term) -> list[object]:
        nodes = (part for part in collect_subterms(side) if not isinstance(part, t.Bracket | t.Mul))
        return [part if isinstance(part, t.Symbol | t.Number | t.Member | t.Apply) else type(part) for part in nodes]

    return get_skeleton(require_relation(claim).left) == get_skeleton(require_relation(claim).right)
