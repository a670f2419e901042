"""The data model of theorems and their proofs. Nothing here checks them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from derive.dsl.connectives import all_of
from derive.dsl.module import ModuleLocation, ProofItem, as_text, get_caller_location
from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.names import RangeSpec, as_ranges, as_symbols, build_definition, check_range_order
from derive.terms.node import Node
from derive.terms.statements import Relation, Statement, as_statement, quantify_over
from derive.terms.tree import Definition, Range, Symbol, Term, as_term

Substitution = tuple[tuple[Symbol, Term], ...]


class Citable:
    """A result that a step can cite: its `hypotheses` imply its `statement`."""

    location: ModuleLocation
    hypotheses: tuple[Statement, ...]

    @property
    def label(self) -> str:
        return self.name if isinstance(self, Theorem) else f"line {self.location.line}"

    def at(self, values: Mapping[Any, Any], *, samples: RangeSpec = ()) -> Citation:
        """Return a citation of this result with `values` substituted for its symbols.

        With `samples=(i, 1, N)`, the random variables take the values given for them, such as `x[i]`, each `i` with
        probability 1/N.
        """
        ranges = as_ranges(samples)
        if len(ranges) > 1:
            raise DeriveError(Message("multiple-sample-ranges"))
        return Citation(self, _as_substitution(values), ranges[0] if ranges else None)


@dataclass(frozen=True)
class Citation:
    source: Citable
    values: Substitution = ()
    samples: Range | None = None


@dataclass(frozen=True, eq=False)
class ProofStep:
    """One line that gets a verdict: a link of a chain, a conclusion, a worked value or an erratum's claim."""

    claim: Statement
    hypotheses: tuple[Statement, ...]  # the assumptions and suppositions in force
    location: ModuleLocation
    reason: str = ""
    citations: tuple[Citation, ...] = ()
    previous_line: Citable | None = None  # the line before a `hence`, which it cites implicitly
    expect_false: bool = False  # it is recorded as false
    suppositions: tuple[Statement, ...] = ()  # those of `hypotheses` that the proof supposes

    @property
    def all_citations(self) -> tuple[Citation, ...]:
        return (Citation(self.previous_line), *self.citations) if self.previous_line else self.citations


class ProofLine(Citable):
    """A chain or a conclusion."""

    def __init__(self, theorem: Theorem) -> None:
        self.theorem, self.hypotheses, self.location = theorem, theorem.get_active_hypotheses(), get_caller_location()
        self.steps: list[ProofStep] = []

    def _append_step(
        self, claim: Statement, location: ModuleLocation, reason: str, by: Any, previous_line: Citable | None = None
    ) -> ProofStep:
        suppositions = self.hypotheses[len(self.theorem.hypotheses) :]
        step = ProofStep(
            claim, self.hypotheses, location, as_text(reason), as_citations(by), previous_line, False, suppositions
        )
        self.steps.append(step)
        return step

    def _repr_markdown_(self) -> str:
        return self.theorem._repr_markdown_()


class Chain(ProofLine):
    """`start = ... <= ...`. With `ranges`, it is claimed for each value of their indices."""

    def __init__(self, theorem: Theorem, start: Term, ranges: tuple[Range, ...]) -> None:
        super().__init__(theorem)
        self.start, self.ranges = start, ranges
        self.relations: list[Relation] = []  # one for each step

    def _add_relation(self, sign: str, right: Any, reason: str, by: Any) -> Self:
        relation = Relation(sign, self.relations[-1].right if self.relations else self.start, as_term(right))
        self._append_step(quantify_over(relation, self.ranges), get_caller_location(), reason, by)
        self.relations.append(relation)
        return self

    def eq(self, right: Any, reason: str = "", *, by: Any = ()) -> Self:
        return self._add_relation("=", right, reason, by)

    def ne(self, right: Any, reason: str = "", *, by: Any = ()) -> Self:
        return self._add_relation("!=", right, reason, by)

    def lt(self, right: Any, reason: str = "", *, by: Any = ()) -> Self:
        return self._add_relation("<", right, reason, by)

    def le(self, right: Any, reason: str = "", *, by: Any = ()) -> Self:
        return self._add_relation("<=", right, reason, by)

    def gt(self, right: Any, reason: str = "", *, by: Any = ()) -> Self:
        return self._add_relation(">", right, reason, by)

    def ge(self, right: Any, reason: str = "", *, by: Any = ()) -> Self:
        return self._add_relation(">=", right, reason, by)


class Conclusion(ProofLine):
    """A statement that follows from the line before it and from what it cites."""

    def __init__(self, theorem: Theorem, claim: Statement, reason: str, by: Any, previous_line: Citable | None) -> None:
        super().__init__(theorem)
        self.step = self._append_step(claim, self.location, reason, by, previous_line)


class Supposition(Citable):
    """A block of a proof with extra hypotheses. It extends to the end of its `with` block, or else of the proof."""

    def __init__(self, theorem: Theorem, statements: tuple[Statement, ...], text: str) -> None:
        self.theorem, self.statements, self.text = theorem, statements, as_text(text)
        self.location = get_caller_location()
        self.statement = all_of(*statements)
        self.hypotheses = (*theorem.get_active_hypotheses(), *statements)
        self.proof: list[ProofPart] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        del self.theorem.open_suppositions[self.theorem.open_suppositions.index(self) :]


@dataclass(frozen=True)
class Remark:
    text: str


@dataclass(frozen=True)
class LocalDefinition:
    definition: Definition
    text: str


@dataclass(frozen=True)
class Witness:
    """The values that prove an existential statement."""

    values: Substitution
    text: str


ProofPart = Chain | Conclusion | Supposition | Remark | LocalDefinition | Witness
_Part = TypeVar("_Part", bound=ProofPart)


class Theorem(ProofItem, Citable):
    """A statement, true for all values of its symbols that meet the assumptions, and its proof."""

    kind = "theorem"

    def __init__(self, title: str, statement: Any, *, assuming: Any = (), text: str = "") -> None:
        self.statement = all_of(*as_statements(statement))
        self.hypotheses = as_statements(assuming)
        self.proof: list[ProofPart] = []
        self.open_suppositions: list[Supposition] = []
        super().__init__(title, text)

    def chain(self, start: Any, *, over: RangeSpec = ()) -> Chain:
        return self._append_part(Chain(self, as_term(start), check_range_order(as_ranges(over))))

    def hence(self, claim: Any, reason: str = "", *, by: Any = ()) -> Conclusion:
        blocks = [self.proof, *(supposition.proof for supposition in self.open_suppositions)]
        previous_line = next(
            (part for block in blocks[::-1] for part in block[::-1] if isinstance(part, ProofLine)), None
        )
        return self._append_part(Conclusion(self, all_of(*as_statements(claim)), reason, by, previous_line))

    def suppose(self, supposed: Any, text: str = "") -> Supposition:
        supposition = self._append_part(Supposition(self, as_statements(supposed), text))
        self.open_suppositions.append(supposition)
        return supposition

    def define(self, name: str, body: Any, text: str = "", *, of: Any = (), over: RangeSpec = ()) -> Definition:
        definition = build_definition(name, body, of=of, over=over)
        return self._append_part(LocalDefinition(definition, as_text(text))).definition

    def take(self, values: Mapping[Any, Any], text: str = "") -> None:
        self._append_part(Witness(_as_substitution(values), as_text(text)))

    def remark(self, text: str) -> None:
        self._append_part(Remark(as_text(text)))

    def get_active_hypotheses(self) -> tuple[Statement, ...]:
        return self.open_suppositions[-1].hypotheses if self.open_suppositions else self.hypotheses

    def _append_part(self, part: _Part) -> _Part:
        (self.open_suppositions[-1].proof if self.open_suppositions else self.proof).append(part)
        return part

    def iter_parts(self) -> Iterator[ProofPart]:
        """Yield every part of the proof in order, including those inside suppositions."""
        stack = self.proof[::-1]
        while stack:
            yield (part := stack.pop())
            if isinstance(part, Supposition):
                stack += part.proof[::-1]

    @property
    def lines(self) -> list[ProofLine]:
        return [part for part in self.iter_parts() if isinstance(part, ProofLine)]

    @property
    def steps(self) -> list[ProofStep]:
        return [step for line in self.lines for step in line.steps]

    def get_formulas(self) -> list[Node]:
        formulas: list[Node] = [self.statement, *self.hypotheses, *(step.claim for step in self.steps)]
        for part in self.iter_parts():
            if isinstance(part, Supposition):
                formulas += part.statements
            elif isinstance(part, LocalDefinition):
                formulas.append(part.definition)
        return formulas


class Lemma(Theorem):
    kind = "lemma"


class Corollary(Theorem):
    kind = "corollary"


class Erratum(ProofItem):
    """A misprint. It passes only while `claim` is refuted and its `correction`, if it has one, is proved."""

    kind = "erratum"

    def __init__(self, title: str, claim: Any, *, assuming: Any = (), correction: Any = None, text: str = "") -> None:
        self.hypotheses = as_statements(assuming)
        self.step = ProofStep(as_statement(claim), self.hypotheses, get_caller_location(), expect_false=True)
        self.correction = (
            None if correction is None else ProofStep(as_statement(correction), self.hypotheses, get_caller_location())
        )
        super().__init__(title, text)

    def get_formulas(self) -> list[Node]:
        return [self.step.claim, *self.hypotheses, *([self.correction.claim] if self.correction else [])]


class Fallacy(Erratum):
    """A step that is tempting and false."""

    kind = "fallacy"


def as_statements(value: Any) -> tuple[Statement, ...]:
    return tuple(map(as_statement, value if isinstance(value, list | tuple) else [value]))


def as_citations(by: Any) -> tuple[Citation, ...]:
    cited = by if isinstance(by, list | tuple) else [by]
    for source in cited:
        if not isinstance(source, Citable | Citation):
            raise DeriveError(Message("invalid-citation-type", type=type(source).__name__))
    return tuple(Citation(source) if isinstance(source, Citable) else source for source in cited)


def _as_substitution(values: Mapping[Any, Any]) -> Substitution:
    if not isinstance(values, Mapping):
        raise DeriveError(Message("substitution-not-mapping"))
    return tuple(zip(as_symbols(tuple(values)), map(as_term, values.values()), strict=True))
