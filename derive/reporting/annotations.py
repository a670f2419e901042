"""Inferred declarations, formatted as comments in the syntax of their file."""

from __future__ import annotations

from collections.abc import Sequence

from derive.documents.model import InferredDeclarations
from derive.reporting.findings import escape_control_characters


def format_annotations(groups: Sequence[InferredDeclarations]) -> str:
    return "\n\n".join(map(_format_group, groups)) or "Nothing was inferred."


def _format_group(group: InferredDeclarations) -> str:
    is_tex = group.location.file.lower().endswith((".tex", ".ltx"))
    lines = [f"above {group.location}", *(f"derive: {line}" for line in group.lines)]
    # "-->" would end a comment early, and means the same to TeX with a space in it.
    return "\n".join(
        escape_control_characters(f"% {line}" if is_tex else f"<!-- {line.replace('-->', '-- >')} -->")
        for line in lines
    )
