"""Pairing vertical bars as delimiters. An unpaired bar stays a sign: a condition or an evaluation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derive.latex.errors import check_nesting
from derive.latex.syntax.atoms import RELATIONS, AtomKind, TexAtom

BARS = ("|", r"\|", r"\mid")
NULL_OPENING = r"\left."
_SEPARATORS = RELATIONS | {",", ";", ":"}
_OPERATORS = ("+", "-", "/", "*", r"\cdot", r"\times", r"\sum", r"\prod", r"\int", r"\cap", r"\cup")
_MAX_ATTEMPTS_PER_BAR = 50

RoleList = tuple[str, "RoleList"] | None  # a linked list, latest first, of "l" (opens), "r" (closes) and "m" (neither)


def pair_bars(atoms: list[TexAtom]) -> list[TexAtom]:
    """Return `atoms` with paired bars as delimited atoms. On entry, `closing` is a bar's explicit role, if any."""
    row: list[TexAtom] = []
    segment: list[TexAtom] = []
    for atom in atoms:
        if atom.kind is AtomKind.SIGN and atom.text in _SEPARATORS:
            row += [*_pair_segment_bars(segment), atom]
            segment = []
        else:
            segment.append(atom)
    return row + _pair_segment_bars(segment)


def _pair_segment_bars(segment: list[TexAtom]) -> list[TexAtom]:
    visible_atoms = [atom for atom in segment if atom.kind is not AtomKind.LAYOUT and atom.text != NULL_OPENING]
    roles = next(
        (
            assignment
            for max_unpaired in range(3)
            if (assignment := _assign_roles(visible_atoms, max_unpaired)) is not None
        ),
        [],
    )
    row: list[TexAtom] = []
    openings: list[int] = []
    null_openings: list[int] = []
    for atom in segment:
        role = (roles.pop() if roles else "m") if atom.is_sign(*BARS) else ""
        if atom.is_sign(NULL_OPENING):
            null_openings.append(len(row))
        elif role == "r":
            first = openings.pop()
            row[first:] = [_build_delimited(row[first], row[first + 1 :], atom)]
        elif role == "m" and atom.scripts and null_openings and not openings and null_openings[-1] < len(row):
            first = null_openings.pop()
            row[first:] = [
                TexAtom(AtomKind.DELIMITED, ".", row[first].start, atom.end, (row[first:],), atom.scripts, "|")
            ]
        else:
            if role == "l":
                openings.append(len(row))
                check_nesting(len(openings))
            row.append(atom)
    return row


def _build_delimited(opening: TexAtom, content: list[TexAtom], closing: TexAtom) -> TexAtom:
    bar = r"\|" if opening.text == r"\|" else "|"
    if bar == "|" and len(content) == 1 and content[0].is_delimited("|") and not content[0].scripts:
        if content[0].annotation == opening.closing:  # typed alike, so they are the two strokes of a norm
            bar, content = r"\|", content[0].parts[0]
    return TexAtom(
        AtomKind.DELIMITED,
        bar,
        opening.start,
        closing.end,
        (content,),
        closing.scripts,
        bar,
        opening.closing,
        opening.is_spaced,
    )


def _assign_roles(atoms: Sequence[TexAtom], max_unpaired: int) -> list[str] | None:
    """Return the role of each bar in reverse order, with at most `max_unpaired` unpaired. Closing is preferred."""
    positions = [position for position, atom in enumerate(atoms) if atom.is_sign(*BARS)]
    stack: list[tuple[int, RoleList, tuple[TexAtom, ...], int]] = [(0, None, (), max_unpaired)]
    for _ in range(_MAX_ATTEMPTS_PER_BAR * (len(positions) + 1)):
        if not stack:
            break
        assigned_count, roles, open_bars, unpaired_budget = stack.pop()
        if assigned_count == len(positions):
            if open_bars:
                continue
            return list(_iter_roles(roles))
        position = positions[assigned_count]
        bar, previous = atoms[position], atoms[position - 1] if position else None
        after_operand = previous is not None and not previous.is_sign(*_OPERATORS)
        if assigned_count and positions[assigned_count - 1] == position - 1 and roles:
            after_operand = roles[0] == "r"
        if not open_bars and (unpaired_budget or bar.scripts):
            stack.append((assigned_count + 1, ("m", roles), open_bars, unpaired_budget - (not bar.scripts)))
        choices = []
        if not bar.scripts and bar.closing in ("", "l") and not (bar.text == r"\mid" and after_operand):
            check_nesting(len(open_bars))
            choices.append((assigned_count + 1, ("l", roles), (*open_bars, bar), unpaired_budget))
        if after_operand and open_bars and _is_double(open_bars[-1]) == _is_double(bar) and bar.closing in ("", "r"):
            expects_right_bar = open_bars[-1].closing == "l" and not bar.closing  # \left| is closed by \right|
            choices.insert(
                0 if expects_right_bar else 1, (assigned_count + 1, ("r", roles), open_bars[:-1], unpaired_budget)
            )
        stack += choices
    return None


def _is_double(bar: TexAtom) -> bool:
    return bar.text == r"\|"


def _iter_roles(roles: RoleList) -> Iterator[str]:
    while roles:
        role, roles = roles
        yield role
