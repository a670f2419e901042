"""derive numbers"""

from __future__ import annotations

import sys

import click

from derive.cli.output import print_output, should_use_color


@click.command()
@click.argument("targets", nargs=-1, metavar="[all|NAME_OR_PATH...]", type=click.Path(readable=False))
def command(targets: tuple[str, ...]) -> None:
    """Evaluate the examples exactly, and print their values as fractions and decimals."""
    from derive.checking.runner import check_targets
    from derive.dsl.example import Example
    from derive.reporting.terminal import format_numbers_report

    report = check_targets(targets or ["all"], item_filter=lambda item: isinstance(item, Example), isolate=True)
    print_output(format_numbers_report(report, should_use_color()))
    sys.exit(report.exit_code)
