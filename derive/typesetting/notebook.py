"""The Markdown representation of proof items and results in Jupyter."""

from __future__ import annotations

from dataclasses import replace

from derive.checking.result import Result, Verdict
from derive.checking.theorem_checker import ItemChecker
from derive.dsl.module import ProofItem
from derive.dsl.theorem import Erratum
from derive.typesetting.composer import build_box
from derive.typesetting.content.examples import render_counterexample
from derive.typesetting.content.prose_renderer import ProseRenderer
from derive.typesetting.document import Content, DisplayMath
from derive.typesetting.formats import markdown
from derive.typesetting.style_config import StyleConfig


def render_result_markdown(result: Result) -> str:
    renderer = ProseRenderer(StyleConfig().style)
    claim = [] if result.claim is None else [DisplayMath(renderer.format_formula(result.claim))]
    return "\n\n".join(filter(None, [markdown.render_blocks(claim), _render_verdict(result, renderer)]))


def render_item_markdown(item: ProofItem) -> str:
    """Check `item` and render it as in the notes. A failing item is labeled unconfirmed and has no proof."""
    item_result, renderer = ItemChecker().check_item(item), ProseRenderer(StyleConfig().style)
    box = build_box(item_result, renderer, set())
    if item_result.is_passing:
        return markdown.render_blocks([box])
    summary = Result(item_result.verdict, reason=item_result.reason, needs=item_result.needs)
    parts = [_render_verdict(item_result.result or summary, renderer)]
    parts += [render_result_markdown(step.result) for step in item_result.steps.values() if not step.is_passing()]
    box = replace(box, kind=f"unconfirmed {item.kind}", body=() if isinstance(item, Erratum) else box.body)
    return "\n\n".join([markdown.render_blocks([box]), *parts])


def _render_verdict(result: Result, renderer: ProseRenderer) -> str:
    heading = f"**{result.verdict}**" + (f": {_render_reason(result, renderer)}" if result.reason else "")
    details: list[Content] = []
    if result.counterexample or result.sides:
        details += render_counterexample(result, renderer)
    if result.difference is not None and result.verdict is not Verdict.PROVED:
        details += renderer.render_phrase(["The left side minus the right side is ", result.difference, "."])
    details += [block for note in result.notes for block in renderer.render_phrase([f"Note: {note}"])]
    needs = "It needs:\n\n" + "\n".join(f"    {need}" for need in result.needs) if result.needs else ""
    return "\n\n".join(filter(None, [heading, needs, markdown.render_blocks(details)]))


def _render_reason(result: Result, renderer: ProseRenderer) -> str:
    if result.claim is None and result.verdict is Verdict.UNKNOWN:  # it may quote LaTeX that could not be parsed
        return markdown.escape_markdown(result.reason)
    return markdown.render_blocks(renderer.render_paragraphs(result.reason))
