"""derive latex"""

from __future__ import annotations

from pathlib import Path

import click


@click.command()
@click.argument("targets", nargs=-1, required=True, metavar="all|NAME_OR_PATH...", type=click.Path(readable=False))
@click.option(
    "-o",
    "--output",
    "output_directory",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The output directory.  [default: standard output]",
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["article", "slides", "fragments", "markdown"]),
    default="article",
    show_default=True,
    help=r"Slides are for beamer, and fragments are to \input into your own document.",
)
@click.option("--pdf", is_flag=True, help="Also run TeX on the articles or slides, with shell escape off.")
@click.option("--check", is_flag=True, help="Write nothing, and fail if the files in DIR are out of date.")
def command(
    targets: tuple[str, ...], output_directory: Path | None, output_format: str, pdf: bool, check: bool
) -> None:
    """Check proof modules, then write them out as lecture notes.

    Nothing is written unless everything passes. No file is replaced unless derive wrote it.
    """
    if (pdf or check) and output_directory is None:
        raise click.UsageError(f"{'--pdf' if pdf else '--check'} requires an output directory: add -o DIR.")
    if pdf and (check or output_format not in ("article", "slides")):
        raise click.UsageError(f"--pdf cannot be combined with {'--check' if check else '--format ' + output_format}.")

    from derive.cli.notes import generate_notes

    generate_notes(targets, output_directory, output_format, pdf=pdf, check=check)
