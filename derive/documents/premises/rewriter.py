"""Rewrite terms by substituting the values that premises define."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

from derive.documents.premises.index import Premise
from derive.documents.subterms import collect_subterms, get_value_symbols, is_head, map_visible_children
from derive.errors import DeriveError
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import ForAll
from derive.terms.substitution import substitute

N = TypeVar("N", bound=Node)
RewriteRules = Mapping[t.Term, tuple[Premise, t.Term]]  # for each term, the premise that defines it and its value


def apply_definition(premise: Premise, term: t.Term) -> t.Term | None:
    """Return the value that `premise` gives to `term`, or None."""
    assert premise.definition is not None
    head, value = premise.definition
    values: dict[t.Symbol, t.Term] = {}
    if head == term:
        return value
    try:
        if isinstance(term, t.Derivative) and isinstance(head, t.Apply):  # dL/dw, after L(w) = ...
            return replace(term, body=value)
        if isinstance(term, t.Apply) and isinstance(head, t.Apply) and term.primes > head.primes:
            lower = apply_definition(premise, replace(term, primes=term.primes - 1))
            has_symbol_argument = len(term.arguments) == 1 and isinstance(term.arguments[0], t.Symbol)
            is_unambiguous = has_symbol_argument and (
                head.arguments == term.arguments or term.arguments[0] not in collect_subterms(value)
            )
            return (
                t.Derivative(lower, term.arguments[0], "d") if lower and is_unambiguous and premise.variables else None
            )
        return substitute(value, values) if _match_pattern(head, term, premise.variables, values) else None
    except DeriveError:
        return None


def _match_pattern(pattern: Any, term: Any, variables: frozenset[t.Symbol], values: dict[t.Symbol, t.Term]) -> bool:
    if isinstance(pattern, t.Symbol):
        if pattern in variables and isinstance(term, t.Term):
            return values.setdefault(pattern, term) == term
        return bool(pattern == term)
    if type(pattern) is not type(term):
        return False
    if isinstance(pattern, Node):
        pattern, term = pattern.get_fields(), term.get_fields()
    if not isinstance(pattern, tuple):
        return bool(pattern == term)
    return len(pattern) == len(term) and all(
        _match_pattern(subpattern, subterm, variables, values)
        for subpattern, subterm in zip(pattern, term, strict=True)
    )


@lru_cache(maxsize=1024)
def collect_heads(node: Node) -> tuple[t.Term, ...]:
    return tuple([part for part in dict.fromkeys(collect_subterms(node)) if isinstance(part, t.Term) and is_head(part)])


class PremiseRewriter:
    """Applies `rules`, and caches the result for each subterm, because the edits of a step share most subterms."""

    def __init__(self, rules: RewriteRules) -> None:
        self.rules = rules
        self._symbols = {symbol for head in rules for symbol in get_value_symbols(head)}
        self._cache: dict[tuple[Node, frozenset[t.Symbol]], tuple[Any, list[Premise]]] = {}

    def rewrite_node(self, node: N, used: list[Premise], bound: frozenset[t.Symbol] = frozenset()) -> N:
        """Return `node` rewritten, and append the premises of the applied rules to `used`."""
        if self._symbols.isdisjoint(node.free_symbols()):
            return node
        if (cached := self._cache.get((node, bound))) is None:
            premises: list[Premise] = []
            cached = self._cache[node, bound] = self._rewrite_uncached(node, premises, bound), premises
        used += cached[1]
        return cached[0]  # type: ignore[no-any-return]

    def _rewrite_uncached(self, part: Any, used: list[Premise], bound: frozenset[t.Symbol]) -> Any:
        if part in self.rules:
            premise, value = self.rules[part]
            # A premise about a free x does not apply to the x that a sum or an integral binds.
            if not bound.intersection(premise.statement.free_symbols()) - premise.variables:
                used.append(premise)
                return value
        if isinstance(part, t.Derivative):
            variable_terms = set(collect_subterms(part.variable))
            # A constant value may hold at one point only, so it does not make the derivative 0.
            rules = {
                head: rule for head, rule in self.rules.items() if head not in variable_terms and rule[1].free_symbols()
            }
            return replace(part, body=PremiseRewriter(rules).rewrite_node(part.body, used, bound))
        inner_bound = (
            bound.union(part.get_bound_symbols()) if not isinstance(part, t.Symbol | t.Definition | ForAll) else bound
        )
        return map_visible_children(part, lambda child: self.rewrite_node(child, used, inner_bound))
