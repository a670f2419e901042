"""Checks that docs/codes.md matches the message registry. Run this file as a script to regenerate the page."""

import re
from pathlib import Path
from string import Formatter

import pytest
from markdown_it import MarkdownIt

from derive.messages import TEMPLATES, TEMPLATES_BY_AREA

PAGE_PATH = Path(__file__).parents[2] / "docs/codes.md"
INTRODUCTION = """\
# Reason codes

Every reason, error and warning has a stable code. [Text reports](commands.md#reason-codes) show it in brackets and JSON
has it under `code`. In [Python](testing.md#reason-codes) it is `Result.code` or `DeriveError.code`.

In a message, a name in braces is a placeholder for a value, and text between dollar signs is a formula. If `{cause}` is
another message, the report shows the code of that message. Some entries are fragments of other messages.

This page is generated from `derive/messages/` by `python tests/docs/test_codes_page.py`.
"""


def simplify_template(template):
    """Return `template` on one line, without format specifications and with doubled braces unescaped."""
    fragments = (literal + (f"{{{field}}}" if field else "") for literal, field, _, _ in Formatter().parse(template))
    return " ".join("".join(fragments).split())


def escape_markdown(text):
    return re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text)


def render_page():
    lines = [INTRODUCTION]
    for area, templates in TEMPLATES_BY_AREA.items():
        lines += [f"## {area}", "", "| Code | Message |", "| --- | --- |"]
        lines += [f"| `{code}` | {escape_markdown(simplify_template(templates[code]))} |" for code in sorted(templates)]
        lines.append("")
    return "\n".join(lines)


def test_page_matches_registry():
    is_current = PAGE_PATH.read_text(encoding="utf-8") == render_page()
    assert is_current, "docs/codes.md is stale: run `python tests/docs/test_codes_page.py`"


def test_every_template_renders_as_plain_text():
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(render_page())
    cells = [tokens[index + 1].children for index, token in enumerate(tokens) if token.type == "td_open"]
    actual = {
        code_cell[0].content: [(child.type, child.content) for child in message_cell]
        for code_cell, message_cell in zip(cells[::2], cells[1::2], strict=True)
    }
    assert actual == {code: [("text", simplify_template(template))] for code, template in TEMPLATES.items()}


@pytest.mark.parametrize(
    ("template", "expected"),
    [("{limit:,} bytes", "{limit} bytes"), (r"\text{{otherwise}}", r"\text{otherwise}"), ("a\n  b", "a b")],
)
def test_simplify_template(template, expected):
    assert simplify_template(template) == expected


if __name__ == "__main__":
    PAGE_PATH.write_text(render_page(), encoding="utf-8")
