"""The verdict on one step of a proof, given what it cites."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from derive.checking.attempt import ProofSummary
from derive.checking.cache import cache_verdicts
from derive.checking.confirmation import confirm_claim
from derive.checking.decision import decide_claim
from derive.checking.logic.goals import ProofContext
from derive.checking.logic.integrability import build_definedness_conditions
from derive.checking.logic.matcher import count_shared_sides
from derive.checking.logic.rules import (
    InferenceRule,
    Statements,
    collect_distributions,
    find_ambiguity,
    is_atomic_conjunction,
    to_context,
    to_rules,
)
from derive.checking.logic.values import make_implicit
from derive.checking.result import Result, Verdict
from derive.counterexamples import find_counterexample
from derive.dsl.theorem import Citation, ProofStep
from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.logic import COMPOUND_TYPES, Exists
from derive.terms.statements import Context, Independent, Statement

# Returns the requirements and rules of a citation. Raises if its source is unproved or its values are invalid.
CitationResolver = Callable[[Citation], tuple[Statements, list[InferenceRule]]]


class StepResult(NamedTuple):
    result: Result
    context: Context  # the hypotheses and the cited facts
    citation_errors: tuple[Message, ...] = ()  # these fail the theorem, even if the step is proved


def check_step(step: ProofStep, proof_context: ProofContext, resolve_citation: CitationResolver) -> StepResult:
    """Return the result of `step`. The earlier lines in `proof_context` serve only to prove premises of citations."""
    cited_context, rejections = _apply_citations(step, proof_context, resolve_citation)
    step_result = None if rejections else _decide_step(step, cited_context, rejections)
    if step_result and not (isinstance(step.claim, COMPOUND_TYPES) and step_result.result.verdict is Verdict.UNKNOWN):
        return step_result
    # A citation may fail only for lack of the definedness conditions of the step.
    if needs := _find_definedness_needs(step.claim, step.hypotheses) or (
        _find_definedness_needs(step.claim, ()) if rejections else ()
    ):
        extended_step = replace(step, hypotheses=(*step.hypotheses, *needs))
        extended_context, new_rejections = _apply_citations(extended_step, proof_context, resolve_citation)
        retried = (
            _decide_step(extended_step, extended_context, new_rejections)
            if step_result or len(new_rejections) < len(rejections)
            else None
        )
        if retried and retried.result.verdict is Verdict.PROVED:
            proof = ProofSummary(needs=needs, used=retried.result.used, notes=retried.result.notes)
            return retried._replace(
                result=confirm_claim(step.claim, _get_model_context(extended_step, extended_context), proof)
            )
    return step_result or _decide_step(step, cited_context, rejections)


@cache_verdicts
def refute_statement(statement: Statement, hypotheses: Statements) -> Result | None:
    """Return the refutation of a consequence of `statement` in a model of `hypotheses`, or None."""
    if find_ambiguity(statement, hypotheses):
        return None
    for premises, conclusion in to_rules(statement, hypotheses):
        context = to_context(premises)
        with suppress(DeriveError):
            if all(map(is_atomic_conjunction, (*premises, conclusion))) and find_counterexample(conclusion, context):
                result = decide_claim(conclusion, context)
                if result.verdict is Verdict.REFUTED:
                    return result
    return None


def _decide_step(step: ProofStep, proof_context: ProofContext, rejections: dict[Citation, Message]) -> StepResult:
    claim, hypotheses = step.claim, step.hypotheses
    citation_errors = tuple(rejections[citation] for citation in step.citations if citation in rejections)
    context, is_exact = to_context((*hypotheses, *proof_context.cited)), all(map(is_atomic_conjunction, hypotheses))
    model_context = _get_model_context(step, proof_context)
    # Under a supposition, a cited fact may be the very contradiction that the proof aims at.
    suppositions = to_context((*step.suppositions, *proof_context.cited)).assumptions if step.suppositions else ()
    # `decide_claim` runs the dependency analysis itself, but does not see the compound hypotheses.
    if (claim in proof_context.cited or not is_exact) and (ambiguity := find_ambiguity(claim, hypotheses)):
        result = Result(Verdict.UNKNOWN, claim, ambiguity)
    elif claim in proof_context.cited:
        result = replace(_confirm_consequence(claim, model_context, suppositions), used=(claim,))
    elif not isinstance(claim, (*COMPOUND_TYPES, Independent)):
        cited = context.assumptions[len(model_context.assumptions) :]
        result = decide_claim(
            claim,
            model_context,
            cited=cited,
            suppositions=suppositions,
            defer_counterexamples=True,
            counterexamples_first=step.expect_false,
        )
    elif gap := proof_context.find_gap(make_implicit(claim), hypotheses):
        result = refute_statement(claim, hypotheses) or Result(Verdict.UNKNOWN, claim, gap)
    else:
        result = replace(_confirm_consequence(claim, model_context, suppositions), used=())
    if result.verdict is Verdict.REFUTED and not is_exact:  # the counterexample may break a hypothesis
        reason = Message("uninstantiated-hypothesis")
        result = Result(Verdict.UNKNOWN, claim, reason, difference=result.difference)
    if result.verdict is Verdict.UNKNOWN and citation_errors and not result.fault:
        others = "".join(f"; {error}" for error in citation_errors[1:])
        result = replace(result, reason=Message("citation-errors", cause=citation_errors[0], others=others))
    return StepResult(result, context, citation_errors)


def _get_model_context(step: ProofStep, proof_context: ProofContext) -> Context:
    """Return the hypotheses, so that models test the cited facts. Add those facts if a hypothesis is compound."""
    is_exact = all(map(is_atomic_conjunction, step.hypotheses))
    return to_context(step.hypotheses if is_exact else (*step.hypotheses, *proof_context.cited))


def _apply_citations(
    step: ProofStep, proof_context: ProofContext, resolve_citation: CitationResolver
) -> tuple[ProofContext, dict[Citation, Message]]:
    """Return `proof_context` with the citations of `step`, and the reason for each rejected citation."""
    rejections = {}
    for citation in step.all_citations:
        try:
            proof_context = _apply_citation(step, proof_context, *resolve_citation(citation))
        except DeriveError as error:
            rejections[citation] = Message("invalid-citation", label=citation.source.label, cause=error.message)
    return proof_context, rejections


def _apply_citation(
    step: ProofStep, proof_context: ProofContext, required: Statements, rules: list[InferenceRule]
) -> ProofContext:
    """Return `proof_context` with `rules`. Each conclusion whose premises hold at `step` becomes a cited fact."""
    hypotheses = step.hypotheses
    for assumption in required:
        if gap := proof_context.find_gap(make_implicit(assumption), hypotheses):
            raise DeriveError(Message("cited-assumption-unmet", gap=gap))
    goals = [rule.conclusion for rule in to_rules(step.claim)]
    usable, conclusions = [], []
    for premises, conclusion in rules:
        # A premise that no line states is worth a search only if the conclusion shares a side with a goal.
        if any(count_shared_sides(conclusion, goal) for goal in goals):
            premises = tuple(map(make_implicit, premises))
        if collect_distributions(hypotheses):
            premises += tuple(map(make_implicit, build_definedness_conditions(conclusion)))
        usable.append(InferenceRule((*hypotheses, *premises), conclusion))
        if not any(proof_context.find_gap(premise, hypotheses) for premise in premises):
            conclusions.append(conclusion)
    return replace(proof_context.with_rules(usable), cited=(*proof_context.cited, *conclusions))


@cache_verdicts
def _confirm_consequence(claim: Statement, context: Context, suppositions: Statements) -> Result:
    """Return the verdict on a claim that follows from `context` by logic alone."""
    return confirm_claim(claim, context, suppositions=suppositions)


def _find_definedness_needs(claim: Statement, hypotheses: Statements) -> Statements:
    relations = [rule.conclusion for rule in to_rules(claim) if not isinstance(rule.conclusion, Exists)]
    sides = [side for relation in relations for side in build_definedness_conditions(relation)]
    results = [decide_claim(side, to_context(hypotheses), allow_refutation=False) for side in sides]
    return tuple(dict.fromkeys(need for result in results for need in result.conditions))
