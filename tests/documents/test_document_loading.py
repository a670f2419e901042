"""Loading formulas from each file format and encoding."""

import json

import pytest

FALSE_STEP = r"z = (a - b)^2 = a^2 + 2ab + b^2"
DOCUMENT = f"A naïve café: put $q = 1 - p$.\n\n$$\nv = p - p^2\n  = p q\n$$\n\n$$ {FALSE_STEP} $$\n"


def get_line_verdicts(steps):
    return [(step.line, step.result.verdict.value) for step in steps]


@pytest.mark.parametrize("name", ["a.md", "a.qmd", "a.Rmd", "a.tex"])
@pytest.mark.parametrize(
    "content", [DOCUMENT, DOCUMENT.replace("\n", "\r\n"), "\ufeff" + DOCUMENT], ids=["plain", "crlf", "bom"]
)
def test_step_line_is_independent_of_newlines_and_bom(project, name, content):
    expected = [(4, "premise"), (5, "conditional"), (8, "premise"), (8, "suspect")]
    assert get_line_verdicts(project.check_steps(content.encode(), name)) == expected


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_non_utf8_file_is_error(project, encoding):
    result = project.run_cli("check", str(project.write_file("a.md", DOCUMENT.encode(encoding))))
    assert result.exit_code == 2 and "UTF-8" in result.output


def test_notebook_reports_cell_and_skips_code(project):
    cells = [
        {"cell_type": "code", "source": ["'$$ 1 = 2 $$'"]},
        {"cell_type": "markdown", "source": ["\n", "$$ 1 = 3 $$"]},
    ]
    (step,) = project.check_steps(json.dumps({"cells": cells}), "a.ipynb")
    assert (step.cell, step.line, step.result.verdict) == (2, 2, "refuted")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "```python\n$$ 1 = 2 $$\n```\n`$$ 1 = 2 $$`\n<!-- $$ 1 = 2 $$ -->\n\n$$ 2 = 1 + 1 $$"),
        ("a.tex", "% \\[ 1 = 2 \\]\n\\begin{verbatim}\\[ 1 = 2 \\]\\end{verbatim}\n\\[ 2 = 1 + 1 % = 3\n\\]"),
    ],
)
def test_code_and_comments_are_skipped(project, name, text):
    assert project.get_verdicts(text, name) == ["proved"]


@pytest.mark.parametrize(
    "rows",
    [
        r"z &= (a + b)^2 \\ &= a^2 + 2ab \\ &\quad + b^2",
        r"z &= (a + b)^2 && \text{by definition} \\ &\overset{(1)}{=} a^2 + 2ab + b^2 \; .",
        r"z &= (a + b)^2 \quad \text{now multiply by } a + b \\ &= a^2 + 2ab + b^2",
        r"z &= (a + b)^2 = \dots = a^2 + 2ab + b^2, \quad i = 1, \dots, n",
    ],
)
def test_layout_and_justifications_preserve_chain(project, rows):
    assert project.get_verdicts(rf"\begin{{align}} {rows} \end{{align}}", "a.tex") == ["premise", "conditional"]


def test_labelled_row_does_not_continue_previous_row(project):
    steps = project.check_steps(r"\begin{align} H_0 &: m = 0 \\ H_1 &: m > 0 \end{align}", "a.tex")
    assert [str(step.result.claim) for step in steps] == ["m = 0", "m > 0"]


def test_parse_error_and_missing_include_do_not_affect_other_steps(project):
    report = project.check_document("\\input{absent}\n\\[ 1 = \\frac{ \\]\n\\[ 1 + 1 = 2 \\]", "a.tex")
    assert get_line_verdicts(report.standalone_steps) == [(2, "unknown"), (3, "proved")]
    assert [item.line for item in report.unparsed] == [1] and report.exit_code == 0


def test_included_file_is_checked_once_with_root_macros(project):
    project.write_file("book/main.tex", "\\newcommand{\\twice}[1]{2 \\cdot #1}\n\\include{parts/one}")
    project.write_file("book/parts/one.tex", "Text.\n\\[ \\twice{3} = 7 \\]")
    (step,) = json.loads(project.run_cli("check", "book", "--format", "json").output)["steps"]
    assert (step["file"], step["line"], step["verdict"]) == ("book/parts/one.tex", 2, "refuted")


def test_macros_are_loaded_from_mathjax_config(project):
    project.write_file("mathjax.js", r'window.MathJax = {tex: {macros: {half: ["\\frac{#1}{2}", 1]}}};')
    project.write_file("a.md", r"$$ \half{6} = 3 $$")
    assert project.run_cli("check", "a.md", "--strict").exit_code == 1
    assert project.run_cli("check", "a.md", "--strict", "--macros", "mathjax.js").exit_code == 0
    project.write_file("pyproject.toml", '[tool.derive]\nmacros = ["mathjax.js"]')
    assert project.run_cli("check", "a.md", "--strict").exit_code == 0


def test_report_is_independent_of_jobs_and_file_order(project):
    names = [str(project.write_file(f"{number}.md", DOCUMENT.replace("2ab", f"{number}ab"))) for number in (1, 2, 3)]
    runs = [(names, "1"), (names, "2"), (names[::-1], "1"), (["."], "2")]
    assert len({project.run_cli("check", *paths, "-j", jobs, "--format", "json").output for paths, jobs in runs}) == 1
