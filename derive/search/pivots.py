"""The choice of the atom for which to solve an assumed equation."""

from __future__ import annotations

from derive.kernel.core import signs
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Atom, Fraction, Head, Poly, get_denominator
from derive.kernel.core.state import ProofState
from derive.kernel.normalization.assumptions import SOLVABLE_KINDS
from derive.terms.tree import Kind

_MAX_COEFFICIENT_TERMS = {HeadKind.ENTRY: 4, HeadKind.MEAN: 3}


def choose_unknown(state: ProofState, equation: Poly) -> Atom | None:
    atoms = equation.get_atoms()
    variables = {index for index in equation.get_indices() if not index.pinned}
    nested = {head for atom in atoms for head in _collect_nested_heads(atom[0])}
    only_counts = all(symbol.kind is Kind.COUNT for atom in atoms for symbol in atom[0].symbols)
    independent = {item.symbol for group in state.independent for item in group.items}
    options = []
    for atom in atoms:
        head = atom[0]
        if head.kind not in SOLVABLE_KINDS or head in nested or not variables <= set(atom[1]):
            continue
        # Two members of a family may be the same member, and then the solution would be written into itself.
        if any(
            other != atom and other[0] is head and (variables or not _have_constant_indices(atom, other))
            for other in atoms
        ):
            continue
        powers = equation.group_by_power(atom)
        if (
            powers.keys() - {0, 1}
            or (equation.is_random() and not head.is_random)
            or (head.kind == HeadKind.SUM and (variables or head.is_random))
        ):
            continue
        coefficient, remainder = powers[1], powers.get(0, Poly())
        if head.kind == HeadKind.ENTRY:
            symbol = head.data
            is_integer = symbol.kind in (Kind.INTEGER, Kind.COUNT, Kind.EVENT)
            if (
                symbol in state.distributed_symbols
                or symbol in independent
                or head.parts
                or (symbol.kind is Kind.COUNT and not only_counts)
            ):
                continue
            if is_integer and not (
                coefficient.as_constant() and signs.is_integer(state, remainder * (1 / Fraction(coefficient[()])))
            ):
                continue
            if any(symbol in other[0].symbols and other[0] is not head for other in atoms):
                continue
            rank = (
                1 + (symbol.kind is not Kind.REAL) + 2 * (symbol in state.symmetric) + bool(atom[1] and not variables)
            )
        else:
            rank = (
                0
                if head.kind == HeadKind.MEAN
                else 3
                if head.kind in (HeadKind.SUM, HeadKind.APPLY, HeadKind.INTEGRAL)
                else 5
            )
        if len(coefficient) > _MAX_COEFFICIENT_TERMS.get(head.kind, 1) or (
            head.kind != HeadKind.ENTRY and get_denominator([equation], True)
        ):
            continue
        cost = len(coefficient) > 1 or rank >= 5, rank, len(coefficient), coefficient.as_constant() is None, -head.size
        options.append((cost, atom, coefficient))
    return next(
        (atom for _, atom, coefficient in sorted(options) if signs.prove_sign(state, coefficient, signs.NONZERO)), None
    )


def _have_constant_indices(*atoms: Atom) -> bool:
    return all(index.to_poly().as_constant() is not None for _, args in atoms for index in args)


def _collect_nested_heads(head: Head) -> set[Head]:
    inner = {child for part in head.parts for child, _ in part.get_atoms()}
    return inner.union(*map(_collect_nested_heads, inner))
