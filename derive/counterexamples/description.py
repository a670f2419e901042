"""Formatting of a counterexample as plain text and as equations."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

from flint import fmpq

from derive.counterexamples.construction.sampled_model import SampledModel
from derive.evaluation.distributions import evaluate_parameters
from derive.evaluation.errors import EvaluationError, InconclusiveError, NestedBudget
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.conversion import value_to_term
from derive.evaluation.numbers.elementary import substitute_variables
from derive.evaluation.numbers.enclosures import format_decimal
from derive.evaluation.numbers.forms import ONE, ZERO, FormVariable, Scalar, format_scalar, get_variables
from derive.evaluation.numbers.matrices import Value
from derive.evaluation.probability import evaluate_difference, satisfies_relation
from derive.evaluation.regions import RegionValue
from derive.evaluation.scope import EvaluationScope, get_infinity_sign, get_value_key
from derive.evaluation.statements import evaluate_statement, iterate_instances
from derive.iterables import find_reachable
from derive.terms import tree as t
from derive.terms.distributions import BERNOULLI
from derive.terms.statements import Distributed, Relation, Statement, split_quantifier
from derive.terms.substitution import is_random

_MAX_EXACT_LENGTH = 120  # characters
_DIGITS = 8
_MAX_NAMED_MEMBERS = 6


class ModelDescription:
    """The values in `model` of the symbols of `claim`, and of the symbols that `assumptions` relate to them."""

    def __init__(self, model: SampledModel, claim: Statement, assumptions: Sequence[Statement]) -> None:
        self._model, self._scope = model, EvaluationScope.from_model(model)
        self._names: dict[Hashable, FormVariable] = {}  # one per continuous source, shared by all regions
        self._equations: list[Relation] = []
        self._is_complete = True
        # The exact value of each name, as text. Random variables under different keys are independent.
        self.values: dict[str, str] = {}
        self.sides: tuple[str, str] | None = None
        self.side_values: tuple[t.Term, t.Term] | None = None
        random_terms: list[t.Term] = []
        for symbol in sorted(_find_related_symbols(claim, assumptions), key=lambda item: item.kind is not t.Kind.COUNT):
            with NestedBudget(), suppress(EvaluationError):  # a symbol without a value was not accessed
                if symbol.kind is t.Kind.FUNCTION:
                    self._add_function(symbol)
                elif is_random(symbol):
                    random_terms += self._list_members(symbol)
                else:
                    self._add_constants(self._list_members(symbol))
        distributions = [
            item for item in assumptions if isinstance(item, Distributed) and [item.subject] == random_terms
        ]
        # For a single variable, the name of its distribution is more informative than a table.
        if distributions and distributions[0].distribution != BERNOULLI.name:
            self._add_named_distribution(distributions[0])
        else:
            for group in self._group_dependent_terms(random_terms):
                with NestedBudget():
                    self._add_joint_distribution(group)
        with NestedBudget(), suppress(EvaluationError):
            self._add_failure(claim)
        # `values` as equations, or () if some value cannot be expressed as a term.
        self.equations = tuple(self._equations) if self._is_complete else ()

    def _add_equation(self, term: t.Term, value: Value) -> None:
        try:
            if any(len(format_scalar(x)) > _MAX_EXACT_LENGTH for x in m.get_entries(value)):
                raise InconclusiveError
            self._equations.append(Relation("=", term, value_to_term(value, t.Symbol)))
        except InconclusiveError:
            self._is_complete = False

    def _list_members(self, symbol: t.Symbol) -> list[t.Term]:
        if not symbol.ranges:
            return [symbol]
        if any(
            get_infinity_sign(index_range.low) or get_infinity_sign(index_range.high) for index_range in symbol.ranges
        ):
            used = [cell.key[: len(symbol.ranges)] for cell in self._model.accessed_cells if cell.owner == symbol]
            return [
                symbol[position] for position in dict.fromkeys(used) if all(type(index) is int for index in position)
            ]
        return [symbol[indices] for indices, _ in self._scope.iterate_ranges(symbol.ranges)]

    def _add_constants(self, terms: list[t.Term]) -> None:
        values = [self._scope.evaluate_term(term) for term in terms]
        if len(terms) > _MAX_NAMED_MEMBERS:
            self.values[f"{terms[0]}, ..., {terms[-1]}"] = ", ".join(map(format_value, values))
        else:
            self.values.update(zip(map(str, terms), map(format_value, values), strict=True))
        for term, value in zip(terms, values, strict=True):
            self._add_equation(term, value)

    def _add_function(self, function: t.Symbol) -> None:
        for arity in dict.fromkeys([cell.key[0] for cell in self._model.accessed_cells if cell.owner == function]):
            assert isinstance(arity, int)
            names = ["t"] if arity == 1 else [f"t_{k + 1}" for k in range(arity)]
            value = self._model.apply_function(
                function, [FormVariable.from_interval(name, 0).to_form() for name in names], self._scope
            )
            self.values[f"{function.name}({', '.join(names)})"] = format_scalar(value)
            self._add_equation(function(*map(t.Symbol, names)), value)

    def _add_named_distribution(self, statement: Distributed) -> None:
        with NestedBudget(), suppress(EvaluationError):
            formatted = ", ".join(map(format_value, evaluate_parameters(statement, self._scope)))
            self.values[str(statement.subject)] = f"a variable with distribution {statement.distribution}({formatted})"

    def _group_dependent_terms(self, terms: list[t.Term]) -> list[list[t.Term]]:
        """Partition `terms` into mutually independent groups."""
        groups: list[tuple[list[t.Term], set[Hashable]]] = []
        for term in terms:
            with NestedBudget(), suppress(EvaluationError):
                sources = {key for leaf in self._scope.evaluate_outcomes(term) for key in leaf.region.assignment}
                overlapping = [group for group in groups if not sources.isdisjoint(group[1])]
                groups = [group for group in groups if sources.isdisjoint(group[1])]
                members = [*[member for group in overlapping for member in group[0]], term]
                groups.append((members, sources.union(*[group[1] for group in overlapping])))
        return [members for members, _ in groups]

    def _add_joint_distribution(self, terms: list[t.Term]) -> None:
        distribution_names: dict[str, str] = {}
        rows: dict[str, tuple[list[Value], Scalar]] = {}
        try:
            for leaf in self._scope.map_outcomes(lambda s: [s.evaluate_term(term) for term in terms]):
                row = _format_tuple([format_value(self._rename_variables(value, leaf)) for value in leaf.value])
                for source, x in leaf.region.list_variables():
                    if any(x in get_variables(entry) for value in leaf.value for entry in m.get_entries(value)):
                        name = self._names[source.key]
                        distribution_names[name] = source.distribution_name
                        low, high = [
                            "" if bound is None else format_scalar(self._rename_variables(bound, leaf))
                            for bound in (x.low, x.high)
                        ]
                        row += "" if source.is_unsplit(x) else f" for {' < '.join(filter(None, [low, name, high]))}"
                rows[row] = (
                    leaf.value,
                    rows.get(row, ((), ZERO))[1] + leaf.region.compute_probability(),
                )
        except EvaluationError:
            rows, self._is_complete = {"a joint distribution too large to list": ([], ONE)}, False
        table = "; ".join(
            row if p == 1 else f"{row} with probability {format_scalar(p)}" for row, (_, p) in rows.items()
        )
        if distribution_names:
            distributions = " and ".join(f"{name} ~ {text}" for name, text in distribution_names.items())
            table += f", where {distributions}" + " are independent" * (len(distribution_names) > 1)
        self.values[_format_tuple(list(map(str, terms)))] = table
        try:
            for values, probability in rows.values() if self._is_complete else ():
                events = tuple([_build_value_event(term, value) for term, value in zip(terms, values, strict=True)])
                self._add_equation(t.Probability(t.Intersection(events) if len(events) > 1 else events[0]), probability)
        except InconclusiveError:
            self._is_complete = False

    def _add_failure(self, claim: Statement) -> None:
        ranges, body = split_quantifier(claim)
        scope = self._scope
        if ranges:
            scope = next(inner for inner in iterate_instances(ranges, scope) if not evaluate_statement(body, inner))
        for index, value in scope.bound.items():
            self.values[index.name] = format_scalar(value)
            self._add_equation(index, value)
        if not isinstance(body, Relation):
            return
        sides = body.left, body.right
        leaves = scope.map_outcomes(
            lambda s: (
                None
                if satisfies_relation(body.sign, evaluate_difference(body, s))
                else [s.evaluate_term(x) for x in sides if not get_infinity_sign(x)]
            )
        )
        leaf = next(leaf for leaf in leaves if leaf.value is not None)
        values = [self._rename_variables(value, leaf) for value in leaf.value or ()]
        formatted = [format_value(value) for value in values]
        if (
            len(formatted) == 2
            and "≈" in "".join(formatted)
            and _get_leading_digits(formatted[0]) == _get_leading_digits(formatted[1])
        ):
            formatted = [format_value(value, 5 * _DIGITS) for value in values]
        left, right = [str(side) if get_infinity_sign(side) else formatted.pop(0) for side in sides]
        varies = len({tuple(map(get_value_key, other.value or ())) for other in leaves}) > 1
        self.sides = left, right + " (at one outcome)" * varies
        if len(values) == 2 and all(
            type(x) is not bool and len(format_value(x)) <= 2 * _MAX_EXACT_LENGTH for x in values
        ):
            self.side_values = value_to_term(values[0]), value_to_term(values[1])

    def _rename_variables(self, value: Value, leaf: RegionValue[Any]) -> Value:
        variables = {}
        for source, x in leaf.region.list_variables():
            new_variable = FormVariable.from_interval(f"u{len(self._names) + 1}", len(self._names))
            variables[x] = self._names.setdefault(source.key, new_variable).to_form()
        return m.map_entries(lambda x: substitute_variables(x, variables), value)


def format_value(value: Value | bool, digits: int = _DIGITS) -> str:
    if type(value) is bool:
        return "yes" if value else "no"
    if type(value) is m.ExactMatrix:
        rows = [", ".join(_format_entry(x, digits) for x in row) for row in m.get_rows(value)]
        return f"[{'; '.join(rows)}]"
    formatted = _format_entry(value, digits)
    return (
        formatted
        if type(value) is fmpq or get_variables(value) or "≈" in formatted
        else f"{formatted} ≈ {format_decimal(value, digits)}"
    )


def _format_entry(x: Scalar, digits: int) -> str:
    return (
        format_scalar(x)
        if get_variables(x) or len(format_scalar(x)) <= _MAX_EXACT_LENGTH
        else f"≈ {format_decimal(x, digits)}"
    )


def _get_leading_digits(formatted: str) -> str:
    return formatted.rpartition("≈ ")[2].replace(".", "")[: _DIGITS - 2]


def _build_value_event(term: t.Term, value: Value | bool) -> t.Term:
    if type(value) is bool:
        return term if value else t.Complement(term)
    return Relation("=", term, value_to_term(value))


def _find_related_symbols(claim: Statement, assumptions: Sequence[Statement]) -> list[t.Symbol]:
    groups = [assumption.free_symbols() for assumption in assumptions]
    return find_reachable(
        claim.free_symbols(), lambda symbol: (s for group in groups if symbol in group for s in group)
    )


def _format_tuple(parts: list[str]) -> str:
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
