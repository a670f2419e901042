"""One test for each claim of the two lectures and each of their numbers, and for the module that follows them."""

from fractions import Fraction

import pytest

from derive import E, Eq, Sum, all_of, cov, exists, grad, iff, log, maximises, minimises, norm, pi, sqrt, var
from derive.checking.logic.matcher import is_alpha_equivalent
from derive.checking.theorem_checker import ItemChecker
from derive.dsl.loader import get_bundled_directory, load_module
from derive.lectures import best_linear_guess as cs70
from derive.lectures import least_squares as mit
from derive.lectures import unbiased_estimation as sequel
from derive.terms.tree import as_term

CHECKER = ItemChecker()
X, Y, a, b = cs70.X, cs70.Y, cs70.a, cs70.b
LINE = E(Y) + cov(X, Y) / var(X) * (X - E(X))
A, y, beta, rival = mit.X, mit.Y, mit.beta, mit.b
SOLUTION = (A.T * A).inv() * A.T * y


def assert_proves(theorem, statement=None, assuming=()):
    """The theorem is proved, from just these assumptions, and says what the lecture does."""
    item_result = CHECKER.check_item(theorem)
    assert (item_result.verdict, item_result.reason) == ("proved", "")
    assert theorem.hypotheses == tuple(assuming)
    assert statement is None or any(is_alpha_equivalent(part, statement) for part in theorem.statement.walk())


def get_computed_value(example, term):
    item_result = CHECKER.check_item(example)
    assert item_result.is_passing
    (value,) = [
        worked.value for wanted, worked in item_result.computed_values.items() if is_alpha_equivalent(wanted.term, term)
    ]
    return value


def test_row_01_only_mean_minimises_squared_error():
    assert_proves(cs70.best_guess, minimises(E(Y), E((Y - a) ** 2), over=a, uniquely=True))


def test_row_02_covariance_from_moments():
    assert_proves(cs70.covariance_formula, Eq(cov(X, Y), E(X * Y) - E(X) * E(Y)))


def test_row_03_properties_of_covariance():
    assert_proves(cs70.variance_is_covariance, Eq(var(X), cov(X, X)))
    assert_proves(cs70.uncorrelated, Eq(cov(X, Y), 0), [cs70.independent(X, Y)])
    assert_proves(cs70.shift, Eq(cov(a + X, b + Y), cov(X, Y)))
    assert_proves(cs70.bilinearity, cov(a * X + b * Y, cs70.c * cs70.U + cs70.d * cs70.V))


def test_row_04_regression_is_llse_under_uniform_distribution():
    loss = Sum((cs70.ys[cs70.n] - a - b * cs70.xs[cs70.n]) ** 2, cs70.each)
    claim = minimises((cs70.a_hat, cs70.b_hat), loss, over=(a, b), uniquely=True)
    assert_proves(cs70.regression, claim, [cs70.spread > 0])
    assert any(
        cited.source is cs70.llse and cited.samples for step in cs70.regression.steps for cited in step.citations
    )


def test_row_05_residual_is_orthogonal_to_every_line():
    assert_proves(cs70.residual, all_of(Eq(E(Y - LINE), 0), Eq(E((Y - LINE) * X), 0)), [var(X) > 0])
    assert_proves(cs70.orthogonality, Eq(E((Y - LINE) * (cs70.c + cs70.d * X)), 0), [var(X) > 0])


def test_row_06_llse_is_unique_minimiser():
    point = (cs70.intercept, cs70.slope)
    assert_proves(cs70.llse, minimises(point, E((Y - a - b * X) ** 2), over=(a, b), uniquely=True), [var(X) > 0])
    assert_proves(cs70.llse, Eq(LINE, point[0] + point[1] * X), [var(X) > 0])


def test_row_07_llse_mean_squared_error():
    error = E((Y - LINE) ** 2)
    claim = all_of(Eq(error, var(Y) - cov(X, Y) ** 2 / var(X)), error <= var(Y))
    assert_proves(cs70.estimation_error, claim, [var(X) > 0])


def test_row_08_line_passes_through_means():
    assert_proves(cs70.through_the_means, Eq(cs70.intercept + cov(X, Y) / var(X) * E(X), E(Y)), [var(X) > 0])


def test_row_09_covariance_from_printed_moments_is_1_05():
    assert get_computed_value(cs70.printed_moments, cov(X, Y)) == as_term(Fraction(21, 20))


def test_row_09_variance_from_printed_moments_is_2_19():
    assert get_computed_value(cs70.printed_moments, var(X)) == as_term(Fraction(219, 100))


def test_row_09_printed_mean_is_refuted_and_is_2_3():
    item_result = CHECKER.check_item(cs70.misprinted_mean)
    assert item_result.is_passing and item_result.verdict == "refuted"
    assert get_computed_value(cs70.table, E(X)) == as_term(Fraction(23, 10))


def test_row_09_table_has_other_printed_moments():
    found = [get_computed_value(cs70.table, term) for term in (E(X**2), E(Y), E(X * Y), var(Y))]
    assert found == [as_term(Fraction(value)) for value in ("5.8", "2", "4.85", "0.4")]


def test_row_09_covariance_from_table_is_0_25():
    assert get_computed_value(cs70.table, cov(X, Y)) == as_term(Fraction(1, 4))


def test_row_09_variance_from_table_is_0_51():
    assert get_computed_value(cs70.table, var(X)) == as_term(Fraction(51, 100))


def test_row_10_example_2_predicts_x():
    assert get_computed_value(cs70.rising, LINE) == X


def test_row_10_example_3_predicts_minus_x():
    assert get_computed_value(cs70.falling, LINE) == -X


def test_row_11_second_moment_is_11():
    assert get_computed_value(cs70.fifteen_people, E(X**2)) == as_term(11)


def test_row_11_variance_is_2():
    assert get_computed_value(cs70.fifteen_people, var(X)) == as_term(2)


def test_row_11_covariance_is_0_9():
    assert get_computed_value(cs70.fifteen_people, cov(X, Y)) == as_term(Fraction(9, 10))


def test_row_11_line_is_1_15_plus_0_45_x():
    assert str(get_computed_value(cs70.fifteen_people, LINE)) == r"\frac{23}{20} + \frac{9}{20} X"


def test_row_12_log_likelihood():
    sigma = mit.sigma
    claim = Eq(log(mit.p(beta)), -(mit.S(beta) / (2 * sigma**2)) - mit.n * log(sigma * sqrt(2 * pi)))
    assert_proves(mit.log_likelihood, claim)


def test_row_13_maximum_likelihood_is_least_squares():
    assert_proves(mit.mle, iff(maximises(beta, mit.p(rival), over=rival), minimises(beta, mit.S(rival), over=rival)))


def test_row_14_unequal_noise_gives_z_scores():
    claim = iff(maximises(beta, mit.q(rival), over=rival), minimises(beta, mit.Z(rival), over=rival))
    assert_proves(mit.unequal_noise, claim)


def test_row_15_squared_error_in_matrix_form():
    squared_error = Sum((y[mit.i] - mit.row(A, mit.i).T.T * beta) ** 2, mit.each)
    assert_proves(mit.matrix_form, Eq(squared_error, norm(y - A * beta) ** 2))


def test_row_16_gradient():
    gradient = grad(norm(y - A * beta) ** 2, beta)
    forms = Eq(gradient, -2 * A.T * (y - A * beta)), Eq(gradient, 2 * (A.T * A * beta - A.T * y))
    assert_proves(mit.gradient, all_of(*forms))


def test_row_17_normal_equations_and_their_solution():
    loss = norm(y - A * rival) ** 2
    assert_proves(mit.normal_equations, iff(minimises(beta, loss, over=rival), Eq(A.T * A * beta, A.T * y)))
    assert_proves(mit.solution, minimises(SOLUTION, loss, over=rival, uniquely=True), [mit.invertible(A.T * A)])
    assert_proves(
        mit.maximum_likelihood, maximises(SOLUTION, mit.p(rival), over=rival, uniquely=True), [mit.invertible(A.T * A)]
    )


def test_row_18_zero_gradient_is_not_zero_residual():
    item_result = CHECKER.check_item(mit.cancelling)
    assert item_result.is_passing and item_result.steps[mit.cancelling.step].result.counterexample


def test_row_19_minimiser_exists_and_need_not_be_unique():
    assert_proves(mit.existence, exists(beta, minimises(beta, norm(y - A * rival) ** 2, over=rival)))
    assert_proves(mit.many_minimisers, mit.Ne(mit.u, mit.v))


def test_row_20_fit_is_projection():
    assert_proves(mit.columns, Eq(A * beta, Sum(beta[mit.j] * mit.column(A, mit.j), (mit.j, 1, mit.k))))
    assert_proves(mit.perpendicular, Eq((A * rival).T * (y - A * SOLUTION), 0), [mit.full_rank])
    assert_proves(mit.closest_point, norm(y - A * SOLUTION) <= norm(y - A * rival), [mit.full_rank])


def test_row_21_line_of_puzzle():
    assert get_computed_value(mit.puzzle, SOLUTION) == as_term([Fraction(-118, 133), Fraction(5, 133)])


def test_row_21_answer_to_puzzle_is_382_over_133():
    assert get_computed_value(mit.puzzle, mit.f(100)) == as_term(Fraction(382, 133))


def test_worked_numbers_follow_data():
    changed = cs70.Example("Changed", cs70.moments({E(X): 3, E(Y): 2.5, E(X**2): 11, E(X * Y): 9.5}))
    assert str(changed.evaluate(cs70.guess)) == r"-\frac{1}{2} + X"


@pytest.mark.parametrize(
    "item", load_module(get_bundled_directory() / "unbiased_estimation.py").proof_items, ids=lambda item: item.name
)
def test_follow_up_module_passes(item):
    assert item is getattr(sequel, item.name) and CHECKER.check_item(item).is_passing


@pytest.mark.parametrize(
    ("module", "assumption", "need"),
    [
        ("best_linear_guess", "assuming=varies,", r"assume \operatorname{var}(X) \ne 0"),
        ("least_squares", "assuming=full_rank,", r"assume invertible \mathbb{X}^\top \mathbb{X}"),
    ],
)
def test_dropping_side_condition_makes_affected_steps_conditional(tmp_path, module, assumption, need):
    source = (get_bundled_directory() / f"{module}.py").read_text(encoding="utf-8")
    (tmp_path / "careless.py").write_text(source.replace(assumption, ""), encoding="utf-8")
    checker = ItemChecker()
    outcomes = [checker.check_item(item) for item in load_module(tmp_path / "careless.py").proof_items]
    affected = [step.result for item_result in outcomes for step in item_result.steps.values() if not step.is_passing()]
    assert {(result.verdict, result.needs) for result in affected} == {("conditional", (need,))}
    assert sum(item_result.verdict == "conditional" for item_result in outcomes) == source.count(assumption)
