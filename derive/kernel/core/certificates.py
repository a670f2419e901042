"""The inference rules that are common to all theories, and the verification of certificates.

A certificate is a tree of rule applications. Verification replays the rules and ignores the stored conclusions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from derive.kernel.core.atoms import Index, find_possibly_empty
from derive.kernel.core.binders import is_identically_zero, sum_over
from derive.kernel.core.kinds import HeadKind, RangeKind
from derive.kernel.core.polynomial import Atom, Poly, Rational, from_atom, sum_polys
from derive.kernel.core.signs import (
    ANY,
    NIL,
    NONNEG,
    NONZERO,
    POS,
    RELATION_MASKS,
    add_masks,
    get_base_domain,
    get_number_sign,
    get_power_sign,
    infer_sign,
    is_integer,
    mask_implies,
    multiply_masks,
    prove_sign,
)
from derive.kernel.core.state import ProofNode as ProofNode
from derive.kernel.core.state import ProofState

P = ParamSpec("P")

Conclusion = tuple[Poly, int]


class RuleNotApplicableError(Exception):
    """A precondition of an inference rule fails."""


RULES: dict[str, Callable[..., ProofNode]] = {}


def inference_rule(
    function: Callable[Concatenate[ProofState, P], Conclusion | ProofNode],
) -> Callable[Concatenate[ProofState, P], ProofNode]:
    """Register `function` as a rule. Unless it returns a `ProofNode`, it inherits its premises' scope and cases.

    `derive explain` shows the first line of its docstring.
    """

    @wraps(function)
    def apply_rule(state: ProofState, /, *arguments: P.args, **_: P.kwargs) -> ProofNode:
        result = function(state, *arguments, **_)
        scope: frozenset[Index] = frozenset()
        cases: frozenset[Conclusion] = frozenset()
        sources: frozenset[int] = frozenset()
        pending: list[Any] = list(arguments)
        for part in pending:
            if isinstance(part, ProofNode):
                scope, cases, sources = scope | part.scope, cases | part.cases, sources | part.sources
            elif isinstance(part, tuple):
                pending += part
            elif isinstance(part, Poly):
                pending += part.get_indices()
            elif isinstance(part, Index):
                scope |= find_possibly_empty([part])
        if not isinstance(result, ProofNode):
            return ProofNode(*result, function.__name__, arguments, scope, cases, sources)
        return ProofNode(
            result.poly, result.mask, function.__name__, arguments, result.scope, result.cases, result.sources | sources
        )

    RULES[function.__name__] = apply_rule
    return apply_rule


def require_condition(condition: object) -> None:
    if not condition:
        raise RuleNotApplicableError


def verify_certificate(
    state: ProofState, certificate: ProofNode, p: Poly, goal_mask: int, scope: Iterable[Index] = ()
) -> bool:
    """Return whether `certificate` proves `goal_mask` for `p` wherever the ranges in `scope` are not empty."""
    try:
        proof = _replay_argument(state, {}, certificate)
        require_condition(
            not proof.cases and mask_implies(proof.mask, goal_mask) and is_identically_zero(state, proof.poly - p)
        )
        for index in proof.scope - find_possibly_empty([*scope, *p.get_indices()]):
            require_condition(
                index.range_kind == RangeKind.INTEGER and prove_sign(state, index.high - index.low, NONNEG)
            )
    except (RuleNotApplicableError, ZeroDivisionError):
        return False
    state.used_assumptions |= proof.sources
    return True


def _replay_argument(state: ProofState, results: dict[int, ProofNode], argument: Any) -> Any:
    """Return `argument` with each proof in it derived again. `results` caches them by id."""
    if isinstance(argument, ProofNode):
        if id(argument) not in results:
            require_condition(argument.rule in RULES)
            results[id(argument)] = RULES[argument.rule](state, *_replay_argument(state, results, argument.arguments))
        return results[id(argument)]
    if isinstance(argument, tuple):
        return tuple.__new__(type(argument), [_replay_argument(state, results, element) for element in argument])
    require_condition(is_defined(state, argument) if isinstance(argument, Poly) else isinstance(argument, Rational))
    return argument


def is_defined(state: ProofState, p: Poly) -> bool:
    """Return whether the untrusted polynomial `p` satisfies the kernel's invariant: it is defined everywhere."""

    def is_atom_defined(atom: Atom) -> bool:
        if atom[0].kind == HeadKind.INTEGRAL:
            return atom in state.integrals
        if not atom[0].parts:
            return True
        bound, parts = state.open_atom(atom)
        bounds = [limit for index in bound for limit in (index.low, index.high) if limit]
        if not all(is_defined(state, part) for part in parts + bounds):
            return False
        if check_domain := state.domain_checks.get(atom[0].kind):
            return check_domain(state, bound, *parts)
        return not (domain := atom[0].function.domain) or prove_sign(
            state, state.apply_formula(domain.formula, parts[0]), RELATION_MASKS[domain.sign]
        )

    for monomial in p:
        for atom, e in monomial:
            if ("defined", atom) not in state.cache:
                if not is_atom_defined(atom):
                    return False
                state.cache["defined", atom] = True
            required_mask = get_base_domain(e)
            if required_mask != ANY and not prove_sign(state, from_atom(atom), required_mask):
                return False
    return True


@inference_rule
def use_assumption(state: ProofState, number: int) -> ProofNode:
    """An assumption, or a side condition that an assumption implies."""
    require_condition(0 <= number < len(state.proofs))
    return state.proofs[number]


@inference_rule
def use_inferred_sign(state: ProofState, p: Poly) -> Conclusion:
    """The sign that follows from the signs of the atoms."""
    return p, infer_sign(state, p)


@inference_rule
def square_nonnegative(state: ProofState, p: Poly) -> Conclusion:
    """A square is not negative."""
    return p * p, get_power_sign(infer_sign(state, p), 2)


@inference_rule
def combine_linear(state: ProofState, terms: tuple[tuple[Rational, ProofNode], ...]) -> Conclusion:
    """A linear combination of premises, with rational coefficients."""
    mask = NIL
    for c, proof in terms:
        mask = add_masks(mask, multiply_masks(get_number_sign(c), proof.mask))
    return sum_polys([proof.poly * c for c, proof in terms]), mask


@inference_rule
def multiply_by_poly(state: ProofState, proof: ProofNode, p: Poly) -> Conclusion:
    """A premise times a polynomial."""
    return proof.poly * p, NIL if proof.mask == NIL else multiply_masks(proof.mask, infer_sign(state, p))


@inference_rule
def multiply_proofs(state: ProofState, first: ProofNode, second: ProofNode) -> Conclusion:
    """The product of two premises."""
    return first.poly * second.poly, multiply_masks(first.mask, second.mask)


@inference_rule
def restate_proof(state: ProofState, proof: ProofNode, p: Poly) -> Conclusion:
    """The same premise, rewritten over a common denominator."""
    require_condition(is_identically_zero(state, proof.poly - p))
    return p, proof.mask


@inference_rule
def divide_proofs(state: ProofState, proof: ProofNode, divisor: ProofNode, p: Poly) -> Conclusion:
    """A premise divided by a non-zero expression."""
    require_condition(not divisor.mask & NIL and is_identically_zero(state, proof.poly - divisor.poly * p))
    return p, multiply_masks(proof.mask, divisor.mask)


@inference_rule
def take_root(state: ProofState, proof: ProofNode, p: Poly) -> Conclusion:
    """p is zero exactly when its square is."""
    require_condition(is_identically_zero(state, proof.poly - p * p))
    return p, (proof.mask & NIL) | (NONZERO if proof.mask & POS else 0)


@inference_rule
def intersect_signs(state: ProofState, first: ProofNode, second: ProofNode) -> Conclusion:
    """Two premises on the sign of one polynomial both hold."""
    require_condition(is_identically_zero(state, first.poly - second.poly))
    return first.poly, first.mask & second.mask


@inference_rule
def tighten_integer_bound(state: ProofState, proof: ProofNode) -> Conclusion:
    """A positive integer is at least 1."""
    require_condition(proof.mask == POS and is_integer(state, proof.poly))
    return proof.poly - 1, NONNEG


@inference_rule
def instantiate_proof(state: ProofState, proof: ProofNode, values: tuple[tuple[Index, Poly], ...]) -> ProofNode:
    """A premise instantiated at values in the ranges of its indices."""
    bindings = dict(values)
    require_condition(all(state.is_in_range(value, index, bindings) for index, value in bindings.items()))
    scope = discharge_indices(proof, bindings) | find_possibly_empty(
        index for value in bindings.values() for index in value.get_indices()
    )
    return ProofNode(state.substitute_values(proof.poly, bindings), proof.mask, "", (), scope, proof.cases)


@inference_rule
def sum_proof_over(state: ProofState, proof: ProofNode, indices: tuple[Index, ...]) -> ProofNode:
    """A premise summed over finite ranges."""
    require_condition(len(set(indices)) == len(indices) and all(map(is_summable, indices)))
    require_condition(
        all(set(indices[position:]).isdisjoint(index.get_dependencies()) for position, index in enumerate(indices))
    )
    mask = get_mean_sign(proof.mask) | (NIL if any(index.may_be_empty for index in indices) else 0)
    return ProofNode(sum_over(state, indices, proof.poly), mask, "", (), discharge_indices(proof, indices), proof.cases)


def is_summable(index: Index) -> bool:
    return (
        index.range_kind == RangeKind.INTEGER and index.low is not None and index.high is not None and not index.pinned
    )


def get_mean_sign(mask: int) -> int:
    """Return the possible signs of a sum or expectation of values whose signs are in `mask`."""
    return ANY if mask == NONZERO else mask


def discharge_indices(proof: ProofNode, indices: Mapping[Index, Any] | tuple[Index, ...]) -> frozenset[Index]:
    """Return the scope of `proof` without `indices`, and check that nothing remaining depends on them."""
    for other in (proof.scope | proof.poly.get_indices()).difference(indices):
        require_condition(not any(index in indices for index in other.get_dependencies()))
    for p, _ in proof.cases:
        require_condition(not any(index in indices for i in p.get_indices() for index in (i, *i.get_dependencies())))
    return proof.scope.difference(indices)


@inference_rule
def assume_case(state: ProofState, p: Poly, mask: int) -> ProofNode:
    """Assume one case of the sign of p."""
    return ProofNode(p, mask, "", (), find_possibly_empty(p.get_indices()), frozenset([(p, mask)]))


@inference_rule
def merge_cases(state: ProofState, p: Poly, mask: int, if_true: ProofNode, if_false: ProofNode) -> ProofNode:
    """A conclusion holds if it holds in two complementary cases."""
    require_condition(is_identically_zero(state, if_true.poly - if_false.poly))
    cases = (if_true.cases - {(p, mask)}) | (if_false.cases - {(p, ANY ^ mask)})
    return ProofNode(if_true.poly, if_true.mask | if_false.mask, "", (), if_true.scope | if_false.scope, cases)


@inference_rule
def eliminate_case(state: ProofState, proof: ProofNode, p: Poly) -> Conclusion:
    """Any conclusion holds in a contradictory case."""
    require_condition(proof.cases and not proof.mask & infer_sign(state, proof.poly))
    return p, 0


@inference_rule
def apply_congruence(
    state: ProofState, p: Poly, bound: tuple[Index, ...], parts: tuple[Poly, ...], *zeros: ProofNode
) -> ProofNode:
    """An operation has equal values at equal arguments.

    `p` is a power of the atom with `bound` and `parts`. Each of `zeros` is subtracted from the corresponding part.
    """
    (((atom, exponent),),) = p
    head = atom[0]
    require_condition(
        head.parts
        and head.kind not in (HeadKind.ENTRY, HeadKind.SYMBOL, HeadKind.INTEGRAL)
        and len(parts) == len(zeros)
    )
    require_condition(atom == state.make_atom(head.kind, head.data, parts, bound))
    require_condition(all(zero.mask == NIL and not zero.cases for zero in zeros))
    new = state.build_operation(head, list(bound), [part - zero.poly for part, zero in zip(parts, zeros, strict=True)])
    scope = find_possibly_empty(p.get_indices()).union(*[discharge_indices(zero, bound) for zero in zeros])
    return ProofNode(
        from_atom(atom, exponent) - state.replace_atoms(Poly({next(iter(p)): 1}), lambda _: new), NIL, "", (), scope
    )
