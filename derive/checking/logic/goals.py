"""Whether a statement follows from rules. It is decomposed, and each subgoal must be the conclusion of a rule."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from derive.checking.decision import decide_claim
from derive.checking.logic.matcher import count_shared_sides, implies_syntactically
from derive.checking.logic.rules import (
    InferenceRule,
    Statements,
    collect_distributions,
    desugar_statement,
    find_ambiguity,
    is_restatement,
    to_context,
    to_rules,
)
from derive.checking.logic.values import ImplicitConditions, build_variable_conditions
from derive.checking.result import Verdict
from derive.dsl.theorem import Substitution
from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.logic import And, Exists, ForAllValues, Implies
from derive.terms.statements import Context, Relation, Statement
from derive.terms.substitution import MOMENT_TYPES, substitute


@dataclass(frozen=True)
class ProofContext:
    """The rules, witnesses and cited facts that are available to a proof."""

    rules: tuple[InferenceRule, ...] = ()
    witnesses: tuple[Substitution, ...] = ()
    cited: Statements = ()  # consequences of the hypotheses, which models need not be fitted to

    def with_rules(self, rules: Sequence[InferenceRule]) -> ProofContext:
        return replace(self, rules=(*self.rules, *rules))

    def find_gap(self, goal: Statement, hypotheses: Statements) -> Message | None:
        """Return None if `goal` holds in every model of `hypotheses`, or else a message on what is unproved."""
        try:
            return self._find_gap(goal, (*hypotheses, *self.cited), (), is_implicit=False)
        except DeriveError as error:
            return error.message

    def _find_gap(
        self, goal: Statement, hypotheses: Statements, used_rules: tuple[InferenceRule, ...], is_implicit: bool
    ) -> Message | None:
        if goal in hypotheses:
            return None
        if ambiguity := find_ambiguity(goal, (hypothesis for hypothesis in hypotheses if hypothesis not in self.cited)):
            return ambiguity
        match desugar_statement(goal):
            case And(parts):
                is_implicit = is_implicit or isinstance(goal, ImplicitConditions)
                return next(
                    filter(None, (self._find_gap(part, hypotheses, used_rules, is_implicit) for part in parts)), None
                )
            case Implies(premise, conclusion):
                # The cited facts were not checked against a distribution that the premise introduces.
                if not collect_distributions([premise]) <= collect_distributions(hypotheses):
                    hypotheses = tuple(hypothesis for hypothesis in hypotheses if hypothesis not in self.cited)
                return self._find_gap(conclusion, (*hypotheses, premise), used_rules, is_implicit)
            case ForAllValues(variables, body):
                # The variables are arbitrary only once all hypotheses on them are dropped.
                restrictions = [item for item in hypotheses if not set(variables).isdisjoint(item.free_symbols())]
                gap = self._find_gap(
                    body,
                    tuple(hypothesis for hypothesis in hypotheses if hypothesis not in restrictions),
                    used_rules,
                    is_implicit,
                )
                names = ", ".join(variable.name for variable in variables)
                return gap and (
                    Message("restricted-universal-variable", names=names, restriction=restrictions[0])
                    if restrictions
                    else gap
                )
        distributions = collect_distributions(hypotheses)
        rules = [rule for hypothesis in hypotheses for rule in to_rules(hypothesis)]
        rules += [
            rule for rule in self.rules if not distributions or distributions <= collect_distributions(rule.premises)
        ]
        gaps = []
        for rule in rules:
            is_restated = is_restatement(rule.conclusion, goal)
            if rule not in used_rules and (is_restated or implies_syntactically(rule.conclusion, goal)):
                unproved = next(
                    (p for p in rule.premises if self._find_gap(p, hypotheses, (*used_rules, rule), False)), None
                )
                if unproved is None and (is_restated or self._can_prove(goal, hypotheses, rule.conclusion)):
                    return None
                gaps.append(
                    Message("unproved-premise", goal=goal, premise=unproved)
                    if unproved is not None
                    else Message("goal-possibly-undefined", goal=goal)
                )
        if isinstance(goal, Exists):
            for witness in map(dict, self.witnesses):
                if all(variable in witness for variable in goal.variables):
                    values = {variable: witness[variable] for variable in goal.variables}
                    body = And((build_variable_conditions(values, goal.body), substitute(goal.body, values)))
                    if (gap := self._find_gap(body, hypotheses, used_rules, is_implicit)) is None:
                        return None
                    gaps.append(gap)
            return gaps[-1] if gaps else Message("missing-witness", name=goal.variables[0].name)
        if is_implicit:
            return None if self._can_prove(goal, hypotheses) else Message("unproved-condition", goal=goal)
        return gaps[0] if gaps else self._describe_missing_goal(goal)

    def _can_prove(self, goal: Statement, hypotheses: Statements, *conclusions: Statement) -> bool:
        if isinstance(goal, Exists):
            return False
        assumed = to_context(hypothesis for hypothesis in hypotheses if hypothesis not in self.cited).assumptions
        cited = to_context(hypothesis for hypothesis in hypotheses if hypothesis in self.cited).assumptions
        # Definedness seldom requires hypotheses on other symbols, and is much cheaper to prove without them.
        if conclusions or (isinstance(goal, Relation) and goal.left == goal.right):
            relevant = tuple(
                hypothesis for hypothesis in assumed if set(hypothesis.free_symbols()) <= set(goal.free_symbols())
            )
            # Without the distribution, every moment would be assumed to exist.
            uses_distribution = goal.has(*MOMENT_TYPES) and collect_distributions(hypotheses)
            if not uses_distribution and _is_proved(goal, relevant, conclusions):
                return True
        return _is_proved(goal, assumed, (*cited, *conclusions))

    def _describe_missing_goal(self, goal: Statement) -> Message:
        nearest = max(
            (rule.conclusion for rule in self.rules[::-1]),
            key=lambda conclusion: count_shared_sides(conclusion, goal),
            default=None,
        )
        if nearest is None or not (shared_count := count_shared_sides(nearest, goal)):
            return Message("unproved-goal", goal=goal)
        if shared_count == 2:
            return Message("goal-direction-mismatch", conclusion=nearest, goal=goal)
        return Message("goal-side-mismatch", conclusion=nearest, goal=goal)


@lru_cache(maxsize=256)
def _is_proved(goal: Statement, assumed: Statements, cited: Statements) -> bool:
    """Return whether `goal` follows. `assumed` needs no model here: confirming the step or theorem finds one."""
    return (
        decide_claim(goal, Context(assumed), cited=cited, suppositions=assumed, allow_refutation=False).verdict
        is Verdict.PROVED
    )
