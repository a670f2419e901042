import pytest

import derive as d
from derive import E, Eq, forall
from derive.errors import DeriveError
from derive.latex.declarations import parse_declarations
from derive.terms import tree as t

(n, k), (i, j), (a, b) = d.count("n, k"), d.integer("i, j"), d.real("a, b")
N = (i, 1, n)
X, Y = d.random("X, Y")
Z, A, (F, G) = d.random("Z", over=N), d.matrix("A", n, n), d.event("F, G")
BASE = parse_declarations(
    ["let a, b: real", "let X, Y: random", "let Z_i: random for i = 1..n", "let A: matrix(n, n)", "let F, G: event"]
)
w = d.vector("w", n)
sizes = d.count("m", over=(i, 1, k))


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (r"let \hat{\beta}_1: non-negative", d.nonnegative(r"\hat{\beta}_1")),
        ("let β: vector(k)", d.vector("beta", k)),
        (r"let $M$: random matrix(n \times 3)", d.random_matrix("M", n, 3)),
        ("let x_{3t}: real", d.real("x_{3t}")),
        ("let x_i: real for i = 0..n-1", d.real("x", over=(i, 0, n - 1))),
        (r"let x_i: real for i = 1, 2, \dots, n", d.real("x", over=N)),
        (r"let x_1, \ldots, x_n: real", d.real("x", over=N)),
        ("let x^{(i)}: vector(k) for i = 1..n", d.vector("x^{(#1)}", k, over=N)),
        ("let y_{ij}: real for i = 1..k, j = 1..m_i", d.real("y", over=[(i, 1, k), (j, 1, sizes[i])])),
        ("let y_{ij}: real for i, j = 1..n", d.real("y", over=[N, (j, 1, n)])),
        ("let y_{ji}: real for i = 1..n, j = 1..k", d.real("y_{#2#1}", over=[N, (j, 1, k)])),
        ("let y_j, x_i: real for i = 1..n, j = 1..k", d.real("x", over=N)),
        ("Let x, y: positive reals", d.positive("y")),
        ("let x_i: real, i in 1..n", d.real("x", over=N)),
        ("define g(w) = w^T A w", t.Definition("g", w.T * A * w, (w,))),
        ("define q = 1 - a", t.Definition("q", 1 - a)),
        ("define U_i = Z_i - a", t.Definition("U", Z[i] - a, (), Z.ranges)),
        ("define g(a, A) := aA", t.Definition("g", a * A, (a, A))),
        ("define g(j) = Z_j", t.Definition("g", Z[j], (j,))),
    ],
)
def test_declaration_introduces_names(line, named):
    assert parse_declarations([line], BASE).names[-1] == named


@pytest.mark.parametrize(
    ("line", "assumptions"),
    [
        ("0 < a < 1", [d.Lt(0, a), a < 1]),
        (r"a \in (0, 1]", [d.Lt(0, a), a <= 1]),
        ("a, b > 0", [a > 0, b > 0]),
        ("a > 0 and b = 2, a < b", [a > 0, Eq(b, 2), a < b]),
        (r"X \in \{0, 1\}", [Eq((X - 0) * (X - 1), 0)]),
        ("E[Z_i] = a", [forall(Eq(E(Z[i]), a), N)]),
        (r"E[Z_i Z_j] = 0 for i = 1..n, j = 1..n, i \ne j", [forall(Eq(E(Z[i] * Z[j]), 0), N, (j, 1, n, i))]),
        ("independent X, Y", [d.independent(X, Y)]),
        ("F and G are independent", [d.independent(F, G)]),
        (r"X \perp Y", [d.independent(X, Y)]),
        ("independent Z_i", [d.independent(Z[i], over=N)]),
        (r"independent Z_1, \dots, Z_n, X", [d.independent(Z[i], X, over=N)]),
        ("independent Z_i, X for each i = 1..n", [forall(d.independent(Z[i], X), N)]),
        (r"independent Z_i, Z_j for i \ne j", [forall(d.independent(Z[i], Z[j]), N, (j, 1, n, i))]),
        ("positive semi-definite A", [d.positive_semidefinite(A)]),
        ("A is invertible", [d.invertible(A)]),
        ("A is symmetric and idempotent", [d.symmetric(A), Eq(A * A, A)]),
        ("orthogonal A", [Eq(A.T * A, t.Identity()), Eq(A * A.T, t.Identity())]),
        ("disjoint F, G", [Eq(d.indicator(F & G), 0)]),
        ("X and Y are uncorrelated", [Eq(d.cov(X, Y), 0)]),
        ("pairwise independent Z_i", [forall(d.independent(Z[i], Z[j]), N, (j, 1, n, i))]),
        (r"E[Z_i Z_j] = 0 if i \ne j", [forall(Eq(E(Z[i] * Z[j]), 0), N, (j, 1, n, i))]),
        (r"a \notin \{0, 1\}", [d.Ne(a, 0), d.Ne(a, 1)]),
        ("X ~ N(0, 1)", [d.normal(X, 0, 1)]),
        ("convergent E[X]", [d.convergent(E(X))]),
        (r"X \sim \mathcal{N}(a, b^2)", [d.normal(X, a, b**2)]),
        (r"X, Y \sim \text{Bin}(k, a)", [d.binomial_law(X, k, a), d.binomial_law(Y, k, a)]),
        *(
            (line, [forall(d.poisson(Z[i], a), N), d.independent(Z[i], over=N)])
            for line in (
                r"Z_i \overset{\text{i.i.d.}}{\sim} Poisson(a) for i = 1..n",
                r"iid Z_i \sim Poisson(a)",
                r"independent Z_i \sim Poisson(a)",
                r"Z_1, \dots, Z_n \sim Pois(a) i.i.d.",
            )
        ),
    ],
)
def test_declaration_adds_assumptions(line, assumptions):
    assert list(parse_declarations([f"assume {line}"], BASE).assumptions) == assumptions


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("suppose a > 0", "begins with let, define or assume"),
        ("let x real", "a colon and a kind"),
        ("let x: postive", "did you mean positive"),
        ("let x y: real", "comma is missing"),
        ("let x + y: real", "expected a name"),
        ("let M: matrix(n)", r"matrix\(n, k\)"),
        ("let v: vector(a)", "integer"),
        ("let v: vector(0)", "at least 1"),
        ("let a: positive", "already declared"),
        ("let n: real", "a size is a count"),
        ("let x: real for i = 1..n", "no name here has the index"),
        ("let x_i: real for i = 1, 3, ..., n", "steps of 1"),
        ("let x_i: real for i = 1", "no upper bound"),
        ("let x_j: real for i = 1..n, j = 1..i", "does not have"),
        ("define q = q + 1", "q is not declared"),
        ("define q = Z_i", "does not have the index i"),
        ("define g(a, a) = a", "twice"),
        ("assume convex a", "convex is not declared, and is not one of the words"),
        ("assume independent X, Y given F", "conditional independence"),
        ("let Y_#: random", "expected a name"),
        ("assume c > 0", "c is not declared"),
        ("assume independent X", "two terms"),
        ("assume independent X, a", "not random"),
        ("assume independent Z_i, Z_j", "of itself"),
        ("assume iid Z_i for i = 1..n", "named distribution"),
        (r"assume X \sim Cauchy(0, 1)", "unsupported distribution"),
        (r"assume X \sim N(0)", "2 parameter"),
    ],
)
def test_malformed_declaration_is_rejected(line, message):
    with pytest.raises(DeriveError, match=message) as caught:
        parse_declarations([line], BASE)
    assert line in str(caught.value)


def test_repeated_declaration_is_accepted():
    assert parse_declarations(["let n: count", "let a: real"], BASE) == BASE


def test_kind_accepts_properties():
    context = parse_declarations(["let A: symmetric invertible matrix(n, n)", "let m: nonnegative integer"])
    assert context.assumptions == (d.symmetric(A), d.invertible(A), d.integer("m") >= 0)
