"""The kernel's entry point: check whether a claim holds under assumptions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from typing import NamedTuple

from derive.kernel.core import signs
from derive.kernel.core.atoms import Index, find_possibly_empty
from derive.kernel.core.binders import contract_deltas
from derive.kernel.core.budget import start_budget
from derive.kernel.core.certificates import ProofNode, verify_certificate
from derive.kernel.core.polynomial import Poly
from derive.kernel.core.state import Oracle, ProofState, SideConditionError
from derive.kernel.normalization.assumptions import assume_all
from derive.kernel.normalization.statements import apply_weight, check_shapes, open_quantifiers, translate_statement
from derive.kernel.normalization.terms import Translator
from derive.kernel.operations import KernelState
from derive.terms.statements import Statement
from derive.terms.tree import Term


class Goal(NamedTuple):
    p: Poly
    mask: int
    scope: tuple[Index, ...]


OracleFactory = Callable[[ProofState], Oracle]


def build_state(
    assumptions: Sequence[Statement], create_oracle: OracleFactory, unroll: bool, determinants: bool
) -> ProofState:
    """Return the proof state with the hypotheses that `assumptions` imply."""
    start_budget()
    state = KernelState(unroll)
    state.oracle = create_oracle(state)
    assume_all(state, assumptions, determinants)
    return state


class GoalChecker:
    """Checks one claim, in a copy of the proof state of its context."""

    def __init__(self, claim: Statement, state: ProofState, create_oracle: OracleFactory) -> None:
        start_budget()
        self.claim, self.state = claim, state.copy()
        self.state.oracle = create_oracle(self.state)
        self.goals: list[Goal] = []
        self.certificates: list[ProofNode] = []  # one for each of the first goals

    def build_goals(self) -> None:
        """Prove that the claim is defined, and compute its goals.

        Raise `ShapeMismatchError`, `SideConditionError` or `UnsupportedTermError` on failure.
        """
        check_shapes(Translator(self.state, "skip"), self.claim)
        translator, self.certificates = Translator(self.state, "prove"), []
        with closing(open_quantifiers(translator, self.claim)) as inner:  # type: ignore[type-var]
            self.goals = [
                Goal(contract_deltas(self.state, apply_weight(p, mask, weight)), mask, translator.indices)
                for body, weight in inner
                for p, mask in translate_statement(translator, body)
            ]

    def check_definedness(self, parts: Sequence[Term]) -> None:
        """Prove only that the shapes in the claim match and that `parts` are defined. Raise as `build_goals` does."""
        check_shapes(Translator(self.state, "skip"), self.claim)
        translator = Translator(self.state, "prove")
        for part in parts:
            translator.to_value(part)

    def prove_goals(self, thorough: bool) -> bool:
        """Return whether the oracle finds a valid certificate for every goal."""
        start_budget()
        for p, goal_mask, scope in self.goals[len(self.certificates) :]:
            certificate = self.state.oracle.find_certificate(p, goal_mask, thorough)
            if certificate is None or not verify_certificate(self.state, certificate, p, goal_mask, scope):
                return False
            self.certificates.append(certificate)
        return bool(self.goals)


def is_unsatisfiable(state: ProofState, error: SideConditionError) -> bool:
    """Return whether the side condition of `error` fails in every model."""
    no_empty_range = not find_possibly_empty(error.p.get_indices())
    return no_empty_range and signs.prove_sign(state, error.p, signs.ANY ^ error.mask)
