"""The dependency analysis: examples, and invariance under the spelling of a context."""

import random

import pytest

import derive
from derive import E, Eq, Integral, diff, partial

DECLARATIONS = ["let u, v, w, c: real", "let U, V: random", "let g: function"]

# Each assumption, in equivalent spellings.
RELATED_CONSTANTS = ["v = 3u", "3u = v", "v - 3u = 0", r"u = \frac{v}{3}", "0 = 3u - v", "2v = v + 3u"]
CHAINED_CONSTANTS = ["w = v + 1", "w - v = 1", "v = w - 1"]
RELATED_MEAN = ["E[U] = u", "u = E[U]", "E[U] - u = 0", "E[U - u] = 0", "E[2U] = 2u"]
RELATED_VARIABLES = ["V = u U", "u U = V", "V - u U = 0"]
BOUNDED_VARIABLE = [r"U \le u", r"u \ge U", r"U - u \le 0"]
CHAINED_VARIABLES = [r"E[V \mid U] = U", r"U - E[V \mid U] = 0"]

CASES = [
    (r"\frac{d}{du}(u v) = v", [RELATED_CONSTANTS], "unknown"),
    (r"\frac{d}{du}(u v) = 6u", [RELATED_CONSTANTS], "unknown"),
    (r"\frac{\partial}{\partial u}(u v) = v", [RELATED_CONSTANTS], "proved"),
    (r"\frac{\partial}{\partial u}(u v) = 6u", [RELATED_CONSTANTS], "refuted"),
    (r"\frac{d}{du}(u c) = c", [RELATED_CONSTANTS], "proved"),
    (r"\frac{d}{du}(u c) = u", [RELATED_CONSTANTS], "refuted"),
    (r"\frac{d}{du}(u w) = w", [RELATED_CONSTANTS, CHAINED_CONSTANTS], "unknown"),
    (r"\frac{d}{du}(u w) = w", [CHAINED_CONSTANTS], "proved"),
    (r"\int_0^2 v \, du = 2v", [RELATED_CONSTANTS], "unknown"),
    (r"\sum_{u=1}^2 v = 2v", [RELATED_CONSTANTS], "unknown"),
    (r"\prod_{u=1}^2 v = v^2", [RELATED_CONSTANTS], "unknown"),
    (r"\sum_{u \in \{1, 2\}} u v = 3v", [RELATED_CONSTANTS], "unknown"),
    (r"[u v]_{u=0}^{1} = v", [RELATED_CONSTANTS], "unknown"),
    (r"\left. u v \right|_{u=1} = v", [RELATED_CONSTANTS], "unknown"),
    (r"\left. u c \right|_{u=1} = c", [RELATED_CONSTANTS], "proved"),
    (r"\frac{d}{du} E[U] = 0", [RELATED_MEAN], "unknown"),
    (r"\frac{\partial}{\partial u} E[U] = 0", [RELATED_MEAN], "unknown"),
    (r"\frac{\partial}{\partial u} E[U] = 1", [RELATED_MEAN], "unknown"),
    (r"\frac{\partial}{\partial u} E[V] = 0", [RELATED_MEAN], "proved"),
    (r"\frac{\partial}{\partial u} E[V] = 0", [RELATED_MEAN, CHAINED_VARIABLES], "unknown"),
    (r"\frac{d}{du} (U - u)^2 = 2(u - U)", [RELATED_MEAN], "proved"),
    (r"\frac{\partial}{\partial u} E[U] = 0", [BOUNDED_VARIABLE], "unknown"),
    (r"\int_0^1 V \, du = V", [RELATED_VARIABLES], "unknown"),
    (r"\frac{\partial}{\partial u} \operatorname{var}(V) = 0", [RELATED_VARIABLES], "unknown"),
    (
        r"\frac{d}{du}(2 u v + w) = 2 \frac{d}{du}(u v) + \frac{d}{du}(w + 1)",
        [RELATED_CONSTANTS, CHAINED_CONSTANTS],
        "proved",
    ),
    (r"\frac{d}{du}(u v) = \frac{\partial}{\partial u}(u v)", [RELATED_CONSTANTS], "unknown"),
    (r"\int_0^1 (v + c) \, du = c + \int_0^1 v \, du", [RELATED_CONSTANTS], "proved"),
    (r"\int_0^1 (v + c) \, du = v + \int_0^1 c \, du", [RELATED_CONSTANTS], "unknown"),
    (r"\int_0^1 v \, du = \int_0^1 v \, dc", [RELATED_CONSTANTS], "unknown"),
    (r"\sum_{u=1}^3 2v = 2 \sum_{u=1}^3 v", [RELATED_CONSTANTS], "proved"),
    (r"\frac{d}{du} g(u)^3 = 3 g(u)^3", [["g'(u) = g(u)", "g(u) - g'(u) = 0"]], "proved"),
    (r"\frac{d}{du} g(u)^3 = 3 g(u)^2", [["g'(u) = g(u)", "g(u) - g'(u) = 0"]], "unknown"),
    (r"\frac{d}{du} [g(0)] = 0", [["g(0) = u", r"\int_0^1 g(u) \, du = u"]], "unknown"),
    (r"g'(u) = 2u", [["g(u) = u^2", "u^2 - g(u) = 0"]], "unknown"),
]


@pytest.mark.parametrize(("claim", "assumptions", "expected"), CASES)
def test_verdict_is_invariant_under_rearranged_and_reordered_assumptions(claim, assumptions, expected):
    generator = random.Random(claim)
    for index in range(max(map(len, assumptions))):
        lines = [f"assume {spellings[index % len(spellings)]}" for spellings in assumptions]
        given = [*generator.sample(DECLARATIONS, len(DECLARATIONS)), *generator.sample(lines, len(lines))]
        result = derive.check(claim, given)
        assert result.verdict == expected, given
        assert result.reason.startswith("ambiguous dependency") == (expected == "unknown"), result.reason


@pytest.mark.parametrize("variable", ["s", "z", r"\tau", "c"])
@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (r"\int_0^2 v # \, d# = 2v", "proved"),
        (r"\int_0^2 v # \, d# = 3u", "refuted"),
        (r"\sum_{#=1}^3 v # = 18u", "proved"),
        (r"\sum_{#=1}^3 v # = 3v", "refuted"),
    ],
)
def test_verdict_is_invariant_under_renamed_bound_variable(template, expected, variable):
    for spelling in RELATED_CONSTANTS:
        claim = template.replace("#", f" {variable} ")
        assert derive.check(claim, [*DECLARATIONS, f"assume {spelling}"]).verdict == expected


def test_definition_before_assumption_keeps_its_binder():
    definition, assumption = r"define m = \left. E[U] \right|_{u=1/3}", r"assume U \sim Bernoulli(u)"
    for lines in ([definition, assumption], [assumption, definition]):
        assert derive.check("m = u", [*DECLARATIONS, *lines]).reason.startswith("ambiguous dependency")


@pytest.mark.parametrize(
    ("claim", "declaration", "expected"),
    [
        (r"\frac{\partial}{\partial u} (u h_u) = h_u", "let h_u: real", "unknown"),
        (r"\frac{\partial}{\partial u} (u h_v) = h_v", "let h_v: real", "proved"),
        (r"\int_0^1 W_u \, du = W_u", "let W_u: random", "unknown"),
        (r"\int_0^1 h^{(u)} \, du = h^{(u)}", "let h^{(u)}: real", "unknown"),
        (r"\int_0^1 h_{sup} \, du = h_{sup}", "let h_{sup}: real", "proved"),
        (r"\frac{\partial}{\partial u} h_u(c) = 0", "let h_u: function", "unknown"),
    ],
)
def test_name_with_variable_in_script_depends_on_it(claim, declaration, expected):
    assert derive.check(claim, [*DECLARATIONS, declaration]).verdict == expected


def test_members_of_one_family_are_related_by_a_constraint():
    given = ["let p_i: real for i = 1..3", r"assume \sum_i p_i = 1"]
    assert derive.check(r"\frac{d}{dp_1} (p_1 p_2) = p_2", given).verdict == "unknown"
    assert derive.check(r"\frac{\partial}{\partial p_1} (p_1 p_2) = p_2", given).verdict == "proved"


def test_data_of_a_function_are_held_fixed():
    given = [*DECLARATIONS, "let y_i: real for i = 1..n", r"define L(u) = \sum_i (y_i - u)^2"]
    assert derive.check(r"L(0) = \sum_i y_i^2", [*given, r"assume \sum_i (y_i - u) = 0"]).verdict == "proved"
    assert derive.check("h(1) = v", [*DECLARATIONS, "define h(u) = u v", "assume v - u = 0"]).verdict == "unknown"


def test_python_terms_use_the_same_analysis():
    (u, v), variable = derive.real("u, v"), derive.random("U")
    assert derive.check(Eq(diff(u * v, u), v), [Eq(v - 3 * u, 0)]).verdict == "unknown"
    assert derive.check(Eq(partial(u * v, u), v), [Eq(v - 3 * u, 0)]).verdict == "proved"
    assert derive.check(Eq(Integral(E(variable), (u, 0, 1)), E(variable)), [Eq(u, E(variable))]).verdict == "unknown"


@pytest.mark.parametrize("equation", ["y_i = u i", "u i - y_i = 0", "e^{y_i} = u i"])
def test_data_given_by_an_equation_are_not_held_fixed(equation):
    given = [*DECLARATIONS, "let y_i: real for i = 1..n", "define h(u) = u y_1", f"assume {equation} for i = 1..n"]
    assert derive.check("h(2) = 2 y_1", given).verdict == "unknown"


@pytest.mark.parametrize(
    ("equation", "expected"), [("M^{-1} = u K", "unknown"), ("K M = u I", "unknown"), ("M z = u z", "proved")]
)
def test_matrix_determined_by_an_equation_is_not_held_fixed(equation, expected):
    given = [*DECLARATIONS, "let M, K: matrix(n, n)", "let z: vector(n)", "define h(u) = u M", f"assume {equation}"]
    assert derive.check("h(3) = 3M", given).verdict == expected
