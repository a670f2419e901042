"""The verdict cache of `derive check --watch`, so that a rerun decides only the changed steps.

A verdict depends only on the trees that it was decided from, which form its key.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
VerdictCache = dict[Hashable, Any]

_active_cache: ContextVar[VerdictCache | None] = ContextVar("verdict_cache", default=None)


@contextmanager
def use_verdict_cache(verdicts: VerdictCache) -> Iterator[None]:
    """Within this context, look up verdicts in `verdicts` and append new ones to it."""
    token = _active_cache.set(verdicts)
    try:
        yield
    finally:
        _active_cache.reset(token)


def cache_verdicts(function: Callable[P, R]) -> Callable[P, R]:
    @wraps(function)
    def wrapper(*arguments: P.args, **options: P.kwargs) -> R:
        if (cache := _active_cache.get()) is None:
            return function(*arguments, **options)
        key = function.__name__, arguments, tuple(options.items())
        try:
            verdict: R = cache[key]
        except KeyError:
            verdict = cache[key] = function(*arguments, **options)
        return verdict

    return wrapper
