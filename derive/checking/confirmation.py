"""The one function that issues `proved` or `conditional`: it finds a model and evaluates the claim in it."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from derive.checking.attempt import ProofAttempt, ProofSummary
from derive.checking.result import Result, Verdict
from derive.counterexamples import Model, check_in_model, find_model
from derive.limits import EXPANSION_MODEL_BUDGET, MAX_EVALUATED_EXPANSION_NODES
from derive.messages import NO_MESSAGE, Message
from derive.printing import format_declaration
from derive.terms.logic import COMPOUND_TYPES, split_conjunctions
from derive.terms.statements import Context, Relation, Statement
from derive.terms.tree import ONE

NO_MODEL_REASON = Message("no-model")
CONTRADICTION_REASON = Message("contradictory-assumptions")
_INTERNAL_ERROR_REASON = Message("internal-inconsistency")


def confirm_claim(
    claim: Statement,
    context: Context,
    proof: ProofSummary | None = None,
    *,
    suppositions: tuple[Statement, ...] = (),
    evaluate: Callable[[Statement], bool | None] | None = None,
) -> Result:
    """Return the verdict on `claim`, which the caller has derived from `context`, or `unknown` if that is vacuous.

    `proof` lists the side conditions and used assumptions; the default is all of `context`. `suppositions` are
    assumptions that need no model, since a proof may go on to contradict them. A caller that has its own model, as
    a worked example does, passes `evaluate`, which returns the truth value of a statement there, or None.
    """
    proof = proof or ProofSummary(used=context.assumptions)
    needs_text = " and ".join(f"${need}$" for need in proof.needs)
    if claim in proof.needs:
        return Result(Verdict.UNKNOWN, claim, Message("circular-side-condition"))
    if evaluate is None:
        full_context = context.with_assumptions(*proof.needs)
        model = find_model(Context(full_context.assumptions))
        if model is None and proof.needs:
            if _is_contradictory(full_context):
                reason = Message("contradictory-side-conditions", conditions=needs_text)
            else:
                reason = Message("no-model-of-side-conditions", conditions=needs_text)
            return Result(Verdict.UNKNOWN, claim, reason)
        if model is None:
            asserted = tuple(assumption for assumption in context.assumptions if assumption not in suppositions)
            if _is_contradictory(Context(asserted)):
                return Result(Verdict.UNKNOWN, claim, CONTRADICTION_REASON)
            # A cited fact is not in `context`, and may depend on any of its assumptions.
            used = proof.used if set(proof.used) <= set(context.assumptions) else context.assumptions
            model = find_model(Context(used))
            if model is None and find_model(Context(tuple(filter(asserted.__contains__, used)))) is None:
                return Result(Verdict.UNKNOWN, claim, NO_MODEL_REASON)
        is_false = model is not None and _is_false(claim, model, proof.is_expansion)
    else:
        is_false = evaluate(claim) is False
    if is_false:
        return Result(Verdict.UNKNOWN, claim, _INTERNAL_ERROR_REASON, fault=True)
    return Result(
        Verdict.CONDITIONAL if proof.needs else Verdict.PROVED,
        claim,
        Message("holds-conditionally", conditions=needs_text) if proof.needs else NO_MESSAGE,
        conditions=proof.needs,
        needs=tuple(map(format_declaration, proof.needs)),
        used=proof.used,
        notes=proof.notes,
    )


def _is_contradictory(context: Context) -> bool:
    return ProofAttempt(Relation("=", ONE, ONE), context).is_contradictory()


def _is_false(statement: Statement, model: Model, is_expansion: bool) -> bool:
    if is_expansion:
        is_small = next(islice(statement.walk(), MAX_EVALUATED_EXPANSION_NODES, None), None) is None
        return is_small and check_in_model(statement, model, EXPANSION_MODEL_BUDGET) is False
    parts = split_conjunctions([statement])
    return any(not isinstance(part, COMPOUND_TYPES) and check_in_model(part, model) is False for part in parts)
