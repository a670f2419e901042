"""The report as a JSON object."""

from __future__ import annotations

import json
from typing import Any

from derive.checking.report import CheckedStep, ItemResult, Report, UnparsedItem
from derive.dsl.example import Example
from derive.dsl.module import format_path
from derive.dsl.theorem import Erratum, Theorem
from derive.errors import DeriveError


def format_json_report(report: Report) -> str:
    def serialize_items(kind: type) -> list[dict[str, Any]]:
        return [_serialize_item_result(result) for result in report.item_results if isinstance(result.item, kind)]

    content = {
        "steps": [_serialize_step(step) for step in report.steps],
        "theorems": serialize_items(Theorem),
        "examples": serialize_items(Example),
        "errata": serialize_items(Erratum),
        "errors": [_serialize_error(error) for error in report.errors],
        "warnings": [_serialize_error(warning) for warning in report.warnings],
        "unread": [_serialize_unparsed_item(item) for item in report.unparsed],
        "skipped": [_serialize_unparsed_item(item) for item in report.skipped],
        "summary": report.summary,
    }
    return json.dumps(content, indent=2)


def _serialize_step(step: CheckedStep) -> dict[str, Any]:
    result = step.result
    required = {
        "file": step.file,
        "line": step.line,
        "claim": step.source if result.claim is None else str(result.claim),
        "verdict": result.verdict,
        "needs": result.needs,
        "counterexample": result.counterexample,
        "reason": result.reason,
        "code": result.code or None,
        "erratum": step.erratum,
    }
    optional = {
        "cell": step.cell,
        "source": step.source or None,
        "suggestion": step.suggestion or None,
        "values": result.values,
        "difference": None if result.difference is None else str(result.difference),
        "used": [str(assumption) for assumption in result.used] or None,
        "notes": result.notes or None,
    }
    return required | {key: value for key, value in optional.items() if value is not None}


def _serialize_item_result(item_result: ItemResult) -> dict[str, Any]:
    item = item_result.item
    content = {
        "name": item.name,
        "title": item.title,
        "file": format_path(item.location.file),
        "line": item.location.line,
        "verdict": item_result.verdict,
        "reason": item_result.reason,
        "code": _get_code(item_result.reason),
    }
    if isinstance(item, Example):
        values = [
            {"term": str(value.term), "value": str(computed.value)}
            for value, computed in item_result.computed_values.items()
        ]
        return content | {"values": values}
    return content | {"needs": item_result.needs}


def _serialize_unparsed_item(item: UnparsedItem) -> dict[str, Any]:
    content = {"file": item.file, "line": item.line, "reason": item.reason, "code": _get_code(item.reason)}
    return content if item.cell is None else content | {"cell": item.cell}


def _serialize_error(error: DeriveError) -> dict[str, Any]:
    return {"file": error.file, "line": error.line, "message": error.message, "code": error.code or None}


def _get_code(reason: str) -> str | None:
    return getattr(reason, "code", "") or None
