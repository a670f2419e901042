"""Static analysis of a context before sampling: domains, matrix structure, and symbols defined by equations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from derive.evaluation.domains import ValueDomain, get_kind_domain
from derive.evaluation.errors import EvaluationError, use_separate_budget
from derive.evaluation.scope import EvaluationScope
from derive.evaluation.statements import find_size_equations
from derive.iterables import find_reachable
from derive.terms import tree as t
from derive.terms.distributions import DISTRIBUTIONS
from derive.terms.node import Node
from derive.terms.shapes import SCALAR, infer_shape
from derive.terms.statements import (
    CONVERSE_SIGNS,
    Distributed,
    Independent,
    Property,
    Relation,
    Statement,
    split_quantifier,
)
from derive.terms.substitution import MOMENT_TYPES, is_random, substitute

_BOUND_BUDGET = 1_000


class DefinitionRule(NamedTuple):
    """Assigns the value of `body` to a symbol, or to each member of a family."""

    ranges: tuple[t.Range, ...]
    body: t.Term


class SamplingPlan:
    def __init__(self, assumptions: Sequence[Statement], with_rules: bool) -> None:
        sizes = [equation for item in assumptions for equation in find_size_equations(item)]
        statements = list(dict.fromkeys([*sizes, *assumptions]))
        self.domains: dict[t.Symbol, ValueDomain] = {}
        self.structures: dict[t.Symbol, set[str]] = {}
        self.rules: dict[t.Symbol, DefinitionRule] = {}
        self.values: dict[t.Symbol, list[fmpq]] = {}  # each c in an assumption on P(X = c), by X
        self.distributions: list[tuple[tuple[t.Range, ...], Distributed]] = []
        self.independences: list[tuple[tuple[t.Range, ...], Independent]] = []
        self._dependencies: dict[t.Symbol, list[t.Symbol]] = {}
        for statement in statements:
            self._record_assumption(*split_quantifier(statement))
        defining = [item for item in statements if with_rules and self._add_rule(*split_quantifier(item))]
        self.statements = self._order_statements(statements, defining)
        self.symbols = list(dict.fromkeys([symbol for item in statements for symbol in item.free_symbols()]))
        self.conditioning_symbols = find_conditioning_symbols(statements)
        self.standardised = (
            self._find_standardised_symbols([item for item in statements if item not in defining]) if with_rules else []
        )

    def get_domain(self, symbol: t.Symbol) -> ValueDomain:
        return self.domains.get(symbol) or get_kind_domain(symbol.kind)

    def find_dependencies(self, tree: Node) -> list[t.Symbol]:
        """Return the symbols on which `tree` depends, transitively through rules and distribution parameters."""
        symbols = list(tree.free_symbols())
        return find_reachable(symbols, lambda s: self._dependencies.get(s, ())) if self._dependencies else symbols

    def _record_assumption(self, ranges: tuple[t.Range, ...], body: Statement) -> None:
        match body:
            case Independent():
                self.independences.append((ranges, body))
            case Distributed(subject, _, parameters):
                self._record_distribution(ranges, body)
                if isinstance(owner := subject.family if isinstance(subject, t.Member) else subject, t.Symbol):
                    self.distributions.append((ranges, body))
                    self._dependencies.setdefault(owner, []).extend(
                        s for parameter in parameters for s in parameter.free_symbols()
                    )
            case Property(name, subject) if symbol := match_entire_symbol(subject, ranges):
                self.structures.setdefault(symbol, set()).add(name)
            case Relation(sign, left, right):
                left, right = t.strip_brackets(left), t.strip_brackets(right)
                self._record_relation(ranges, sign, left, right)
                self._record_relation(ranges, CONVERSE_SIGNS[sign], right, left)

    def _record_distribution(self, ranges: tuple[t.Range, ...], statement: Distributed) -> None:
        """Record the numeric bounds on the last parameter. Each factor of a positive parameter is sampled positive."""
        last = t.strip_brackets(statement.parameters[-1])
        _, low, high, is_closed = DISTRIBUTIONS[statement.distribution].parameters[-1]
        for sign, bound in ((">", low), ("<", high)):
            if isinstance(bound, t.Number):
                for factor in last.factors if isinstance(last, t.Mul) and high is None and not is_closed else (last,):
                    self._record_relation(ranges, sign + "=" * is_closed, factor, bound)

    def _record_relation(self, ranges: tuple[t.Range, ...], sign: str, left: t.Term, right: t.Term) -> None:
        symbol = match_entire_symbol(left, ranges)
        match left:
            case t.Probability(Relation("=", subject, value)) if (constant := _evaluate_rational(value)) is not None:
                owner = match_entire_symbol(subject, ranges)
                if owner and not owner.shape and self.get_domain(owner).contains_value(constant):
                    self.values[owner] = list(dict.fromkeys([*self.values.get(owner, ()), constant]))
        if symbol and symbol.shape and sign in (">", ">=") and right == t.ZERO:
            self.structures.setdefault(symbol, set()).add(f"positive {'semi' * (sign == '>=')}definite")
        elif (
            symbol and not symbol.shape and sign not in ("=", "!=") and (bound := _evaluate_rational(right)) is not None
        ):
            domain = self.get_domain(symbol)
            self.domains[symbol] = (domain.with_lower_bound if ">" in sign else domain.with_upper_bound)(
                bound, "=" not in sign
            )
        elif (
            sign == "="
            and (structure := _match_structure(left, right))
            and (symbol := match_entire_symbol(structure[0], ranges))
        ):
            self.structures.setdefault(symbol, set()).add(structure[1])

    def _add_rule(self, ranges: tuple[t.Range, ...], body: Statement) -> bool:
        if not isinstance(body, Relation) or body.sign != "=":
            return False
        distributed_symbols = {
            symbol
            for _, statement in self.distributions
            for symbol in statement.subject.free_symbols()
            if symbol.random
        }
        options = [(match_entire_symbol(target, ranges), value) for target, value in _isolate_terms(body)]
        for symbol, value in sorted(options, key=lambda option: option[0] in distributed_symbols):
            if symbol is None or symbol in self.rules or symbol in self.structures or symbol.kind is t.Kind.EVENT:
                continue
            if symbol not in self.find_dependencies(value) and (symbol.random or not is_random(value)):
                self.rules[symbol] = DefinitionRule(ranges, value)
                self._dependencies[symbol] = [*value.free_symbols(), *symbol.free_symbols()[:-1]]
                return True
        return False

    def _order_statements(self, statements: list[Statement], defining: list[Statement]) -> list[Statement]:
        """Order sizes, then inequalities, then equations, each if possible with a symbol that no earlier one has."""
        integer_statements = [
            statement
            for statement in statements
            if all(self.get_domain(s).is_integer for s in statement.free_symbols())
        ]
        others = [statement for statement in statements if statement not in integer_statements]
        equations = [statement for statement in others if is_equation(statement) and statement not in defining]
        others = [statement for statement in others if statement not in equations]
        dependencies = {
            statement: {s for s in self.find_dependencies(statement) if not self.get_domain(s).is_integer}
            for statement in equations
        }

        def has_private_symbol(equation: Statement) -> bool:
            others = [dependencies[other] for other in equations if other is not equation]
            return bool(dependencies[equation].difference(*others))

        last: list[Statement] = []
        while equations:
            statement = next(filter(has_private_symbol, reversed(equations)), equations[-1])
            equations.remove(statement)
            last.insert(0, statement)
        solved = {symbol for statement in last for symbol in dependencies[statement]}
        early = [
            statement
            for statement in others
            if solved.isdisjoint(self.find_dependencies(statement)) or not _is_deferred(statement)
        ]
        return [*integer_statements, *early, *last, *[statement for statement in others if statement not in early]]

    def _find_standardised_symbols(self, statements: list[Statement]) -> list[t.Symbol]:
        """Return the random symbols whose second moments `statements` prescribe, conditioning symbols first."""
        moments = [
            part for item in filter(is_equation, statements) for part in item.walk() if isinstance(part, MOMENT_TYPES)
        ]
        factors = [factor for moment in moments for factor in _find_nonlinear_parts(moment)]
        symbols = dict.fromkeys([symbol for factor in factors for symbol in self.find_dependencies(factor)])
        free = [
            s
            for s in symbols
            if s.random and self.get_domain(s) == ValueDomain() and s not in (*self.rules, *self.structures)
        ]
        return sorted([s for s in free if s.kind is t.Kind.REAL], key=lambda s: s not in self.conditioning_symbols)


get_plan = lru_cache(maxsize=256)(SamplingPlan)


def is_equation(statement: Statement) -> bool:
    body = split_quantifier(statement)[1]
    return (isinstance(body, Relation) and body.sign == "=") or (
        isinstance(body, Property) and body.name == "symmetric"
    )


def _is_deferred(statement: Statement) -> bool:
    """Return whether to satisfy `statement` only after the equations on its symbols are solved."""
    body = split_quantifier(statement)[1]
    return not isinstance(body, Relation | Property) or is_equation(body) or body.has(*MOMENT_TYPES)


def find_conditioning_symbols(trees: Sequence[Node]) -> set[t.Symbol]:
    return set().union(*map(_find_conditioning_in_node, trees))


@lru_cache(maxsize=1024)
def _find_conditioning_in_node(tree: Node) -> set[t.Symbol]:
    if not any(symbol.random or symbol.kind is t.Kind.EVENT for symbol in tree.free_symbols()):
        return set()
    return {
        symbol
        for part in tree.walk()
        for condition in getattr(part, "given", ())
        for symbol in condition.free_symbols()
    }


def match_entire_symbol(term: t.Term, ranges: tuple[t.Range, ...]) -> t.Symbol | None:
    """Return the symbol that `term` is, or the family whose members `term` enumerates over `ranges`, or None."""
    if isinstance(term, t.Symbol) and not ranges and not term.ranges:
        return term
    if isinstance(term, t.Member) and isinstance(family := term.family, t.Symbol):
        if term.indices != tuple([index_range.index for index_range in ranges]):
            return None
        renamed = {family_range.index: index for family_range, index in zip(family.ranges, term.indices, strict=True)}
        same = all(
            substitute(family_range, renamed) == index_range
            for family_range, index_range in zip(family.ranges, ranges, strict=True)
        )
        return family if same else None
    return None


def _evaluate_rational(term: t.Term) -> fmpq | None:
    try:
        with use_separate_budget(_BOUND_BUDGET):
            value = None if term.free_symbols() else EvaluationScope.from_model(None).evaluate_term(term)  # type: ignore[arg-type]
    except EvaluationError:
        return None
    return value if type(value) is fmpq else None


def _match_structure(left: t.Term, right: t.Term) -> tuple[t.Term, str] | None:
    match left:
        case t.Transpose(a) if a == right:
            return a, "symmetric"
        case t.Transpose(a) if right == t.Pow(a, t.Neg(t.ONE)):
            return a, "orthonormal"
        case t.Mul((t.Transpose(a), b)) | t.Mul((b, t.Transpose(a))) if a == b and isinstance(right, t.Identity):
            return a, "orthonormal"
        case t.Pow(a, t.TWO) if a == right and infer_shape(a) != SCALAR:
            return a, "idempotent"
        case t.Pow(a, t.Number()) if right == t.ZERO and infer_shape(a) != SCALAR:
            return a, "nilpotent"
        case t.Mul((a, b)) if a == b == right and infer_shape(a) != SCALAR:
            return a, "idempotent"
    return None


def _isolate_terms(equation: Relation) -> Iterator[tuple[t.Term, t.Term]]:
    """Yield pairs of equal terms from `equation`: its sides, then each random summand with its solution."""
    pairs = [(t.strip_brackets(equation.left), equation.right), (t.strip_brackets(equation.right), equation.left)]
    yield from pairs
    for side, other in pairs:
        for k, term in enumerate(side.terms if isinstance(side, t.Add) and is_random(side) else ()):
            remainder = t.Add((other, *map(t.Neg, side.terms[:k] + side.terms[k + 1 :])))  # type: ignore[attr-defined]
            if is_random(term):
                yield (term.body, t.Neg(remainder)) if isinstance(term, t.Neg) else (term, remainder)


def _find_nonlinear_parts(tree: Node) -> Iterator[Node]:
    """Yield the subterms in which the moment `tree` is nonlinear."""
    match tree:
        case t.Variance(body) | t.Pow(body, t.TWO) | t.Norm(body):
            yield body
        case t.Correlation(left, right):
            yield from (left, right)
        case t.Mul() | t.Covariance():
            parts = tree.factors if isinstance(tree, t.Mul) else (tree.left, tree.right)
            symbols = [symbol for part in parts for symbol in part.free_symbols()]
            yield from (symbol for symbol in symbols if symbols.count(symbol) > 1)
    if not isinstance(tree, t.Symbol):
        yield from (
            subterm for part in tree.get_children() if is_random(part) for subterm in _find_nonlinear_parts(part)
        )
