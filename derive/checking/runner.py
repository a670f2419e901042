"""Resolving targets (all, names or paths) to modules and items, and checking them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from derive.checking.report import CheckedModule, ItemResult, Report
from derive.checking.result import Verdict
from derive.dsl.example import Example
from derive.dsl.loader import PROOFS_DIRECTORY, find_modules, get_bundled_directory, load_module
from derive.dsl.module import ProofItem, ProofModule, format_path
from derive.dsl.theorem import Erratum, Theorem
from derive.errors import DeriveError
from derive.messages import Message
from derive.suggestions import suggest_similar_names


@dataclass
class TargetSelection:
    heading: str = ""
    items: dict[ProofModule, set[ProofItem]] = field(default_factory=dict)
    errors: list[DeriveError] = field(default_factory=list)

    def add_items(self, module: ProofModule, items: Sequence[ProofItem]) -> None:
        self.items.setdefault(module, set()).update(items)

    def load_modules(self, paths: Sequence[Path]) -> list[ProofModule]:
        modules = []
        for path in paths:
            try:
                modules.append(load_module(path))
            except DeriveError as error:
                if str(error) not in map(str, self.errors):
                    self.errors.append(error)
        return modules


def is_module_path(path: Path) -> bool:
    """Return whether `path` is Python to execute: a module, or a directory named proofs."""
    return path.resolve().name == PROOFS_DIRECTORY.name if path.is_dir() else path.suffix == ".py"


def find_targets(targets: Sequence[str]) -> TargetSelection:
    """Resolve `targets`. Each is `all`, a path, or the name of a module or an item, optionally as `module.item`."""
    selection = TargetSelection()
    for target in targets:
        path = Path(target)
        if target != "all" and path.exists() and is_module_path(path):
            for module in selection.load_modules(find_modules(path, selection.errors) if path.is_dir() else [path]):
                selection.add_items(module, module.proof_items)
        elif target == "all" or (not path.exists() and path.name == target and path.suffix != ".py"):
            _select_by_name(target, selection)
        elif path.exists():
            selection.errors.append(DeriveError(Message("invalid-module-path"), target))
        else:
            siblings = [str(sibling) for sibling in sorted(path.parent.glob("*"))]
            selection.errors.append(
                DeriveError(Message("target-file-not-found", hint=suggest_similar_names(target, siblings)), target)
            )
    return selection


def _select_by_name(name: str, selection: TargetSelection) -> None:
    directory = PROOFS_DIRECTORY if PROOFS_DIRECTORY.is_dir() else get_bundled_directory()
    description = (
        f"./{PROOFS_DIRECTORY}"
        if directory is PROOFS_DIRECTORY
        else f"the lectures that ship with derive (there is no ./{PROOFS_DIRECTORY} here)"
    )
    selection.heading = f"Checking {description}"
    paths = find_modules(directory, selection.errors)
    named = [path for path in paths if path.stem == name.partition(".")[0] and name != "all"]
    errors_before = len(selection.errors)
    names: dict[str, list[tuple[ProofModule, Sequence[ProofItem]]]] = {"all": []}
    for module in selection.load_modules(named or paths):
        for key in ("all", module.name):
            names.setdefault(key, []).append((module, module.proof_items))
        for item in module.proof_items:
            for key in (item.name, f"{module.name}.{item.name}"):
                names.setdefault(key, []).append((module, [item]))
    for module, items in names.get(name, ()):
        selection.add_items(module, items)
    if name not in names and not (named and len(selection.errors) > errors_before):
        choices = [key for key in names if "." in name or "." not in key] + sorted(p.name for p in Path().glob("*"))
        selection.errors.append(
            DeriveError(Message("unknown-target", name=name, hint=suggest_similar_names(name, choices)))
        )


def check_targets(
    targets: Sequence[str],
    item_filter: Callable[[ProofItem], bool] = lambda _: True,
    jobs: int | None = 1,
    isolate: bool = False,
) -> Report:
    """Return the report on `targets`, which is independent of `jobs`. See `count_workers` for `jobs` and `isolate`."""
    from derive.checking.theorem_checker import ItemChecker  # listing and collecting need no kernel
    from derive.parallel import START_METHOD, WorkerCrash, count_workers, run_tasks

    selection, checker = find_targets(targets), ItemChecker()
    selected = {
        module: [item for item in module.proof_items if item in items and item_filter(item)]
        for module, items in selection.items.items()
    }
    shared_objects = [entry for items in selected.values() for item in items for entry in (item, *_get_entries(item))]
    groups = checker.partition_items([item for items in selected.values() for item in items])
    groups.sort(key=lambda items: -sum(len(_get_entries(item)) for item in items))
    worker_count = count_workers(jobs, isolate) if START_METHOD == "fork" else 0  # items cannot be pickled
    results = run_tasks(checker.check_item, groups, worker_count, shared=shared_objects)
    item_results: dict[ProofItem, ItemResult] = {}
    for item, result in zip((item for group in groups for item in group), results, strict=True):
        if isinstance(result, WorkerCrash):
            message = Message("item-worker-crash", kind=item.kind, name=item.name, crash=result)
            selection.errors.append(DeriveError(message, format_path(item.location.file), item.location.line))
            result = ItemResult(item, Verdict.UNKNOWN, Message("worker-crash", crash=result))
        item_results[item] = result
    modules = [
        CheckedModule(module, {item: item_results[item] for item in items}) for module, items in selected.items()
    ]
    return Report(selection.heading, modules, errors=selection.errors)


def _get_entries(item: ProofItem) -> Sequence[object]:
    """Return the steps or values of `item` that get a verdict."""
    if isinstance(item, Erratum):
        return [step for step in (item.step, item.correction) if step]
    return item.steps if isinstance(item, Theorem) else item.values if isinstance(item, Example) else ()
