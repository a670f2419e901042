"""Text reports of one step or one proof item."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import click

from derive.checking.report import CheckedStep, ItemResult, UnparsedItem
from derive.checking.result import Result, Verdict
from derive.dsl.theorem import Erratum
from derive.errors import append_code
from derive.printing.plain_text import prose_to_plain_text, to_plain_text
from derive.terms.statements import Relation, split_quantifier

_VERDICT_COLORS = {
    Verdict.PROVED: "green",
    Verdict.CONDITIONAL: "yellow",
    Verdict.REFUTED: "red",
    Verdict.UNKNOWN: "yellow",
    Verdict.SUSPECT: "red",
}
_UNICODE_SIGNS = {"<=": "≤", ">=": "≥", "!=": "≠"}
_LABEL_WIDTH = len("counterexample  ")


def format_step_report(step: CheckedStep, color: bool = False) -> str:
    heading = format_verdict(step.result.verdict, color) + (
        ", as the erratum records" * (step.erratum and step.is_passing())
    )
    rows = [("source", step.source)] if step.source and (step.in_document or step.result.claim is None) else []
    rows += iter_result_rows(step.result)
    if step.suggestion:
        rows.append(("did you mean", step.suggestion))
    return format_labeled_rows(f"{format_location(step)}: {heading}" if step.file else heading, rows)


def format_failure_report(item_result: ItemResult, color: bool = False) -> str:
    """Return the report of each failing step of `item_result`, followed by a summary of the item."""
    item, failed = item_result.item, [step for step in item_result.steps.values() if not step.is_passing()]
    verdict = "fails" if isinstance(item, Erratum) else f"is {format_verdict(item_result.verdict, color)}"
    rows = [("why", format_reason(item_result.reason))]
    if item_result.verdict is Verdict.CONDITIONAL:
        conditions = dict.fromkeys(condition for step in failed for condition in step.result.conditions)
        rows += [("also assume", to_plain_text(condition)) for condition in conditions]
    if item_result.result and any(step.result.counterexample == item_result.result.counterexample for step in failed):
        rows.append(("", "and the same counterexample refutes the statement"))
    elif item_result.result:
        rows += [("", "and the statement itself is false:"), *iter_result_rows(item_result.result)]
    summary = format_labeled_rows(f"{item.location}: {item.kind} {item.name} {verdict}", rows)
    return "\n\n".join([*(format_step_report(step, color) for step in failed), summary])


def format_reason(reason: str) -> str:
    return append_code(prose_to_plain_text(reason), reason)


def format_unparsed_reason(item: UnparsedItem) -> str:
    return escape_control_characters(append_code(item.reason, item.reason))


def format_location(step: CheckedStep | UnparsedItem) -> str:
    cell = "" if step.cell is None else f"cell {step.cell}"
    return escape_control_characters(":".join(str(part) for part in (step.file, cell, step.line) if part))


def format_verdict(verdict: Verdict, color: bool, width: int = 0) -> str:
    word = verdict.ljust(width)
    return click.style(word, fg=_VERDICT_COLORS.get(verdict)) if color else word


def escape_control_characters(text: str) -> str:
    """Return `text` on one line, with terminal control characters escaped."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: " " if match[0].isspace() else ascii(match[0])[1:-1], text)


def iter_result_rows(result: Result) -> Iterator[tuple[str, str]]:
    claim = result.claim
    relation = None if claim is None else split_quantifier(claim)[1]
    if isinstance(claim, Relation) and len(to_plain_text(claim)) > 90:
        yield "read as", to_plain_text(claim.left)
        yield "", f"{_UNICODE_SIGNS.get(claim.sign, claim.sign)} {to_plain_text(claim.right)}"
    elif claim is not None:
        yield "read as", to_plain_text(claim)
    if result.difference is not None and result.verdict is not Verdict.PROVED and isinstance(relation, Relation):
        yield "left - right", to_plain_text(result.difference)
    yield from label_rows(
        "counterexample", (" = ".join(map(to_plain_text, pair)) for pair in result.counterexample.items())
    )
    if result.values:
        yield from zip(("left side", "right side"), map(to_plain_text, result.values), strict=True)
    yield from label_rows("needs", result.needs)
    if result.verdict is Verdict.PROVED:
        yield from label_rows("uses", map(to_plain_text, result.used))
        yield from (("note", prose_to_plain_text(note)) for note in result.notes)
    is_reason_redundant = (
        result.values if result.verdict is Verdict.REFUTED else 0 < len(result.needs) == len(result.conditions)
    )
    if result.reason and not is_reason_redundant:
        yield "why", format_reason(result.reason)


def label_rows(label: str, texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Return a row for each of `texts`, with `label` on the first only."""
    return (("" if index else label, text) for index, text in enumerate(texts))


def format_labeled_rows(heading: str, rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(
        [heading, *(f"    {label:<{_LABEL_WIDTH}}{escape_control_characters(text)}" for label, text in rows)]
    )
