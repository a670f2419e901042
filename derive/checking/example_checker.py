"""The values of a worked example, computed exactly from its data."""

from __future__ import annotations

from functools import partial

from derive.checking.confirmation import confirm_claim
from derive.checking.logic.matcher import is_alpha_equivalent
from derive.checking.logic.rules import is_atomic_conjunction, to_rules
from derive.checking.logic.steps import CitationResolver
from derive.checking.logic.values import ImplicitConditions
from derive.checking.report import CheckedStep, ComputedValue, ItemResult
from derive.checking.result import Result, Verdict
from derive.counterexamples import find_model
from derive.dsl.example import Example, ExampleValue
from derive.dsl.module import format_path
from derive.dsl.theorem import Citation, ProofStep
from derive.errors import DeriveError
from derive.messages import NO_MESSAGE, Message
from derive.terms.logic import And
from derive.terms.statements import Context, Relation, Statement
from derive.terms.substitution import unfold_definition
from derive.terms.tree import Term


def check_example(example: Example, resolve_citation: CitationResolver) -> ItemResult:
    if not _has_model(example):
        return ItemResult(example, Verdict.UNKNOWN, Message("no-distribution-with-moments"))
    steps: dict[ProofStep | ExampleValue, CheckedStep] = {}
    computed_values: dict[ExampleValue, ComputedValue] = {}
    for value in example.values:
        try:
            formula = (
                _find_cited_formula(example, value.term, value.citation, resolve_citation)
                if value.citation
                else unfold_definition(value.term)
            )
            computed_values[value] = ComputedValue(formula, example.evaluate(formula or value.term))
            result = _compare_value(example, value, computed_values[value].value)
        except DeriveError as error:
            result = Result(
                Verdict.UNKNOWN, _build_claim(value, value.expected) if value.expected else None, error.message
            )
        steps[value] = CheckedStep(
            format_path(value.location.file),
            value.location.line,
            result,
            "" if result.claim is not None else str(value.term),
        )
    if not steps:
        return ItemResult(example, Verdict.UNKNOWN, Message("empty-example"))
    worst = min(steps.values(), key=lambda step: (step.is_passing(), step.result.verdict is not Verdict.REFUTED))
    reason = (
        NO_MESSAGE
        if worst.is_passing()
        else Message("example-value-failed", line=worst.line, verdict=worst.result.verdict)
    )
    return ItemResult(example, worst.result.verdict, reason, steps, computed_values)


def _has_model(example: Example) -> bool:
    """Return whether a distribution with the stated moments is found. Raise if other data are invalid."""
    equations, moments = example.get_equations(), example.get_moments()
    for equation in equations:
        if equation not in moments:  # evaluation checks kinds, shapes and definedness
            example.exact_data.check_statement(equation)
    if not moments or (example.exact_data.has_moment_model() and all(map(partial(_evaluate_truth, example), moments))):
        return True
    return find_model(Context(tuple(equations))) is not None


def _evaluate_truth(example: Example, statement: Statement) -> bool | None:
    """Return the truth value of `statement` in the data of `example`, or None if they do not determine it."""
    try:
        return example.is_true(statement)
    except DeriveError:
        return None


def _build_claim(value: ExampleValue, computed: Term) -> Relation:
    return Relation("=", value.term, value.expected or computed)


def _compare_value(example: Example, value: ExampleValue, computed: Term) -> Result:
    claim = _build_claim(value, computed)
    if value.citation and not example.is_true(Relation("=", value.term, computed)):
        reason = Message("formula-data-inconsistency")
        return Result(Verdict.UNKNOWN, claim, reason, fault=True)
    if value.expected is None or example.is_true(claim):
        return confirm_claim(claim, Context(), evaluate=partial(_evaluate_truth, example))
    reason = Message("example-value-mismatch", value=computed)
    return Result(Verdict.REFUTED, claim, reason, values=(str(computed), str(example.evaluate(claim.right))))


def _find_cited_formula(example: Example, term: Term, citation: Citation, resolve_citation: CitationResolver) -> Term:
    """Return the other side of the equation for `term` that `citation` provides."""
    try:
        required, rules = resolve_citation(citation)
        for premises, equation in rules:
            if isinstance(equation, Relation) and equation.sign == "=":
                for side, other in ((equation.left, equation.right), (equation.right, equation.left)):
                    if is_alpha_equivalent(side, term):
                        for assumption in (*required, *premises):
                            _check_assumption(example, assumption)
                        return other
        raise DeriveError(Message("no-cited-equation", term=term))
    except DeriveError as error:
        raise DeriveError(Message("invalid-citation", label=citation.source.label, cause=error.message)) from None


def _check_assumption(example: Example, assumption: Statement) -> None:
    stated = And(assumption.parts) if isinstance(assumption, ImplicitConditions) else assumption
    if not (is_atomic_conjunction(stated) and all(example.is_true(rule.conclusion) for rule in to_rules(stated))):
        raise DeriveError(Message("assumption-unmet-by-data", assumption=stated))
