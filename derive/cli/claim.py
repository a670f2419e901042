"""derive claim"""

from __future__ import annotations

import click

from derive.cli.formula_command import FormulaCommand
from derive.cli.output import format_option, print_report_and_exit


@click.command(cls=FormulaCommand)
@click.argument("latex")
@click.option("--given", multiple=True, metavar="LINE", help="A declaration: let, define or assume. May be repeated.")
@format_option("json")
def command(latex: str, given: tuple[str, ...], output_format: str) -> None:
    """Check one relation or chain, typed as LaTeX."""
    from derive.api import check_steps
    from derive.checking.report import CheckedStep, Report

    steps = [CheckedStep(None, 1, result, latex) for result in check_steps(latex, given)]
    print_report_and_exit(Report(standalone_steps=steps), output_format)
