"""The results of a run: verdicts on steps, theorems, worked examples and errata, and unparsed input."""

from __future__ import annotations

from collections.abc import Container, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from derive.checking.result import Result, Verdict
from derive.dsl.example import ExampleValue
from derive.dsl.module import ProofItem, ProofModule
from derive.dsl.theorem import Erratum, ProofStep
from derive.errors import DeriveError
from derive.messages import NO_MESSAGE, Message
from derive.terms.statements import Context
from derive.terms.tree import Term


@dataclass(frozen=True)
class CheckedStep:
    """One step of a module, a claim or a document. A step of a document can be pickled."""

    file: str | None
    line: int | None
    result: Result
    source: str = ""  # the row as it was typed, where that was LaTeX
    cell: int | None = None  # of a notebook
    suggestion: str = ""  # LaTeX for "did you mean"
    erratum: bool = False  # recorded as false, and so expected to be refuted
    in_document: bool = False
    context: Context | None = None  # in a module: all that the step was decided from, cited facts included
    strict: bool = False  # set by `Report.extend` on the steps of a strict report

    def is_passing(self, strict: bool = False) -> bool:
        verdict = self.result.verdict
        if self.in_document and not strict:
            return verdict not in (Verdict.REFUTED, Verdict.SUSPECT) and not self.result.fault
        return verdict is Verdict.REFUTED if self.erratum else verdict in (Verdict.PROVED, Verdict.PREMISE)


@dataclass(frozen=True)
class UnparsedItem:
    """A file or a part of one that may contain mathematics and was not parsed."""

    file: str
    line: int | None
    reason: Message
    cell: int | None = None  # of a notebook
    strict: bool = False  # set by `Report.extend` on the items of a strict report


@dataclass(frozen=True)
class ComputedValue:
    """A computed value of a worked example."""

    formula: Term | None  # the cited theorem's formula, or the definition's
    value: Term


@dataclass(frozen=True)
class ItemResult:
    """The verdict on a theorem, a worked example or an erratum, with those on its steps or values, in order."""

    item: ProofItem
    verdict: Verdict  # of an erratum: that of its false claim
    reason: Message = NO_MESSAGE
    steps: Mapping[ProofStep | ExampleValue, CheckedStep] = field(default_factory=dict)
    computed_values: Mapping[ExampleValue, ComputedValue] = field(default_factory=dict)
    result: Result | None = None  # the counterexample, where a theorem's statement is itself refuted
    needs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # such as that integrability is assumed

    @property
    def is_passing(self) -> bool:
        expected = Verdict.REFUTED if isinstance(self.item, Erratum) else Verdict.PROVED
        return self.verdict is expected and all(step.is_passing() for step in self.steps.values())


@dataclass(frozen=True)
class CheckedModule:
    module: ProofModule
    item_results: Mapping[ProofItem, ItemResult]  # in the order written; only of the items that were selected

    @property
    def is_complete(self) -> bool:
        return len(self.item_results) == len(self.module.proof_items)


@dataclass
class Report:
    heading: str = ""  # what was checked, where the command line does not say
    modules: list[CheckedModule] = field(default_factory=list)
    standalone_steps: list[CheckedStep] = field(default_factory=list)  # of claims and documents
    errors: list[DeriveError] = field(default_factory=list)  # files that could not be read or imported
    warnings: list[DeriveError] = field(default_factory=list)  # such as an include cycle: shown, but no failure
    unparsed: list[UnparsedItem] = field(default_factory=list)
    skipped: list[UnparsedItem] = field(default_factory=list)  # by `derive: skip`: counted, but no failure
    strict: bool = False  # applies to every step and unparsed item

    def extend(self, other: Report) -> None:
        """Append the results of `other`. The results of each report keep that report's strictness.

        A result that both have, from a file that two documents include, is not appended again.
        """
        if self.strict != other.strict:
            other = replace(other)
            self._move_strictness_to_items()
            other._move_strictness_to_items()
        self.modules += other.modules
        self.standalone_steps += _find_new_items(other.standalone_steps, self.standalone_steps)
        self.unparsed += _find_new_items(other.unparsed, self.unparsed)
        self.skipped += _find_new_items(other.skipped, self.skipped)
        self.errors += _find_new_items(other.errors, self.errors)
        self.warnings += _find_new_items(other.warnings, self.warnings)

    def remove_duplicates(self, files: Container[str | None]) -> None:
        """Keep one copy of each result from `files`, which a document includes more than once."""
        self.standalone_steps = _deduplicate_items(self.standalone_steps, files)
        self.unparsed = _deduplicate_items(self.unparsed, files)
        self.skipped = _deduplicate_items(self.skipped, files)

    def _move_strictness_to_items(self) -> None:
        if self.strict:
            self.standalone_steps = [replace(step, strict=True) for step in self.standalone_steps]
            self.unparsed = [replace(item, strict=True) for item in self.unparsed]
            self.strict = False

    def is_strict(self, item: CheckedStep | UnparsedItem) -> bool:
        return self.strict or item.strict

    @property
    def item_results(self) -> list[ItemResult]:
        return [item_result for checked in self.modules for item_result in checked.item_results.values()]

    @property
    def steps(self) -> list[CheckedStep]:
        return [
            *(step for item_result in self.item_results for step in item_result.steps.values()),
            *self.standalone_steps,
        ]

    @property
    def summary(self) -> dict[Verdict, int]:
        verdicts = [step.result.verdict for step in self.steps]
        return {verdict: verdicts.count(verdict) for verdict in Verdict}

    @property
    def exit_code(self) -> int:
        if self.errors or not (self.item_results or self.standalone_steps):
            return 2
        passes = [item_result.is_passing for item_result in self.item_results]
        passes += [step.is_passing(self.is_strict(step)) for step in self.standalone_steps]
        return 0 if all(passes) and not any(map(self.is_strict, self.unparsed)) else 1


_Item = TypeVar("_Item", CheckedStep, UnparsedItem, DeriveError)


def _get_key(item: CheckedStep | UnparsedItem | DeriveError) -> Hashable:
    if isinstance(item, CheckedStep):
        return item.file, item.cell, item.line, item.source, item.result.claim, item.result.verdict, item.strict
    return item if isinstance(item, UnparsedItem) else str(item)


def _find_new_items(items: list[_Item], existing: list[_Item]) -> list[_Item]:
    files = {item.file for item in items} - {None}
    keys = {_get_key(item) for item in existing if item.file in files}
    return [item for item in items if not keys or _get_key(item) not in keys]


def _deduplicate_items(items: list[_Item], files: Container[str | None]) -> list[_Item]:
    return list({_get_key(item) if item.file in files else index: item for index, item in enumerate(items)}.values())
