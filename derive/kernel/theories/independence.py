"""Expectation factorises over functions of disjoint sets of mutually independent variables."""

from __future__ import annotations

from itertools import combinations
from typing import Any, NamedTuple

from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import find_components
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, Atom, Monomial, Poly, from_atom, get_parts, multiply_polys
from derive.kernel.core.state import ProofState
from derive.kernel.theories.indicators import build_delta
from derive.kernel.theories.powers import build_exp
from derive.kernel.theories.series import product_over
from derive.terms.tree import Symbol


class IndependentItem(NamedTuple):
    """The entries of `symbol` whose first subscripts are `pattern`: one item for each value of its free indices."""

    symbol: Symbol
    pattern: tuple[Index, ...]


class Independence(NamedTuple):
    items: tuple[IndependentItem, ...]
    source: int


# The item of a variable: its position in the assumption and the values of its indices. None is "all values".
Key = tuple[int, tuple[Poly, ...] | None]


def split_by_independence(state: ProofState, monomial: Monomial, given: tuple[Poly, ...]) -> Poly | None:
    for items, source in state.independent:
        keys = [_collect_keys(state, items, [from_atom(atom, e)]) for atom, e in monomial] + [
            _collect_keys(state, items, given)
        ]
        if None not in keys:
            result = _split_mean(state, monomial, given, keys, frozenset())
            if (
                result := result if result is not None or given else _split_indexed_product(state, items, monomial)
            ) is not None:
                state.used_assumptions.add(source)
                return result
    return None


def are_independent(state: ProofState, x: Atom, y: Atom) -> bool:
    """Return whether `x` and `y` belong, for all values of their indices, to different items of one assumption."""
    for items, source in state.independent:
        first_keys, other = (_collect_keys(state, items, [from_atom(atom)]) for atom in (x, y))
        if first_keys and other:
            (position, values), (other_position, other_values) = first_keys[0], other[0]
            pairs = zip(values or (), other_values or (), strict=False)
            if position != other_position or any(not build_delta(state, u, v) for u, v in pairs):
                state.used_assumptions.add(source)
                return True
    return False


def _split_indexed_product(state: ProofState, items: tuple[IndependentItem, ...], monomial: Monomial) -> Poly | None:
    """Factorise the expectation of an indexed product, or exp of a sum, whose i-th factor depends only on item i."""

    index, factors = None, []
    for atom, e in monomial:
        fold, weight = atom, ONE
        if atom[0].kind == HeadKind.EXP:
            (exponent,) = get_parts(atom)[0]
            varying = [factor for factor in exponent if factor[0][0].is_random]
            fold, weight = varying[0][0], Poly({tuple([factor for factor in exponent if factor not in varying]): e})
            if varying != [(fold, 1)] or fold[0].kind != HeadKind.SUM:
                return None
        elif atom[0].kind != HeadKind.PRODUCT or e % 1 or e < 0:
            return None
        bound, (body,) = state.open_atom(fold)
        index = index or bound[0]
        if len(bound) > 1 or bound[0].get_range() != index.get_range():
            return None
        body = body.rename_indices({bound[0]: index})
        factors.append(body ** int(e) if fold is atom else build_exp(state, body * weight))
    keys = _collect_keys(state, items, factors)
    if index is None or keys is None or any(values != (index.to_poly(),) for _, values in keys):
        return None
    return product_over(state, index, state.compute_expectation(multiply_polys(factors)))


def _collect_keys(
    state: ProofState, items: tuple[IndependentItem, ...], polys: Any, bound: tuple[Index, ...] = ()
) -> list[Key] | None:
    """Return the keys of the `items` on which `polys` depend, or None if they depend on another random variable."""
    keys: list[Key] = []
    for atom in [atom for p in polys for atom in p.get_atoms() if atom[0].is_random]:
        inner, parts = state.open_atom(atom)
        if atom[0].kind in (HeadKind.ENTRY, HeadKind.SYMBOL):
            atom_keys = _match_item(state, items, atom[0].data, parts, bound)
        else:
            atom_keys = _collect_keys(
                state, items, parts[1:] if atom[0].kind == HeadKind.MEAN else parts, (*bound, *inner)
            )
        if atom_keys is None:
            return None
        keys += atom_keys
    return keys


def _match_item(
    state: ProofState,
    items: tuple[IndependentItem, ...],
    symbol: Symbol,
    subscripts: list[Poly],
    bound: tuple[Index, ...],
) -> list[Key] | None:
    for position, item in enumerate(items):
        if item.symbol == symbol and len(item.pattern) <= len(subscripts):
            bindings = dict(zip(item.pattern, subscripts, strict=False))
            agrees = all(bindings[index] == value for index, value in zip(item.pattern, subscripts, strict=False))
            if agrees and all(state.is_in_range(value, index, bindings) for index, value in bindings.items()):
                values = tuple([value for index, value in bindings.items() if not index.pinned])
                return [(position, values if all(value.get_indices().isdisjoint(bound) for value in values) else None)]
    return None


def _split_mean(
    state: ProofState,
    monomial: Monomial,
    given: tuple[Poly, ...],
    keys: list[Any],
    distinct_pairs: frozenset[frozenset[Poly]],
) -> Poly | None:
    """Return the expectation where the subscripts in each of `distinct_pairs` differ. `keys[-1]` is for `given`."""

    edges: list[set[Any]] = [{position} for position in range(len(keys))]
    for (first, first_keys), (second, second_keys) in combinations(enumerate(keys), 2):
        for a, b in [(a[1], b[1]) for a in first_keys for b in second_keys if a[0] == b[0]]:
            pairs = [] if a is None or b is None else [(u, v) for u, v in zip(a, b, strict=True) if u != v]
            if any(frozenset(pair) in distinct_pairs or not build_delta(state, *pair) for pair in pairs):
                continue
            for u, v in pairs:
                for retained, eliminated in ((u, state.as_index(v)), (v, state.as_index(u))):
                    if eliminated is not None and _can_identify(state, monomial, given, retained, eliminated):
                        distinct_mean = _split_mean(state, monomial, given, keys, distinct_pairs | {frozenset((u, v))})
                        if distinct_mean is None:
                            return None
                        p, *conditioning = [
                            state.substitute_values(poly, {eliminated: retained})
                            for poly in (Poly({monomial: 1}), *given)
                        ]
                        equal = build_delta(state, u, v)
                        return equal * state.compute_expectation(p, conditioning) + (ONE - equal) * distinct_mean
            edges[first].add(second)
    means = []
    groups = [members for _, members in find_components(range(len(keys)), edges.__getitem__)]
    for members in groups:
        factors = tuple([monomial[position] for position in sorted(members) if position < len(monomial)])
        conditioning = list(given) if len(monomial) in members else []
        if len(factors) == len(monomial) and len(conditioning) == len(given):
            return None
        means.append(state.compute_expectation(Poly({factors: 1}), conditioning))
    return multiply_polys(means)


def _can_identify(
    state: ProofState, monomial: Monomial, given: tuple[Poly, ...], retained: Poly, eliminated: Index
) -> bool:
    present = Poly({monomial: 1}).get_indices().union(*[p.get_indices() for p in given])
    is_referenced = eliminated in retained.get_indices() or any(
        eliminated in index.get_dependencies() for index in present
    )
    return not eliminated.pinned and not is_referenced and state.is_in_range(retained, eliminated)
