"""The concrete elaborator, which dispatches sums, factors and primaries to the grammar rules."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from derive.latex.elaboration import inference
from derive.latex.elaboration.algebra import cases, delimiters, lists, products
from derive.latex.elaboration.algebra.scripts import apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.calculus import integrals
from derive.latex.elaboration.calculus.derivatives import elaborate_derivative_fraction, elaborate_derivative_operator
from derive.latex.elaboration.cursor import AtomCursor, build_parse_error, has_sign, strip_scripts
from derive.latex.elaboration.names import constants, resolution
from derive.latex.elaboration.placeholders import build_opaque_term, elaborate_opaque_operator
from derive.latex.elaboration.probability import events
from derive.latex.elaboration.scope import NameScope
from derive.latex.elaboration.series import ellipses, sums
from derive.latex.elaboration.values import combine_operands, require_value
from derive.latex.errors import AmbiguousNotationError, ParseError, check_nesting
from derive.latex.syntax import AtomKind, TexAtom
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import is_event

T = TypeVar("T")


class FormulaElaborator(Elaborator):
    def elaborate_term(self, atoms: Sequence[TexAtom], position: int, role: str = "value") -> t.Term:
        cursor, outer = AtomCursor(atoms, position), self.role
        self.role = role
        try:
            term = events.elaborate_set_expression(self, cursor)
        finally:
            self.role = outer
        if cursor.peek_atom():
            raise cursor.build_unexpected_error()
        return term

    def elaborate_sum(self, cursor: AtomCursor) -> t.Term:
        terms: list[t.Term | None] = []  # None represents an ellipsis
        starts: list[int] = []
        sign = cursor.take_sign("+", "-")
        while True:
            starts.append(atom.start if (atom := cursor.peek_atom()) else cursor.position)
            following = cursor.peek_atom(1)
            if terms and (not following or following.is_sign("+", "-")) and cursor.take_sign(r"\dots"):
                terms.append(None)
                if following and sign and following.text != sign.text:
                    raise ParseError(Message("ellipsis-sign-mismatch"), starts[-1])
            else:
                term = integrals.elaborate_evaluation_bar(self, cursor, terms)
                term = (
                    products.multiply_factors(self, products.elaborate_factors(self, cursor)) if term is None else term
                )
                terms.append(t.Neg(term) if sign and sign.text == "-" else term)
            if len(terms) > 1 and terms[-1] is not None and products.is_at_sum_ellipsis(cursor):
                continue
            if not (sign := cursor.take_sign("+", "-")):
                break
        summands = ellipses.expand_ellipses(self, t.Sum, terms, starts)
        if (
            len(summands) == 2
            and isinstance(summands[1], t.Neg)
            and is_event(summands[0])
            and is_event(summands[1].body)
        ):
            return t.SetDifference(summands[0], summands[1].body)
        if len(summands) == 1 and not isinstance(summands[0], t.Neg):
            return summands[0]
        for term, start in zip(summands, starts, strict=False):
            require_value(term.body if isinstance(term, t.Neg) else term, start)
        return combine_operands(t.Add, summands)

    def elaborate_factor(self, cursor: AtomCursor) -> t.Term:
        self.depth += 1
        try:
            check_nesting(self.depth)
            first = cursor.index
            term = self.elaborate_primary(cursor)
            while (mark := cursor.peek_atom()) and mark.is_sign("!"):
                cursor.take_atom()
                if cursor.take_sign("!"):
                    return build_opaque_term(
                        self, cursor.atoms[first : cursor.index], Message("unsupported-double-factorial")
                    )
                term = apply_scripts(self, t.Call("factorial", (require_value(term, mark.start),)), mark.scripts, mark)
            return term
        finally:
            self.depth -= 1

    def elaborate_primary(self, cursor: AtomCursor) -> t.Term:
        atom = cursor.take_atom()
        match atom.kind:
            case AtomKind.LETTER | AtomKind.WORD | AtomKind.TEXT:
                return resolution.elaborate_name(self, cursor, atom)
            case AtomKind.NUMBER:
                return constants.elaborate_number(self, cursor, atom)
            case AtomKind.DELIMITED:
                return delimiters.elaborate_delimited(self, cursor, atom)
            case AtomKind.TABLE:
                term = cases.elaborate_cases(self, atom) if atom.text == "cases" else lists.elaborate_matrix(self, atom)
            case AtomKind.COMMAND:
                if (
                    atom.text == r"\frac"
                    and (derivative := elaborate_derivative_fraction(self, cursor, atom)) is not None
                ):
                    return derivative
                term = self.elaborate_command(atom)
            case _:
                return self.elaborate_prefix(cursor, atom)
        return apply_scripts(self, term, atom.scripts, atom)

    def elaborate_command(self, atom: TexAtom) -> t.Term:
        if atom.text == r"\substack":
            raise build_parse_error(atom)
        if atom.text == r"\binom" and has_sign(atom.parts[1], ","):
            return build_opaque_term(self, [strip_scripts(atom)], Message("unsupported-multinomial"))
        parts = tuple([self.elaborate_operand(part, atom.start) for part in atom.parts])
        if atom.text == r"\frac":
            return t.Div(*parts)
        if atom.text == r"\binom":
            return t.Call("binomial", parts)
        return delimiters.build_root(parts, atom)

    def elaborate_prefix(self, cursor: AtomCursor, atom: TexAtom) -> t.Term:
        match atom.text if atom.kind is AtomKind.SIGN else "":
            case r"\sum" | r"\prod" | r"\bigcup" | r"\bigcap" | r"\cup" | r"\cap":
                return sums.elaborate_fold(self, cursor, atom)
            case r"\int":
                return integrals.elaborate_integral(self, cursor, atom)
            case r"\iint" | r"\iiint":
                return elaborate_opaque_operator(self, cursor, atom)
            case r"\nabla" | r"\partial":
                return elaborate_derivative_operator(self, cursor, atom)
            case r"\neg" if not atom.scripts:
                return t.Complement(events.require_event(self.elaborate_factor(cursor), atom.start))
            case r"\infty" if not atom.scripts:
                return t.INFINITY
            case r"\emptyset":
                return apply_scripts(self, t.Union(()), atom.scripts, atom)
        raise build_parse_error(atom)


def run_elaborator(scope: NameScope, atoms: Sequence[TexAtom], elaborate: Callable[[Elaborator], T]) -> T:
    """Return the result of `elaborate`, rerunning it whenever undeclared names are newly declared as sizes."""
    while True:
        elaborator = FormulaElaborator(scope, atoms)
        try:
            if scope.infer:
                inference.declare_ellipsis_families(elaborator)
            result = elaborate(elaborator)
        except ParseError as error:
            if not _declare_sizes(elaborator):
                raise _find_undeclared_error(elaborator) or error from None
            continue
        if _declare_sizes(elaborator):
            continue
        if undeclared := _find_undeclared_error(elaborator):
            raise undeclared
        for index_atom in elaborator.paired_indices:
            if index_atom.text in elaborator.free_ranges:
                raise AmbiguousNotationError(Message("ambiguous-paired-index", index=index_atom.text), index_atom.start)
        return result


def _declare_sizes(elaborator: Elaborator) -> bool:
    """Declare the undeclared sizes and return whether any is new. Each is declared once, so reruns terminate."""
    sizes = [
        t.Symbol(name, t.Kind.COUNT)
        for name in dict.fromkeys(elaborator.size_names)
        if name not in elaborator.free_ranges
    ]
    new = [size for size in sizes if size not in elaborator.scope.names]
    for size in new:
        elaborator.scope.declare_name(size)
    return bool(new)


def _find_undeclared_error(elaborator: Elaborator) -> ParseError | None:
    return next((error for name, error in elaborator.unresolved.items() if name not in elaborator.free_ranges), None)
