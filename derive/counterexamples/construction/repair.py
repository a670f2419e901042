"""Repair of a sampled model: its cells are changed, one assumption at a time, until it satisfies all of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from flint import fmpq

from derive.counterexamples.construction.cells import PROBABILITY_OWNER, ModelCell
from derive.counterexamples.construction.equations import solve_equations
from derive.counterexamples.construction.plan import is_equation
from derive.counterexamples.construction.profiles import choose_by_hash
from derive.counterexamples.construction.sampled_model import SampledModel
from derive.evaluation.errors import (
    EvaluationBudgetError,
    EvaluationError,
    InconclusiveError,
    NestedBudget,
    consume_budget,
    get_remaining_budget,
)
from derive.evaluation.numbers import elementary, functions
from derive.evaluation.numbers import matrices as m
from derive.evaluation.numbers.forms import ONE, ZERO, Scalar, UnknownVariable, get_variables
from derive.evaluation.probability import compare_to_zero, evaluate_difference
from derive.evaluation.scope import EvaluationScope
from derive.evaluation.statements import evaluate_statement
from derive.limits import MODEL_BUDGET
from derive.terms import tree as t
from derive.terms.distributions import NORMAL
from derive.terms.statements import Distributed, Property, Relation, Statement, split_quantifier
from derive.terms.substitution import is_random

_ATTEMPT_BUDGET = 12_000
_MAX_RESAMPLES = 3
_MAX_SINGLES, _MAX_PAIRS = 5, 3


def try_evaluate_statement(statement: Statement, scope: EvaluationScope) -> bool | None:
    try:
        return evaluate_statement(statement, scope)
    except EvaluationBudgetError:
        raise
    except EvaluationError:
        return None


def satisfy_statements(model: SampledModel, statements: Sequence[Statement]) -> EvaluationScope | None:
    """Return a scope for a repaired `model` in which all `statements` evaluate to true, or None."""
    scope, changed = EvaluationScope.from_model(model), False
    for index, statement in enumerate(statements):
        if not (verdict := try_evaluate_statement(statement, scope)):
            if (repaired := _repair_model(model, statement, statements[:index], verdict is None)) is None:
                return None
            model, scope, changed = SampledModel.from_scope(repaired), repaired, True
    return scope if not changed or all(try_evaluate_statement(statement, scope) for statement in statements) else None


def _repair_model(
    model: SampledModel, statement: Statement, satisfied: Sequence[Statement], undefined: bool
) -> EvaluationScope | None:
    """Return a scope for a modified `model` in which `statement` and all of `satisfied` are true, or None."""
    dependencies = [(previous, model.plan.find_dependencies(previous)) for previous in satisfied]
    pinned = {symbol for previous, symbols in dependencies if is_equation(previous) for symbol in symbols}
    for attempt, (block, goals) in enumerate(_generate_repairs(model, statement, pinned, undefined)):
        affected = [
            previous
            for previous, symbols in dependencies
            if PROBABILITY_OWNER in block or any(symbol in block for symbol in symbols)
        ]
        consume_budget(40)
        with NestedBudget(max(_ATTEMPT_BUDGET, int(min(get_remaining_budget(), MODEL_BUDGET)) // 3)):
            try:
                retained = list(filter(is_equation, affected))
                candidate = (
                    _solve_for_block(model, block, retained + goals, attempt)
                    if goals
                    else model.resample_symbols(block, 1 + attempt + len(satisfied))
                )
                if candidate is None:
                    continue
                verdict = try_evaluate_statement(statement, scope := EvaluationScope.from_model(candidate))
                is_improved = verdict or (undefined and verdict is False)
                if not is_improved or not all(evaluate_statement(previous, scope) for previous in affected):
                    continue
            except EvaluationError:
                continue
        return scope if verdict else _repair_model(candidate, statement, satisfied, False)
    return None


def _generate_repairs(
    model: SampledModel, statement: Statement, pinned: set[t.Symbol], undefined: bool
) -> Iterator[tuple[list[t.Symbol], list[Statement]]]:
    """Yield symbols to change, with the statements to solve for them. Without statements, they are resampled."""
    free = [symbol for symbol in model.plan.find_dependencies(statement) if symbol not in model.plan.rules]
    unconstrained = [symbol for symbol in free if symbol not in pinned]
    resamples: list[tuple[list[t.Symbol], list[Statement]]] = [(unconstrained, [])] * (
        _MAX_RESAMPLES if unconstrained else 0
    )
    if undefined:
        yield from resamples
    match statement:
        case Relation("=" | "<=" | ">=", t.Apply(f, xs, primes), t.Apply(g, ys, others)) if (f, primes) == (g, others):
            equal: list[Statement] = [Relation("=", x, y) for x, y in zip(xs, ys, strict=False)]
            for arguments in (xs, ys):
                if block := [symbol for symbol in free if symbol in arguments]:
                    yield block, equal
    if _is_solvable(statement):
        yield from (
            (block, [statement])
            for block in islice(_generate_symbol_blocks(model, free, pinned), 2 if undefined else None)
        )
    if not undefined and not is_equation(statement):
        yield from resamples


def _generate_symbol_blocks(
    model: SampledModel, free: list[t.Symbol], pinned: set[t.Symbol]
) -> Iterator[list[t.Symbol]]:
    """Yield subsets of `free` to solve for, starting with those that have the fewest dependents."""

    def get_change_cost(symbol: t.Symbol) -> tuple[int, ...]:
        is_integer = model.plan.get_domain(symbol).is_integer
        return (
            ModelCell(symbol, ()) in model.fixed_cells,
            is_integer,
            symbol in model.plan.structures,
            symbol in pinned,
            choose_by_hash(range(64), model.seed, symbol.name),
        )

    ordered = sorted(free, key=get_change_cost)
    real = [symbol for symbol in ordered if not model.plan.get_domain(symbol).is_integer] or ordered
    yield from ([symbol] for symbol in ordered[:_MAX_SINGLES])
    if any(symbol.random for symbol in free):
        yield [PROBABILITY_OWNER]
    if real and (pinned.intersection(real) or len(real) < 4):
        coupled = [s for s in model.plan.symbols if s in pinned and s not in real and s not in model.plan.rules]
        coupled = [
            s for s in coupled if not model.plan.get_domain(s).is_integer or model.plan.get_domain(real[0]).is_integer
        ]
        if len(real) > 2:
            yield from map(list, islice(combinations(real, 2), _MAX_PAIRS))
        if len(real) > 1:
            yield real
        if coupled:
            yield [*real, *coupled]


def _is_solvable(statement: Statement) -> bool:
    body = split_quantifier(statement)[1]
    if isinstance(body, Distributed):
        return body.distribution == NORMAL.name and is_random(body.subject)
    return isinstance(body, Relation) or (isinstance(body, Property) and body.name not in ("invertible", "convergent"))


def _solve_for_block(
    model: SampledModel, block: list[t.Symbol], statements: list[Statement], attempt: int
) -> SampledModel | None:
    unsolved = model.with_unknowns(block)
    scope = EvaluationScope.from_model(unsolved)
    is_integer = all(model.plan.get_domain(symbol).is_integer for symbol in block)
    margin = ONE if is_integer else choose_by_hash((ONE, ONE, fmpq(1, 2), fmpq(1, 10)), model.seed, attempt)
    residuals = []
    for statement in statements:
        ranges, body = split_quantifier(statement)
        for _, inner in scope.iterate_ranges(ranges):
            residuals += _compute_residuals(body, inner, margin, model.profile.on_boundary)
    domains = {unknown: unsolved.accessed_cells[cell] for cell, unknown in unsolved.unknowns.items()}
    if not domains or (solution := solve_equations(residuals, domains, model.seed)) is None:
        return None
    return model.with_cells({cell: solution[unknown] for cell, unknown in unsolved.unknowns.items()})


def _substitute_guesses(x: Scalar) -> Scalar:
    return elementary.substitute_variables(
        x, {variable: variable.guess for variable in get_variables(x) if isinstance(variable, UnknownVariable)}
    )


def _compute_residuals(statement: Statement, scope: EvaluationScope, margin: fmpq, tight: bool) -> list[Scalar]:
    """Return scalars whose vanishing makes `statement` true."""
    match statement:
        case Property("symmetric", subject):
            return _compute_residuals(Relation("=", subject, t.Transpose(subject)), scope, margin, tight)
        case Property(name, subject):
            return _compute_residuals(Relation(">=" if "semi" in name else ">", subject, t.ZERO), scope, margin, tight)
        case Relation("=", t.Correlation(x, y), value):  # linear once the variances are fixed
            variances = [scope.evaluate_scalar(t.Variance(operand)) for operand in (x, y)]
            fixed = [_substitute_guesses(operand) for operand in variances]
            expected = scope.evaluate_scalar(value) * functions.sqrt(fixed[0] * fixed[1])
            return [
                variances[0] - fixed[0],
                variances[1] - fixed[1],
                scope.evaluate_scalar(t.Covariance(x, y)) - expected,
            ]
        case Distributed(subject, _, parameters):
            stated = zip((t.Expectation(subject), t.Variance(subject)), parameters, strict=True)
            return [x for pair in stated for x in _compute_residuals(Relation("=", *pair), scope, margin, tight)]
    assert isinstance(statement, Relation)
    relation = statement.sign

    def evaluate_outcome(inner: EvaluationScope) -> list[Scalar]:
        delta = evaluate_difference(statement, inner)
        if relation == "=":
            return m.get_entries(delta)
        try:
            if compare_to_zero(relation, delta):
                return []
        except InconclusiveError as error:
            if type(error) is not InconclusiveError:
                raise
        if relation == "!=":
            return [m.get_entries(delta)[0] - margin]
        slack = ZERO if tight and "=" in relation else margin
        return m.get_entries(m.subtract(delta, slack if ">" in relation else -slack))

    return [x for leaf in scope.map_outcomes(evaluate_outcome) for x in leaf.value]
