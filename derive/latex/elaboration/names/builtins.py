"""Built-in names: constants, functions of scalars and of matrices, and their arguments."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from itertools import pairwise

from derive.latex.elaboration.algebra import lists, products
from derive.latex.elaboration.algebra.scripts import apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.calculus import derivatives
from derive.latex.elaboration.cursor import AtomCursor, get_superscripts, has_sign, starts_factor
from derive.latex.elaboration.names import constants, indices
from derive.latex.elaboration.names.applications import get_bracket_content, has_separators
from derive.latex.elaboration.names.vocabulary import (
    EXPECTATIONS,
    LIMITS,
    MATRIX_FUNCTIONS,
    PROBABILITIES,
    SCALAR_FUNCTIONS,
    TRIGONOMETRIC,
    is_operator,
)
from derive.latex.elaboration.patterns import to_plain_text
from derive.latex.elaboration.placeholders import elaborate_opaque_operator
from derive.latex.elaboration.probability import moments
from derive.latex.elaboration.series import sums
from derive.latex.elaboration.values import classify_shape, require_value
from derive.latex.errors import AmbiguousNotationError, check_nesting
from derive.latex.syntax import AtomKind, TexAtom, split_atoms
from derive.messages import Message
from derive.terms import tree as t


def elaborate_unambiguous_builtin(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    """Elaborate a built-in that takes precedence over inferred names, or return None."""
    text, word = atom.text, atom.text.lower() if atom.kind is AtomKind.WORD else ""
    bracket = cursor.peek_bracket()
    if (term := moments.elaborate_moment(elaborator, cursor, atom)) is not None:
        return term
    if (word in SCALAR_FUNCTIONS or word in MATRIX_FUNCTIONS) and not (bracket and has_separators(bracket)):
        return _elaborate_function(elaborator, cursor, atom, word)
    if word in LIMITS or (word in ("max", "min") and (atom.scripts or not bracket)):
        return elaborate_opaque_operator(elaborator, cursor, atom)
    if text in (r"\Sigma", r"\Pi") and has_sign(atom.get_script("_"), "=") and atom.get_script("^"):
        return sums.elaborate_fold(elaborator, cursor, replace(atom, text=r"\sum" if text == r"\Sigma" else r"\prod"))
    if bracket and (term := _elaborate_variadic(elaborator, bracket, atom, word or text)) is not None:
        return apply_scripts(elaborator, term, cursor.take_atom().scripts, bracket)
    if text == r"\Gamma" and bracket and not (atom.scripts or has_sign(bracket.parts[0], ",")):
        return _elaborate_function(elaborator, cursor, atom, "gamma")
    if text == "d" and (term := derivatives.elaborate_slash_derivative(elaborator, cursor, atom)) is not None:
        return term
    return constants.elaborate_constant(elaborator, cursor, atom, is_unambiguous=not elaborator.scope.infer)


def elaborate_fallback_builtin(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    """Elaborate a built-in that declared and inferred names take precedence over, or return None."""
    if atom.text == r"\delta" and (term := moments.elaborate_kronecker_delta(elaborator, atom)) is not None:
        return term
    if atom.text == r"\Omega" and not atom.get_script("_"):
        return apply_scripts(elaborator, t.Intersection(()), atom.scripts, atom)
    if atom.text in PROBABILITIES and cursor.peek_bracket():
        return moments.elaborate_probability(elaborator, cursor, atom)
    if atom.text in EXPECTATIONS and starts_factor(cursor.peek_atom()):
        return moments.elaborate_unbracketed_moment(elaborator, cursor, atom)
    if atom.text in ("e", r"\mathbf{e}") and atom.get_script("_") and not elaborator.scope.infer:
        return constants.elaborate_unit_vector(elaborator, atom)
    return constants.elaborate_constant(elaborator, cursor, atom, is_unambiguous=True)


def _elaborate_variadic(elaborator: Elaborator, bracket: TexAtom, atom: TexAtom, name: str) -> t.Term | None:
    fragments = split_atoms(get_bracket_content(bracket), [","])
    if name in ("row", "col") and atom.get_script("_") and len(fragments) == 1 and not atom.get_script("^"):
        matrix = elaborator.elaborate_value(fragments[0], bracket.start)
        return indices.elaborate_row_or_column(elaborator, matrix, atom.get_script("_"), is_row=name == "row")
    is_beta = name in ("B", "b", "beta") and atom.text != "b" and len(fragments) == 2
    if atom.scripts or not (is_beta or name == "diag" or (name in ("max", "min") and len(fragments) > 1)):
        return None
    if name == "diag" and has_sign(bracket.parts[0], r"\dots") and not elaborator.scope.infer:
        return t.Diagonal(lists.elaborate_vector(elaborator, fragments, bracket.start, is_row=False))
    if has_sign(bracket.parts[0], r"\dots", ";", "|"):
        return None
    arguments = tuple(elaborator.elaborate_value(fragment, bracket.start) for fragment in fragments)
    if is_beta:
        return t.Call("beta", arguments)
    if name != "diag":
        check_nesting(elaborator.depth + len(arguments))
        return reduce(lambda left, right: t.Call(name, (left, right)), arguments)
    if len(arguments) > 1 and all(classify_shape(argument) == "scalar" for argument in arguments):
        return t.Diagonal(t.Blocks(tuple((argument,) for argument in arguments)))
    if len(arguments) > 1 or classify_shape(arguments[0]) not in ("column", "scalar"):
        raise AmbiguousNotationError(Message("unsupported-diag-argument"), atom.start)
    return t.Diagonal(arguments[0])


def _elaborate_function(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom, word: str) -> t.Term:
    subscript, superscripts = atom.get_script("_"), get_superscripts(atom)
    if (subscript and word != "log") or (superscripts and not to_plain_text(atom.get_script("^")).isdigit()):
        raise AmbiguousNotationError(Message("unsupported-script", operator=atom.text), atom.start)
    bracket = cursor.peek_bracket()
    if bracket:
        _check_power_scope(bracket, word)
        argument = elaborator.elaborate_value(get_bracket_content(cursor.take_atom()), bracket.start)
    else:
        argument = _elaborate_unbracketed_argument(elaborator, cursor, atom, word in MATRIX_FUNCTIONS)
    if word in SCALAR_FUNCTIONS and classify_shape(argument) != "scalar" and not elaborator.scope.infer:
        raise AmbiguousNotationError(Message("nonscalar-argument", function=atom.text), atom.start)
    term = (SCALAR_FUNCTIONS.get(word) or MATRIX_FUNCTIONS[word])(argument)
    if subscript and to_plain_text(subscript) != "e":
        term = t.Div(term, t.Call("log", (elaborator.elaborate_value(subscript, atom.start),)))
    return apply_scripts(elaborator, term, [*superscripts, *(bracket.scripts if bracket else ())], atom)


def _check_power_scope(bracket: TexAtom, word: str) -> None:
    r"""Reject \log(1-p)^n and tr(X^T X)^{-1}, whose power may apply to the argument. \log(x)^2 is unambiguous."""
    power = to_plain_text(bracket.get_script("^"))
    is_compound = len(bracket.parts[0]) != 1 or bracket.parts[0][0].kind is AtomKind.COMMAND
    is_function_of_sum = (word == "exp" or word in TRIGONOMETRIC) and has_sign(bracket.parts[0][1:], "+", "-")
    if (
        power
        and is_compound
        and (word in ("log", "ln") or is_function_of_sum or (word in ("tr", "trace") and power == "-1"))
    ):
        raise AmbiguousNotationError(
            Message("ambiguous-function-power", function=word), bracket.get_script("^")[0].start
        )


def _elaborate_unbracketed_argument(
    elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom, is_matrix_function: bool
) -> t.Term:
    r"""Consume all the factors of an argument, as in \log 2\pi x. Reject an ambiguous extent, as in \log x (1 - y)."""

    def should_stop(lookahead: int) -> bool:
        operator = cursor.peek_atom()
        return is_operator(elaborator, cursor, lookahead) or (
            bool(lookahead) and not (operator and operator.is_sign(*products.SLASHES))
        )

    cursor.operand_depth += 1
    factors = products.elaborate_factors(elaborator, cursor, should_stop)
    cursor.operand_depth -= 1
    for previous, (operator, first, term) in pairwise(factors):
        is_simple = previous.atom.kind in (AtomKind.NUMBER, AtomKind.LETTER) and first.kind is AtomKind.LETTER
        if is_matrix_function and not (operator or first.is_spaced):
            continue
        if (
            operator
            or first.is_spaced
            or not is_simple
            or isinstance(term, t.Apply)
            or isinstance(previous.term, t.Apply)
        ):
            raise AmbiguousNotationError(Message("ambiguous-argument-extent", operator=atom.text), first.start)
    return require_value(products.multiply_factors(elaborator, factors), atom.start)
