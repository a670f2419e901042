"""A test oracle that compares a verdict with exact evaluation."""

import traceback
from itertools import product
from math import prod
from typing import NamedTuple

from labelled_steps import LabelledStep
from random_steps import replace_at_path, walk_paths

from derive.checking.decision import decide_claim
from derive.counterexamples import DataModel, check_in_model, find_counterexample, find_model, generate_models
from derive.errors import DeriveError
from derive.evaluation.errors import DIVERGENT_VALUE, EvaluationError, NestedBudget, UndefinedTermError
from derive.evaluation.scope import EvaluationScope, get_infinity_sign
from derive.evaluation.statements import find_size_equations, is_true
from derive.terms import tree as t
from derive.terms.shapes import find_size_constraints
from derive.terms.statements import Context, Property, Relation, is_event, quantify_over, split_quantifier

MODEL_COUNT = 10
_MODEL_BUDGET = 10_000


class OracleResult(NamedTuple):
    verdict: str
    checks: int = 0  # the number of conclusive evaluations
    fault: str = ""
    detail: str = ""


def check_verdict(step, seed, models=MODEL_COUNT):
    verdict = "crash"
    try:
        result = decide_claim(step.claim, step.context)
        verdict = str(result.verdict)
        if result.fault:
            return OracleResult(verdict, 1, "the checker reports an internal fault", result.reason)
        if verdict in ("proved", "conditional"):
            return _check_confirmation(step, result, seed, models)
        return _check_refutation(step, result) if verdict == "refuted" else OracleResult(verdict)
    except Exception as error:
        return report_crash(verdict, error)


def report_crash(verdict, error):
    frame = traceback.extract_tb(error.__traceback__)[-1]
    detail = "".join(traceback.format_exception(error, limit=-4))
    return OracleResult(verdict, 0, f"{type(error).__name__} in {frame.name}", detail)


def _check_confirmation(step, result, seed, model_count):
    """Check that the claim is defined and true in models of the context and the side conditions.

    It must also have no counterexample in the context alone.
    """
    context, verdict, checks = step.context.with_assumptions(*result.conditions), str(result.verdict), 0
    conditions = "".join(f"; {condition}" for condition in result.needs)
    if result.conditions and (counterexample := find_counterexample(step.claim, step.context, thorough=False)):
        return OracleResult(
            verdict,
            1,
            "a side condition hides a counterexample",
            f"{counterexample.description.values} {counterexample.description.sides}{conditions}",
        )
    for model in generate_models(context, step.claim, seed, model_count):
        with NestedBudget(_MODEL_BUDGET):
            try:
                if not is_true(step.claim, EvaluationScope.from_model(model)):
                    counterexample = find_counterexample(step.claim, context)
                    return OracleResult(
                        verdict,
                        checks,
                        "false in a model",
                        f"{counterexample and (counterexample.description.values, counterexample.description.sides)}"
                        f"{conditions}",
                    )
                checks += 1
            except UndefinedTermError as reason:
                if reason.args != (DIVERGENT_VALUE,) or not any("integra" in note for note in result.notes):
                    return OracleResult(verdict, checks, "undefined in a model", f"{reason}{conditions}")
            except EvaluationError:
                continue
    return OracleResult(verdict, checks)


def _check_refutation(step, result):
    counterexample = find_counterexample(step.claim, step.context)
    if counterexample is None:  # the verdict then says that no model defines both sides
        witness = find_defining_model(step.context, step.claim)
        return OracleResult("refuted", 0, "refuted with no counterexample" * (witness is not None), result.reason)
    detail = f"{counterexample.description.values} {counterexample.description.sides}"
    if step.is_true:
        return OracleResult("refuted", 1, "a true step is refuted", detail)
    verdicts = [
        check_in_model(statement, counterexample.model) for statement in (step.claim, *step.context.assumptions)
    ]
    if verdicts != [False] + [True] * len(step.context.assumptions):
        return OracleResult("refuted", 1, "the counterexample fails when evaluated again", detail)
    try:
        displayed = _build_displayed_model(counterexample.description.equations)
        names = {symbol for equation in counterexample.description.equations for symbol in equation.left.free_symbols()}
        related = [statement for statement in step.context.assumptions if names.intersection(statement.free_symbols())]
        is_reproduced = not displayed.check_statement(step.claim) and all(map(displayed.check_statement, related))
    except (DeriveError, NotImplementedError):
        return OracleResult("refuted", 1)
    return OracleResult("refuted", 2, "" if is_reproduced else "the counterexample fails as displayed", detail)


def _build_displayed_model(equations):
    """Return a model built only from the `equations` that a report displays."""
    values, groups = {}, {}
    if not equations:
        raise NotImplementedError
    for equation in equations:
        if isinstance(equation.left, t.Probability):
            event = equation.left.event
            row = dict(map(_get_outcome, event.events if isinstance(event, t.Intersection) else (event,)))
            groups.setdefault(tuple(row), []).append((equation.right, row))
        else:
            _assign_value(values, equation.left, equation.right)
    if prod(map(len, groups.values())) > 64:
        raise NotImplementedError
    table = []
    for rows in product(*groups.values()) if groups else ():
        table.append((t.Mul(tuple([probability for probability, _ in rows])), {}))
        for name, value in [item for _, row in rows for item in row.items()]:
            _assign_value(table[-1][1], name, value)
    return DataModel(values, table)


def _get_outcome(event):
    if isinstance(event, Relation):
        return event.left, event.right
    return (event.event, False) if isinstance(event, t.Complement) else (event, True)


def _assign_value(values, name, value):
    if isinstance(name, t.Symbol):
        values[name] = value
    elif isinstance(name, t.Member) and len(name.indices) == 1 and not name.family.random:
        values.setdefault(name.family, []).append(value)
    else:
        raise NotImplementedError


def shrink_step(step, seed, fault):
    """Return a minimal reduction of `step` that has the same `fault`."""
    for smaller in _generate_reductions(step):
        try:
            is_well_shaped = not any(
                find_size_constraints(statement) for statement in (smaller.claim, *smaller.context.assumptions)
            )
        except DeriveError:
            continue
        if is_well_shaped and check_verdict(smaller, seed, 3 * MODEL_COUNT).fault == fault:
            return shrink_step(smaller, seed, fault)
    return step


def _generate_reductions(step):
    trees = [step.claim, *step.context.assumptions]
    for k in range(1, len(trees)):
        yield LabelledStep(step.claim, Context(tuple(trees[1:k] + trees[k + 1 :])), None)
    for k, tree in enumerate(trees):
        for path, part in walk_paths(tree, ()):
            if path and isinstance(part, t.Term) and part.get_children() and not isinstance(part, t.Symbol | Relation):
                for simpler in [
                    c for c in (*part.get_children(), t.ONE) if isinstance(c, t.Term) and _can_replace(c, part)
                ]:
                    new = [*trees[:k], replace_at_path(tree, path, simpler), *trees[k + 1 :]]
                    yield LabelledStep(new[0], Context(tuple(new[1:])), None)


def _can_replace(child, part):
    is_unapplied = (
        getattr(child, "ranges", ()) or getattr(child, "parameters", ()) or getattr(child, "kind", "") == "function"
    )
    return (
        not is_unapplied and is_event(child) == is_event(part) and set(child.free_symbols()) <= set(part.free_symbols())
    )


def find_defining_model(context, claim):
    """Return a model of `context` in which both sides of `claim` are defined, or None."""
    ranges, body = split_quantifier(claim)
    sides = [part for part in body.get_children() if isinstance(part, t.Term) and not get_infinity_sign(part)]
    conditions = [quantify_over(Property("convergent", side), ranges) for side in sides]  # true of any defined term
    try:
        size_equations = find_size_equations(claim)
    except EvaluationError:
        return None
    return find_model(context.with_assumptions(*size_equations, *conditions))
