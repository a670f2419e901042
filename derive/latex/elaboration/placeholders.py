"""Placeholders for unsupported notation in inference mode, which let the surrounding algebra be checked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derive.latex.elaboration.algebra.scripts import apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import (
    AtomCursor,
    build_parse_error,
    get_index_name,
    get_superscripts,
    starts_factor,
    strip_scripts,
    walk_rows,
)
from derive.latex.elaboration.names.indices import lookup_name
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, Script, TexAtom, to_latex
from derive.messages import NO_MESSAGE, Message
from derive.terms import tree as t


def record_placeholder(elaborator: Elaborator, description: str, atom: TexAtom, cause: Message = NO_MESSAGE) -> None:
    """Record a placeholder, or raise `cause` outside inference mode."""
    if elaborator.scope.infer is None:
        raise AmbiguousNotationError(cause or Message("unsupported-notation", notation=description), atom.start)
    elaborator.placeholders.append(description)


def build_opaque_term(elaborator: Elaborator, atoms: Sequence[TexAtom], cause: Message = NO_MESSAGE) -> t.Term:
    """Return an uninterpreted function of the names in `atoms`. Its name is `atoms` with #1, #2, ... for them."""
    record_placeholder(elaborator, to_latex(atoms), atoms[0], cause)
    for atom in (atom for row in walk_rows(atoms) for atom in row if atom.kind is AtomKind.ERROR):
        raise build_parse_error(atom)
    arguments: dict[t.Term, int] = {}

    def abstract_row(row: Sequence[TexAtom]) -> list[TexAtom]:
        return [abstract_atom(atom, row[index + 1 : index + 2]) for index, atom in enumerate(row)]

    def abstract_atom(atom: TexAtom, following: Sequence[TexAtom]) -> TexAtom:
        primed = [symbol for _, symbol in elaborator.bound if atom.scripts and symbol.name == get_index_name(atom)]
        term = primed[0] if primed else _try_elaborate_name(elaborator, atom, following)
        scripts = () if primed else atom.scripts if term is None else get_superscripts(atom)
        atom = replace(atom, scripts=tuple(Script(script.sign, abstract_row(script.atoms)) for script in scripts))
        if term is None:
            return atom if atom.kind is AtomKind.LETTER else replace(atom, parts=tuple(map(abstract_row, atom.parts)))
        return replace(atom, kind=AtomKind.SIGN, text=f"{{#{arguments.setdefault(term, len(arguments) + 1)}}}")

    name = to_latex(abstract_row(atoms))
    return t.Apply(t.Symbol(name, t.Kind.FUNCTION), tuple(arguments)) if arguments else t.Symbol(name)


def _try_elaborate_name(elaborator: Elaborator, atom: TexAtom, following: Sequence[TexAtom]) -> t.Term | None:
    if atom.kind is not AtomKind.LETTER or atom.text in ("e", "d", r"\pi"):
        return None
    if following and following[0].kind is AtomKind.DELIMITED and lookup_name(elaborator, atom) is None:
        return None
    try:
        term = elaborator.elaborate_value([strip_scripts(atom, "_")], atom.start)
    except ParseError:
        return None
    return term if isinstance(term, t.Symbol | t.Definition | t.Member | t.Entry) else None


def elaborate_opaque_operator(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    """Return a placeholder for an operator such as lim or max, with all the factors that follow it."""
    atoms = [atom]
    while (following := cursor.peek_atom()) and (starts_factor(following) or following.is_sign(r"\cdot", "/", "!")):
        atoms.append(cursor.take_atom())
    if elaborator.scope.infer and len(atoms) == 1:
        raise cursor.build_unexpected_error()
    return build_opaque_term(elaborator, atoms, Message("unexpected-token", token=atom.text))


def build_opaque_application(elaborator: Elaborator, atom: TexAtom, bracket: TexAtom, error: ParseError) -> t.Term:
    """Return a placeholder for `atom` applied to `bracket`, whose elaboration raised `error`, or re-raise it."""
    if elaborator.scope.infer is None:
        raise error
    term = build_opaque_term(elaborator, [atom, strip_scripts(bracket)])
    return apply_scripts(elaborator, term, bracket.scripts, bracket)
