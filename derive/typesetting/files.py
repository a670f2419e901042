"""Output files, stamped with a checksum so that only unedited generated files are overwritten."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from derive.atomic_write import write_atomically
from derive.errors import DeriveError
from derive.messages import Message

_STAMP = "Written by derive latex as {output_format}: edit the proof module, not this file. Checksum {checksum}."
_STAMP_LINE = re.compile(
    rb"^(?:%|<!--) " + _STAMP.format(output_format=r"([\w ]+)", checksum="([0-9a-f]{12})").encode() + rb"(?: -->)?\n",
    re.MULTILINE,
)


def add_stamp(content: bytes, suffix: str, output_format: str) -> bytes:
    """Return `content` with a comment that contains `output_format` and the checksum of `content`."""
    stamp = _STAMP.format(output_format=output_format, checksum=_compute_checksum(content))
    comment = (f"<!-- {stamp} -->\n" if suffix in (".md", ".svg") else f"% {stamp}\n").encode()
    return content + comment if suffix == ".pdf" else comment + content


def find_stale_files(outputs: Mapping[Path, bytes]) -> list[Path]:
    return [path for path, content in outputs.items() if not path.is_file() or _read_normalized(path) != content]


def find_orphaned_files(directories: Iterable[Path], outputs: Mapping[Path, bytes], output_format: str) -> list[Path]:
    """Return the unedited generated files of `output_format` in `directories` that are not in `outputs`."""
    existing = [path for directory in directories if directory.is_dir() for path in sorted(directory.iterdir())]
    candidates = [
        path for path in existing if path.suffix in (".tex", ".svg") and path not in outputs and path.is_file()
    ]
    return [path for path in candidates if _read_stamp(path) == (output_format, True)]


def write_outputs(outputs: Mapping[Path, bytes]) -> list[Path]:
    """Write the stale `outputs` and return their paths. If any of them may not be overwritten, write none."""
    changed = find_stale_files(outputs)
    for path in changed:
        _check_overwritable(path)
    for path in changed:
        write_atomically(path, outputs[path])
    return changed


def _check_overwritable(path: Path) -> None:
    if not os.path.lexists(path):
        return
    output_format, intact = _read_stamp(path) if path.is_file() and not path.is_symlink() else (None, False)
    if not intact:
        raise DeriveError(Message("output-file-edited" if output_format else "output-file-not-generated"), str(path))


def _read_stamp(path: Path) -> tuple[str | None, bool]:
    """Return the output format in the stamp of `path`, or None, and whether the checksum matches."""
    content = _read_normalized(path)
    match = _STAMP_LINE.search(content)
    if not match:
        return None, False
    return match[1].decode(), match[2].decode() == _compute_checksum(content[: match.start()] + content[match.end() :])


def _read_normalized(path: Path) -> bytes:
    content = path.read_bytes()
    return (
        content if path.suffix == ".pdf" else content.replace(b"\r\n", b"\n")
    )  # Git may have changed the line endings


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
