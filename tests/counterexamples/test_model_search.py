import os
import subprocess
import sys

import pytest

from derive.counterexamples import check_in_model, find_counterexample, find_model, generate_models, may_fail
from derive.latex.declarations import parse_declarations
from derive.latex.formulas import parse_claims
from derive.terms import tree as t
from derive.terms.statements import Context, Property, Relation


def parse_case(claim, *given):
    context = parse_declarations(given)
    return parse_claims(claim, context)[0], context


def test_counterexample_is_shrunk():
    counterexample = find_counterexample(*parse_case("A B = B A", "let A, B: matrix(n, n)"))
    assert counterexample.description.values["n"] == "2"
    assert set(counterexample.description.values["A"] + counterexample.description.values["B"]) <= set("[],; 01")
    assert counterexample.description.sides[0] != counterexample.description.sides[1]


def test_shrinking_constant_repairs_dependent_distribution():
    given = "let X: random", "let s: positive", "assume E[X] = 0", r"assume \operatorname{var}(X) = s^2"
    assert find_counterexample(*parse_case("E[X^2] = 2 s^2", *given)).description.values["s"] == "1"


@pytest.mark.parametrize(
    ("order", "value", "is_true"), [(1, "2 A^T A c", True), (1, "2 A^T A b", False), (2, "2 A^T A", True)]
)
def test_gradient_and_hessian_are_evaluated_at_column_vector(order, value, is_true):
    claim, context = parse_case(
        f"L(c) = {value}", "let A: matrix(n, k)", "let b, c: vector(k)", r"define L(b) = \|A b\|^2"
    )
    claim = Relation("=", t.Apply(claim.left.function, claim.left.arguments, order), claim.right)
    assert {check_in_model(claim, model) for model in generate_models(context, claim, 0, 8)} >= {is_true}
    assert (find_counterexample(claim, context) is None) is is_true


def test_shrinking_finds_minimal_failing_size():
    assert find_counterexample(*parse_case("n! < 1000", "let n: count")).description.values == {"n": "7"}


def test_dependent_variables_are_formatted_as_joint_table():
    counterexample = find_counterexample(*parse_case("E[X Y] = E[X] E[Y]", "let X, Y: random"))
    assert list(counterexample.description.values) == ["(X, Y)"]
    assert [type(equation.left) for equation in counterexample.description.equations] == [t.Probability] * 2


def test_single_variable_is_formatted_by_distribution_name():
    counterexample = find_counterexample(
        *parse_case("E[X^2] = v", "let X: random", "let m, v: real", r"assume X \sim N(m, v)")
    )
    assert counterexample.description.values == {"v": "1", "m": "1", "X": "a variable with distribution N(1, 1)"}
    assert len(counterexample.description.equations) == 2


def test_repair_preserves_shrunk_cells():
    given = "let X: matrix(n, k)", "let y: vector(n)", "let b: vector(k)", r"assume invertible X^\top X"
    counterexample = find_counterexample(*parse_case("y - X b = 0", *given, r"assume X^\top (y - X b) = 0"))
    assert set("".join(counterexample.description.values.values())) <= set("[]; -012")


def test_integer_square_roots_are_merged():
    assert find_counterexample(*parse_case(r"\sqrt{21} = 4")).description.sides[0].startswith("sqrt(21) ")


def test_close_irrational_sides_are_formatted_with_more_digits():
    left, right = find_counterexample(*parse_case(r"\sqrt{10^{20} + 1} = 10^{10}")).description.sides
    assert "10000000000.00000000005000" in left
    assert right == "10000000000"


def test_irrational_solution_satisfies_assumed_equation():
    claim, context = parse_case("s^4 = 4", "let s: positive", "assume s^2 = 2")
    assert check_in_model(claim, find_model(context))


@pytest.mark.parametrize(
    "given",
    [
        ["let x: real", "assume x^2 + 1 = 0"],
        ["let X: random", r"assume \operatorname{var}(X) < 0"],
        ["let X: matrix(2, 3)", r"assume invertible X^\top X"],
        ["let X: random", r"assume X \sim N(0, 1)", "assume E[X] = 1"],
        ["let X: random", "assume independent X, X^3", r"assume \operatorname{var}(X) = 1"],
        ["let x: real", r"assume \log(x) = \log(-x)"],
        ["let n: count", "assume 2 n = 3"],
        ["let n: count", "assume i = n for i = 1..n", "assume 1 > 1"],
        ["let A: event", "assume P(A) = 2"],
        ["let s: positive", "let x: real", "assume s = -x^2"],
    ],
)
def test_contradictory_context_has_no_model(given):
    assert find_model(parse_declarations(given)) is None


def test_everywhere_undefined_claim_has_no_counterexample():
    claim, context = parse_case(r"\frac{1}{x - x} = 1", "let x: real")
    assert find_model(context) is not None
    assert find_model(context.with_assumptions(Property("convergent", claim.left))) is None
    assert find_counterexample(claim, context) is None


def test_distribution_parameter_may_be_moment_of_another_variable():
    claim, context = parse_case("E[X] = E[W^2]", "let X, W: random", r"assume X \sim Poisson(E[W^2])")
    assert {check_in_model(claim, model) for model in generate_models(context, claim, 0, 20)} == {True}


def test_incompatible_shapes_are_undefined():
    claim, context = parse_case("A + 1 = A + I", "let A: matrix(2, 2)")
    assert check_in_model(claim, find_model(context)) is None


@pytest.mark.parametrize(
    "claim", [r"9^{9^{9^9}} = 1", "1000000! = 1", r"\sum_{i=1}^{10^{12}} i = 1", r"(1 + \pi)^{100000} = 1"]
)
def test_oversized_numbers_are_inconclusive(claim):
    assert check_in_model(parse_case(claim)[0], find_model(Context())) is None


def test_infinite_family_is_sampled_lazily():
    i = t.Symbol("i", t.Kind.INTEGER)
    x = t.Symbol("x", ranges=(t.Range(i, -t.INFINITY, t.INFINITY),))
    assert len(find_counterexample(Relation("=", x[-5], x[7]), Context()).description.values) == 2


def test_counterexamples_do_not_depend_on_hash_seed():
    script = r"""
import derive
for claim, given in [
    (r"E[X Y Z] = \sqrt{a} + e^b",
     ["let X, Y, Z: random", "let a, b: real", "assume E[X^2] = a + b^2", "assume E[X Y] = 3"]),
    ("x + y = z", ["let x, y, z: real", "assume x^2 + y^2 + z^2 = 7", "assume x y z = 1"]),
]:
    print(derive.check(claim, given=given).counterexample)
"""
    outputs = {
        subprocess.run(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}, capture_output=True, check=True
        ).stdout
        for seed in "12"
    }
    assert len(outputs) == 1
    assert b"{}" not in outputs.pop()


@pytest.mark.parametrize(
    ("condition", "given", "sufficient_assumption"),
    [
        (r"n - 17 k \ne 0", ["let n, k: count"], "assume n < k"),
        (r"\sum_{i=1}^n (x_i - 40)^2 > 0", ["let x_i: real for i = 1..n"], "assume x_1 < 0"),
        (r"A - 9 I \text{ is invertible}", ["let A: matrix(n, n)"], r"assume A \le 0"),
    ],
)
def test_may_fail_solves_for_negated_side_condition(condition, given, sufficient_assumption):
    assert may_fail(*parse_case(condition, *given))
    assert not may_fail(*parse_case(condition, *given, sufficient_assumption))
