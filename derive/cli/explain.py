"""derive explain"""

from __future__ import annotations

import re
import sys

import click

from derive.cli.check import run_check
from derive.cli.output import print_output, should_use_color
from derive.errors import DeriveError
from derive.messages import Message


@click.command()
@click.argument("target", metavar="NAME|FILE:LINE", type=click.Path(readable=False))
@click.option("--full", is_flag=True, help="Do not shorten long formulas.")
def command(target: str, full: bool) -> None:
    """Show why a theorem, or the step on one line, holds: its assumptions, normal form and certificate."""
    from derive.reporting.explanation import filter_report_by_line, format_explanation

    location_match = re.fullmatch(r"(.+):(\d+)", target)
    report = run_check([location_match[1] if location_match else target], jobs=1, isolate=True)
    if report.errors:
        raise report.errors[0]
    if location_match:
        report = filter_report_by_line(report, location_match[1], int(location_match[2]))
    if not (report.item_results or report.standalone_steps):
        raise DeriveError(Message("no-step-to-explain"), target)
    print_output(format_explanation(report, should_use_color(), full))
    sys.exit(report.exit_code)
