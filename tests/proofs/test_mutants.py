"""One mutation at a time in every step of both lectures. The checker must detect it, unless the step is still true."""

import os
from collections import Counter

import pytest
from mutation import generate_mutants

from derive.checking.logic.rules import to_context
from derive.checking.theorem_checker import ItemChecker
from derive.counterexamples import find_counterexample
from derive.dsl.loader import get_bundled_directory, load_module
from derive.dsl.theorem import Theorem
from derive.terms.shapes import is_scalar

# By default each step gets the first mutation of each kind that fits it. This asks for all of them, and takes minutes.
EXHAUSTIVE = bool(os.environ.get("DERIVE_ALL_MUTANTS"))
KINDS = {"sign", "coefficient", "exponent", "dropped term", "transpose", "swapped factors", "dropped assumption"}

ZERO_TERM = "the mutation changes only a quantity that is zero, such as a cross term or the mean of a centred variable"
SLACK = "the mutation leaves an inequality true, by adding slack or by naming another candidate"
# The theorems in which a changed formula can still be true. Each such mutant has been read, and is so for this reason.
STILL_TRUE = {
    **dict.fromkeys(["covariance_formula", "uncorrelated", "shift", "residual", "orthogonality"], ZERO_TERM),
    **dict.fromkeys(["excess_loss", "perpendicular"], ZERO_TERM),
    **dict.fromkeys(["best_guess", "llse", "estimation_error"], f"{ZERO_TERM}; or {SLACK}"),
    **dict.fromkeys(["regression", "mle", "unequal_noise", "normal_equations", "solution"], SLACK),
    **dict.fromkeys(["maximum_likelihood", "closest_point"], SLACK),
    "gradient": "a constant term has no gradient",
    "solvable": "the matrix that loses its transpose is symmetric",
    "many_minimisers": "the two vectors still differ",
}
NEEDS = {r"assume \operatorname{var}(X) \ne 0", r"assume invertible \mathbb{X}^\top \mathbb{X}"}


@pytest.fixture(scope="module")
def mutant_results():
    checker, found = ItemChecker(), []
    for lecture in ("best_linear_guess", "least_squares"):
        for theorem in load_module(get_bundled_directory() / f"{lecture}.py").proof_items:
            for step in theorem.steps if isinstance(theorem, Theorem) else ():
                seen = set()
                for kind, part, mutant in generate_mutants(step):
                    if EXHAUSTIVE or kind not in seen:
                        seen.add(kind)
                        found.append(
                            (theorem, kind, part, mutant, checker.check_replacement_step(theorem, step, mutant).result)
                        )
    return found


def test_at_most_one_mutant_in_twenty_is_unknown(mutant_results):
    verdicts = Counter(result.verdict.value for *_, result in mutant_results)
    print(verdicts)
    assert {kind for _, kind, *_ in mutant_results} == KINDS
    assert not any(result.fault for *_, result in mutant_results)
    assert verdicts["unknown"] <= len(mutant_results) / 20


def test_each_mutant_that_is_confirmed_is_true(mutant_results):
    for theorem, kind, part, mutant, result in mutant_results:
        if result.verdict not in ("proved", "conditional"):
            continue
        where = f"{theorem.name}, line {mutant.location.line}, {kind}: {mutant.claim}"
        if result.verdict == "conditional":  # the step as written, with what its dropped assumption was there for
            assert kind == "dropped assumption", where
            assert set(result.needs) <= NEEDS or theorem.name == "regression", where
        elif kind == "swapped factors" and any(map(is_scalar, part.factors)):
            continue  # a scalar commutes with anything
        elif kind != "dropped assumption":
            assert theorem.name in STILL_TRUE, where
        if to_context(mutant.hypotheses).assumptions == mutant.hypotheses:
            context = to_context((*mutant.hypotheses, *result.conditions))
            for claim in to_context([mutant.claim]).assumptions:
                assert find_counterexample(claim, context, thorough=EXHAUSTIVE) is None, where
