"""Each inference from steps to a statement, with a variant whose true steps do not imply it."""

import pytest

from derive import (
    E,
    Eq,
    Erratum,
    Ne,
    Sum,
    Theorem,
    all_of,
    bracket,
    count,
    define,
    every,
    exists,
    forall,
    iff,
    implies,
    integer,
    maximises,
    minimises,
    number,
    positive,
    random,
    real,
    vector,
)
from derive.checking.theorem_checker import ItemChecker

a, b, x, y = real("a, b, x, y")
X = random("X")
n, (i, j) = count("n"), integer("i, j")


def assert_proved(theorem):
    item_result = ItemChecker().check_item(theorem)
    assert (item_result.verdict, item_result.reason, item_result.is_passing) == ("proved", "", True)


def assert_gap(theorem, reason):
    item_result = ItemChecker().check_item(theorem)
    assert all(step.is_passing() for step in item_result.steps.values())
    assert item_result.verdict in ("unknown", "refuted") and not item_result.is_passing
    assert reason in item_result.reason


def test_theorem_needs_steps():
    assert_gap(Theorem("Empty", Eq(x, x)), "no steps")
    assert_gap(Theorem("Assumed", x > 0, assuming=x > 0), "no steps")


def test_chain_needs_steps():
    theorem = Theorem("Idle", Eq(x + x, 2 * x))
    theorem.chain(x + x).eq(2 * x)
    theorem.chain(y)
    assert_gap(theorem, "no steps")


@pytest.mark.parametrize("statement", [Eq(x + x, 2 * x), Eq(2 * x, x + x), x + x >= 2 * x, Eq(bracket(x + x), 2 * x)])
def test_sides_match_up_to_order_and_brackets(statement):
    theorem = Theorem("Double", statement)
    theorem.chain(x + x).eq(2 * x)
    assert_proved(theorem)


def test_sides_match_up_to_definitions_and_index_names():
    xs = real("x", over=(i, 1, n))
    theorem = Theorem("Double", Eq(define("S", Sum(2 * xs[i], (i, 1, n))), 2 * Sum(xs[i], (i, 1, n))))
    theorem.chain(Sum(2 * xs[j], (j, 1, n))).eq(2 * Sum(xs[j], (j, 1, n)))
    assert_proved(theorem)


def test_mismatched_sides_do_not_prove_true_statement():
    theorem = Theorem("Double", Eq(x + x, 2 * x))
    theorem.chain(x + x).eq(3 * x - x)
    assert_gap(theorem, "the sides do not match")


def test_unfolding_definition_does_not_hide_subscript_out_of_range():
    twice = define("d", 2 * i, over=(i, 1, n))
    theorem = Theorem("Past the end", Eq(twice[n + 1], 2 * n + 2))
    theorem.chain(2 * (n + 1)).eq(2 * n + 2)
    assert_gap(theorem, "undefined")


def test_false_statement_is_refuted():
    theorem = Theorem("Wishful", Eq(x + x, x))
    theorem.chain(x + x).eq(2 * x)
    item_result = ItemChecker().check_item(theorem)
    assert item_result.verdict == "refuted" and item_result.result.counterexample


def test_false_step_does_not_refute_true_statement():
    theorem = Theorem("Lucky", Eq(x + x, 2 * x))
    theorem.chain(x + x).eq(x).eq(2 * x)
    item_result = ItemChecker().check_item(theorem)
    assert item_result.verdict == "unknown" and "is refuted" in item_result.reason


@pytest.mark.parametrize("statement", [x + 1 > x, x + 1 >= x, x < x + 1, Ne(x, x + 1)])
def test_one_strict_link_makes_chain_strict(statement):
    theorem = Theorem("Strict", statement)
    theorem.chain(x + 1).ge(1 + x).gt(x + 0).eq(x)
    assert_proved(theorem)


@pytest.mark.parametrize("statement", [x**2 > 0, x**2 <= 0, Eq(x**2, 0), Ne(x**2, 0)])
def test_weak_inequality_implies_no_stronger_relation(statement):
    theorem = Theorem("Weak", statement)
    theorem.chain(x**2).eq(x * x).ge(0)
    assert_gap(theorem, "directions disagree")


def test_chain_cannot_change_direction():
    theorem = Theorem("Up and down", x <= x - 1)
    theorem.chain(x).le(x + 1).ge(x - 1)
    assert_gap(theorem, "directions of the chain disagree")


def test_not_equal_is_not_transitive():
    theorem = Theorem("There and back", Ne(x, x))
    theorem.chain(x).ne(x + 1).ne(x)
    assert_gap(theorem, "directions of the chain disagree")


def test_zero_cannot_join_two_shapes():
    v = vector("v", n)
    theorem = Theorem("Through zero", Eq(v - v, x - x))
    theorem.chain(v - v).eq(0).eq(x - x)
    assert_gap(theorem, "only if")


def test_quantified_chain_proves_only_its_range():
    for end, check in ((n, assert_proved), (n + 1, lambda theorem: assert_gap(theorem, "no line shows"))):
        theorem = Theorem("In range", forall(j <= n, (j, 1, end)))
        theorem.chain(i, over=(i, 1, n)).le(n)
        check(theorem)


def test_conjunction_needs_every_part():
    theorem = Theorem("Both", all_of(x**2 >= 0, y**2 >= 0))
    theorem.hence(x**2 >= 0)
    assert_gap(theorem, "y^2")
    theorem.hence(y**2 >= 0)
    assert_proved(theorem)


def test_implication_may_suppose_its_premise_and_nothing_else():
    for statement, is_true in ((implies(x > 1, x > 0), True), (implies(y > 1, x > 0), False), (x > 0, False)):
        theorem = Theorem("If", statement)
        with theorem.suppose(x > 1):
            theorem.hence(x > 0)
        assert_proved(theorem) if is_true else assert_gap(theorem, "only if $x > 1$")


def test_equivalence_needs_both_directions():
    theorem = Theorem("Just when", iff(x > 1, x - 1 > 0))
    with theorem.suppose(x > 1):
        theorem.hence(x - 1 > 0)
    assert_gap(theorem, "x > 1")
    with theorem.suppose(x - 1 > 0):
        theorem.hence(x > 1)
    assert_proved(theorem)


def test_two_directions_do_not_prove_each_other():
    theorem = Theorem("Bootstraps", x > 1)
    with theorem.suppose(x > 1):
        theorem.hence(x - 1 > 0)
    with theorem.suppose(x - 1 > 0):
        theorem.hence(x > 1)
    assert_gap(theorem, "only if")


def test_line_under_supposition_cannot_be_used_outside_it():
    theorem = Theorem("Leak", x > 0)
    with theorem.suppose(x > 1):
        inside = theorem.hence(x > 0)
    theorem.hence(x > 0, by=inside)
    assert ItemChecker().check_item(theorem).verdict == "refuted"


def build_parabola_theorem(statement):
    theorem = Theorem("Parabola", statement)
    theorem.chain((a - x) ** 2).ge((x - x) ** 2)
    return theorem


def test_minimiser_requires_global_bound():
    assert_proved(build_parabola_theorem(minimises(x, (a - x) ** 2, over=a)))
    assert_gap(build_parabola_theorem(maximises(x, (a - x) ** 2, over=a)), "directions disagree")
    assert_gap(build_parabola_theorem(minimises(y, (a - x) ** 2, over=a)), "sides do not match")


def test_unique_minimiser_requires_uniqueness_proof():
    theorem = build_parabola_theorem(minimises(x, (a - x) ** 2, over=a, uniquely=True))
    assert_gap(theorem, "a = x")
    with theorem.suppose(Eq((a - x) ** 2, (x - x) ** 2)):
        theorem.hence(Eq(a, x))
    assert_proved(theorem)


def test_uniqueness_covers_every_variable():
    theorem = build_parabola_theorem(minimises((x, y), (a - x) ** 2, over=(a, b), uniquely=True))
    with theorem.suppose(Eq((a - x) ** 2, (x - x) ** 2)):
        theorem.hence(Eq(a, x))
    assert_gap(theorem, "b = y")


@pytest.mark.parametrize("restriction", [a >= 0, define("c", 2 * a) >= 0])
def test_variable_restricted_by_assumption_is_not_arbitrary(restriction):
    theorem = Theorem("Rigged", minimises(0, a, over=a), assuming=restriction)
    theorem.hence(a >= 0)
    assert_gap(theorem, "must be arbitrary")


def test_variable_restricted_by_premise_is_not_arbitrary():
    theorem = Theorem("Rigged", implies(a >= 0, every(a, a >= 0)))
    with theorem.suppose(a >= 0):
        theorem.hence(a >= 0)
    assert_gap(theorem, "must be arbitrary")


def test_side_condition_cannot_restrict_quantified_variable():
    theorem = Theorem("Undefined at zero", every(a, Eq(a / a, 1)))
    theorem.chain(a / a).eq(1)
    assert ItemChecker().check_item(theorem).verdict == "unknown"


def test_minimiser_must_be_feasible():
    s = positive("s")
    theorem = Theorem("Not attained", minimises(0, s, over=s))
    theorem.hence(s >= 0)
    assert_gap(theorem, "0 > 0")


def test_constant_minimiser_cannot_be_random():
    theorem = Theorem("Peeking", minimises(X, E((X - a) ** 2), over=a))
    theorem.chain(E((X - a) ** 2)).ge(E((X - X) ** 2))
    assert_gap(theorem, "cannot substitute the random term")


def test_existential_requires_valid_witness():
    theorem = Theorem("Half", exists(a, Eq(2 * a, x)))
    theorem.chain(2 * (x / 2)).eq(x)
    assert_gap(theorem, "take")
    theorem.take({a: x})
    assert_gap(theorem, "sides do not match")
    theorem.take({a: x / 2})
    assert_proved(theorem)


def test_witness_has_kind_of_its_variable():
    theorem = Theorem("Whole half", exists(i, Eq(2 * i, 1)))
    theorem.take({i: number(1) / 2})
    theorem.chain(2 * (number(1) / 2)).eq(1)
    assert_gap(theorem, "need not be an integer")


def test_witness_depends_only_on_outer_variables():
    for statement, is_true in ((every(b, exists(a, a > b)), True), (exists(a, every(b, a > b)), False)):
        theorem = Theorem("Larger", statement)
        theorem.take({a: b + 1})
        theorem.hence(b + 1 > b)
        assert_proved(theorem) if is_true else assert_gap(theorem, "sides do not match")


def test_counterexample_must_satisfy_universal_supposition():
    theorem = Theorem("True but not shown", implies(minimises(x, a**2, over=a), Eq(x, 0)))
    with theorem.suppose(minimises(x, a**2, over=a)):
        theorem.hence(Eq(x, 0))
    item_result = ItemChecker().check_item(theorem)
    assert [item_result.verdict, *(step.result.verdict for step in item_result.steps.values())] == [
        "unknown",
        "unknown",
    ]


def test_universal_supposition_can_be_instantiated():
    theorem = Theorem("Bottom", implies(minimises(x, a**2, over=a), Eq(x, 0)))
    with theorem.suppose(minimises(x, a**2, over=a)) as best:
        theorem.hence(Eq(x, 0), by=best.at({a: 0}))
    assert_proved(theorem)


def test_missing_side_condition_makes_theorem_conditional():
    theorem = Theorem("Cancel", Eq(x / x, 1))
    theorem.chain(x / x).eq(1)
    item_result = ItemChecker().check_item(theorem)
    assert (item_result.verdict, item_result.needs, item_result.is_passing) == (
        "conditional",
        (r"assume x \ne 0",),
        False,
    )


def test_contradictory_assumptions_prove_nothing():
    theorem = Theorem("Anything", x > 5, assuming=[x > 0, x < 0])
    theorem.hence(x > 5)
    assert ItemChecker().check_item(theorem).verdict == "unknown"


def test_name_collision_fails_theorem():
    theorem = Theorem("Looks false", Eq(define("x", 2 * y), y + y))
    theorem.chain(2 * y).eq(y + y + x - x).eq(y + y)
    assert_gap(theorem, "two different terms")


@pytest.mark.parametrize(("claimed", "corrected", "passes"), [(5, 4, True), (4, 4, False), (5, 6, False)])
def test_erratum_passes_only_while_it_is_refuted_and_its_correction_proved(claimed, corrected, passes):
    erratum = Erratum("Sum", Eq(number(2) + 2, claimed), correction=Eq(number(2) + 2, corrected))
    assert ItemChecker().check_item(erratum).is_passing is passes
