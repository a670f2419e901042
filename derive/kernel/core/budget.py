"""The budget of one proof attempt. Counting operations, not time, gives the same verdict on every machine."""

from __future__ import annotations

from contextvars import ContextVar
from time import thread_time

from derive import limits
from derive.errors import LimitExceededError
from derive.messages import Message


class Budget:
    __slots__ = ("deadline", "floor", "remaining")

    def __init__(self) -> None:
        self.remaining = limits.KERNEL_BUDGET
        self.floor = 0  # the value of `remaining` at which the current tactic is abandoned
        self.deadline = thread_time() + limits.KERNEL_TIMEOUT_SECONDS  # a timeout, for uncounted operations


class BudgetExhaustedError(Exception):
    pass


_current_budget: ContextVar[Budget] = ContextVar("kernel_budget")
_get_current = _current_budget.get


def start_budget() -> Budget:
    """Start a new budget for this thread, regardless of how the previous attempt ended."""
    _current_budget.set(budget := Budget())
    return budget


def get_budget() -> Budget:
    return _get_current(None) or start_budget()


def consume_budget(amount: int) -> None:
    budget = _get_current(None) or start_budget()  # `get_budget`, inlined on the hot path
    before = budget.remaining
    remaining = budget.remaining = before - amount
    if (before ^ remaining) >> 13 and thread_time() > budget.deadline:  # the clock is read once in 8,192 units
        raise LimitExceededError(Message("kernel-timeout", seconds=limits.KERNEL_TIMEOUT_SECONDS))
    if remaining < budget.floor:
        if remaining >= 0:
            raise BudgetExhaustedError
        raise LimitExceededError(Message("kernel-budget-limit", limit=f"{limits.KERNEL_BUDGET:,}"))
