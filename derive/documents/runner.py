"""Check documents and directories in parallel."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from derive.checking.report import Report
from derive.documents.loading.loader import load_macros
from derive.documents.pipeline import check_document, find_documents
from derive.errors import DeriveError
from derive.messages import Message
from derive.parallel import WorkerCrash, count_workers, run_tasks, send_message


def check_documents(
    paths: Mapping[Path, Path],
    *,
    macros: Sequence[Path] = (),
    jobs: int | None = None,
    isolate: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Check the keys of `paths`. Each maps to its project root, outside which no file is read.

    The report is the same for any number of `jobs`. See `count_workers` for `jobs` and `isolate`. `progress` receives
    the completed and the total count of files, or of chains if there is one file.
    """
    documents, report = find_documents(paths)
    counts_chains = len(documents) == 1
    check = partial(
        check_document, macros=load_macros(macros), progress=_send_progress if progress and counts_chains else None
    )
    results = run_tasks(
        check,
        [[document] for document in documents],
        count_workers(1 if counts_chains else jobs, isolate),
        on_message=(lambda counts: progress(*counts)) if progress else None,
        on_result=(lambda count: progress(count, len(documents))) if progress and not counts_chains else None,
    )
    for document, result in zip(documents, results, strict=True):
        if isinstance(result, WorkerCrash):
            result = Report(errors=[DeriveError(Message("document-worker-crash", cause=result), str(document[0]))])
        report.extend(result)
    return report


def _send_progress(completed_count: int, total_count: int) -> None:
    send_message((completed_count, total_count))
