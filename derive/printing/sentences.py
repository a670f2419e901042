"""The printing of statements as English sentences: lists of strings and formulas."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TypeVar

from derive.terms import logic
from derive.terms import statements as s
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.substitution import substitute

Sentence = list[str | Node]
Part = TypeVar("Part")

_NOUNS = {
    t.Kind.REAL: "real number",
    t.Kind.POSITIVE: "positive number",
    t.Kind.NONNEGATIVE: "non-negative number",
    t.Kind.INTEGER: "integer",
    t.Kind.COUNT: "positive integer",
    t.Kind.FUNCTION: "function",
    t.Kind.EVENT: "event",
}


def is_formula(node: Node) -> bool:
    """Whether `node` is printed without words, apart from the `for` of its ranges."""
    return isinstance(node.body if isinstance(node, s.ForAll) else node, s.Relation | s.Distributed)


def build_sentence(statement: Node) -> Sentence:
    match statement:
        case s.ForAll(body, ranges) if not is_formula(statement):
            return ["for each ", *join_formulas(ranges), ", ", *build_sentence(body)]
        case s.Independent(items, ()):
            return [*join_formulas(items), " are independent"]
        case s.Independent((item,), (t.Range(index, t.Number() as low, high, ()),)) if high != t.INFINITY:
            return [substitute(item, {index: low}), ", …, ", substitute(item, {index: high}), " are independent"]
        case s.Independent(items, ranges):
            return ["all the ", *join_formulas(items), " for ", *join_formulas(ranges), " are independent"]
        case s.Property(name, subject):
            return [subject, f" is {name}"]
        case logic.And(parts):
            clauses = [_build_clause(part) for part in parts]
            return join_with_commas(clauses, ", and " if any(len(clause) > 2 for clause in clauses) else " and ")
        case logic.Implies(premise, conclusion):
            return ["if ", *_build_clause(premise), ", then ", *build_sentence(conclusion)]
        case logic.Iff(left, right):
            return [*_build_clause(left), " if and only if ", *_build_clause(right)]
        case logic.ForAllValues(variables, body) if is_formula(body):
            return [body, " for ", *_describe_universal(variables)]
        case logic.ForAllValues(variables, body):
            return ["for ", *_describe_universal(variables), ", ", *build_sentence(body)]
        case logic.Exists(variables, body):
            verb = "there exists " if len(variables) == 1 else "there exist "
            descriptions = [
                [add_article(words[0]), *words[1:]] if words[1:] else words
                for words in map(_describe_variable, variables)
            ]
            return [verb, *join_with_commas(descriptions), " such that ", *build_sentence(body)]
        case logic.Optimum():
            return _describe_optimum(statement)
    return [statement]


def join_with_commas(items: Sequence[Iterable[Part]], last_separator: str = " and ") -> list[str | Part]:
    """Concatenate `items` as `a`, `a and b`, or `a, b and c`."""
    parts: list[str | Part] = []
    for index, item in enumerate(items):
        parts += [last_separator if index == len(items) - 1 else ", ", *item] if index else item
    return parts


def join_formulas(formulas: Iterable[Part]) -> list[str | Part]:
    return join_with_commas([[formula] for formula in formulas])


def get_noun(symbol: t.Symbol) -> str:
    """Return the noun for the type of `symbol`, or of its members if it is a family."""
    noun = _NOUNS[symbol.kind] if symbol.shape is None else "matrix" if is_matrix(symbol) else "vector"
    if not symbol.random or symbol.kind is t.Kind.EVENT:
        return noun
    kind = "" if symbol.kind is t.Kind.REAL else noun.removesuffix(" number") + " "
    return f"{kind}random {noun if symbol.shape else 'variable'}"


def pluralize_noun(noun: str) -> str:
    return f"{noun}s".replace("matrixs", "matrices")


def add_article(noun: object) -> str:
    return f"{'an' if str(noun)[0] in 'aeiou' else 'a'} {noun}"


def is_matrix(symbol: t.Symbol) -> bool:
    return symbol.shape is not None and symbol.shape[1] != t.ONE


def _describe_variable(variable: t.Symbol) -> Sentence:
    """Return `variable` with its domain, which is part of the claim. The default, real, is omitted."""
    if variable == t.Symbol(variable.name):
        return [variable]
    words: Sentence = [f"{get_noun(variable)} ", variable]
    if variable.ranges:
        words = ["family ", variable, f" of {pluralize_noun(get_noun(variable))}"]
    if variable.shape is None:
        return words
    rows, columns = variable.shape
    return [*words, " of size ", rows, " by ", columns] if is_matrix(variable) else [*words, " of length ", rows]


def _describe_universal(variables: Sequence[t.Symbol]) -> Sentence:
    clauses = [_describe_variable(variable) for variable in variables]
    if any(clause[1:] for clause in clauses):
        return join_with_commas([["every ", *clause] for clause in clauses])
    return ["every ", *join_with_commas(clauses)]


def _build_clause(statement: s.Statement) -> Sentence:
    """Return the sentence for a nested `statement`, in parentheses if its scope would be ambiguous."""
    if isinstance(statement, logic.And) and len(statement.parts) == 2:
        return ["both ", *build_sentence(statement)]
    has_open_scope = isinstance(statement, logic.ForAllValues | s.ForAll) and not is_formula(statement.body)
    if has_open_scope or isinstance(statement, logic.And | logic.Implies | logic.Iff | logic.Exists):
        return ["(", *build_sentence(statement), ")"]
    return build_sentence(statement)


def _describe_optimum(optimum: logic.Optimum) -> Sentence:
    verb, variables = f"{optimum.sense}imise", optimum.variables
    # The shape of a variable is omitted, since it is that of the point.
    is_restricted = any(variable.kind is not t.Kind.REAL or variable.random for variable in variables)
    domain: Sentence = [" over ", *_describe_universal(variables)] if is_restricted else []
    if len(optimum.point) == 1 and isinstance(optimum.point[0], t.Symbol | t.Definition):
        predicate = f" is the only {verb}r of " if optimum.unique else f" {verb}s "
        return [optimum.point[0], predicate, optimum.objective, *(domain or [" over ", variables[0]])]
    assignments = join_formulas(s.Relation("=", *pair) for pair in zip(variables, optimum.point, strict=True))
    if optimum.unique:
        return [f"the only {verb}r of ", optimum.objective, *domain, " is ", *assignments]
    return [*assignments, f" {verb}s " if len(optimum.point) == 1 else f" {verb} ", optimum.objective, *domain]
