"""The verdict on one step: confirmed by the kernel, or refuted by a counterexample."""

from __future__ import annotations

from derive.checking.attempt import ProofAttempt, ProofSummary, generate_attempts
from derive.checking.cache import cache_verdicts
from derive.checking.confirmation import CONTRADICTION_REASON, NO_MODEL_REASON, confirm_claim
from derive.checking.result import Result, Verdict
from derive.counterexamples import Counterexample, check_in_model, find_counterexample, find_model
from derive.counterexamples.construction.plan import is_equation
from derive.errors import DeriveError
from derive.evaluation.errors import isolate_budget
from derive.kernel.expansion import prove_by_expansion
from derive.messages import Message
from derive.search.oracle import LARGE_BUDGET, MEDIUM_BUDGET
from derive.terms import tree as t
from derive.terms.dependencies import find_ambiguous_dependency, generalize_dependencies
from derive.terms.shapes import Shape, SizeConstraint
from derive.terms.statements import Context, ForAll, Relation, Statement


@cache_verdicts
@isolate_budget
def decide_claim(
    claim: Statement,
    context: Context,
    *,
    cited: tuple[Statement, ...] = (),
    suppositions: tuple[Statement, ...] = (),
    defer_counterexamples: bool = False,
    allow_refutation: bool = True,
    use_large_budget: bool = True,
    counterexamples_first: bool = False,
) -> Result:
    """Return the verdict on `claim` in `context`.

    `cited` are consequences of `context`: the kernel may use them, and models need not be fitted to them.
    `suppositions` are the assumptions that a proof may go on to contradict, which need no model. With
    `defer_counterexamples`, an inequality gets an exhaustive proof search before any counterexample search.
    `counterexamples_first` overrides that, and makes the first counterexample search exhaustive. Without
    `allow_refutation` a false claim is `unknown`. Without `use_large_budget` the proof search is limited to
    `MEDIUM_BUDGET`.
    """
    budget = LARGE_BUDGET if use_large_budget else MEDIUM_BUDGET
    try:
        outcome = _find_proof(
            claim, context, cited, defer_counterexamples, allow_refutation, budget, counterexamples_first
        )
        if isinstance(outcome, Result):
            return outcome
        # A side condition stronger than definedness may exclude the models in which the step fails.
        if (
            allow_refutation
            and not outcome.is_exact
            and (counterexample := find_counterexample(claim, context)) is not None
        ):
            return _report_counterexample(claim, counterexample, None)
        return confirm_claim(claim, context, outcome, suppositions=suppositions)
    except RecursionError:
        return Result(Verdict.UNKNOWN, claim, Message("recursion-limit"))
    except DeriveError as error:
        return Result(Verdict.UNKNOWN, claim, error.message)


def _find_proof(
    claim: Statement,
    context: Context,
    cited: tuple[Statement, ...],
    defer_counterexamples: bool,
    allow_refutation: bool,
    budget: int,
    counterexamples_first: bool,
) -> ProofSummary | Result:
    """Return a proof that the kernel accepts, or the `refuted` or `unknown` result."""
    full_context = context.with_assumptions(*cited)
    if (notes := prove_by_expansion(claim, full_context)) is not None:
        return ProofSummary(notes=notes, is_expansion=True)
    if ambiguity := find_ambiguous_dependency(claim, context.assumptions):
        return _prove_for_any_dependency(claim, context) or Result(Verdict.UNKNOWN, claim, ambiguity)
    for attempt, exhaustive in generate_attempts(claim, full_context, budget):
        if attempt.try_prove(exhaustive):
            return attempt.get_proof()
        if attempt.is_abstracted or attempt.context is not full_context:
            continue
        if attempt.shape_mismatch is not None:
            return _report_shape_mismatch(attempt, attempt.shape_mismatch)
        if attempt.unsatisfiable_condition is not None:
            return _report_undefined(attempt)
        is_last = exhaustive and attempt.budget == budget
        if is_last and (other := attempt.retry_with_toggled_expansion()) is not None:
            return other.get_proof()
        # Sample a few models before any exhaustive search, and many before the longest: a counterexample avoids it.
        # The inequalities of a written proof are mostly true, so sampling models for them is mostly wasted.
        defer_models = defer_counterexamples and not (exhaustive or counterexamples_first or is_equation(claim))
        if (allow_refutation and not defer_models) or (exhaustive and not is_last):
            if (counterexample := find_counterexample(claim, context, exhaustive or counterexamples_first)) is not None:
                if not allow_refutation:
                    break
                return _report_counterexample(claim, counterexample, attempt.compute_difference())
    if (
        allow_refutation
        and context.assumptions
        and find_model(context) is None
        and ProofAttempt(claim, context).is_contradictory()
    ):
        return Result(Verdict.UNKNOWN, claim, CONTRADICTION_REASON)
    reason = attempt.failure_reason or (Message("undecided") if allow_refutation else Message("no-proof"))
    return Result(Verdict.UNKNOWN, claim, reason, difference=attempt.compute_difference())


def _prove_for_any_dependency(claim: Statement, context: Context) -> ProofSummary | None:
    """Return a proof of `claim` that holds however its ambiguous symbols vary, or None."""
    if (statements := generalize_dependencies(claim, context.assumptions)) is None:
        return None
    general_claim, *assumptions = statements
    attempt = ProofAttempt(general_claim, Context(tuple(assumptions)), MEDIUM_BUDGET)
    if attempt.needs or not attempt.try_prove(exhaustive=True):
        return None
    proof, originals = attempt.get_proof(), dict(zip(assumptions, context.assumptions, strict=True))
    return proof._replace(used=tuple(originals[assumption] for assumption in proof.used))


def _report_counterexample(claim: Statement, counterexample: Counterexample, difference: t.Term | None) -> Result:
    return Result(
        Verdict.REFUTED,
        claim,
        Message("counterexample-found") if counterexample.description.values else Message("false-claim"),
        counterexample=counterexample.description.values,
        values=counterexample.description.sides,
        witness=counterexample.description.equations,
        sides=counterexample.description.side_values,
        difference=difference,
    )


def _report_shape_mismatch(attempt: ProofAttempt, constraint: SizeConstraint) -> Result:
    claim, node = attempt.claim, constraint.node
    shapes = f"{_describe_shape(constraint.shapes[0])} against {_describe_shape(constraint.shapes[1])}"
    reason = Message("shape-mismatch", term=node, shapes=shapes)
    if isinstance(node, Relation) and node.sign not in ("=", "!=") and t.ONE in constraint.sizes:
        return Result(Verdict.UNKNOWN, claim, Message("unordered-shapes", mismatch=reason))
    equal: Statement = Relation("=", *constraint.sizes)
    is_closed = set(equal.free_symbols()) <= set(claim.free_symbols())
    counterexample = find_counterexample(equal, attempt.context) if is_closed else None
    if counterexample is None or _may_shapes_match(constraint, counterexample):
        return Result(Verdict.UNKNOWN, claim, Message("possible-shape-mismatch", term=node, shapes=shapes))
    return Result(
        Verdict.REFUTED,
        claim,
        reason,
        counterexample=counterexample.description.values,
        witness=counterexample.description.equations,
    )


def _may_shapes_match(constraint: SizeConstraint, counterexample: Counterexample) -> bool:
    """Return whether the shapes may match: a leading 0 may be a matrix, and a 1 by 1 factor is a scalar."""
    if any(isinstance(part, t.Mul) and part.factors[0] == t.ZERO for part in constraint.node.walk()):
        return True
    shapes = constraint.shapes if isinstance(constraint.node, t.Mul) else ()
    return any(
        all(check_in_model(Relation("=", size, t.ONE), counterexample.model) for size in shape) for shape in shapes
    )


def _report_undefined(attempt: ProofAttempt) -> Result:
    """Return the result for a side condition that always fails, which refutes the claim if the context has a model."""
    is_certain = not any(
        isinstance(part, t.BigOperator | t.IntervalOperator | t.Derivative | ForAll) or getattr(part, "given", ())
        for part in attempt.claim.walk()
    )
    if find_model(attempt.context) is None:
        return Result(
            Verdict.UNKNOWN, attempt.claim, CONTRADICTION_REASON if attempt.is_contradictory() else NO_MODEL_REASON
        )
    return Result(Verdict.REFUTED if is_certain else Verdict.UNKNOWN, attempt.claim, attempt.failure_reason)


def _describe_shape(shape: Shape) -> str:
    return (
        "a scalar"
        if shape == (t.ONE, t.ONE)
        else "$I$"
        if shape[0] == t.Symbol("?")
        else f"${shape[0]}$ by ${shape[1]}$"
    )
