"""Arrange segments into sections, and assign each run of relations its role and its declarations."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from derive.checking.report import UnparsedItem
from derive.documents.loading.environments import has_relation
from derive.documents.loading.project import INCLUDE
from derive.documents.loading.segments import BlockMarker, Directive, HeadingSegment, MathSegment, Segment, TextSegment
from derive.documents.model import Arrow, ChainRole
from derive.documents.structure.chains import RelationRun, create_invalid_side, split_runs
from derive.documents.structure.cues import find_letters, is_about_point, is_denial, is_supposition
from derive.documents.structure.declarations import apply_declaration
from derive.documents.structure.prose_hints import ProseHints, extract_moment
from derive.errors import DeriveError
from derive.latex.syntax import TexAtom, parse_atoms
from derive.latex.syntax.atoms import strip_layout
from derive.messages import NO_MESSAGE, Message
from derive.terms.statements import Context

_LABEL = re.compile(r"\\(?:label|tag)\*?\{([^{}]*)\}")
_LABEL_AFTER = re.compile(r"\s*(?::eqlabel:`([^`]*)`|\{#([^{}\s]*)\}|\(([\w:.-]+)\))")
REFERENCE = re.compile(r"\\[A-Za-z]*ref\{([^{}]*)\}|(?::eqref:|\{eq\})`([^`]*)`|@(eq-[\w-]+)|\((\d[\d.]*)\)")
_MARKUP = re.compile(r"\]\([^()\s]*\)|\\[A-Za-z]+|[\[\]{}*_]")
_CUE = re.compile(
    r"\b(?:(then|it holds|it follows)|(let|consider|assum|suppos|given(?! by| as)|define|if)|(where|with))", re.I
)
_ASSUMED = re.compile(
    r"\b(?:assum\w*|suppos\w*|if(?! we\b.*\bwe\b)|setting|(?<!data )(?<!the )(?<!\ba )set|whenever)\b[^,]*$", re.I
)
_DEDUCED = re.compile(
    r"\b(?:thus|therefore|hence|so|then|get|have|into|finds?|leads?|implies|arrive|finally|becomes?|i\.e|such that)\b"
    r"|\b(?:obtain|giv(?:e|ing)s?\b|yield|follow|simplif|(?:re)?writ|substitut|plug|rearrang|reduc|evaluat)",
    re.I,
)
_INTRODUCTION = re.compile(r"\b(?:defin\w*|let|consider|example|suppos\w*|if|case|instead|another|similarly)\b", re.I)
_CONTINUATION = re.compile(r"[\s,;(]*(?:and|or|with|where|i\.e|such that|for|in which|as well|$)", re.I)
_ASSERTION = re.compile(r",[^,]*\b(?:is|are|equals?|satisf(?:y|ies)|have|has)(?: given by| equal to)?\W*$")
_EQUIVALENT = re.compile(r"\W*is equivalent to\W*")
_RANGE_FOLLOWS = re.compile(r"[\s,]*(?:for|if|when|whenever)\s*")  # and then an inline formula
_USED = re.compile(r"we have (?:used|applied)")
_WHERE_CLAUSE = re.compile(r"[\s,;(]*(?:where|with|in which)\b")


@dataclass
class OutlineItem:
    """A run of relations, or a display that could not be split into runs."""

    segment: MathSegment
    run: RelationRun  # empty if the display could not be split
    declared: Context
    role: ChainRole
    block: int
    labels: list[str]
    citations: tuple[str, ...]
    failure: Message = NO_MESSAGE
    is_deduced: bool = False
    is_hoisted: bool = False  # it is checked before the display that it follows
    is_denied: bool = False  # by the words after it
    suffix: str = ""  # the remainder of its sentence, up to the next formula
    is_pointwise: bool = False
    example: int = 0
    refused_letters: frozenset[str] = frozenset()  # the base names in earlier malformed declarations


@dataclass
class OutlineSection:
    number: int = 0
    items: list[OutlineItem] = field(default_factory=list)
    hints: ProseHints = field(default_factory=ProseHints)
    unread: list[UnparsedItem] = field(default_factory=list)
    skipped: list[UnparsedItem] = field(default_factory=list)  # by `derive: skip`


def build_outline(segments: Iterable[Segment]) -> tuple[list[OutlineSection], list[DeriveError]]:
    """Return the sections of `segments`, and an error for each malformed declaration."""
    builder = _OutlineBuilder()
    for segment in segments:
        builder.add_segment(segment)
    builder.end_sentence()
    return builder.sections, builder.errors


def find_references(text: str) -> tuple[str, ...]:
    return tuple(label.strip() for match in REFERENCE.findall(text) for label in "".join(match).split(","))


class _OutlineBuilder:
    def __init__(self) -> None:
        self.sections = [OutlineSection()]
        self.errors: list[DeriveError] = []
        self.declared = Context()
        self.heading_stack: list[tuple[int, Context]] = []  # the open headings, each with what was declared before it
        self.block = self.example = self.example_count = 0
        self.refused_letters: frozenset[str] = frozenset()
        self.role = ChainRole.BODY
        self.in_theorem = self.has_concluded = self.has_conclusion_display = self.skip_next = False
        self.is_chain_broken = False  # the last display gave no relation that the next could continue
        self.sentence = ""
        self.formulas: list[list[TexAtom]] = []
        self.citations: list[str] = []
        self.labels: list[str] | None = None  # of the display that has just ended
        self.follows_display = False  # in the same sentence
        self.last_display: int | None = None  # the index of its first item

    def add_segment(self, segment: Segment) -> None:
        if isinstance(segment, TextSegment):
            self.add_text(segment.text)
        elif isinstance(segment, MathSegment):
            self.add_math(segment)
        elif isinstance(segment, Directive):
            self.apply_directive(segment)
        elif isinstance(segment, UnparsedItem):
            self.add_unread_item(segment)
        else:
            self.end_sentence()
            if segment is BlockMarker.EXAMPLE:
                self.example = self.example_count = self.example_count + 1
                return
            self.example = 0
            if segment is not BlockMarker.END_OF_EXAMPLE:
                self.add_marker(segment)

    def add_marker(self, marker: BlockMarker | HeadingSegment) -> None:
        if self.in_theorem and not self.has_concluded and self.last_display is not None:
            for item in self.sections[-1].items[self.last_display :]:  # a theorem states something
                item.role = ChainRole.CONCLUSION if item.role is ChainRole.GIVEN else item.role
        if marker not in (BlockMarker.PROOF, BlockMarker.END_OF_THEOREM):
            self.block += 1
        self.in_theorem = marker is BlockMarker.THEOREM
        self.has_concluded = self.has_conclusion_display = False
        self.role = ChainRole.CONCLUSION if self.in_theorem else ChainRole.BODY
        if isinstance(marker, HeadingSegment):
            while self.heading_stack and self.heading_stack[-1][0] >= marker.level:
                self.declared = self.heading_stack.pop()[1]
            self.heading_stack.append((marker.level, self.declared))
            self.sections.append(OutlineSection(len(self.sections)))
        self.last_display = None

    def apply_directive(self, directive: Directive) -> None:
        if directive.text == "skip":
            self.skip_next = True
            return
        try:
            self.declared = apply_declaration(directive.text, self.declared)
        except DeriveError as error:
            self.errors.append(DeriveError(error.message, directive.location.file, directive.location.line))
            arguments = directive.text.partition(" ")[2]
            self.refused_letters |= set(re.findall(r"\\?[A-Za-z]+", arguments))
            with suppress(DeriveError):
                self.refused_letters |= find_letters(parse_atoms(arguments))

    def add_unread_item(self, item: UnparsedItem) -> None:
        """Record `item` as unread, or as skipped if it follows a `derive: skip`."""
        section = self.sections[-1]
        (section.skipped if self.skip_next else section.unread).append(item)
        self.skip_next, self.is_chain_broken = False, True

    def add_text(self, text: str) -> None:
        if self.labels is not None and (match := _LABEL_AFTER.match(text)):
            self.labels.append("".join(match.groups("")))
            text = text[match.end() :]
        if self.labels is not None and (item := self.get_last_displayed_item()):
            item.is_denied = is_denial(text)
            is_sentence_open = self.follows_display and not text.lstrip()[:1].isupper()
            item.suffix = re.split(r"\.(?:\s|$)|\n\s*\n", _MARKUP.sub("", text).strip())[0] if is_sentence_open else ""
            item.run.has_range = item.run.has_range or bool(_RANGE_FOLLOWS.fullmatch(text))
        self.labels = None
        self.citations += find_references(text)
        for number, fragment in enumerate(re.split(r"(?<!i\.e)(?<!\.d)\.\s|\n\s*\n(?=[A-Z])", _MARKUP.sub("", text))):
            if number:
                self.end_sentence()
            self.sentence += re.sub(r"[\s~]+", " ", fragment)
            if number and self.in_theorem and fragment.strip():
                self.role = ChainRole.CONCLUSION
            for then, given, _ in _CUE.findall(fragment) if self.in_theorem else ():
                self.has_concluded = self.has_concluded or bool(then)
                if then or not self.has_concluded:
                    self.role = ChainRole.CONCLUSION if then else ChainRole.GIVEN if given else self.role
                elif self.has_conclusion_display:  # earlier, the "if" of "Then, if ..." precedes the conclusion
                    self.role = ChainRole.WHERE_CLAUSE

    def get_last_displayed_item(self) -> OutlineItem | None:
        """Return the last item of the last display, if it has a relation."""
        items = self.sections[-1].items[self.last_display :] if self.last_display is not None else []
        return items[-1] if items and items[-1].run.signs else None

    def end_sentence(self) -> None:
        is_given = not (self.in_theorem and self.has_concluded and self.role is ChainRole.CONCLUSION)
        self.sections[-1].hints.record_sentence(self.sentence, self.formulas, is_given)
        self.sentence, self.formulas, self.follows_display = "", [], False

    def add_math(self, segment: MathSegment) -> None:
        if segment.is_display and self.skip_next:
            self.add_unread_item(segment.location.to_unparsed_item(Message("skipped-by-directive")))
            return
        try:
            atoms, failure = parse_atoms(segment.text), segment.failure
        except DeriveError as error:
            atoms, failure = [], error.message
        runs, section = split_runs(atoms), self.sections[-1]
        for run in runs:
            section.hints.record_formula(run.sides[0], run.signs[0].text, run.sides[1])
        if segment.is_display:
            locations = (segment.location.offset_by(row[-1]) for row in segment.skipped_rows)
            section.skipped += [location.to_unparsed_item(Message("skipped-by-directive")) for location in locations]
            is_remainder = not runs and not self.sentence.strip() and self.follows_display
            if is_remainder and any(atom.is_sign("+", "-", r"\cdot", r"\times") for atom in strip_layout(atoms)[:1]):
                if item := self.get_last_displayed_item():
                    item.run.sides[-1] = create_invalid_side(Message("side-spans-displays"))
            if not runs and has_relation(segment.text):  # such as a system of equations in `cases`
                section.hints.constrained_symbols |= find_letters(atoms)
            self.add_display(segment, runs, failure)
            return
        if self.role is not ChainRole.CONCLUSION and (self.in_theorem or not is_supposition(self.sentence)):
            self.add_inline_runs(segment, runs)
        self.citations += find_references(segment.text) if "ref" in segment.text else ()
        self.sentence += f"⟦{len(self.formulas)}⟧"
        self.formulas.append(atoms)
        if self.role is not ChainRole.CONCLUSION and not runs:
            if text := extract_moment(self.sentence, self.formulas, segment.text):
                self.add_inline_runs(replace(segment, text=text, source=text), split_runs(parse_atoms(text)))

    def add_inline_runs(self, segment: MathSegment, runs: list[RelationRun]) -> None:
        self.add_items([OutlineItem(segment, run, self.declared, ChainRole.INLINE, self.block, [], ()) for run in runs])

    def add_display(self, segment: MathSegment, runs: list[RelationRun], failure: Message) -> None:
        self.labels = _LABEL.findall(segment.text)
        if self.role is ChainRole.GIVEN and self.is_theorem_conclusion():
            self.role = ChainRole.CONCLUSION
        is_assumed = self.role is ChainRole.BODY and bool(_ASSUMED.search(self.sentence[-60:]))
        is_deduced = bool(_DEDUCED.search(self.sentence)) and not _INTRODUCTION.search(self.sentence)
        citations = tuple(self.citations[-8:])
        item = OutlineItem(segment, RelationRun(), self.declared, self.role, self.block, self.labels, citations)
        item.is_deduced, first_role = is_deduced, ChainRole.GIVEN if is_assumed else self.role
        steps = [run for run in runs if not run.is_annotation] or runs[:1]
        item.is_pointwise = is_about_point(self.sentence)
        if steps and self.follows_display and _EQUIVALENT.fullmatch(self.sentence):
            steps[0].arrow, steps[0].is_consequence = Arrow.IFF, True
        if steps and self.is_chain_broken and not steps[0].sides[0]:
            steps[0].sides[0] = create_invalid_side(Message("continuation-without-step"))
        self.is_chain_broken = not steps
        items = [replace(item, run=run, role=self.role if run.is_consequence else first_role) for run in steps]
        if not items and (failure or has_relation(segment.text) or re.search(INCLUDE, segment.text)):
            items = [replace(item, failure=failure or Message("no-supported-relation"))]
            self.add_unread_item(segment.location.to_unparsed_item(items[0].failure))
        self.add_items(items)
        if not self.is_where_clause:
            self.last_display = len(self.sections[-1].items) - len(items)
        self.citations = []
        if self.role is ChainRole.CONCLUSION:
            self.has_concluded = self.has_conclusion_display = True
        self.end_sentence()
        self.follows_display = not segment.source.rstrip(" \n\\;,").endswith(".")

    def is_theorem_conclusion(self) -> bool:
        """Whether the sentence starts a conclusion without a marker word, as "Given ..., the estimate is" does."""
        if _CUE.match(re.sub(r"^[^A-Za-z⟦]*", "", self.sentence)):
            return bool(_ASSERTION.search(self.sentence))
        return not _CONTINUATION.match(self.sentence) and self.last_display is not None

    @property
    def is_where_clause(self) -> bool:
        """Whether this is the "where ..." of the display before it."""
        is_one_sentence = self.follows_display and self.role is ChainRole.BODY and self.last_display is not None
        is_deduced = _DEDUCED.search(_USED.sub("", self.sentence))
        return is_one_sentence and bool(_WHERE_CLAUSE.match(self.sentence)) and not is_deduced

    def add_items(self, items: list[OutlineItem]) -> None:
        """Append `items`. Those of a "where" clause are inserted before the display that needs them."""
        section_items = self.sections[-1].items
        for item in items:
            item.example, item.refused_letters = self.example, self.refused_letters
        if self.is_where_clause and self.last_display is not None:
            section_items[self.last_display : self.last_display] = [replace(item, is_hoisted=True) for item in items]
            self.last_display += len(items)
        else:
            section_items += items
