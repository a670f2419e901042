"""The pytest plugin: collects each theorem, example and erratum in proofs/, and each configured document, as a test.

pytest loads this file in every project where derive is installed. So it must load under any version of pytest and
pluggy, must raise nothing in a project that does not use derive, and imports the checker only when it is needed.
"""

from __future__ import annotations

import os
import re
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from derive.errors import DeriveError

_IMPORTS_DERIVE = re.compile(rb"^\W*(?:from|import\b[^\n#]*?)\s+derive\b", re.MULTILINE)
_CONFIGURES_DERIVE = re.compile(rb"^\W*(?:tool\W+)?derive[\"' \t]*(?:[.\]]|=\s*\{)", re.MULTILINE)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "derive: a theorem, worked example, erratum or document that derive checks")


def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    root = Path(getattr(config, "rootpath", None) or config.rootdir).resolve()  # type: ignore[attr-defined]
    try:
        collector = _CollectorPlugin(root, _find_configured_documents(root))
    except DeriveError as error:
        raise pytest.UsageError(error.format_with_code()) from None
    project_paths = [*filter(collector.find_modules, [root / "proofs"]), *collector.documents]
    if not hasattr(pytest, "StashKey"):  # pytest 6 or earlier, which rejects the signature of the collector's hook
        if project_paths:
            raise pytest.UsageError("derive's plugin requires pytest 7 or later: upgrade pytest, or pass -p no:derive")
        return
    config.pluginmanager.register(collector, "derive-collector")
    if project_paths and _uses_testpaths(config):  # or `testpaths = ["tests"]` would hide them all
        test_paths = [(root / argument).resolve() for argument in config.args]
        config.args = [
            *config.args,
            *(str(path) for path in project_paths if not any(map(path.is_relative_to, test_paths))),
        ]


def _uses_testpaths(config: pytest.Config) -> bool:
    if hasattr(config, "args_source"):  # since pytest 7.2
        return config.args_source is pytest.Config.ArgsSource.TESTPATHS
    return not config.option.file_or_dir and config.args == config.getini("testpaths")


def _contains_pattern(file: Path, pattern: re.Pattern[bytes]) -> bool:
    with suppress(OSError):
        return file.is_file() and pattern.search(file.read_bytes()) is not None
    return False


def _find_configured_documents(root: Path) -> list[Path]:
    # A pyproject.toml that is malformed or unreadable is not derive's error to report unless it configures derive.
    if not any(_contains_pattern(path / "pyproject.toml", _CONFIGURES_DERIVE) for path in (root, *root.parents)):
        return []
    from derive.config import get_configured_documents

    files: list[Path] = []
    for path in get_configured_documents(root):
        from derive.documents.pipeline import find_documents

        documents, report = find_documents({path: root})
        if report.errors:
            raise report.errors[0]
        files += [document[0] for document in documents]
    return list(dict.fromkeys(file.resolve() for file in files))


class _CollectorPlugin:
    def __init__(self, root: Path, documents: list[Path]) -> None:
        self.root, self.documents = root, documents
        self._modules_by_directory: dict[Path, list[Path]] = {}

    def find_modules(self, directory: Path) -> list[Path]:
        """Return the proof modules at or below `directory`, or none if no file there imports derive."""
        if directory not in self._modules_by_directory:
            sources = (Path(parent, name) for parent, _, names in os.walk(directory) for name in names)
            modules, errors = [], list[DeriveError]()
            if any(source.suffix == ".py" and _contains_pattern(source, _IMPORTS_DERIVE) for source in sources):
                from derive.dsl.loader import find_modules

                modules = find_modules(directory, errors)
            if errors:
                raise pytest.UsageError(errors[0].format_with_code())
            self._modules_by_directory[directory] = modules
        return self._modules_by_directory[directory]

    def _is_module(self, path: Path) -> bool:
        # A project may itself be in a directory named proofs, which does not make all its files proof modules.
        directories = [path.parent, *(parent for parent in path.parents if self.root in parent.parents)]
        return any(path in self.find_modules(directory) for directory in directories if directory.name == "proofs")

    @pytest.hookimpl(hookwrapper=True)  # wrapper=True requires pluggy 1.1
    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> Generator[None, Any, None]:
        is_module = file_path.suffix == ".py" and self._is_module(file_path)
        hook_result = yield
        if hook_result.excinfo or not (is_module or (self.documents and file_path.resolve() in self.documents)):
            return
        from derive.pytest_items import DocumentFile, ProofModuleFile

        other_collectors = hook_result.get_result()
        # pytest takes any file that is named on its command line for a test module, and would run it again.
        if is_module and not any(map(file_path.match, parent.config.getini("python_files"))):
            other_collectors = []
        collector = (ProofModuleFile if is_module else DocumentFile).from_parent(parent, path=file_path)
        hook_result.force_result([collector, *other_collectors])
