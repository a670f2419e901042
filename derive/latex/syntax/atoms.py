"""The syntax tree, as in TeX: a row of atoms, each with its scripts and its nested rows."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

# The supported relation signs, each with its name in a `Relation`.
COMPARISONS = {"=": "=", ":=": "=", r"\equiv": "=", r"\ne": "!=", "<": "<", r"\le": "<=", ">": ">", r"\ge": ">="}
# The `text` of a relation sign whose mark is no justification, so that no consumer can take it for the plain sign.
MARKED_RELATION = "a marked relation sign"
RELATIONS = frozenset((*COMPARISONS, MARKED_RELATION)) | frozenset(
    r"\sim \approx \propto \in \notin \ni \subset \subseteq \supset \supseteq \to \gets \mapsto \ll \gg \perp "
    r"\succ \succeq \prec \preceq \implies \impliedby \iff".split()
)
CLOSING_DELIMITERS = {
    "(": ")",
    "[": "]",
    r"\{": r"\}",
    r"\langle": r"\rangle",
    r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil",
}
_COMMAND_CONTINUATION = re.compile("[A-Za-z#]")  # a placeholder in a name may be replaced by a letter
_LITERAL_TEXT = re.compile(r"[^\s\\${}#%&_^]+")  # the characters that have no special meaning in TeX
_COMMAND_AT_END = re.compile(r"\\[A-Za-z]+$")


class AtomKind(Enum):
    LETTER = auto()  # with its font and accents; an accent's content is its one part
    WORD = auto()  # upright letters, whichever command set them: `text` is the letters alone
    TEXT = auto()
    NUMBER = auto()
    SIGN = auto()  # also any command that is not known
    DELIMITED = auto()  # `text` opens it
    COMMAND = auto()  # \frac, \binom, \sqrt or \substack
    TABLE = auto()  # "matrix" or "cases"; the one part holds the cells with their & and \\
    LAYOUT = auto()
    ERROR = auto()  # `text` is the cause


class Script(NamedTuple):
    sign: str  # "_" or "^"; a prime is a superscript
    atoms: list[TexAtom]


@dataclass(slots=True, eq=False)
class TexAtom:
    kind: AtomKind
    text: str
    start: int
    end: int  # past its scripts
    parts: tuple[list[TexAtom], ...] = ()
    scripts: tuple[Script, ...] = ()
    closing: str = ""  # of a delimited atom
    annotation: str = ""  # the source of the marks on a relation sign; of bars, whether they were marked as opening
    is_spaced: bool = False  # a thin space precedes it

    def get_script(self, sign: str) -> list[TexAtom]:
        """Return the atoms of the subscript or the superscript, as `sign` selects."""
        if not self.scripts:
            return []
        return [atom for script in self.scripts if script.sign == sign for atom in script.atoms]

    def is_sign(self, *texts: str) -> bool:
        return self.kind is AtomKind.SIGN and self.text in texts

    def is_delimited(self, *openings: str) -> bool:
        return self.kind is AtomKind.DELIMITED and self.text in openings

    def get_prose(self) -> str:
        """Return the normalized words of a prose atom, or an empty string."""
        return (
            self.text.lower().strip(" ,.") if self.kind in (AtomKind.WORD, AtomKind.TEXT) and not self.scripts else ""
        )


def split_atoms(atoms: Sequence[TexAtom], signs: Container[str]) -> list[list[TexAtom]]:
    """Split `atoms` at each top-level occurrence of one of `signs`."""
    rows: list[list[TexAtom]] = [[]]
    for atom in atoms:
        if atom.text in signs and atom.kind in (AtomKind.SIGN, AtomKind.LAYOUT):
            rows.append([])
        else:
            rows[-1].append(atom)
    return rows


def strip_layout(atoms: Sequence[TexAtom]) -> list[TexAtom]:
    return [atom for atom in atoms if atom.kind is not AtomKind.LAYOUT]


def to_latex(atoms: Sequence[TexAtom]) -> str:
    """Return the canonical LaTeX of `atoms`, which all equivalent spellings share."""
    return join_latex(
        [
            format_nucleus(atom) + _format_scripts(atom) if atom.scripts else format_nucleus(atom)
            for atom in strip_layout(atoms)
        ]
    )


def join_latex(fragments: Sequence[str]) -> str:
    """Concatenate `fragments`, with a space only between a command and a following letter."""
    text = ""
    for fragment in fragments:
        text += (
            f" {fragment}"
            if text and _COMMAND_CONTINUATION.match(fragment) and _COMMAND_AT_END.search(text[-24:])
            else fragment
        )
    return text


def format_nucleus(atom: TexAtom) -> str:
    """Return the canonical LaTeX of `atom` without its scripts."""
    match atom.kind:
        case AtomKind.WORD:
            return rf"\mathrm{{{atom.text}}}"
        case AtomKind.TEXT | AtomKind.ERROR:
            return rf"\text{{{' '.join(_LITERAL_TEXT.findall(atom.text))}}}"
        case AtomKind.SIGN if atom.text == MARKED_RELATION:
            return rf"\overset{{{to_latex(atom.parts[0])}}}{{{to_latex(atom.parts[1])}}}"
        case AtomKind.DELIMITED:
            return join_latex([atom.text, to_latex(atom.parts[0]), atom.closing])
        case AtomKind.COMMAND if atom.text == r"\sqrt" and len(atom.parts) == 2:
            return rf"\sqrt[{to_latex(atom.parts[1])}]{{{to_latex(atom.parts[0])}}}"
        case AtomKind.COMMAND:
            return atom.text + "".join(f"{{{to_latex(part)}}}" for part in atom.parts)
        case AtomKind.TABLE:
            rows = [" & ".join(map(to_latex, split_atoms(row, "&"))) for row in split_atoms(atom.parts[0], [r"\\"])]
            return rf"\begin{{{atom.text}}}" + r" \\ ".join(rows) + rf"\end{{{atom.text}}}"
    return atom.text


def format_script(sign: str, content: str) -> str:
    if sign == "^" and not content.strip("'"):
        return content
    return sign + (content if len(content) == 1 else f"{{{content}}}")


def _format_scripts(atom: TexAtom) -> str:
    return "".join(format_script(sign, to_latex(atom.get_script(sign))) for sign in "_^" if atom.get_script(sign))
