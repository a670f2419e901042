"""Delimited terms: brackets, norms, inner products and roots."""

from __future__ import annotations

from derive.latex.elaboration.algebra import lists
from derive.latex.elaboration.algebra.scripts import apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.calculus import integrals
from derive.latex.elaboration.cursor import AtomCursor, get_superscripts, strip_scripts
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.names.applications import get_bracket_content
from derive.latex.elaboration.patterns import to_plain_text
from derive.latex.elaboration.placeholders import build_opaque_term
from derive.latex.elaboration.probability import events, moments
from derive.latex.elaboration.values import classify_shape, contains_matrix, has_valid_shapes
from derive.latex.errors import AmbiguousNotationError
from derive.latex.syntax import TexAtom, split_atoms
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import infer_shape
from derive.terms.substitution import make_fresh_symbol


def elaborate_delimited(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    content = get_bracket_content(atom)
    if atom.text == "." or (atom.text in ("[", "(") and integrals.is_increment(elaborator, atom)):
        return integrals.elaborate_increment(elaborator, content, atom)
    fragments = split_atoms(content, [","])
    if atom.text in ("|", r"\|"):
        term = _build_norm(elaborator, elaborator.elaborate_value(content, atom.start), atom)
        if isinstance(term, t.Call) and term.name == "sqrt" and to_plain_text(atom.get_script("^")) == "2":
            return term.arguments[0]  # the quadratic form is meant, whatever its sign
        return apply_scripts(elaborator, term, get_superscripts(atom), atom)
    if atom.text == r"\langle":
        if len(fragments) != 2:
            return moments.elaborate_angle_mean(elaborator, atom)
        left, right = (elaborator.elaborate_value(fragment, atom.start) for fragment in fragments)
        if (product := _build_inner_product(elaborator, left, right, atom)) is None:
            raise AmbiguousNotationError(
                Message("unsupported-inner-product", subscript=to_plain_text(atom.get_script("_"))), atom.start
            )
        return apply_scripts(elaborator, product, get_superscripts(atom), atom)
    if atom.text not in ("(", "[", r"\{"):
        term = build_opaque_term(elaborator, [strip_scripts(atom)], Message("unsupported-rounding"))
    elif len(fragments) > 1 and events.is_event_syntax(elaborator, fragments[0]):
        term = events.elaborate_event(elaborator, content, atom.start)
    elif len(fragments) > 1:
        term = lists.elaborate_row_list(elaborator, fragments, atom)
    elif elaborator.role == "event":
        term = events.elaborate_event_or_value(elaborator, content, atom.start)
    else:
        term = elaborator.elaborate_term(content, atom.start, elaborator.role)
        if atom.text == "[":
            term = _resolve_row_or_product(term, content)
    return apply_scripts(elaborator, term, atom.scripts, atom)


def _resolve_row_or_product(term: t.Term, content: list[TexAtom]) -> t.Term:
    r"""Return [A \; B] as a row of blocks if its shapes do not permit a product, and otherwise `term`."""
    if not (
        isinstance(term, t.Mul) and len(term.factors) == len(content) and all(atom.is_spaced for atom in content[1:])
    ):
        return term
    if classify_shape(term.factors[-1]) == "scalar" or classify_shape(term.factors[0]) == "row":
        return term
    if has_valid_shapes(term) or not has_valid_shapes(row := t.Blocks((term.factors,))):
        raise AmbiguousNotationError(Message("ambiguous-block-row"), content[1].start)
    return row


def _is_euclidean(elaborator: Elaborator, atom: TexAtom, shape_class: str) -> bool:
    """Return whether the subscript of the norm or inner product `atom` selects the Euclidean or Frobenius one."""
    subscript = atom.get_script("_")
    if shape_class in ("square", "oblong"):
        return to_plain_text(subscript) in ("", "F", "Fro", "Frob", r"\mathcal{F}")
    is_frobenius = to_plain_text(subscript) == "F" and indices.lookup_name(elaborator, subscript[0]) is None
    return is_frobenius or to_plain_text(subscript) in ("", "2", r"\ell_2", r"\ell^2")


def _build_inner_product(elaborator: Elaborator, left: t.Term, right: t.Term, atom: TexAtom) -> t.Term | None:
    """Return the inner product that the subscript of `atom` selects, or None. A square matrix there is a weight."""
    shape_class, subscript = classify_shape(left), atom.get_script("_")
    if _is_euclidean(elaborator, atom, shape_class):
        product = t.Mul((t.Transpose(left), right))
        return t.Trace(product) if shape_class in ("square", "oblong", "row") else product
    declaration = indices.lookup_name(elaborator, subscript[0]) if shape_class == "column" else None
    if (
        declaration is not None
        and contains_matrix(declaration)
        and classify_shape(weight := elaborator.elaborate_value(subscript, atom.start)) == "square"
    ):
        return t.Mul((t.Transpose(left), weight, right))
    return None


def _build_norm(elaborator: Elaborator, body: t.Term, atom: TexAtom) -> t.Term:
    shape_class, norm_label = classify_shape(body), to_plain_text(atom.get_script("_"))
    is_matrix = shape_class in ("square", "oblong")
    if atom.text == "|" and not norm_label and (shape_class == "scalar" or is_matrix):
        return t.Det(body) if is_matrix else t.Call("abs", (body,))
    if _is_euclidean(elaborator, atom, shape_class) and (norm_label or not is_matrix):
        return t.Norm(body)
    if norm_label and (square := _build_inner_product(elaborator, body, body, atom)) is not None:
        return t.Call("sqrt", (square,))
    if norm_label in ("1", r"\ell_1", r"\ell^1") and shape_class == "column":
        index = make_fresh_symbol(t.Symbol("i", t.Kind.INTEGER), body.free_symbols())
        return t.Sum(t.Call("abs", (t.Entry(body, (index,)),)), t.Range(index, t.ONE, infer_shape(body)[0]))
    return build_opaque_term(
        elaborator,
        [strip_scripts(atom, "_")],
        Message("unsupported-matrix-norm") if is_matrix else Message("unsupported-norm", subscript=norm_label),
    )


def build_root(parts: tuple[t.Term, ...], atom: TexAtom) -> t.Term:
    if classify_shape(parts[0]) != "scalar":
        raise AmbiguousNotationError(Message("nonscalar-argument", function=atom.text), atom.start)
    if len(parts) == 1 or parts[1] == t.TWO:
        return t.Call("sqrt", parts[:1])
    body, degree = parts
    is_positive = isinstance(body, t.Number) or (isinstance(body, t.Symbol) and body.kind is t.Kind.POSITIVE)
    if isinstance(degree, t.Number) and degree.value % 2 == 1 and not is_positive:  # the cube root of -8 is -2
        return t.Mul((t.Call("sign", (body,)), t.Pow(t.Call("abs", (body,)), t.Div(t.ONE, degree))))
    return t.Pow(body, t.Div(t.ONE, degree))
