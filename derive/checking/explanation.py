"""The explanation of a proved step: its normal forms and its certificate, as text."""

from __future__ import annotations

from derive.checking.attempt import RELATION_BY_MASK, ProofAttempt, find_successful_attempt
from derive.kernel.core.certificates import RULES, ProofNode
from derive.kernel.core.polynomial import Poly
from derive.kernel.expansion import prove_by_expansion
from derive.kernel.normalization.terms import Translator
from derive.kernel.theories.blocks import BlockMatrix
from derive.terms import tree as t
from derive.terms.statements import Context, Relation, Statement

MAX_LINES = 30


def explain_claim(claim: Statement, context: Context) -> list[tuple[str, str]]:
    """Return (label, text) rows that explain `claim`, or none if the kernel does not prove it."""
    attempt = find_successful_attempt(claim, context)
    if attempt is None or attempt.goal_checker is None:
        is_expanded = prove_by_expansion(claim, context) is not None
        return [("certificate", "none is needed: the two sides multiply out to the same terms")] if is_expanded else []
    rows = []
    if attempt.claim != claim:
        rows.append(("in outline", "the step's abbreviations are treated as unknowns"))
    if isinstance(attempt.claim, Relation):
        translator = Translator(attempt.goal_checker.state, "skip")
        for label, side in (("left side", attempt.claim.left), ("right side", attempt.claim.right)):
            value = translator.to_value(side)
            cells = value.get_entries() if isinstance(value, BlockMatrix) else [value]
            if len(cells) == 1 and isinstance(cells[0], Poly):
                rows.append((label, f"${attempt.build_term_converter().to_display_term(cells[0])}$"))
    if not any(goal.p for goal in attempt.goal_checker.goals):
        return [*rows, ("certificate", "none is needed: the two sides have the same normal form")]
    formatter = _CertificateFormatter(attempt)
    for certificate in attempt.goal_checker.certificates:
        formatter.add_proof(certificate)
    visible_rows = (
        formatter.rows
        if len(formatter.rows) <= MAX_LINES
        else [("...", "earlier lines are left out"), *formatter.rows[-MAX_LINES:]]
    )
    return [*rows, ("certificate", "the kernel has checked each of these lines"), *visible_rows]


class _CertificateFormatter:
    def __init__(self, attempt: ProofAttempt) -> None:
        self.attempt = attempt
        self.rows: list[tuple[str, str]] = []
        self.labels: dict[tuple[Poly, int], str] = {}

    def add_proof(self, proof: ProofNode) -> str:
        """Add rows for `proof` and its premises, omitting duplicates, and return the label of its conclusion."""
        premises = [
            label
            for premise in _collect_premises(proof.arguments)
            if premise.poly.as_constant() is None and (label := self.add_proof(premise))
        ]
        if (proof.poly, proof.mask) not in self.labels:
            p = self.attempt.build_term_converter().to_display_term(proof.poly)
            stated = (
                f"${Relation(RELATION_BY_MASK[proof.mask], p, t.ZERO)}$"
                if proof.mask in RELATION_BY_MASK
                else "this case cannot arise"
            )
            description = (RULES[proof.rule].__doc__ or "").splitlines()[0]
            label = self.labels[proof.poly, proof.mask] = f"({len(self.rows) + 1})"
            sources = f" From {', '.join(dict.fromkeys(premises))}." if premises else ""
            self.rows.append((label, f"{stated}{' in this case' if proof.cases else ''}.  {description}{sources}"))
        return self.labels[proof.poly, proof.mask]


def _collect_premises(arguments: tuple[object, ...]) -> list[ProofNode]:
    nested = [proof for argument in arguments if isinstance(argument, tuple) for proof in _collect_premises(argument)]
    return [argument for argument in arguments if isinstance(argument, ProofNode)] + nested
