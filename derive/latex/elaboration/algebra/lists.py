"""Vector and matrix literals: matrix environments and comma-separated lists, with optional ellipses."""

from __future__ import annotations

from collections.abc import Sequence

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import build_parse_error, has_sign
from derive.latex.elaboration.series import ellipses
from derive.latex.elaboration.values import classify_shape, require_value
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, TexAtom, split_atoms
from derive.latex.syntax.atoms import strip_layout
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import infer_shape


def elaborate_matrix(elaborator: Elaborator, atom: TexAtom) -> t.Term:
    rows = [split_atoms(line, ["&"]) for line in split_atoms(atom.parts[0], ["\\\\"]) if strip_layout(line)]
    for entry in atom.parts[0]:
        if entry.kind is AtomKind.ERROR:
            raise build_parse_error(entry)
    if len({len(line) for line in rows}) != 1:
        raise ParseError(Message("ragged-matrix"), atom.start)
    if len(rows) == 1 or len(rows[0]) == 1:
        return elaborate_vector(elaborator, [cell for line in rows for cell in line], atom.start, is_row=len(rows) == 1)
    if has_sign(atom.parts[0], *ellipses.ELLIPSES, r"\ddots"):
        raise AmbiguousNotationError(Message("unsupported-matrix-ellipsis"), atom.start)
    return t.Blocks(tuple(tuple(elaborator.elaborate_value(cell, atom.start) for cell in line) for line in rows))


def elaborate_row_list(elaborator: Elaborator, fragments: list[list[TexAtom]], bracket: TexAtom) -> t.Term:
    """Return (a, b) as a row, since (a, b)^T is a column. Untransposed scalars may also be a column or a pair."""
    if bracket.text != r"\{":
        row = elaborate_vector(elaborator, fragments, bracket.start, is_row=True)
        is_not_interval = bracket.text == "[" and len(fragments) > 2
        blocks = row.rows[0] if isinstance(row, t.Blocks) and len(row.rows[0]) == len(fragments) else ()
        has_matrix_block = any(classify_shape(block) != "scalar" for block in blocks)
        if bracket.get_script("^") or is_not_interval or classify_shape(row) != "row" or has_matrix_block:
            return row
    raise AmbiguousNotationError(Message("ambiguous-list"), bracket.start)


def elaborate_vector(elaborator: Elaborator, cells: Sequence[Sequence[TexAtom]], position: int, is_row: bool) -> t.Term:
    """Return the row or column whose blocks are `cells`."""
    items = ellipses.elaborate_items(elaborator, [strip_layout(cell) for cell in cells], position)
    blocks = [
        require_value(term, position)
        if index_range is None
        else _build_range_vector(term, index_range, is_row, position)
        for term, index_range in items
    ]
    if len(items) == 1 and items[0][1] is not None:
        return blocks[0]
    return t.Blocks((tuple(blocks),) if is_row else tuple((block,) for block in blocks))


def _build_range_vector(entry: t.Term, index_range: t.Range, is_row: bool, position: int) -> t.Term:
    """Return (x_1, ..., x_n) as the vector x if it exists, and otherwise as the sum of each x_i times a unit vector."""
    if index_range.low not in (t.ZERO, t.ONE) or index_range.high == t.INFINITY:
        raise AmbiguousNotationError(Message("unsupported-vector-range"), position)
    if classify_shape(entry) not in ("scalar", "column" if is_row else "row"):
        raise AmbiguousNotationError(Message("unsupported-vector-entry"), position)
    if isinstance(entry, t.Entry) and entry.indices == (index_range.index,) and index_range.low == t.ONE:
        if (
            infer_shape(entry.matrix) == (index_range.high, t.ONE)
            and index_range.index not in entry.matrix.free_symbols()
        ):
            return t.Transpose(entry.matrix) if is_row else entry.matrix
    size, index = (
        (index_range.high, index_range.index)
        if index_range.low == t.ONE
        else (index_range.high + 1, index_range.index + 1)
    )
    if is_row:
        return t.Sum(t.Mul((entry, t.Row(t.Identity(size), index))), index_range)
    return t.Sum(t.Mul((t.Column(t.Identity(size), index), entry)), index_range)
