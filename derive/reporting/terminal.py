"""The text report: a line for each proof item, the computed values, the failures and the totals."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from derive.checking.report import CheckedModule, CheckedStep, ComputedValue, ItemResult, Report
from derive.checking.result import Verdict
from derive.checking.runner import TargetSelection
from derive.dsl.example import Example, ExampleValue
from derive.dsl.module import ProofModule, format_path
from derive.dsl.theorem import Erratum, Theorem
from derive.iterables import group_by_key
from derive.printing.decimals import convert_to_decimals
from derive.printing.plain_text import prose_to_plain_text, to_plain_text
from derive.reporting.findings import (
    escape_control_characters,
    format_failure_report,
    format_location,
    format_step_report,
    format_unparsed_reason,
    format_verdict,
)

_WIDTH = 100
_MAX_LISTED_NEEDS = 12  # further needs are only counted


def format_text_report(report: Report, color: bool = False) -> str:
    blocks = [report.heading, *(_format_overview(checked, color) for checked in report.modules if checked.item_results)]
    blocks += [format_failure_report(result, color) for result in report.item_results if not result.is_passing]
    blocks += [format_step_report(step, color) for step in report.standalone_steps if not step.in_document]
    blocks += _format_document_steps(report, color)
    return _join_blocks([*blocks, _format_problems(report), format_totals(report)])


def format_numbers_report(report: Report, color: bool = False) -> str:
    """Return the values of each example in `report`, with the formula of each value."""
    blocks = [report.heading]
    for item_result in report.item_results:
        values = [
            f"    {_format_computed_value(value, computed, with_formula=True)}"
            for value, computed in item_result.computed_values.items()
        ]
        blocks.append(
            "\n".join([escape_control_characters(f"{item_result.item.title} ({item_result.item.location})"), *values])
        )
    blocks += [format_failure_report(result, color) for result in report.item_results if not result.is_passing]
    return _join_blocks(
        [*blocks, _format_problems(report), "" if report.item_results else "No worked example was found."]
    )


def format_listing(selection: TargetSelection) -> str:
    blocks = []
    for module, selected in selection.items.items():
        items = [item for item in module.proof_items if item in selected]
        width = max((len(item.name) for item in items), default=0)
        lines = [
            escape_control_characters(f"  {item.kind:<9}  {item.name:<{width}}  {prose_to_plain_text(item.title)}")
            for item in items
        ]
        blocks.append("\n".join([_format_module_heading(module), *lines]))
    return _join_blocks([*blocks, _format_problems(Report(errors=selection.errors))]) or "No proof module was found."


def _format_module_heading(module: ProofModule) -> str:
    return escape_control_characters(f"{prose_to_plain_text(module.title)} ({format_path(module.path)})")


def _join_blocks(blocks: Sequence[str]) -> str:
    return "\n\n".join(filter(None, blocks))


def _format_overview(checked: CheckedModule, color: bool) -> str:
    lines = [_format_module_heading(checked.module)]
    verdict_width = max(len(item_result.verdict) for item_result in checked.item_results.values())
    name_width = max(len(item.name) for item in checked.item_results)
    for item, item_result in checked.item_results.items():
        expected = isinstance(item, Erratum) and item_result.is_passing
        verdict = format_verdict(item_result.verdict, color and not expected, verdict_width)
        title = f"{item.kind.capitalize()}: {item.title}" if isinstance(item, Erratum) else item.title
        lines.append(f"  {verdict}  {item.name:<{name_width}}  {escape_control_characters(prose_to_plain_text(title))}")
        lines += [" " * (verdict_width + 6) + line for line in _wrap_parts(_format_item_details(item_result))]
    return "\n".join(lines)


def _format_item_details(item_result: ItemResult) -> list[str]:
    if isinstance(item_result.item, Erratum) and item_result.is_passing:
        result = item_result.steps[item_result.item.step].result
        lines = [f"false: {to_plain_text(result.claim)}"]
        if item_result.item.correction:
            lines.append(f"true: {to_plain_text(item_result.item.correction.claim)}")
        return lines
    return [_format_computed_value(value, computed) for value, computed in item_result.computed_values.items()]


def _format_computed_value(value: ExampleValue, computed: ComputedValue, with_formula: bool = False) -> str:
    sides = [value.term, *([computed.formula] if with_formula and computed.formula else []), computed.value]
    texts = list(dict.fromkeys(map(to_plain_text, sides)))
    decimals, is_exact = convert_to_decimals(computed.value)
    return " = ".join(texts) + (
        "" if to_plain_text(decimals) in texts else f" {'=' if is_exact else '≈'} {to_plain_text(decimals)}"
    )


def _wrap_parts(parts: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for part in map(escape_control_characters, parts):
        if lines and len(lines[-1]) + len(part) < _WIDTH - 16:
            lines[-1] += f",  {part}"
        else:
            lines.append(part)
    return lines


def _format_document_steps(report: Report, color: bool) -> Iterator[str]:
    """Yield the report blocks for the steps of documents, failures first."""
    steps = [step for step in report.standalone_steps if step.in_document]
    yield from (format_step_report(step, color) for step in steps if not step.is_passing())
    unknown = [step for step in steps if step.result.verdict is Verdict.UNKNOWN and step.is_passing()]
    yield from (format_step_report(step, color) for step in unknown if report.is_strict(step))
    conditional = [step for step in steps if step.result.verdict is Verdict.CONDITIONAL]
    yield _format_needs([step for step in conditional if report.is_strict(step)], list_all=True)
    yield _format_needs([step for step in conditional if not report.is_strict(step)], list_all=False)
    premises = [step for step in steps if step.result.verdict is Verdict.PREMISE]
    yield "\n".join(_format_premise(step) for step in premises if report.is_strict(step))
    yield _format_premise_lines([step for step in premises if not report.is_strict(step)])
    yield "\n".join(f"{format_location(item)}: unread: {format_unparsed_reason(item)}" for item in report.unparsed)


def _format_premise(step: CheckedStep) -> str:
    claim = step.source if step.result.claim is None else to_plain_text(step.result.claim)
    return escape_control_characters(f"{format_location(step)}: premise: {claim}")


def _format_premise_lines(premises: Sequence[CheckedStep]) -> str:
    """Return the line numbers of `premises`, grouped by file and notebook cell."""
    line_numbers = group_by_key(
        dict.fromkeys((format_location(replace(step, line=None)), step.line or 0) for step in premises)
    )
    return "\n".join(
        f"Premises in {location}: line{'s' * (len(numbers) > 1)} {', '.join(map(str, sorted(numbers)))}."
        for location, numbers in line_numbers.items()
    )


def _format_needs(steps: Sequence[CheckedStep], list_all: bool) -> str:
    """Return the needs of `steps`, once per file. Unless `list_all`, only the most frequent are listed."""
    steps_by_need = group_by_key(((step.file, need), step) for step in steps for need in step.result.needs)
    listed = set(
        sorted(steps_by_need, key=lambda key: -len(steps_by_need[key]))[: None if list_all else _MAX_LISTED_NEEDS]
    )
    lines = []
    for file, keys in groupby((key for key in steps_by_need if key in listed), key=lambda key: key[0]):
        lines.append(f"In {file}, the conditional steps hold given:")
        lines += [f"    {key[1]}    ({_format_step_locations(steps_by_need[key])})" for key in keys]
    if len(steps_by_need) > len(listed):
        lines.append(
            f"Not shown: {_format_count(len(steps_by_need) - len(listed), 'rarer need')}, which --strict lists."
        )
    return "\n".join(map(escape_control_characters, lines))


def _format_step_locations(steps: Sequence[CheckedStep]) -> str:
    first = ("" if steps[0].cell is None else f"cell {steps[0].cell}, ") + f"line {steps[0].line}"
    return first + (f" and {_format_count(len(steps) - 1, 'more step')}" if steps[1:] else "")


def _format_problems(report: Report) -> str:
    return "\n".join(
        escape_control_characters(f"{level}: {problem.format_with_code()}")
        for level, problems in (("warning", report.warnings), ("error", report.errors))
        for problem in problems
    )


def format_totals(report: Report) -> str:
    steps, sentences = report.steps, []
    omitted = {"unread": report.unparsed, "skipped": report.skipped}
    omissions = [f"{_format_count(len(items), f'{label} item')}." for label, items in omitted.items() if items]
    if not (steps or report.item_results):
        return " ".join(filter(None, ["" if report.errors else "Nothing was found to check.", *omissions]))
    for kind, verb in ((Theorem, "proved"), (Example, "right"), (Erratum, "refuted")):
        if item_results := [item_result for item_result in report.item_results if isinstance(item_result.item, kind)]:
            total = _format_count(len(item_results), kind.__name__.lower())
            sentences.append(f"{sum(item_result.is_passing for item_result in item_results)} of {total} {verb}.")
    kinds = Counter("refuted as recorded" if s.erratum and s.is_passing() else s.result.verdict.value for s in steps)
    order = [*Verdict, "refuted as recorded"]
    if len(steps) > 1 or report.item_results or any(step.in_document for step in steps):
        counts = ", ".join(f"{kinds[kind]} {kind}" for kind in order if kinds[kind])
        sentences.append(f"{_format_count(len(steps), 'step')}{': ' * bool(counts)}{counts}.")
    lines = [" ".join([*sentences, *omissions]), _format_unchecked(report)]
    notes = dict.fromkeys(note for item_result in report.item_results for note in item_result.notes)
    return "\n".join(filter(None, [*lines, *(f"Note: {prose_to_plain_text(note)}." for note in notes)]))


def _format_unchecked(report: Report) -> str:
    steps = [step for step in report.standalone_steps if step.in_document]
    unknown = [step for step in steps if step.result.verdict is Verdict.UNKNOWN]
    premises = sum(step.result.verdict is Verdict.PREMISE for step in steps)
    if not (unknown or premises):
        return ""
    unparsed_count = sum(step.result.claim is None for step in unknown)
    parts = {
        "taken as premises": premises,
        "not understood": unparsed_count,
        "not decided": len(unknown) - unparsed_count,
    }
    causes = ", ".join(f"{count} {cause}" for cause, count in parts.items() if count)
    hint = "" if all(map(report.is_strict, unknown)) else " --strict lists the unknown steps."
    return f"Not checked: {len(unknown) + premises} of {len(steps)} ({causes}).{hint}"


def _format_count(count: int, noun: str) -> str:
    return f"{count} {noun if count == 1 else 'errata' if noun == 'erratum' else noun + 's'}"
