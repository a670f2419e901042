"""Assign a verdict to each step of each chain, in document order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from derive.checking.report import CheckedStep
from derive.checking.result import Result, Verdict
from derive.documents.lint.diagnostics import (
    Diagnostic,
    build_suspect_result,
    diagnose_step,
    holds_only_in_special_case,
)
from derive.documents.model import (
    Arrow,
    ChainRole,
    ChainStep,
    DocumentChain,
    ProseCue,
    describe_exception,
    get_relation,
    is_internal_error,
)
from derive.documents.premises.index import PremiseIndex
from derive.documents.premises.selector import PremiseSelector
from derive.documents.steps.assertions import (
    contradicts_declarations,
    find_premise_reason,
    has_common_symbol,
    is_claimed,
    is_plain_claim,
    is_stipulated,
    may_be_refuted,
)
from derive.documents.steps.chain_state import ChainState
from derive.documents.steps.refutation import has_scalar_identity, is_polynomial, is_refuted, redefines_constant
from derive.documents.steps.rounding import check_rounding, get_decimal_literal
from derive.documents.steps.step_checker import CONFIRMED_VERDICTS, StepChecker
from derive.documents.subterms import is_identity, is_name
from derive.latex.elaboration.aliases import find_aliased_names
from derive.messages import Message

_PROGRESS_INTERVAL = 20  # in chains


def check_chains(
    chains: Sequence[DocumentChain], progress: Callable[[int, int], None] | None = None
) -> list[CheckedStep]:
    """Return the checked steps of `chains`. A theorem's conclusion is deferred, so that its proof cannot use it."""
    premise_index = PremiseIndex()
    deferred: list[int] = []
    steps: dict[int, list[CheckedStep]] = {}
    for index, chain in enumerate([*chains, None]):
        if progress and not index % _PROGRESS_INTERVAL:
            progress(index, len(chains))
        if deferred and (chain is None or chain.block != chains[deferred[0]].block):
            premise_index.pending = {}
            steps |= {key: _ChainChecker(chains[key], premise_index).check_steps() for key in deferred}
            deferred = []
        if chain and chain.role is ChainRole.CONCLUSION:
            deferred.append(index)
            premises = premise_index.create_premises(chain.steps)
            premise_index.pending |= {label: premise_index.find_pending([label]) + premises for label in chain.labels}
        elif chain:
            steps[index] = _ChainChecker(chain, premise_index).check_steps()
    by_file = groupby((step for index in sorted(steps) for step in steps[index]), lambda step: step.file)
    return [step for _, group in by_file for step in sorted(group, key=lambda step: (step.cell or 0, step.line or 0))]


class _ChainChecker(ChainState):
    def check_steps(self) -> list[CheckedStep]:
        """Check each step. An exception affects only the step that raised it, which is reported even if inline."""
        checked_steps = []
        for index, step in enumerate(self.chain.steps):
            try:
                if step.is_internal_error:
                    result = Result(Verdict.UNKNOWN, None, step.error_message, fault=True)
                    checked_steps.append(_to_checked_step(step, result))
                elif self.chain.role is not ChainRole.INLINE and not step.is_skipped:
                    str(step.claim)  # a claim that cannot be printed must fail here, and not abort the report
                    checked_steps.append(self.check_step(index, step))
            except Exception as error:
                checked_steps.append(_report_exception(step, error))
        try:
            self.record_premises()
        except Exception as error:
            self.premise_index.previous, self.premise_index.operand = None, [None]
            checked_steps[-1:] = [_report_exception(self.chain.steps[-1], error)]
        return checked_steps

    def check_step(self, index: int, step: ChainStep) -> CheckedStep:
        is_first_step = index == 0 and not self.chain.is_continued
        if (checker := self.build_step_checker(index)) is None:
            if is_first_step and (not step.is_comparison or self.chain.role is ChainRole.GIVEN):
                return _to_checked_step(step, Result(Verdict.PREMISE, step.claim, Message("premise-not-derived")))
            return _to_checked_step(step, Result(Verdict.UNKNOWN, step.claim, step.error_message))
        may_be_premise = is_first_step and (
            bool(checker.claim.free_symbols()) or (redefines_constant(checker.claim) and not step.is_approximate)
        )
        result = self.try_confirm(index, checker, is_first_step, may_be_premise)
        if result := result or self.find_exemption(index, checker, is_first_step, may_be_premise):
            return _to_checked_step(step, result)
        return self.check_failed_step(index, checker, is_first_step, may_be_premise)

    def try_confirm(self, index: int, checker: StepChecker, is_first_step: bool, may_be_premise: bool) -> Result | None:
        """Return the result if step `index` is an approximation, an evident premise or confirmed. Otherwise None."""
        if checker.step.is_approximate:
            if get_decimal_literal(checker.relation.right) and (result := check_rounding(checker)):
                return self.require_converse(index, checker, result)
            verdict = Verdict.PREMISE if may_be_premise else Verdict.UNKNOWN
            return Result(verdict, checker.claim, Message("unchecked-approximation"))
        if may_be_premise and (reason := find_premise_reason(checker)):
            return Result(Verdict.PREMISE, checker.claim, reason)
        self.evaluator.reset_budget()
        if is_first_step and self.chain.arrow is Arrow.IMPLIED_BY:
            return self.confirm_converse(checker, [])
        if result := checker.confirmation:
            if checker.has_contradicted_type():
                return Result(Verdict.UNKNOWN, checker.claim, Message("contradicted-type"))
            if holds_only_in_special_case(checker):
                return Result(Verdict.UNKNOWN, checker.claim, Message("special-case-only"))
            self.confirmed.add(index)
        elif result := check_rounding(checker):
            self.inexact.add(index)
        return result and self.require_converse(index, checker, result)

    def find_exemption(
        self, index: int, checker: StepChecker, is_first_step: bool, may_be_premise: bool
    ) -> Result | None:
        """Return the result if the unconfirmed step `index` must not be flagged. Otherwise None."""
        chain, claim = self.chain, checker.claim
        if index == self.suppressed_index:
            return Result(Verdict.UNKNOWN, claim, Message("follows-flagged-step"))
        if chain.is_restricted and claim.free_symbols():
            is_result = chain.arrow or (is_identity(checker.relation) and not checker.uses_inference)
            verdict = Verdict.PREMISE if may_be_premise and not is_result else Verdict.UNKNOWN
            return Result(verdict, claim, Message("unparsed-condition"))
        if is_stipulated(checker, index):
            return Result(Verdict.PREMISE, claim, Message("premise-stipulated"))
        if chain.cue is ProseCue.QUALIFIED:
            verdict = Verdict.PREMISE if is_first_step and not chain.arrow else Verdict.UNKNOWN
            return Result(verdict, claim, Message("denied-or-qualified"))
        return None

    def check_failed_step(
        self, index: int, checker: StepChecker, is_first_step: bool, may_be_premise: bool
    ) -> CheckedStep:
        """Flag the unconfirmed step `index` if it is refuted or has a diagnostic."""
        chain, step, relation = self.chain, checker.step, checker.relation
        is_claim, is_arithmetic = is_claimed(checker, may_be_premise), not checker.claim.free_symbols()
        for base, alias in find_aliased_names(checker.claim, chain.declared) if is_claim else ():
            reason = Message("aliased-names", first=base.name, second=alias.name)
            return _to_checked_step(step, Result(Verdict.UNKNOWN, checker.claim, reason))
        if is_claim and step.ambiguity:
            return _to_checked_step(step, Result(Verdict.UNKNOWN, checker.claim, step.ambiguity))
        # A proof that contains an error is no evidence against its theorem.
        has_flagged_proof = chain.role is ChainRole.CONCLUSION and chain.block in self.premise_index.flagged_blocks
        diagnostic = None
        if not (has_flagged_proof or has_scalar_identity(checker.claim) or redefines_constant(checker.claim)):
            diagnostic = diagnose_step(checker, self.build_step_checker(index + 1), may_be_premise)
        if is_claim and not checker.passes_numeric_test and may_be_refuted(checker, index):
            if is_refuted(checker, self.get_chain_premises(index)):
                if is_arithmetic or is_plain_claim(checker, is_first_step):
                    return self.flag_step(index, checker.full_result, None if is_arithmetic else diagnostic)
                if not diagnostic or (is_first_step and not chain.arrow and is_polynomial(relation)):
                    reason = Message("possible-condition")
                    return _to_checked_step(step, replace(checker.build_unknown_result(), reason=reason))
        if diagnostic and (result := build_suspect_result(checker, diagnostic)):
            return self.flag_step(index, result, diagnostic)
        is_derived = chain.is_consequence and checker.selector.preceding and not is_name(relation.left)
        is_introduced = checker.uses_inference or chain.wording.is_stipulated or step.is_definition
        if may_be_premise and not (is_derived or is_claim) and (is_introduced or not has_common_symbol(relation)):
            if not contradicts_declarations(checker):
                return _to_checked_step(step, Result(Verdict.PREMISE, step.claim, Message("premise-not-derived")))
        return _to_checked_step(step, checker.build_unknown_result())

    def flag_step(self, index: int, result: Result, diagnostic: Diagnostic | None) -> CheckedStep:
        self.suppressed_index = index + 1 if diagnostic and diagnostic.affects_next_step else -1
        self.is_usable[index] = False
        if index and index - 1 not in self.confirmed and not (diagnostic and diagnostic.is_isolated):
            self.is_usable[index - 1] = False  # the error may equally be in the previous step
        self.premise_index.flagged_blocks.add(self.chain.block)
        suggestion = str(diagnostic.fix) if diagnostic and diagnostic.fix is not None else ""
        return _to_checked_step(self.chain.steps[index], result, suggestion)

    def require_converse(self, index: int, checker: StepChecker, result: Result) -> Result:
        """Return `result`, combined with the converse if it confirms an outer step after a backward arrow."""
        is_outer = index in (0, len(self.chain.steps) - 1)
        if is_outer and result.verdict in CONFIRMED_VERDICTS and self.chain.arrow in (Arrow.IFF, Arrow.IMPLIED_BY):
            return self.confirm_converse(checker, [result])
        return result

    def confirm_converse(self, checker: StepChecker, results: list[Result]) -> Result:
        """Confirm the relations before the arrow from this chain, and merge the needs with those of `results`."""
        chain, premise_index, step = self.chain, self.premise_index, checker.step
        if chain.arrow is Arrow.IFF and chain.has_unparsed_range:  # the bound may be a part of the right operand
            return Result(Verdict.UNKNOWN, checker.claim, Message("unparsed-condition"))
        hypotheses = premise_index.create_premises(chain.steps)
        operands = [*premise_index.earlier_operands, *(item.statement for item in premise_index.operand if item)]
        excluded = [operand for operand in operands if all(operand != premise.statement for premise in hypotheses)]
        for premise in premise_index.operand or [None]:
            selector = PremiseSelector(
                premise_index, hypotheses, hypotheses, excluded, (), chain.section, step.distributions, chain
            )
            converse = None
            if premise and get_relation(premise.statement) is not None:
                converse = StepChecker(premise.statement, step, chain, selector, self.evaluator).confirmation
            if converse is None:
                return Result(Verdict.UNKNOWN, checker.claim, Message("converse-not-proved"))
            results = [*results, converse]
        needs = dict.fromkeys(need for result in results for need in result.needs)
        if chain.arrow is Arrow.IFF and results[0].needs:  # a need never restates its step
            needs = dict.fromkeys(need for need in needs if all(need != premise.need for premise in hypotheses))
        conditions = dict.fromkeys(condition for result in results for condition in result.conditions)
        weakest = next((result for result in results if result.needs), results[0])
        return replace(weakest, claim=results[0].claim, needs=tuple(needs), conditions=tuple(conditions))


def _report_exception(step: ChainStep, error: Exception) -> CheckedStep:
    result = Result(Verdict.UNKNOWN, None, describe_exception(error), fault=is_internal_error(error))
    return _to_checked_step(step, result)


def _to_checked_step(step: ChainStep, result: Result, suggestion: str = "") -> CheckedStep:
    file, line, cell = step.location
    return CheckedStep(file, line, result, step.source, cell, suggestion, in_document=True)
