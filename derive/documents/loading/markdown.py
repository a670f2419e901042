"""Scan Markdown into segments: plain, Quarto, R Markdown, MyST, and the cells of a notebook."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from derive.checking.report import UnparsedItem
from derive.documents.loading.scanner import (
    COMMON_PATTERN,
    DISPLAY_OPENING,
    EXAMPLES,
    FALLBACK_PATTERN,
    OPENING,
    THEOREMS,
    DocumentContext,
    SegmentScanner,
)
from derive.documents.loading.segments import BlockMarker, HeadingSegment, Segment, TextSegment
from derive.errors import DeriveError
from derive.messages import Message

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=[\w#\"'-]+.*:).*?\n(?:---|\.\.\.)[ \t]*(?:\n|$)", re.DOTALL)
_PROSE_DIRECTIVE = re.compile(r"\{(?:prf:\w+|note|tip|hint|important|warning|admonition|dropdown|margin|=latex|=tex)\}")
_MATH_INFO = re.compile(r" *\{?math\b")
_POSSIBLE_CODE = re.compile(r"```|~~~|(?:\A|\n[ \t>]*\n)[ >]*(?:    |\t)")
# knitr allows backticks in chunk options, and CommonMark would then take the closing fence for an opening one.
_CHUNK_HEADER = re.compile(r"^([ \t>]*```+ *\{)(.*\}[ \t]*)$", re.MULTILINE)
_DISPLAY_LINE = re.compile(rf"^[ \t>]*(?:{OPENING}|\.\. math::)", re.MULTILINE)
_INCLUDE_DIRECTIVE = re.compile(r"\{include\}|\{r\b.*\bchild *=")
_CODE_DIRECTIVE = re.compile(r"(?!\{)|\{(?:\.|code|(?:r|python|julia|bash|sh|sql)\b)")
_BLOCK = rf"(?i:{THEOREMS}|proof)"


class MarkdownScanner(SegmentScanner):
    pattern = re.compile(
        r"(?P<unsupported>\\\\\[(?=[^\n]{1,1000}?\\\\\]|[ \t]*\n)"
        r"|<math\b[^<>]*block|<script\b[^<>]*mode=display|^:::+\{math\})"
        r"|\\[\\$`]|(?P<comment><!--)"
        rf"|{COMMON_PATTERN}"
        r"|^[ >]*(?P<fence>```+|~~~+) *(?P<math_block>\{math\}|math\b)"
        rf"|^[ >]*(?P<block>(?:[*_]{{1,2}}|#+ +|(?::::+|```+) *\{{?(?:prf:|[.#])?){_BLOCK}\b|{_BLOCK}[ 0-9.]*[:.])"
        rf"|^(?P<example>(?::::+|```+) *\{{?(?:prf:|[.#])?(?:{EXAMPLES})\b)"
        r"|^ {0,3}(?P<heading>#{1,6}) "
        r"|^(?P<end_of_block>:::+|```+)[ \t]*$"
        r"|(?<![`}:])(?P<code>(?P<ticks>`{1,2})[^`\n]{1,1000}(?P=ticks))"
        r"|<(?P<element>script|style|pre|code)(?=[\s>])"
        rf"|{FALLBACK_PATTERN}",
        re.MULTILINE,
    )
    comment_pattern = r"\n[ \t]*%.*"  # elsewhere in a line, a percent sign does not hide a delimiter
    inline_suffix = "(?![0-9])"

    def scan_segments(self) -> Iterator[Segment]:
        if front := _FRONT_MATTER.match(self.text):
            remainder = self.context.macros.extract_definitions(front[0])
            self.context.macros.load_config(front[0])
            # With a display, it is an abstract or the text between two thematic breaks.
            if not re.search(rf"\s(?:{OPENING})", remainder):
                self.position = front.end()
        self.code_lines |= set(range(1, self.get_location(self.position).line))
        unread = deque(
            UnparsedItem(self.file, block.map[0] + 1, reason, self.cell)
            for block in self.code_blocks
            if block.map and (reason := _find_unread_reason(block))
        )
        for segment in super().scan_segments():
            while unread and (unread[0].line or 0) <= self.get_location(self.position).line:
                yield unread.popleft()
            yield segment
        yield from unread

    @cached_property
    def code_blocks(self) -> list[Token]:
        text = _CHUNK_HEADER.sub(lambda header: header[1] + header[2].replace("`", "'"), self.text)
        tokens = _get_block_parser().parse(text) if _POSSIBLE_CODE.search(text) else ()
        blocks = (token for token in tokens if token.type in ("code_block", "fence"))
        return [block for block in blocks if not (_PROSE_DIRECTIVE.match(block.info) or _MATH_INFO.match(block.info))]

    @cached_property
    def code_lines(self) -> set[int]:
        return {index + 1 for block in self.code_blocks if block.map for index in range(*block.map)}

    def should_handle(self, match: re.Match[str]) -> bool:
        line = self.get_location(match.start()).line
        if line in self.code_lines:
            self.position = self.line_starts[line] if line < len(self.line_starts) else len(self.text)
            return False
        return super().should_handle(match)

    def scan_text(self, start: int, end: int) -> Iterator[Segment]:
        rows = enumerate(self.text[start:end].split("\n"), self.get_location(start).line)
        yield TextSegment("\n".join(row for line, row in rows if line not in self.code_lines))

    def strip_blockquote(self, source: str, start: int) -> str:
        first = self.line_starts[self.get_location(start).line - 1]
        return re.sub(r"\n[ >]*> ?", "\n", source) if self.text[first : first + 8].lstrip()[:1] == ">" else source

    def _skip_html(self, opening: re.Match[str], closing: str) -> str | None:
        """Move past `closing` and return the content, or return None if `opening` is unclosed."""
        end = self.find_closing(f"{closing}|{opening[0]}")
        if end is None or end[0] != closing:
            return None
        content, self.position = self.text[opening.end() : end.start()], end.end()
        return content

    def _is_block_start(self, offset: int) -> bool:
        prefix = self.text[max(self.line_starts[self.get_location(offset).line - 1], offset - 80) : offset]
        return prefix.rstrip()[-1:] in ("", ">")

    def on_comment(self, match: re.Match[str]) -> Iterator[Segment]:
        if (content := self._skip_html(match, "-->")) is not None:
            yield from self.scan_directives(content, match.end())
        elif self._is_block_start(match.start()):
            yield self.create_unread_item(match.start(), Message("unclosed-block", opening="<!--"))
            if end := self.find_closing("-->"):  # the end of a later comment, up to which a browser shows nothing
                self.position = end.end()

    def on_unsupported(self, match: re.Match[str]) -> Iterator[Segment]:
        yield self.create_unread_display(match.start(), Message("unsupported-display-delimiter", delimiter=match[0]))

    def on_math_block(self, match: re.Match[str]) -> Iterator[Segment]:
        end = self.find_closing(match["fence"])
        if end is None or self.text[end.end() : end.end() + 1] not in ("", *" \t\n`~"):
            yield self.create_unread_display(match.start(), Message("unclosed-block", opening=match[0].strip()))
            return
        source, self.position = self.text[match.end() : end.start()], end.end()
        source = re.sub(r"(?m)^ *:(\w+):(.*)", lambda m: rf"\label{{{m[2].strip()}}}" * (m[1] == "label"), source)
        yield self.create_math_segment(self.strip_blockquote(source, match.start()), match.end(), True)

    def on_block(self, match: re.Match[str]) -> Iterator[Segment]:
        yield BlockMarker.PROOF if "proof" in match[0].lower() else BlockMarker.THEOREM

    def on_example(self, match: re.Match[str]) -> Iterator[Segment]:
        yield BlockMarker.EXAMPLE

    def on_end_of_block(self, match: re.Match[str]) -> Iterator[Segment]:
        yield BlockMarker.END_OF_THEOREM

    def on_heading(self, match: re.Match[str]) -> Iterator[Segment]:
        yield HeadingSegment(len(match["heading"]))

    def on_code(self, match: re.Match[str]) -> None:
        """Skip inline code."""

    def on_element(self, match: re.Match[str]) -> None:
        content = self._skip_html(match, f"</{match['element']}>") or ""
        if not self._is_block_start(match.start()) and re.search(r"\n\s*\n", content):
            self.position = match.end()  # an inline element cannot span paragraphs, so this is text
        if match["element"] == "script":
            self.context.macros.load_config(content)


def _find_unread_reason(block: Token) -> Message | None:
    """Return why the code block `block` may be mathematics and not code, or None."""
    if _INCLUDE_DIRECTIVE.match(block.info):
        return Message("unsupported-include-directive", directive=block.info)
    if not DISPLAY_OPENING.search(block.content) and ".. math::" not in block.content:
        return None
    if block.type == "code_block":
        return Message("indented-display") if _DISPLAY_LINE.search(block.content) else None
    assert block.map is not None
    has_closing_line = block.map[1] - block.map[0] > len(block.content.removesuffix("\n").split("\n")) + 1
    if not has_closing_line or re.search(rf"(?m)^{block.markup} ?[\w{{]", block.content):
        return Message("unclosed-block", opening=block.markup)
    return None if _CODE_DIRECTIVE.match(block.info) else Message("display-in-directive", directive=block.info)


@cache
def _get_block_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])


def scan_notebook(text: str, file: str, context: DocumentContext) -> Iterator[Segment]:
    """Yield the segments of the notebook JSON `text`. Cell numbers start at 1 and include code cells."""
    try:
        cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text)["cells"]]
    except json.JSONDecodeError as error:
        raise DeriveError(Message("invalid-notebook-json", detail=error.msg), file, error.lineno) from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise DeriveError(Message("invalid-notebook-structure"), file) from None
    for number, (kind, source) in enumerate(cells, 1):
        if kind == "markdown" or (kind == "raw" and source.startswith("---")):
            yield from MarkdownScanner(source.replace("\r\n", "\n") + "\n\n", file, context, number).scan_segments()
        elif re.match(r"\s*%%(?:latex|markdown)\b", source) or (kind == "raw" and DISPLAY_OPENING.search(source)):
            yield UnparsedItem(file, 1, Message("unsupported-notebook-cell", cell_type=kind), number)
