"""The concrete proof state, which links the core to the theories."""

from __future__ import annotations

from collections.abc import Callable

from derive.kernel.core import binders, certificates, signs
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Poly
from derive.kernel.core.state import ProofState
from derive.kernel.normalization import terms
from derive.kernel.theories import (
    distributions,
    expectation,
    indicators,
    integrals,
    matrices,
    powers,
    series,
    special_functions,
)

_BUILDERS: dict[str, Callable[..., Poly]] = {
    HeadKind.GROUP: lambda state, _, p: p,
    HeadKind.ABS: lambda state, _, p: powers.build_abs(state, p),
    HeadKind.LOG: lambda state, _, p: powers.build_log(state, p),
    HeadKind.EXP: lambda state, _, p: powers.build_exp(state, p),
    HeadKind.POWER: lambda state, _, base, exponent: powers.build_symbolic_power(state, base, exponent),
    HeadKind.GAMMA: lambda state, _, p: special_functions.build_gamma(state, p),
    HeadKind.BINOMIAL: lambda state, _, n, k: special_functions.build_binomial(state, n, k),
    HeadKind.COS: lambda state, _, p: special_functions.build_cos_sin(state, p)[0],
    HeadKind.SIN: lambda state, _, p: special_functions.build_cos_sin(state, p)[1],
    HeadKind.DELTA: lambda state, _, a, b: indicators.build_delta(state, a, b),
    HeadKind.LESS: lambda state, _, a, b: indicators.build_less(state, a, b),
    HeadKind.ZERO: lambda state, _, p: indicators.build_indicator(state, p, signs.NIL),
    HeadKind.POSITIVE: lambda state, _, p: indicators.build_indicator(state, p, signs.POS),
    HeadKind.SUM: binders.sum_over,
    HeadKind.PRODUCT: lambda state, bound, body: series.product_over(state, bound[0], body),
    HeadKind.INTEGRAL: lambda state, bound, body, low, high: integrals.integrate_poly(state, body, bound[0], low, high),
    HeadKind.MEAN: lambda state, _, body, *given: expectation.compute_expectation(state, body, given),
    HeadKind.LINK: lambda state, _, a, b: matrices.build_link(state, a, b),
    HeadKind.DET: lambda state, bound, matrix: matrices.build_determinant(state, matrix, *bound),
    HeadKind.INVERSE: lambda state, *atom: matrices.build_inverse_entry(state, *matrices.unpack_inverse(*atom)),
    HeadKind.PSEUDOINVERSE: lambda state, *atom: matrices.build_pseudoinverse_entry(
        state, *matrices.unpack_inverse(*atom)
    ),
}
# A kind that is absent is defined wherever its parts are, and in the domain of its function's record.
_DOMAIN_CHECKS: dict[HeadKind, Callable[..., bool]] = {
    HeadKind.LOG: lambda state, _, p: signs.prove_sign(state, p, signs.NONZERO),
    HeadKind.POWER: lambda state, _, base, exponent: powers.is_power_defined(state, base, exponent),
    HeadKind.BINOMIAL: lambda state, _, n, k: signs.prove_sign(state, n, signs.NONNEG),
    HeadKind.INVERSE: lambda state, bound, matrix, _: matrices.is_invertible(state, matrix, *bound),
}


class KernelState(ProofState):
    builders, domain_checks = _BUILDERS, _DOMAIN_CHECKS
    may_be_empty = signs.may_be_empty
    is_in_range = signs.is_in_range
    is_defined = certificates.is_defined
    verify_certificate = certificates.verify_certificate
    factorise_poly = powers.factorise_poly
    build_power = powers.build_power
    sum_infinite_series = series.sum_infinite_series
    sum_in_closed_form = series.sum_in_closed_form
    integrate_poly = integrals.integrate_poly
    apply_formula = terms.apply_formula
    has_density = distributions.has_density
    compute_expectation = expectation.compute_expectation
