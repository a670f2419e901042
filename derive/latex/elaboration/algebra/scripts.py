"""Subscripts and superscripts on a term: powers, transposes, complements and entries."""

from __future__ import annotations

import re
from collections.abc import Sequence

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import get_superscripts
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.patterns import split_subscript, to_plain_text
from derive.latex.elaboration.values import (
    classify_shape,
    contains_matrix,
    is_integer_name,
    require_value,
    walk_explicit_terms,
)
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, Script, TexAtom, to_latex
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import is_event

TRANSPOSES = frozenset(("T", r"\top", r"\mathbf{T}", r"\mathcal{T}", "'"))
_DERIVATIVE_ORDER = re.compile(r"\((?:[0-9]+|[i-nr])\)")
_MINUS_ONE = t.Neg(t.ONE)


def apply_scripts(elaborator: Elaborator, term: t.Term, scripts: Sequence[Script], atom: TexAtom) -> t.Term:
    """Apply `scripts` to `term`, subscript first, so that (A B)_{ij}^2 is the square of an entry."""
    if not scripts:
        return term
    script_atom = TexAtom(AtomKind.SIGN, "", atom.start, atom.end, scripts=tuple(scripts))
    superscripts = get_superscripts(script_atom)
    subscript = script_atom.get_script("_")
    if to_plain_text(subscript) == "+" and classify_shape(term) == "scalar":
        term = build_positive_part(require_value(term, atom.start))
    elif subscript:
        fragments = split_subscript(subscript, 1 if classify_shape(term) in ("column", "row") else 2)
        if fragments is None or classify_shape(term) == "scalar":
            raise AmbiguousNotationError(
                Message("unsupported-subscript", subscript=to_latex(subscript)), subscript[0].start
            )
        term = indices.elaborate_entry(elaborator, term, fragments)
    if (
        superscripts
        and isinstance(term, t.Entry)
        and len(term.indices) == 2
        and (subscript or atom.kind is AtomKind.LETTER)
    ):
        mark = superscripts[0].atoms
        if to_plain_text(mark) in ("-1", *TRANSPOSES) and indices.lookup_name(elaborator, mark[0]) is None:
            raise AmbiguousNotationError(
                Message("ambiguous-entry-superscript", superscript=to_plain_text(mark)), mark[0].start
            )
    for script in superscripts:
        if atom.kind is AtomKind.DELIMITED and _may_be_derivative_order(term, script.atoms):
            raise AmbiguousNotationError(Message("ambiguous-derivative-order"), atom.start)
        is_primed = atom.kind is AtomKind.DELIMITED and to_plain_text(script.atoms) == "'" and not is_event(term)
        derivative = _resolve_prime(elaborator, term, atom) if is_primed else None
        term = _apply_superscript(elaborator, term, script.atoms, atom.end) if derivative is None else derivative
    return term


def _may_be_derivative_order(term: t.Term, superscript: list[TexAtom]) -> bool:
    """Return whether `superscript` is like the (n) of (e^x)^{(n)}."""
    return bool(_DERIVATIVE_ORDER.fullmatch(to_plain_text(superscript))) and not all(
        map(is_integer_name, term.free_symbols())
    )


def build_positive_part(term: t.Term) -> t.Term:
    return t.Call("max", (term, t.ZERO))


def _resolve_prime(elaborator: Elaborator, term: t.Term, bracket: TexAtom) -> t.Term | None:
    """Return the derivative of `term` with respect to its only real variable, or None if the prime is a transpose.

    In inference mode, a prime on a linear term such as (X b)' is a transpose.
    """
    parts = list(walk_explicit_terms(term))
    if contains_matrix(term) or any(isinstance(part, t.Transpose) for part in parts):
        return None
    nonlinear_parts = [part for part in parts if isinstance(part, t.Apply | t.Call | t.Pow | t.Div)]
    if elaborator.scope.infer and all(
        isinstance(part, t.Pow) and part.exponent == _MINUS_ONE for part in nonlinear_parts
    ):
        return None
    variables = [
        symbol for symbol in term.free_symbols() if symbol.kind is not t.Kind.FUNCTION and not is_integer_name(symbol)
    ]
    if len(variables) == 1 and not (variables[0].ranges or variables[0].random):
        return t.Derivative(term, variables[0], "d")
    if any(isinstance(part, t.Apply | t.Call) for part in nonlinear_parts):
        raise AmbiguousNotationError(Message("ambiguous-prime-variable"), bracket.start)
    return None


def _apply_superscript(elaborator: Elaborator, term: t.Term, superscript: list[TexAtom], position: int) -> t.Term:
    text, position = to_plain_text(superscript), superscript[0].start if superscript else position
    if is_event(term):
        if text not in ("c", "C", r"\complement", "'"):
            raise ParseError(Message("invalid-event-superscript", superscript=text), position)
        return t.Complement(term)
    require_value(term, position)
    if text in TRANSPOSES or text == "t":
        if _is_transpose(elaborator, term, superscript[0]):
            return t.Transpose(term)
    elif (
        text[:1] == "-"
        and text[1:] in TRANSPOSES
        and _is_transpose(elaborator, term, superscript[1])
        or text[:2] == "-1"
        and text[2:] in TRANSPOSES
        and classify_shape(term) == "square"
    ):
        return t.Transpose(t.Pow(term, _MINUS_ONE))
    elif text in ("+", r"\dagger") and classify_shape(term) != "scalar":
        return t.PseudoInverse(term)
    elif text == "+" and not elaborator.scope.infer:
        if contains_matrix(term):
            raise AmbiguousNotationError(Message("ambiguous-plus-superscript", term=term), position)
        return build_positive_part(term)
    return t.Pow(term, elaborator.elaborate_operand(superscript, position))


def _is_transpose(elaborator: Elaborator, term: t.Term, mark: TexAtom) -> bool:
    if (
        mark.is_sign("'")
        and not elaborator.scope.infer
        and not contains_matrix(term)
        and classify_shape(term) == "scalar"
    ):
        raise AmbiguousNotationError(Message("ambiguous-scalar-prime"), mark.start)
    if mark.text not in ("T", "t") or mark.kind is not AtomKind.LETTER:
        return True
    declared = indices.lookup_name(elaborator, mark)
    shape_class = classify_shape(term)
    if declared is None:
        # A parameter or an inferred symbol may yet turn out to be a vector.
        symbols = [symbol for symbol in term.free_symbols() if not is_integer_name(symbol)]
        may_be_matrix = contains_matrix(term) or not all(map(elaborator.scope.is_declared, symbols))
        return shape_class != "scalar" or (mark.text == "T" and may_be_matrix)
    if isinstance(declared, t.Symbol) and (declared.shape or declared.kind is t.Kind.FUNCTION):
        return True
    if shape_class == "square" and is_integer_name(declared):
        if mark.text == "t":
            return False
        raise AmbiguousNotationError(Message("ambiguous-transpose"), mark.start)
    if shape_class == "scalar" and mark.text == "T" and contains_matrix(term) and not isinstance(term, t.Entry):
        raise AmbiguousNotationError(Message("ambiguous-transpose"), mark.start)
    return shape_class != "scalar"
