"""The report as GitHub Actions annotations."""

from __future__ import annotations

from collections.abc import Iterator

from derive.checking.report import CheckedStep, Report
from derive.dsl.module import format_path
from derive.errors import append_code
from derive.reporting.findings import (
    format_failure_report,
    format_location,
    format_step_report,
    format_unparsed_reason,
)
from derive.reporting.terminal import format_totals

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def format_github_report(report: Report) -> str:
    return "\n".join(filter(None, [*_iter_annotations(report), format_totals(report)]))


def _iter_annotations(report: Report) -> Iterator[str]:
    for item_result in report.item_results:
        failed = [step for step in item_result.steps.values() if not step.is_passing()]
        yield from map(_annotate_step, failed)
        if not (item_result.is_passing or failed):
            file, line = item_result.item.location
            yield _format_annotation(
                "error", format_path(file), line, item_result.item.name, format_failure_report(item_result)
            )
    yield from (_annotate_step(step) for step in report.standalone_steps if not step.is_passing(report.is_strict(step)))
    for item in report.unparsed:
        level = "error" if report.is_strict(item) else "warning"
        message = f"{format_location(item)}: {format_unparsed_reason(item)}"
        yield _format_annotation(level, item.file, item.line if item.cell is None else None, "unread", message)
    for level, problems in (("warning", report.warnings), ("error", report.errors)):
        for problem in problems:
            message = append_code(problem.message, problem.message)
            yield _format_annotation(level, problem.file, problem.line, "not read", message)


def _annotate_step(step: CheckedStep) -> str:
    line = step.line if step.cell is None else None  # in a notebook it is a line of the cell, not of the file
    return _format_annotation("error", step.file, line, step.result.verdict, format_step_report(step))


def _format_annotation(level: str, file: str | None, line: int | None, title: str, message: str) -> str:
    properties = {"file": file, "line": line, "title": f"derive: {title}"}
    property_text = ",".join(
        f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items() if value
    )
    return f"::{level} {property_text}::{message.translate(_MESSAGE_ESCAPES)}"
