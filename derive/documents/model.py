"""The document model: chains of steps, each with its source location and its declared and inferred context."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from derive.checking.report import UnparsedItem
from derive.errors import DeriveError
from derive.latex.elaboration.probability.measures import MeasurePlaceholder
from derive.latex.syntax import TexAtom
from derive.messages import NO_MESSAGE, Message
from derive.terms.statements import Context, ForAll, Relation, Statement, quantify_over, split_quantifier
from derive.terms.tree import Term


class SourceLocation(NamedTuple):
    file: str
    line: int
    cell: int | None = None

    def offset_by(self, line_count: int) -> SourceLocation:
        return SourceLocation(self.file, self.line + line_count, self.cell)

    def to_unparsed_item(self, reason: Message) -> UnparsedItem:
        return UnparsedItem(self.file, self.line, reason, self.cell)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.cell is None else f"{self.file}:cell {self.cell}:{self.line}"


class InferredDeclarations(NamedTuple):
    location: SourceLocation  # above which they are inserted
    lines: list[str]  # of declarations


class ChainRole(Enum):
    BODY = auto()
    INLINE = auto()  # supplies context, and is not a step
    GIVEN = auto()  # stated as a definition or an assumption
    CONCLUSION = auto()  # of a theorem: checked after its proof, and not used in it
    WHERE_CLAUSE = auto()  # defines a name in a conclusion


class ProseCue(Enum):
    """The function of the words before a formula."""

    NONE = auto()  # there are none, or they conclude it
    DESCRIPTION = auto()  # "The total is", which may state data or a result
    INTRODUCTION = auto()  # "Let", "Suppose"
    CIRCUMSTANCE = auto()  # "With this choice,", which may be a method or a condition
    CONSTRAINT = auto()  # "Setting this to zero"
    UNASSERTED = auto()  # "We show that": no later step may use it
    QUALIFIED = auto()  # "It is false that", "Modulo 5": not meant as written, so neither used nor flagged


@dataclass(frozen=True)
class Wording:
    """The properties of a formula that follow from its sentence and the earlier sentences of its section."""

    cue: ProseCue = ProseCue.NONE
    follows_constraint: bool = False  # an earlier sentence imposes a condition, perhaps in words only
    is_bare: bool = False  # no word precedes it
    is_neutral: bool = True  # all the words around it are recognised, and none restricts it
    is_stipulated: bool = False  # the words directly before it introduce or impose it
    is_asserted: bool = True
    suppositions: tuple[tuple[TexAtom, ...], ...] = ()  # the conditions in its sentence or row, as in "For x < 0"
    refers_to_matrices: bool = False  # its sentence speaks of matrices, and names none
    sentence_index: int | None = None
    # By name, the index of the last sentence that mentions it without an equation, or that calls it arbitrary.
    reference_indices: Mapping[str, int] = field(default_factory=dict)
    reset_indices: Mapping[str, int] = field(default_factory=dict)


class Arrow(Enum):
    IMPLIES = r"\implies"
    IMPLIED_BY = r"\impliedby"
    IFF = r"\iff"


@dataclass(frozen=True)
class ChainStep:
    location: SourceLocation
    source: str
    claim: Statement | None
    error_message: Message = NO_MESSAGE  # why there is no claim
    is_comparison: bool = True  # its sign is one that derive decides, unlike \sim or \propto
    is_approximate: bool = False  # it was written with \approx
    placeholders: tuple[str, ...] = ()  # subexpressions that are parsed as unknown quantities
    cited_labels: tuple[str, ...] = ()
    sign_labels: tuple[str, ...] = ()  # those of `cited_labels` that are set over or under its sign
    is_definition: bool = False  # it was written with := or \equiv
    cue: ProseCue = ProseCue.NONE  # of the mark on its sign
    is_skipped: bool = False  # by a `derive: skip` on its row
    ambiguity: Message = NO_MESSAGE  # why a counterexample to `claim` does not refute it
    is_internal_error: bool = False  # `error_message` describes an unexpected exception

    @property
    def distributions(self) -> frozenset[str]:
        """The subscripts of its moments, as in E_q[X]. Terms do not store them."""
        return frozenset(item for item in self.placeholders if isinstance(item, MeasurePlaceholder))


@dataclass(frozen=True)
class DocumentChain:
    steps: tuple[ChainStep, ...]
    start: SourceLocation  # of its display
    declared: Context
    inferred: tuple[Statement, ...] = ()  # such as that a covariance matrix is symmetric
    conventions: tuple[Statement, ...] = ()  # such as the definition of a bar over x
    role: ChainRole = ChainRole.BODY
    labels: tuple[str, ...] = ()
    is_consequence: bool = False  # it is written as a consequence of the relation before it
    is_continued: bool = False  # its first step continues an earlier display
    is_restricted: bool = False  # it holds under a condition that was not parsed
    has_unparsed_range: bool = False  # a bound or a "for ..." follows it, and was not parsed
    is_deduced: bool = False  # the sentence before it says that it follows
    may_be_symmetric: bool = False  # the prose mentions symmetric matrices, without naming them
    explains_next: bool = False  # it explains the next chain, and is written after it
    cue: ProseCue = ProseCue.NONE
    is_pointwise: bool = False  # the sentence before it says that it holds at a particular point
    wording: Wording = Wording()
    group: int = 0  # the chains of a section that arrows or commas connect share one
    is_in_implication: bool = False  # its group has an arrow
    constrained_names: frozenset[str] = frozenset()  # those that unparsed text in its section may constrain
    non_real_names: frozenset[str] = frozenset()  # those that the prose calls complex, operators or group elements
    arrow: Arrow | None = None  # directly before it
    is_conjunct: bool = False  # it shares a side of any arrow with the chain before it
    is_antecedent: bool = False  # it is on the first side of an arrow
    block: int = 0  # a theorem and its proof share one
    section: int = 0
    example: int = 0  # the number of the example or exercise that contains it, or 0


def describe_exception(error: Exception) -> Message:
    """Return the reason for the `unknown` verdict of a step that raised `error`."""
    if isinstance(error, DeriveError):
        return error.message
    if isinstance(error, RecursionError):
        return Message("step-recursion-limit")
    return Message("step-internal-error", error_type=type(error).__name__, detail=error)


def is_internal_error(error: Exception) -> bool:
    """Whether `error` is a defect of derive, and not a limit or a problem with the input."""
    return not isinstance(error, DeriveError | RecursionError)


def get_relation(statement: Statement | None) -> Relation | None:
    body = statement.body if isinstance(statement, ForAll) else statement
    return body if isinstance(body, Relation) else None


def compose_equations(first: Statement | None, last: Statement | None) -> Statement | None:
    """Return the equation between the left side of `first` and the right side of `last`, or None."""
    start, end = get_relation(first), get_relation(last)
    if first is None or last is None or start is None or end is None or start.sign != "=" or end.sign != "=":
        return None
    joined = Relation("=", start.left, end.right)
    ranges = {values.index: values for values in (*split_quantifier(last)[0], *split_quantifier(first)[0])}
    return quantify_over(joined, tuple(values for index, values in ranges.items() if index in joined.free_symbols()))


def is_equation(statement: Statement) -> bool:
    relation = get_relation(statement)
    return relation is not None and relation.sign == "="


def require_relation(statement: Statement) -> Relation:
    relation = get_relation(statement)
    assert relation is not None
    return relation


def get_sides(statement: Statement) -> tuple[Term, Term]:
    relation = require_relation(statement)
    return relation.left, relation.right


def with_sides(statement: Statement, left: Term, right: Term) -> Statement:
    return quantify_over(Relation(require_relation(statement).sign, left, right), split_quantifier(statement)[0])
