"""Load one document, with its included files, as a list of segments."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from derive.checking.report import UnparsedItem
from derive.documents.loading.macros import Macro, MacroTable
from derive.documents.loading.markdown import MarkdownScanner, scan_notebook
from derive.documents.loading.project import INCLUDE, SUFFIXES, TEX_SUFFIXES, find_include_file, is_inside, read_text
from derive.documents.loading.scanner import DocumentContext
from derive.documents.loading.segments import Segment
from derive.documents.loading.tex import TexScanner
from derive.documents.model import SourceLocation
from derive.errors import DeriveError, LimitExceededError
from derive.limits import MAX_DOCUMENT_BYTES, MAX_INCLUDE_DEPTH, MAX_INCLUDES
from derive.messages import Message


def load_macros(paths: Sequence[Path]) -> dict[str, Macro]:
    macros = MacroTable()
    for path in paths:
        text = read_text(path)
        macros.extract_definitions(text)
        macros.load_config(text)
    return macros.definitions


class LoadedDocument(NamedTuple):
    segments: list[Segment]
    errors: list[DeriveError]  # included files that exist but cannot be read
    warnings: list[DeriveError]  # include cycles
    include_counts: Counter[str]  # how often each included file was read


def find_included_files(path: Path, root: Path) -> set[str]:
    """Return the real paths of the files that loading `path` reads through includes."""
    try:
        if re.search(INCLUDE, read_text(path)):  # saves loading most files twice
            return set(map(os.path.realpath, load_document(path, root, {}).include_counts))
    except DeriveError:
        pass  # it is reported when `path` is checked
    return set()


def load_document(path: Path, root: Path, macros: dict[str, Macro]) -> LoadedDocument:
    if path.suffix.lower() not in SUFFIXES:
        raise DeriveError(Message("unsupported-document-suffix"), str(path))
    if not is_inside(path, root):
        raise DeriveError(Message("document-outside-project"), str(path))
    loader = _DocumentLoader(root, macros)
    segments = list(loader.scan_file(path, read_text(path)))
    return LoadedDocument(segments, loader.errors, loader.warnings, loader.include_counts)


class _DocumentLoader:
    def __init__(self, root: Path, macros: dict[str, Macro]) -> None:
        self.root = root
        self.context = DocumentContext(MacroTable(macros), self.load_include, self.load_package)
        self.include_stack: list[Path] = []
        self.file_count = self.total_size = 0
        self.errors: list[DeriveError] = []
        self.warnings: list[DeriveError] = []
        self.include_counts: Counter[str] = Counter()

    def scan_file(self, path: Path, text: str) -> Iterator[Segment]:
        self.include_stack.append(path)
        suffix = path.suffix.lower()
        if suffix == ".ipynb":
            yield from scan_notebook(text, str(path), self.context)
        else:
            scanner = MarkdownScanner if suffix in SUFFIXES and suffix not in TEX_SUFFIXES else TexScanner
            yield from scanner(text, str(path), self.context).scan_segments()
        self.include_stack.pop()

    def load_include(self, name: str, location: SourceLocation) -> Iterator[Segment]:
        path = self._resolve_include(name, location)
        if isinstance(path, UnparsedItem):
            yield path
        elif os.path.realpath(path) in map(os.path.realpath, self.include_stack):
            self.warnings.append(DeriveError(Message("include-cycle", name=name), location.file, location.line))
        elif (text := self._read_include(path, location)) is not None:
            self.include_counts[str(path)] += 1
            yield from self.scan_file(path, text)

    def load_package(self, name: str, location: SourceLocation) -> Iterator[Segment]:
        """Load the macros of the package `name`, if it is a local file in the root document's directory."""
        if find_include_file(name, self.include_stack[0].parent):
            path = self._resolve_include(name, location)
            if isinstance(path, UnparsedItem):
                yield path
            else:
                self.context.macros.extract_definitions(self._read_include(path, location) or "")

    def _resolve_include(self, name: str, location: SourceLocation) -> Path | UnparsedItem:
        self.file_count += 1
        if self.file_count > MAX_INCLUDES:
            raise LimitExceededError(Message("include-count-limit", limit=MAX_INCLUDES), location.file, location.line)
        directories = self.include_stack[0].parent, self.include_stack[-1].parent
        path = find_include_file(name, *directories)
        if not is_inside(path or directories[1] / name, self.root):
            reason = Message("include-outside-project", name=name)
        elif path is None:
            reason = Message("include-not-found", name=name)
        elif len(self.include_stack) > MAX_INCLUDE_DEPTH:
            reason = Message("include-depth-limit", name=name, limit=MAX_INCLUDE_DEPTH)
        else:
            return path
        return location.to_unparsed_item(reason)

    def _read_include(self, path: Path, location: SourceLocation) -> str | None:
        try:
            text = read_text(path)
        except DeriveError as error:
            self.errors.append(error)
            return None
        self.total_size += len(text)
        if self.total_size > MAX_DOCUMENT_BYTES:
            message = Message("include-size-limit", limit=MAX_DOCUMENT_BYTES)
            raise LimitExceededError(message, location.file, location.line)
        return text
