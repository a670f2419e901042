"""Linear operators in general, and sums over symbolic ranges.

A sum atom is one connected monomial summed over all its indices at once. Matrix products and traces are such sums.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar

from derive.kernel.core.atoms import DELTA, INTEGER_INDEX, Index
from derive.kernel.core.budget import get_budget
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import (
    ONE,
    Atom,
    Monomial,
    Poly,
    Rational,
    apply_head,
    clear_denominators,
    collect_factors,
    consume_budget,
    from_atom,
    from_monomial,
    from_number,
    multiply_polys,
    sum_polys,
)
from derive.kernel.core.state import ProofState, UnsupportedTermError
from derive.messages import Message

T = TypeVar("T")


def apply_linear(p: Poly, varies: Callable[[Atom], bool], operator: Callable[[Monomial], Poly]) -> Poly:
    """Apply the linear `operator` to `p`, factoring out the atoms for which `varies` is false."""
    coefficients: dict[Monomial, dict[Monomial, Rational]] = {}
    for monomial, c in p.items():
        inner: list[tuple[Atom, Rational]] = []
        outer: list[tuple[Atom, Rational]] = []
        for factor in monomial:
            (inner if varies(factor[0]) else outer).append(factor)
        coefficients.setdefault(tuple(inner), {})[tuple(outer)] = c
    terms = [
        operator(inner) if outer == ONE else operator(inner) * Poly(outer) for inner, outer in coefficients.items()
    ]
    return terms[0] if len(terms) == 1 else sum_polys(terms)


def find_components(items: Sequence[T], get_keys: Callable[[T], Collection[Any]]) -> list[tuple[set[Any], list[T]]]:
    """Return the connected components of `items`, where two items are adjacent if they share a key."""
    groups: list[tuple[set[Any], list[T]]] = []
    for item in items:
        keys, members, disjoint = set(get_keys(item)), [item], []
        for group in groups:
            if keys.isdisjoint(group[0]):
                disjoint.append(group)
            else:
                keys |= group[0]
                members += group[1]
        groups = [*disjoint, (keys, members)]
    return groups


def is_rectangular(index: Index) -> bool:
    return index.high is not None and not index.get_dependencies()


def expand_sums(
    state: ProofState, monomial: Monomial, should_expand: Callable[[Atom, list[Index]], bool]
) -> tuple[list[Index], Monomial]:
    """Return the indices and summand of `monomial` as one sum, expanding the sums that `should_expand` selects."""
    bound: list[Index] = []
    factors: list[tuple[Atom, Rational]] = []
    for atom, e in monomial:
        while atom[0].kind == HeadKind.SUM and e >= 1:
            consume_budget(5)
            inner, (body,) = state.open_atom(atom)
            if not should_expand(atom, inner) or list(body.values()) != [1]:
                break
            bound += inner
            factors += next(iter(body))
            e -= 1
        if e:
            factors.append((atom, e))
    return bound, collect_factors(factors)


def check_hoisted_factors(state: ProofState, indices: Sequence[Index], p: Poly) -> None:
    """Check that the factors of `p` that are constant in `indices` are defined even if a range is empty.

    For i = 1..m, 1/(m i) is defined, but 1/m is not.
    """
    if any([index.may_be_empty for index in indices]):
        for atom, e in dict.fromkeys([factor for monomial in p for factor in monomial]):
            is_dependent = not set(atom[1]).isdisjoint(indices) or not atom[0].symbols.isdisjoint(state.placeholders)
            if not is_dependent and not state.is_defined(Poly({((atom, e),): 1})):
                raise UnsupportedTermError(Message("empty-range-factor"))


def sum_over(state: ProofState, indices: Sequence[Index], p: Poly) -> Poly:
    """Return the sum of `p` over `indices`, which are listed outermost first."""
    if len(indices) > 1 and not all(map(is_rectangular, indices)):
        return sum_over(state, indices[:1], sum_over(state, indices[1:], p))
    if not indices or not p:
        return p
    bound = frozenset(indices)
    check_hoisted_factors(state, indices, p)
    return apply_linear(
        p, lambda atom: not bound.isdisjoint(atom[1]), lambda inner: _sum_monomial(state, indices, inner)
    )


def _sum_monomial(state: ProofState, indices: Sequence[Index], monomial: Monomial) -> Poly:
    """Return the sum of `monomial`. One that no rule rewrites is cached, independently of index names."""
    numbering = {index: position for position, index in enumerate(indices)}
    shape = []
    for (head, args), e in monomial:
        if not head.is_plain:
            return _normalize_sum(state, indices, monomial)
        shape.append((head, tuple([numbering.setdefault(i, len(numbering)) for i in args]), e))
    key = (tuple(shape), *[index.key for index in indices])
    if (cached := state.sum_cache.get(key)) is not None:
        head, positions, cost = cached
        consume_budget(cost)  # a cache hit saves time but not budget
        order = list(numbering)
        return state.resolve_atom(apply_head(head, tuple([order[position] for position in positions])))
    budget = get_budget()
    before = budget.remaining
    result = _normalize_sum(state, indices, monomial)
    atom = result.as_atom()
    has_symbolic_length = all(
        i.high is not None and i.low is not None and (i.high - i.low).as_constant() is None for i in indices
    )
    if (
        atom
        and monomial
        and atom[0].kind == HeadKind.SUM
        and atom[0].is_plain
        and not state.solutions
        and has_symbolic_length
    ):
        state.sum_cache[key] = atom[0], tuple([numbering[i] for i in atom[1]]), before - budget.remaining
    return result


def _normalize_sum(state: ProofState, indices: Sequence[Index], monomial: Monomial) -> Poly:
    if indices[0].high is None:
        return state.sum_infinite_series(indices[0], monomial)
    bound = list(indices)
    if is_rectangular(indices[0]):
        inner, monomial = expand_sums(state, monomial, lambda _, inner: all(map(is_rectangular, inner)))
        bound += inner
    for position, (atom, _) in enumerate(monomial):
        if atom[0].kind in (HeadKind.DELTA, HeadKind.ZERO) and (solution := _solve_delta(state, atom, bound)):
            remainder = from_monomial(monomial[:position] + monomial[position + 1 :])
            return sum_over(
                state, [i for i in bound if i != solution[0]], state.substitute_values(remainder, dict([solution]))
            )
    bound_set = frozenset(bound)
    groups = find_components(monomial, lambda factor: bound_set.intersection(factor[0][1]))
    unused = bound_set.difference(*[component for component, _ in groups])
    groups += [({index}, []) for index in bound if index in unused]
    return multiply_polys(
        [
            _sum_component(state, [i for i in bound if i in component], tuple(sorted(factors)))
            for component, factors in groups
        ]
    )


def _solve_delta(state: ProofState, atom: Atom, bound: list[Index]) -> tuple[Index, Poly] | None:
    """Return an index of `bound` and the value in its range at which the equality indicator `atom` is 1, or None."""
    parts = state.open_atom(atom)[1]
    equation = parts[0] - parts[1] if atom[0] is DELTA else parts[0]
    for index in reversed(bound):
        coefficient = equation.get((((INTEGER_INDEX, (index,)), 1),))
        if coefficient in (1, -1):
            value = index.to_poly() - equation * coefficient
            if index not in value.get_indices() and state.is_in_range(value, index):
                return index, value
    return None


def _sum_component(state: ProofState, bound: list[Index], monomial: Monomial) -> Poly:
    if not bound:
        return from_monomial(monomial)
    first = bound[0]
    assert first.low is not None and first.high is not None
    if len(bound) == 1:
        length = first.high - first.low + 1
        if (fixed := length.as_constant()) is not None and fixed <= (1 if first.low == ONE else 4):
            return sum_polys(
                [state.substitute_values(from_monomial(monomial), {first: first.low + k}) for k in range(int(fixed))]
            )
        if (value := state.sum_in_closed_form(first, monomial)) is not None:
            return value
    return state.build_atom(HeadKind.SUM, Poly({monomial: 1}), bound=bound)


def contract_deltas(state: ProofState, p: Poly) -> Poly:
    """In each monomial of `p` with the factor delta(i, j), replace one of i and j by the other."""

    def contract_monomial(monomial: Monomial) -> Poly:
        for position, (atom, _) in enumerate(monomial):
            if atom[0] is DELTA:
                for retained, eliminated in (atom[1], atom[1][::-1]):
                    if not eliminated.pinned and state.is_in_range(retained.to_poly(), eliminated):
                        remainder = from_monomial(monomial[:position] + monomial[position + 1 :])
                        if any(eliminated in other.get_dependencies() for other in remainder.get_indices()):
                            continue
                        return from_atom(atom) * contract_deltas(
                            state, state.substitute_values(remainder, {eliminated: retained.to_poly()})
                        )
        return Poly({monomial: 1})

    if all(head is not DELTA for head, _ in p.get_atoms()):
        return p
    return sum_polys([contract_monomial(monomial) * from_number(c) for monomial, c in p.items()])


def is_identically_zero(state: ProofState, p: Poly) -> bool:
    return not p or not clear_denominators(contract_deltas(state, p))
