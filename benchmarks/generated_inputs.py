"""Claims and pages generated from a seed, so that a run can use inputs that the code was not tuned on."""

import json
import random
from math import comb

GIVEN = [
    "let x, y: positive",
    "let X, Y: random",
    "let A, B: matrix(n, n)",
    "let u: vector(n)",
    "let z_i: real for i = 1..n",
]
PROSE = (
    "Let $X$ and $Y$ be random variables, let $A$ and $B$ be $n \\times n$ matrices, "
    "and let $u$ be an $n \\times 1$ vector.\n\n"
)
ERROR_RATE = 0.15  # the fraction of steps with a wrong coefficient


def generate_step(generator):
    """Return a formula and whether it is true."""
    a, b, k = generator.randint(2, 99), generator.randint(2, 99), generator.randint(3, 6)
    is_true = generator.random() >= ERROR_RATE
    c = a * b + (not is_true)
    middle = " + ".join(f"{comb(k, j) * a**j} x^{{{k - j}}} y^{{{j}}}" for j in range(1, k))
    formulas = [
        rf"(x + {a} y)^{k} = {1 + c - a * b} x^{k} + {middle} + {a**k} y^{k}",
        rf"\frac{{{a}}}{{x}} + \frac{{x}}{{{b} y}} = \frac{{{c} y + x^2}}{{{b} x y}}",
        rf"\log \frac{{x^{{{a}}} e^{{{b} y}}}}{{y}} = {a} \log x + {b + c - a * b} y - \log y",
        rf"\frac{{d}}{{dx}} \left( {b} x^{{{a}}} e^{{x}} \right) = ({c} + {b} x) x^{{{a - 1}}} e^{{x}}",
        rf"\int_0^y {c} x^{{{a - 1}}} \, dx = {b} y^{{{a}}}",
        rf"E[({a} X + Y)({b} X - Y)] = {c} E[X^2] + {b} E[X Y] - {a} E[X Y] - E[Y^2]",
        rf"\mathrm{{Cov}}({a} X + {k}, {b} Y - X) = {c} \mathrm{{Cov}}(X, Y) - {a} \mathrm{{Var}}(X)",
        rf"({a} A u)^\top ({b} B u + u) = {c} u^\top B^\top A u + {a} u^\top A u",
        rf"\mathrm{{tr}}({a} A ({b} B + A^\top)) = {c} \mathrm{{tr}}(B A) + {a} \mathrm{{tr}}(A^\top A)",
        rf"\sum_{{i=1}}^n {a} (z_i - {b}) = {a} \sum_{{i=1}}^n z_i - {c} n",
    ]
    return generator.choice(formulas), is_true


def write_claims(directory, size, seed):
    generator, file = random.Random(seed), directory / f"generated{size}.toml"
    cases = (generate_step(generator) for _ in range(size))
    tables = (f"[[case]]\ngiven = {GIVEN}\nclaim = '{claim}'\nholds = {json.dumps(holds)}\n" for claim, holds in cases)
    file.write_text("".join(tables), encoding="utf-8")
    return file


def write_pages(directory, size, seed):
    """Write `size` pages of 15 steps each, with no declarations."""
    generator, book = random.Random(seed), directory / f"generated{size}"
    book.mkdir()
    for page in range(size):
        displays = "".join(f"It follows that\n\n$$\n{generate_step(generator)[0]}\n$$\n\n" for _ in range(15))
        (book / f"page{page}.md").write_text(PROSE + displays, encoding="utf-8")
    return book
