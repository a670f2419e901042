"""Infer which symbols are random. Too few would confirm false steps, so each expectation gets at least one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from derive.documents.inference.shapes import MATRIX, ShapeClassifier, get_base_letter, get_symbol, is_capital
from derive.documents.structure.prose_hints import ProseHints, get_hint_key
from derive.documents.subterms import collect_subterms
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Relation
from derive.terms.substitution import MOMENT_TYPES

_PARAMETER_RANK = 3  # the rank of a symbol that is conventionally a fixed parameter
_NOISE = (r"\epsilon", r"\varepsilon")


def infer_random_names(trees: Sequence[Node], hints: ProseHints, shape_classes: ShapeClassifier) -> set[str]:
    moment_bodies = [
        [body for part in collect_subterms(tree) if isinstance(part, MOMENT_TYPES) for body in part.get_children()]
        for tree in trees
    ]
    if not any(moment_bodies):
        return set()
    names = {name for name, is_random in hints.random.items() if is_random}

    def mark_random(body: Node, siblings: Sequence[Node] = ()) -> None:
        symbols = [
            symbol
            for symbol in _iter_candidates(body)
            if symbol.random or (hints.random.get(get_hint_key(symbol), True) and symbol not in shape_classes.declared)
        ]
        ranks = {
            symbol: 0 if symbol.random or get_hint_key(symbol) in names else _get_randomness_rank(symbol, shape_classes)
            for symbol in symbols
        }
        min_rank = min(ranks.values(), default=0)
        # In E[(X - mu)^2] = E[X^2] - E[2 mu X] + E[mu^2], the last term is the expectation of a constant.
        if min_rank != _PARAMETER_RANK or not any(_has_random_factor(sibling, symbols, names) for sibling in siblings):
            names.update(get_hint_key(symbol) for symbol, rank in ranks.items() if rank == min_rank)

    pairs = [(body, bodies) for bodies in moment_bodies for body in bodies]
    for body, bodies in sorted(
        pairs, key=lambda pair: (get_symbol(pair[0]) is None, -len(list(_iter_candidates(pair[0]))))
    ):
        mark_random(body, () if get_symbol(body) else bodies)
    definitions = [
        (symbol, tree.right) for tree in trees if isinstance(tree, Relation) and (symbol := get_symbol(tree.left))
    ]
    for symbol, value in definitions:  # the definition of a random symbol contains a random symbol
        if get_hint_key(symbol) in names:
            mark_random(value)
    names.update(  # a symbol that is defined by a random symbol is random, unless it is stated otherwise
        get_hint_key(symbol)
        for symbol, value in definitions
        if symbol not in shape_classes.declared and get_hint_key(symbol) not in hints.random
        if any(source.random or hints.random.get(get_hint_key(source)) for source in _iter_candidates(value))
    )
    stems = {name.rstrip("_") for name in names if name.endswith("_")}  # X_1 is random if X_i is
    subscripted = (symbol.name for symbol in shape_classes.symbols if "_" in symbol.name)
    return names | {name for name in subscripted if name.split("_")[0] in stems}


def _has_random_factor(body: Node, parameters: Sequence[t.Symbol], random_names: set[str]) -> bool:
    """Whether `body` contains all of `parameters` and one of `random_names`."""
    symbols = list(_iter_candidates(body))
    return any(get_hint_key(symbol) in random_names for symbol in symbols) and all(
        symbol in symbols for symbol in parameters
    )


def _iter_candidates(node: Node) -> Iterator[t.Symbol]:
    if symbol := get_symbol(node):
        if symbol.kind in (t.Kind.REAL, t.Kind.EVENT) or symbol.random:
            yield symbol
    elif not isinstance(node, (*MOMENT_TYPES, t.Range, t.Definition)):
        for child in node.arguments if isinstance(node, t.Apply) else node.get_children():
            yield from _iter_candidates(child)


def _get_randomness_rank(symbol: t.Symbol, shape_classes: ShapeClassifier) -> int:
    """Return 0 if `symbol` is conventionally random. In an expectation, the symbols of lowest rank are random."""
    base = get_base_letter(symbol)
    is_matrix = shape_classes.classify_symbol(symbol) == MATRIX
    if base in _NOISE or symbol.name.startswith(r"\hat") or symbol.kind is t.Kind.EVENT:
        return 0
    if is_capital(symbol) and not is_matrix and base[0] != "\\":
        return 0 if base >= "O" else 2
    return 1 if base in "xyz" else 2 if base in "XYZ" else _PARAMETER_RANK
