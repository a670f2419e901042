"""derive check"""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from derive.cli.output import FORMATS, format_option, macros_option, print_report_and_exit

if TYPE_CHECKING:
    from derive.checking.report import Report

_GC_THRESHOLD = 50_000


@click.command()
@click.argument("targets", nargs=-1, metavar="[all|NAME_OR_PATH...]", type=click.Path(readable=False))
@format_option(*FORMATS)
@click.option("--strict", is_flag=True, help="In documents, also fail on steps that are conditional or unknown.")
@macros_option
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="Processes to use.  [default: one for each core]")
@click.option("-w", "--watch", is_flag=True, help="Check again whenever a file is saved.")
def command(watch: bool, **options: Any) -> None:
    """Check proof modules, theorems, documents or directories.

    `all` is every module in or below ./proofs or, where there is no such directory, the bundled lectures.
    In a directory the documents are checked, and no Python is run unless it is named proofs. With no argument, the
    modules in the project's proofs/ directory are checked, and so are the documents listed in [tool.derive].
    """
    if watch:
        from derive.cli.watch import watch_files

        watch_files(partial(_check_and_exit, **options))
    _check_and_exit(**options)


def _check_and_exit(targets: Sequence[str], output_format: str, isolate: bool = True, **options: Any) -> None:
    print_report_and_exit(run_check(targets, isolate=isolate, **options), output_format)


def _split_targets(targets: Sequence[str]) -> tuple[list[str], list[Path]]:
    """Return the targets that select modules, and the paths that select documents. A proofs directory is in both."""
    from derive.checking.runner import is_module_path

    paths = {name: Path(name) for name in targets if name != "all" and os.path.exists(name)}
    module_targets = [name for name in targets if name not in paths or is_module_path(paths[name])]
    return module_targets, [path for path in paths.values() if path.is_dir() or not is_module_path(path)]


def _find_project_targets() -> tuple[list[str], list[Path]]:
    """Return the project's proofs directory and configured documents, split as by `_split_targets`."""
    from derive.config import get_configured_documents, load_settings
    from derive.errors import DeriveError
    from derive.messages import Message

    proofs = [path for path in (Path("proofs"), load_settings(Path())[0] / "proofs") if path.is_dir()]
    # The prefix ./ distinguishes a path named all from the target `all`.
    configured = [os.path.join(os.curdir, os.path.relpath(path)) for path in get_configured_documents(Path())]
    if not (proofs or configured):
        raise DeriveError(Message("no-check-targets"))
    module_targets, document_paths = _split_targets(configured)
    module_targets = [os.path.relpath(path) for path in (*proofs[:1], *map(Path, module_targets))]
    return list(dict.fromkeys(module_targets)), document_paths


def run_check(
    targets: Sequence[str],
    strict: bool = False,
    macros: Sequence[Path] = (),
    jobs: int | None = None,
    isolate: bool = False,
) -> Report:
    """Check `targets`, or the project if there are none. Each document gets the settings of its target's project."""
    from derive.checking.runner import check_targets
    from derive.config import load_settings

    module_targets, document_paths = _split_targets(targets) if targets else _find_project_targets()
    projects: dict[Path, tuple[dict[str, Any], list[Path]]] = {}
    for path in document_paths:
        # A symlink belongs to the project that contains it, regardless of its target.
        root, settings = load_settings(path if path.is_dir() else path.parent)
        projects.setdefault(root, (settings, []))[1].append(path)
    report = check_targets(module_targets, jobs=jobs, isolate=isolate)
    if projects and gc.get_threshold()[0] > _GC_THRESHOLD:  # collect a long run's garbage while it is in the cache
        gc.set_threshold(_GC_THRESHOLD, 20, 50)
    for root, (settings, paths) in projects.items():
        from derive.documents import check_documents

        macro_files = [*(root / name for name in settings.get("macros", ())), *macros]
        with _show_progress() as progress:
            project_report = check_documents(
                dict.fromkeys(paths, root), macros=macro_files, jobs=jobs, isolate=isolate, progress=progress
            )
        project_report.strict = strict or settings.get("strict", False)
        report.extend(project_report)
    return report


@contextmanager
def _show_progress() -> Iterator[Callable[[int, int], None] | None]:
    """Yield a callback that updates a transient progress bar, or None if standard error is not a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    # No thread refreshes it, since a forked worker would inherit the locks that such a thread holds on the console.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Checking", total=None)
        yield lambda completed, total: bar.update(task, completed=completed, total=total, refresh=True)
