"""The implementation of `derive latex`, imported only when the command runs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from derive.checking.report import CheckedModule
from derive.checking.runner import check_targets
from derive.cli.output import print_diagnostic, print_output, print_status
from derive.config import load_settings
from derive.dsl.loader import get_bundled_directory
from derive.errors import DeriveError
from derive.reporting.terminal import format_text_report
from derive.terms.node import Node
from derive.terms.statements import Context
from derive.typesetting import files, outputs
from derive.typesetting.composer import compose_document
from derive.typesetting.pdf import compile_pdf
from derive.typesetting.style_config import StyleConfig, parse_style_config


def generate_notes(
    targets: Sequence[str], output_directory: Path | None, output_format: str, *, pdf: bool, check: bool
) -> None:
    """Check `targets`, then print their notes, write them to `output_directory`, or `check` the files there."""
    modules = _check_modules(targets)
    root, config = _load_style_config(modules[0].module.path)
    parse = _parse_formula if config.style != StyleConfig().style else None
    documents = [compose_document(checked, config.style, output_format == "fragments", parse) for checked in modules]
    if output_directory is None:
        print_output(outputs.render_combined(documents, output_format, config), "utf-8")
        return
    contents = outputs.render_files(documents, output_format, config, output_directory)
    managed = [output_directory / outputs.get_asset_directory(notes) for notes in documents if notes.is_complete]
    if check:
        sys.exit(_report_stale_files(contents, files.find_orphaned_files(managed, contents, output_format)))
    _write_files(contents)
    for path in files.find_orphaned_files(managed, contents, output_format):
        path.unlink()
        print_status(f"removed {path}")
    if pdf:
        for path, source in contents.items():
            compiled = compile_pdf(source, str(path), config.engine, root)
            _write_files({path.with_suffix(".pdf"): files.add_stamp(compiled.pdf, ".pdf", output_format)})
            for warning in compiled.warnings:
                print_diagnostic(f"warning: {path}: {warning}")


def _check_modules(targets: Sequence[str]) -> list[CheckedModule]:
    report = check_targets(targets, jobs=None, isolate=True)
    if report.exit_code:
        click.echo(f"{format_text_report(report)}\n\nNo notes were written, since the check did not pass.", err=True)
        sys.exit(report.exit_code)
    return [checked for checked in report.modules if checked.module.items]


def _load_style_config(path: Path) -> tuple[Path, StyleConfig]:
    """Return the project root and the style for the module at `path`. Bundled lectures use the working directory's."""
    root, settings = load_settings(Path() if path.resolve().parent == get_bundled_directory().resolve() else path)
    try:
        return root, parse_style_config(settings.get("style", {}))
    except DeriveError as error:
        raise DeriveError(error.message, str(root / "pyproject.toml")) from None


def _parse_formula(formula: str, context: Context) -> Node:
    from derive.latex.elaboration.scope import NameScope
    from derive.latex.formulas import parse_statements, parse_term

    try:
        return parse_term(formula, NameScope(context)).term
    except DeriveError:
        first = parse_statements(formula, NameScope(context))[0]
        return getattr(first, "body", first)  # without the ranges of its indices, which were not typed


def _report_stale_files(contents: dict[Path, bytes], orphans: list[Path]) -> int:
    """Print the files that differ from `contents`, and the `orphans`. Return the exit code."""
    stale = files.find_stale_files(contents)
    problems = [f"{path} is {'out of date' if path.exists() else 'missing'}" for path in stale]
    problems += [f"{path} is left over" for path in orphans]
    summary = "Run the same command without --check." if problems else "The notes are up to date."
    print_status("\n".join([*problems, summary]))
    return 1 if problems else 0


def _write_files(contents: dict[Path, bytes]) -> None:
    changed = files.write_outputs(contents)
    for path in contents:
        print_status(f"{'wrote' if path in changed else 'unchanged'} {path}")
