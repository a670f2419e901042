"""The report as a self-contained HTML page without scripts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from html import escape, unescape
from itertools import groupby
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from derive.checking.report import CheckedStep, ItemResult, Report
from derive.checking.result import Verdict
from derive.errors import append_code
from derive.reporting.findings import (
    escape_control_characters,
    format_location,
    format_unparsed_reason,
    iter_result_rows,
)
from derive.reporting.terminal import format_totals

_TAGS = frozenset(
    "math mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle msub msup msubsup munder mover munderover "
    "mtable mtr mtd mpadded mphantom".split()
)
_ATTRIBUTES = frozenset(
    "displaystyle mathvariant stretchy fence form accent linethickness width minsize maxsize".split()
)
_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>derive: report</title><style>
:root { color-scheme: light dark; font: 16px/1.45 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.15rem; margin-top: 2rem; overflow-wrap: anywhere }
.step { display: grid; grid-template-columns: 6.5rem minmax(0, 1fr); gap: 1rem; padding: .5rem 0;
  border-top: 1px solid #8884 }
.verdict { font-weight: 600 }
.proved { color: light-dark(#116329, #56d364) } .conditional { color: light-dark(#0550ae, #79c0ff) }
.refuted, .suspect, .error { color: light-dark(#c01020, #ff7b72) }
.unknown { color: light-dark(#7d4e00, #e3b341) }
.premise, .location, summary, dt { color: light-dark(#59636e, #9da7b1) }
.location, summary, dl { font-size: .85rem; overflow-wrap: anywhere }
.location { display: block }
.formula { overflow-x: auto; overflow-y: hidden; padding: .3rem 0 } math { font-size: 1.15rem }
dl { display: grid; grid-template-columns: 7.5rem minmax(0, 1fr); gap: .1rem .5rem; margin: .3rem 0 } dd { margin: 0 }
summary { cursor: pointer }
</style></head><body><h1>derive</h1>"""


def format_html_report(report: Report) -> str:
    parts = [
        _HEAD,
        *(_render_paragraph(line) for line in [report.heading, *format_totals(report).splitlines()] if line),
    ]
    parts += [f'<p class="error">error: {_escape_text(error.format_with_code())}</p>' for error in report.errors]
    parts += _render_section(
        "To fix", [_render_step(step, is_finding=True) for step in report.steps if not step.is_passing()]
    )
    for heading, items in (("Unread", report.unparsed), ("Skipped", report.skipped)):
        lines = [f"{format_location(item)}: {format_unparsed_reason(item)}" for item in items]
        parts += _render_section(heading, [*map(_render_paragraph, lines)])
    parts += _render_section("Theorems, examples and errata", [*map(_render_item, report.item_results)])
    for file, steps in groupby(report.steps, lambda step: step.file):
        parts += _render_section(file or "Claims", [_render_step(step, is_finding=False) for step in steps])
    parts += _render_section("Warnings", [_render_paragraph(item.format_with_code()) for item in report.warnings])
    return "\n".join([*parts, "</body></html>"])


def _render_section(heading: str, parts: list[str]) -> list[str]:
    return [f"<h2>{_escape_text(heading)}</h2>", *parts] if parts else []


def _render_paragraph(text: str) -> str:
    return f"<p>{_escape_text(text)}</p>"


def _render_item(result: ItemResult) -> str:
    text = append_code(f"{result.item.name}: {result.item.title}. {result.reason}", result.reason)
    return _render_row(result.verdict, "", _escape_text(text))


def _render_step(step: CheckedStep, is_finding: bool) -> str:
    result = step.result
    formula = _render_code(step.source) if result.claim is None else _render_formula(str(result.claim))
    rows = [("source", _render_code(step.source))] if step.source and result.claim is not None else []
    rows += [(label, _escape_text(text)) for label, text in iter_result_rows(result) if label != "read as"]
    if step.suggestion:
        rows.append(("did you mean", _render_formula(step.suggestion) + _render_code(step.suggestion)))
    details_html = "<dl>" + "".join(f"<dt>{label}</dt><dd>{text}</dd>" for label, text in rows) + "</dl>"
    if is_finding:
        location = f'<span class="location">{_escape_text(format_location(step))}</span>'
        return _render_row(result.verdict, "", location + formula + details_html)
    location = (
        "" if step.line is None else f"line {step.line}" if step.cell is None else f"cell {step.cell}, line {step.line}"
    )
    return _render_row(
        result.verdict, location, f"{formula}<details><summary>details</summary>{details_html}</details>"
    )


def _render_row(verdict: Verdict, location: str, content: str) -> str:
    label = f'<span class="verdict {verdict}">{verdict}</span><span class="location">{location}</span>'
    return f'<div class="step"><div>{label}</div><div>{content}</div></div>'


def _escape_text(text: str) -> str:
    return escape(escape_control_characters(text))


def _render_code(text: str) -> str:
    return f"<code>{_escape_text(text)}</code>"


def _render_formula(latex: str) -> str:
    try:
        return f'<div class="formula">{"".join(_serialize_mathml([convert_to_element(latex)]))}</div>'
    except Exception:  # the converter's errors have no common base
        return f'<div class="formula">{_render_code(latex)}</div>'


def _serialize_mathml(elements: Iterable[Element]) -> Iterator[str]:
    """Yield `elements` as sanitized MathML. The converter's serializer escapes no text and retains links and styles."""
    for element in elements:
        tag = element.tag if element.tag in _TAGS else "mrow"
        raw_attributes = {"displaystyle": "true"} if tag == "math" else element.attrib
        attributes = "".join(
            f' {name}="{escape(value)}"' for name, value in raw_attributes.items() if name in _ATTRIBUTES
        )
        text = re.sub(r"&#x[0-9A-Fa-f]+;", lambda entity: unescape(entity[0]), element.text or "")
        yield from (f"<{tag}{attributes}>", _escape_text(text), *_serialize_mathml(element), f"</{tag}>")
