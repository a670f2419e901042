"""The first parsing stage: the syntax of a formula, independent of declarations."""

from derive.latex.syntax.atoms import RELATIONS, AtomKind, Script, TexAtom, split_atoms, to_latex
from derive.latex.syntax.parser import parse_atoms

__all__ = ["RELATIONS", "TexAtom", "AtomKind", "Script", "parse_atoms", "to_latex", "split_atoms"]
