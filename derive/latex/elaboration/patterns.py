"""Patterns that match a declared name in any spelling: a stem, a subscript and a superscript, with placeholders."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from derive.latex.elaboration.cursor import get_index_name, get_superscripts
from derive.latex.syntax import AtomKind, Script, TexAtom, parse_atoms, split_atoms, to_latex
from derive.latex.syntax.atoms import format_nucleus, format_script, join_latex
from derive.terms.tree import Definition, Symbol

Stem = tuple[str, ...]
Declaration = Symbol | Definition
_PLACEHOLDER = r"\hole"  # followed by n copies of i, it encodes #n while a name is parsed


class NamePattern(NamedTuple):
    stem: Stem
    subscript: str  # the entire subscript if it has no placeholder, and otherwise ""
    slots: tuple[str | int, ...]  # of a subscript with placeholders, which are numbered from 0
    superscript: tuple[TexAtom, ...]


class NameMatch(NamedTuple):
    declaration: Declaration
    indices: list[list[TexAtom]]
    scripts: list[Script]  # those that are not part of the name
    specificity: int  # how much of the scripts the name matches


def get_stem(atoms: Sequence[TexAtom]) -> Stem:
    r"""Return the stem of a name. MSE, \mathrm{MSE} and \text{MSE} share one, but upright and italic x do not."""
    if len(atoms) == 1 and atoms[0].kind is AtomKind.LETTER:
        return (atoms[0].text,)
    words = [
        atom.text if atom.kind is AtomKind.WORD and len(atom.text) > 1 else [format_nucleus(atom)] for atom in atoms
    ]
    return tuple(fragment for word in words for fragment in word)


def to_plain_text(atoms: Sequence[TexAtom]) -> str:
    """Return the LaTeX of `atoms`, with no distinction between upright and italic letters."""
    if len(atoms) == 1 and not atoms[0].scripts and atoms[0].kind in (AtomKind.LETTER, AtomKind.NUMBER):
        return atoms[0].text
    return re.sub(r"\\mathrm\{([A-Za-z]*)\}", r"\1", re.sub(r"\\mid ?", "|", to_latex(atoms)))


def is_name(atoms: Sequence[TexAtom]) -> bool:
    """Return whether `atoms` has the form of a name: letters, optional digits, and scripts only at the end."""
    kinds = (AtomKind.LETTER, AtomKind.WORD, AtomKind.TEXT)
    return (
        bool(atoms)
        and atoms[0].kind in kinds
        and all(atom.kind in kinds or atom.text.isdigit() for atom in atoms)
        and not any(atom.scripts for atom in atoms[:-1])
    )


def normalize_name(name: str) -> str:
    """Return the canonical spelling of `name`."""
    atoms = parse_atoms(name)
    if "#" in name or not is_name(atoms):
        return re.sub(
            re.escape(_PLACEHOLDER) + "(i+) ?",
            lambda placeholder: f"#{len(placeholder[1])}",
            to_latex(parse_atoms(_encode_placeholders(name))),
        )
    return get_name_key(atoms)


def get_name_key(atoms: Sequence[TexAtom]) -> str:
    if len(atoms) == 1 and atoms[0].kind is AtomKind.LETTER and not atoms[0].scripts:
        return atoms[0].text
    scripts = [format_script(sign, to_plain_text(script)) for sign in "_^" if (script := atoms[-1].get_script(sign))]
    stem = join_latex(get_stem(atoms))
    return "".join([rf"\mathrm{{{stem}}}" if len(stem) > 1 and stem.isalpha() else stem, *scripts])


def get_family_name(atoms: Sequence[TexAtom], indices: Sequence[str]) -> str:
    """Return the name of the family whose general member is `atoms`, with placeholders for `indices` only if needed."""

    def insert_placeholders(row: Sequence[TexAtom]) -> list[TexAtom]:
        return [
            TexAtom(AtomKind.SIGN, f"#{indices.index(get_index_name(atom)) + 1}", 0, 0)
            if get_index_name(atom) in indices
            else replace(atom, parts=tuple(map(insert_placeholders, atom.parts)))
            for atom in row
        ]

    last = atoms[-1]
    if [to_plain_text([atom]) for atom in last.get_script("_") if atom.text != ","] == list(indices):
        return get_name_key([*atoms[:-1], replace(last, scripts=tuple(get_superscripts(last)))])
    scripts = tuple(Script(script.sign, insert_placeholders(script.atoms)) for script in last.scripts)
    return get_name_key([*atoms[:-1], replace(last, scripts=scripts)])


def _encode_placeholders(name: str) -> str:
    return re.sub(r"#([0-9])", lambda placeholder: f"{_PLACEHOLDER}{'i' * int(placeholder[1])} ", name)


def _get_placeholder_index(atom: TexAtom) -> int | None:
    return len(atom.text) - len(_PLACEHOLDER) - 1 if atom.text.startswith(_PLACEHOLDER) else None


def _get_slots(atoms: Sequence[TexAtom]) -> list[str | int]:
    return [
        to_plain_text([atom]) if (placeholder := _get_placeholder_index(atom)) is None else placeholder
        for atom in atoms
        if atom.text != ","
    ]


def _split_marked_index(subscript: Sequence[TexAtom]) -> list[TexAtom]:
    """Return the mark and the index of x_{(i)} or x_{-i}, which are distinct families from x_i, or an empty list."""
    if len(subscript) == 1 and subscript[0].is_delimited("(") and not subscript[0].scripts and subscript[0].parts[0]:
        return [TexAtom(AtomKind.SIGN, "(", subscript[0].start, subscript[0].start), *subscript[0].parts[0]]
    return list(subscript) if len(subscript) == 2 and subscript[0].is_sign("-") else []


@lru_cache(maxsize=4096)
def compile_pattern(name: str, index_count: int) -> NamePattern | None:
    """Return the pattern of `name`, or None if no formula could contain it."""
    atoms = parse_atoms(_encode_placeholders(name))
    if not is_name(atoms):
        return None
    subscript, superscript = (
        atoms[-1].get_script("_"),
        [atom for script in get_superscripts(atoms[-1]) for atom in script.atoms],
    )
    slots = _get_slots(_split_marked_index(subscript) or subscript)
    slots += [number for number in range(index_count) if f"#{number + 1}" not in name]
    has_placeholders = any(isinstance(slot, int) for slot in slots)
    return NamePattern(
        get_stem(atoms),
        "" if has_placeholders else to_plain_text(subscript),
        tuple(slots) if has_placeholders else (),
        tuple(superscript),
    )


def match_pattern(
    pattern: NamePattern, declaration: Declaration, atom: TexAtom, extra_count: int = 0
) -> NameMatch | None:
    """Match the scripts of `atom` against `pattern`, followed by `extra_count` further subscripts."""
    if not atom.scripts:
        is_match = not (pattern.subscript or pattern.slots or pattern.superscript or extra_count)
        return NameMatch(declaration, [], [], 0) if is_match else None
    placeholders: dict[int, list[TexAtom]] = {}
    remaining_scripts = _strip_superscript(pattern.superscript, get_superscripts(atom), placeholders)
    if remaining_scripts is None:
        return None
    subscript = atom.get_script("_")
    slots = pattern.slots or ((pattern.subscript,) if pattern.subscript and extra_count else ())
    slots += tuple(range(100, 100 + extra_count))
    if not slots:
        if to_plain_text(subscript) != pattern.subscript:
            return None
    elif not any(_fill_slots(slots, fragments, placeholders) for fragments in _iter_index_splits(subscript)):
        return None
    specificity = 100 * len(pattern.superscript) + (50 if pattern.subscript else 0) + len(slots)
    specificity += sum(isinstance(slot, str) for slot in slots)
    return NameMatch(
        declaration, [placeholders[number] for number in sorted(placeholders)], remaining_scripts, specificity
    )


def _fill_slots(
    slots: Sequence[str | int], fragments: list[list[TexAtom]], placeholders: dict[int, list[TexAtom]]
) -> bool:
    pairs = list(zip(slots, fragments, strict=False))
    if len(slots) != len(fragments) or any(
        slot != to_plain_text(fragment)
        if isinstance(slot, str)
        else len(fragment) == 1 and fragment[0].kind is AtomKind.SIGN
        for slot, fragment in pairs
    ):
        return False
    placeholders.update({slot: fragment for slot, fragment in pairs if isinstance(slot, int)})
    return True


def split_subscript(atoms: Sequence[TexAtom], count: int) -> list[list[TexAtom]] | None:
    """Split the subscript `atoms` into `count` indices, or return None."""
    index_splits = (fragments for fragments in _iter_index_splits(atoms) if len(fragments) == count)
    return None if count > 1 and _split_marked_index(atoms) else next(index_splits, None)


def get_subscript_prefixes(atom: TexAtom) -> list[str]:
    """Return the subscripts that a name matching `atom` can have: the entire subscript, its first index, or ""."""
    subscript = atom.get_script("_")
    first_indices = [to_plain_text(index_split[0]) for index_split in _iter_index_splits(subscript) if index_split]
    return list(dict.fromkeys([to_plain_text(subscript), *first_indices, ""]))


def _iter_index_splits(atoms: Sequence[TexAtom]) -> Iterator[list[list[TexAtom]]]:
    """Yield each split of the subscript `atoms` into indices. In x_{ij} and x_{i1} they are not multiplied."""
    if not atoms:
        return
    marked = _split_marked_index(atoms)
    if marked and marked[0].is_sign("("):  # x_{(1)} is an order statistic, and never x_1
        yield [marked[:1], marked[1:]]
        return
    groups = split_atoms(atoms, [","])
    if not all(groups):  # the comma of u_{,i} is not a separator
        return
    if not any(_has_two_indices(group) for group in groups):
        yield groups
    units = [atom for atom in atoms if not atom.is_sign(",")]
    if not any(atom.is_sign("+", "-", "/") for atom in units[1:-1]):  # the + of n_{i+} is not an addition
        yield [[atom] for atom in units]
        yield [[fragment] for atom in units for fragment in _split_digits(atom)]
    if marked:
        yield [marked[:1], marked[1:]]


def _has_two_indices(group: Sequence[TexAtom]) -> bool:
    return any(
        left.kind is AtomKind.LETTER and right.kind in (AtomKind.LETTER, AtomKind.NUMBER)
        for left, right in pairwise(group)
    )


def _split_digits(atom: TexAtom) -> list[TexAtom]:
    return [replace(atom, text=digit) for digit in atom.text] if atom.text.isdigit() and not atom.scripts else [atom]


def _strip_superscript(
    expected: Sequence[TexAtom], scripts: list[Script], placeholders: dict[int, list[TexAtom]]
) -> list[Script] | None:
    """Return `scripts` without the prefix `expected`, such as the T of y^{*T}, or None if it does not match."""
    if not expected:
        return scripts
    rows, expected = [script.atoms for script in scripts], _split_word(expected)
    rows[:1] = [_split_word(row) for row in rows[:1]]
    for index, fragment in enumerate(expected):
        if not rows or not rows[0]:
            return None
        first, remainder = rows[0][0], rows[0][1:]
        if (placeholder := _get_placeholder_index(fragment)) is not None:
            placeholders[placeholder], remainder = rows[0], []
        elif fragment.parts and any(_get_placeholder_index(atom) is not None for atom in fragment.parts[0]):
            slots = _get_slots(fragment.parts[0])
            if not first.is_delimited(fragment.text) or not any(
                _fill_slots(slots, index_split, placeholders) for index_split in _iter_index_splits(first.parts[0])
            ):
                return None
            if first.scripts:  # x^{(i)^2} is the square of x^{(i)}
                if remainder or first.get_script("_") or index < len(expected) - 1:
                    return None
                return [*get_superscripts(first), *(Script("^", row) for row in rows[1:])]
        elif to_plain_text([fragment]) != to_plain_text([first]):
            return None
        elif remainder and index == len(expected) - 1 and fragment.kind not in (AtomKind.SIGN, AtomKind.DELIMITED):
            if not (len(expected) > 1 and to_plain_text(remainder) in ("T", r"\top")):  # x^{2n} is not a power of x^2
                return None
        rows[:1] = [remainder] if remainder else []
    return [Script("^", row) for row in rows]


def _split_word(atoms: Sequence[TexAtom]) -> list[TexAtom]:
    """Split a leading word into letters, so that a label such as OLS matches whether it is upright or italic."""
    if not atoms or atoms[0].kind is not AtomKind.WORD or atoms[0].scripts or len(atoms[0].text) == 1:
        return list(atoms)
    return [*(replace(atoms[0], kind=AtomKind.LETTER, text=letter) for letter in atoms[0].text), *atoms[1:]]
