"""derive init"""

from __future__ import annotations

from pathlib import Path

import click

from derive.atomic_write import write_atomically
from derive.cli.output import print_status
from derive.errors import DeriveError
from derive.messages import Message

_TEMPLATE_DIRECTORY = Path(__file__).with_name("starter")


@click.command()
@click.argument("directory", default=".", type=click.Path(file_okay=False, path_type=Path))
def command(directory: Path) -> None:
    """Start a project in DIRECTORY with a small proof module and settings. Existing files are not changed."""
    from derive.config import read_settings_table

    _create_from_template(directory / "proofs" / "first.py", _TEMPLATE_DIRECTORY / "first.py")
    settings = directory / "pyproject.toml"
    if (
        not _create_from_template(settings, _TEMPLATE_DIRECTORY / "settings.toml")
        and read_settings_table(settings) is None
    ):
        print_status(f"\nTo check notes too, add this to {settings}:\n")
        print_status((_TEMPLATE_DIRECTORY / "settings.toml").read_text(encoding="utf-8").rstrip("\n"))
    print_status(f"\nNow run `derive check all`{'' if directory == Path() else f' in {directory}'}.")


def _create_from_template(file: Path, template: Path) -> bool:
    try:
        if is_new := not (file.exists() or file.is_symlink()):
            write_atomically(file, template.read_bytes())
    except OSError as error:
        raise DeriveError(Message("unwritable-file", description=error.strerror), error.filename) from None
    print_status(f"Created {file}" if is_new else f"Kept {file}, which exists")
    return is_new
