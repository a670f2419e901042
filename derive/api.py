"""Checking one claim from Python."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from derive.proof.decide import decide
from derive.proof.result import Result, Verdict
from derive.terms.coercion import as_statement, is_sympy
from derive.terms.errors import DeriveError
from derive.terms.logic import And
from derive.terms.node import Node
from derive.terms.statements import Context, ForAll, Property, Relation, Statement
from derive.terms.tree import Definition, Symbol

__all__ = ["assert_proved", "check"]

_WORST_FIRST = (Verdict.REFUTED, Verdict.UNKNOWN, Verdict.CONDITIONAL, Verdict.PROVED)


def check(claim: Any, given: Any = ()) -> Result:
    """The verdict on a relation or a chain, which is LaTeX, a relation between terms, or one of SymPy's.

    `given` holds `let`, `define` and `assume` lines, statements, and symbols for LaTeX to refer to. The verdict on a
    chain is that on its worst link. A claim that cannot be read is `unknown`, and so is one whose declarations hold
    an ambiguous formula. A malformed declaration raises DeriveError.
    """
    return _worst(check_links(claim, given))


def assert_proved(claim: Any, given: Any = ()) -> None:
    """Raise an AssertionError, with the report on each link that is not proved, unless the whole claim is."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    failed = [result for result in check_links(claim, given) if result.verdict is not Verdict.PROVED]
    if failed:
        from derive.proof.report import CheckedStep
        from derive.write.findings import step_report

        source = claim if isinstance(claim, str) else ""
        raise AssertionError("\n".join(step_report(CheckedStep(None, None, result, source)) for result in failed))


def check_links(claim: Any, given: Any = ()) -> list[Result]:
    """One result for each link of a chain."""
    items = list(given) if isinstance(given, Iterable) and not isinstance(given, str | Node) else [given]
    if any(map(is_sympy, (claim, *items))):
        from derive.sympy_claims import check_with_sympy

        return check_with_sympy(claim, items)
    if not isinstance(claim, str):
        links = _links(as_statement(claim))
        return decide_links(links, context_of(items, links))
    results = _check_latex(claim, items)
    return _check_alternative_readings(claim, items, results) if _has_refutation(results) else results


def _check_latex(text: str, given: Sequence[Any]) -> list[Result]:
    from derive.read.formula import read_conditional_claim
    from derive.read.unreadable import Unclear

    try:
        context = context_of(given, text=text)
    except Unclear as error:
        return [Result(Verdict.UNKNOWN, reason=f"a formula was not understood: {error}")]
    try:
        links, conditions, possible_conditions, captures = read_conditional_claim(text, context)
    except DeriveError as error:
        return [Result(Verdict.UNKNOWN, reason=f"the formula was not understood: {error}")]
    results = decide_links(links, context.assuming(*conditions))
    if possible_conditions and _has_refutation(results):
        reason = f"${possible_conditions[0]}$ may be a condition or a further claim: write for or and before it"
        restricted = decide_links(links, context.assuming(*possible_conditions))
        results = _merge_readings(results, restricted, reason)
        # These counterexamples satisfy the conditions, and so refute both readings.
        results = [new if old.verdict is Verdict.REFUTED else old for old, new in zip(results, restricted, strict=True)]
    for variable, function in captures[:1]:
        reason = f"the bound variable ${variable}$ may or may not be the one in ${function}$: make it a parameter"
        results = _merge_readings(results, [Result(Verdict.UNKNOWN)] * len(results), reason)
    return [_exclude_aliasing(result, link, context) for result, link in zip(results, links, strict=True)]


def _exclude_aliasing(result: Result, link: Statement, context: Context) -> Result:
    """Return `result`, unless its counterexample may rest on unrelated values for names such as s and s^2."""
    from derive.read.meaning.alternatives import find_aliased_names

    if result.verdict is not Verdict.REFUTED or (names := find_aliased_names(link, context)) is None:
        return result
    reason = f"${names[0]}$ and ${names[1]}$ are declared as unrelated names: declare only one, or rename one"
    return Result(Verdict.UNKNOWN, result.claim, reason)


def _check_alternative_readings(text: str, given: Sequence[Any], results: list[Result]) -> list[Result]:
    """Return `results` without the refutations that depend on how an ambiguous comma or bracket is read."""
    from derive.read.meaning import alternatives as readings
    from derive.read.meaning.shared_bounds import expand_shared_bounds
    from derive.read.syntax.numerals import to_decimal_commas

    for rewrite, reason in (
        (to_decimal_commas, "a number such as 1{,}250 may be 1250 or 1.250: write it without the comma"),
        (expand_shared_bounds, "a < x, y < b is ambiguous: write each chain in full, or a semicolon between relations"),
        (readings.group_matrix_powers, "A^2_{ij} may be (A_{ij})^2 or (A^2)_{ij}: write brackets"),
        (readings.widen_operator_arguments, "a power or a factor may be inside the operator: write brackets"),
        (readings.widen_bare_arguments, "a factor after a dot may be inside the function before it: write brackets"),
        (readings.narrow_bare_arguments, "a factor may be outside the function before it: write brackets"),
        (readings.narrow_products, "a factor without the index may be outside the product: write brackets"),
        (readings.widen_evaluation_bars, "an evaluation bar may apply to all the terms before it: write brackets"),
        (readings.expand_bracketed_pairs, "a pair may be two blocks, an inner product or a commutator: write it out"),
    ):
        source = [text, *given]
        rewritten = ["\n".join(map(rewrite, item.split("\n"))) if isinstance(item, str) else item for item in source]
        if any(isinstance(old, str) and old != new for old, new in zip(source, rewritten, strict=True)):
            with suppress(DeriveError):  # a malformed alternative, such as vector(1.250), is no reading
                alternatives = _check_latex(rewritten[0], rewritten[1:])
                if len(alternatives) == len(results) and alternatives[0].claim is not None:
                    results = _merge_readings(results, alternatives, reason)
    return results


def _has_refutation(results: Sequence[Result]) -> bool:
    return any(result.verdict is Verdict.REFUTED for result in results)


def _merge_readings(results: Sequence[Result], alternatives: Sequence[Result], reason: str) -> list[Result]:
    """A link stays refuted only if its alternative reading is refuted too. Otherwise it is unknown, for `reason`."""
    return [
        Result(Verdict.UNKNOWN, result.claim, reason)
        if result.verdict is Verdict.REFUTED and alternative.verdict is not Verdict.REFUTED
        else result
        for result, alternative in zip(results, alternatives, strict=True)
    ]


def decide_links(links: Sequence[Statement], context: Context) -> list[Result]:
    return [decide(link, context) for link in links]


def context_of(given: Sequence[Any], claims: Sequence[Statement] = (), text: str = "") -> Context:
    """Lines of text may use the names in the claims and in all that is given as terms, and the sizes in `text`."""
    lines = [line for item in given if isinstance(item, str) for line in item.splitlines()]
    declared = [item for item in given if isinstance(item, Symbol | Definition)]
    assumed = [link for item in given if not isinstance(item, str | Symbol | Definition) for link in _parts(item)]
    if claims and not lines:
        return Context(tuple(assumed), tuple(declared))
    from derive.read.declarations import read_declarations

    names = dict.fromkeys(name for tree in (*claims, *assumed, *declared) for name in _names(tree))
    return read_declarations(lines, Context(tuple(assumed), tuple(names)), text)


def _names(tree: Node) -> list[Symbol | Definition]:
    return [*tree.free_symbols(), *(part for part in tree.walk() if isinstance(part, Definition))]


def _parts(value: Any) -> list[Statement]:
    statement = as_statement(value)
    return [link for part in statement.parts for link in _parts(part)] if isinstance(statement, And) else [statement]


def _links(claim: Statement) -> list[Statement]:
    links = _parts(claim)
    for link in links:
        if not isinstance(link.body if isinstance(link, ForAll) else link, Relation | Property):
            raise DeriveError(f"check takes relations and properties: state {link} as a Theorem, or assume it")
    return links


def _worst(results: list[Result]) -> Result:
    """A chain that holds needs, and rests on, all that its links do."""
    worst = min(results, key=lambda result: _WORST_FIRST.index(result.verdict))
    if len(results) == 1 or worst.verdict in (Verdict.REFUTED, Verdict.UNKNOWN):
        return worst
    fields: dict[str, Any] = {
        name: tuple(dict.fromkeys(each for result in results for each in getattr(result, name)))
        for name in ("conditions", "needs", "used", "notes")
    }
    return replace(worst, **fields)
