"""Changes of variable in an improper integral. Each is a smooth, strictly monotone map between open intervals."""

from __future__ import annotations

from derive.kernel.core.atoms import Index
from derive.kernel.core.certificates import is_defined
from derive.kernel.core.kinds import RangeKind
from derive.kernel.core.polynomial import ONE, ZERO, Poly
from derive.kernel.core.signs import NONZERO, POS, prove_sign
from derive.kernel.core.state import ProofState
from derive.kernel.theories.powers import build_abs, build_exp, build_log, build_power

_REAL_LINE, _HALF_LINE, _UNIT_INTERVAL = (None, None), (ZERO, None), (ZERO, ONE)


def change_variable(state: ProofState, p: Poly, x: Index, name: str, c: Poly) -> tuple[Poly, Index] | None:
    """Return the integrand in a new variable u, and u, or None if the map `name` does not apply to the range of `x`.

    `value` is x in terms of u, and `jacobian` is |dx/du|.
    """
    if x.range_kind != RangeKind.OPEN or x in c.get_indices() or c.is_random() or not is_defined(state, c):
        return None
    bounds = x.get_range()[:2]
    if name == "power" and bounds == _HALF_LINE and prove_sign(state, c, NONZERO):
        u = state.create_index(*_HALF_LINE, RangeKind.OPEN)
        value = build_exp(state, build_log(state, u.to_poly()) * build_power(state, c, -1))
        jacobian = value * build_power(state, u.to_poly() * build_abs(state, c), -1)
    elif name == "exp" and bounds == _HALF_LINE:
        u = state.create_index(*_REAL_LINE, RangeKind.OPEN)
        value = jacobian = build_exp(state, u.to_poly())
    elif name == "exp" and bounds == _UNIT_INTERVAL:
        u = state.create_index(*_HALF_LINE, RangeKind.OPEN)
        value = jacobian = build_exp(state, -u.to_poly())
    elif name == "log" and bounds == _REAL_LINE and prove_sign(state, c, NONZERO):
        u = state.create_index(*_HALF_LINE, RangeKind.OPEN)
        value, jacobian = (
            build_log(state, u.to_poly()) * build_power(state, c, -1),
            build_power(state, u.to_poly() * build_abs(state, c), -1),
        )
    elif name == "shift" and x.high is None:
        u = state.create_index(None if x.low is None else x.low - c, None, RangeKind.OPEN)
        value, jacobian = u.to_poly() + c, ONE
    elif name == "unit" and x.low is not None and x.high is not None and prove_sign(state, x.high - x.low, POS):
        u = state.create_index(*_UNIT_INTERVAL, RangeKind.OPEN)
        value, jacobian = x.low + (x.high - x.low) * u.to_poly(), x.high - x.low
    else:
        return None
    return state.substitute_values(p, {x: value}) * jacobian, u
