"""Numbers, pi, e, identity matrices, unit vectors, and matrices of ones or zeros."""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

from derive.latex.elaboration.algebra.scripts import TRANSPOSES, apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import AtomCursor, find_letters, get_superscripts, has_sign, strip_scripts
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.patterns import split_subscript, to_plain_text
from derive.latex.elaboration.probability import moments
from derive.latex.elaboration.series import ranges
from derive.latex.elaboration.values import has_valid_shapes
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, TexAtom, split_atoms
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import infer_shape
from derive.terms.substitution import substitute

N = TypeVar("N", bound=Node)

_IDENTITIES = ("I", r"\mathbf{I}", r"\mathbb{I}", r"\vec{I}", "Id")
_UNSIZED = t.Symbol("the size of a column of ones", t.Kind.COUNT)


def elaborate_number(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    """Elaborate a number literal, an indicator such as 1{A}, or a sized constant such as 1_n or 0_n."""
    is_separate = not atom.scripts and (bracket := cursor.peek_bracket("(")) and bracket.is_spaced  # 1 \; (x > 0)
    term = moments.elaborate_indicator(elaborator, cursor, atom) if atom.text == "1" and not is_separate else None
    if term is not None:
        return term
    if atom.text in ("0", "1") and (subscript := atom.get_script("_")):
        term = _elaborate_ones(elaborator, subscript) if atom.text == "1" else t.ZERO
        if atom.text == "0" and not elaborator.scope.infer:
            term = t.Symbol(f"0 at {atom.start}", shape=infer_shape(_elaborate_ones(elaborator, subscript)))
            elaborator.sized_zeros.append((term, atom))
        return apply_scripts(elaborator, term, get_superscripts(atom), atom)
    integer_part, _, decimals = atom.text.partition(".")
    exact = Fraction(int(integer_part + decimals), 10 ** len(decimals)) if decimals else int(integer_part)
    term = t.Number(int(exact) if exact.denominator == 1 else exact, len(decimals))
    if not atom.scripts and cursor.take_sign(r"\%"):
        return t.Div(term, t.Number(100))
    _check_not_float(elaborator, cursor, atom)
    return apply_scripts(elaborator, term, atom.scripts, atom)


def _check_not_float(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> None:
    letter, sign, digits = cursor.peek_atom(), cursor.peek_atom(1), cursor.peek_atom(2)
    if letter and sign and digits and letter.text == "e" and sign.is_sign("-", "+") and digits.kind is AtomKind.NUMBER:
        if digits.start == atom.end + 2 and indices.lookup_name(elaborator, letter) is None:
            raise AmbiguousNotationError(Message("ambiguous-scientific-notation"), atom.start)


def elaborate_constant(
    elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom, is_unambiguous: bool
) -> t.Term | None:
    """Elaborate a constant, or return None. Unless `is_unambiguous`, one that is applied like a function is skipped."""
    text, subscript, superscripts = atom.text, atom.get_script("_"), get_superscripts(atom)
    term: t.Term
    if text in (r"\pi", r"\mathrm{\pi}") and not subscript and (is_unambiguous or not _is_applied(cursor)):
        term = t.PI
    elif text == "e" and not subscript:
        if (
            superscripts
            and to_plain_text(superscripts[0].atoms) in TRANSPOSES
            and indices.lookup_name(elaborator, superscripts[0].atoms[0]) is None
        ):
            return None
        term = t.EULER
    elif text in _IDENTITIES and (is_unambiguous or not cursor.peek_bracket("(")):
        sizes, bracket = _split_sizes(subscript), cursor.peek_bracket()
        if len({to_plain_text(size) for size in sizes}) > 1 or (bracket and has_sign(bracket.parts[0], ",", ";")):
            return None
        term = t.Identity(ranges.elaborate_size(elaborator, sizes[0], atom.start) if subscript else None)
    elif text == r"\mathbf{1}" or (text == r"\iota" and subscript):
        elaborator.unsized_ones += [] if subscript else [atom]
        term = _elaborate_ones(elaborator, subscript) if subscript else t.Ones(_UNSIZED)
    else:
        return None
    return apply_scripts(elaborator, term, superscripts, atom)


def _is_applied(cursor: AtomCursor) -> bool:
    r"""Return whether the previous atom is applied like a function, as in \pi(x) but not 2\pi(a + b)."""
    bracket = cursor.peek_bracket("(")
    if bracket is None:
        return False
    return cursor.index == 1 or len(bracket.parts[0]) == 1 or has_sign(bracket.parts[0], "|", ",")


def elaborate_unit_vector(elaborator: Elaborator, atom: TexAtom) -> t.Term | None:
    size = _infer_unit_vector_size(elaborator, atom.text)
    if size is None:
        return None
    column = indices.elaborate_row_or_column(elaborator, t.Identity(size), atom.get_script("_"), is_row=False)
    return apply_scripts(elaborator, column, get_superscripts(atom), atom)


@lru_cache(maxsize=2)
def _infer_unit_vector_size(elaborator: Elaborator, letter: str) -> t.Term | None:
    """Return the size of e_i if the formula transposes it and all its matrices have one size, and otherwise None."""
    letters = find_letters(elaborator.formula)
    declarations = {indices.lookup_name(elaborator, strip_scripts(atom)) for atom in letters}
    symbols = [symbol for name in declarations if name is not None for symbol in name.free_symbols()]
    sizes = {size for symbol in symbols for size in symbol.shape or ()} - {t.ONE}
    is_transposed = any(atom.text == letter and to_plain_text(atom.get_script("^")) in TRANSPOSES for atom in letters)
    return sizes.pop() if is_transposed and len(sizes) == 1 else None


def _split_sizes(subscript: list[TexAtom]) -> list[list[TexAtom]]:
    """Return the sizes in the `subscript` of I, 1 or 0."""
    letters = all(atom.kind is AtomKind.LETTER for atom in subscript) and split_subscript(subscript, 2)
    return letters or split_atoms(subscript, [r"\times", ","])


def _elaborate_ones(elaborator: Elaborator, subscript: list[TexAtom]) -> t.Term:
    sizes = [t.Ones(ranges.elaborate_size(elaborator, size, subscript[0].start)) for size in _split_sizes(subscript)]
    if len(sizes) > 2:
        raise ParseError(Message("too-many-dimensions", count=len(sizes)), subscript[0].start)
    return sizes[0] if len(sizes) == 1 else sizes[0] * sizes[1].T


def _resolve_sized_zeros(elaborator: Elaborator, tree: N) -> N:
    """Replace the placeholders of sized zeros by 0. With one size, as in 0_n, a column, a row or a square may fit."""
    resolved = substitute(tree, {placeholder: t.ZERO for placeholder, _ in elaborator.sized_zeros})
    for placeholder, atom in elaborator.sized_zeros:
        rows, _ = shape = infer_shape(placeholder)
        shapes = [shape] if len(_split_sizes(atom.get_script("_"))) > 1 else [shape, (t.ONE, rows), (rows, rows)]
        others = substitute(tree, {other: t.ZERO for other, _ in elaborator.sized_zeros if other != placeholder})
        variants = (substitute(others, {placeholder: t.Symbol(placeholder.name, shape=shape)}) for shape in shapes)
        if has_valid_shapes(resolved) and not any(map(has_valid_shapes, variants)):
            raise AmbiguousNotationError(Message("zero-shape-mismatch"), atom.start)
    return resolved


def infer_ones_size(elaborator: Elaborator, tree: N) -> N:
    """Return `tree` with its unsized columns of ones given the only declared size that makes its shapes valid."""
    tree = _resolve_sized_zeros(elaborator, tree) if elaborator.sized_zeros else tree
    if not elaborator.unsized_ones or _UNSIZED not in tree.free_symbols():
        return tree
    symbols = [name for name in (*tree.free_symbols(), *elaborator.scope.names) if isinstance(name, t.Symbol)]
    sizes = [size for symbol in symbols for size in (*(symbol.shape or ()), *(span.high for span in symbol.ranges))]
    trees = dict.fromkeys(substitute(tree, {_UNSIZED: size}) for size in sizes if size != t.ONE)
    candidates = list(filter(has_valid_shapes, trees))
    if len(candidates) != 1:
        raise AmbiguousNotationError(Message("unknown-ones-size"), elaborator.unsized_ones[0].start)
    return candidates[0]
