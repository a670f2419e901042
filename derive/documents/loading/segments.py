"""The segments of a document, independent of its file format."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from derive.checking.report import UnparsedItem
from derive.documents.model import SourceLocation
from derive.messages import NO_MESSAGE, Message


@dataclass(frozen=True)
class MathSegment:
    text: str  # with macros expanded and line numbers preserved
    source: str
    location: SourceLocation
    is_display: bool
    failure: Message = NO_MESSAGE  # why `text` is empty
    skipped_rows: tuple[range, ...] = ()  # the line offsets of each row that has a `derive: skip`


@dataclass(frozen=True)
class TextSegment:
    text: str


@dataclass(frozen=True)
class Directive:
    """The text after `derive:` in a comment."""

    text: str
    location: SourceLocation


class BlockMarker(Enum):
    THEOREM = auto()
    PROOF = auto()
    END_OF_THEOREM = auto()
    END_OF_PROOF = auto()
    EXAMPLE = auto()
    END_OF_EXAMPLE = auto()


@dataclass(frozen=True)
class HeadingSegment:
    level: int  # a larger level is nested in a smaller one


Segment = MathSegment | TextSegment | Directive | BlockMarker | HeadingSegment | UnparsedItem
