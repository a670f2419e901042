"""Everything compiles with no error, undefined reference or overfull box."""

import random
import shutil
import subprocess
from pathlib import Path

import pytest

from derive.checking.runner import check_targets
from derive.typesetting import files, outputs
from derive.typesetting.composer import compose_document
from derive.typesetting.layout.line_breaks import break_formula
from derive.typesetting.layout.widths import measure_width
from derive.typesetting.pdf import compile_pdf
from derive.typesetting.style_config import StyleConfig

ROOT = Path(__file__).parents[2]

EDGE_CASE_MODULE = r'''
section("Café & $E[X^2]$: 100% of #1_a")
prose(r"""Érdős's naïve bound costs $5 or $6 (50% off) for R&D #3 in a_b, {x} ~ y^z <w> \input{nothing},
    so β ≤ 1 and $β² ≤ x₁₂ − 5%$. Việt wrote «yes» and m << n.""")
xs = real(", ".join(f"x_{{{i}}}" for i in range(1, 25)))
v, w = sum(xs), sum(reversed(xs))
wide = Theorem("Long [lines] & 5% more", Eq(E(X * v) / 2, w * E(X) / 2), assuming=Ne(v, 1))
(
    wide.chain(E(X * v) / 2)
    .eq(E(sum(X * x for x in xs)) / 2, "a reason that goes on and on, 100% of it " * 4)
    .eq((xs[0] + 1) / (xs[0] ** 2 + 1) * (xs[0] ** 2 + 1) * 0 * exp(X) + E(X * v) / 2, "a_b & c")
    .eq(sum(E(X) * x / 2 for x in xs), by=first)
    .eq(w * E(X) / 2)
)
product = exp(a)
for x in xs:
    product *= x / 2
row_vector = blocks([[x + a for x in xs[:14]]])
factors = Lemma("Factors", all_of(Eq(product, product), Eq(row_vector, row_vector)))
factors.chain(product).eq(product)
factors.chain(row_vector).eq(row_vector)
a = real("θ_50%")
long = Lemma("Many steps", Eq(a, a))
steps = long.chain(a)
for k in range(2, 30):
    steps.eq(k * a / k, "cancel")
steps.eq(a)
many = Example("Many samples", samples((X, Y), [(1000 + k, k * k % 17) for k in range(60)])).value(cov(X, Y))
fitted_line(many, X, Y, "60 points, 100% exact")
'''

HOST_DOCUMENT = r"""\documentclass[11pt]{article}
\usepackage{amsthm}
\newtheorem{theorem}{Theorem}[section]
\input{out/derive-preamble}
\begin{document}
\section{Mine}
%s
\end{document}
"""


@pytest.fixture(scope="module")
def compose_lectures():
    checked = check_targets([str(ROOT / "proofs")]).modules
    return lambda self_contained=False: [
        compose_document(module, StyleConfig().style, self_contained) for module in checked
    ]


def extract_text(pdf):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    return " ".join(subprocess.run(["pdftotext", pdf, "-"], capture_output=True, encoding="utf-8").stdout.split())


def test_committed_articles_are_up_to_date(compose_lectures):
    assert (
        files.find_stale_files(outputs.render_files(compose_lectures(), "article", StyleConfig(), ROOT / "notes")) == []
    )


@pytest.mark.parametrize("article", sorted(ROOT.glob("notes/*.tex")), ids=lambda path: path.stem)
def test_bundled_article_compiles(compile_latex, article):
    assert "Proof" in extract_text(compile_latex(article.read_text(encoding="utf-8")))


def test_bundled_slides_compile(compile_latex, compose_lectures):
    assert "Part III" in extract_text(
        compile_latex(outputs.render_combined(compose_lectures(), "slides", StyleConfig()))
    )


def test_fragments_compile_in_host_document_with_theorem_environments(compile_latex, compose_lectures, tmp_path):
    files.write_outputs(
        outputs.render_files(compose_lectures(self_contained=True), "fragments", StyleConfig(), tmp_path / "out")
    )
    # Every second fragment, so that some cited results are present and some are missing.
    selected = [path.relative_to(tmp_path).as_posix() for path in sorted(tmp_path.glob("out/*/*.tex"))][::2]
    text = extract_text(compile_latex(HOST_DOCUMENT % "\n".join(rf"\input{{{name}}}" for name in selected)))
    assert "by Theorem 1." in text or "by Lemma 1." in text
    assert "by “" in text


@pytest.mark.parametrize("output_format", ["article", "slides"])
def test_special_characters_are_escaped_and_long_lines_fit(write_project, compile_latex, run_latex, output_format):
    write_project(EDGE_CASE_MODULE)
    text = extract_text(compile_latex(run_latex("all", "--format", output_format)))
    for expected in ("costs $5 or $6 (50% off) for R&D #3", "{x}", "<w>", r"\input{nothing}", "100% of #1", "5%."):
        assert expected in text


def test_overfull_box_and_undefined_reference_are_reported(compile_latex, tmp_path):
    source = rb"\documentclass{article}\begin{document}\hbox to 1pt{wide}\ref{none}\end{document}"
    assert len(compile_pdf(source, "test", "pdflatex", tmp_path).warnings) == 2


def test_pdf_is_reproducible_and_shell_escape_is_disabled(write_project, compile_latex, run_latex):
    root = write_project(style=r"preamble = '\ifnum\pdfshellescape>0 \errmessage{shell escape is on}\fi'")
    run_latex("all", "-o", "out", "--pdf")
    assert "unchanged out/week.pdf" in run_latex("all", "-o", "out", "--pdf").replace("\\", "/")
    assert sorted(path.name for path in (root / "out").iterdir()) == ["week.pdf", "week.tex"]
    assert "Centring" in extract_text(root / "out/week.pdf")


def test_tex_error_reports_line_and_cause(write_project, compile_latex, run_latex):
    root = write_project(r'prose(r"We use $\nosuchcommand$.")')
    error = run_latex("all", "-o", "out", "--pdf", exit_code=2)
    lines = (root / "out/week.tex").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "nosuchcommand" in text)
    assert f"week.tex:{line}: pdflatex stopped: Undefined control sequence" in error
    assert "nosuchcommand" in error


def test_break_formula_prefers_lowest_precedence():
    assert break_formula("a (b + c + d) - e (f + g + h)", 8) == ["a (b + c + d)", "- e (f + g + h)"]
    assert break_formula("(a + b + c) (d + e + f)", 7) == ["(a + b + c)", r"\cdot (d + e + f)"]
    assert break_formula(r"a = 1 + 2, \quad b = 3 + 4", 6) == ["a = 1 + 2,", "b = 3 + 4"]


def test_break_formula_preserves_content_and_fits_width():
    rng = random.Random(5)
    fragments = [
        "x_{i+1}",
        r"\frac{a + b}{c}",
        r"E\bigl[(X - a)^2\bigr]",
        r"\sum_{i=1}^n y_i",
        r"\log(a + b) c",
        "(-a)",
    ]
    for _ in range(200):
        formula = "a" + "".join(rng.choice([" + ", " - "]) + rng.choice(fragments) for _ in range(rng.randrange(30)))
        line_width = rng.uniform(12, 40)
        lines = break_formula(formula, line_width)
        assert " ".join(lines).replace(r"\cdot ", "") == formula
        assert all(measure_width(line) <= line_width + 0.01 and line.count("{") == line.count("}") for line in lines)
