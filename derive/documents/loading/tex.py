"""Scan a LaTeX file into segments."""

from __future__ import annotations

import re
from collections.abc import Iterator

from derive.documents.loading.macros import skip_environment_definition
from derive.documents.loading.scanner import (
    COMMON_PATTERN,
    DISPLAY_OPENING,
    EXAMPLES,
    FALLBACK_PATTERN,
    THEOREMS,
    SegmentScanner,
)
from derive.documents.loading.segments import BlockMarker, HeadingSegment, Segment
from derive.messages import Message

_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection")
# \iff is a relation, and \ifthenelse and similar commands take arguments instead of a \fi.
_CONDITIONAL = re.compile(r"\\[\\%]|%.*|\\(?:(?P<nested>if(?!f\b)[A-Za-z@]*+(?!\s*\{))|(?P<end>fi|else)(?![A-Za-z]))")


class TexScanner(SegmentScanner):
    pattern = re.compile(
        r"(?=[\\%$])(?:\\[\\%$]|(?P<comment>%.*)"
        rf"|{COMMON_PATTERN}"
        r"|\\begin\{(?P<verbatim>[vV]erbatim\*?|lstlisting|minted|comment|alltt|tikzpicture|filecontents\*?)\}"
        r"|(?P<verb>\\(?:verb\*?|lstinline)(?P<fence>[^A-Za-z\s{\[]).{0,300}?(?P=fence)|\\(?:url|href)\{[^{}\n]*\})"
        r"|(?P<iffalse>\\iffalse(?![A-Za-z]))"
        r"|(?P<environment>\\(?:re)?newenvironment\*?\s*\{[^{}]*\}(?:\s*\[[^\]\n]*\])*)"
        r"|(?P<end_of_input>\\end\{document\}|\\endinput\b)(?!\s*(?:\\fi\b|\\else\b|\}))"  # unless it is conditional
        r"|\\(?:usepackage|RequirePackage)(?:\[[^\]\[]*\])?\{(?P<packages>[^{}]*)\}"
        rf"|\\(?P<heading>{'|'.join(_LEVELS)})\*?\s*(?=[{{\[])"
        rf"|(?P<block>\\(?:begin|end)\{{(?i:{THEOREMS}|proof)\*?\}})"
        rf"|(?P<example>\\(?:begin|end)\{{(?i:{EXAMPLES})\*?\}})"
        rf"|{FALLBACK_PATTERN})"
    )
    comment_pattern = "%.*"
    has_unclosed_conditional = False

    def on_comment(self, match: re.Match[str]) -> Iterator[Segment]:
        return self.scan_directives(match[0].lstrip("%"), match.start())

    def on_verbatim(self, match: re.Match[str]) -> Iterator[Segment]:
        end = self.find_closing(re.escape(match[0].replace("begin", "end")))
        if end is None:
            yield self.create_unread_item(match.start(), Message("unclosed-block", opening=match[0]))
            return
        body, self.position = self.text[self.position : end.start()], end.end()
        if DISPLAY_OPENING.search(body):
            if match["verbatim"] == "tikzpicture":
                yield self.create_unread_item(match.start(), Message("display-in-tikzpicture"))
            elif match[0] in body:
                yield self.create_unread_item(match.start(), Message("reopened-block", opening=match[0]))

    def on_verb(self, match: re.Match[str]) -> None:
        """Skip inline code and URLs."""

    def on_environment(self, match: re.Match[str]) -> None:
        """Skip an environment definition, whose display delimiters are unbalanced."""
        self.position = skip_environment_definition(self.text, self.position)

    def on_iffalse(self, match: re.Match[str]) -> Iterator[Segment]:
        depth = 1
        # A failed search is not repeated, which keeps the scan linear.
        for token in () if self.has_unclosed_conditional else _CONDITIONAL.finditer(self.text, self.position):
            if depth == 1 and token["end"]:
                self.position = token.end()
                return
            depth += bool(token["nested"]) - (token["end"] == "fi")
        self.has_unclosed_conditional = True
        yield self.create_unread_item(match.start(), Message("unclosed-block", opening=match[0]))

    def on_end_of_input(self, match: re.Match[str]) -> None:
        self.position = len(self.text)

    def on_packages(self, match: re.Match[str]) -> Iterator[Segment]:
        for name in match["packages"].split(","):
            yield from self.context.load_package(f"{name.strip()}.sty", self.get_location(match.start()))

    def on_heading(self, match: re.Match[str]) -> Iterator[Segment]:
        yield HeadingSegment(_LEVELS.index(match["heading"]))

    def on_example(self, match: re.Match[str]) -> Iterator[Segment]:
        yield BlockMarker.EXAMPLE if "begin" in match[0] else BlockMarker.END_OF_EXAMPLE

    def on_block(self, match: re.Match[str]) -> Iterator[Segment]:
        if "proof" in match[0].lower():
            yield BlockMarker.PROOF if "begin" in match[0] else BlockMarker.END_OF_PROOF
        else:
            yield BlockMarker.THEOREM if "begin" in match[0] else BlockMarker.END_OF_THEOREM
