"""Index the premises of a document, so that finding those relevant to a step takes constant time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from derive.documents.model import ChainStep, DocumentChain, SourceLocation, get_relation
from derive.documents.subterms import collect_subterms, get_value_symbols, is_head, is_name
from derive.printing import format_declaration
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Statement, split_quantifier

_MAX_RECENT_PREMISES = 8  # per name


@dataclass(eq=False)
class Premise:
    statement: Statement
    location: SourceLocation | None  # None for a convention
    sequence_number: int  # increases in the order of recording
    steps: tuple[Premise, ...] = ()  # non-empty if the premise is composed of these steps of a chain
    is_where_clause: bool = False
    is_derived: bool = False  # it was confirmed, so it adds no constraint beyond its needs
    distributions: frozenset[str] = frozenset()  # the subscripts of the moments in its chain
    block: int = 0
    section: int = 0
    example: int = 0
    is_pointwise: bool = False  # it is imposed at one point, and does not define a function
    has_range: bool = False  # it holds on a range that was not parsed
    group: int | None = None  # if it is not unconditionally asserted, the only group of chains that may use it
    sentence_index: int | None = None  # in its section

    def is_in_scope(self, chain: DocumentChain) -> bool:
        """Whether `chain` may use this without citing it. A numeric value expires when its name is reintroduced."""
        is_same_section = self.section == chain.section
        if self.group is not None and not (is_same_section and self.group == chain.group):
            return False
        if self.sentence_index is None:
            return True
        index, wording = self.sentence_index if is_same_section else 0, chain.wording
        if self.definition is None:
            return all(wording.reset_indices.get(symbol.name, 0) <= index for symbol in self.symbols)
        head, value = self.definition
        indices = wording.reset_indices if value.free_symbols() else wording.reference_indices
        return not isinstance(head, t.Symbol) or indices.get(head.name, 0) <= index

    @cached_property
    def symbols(self) -> frozenset[t.Symbol]:
        return get_value_symbols(self.statement)

    @cached_property
    def definition(self) -> tuple[t.Term, t.Term] | None:
        """The head and the value, if this defines a name or a term such as E[X] or f(x)."""
        relation = get_relation(self.statement)
        if relation is None or relation.sign != "=":
            return None
        head, value = relation.left, relation.right
        if not is_head(head) and isinstance(value, t.Symbol | t.Member):
            head, value = value, head
        if (
            isinstance(head, t.Transpose)
            and isinstance(head.body, t.Symbol)
            and head.body not in collect_subterms(value)
        ):
            head, value = head.body, t.Transpose(value)
        return (head, value) if is_head(head) and head not in collect_subterms(value) else None

    @property
    def head(self) -> t.Term | None:
        return self.definition[0] if self.definition else None

    @cached_property
    def variables(self) -> frozenset[t.Symbol]:
        """The universally quantified symbols of the definition: its free indices, and the x of f(x) = x^2."""
        assert self.definition is not None
        head, value = self.definition
        arguments = head.arguments if isinstance(head, t.Apply) and not self.is_pointwise else ()
        arguments = tuple(term.base if isinstance(term, t.Pow) else term for term in arguments)  # as in L(sigma^2)
        parameters = [term for term in arguments if isinstance(term, t.Symbol) and term in value.free_symbols()]
        return frozenset([*parameters, *(index_range.index for index_range in split_quantifier(self.statement)[0])])

    @cached_property
    def need(self) -> str:
        return format_declaration(self.statement) + (f"  % {self.location}" if self.location else "")


def format_locations(premises: Iterable[Premise]) -> list[str]:
    return list(dict.fromkeys(str(premise.location) for premise in premises if premise.location))


class PremiseIndex:
    def __init__(self) -> None:
        self.count = 0
        self.previous: Premise | None = None  # the last displayed relation
        self._by_statement: dict[Statement, Premise] = {}
        self._definitions: dict[Hashable, list[Premise]] = defaultdict(list)
        self._by_symbol: dict[t.Symbol, list[Premise]] = defaultdict(list)
        self._by_label: dict[str, list[Premise]] = defaultdict(list)
        self._referenced_symbols: set[t.Symbol] = set()
        self.flagged_blocks: set[int] = set()  # those with a flagged step
        self.pending: dict[str, list[Premise]] = {}  # by label, the conclusions of the theorem that is being proved
        self.operand: list[Premise | None] = []  # the relations that an arrow would follow; None for an unusable one
        self.earlier_operands: list[Statement] = []  # those that arrows connect to `operand`
        self.asserted_groups: set[tuple[int, int]] = set()  # section and group, if the antecedent is asserted
        self._constraints: dict[Node, Premise] = {}

    def create_premises(self, steps: Iterable[ChainStep]) -> list[Premise]:
        """Return a premise for each of `steps` that has a claim, without adding it to the index."""
        return [Premise(step.claim, step.location, self.count) for step in steps if step.claim is not None]

    def add_premise(self, premise: Premise, labels: Iterable[str]) -> None:
        self.count += 1
        if not premise.steps:
            self._by_statement[premise.statement] = premise
        self._referenced_symbols |= premise.symbols
        if not (premise.steps or premise.is_derived):
            self._constraints[premise.head if premise.head is not None else premise.statement] = premise
        for label in labels:
            self._by_label[label].append(premise)
        if premise.definition:
            self._definitions[_get_index_key(premise.definition[0])].append(premise)
        if not (premise.definition and is_name(premise.definition[0])):
            for symbol in premise.symbols:
                self._by_symbol[symbol].append(premise)

    def get_constraints(self) -> list[Premise]:
        """Return the unconfirmed premises. Of those that define one term, only the latest is included."""
        return list(self._constraints.values())

    def find_pending(self, labels: Iterable[str]) -> list[Premise]:
        return [premise for label in labels for premise in self.pending.get(label, [])]

    def find_by_statement(self, statement: Statement) -> Premise | None:
        return self._by_statement.get(statement)

    def references_symbol(self, symbol: t.Symbol) -> bool:
        return symbol in self._referenced_symbols

    def find_cited(self, labels: Iterable[str]) -> list[Premise]:
        return [premise for label in labels for premise in self._by_label.get(label, [])[-_MAX_RECENT_PREMISES:]]

    def find_definitions(self, term: t.Term) -> list[Premise]:
        """Return the premises that may define `term`, the latest first."""
        matches = self._find_recent_definitions(term)
        if isinstance(term, t.Derivative) and isinstance(term.body, t.Symbol):  # a function without its arguments
            calls = self._find_recent_definitions(t.Apply(t.Symbol(term.body.name, t.Kind.FUNCTION), ()))
            variables = set(term.variable.free_symbols())
            matches += [call for call in calls if variables & call.symbols and not getattr(call.head, "primes", 0)]
        return matches

    def _find_recent_definitions(self, term: t.Term) -> list[Premise]:
        return self._definitions.get(_get_index_key(term), [])[: -_MAX_RECENT_PREMISES - 1 : -1]

    def find_related(self, symbols: frozenset[t.Symbol]) -> list[Premise]:
        """Return the recent premises, other than definitions, that contain `symbols` and few other symbols."""
        recent = {premise for symbol in symbols for premise in self._by_symbol.get(symbol, [])[-_MAX_RECENT_PREMISES:]}
        related = [premise for premise in recent if len(premise.symbols - symbols) <= _get_max_extra_symbols(premise)]
        return sorted(related, key=lambda premise: -premise.sequence_number)


def _get_max_extra_symbols(premise: Premise) -> int:
    return 2 if get_relation(premise.statement) is None else 0  # a step may omit a distribution's parameters


def _get_index_key(term: Node) -> Hashable:
    if isinstance(term, t.Symbol):
        return term
    children = term.get_children()
    return type(term).__name__, _get_index_key(children[0]) if children else None
