"""The process pool. A worker that dies fails only the task that it was running.

Each worker has a separate `ProcessPoolExecutor`, because an executor with several workers fails every pending
future when one of them dies, and does not say which task was running in it.
"""

from __future__ import annotations

import io
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

T = TypeVar("T")
R = TypeVar("R")

START_METHOD = "fork" if sys.platform == "linux" else "spawn"  # elsewhere fork is unsafe or absent
_MAX_WORKERS = 64  # each takes 8 file descriptors, of the usual limit of 1024
_POLL_INTERVAL = 0.02  # seconds between reads of the workers' messages


@dataclass(frozen=True)
class WorkerCrash:
    """The result of a task whose process died."""

    exit_code: int  # negative for a signal

    def __str__(self) -> str:
        if self.exit_code >= 0:
            return f"the worker process exited with code {self.exit_code}"
        return f"the worker process was killed by signal {-self.exit_code} ({signal.strsignal(-self.exit_code)})"


def count_workers(jobs: int | None, isolate: bool) -> int:
    """Return the `worker_count` for `jobs`, where None means one per core. One job needs a worker only to `isolate`."""
    jobs = jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    return jobs if jobs > 1 or isolate else 0


def run_tasks(
    function: Callable[[T], R],
    batches: Sequence[Sequence[T]],
    worker_count: int,
    *,
    shared: Iterable[object] = (),
    on_message: Callable[[Any], object] | None = None,
    on_result: Callable[[int], None] | None = None,
    start_method: str = START_METHOD,
) -> list[R | WorkerCrash]:
    """Return `function(task)` for each task of each batch, in order. An exception in `function` is raised here.

    The tasks of a batch run in order in one worker, so they share its caches. Long batches should come first.
    With `worker_count` 0, or if the system cannot start a worker, the tasks run in this process.
    A result may refer to the `shared` objects, which are not copied; this requires the `start_method` fork.
    In this process, `on_message` receives what tasks pass to `send_message`, and `on_result` the count of results.
    """
    job = _Job(function, [task for batch in batches for task in batch], {id(value): value for value in shared})
    indices = iter(range(len(job.tasks)))
    pending = deque(deque(next(indices) for _ in batch) for batch in batches if batch)
    results: dict[int, R | WorkerCrash] = {}

    def store_result(index: int, result: R | WorkerCrash) -> None:
        results[index] = result
        if on_result:
            on_result(len(results))

    _run_in_workers(job, pending, min(worker_count, _MAX_WORKERS), start_method, store_result, on_message)
    token = _message_handler.set(on_message)
    try:
        for index, task in enumerate(job.tasks):
            if index not in results:
                store_result(index, function(task))
    finally:
        _message_handler.reset(token)
    return [results[index] for index in range(len(job.tasks))]


def send_message(message: object) -> None:
    """From within a task, pass `message` to `on_message`. It arrives even if the worker dies later."""
    if handler := _message_handler.get():
        handler(message)


@dataclass(frozen=True)
class _Job(Generic[T, R]):
    function: Callable[[T], R]
    tasks: Sequence[T]
    shared_by_id: dict[int, object]

    def serialize_result(self, result: R) -> bytes:
        pickler = pickle.Pickler
        if shared_by_id := self.shared_by_id:

            class SharingPickler(pickle.Pickler):
                def persistent_id(self, value: object) -> int | None:
                    return id(value) if id(value) in shared_by_id else None

            pickler = SharingPickler
        pickler(buffer := io.BytesIO()).dump(result)
        return buffer.getvalue()

    def deserialize_result(self, payload: bytes) -> Any:
        shared_by_id = self.shared_by_id

        class SharingUnpickler(pickle.Unpickler):
            def persistent_load(self, object_id: int) -> object:
                return shared_by_id[object_id]

        return SharingUnpickler(io.BytesIO(payload)).load()


_worker_job: ContextVar[_Job[Any, Any]] = ContextVar("worker_job")
_message_handler: ContextVar[Callable[[Any], object] | None] = ContextVar("message_handler", default=None)


def _run_in_workers(
    job: _Job[T, R],
    pending: deque[deque[int]],
    worker_count: int,
    start_method: str,
    store_result: Callable[[int, R | WorkerCrash], None],
    on_message: Callable[[Any], object] | None,
) -> None:
    """Run the `pending` batches of task indices. A task for which no result is stored is left to the caller."""
    workers: list[_Worker] = []
    try:
        while True:
            while pending and len(workers) < worker_count:
                try:
                    with _defer_interrupt():
                        workers.append(_Worker(job, pending[0], start_method))
                    pending.popleft()
                except (OSError, NotImplementedError):  # no more processes, file descriptors or semaphores
                    worker_count = len(workers)
            if not workers:
                return
            completed, _ = wait([worker.future for worker in workers], _POLL_INTERVAL, FIRST_COMPLETED)
            for worker in [*workers]:
                worker.receive_messages(on_message)
                if (future := worker.future) not in completed:
                    continue
                index = worker.batch.popleft()
                if isinstance(future.exception(), BrokenExecutor):
                    store_result(index, WorkerCrash(worker.terminate()))
                    workers.remove(worker)
                    pending.extendleft([worker.batch] if worker.batch else [])
                    continue
                payload = future.result()
                if worker.batch or pending:
                    worker.batch = worker.batch or pending.popleft()
                    worker.submit_task()
                else:
                    worker.terminate()
                    workers.remove(worker)
                if payload is not None:
                    store_result(index, job.deserialize_result(payload))
    finally:
        with _defer_interrupt():
            for worker in workers:
                worker.terminate()


class _Worker:
    """A process that is running the first task of `batch`."""

    def __init__(self, job: _Job[Any, Any], batch: deque[int], start_method: str) -> None:
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        context = get_context(start_method)
        self.batch = batch
        self._messages, sender = context.Pipe(duplex=False)
        with sender:
            self._executor = ProcessPoolExecutor(1, context, _initialize_worker, (job, sender))
            self.submit_task()
        # The executor has no public access to its process. It also keeps the write end of the result pipe open, and so
        # would block indefinitely for the remainder of a result whose sender was killed.
        (self._process,) = self._executor._processes.values()
        self._executor._result_queue._writer.close()  # type: ignore[attr-defined]

    def submit_task(self) -> None:
        try:
            self.future: Future[bytes | None] = self._executor.submit(_run_task, self.batch[0])
        except BrokenExecutor as error:
            self.future = Future()
            self.future.set_exception(error)

    def receive_messages(self, on_message: Callable[[Any], object] | None) -> None:
        while on_message:
            try:
                if not self._messages.poll():
                    return
                message = self._messages.recv()
            except (EOFError, OSError):  # the process has died
                return
            on_message(message)

    def terminate(self) -> int:
        """Kill the process if it is alive, and return its exit code."""
        self._process.kill()
        self._executor.shutdown()
        self._messages.close()
        return self._process.exitcode or 0


@contextmanager
def _defer_interrupt() -> Iterator[None]:
    """Block SIGINT, here and in new processes, so that Ctrl-C cannot leave a worker half started or half stopped."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _initialize_worker(job: _Job[Any, Any], sender: Connection) -> None:
    _worker_job.set(job)
    _message_handler.set(sender.send)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # exit without a traceback
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def _exit_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_task(index: int) -> bytes | None:
    """Return the pickled result, or None if it is nested too deeply to pickle and the parent must compute it."""
    job = _worker_job.get()
    result = job.function(job.tasks[index])
    with suppress(RecursionError):
        return job.serialize_result(result)
    return None
