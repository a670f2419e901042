"""Powers and the built-in functions, with their side conditions for definedness and smoothness."""

from __future__ import annotations

from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import Fraction, Poly, consume_budget
from derive.kernel.core.signs import (
    ANY,
    NEG,
    NONNEG,
    NONZERO,
    POS,
    RELATION_MASKS,
    has_sign,
    is_integer,
    learn_sign,
    prove_sign,
)
from derive.kernel.core.state import UnsupportedTermError
from derive.kernel.normalization.base import BaseTranslator, Value
from derive.kernel.normalization.square_matrices import translate_inverse
from derive.kernel.theories import blocks
from derive.kernel.theories.blocks import BlockMatrix
from derive.kernel.theories.indicators import build_indicator
from derive.kernel.theories.powers import build_abs, build_exp, build_log, build_symbolic_power
from derive.kernel.theories.special_functions import build_beta, build_binomial, build_gamma
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.statements import Relation

_MASK_RELATIONS = {POS: ">", NONNEG: ">=", NONZERO: "!="}


def translate_with_sign(translator: BaseTranslator, term: t.Term, mask: int, exact: bool = False) -> Poly:
    p = translator.to_scalar(term)
    translator.require_sign(p, mask, Relation(_MASK_RELATIONS[mask], term, t.ZERO), exact)
    return p


def translate_power(translator: BaseTranslator, base: t.Term, exponent: t.Term) -> Value:
    state, e = translator.state, translator.to_scalar(exponent)
    constant = None if translator.is_varying(exponent) else e.as_constant()
    is_negative = has_sign(state, e, NEG)
    is_even = constant is not None and constant >= 0 and constant % 2 == 0
    if isinstance(base, t.Norm):
        squares = blocks.compute_squared_norm(state, translator.to_matrix(base.body))
        if not is_even and (
            translator.is_varying(base) or translator.is_varying(exponent) or not prove_sign(state, e, NONNEG)
        ):
            translator.require_sign(squares, POS, Relation(">", base, t.ZERO), is_negative)
        if not is_even and translator.mode == "prove":
            learn_sign(state, squares, NONNEG, frozenset(translator.indices))
        return build_symbolic_power(state, squares, e * Fraction(1, 2))
    if is_even and isinstance(base, t.Call) and base.name == "abs":  # smooth, although the absolute value is not
        return translate_power(translator, base.arguments[0], exponent)
    value = translator.to_value(base)
    if isinstance(value, BlockMatrix):
        if constant is None or constant % 1:
            raise UnsupportedTermError(Message("symbolic-matrix-power", exponent=exponent))
        consume_budget(100 * abs(int(constant)))
        factor = translate_inverse(translator, base) if constant < 0 else value
        return (
            blocks.multiply_chain(state, *[factor] * abs(int(constant)))
            if constant
            else blocks.build_identity(state, value.heights)
        )
    p = translator.to_scalar(base)
    if is_integer(state, e) and not translator.is_varying(exponent):
        if not prove_sign(state, e, NONNEG):
            translate_with_sign(translator, base, NONZERO, is_negative)
    elif translator.is_varying(base) or translator.is_varying(exponent) or not prove_sign(state, e, NONNEG):
        translate_with_sign(translator, base, POS, constant is not None)
        if constant is None:
            return build_exp(state, e * build_log(state, p))
    else:
        translate_with_sign(translator, base, NONNEG, constant is not None)
    result = build_symbolic_power(state, p, e)
    return result if isinstance(value, Poly) else value.map_entries(lambda _: result)


def translate_call(translator: BaseTranslator, name: str, arguments: tuple[t.Term, ...]) -> Value:
    state, x, function = translator.state, arguments[0], FUNCTIONS[name]
    match name:
        case "sqrt":
            return translate_power(translator, x, t.Div(t.ONE, t.TWO))
        case "abs" | "sign":
            p = translate_with_sign(translator, x, NONZERO) if translator.is_varying(x) else translator.to_scalar(x)
            return (
                build_abs(state, p)
                if name == "abs"
                else build_indicator(state, p, POS) - build_indicator(state, p, NEG)
            )
        case "factorial":
            return build_gamma(state, translate_with_sign(translator, x, NONNEG) + 1)
        case "beta":
            return build_beta(state, *[translate_with_sign(translator, argument, POS) for argument in arguments])
        case "binomial" if all(is_integer(state, translator.to_scalar(argument)) for argument in arguments):
            return build_binomial(state, translate_with_sign(translator, x, NONNEG), translator.to_scalar(arguments[1]))
        case _ if function.expansion:
            return translator.to_scalar(function.expansion(*arguments))
        case _ if function.arity == 1 and (function.is_total or function.domain):
            if domain := function.domain:
                mask = RELATION_MASKS[domain.sign] & (NONZERO if translator.is_varying(x) else ANY)
                translate_with_sign(translator, domain.formula(x), mask, domain.is_exact)
            p, build = translator.to_scalar(x), state.builders.get(name)
            return build(state, (), p) if build else state.build_atom(HeadKind.CALL, p, data=name)
    raise UnsupportedTermError(Message("unsupported-call", name=name))
