"""Classify a step by its wording and its form: as a claim that may be refuted, or as a premise."""

from __future__ import annotations

from derive.checking.decision import decide_claim
from derive.checking.result import Verdict
from derive.counterexamples import find_model
from derive.documents.model import Arrow, ChainRole, DocumentChain, ProseCue
from derive.documents.premises.numeric_tests import holds_numerically
from derive.documents.steps.refutation import has_one_unknown, is_expansion, is_polynomial, redefines_constant
from derive.documents.steps.step_checker import StepChecker
from derive.documents.subterms import collect_subterms, find_unconstrained_side, get_value_symbols, is_identity
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import Relation


def find_premise_reason(checker: StepChecker) -> Message | None:
    """Return why the first step of a chain is a premise, if that is evident without a proof attempt."""
    chain, relation, premise_index = checker.chain, checker.relation, checker.selector.premise_index
    if chain.role in (ChainRole.GIVEN, ChainRole.WHERE_CLAUSE):
        return Message("premise-given")
    if chain.arrow in (Arrow.IFF, Arrow.IMPLIED_BY):
        return None
    if not is_identity(relation) and (earlier := premise_index.find_by_statement(checker.claim)):
        if chain.role is ChainRole.CONCLUSION:
            return Message("premise-ends-proof", location=earlier.location)
        return Message("premise-repeated", location=earlier.location)
    is_justified = chain.is_consequence or chain.is_deduced or chain.role is ChainRole.CONCLUSION
    if _is_range_constraint(relation) and not is_justified:
        if not (_has_constrained_symbol(chain, relation) and _has_no_model(chain, relation)):
            return Message("premise-range")
    name = relation.left
    is_new = isinstance(name, t.Symbol) and not premise_index.references_symbol(name)
    if is_new and not any(name in node.free_symbols() for node in (relation.right, *chain.declared.assumptions)):
        return Message("premise-introduces-symbol", name=name)
    return None


def is_stipulated(checker: StepChecker, index: int) -> bool:
    """Whether the wording or the position of step `index` makes it a hypothesis, a definition or a goal."""
    chain, step, relation = checker.chain, checker.step, checker.relation
    if not relation.free_symbols():
        return step.cue is ProseCue.UNASSERTED or step.is_definition
    if step.cue in (ProseCue.UNASSERTED, ProseCue.CONSTRAINT):
        return True
    if chain.arrow:
        return False
    if not index:
        return chain.is_antecedent and not chain.is_deduced and not chain.is_consequence
    ends_at_zero = index == len(chain.steps) - 1 and relation.sign == "=" and relation.right == t.ZERO
    return ends_at_zero and not is_identity(relation) and (chain.is_antecedent or chain.cue is ProseCue.CONSTRAINT)


def is_claimed(checker: StepChecker, may_be_premise: bool) -> bool:
    """Whether the step uses no inference, and neither its wording nor its form introduces it as a premise."""
    chain, relation = checker.chain, checker.relation
    if checker.uses_inference or (chain.has_unparsed_range and relation.free_symbols() and not is_identity(relation)):
        return False
    if not may_be_premise or chain.arrow:
        return True
    if (checker.step.is_definition and not is_identity(relation)) or redefines_constant(checker.claim):
        return False
    return chain.role is ChainRole.CONCLUSION or (
        chain.cue in (ProseCue.NONE, ProseCue.DESCRIPTION, ProseCue.CIRCUMSTANCE)
        and (chain.is_deduced or find_unconstrained_side(relation, chain.declared.assumptions) is None)
    )


def may_be_refuted(checker: StepChecker, index: int) -> bool:
    """Whether step `index` is asserted for all values of its symbols, and is not data or a condition on them."""
    chain, relation = checker.chain, checker.relation
    if not relation.free_symbols():
        return True
    if checker.step.is_definition or chain.cue is ProseCue.UNASSERTED or chain.has_unparsed_range:
        return False
    if index and is_identity(relation) and relation.sign == "=" and chain.cue is not ProseCue.CONSTRAINT:
        return True
    hypothesis_cues = ProseCue.INTRODUCTION, ProseCue.CIRCUMSTANCE, ProseCue.CONSTRAINT
    is_hypothesis = chain.cue in hypothesis_cues or chain.role is ChainRole.GIVEN
    if chain.is_antecedent or (is_hypothesis and not chain.arrow and chain.role is not ChainRole.CONCLUSION):
        return False
    if is_identity(relation):
        return relation.sign != "!=" or bool(chain.arrow)  # it may only state that the sides differ somewhere
    if (name := find_unconstrained_side(relation, chain.declared.assumptions)) is not None:
        is_referenced = any(map(checker.selector.premise_index.references_symbol, get_value_symbols(name)))
        if relation.sign != "=" or not is_referenced:
            return False
    if chain.wording.follows_constraint and not chain.arrow:
        return False
    is_derived = index or chain.is_deduced or chain.arrow
    if is_derived or has_common_symbol(relation) or _has_constrained_symbol(chain, relation):
        return True
    # Without preceding text, `x + y = 3` may be an equation to solve.
    is_condition = relation.sign == "=" and chain.role is ChainRole.BODY and not relation.right.free_symbols()
    return chain.cue is not ProseCue.DESCRIPTION and (not is_condition or _has_no_model(chain, relation))


def is_plain_claim(checker: StepChecker, is_first_step: bool) -> bool:
    """Whether the wording of the step is neutral, and it is not a bare equation or inequality to solve."""
    chain, relation = checker.chain, checker.relation
    if not (chain.wording.is_neutral and chain.wording.is_asserted):
        return False
    is_bare = is_first_step and chain.wording.is_bare and chain.role is ChainRole.BODY
    if not is_bare or chain.arrow or len(chain.steps) > 1 or _has_constrained_symbol(chain, relation):
        return True
    # An equation that holds at an arbitrary point, as |x| = x does, has no isolated solutions to find.
    if relation.sign == "=" and holds_numerically(relation, checker.evaluator):
        return True
    if is_expansion(relation) or not (is_polynomial(relation) or has_one_unknown(relation)):
        return True
    if relation.sign != "=":
        return _has_no_model(chain, relation)
    negation = Relation("!=", relation.left, relation.right)
    return decide_claim(negation, chain.declared, use_large_budget=False).verdict is Verdict.PROVED  # no solution


def contradicts_declarations(checker: StepChecker) -> bool:
    """Whether the step uses no inference, and no model of the declared assumptions on its symbols satisfies it."""
    chain, relation = checker.chain, checker.relation
    return not checker.uses_inference and _has_constrained_symbol(chain, relation) and _has_no_model(chain, relation)


def has_common_symbol(relation: Relation) -> bool:
    return not get_value_symbols(relation.left).isdisjoint(get_value_symbols(relation.right))


def _has_constrained_symbol(chain: DocumentChain, relation: Relation) -> bool:
    symbols = get_value_symbols(relation)
    return any(not symbols.isdisjoint(assumption.free_symbols()) for assumption in chain.declared.assumptions)


def _has_no_model(chain: DocumentChain, relation: Relation) -> bool:
    return find_model(chain.declared.with_assumptions(relation)) is None


def _is_range_constraint(relation: Relation) -> bool:
    pairs = (relation.left, relation.right), (relation.right, relation.left)
    return relation.sign != "=" and any(
        isinstance(side, t.Symbol | t.Member) and side not in collect_subterms(other) for side, other in pairs
    )
