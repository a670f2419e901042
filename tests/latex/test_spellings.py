"""Each way of typing a formula gives the term that Python builds for it."""

import pytest

import derive as d
from derive import E, Eq, P, Sum, cov, log, var
from derive.latex.declarations import parse_declarations
from derive.latex.elaboration.references import infer_default_symbol
from derive.latex.elaboration.scope import NameScope
from derive.latex.formulas import parse_claims, parse_term
from derive.terms import tree as t

CONTEXT = parse_declarations(
    r"""
    let a, b, c, x, \mu, \hat{\theta}_0, y^*: real
    let \sigma, MSE: positive
    let X, Y: random
    let F, G: event
    let f: function
    let A, B: matrix(n, n)
    let \mathbf{X}: matrix(n, k)
    let u, v: vector(n)
    let \boldsymbol{\beta}: vector(k)
    let z_i, w^{(i)}: real for i = 1..n
    let Z_i: random for i = 1..n
    let m_{ij}: real for i = 1..n, j = 1..k
    let s^2: positive
    define L(x) = x^2
    """
)
a, b, c, x, mu, theta, star = d.real(r"a, b, c, x, mu, \hat{\theta}_0, y^*")
sigma, MSE, s2 = d.positive("sigma, MSE, s^2")
X, Y = d.random("X, Y")
F, G = d.event("F, G")
f, (n, k), (i, j) = d.function("f"), d.count("n, k"), d.integer("i, j")
A, B = d.matrix("A, B", n, n)
design, beta, (u, v) = d.matrix(r"\mathbf{X}", n, k), d.vector(r"\boldsymbol{\beta}", k), d.vector("u, v", n)
N = (i, 1, n)
z, w = d.real("z, w^{(#1)}", over=N)
Z, m = d.random("Z", over=N), d.real("m", over=[N, (j, 1, k)])
L = t.Definition("L", x**2, (x,))
two, primed = d.number(2), d.integer("i'")

SPELLINGS = [
    (x**2 * 3, r"x^23 ; x^2 \cdot 3 ; x²·3 ; \overset{}{x}^2 3 ; {x}^{2} \times 3"),
    (a + b**2, r"{a+b}^2 ; a + b²"),
    (a - b * c, r"a − bc ; a-b\,c ; a - b*c ; \displaystyle a \color{red}{- bc} ; a - \underbrace{bc}_{\text{rest}}"),
    (a / b * c, r"a/b \cdot c ; \frac ab c ; \dfrac{a}{b}c ; {a \over b} c"),
    (d.number(1) / 2 * x, r"\frac12 x ; ½x ; 1/2 \, x"),
    (d.number("1000.50"), r"1000.50 ; 1\,000.50 ; 1{,}000.50"),
    (d.number(5) / 100, r"5\%"),
    (theta, r"\hat\theta_0 ; \hat{\theta_0} ; \widehat{\theta}_{0} ; θ̂₀"),
    (star**2, r"(y^*)^2 ; {y^*}^2 ; y^{*2} ; y^{\ast 2}"),
    (two * MSE, r"2MSE ; 2\mathrm{MSE} ; 2\,\text{MSE} ; 2 \operatorname{MSE} ; 2{\rm MSE}"),
    (s2**2, r"s^4 ; (s^2)^2"),
    (d.sqrt(s2), r"s ; \sqrt{s^2} ; √(s²)"),
    (d.e ** (-x), r"e^{-x} ; \mathrm{e}^{-x}"),
    (log(two * d.pi * sigma**2), r"\log 2\pi\sigma^2 ; \ln(2πσ²) ; log(2\pi \sigma^2) ; \log\left[2\pi\sigma^2\right]"),
    (log(a) * log(b), r"\log a \log b ; \log(a) \cdot \log_e b"),
    (log(x) ** 2, r"\log^2 x ; \log(x)^2 ; (\log x)^2"),
    (log(x) / log(2), r"\log_2 x ; \log x / \log 2"),
    (abs(abs(a) - two * abs(b)), r"||a|-2|b|| ; \left| \lvert a \rvert - 2 \vert b \vert \right|"),
    (abs(a) * b * abs(c), r"|a|b|c|"),
    (d.binomial(n, k), r"\binom{n}{k} ; {n \choose k} ; \dbinom nk"),
    (d.factorial(n - 1) * d.Gamma(a), r"(n-1)!\Gamma(a) ; (n − 1)! Γ(a)"),
    (A.T * B, r"A^TB ; A'B ; A^\top B ; A^\mathrm{T}B ; A^{\prime}B ; AᵀB ; A^{\intercal} B ; A^t B"),
    (A.inv().T, r"A^{-T} ; (A^{-1})' ; {A^{-1}}^\top ; A^{-\top}"),
    (design * beta, r"\mathbf{X}\boldsymbol\beta ; \textbf X \bm{\beta} ; \boldsymbol{X\beta} ; 𝐗𝛃"),
    (design * design.T, r"\mathbf{XX}^T ; {\bf X X}'"),
    (d.norm(u) ** 2, r"\|u\|^2 ; ||u||_2^2 ; \lVert u \rVert^2 ; ‖u‖² ; \left\Vert u \right\Vert_2^2 ; |u|^2"),
    (u.T * v, r"u \cdot v ; \langle u, v \rangle ; ⟨u, v⟩"),
    (d.det(A), r"|A| ; \det A ; det(A)"),
    (d.trace(A * B), r"\mathrm{tr}(AB) ; Tr[AB] ; \text{trace}\{AB\} ; \operatorname{tr} AB"),
    (d.ones(n).T * u, r"\mathbf{1}^T u ; 1_n^\top u ; \mathbf{1}_n' u"),
    (d.identity(n) - A, r"I_n - A ; \mathbf{I}_{n \times n} - A"),
    (A[1, 2] * u[n], r"A_{12} u_n ; A_{1,2} u_{n} ; [A]_{12} (u)_n"),
    (d.row(A, 1) * d.column(B, n), r"A_{1 \cdot} B_{:,n}"),
    (
        d.blocks([[a], [b]]),
        r"\begin{pmatrix} a \\ b \end{pmatrix} ; \left[\begin{array}{c} a \\[2pt] b \\ \end{array}\right]",
    ),
    (d.blocks([[A, u]]), r"[A, u] ; \begin{bmatrix} A & u \end{bmatrix}"),
    (Sum(z[i], N), r"\sum_{i=1}^n z_i ; \sum^{n}_{i=1} z_i ; \sum_i z_i ; \sum z_i ; \sum_{1 \le i \le n} z_i ; ∑ᵢ zᵢ"),
    (
        Sum(z[i], N),
        r"\sum\limits_{i \in \{1, \dots, n\}} z_i ; \Sigma_{i=1}^n z_i ; z_1 + z_2 + \cdots + z_n ; z_1+...+z_n",
    ),
    (Sum(w[i] ** 2, N), r"\sum_i (w^{(i)})^2 ; \sum_i w^{(i)2} ; \sum_i {w^{(i)}}^2"),
    (Sum(z[i], N) + a, r"\sum_i z_i + a ; z_1 + \dots + z_n + a"),
    (Sum(z[i], N) / Sum(w[i], N), r"\sum_i z_i / \sum_i w^{(i)}"),
    (Sum(u[i] * v[i], N), r"\sum_i u_i v_i ; u_1 v_1 + \ldots + u_n v_n"),
    (Sum(m[i, j], (j, 1, k), N), r"\sum_{i,j} m_{ij} ; \sum_i \sum_j m_{i,j} ; \sum_{ij} m_{ij}"),
    (Sum(z[i] * z[j], (j, 1, n, i), N), r"\sum_{i \ne j} z_i z_j ; \sum_i \sum_{\substack{j=1 \\ j \neq i}}^n z_i z_j"),
    (Sum(z[i] * z[j], (j, i + 1, n), N), r"\sum_{i < j} z_i z_j ; \sum_{1 \le i < j \le n} z_i z_j"),
    (Sum(x**i, (i, 0, n)), r"1 + x + x^2 + \dots + x^n ; 1 + x + \dots + x^n"),
    (Sum(x**i, (i, 0, d.infinity)), r"1 + x + x^2 + \dots ; \sum_{i \ge 0} x^i"),
    (Sum(two * i - 1, N), r"1 + 3 + \dots + (2n - 1)"),
    (Sum(z[i] / n, N), r"\frac{z_1}{n} + \dots + \frac{z_n}{n}"),
    (a - Sum(z[i], N), r"a - z_1 - \dots - z_n ; a - z_1 - z_2 \dots - z_n"),
    (d.Product(z[i], N), r"z_1 z_2 \cdots z_n ; z_1 \cdot \ldots \cdot z_n ; \prod_i z_i"),
    (d.Product(z[i], N) * d.Product(w[i], N), r"\prod_i z_i \prod_i w^{(i)}"),
    (
        E(X**2),
        r"E[X^2] ; \mathbb{E}(X^2) ; \mathrm{E}\left\{X^2\right\} ; EX^2 ; \langle X^2 \rangle ; 𝔼[X²] ; E_X[X^2]",
    ),
    (E(X) * E(Y), r"EX EY ; E(X)E(Y) ; \mathbb{E}X \cdot \mathbb{E}Y"),
    (E(X) ** 2, r"E(X)^2 ; E^2[X] ; (EX)^2"),
    (E(two * abs(X), given=Y), r"E[2|X||Y] ; E[2|X| \mid Y] ; E\left[2|X| \middle| Y\right] ; E_{X|Y}[2|X|]"),
    (E(Y, given=Z), r"E[Y \mid Z] ; E[Y \mid Z_1, \dots, Z_n]"),
    (var(X), r"Var(X) ; \mathrm{Var}[X] ; \text{var}(X) ; V(X) ; \mathbb{V}[X] ; \operatorname{Cov}(X)"),
    (two * a * cov(X, Y), r"2aCov(X,Y) ; 2a\,\textrm{Cov}[X, Y]"),
    (P(F & G), r"P(F \cap G) ; p(FG) ; \Pr(F, G) ; \mathbb{P}[F \text{ and } G]"),
    (P(~F, given=G), r"P(F^c|G) ; P(\bar F \mid G) ; P(\overline{F} \vert G) ; P(\neg F | G)"),
    (P(d.Lt(a, X) & d.Le(X, b)), r"P(a < X \le b) ; P(X \in (a, b]) ; P(a<X, X≤b)"),
    (d.indicator(X > 0), r"\mathbf{1}\{X > 0\} ; I(X>0) ; \mathbb{1}_{X>0} ; 1_{\{X > 0\}} ; \mathbb{I}[X > 0]"),
    (d.diff(f(x), x), r"\frac{df(x)}{dx} ; \frac{\mathrm{d}}{\mathrm{d}x} f(x) ; df(x)/dx ; \frac{d}{dx}[f(x)]"),
    (d.diff(x * (1 - x), x), r"\frac{d}{dx} x(1-x)"),
    (d.diff(f(x), x) * x, r"\frac{d}{dx}[f(x)] x"),
    (d.partial(L(x), x), r"\frac{\partial L}{\partial x} ; \partial_x L(x) ; ∂L/∂x ; \frac{\partial L}{x}"),
    (d.partial(d.partial(a * b, b), a), r"\frac{\partial^2}{\partial a \partial b} ab"),
    (d.diff(d.diff(f(x), x), x), r"\frac{d^2}{dx^2} f(x)"),
    (d.diff(log(sigma), sigma**2), r"\frac{d}{d\sigma^2} \log\sigma"),
    (d.prime(f(a), 2), r"f''(a) ; f^{\prime\prime}(a) ; f^{(2)}(a) ; \left.\frac{d f'(x)}{dx}\right|_{x=a}"),
    (
        d.Integral(x + 1, (x, a, b)),
        r"\int_a^b x + 1 \, dx ; \int_{x=a}^{x=b} (x+1) \mathrm{d}x ; \int_a^b (x+1)\mathrm{dx}",
    ),
    (d.Integral(1 / x, (x, 1, 2)), r"\int_1^2 \frac{dx}{x}"),
    (d.Integral(x, (x, 0, d.infinity)), r"\int_{\mathbb{R}_+} x \dd x"),
    ((A * u).T * v, r"Au \cdot v ; \langle Au, v \rangle"),
    (u.T * A * v, r"u \cdot Av ; \langle u, v \rangle_A"),
    (u.T * v * u, r"u^T v \cdot u ; u \cdot v \cdot u"),
    (u.T * A * u, r"\|u\|_A^2"),
    (d.column(d.identity(n), 1).T * u, r"e_1^\top u"),
    (beta[1] * A[1, 2], r"\beta_1 a_{12}"),
    (d.blocks([[d.ones(n), design]]), r"[\mathbf{1}_n \; \mathbf{X}] ; [\mathbf{1}, \mathbf{X}]"),
    (u, r"\begin{pmatrix} u_1 \\ \vdots \\ u_n \end{pmatrix}"),
    (Sum(z[i] * d.row(d.identity(n), i), N), r"[z_1, \dots, z_n]"),
    (t.Call("max", (x, t.ZERO)), r"(x)_+ ; x^+ ; \mathrm{ReLU}(x)"),
    (
        d.indicator(x > 0) * a + (1 - d.indicator(x > 0)) * b,
        r"\begin{cases} a & x > 0 \\ b & \text{else} \end{cases} ; "
        r"\begin{cases} a, & \text{if } x > 0, \\ b, & \text{if } x \le 0. \end{cases}",
    ),
    (Sum(m[i, j], (j, 1, n), N), r"\sum_{1 \le i, j \le n} m_{ij}"),
    (Sum(z[i] * z[j], (j, 1, n, i), N), r"\sum\sum_{i \ne j} z_i z_j ; \sum_{1 \le i \ne j \le n} z_i z_j"),
    (Sum(z[i], (i, 2, n)), r"\sum_2^n z_i"),
    (Sum(z[i] * z[primed], (primed, 1, n), N), r"\sum_i \sum_{i'} z_i z_{i'}"),
    (Sum(d.indicator(z[i] > 0) * w[i], N), r"\sum_{i: z_i > 0} w^{(i)}"),
    (d.Product(i, (i, n - k + 1, n)), r"n(n-1) \cdots (n-k+1)"),
    (d.Product(z[i], N) * a ** Sum(z[i], N), r"\prod_i z_i \, a^{\sum_i z_i} ; \prod_i z_i \cdot a^{\sum_i z_i}"),
    (E((X - E(X)) ** 2), r"E(X - EX)^2 ; \E(X - \E[X])^2"),
    (var(X), r"\mathbb{V}\text{ar}(X) ; \mathbf{Var}[X]"),
    (P(d.Eq(X, 0) | d.Eq(X, 1)), r"P(X \in \{0, 1\}) ; P(X = 0 or X = 1)"),
    (P(Sum(d.indicator(Z[i] > 0), N) > 0), r"P(\cup_i \{Z_i > 0\}) ; P(Z_1 > 0 \cup \dots \cup Z_n > 0)"),
    (d.indicator(d.Le(a, X) & d.Lt(X, b)), r"\mathbb{1}_{[a, b)}(X)"),
    (d.diff(f(x), x), r"\frac{df}{dx} ; \frac{df}{dx}(x) ; (f(x))'"),
    (d.prime(L(a)), r"\frac{dL}{dx}(a) ; \frac{d}{dx} L(x) \Big|_{x=a} ; \nabla L(a)"),
    (d.increment(x**2, (x, a, b)), r"[x^2]_a^b ; \left. x^2 \right|_a^b ; x^2 \Big|_{x=a}^{x=b}"),
]


@pytest.mark.parametrize(("text", "term"), [(text, term) for term, texts in SPELLINGS for text in texts.split(" ; ")])
def test_spelling_parses_to_term(text, term):
    assert parse_term(text, NameScope(CONTEXT)).term == term


EACH = d.forall
CLAIMS = [
    (r"a < b \le c.", [a < b, b <= c]),
    (r"$a \neq b$", [d.Ne(a, b)]),
    ("\ufeffa\u00a0>=\r\n b % why", [a >= b]),
    (r"\begin{aligned} a &= b \\ &\overset{(1)}{=} c \\ x &= a \end{aligned}", [Eq(a, b), Eq(b, c), Eq(x, a)]),
    (r"a = b, \quad c = x \quad \text{and} \quad a > 0", [Eq(a, b), Eq(c, x), a > 0]),
    (r"i z_i = a", [EACH(Eq(i * z[i], a), N)]),
    (r"z_i = a, \quad i = 2, \ldots, n", [EACH(Eq(z[i], a), (i, 2, n))]),
    (r"z_i = a \quad \forall i", [EACH(Eq(z[i], a), N)]),
    (r"z_i = z_j \text{ for all } i \ne j", [EACH(Eq(z[i], z[j]), N, (j, 1, n, i))]),
    (r"\sum_{j \ne i} z_j = a - z_i", [EACH(Eq(Sum(z[j], (j, 1, n, i)), a - z[i]), N)]),
    (r"\sum_{j=1}^i z_j = z_i", [EACH(Eq(Sum(z[j], (j, 1, i)), z[i]), N)]),
    (r"q = \sum_{i=1}^q 1", [Eq(d.count("q"), Sum(1, (i, 1, d.count("q"))))]),
    ("a =%\n b \\displaybreak[0]", [Eq(a, b)]),
    (r"X \ge 0 \quad \text{a.s.}", [X >= 0]),
    (r"A \text{ is invertible}", [d.invertible(A)]),
    (r"F \cap G \subseteq F", [d.indicator(F & G) <= d.indicator(F)]),
]


@pytest.mark.parametrize(("text", "claims"), CLAIMS)
def test_claim_parses_to_statements(text, claims):
    assert parse_claims(text, CONTEXT) == claims


@pytest.mark.parametrize(
    ("lines", "text", "reading"),
    [
        (["let E: matrix(n, n)", "let y: vector(n)"], "E(y)", "E y"),
        (["let e, d, x: real"], r"e^x \frac{d}{d \cdot x}", r"e^x \frac{d}{d \cdot x}"),
        (["let p: real", "let A: event"], "p(1-p) p(A)", "p (1 - p) P(A)"),
        (["let x: real", "let T: count"], "x^T", "x^T"),
        (["let X: matrix(T, k)"], "X^T", r"X^\top"),
        (["let x, x': real"], "x' x", "x' x"),
        ([r"let \epsilon: real"], "ε", r"\epsilon"),
        ([r"let \bar{y}: real", r"let \bar{y}_i: real for i = 1..n"], r"\bar y_1 \overline{y}", r"\bar{y}_1 \bar{y}"),
        (["let p: function", "let x, y: real"], "p(x|y) p(x, y)", r"p(x \mid y) p(x, y)"),
        (
            ["let d, x: real"],
            r"\frac{d^2}{dx^2} x",
            r"\frac{d}{d x} \frac{d x}{d x}",
        ),
        (["let Y_{ij}: real for i = 1..I, j = 1..J"], r"\frac{1}{IJ}", r"\frac{1}{I J}"),
        ([r"let b^{\text{OLS}}: vector(k)"], r"b^{OLS\top}", r"(b^{\text{OLS}})^\top"),
        (["let n_{i+}, x_{(i)}, x_{-i}: real for i = 1..k"], "n_{1+} x_{(2)} x_{-k}", "n_{1+} x_{(2)} x_{-k}"),
        ([r"let y_{\cdot j}: real for j = 1..k"], r"y_{\cdot k}", r"y_{\cdot k}"),
        (["let f_i: function for i = 1..n", "let x: real"], "f_1(x)", "f_{1}(x)"),
    ],
)
def test_declarations_disambiguate_formula(lines, text, reading):
    assert str(parse_term(text, NameScope(parse_declarations(lines))).term) == reading


def test_conditional_density_differs_from_joint():
    (claim,) = parse_claims("f(a|b) = f(a, b)", CONTEXT)
    assert claim.left.function != claim.right.function


def test_bound_variable_ignores_declared_kind():
    integral = parse_term(r"\int_{-1}^1 |\sigma| d\sigma", NameScope(CONTEXT)).term
    assert integral.variable.kind is t.Kind.REAL
    assert sigma not in integral.free_symbols()


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        (r"\prod_{j \ne i} q_j", r"\prod_{j=1, j \ne i}^{N_{j}} q_j"),
        (r"\sum_{i \in S} x_i", r"\sum_{i=1}^{N_{i}} [{i}\in{S}] x_i"),
        (r"\prod_{i=1}^n (a x_i) b", r"\left( \prod_{i=1}^n a x_i \right) b"),
        (r"\frac{df}{dx}(a)", "f'(a)"),
        (r"1 - \pi(x)", r"1 - \pi(x)"),
        (r"1 + x + \dots + x^d", r"\sum_{i=0}^d x^i"),
        (r"b_1 x_{21} + b_2 x_{22} + \dots + b_p x_{2p}", r"\sum_{i=1}^p b_i x_{2i}"),
        (r"\mathcal{MN}(y; a)", r"\mathcal{MN}(y; a)"),
        (r"V^{-1} \left[ \begin{matrix} a & b \end{matrix} \right]", r"V^{-1} \begin{pmatrix} a & b \end{pmatrix}"),
        (r"(x^2)'", r"\frac{d}{d x} x^2"),
    ],
)
def test_formula_parses_under_type_inference(text, reading):
    assert str(parse_term(text, NameScope(infer=infer_default_symbol)).term) == reading


def test_many_names_may_share_a_stem():
    lines = [*(f"let x_{{{number}}}: vector(n)" for number in range(50)), "let x: real"]
    vectors = [d.vector(f"x_{{{number}}}", n) for number in (7, 49)]
    term = parse_term("x x_7 x_{49,2}", NameScope(parse_declarations(lines))).term
    assert term == x * vectors[0] * vectors[1][2]
