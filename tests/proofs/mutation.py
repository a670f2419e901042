"""Generation of all single mutations of a step."""

from dataclasses import replace

from derive.terms import tree as t
from derive.terms.logic import COMPOUND_TYPES
from derive.terms.statements import ForAll, Relation, quantify_over


def generate_mutants(step):
    """Yield the kind, the mutated part and the resulting step of each mutation of `step`."""
    for dropped in step.hypotheses:
        yield "dropped assumption", dropped, replace(step, hypotheses=tuple(h for h in step.hypotheses if h != dropped))
    if isinstance(step.claim, COMPOUND_TYPES):
        return
    relation, ranges = step.claim.get_fields() if isinstance(step.claim, ForAll) else (step.claim, ())
    sign, left, right = relation.get_fields()
    for kind, part, changed in [*_mutate_side(right), *_mutate_subterms(right)]:
        yield kind, part, replace(step, claim=quantify_over(Relation(sign, left, changed), ranges))
    if right == t.ZERO or step.previous_line:  # otherwise the left side is the right side of the step before
        for kind, part, changed in _mutate_subterms(left):
            yield kind, part, replace(step, claim=quantify_over(Relation(sign, changed, right), ranges))


def _mutate_side(side):
    if side == t.ZERO:
        return
    yield "sign", side, t.Neg(side)
    yield "coefficient", side, t.Mul((t.TWO, side))


def _mutate_subterms(term):
    """Yield the mutations of `term` and its subterms. The bodies of definitions, ranges and subscripts are skipped."""
    yield from _mutate_node(term)
    match term:
        case t.Add(parts) | t.Mul(parts) | t.Call(_, parts):
            for index, inner in enumerate(parts):
                for kind, part, changed in _mutate_subterms(inner):
                    yield kind, part, type(term)(*term.get_fields()[:-1], _replace_at(parts, index, changed))
        case _:
            for name in ("body", "base", "numerator", "denominator", "left", "right", "matrix"):
                if hasattr(term, name) and not isinstance(term, t.Definition):
                    for kind, part, changed in _mutate_subterms(getattr(term, name)):
                        yield kind, part, replace(term, **{name: changed})


def _mutate_node(term):
    match term:
        case t.Add(terms):
            for index, part in enumerate(terms):
                yield (
                    "sign",
                    part,
                    t.Add(_replace_at(terms, index, part.body if isinstance(part, t.Neg) else t.Neg(part))),
                )
                yield "dropped term", part, t.Add(_replace_at(terms, index))
        case t.Mul(factors):
            for index in range(len(factors) - 1):
                swapped = (*factors[:index], factors[index + 1], factors[index], *factors[index + 2 :])
                if swapped != factors:
                    yield "swapped factors", t.Mul(factors[index : index + 2]), t.Mul(swapped)
        case t.Pow(base, t.Number(power)):
            yield "exponent", term, t.Pow(base, t.Number(power + 1))
        case t.Number(value) if value:
            yield "coefficient", term, t.Number(value + 1)
        case t.Transpose(body):
            yield "transpose", term, body


def _replace_at(parts, index, *new):
    return (*parts[:index], *new, *parts[index + 1 :])
