"""The dependency analysis: which symbols may vary with a bound variable or a differentiation variable.

The kernel and the evaluator hold every other symbol fixed, but after `assume y = 2x` an author's dy/dx is 2. A step in
which the two interpretations can differ gets no verdict. The analysis looks only at which symbols share an assumption,
so the side of a relation on which a symbol occurs, and the order of the assumptions, make no difference.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from derive.iterables import find_reachable
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.logic import Optimum, Quantified
from derive.terms.names import is_word_subscript
from derive.terms.node import Node
from derive.terms.shapes import infer_shape, is_scalar
from derive.terms.statements import ForAll, Independent, Relation, Statement, split_quantifier
from derive.terms.substitution import MOMENT_TYPES, get_varied_symbol, is_random, make_fresh_symbol

_BINDER_TYPES = (t.Derivative, t.IntervalOperator, t.BigOperator, t.Member, t.Apply, ForAll, Quantified, Optimum)
# A command that takes no argument, or a run of Latin letters that is not upright text.
_NAME_TOKEN = re.compile(r"\\(?:text|mathrm|operatorname)\{[A-Za-z ]{2,}\}|\\[A-Za-z]+\{|(\\[A-Za-z]+|[A-Za-z]+)")


class _VariableBinding(NamedTuple):
    """In `body`, `variable` takes values other than its own."""

    body: Node
    variable: t.Term
    bound_symbols: tuple[t.Symbol, ...] = ()
    is_partial: bool = False  # every other symbol is held fixed
    limits: tuple[Node, ...] = ()  # of the variable's range
    function: t.Definition | None = None  # the function of which `variable` is a parameter


class _Constraint(NamedTuple):
    """The symbols that one assumption relates."""

    value_symbols: tuple[t.Symbol, ...]  # the constants, and the random symbols that occur outside every moment
    random_symbols: tuple[t.Symbol, ...]
    determined_symbols: tuple[t.Symbol, ...]  # those of `value_symbols` for which it may be solved
    has_moments: bool


class _Dependents(NamedTuple):
    """The symbols that vary with a variable, each with the assumption that relates it, or None if its name does."""

    values: dict[t.Symbol, Statement | None]
    distributions: dict[t.Symbol, Statement | None]


class _Ambiguity(NamedTuple):
    """`symbol` may or may not vary with `variable`."""

    symbol: t.Symbol
    variable: t.Term
    description: Message


def find_ambiguous_dependency(statement: Statement, assumptions: Sequence[Statement]) -> Message | None:
    """Describe a symbol that may or may not vary with a variable of `statement` or `assumptions`, or return None."""
    ambiguity = _find_ambiguity(statement, assumptions)
    return None if ambiguity is None else ambiguity.description


def generalize_dependencies(statement: Statement, assumptions: Sequence[Statement]) -> list[Statement] | None:
    """Return `statement` and `assumptions`, with each ambiguous scalar replaced by a function of its variable.

    A proof of the result holds in both interpretations, but a counterexample holds in neither. Return None if an
    ambiguity cannot be removed in this way.
    """
    statements = [statement, *assumptions]
    while ambiguity := _find_ambiguity(statements[0], statements[1:], allow_identities=True):
        symbol, variable, _ = ambiguity
        if not (_is_real_constant(symbol) and _is_real_constant(variable)):
            return None
        for binding in (binding for source in statements for binding in _find_bindings(source)):
            is_held_fixed = binding.is_partial and symbol in binding.body.free_symbols()
            if is_held_fixed or _is_same_variable(symbol, get_varied_symbol(binding.variable)):
                return None
        symbols = [node for source in statements for node in source.walk() if isinstance(node, t.Symbol)]
        if any(symbol in _get_sizes(other) for other in symbols):
            return None
        function = make_fresh_symbol(t.Symbol("f", t.Kind.FUNCTION), symbols)
        statements = _replace_symbol(statements, symbol, function(variable))
    return statements


def _is_real_constant(term: t.Term) -> bool:
    """Whether `term` is a symbol for one non-random number."""
    return isinstance(term, t.Symbol) and not (
        term.shape or term.ranges or term.kind is t.Kind.FUNCTION or is_random(term)
    )


def _replace_symbol(statements: Sequence[Statement], symbol: t.Symbol, value: t.Term) -> list[Statement]:
    """Unlike `substitute`, let the binders of `statements` capture the symbols of `value`."""

    @cache
    def replace_node(node: Any) -> Any:
        return value if node is symbol else node.map_children(replace_node) if symbol in node.free_symbols() else node

    return [replace_node(statement) for statement in statements]


def _find_ambiguity(
    statement: Statement, assumptions: Sequence[Statement], allow_identities: bool = False
) -> _Ambiguity | None:
    """With `allow_identities`, ignore that f(x) = x^2 may be meant for all x, which invalidates no proof."""
    for source in (statement, *assumptions):
        for binding in _find_bindings(source):
            if ambiguity := _find_size_conflict(binding) or _find_dependency(binding, assumptions, allow_identities):
                return ambiguity
    return None


@lru_cache(maxsize=1024)
def _find_bindings(statement: Statement) -> tuple[_VariableBinding, ...]:
    nodes = statement.walk() if statement.has(*_BINDER_TYPES) else ()
    return tuple(binding for node in nodes if isinstance(node, _BINDER_TYPES) for binding in _get_bindings(node))


@lru_cache(maxsize=1024)
def _find_functions(statement: Statement) -> frozenset[Node]:
    return frozenset(node.function for node in statement.walk() if isinstance(node, t.Apply))


def _get_bindings(node: Node) -> Iterator[_VariableBinding]:
    match node:
        case t.Derivative(body, variable, notation):
            yield _VariableBinding(body, variable, is_partial=notation != "d")
        case (
            t.IntervalOperator(body)
            | t.BigOperator(body)
            | ForAll(body)
            | Quantified(body=body)
            | Optimum(objective=body)
        ):
            yield from (
                _VariableBinding(body, variable, node.get_bound_symbols(), limits=node.get_unscoped_children())
                for variable in node.get_bound_symbols()
            )
        case t.Member(t.Definition() as family):
            yield from (
                _VariableBinding(family.body, index, family.get_bound_symbols()) for index in family.get_bound_symbols()
            )
        case t.Apply(t.Definition(body=body, parameters=parameters) as function, arguments, primes):
            for parameter, argument in zip(parameters, arguments, strict=True):
                if primes or argument is not parameter:
                    yield _VariableBinding(body, parameter, parameters, function=function)
        case t.Apply(t.Symbol(), (t.Symbol() as argument,), primes) if primes:
            yield _VariableBinding(node, argument)


def _find_size_conflict(binding: _VariableBinding) -> _Ambiguity | None:
    if binding.variable not in binding.bound_symbols:
        return None
    name = get_varied_symbol(binding.variable).name
    for symbol in binding.body.free_symbols():
        sizes = _get_sizes(symbol) if symbol not in binding.bound_symbols else ()
        if binding.variable in sizes or (binding.function is not None and any(size.name == name for size in sizes)):
            description = Message("bound-variable-is-size", variable=name, symbol=symbol.name)
            return _Ambiguity(symbol, binding.variable, description)
    return None


def _find_dependency(
    binding: _VariableBinding, assumptions: Sequence[Statement], allow_identities: bool
) -> _Ambiguity | None:
    variable = get_varied_symbol(binding.variable)
    symbols = [symbol for symbol in binding.body.free_symbols() if symbol not in binding.bound_symbols]

    for symbol in symbols:
        if _has_variable_in_script(symbol, variable) and symbol not in binding.limits:  # as N_k in k = 1..N_k
            return _Ambiguity(
                symbol, binding.variable, Message("variable-in-symbol-name", symbol=symbol.name, variable=variable.name)
            )
    # Families and matrices are the fixed data of a function such as a loss, unless an equation gives their entries.
    has_fixed_data = binding.function is not None and variable in binding.body.free_symbols()
    if binding.function is not None:  # an assumption about the function's values presupposes its meaning
        assumptions = [other for other in assumptions if binding.function not in _find_functions(other)]
    dependents = _find_dependents(variable, assumptions, allow_identities)
    for symbol in symbols:
        if symbol is variable:  # other members of its family, or other entries, may be related to the one that varies
            is_related = not binding.is_partial and _has_other_entries(binding.body, binding.variable)
            equations = (other for other in assumptions if variable in _get_constraint(other).determined_symbols)
            assumption = next(equations, None) if is_related else None
        else:
            assumption = None if binding.is_partial else dependents.values.get(symbol)
            if assumption is not None and has_fixed_data and (symbol.ranges or symbol.shape):
                assumption = next((other for other in assumptions if _determines_entries(other, symbol)), None)
        if assumption is not None:
            return _Ambiguity(
                symbol,
                binding.variable,
                Message("ambiguous-dependency", assumption=assumption, symbol=symbol.name, variable=binding.variable),
            )
        if (assumption := dependents.distributions.get(symbol)) is not None and binding.body.has(*MOMENT_TYPES):
            return _Ambiguity(
                symbol,
                binding.variable,
                Message(
                    "ambiguous-distribution-dependency",
                    assumption=assumption,
                    symbol=symbol.name,
                    variable=variable.name,
                ),
            )
    return None


def _find_dependents(variable: t.Symbol, assumptions: Sequence[Statement], allow_identities: bool) -> _Dependents:
    """Return the transitive closure of the constraints of `assumptions`, starting from `variable`."""
    symbols = dict.fromkeys(symbol for assumption in assumptions for symbol in assumption.free_symbols())
    values: dict[t.Symbol, Statement | None] = {
        symbol: None
        for symbol in symbols
        if _is_same_variable(symbol, variable) or _has_variable_in_script(symbol, variable)
    }
    distributions: dict[t.Symbol, Statement | None] = {
        symbol: None for symbol in values if is_random(symbol) and not _is_same_variable(symbol, variable)
    }
    sizes = {size for symbol in symbols for size in _get_sizes(symbol)} if values else set()
    constraints = _list_constraints(assumptions) if values else []
    previous_count = 0
    while previous_count < (count := len(values) + len(distributions)):
        previous_count = count
        for assumption, constraint in constraints:
            has_varying_value = not values.keys().isdisjoint(constraint.value_symbols)
            has_varying_distribution = not distributions.keys().isdisjoint(constraint.random_symbols)
            if has_varying_value or has_varying_distribution:
                for symbol in constraint.random_symbols:
                    distributions.setdefault(symbol, assumption)
            if has_varying_value or (has_varying_distribution and constraint.has_moments):
                for symbol in constraint.determined_symbols:
                    if symbol not in sizes and not (allow_identities and _is_applied_to(symbol, variable, assumption)):
                        values.setdefault(symbol, assumption)
    return _Dependents(values, distributions)


def _list_constraints(assumptions: Sequence[Statement]) -> list[tuple[Statement, _Constraint]]:
    """Pair each assumption with its constraint. Two weak inequalities on the same symbols may amount to an equation."""
    constraints = [(assumption, _get_constraint(assumption)) for assumption in assumptions]
    bounds: dict[frozenset[t.Symbol], Statement] = {}
    for bound in assumptions:
        if isinstance(bound, Relation) and bound.sign in ("<=", ">="):
            if bounds.setdefault(frozenset(bound.free_symbols()), bound) is not bound:
                constraints.append((bound, _get_constraint(Relation("=", bound.left, bound.right))))
    return constraints


@lru_cache(maxsize=1024)
def _get_constraint(assumption: Statement) -> _Constraint:
    if isinstance(assumption, ForAll) and isinstance(assumption.body, Independent):
        assumption = assumption.body
    if isinstance(assumption, Independent) and all(isinstance(item, t.Symbol | t.Member) for item in assumption.items):
        if not assumption.has(t.Definition):
            return _Constraint((), (), (), False)  # independence alone relates no marginal distribution to another
    symbols = assumption.free_symbols()
    outside_moments = _find_symbols_outside(assumption, MOMENT_TYPES)
    value_symbols = tuple(symbol for symbol in symbols if symbol in outside_moments or not is_random(symbol))
    # A first-order condition says where a derivative is taken, and does not make its symbols vary together.
    outside_derivatives = _find_symbols_outside(assumption, (t.Derivative,))
    related_symbols = [symbol for symbol in symbols if symbol in outside_derivatives]
    determined_symbols = tuple(filter(value_symbols.__contains__, related_symbols)) if _has_equation(assumption) else ()
    random_symbols = tuple(filter(is_random, related_symbols))
    return _Constraint(value_symbols, random_symbols, determined_symbols, assumption.has(*MOMENT_TYPES))


def _is_applied_to(function: t.Symbol, variable: t.Symbol, assumption: Statement) -> bool:
    """Whether `function` is applied in `assumption`, and only to arguments in which `variable` is free."""
    nodes = list(assumption.walk())
    calls = [node for node in nodes if isinstance(node, t.Apply) and node.function is function]
    is_bound = any(variable in node.get_bound_symbols() for node in nodes)
    return bool(calls) and not is_bound and all(variable in call.free_symbols() for call in calls)


def _has_equation(statement: Node) -> bool:
    """Whether `statement` asserts an equation, under any quantifiers and connectives."""
    if isinstance(statement, Relation | Optimum):
        return isinstance(statement, Optimum) or statement.sign == "="
    return any(_has_equation(child) for child in statement.get_children() if isinstance(child, Statement))


def _determines_entries(assumption: Statement, symbol: t.Symbol) -> bool:
    """Whether `assumption` can be solved for `symbol`: it is a summand, or there is an equation for each entry."""
    ranges, body = split_quantifier(assumption)
    if (
        isinstance(body, Relation)
        and body.sign == "="
        and symbol in _find_symbols_outside(body, (t.BigOperator, t.Derivative))
    ):
        # The shape says nothing for a vector: X b = P y has the shape of y, but determines only its projection.
        is_matrix = symbol.shape is not None and t.ONE not in symbol.shape
        has_symbol_shape = is_matrix and symbol.shape in (infer_shape(body.left), infer_shape(body.right))
        if (ranges and len(ranges) >= len(symbol.ranges)) or (has_symbol_shape and not symbol.ranges):
            return True
    return _has_summand(assumption, symbol)


def _has_summand(node: Node, symbol: t.Symbol) -> bool:
    """Whether `node` has `symbol`, or a member or an entry of it, as a summand, up to scalar factors."""
    match node:
        case t.Mul(factors):
            matrices = [factor for factor in factors if not is_scalar(factor)]
            return len(matrices) < 2 and any(_has_summand(factor, symbol) for factor in matrices or factors)
        case Relation(sign) if sign != "=":
            return False
        case Statement() | t.Add() | t.Neg() | t.Div() | t.Bracket() | t.Transpose() | t.Member() | t.Entry():
            return any(_has_summand(child, symbol) for child in node.get_children())
    return node is symbol


def _find_symbols_outside(root: Node, excluded_types: tuple[type[Node], ...]) -> set[t.Symbol]:
    """Return the symbols with an occurrence in `root` that is not below a node of `excluded_types`."""

    def get_included_children(node: Node) -> tuple[Node, ...]:
        node_type = t.Derivative if isinstance(node, t.Apply) and node.primes else type(node)
        # A conditional moment is a function of its condition.
        return getattr(node, "given", ()) if node_type in excluded_types else node.get_children()

    return {node for node in find_reachable([root], get_included_children) if isinstance(node, t.Symbol)}


def _has_other_entries(root: Node, variable: t.Term) -> bool:
    """Whether `variable` is a member or an entry of a symbol that `root` also uses in another way."""
    if not isinstance(variable, t.Member | t.Entry):
        return False
    symbol = get_varied_symbol(variable)
    return any(node is not variable and symbol in node.get_children() for node in root.walk())


def _get_sizes(symbol: t.Symbol) -> tuple[t.Symbol, ...]:
    """Return the symbols in the shape and the index ranges of `symbol`."""
    return symbol.free_symbols()[:-1]


def _is_same_variable(symbol: t.Symbol, variable: t.Symbol) -> bool:
    """A binder captures a declared symbol of its name, whatever its kind, and \\sigma varies with \\sigma^2."""
    is_same_name = symbol.name.removesuffix("^2") == variable.name.removesuffix("^2")
    return symbol is variable or (is_same_name and not symbol.ranges)


def _has_variable_in_script(symbol: t.Symbol, variable: t.Symbol) -> bool:
    """Whether the name of `symbol` has `variable` in a script, as B_t has t, or is that of its sample mean."""
    if (variable.ranges or variable.shape) and symbol.name in (rf"\bar{{{variable.name}}}", rf"\bar {variable.name}"):
        return True
    letters = _split_name(variable.name)[0]
    return symbol.name != variable.name and len(letters) == 1 and letters[0] in _split_name(symbol.name)[1]


@lru_cache(maxsize=4096)
def _split_name(name: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the letters of the base of `name`, and those of its scripts."""
    base, *scripts = re.split(r"[_^]", name, maxsplit=1)
    return _find_name_tokens(base), _find_name_tokens("".join(scripts))


def _find_name_tokens(text: str) -> tuple[str, ...]:
    """Split a run of Latin letters such as xy or ijt, but not a word such as max, whose letters are not in order."""
    letters: list[str] = []
    for token in filter(None, _NAME_TOKEN.findall(text)):
        letters += [token] if token.startswith("\\") or is_word_subscript(token) else token
    return tuple(letters)
