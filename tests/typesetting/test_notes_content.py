"""The content of the notes: statements, prose, values, figures and notation style."""

import re
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

import derive
from derive import E, Eq, Theorem, number, random, sqrt
from derive.printing.decimals import convert_to_decimals

TABLE = """
data = Example("Table", joint_table({X: [0, 2]}, {Y: [0, 1]}, [[0.5, 0.25], [0, 0.25]]))
formula = Lemma("Moments", Eq(cov(X, Y), E(X * Y) - E(X) * E(Y)))
formula.chain(cov(X, Y)).eq(E(X * Y) - E(X) * E(Y))
data.value(cov(X, Y), by=formula)
"""
DESIGN = """
A, y = matrix("A", 3, 1), vector("y", 3)
design = Example("Design", given({A: [[1], [1], [1]], y: [0, 0, 3]})).value(A.T * y)
"""


def test_theorem_states_declarations_assumptions_and_integrability(write_project, run_latex):
    write_project("""
s = positive("sigma")
ratio = Theorem("Ratio", s * var(X) / var(X) > 0, assuming=var(X) > 0)
ratio.chain(s * var(X) / var(X)).eq(s).gt(0)
""")
    statement = re.search(r"\[\{Ratio\}\].*?end\{theorem\}", run_latex("all"), re.DOTALL)[0].replace("~", " ")
    assert r"Let $X$ be a suitably integrable random variable, and let $\sigma > 0$." in statement
    assert r"Suppose that $\operatorname{var}(X) > 0$. Then" in statement


def test_proof_preserves_order_reasons_and_citations(write_project, run_latex):
    write_project()
    rows = re.findall(r"^  \\quad (.*?) &&(.*)", run_latex("all"), re.MULTILINE)
    assert [formula for formula, _ in rows] == ["E[X + a] &= E[X] + a.", "E[Z] &= E[X] - E[X]", " &= 0."]
    assert "linearity" in rows[0][1]
    assert r"by Lemma~\ref{week:first} with $-E[X]$ for~$a$" in rows[1][1]


def test_example_shows_table_and_intermediate_values(write_project, run_latex):
    write_project(TABLE)
    notes = run_latex("all")
    assert r"$X = 2$ & $0.00$ & $0.25$ \\" in notes
    assert r"= 0.5 - 0.5 \cdot 0.5 = \frac{1}{4} = 0.25" in notes


@pytest.mark.parametrize(
    ("value", "text", "exact"),
    [
        (number(Fraction(21, 20)), "1.05", True),
        (number(Fraction(-382, 133)), "-2.872", False),
        (number(Fraction(1, 3_000_000)), "0.0000003333", False),
        (number(Fraction(100_000, 3)), "33333.3", False),
        (2 * sqrt(2), "2.828", False),
        (number(Fraction(9, 20)) * random("X") + 1, "0.45 X + 1", True),
    ],
)
def test_convert_to_decimals_reports_exactness(value, text, exact):
    decimals, is_exact = convert_to_decimals(value)
    assert (str(decimals), is_exact) == (text, exact)


def test_fallacy_includes_counterexample(write_project, run_latex):
    write_project('Fallacy("Squares", Eq(E(X**2), E(X) ** 2))')
    fallacy = run_latex("all").partition(r"\begin{fallacy}")[2]
    assert "It is not true in general that" in fallacy
    assert "P(X = " in fallacy
    assert "left side is" in fallacy


def test_figure_labels_have_exact_values(write_project, run_latex):
    write_project(
        f"{TABLE}{DESIGN}fitted_line(data, X, Y)\nerror_curve(data, E((Y - a) ** 2), a)\n"
        "projection(design, A, y, A * pinv(A) * y)"
    )
    line, parabola, projection = run_latex("all").split(r"\begin{tikzpicture}")[1:]
    assert r"{$\frac{1}{3} + \frac{1}{3} X$}" in line
    assert r"{$(\frac{1}{2}, \frac{1}{2})$}" in line
    assert line.count("[derivedata]") == 3  # a cell of probability 0 is no point
    assert r"{$(\frac{1}{2}, \frac{1}{4})$}" in parabola
    assert "^2 = 6$}" in projection


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ("error_curve(data, E((Y - a) ** 4), a)", "is not a parabola"),
        ("fitted_line(data, 0 * X, Y)", "[plot-zero-variance]"),
        ("projection(design, A, y, A)\nprojection(design, A, y, 2 * A)", "is not the projection"),
        ('prose("the slope $\\beta$")', 'write the string as r"..."'),
        ('prose("the set $x^{2$")', "braces"),
    ],
)
def test_typesetting_error_reports_source_line(write_project, run_latex, figure, message):
    root = write_project(TABLE + DESIGN + figure)
    line = len((root / "proofs/week.py").read_text().splitlines())
    error = run_latex("all", exit_code=2)
    assert f"week.py:{line}: " in error
    assert message in error


def test_style_applies_to_formulas_and_prose(write_project, run_latex):
    write_project(
        """
v = vector("v", 3)
prose(r"Recall $E[X] = v^\\top v$, and $E = mc^2$.")
length = Lemma("Length", Eq(v.T * v, norm(v) ** 2))
length.chain(v.T * v).eq(norm(v) ** 2)
""",
        style="expectation = '\\mathbb{E}(..)'\ntranspose = 'prime'\nbold-vectors = true\nsymbols = { a = '\\alpha' }",
    )
    notes = run_latex("all")
    assert r"\mathbb{E}(X + \alpha) &= \mathbb{E}(X) + \alpha" in notes
    assert r"Recall $\mathbb{E}(X) = \mathbf{v}' \mathbf{v}$, and $E = mc^2$." in notes
    assert "E[" not in notes


@pytest.mark.parametrize(
    ("style", "message"),
    [
        ("bold = true", "no setting 'bold'"),
        ("bold-vectors = 'yes'", "true or false"),
        ("expectation = 'E'", "with its brackets"),
        ('transpose = "\\top"', "single quotes"),
        ("engine = 'sh'", "one of pdflatex"),
    ],
)
def test_invalid_style_error_names_file_and_cause(write_project, run_latex, style, message):
    write_project(style=style)
    error = run_latex("all", exit_code=2)
    assert "pyproject.toml" in error
    assert message in error


def test_markdown_escapes_text_and_links_images(write_project, run_latex):
    text = "1. <b>50% of *a_b* & [c](d) cost $5 or $6 #1"
    write_project(f"{TABLE}prose({text!r})\nfitted_line(data, X, Y)")
    run_latex("all", "-o", "out", "--format", "markdown")
    parser = MarkdownIt().enable("table").use(dollarmath_plugin)
    tokens = parser.parse(Path("out/week.md").read_text())
    inline = [[(child.type, child.content) for child in token.children or ()] for token in tokens]
    assert [("text", text)] in inline
    assert {"math_block", "table_open"} <= {token.type for token in tokens}
    (image,) = re.findall(r"!\[\]\((.*)\)", Path("out/week.md").read_text())
    assert ElementTree.parse(f"out/{image}").getroot().tag.endswith("svg")


def test_jupyter_renders_terms_theorems_and_results():
    X, Y = random("X, Y")
    assert E(X)._repr_latex_() == r"$\displaystyle E[X]$"
    theorem = Theorem("Sums", Eq(E(X + Y), E(X) + E(Y)))
    assert "Proof" not in theorem._repr_markdown_()
    theorem.chain(E(X + Y)).eq(E(X) + E(Y), "linearity")
    assert "*Proof.*" in theorem._repr_markdown_()
    assert "E[X + Y] &= E[X] + E[Y]" in theorem._repr_markdown_()
    markdown = derive.check(Eq(E(X * Y), E(X) * E(Y)))._repr_markdown_()
    assert markdown.startswith("$$\nE[X Y] = E[X] \\, E[Y]\n$$\n\n**refuted**")
    assert "counterexample" in markdown


def test_jupyter_typesets_reason_and_shows_needs_verbatim():
    markdown = derive.check("x / x = 1", given=["let x: real"])._repr_markdown_()
    assert r"$x \ne 0$" in markdown
    assert "\n    assume x \\ne 0" in markdown


def test_jupyter_omits_proof_of_refuted_theorem():
    X, Y = random("X, Y")
    theorem = Theorem("Products", Eq(E(X * Y), E(X) * E(Y)))
    theorem.chain(E(X * Y)).eq(E(X) * E(Y))
    markdown = theorem._repr_markdown_()
    assert markdown.startswith("**Unconfirmed theorem")
    assert "**refuted**" in markdown
    assert "Proof" not in markdown


def test_shadowed_definition_is_reintroduced(write_project, run_latex):
    write_project("""
old = define("S", a + 1)
new = define("S", 2 * a, "From now on")
for name, value in ((old, a + 1), (new, 2 * a)):
    Theorem("Same", Eq(name, value)).hence(Eq(name, value))
""")
    notes = run_latex("all").replace("~", " ")
    old_theorem, new_theorem = re.findall(r"\[\{Same\}\].*?end\{theorem\}", notes, re.DOTALL)
    assert "Write $S = a + 1$." in old_theorem
    assert "Write" not in new_theorem
    assert re.findall(r"label\{week:(same\w*)", notes) == ["same", "same_2"]


def test_consecutive_definitions_share_sentence(write_project, run_latex):
    write_project("""
section("Next")
define("A", a + 1), define("B", a + 2)
define("C", a + 3, "The third is"), define("D", a + 4, "the fourth"), define("F", a + 5, "and the last")
""")
    text = "Let $A = a + 1$ and $B = a + 2$. The third is $C = a + 3$, the fourth $D = a + 4$ and the last $F = a + 5$."
    assert text in run_latex("all", "--format", "markdown")


def test_assumption_states_domain_of_bound_variable(write_project, run_latex):
    write_project("""
p = positive("p")
Theorem("Bound", a**2 >= 0, assuming=exists(p, Eq(a, p))).hence(a**2 >= 0)
""")
    assert "there exists a positive number $p$ such that $a = p$" in run_latex("all", "--format", "markdown")


def test_svg_labels_contain_no_latex(write_project, run_latex):
    figures = "error_curve(data, E((Y - a) ** 2), a)\nprojection(design, A, y, A * (A.T * A).inv() * A.T * y)"
    directory = write_project(TABLE + DESIGN + figures, style="bold-vectors = true")
    run_latex("all", "--format", "markdown", "-o", "out")
    labels = {element.text for image in directory.glob("out/week/*.svg") for element in ElementTree.parse(image).iter()}
    assert {"E[(Y - a)²]", "y"} <= labels
    assert not any("\\" in label for label in labels if label)


def test_figure_label_is_rounded_and_avoids_dots(write_project, run_latex):
    write_project("""
near = Example("Near", samples((X, Y), [(1, 2), (2, 3.5), (4, 4), (7, 9)])).value(E(X))
long = Example("Long", samples((X, Y), [(1.01, 2), (2, 3.57), (7.13, 9)])).value(E(X))
fitted_line(near, X, Y), fitted_line(long, X, Y)
""")
    notes = run_latex("all")
    assert re.search(r"above left\] at \S+ \{\$\(\\frac\{7\}\{2\}, \\frac\{37\}\{8\}\)", notes)
    assert r"{$\approx 1.085 + 1.116 X$}" in notes
