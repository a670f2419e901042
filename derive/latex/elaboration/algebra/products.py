"""Products of factors, and the extent of an unbracketed operand among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import AtomCursor, starts_factor
from derive.latex.elaboration.series import ellipses
from derive.latex.elaboration.values import classify_shape, combine_operands, require_value
from derive.latex.errors import AmbiguousNotationError, ParseError, check_nesting
from derive.latex.syntax import AtomKind, TexAtom
from derive.limits import MAX_NESTING_DEPTH
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import is_event

SLASHES = ("/", r"\div")
_PRODUCT_OPERATORS = (r"\cdot", r"\times", "*", *SLASHES)


class ParsedFactor(NamedTuple):
    operator: str  # the preceding operator, or ""
    atom: TexAtom  # the first atom of the factor
    term: t.Term | None  # None represents an ellipsis


def elaborate_factors(
    elaborator: Elaborator, cursor: AtomCursor, should_stop: Callable[[int], bool] | None = None
) -> list[ParsedFactor]:
    """Consume one or more factors. `should_stop` receives the lookahead offset of each factor after the first."""
    factors: list[ParsedFactor] = []
    while True:
        atom, operator = cursor.peek_atom(), ""
        if factors:
            if atom and atom.is_sign(*_PRODUCT_OPERATORS) and not atom.scripts:
                operator = atom.text
            elif not (starts_factor(atom) or (atom and atom.is_sign(r"\dots"))) or is_at_sum_ellipsis(cursor):
                return factors
            if should_stop and should_stop(bool(operator)):
                return factors
            cursor.index += bool(operator)
            if ellipsis := cursor.take_sign(r"\dots"):
                factors.append(ParsedFactor(operator, ellipsis, None))
                continue
        minus = cursor.take_sign("-") if operator or not factors else None
        atom = cursor.peek_atom()
        if atom is None or not starts_factor(atom):
            raise cursor.build_unexpected_error()
        if factors and not operator:
            _check_juxtaposition(cursor.atoms[cursor.index - 1], atom)
        cursor.operand_depth += operator in SLASHES
        term = elaborator.elaborate_factor(cursor)
        cursor.operand_depth -= operator in SLASHES
        factors.append(ParsedFactor(operator, atom, t.Neg(require_value(term, atom.start)) if minus else term))


def is_at_sum_ellipsis(cursor: AtomCursor) -> bool:
    r"""Return whether `cursor` is at a sum's ellipsis whose sign is omitted, as in x_1 + x_2 \cdots + x_n."""
    ellipsis, sign = cursor.peek_atom(), cursor.peek_atom(1)
    return bool(ellipsis and sign and ellipsis.is_sign(r"\dots") and sign.is_sign("+", "-"))


def _check_juxtaposition(previous: TexAtom, atom: TexAtom) -> None:
    if previous.scripts:
        return
    if atom.kind is AtomKind.NUMBER and previous.kind is AtomKind.NUMBER:
        raise ParseError(Message("adjacent-numbers", left=previous.text, right=atom.text), atom.start)
    if atom.kind is AtomKind.NUMBER and previous.is_sign(r"\%"):
        raise AmbiguousNotationError(Message("ambiguous-percent"), previous.start)
    if atom.kind is AtomKind.NUMBER and previous.kind is AtomKind.LETTER and previous.end == atom.start:
        raise AmbiguousNotationError(
            Message("ambiguous-digit-suffix", name=previous.text, digits=atom.text), previous.start
        )
    if previous.text.isdigit() and atom.text == r"\frac" and not atom.scripts:
        digits = [part[0].text for part in atom.parts if len(part) == 1 and not part[0].scripts]
        if len(digits) == 2 and all(map(str.isdigit, digits)) and int(digits[0]) < int(digits[1]):
            raise AmbiguousNotationError(Message("ambiguous-mixed-number", integer=previous.text), atom.start)


def multiply_factors(elaborator: Elaborator, factors: Sequence[ParsedFactor]) -> t.Term:
    if len(factors) == 1 and factors[0].term is not None:
        return factors[0].term
    if all(factor.term is not None and not factor.operator and is_event(factor.term) for factor in factors):
        return t.Intersection(tuple(factor.term for factor in factors if factor.term is not None))
    terms: list[t.Term | None] = []
    starts: list[int] = []
    extra_depth = 0  # the number of operators that nest the preceding factors one level deeper
    for index, (operator, atom, term) in enumerate(factors):
        if term is not None:
            require_value(term, atom.start)
        if operator in SLASHES and term is not None:
            _check_denominator_extent(terms, factors[index + 1 : index + 2])
            extra_depth += 1
            check_nesting(elaborator.depth + extra_depth)
            terms, starts = [t.Div(_build_product(elaborator, terms, starts), term)], starts[:1]
        else:
            if operator and _is_column(factors[index : index + MAX_NESTING_DEPTH]):
                extra_depth += 1
                check_nesting(elaborator.depth + extra_depth)
                terms = _resolve_dot_product(terms, factors[index])
                del starts[len(terms) :]
            terms.append(term)
            starts.append(atom.start)
    return _build_product(elaborator, terms, starts)


def _build_product(elaborator: Elaborator, terms: list[t.Term | None], starts: list[int]) -> t.Term:
    return combine_operands(t.Mul, ellipses.expand_ellipses(elaborator, t.Product, terms, starts))


def _check_denominator_extent(numerator: Sequence[t.Term | None], following: Sequence[ParsedFactor]) -> None:
    """Reject an ambiguous denominator, as in 1/2x. Before a sum, a function or a space, 1/n is a coefficient."""
    is_number = len(numerator) == 1 and isinstance(numerator[0], t.Number)
    for operator, atom, term in following:
        is_set_apart = is_number and (atom.is_spaced or atom.kind is AtomKind.WORD)
        if not (operator or is_set_apart or isinstance(term, t.BigOperator | t.Integral)):
            raise AmbiguousNotationError(Message("ambiguous-denominator"), atom.start)


def _is_column(factors: Sequence[ParsedFactor]) -> bool:
    """Return whether `factors`, up to the next operator, begin with a column or multiply to one."""
    terms = [factors[0].term, *(factor.term for factor in takewhile(lambda factor: not factor.operator, factors[1:]))]
    nonscalars = tuple(term for term in terms if term is not None and classify_shape(term) != "scalar")
    return bool(nonscalars) and "column" in (classify_shape(nonscalars[0]), classify_shape(t.Mul(nonscalars)))


def _resolve_dot_product(terms: list[t.Term | None], sign: ParsedFactor) -> list[t.Term | None]:
    r"""Transpose `terms` if a dot joins two columns: A x \cdot y is (A x)^T y, and x^T y \cdot z is unchanged."""
    operands = [term for term in terms if term is not None]
    if len(operands) < len(terms) or classify_shape(t.Mul(tuple(operands))) != "column":
        return terms
    if sign.operator != r"\cdot":
        raise AmbiguousNotationError(Message("unsupported-vector-product", operator=sign.operator), sign.atom.start)
    first = next(index for index, term in enumerate(operands) if classify_shape(term) != "scalar")
    return [*operands[:first], t.Transpose(combine_operands(t.Mul, operands[first:]))]


def get_independent_suffix(factors: Sequence[ParsedFactor], symbol: t.Symbol) -> Sequence[ParsedFactor]:
    """Return the `factors` after the last one that contains `symbol`, always excluding the first."""
    index = len(factors)
    while index > 1 and (term := factors[index - 1].term) is not None and symbol not in term.free_symbols():
        index -= 1
    return factors[index:]
