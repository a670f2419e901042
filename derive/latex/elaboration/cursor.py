"""A cursor over a row of atoms, and utilities for rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax.atoms import (
    MARKED_RELATION,
    RELATIONS,
    AtomKind,
    Script,
    TexAtom,
    format_nucleus,
    strip_layout,
    to_latex,
)
from derive.messages import Message

MAX_LOOKAHEAD = 200  # the maximum number of atoms scanned in either direction, so that long rows take linear time
_PREFIXES = r"\sum \prod \bigcup \bigcap \int \iint \iiint \partial \nabla \infty \emptyset \neg".split()
_PROSE = frozenset("and or if for where with when whenever since otherwise given".split())


class AtomCursor:
    def __init__(self, atoms: Sequence[TexAtom], position: int) -> None:
        self.atoms, self.position, self.index = strip_layout(atoms), position, 0
        self.fold_indices: list[str] = []  # of the sums and products whose bodies are being elaborated
        self.operand_depth = 0  # the number of open unbracketed operands, such as those of log and /

    def peek_atom(self, lookahead: int = 0) -> TexAtom | None:
        index = self.index + lookahead
        return self.atoms[index] if index < len(self.atoms) else None

    def take_atom(self) -> TexAtom:
        if self.index == len(self.atoms):
            raise self.build_unexpected_error()
        self.index += 1
        return self.atoms[self.index - 1]

    def take_sign(self, *texts: str) -> TexAtom | None:
        atom = self.peek_atom()
        if atom and atom.kind is AtomKind.SIGN and atom.text in texts and not atom.scripts:
            self.index += 1
            return atom
        return None

    def peek_bracket(self, *openings: str) -> TexAtom | None:
        """Return the next atom if it is a bracket that could hold arguments."""
        atom = self.peek_atom()
        return atom if atom and atom.is_delimited(*(openings or ("(", "[", r"\{"))) else None

    def build_unexpected_error(self) -> ParseError:
        atom = self.peek_atom()
        if atom is None:
            return ParseError(Message("missing-term"), self.atoms[-1].end if self.atoms else self.position)
        return build_parse_error(atom)


def build_parse_error(atom: TexAtom) -> ParseError:
    if atom.kind is AtomKind.ERROR:
        return ParseError(Message("malformed-notation", cause=atom.text), atom.start)
    if atom.kind is AtomKind.TEXT or atom.get_prose() in _PROSE:
        return ParseError(Message("unexpected-text", text=atom.text.strip()), atom.start)
    if atom.text == MARKED_RELATION:
        mark, sign = map(to_latex, atom.parts)
        return AmbiguousNotationError(Message("unsupported-relation-mark", mark=mark, sign=sign), atom.start)
    if atom.text in RELATIONS:
        return ParseError(Message("unexpected-relation", relation=atom.text), atom.start)
    if atom.kind is AtomKind.SIGN and atom.text[1:].isalpha() and atom.text != r"\dots":
        return ParseError(Message("unexpected-command", command=atom.text), atom.start)
    return ParseError(
        Message("unexpected-token", token=to_latex([atom]) if atom.kind is AtomKind.SIGN else format_nucleus(atom)),
        atom.start,
    )


def starts_factor(atom: TexAtom | None) -> bool:
    if atom is None:
        return False
    if atom.kind is AtomKind.SIGN:
        return atom.text in _PREFIXES or (atom.text in (r"\cup", r"\cap") and bool(atom.scripts))
    return atom.kind is AtomKind.LETTER or atom.get_prose() not in _PROSE


def strip_scripts(atom: TexAtom, *retained_signs: str) -> TexAtom:
    """Return `atom` with only the scripts whose signs are in `retained_signs`."""
    if not atom.scripts:
        return atom
    scripts = tuple([script for script in atom.scripts if script.sign in retained_signs])
    return TexAtom(
        atom.kind, atom.text, atom.start, atom.end, atom.parts, scripts, atom.closing, atom.annotation, atom.is_spaced
    )


def get_index_name(atom: TexAtom) -> str:
    """Return the name of `atom` if it could be an index, such as i or k', and otherwise ""."""
    if atom.kind is not AtomKind.LETTER:
        return ""
    return atom.text if not atom.scripts else name if (name := to_latex([atom])).rstrip("'") == atom.text else ""


def trim_punctuation(atoms: Sequence[TexAtom]) -> list[TexAtom]:
    """Return `atoms` without trailing punctuation."""
    result = list(atoms)
    while (
        result and not result[-1].scripts and (result[-1].kind is AtomKind.LAYOUT or result[-1].is_sign(".", ",", ";"))
    ):
        result.pop()
    return result


def get_superscripts(atom: TexAtom) -> list[Script]:
    """Return the superscripts of `atom` in order, with each prime as a separate script."""
    scripts: list[Script] = []
    for script in atom.scripts:
        if script.sign == "^":
            first = script.atoms[0] if script.atoms else None
            if first and first.is_sign("'") and not (text := to_latex(script.atoms)).strip("'"):
                scripts += [Script("^", [strip_scripts(first)])] * len(text)
            else:
                scripts.append(script)
    return scripts


def walk_rows(atoms: Sequence[TexAtom]) -> Iterator[Sequence[TexAtom]]:
    """Yield `atoms` and every row nested in it."""
    yield atoms
    for atom in atoms:
        for inner in (*atom.parts, *(script.atoms for script in atom.scripts)):
            yield from walk_rows(inner)


def has_sign(atoms: Sequence[TexAtom], *texts: str) -> bool:
    return any(atom.is_sign(*texts) for atom in atoms)


def find_subscript_letters(atoms: Sequence[TexAtom]) -> list[TexAtom]:
    """Return the letter atoms in the subscripts of `atoms`, at any depth."""
    scripts = (atom.get_script("_") for row in walk_rows(atoms) for atom in row if atom.scripts)
    return [letter for script in scripts for letter in script if get_index_name(letter)]


def find_letters(atoms: Sequence[TexAtom]) -> list[TexAtom]:
    """Return the letter atoms in `atoms`, at any depth."""
    return [atom for row in walk_rows(atoms) for atom in row if atom.kind is AtomKind.LETTER]
