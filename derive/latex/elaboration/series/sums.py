"""Sums and products over ranges. A body ends at a top-level + or -."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import takewhile

from derive.latex.elaboration.algebra import products
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.calculus.points import substitute_point
from derive.latex.elaboration.cursor import (
    MAX_LOOKAHEAD,
    AtomCursor,
    find_subscript_letters,
    get_index_name,
    has_sign,
    walk_rows,
)
from derive.latex.elaboration.domain_guards import guard_domain
from derive.latex.elaboration.patterns import get_name_key, to_plain_text
from derive.latex.elaboration.placeholders import build_opaque_term, record_placeholder
from derive.latex.elaboration.probability.events import elaborate_event, fold_to_event, require_event
from derive.latex.elaboration.series import ranges
from derive.latex.elaboration.values import capture_variable, combine_operands, require_value, walk_explicit_terms
from derive.latex.errors import AmbiguousNotationError, ParseError, check_nesting
from derive.latex.syntax import AtomKind, TexAtom, split_atoms, to_latex
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.substitution import make_fresh_symbol, substitute

EVENT_OPERATORS = (r"\bigcup", r"\bigcap", r"\cup", r"\cap")
_INDEX_NAMES = tuple("ijklmnrstc")
_ADDITIVE_OPERATORS = (r"\sum", r"\bigcup", r"\cup")


def elaborate_fold(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    following = cursor.peek_atom()
    if (
        following
        and not atom.scripts
        and following.is_sign(atom.text)
        and _names_two_indices(following.get_script("_"))
    ):
        atom = cursor.take_atom()  # a double sum with one condition under its two signs
    kind = t.Sum if atom.text in _ADDITIVE_OPERATORS else t.Product
    subscript = atom.get_script("_")
    if not any(other.kind is AtomKind.LETTER or other.parts for other in subscript):  # no index is named
        equals = [TexAtom(AtomKind.SIGN, "=", atom.start, atom.start)] if subscript else []
        subscript = [_infer_implicit_index(elaborator, cursor, atom), *equals, *subscript]
    if atom.text in EVENT_OPERATORS:
        term = _fold_over_ranges(
            elaborator,
            atom,
            kind,
            subscript,
            lambda _: t.Indicator(require_event(elaborator.elaborate_factor(cursor), atom.end)),
        )
        return fold_to_event(term)
    if not atom.get_script("^") and (values := _get_listed_values(subscript)):
        return _fold_over_values(elaborator, cursor, kind, subscript[0], values)
    if elaborator.scope.infer and not _is_range(elaborator, atom, subscript):
        if get_index_name(subscript[0]) not in map(
            get_index_name, find_subscript_letters([*subscript[1:], *_peek_summand(cursor)])
        ):
            return _fold_over_set(elaborator, cursor, atom, kind)
    condition = _extract_filter(elaborator, subscript) if kind is t.Sum else []
    subscript = subscript[:1] if condition else subscript

    def elaborate_summand(indices: list[t.Symbol]) -> t.Term:
        term = _elaborate_body(elaborator, cursor, kind, indices)
        _check_index_scope(elaborator, cursor, indices)
        if not condition:
            return term
        weight = _elaborate_filter(elaborator, condition)
        if isinstance(weight, t.Indicator):
            # An assumption implies that its terms are defined, whereas a claim lists that as a side condition.
            is_assumption = not (elaborator.is_claim or elaborator.scope.infer)
            symbols = None if is_assumption else {*indices, *weight.free_symbols()}
            term = guard_domain(term, (weight,), condition[0].start, symbols)
        return weight * term

    return _fold_over_ranges(elaborator, atom, kind, subscript, elaborate_summand)


def _fold_over_ranges(
    elaborator: Elaborator,
    atom: TexAtom,
    kind: type[t.BigOperator],
    subscript: list[TexAtom],
    elaborate_body: Callable[[list[t.Symbol]], t.Term],
) -> t.Term:
    index_bounds, superscript = ranges.parse_index_bounds(elaborator, subscript, atom.start), atom.get_script("^")
    if superscript:
        if (
            has_sign(superscript, "=")
            and to_plain_text(split_atoms(superscript, ["="])[0]) == index_bounds[0].index.name
        ):
            superscript = superscript[2:]
        if not superscript or all(bounds.high for bounds in index_bounds):
            raise ParseError(
                Message("duplicate-range-bound", index=index_bounds[0].index.name, side="upper"),
                atom.get_script("^")[0].start,
            )
        for bounds in index_bounds:
            bounds.high = bounds.high or ranges.RangeBound(superscript)
    for bounds in index_bounds:
        if bounds.low and not (bounds.high or bounds.is_unbounded or to_plain_text(bounds.low.atoms) in ("0", "1")):
            raise AmbiguousNotationError(Message("ambiguous-range", index=bounds.index.name), bounds.atom.start)
    term, index_ranges = ranges.elaborate_with_indices(
        elaborator, index_bounds, lambda: elaborate_body([bounds.index for bounds in index_bounds])
    )
    for index_range in reversed(index_ranges):
        term = kind(capture_variable(term, index_range.index, elaborator.scope, atom.start), index_range)
    return term


def _names_two_indices(subscript: list[TexAtom]) -> bool:
    return sum(other.text in ranges.CONVENTIONAL_INDICES for other in subscript) == 2 and not has_sign(subscript, "=")


def _peek_summand(cursor: AtomCursor, lookahead: int = 0) -> list[TexAtom]:
    """Return the atoms up to the next + or -."""
    atoms = cursor.atoms[cursor.index + lookahead : cursor.index + MAX_LOOKAHEAD]
    return [*atoms[:1], *takewhile(lambda atom: not atom.is_sign("+", "-"), atoms[1:])]


def _infer_implicit_index(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> TexAtom:
    """Return the index of a sum with no subscript: the only unbound index in its body."""
    term = _peek_summand(cursor)
    letters = {
        get_index_name(other): other
        for other in find_subscript_letters([*term[:1], *split_atoms(term[1:], [r"\sum"])[0]])
    }
    candidates = [other for other in letters.values() if not elaborator.scope.infer or other.text in _INDEX_NAMES]
    new = [other for other in candidates if ranges.is_fresh_index(elaborator, other)]
    if elaborator.scope.infer and len(new) > 1:
        new = [other for other in new if other.text in ranges.CONVENTIONAL_INDICES]
    if len(new) != 1:
        raise AmbiguousNotationError(Message("ambiguous-implicit-index", operator=atom.text), atom.start)
    return new[0]


def _is_range(elaborator: Elaborator, atom: TexAtom, subscript: list[TexAtom]) -> bool:
    """Return whether `subscript` is an index range, and not an element x of an unspecified set."""
    try:
        ranges.parse_index_bounds(elaborator, subscript, atom.start)
    except ParseError:
        return False
    return len(subscript) > 1 or bool(atom.get_script("^")) or subscript[0].text in _INDEX_NAMES


def _get_listed_values(subscript: list[TexAtom]) -> list[list[TexAtom]]:
    r"""Return the members of x \in \{-1, 1\} if they are distinct integers, and otherwise an empty list."""
    if len(subscript) != 3 or not (
        get_index_name(subscript[0]) and subscript[1].is_sign(r"\in") and subscript[2].is_delimited(r"\{")
    ):
        return []
    fragments = split_atoms(subscript[2].parts[0], [","])
    texts = [to_plain_text(fragment).removeprefix("+") for fragment in fragments]
    if (
        subscript[2].scripts
        or subscript[2].closing != r"\}"
        or not all(re.fullmatch("0|-?[1-9][0-9]*", text) for text in texts)
    ):
        return []
    return fragments if len(set(texts)) == len(texts) else []


def _fold_over_values(
    elaborator: Elaborator,
    cursor: AtomCursor,
    kind: type[t.BigOperator],
    index_atom: TexAtom,
    values: list[list[TexAtom]],
) -> t.Term:
    check_nesting(elaborator.depth + len(values))
    index, numbers = (
        t.Symbol(get_index_name(index_atom), t.Kind.INTEGER),
        [elaborator.elaborate_value(value, index_atom.start) for value in values],
    )
    with elaborator.bind_index(index, None):
        body = capture_variable(
            _elaborate_body(elaborator, cursor, kind, [index]), index, elaborator.scope, index_atom.start
        )
    terms = tuple(substitute_point(body, {index: number}, index_atom.start) for number in numbers)
    return combine_operands(t.Add if kind is t.Sum else t.Mul, terms)


def _extract_filter(elaborator: Elaborator, subscript: list[TexAtom]) -> list[TexAtom]:
    r"""Return the filter in `subscript`: the y_i = c of i: y_i = c, or in inference mode all of i \in S."""
    if len(subscript) > 2 and to_plain_text(subscript[1:2]) in (":", "|") and find_subscript_letters(subscript[2:]):
        return subscript[2:]
    is_member = len(subscript) == 3 and subscript[1].is_sign(r"\in") and subscript[2].kind is not AtomKind.DELIMITED
    return subscript if is_member and elaborator.scope.infer else []


def _elaborate_filter(elaborator: Elaborator, condition: list[TexAtom]) -> t.Term:
    if len(condition) == 3 and condition[1].is_sign(r"\in") and condition[2].kind is not AtomKind.DELIMITED:
        brackets = TexAtom(AtomKind.DELIMITED, "[", condition[0].start, condition[2].end, (condition,), closing="]")
        return build_opaque_term(elaborator, [brackets], Message("unsupported-set-sum"))
    return t.Indicator(elaborate_event(elaborator, condition, condition[0].start))


def _check_index_scope(elaborator: Elaborator, cursor: AtomCursor, indices: list[t.Symbol]) -> None:
    r"""Reject \sum_i x_i - y_i in inference mode, where omitted brackets would cause a false alarm."""
    sign = cursor.peek_atom()
    if not (elaborator.scope.infer and sign and sign.is_sign("+", "-")):
        return
    term = _peek_summand(cursor, 1)
    if not any(has_sign(line, r"\sum", r"\prod", r"\dots") for line in walk_rows(term)):
        for index_atom in find_subscript_letters(term):
            if any(index.name == get_index_name(index_atom) for index in indices):
                raise ParseError(Message("index-out-of-scope", index=index_atom.text), index_atom.start)


def _elaborate_body(
    elaborator: Elaborator, cursor: AtomCursor, kind: type[t.BigOperator], indices: list[t.Symbol]
) -> t.Term:
    def should_stop(lookahead: int) -> bool:
        """Return whether a sum or product over the same index follows, which is a sibling and not nested."""
        atom = cursor.peek_atom(lookahead)
        if atom is None or not atom.is_sign(r"\sum", r"\prod"):
            return False
        subscript = atom.get_script("_")
        return not subscript or get_index_name(subscript[0]) in cursor.fold_indices

    first = cursor.index
    cursor.fold_indices += [index.name for index in indices]
    factors = products.elaborate_factors(elaborator, cursor, should_stop)
    del cursor.fold_indices[-len(indices) :]
    if kind is t.Product or cursor.operand_depth:
        tail = min((products.get_independent_suffix(factors, index) for index in indices), key=len)
        if (
            tail
            and not cursor.operand_depth
            and _is_outside_body(elaborator, factors[-len(tail) - 1], tail[0], indices)
        ):
            cursor.index = cursor.atoms.index(tail[0].atom, first) - bool(tail[0].operator)
            factors, tail = factors[: -len(tail)], []
        for operator, atom, term in tail:
            if operator or isinstance(term, t.BigOperator):
                raise AmbiguousNotationError(Message("ambiguous-operator-scope", operator="sum or product"), atom.start)
    return require_value(products.multiply_factors(elaborator, factors), factors[0].atom.start)


def _is_outside_body(
    elaborator: Elaborator, last: products.ParsedFactor, following: products.ParsedFactor, indices: list[t.Symbol]
) -> bool:
    """Return whether `following` binds one of `indices` again, or, in inference mode, `last` is a closed bracket."""
    is_closed = last.atom.is_delimited("(", "[") and not (last.atom.scripts or isinstance(last.term, t.Add))
    if elaborator.scope.infer and is_closed:
        return True
    parts = walk_explicit_terms(following.term) if following.term is not None else ()
    return any(isinstance(part, t.BigOperator) and part.range.index in indices for part in parts)


def _fold_over_set(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom, kind: type[t.BigOperator]) -> t.Term:
    """Return a sum or product over the elements x of a set as one over an enumeration x_1, ..., x_N."""
    subscript = atom.get_script("_")
    inner_texts = {other.text for row in walk_rows(subscript[1:]) for other in row}
    is_dependent = any(symbol.name in inner_texts for _, symbol in elaborator.bound)
    if not subscript or subscript[0].kind is not AtomKind.LETTER or is_dependent or has_sign(subscript[1:2], ","):
        raise AmbiguousNotationError(Message("unsupported-range", operator=atom.text), atom.start)
    record_placeholder(elaborator, to_latex([atom]), atom)
    element = t.Symbol(get_name_key(subscript[:1]))
    set_label = to_latex(subscript[2:] if has_sign(subscript[1:2], r"\in") else subscript) + to_latex(
        atom.get_script("^")
    )
    with elaborator.bind_symbols(element):
        body = _elaborate_body(elaborator, cursor, kind, [element])
    index = make_fresh_symbol(
        t.Symbol(r"\kappa", t.Kind.INTEGER), [*body.free_symbols(), *(symbol for _, symbol in elaborator.bound)]
    )
    index_range = t.Range(index, t.ONE, t.Symbol(f"N_{{{set_label}}}", t.Kind.COUNT))
    elements = t.Symbol(
        f"{{{set_label}}}^{{(#1)}}", ranges=(t.Range(t.Symbol("k", t.Kind.INTEGER), t.ONE, index_range.high),)
    )
    body = capture_variable(body, element, elaborator.scope, atom.start)
    return kind(substitute(body, {element: t.Member(elements, (index,))}), index_range)
