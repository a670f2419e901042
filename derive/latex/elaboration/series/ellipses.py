"""Ellipses in sums, products and lists, where the adjacent terms determine one pattern."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import factorial, prod
from operator import attrgetter
from typing import Any, NamedTuple

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.patterns import get_stem
from derive.latex.elaboration.values import (
    classify_shape,
    combine_operands,
    is_family,
    is_integer_name,
    walk_explicit_terms,
)
from derive.latex.errors import AmbiguousNotationError
from derive.latex.syntax import AtomKind, TexAtom, split_atoms
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.substitution import make_fresh_symbol, substitute

ELLIPSES = (r"\dots", r"\vdots")
_FIRST_VALUES = range(10)
_MAX_OCCURRENCES = 5  # of one integer subterm; each subset of its occurrences is tried as the index
_MAX_SUBTERMS = 200
_PREDICTED_TERM_COUNT = 2


class _SequencePattern(NamedTuple):
    """A general term and its bounds."""

    body: t.Term
    low: int
    high: t.Term
    match_count: int  # of the terms before the ellipsis


def expand_ellipses(
    elaborator: Elaborator, kind: type[t.BigOperator], terms: list[t.Term | None], starts: list[int]
) -> list[t.Term]:
    """Return `terms` with each sequence that contains an ellipsis (None) replaced by one sum or product."""
    results: list[t.Term] = []
    index = 0
    while index < len(terms):
        if (term := terms[index]) is None:
            last = terms[index + 1] if index + 1 < len(terms) else None
            body, index_range = _match_descending(results, last) or _infer_sequence(
                elaborator, results, last, starts[index]
            )
            if kind is t.Product and classify_shape(body) != "scalar":
                raise AmbiguousNotationError(Message("nonscalar-product-ellipsis"), starts[index])
            term = (
                t.Neg(kind(body.body, index_range))
                if kind is t.Sum and isinstance(body, t.Neg)
                else kind(body, index_range)
            )
            index += last is not None
        results.append(term)
        index += 1
    return results


def elaborate_list(
    elaborator: Elaborator, atoms: Sequence[TexAtom], position: int, allow_families: bool = False
) -> list[tuple[t.Term, t.Range | None]]:
    """Return the comma-separated items of `atoms`. X_1, ..., X_n is one item, with a range."""
    return elaborate_items(elaborator, split_atoms(atoms, [","]), position, allow_families)


def elaborate_items(
    elaborator: Elaborator, rows: Sequence[Sequence[TexAtom]], position: int, allow_families: bool = False
) -> list[tuple[t.Term, t.Range | None]]:
    results: list[tuple[t.Term, t.Range | None]] = []
    pending: list[t.Term] = []
    fragments = iter(rows)
    for fragment in fragments:
        if fragment and fragment[0].is_sign(*ELLIPSES) and not fragment[0].scripts:
            last = fragment[1:] or next(fragments, [])
            sequence = _infer_sequence(
                elaborator, pending, elaborator.elaborate_term(last, position) if last else None, fragment[0].start
            )
            results += [*((term, None) for term in pending), sequence]
            pending = []
        else:
            family = _find_unindexed_family(elaborator, fragment) if allow_families else None
            pending.append(elaborator.elaborate_term(fragment, position) if family is None else family)
    return [*results, *((term, None) for term in pending)]


def _find_unindexed_family(elaborator: Elaborator, atoms: Sequence[TexAtom]) -> t.Symbol | None:
    if (
        len(atoms) != 1
        or atoms[0].kind is not AtomKind.LETTER
        or atoms[0].scripts
        or indices.lookup_name(elaborator, atoms[0])
    ):
        return None
    return next((name for _, name in indices.find_candidates(elaborator, get_stem(atoms)) if is_family(name)), None)


def _match_descending(preceding: list[t.Term], last: t.Term | None) -> tuple[t.Term, t.Range] | None:
    """Match the integer sequence n, n - 1, ..., m, remove it from `preceding`, and return it in ascending order."""
    if last is None or not all(is_integer_name(symbol) for symbol in last.free_symbols()) or not _is_simple_sum(last):
        return None
    for count in (2, 3, 4):
        top, *remainder = preceding[-count:] or [t.ZERO]
        if remainder == [top - step for step in range(1, count)] and isinstance(top, t.Symbol) and is_integer_name(top):
            del preceding[-count:]
            index = make_fresh_symbol(t.Symbol("i", t.Kind.INTEGER), [top, *last.free_symbols()])
            return index, t.Range(index, last, top)
    return None


def _is_simple_sum(term: t.Term) -> bool:
    """Return whether `term` is an integer, or a sum such as n - k + 1."""
    parts = map(_strip_negation, term.terms) if isinstance(term, t.Add) else [term]
    return all(isinstance(part, t.Symbol) or (isinstance(part, t.Number) and not part.decimal_places) for part in parts)


def _infer_sequence(
    elaborator: Elaborator, preceding: list[t.Term], last: t.Term | None, position: int
) -> tuple[t.Term, t.Range]:
    """Return the general term and its range, and remove the terms of the sequence from the end of `preceding`."""
    explicit_terms = preceding if last is not None else preceding[:-1]
    template = last if last is not None else preceding[-1] if len(preceding) > 2 else None
    if template is None or not explicit_terms or any(isinstance(term, t.BigOperator) for term in explicit_terms[-1:]):
        raise AmbiguousNotationError(Message("unrecognized-ellipsis"), position)
    used_symbols = [
        symbol for term in (template, *preceding[-len(_FIRST_VALUES) - 1 :]) for symbol in term.free_symbols()
    ]
    candidates = [t.Symbol(name, t.Kind.INTEGER) for name in "ijkl"]
    names = {symbol.name for symbol in (*used_symbols, *elaborator.ranges)}
    index = next((symbol for symbol in candidates if symbol.name not in names), None) or make_fresh_symbol(
        candidates[0], used_symbols
    )
    patterns: list[_SequencePattern] = []
    for body, high in _generalize_term(elaborator, template, index):
        for count, low in _match_terms(body, index, explicit_terms):
            is_next = last is not None or (count > 1 and high == t.Number(low + count))
            is_ascending = not isinstance(high, t.Number) or high.value >= low + count
            if is_next and is_ascending:
                patterns.append(_SequencePattern(body, low, high, count))
    # A compound bound such as 2^n is never chosen, but a pattern that ends at one makes the ellipsis ambiguous.
    best = max(
        (pattern for pattern in patterns if _may_be_upper_bound(pattern.high)),
        key=attrgetter("match_count"),
        default=None,
    )
    if best is None:
        raise AmbiguousNotationError(Message("unrecognized-ellipsis"), position)
    alternatives = [pattern for pattern in patterns if pattern.match_count >= best.match_count]
    if len({_predict_terms(pattern, index) for pattern in alternatives}) > 1:
        raise AmbiguousNotationError(Message("ambiguous-ellipsis"), position)
    del preceding[len(explicit_terms) - best.match_count :]
    return best.body, t.Range(index, t.Number(best.low), best.high if last is not None else t.INFINITY)


def _predict_terms(pattern: _SequencePattern, index: t.Symbol) -> tuple[t.Term, ...]:
    """Return the first terms that the ellipsis omits, according to `pattern`."""
    start = pattern.low + pattern.match_count
    values = range(start, start + _PREDICTED_TERM_COUNT)
    return tuple(_fold_constants(substitute(pattern.body, {index: t.Number(value)})) for value in values)


def _generalize_term(elaborator: Elaborator, term: t.Term, index: t.Symbol) -> Iterator[tuple[t.Term, t.Term]]:
    """Yield each (general term, upper bound) that replaces some occurrences of an integer subterm by `index`."""
    parts = list(walk_explicit_terms(term))
    for high in dict.fromkeys(part for part in parts[:_MAX_SUBTERMS] if _is_integer_expression(part)):
        occurrences = range(parts.count(high))
        for size in reversed(occurrences if len(occurrences) <= _MAX_OCCURRENCES else []):
            for chosen in combinations(occurrences, size + 1):
                flags = [occurrence in chosen for occurrence in reversed(occurrences)]
                yield _replace_occurrences(term, high, index, flags), high


def _is_integer_expression(term: t.Term) -> bool:
    match term:
        case t.Add(operands) | t.Mul(operands) | t.Call("factorial" | "binomial", operands):
            return all(_is_integer_expression(_strip_negation(operand)) for operand in operands) or _may_be_upper_bound(
                term
            )
        case t.Pow(base, exponent):
            return _is_integer_expression(base) and _is_integer_expression(exponent)
    return _may_be_upper_bound(term)


def _may_be_upper_bound(term: t.Term) -> bool:
    match term:
        case t.Number(value):
            return isinstance(value, int)
        case t.Add((first, t.Number() | t.Neg(t.Number()))):
            return _may_be_upper_bound(first)
        case t.Member(family) | (t.Symbol() as family):
            return is_integer_name(family) and (isinstance(term, t.Member) or not family.ranges)
    return False


def _replace_occurrences(term: Any, old: t.Term, new: t.Term, replace_flags: list[bool]) -> Any:
    if term == old:
        return new if replace_flags.pop() else term
    if isinstance(term, t.Symbol | t.Definition) or not isinstance(term, t.Term):
        return term
    return term.map_children(lambda child: _replace_occurrences(child, old, new, replace_flags))


def _match_terms(body: t.Term, index: t.Symbol, explicit_terms: Sequence[t.Term]) -> Iterator[tuple[int, int]]:
    """Yield (count, first index) for each suffix of `explicit_terms` that consists of successive values of `body`."""
    instances = [substitute(body, {index: t.Number(value)}) for value in _FIRST_VALUES]
    values = [_fold_constants(instance) for instance in instances]
    written = [_fold_constants(term) for term in explicit_terms[-len(values) - 1 :]]
    for final in _FIRST_VALUES:
        count = 0
        while count <= final and count < len(written) and written[-1 - count] == values[final - count]:
            count += 1
        # A single term matches only if its form is identical. No similar term may precede the match.
        has_unmatched = count < len(written) and _strip_negation(written[-1 - count]) in map(_strip_negation, values)
        if not has_unmatched and (count > 1 or (count and instances[final] == explicit_terms[-1])):
            yield count, final - count + 1


def _strip_negation(term: t.Term) -> t.Term:
    return term.body if isinstance(term, t.Neg) else term


def _fold_constants(term: Any) -> Any:
    """Return `term` with arithmetic on small numbers evaluated, so that r^0 equals 1."""
    if isinstance(term, t.Symbol | t.Definition) or not isinstance(term, t.Term):
        return term
    match term := term.map_children(_fold_constants):
        case t.Add(terms) if all(isinstance(_strip_negation(operand), t.Number) for operand in terms):
            total = sum(-operand.body.value if isinstance(operand, t.Neg) else operand.value for operand in terms)  # type: ignore[attr-defined]
            return t.Number(total) if total >= 0 else t.Neg(t.Number(-total))
        case t.Mul(factors):
            number = prod(operand.value for operand in factors if isinstance(operand, t.Number))
            others = [operand for operand in factors if not isinstance(operand, t.Number)]
            return combine_operands(t.Mul, [t.Number(number), *others] if number != 1 or not others else others)
        case t.Pow(_, t.Number(0)):
            return t.ONE
        case t.Pow(base, t.Number(1)) | t.Div(base, t.Number(1)):
            return base
        case t.Pow(t.Number(base), t.Number(int(power))) if power < len(_FIRST_VALUES) and base < 1000:
            return t.Number(base**power)
        case t.Call("factorial", (t.Number(int(number)),)) if number < len(_FIRST_VALUES):
            return t.Number(factorial(number))
    return term
