"""Loading and validation of `[tool.derive]` in pyproject.toml."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from derive.errors import DeriveError
from derive.messages import Message

SettingsSchema = Mapping[str, tuple[type, str]]  # for each key, its type and a description of the valid values

_PATH_LIST = list, 'a list of paths, such as ["notes.tex"]'  # relative to the project root
_SCHEMA: SettingsSchema = {
    "documents": _PATH_LIST,
    "macros": _PATH_LIST,
    "strict": (bool, "true or false"),
    "style": (dict, "a table"),
}


def load_settings(path: Path) -> tuple[Path, dict[str, Any]]:
    """Return the root directory and the settings of the project that contains `path`.

    The root is the nearest directory with a pyproject.toml or a .git, or else the directory of `path`.
    """
    path = path.resolve()
    start = path if path.is_dir() else path.parent
    for directory in (start, *start.parents):
        if (directory / "pyproject.toml").is_file():
            return directory, _read_validated_settings(directory / "pyproject.toml")
        if (directory / ".git").exists():
            return directory, {}
    return start, {}


def get_configured_documents(path: Path) -> list[Path]:
    """Return the paths in the `documents` setting of the project that contains `path`."""
    root, settings = load_settings(path)
    for name in settings.get("documents", ()):
        if not (root / name).exists():
            raise DeriveError(Message("missing-configured-document", path=name), str(root / "pyproject.toml"))
    return [root / name for name in settings.get("documents", ())]


def read_settings_table(file: Path) -> Any:
    """Return the unvalidated value of `tool.derive` in `file`, or None."""
    try:
        tools = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool")
    except (OSError, ValueError) as error:
        raise DeriveError(Message("invalid-toml", error=error), str(file)) from None
    return tools.get("derive") if isinstance(tools, dict) else None


def _read_validated_settings(file: Path) -> dict[str, Any]:
    table = read_settings_table(file)
    if not isinstance(table, dict | None):
        raise DeriveError(Message("settings-not-table"), str(file))
    validate_settings(table or {}, "tool.derive", _SCHEMA, str(file))
    return table or {}


def validate_settings(table: Mapping[str, Any], name: str, schema: SettingsSchema, file: str | None = None) -> None:
    """Raise DeriveError unless the keys and value types of `table`, whose header is `name`, match `schema`."""
    for key, value in table.items():
        if key not in schema:
            raise DeriveError(Message("unknown-setting", table=name, key=repr(key), valid_keys=", ".join(schema)), file)
        expected_type, expected = schema[key]
        if type(value) is not expected_type or (isinstance(value, list) and not all(isinstance(v, str) for v in value)):
            raise DeriveError(Message("invalid-setting", table=name, key=key, expected=expected), file)
