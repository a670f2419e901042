"""Shared options, and printing to standard output and standard error."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

if TYPE_CHECKING:
    from derive.checking.report import Report
    from derive.errors import DeriveError

# Each format but text, with the module and the function that render it.
FORMATS = {
    "json": ("derive.reporting.json_report", "format_json_report"),
    "html": ("derive.reporting.html", "format_html_report"),
    "github": ("derive.reporting.github", "format_github_report"),
}


def format_option(*formats: str) -> Callable[[Any], Any]:
    choice = click.Choice(["text", *formats])
    return click.option(
        "--format", "output_format", type=choice, default="text", show_default=True, help="Report format."
    )


macros_option = click.option(
    "--macros",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A LaTeX preamble or MathJax configuration that defines the documents' macros.",
)


def should_use_color() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")


def print_output(text: str, encoding: str | None = None) -> None:
    """Print `text` to standard output, escaping characters that its encoding cannot represent."""
    try:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
        click.echo(text)
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from None


def escape_controls(text: str) -> str:
    """Return `text` with each control character but the newline escaped, so that a terminal executes none."""
    if text.replace("\n", "").isprintable():  # avoids a slow import
        return text
    from derive.reporting.findings import escape_control_characters

    return "\n".join(map(escape_control_characters, text.split("\n")))


def print_status(text: str) -> None:
    """Print `text`, which may quote file names, to standard output."""
    print_output(escape_controls(text))


def print_diagnostic(text: str) -> None:
    """Print `text`, which may quote the user's files, to standard error if that can be written."""
    with suppress(OSError):
        click.echo(escape_controls(text), err=True)


def print_error(error: DeriveError) -> None:
    print_diagnostic(f"error: {error.format_with_code()}")


def print_report_and_exit(report: Report, output_format: str) -> NoReturn:
    if output_format == "text":
        from derive.reporting.terminal import format_text_report

        print_output(format_text_report(report, should_use_color()))
    else:
        module, function = FORMATS[output_format]
        print_output(getattr(import_module(module), function)(report), "utf-8")
    sys.exit(report.exit_code)
