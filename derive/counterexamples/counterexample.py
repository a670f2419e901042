"""Counterexamples, and their shrinking to minimal_sizes values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from flint import fmpq

from derive import limits
from derive.counterexamples.construction.cells import PROBABILITY_OWNER, ModelCell
from derive.counterexamples.construction.repair import satisfy_statements
from derive.counterexamples.construction.sampled_model import SampledModel
from derive.counterexamples.description import ModelDescription
from derive.evaluation.domains import PROBABILITIES, ValueDomain
from derive.evaluation.errors import EvaluationError, NestedBudget, get_remaining_budget
from derive.evaluation.numbers.forms import HALF, ONE, ZERO, Scalar, format_scalar
from derive.evaluation.scope import EvaluationScope
from derive.evaluation.statements import evaluate_statement, is_true
from derive.iterables import group_by_key
from derive.terms.statements import Statement

_MIN_CHUNK_LENGTH = 4


class Counterexample:
    """A model of `assumptions` in which `claim` is false. It is shrunk and formatted lazily."""

    def __init__(self, claim: Statement, assumptions: Sequence[Statement], model: SampledModel) -> None:
        self._claim, self._assumptions, self._initial_model = claim, assumptions, model

    @cached_property
    def model(self) -> SampledModel:
        best = self._initial_model
        with NestedBudget(limits.MODEL_SEARCH_BUDGET // 2):
            best = self._repair_candidate(best.with_cells({})) or best  # discards unused cells
            minimal_sizes = self._minimize_sizes(best)
            best = self._shrink_cells(minimal_sizes, lambda cell, domain: not domain.is_integer and not cell.key)
            best = self._shrink_cells(self._zero_chunks(best), lambda cell, domain: not domain.is_integer)
            best = best if best is minimal_sizes else self._minimize_sizes(best)
        return self._verify_model(best) or self._initial_model

    @cached_property
    def description(self) -> ModelDescription:
        return ModelDescription(self.model, self._claim, self._assumptions)

    def _verify_model(self, model: SampledModel) -> SampledModel | None:
        """Re-evaluate a copy of `model`, recording the accessed cells. Return it if it is a counterexample."""
        copy = model.with_cells({})
        scope = EvaluationScope.from_model(copy)
        with NestedBudget():
            try:
                satisfies_assumptions = all(is_true(assumption, scope) for assumption in self._assumptions)
                return copy if satisfies_assumptions and not is_true(self._claim, scope) else None
            except EvaluationError:
                return None

    def _minimize_sizes(self, model: SampledModel) -> SampledModel:
        """Shrink the integer cells to a fixed point: reducing one size may allow another to be reduced."""
        while (smaller := self._shrink_cells(model, lambda cell, domain: domain.is_integer)) is not model:
            model = smaller
        return model

    def _zero_chunks(self, model: SampledModel) -> SampledModel:
        """Set chunks of each symbol's cells to 0 by bisection, which is cheaper than trying each cell."""
        chunks = group_by_key(
            (cell.owner, cell)
            for cell, domain in model.accessed_cells.items()
            if not domain.is_integer and domain is not PROBABILITIES and domain.contains_value(ZERO)
        )
        pending = list(chunks.values())
        while pending and get_remaining_budget() > 0:
            if len(chunk := pending.pop(0)) >= _MIN_CHUNK_LENGTH:
                if smaller := self._try_smaller_model(model, dict.fromkeys(chunk, ZERO)):
                    model = smaller
                else:
                    pending += [chunk[: len(chunk) // 2], chunk[len(chunk) // 2 :]]
        return model

    def _shrink_cells(self, model: SampledModel, is_selected: Callable[[ModelCell, ValueDomain], bool]) -> SampledModel:
        for cell in [cell for cell, domain in model.accessed_cells.items() if is_selected(cell, domain)]:
            tried: list[fmpq] = []
            while cell in model.accessed_cells and get_remaining_budget() > 0:
                values = [x for x in _list_simpler_values(cell, model) if x not in tried]
                if not values:
                    break
                tried.append(values[0])
                model = self._try_smaller_model(model, {cell: values[0]}) or model
        return model

    def _try_smaller_model(self, model: SampledModel, cells: dict[ModelCell, Scalar]) -> SampledModel | None:
        candidate = model.with_cells(cells)
        candidate.fixed_cells = {*model.fixed_cells, *cells}  # so that repair does not undo the shrinking
        repaired = self._repair_candidate(candidate)
        return (
            repaired
            if repaired is not None and _get_model_complexity(repaired) < _get_model_complexity(model)
            else None
        )

    def _repair_candidate(self, candidate: SampledModel) -> SampledModel | None:
        try:
            with NestedBudget(int(get_remaining_budget()) // 2 + 1):
                scope = satisfy_statements(candidate, candidate.plan.statements)
                return (
                    None if scope is None or evaluate_statement(self._claim, scope) else SampledModel.from_scope(scope)
                )
        except EvaluationError:
            return None


def _list_simpler_values(cell: ModelCell, model: SampledModel) -> Iterator[fmpq]:
    """Yield simpler values for `cell`. Outcome probabilities stay positive, so no random variable becomes constant."""
    x, domain = model.cells[cell], model.accessed_cells[cell]
    options = (
        [HALF]
        if cell.owner == PROBABILITY_OWNER
        else [ZERO, ONE, HALF]
        if domain is PROBABILITIES
        else [ZERO, ONE, -ONE, fmpq(2)]
    )
    if type(x) is fmpq and domain.is_integer:
        options += [fmpq(3), *[fmpq((x * ratio).ceil()) for ratio in (HALF, fmpq(3, 4))], x - 1 if x < 64 else x]
    elif type(x) is fmpq and domain is not PROBABILITIES:
        options += [fmpq((x + HALF).floor()), HALF]
    return (value for value in options if _get_complexity(value) < _get_complexity(x) and domain.contains_value(value))


def _get_complexity(x: Scalar) -> int:
    if type(x) is not fmpq:
        return 1000 * len(format_scalar(x))
    return int(2 * abs(x.p) + 3 * (x.q - 1) + (x < 0))


def _get_model_complexity(model: SampledModel) -> tuple[int, int]:
    costs = [(domain.is_integer, _get_complexity(model.cells[cell])) for cell, domain in model.accessed_cells.items()]
    return sum(cost for integer, cost in costs if integer), sum(cost for integer, cost in costs if not integer)
