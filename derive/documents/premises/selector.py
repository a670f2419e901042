"""Select the premises for a step, and generate its candidate goals in order of increasing premise count."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from derive.documents.model import DocumentChain, get_relation, get_sides, is_equation
from derive.documents.premises.index import Premise, PremiseIndex
from derive.documents.premises.rewriter import PremiseRewriter, RewriteRules, apply_definition, collect_heads
from derive.documents.subterms import collect_subterms, get_value_symbols, has_moments, is_name
from derive.terms import tree as t
from derive.terms.statements import Statement

_MAX_ROUNDS = 4  # of substitution
_MAX_SINGLE_REWRITES = 6  # definitions that are substituted individually
_MAX_ASSUMED = 4  # equations passed to the kernel at once, and as many other premises
_MAX_GOAL_SIZE = 900  # in nodes, after substitution

RewriteChoices = dict[t.Term, list[tuple[Premise, t.Term]]]


@dataclass(frozen=True)
class CandidateGoal:
    """A step's claim with some definitions substituted, and the premises that are assumed with it."""

    claim: Statement
    rewriters: tuple[PremiseRewriter, ...] = ()
    substituted: tuple[Premise, ...] = ()  # the premises that `rewriters` applied
    assumed: dict[Statement, tuple[Premise, ...]] = field(default_factory=dict)  # each with its source premises
    assumes_independence: bool = False  # where that was inferred from the prose

    def apply_rules(self, rules: RewriteRules) -> CandidateGoal:
        used: list[Premise] = []
        claim = (rewriter := PremiseRewriter(rules)).rewrite_node(self.claim, used)
        if not used or len(collect_subterms(claim)) > _MAX_GOAL_SIZE:
            return self
        return CandidateGoal(claim, (*self.rewriters, rewriter), (*self.substituted, *used))

    def rewrite_statement(self, statement: Statement, used: list[Premise]) -> Statement:
        for rewriter in self.rewriters:
            statement = rewriter.rewrite_node(statement, used)
        return statement

    def with_claim(self, claim: Statement) -> CandidateGoal:
        """Return the candidate for `claim` with the same rewriters and assumptions."""
        used: list[Premise] = []
        return replace(self, claim=self.rewrite_statement(claim, used), substituted=tuple(used))

    def with_premises(self, premises: Sequence[Premise]) -> CandidateGoal:
        assumed = dict(self.assumed)
        for premise in premises:
            used = [premise]
            statement = (
                premise.statement
                if get_relation(premise.statement) is None
                else self.rewrite_statement(premise.statement, used)
            )
            if premise not in used[1:] and premise not in self.substituted:
                assumed[statement] = tuple(used)
        return replace(self, assumed=assumed)

    @property
    def premises(self) -> list[Premise]:
        return [*self.substituted, *(premise for premises in self.assumed.values() for premise in premises)]


@dataclass
class PremiseSelector:
    """Selects the premises that one step may use."""

    premise_index: PremiseIndex
    cited: Sequence[Premise] = ()
    preceding: Sequence[Premise] = ()  # the relation that it may rearrange, or the start of its chain
    excluded: Collection[Statement] = ()  # such as a premise that restates the step
    conventions: Sequence[Premise] = ()  # default definitions, for names that no premise defines
    section: int = 0
    distributions: frozenset[str] = frozenset()  # the subscripts of the step's moments
    chain: DocumentChain | None = None  # that of the step
    _values: dict[t.Term, list[tuple[Premise, t.Term]]] = field(default_factory=dict)

    def generate_candidates(self, claim: Statement) -> Iterator[CandidateGoal]:
        """Yield `claim` unchanged, and then with increasingly many definitions substituted."""
        yield (original := CandidateGoal(claim))
        yield from self._rewrite_by_premises(original)
        if default_rules := {
            premise.definition[0]: (premise, premise.definition[1])
            for premise in self.conventions
            if premise.definition and not self._find_values(premise.definition[0])
        }:
            yield from (candidate.apply_rules(default_rules) for candidate in (original, self.expand_fully(claim)))

    def _rewrite_by_premises(self, original: CandidateGoal) -> Iterator[CandidateGoal]:
        if not (choices := self._find_rewrite_choices(original, one_sided=False)):
            return
        one_sided_choices = self._find_rewrite_choices(original, one_sided=True)
        singles = [(head, rule) for head, rules in (one_sided_choices | choices).items() for rule in rules[:3]]
        singles.sort(key=lambda single: single[1][0] not in self.cited)
        yield from (original.apply_rules({head: rule}) for head, rule in singles[:_MAX_SINGLE_REWRITES])
        if len(cited := {head: rule for head, rule in singles[::-1] if rule[0] in self.cited}) > 1:
            yield original.apply_rules(cited)
        for one_sided, choice in ((True, 0), (True, 1), (False, 0), (False, 1)):
            if not choice or any(len(rules) > choice for rules in choices.values()):
                yield from self._expand_iteratively(original, one_sided, choice)

    def expand_fully(self, claim: Statement) -> CandidateGoal:
        """Return the candidate for `claim` with every definition substituted."""
        return [original := CandidateGoal(claim), *self._expand_iteratively(original, False, 0)][-1]

    def _expand_iteratively(self, candidate: CandidateGoal, one_sided: bool, choice: int) -> Iterator[CandidateGoal]:
        """Yield `candidate` after each round of substitution. The first round uses the rule at index `choice`."""
        for round_index in range(_MAX_ROUNDS):
            choices = self._find_rewrite_choices(candidate, one_sided).items()
            expanded = candidate.apply_rules(
                {head: rules[min(choice * (not round_index), len(rules) - 1)] for head, rules in choices}
            )
            if expanded is candidate:
                return
            yield (candidate := expanded)

    def _find_rewrite_choices(self, candidate: CandidateGoal, one_sided: bool) -> RewriteChoices:
        """Return the rules for each head in `candidate`: those of cited premises first, and then the latest."""
        choices: RewriteChoices = {}
        left, right = map(collect_heads, get_sides(candidate.claim))
        shared = set(left).intersection(right)
        rewritten_heads = {head for rewriter in candidate.rewriters for head in rewriter.rules}
        for head in dict.fromkeys([*left, *right]):
            if head not in rewritten_heads and not (one_sided and head in shared):
                # A numeric value, which may be one of several cases, is not substituted on both sides.
                matches = [rule for rule in self._find_values(head) if head not in shared or rule[1].free_symbols()]
                if rewritten_heads:
                    matches = [rule for rule in matches if rewritten_heads.isdisjoint(collect_heads(rule[1]))]
                if matches:
                    choices[head] = matches
        return choices

    def _is_allowed(self, premise: Premise) -> bool:
        """Whether the step may use `premise`. A value, a bound or a condition is local to its section."""
        is_definition = premise.definition is not None and bool(premise.definition[1].free_symbols())
        is_in_scope = premise.section == self.section or premise in self.cited or premise in self.preceding
        has_other_distribution = bool(self.distributions and premise.distributions - self.distributions)
        if (chain := self.chain) and premise not in self.cited:
            if (chain.example and premise.example not in (0, chain.example)) or not premise.is_in_scope(chain):
                return False
        return premise.statement not in self.excluded and (is_definition or is_in_scope) and not has_other_distribution

    def _find_values(self, head: t.Term) -> list[tuple[Premise, t.Term]]:
        if head not in self._values:
            definitions = self.premise_index.find_definitions(head)
            cited = [premise for premise in self.cited if premise.head == head]
            matches = [
                (premise, value)
                for premise in filter(self._is_allowed, dict.fromkeys([*definitions, *cited]))
                if (value := apply_definition(premise, head)) is not None and _is_applicable(premise, head)
            ]
            if is_name(head):  # only the latest numeric value applies, and a later unasserted value supersedes it
                numeric = [premise for premise, value in matches if not value.free_symbols()]
                unasserted = [item for item in definitions if item.group is not None and not self._is_allowed(item)]
                latest = max((premise.sequence_number for premise in unasserted if premise.head == head), default=-1)
                superseded = [*numeric[1:], *(premise for premise in numeric if premise.sequence_number < latest)]
                matches = [rule for rule in matches if rule[0] not in superseded or rule[0] in self.cited]
            self._values[head] = sorted(matches, key=lambda rule: (rule[0] not in self.cited, rule[0].head != head))
        return self._values[head]

    def find_definitions(self, claim: Statement, substituted: Sequence[Premise]) -> list[Statement]:
        """Return the statements that define the symbols of `claim` in terms of others, transitively.

        A premise that only inverts one in `substituted`, as in a change of variables, is omitted.
        """
        symbols, definitions = list(claim.free_symbols()), []
        for symbol in symbols:
            for premise, value in self._find_values(symbol)[:1]:
                is_inverse = any(line.head in value.free_symbols() and symbol in line.symbols for line in substituted)
                if premise.section == self.section and value.free_symbols() and not is_inverse:
                    definitions.append(premise.statement)
                    symbols += [source for source in value.free_symbols() if source not in symbols]
        return definitions

    def find_constraints(self, symbols: frozenset[t.Symbol]) -> list[Statement]:
        """Return the latest values and the bounds that the current section states for `symbols` alone."""
        values = [premise for symbol in symbols for premise, _ in self._find_values(symbol)[:1]]
        bounds = [premise for premise in self.premise_index.find_related(symbols) if not is_equation(premise.statement)]
        return [
            premise.statement
            for premise in (*values, *bounds[:1])
            if premise.section == self.section and premise.symbols <= symbols and self._is_allowed(premise)
        ]

    def find_related(self, candidate: CandidateGoal, claim: Statement) -> tuple[list[Premise], list[Premise]]:
        """Return the equations relevant to `claim` that define none of its names, and the other relevant premises."""
        related = self.premise_index.find_related(get_value_symbols(claim) | get_value_symbols(candidate.claim))
        cited = [premise for premise in self.cited if not (premise.definition and is_name(premise.definition[0]))]
        premises = list(filter(self._is_allowed, dict.fromkeys([*self.preceding, *cited, *related])))
        equations = [premise for premise in premises if is_equation(premise.statement)]
        others = [
            premise
            for premise in premises
            if premise not in equations and _is_relevant(premise.statement, candidate.claim)
        ]
        return equations[:_MAX_ASSUMED], others[:_MAX_ASSUMED]


def _is_applicable(premise: Premise, head: t.Term) -> bool:
    """Whether `premise` may define `head`. A numeric argument may be outside the range of `premise`."""
    if premise.head == head or not isinstance(premise.head, t.Apply):
        return True
    has_numeric_argument = isinstance(head, t.Apply) and not all(argument.free_symbols() for argument in head.arguments)
    return not (premise.is_pointwise or (premise.has_range and has_numeric_argument))


def _is_relevant(statement: Statement, claim: Statement) -> bool:
    """Whether `statement` is relevant to `claim`. A distribution is relevant only to moments and probabilities."""
    return get_relation(statement) is not None or (
        has_moments(claim) and any(s.random for s in statement.free_symbols())
    )
