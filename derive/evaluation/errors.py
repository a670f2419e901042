"""Evaluation errors, and the budget that bounds the number of operations in a model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import wraps
from math import inf
from typing import ParamSpec, TypeVar

from derive.limits import MAX_MODEL_BITS, MAX_MODEL_TERMS, MODEL_BUDGET
from derive.messages import NO_MESSAGE, Message

P = ParamSpec("P")
R = TypeVar("R")

MAX_TEXT_LENGTH = 20_000  # of the arguments of one atom of a closed form

# Formatted once: these are shared between modules, or raised for many of the samples in a model search.
EVALUATION_BUDGET_EXHAUSTED = Message("evaluation-budget-exhausted", limit=MODEL_BUDGET)
NUMBER_TOO_LARGE = Message("number-too-large", limit=MAX_MODEL_BITS)
EXPONENT_TOO_LARGE = Message("exponent-too-large")
CLOSED_FORM_TOO_LARGE = Message("closed-form-too-large", terms=MAX_MODEL_TERMS, characters=MAX_TEXT_LENGTH)
DIVISION_BY_ZERO = Message("division-by-zero")
ZERO_ARGUMENT = Message("zero-argument")
NEGATIVE_ARGUMENT = Message("negative-argument")
INCOMPATIBLE_SHAPES = Message("incompatible-shapes")
EVENT_OPERAND = Message("event-operand")
NONDIFFERENTIABLE_POINT = Message("nondifferentiable-point")
NONCONSTANT_VALUE = Message("nonconstant-value")
UNDECIDED_EQUALITY = Message("undecided-equality")
UNDECIDED_SIGN = Message("undecided-sign")
DIVERGENT_TERMS = Message("divergent-terms")
NONPOLYNOMIAL_MOMENT = Message("nonpolynomial-moment")
UNSUPPORTED_PRIME = Message("unsupported-prime")
ZERO_PROBABILITY_CONDITION = Message("zero-probability-condition")
QUADRATURE_FAILED = Message("quadrature-failed")
DIVERGENT_VALUE = Message("divergent-value")
INFINITE_INDEX_RANGE = Message("infinite-index-range")
NONINTEGER_MATRIX_POWER = Message("noninteger-matrix-power")
SINGULAR_MATRIX = Message("singular-matrix")


class EvaluationError(Exception):
    """Evaluation produced no value. `message` is omitted only where the error cannot reach a user."""

    def __init__(self, message: Message = NO_MESSAGE) -> None:
        self.message = message


class UndefinedTermError(EvaluationError):
    """The term is provably undefined in this model."""


class InconclusiveError(EvaluationError):
    """The term may be defined, but its value could not be computed."""


class EvaluationBudgetError(InconclusiveError):
    """The current budget is exhausted."""


class EvaluationBudget:
    """The number of operations that the current block may still consume."""

    __slots__ = ("remaining",)

    def __init__(self, remaining: float) -> None:
        self.remaining = remaining


# All threads may share the default: consuming from infinity does not change it.
_current_budget = ContextVar("model_budget", default=EvaluationBudget(inf))  # noqa: B039
_get_budget = _current_budget.get


def consume_budget(operations: int) -> None:
    budget = _get_budget()
    budget.remaining = remaining = budget.remaining - operations
    if remaining < 0.0:
        raise EvaluationBudgetError(EVALUATION_BUDGET_EXHAUSTED)


def get_remaining_budget() -> float:
    return _get_budget().remaining


def isolate_budget(function: Callable[P, R]) -> Callable[P, R]:
    """Make `function` independent of its caller's budget. The caller's is restored even after a KeyboardInterrupt."""

    def run_unlimited(*args: P.args, **kwargs: P.kwargs) -> R:
        _current_budget.set(EvaluationBudget(inf))
        return function(*args, **kwargs)

    @wraps(function)
    def run_isolated(*args: P.args, **kwargs: P.kwargs) -> R:
        return copy_context().run(run_unlimited, *args, **kwargs)

    return run_isolated


@contextmanager
def use_separate_budget(max_operations: int) -> Iterator[None]:
    """Use a new budget for a cached computation. Charging the caller would make results depend on call order."""
    token = _current_budget.set(EvaluationBudget(float(max_operations)))
    try:
        yield
    finally:
        _current_budget.reset(token)


class NestedBudget(EvaluationBudget):
    """Limits a block to `max_operations`, which are also charged to the enclosing budget."""

    __slots__ = ("_parent", "_reserved")

    def __init__(self, max_operations: int = MODEL_BUDGET) -> None:
        self.remaining = float(max_operations)

    def __enter__(self) -> None:
        parent = self._parent = _get_budget()
        self._reserved = max(parent.remaining - self.remaining, 0.0)
        self.remaining = min(parent.remaining, self.remaining)
        _current_budget.set(self)

    def __exit__(self, *_: object) -> None:
        _current_budget.set(self._parent)
        self._parent.remaining = self._reserved + max(self.remaining, 0.0)
