"""Watch mode: rerun a check whenever one of its input files changes.

Each run is a fork of one process that has derive loaded but none of the user's files, so it is fast and no
stale code survives. The run reports the paths that it opens (imports, includes, macros and settings) and its verdicts,
which are cached for the next run.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import pkgutil
import sys
import sysconfig
import time
from collections.abc import Callable
from contextvars import copy_context
from functools import partial
from importlib import import_module
from itertools import islice
from typing import Any, NoReturn

import click

from derive.api import check as check_claim
from derive.checking.cache import VerdictCache, use_verdict_cache
from derive.cli.output import print_error
from derive.dsl.module import is_internal_file
from derive.errors import DeriveError
from derive.limits import MAX_CACHED_VERDICTS
from derive.messages import Message
from derive.parallel import WorkerCrash, run_tasks, send_message

_POLL_INTERVAL = 0.01  # seconds between polls of the files
_LIBRARY_DIRECTORIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))
_PRELOADED_PACKAGES = (
    "terms printing evaluation kernel counterexamples search dsl latex checking documents reporting".split()
)

FileSignature = tuple[Any, ...] | None


def watch_files(check: Callable[..., object]) -> NoReturn:
    _preload_modules()
    verdicts: VerdictCache = {}
    while True:
        if len(verdicts) > MAX_CACHED_VERDICTS:
            verdicts.clear()
        click.clear()
        signatures = _run_in_worker(check, verdicts)
        gc.freeze()  # or a collection in the fork would touch, and so copy, all that it inherits
        click.echo("\nWatching for changes. Ctrl-C stops.", err=True)
        while all(_get_signature(path) == signature for path, signature in signatures.items()):
            time.sleep(_POLL_INTERVAL)


def _preload_modules() -> None:
    """Import every module that a check may need, except those that import SymPy, which is slow to load."""
    for module in pkgutil.walk_packages([os.path.dirname(os.path.dirname(__file__))], "derive."):
        if module.name.split(".")[1] in _PRELOADED_PACKAGES and "sympy" not in module.name:
            import_module(module.name)
    check_claim("x = 1", given=["let x: real"])  # builds the parser


def _run_in_worker(check: Callable[..., object], verdicts: VerdictCache) -> dict[str, FileSignature]:
    """Run `check` in a new process, update `verdicts`, and return the signature of each path that it read."""
    signatures: dict[str, FileSignature] = {}
    (result,) = run_tasks(
        partial(_run_check, verdicts=verdicts, parent_id=os.getpid()),
        [[check]],
        worker_count=1,
        on_message=lambda message: signatures.setdefault(*message),
        start_method="fork" if hasattr(os, "fork") else "spawn",
    )
    if isinstance(result, WorkerCrash):
        print_error(DeriveError(Message("watch-worker-crash", crash=result)))
    elif result:
        verdicts.update(pickle.loads(result))
    return signatures


def _run_check(check: Callable[..., object], verdicts: VerdictCache, parent_id: int) -> bytes | None:
    """Run `check`, send the signature of each path that it reads, and return the new verdicts, pickled."""
    if os.getpid() == parent_id:  # imported modules would go stale here
        raise DeriveError(Message("watch-worker-unavailable"))
    reported_paths: set[str] = set()
    task_context = copy_context()  # the hook also runs in other threads and within nested calls of run_tasks

    def report_path(path: str) -> None:
        if (
            path not in reported_paths
            and not path.startswith((*_LIBRARY_DIRECTORIES, "/dev", "/proc"))
            and not is_internal_file(path + os.sep)
        ):
            reported_paths.add(path)
            task_context.copy().run(send_message, (path, _get_signature(path)))

    def handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], str | os.PathLike):
            path = os.path.abspath(arguments[0])
            if event != "open":
                report_path(path)
            elif not arguments[2] & (os.O_WRONLY | os.O_RDWR):
                report_path(path)
                report_path(os.path.dirname(path))  # where a missing include may appear

    sys.addaudithook(handle_audit_event)
    report_path(os.getcwd())
    inherited_count = len(verdicts)
    try:
        with contextlib.suppress(SystemExit), use_verdict_cache(verdicts):
            check(jobs=1, isolate=False)  # verdicts from other processes would not be cached
    except DeriveError as error:
        print_error(error)
    with contextlib.suppress(RecursionError):  # trees too deep to pickle are not cached
        return pickle.dumps(dict(islice(verdicts.items(), inherited_count, None)))
    return None


def _get_signature(path: str) -> FileSignature:
    """Return a value that changes when `path` does. For a directory: its entries, without editors' temporary files."""
    try:
        if os.path.isdir(path):
            return tuple(sorted(name for name in os.listdir(path) if name[0] not in ".#" and name[-1] != "~"))
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
