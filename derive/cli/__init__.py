"""The command line. A command's code is imported only when it runs, so that `--help` is fast."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from derive.cli.help_examples import format_epilog
from derive.cli.output import print_diagnostic, print_error
from derive.errors import DeriveError

# Each command is `command` in the module of its name. The value is its summary in `derive --help`.
COMMANDS = {
    "check": "Check proof modules, theorems, documents or directories.",
    "claim": "Check one relation or chain, typed as LaTeX.",
    "annotate": "Print a document's inferred declarations, as comments to paste.",
    "list": "List theorems, examples and errata by name.",
    "numbers": "Print the worked examples, as fractions and decimals.",
    "latex": "Check, then write lecture notes: articles, slides, fragments or Markdown.",
    "explain": "Show why a theorem or a step holds.",
    "init": "Start a project with a small proof module.",
}
_MODULE_BY_COMMAND = {"list": "list_command"}  # a submodule named list would hide the built-in here
_SIGINT_EXIT_CODE = 130  # 128 + SIGINT, by shell convention


class _LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"derive.cli.{_MODULE_BY_COMMAND.get(cmd_name, cmd_name)}").command
        command.epilog = format_epilog(cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([*COMMANDS.items()])

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from derive.suggestions import suggest_similar_names

            ctx.fail(f"No such command {args[0]!r}{suggest_similar_names(args[0], COMMANDS) or '.'}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with _exit_on_os_error():  # click itself would exit 1, which means a failed check, on a broken pipe
                return super().invoke(ctx)
        except DeriveError as error:
            print_error(error)
            ctx.exit(2)
        except KeyboardInterrupt:
            print_diagnostic("\nInterrupted.")
            ctx.exit(_SIGINT_EXIT_CODE)

    def main(self, *arguments: Any, **options: Any) -> Any:
        if sys.stdout is None:
            from derive.messages import Message

            print_error(DeriveError(Message("stdout-closed")))
            sys.exit(2)
        if sys.stderr is None:
            _discard_output(2)
            sys.stderr = open(2, "w", errors="backslashreplace", closefd=False)  # noqa: SIM115
        try:
            with _exit_on_os_error():  # --help and --version print before any command is invoked
                return super().main(*arguments, **options)
        finally:
            if sys.stdout is sys.__stdout__:
                atexit.register(_close_report)  # registered last, so it runs before the handlers of proof modules


@contextmanager
def _exit_on_os_error() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not isinstance(error, BrokenPipeError):  # the reader, such as head, has read all that it needs
            from derive.messages import Message

            print_error(DeriveError(Message("io-error", description=error.strerror or error), error.filename or None))
        sys.exit(2)


def _close_report() -> None:
    """Send any further output to standard error. Discard unwritable output, on which Python would exit 120."""
    for descriptor, stream in ((1, sys.stdout), (2, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            _discard_output(descriptor)
            stream.flush()
    os.dup2(2, 1)


def _discard_output(descriptor: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    os.set_inheritable(descriptor, True)


@click.group(
    cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]}, epilog=format_epilog("derive")
)
@click.version_option(package_name="derive-check", prog_name="derive", message="%(prog)s %(version)s")
def main() -> None:
    """Check mathematical derivations line by line: each step is proved, or refuted by a counterexample."""
    gc.set_threshold(200_000)  # checking makes many small objects and few cycles
    atexit.register(gc.freeze)  # and none of them is worth collecting at exit
