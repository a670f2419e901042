"""Split a display into runs of relations, separate from its layout, justifications and ranges."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from derive.documents.model import Arrow
from derive.latex.syntax import RELATIONS, AtomKind, TexAtom, split_atoms
from derive.latex.syntax.atoms import COMPARISONS, strip_layout
from derive.latex.syntax.marks import get_mark_text, is_justification
from derive.messages import Message

ARROWS = frozenset(arrow.value for arrow in Arrow)
_OPERATORS = ("+", "-", r"\cdot", r"\times", "/", "*", r"\pm")
_PUNCTUATION = (",", ".", ";", ":")
_CONDITION = re.compile(
    r"\W*(?:if|when|whenever|for|forall|otherwise|unless|provided|given|subject|s\.t|such|under|assuming|except"
    r"|only (?:if|when|for)|at$|on|with prob\w*|w\.p)\b"
)
_UNIVERSAL = re.compile(r"\W*for ?(?:all|any|every|each)(?: real)?\W*")
_JUSTIFICATION = re.compile(r"\(|\W*(?:since|because|by|as|using|from)\b")
_QUALIFIER = re.compile(r"\b(?:where|with|since|because|as|at)\b|positive|negative")
_CONNECTIVE = re.compile(
    r"\W*(?:and|or|where|with|so|then|thus|hence|therefore|i\.e|since|because|by|as|using|from|but|which|is|are)\b"
)


@dataclass
class RelationRun:
    """Sides and the relation signs between them. If the first side is empty, it continues the previous display."""

    sides: list[list[TexAtom]] = field(default_factory=lambda: [[]])
    signs: list[TexAtom] = field(default_factory=list)
    is_consequence: bool = False  # it follows another row or an arrow
    is_annotation: bool = False  # a range, a condition or a justification, which is not a step
    is_restricted: bool = False  # a condition follows it
    has_range: bool = False  # a bound or a "for ..." follows it
    bounds: list[tuple[TexAtom, ...]] = field(default_factory=list)  # the conditions that follow it in its row
    is_qualified: bool = False  # text in its row may constrain its symbols
    is_universal: bool = False  # a "for all" follows it
    arrow: Arrow | None = None  # directly before it
    is_conjunct: bool = False  # another run precedes it in its row, or an "and" does, and no arrow


def split_runs(atoms: list[TexAtom]) -> list[RelationRun]:
    runs: list[RelationRun] = []
    current: RelationRun | None = None
    arrow: Arrow | None = None
    has_arrow_condition = False
    for row in split_atoms(atoms, {"\\\\"}):
        arrow_start = max((atom.start for atom in row if atom.is_sign(*ARROWS)), default=-1)
        is_universal = is_annotation = False
        pending: list[TexAtom] = []
        for index, (gap, fragment) in enumerate(_split_fragments(_strip_label(row))):
            words = " ".join(_get_gap_text(atom) for atom in gap).strip()
            arrow = next((Arrow(atom.text) for atom in gap if atom.text in ARROWS), arrow)
            has_arrow_condition = bool(arrow) and (has_arrow_condition or any(map(_has_condition_mark, gap)))
            is_universal = bool(_UNIVERSAL.fullmatch(words)) if words else is_universal
            previous = current if index else None  # the run that this fragment follows within its row
            if previous:
                previous.is_universal |= is_universal
                previous.is_qualified |= not arrow and bool(_QUALIFIER.search(words))
                if previous.signs and _CONDITION.match(words):
                    is_annotation = True
                    previous.is_restricted |= not words.startswith("for")
            is_annotation = is_annotation or (index > 0 and bool(_JUSTIFICATION.match(words)))
            if not (visible := strip_layout(fragment)):
                continue
            has_sign = any(map(is_relation_sign, visible))
            is_bound = _is_bound(visible) and visible[0].start > arrow_start  # before an arrow it is a hypothesis
            is_range = index > 0 and not arrow and _is_range(visible)
            if previous and not arrow:
                is_unbounded = _is_unbounded(visible)
                previous.has_range |= (is_annotation or is_bound) and not (is_universal and is_unbounded)
                previous.has_range |= is_range and visible[1].is_sign(r"\in") and not is_unbounded
            follows_relation = bool(previous and previous.signs and not arrow)
            if follows_relation and not has_sign and re.search("[A-Za-z]{2}", words):
                continue  # the formula in "divide by 2n"
            follows_comma = index > 0 and gap[-1].is_sign(",")
            is_bare_bound = follows_relation and is_bound and not words
            if is_bare_bound or is_annotation or is_range:
                is_annotation = is_annotation or not is_bare_bound
                if previous and has_sign:
                    previous.bounds.append(tuple(visible))
                runs.append(_extend_run(RelationRun(is_annotation=True), visible))
            elif (
                current
                and _continues_run(current, gap, fragment, starts_row=not index)
                and (is_relation_sign(visible[0]) or not arrow)
            ):
                is_complete = bool(index and current.signs and current.sides[-1])
                _extend_run(current, visible)
                if is_complete and _may_be_margin_note(gap, visible):
                    current.sides[-1] = create_invalid_side(Message("possible-margin-note"))
            elif current and follows_comma and not has_sign:
                pending += [gap[-1], *visible]
                continue
            else:
                start = [*pending[1:], *gap[-1:]] if pending else []
                if current and not current.signs and follows_comma:
                    start = [*current.sides[0], gap[-1]]
                run = RelationRun(is_consequence=bool(arrow) or (current is not None and not index), arrow=arrow)
                run.is_conjunct = current is not None and not arrow and (index > 0 or words.startswith("and"))
                run.is_restricted = has_arrow_condition or _is_hypothetical(row)
                if current and re.search(r"\bor\b", words) and not arrow:  # neither alternative is asserted
                    current.is_restricted = run.is_restricted = True
                current = _extend_run(run, [*start, *visible])
                runs.append(current)
            arrow, pending = None, []
        if (
            current
            and pending
            and not is_annotation
            and all(atom.kind is not AtomKind.DELIMITED for atom in pending[1:2])
        ):
            current.sides[-1] += pending  # `x = 1, 2` does not say that x is 1
    return [_remove_ellipses(run) for run in runs if run.signs]


def create_invalid_side(reason: Message) -> list[TexAtom]:
    """Return a side whose parsing fails with `reason`."""
    return [TexAtom(AtomKind.ERROR, reason, 0, 0)]


def _may_be_margin_note(gap: list[TexAtom], visible: list[TexAtom]) -> bool:
    """Whether `visible` is set apart at the end of a row, as `&& -4` is, and so may be a term or a note."""
    is_set_apart = len(visible) <= 3 or any(atom.text == "&" for atom in gap)
    return is_set_apart and visible[0].is_sign(*_OPERATORS) and not any(map(is_relation_sign, visible))


def _has_condition_mark(atom: TexAtom) -> bool:
    """Whether `atom` is an arrow with a mark that does more than justify it."""
    if not (atom.is_sign(*ARROWS) and atom.scripts):
        return False
    return (
        not atom.annotation
        or "?" in get_mark_text(atom.annotation)
        or not is_justification(atom.annotation, atom.text, True, "")
    )


def _is_hypothetical(row: list[TexAtom]) -> bool:
    """Whether `row` holds only for some values, or is a statistical hypothesis such as `H_0: a = 0`."""
    visible = strip_layout(row)
    is_hypothesis = len(visible) > 1 and visible[0].text == "H" and visible[1].is_sign(":")
    return is_hypothesis or any(atom.text in (r"\exists", r"\nexists") for atom in visible)


def _is_unbounded(visible: list[TexAtom]) -> bool:
    """Whether `visible`, which follows a relation, is only a symbol or `x \\in \\mathbb{R}`."""
    is_real = [atom.text for atom in visible[1:]] == [r"\in", r"\mathbb{R}"] and not visible[-1].scripts
    return visible[0].kind is AtomKind.LETTER and (len(visible) == 1 or is_real)


def _strip_label(row: list[TexAtom]) -> list[TexAtom]:
    """Return `row` without a leading label, such as the H_1 of `H_1: a > 0`."""
    end = next((index for index, atom in enumerate(row) if atom.is_sign(":") or is_relation_sign(atom)), 0)
    return row[end + 1 :] if end and row[end].is_sign(":") and len(strip_layout(row[:end])) == 1 else row


def _remove_ellipses(run: RelationRun) -> RelationRun:
    """Return `run` with each `a = \\dots = b` shortened to `a = b`."""
    for index in range(len(run.signs) - 1, 0, -1):
        side, signs = run.sides[index], run.signs[index - 1 : index + 1]
        if len(side) == 1 and side[0].is_sign(r"\dots") and signs[0].text == signs[1].text:
            del run.sides[index], run.signs[index - 1]
    return run


def is_relation_sign(atom: TexAtom) -> bool:
    return atom.kind is AtomKind.SIGN and atom.text in RELATIONS and atom.text not in ARROWS


def _extend_run(run: RelationRun, atoms: list[TexAtom]) -> RelationRun:
    side = run.sides[-1]
    if side and side[-1].is_sign("+", r"\cdot", r"\times") and atoms[0].is_sign(side[-1].text):
        side.pop()  # the operator is repeated after a line break
    for atom in atoms:
        if not is_relation_sign(atom):
            run.sides[-1].append(atom)
        elif run.signs and not run.sides[-1] and run.signs[-1].text == atom.text:
            run.signs[-1] = atom  # the sign is repeated after a line break
        else:
            run.signs.append(atom)
            run.sides.append([])
    return run


def _continues_run(run: RelationRun, gap: list[TexAtom], fragment: list[TexAtom], starts_row: bool) -> bool:
    visible, side = strip_layout(fragment), run.sides[-1]
    if is_relation_sign(visible[0]):
        return True
    if any(atom.kind is not AtomKind.LAYOUT for atom in gap):
        return False
    if not side or side[-1].is_sign(*_OPERATORS):
        return True
    if not any(map(is_relation_sign, visible)):
        return bool(run.signs) or visible[0].is_sign(*_OPERATORS)
    is_indented = not starts_row or fragment[0].kind is AtomKind.LAYOUT
    return visible[0].is_sign("+", r"\cdot", r"\times") or (visible[0].is_sign("-") and is_indented and starts_row)


def _split_fragments(row: list[TexAtom]) -> Iterator[tuple[list[TexAtom], list[TexAtom]]]:
    """Yield each gap of `row` (punctuation, space and text) with the mathematical fragment after it."""
    gap: list[TexAtom] = []
    fragment: list[TexAtom] = []
    has_content = has_sign = False
    for index, atom in enumerate(row):
        following = row[index + 1 : index + 2]
        if _is_separator(atom, following, fragment, has_content, has_sign, bool(gap)):
            if has_content:
                yield gap, fragment
                gap, fragment, has_content, has_sign = [], [], False, False
            gap.append(atom)
        else:
            fragment.append(atom)
            has_content, has_sign = has_content or atom.kind is not AtomKind.LAYOUT, has_sign or is_relation_sign(atom)
    yield gap, fragment


def _is_separator(
    atom: TexAtom, following: list[TexAtom], fragment: list[TexAtom], has_content: bool, has_sign: bool, in_gap: bool
) -> bool:
    if atom.kind is AtomKind.SIGN:
        return atom.text in _PUNCTUATION or atom.text in ARROWS or atom.text == r"\forall"
    last = next((other for other in reversed(fragment) if other.kind is not AtomKind.LAYOUT), None)
    expects_operand = last is not None and (is_relation_sign(last) or last.is_sign(*_OPERATORS))
    if atom.kind is AtomKind.LAYOUT:
        if not has_content:
            return in_gap
        return not expects_operand and (has_sign or atom.text != "&") and not any(map(is_relation_sign, following))
    if atom.kind is AtomKind.DELIMITED:  # a parenthesised justification, or an equation number
        inner = strip_layout(atom.parts[0])
        is_prose = any(other.kind is AtomKind.TEXT or _is_connective(other) for other in inner[:1])
        is_detached = (in_gap and not has_content) or (atom.is_spaced and has_sign and not expects_operand)
        is_tag = in_gap and not has_content and len(inner) == 1 and not atom.scripts
        return not following and ((is_prose and is_detached) or is_tag)
    if atom.kind not in (AtomKind.TEXT, AtomKind.WORD) or atom.scripts:
        return False
    if _is_connective(atom):
        return True
    is_named = any(
        is_relation_sign(other) or (other.kind is AtomKind.DELIMITED and atom.kind is AtomKind.WORD)
        for other in following
    )
    if atom.kind is AtomKind.WORD:
        return in_gap and not has_content and not following and len(atom.text) > 3
    return not expects_operand and not is_named and (has_sign or not has_content)


def _get_gap_text(atom: TexAtom) -> str:
    return "forall" if atom.text == r"\forall" else atom.get_prose()


def _is_connective(atom: TexAtom) -> bool:
    return bool(_CONNECTIVE.match(atom.get_prose()) or _CONDITION.match(atom.get_prose()))


def _is_bound(visible: list[TexAtom]) -> bool:
    """Whether `visible`, which follow a relation, are a bound such as `x > 0` or `-a < k < b`."""
    signs = [atom.text for atom in visible if is_relation_sign(atom)]
    sides = split_atoms(visible, RELATIONS)
    is_named = any(len(side) == 1 and side[0].kind is AtomKind.LETTER for side in sides)
    return is_named and all(sides) and bool(signs) and all(COMPARISONS.get(sign, "=") != "=" for sign in signs)


def _is_range(visible: list[TexAtom]) -> bool:
    """Whether `visible`, which follow a relation, start a range: `i = 1`, `i \\ne j` or `x \\in S`."""
    if len(visible) < 3 or visible[0].kind is not AtomKind.LETTER or visible[0].scripts:
        return False
    is_index = visible[0].text in "ijklt" and len(visible) <= 5
    return visible[1].is_sign(r"\in") or (is_index and (visible[1].is_sign(r"\ne") or visible[2].text in ("0", "1")))
