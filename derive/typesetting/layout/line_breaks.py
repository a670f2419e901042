"""Line breaking of formulas, preferring breaks before the operators of lowest precedence."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from derive.typesetting.layout import widths
from derive.typesetting.layout.partition import find_optimal_partition
from derive.typesetting.layout.widths import AtomRole, LayoutAtom

# Costs of a break, in units of one more line.
_COST_BY_ROLE = {AtomRole.RELATION: 0.6, AtomRole.BINARY: 0.9}
_COMMA_COST = 0.0
_PRODUCT_COST = 1.6
_NESTING_COST = 2.0
_OVERFLOW_COST_PER_EM = 100.0
_TIMES = r"\cdot "


class _Breakpoint(NamedTuple):
    atom_index: int  # of the first atom of the new line
    cost: float
    prefix: str = ""


def break_formula(formula: str, line_width: float) -> list[str]:
    """Break `formula` into lines of at most `line_width` em, where possible."""
    if widths.measure_width(formula) <= line_width:
        return [formula]
    atoms = [_break_fraction(atom, line_width - 1.5) for atom in widths.split_atoms(formula)]
    offsets = [0.0, *accumulate(atom.width for atom in atoms)]
    breaks = [_Breakpoint(0, 0.0), *_find_breakpoints(atoms), _Breakpoint(len(atoms), 0.0)]

    def measure_line(first: int, last: int) -> tuple[float, float]:
        start, end = breaks[first], breaks[last]
        slack = line_width - (offsets[end.atom_index] - offsets[start.atom_index] + (0.8 if start.prefix else 0))
        badness = -slack * _OVERFLOW_COST_PER_EM if slack < 0 else 0.3 * (slack / line_width) ** 2
        return 1 + end.cost + badness, slack

    lines = []
    for first, last in find_optimal_partition(len(breaks) - 1, measure_line):
        line = atoms[breaks[first].atom_index : breaks[last].atom_index]
        while len(line) > 1 and line[-1].role is AtomRole.SPACE:
            line.pop()
        lines.append(breaks[first].prefix + "".join(atom.text for atom in line))
    return lines


def _find_breakpoints(atoms: Sequence[LayoutAtom]) -> Iterator[_Breakpoint]:
    depth, previous, has_space = 0, None, False
    for index, atom in enumerate(atoms):
        if atom.role is AtomRole.SPACE:
            has_space = True
            continue
        nesting_cost = depth * _NESTING_COST
        if previous is None:
            pass
        elif atom.role in _COST_BY_ROLE:
            yield _Breakpoint(index, _COST_BY_ROLE[atom.role] + nesting_cost)
        elif previous.role is AtomRole.COMMA:
            yield _Breakpoint(index, _COMMA_COST + nesting_cost)
        elif has_space and _are_factors(previous, atom):
            yield _Breakpoint(index, _PRODUCT_COST + nesting_cost, _TIMES)
        depth += (atom.role is AtomRole.OPENING) - (atom.role is AtomRole.CLOSING)
        previous, has_space = atom, False


def _are_factors(before: LayoutAtom, after: LayoutAtom) -> bool:
    """Return whether a space between `before` and `after` denotes a product, unlike in `f(x) \\, dx`."""
    if before.role not in (AtomRole.ORDINARY, AtomRole.CLOSING) or after.role in (AtomRole.CLOSING, AtomRole.COMMA):
        return False
    if after.text in ("d", r"\mathrm{d}") or after.text.startswith(r"\text"):
        return False
    return (
        before.role is AtomRole.CLOSING or after.role is not AtomRole.ORDINARY or after.height > 1 or before.height > 1
    )


def _break_fraction(atom: LayoutAtom, line_width: float) -> LayoutAtom:
    """Return `atom`, with its numerator and denominator broken if it is a fraction wider than `line_width`."""
    parts = widths.split_fraction(atom) if atom.width > line_width else None
    if parts is None:
        return atom
    numerator, denominator = (stack_lines(break_formula(part, line_width - 0.5)) for part in parts)
    return widths.split_atoms(rf"\frac{{{numerator}}}{{{denominator}}}")[0]


def stack_lines(lines: Sequence[str]) -> str:
    """Return `lines` as one centered formula."""
    if len(lines) == 1:
        return lines[0]
    return r"\begin{gathered} " + r" \\ {} ".join(lines) + r" \end{gathered}"
