"""The verdicts on theorems, worked examples and errata."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from derive.checking.confirmation import NO_MODEL_REASON
from derive.checking.example_checker import check_example
from derive.checking.logic.goals import ProofContext
from derive.checking.logic.instances import instantiate_citation
from derive.checking.logic.integrability import ProvedStatements, collect_integrability_conditions
from derive.checking.logic.rules import (
    InferenceRule,
    Statements,
    collect_distributions,
    compose_chain,
    is_atomic_conjunction,
    to_context,
    to_rules,
)
from derive.checking.logic.satisfiability import confirm_theorem, find_evaluator
from derive.checking.logic.steps import StepResult, check_step, refute_statement
from derive.checking.report import CheckedStep, ItemResult
from derive.checking.result import CONFIRMED_VERDICTS, Result, Verdict
from derive.dsl.example import Example, ExampleValue
from derive.dsl.module import ProofItem, format_path
from derive.dsl.theorem import Chain, Citable, Citation, Erratum, ProofLine, ProofStep, Supposition, Theorem, Witness
from derive.errors import DeriveError
from derive.iterables import find_reachable
from derive.kernel.core.binders import find_components
from derive.messages import NO_MESSAGE, Message
from derive.printing.collisions import find_name_collision
from derive.terms.logic import COMPOUND_TYPES

_CheckedSteps = dict[ProofStep | ExampleValue, CheckedStep]


class ItemChecker:
    """Checks each item once, after the theorems that it cites."""

    def __init__(self) -> None:
        self._results: dict[ProofItem, ItemResult] = {}
        self._proved: ProvedStatements = {}
        self._dependencies: dict[ProofItem, list[ProofItem]] = {}
        self._proof_contexts: dict[ProofStep, ProofContext] = {}

    def check_item(self, item: ProofItem) -> ItemResult:
        # Without a citation cycle, a cited theorem has fewer dependencies than the theorem that cites it.
        for dependency in sorted(
            self._get_dependencies(item), key=lambda cited: (len(self._get_dependencies(cited)), cited is item)
        ):
            if dependency not in self._results:
                self._results[dependency] = self._check_uncached(dependency)
        return self._results[item]

    def partition_items(self, items: Sequence[ProofItem]) -> list[list[ProofItem]]:
        """Partition `items` so that no two groups depend on the same theorem."""
        return [members for _, members in find_components(items, self._get_dependencies)]

    def check_replacement_step(self, theorem: Theorem, step: ProofStep, replacement: ProofStep) -> StepResult:
        """Return the result of `replacement` in the proof context of `step`."""
        self.check_item(theorem)
        return check_step(replacement, self._proof_contexts[step], partial(self._resolve_citation, theorem))

    def _get_dependencies(self, item: ProofItem) -> list[ProofItem]:
        """Return `item` and all theorems that it cites, transitively."""
        if item not in self._dependencies:
            self._dependencies[item] = find_reachable([item], _get_cited_theorems)
        return self._dependencies[item]

    def _resolve_citation(self, citing_item: ProofItem, citation: Citation) -> tuple[Statements, list[InferenceRule]]:
        source, owner = citation.source, _get_owning_theorem(citation.source)
        if isinstance(source, Supposition):
            return instantiate_citation(citation, source.statements, source.statement)
        if citing_item in self._get_dependencies(owner) and (owner is not citing_item or source is owner):
            raise DeriveError(Message("circular-citation", name=citing_item.name))
        if source not in self._proved:
            raise DeriveError(
                Message("cited-result-unproved") if owner is not citing_item else Message("cited-line-unproved")
            )
        hypotheses, statement = self._proved[source]
        distributions = collect_distributions(_collect_hypotheses(citing_item))
        needs_integrability = (
            owner is not citing_item or citation.values or not distributions <= collect_distributions(hypotheses)
        )
        if distributions and needs_integrability and citation.samples is None:
            hypotheses += (collect_integrability_conditions(source, self._proved),)
        return instantiate_citation(citation, hypotheses, statement)

    def _check_uncached(self, item: ProofItem) -> ItemResult:
        try:
            if collision := find_name_collision(*item.get_formulas()):
                return ItemResult(item, Verdict.UNKNOWN, collision)
            if isinstance(item, Example):
                return check_example(item, partial(self._resolve_citation, item))
            if isinstance(item, Erratum):
                return self._check_erratum(item)
            assert isinstance(item, Theorem)
            return self._check_theorem(item)
        except DeriveError as error:
            return ItemResult(item, Verdict.UNKNOWN, error.message)
        except RecursionError:
            return ItemResult(item, Verdict.UNKNOWN, Message("item-recursion-limit"))

    def _check_erratum(self, erratum: Erratum) -> ItemResult:
        steps: _CheckedSteps = {}
        for step in filter(None, (erratum.step, erratum.correction)):
            step_result = check_step(step, ProofContext(), partial(self._resolve_citation, erratum))
            steps[step] = replace(_to_checked_step(step, step_result), erratum=step is erratum.step)
        verdict = steps[erratum.step].result.verdict
        if verdict is not Verdict.REFUTED:
            return ItemResult(erratum, verdict, Message("erratum-not-refuted", verdict=verdict), steps)
        is_corrected = all(step.is_passing() for step in steps.values())
        return ItemResult(erratum, verdict, NO_MESSAGE if is_corrected else Message("correction-unproved"), steps)

    def _check_theorem(self, theorem: Theorem) -> ItemResult:
        proof_context = ProofContext(
            witnesses=tuple(part.values for part in theorem.iter_parts() if isinstance(part, Witness))
        )
        steps: _CheckedSteps = {}
        errors = [] if theorem.steps else [Message("empty-proof")]
        for line in theorem.lines:
            for step in line.steps:
                self._proof_contexts[step] = proof_context
                step_result = check_step(step, proof_context, partial(self._resolve_citation, theorem))
                steps[step] = _to_checked_step(step, step_result)
                if step_result.result.verdict not in CONFIRMED_VERDICTS:
                    errors.append(
                        Message("proof-step-failed", line=step.location.line, verdict=step_result.result.verdict)
                    )
                else:
                    errors += [
                        Message("citation-error-at-line", line=step.location.line, cause=message)
                        for message in step_result.citation_errors
                    ]
            try:
                proof_context = proof_context.with_rules(self._record_line(line, [steps[step] for step in line.steps]))
            except DeriveError as error:
                errors.append(Message("invalid-proof-line", line=line.location.line, cause=error.message))
        needs = _collect_needs(steps.values())
        hypotheses = (*theorem.hypotheses, *needs)
        cited = [self._results[source] for source in _get_cited_theorems(theorem) if source in self._results]
        if not needs:
            errors += [
                Message("cited-theorem-failed", name=source.item.name, verdict=source.verdict)
                for source in cited
                if not source.is_passing
            ]
        message = next(iter(errors), None) or proof_context.find_gap(theorem.statement, hypotheses)
        if message:
            refutation = refute_statement(theorem.statement, theorem.hypotheses)
            steps = _reject_vacuous_steps(theorem, steps)
            return ItemResult(
                theorem, Verdict.REFUTED if refutation else Verdict.UNKNOWN, message, steps, result=refutation
            )
        result = confirm_theorem(theorem, needs)
        if result.verdict not in CONFIRMED_VERDICTS:
            return ItemResult(theorem, result.verdict, result.reason, _reject_vacuous_steps(theorem, steps))
        self._proved[theorem] = hypotheses, theorem.statement
        note_groups = [step.result.notes for step in steps.values()]
        if any(symbol.random for symbol in theorem.statement.free_symbols()):
            note_groups += [source.notes for source in cited]
        notes = tuple(dict.fromkeys(note for group in note_groups for note in group))
        reason = Message("missing-theorem-assumptions") if needs else NO_MESSAGE
        return ItemResult(theorem, result.verdict, reason, steps, needs=result.needs, notes=notes)

    def _record_line(self, line: ProofLine, steps: Sequence[CheckedStep]) -> list[InferenceRule]:
        statement = compose_chain(line) if isinstance(line, Chain) else line.steps[0].claim
        if any(step.result.verdict not in CONFIRMED_VERDICTS for step in steps):
            return []
        hypotheses = (*line.hypotheses, *_collect_needs(steps))
        self._proved[line] = hypotheses, statement
        return to_rules(statement, hypotheses)


def _reject_vacuous_steps(theorem: Theorem, steps: _CheckedSteps) -> _CheckedSteps:
    """Return `steps`, with `unknown` for each that may use a compound hypothesis for which no model is found."""
    plain_hypotheses = tuple(filter(is_atomic_conjunction, theorem.hypotheses))
    if plain_hypotheses == theorem.hypotheses:
        return steps
    confirmed_steps = [step for step in theorem.steps if steps[step].result.verdict in CONFIRMED_VERDICTS]
    claims = tuple(step.claim for step in confirmed_steps if not step.suppositions)
    if find_evaluator((*theorem.hypotheses, *_collect_needs(steps.values())), claims):
        return steps
    rejected: _CheckedSteps = {}
    for step in confirmed_steps:
        plain_assumptions = to_context((*plain_hypotheses, *step.suppositions)).assumptions
        if isinstance(step.claim, COMPOUND_TYPES) or not set(steps[step].result.used) <= set(plain_assumptions):
            rejected[step] = replace(steps[step], result=Result(Verdict.UNKNOWN, step.claim, NO_MODEL_REASON))
    return steps | rejected


def _get_owning_theorem(source: Citable) -> Theorem:
    assert isinstance(source, Theorem | ProofLine | Supposition)
    return source if isinstance(source, Theorem) else source.theorem


def _collect_hypotheses(item: ProofItem) -> Statements:
    return (
        tuple(hypothesis for step in item.steps for hypothesis in step.hypotheses) if isinstance(item, Theorem) else ()
    )


def _get_cited_theorems(item: ProofItem) -> list[ProofItem]:
    """Return the other theorems that `item` cites, or cites a line of."""
    citations = [citation for step in item.steps for citation in step.citations] if isinstance(item, Theorem) else []
    if isinstance(item, Example):
        citations = [value.citation for value in item.values if value.citation]
    return [
        owner
        for owner in dict.fromkeys(_get_owning_theorem(citation.source) for citation in citations)
        if owner is not item
    ]


def _to_checked_step(step: ProofStep, step_result: StepResult) -> CheckedStep:
    return CheckedStep(
        format_path(step.location.file), step.location.line, step_result.result, context=step_result.context
    )


def _collect_needs(steps: Iterable[CheckedStep]) -> Statements:
    conditional = [step.result for step in steps if step.result.verdict is Verdict.CONDITIONAL]
    return tuple(dict.fromkeys(need for result in conditional for need in result.conditions))
