"""Support for inference mode: the references passed to `NameScope.infer`, and the families that ellipses imply."""

from __future__ import annotations

from dataclasses import replace

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import (
    MAX_LOOKAHEAD,
    AtomCursor,
    find_letters,
    get_index_name,
    get_superscripts,
    has_sign,
    strip_scripts,
    walk_rows,
)
from derive.latex.elaboration.names import applications, indices
from derive.latex.elaboration.names.vocabulary import is_decoration
from derive.latex.elaboration.patterns import (
    NameMatch,
    get_family_name,
    get_name_key,
    get_stem,
    split_subscript,
    to_plain_text,
)
from derive.latex.elaboration.references import NameReference
from derive.latex.elaboration.series import ranges
from derive.latex.elaboration.series.ellipses import ELLIPSES
from derive.latex.syntax import AtomKind, Script, TexAtom, parse_atoms
from derive.terms import tree as t
from derive.terms.names import is_function

_CONVENTIONAL_SIZES = tuple("nNmMkKd")


def is_distinct_name(elaborator: Elaborator, match: NameMatch, cursor: AtomCursor, length: int) -> bool:
    r"""Return whether inference treats this use as a name distinct from `match.declaration`.

    For example, y^* is not y, \beta_0 is not one of \beta_1 to \beta_p, and p is not p(x).
    """
    if match.scripts and is_decoration(elaborator, match.scripts[0].atoms):
        return not (is_function(match.declaration) and to_plain_text(match.scripts[0].atoms)[1:-1].isdigit())
    following = cursor.peek_atom(length - 1)
    is_applied = following is not None and following.is_delimited("(", "[", r"\{")
    if isinstance(match.declaration, t.Symbol) and match.declaration.kind is t.Kind.FUNCTION:
        return not is_applied or any(to_plain_text(script.atoms) == "-1" for script in match.scripts)
    if following and is_applied and applications.has_separators(following):
        return not is_function(match.declaration)
    return any(
        to_plain_text(fragment) == "0" and index_range.low == t.ONE
        for fragment, index_range in zip(match.indices, match.declaration.ranges, strict=False)
    )


def build_reference(elaborator: Elaborator, cursor: AtomCursor, run: list[TexAtom]) -> NameReference:
    atom, bracket = run[0], cursor.peek_bracket()
    word = "".join([other.text for other in run if other.kind is AtomKind.LETTER and len(other.text) == 1])
    superscript = [script.atoms for script in get_superscripts(atom)][:1]
    is_marked = superscript and (
        is_decoration(elaborator, superscript[0]) or (bracket and _is_inverse_function(atom, bracket))
    )
    marks = superscript[0][:1] if is_marked else []
    marks = superscript[0] if marks and marks[0].is_sign("-") else marks
    name_atom = replace(atom, scripts=(*strip_scripts(atom, "_").scripts, *([Script("^", marks)] if marks else [])))
    index_atoms = [*atom.get_script("_"), *(marks[0].parts[0] if marks and marks[0].parts else [])]
    index_names = tuple(dict.fromkeys(filter(None, map(get_index_name, index_atoms))))
    bound = sorted(
        (index for index in indices.find_bound_indices(elaborator, index_atoms) if index.name in index_names),
        key=lambda index: index_names.index(index.name),
    )
    bound_ranges = tuple(_get_index_range(elaborator, index, atom) for index in bound)
    family_indices = [index.name for index in bound] or index_names
    if len(bound) == 1 and has_sign(atom.get_script("_"), "+", "-"):
        name_atom = replace(name_atom, scripts=(Script("_", parse_atoms(bound[0].name)), *get_superscripts(name_atom)))
    name, family = get_name_key([name_atom]), get_family_name([name_atom], family_indices)
    stem, arguments = get_name_key([strip_scripts(atom)]), bracket.parts[0] if bracket else None
    return NameReference(name, stem, index_names, family, bound_ranges, word, arguments, elaborator.role)


def _is_inverse_function(atom: TexAtom, bracket: TexAtom) -> bool:
    has_one_letter = [argument.kind for argument in bracket.parts[0]] == [AtomKind.LETTER]
    has_arguments = bracket.text == "(" and (has_one_letter or applications.has_separators(bracket))
    is_function = has_arguments or atom.kind is AtomKind.WORD or atom.text in (*"fghF", r"\Phi")
    return is_function and to_plain_text(atom.get_script("^")) == "-1"


def _get_index_range(elaborator: Elaborator, index: t.Symbol, atom: TexAtom) -> t.Range:
    index_range = elaborator.ranges[index]
    return (
        ranges.build_placeholder_range(elaborator, index, atom)
        if index_range is None
        else t.Range(index, index_range.low, index_range.high)
    )


def declare_ellipsis_families(elaborator: Elaborator) -> None:
    """Declare the family x of x_1 + ... + x_n, although no index is bound, and the size n of 1 + ... + x^n."""
    for line in walk_rows(elaborator.formula):
        for index in [index for index, atom in enumerate(line) if atom.text in ELLIPSES and atom.kind is AtomKind.SIGN]:
            before, after = (
                find_letters(line[max(index - MAX_LOOKAHEAD, 0) : index]),
                line[index + 1 : index + MAX_LOOKAHEAD],
            )
            first_members: dict[str, TexAtom] = {}
            for atom in before:
                if (text := to_plain_text(atom.get_script("_"))).endswith(("0", "1")) or text.startswith("1"):
                    first_members.setdefault(atom.text, atom)
            for atom in find_letters(after):
                if atom.text in first_members and _declare_family(elaborator, first_members[atom.text], atom):
                    del first_members[atom.text]
            seen = {atom.text for atom in before}
            for atom in find_letters([script for other in after[:3] for script in other.get_script("^")]):
                if atom.text in _CONVENTIONAL_SIZES and atom.text not in seen and not atom.scripts:
                    ranges.elaborate_size(elaborator, [atom], atom.start)


def _declare_family(elaborator: Elaborator, first: TexAtom, last: TexAtom) -> bool:
    """Declare the family from `first` to `last`, such as x_1 to x_n or x_{31} to x_{3n}. Return whether one exists."""
    first_indices, last_indices = [first.get_script("_")], [last.get_script("_")]
    if len(to_plain_text(first_indices[0])) > 1:
        first_indices, last_indices = (
            split_subscript(first_indices[0], 2) or [],
            split_subscript(last_indices[0], 2) or [],
        )
    positions = [
        position
        for position, (start, end) in enumerate(zip(first_indices, last_indices, strict=False))
        if to_plain_text(start) != to_plain_text(end)
    ]
    if (
        len(positions) != 1
        or not last_indices[positions[0]]
        or last_indices[positions[0]][0].kind is not AtomKind.LETTER
    ):
        return False
    (position,), stem = positions, get_stem([last])
    low, end = to_plain_text(first_indices[position]), last_indices[position][0]
    if low not in ("0", "1") or any(
        to_plain_text(fragment) in ranges.CONVENTIONAL_INDICES for fragment in first_indices
    ):
        return False
    elaborator.ellipsis_stems.add(stem)
    if not any(declaration.ranges for _, declaration in indices.find_candidates(elaborator, stem)):
        index = t.Symbol("j" if end.text == "i" else "i", t.Kind.INTEGER)
        subscript = [
            atom
            for fragment in (*first_indices[:position], parse_atoms(index.name), *first_indices[position + 1 :])
            for atom in fragment
        ]
        with elaborator.bind_index(
            index, t.Range(index, t.Number(int(low)), ranges.elaborate_size(elaborator, [end], last.start))
        ):
            elaborator.elaborate_term([replace(last, scripts=(Script("_", subscript),))], last.start)
    return True
