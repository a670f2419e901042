"""derive annotate"""

from __future__ import annotations

from pathlib import Path

import click

from derive.cli.output import macros_option, print_output


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@macros_option
def command(file: Path, macros: tuple[Path, ...]) -> None:
    """Print the inferred declarations of a document, as comments to paste.

    Each group names the line above which it belongs. Correct any wrong declaration: a step that depends on no inferred
    declaration and on no earlier line is then proved or refuted outright. The file is not changed.
    """
    from derive.config import load_settings
    from derive.documents import infer_declarations
    from derive.reporting.annotations import format_annotations

    root, settings = load_settings(file.parent)
    macro_files = [*(root / name for name in settings.get("macros", ())), *macros]
    print_output(format_annotations(infer_declarations(file, root, macro_files)))
