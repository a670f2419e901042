"""The choice of the breakpoints and substitutions that reduce an improper integral to a Gaussian or Euler integral."""

from __future__ import annotations

from collections.abc import Iterator

from derive.kernel.core.atoms import CONTINUOUS_INDEX, Index
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, ZERO, Fraction, Monomial, Poly, from_number, get_parts
from derive.kernel.core.signs import NONZERO, prove_sign
from derive.kernel.core.state import ProofState
from derive.kernel.theories.integrals import compute_growth
from derive.kernel.theories.powers import build_power


def find_substitution(state: ProofState, monomial: Monomial, x: Index) -> tuple[str, Poly] | None:
    """Return the name and parameter of a kernel substitution for `x` in `monomial`, or None."""
    if x.low is not None and x.high is not None:
        if (x.low, x.high) != (ZERO, ONE):
            return "unit", ONE
        remainder = compute_growth(state, monomial, x).remainder
        return (
            ("exp", ONE)
            if remainder and not any(len(p) > 1 for _, p in _find_varying_arguments(Poly({remainder: 1}), x))
            else None
        )
    if x.low:
        return "shift", x.low
    for outer_kind, argument in _find_varying_arguments(Poly({monomial: 1}), x):
        varying = [tuple([factor for factor in term if x in factor[0][1]]) for term in argument]
        terms = [compute_growth(state, term, x) for term in varying if term]
        coefficients = argument.group_by_power((CONTINUOUS_INDEX, (x,)))
        if x.low is None:
            if terms[0].b:
                return "log", terms[0].b
            if (
                outer_kind == HeadKind.GROUP
                and {1, 2} <= coefficients.keys()
                and prove_sign(state, coefficients[2], NONZERO)
            ):
                return "shift", coefficients[1] * build_power(state, coefficients[2], -1) * Fraction(-1, 2)
        elif outer_kind == HeadKind.EXP and any(
            a[0].kind == HeadKind.LOG and e == 2 for term in argument for a, e in term
        ):
            return "exp", ONE
        elif (
            len(terms) == 1
            and not terms[0].remainder
            and terms[0].a not in (ZERO, ONE, from_number(1 + (outer_kind == HeadKind.EXP)))
        ):
            return "power", terms[0].a
    return None


def _find_varying_arguments(p: Poly, x: Index) -> Iterator[tuple[HeadKind, Poly]]:
    """Yield the exponents and multi-term arguments in `p` that depend on `x`, innermost first."""
    for atom in [
        a
        for a in p.get_atoms()
        if x in a[1] and a[0].kind in (HeadKind.EXP, HeadKind.GROUP, HeadKind.LOG) and not a[0].binders
    ]:
        (argument,) = get_parts(atom)
        yield from _find_varying_arguments(argument, x)
        if atom[0].kind == HeadKind.EXP or len(argument) > 1:
            yield HeadKind.EXP if atom[0].kind == HeadKind.EXP else HeadKind.GROUP, argument


def find_breakpoints(p: Poly, x: Index) -> Iterator[Poly]:
    """Yield the roots of the affine functions of `x` inside the absolute values and indicators of `p`."""
    for atom in [atom for atom in p.get_atoms() if x in atom[1] and not atom[0].binders]:
        for part in get_parts(atom):
            offset, coefficient = part.split_linear((CONTINUOUS_INDEX, (x,))) or (ZERO, ZERO)
            is_piecewise = atom[0].kind in (HeadKind.ABS, HeadKind.POSITIVE, HeadKind.ZERO)
            if is_piecewise and (scale := coefficient.as_constant()) and x not in offset.get_indices():
                yield offset * (-1 / Fraction(scale))
            yield from find_breakpoints(part, x)
