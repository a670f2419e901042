import random as randomness
import re
from fractions import Fraction

import pytest

from derive.dsl import connectives, symbols
from derive.dsl import expressions as b
from derive.dsl.expressions import E, P, Sum, cov, log, var
from derive.printing import NotationStyle, format_declaration, to_latex
from derive.printing.plain_text import to_plain_text
from derive.printing.style import OperatorNotation
from derive.terms import names
from derive.terms import tree as t

a, c, d = symbols.real("a, c, d")
n, k = symbols.count("n, k")
i, j = symbols.integer("i, j")
X, Y = symbols.random("X, Y")
F, G = symbols.event("F, G")
A, B = symbols.matrix("A, B", n, n)
v, beta = symbols.vector("v, beta", n)
x = symbols.real("x", over=(i, 1, n))
w = symbols.real("w", over=[(i, 1, n), (j, 1, k)])
f = symbols.function("f")
total = Sum(x[i], (i, 1, n))
loss = names.build_definition("L", v.T * v, of=v)
two = b.number(2)

LATEX_CASES = [
    (a - c + d, "a - c + d"),
    (a - (c + d), "a - (c + d)"),
    (a + (c + d), "a + (c + d)"),
    (a + -c, "a - c"),
    (a - -c, "a - (-c)"),
    (t.Neg(a * c), "-a c"),
    (t.Add((a, t.Mul((-c, d)))), "a + (-c) d"),
    (a * (c * d), "a (c d)"),
    (a * -c, "a (-c)"),
    (2 * a * 3, r"2 a \cdot 3"),
    (two * (b.number(1) / 3), r"2 \cdot \frac{1}{3}"),
    (symbols.real("MSE") * a, r"MSE \cdot a"),
    ((a + c) / (2 * d), r"\frac{a + c}{2 d}"),
    ((a / c) ** 2, r"\left( \frac{a}{c} \right)^2"),
    ((-a) ** 2, "(-a)^2"),
    ((a**2) ** 3, "(a^2)^3"),
    (a**23, "a^{23}"),
    (a ** (n - 1), "a^{n-1}"),
    (a ** (n / 2), "a^{n/2}"),
    (symbols.real("y^*") ** 2, "(y^*)^2"),
    (symbols.real("y_{t^2}") ** 2, "y_{t^2}^2"),
    (t.Number(Fraction(1, 20), 3), "0.050"),
    (b.bracket(a * c) + d, "(a c) + d"),
    (b.bracket(a + c) ** 2, "(a + c)^2"),
    (var(b.bracket(X + Y)), r"\operatorname{var}(X + Y)"),
    (log(a) + log(a) * c, r"\log a + \log(a) c"),
    (log(a) ** 2, r"(\log a)^2"),
    (log(a**2), r"\log(a^2)"),
    (b.factorial(n - 1) * b.factorial(k), "(n - 1)! k!"),
    (abs(abs(a) - c), r"\left| |a| - c \right|"),
    (x[i + 1] * w[i, j] * w[1, 2], "x_{i+1} w_{ij} w_{1,2}"),
    (symbols.vector("z^{(#1)}", k, over=(i, 1, n))[j].T, r"(z^{(j)})^\top"),
    (total * a, r"\left( \sum_{i=1}^n x_i \right) a"),
    (a * total + c, r"a \sum_{i=1}^n x_i + c"),
    (Sum(x[j] - a, (j, 1, n, i)), r"\sum_{j=1, j \ne i}^n (x_j - a)"),
    (b.Integral(f(a), (a, 0, b.infinity)), r"\int_0^\infty f(a) \, da"),
    (b.Integral(d * a, (a, 0, 1)), r"\int_0^1 d a \, \mathrm{d}a"),
    (b.increment(a**2, (a, 0, c)), "[a^2]_{a=0}^c"),
    (b.partial(f(a), a) * c, r"\frac{\partial f(a)}{\partial a} c"),
    (b.diff(a * c, a), r"\frac{d}{d a} (a c)"),
    (b.grad(b.norm(v) ** 2, v), r"\nabla_v \|v\|^2"),
    (b.prime(f(a), 2), "f''(a)"),
    (b.grad(loss(v), v), r"\nabla_v L(v)"),
    (b.grad(loss(beta), v), r"\nabla_v [L(\beta)]"),
    (t.Apply(loss, (beta,), 1), r"\nabla L(\beta)"),
    (t.Apply(loss, (beta,), 2), r"\nabla^2 L(\beta)"),
    (a ** b.bracket(c), "a^c"),
    (d / (d * a), r"\frac{d}{d \cdot a}"),
    (d / (d + a), r"\frac{d}{d + a}"),
    ((A * B).inv().T, r"((A B)^{-1})^\top"),
    (b.norm(A), r"\|A\|_F"),
    (A[i, j] + (A * v)[i], "A_{ij} + (A v)_i"),
    (b.column(b.pinv(A), j), r"\operatorname{col}_j(A^+)"),
    (t.Blocks(((A, v), (v.T, t.ONE))), r"\begin{pmatrix} A & v \\ v^\top & 1 \end{pmatrix}"),
    (E((X - E(X)) ** 2, given=(Y, F)), r"E[(X - E[X])^2 \mid Y, F]"),
    (symbols.real("E") * E(X), r"E \mathbb{E}[X]"),
    (P((X > 0) & (Y <= 1)), r"P(X > 0, Y \le 1)"),
    (P(~(F | G) & (X > 0)), r"P((F \cup G)^c \cap \{X > 0\})"),
    (b.indicator(b.Eq(i, j)), r"\mathbf{1}\{i = j\}"),
]


@pytest.mark.parametrize(("term", "expected"), LATEX_CASES, ids=[text for _, text in LATEX_CASES])
def test_to_latex_preserves_written_form(term, expected):
    assert to_latex(term) == expected


DECLARATION_CASES = [
    (X, "let X: random"),
    (F, "let F: event"),
    (beta, r"let \beta: vector(n)"),
    (symbols.random_matrix("M", n, k), "let M: random matrix(n, k)"),
    (w, "let w_{ij}: real for i = 1..n, j = 1..k"),
    (names.build_definition("e", x[i] - a, over=(i, 1, n)), "define e_i = x_i - a for i = 1..n"),
    (names.build_definition("L", a * c, of=(a, c)), "define L(a, c) = a c"),
    (b.Ne(var(X), 0), r"assume \operatorname{var}(X) \ne 0"),
    (b.forall(x[i] > 0, (i, 2, n - 1)), "assume x_i > 0 for i = 2..n-1"),
    (b.independent(X, Y), "assume independent X, Y"),
    (b.invertible(A.T * A), r"assume invertible A^\top A"),
    (b.normal(X, a, c**2), r"assume X \sim N(a, c^2)"),
]


@pytest.mark.parametrize(("node", "expected"), DECLARATION_CASES, ids=[text for _, text in DECLARATION_CASES])
def test_format_declaration_uses_input_syntax(node, expected):
    assert format_declaration(node) == expected


def test_notation_style_changes_spelling():
    style = NotationStyle(
        expectation=OperatorNotation(r"\mathbb{E}", "("), transpose="'", bold_vectors=True, symbols={"a": r"\alpha"}
    )
    estimate = symbols.vector(r"\hat{\beta}_0", n)
    assert to_latex(a * E(X) * v.T * A * estimate, style) == (
        r"\alpha \mathbb{E}(X) \mathbf{v}' A \hat{\boldsymbol{\beta}}_0"
    )


def test_typeset_style_uses_fixed_delimiters_and_upright_words():
    typeset_style = NotationStyle(typeset=True)
    assert to_latex(cov(X, (Y + 1) / 2), typeset_style) == r"\operatorname{cov}\biggl(X, \frac{Y + 1}{2}\biggr)"
    assert to_latex(symbols.real("MSE") + total**2, typeset_style) == r"\mathrm{MSE} + \biggl(\sum_{i=1}^n x_i\biggr)^2"


def generate_term(rng, depth):
    if not depth:
        return rng.choice([a, two, x[i]])
    left, right = generate_term(rng, depth - 1), generate_term(rng, rng.randrange(depth))
    pair = rng.choice([(left, right), (right, left)])
    unary = [t.Neg(left), t.Transpose(left), log(left), b.factorial(left), Sum(left, (i, 1, n)), b.partial(left, a)]
    return rng.choice([t.Add(pair), t.Mul(pair), t.Div(*pair), t.Pow(*pair), *unary])


@pytest.mark.parametrize("style", [NotationStyle(), NotationStyle(typeset=True)], ids=["default", "typeset"])
def test_printing_is_injective_and_has_no_duplicate_tokens(style):
    rng, seen = randomness.Random(3), {}
    for _ in range(3000):
        term = generate_term(rng, rng.randrange(1, 4))
        text = to_latex(term, style)
        assert seen.setdefault(text.replace(" ", ""), term) == term, text
        assert not re.search(r"[-+] *-|\(\([^()]*\)\)|(?<!log)\((a|2|x_i)\)", text), text
    assert len(seen) > 1000


p = symbols.positive("p")
TYPESET_CASES = [
    (symbols.real("x_10") * symbols.real("y_train"), r"x_{10} y_{\mathrm{train}}"),
    (symbols.real("a_b_c") + symbols.real("s1") + symbols.real("s_xy"), "a_{b,c} + s_1 + s_{xy}"),
    (p ** (a / 2 * c), "p^{(a/2) c}"),
    (A * symbols.matrix("P", n, n) * B, "A P B"),
    (a * P(F), r"a \, P(F)"),
    (A.T * A >= 0, r"A^\top A \succeq 0"),
    (v.T * v >= 0, r"v^\top v \ge 0"),
]


@pytest.mark.parametrize(("term", "text"), TYPESET_CASES)
def test_typeset_output_is_unambiguous(term, text):
    assert to_latex(term, NotationStyle(typeset=True)) == text


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (connectives.every((a, c), a * c <= 1), "a c ≤ 1 for every a and c"),
        (connectives.every((p, a), a <= p), "a ≤ p for every positive number p and every a"),
        (connectives.exists(i, i > a), "there exists an integer i such that i > a"),
        (connectives.exists(A, A > 0), "there exists a matrix A of size n by n such that A > 0"),
        (connectives.every(x, total > 0), "Σ_{i=1}^n x_i > 0 for every family x of real numbers"),
        (connectives.minimises(c, a**2, over=a), "c minimises a² over a"),
        (connectives.minimises(1, p + 1 / p, over=p), "p = 1 minimises p + 1/p over every positive number p"),
        (connectives.minimises(Y, var(X - Y), over=X), "Y minimises var(X - Y) over every random variable X"),
    ],
)
def test_quantified_variable_prints_with_domain(statement, expected):
    assert to_plain_text(statement) == expected
