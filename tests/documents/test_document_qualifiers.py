"""Marks, words and scopes that change what a display asserts."""

import pytest

CONFIRMED, FLAGGED = {"proved", "conditional"}, {"suspect", "refuted"}
REALS = "% derive: let r, s: real\n"


@pytest.mark.parametrize(
    ("template", "qualifier", "neutral_text"),
    [
        (r"\[ 9/8 = 1{,}%s \]", "125", "135"),
        (r"Hence \[ 3(r - s) %s 0 \]", r"\overset{!}{=}", "="),
        (r"Hence \[ 3(r - s) %s 0 \]", r"\stackrel{\text{set}}{=}", "="),
        (r"\[ 3^4 %s 80 \]", r"\overset{?}{=}", "="),
        (r"\[ r < s \overset{%s}{\implies} r^2 < s^2 \]", "r > 0", r"\text{algebra}"),
        ("%% derive: assume %s \\sim Nonesuch(2)\n\\[ |r| = r + 0 \\]", "r", "w"),
        (r"\[ |r| + r = 2r \quad \text{%s} \]", "(r positive)", "(simplify)"),
        (r"Hence \[ r^3 + r = 2r \quad \text{%s } r = 1 \]", "at", "and"),
        (r"\[ r^3 + r = 2r \quad \text{for all } r %s \]", "> 0", ""),
        (r"Hence \[ %s r^3 = 4r \]", r"\exists r:", ""),
        (r"\[ r > 1, \; s > %s \implies rs > 1 \]", "1", "0"),
        (r"%s \[ 4 \cdot 5 = 6 \]", "Modulo 7,", "Clearly"),
        (r"\[ (r - s)^2 = r^2 - s^2, \] which is %s.", "wrong", "the result"),
        (r"\[ (r - s)^2 %s r^2 - s^2 \]", r"\ne", "="),
        (r"%s \[ r - 2s = 5 \]", "", "Hence"),
        (r"\[ 9 = 4 + 3 \] %s", r"\[ + 2 \]", ""),
    ],
)
def test_qualifier_prevents_refutation(project, template, qualifier, neutral_text):
    assert not FLAGGED.intersection(project.get_verdicts(REALS + template % qualifier, "notes.tex"))
    assert "refuted" in project.get_verdicts(REALS + template % neutral_text, "notes.tex")


@pytest.mark.parametrize(
    ("template", "true_part", "false_part"),
    [
        (r"\[ z = E_p[2U] = 2 E%s[U] \]", "_p", ""),
        (r"\[ r %s s + 1 \] \[ z = 2r = 2s + 2 \]", "=", r"\overset{?}{=}"),
        (r"%s $r = 4$. \[ z = 2r = 8 \]", "Let", "Either $r = 1$ or"),
        (r"We %s assume $r = s$. \[ z = 2r = 2s \]", "", "do not"),
        (r"Take $%s r = 4$. \[ z = 2r = 8 \]", "", "H_0:"),
        (r"\[ r = 4 %s \] \[ z = 2r = 8 \]", "", r"\text{ with probability } p"),
        (r"Let $r = 4$. Now let $r = 5$. \[ z = 2r = %s \]", "10", "8"),
        (r"\[ g(r) = 3r %s \] \[ z = g(5) = 15 \]", "", r", \quad r < 1"),
        (r"\[ g(r) = 3r %s \] \[ z = g(5) = 15 \]", "", r", \quad r \in [0, 1]"),
        (r"\[ g(r) = 3r \] %s. \[ z = g(5) = 15 \]", "", "for $r < 1$"),
        (r"%s \[ g(r) = 3r \] \[ z = g(5) = 15 \]", "Define", "The lines cross at"),
        (r"\[ r = 0.67 %s \] \[ z = 100 r = 67 \]", "", "= 2/3"),
        (r"\[ r = 3 \] is equivalent to \[ %s \]", "2r = 6", "r^2 = 9"),
        (r"\[ r^2 = 9 %s \iff r^2 - 9 = 0 \]", "", r", \; s > 0"),
        (r"\begin{example} Let $r = 3s$. %s \[ z = r - s = 2s \] \end{example}", "", r"\end{example} \begin{example}"),
    ],
)
def test_only_asserted_premises_confirm_step(project, template, true_part, false_part):
    assert project.get_verdicts(template % true_part, "notes.tex")[-1] in CONFIRMED
    assert project.get_verdicts(template % false_part, "notes.tex")[-1] not in CONFIRMED


@pytest.mark.parametrize(
    "template",
    [
        r"Taking the product, \[ %s \]",
        r"We can write \[ %s \]",
        r"\[ %s \quad \forall r, s \]",
        r"\[ %s, \quad r > 0 \]",
        r"\[ %s \quad \text{if } r > 0 \]",
    ],
)
def test_declared_false_identity_is_not_a_premise(project, template):
    assert project.get_verdicts(REALS + template % "r(r + s) = r^2 + rs", "notes.tex") == ["proved"]
    assert project.get_verdicts(REALS + template % "r(r + s) = r^2 + s", "notes.tex") in (["refuted"], ["unknown"])


@pytest.mark.parametrize(("name", "comment"), [("notes.tex", "% derive: skip"), ("notes.md", "<!-- derive: skip -->")])
def test_skip_applies_to_its_own_row(project, name, comment):
    rows = ["2 + 3 &= 5 \\\\", f"2 + 4 &= 7 \\\\ {comment}", "2 + 5 &= 8"]
    report = project.check_document("\n".join([r"\begin{align}", *rows, r"\end{align}"]), name)
    assert [(step.line, step.result.verdict) for step in report.standalone_steps] == [(2, "proved"), (4, "refuted")]
    assert [item.line for item in report.skipped] == [3]


def test_annotate_reports_an_undecodable_include(project):
    project.write_file("part.tex", b"\xff\xfe\xfa")
    project.write_file("notes.tex", r"\input{part} \[ z = r + r = 2r \]")
    result = project.run_cli("annotate", "notes.tex")
    assert result.exit_code == 2 and "part.tex" in result.output


def test_observed_outcome_is_no_evidence_against_probability(project):
    page = r"""
    If she scored on try nine ($m=9$), then we list the orders.
    \[ P(m = 2 \text{ or } m = 3) = P(m = 2) + P(m = 3)
       = \binom{2 - 1}{2 - 1} 0.3^2 + \binom{3 - 1}{2 - 1} 0.3^2 (1 - 0.3) \]
    """
    assert not FLAGGED & set(project.get_verdicts(page, "notes.tex"))


def test_side_condition_does_not_hide_counterexample_of_declared_step(project):
    page = "% derive: let r: real\n% derive: let s: positive\n" + r"Hence \[ r^s > 0 \]"
    assert project.get_verdicts(page, "notes.tex") == ["refuted"]
