"""Splitting of tables that are wider than the page."""

from __future__ import annotations

from derive.typesetting.document import Table
from derive.typesetting.layout.widths import measure_width

_PADDING = 1.25  # em, on the two sides of a column together


def split_table(table: Table, line_width: float) -> list[Table]:
    """Split `table` by columns into tables that fit `line_width`. Each repeats the header column."""
    columns = list(zip(*table.rows, strict=True))
    header_width, *column_widths = [max(map(measure_width, column)) + _PADDING for column in columns]
    parts: list[list[tuple[str, ...]]] = []
    remaining_width = 0.0
    for column, column_width in zip(columns[1:], column_widths, strict=True):
        if column_width > remaining_width:
            parts.append([columns[0]])
            remaining_width = line_width - header_width
        parts[-1].append(column)
        remaining_width -= column_width
    return [Table(tuple(zip(*part, strict=True))) for part in parts]
