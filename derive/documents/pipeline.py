"""Select the documents to check, and run all stages on one document."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from derive.checking.report import CheckedStep, Report, UnparsedItem
from derive.checking.result import Result, Verdict
from derive.documents.document_checker import check_chains
from derive.documents.inference.elaboration import parse_chains
from derive.documents.loading.loader import find_included_files, load_document
from derive.documents.loading.macros import Macro
from derive.documents.loading.project import DirectoryListing
from derive.documents.loading.segments import Directive, MathSegment, Segment
from derive.documents.structure.sections import build_outline
from derive.errors import DeriveError
from derive.latex.elaboration.alternatives import ALTERNATIVE_PARSES
from derive.latex.syntax.numerals import to_decimal_commas
from derive.messages import Message

DocumentPaths = tuple[Path, Path]  # the file and its project root
_FLAGGED = (Verdict.REFUTED, Verdict.SUSPECT)


def find_documents(paths: Mapping[Path, Path]) -> tuple[list[DocumentPaths], Report]:
    """Return the root documents at or below `paths`, and a report of the problems met while listing them."""
    listing = DirectoryListing()
    roots: dict[Path, Path] = {}
    for path, root in paths.items():
        roots |= dict.fromkeys(listing.walk_directory(path) if os.path.isdir(path) else [path], root)
    if len(roots) == 1 and not listing.unsupported_files:
        documents, covered = list(roots.items()), set[str]()
    else:
        documents, covered = _select_root_documents(roots)
    unread = [
        UnparsedItem(str(file), None, Message("unsupported-document-format", suffix=file.suffix))
        for file in listing.unsupported_files
        if os.path.realpath(file) not in covered
    ]
    unread += [
        UnparsedItem(str(link), None, Message("directory-symlink"))
        for link in listing.directory_links
        if os.path.realpath(link) not in listing.visited
    ]
    return documents, Report(errors=listing.errors, unparsed=list(dict.fromkeys(unread)))


def _select_root_documents(roots: Mapping[Path, Path]) -> tuple[list[DocumentPaths], set[str]]:
    """Return the documents that no selected document includes, and the real paths of all the files that they read."""
    includes = {path: find_included_files(path, root) for path, root in roots.items()}
    documents, covered = [], set[str]()
    # A file reads more files than any that it includes, and so comes first.
    for path in sorted(roots, key=lambda path: (-len(includes[path]), path)):
        if (real_path := os.path.realpath(path)) not in covered:
            documents.append((path, roots[path]))
            covered |= {real_path, *includes[path]}
    return sorted(documents), covered


def check_document(
    document: DocumentPaths, macros: dict[str, Macro], progress: Callable[[int, int], None] | None = None
) -> Report:
    try:
        loaded = load_document(*document, macros)
    except DeriveError as error:
        return Report(errors=[error])
    sections, errors = build_outline(loaded.segments)
    steps = check_chains([chain for section in sections for chain in parse_chains(section)], progress)
    report = Report(
        standalone_steps=_remove_ambiguous_flags(steps, loaded.segments),
        errors=[*loaded.errors, *errors],
        warnings=loaded.warnings,
        unparsed=[item for section in sections for item in section.unread],
        skipped=[item for section in sections for item in section.skipped],
    )
    report.remove_duplicates({file for file, count in loaded.include_counts.items() if count > 1})
    return report


def _remove_ambiguous_flags(steps: list[CheckedStep], segments: list[Segment]) -> list[CheckedStep]:
    """Return `steps` without the flags that disappear under an alternative parse of `segments`."""
    for rewrite, reason in ALTERNATIVE_PARSES:
        # Each parse checks the document again. The other rewrites match too many documents to run for a `suspect`.
        verdicts = _FLAGGED if rewrite is to_decimal_commas else (Verdict.REFUTED,)
        if not any(step.result.verdict in verdicts for step in steps):
            continue
        if (rewritten := [_rewrite_segment(segment, rewrite) for segment in segments]) == segments:
            continue
        sections, _ = build_outline(rewritten)
        alternatives = check_chains([chain for section in sections for chain in parse_chains(section)])
        if len(alternatives) == len(steps):
            steps = [
                replace(step, result=Result(Verdict.UNKNOWN, step.result.claim, reason), suggestion="")
                if step.result.verdict in verdicts and other.claim is not None and other.verdict not in _FLAGGED
                else step
                for step, other in zip(steps, (alternative.result for alternative in alternatives), strict=True)
            ]
    return steps


def _rewrite_segment(segment: Segment, rewrite: Callable[[str], str]) -> Segment:
    if isinstance(segment, MathSegment | Directive):
        with suppress(DeriveError):  # a malformed formula has no alternative parse
            return replace(segment, text=rewrite(segment.text))
    return segment
