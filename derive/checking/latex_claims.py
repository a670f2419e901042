"""Checking a LaTeX claim. A refutation must hold for every parse of ambiguous notation."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from derive.checking.claims import build_context, decide_steps
from derive.checking.result import Result, Verdict
from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.statements import Context, Property, Statement
from derive.terms.substitution import get_varied_symbol
from derive.terms.tree import Apply, Derivative, Pow, PseudoInverse


def check_latex_claim(text: str, given: Sequence[Any]) -> list[Result]:
    """Return one result for each link of the chain in `text`."""
    results = _check_latex(text, given)
    return _check_alternative_parses(text, given, results) if _has_refutation(results) else results


def _check_latex(text: str, given: Sequence[Any]) -> list[Result]:
    from derive.latex.errors import AmbiguousNotationError
    from derive.latex.formulas import parse_conditional_claim

    try:
        context = build_context(given, text=text)
    except AmbiguousNotationError as error:
        return [Result(Verdict.UNKNOWN, reason=Message("declaration-parse-error", cause=error.message))]
    try:
        steps, conditions, possible_conditions, captures = parse_conditional_claim(text, context)
    except DeriveError as error:
        return [Result(Verdict.UNKNOWN, reason=Message("claim-parse-error", cause=error.message))]
    results = decide_steps(steps, context.with_assumptions(*conditions))
    if possible_conditions and _has_refutation(results):
        reason = Message("ambiguous-condition", condition=possible_conditions[0])
        restricted = decide_steps(steps, context.with_assumptions(*possible_conditions))
        results = _merge_parse_results(results, restricted, reason)
        # These counterexamples satisfy the conditions, and so refute both parses.
        results = [new if old.verdict is Verdict.REFUTED else old for old, new in zip(results, restricted, strict=True)]
    for variable, function in captures[:1]:
        reason = Message("ambiguous-variable-capture", variable=variable, function=function)
        results = _merge_parse_results(results, [Result(Verdict.UNKNOWN)] * len(results), reason)
    return [_exclude_unintended_models(result, step, context) for result, step in zip(results, steps, strict=True)]


def _exclude_unintended_models(result: Result, step: Statement, context: Context) -> Result:
    """Return `result`, unless its counterexample may violate what the author meant by the declarations."""
    from derive.latex.elaboration.aliases import find_aliased_names
    from derive.latex.elaboration.values import classify_shape

    if result.verdict is not Verdict.REFUTED:
        return result
    for base, alias in find_aliased_names(step, context):
        return Result(Verdict.UNKNOWN, result.claim, Message("aliased-names", first=base.name, second=alias.name))
    symmetric = [p.subject for p in context.assumptions if isinstance(p, Property) and p.name != "invertible"]
    for node in step.walk():
        if isinstance(node, Derivative) and get_varied_symbol(node.variable) in symmetric:
            return Result(Verdict.UNKNOWN, result.claim, Message("symmetric-derivative", name=node.variable))
        is_power = isinstance(node, Pow | PseudoInverse) and result.code == "shape-mismatch"
        if is_power and classify_shape(node.get_fields()[0]) in ("column", "row"):
            return Result(Verdict.UNKNOWN, result.claim, Message("entrywise-power", term=node))
    symbols = step.free_symbols()
    for assumption in context.assumptions:  # f(x) > 0 holds at one point, but may be meant for every x
        for call in (node for node in assumption.walk() if isinstance(node, Apply) and node.function in symbols):
            if any(point in assumption.free_symbols() and point not in symbols for point in call.arguments):
                return Result(Verdict.UNKNOWN, result.claim, Message("pointwise-assumption", assumption=assumption))
    return result


def _check_alternative_parses(text: str, given: Sequence[Any], results: list[Result]) -> list[Result]:
    """Return `results` without the refutations that depend on how an ambiguous comma or bracket is parsed."""
    from derive.latex.elaboration.alternatives import ALTERNATIVE_PARSES

    for rewrite, reason in ALTERNATIVE_PARSES:
        source = [text, *given]
        rewritten = ["\n".join(map(rewrite, item.split("\n"))) if isinstance(item, str) else item for item in source]
        if any(isinstance(old, str) and old != new for old, new in zip(source, rewritten, strict=True)):
            with suppress(DeriveError):  # a malformed alternative, such as vector(1.250), is not a valid parse
                alternatives = _check_latex(rewritten[0], rewritten[1:])
                if len(alternatives) == len(results) and alternatives[0].claim is not None:
                    results = _merge_parse_results(results, alternatives, reason)
    return results


def _has_refutation(results: Sequence[Result]) -> bool:
    return any(result.verdict is Verdict.REFUTED for result in results)


def _merge_parse_results(results: Sequence[Result], alternatives: Sequence[Result], reason: Message) -> list[Result]:
    """Return `results`, with `unknown` for `reason` where a link is refuted but its alternative parse is not."""
    return [
        Result(Verdict.UNKNOWN, result.claim, reason)
        if result.verdict is Verdict.REFUTED and alternative.verdict is not Verdict.REFUTED
        else result
        for result, alternative in zip(results, alternatives, strict=True)
    ]
