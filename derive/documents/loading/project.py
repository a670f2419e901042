"""File access: list the documents in a directory, resolve includes, and enforce the project root and size limit."""

from __future__ import annotations

import os
import re
import stat
from dataclasses import dataclass, field
from pathlib import Path

from derive.errors import DeriveError, LimitExceededError
from derive.limits import MAX_DOCUMENT_BYTES
from derive.messages import Message

TEX_SUFFIXES = (".tex", ".ltx")
SUFFIXES = (*TEX_SUFFIXES, ".md", ".markdown", ".qmd", ".rmd", ".ipynb")
INCLUDE = (
    r"\\(?:input|include|subfile|InputIfFileExists|(?:sub)?import\*?\{(?P<directory>[^{}\n]{0,300})\})(?![A-Za-z])"
    r"(?:\s*\{(?P<braced>[^{}\n]{1,300})\}|[ \t]*(?P<bare>[\w./\\-]{1,300}))"
    r"|\{\{< *include +(?P<shortcode>[^\s>]{1,300}) *>\}\}"
)
_UNSUPPORTED_SUFFIXES = tuple(
    ".rst .rnw .snw .rtex .latex .lyx .org .typ .adoc .asciidoc .mdx .mdown .mkd .myst .jmd .rmarkdown .texi .tm .nb "
    ".docx .odt".split()
)
_GENERATED_DIRECTORIES = ("_build", "_site", "_book", "node_modules", "site-packages")


def read_text(path: Path) -> str:
    limit = MAX_DOCUMENT_BYTES * (5 if path.suffix == ".ipynb" else 1)
    try:
        if not path.is_file():
            raise DeriveError(Message("document-not-a-file"), str(path))
        if path.stat().st_size > limit:
            raise LimitExceededError(Message("document-size-limit", limit=limit), str(path))
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DeriveError(Message("document-not-utf8"), str(path), line) from None
    except OSError as error:
        raise DeriveError(Message("document-read-failed", detail=error.strerror), str(path)) from None
    if "\0" in text:
        raise DeriveError(Message("document-has-nul-bytes"), str(path))
    return text


def is_inside(path: Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def get_include_name(match: re.Match[str]) -> str:
    name = (match["braced"] or match["bare"] or match["shortcode"]).strip().strip('"')
    return os.path.join(match["directory"] or "", name)


def find_include_file(name: str, *directories: Path) -> Path | None:
    """Return the file that TeX resolves `name` to when it runs in one of `directories`, or None."""
    paths = (os.path.normpath(directory / (name + suffix)) for directory in directories for suffix in (".tex", ""))
    return next((Path(path) for path in paths if _may_be_file(path)), None)


def _may_be_file(path: str) -> bool:
    """Return whether `path` is a regular file. Access denied counts as True, so that reading reports the error."""
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except OSError as error:
        return isinstance(error, PermissionError)


@dataclass
class DirectoryListing:
    """The entries found by walking directories, apart from hidden and generated ones."""

    unsupported_files: list[Path] = field(default_factory=list)
    directory_links: list[Path] = field(default_factory=list)  # not followed
    visited: set[str] = field(default_factory=set)  # real paths of directories
    errors: list[DeriveError] = field(default_factory=list)

    def walk_directory(self, directory: Path) -> list[Path]:
        """Return the documents at or below `directory`, and record the other entries."""
        documents = []
        for parent, directories, names in os.walk(directory, onerror=self._record_error):
            self.visited.add(os.path.realpath(parent))
            directories[:] = sorted(
                name for name in directories if name[0] != "." and name not in _GENERATED_DIRECTORIES
            )
            self.directory_links += filter(os.path.islink, (Path(parent, name) for name in directories))
            files = [Path(parent, name) for name in sorted(names) if name[0] != "."]
            documents += [file for file in files if file.suffix.lower() in SUFFIXES]
            self.unsupported_files += [file for file in files if file.suffix.lower() in _UNSUPPORTED_SUFFIXES]
        return documents

    def _record_error(self, error: OSError) -> None:
        message = Message("directory-read-failed", detail=error.strerror)
        self.errors.append(DeriveError(message, os.fspath(error.filename)))
