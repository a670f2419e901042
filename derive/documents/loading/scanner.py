"""The base class of the LaTeX and Markdown scanners, which find each formula and its source location."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from derive.checking.report import UnparsedItem
from derive.documents.loading.environments import is_display_body
from derive.documents.loading.macros import DEFINITION_COMMAND, MacroTable
from derive.documents.loading.project import INCLUDE, get_include_name
from derive.documents.loading.segments import Directive, MathSegment, Segment, TextSegment
from derive.documents.model import SourceLocation
from derive.errors import LimitExceededError
from derive.messages import Message

_DISPLAYS = r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|dmath|aligned|split)\*?"
OPENING = rf"\$\$|\\\[|\\begin\{{{_DISPLAYS}\}}"
THEOREMS = "theorem|thm|lemma|lem|proposition|prop|corollary|cor|claim"
EXAMPLES = "example|exercise|problem|exm|exr"
COMMON_PATTERN = (
    rf"(?P<display>{OPENING})"
    r"|(?P<inline>\$|\\\()"
    rf"|(?P<definition>{DEFINITION_COMMAND})|(?P<include>{INCLUDE})"
)
# Must follow the patterns for particular environments and commands.
FALLBACK_PATTERN = r"(?P<other_environment>\\begin\s*\{(?P<name>[^{}\n]{1,50})\})|(?P<command>\\[A-Za-z]+)"
DISPLAY_OPENING = re.compile(rf"(?<!\\)(?:{OPENING})")
_OUTER_ENVIRONMENT = rf"\\begin\{{(?!aligned|split){_DISPLAYS}\}}"  # cannot occur within a formula
_OUTER_DISPLAY = re.compile(rf"(?<!\\)(?:\$\$|\\\[|{_OUTER_ENVIRONMENT})")
_ROW_SKIP = re.compile(r"(?<!\\)%+ *derive: *skip\b.*|<!-- *derive: *skip *-->")
_INLINE_LENGTH = 1_000
_ENVIRONMENT_LENGTH = 20_000
# An inline formula cannot contain these, so a delimiter before one of them is a literal, such as a currency sign.
_INLINE_BOUNDARY = rf"\\\[|{_OUTER_ENVIRONMENT}|\\(?:input|include|subfile)\b|\{{\{{<|<!--|```|~~~ *\{{?math|\n\s*\n"
# Prose after a blank line indicates that the display before it was not closed.
_PROSE_AFTER_BLANK_LINE = re.compile(
    r"\n[ \t]*\n[ \t]*[*#\[ ]*(?:[^\W\d_]{2,}[,:]? ){2}|\n[ \t]*\n[^\n\\=&]*[a-z]{4}[:,.]?\n"
)


@dataclass
class DocumentContext:
    """The state that the files of one document share."""

    macros: MacroTable
    load_include: Callable[[str, SourceLocation], Iterator[Segment]]
    load_package: Callable[[str, SourceLocation], Iterator[Segment]]


class SegmentScanner:
    """Scans a text for matches of `pattern`. The method `on_<name>` handles the named group `<name>`."""

    pattern: re.Pattern[str]
    comment_pattern: str  # a TeX comment, in which a delimiter has no effect
    inline_suffix = ""  # a lookahead after the dollar sign that closes an inline formula

    def __init__(self, text: str, file: str, context: DocumentContext, cell: int | None = None) -> None:
        self.text, self.file, self.cell, self.context = text, file, cell, context
        self.position = 0
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.closing_cache: dict[str, re.Match[str] | None] = {}
        self.unread_end = 0  # of the last unknown display environment

    def scan_segments(self) -> Iterator[Segment]:
        start = 0
        while match := self.pattern.search(self.text, self.position):
            self.position = match.end()
            if match.lastgroup and self.should_handle(match):
                yield from self.scan_text(start, match.start())
                yield from getattr(self, f"on_{match.lastgroup}")(match) or ()
                start = self.position
        yield from self.scan_text(start, len(self.text))

    def should_handle(self, match: re.Match[str]) -> bool:
        if match.lastgroup == "other_environment":
            return self._is_unknown_display(rf"\end{{{match['name']}}}")
        if match.lastgroup == "command":
            if macro := self.context.macros.definitions.get(match[0]):
                return bool(DISPLAY_OPENING.search(macro.body) or re.search(INCLUDE, macro.body))
            # By convention \beq is closed by \eeq. Its definition may be in a preamble that was not given.
            return match[0][1] == "b" and self._is_unknown_display(rf"\e{match[0][2:]}")
        return match.lastgroup != "inline" or self._match_inline(match) is not None

    def _is_unknown_display(self, closing: str) -> bool:
        """Return whether a formula lies between the position and `closing`. If so, record where it ends."""
        end = self.text.find(closing, self.position, self.position + _ENVIRONMENT_LENGTH)
        if end < 0 or self.position < self.unread_end:
            return False
        if closing[-1].isalpha() and self.text[end + len(closing) : end + len(closing) + 1].isalpha():
            return False
        body = self.text[self.position : end]
        if _OUTER_DISPLAY.search(body) or not is_display_body(closing, body):
            return False
        self.unread_end = end
        return True

    def _match_inline(self, opening: re.Match[str]) -> re.Match[str] | None:
        pattern = _compile_inline_pattern(opening[0], self.comment_pattern, self.inline_suffix)
        return pattern.match(self.text, opening.end())

    def scan_text(self, start: int, end: int) -> Iterator[Segment]:
        if start < end:
            yield TextSegment(self.text[start:end])

    def get_location(self, offset: int) -> SourceLocation:
        return SourceLocation(self.file, bisect_right(self.line_starts, offset), self.cell)

    def find_closing(self, pattern: str, ignored: str = "(?!)") -> re.Match[str] | None:
        """Return the next match of `pattern` outside the matches of `ignored`.

        It is cached, so that a file of openings is not searched again for each of them.
        """
        cached = self.closing_cache.get(pattern)
        if pattern not in self.closing_cache or (cached and cached.start() < self.position):
            matches = re.compile(f"(?P<closing>{pattern})|{ignored}").finditer(self.text, self.position)
            cached = self.closing_cache[pattern] = next((match for match in matches if match["closing"]), None)
        return cached

    def create_unread_item(self, offset: int, reason: Message) -> UnparsedItem:
        return self.get_location(offset).to_unparsed_item(reason)

    def create_unread_display(self, offset: int, reason: Message) -> MathSegment:
        row = self.text[offset : offset + 200].partition("\n")[0]
        return MathSegment("", row, self.get_location(offset), True, reason)

    def create_math_segment(self, source: str, offset: int, is_display: bool, opening: str = "") -> MathSegment:
        location = self.get_location(offset)
        try:
            return MathSegment(opening + self.context.macros.expand_macros(source), source, location, is_display)
        except LimitExceededError as error:
            return MathSegment("", source[:200], location, is_display, error.message)

    def scan_display(self, opening: str, start: int, *other_closings: str) -> Iterator[Segment]:
        closing = {"$$": "$$", r"\[": r"\]"}.get(opening, opening.replace("begin", "end"))
        closings = [re.escape(name) + "(?![A-Za-z])" * name[-1].isalpha() for name in (closing, *other_closings)]
        # A display cannot contain its own opening delimiter, so the search ends there too.
        reopening = [re.escape(opening)] if _OUTER_DISPLAY.match(opening) else []
        end = self.find_closing("|".join(closings + reopening), rf"\\.|{self.comment_pattern}")
        is_reopened = end is not None and end[0] == opening != closing
        if end is None or is_reopened or _PROSE_AFTER_BLANK_LINE.search(self.text, self.position, end.start()):
            yield self.create_unread_display(start, Message("unclosed-block", opening=opening))
            return
        source, self.position = self.text[self.position : end.start()], end.end()
        source = self.strip_blockquote(source, start)
        # The formula parser needs the opening of an alignat in order to skip its argument.
        prefix = opening if "alignat" in opening else ""
        display = self.create_math_segment(_ROW_SKIP.sub("", source), start, True, prefix)
        yield replace(display, skipped_rows=tuple(_find_skipped_rows(source)))

    def strip_blockquote(self, source: str, start: int) -> str:
        return source

    def scan_directives(self, comment: str, offset: int) -> Iterator[Segment]:
        if match := re.match(r"\s*derive:", comment):
            location = self.get_location(offset)
            for number, line in enumerate(comment.replace(match[0], match[0][:-7], 1).split("\n")):
                if text := line.strip().removeprefix("derive:").strip():
                    expanded = self.create_math_segment(text, offset, False).text
                    yield Directive(expanded or text, location.offset_by(number))

    def on_display(self, match: re.Match[str]) -> Iterator[Segment]:
        return self.scan_display(match[0], match.start())

    def on_inline(self, opening: re.Match[str]) -> Iterator[Segment]:
        match = self._match_inline(opening)
        assert match is not None
        self.position = match.end()
        yield self.create_math_segment(match["source"], opening.start(), bool(match["display"]))

    def on_other_environment(self, match: re.Match[str]) -> Iterator[Segment]:
        yield self.create_unread_display(match.start(), Message("unsupported-display-environment", name=match["name"]))

    def on_command(self, match: re.Match[str]) -> Iterator[Segment]:
        """Handle a macro that opens a display, as \\be often does, or that contains a display or an include."""
        macros = self.context.macros.definitions
        if match[0] not in macros:
            yield self.create_unread_display(match.start(), Message("undefined-display-macro", name=match[0]))
        elif opening := re.fullmatch(OPENING, macros[match[0]].body.strip()):
            closing = opening[0].replace("begin", "end").replace("[", "]")
            closings = [name for name, macro in macros.items() if macro.body.strip() == closing]
            yield from self.scan_display(opening[0], match.start(), *closings)
        else:
            yield self.create_unread_item(match.start(), Message("display-in-macro", name=match[0]))

    def on_definition(self, match: re.Match[str]) -> None:
        self.position = self.context.macros.parse_definition(self.text, match.start()) or self.position

    def on_include(self, match: re.Match[str]) -> Iterator[Segment]:
        return self.context.load_include(get_include_name(match), self.get_location(match.start()))


def _find_skipped_rows(source: str) -> Iterator[range]:
    """Yield the line offsets of each row of the display `source` that contains or follows a `derive: skip`."""
    lines, start, is_skipped = source.split("\n"), 0, False
    for index, line in enumerate(lines):
        is_skipped = is_skipped or bool(_ROW_SKIP.search(line))
        if "\\\\" in line or index == len(lines) - 1:
            if is_skipped:
                yield range(start, index + 1)
            start, is_skipped = index + 1, False


@cache
def _compile_inline_pattern(opening: str, comment: str, suffix: str) -> re.Pattern[str]:
    """Return the pattern for the remainder of an inline formula that starts with `opening`."""
    delimiter = r"\$" if opening == "$" else r"\\\)|\$\$"
    content = rf"(?:(?!{delimiter}|{_INLINE_BOUNDARY})(?>{comment}|\\[\s\S]|[\s\S])){{1,{_INLINE_LENGTH}}}+"
    # `$$` opens a display, except between two adjacent formulas, as in `$a$$b$`.
    dollar = rf"(?:\$(?!\$){suffix}|(?<!\s)\$(?=\$\$|\${content}\$(?!\$)))"
    # An outer display environment is typeset as a display even between inline delimiters.
    display = rf"\s*{_OUTER_ENVIRONMENT}[^$]{{1,{_ENVIRONMENT_LENGTH}}}?\\end\{{{_DISPLAYS}\}}\s*"
    return re.compile(rf"(?P<source>(?P<display>{display})|{content})" + (dollar if opening == "$" else r"\\\)"))
