"""Generate the small edits that may fix an error in a sign, an exponent, a factor, a transpose or an index.

No edit removes a term, or a factor such as an integral: authors omit those intentionally, when they are known to be
zero or one.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, count
from typing import Any, NamedTuple

from derive.documents.subterms import collect_subterms, map_visible_children
from derive.errors import DeriveError
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import is_scalar

SIGN, EXPONENT, FACTOR, NUMBER, TRANSPOSE, INDEX = "sign", "exponent", "factor", "number", "transpose", "index"
ORDER, NAME = "order of two factors", "name in a product"
_MAX_OCCURRENCES = 4  # of one error in a side
_MAX_SMALL_TERM_SIZE = 4  # in nodes

NodePath = tuple[int, ...]


class Edit(NamedTuple):
    kind: str
    old: t.Term
    new: t.Term
    paths: Sequence[NodePath]  # of the occurrences of `old` to replace

    def apply_to(self, side: t.Term) -> t.Term:
        return _replace_at_paths(side, self.paths, self.new)  # type: ignore[no-any-return]


def generate_edits(side: t.Term, other: t.Term) -> Iterator[Edit]:
    """Yield edits of `side`. A large subterm that also occurs in `other` is not edited internally."""
    subterms = dict.fromkeys([*collect_subterms(other), *collect_subterms(side)])
    numbers = [part for part in subterms if isinstance(part, t.Number) and part.value]
    names = [
        part for part in subterms if isinstance(part, t.Member) or (isinstance(part, t.Symbol) and not part.ranges)
    ]
    generator = _EditGenerator(set(collect_subterms(other)), numbers[:4], names[:12])
    paths_by_edit: dict[tuple[str, t.Term, t.Term], list[NodePath]] = defaultdict(list)
    for path, term, parent in generator.iter_subterms(side, (), None):
        for kind, new in generator.generate_replacements(term, parent):
            paths_by_edit[kind, term, new].append(path)
    for kinds in ((SIGN, EXPONENT, TRANSPOSE, INDEX), (FACTOR, NUMBER, ORDER), (NAME,)):  # the likeliest first
        for (kind, old, new), paths in paths_by_edit.items():
            if kind in kinds:
                is_copied = SIGN in kinds and len(paths) <= _MAX_OCCURRENCES  # an error is often repeated in a side
                sizes = range(1, len(paths) + 1) if is_copied else (1,)
                yield from (Edit(kind, old, new, subset) for size in sizes for subset in combinations(paths, size))


class _EditGenerator(NamedTuple):
    unchanged: set[Node]
    numbers: Sequence[t.Number]
    names: Sequence[t.Symbol | t.Member]

    def iter_subterms(
        self, term: t.Term, path: NodePath, parent: Node | None
    ) -> Iterator[tuple[NodePath, t.Term, Node | None]]:
        yield path, term, parent
        if term not in self.unchanged or len(collect_subterms(term)) <= _MAX_SMALL_TERM_SIZE:
            children: list[Node] = []
            map_visible_children(term, children.append)
            for index, child in enumerate(children):
                if isinstance(child, t.Term) and not (
                    isinstance(term, t.Derivative | t.IntervalOperator) and child is term.variable
                ):
                    yield from self.iter_subterms(child, (*path, index), term)

    def generate_replacements(self, term: t.Term, parent: Node | None) -> Iterator[tuple[str, t.Term]]:
        is_index = isinstance(parent, t.Member) or (isinstance(parent, t.Entry) and term is not parent.matrix)
        is_exponent = isinstance(parent, t.Pow) and term is parent.exponent
        if isinstance(term, t.Neg):
            yield SIGN, term.body
        elif not isinstance(parent, t.Neg | t.Mul | t.Div | t.Bracket | t.Transpose) and not is_index:
            yield SIGN, t.Neg(term)
        if isinstance(term, t.Number):
            adjacent = [t.Number(int(term.value) + delta) for delta in (1, -1) if term.value + delta > 0]
            doubled = t.Number(term.value * 2, term.decimal_places)
            others = [*([] if term.decimal_places else adjacent), *self.numbers, t.TWO, doubled] if term.value else []
            kind = EXPONENT if is_exponent else NUMBER
            yield from ((kind, number) for number in dict.fromkeys(others) if number != term)
            return
        if isinstance(term, t.Symbol | t.Member):
            yield from ((INDEX, name) for name in self.names if _are_siblings(term, name, is_index))
        if not is_index:
            yield from self.generate_value_edits(term, parent)
            yield from _generate_operand_edits(term)

    def generate_value_edits(self, term: t.Term, parent: Node | None) -> Iterator[tuple[str, t.Term]]:
        is_base = isinstance(parent, t.Pow) and term is parent.base
        if isinstance(term, t.Transpose):
            yield TRANSPOSE, term.body
        elif not _is_scalar(term):
            yield TRANSPOSE, t.Transpose(term)
        elif not (is_base or isinstance(term, t.Mul | t.Neg | t.Pow)):
            yield EXPONENT, t.Pow(term, t.TWO)
        if not (is_base or isinstance(term, t.Neg | t.Pow)):
            yield EXPONENT, t.Pow(term, t.Neg(t.ONE))
        if isinstance(term, t.Symbol) and term.kind is t.Kind.COUNT:
            yield from ((NUMBER, t.Add((term, delta))) for delta in (t.ONE, t.Neg(t.ONE)))
        if not isinstance(parent, t.Mul | t.Div | t.Bracket | t.Transpose) and not isinstance(term, t.Neg):
            factors = term.factors if isinstance(term, t.Mul) else (term,)
            yield from ((FACTOR, t.Mul((factor, *factors))) for factor in (t.TWO, t.Div(t.ONE, t.TWO)))
            for name in (name for name in self.names if name in self.unchanged and _is_factor(name)):
                yield from ((NAME, replacement) for replacement in (t.Mul((name, *factors)), t.Div(term, name)))


def _generate_operand_edits(term: t.Term) -> Iterator[tuple[str, t.Term]]:
    match term:
        case t.Pow(body, t.Number() | t.Neg(t.Number())) | t.Call("sqrt", (body,)):
            yield EXPONENT, body
        case t.Div(body, t.Number()):
            yield FACTOR, body
        case t.Add(terms):
            ones = (index for index, summand in enumerate(terms) if summand in (t.ONE, t.Neg(t.ONE)))
            yield from ((NUMBER, _remove_operand(t.Add, terms, index)) for index in ones)
        case t.Mul(factors):
            for index, factor in enumerate(factors):
                if not factor.free_symbols() or _is_factor(factor):
                    yield NAME if factor.free_symbols() else FACTOR, _remove_operand(t.Mul, factors, index)
                elif index and not (_is_scalar(factor) or _is_scalar(factors[index - 1])):
                    yield ORDER, t.Mul((*factors[: index - 1], factor, factors[index - 1], *factors[index + 1 :]))
        case t.Member(_, (first, second)) | t.Entry(_, (first, second)) if first != second:
            yield INDEX, replace(term, indices=(second, first))
        case t.BigOperator(_, t.Range(_, t.Number(int(low))) as values):
            starts = (t.Number(low + step) for step in (1, -1) if low + step >= 0)
            yield from ((INDEX, replace(term, range=replace(values, low=start))) for start in starts)


def _remove_operand(kind: type[t.Add | t.Mul], terms: tuple[t.Term, ...], index: int) -> t.Term:
    remainder = (*terms[:index], *terms[index + 1 :])
    return kind(remainder) if len(remainder) > 1 else remainder[0] if remainder else terms[0]


def _replace_at_paths(term: Any, paths: Sequence[NodePath], new: t.Term) -> Any:
    if () in paths:
        return new
    counter = count()

    def replace_child(child: Any) -> Any:
        index = next(counter)
        child_paths = [path[1:] for path in paths if path[0] == index]
        return _replace_at_paths(child, child_paths, new) if child_paths else child

    return map_visible_children(term, replace_child)


def _are_siblings(name: t.Symbol | t.Member, other: t.Symbol | t.Member, is_index: bool) -> bool:
    """Whether `name` and `other` are both indices, or differ only in their subscripts."""
    if not (isinstance(name, t.Symbol) and isinstance(other, t.Symbol)) or name == other:
        return False
    if is_index:
        return other.kind is t.Kind.INTEGER
    (stem, _, subscript), (other_stem, _, other_subscript) = name.name.partition("_"), other.name.partition("_")
    is_similar = (
        len(subscript) == len(other_subscript) > 0 and subscript.partition("^")[2] == other_subscript.partition("^")[2]
    )
    return stem == other_stem and is_similar and (name.shape is None) == (other.shape is None)


def _is_factor(term: t.Term) -> bool:
    is_number = isinstance(term, t.Symbol) and term.kind not in (t.Kind.EVENT, t.Kind.FUNCTION)
    return (is_number or isinstance(term, t.Member)) and _is_scalar(term)


def _is_scalar(term: t.Term) -> bool:
    try:
        return is_scalar(term)
    except DeriveError:  # an identity matrix of unknown size
        return False
