"""The output of `derive explain`: assumptions, citations, normal forms and certificates."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from derive.checking.explanation import explain_claim
from derive.checking.report import CheckedModule, CheckedStep, ItemResult, Report
from derive.checking.result import Verdict
from derive.dsl.example import ExampleValue
from derive.dsl.theorem import Citation, ProofStep, Theorem
from derive.errors import DeriveError, append_code
from derive.messages import Message
from derive.printing.plain_text import prose_to_plain_text, to_plain_text
from derive.reporting.findings import (
    escape_control_characters,
    format_labeled_rows,
    format_location,
    format_verdict,
    iter_result_rows,
    label_rows,
)
from derive.terms.logic import COMPOUND_TYPES

_MAX_LINE_LENGTH = 300

Rows = Iterator[tuple[str, str]]


def filter_report_by_line(report: Report, file: str, line: int) -> Report:
    """Return the part of `report` at `line` of `file`: the whole item if it is declared there, or else the steps."""

    def is_at_line(name: str | None, line_number: int | None) -> bool:
        return line_number == line and name is not None and Path(name).resolve() == Path(file).resolve()

    filtered = Report(
        standalone_steps=[step for step in report.standalone_steps if is_at_line(step.file, step.line)], strict=True
    )
    for checked in report.modules:
        item_results = {}
        for item, item_result in checked.item_results.items():
            steps = {key: step for key, step in item_result.steps.items() if is_at_line(step.file, step.line)}
            if steps or is_at_line(*item.location):
                item_results[item] = replace(item_result, steps=steps or item_result.steps)
        filtered.modules.append(CheckedModule(checked.module, item_results))
    if not (filtered.item_results or filtered.standalone_steps):
        lines = sorted({step.line for step in report.steps if step.line}, key=lambda other: (abs(other - line), other))
        message = Message("no-step-at-line", nearest_line=lines[0]) if lines else Message("no-step-to-explain")
        raise DeriveError(message, file, line)
    return filtered


def format_explanation(report: Report, color: bool = False, full: bool = False) -> str:
    blocks = []
    for item_result in report.item_results:
        item = item_result.item
        heading = escape_control_characters(f"{item.location}: {item.kind} {item.name} is ")
        blocks.append(
            format_labeled_rows(heading + format_verdict(item_result.verdict, color), _iter_item_rows(item_result))
        )
        blocks += [
            _format_step(step, _iter_source_rows(key, item_result), color) for key, step in item_result.steps.items()
        ]
    text = "\n\n".join([*blocks, *(_format_step(step, [], color) for step in report.standalone_steps)])
    lines = text.split("\n")
    if full or all(len(line) <= _MAX_LINE_LENGTH for line in lines):
        return text
    return "\n".join([*map(_truncate_line, lines), "", "--full shows what [...] leaves out."])


def _truncate_line(line: str) -> str:
    """Shorten the middle of `line`. The end is retained, since it contains the relation sign and the rule."""
    return (
        line
        if len(line) <= _MAX_LINE_LENGTH
        else f"{line[: _MAX_LINE_LENGTH // 2]} [...] {line[-_MAX_LINE_LENGTH // 3 :]}"
    )


def _iter_item_rows(item_result: ItemResult) -> Rows:
    yield "title", prose_to_plain_text(item_result.item.title)
    if isinstance(item_result.item, Theorem):
        yield from label_rows("assuming", [to_plain_text(hypothesis) for hypothesis in item_result.item.hypotheses])
        yield "statement", to_plain_text(item_result.item.statement)
    if item_result.reason:
        yield "why", append_code(to_plain_text(item_result.reason), item_result.reason)


def _iter_source_rows(step: ProofStep | ExampleValue, item_result: ItemResult) -> Rows:
    if isinstance(step, ExampleValue):
        yield from label_rows("cites", [_format_citation(step.citation)] if step.citation else [])
        if computed := item_result.computed_values.get(step):
            formula = to_plain_text(computed.formula or step.term)
            yield "evaluated", f"exactly on the data, {formula} = {to_plain_text(computed.value)}"
    else:
        yield from label_rows("author's words", [prose_to_plain_text(step.reason)] if step.reason else [])
        yield from label_rows("cites", [_format_citation(citation) for citation in step.all_citations])


def _format_step(step: CheckedStep, source_rows: Iterable[tuple[str, str]], color: bool) -> str:
    result = step.result
    rows = [*iter_result_rows(result), *source_rows]
    if result.verdict in (Verdict.PROVED, Verdict.CONDITIONAL) and result.claim is not None and step.context:
        if isinstance(result.claim, COMPOUND_TYPES):
            rows.append(("by logic", "each relation that it requires is proved from the lines and theorems it cites"))
        else:
            rows += [(label, prose_to_plain_text(text)) for label, text in explain_claim(result.claim, step.context)]
    return format_labeled_rows(f"{format_location(step)}: {format_verdict(result.verdict, color)}", rows)


def _format_citation(citation: Citation) -> str:
    values = [f"{to_plain_text(symbol)} := {to_plain_text(value)}" for symbol, value in citation.values]
    if samples := citation.samples:
        values.append(
            f"the samples {to_plain_text(samples.index)} = {to_plain_text(samples.low)}..{to_plain_text(samples.high)}"
        )
    return f"{citation.source.label} ({citation.source.location})" + (f" at {', '.join(values)}" if values else "")
