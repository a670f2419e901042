"""A cited result must be proved, must fit the terms that it is used at, and must have its assumptions met."""

import pytest

from derive import (
    E,
    Eq,
    P,
    Sum,
    Theorem,
    count,
    cov,
    define,
    event,
    exists,
    function,
    independent,
    integer,
    matrix,
    nonnegative,
    number,
    random,
    real,
    uniform,
    var,
    vector,
)
from derive.checking.theorem_checker import ItemChecker

a, b, x = real("a, b, x")
X, Y = random("X, Y")
(n, m), (i, j) = count("n, m"), integer("i, j")


def build_lemma(statement, assuming=()):
    theorem = Theorem("Lemma", statement, assuming=assuming)
    theorem.hence(statement)
    assert ItemChecker().check_item(theorem).verdict == "proved"
    return theorem


def check_citation(citation, claim=x**2 >= 0, assuming=()):
    """Return the result of a one-line theorem. By default the line is true, so only the citation is tested."""
    theorem = Theorem("User", claim, assuming=assuming)
    theorem.hence(claim, by=citation)
    return ItemChecker().check_item(theorem)


def assert_rejected(item_result, reason):
    assert not item_result.is_passing and reason in item_result.reason


def get_facts(item_result):
    (step,) = item_result.steps.values()
    return step.context.assumptions


def test_cited_fact_is_added_to_step_context():
    item_result = check_citation(build_lemma(a**2 >= 0).at({a: x + 1}))
    assert item_result.is_passing and get_facts(item_result) == ((x + 1) ** 2 >= 0,)


def test_unproved_lemma_cannot_be_cited():
    wish = Theorem("Wish", x > 0)
    assert check_citation(wish, x > 0).verdict == "refuted"
    assert_rejected(check_citation(wish), "not proved")


def test_citing_line_of_unproved_theorem_fails():
    wish = Theorem("Wish", x > 0)
    assert_rejected(check_citation(wish.hence(x**2 >= 0)), "it cites wish")


def test_citing_conditional_lemma_is_not_proved():
    cancel = Theorem("Cancel", Eq(x / x, 1))
    cancel.chain(x / x).eq(1)
    assert check_citation(cancel, Eq(x / x + 1, 2)).verdict == "conditional"
    assert_rejected(check_citation(cancel, Eq(x / x + 1, 2), assuming=x > 0), "which is conditional")


def test_theorem_cannot_cite_itself():
    theorem = Theorem("Itself", x**2 >= 0)
    theorem.hence(x**2 >= 0, by=theorem)
    assert_rejected(ItemChecker().check_item(theorem), "circular")


def test_chain_cannot_cite_itself():
    theorem = Theorem("Itself", Eq(x, 0))
    chain = theorem.chain(x)
    chain.eq(0, by=chain)
    assert ItemChecker().check_item(theorem).verdict == "refuted"


@pytest.mark.parametrize("order", [1, -1])
def test_citation_cycle_fails_in_any_check_order(order):
    ring = [Theorem(f"Ring {place}", x**2 >= 0) for place in range(3)]
    for place, theorem in enumerate(ring):
        theorem.hence(x**2 >= 0, by=ring[place - 1])
    checker = ItemChecker()
    for theorem in ring[::order]:
        assert_rejected(checker.check_item(theorem), "circular")


def test_long_citation_chain_is_resolved():
    last = build_lemma(x**2 >= 0)
    for _ in range(250):
        before, last = last, Theorem("Next", x**2 >= 0)
        last.hence(x**2 >= 0, by=before)
    assert ItemChecker().check_item(last).is_passing


def test_assumptions_must_be_met():
    uncorrelated = build_lemma(Eq(cov(X, Y), 0), independent(X, Y))
    assert check_citation(uncorrelated, Eq(cov(X, Y), 0), independent(X, Y)).is_passing
    assert check_citation(uncorrelated, Eq(cov(X, Y), 0)).verdict == "refuted"
    assert_rejected(check_citation(uncorrelated.at({Y: X}), assuming=independent(X, Y)), "assumptions are not met")


def test_some_of_several_independent_variables_are_independent():
    Z = random("Z")
    uncorrelated = build_lemma(Eq(cov(X, Y), 0), independent(X, Y))
    assert check_citation(uncorrelated.at({X: Z, Y: X}), assuming=independent(X, Y, Z)).is_passing
    pairs = [independent(X, Y), independent(Y, Z), independent(X, Z)]
    assert_rejected(check_citation(build_lemma(Eq(cov(X + Y, Z), 0), independent(X, Y, Z)), assuming=pairs), "not met")


def test_independence_of_family_does_not_depend_on_name_of_its_index():
    Z, W = random("Z", over=(i, 1, n)), random("W", over=(j, 1, m))
    additive = build_lemma(Eq(var(Sum(Z[i], (i, 1, n))), Sum(var(Z[i]), (i, 1, n))), independent(Z[i], over=(i, 1, n)))
    assert check_citation(additive.at({Z: W}), assuming=independent(W[j], over=(j, 1, m))).is_passing
    assert_rejected(check_citation(additive.at({Z: W}), assuming=independent(W[j], over=(j, 2, m))), "not met")


def test_substitution_is_simultaneous():
    assert get_facts(check_citation(build_lemma(a - b > 0, a > b).at({a: b, b: a}), assuming=b > a)) == (
        b > a,
        b - a > 0,
    )


def test_value_is_not_captured_by_index():
    constant_sum = build_lemma(Eq(Sum(a, (i, 1, n)), n * a))
    assert check_citation(constant_sum.at({a: i}), Eq(Sum(i, (j, 1, n)), n * i)).is_passing
    assert check_citation(constant_sum.at({a: i}), Eq(Sum(i, (i, 1, n)), n * i)).verdict == "refuted"


def test_constant_cannot_become_random():
    linear = build_lemma(Eq(E(a * X), a * E(X)))
    assert check_citation(linear.at({a: E(Y), X: b})).is_passing
    for value in (Y, E(Y, given=X), define("Z", Y + 1)):
        assert_rejected(check_citation(linear.at({a: value})), "cannot substitute the random term")


def test_value_must_be_defined():
    nothing = build_lemma(Eq(0 * a, 0))
    assert check_citation(nothing.at({a: 1 / b}), assuming=b > 0).is_passing
    assert_rejected(check_citation(nothing.at({a: 1 / b})), "assumptions are not met")


def test_value_must_have_sign_of_its_kind():
    s = nonnegative("s")
    assert check_citation(build_lemma(s + 1 > 0).at({s: b**2})).is_passing
    assert_rejected(check_citation(build_lemma(s + 1 > 0).at({s: b})), r"b \ge 0")


def test_count_requires_positive_integer():
    at_least_one = build_lemma(n >= 1)
    assert check_citation(at_least_one.at({n: m + 1})).is_passing
    assert_rejected(check_citation(at_least_one.at({n: number(1) / 2})), "need not be an integer")
    assert_rejected(check_citation(at_least_one.at({n: m - 1})), "assumptions are not met")


def test_scalar_cannot_become_matrix():
    A, B = matrix("A, B", n, n)
    commute = build_lemma(Eq(a * b, b * a)).at({a: A, b: B})
    assert_rejected(check_citation(commute), "assumptions are not met")
    assert check_citation(commute, Eq(A * B, B * A)).verdict == "refuted"


def test_sizes_are_inferred_and_must_match():
    (u, v), w = vector("u, v", n), vector("w", m)
    symmetric = build_lemma(Eq(u.T * v, v.T * u))
    assert check_citation(symmetric.at({u: w, v: 2 * w})).is_passing
    assert_rejected(check_citation(symmetric.at({u: w, v: u})), "assumptions are not met")


def test_event_substitution_requires_event():
    A = event("A")
    assert check_citation(build_lemma(P(A) <= 1).at({A: X > 0})).is_passing
    assert_rejected(check_citation(build_lemma(P(A) <= 1).at({A: X})), "different kinds")


def test_family_substitution_requires_same_range():
    xs = real("x", over=(i, 1, n))
    squares = build_lemma(Sum(xs[i] ** 2, (i, 1, n)) >= 0)
    assert check_citation(squares.at({xs: real("z", over=(j, 1, m))})).is_passing
    assert_rejected(check_citation(squares.at({xs: real("z", over=(j, 2, m))})), "assumptions are not met")
    assert_rejected(check_citation(squares.at({xs: random("Z", over=(j, 1, m))})), "it is random")
    assert_rejected(check_citation(squares.at({xs: a})), "only by a family")


def test_function_substitution_requires_total_nonrandom_function():
    f = function("f")
    square = build_lemma(f(a) ** 2 >= 0)
    assert check_citation(square.at({f: define("g", 2 * b + 1, of=b)})).is_passing
    assert_rejected(check_citation(square.at({f: define("g", 1 / b, of=b)}), assuming=b > 0), "assumptions are not met")
    assert_rejected(check_citation(square.at({f: define("g", X * b, of=b)})), "it is random")


def test_unknown_cited_symbol_is_reported():
    assert_rejected(check_citation(build_lemma(a**2 >= 0).at({b: 1})), "no symbol $b$")


def test_named_distribution_requires_expectation_to_exist():
    idle = build_lemma(Eq(E(Y) - E(Y), 0)).at({Y: 1 / X})
    claim = Eq(E(1 / X) - E(1 / X), 0)
    assert not check_citation(idle, claim, [uniform(X, 0, 1), X > 0]).is_passing


@pytest.mark.parametrize("links", [0, 1])
@pytest.mark.parametrize(("value", "passes"), [(X**2, True), (1 / X, False)])
def test_named_distribution_requires_integrability_of_cited_proof(value, passes, links):
    Z = random("Z")
    has_mean = Theorem("It has a mean", exists(a, Eq(E(Y), a)))
    has_mean.take({a: E(Y)})
    has_mean.hence(Eq(E(Y), E(Y)))
    citation = has_mean.at({Y: value})
    if links:
        again = Theorem("Again", exists(a, Eq(E(Z), a)))
        again.hence(again.statement, by=has_mean.at({Y: Z}))
        citation = again.at({Z: value})
    assert check_citation(citation, exists(a, Eq(E(value), a)), [uniform(X, 0, 1)]).is_passing is passes


def test_citation_is_instantiated_on_samples():
    each, xs = (i, 1, n), real("x", over=(i, 1, n))
    on_samples = build_lemma(E(X**2) >= E(X) ** 2).at({X: xs[i]}, samples=each)
    assert check_citation(on_samples, Sum(xs[i] ** 2, each) / n >= (Sum(xs[i], each) / n) ** 2).is_passing
    assert check_citation(on_samples, Sum(xs[i] ** 2, each) >= Sum(xs[i], each) ** 2).verdict == "refuted"


def test_almost_sure_hypothesis_must_hold_at_each_sample():
    xs = real("x", over=(i, 1, n))
    positive_mean = build_lemma(E(X) >= 0, X >= 0)
    assert check_citation(positive_mean.at({X: xs[i] ** 2}, samples=(i, 1, n))).is_passing
    assert_rejected(check_citation(positive_mean.at({X: xs[i]}, samples=(i, 1, n))), "assumptions are not met")


@pytest.mark.parametrize(
    ("statement", "assuming", "values", "sample_range", "reason"),
    [
        (Eq(cov(X, Y), 0), independent(X, Y), {X: i, Y: i}, (i, 1, n), "cannot be instantiated on samples"),
        (var(X + Y) >= 0, (), {X: i}, (i, 1, n), "give none to $Y$"),
        (var(X) >= 0, (), {X: Y}, (i, 1, n), "it is random"),
        (var(X) >= 0, (), {X: i}, (i, 0, n), "numbered from 1"),
        (var(X) >= 0, (), {X: i}, (i, 1, n - 1), "assumptions are not met"),
    ],
)
def test_invalid_sample_instantiation_is_rejected(statement, assuming, values, sample_range, reason):
    assert_rejected(check_citation(build_lemma(statement, assuming).at(values, samples=sample_range)), reason)
