"""The pytest collectors and items for proof modules and documents. They require pytest 7 or later."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from derive.errors import DeriveError, append_code

if TYPE_CHECKING:
    from derive.checking.theorem_checker import ItemChecker
    from derive.dsl.module import ProofItem

_CHECKER: pytest.StashKey[ItemChecker] = pytest.StashKey()


class ProofModuleFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from derive.dsl.loader import load_module

        try:
            module = load_module(self.path)
        except DeriveError as error:
            raise self.CollectError(error.format_with_code()) from None
        for item in module.proof_items:
            yield ProofTestItem.from_parent(self, name=item.name, item=item)


class DocumentFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield DocumentTestItem.from_parent(self, name="steps")


class _CheckFailedError(Exception):
    """A failed check. Its text is derive's report, which pytest shows instead of a traceback."""


class _CheckItem(pytest.Item):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.add_marker("derive")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, _CheckFailedError | DeriveError):
            return append_code(str(excinfo.value), getattr(excinfo.value, "message", ""))
        return super().repr_failure(excinfo, style)


class ProofTestItem(_CheckItem):
    def __init__(self, *, item: ProofItem, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.item = item

    def runtest(self) -> None:
        from derive.checking.theorem_checker import ItemChecker
        from derive.reporting.findings import format_failure_report

        item_result = self.config.stash.setdefault(_CHECKER, ItemChecker()).check_item(self.item)
        if not item_result.is_passing:
            raise _CheckFailedError(format_failure_report(item_result))

    def reportinfo(self) -> tuple[str, int, str]:
        return self.item.location.file, self.item.location.line - 1, f"{self.item.kind} {self.name}"


class DocumentTestItem(_CheckItem):
    def runtest(self) -> None:
        from derive.cli.check import run_check
        from derive.dsl.module import format_path
        from derive.reporting.terminal import format_text_report

        report = run_check([format_path(self.path)], jobs=1)
        if report.exit_code:
            raise _CheckFailedError(format_text_report(report))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"document {self.path.name}"
