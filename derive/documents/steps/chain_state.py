"""The premises of one chain: those that each of its steps may use, and those that it adds to the index."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property

from derive.documents.model import (
    ChainRole,
    DocumentChain,
    ProseCue,
    compose_equations,
    get_relation,
    get_sides,
    is_equation,
)
from derive.documents.premises.index import Premise, PremiseIndex
from derive.documents.premises.numeric_evaluator import NumericEvaluator, TestVector
from derive.documents.premises.selector import PremiseSelector
from derive.documents.steps.rounding import get_decimal_literal
from derive.documents.steps.step_checker import StepChecker
from derive.documents.subterms import collect_subterms, get_value_symbols, has_moments, is_head, is_identity, is_name
from derive.terms.statements import Distributed, Property, Statement


class ChainState:
    """Records by index which steps of `chain` are confirmed, flagged or inexact."""

    def __init__(self, chain: DocumentChain, premise_index: PremiseIndex) -> None:
        self.chain, self.premise_index = chain, premise_index
        self.first_relation = get_relation(chain.steps[0].claim)
        self.is_usable = [True] * len(chain.steps)  # whether each step may become a premise
        self.confirmed: set[int] = set()
        self.inexact = {index for index, step in enumerate(chain.steps) if step.is_approximate}  # or rounded
        self.suppressed_index = -1  # of a step that fails only because it starts from a flagged side

    @cached_property
    def evaluator(self) -> NumericEvaluator:
        chain = self.chain
        symbols = [symbol for step in chain.steps if step.claim is not None for symbol in step.claim.free_symbols()]
        properties = (item for item in (*chain.inferred, *chain.declared.assumptions) if isinstance(item, Property))
        symmetric = frozenset(item.subject for item in properties if item.name != "invertible")
        return NumericEvaluator(TestVector(symbols, symmetric))

    def build_step_checker(self, index: int) -> StepChecker | None:
        """Return a checker for step `index`, or None if that step does not exist or is not a relation."""
        chain, premise_index, first = self.chain, self.premise_index, self.first_relation
        if index >= len(chain.steps) or (claim := chain.steps[index].claim) is None or get_relation(claim) is None:
            return None
        step, sides, symbols, preceding = chain.steps[index], get_sides(claim), get_value_symbols(claim), []
        if index and first is not None and self.is_usable[0]:
            # `0 = -2S = S` holds because the chain starts at 0.
            if not first.left.free_symbols() or (index > 1 and first.left in collect_subterms(claim)):
                preceding = premise_index.create_premises(chain.steps[:1])
        elif not index and (previous := premise_index.previous):
            is_similar = 2 * len(previous.symbols & symbols) >= len(previous.symbols | symbols) > 0
            preceding = [previous] if is_similar or chain.arrow else []
        excluded = [claim] if premise_index.find_by_statement(claim) else []
        if first is not None and chain.role is not ChainRole.CONCLUSION:
            # The proof may be deriving the "where" clause of its theorem.
            definitions = premise_index.find_definitions(first.left)
            excluded += [item.statement for item in definitions if item.is_where_clause and item.block == chain.block]
        conventions = [Premise(convention, None, 0, block=chain.block) for convention in chain.conventions]
        conventions = [premise for premise in conventions if premise.head not in sides]  # a need never restates a step
        # A proof may cite its theorem for the definition of a name that is not an entire side of the step.
        cited = premise_index.find_cited(step.cited_labels) + [
            premise
            for premise in premise_index.find_pending(step.sign_labels)
            if premise.head is not None and is_name(premise.head) and premise.head not in sides
        ]
        selector = PremiseSelector(
            premise_index, cited, preceding, excluded, conventions, chain.section, step.distributions, chain
        )
        return StepChecker(claim, step, chain, selector, self.evaluator, index - 1 in self.confirmed)

    def get_chain_premises(self, step_index: int) -> list[Premise]:
        """Return the steps before `step_index` that are neither confirmed nor flagged."""
        indices = (index for index in range(step_index) if self.is_usable[index] and index not in self.confirmed)
        return self.premise_index.create_premises(self.chain.steps[index] for index in indices)

    def record_premises(self) -> None:
        """Add the premises of the checked chain to the index, each with its scope."""
        chain, premise_index, premises = self.chain, self.premise_index, self._collect_premises()
        if chain.cue in (ProseCue.UNASSERTED, ProseCue.QUALIFIED):
            premises = [premise for premise in premises if premise.is_derived]
        if chain.is_in_implication and not (chain.arrow or chain.is_conjunct) and self._is_antecedent_asserted():
            premise_index.asserted_groups.add((chain.section, chain.group))
        is_hypothetical = chain.is_in_implication and (chain.section, chain.group) not in premise_index.asserted_groups
        is_local = is_hypothetical or not chain.wording.is_asserted or self._is_unconfirmed_inline_claim()
        distributions = frozenset(name for step in chain.steps for name in step.distributions)
        for index, premise in enumerate(premises):
            premises[index] = replace(
                premise,
                sequence_number=premise_index.count,
                is_where_clause=chain.role is ChainRole.WHERE_CLAUSE,
                distributions=distributions if distributions and has_moments(premise.statement) else frozenset(),
                block=chain.block,
                section=chain.section,
                example=chain.example,
                is_pointwise=chain.is_pointwise or any(step.cue is ProseCue.CONSTRAINT for step in chain.steps),
                has_range=chain.has_unparsed_range,
                group=chain.group if is_local else None,
                sentence_index=chain.wording.sentence_index,
            )
            if premise.statement.free_symbols():
                premise_index.add_premise(premises[index], chain.labels)
        if chain.role is not ChainRole.INLINE and not chain.explains_next:
            premise_index.previous = premises[-1] if premises and all(self.is_usable) else None
            self._record_operand(premises)

    def _collect_premises(self) -> list[Premise]:
        """Return the reusable steps, and the equation from the first side to the last side that is reached."""
        chain = self.chain
        premises: list[Premise] = []
        composed: Statement | None = None
        is_unbroken = True
        for index, step in enumerate(chain.steps):
            relation = get_relation(step.claim)
            # A final decimal may be rounded in this step, or in the next.
            may_be_rounded = (
                (index or 1 in self.inexact) and relation is not None and get_decimal_literal(relation.right)
            )
            is_reliable = index in self.confirmed or not (may_be_rounded or step.cue is ProseCue.UNASSERTED)
            is_reusable = is_reliable and self.is_usable[index] and index not in self.inexact
            if step.claim is None or not is_reusable or chain.is_restricted:
                is_unbroken &= (step.claim is None or index + 1 == self.suppressed_index) and step.is_comparison
                continue
            if not index or (relation is not None and (relation.sign != "=" or is_head(relation.left))):
                premises.append(Premise(step.claim, step.location, 0, is_derived=index in self.confirmed))
            is_unbroken &= is_equation(step.claim)
            if index and is_unbroken and (equation := compose_equations(chain.steps[0].claim, step.claim)) is not None:
                composed, end = equation, index
        if composed is not None:
            steps = self.premise_index.create_premises(chain.steps[: end + 1])
            premises.append(Premise(composed, chain.steps[end].location, 0, steps=tuple(steps)))
        return premises

    def _is_antecedent_asserted(self) -> bool:
        """Whether the chain, which starts an implication, is also stated, confirmed, imposed or a definition."""
        chain, first = self.chain, self.first_relation
        earlier = None if first is None else self.premise_index.find_by_statement(first)
        is_definition = first is not None and is_head(first.left) and bool(first.right.free_symbols())
        return (
            (earlier is not None and earlier.is_in_scope(chain))
            or len(self.confirmed) == len(chain.steps)
            or chain.cue is ProseCue.CONSTRAINT
            or chain.wording.is_stipulated
            or (is_definition and chain.role is not ChainRole.INLINE and not chain.wording.is_bare)
        )

    def _is_unconfirmed_inline_claim(self) -> bool:
        """Whether the chain is an inline identity or moment of a stated distribution, not assumed or confirmed."""
        chain, first = self.chain, self.first_relation
        is_assumed = chain.cue in (ProseCue.INTRODUCTION, ProseCue.CONSTRAINT)
        if chain.role is not ChainRole.INLINE or first is None or is_assumed:
            return False
        if has_moments(first):
            related = (premise.statement for premise in self.premise_index.find_related(get_value_symbols(first)))
            is_claim = any(
                isinstance(statement, Distributed) and get_value_symbols(statement) & get_value_symbols(first.left)
                for statement in (*chain.declared.assumptions, *related)
            )
        else:
            is_claim = first.sign == "=" and bool(first.free_symbols()) and is_identity(first)
        return is_claim and (checker := self.build_step_checker(0)) is not None and checker.confirmation is None

    def _record_operand(self, premises: list[Premise]) -> None:
        """Record what the converse of a following arrow must confirm, and that it may not use `premises`."""
        chain, premise_index = self.chain, self.premise_index
        if not (chain.arrow or chain.is_conjunct):
            premise_index.earlier_operands = []
        premise_index.earlier_operands += [premise.statement for premise in premises]
        operand = [
            None
            if step.claim is None or chain.is_restricted or chain.has_unparsed_range
            else Premise(step.claim, step.location, premise_index.count)
            for step in chain.steps
        ]
        premise_index.operand = [*premise_index.operand, *operand] if chain.is_conjunct else operand
