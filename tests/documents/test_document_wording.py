"""Unrecognised wording prevents a refutation, and only asserted premises in scope are reused."""

import pytest

CONFIRMED = {"proved", "conditional"}
REALS = "% derive: let r, s: real\n"


@pytest.mark.parametrize(
    ("template", "ambiguous_text", "neutral_text"),
    [
        (r"%s \[ r^2 + 5r = 6r \]", "", "Hence"),
        (r"\[ r^2 + 5r = 6r %s \]", "", r"\quad \forall r"),
        (r"\[ r + 2 = %s \]", "3r", "r"),
        (r"\[ (r - 2)^2 = %s \]", "3r", "r^2 - 2r + 4"),
        (r"%s \[ r^2 + 5r = 6r \]", "The beam balances, so", "Collecting terms, we get"),
        (r"Hence \[ r^2 = 4s^2 \] %s.", "is a pair of lines", ""),
        (r"%s \[ (r - s)^2 = r^2 + s \]", "Near the maximum,", "Expanding,"),
        (r"\begin{align} 3(r + 1) &= 3r + 3 %s -3 \end{align}", "&&", ""),
        (r"\begin{align} 3(r + 1) &= 3r + 3 %s -3 \end{align}", r"\qquad", ""),
    ],
)
def test_ambiguous_step_is_unknown(project, template, ambiguous_text, neutral_text):
    assert project.get_verdicts(REALS + template % ambiguous_text, "notes.tex") == ["unknown"]
    assert project.get_verdicts(REALS + template % neutral_text, "notes.tex") == ["refuted"]


def test_ambiguous_step_has_counterexample(project):
    (step,) = project.check_steps(REALS + r"The beam balances, so \[ r^2 + 5r = 6r \]", "notes.tex")
    assert step.result.verdict == "unknown" and step.result.counterexample is not None


@pytest.mark.parametrize(("bound", "expected_verdict"), [("r < 2", "refuted"), ("r < 9", "premise")])
def test_range_that_contradicts_a_declaration_is_refuted(project, bound, expected_verdict):
    assert project.get_verdicts(REALS + f"% derive: assume r > 3\n\\[ {bound} \\]", "notes.tex") == [expected_verdict]


@pytest.mark.parametrize(
    ("template", "asserting_text", "other_text"),
    [
        (r"%s \[ r = 3 \implies r^2 = 9 \]", "Suppose", ""),
        (r"%s \[ 2r = 6 \iff r = 3 \]", "Solve", ""),
        (r"Then $r = 3 %s$.", "", r"\implies r > 0"),
        (r"Let $r = 3$. %s", "Then we have", "Let $r$ be arbitrary."),
        (r"Let $r = 3$. %s", "Let $s > 4$.", "Let $r > 4$."),
        (r"Let $r = 3$. %s", "", "We switch $r = 4$ on."),
        (r"Suppose $r = 3$. %s", "", "That is absurd."),
        (r"We %s $r = 3$.", "choose", "rule out"),
        (r"Here $r = 3$%s", ".", " is forbidden."),
        (r"%s \[ r = 3 \]", "We have", "We might have"),
        (r"\[ r = 3 \] %s.", "holds", "cannot occur"),
    ],
)
def test_only_asserted_value_in_scope_is_reused(project, template, asserting_text, other_text):
    step = r" \[ z = r^2 + r = 12 \]"
    assert project.get_verdicts(template % asserting_text + step, "notes.tex")[-1] in CONFIRMED
    assert project.get_verdicts(template % other_text + step, "notes.tex")[-1] not in CONFIRMED


@pytest.mark.parametrize(("mean", "is_confirmed"), [("k", True), ("k^3", False)])
def test_inline_moment_is_reused_only_if_confirmed(project, mean, is_confirmed):
    document = rf"Let $U \sim \mathrm{{Poisson}}(k)$. Then $E[U] = {mean}$ and $$ z = E[2U] = 2 {mean} $$"
    assert (project.get_verdicts(document)[-1] in CONFIRMED) == is_confirmed
