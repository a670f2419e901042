"""Documents that are oversized, cyclic or malformed, or that include files outside the project."""

import random

import pytest

from derive.limits import MAX_DOCUMENT_BYTES

TRUE_DISPLAY = "\n\\[ 1 + 1 = 2 \\]"


@pytest.mark.parametrize(
    "text",
    [
        r"\def\a{\a\a} \[ \a = 1 \]",
        r"\newcommand{\a}[1]{\a{#1#1}} \[ \a{x} = 1 \]",
        r"\[ z = 1 = " + "(" * 10_000 + "1" + ")" * 10_000 + r" \]",
        r"\[ 9^{9^{9^9}} = 1 + x - x \]",
        r"\[ 1000000! = 2 \cdot 3 \cdot 999999! \]",
    ],
    ids=["recursive", "doubling", "nested", "tower", "factorial"],
)
def test_step_exceeding_limit_is_unconfirmed_and_run_continues(project, text):
    *_, step, after = project.check_steps(text + TRUE_DISPLAY, "a.tex")
    assert step.result.verdict in ("unknown", "premise") and after.result.verdict == "proved"


def test_recursive_macro_reports_token_limit(project):
    assert project.check_steps(r"\def\a{\a\a} \[ \a = 1 \]", "a.tex")[0].result.code == "macro-token-limit"


def test_include_cycle_is_warning(project):
    project.write_file("b.tex", r"\input{a}" + TRUE_DISPLAY)
    report = project.check_document(r"\input{b}", "a.tex")
    assert len(report.standalone_steps) == 1 and report.warnings[0].code == "include-cycle"
    assert "1 step: 1 proved" in project.run_cli("check", ".").output


def test_oversized_file_is_rejected_and_others_are_checked(project):
    project.write_file("a.tex", TRUE_DISPLAY)
    with open(project.write_file("huge.md", ""), "wb") as file:
        file.truncate(10 * MAX_DOCUMENT_BYTES)
    result = project.run_cli("check", ".", "-j", "1")
    assert result.exit_code == 2 and "huge.md" in result.output and "limit" in result.output
    assert "1 proved" in result.output


def test_files_outside_project_are_not_read(project):
    outside = project.directory.parent / "outside.tex"
    outside.write_text(r"\[ 31337 = 1 \]")
    (project.directory / "link.tex").symlink_to(outside)
    (project.directory / "up").symlink_to(outside.parent)
    project.write_file("a.tex", rf"\input{{../outside}} \input{{{outside}}} \input{{up/outside}}" + TRUE_DISPLAY)
    project.write_file("b.qmd", "{{< include ../outside.tex >}}")
    output = project.run_cli("check", ".", "-j", "1", "--format", "json").output
    assert "31337" not in output and output.count("outside the project") == 5
    assert "outside the project" in project.run_cli("check", "link.tex").output


def test_python_file_in_document_directory_is_not_executed(project):
    project.write_file("course/a.md", "$$ 1 + 1 = 2 $$")
    project.write_file("course/conf.py", "open('ran', 'w')")
    assert project.run_cli("check", "course").exit_code == 0 and not (project.directory / "ran").exists()


SEED_DOCUMENT = r"""
# Title
\newcommand{\v}[1]{\mathbf{#1}} <!-- derive: let c: real -->
**Theorem:** Let $X$ be an $n \times p$ matrix and $y_i \sim N(0, 1)$ be independent with mean $\mu$. Then
$$ \label{a} L(\v{b}) = \|y - X \v{b}\|^2 , $$ where $q = 1 - p$.
**Proof:** \begin{align} \frac{dL}{d\v{b}} &= -2 X^T (y - X \v{b}) \\ &\overset{\eqref{a}}{=} 2 X^T X \v{b} - 2 X^T y
\\ E[\sum_{i=1}^n y_i] &= \int_0^1 f(x) \, dx = n \mu \approx 0.33 \quad \text{if } c > 0 \end{align}
```
$$ code $$
```
"""
FRAGMENTS = [
    *"{}$&^_=<()[]|,'%#\n\\0",
    r"\\",
    "$$",
    r"\[",
    r"\input{",
    r"\end{align}",
    "-->",
    r"\dots",
    r"\sim",
    "^T",
    "é",
]


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
def test_mutated_document_causes_no_internal_error(project, name):
    rng, count = random.Random(name), 0
    for _ in range(60):
        text = SEED_DOCUMENT
        for _ in range(rng.randint(1, 5)):
            offset = rng.randrange(len(text))
            text = text[:offset] + rng.choice(["", *FRAGMENTS]) + text[offset + rng.choice([0, 1, 3, 12]) :]
        steps = project.check_steps(text, name)
        count += len(steps)
        assert not [step for step in steps if step.result.code == "step-internal-error"], text
    assert count > 100


@pytest.mark.parametrize(
    "text", ["", "[]", '{"cells": 3}', '{"cells": [{"cell_type": "markdown", "source": 1}]}', "[" * 9999]
)
def test_malformed_notebook_is_error(project, text):
    (error,) = project.check_document(text, "a.ipynb").errors
    assert "notebook" in error.message
