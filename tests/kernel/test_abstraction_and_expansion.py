"""Abstraction of definitions and direct expansion give the same verdicts as normalization."""

import random
from itertools import combinations, pairwise
from operator import add, mul, sub

import pytest
from step_files import parse_step

import derive
from derive.checking.attempt import ProofAttempt
from derive.counterexamples import find_counterexample
from derive.kernel.expansion import prove_by_expansion
from derive.terms.statements import Context

REALS = ["let a, b, x: real"]
MATRICES = ["let A, B: matrix(n, n)", "let C: matrix(n, k)", "let u, v: vector(n)", "let c: real"]


def is_proved_by_expansion(claim, context):
    return prove_by_expansion(claim, context) is not None


def test_abstraction_avoids_unfolding_large_definitions():
    given = [*REALS, "define p = (a + b + x + 1)^2", "define q = p^2 p^2", "define r = q^2 q^2", "define s = r^2 r^2"]
    assert derive.check(r"(s + 1)^2 > 2 s", given).verdict == "proved"


@pytest.mark.parametrize(
    ("latex", "definition", "verdict"),
    [
        (r"r^2 \ge 0", r"r = a + \frac{1}{b}", "conditional"),
        (r"f(0) \le f(0) + 1", r"f(x) = \log x", "refuted"),
        (r"f(\frac{1}{a}) \le f(\frac{1}{a})", "f(x) = 1", "conditional"),
        (r"r \ge 0", "r = (a - b)^2", "proved"),
        (r"r \ge 0", "r = (a - b)^3", "refuted"),
        (r"r > 0", "r = (a - b)^2", "refuted"),
        (r"r \le r", r"r = \sum_{i=1}^n \frac{1}{i - a}", "conditional"),
    ],
)
def test_abstraction_preserves_side_conditions(latex, definition, verdict):
    assert derive.check(latex, [*REALS, f"define {definition}"]).verdict == verdict


def test_matrix_square_is_not_assumed_semidefinite():
    assert derive.check(r"\operatorname{tr}(M) \ge 0", [*MATRICES, "define M = A^2"]).verdict == "refuted"


def test_abstraction_reports_definedness_assumptions():
    result = derive.check(r"r^2 + 1 > r", [*REALS, r"define r = \frac{a}{b}", r"assume b \ne 0", "assume x > 0"])
    assert [str(assumption) for assumption in result.used] == [r"b \ne 0"]


@pytest.mark.parametrize(
    ("latex", "holds"),
    [
        (r"\|u - A v\|^2 = u^\top u - 2 v^\top A^\top u + v^\top A^\top A v", True),
        (r"\|u - A v\|^2 = u^\top u - 2 v^\top A u + v^\top A^\top A v", False),
        (r"u (v^\top u) = u^\top v u", True),
        (r"(A + B)(A - B) = A A - B B", False),
        (r"u v^\top = v u^\top", False),
        ("C A - C A = C - C", False),
        ("A - A + u = u", False),
    ],
)
def test_expand_matrix_products(latex, holds):
    assert is_proved_by_expansion(*parse_step(latex, MATRICES)) is holds


@pytest.mark.parametrize(
    ("latex", "unprovable_variant"),
    [
        (r"(a + b)^3 = a^3 + 3 a b (a + b) + b^3", r"(a + b)^3 = a^3 + 3 a b (a - b) + b^3"),
        (r"\frac{a}{4} = 0.25 a", r"\frac{a}{0} = \frac{a}{0}"),
        (r"(A + B)^2 = A^2 + A B + B A + B^2", r"(A + B)^2 = A^2 + 2 A B + B^2"),
        (r"A^1 = A", r"C^1 = C"),
        (r"E[a X + b] = a E[X] + b", r"E[X Y] = E[X] E[Y]"),
        (r"E[X E[Y]] = E[X] E[Y]", r"E[X E[Y \mid X]] = E[X] E[Y]"),
        (r"\operatorname{var}(a X + b) = a^2 (E[X^2] - E[X]^2)", r"\operatorname{var}(a X) = a \operatorname{var}(X)"),
        (r"\operatorname{cov}(X + Y, X) = \operatorname{var}(X) + \operatorname{cov}(X, Y)", r"E[X^2] = E[X]^2"),
        (r"E[c u^\top W] = c E[W^\top u]", r"E[u^\top W] = u^\top W"),
        (r"E[u^\top v] = v^\top u", r"E[W] = W"),
    ],
)
def test_expand_powers_and_expectations(latex, unprovable_variant):
    given = [*MATRICES, "let a, b: real", "let X, Y: random", "let W: random vector(n)"]
    assert is_proved_by_expansion(*parse_step(latex, given))
    assert not is_proved_by_expansion(*parse_step(unprovable_variant, given))


def test_expansion_requires_assumed_integrability():
    claim, given = "E[X + X] = 2 E[X]", ["let X, Z: random"]
    assert "integrable" in derive.check(claim, given).notes[0]
    assert derive.check("X + X = 2 X", given).notes == ()
    assert not is_proved_by_expansion(*parse_step(claim, [*given, r"assume \frac{1}{X} \sim N(0, 1)"]))


def test_expansion_aborts_on_repeated_squaring():
    term = derive.real("a") + 3
    for _ in range(60):
        term = derive.bracket(term) * term
    assert not is_proved_by_expansion(derive.Eq(term, term), Context())


def test_expand_variance_of_long_sum():
    a, X = ([make(f"{name}_{{{i}}}") for i in range(60)] for make, name in ((derive.real, "a"), (derive.random, "X")))
    terms = [a[i] * a[j] * derive.cov(X[i], X[j]) for i in range(60) for j in range(60)]
    variance = derive.var(sum(weight * x for weight, x in zip(a, X, strict=True)))
    assert is_proved_by_expansion(derive.Eq(variance, sum(terms)), Context())
    assert not is_proved_by_expansion(derive.Eq(variance, sum(terms[1:]) + terms[1]), Context())


def test_scalar_expansion_agrees_with_normal_form():
    rng, leaves = random.Random(2), [derive.real("a"), *derive.random("X, Y"), derive.number(2), derive.number("0.5")]
    operations = [add, sub, mul, derive.cov, lambda x, _: derive.E(x), lambda x, _: derive.var(x), lambda x, _: x**2]

    def generate_term(depth):
        return (
            rng.choice(operations)(generate_term(depth - 1), generate_term(rng.randrange(depth)))
            if depth
            else rng.choice(leaves)
        )

    terms_by_normal_form = {}
    for term in dict.fromkeys(generate_term(rng.randint(1, 3)) for _ in range(1500)):
        terms_by_normal_form.setdefault(ProofAttempt(derive.Eq(term, 0), Context()).goal_checker.goals[0].p, []).append(
            term
        )
    representatives = [terms[0] for terms in terms_by_normal_form.values()]
    equal = [pair for terms in terms_by_normal_form.values() for pair in pairwise(terms)]
    assert len(equal) > 200
    assert [pair for pair in equal if not is_proved_by_expansion(derive.Eq(*pair), Context())] == []
    assert [
        pair for pair in combinations(representatives[:120], 2) if is_proved_by_expansion(derive.Eq(*pair), Context())
    ] == []


def test_claim_proved_by_expansion_has_no_counterexample():
    rng, n = random.Random(1), derive.count("n")
    A, u, v, c = derive.matrix("A", n, n), derive.vector("u", n), derive.vector("v", n), derive.real("c")
    accepted = 0
    for _ in range(3000):
        factors = [rng.choice([A, A.T, u, u.T, v, v.T, c, u - v]) for _ in range(rng.randint(2, 5))]
        others = [m.T if rng.random() < 0.3 else m for m in rng.sample(factors, len(factors))]
        claim = derive.Eq(*(derive.terms.tree.Mul(tuple(side)) for side in (factors, others)))
        if factors != others and is_proved_by_expansion(claim, Context()):
            accepted += 1
            assert find_counterexample(claim, Context(), False) is None, claim
            assert not derive.terms.shapes.find_size_constraints(claim), claim
    assert accepted > 100


@pytest.mark.parametrize("latex", [r"E[v^\top v] = v^\top v", r"E[v^\top v X] = v^\top v E[X]"])
def test_vector_of_random_size_is_not_constant(latex):
    assert derive.check(latex, ["let N: random count", "let v: vector(N)", "let X: random"]).verdict == "unknown"


def test_expansion_aborts_on_large_terms():
    x, n = derive.real("x"), derive.count("n")
    A, B = derive.matrix("A, B", n, n)
    harmonic = sum(derive.number(1) / k for k in range(1, 1500))
    for side in ((harmonic + x) ** 100, A**380 * (A + B) ** 18):
        assert not is_proved_by_expansion(derive.Eq(side, side), Context())
