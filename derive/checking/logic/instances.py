"""Instantiating a proved result at other terms, or at the uniform distribution on samples."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from derive.checking.logic.rules import InferenceRule, Statements, desugar_statement, to_rules
from derive.checking.logic.values import build_substitution_conditions
from derive.dsl.theorem import Citation
from derive.errors import DeriveError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.logic import COMPOUND_TYPES, And, Implies
from derive.terms.shapes import infer_shape, is_scalar, is_wildcard_shape
from derive.terms.statements import Distributed, Independent, Statement, is_event, quantify_over
from derive.terms.substitution import MOMENT_TYPES, is_random, make_fresh_symbol, substitute, unfold_definition
from derive.terms.tree import Kind, Symbol, Term

# Nodes with no counterpart on samples, unless `_instantiate_on_samples` has a case for them.
_UNSAMPLED_TYPES = (*MOMENT_TYPES, t.Derivative, Independent, Distributed)


def instantiate_citation(
    citation: Citation, hypotheses: Statements, statement: Statement
) -> tuple[Statements, list[InferenceRule]]:
    """Return the requirements and the rules of `citation`. `hypotheses` must imply `statement`."""
    if not citation.values and citation.samples is None:
        return hypotheses, to_rules(statement)
    # Universal quantifiers are removed, so that their variables can be substituted like free symbols.
    implication = Implies(
        And(hypotheses), And(tuple(Implies(And(premises), conclusion) for premises, conclusion in to_rules(statement)))
    )
    values = dict(citation.values)
    for symbol in values:
        if symbol not in implication.free_symbols():
            hint = " declared in this way" if any(s.name == symbol.name for s in implication.free_symbols()) else ""
            raise DeriveError(Message("unknown-cited-symbol", name=symbol.name, hint=hint))
    if citation.samples is not None:
        implication, values = _instantiate_on_samples(implication, values, citation.samples)
    values = _infer_sizes(values)
    result: Any = substitute(implication, values)
    rules = [InferenceRule(rule_node.premise.parts, rule_node.conclusion) for rule_node in result.conclusion.parts]
    return (*build_substitution_conditions(values, implication), *result.premise.parts), rules


def _infer_sizes(values: dict[Symbol, Term]) -> dict[Symbol, Term]:
    """Return `values` with the sizes that they imply, which `build_substitution_conditions` then checks."""
    sizes: dict[Symbol, Term] = {}
    for symbol, value in values.items():
        pairs: list[tuple[Term, Term]] = []
        if isinstance(value, Symbol | t.Definition) and value.ranges:
            pairs += [
                (declared_range.high, actual_range.high)
                for declared_range, actual_range in zip(symbol.ranges, value.ranges, strict=False)
            ]
            value = t.Member(value, value.get_bound_symbols())
        if symbol.shape and not is_wildcard_shape(shape := infer_shape(value)):
            pairs += zip(symbol.shape, shape, strict=True)
        for declared, actual in pairs:
            if isinstance(declared, Symbol):
                sizes.setdefault(declared, actual)
    return {symbol: value for symbol, value in (sizes | values).items() if value != symbol}


def _instantiate_on_samples(
    implication: Implies, values: dict[Symbol, Term], sample_range: t.Range
) -> tuple[Any, dict[Symbol, Term]]:
    """Return `implication` with families of constants for its random variables, and the values of those families."""
    if sample_range.low != t.ONE or sample_range.excluding:
        raise DeriveError(Message("invalid-sample-range"))
    used_names = [part for part in implication.walk() if isinstance(part, Symbol)]
    used_names.append(size := make_fresh_symbol(Symbol("N", Kind.COUNT), used_names))
    index_range = t.Range(make_fresh_symbol(sample_range.index, used_names), t.ONE, size)
    members: dict[Symbol, Term] = {}
    new_values = {symbol: value for symbol, value in values.items() if not symbol.random} | {size: sample_range.high}
    for symbol in filter(is_random, implication.free_symbols()):
        if symbol not in values or symbol.ranges or is_event(symbol):
            raise DeriveError(Message("missing-sample-value", name=symbol.name))
        family = replace(make_fresh_symbol(symbol, used_names), random=False, ranges=(index_range,))
        used_names.append(family)
        members[symbol] = t.Member(family, (index_range.index,))
        new_values[family] = t.Definition(symbol.name, values[symbol], (), (sample_range,))

    def build_mean(body: Term) -> Term:
        return 1 / size * t.Sum(substitute(body, members), index_range)

    def convert_term(part: Any) -> Any:
        match part:
            case t.Expectation(body, ()):
                return build_mean(convert_term(body))
            case t.Variance(body, ()) if is_scalar(body):
                return convert_term(t.Expectation((body - t.Expectation(body)) ** 2))
            case t.Variance(body, ()):
                return convert_term(t.Covariance(body, body))
            case t.Covariance(left, right, ()):
                first, second = (t.Bracket(side - t.Expectation(side)) for side in (left, right))
                return convert_term(t.Expectation(first * (second if is_scalar(right) else second.T)))
            case t.Probability(event, ()):
                return convert_term(t.Expectation(t.Indicator(event)))
            case t.Apply() if any(map(is_random, part.arguments)) and (unfolded := unfold_definition(part)) is not None:
                return convert_term(unfolded)
        if isinstance(part, _UNSAMPLED_TYPES) or any(map(is_random, part.get_bound_symbols())):
            raise DeriveError(Message("unsupported-sampled-term", term=part))
        return part.map_children(convert_term)

    def convert_statement(part: Any) -> Any:
        if isinstance(part, Symbol):  # the variable of a quantifier
            if is_random(part):
                raise DeriveError(Message("sampled-quantifier", name=part.name))
            return part
        if isinstance(part, COMPOUND_TYPES):
            return desugar_statement(part).map_children(convert_statement)
        part = convert_term(part)
        # What holds almost surely holds at each sample.
        return quantify_over(substitute(part, members), (index_range,)) if is_random(part) else part

    return convert_statement(implication), new_values
