"""Confirm one step with the kernel, from declarations, inferred types and premises."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from derive.checking.confirmation import NO_MODEL_REASON
from derive.checking.decision import decide_claim
from derive.checking.result import Result, Verdict
from derive.counterexamples import Counterexample, find_counterexample, find_model
from derive.documents.inference.derivatives import abstract_opaque_derivatives
from derive.documents.model import (
    ChainStep,
    DocumentChain,
    get_relation,
    get_sides,
    is_equation,
    require_relation,
    with_sides,
)
from derive.documents.premises.index import Premise, PremiseIndex, format_locations
from derive.documents.premises.numeric_evaluator import NumericEvaluator
from derive.documents.premises.numeric_tests import (
    fit_evaluator,
    has_unmatched_symbol,
    holds_numerically,
    is_numerically_opaque,
)
from derive.documents.premises.selector import CandidateGoal, PremiseSelector
from derive.documents.steps.discretization import discretize_claim, has_nested_limits
from derive.documents.subterms import (
    collect_subterms,
    find_single_use_symbols,
    find_unconstrained_side,
    get_value_symbols,
    has_moments,
    has_shape_mismatch,
    is_name,
)
from derive.errors import DeriveError
from derive.latex.elaboration.scope import NameScope
from derive.latex.formulas import parse_statements
from derive.messages import Message
from derive.printing import format_declaration
from derive.terms import tree as t
from derive.terms.dependencies import find_ambiguous_dependency
from derive.terms.node import Node
from derive.terms.statements import Context, Independent, Relation, Statement

CONFIRMED_VERDICTS = (Verdict.PROVED, Verdict.CONDITIONAL)
_MAX_UNTESTED_SIZE = 120  # in nodes, for a goal that is sent to the kernel without passing a numeric test


@dataclass
class StepChecker:
    claim: Statement
    step: ChainStep
    chain: DocumentChain
    selector: PremiseSelector
    evaluator: NumericEvaluator
    is_left_confirmed: bool = False  # the previous step was confirmed
    failures: list[tuple[CandidateGoal, NumericEvaluator]] = field(default_factory=list)  # of the numeric test
    passes_numeric_test: bool = False
    is_special_case: bool = False  # its confirmation depends on a distribution, on independence or on a value
    has_zero_sides: bool = False  # it was confirmed by substitutions that make both sides 0
    first_failure: Result | None = None

    @property
    def relation(self) -> Relation:
        return require_relation(self.claim)

    def with_claim(self, claim: Statement) -> StepChecker:
        return StepChecker(claim, self.step, self.chain, self.selector, self.evaluator)

    def without_premises(self) -> StepChecker:
        """Return a checker for the same step with no premises and no inferred independence."""
        inferred = tuple(assumption for assumption in self.chain.inferred if not isinstance(assumption, Independent))
        chain = replace(self.chain, inferred=inferred)
        return StepChecker(self.claim, self.step, chain, PremiseSelector(PremiseIndex()), self.evaluator)

    @cached_property
    def confirmation(self) -> Result | None:
        if not self.find_inferred_symbols(self.claim):
            result = self.confirm_candidate(CandidateGoal(self.claim), large_budget=True)
            if result or not self.full_candidate.premises:
                return result
        for candidate in self._iter_passing_candidates():
            self.passes_numeric_test = True
            if self.is_ambiguous(candidate):
                continue
            if result := self._confirm_tested_candidate(candidate):
                self.has_zero_sides = bool(candidate.rewriters) and self.are_sides_zero(candidate, self.evaluator)
                return result
            if not (candidate.assumed or is_numerically_opaque(candidate.claim)):
                return None
            break
        return next(filter(None, map(self.confirm_candidate, filter(self._may_hold, self.untestable_candidates))), None)

    def _confirm_tested_candidate(self, candidate: CandidateGoal) -> Result | None:
        """Confirm `candidate`, retrying with the stated bounds, since the numeric test makes every symbol positive."""
        if (finite := discretize_claim(candidate.claim)) is None or candidate.assumed:
            bounds = self.selector.find_related(candidate, self.claim)[1]
            return self.confirm_candidate(candidate) or (
                self.confirm_candidate(candidate.with_premises(bounds)) if bounds else None
            )
        if (result := self.confirm_candidate(replace(candidate, claim=finite))) is None:
            is_small = len(collect_subterms(candidate.claim)) < _MAX_UNTESTED_SIZE // 4
            return self.confirm_candidate(candidate) if is_small else None
        # The side conditions only state that the sides are defined, in terms of the discretization points.
        needs = (*result.needs[: len(result.needs) - len(result.conditions)], "% both sides are defined")
        if has_nested_limits(candidate.claim):
            needs += ("% the nested integrals, series and means converge absolutely",)
        reason = Message("holds-termwise")
        return replace(result, verdict=Verdict.CONDITIONAL, needs=needs, conditions=(), reason=reason)

    def _iter_passing_candidates(self) -> Iterator[CandidateGoal]:
        """Yield the candidate goals that pass the numeric test."""
        if not is_equation(self.claim):
            return
        seen: set[Statement] = set()
        for candidate in self.selector.generate_candidates(self.claim):
            if candidate.claim not in seen and not _has_unconstrained_side(candidate.claim, ()):
                seen.add(candidate.claim)
                yield from self._test_candidate(candidate, self.evaluator)
        for candidate in self._get_base_candidates():
            equations = self.selector.find_related(candidate, self.claim)[0]
            orderings = [equations, equations[::-1]] if len(equations) > 1 else []
            for premises in [*([equation] for equation in equations), *orderings]:
                assumed = {
                    self.abstract_derivatives(equation): sources
                    for equation, sources in candidate.with_premises(premises).assumed.items()
                }
                if _may_constrain(candidate.claim, tuple(assumed)):
                    evaluator, satisfied = fit_evaluator(self.evaluator, assumed)
                    if len(satisfied) >= min(len(premises), 2):
                        assumed = {equation: assumed[equation] for equation in satisfied}
                        yield from self._test_candidate(replace(candidate, assumed=assumed), evaluator)

    def _get_base_candidates(self) -> list[CandidateGoal]:
        """Return the unchanged claim, and the fully expanded one if it differs."""
        return [CandidateGoal(self.claim), *([self.expanded_candidate] if self.expanded_candidate.rewriters else [])]

    def _test_candidate(self, candidate: CandidateGoal, evaluator: NumericEvaluator) -> Iterator[CandidateGoal]:
        if not holds_numerically(self.abstract_derivatives(candidate.claim), evaluator):
            self.failures.append((candidate, evaluator))
        elif (
            not candidate.assumed
            or set(candidate.premises) <= {*self.selector.preceding}
            or not self.are_sides_zero(candidate, evaluator)
        ):
            yield candidate

    @cached_property
    def untestable_candidates(self) -> list[CandidateGoal]:
        """The candidate goals for which the numeric test is inconclusive."""
        original, *_ = candidates = self._get_base_candidates()
        if not is_equation(self.claim):
            return [*candidates, original.with_premises(self.selector.preceding), self.full_candidate]
        bounds = self.selector.find_related(self.expanded_candidate, self.claim)[1]
        distributions = [premise for premise in bounds if get_relation(premise.statement) is None]
        is_probabilistic = any(has_moments(candidate.claim) for candidate in candidates)
        is_independent = is_probabilistic and any(
            isinstance(assumption, Independent) for assumption in self.chain.inferred
        )
        if distributions or is_independent or self.chain.declared.assumptions:
            return [replace(original.with_premises(distributions), assumes_independence=True), self.full_candidate]
        untestable = [
            candidate
            for candidate in candidates
            if is_numerically_opaque(candidate.claim) or self._has_no_value(candidate.claim)
        ]
        return [*untestable, self.full_candidate] if untestable and is_probabilistic else untestable

    def are_sides_zero(self, candidate: CandidateGoal, evaluator: NumericEvaluator) -> bool:
        """Whether both sides evaluate to 0 although neither is written as 0, which indicates a misinterpretation."""
        return t.ZERO not in get_sides(self.claim) and all(
            holds_numerically(self.abstract_derivatives(with_sides(candidate.claim, side, t.ZERO)), evaluator)
            for side in get_sides(candidate.claim)
        )

    def _has_no_value(self, claim: Statement) -> bool:
        is_undefined = holds_numerically(self.abstract_derivatives(claim), self.evaluator) is None
        return is_undefined and not has_shape_mismatch(claim)

    def _may_hold(self, candidate: CandidateGoal) -> bool:
        """Whether `candidate` passes the filters that reject most false goals faster than the kernel does."""
        claim, context = self.build_goal(candidate)
        if _has_unconstrained_side(claim, context.assumptions) or self._estimate_cost(candidate) > _MAX_UNTESTED_SIZE:
            return False
        if is_equation(claim) and not context.assumptions and has_unmatched_symbol(claim):
            return False
        return find_cached_counterexample(claim, context) is None and not (
            candidate.assumed and find_model(context) is None
        )

    def _estimate_cost(self, candidate: CandidateGoal) -> int:
        """Return the weighted size of `candidate`. Proofs with placeholders or inequalities are slow and often fail."""
        size = (
            len(collect_subterms(candidate.claim))
            + sum(len(collect_subterms(assumption)) for assumption in candidate.assumed) // 2
        )
        return size * (3 if self.step.placeholders or not is_equation(self.claim) else 1)

    @cached_property
    def expanded_candidate(self) -> CandidateGoal:
        return self.selector.expand_fully(self.claim)

    @cached_property
    def full_candidate(self) -> CandidateGoal:
        """The fully expanded candidate, with all related premises assumed."""
        equations, others = self.selector.find_related(self.expanded_candidate, self.claim)
        # The model search cannot satisfy an equation about an inferred function.
        equations = [
            equation
            for equation in equations
            if all(s.kind is not t.Kind.FUNCTION for s in self.find_inferred_symbols(equation.statement))
        ]
        return replace(self.expanded_candidate.with_premises([*equations, *others]), assumes_independence=True)

    @cached_property
    def declared(self) -> frozenset[Node]:
        return frozenset(part for name in self.chain.declared.names for part in (name, *name.free_symbols()))

    def find_inferred_symbols(self, *statements: Statement) -> list[t.Symbol]:
        symbols = dict.fromkeys(symbol for statement in statements for symbol in statement.free_symbols())
        return [symbol for symbol in symbols if symbol not in self.declared]

    def has_contradicted_type(self) -> bool:
        """Whether a symbol of the step is inferred to be real, or a scalar, although the prose says otherwise."""
        symbols = self.find_inferred_symbols(self.claim)
        if any(symbol.name in self.chain.non_real_names for symbol in symbols):
            return True
        capitals = [symbol for symbol in symbols if symbol.name.isupper() and symbol.kind is t.Kind.REAL]
        return self.chain.wording.refers_to_matrices and len(capitals) > 1 and not any(s.shape for s in capitals)

    @cached_property
    def uses_inference(self) -> bool:
        if self.step.placeholders or self.find_inferred_symbols(self.claim):
            return True
        claim, context = self.build_goal(self.full_candidate)
        return bool(self.find_inferred_symbols(claim, *context.assumptions))

    def abstract_derivatives(self, statement: Statement) -> Statement:
        return _abstract_derivatives_cached(statement, self.declared)  # type: ignore[no-any-return]

    def build_goal(self, candidate: CandidateGoal) -> tuple[Statement, Context]:
        symbols = {symbol for statement in (candidate.claim, *candidate.assumed) for symbol in statement.free_symbols()}
        inferred = [
            assumption
            for assumption in self.chain.inferred
            if _is_relevant_assumption(assumption, symbols)
            and (candidate.assumes_independence or not isinstance(assumption, Independent))
        ]
        claim, *assumed = map(self.abstract_derivatives, (candidate.claim, *candidate.assumed))
        return claim, self.chain.declared.with_assumptions(*assumed, *inferred)

    def is_ambiguous(self, candidate: CandidateGoal) -> bool:
        """Whether a premise that `candidate` omits makes one of its symbols depend on a variable that it binds."""
        claim, context = self.build_goal(candidate)
        definitions = self.selector.find_definitions(claim, candidate.substituted)
        if reason := find_ambiguous_dependency(claim, (*context.assumptions, *definitions)):
            self.first_failure = self.first_failure or Result(Verdict.UNKNOWN, claim, reason)
        return reason is not None

    def has_consistent_premises(self, candidate: CandidateGoal, assumptions: tuple[Statement, ...] = ()) -> bool:
        """Whether the substituted premises, which `decide_claim` never sees, have a model with `assumptions`."""
        assumptions = (*self.chain.declared.assumptions, *assumptions)
        constraints = _find_constraining_premises(candidate, assumptions)
        if (
            not constraints
            or find_model(Context((*assumptions, *map(self.abstract_derivatives, constraints)))) is not None
        ):
            return True
        self.first_failure = self.first_failure or Result(Verdict.UNKNOWN, self.claim, NO_MODEL_REASON)
        return False

    def contradicts_document(self, conditions: tuple[Statement, ...]) -> bool:
        """Whether a value, a bound or a supposition that applies to the step excludes its side `conditions`."""
        if not (symbols := frozenset(symbol for condition in conditions for symbol in get_value_symbols(condition))):
            return False
        statements = self.selector.find_constraints(symbols)
        for atoms in self.chain.wording.suppositions:
            with suppress(DeriveError):
                statements += parse_statements(atoms, NameScope(Context((), tuple(self.claim.free_symbols()))))
        return any(
            find_model(Context((statement, *conditions))) is None
            and all(find_model(Context(part)) is not None for part in ((statement,), conditions))
            for statement in statements
        )

    def confirm_candidate(self, candidate: CandidateGoal, large_budget: bool = False) -> Result | None:
        if self.is_ambiguous(candidate):
            return None
        goal, context = self.build_goal(candidate)
        if any(isinstance(part, t.Integral) and part.variable.shape for part in collect_subterms(goal)):
            return None  # the kernel supports only scalar integration variables
        result = _decide_cached(goal, context, large_budget)
        given = context.assumptions[len(self.chain.declared.assumptions) :]
        if result.verdict not in CONFIRMED_VERDICTS:
            self.first_failure = self.first_failure or result
            return None
        if not self.has_consistent_premises(candidate, (*filter(result.used.__contains__, given), *result.conditions)):
            return None
        if self.contradicts_document(result.conditions):
            self.first_failure = self.first_failure or Result(Verdict.UNKNOWN, self.claim, Message("excluded-need"))
            return None
        sources = zip(given, candidate.assumed.values(), strict=False)
        used_premises = [
            *candidate.substituted,
            *(premise for assumption, premises in sources if assumption in result.used for premise in premises),
        ]
        inferred = [assumption for assumption in given[len(candidate.assumed) :] if assumption in result.used]
        is_specialized = any(
            get_relation(premise.statement) is None or not get_sides(premise.statement)[1].free_symbols()
            for premise in used_premises
        )
        self.is_special_case = is_specialized or any(isinstance(assumption, Independent) for assumption in inferred)
        return self.with_needs(replace(result, claim=self.claim), used_premises, inferred)

    def with_needs(self, result: Result, premises: list[Premise], inferred: list[Statement]) -> Result:
        """Return `result` with its needs. It stays `proved` only if it uses no inference and no premise."""
        premises = [
            source
            for premise in premises
            for source in (premise.steps if premise.statement == self.claim else (premise,))
        ]
        premises = sorted(dict.fromkeys(premises), key=lambda premise: premise.sequence_number)
        symbols = self.find_inferred_symbols(self.claim, *(premise.statement for premise in premises))
        declarations = [_format_declaration_cached(subject) for subject in (*symbols, *inferred)]
        declarations += [f"% {placeholder} is read as an unknown quantity" for placeholder in self.step.placeholders]
        if not (declarations or premises):
            return result
        sources = ["the inferred declarations"] * bool(declarations) + format_locations(premises)
        reason = Message("holds-given-context", sources=" and ".join(sources))
        if result.needs:
            reason = Message("conditional-given-context", cause=result.reason, sources=" and ".join(sources))
        needs = (*declarations, *(premise.need for premise in premises), *result.needs)
        return replace(result, verdict=Verdict.CONDITIONAL, needs=needs, reason=reason)

    @cached_property
    def full_result(self) -> Result:
        """The result of `decide_claim` for `full_candidate`."""
        return replace(decide_claim(*self.build_goal(self.full_candidate), use_large_budget=False), claim=self.claim)

    def build_unknown_result(self) -> Result:
        """Return the result for a step that is neither confirmed nor flagged."""
        result = self.first_failure if self.uses_inference else self.full_result
        if result is None:
            reason = (
                Message("inferred-shape-mismatch") if has_shape_mismatch(self.claim) else Message("missing-context")
            )
            return Result(Verdict.UNKNOWN, self.claim, reason)
        has_specific_reason = result.verdict is Verdict.UNKNOWN and result.code != "no-proof"
        reason = result.reason if has_specific_reason else Message("not-derived-from-document")
        return Result(
            Verdict.UNKNOWN, self.claim, reason, difference=result.difference, counterexample=result.counterexample
        )


@lru_cache(maxsize=256)
def _decide_cached(claim: Statement, context: Context, large_budget: bool) -> Result:
    """Only a fully declared step gets the large budget, and no side condition may hide a counterexample to it."""
    return decide_claim(claim, context, allow_refutation=large_budget, use_large_budget=large_budget)


@lru_cache(maxsize=256)
def find_cached_counterexample(claim: Statement, context: Context) -> Counterexample | None:
    try:
        return find_counterexample(claim, context, False)
    except RecursionError:
        return None


_format_declaration_cached = lru_cache(maxsize=1024)(format_declaration)
_abstract_derivatives_cached = lru_cache(maxsize=256)(abstract_opaque_derivatives)


def _find_constraining_premises(candidate: CandidateGoal, assumptions: tuple[Statement, ...]) -> list[Statement]:
    """Return the premises that `candidate` substitutes, except those that hold in some extension of every model.

    Such a premise defines an unrestricted name that occurs in no remaining premise and in none of `assumptions`. A term
    of an inferred function, such as p(x) or its integral, counts as a name: the model search cannot satisfy it.
    """
    premises = [
        premise
        for premise in dict.fromkeys(candidate.premises if candidate.substituted else ())
        if premise.head is not None and (premise in candidate.substituted or is_name(premise.head))
        if all(symbol.kind is not t.Kind.FUNCTION for symbol in premise.symbols)
    ]

    def is_extension(premise: Premise) -> bool:
        symbol = premise.head.family if isinstance(premise.head, t.Member) else premise.head
        if not isinstance(symbol, t.Symbol) or (symbol.kind is not t.Kind.REAL and premise.symbols == {symbol}):
            return False
        others = (*assumptions, *(other.statement for other in premises if other is not premise))
        return not any(symbol in statement.free_symbols() for statement in others)

    while extension := next(filter(is_extension, premises), None):
        premises.remove(extension)
    return [premise.statement for premise in premises]


def _has_unconstrained_side(claim: Statement, assumptions: tuple[Statement, ...]) -> bool:
    """Whether `claim` is an equation with a side that is only an unconstrained name."""
    return is_equation(claim) and find_unconstrained_side(require_relation(claim), assumptions) is not None


def _may_constrain(claim: Statement, equations: tuple[Statement, ...]) -> bool:
    """Whether `equations` contain all but at most one of the symbols that occur once in `claim`."""
    unmatched = find_single_use_symbols(claim).difference(*(equation.free_symbols() for equation in equations))
    is_unreachable = len(unmatched) > 1 or any(symbol.kind is t.Kind.FUNCTION for symbol in unmatched)
    return not is_unreachable and not _has_unconstrained_side(claim, equations)


def _is_relevant_assumption(assumption: Statement, symbols: set[t.Symbol]) -> bool:
    referenced = get_value_symbols(assumption)
    return len(referenced & symbols) >= min(2, len(referenced))
