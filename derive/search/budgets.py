"""Budget limits for tactics, so that one failing tactic leaves operations for the others."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from derive.kernel.core.budget import BudgetExhaustedError, get_budget
from derive.kernel.core.certificates import ProofNode, RuleNotApplicableError
from derive.kernel.core.state import SideConditionError, UnsupportedTermError

T = TypeVar("T")


def run_with_budget(max_operations: int, search: Callable[[], T]) -> T | None:
    """Return `search()`, or None if it consumes more than `max_operations`."""
    budget = get_budget()
    outer_floor = budget.floor
    budget.floor = max(outer_floor, budget.remaining - max_operations)
    try:
        return search()
    except BudgetExhaustedError:
        if budget.remaining < outer_floor:
            raise
        return None
    finally:
        budget.floor = outer_floor


def get_budget_share(last: bool = False) -> int:
    """Return the number of operations that one tactic may consume: all that remain if it is the `last`."""
    budget = get_budget()
    available = budget.remaining - budget.floor
    return available if last else available * 2 // 5


def try_rule(tactic: Callable[..., ProofNode | None], *arguments: object) -> list[ProofNode]:
    """Return `[tactic(*arguments)]`, or an empty list if `tactic` does not apply."""
    try:
        proof = tactic(*arguments)
    except (RuleNotApplicableError, UnsupportedTermError, SideConditionError, ZeroDivisionError):
        return []
    return [] if proof is None else [proof]
