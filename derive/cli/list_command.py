"""derive list"""

from __future__ import annotations

import sys

import click

from derive.cli.output import print_output


@click.command("list")
@click.argument("targets", nargs=-1, metavar="[all|NAME_OR_PATH...]", type=click.Path(readable=False))
def command(targets: tuple[str, ...]) -> None:
    """List theorems, examples and errata by name, without checking them."""
    from derive.checking.runner import find_targets
    from derive.reporting.terminal import format_listing

    selection = find_targets(targets or ["all"])
    print_output(format_listing(selection))
    sys.exit(2 if selection.errors or not any(selection.items.values()) else 0)
