"""Verdicts and results."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum

from derive.messages import NO_MESSAGE, Message
from derive.terms.late_binding import resolve_function
from derive.terms.statements import Relation, Statement
from derive.terms.tree import Term


class Verdict(StrEnum):
    PROVED = "proved"
    CONDITIONAL = "conditional"
    REFUTED = "refuted"
    UNKNOWN = "unknown"
    PREMISE = "premise"
    SUSPECT = "suspect"


CONFIRMED_VERDICTS = (Verdict.PROVED, Verdict.CONDITIONAL)


@dataclass(frozen=True)
class Result:
    """The verdict on one step."""

    verdict: Verdict
    claim: Statement | None = None  # None if the formula was not parsed
    reason: Message = NO_MESSAGE
    conditions: tuple[Statement, ...] = ()  # what `needs` says, as trees
    needs: tuple[str, ...] = ()  # declaration lines to paste
    counterexample: dict[str, str] = field(default_factory=dict)  # each name with its exact value
    values: tuple[str, str] | None = None  # of the two sides, in the counterexample
    witness: tuple[Relation, ...] = ()  # the counterexample as equations, where it has that form
    sides: tuple[Term, Term] | None = None  # `values` as terms
    difference: Term | None = None  # the left side minus the right side, in normal form
    used: tuple[Statement, ...] = ()  # the assumptions that the proof uses
    notes: tuple[str, ...] = ()  # such as that integrability is assumed
    fault: bool = False  # the kernel and a model disagree: an internal error, and the verdict is `unknown`

    @property
    def code(self) -> str:
        """The stable code of `reason`, or "" if there is no reason."""
        return getattr(self.reason, "code", "")

    def _repr_markdown_(self) -> str:
        return str(resolve_function("render_result_markdown")(self))
