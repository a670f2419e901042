"""A verdict does not depend on one parse of ambiguous notation, or on a need that the document excludes."""

import pytest

POSITIVE = "<!-- derive: let u, v: positive -->\n\n"
REALS = "<!-- derive: let r, s: real -->\n\n"
FUNCTION = REALS + "<!-- derive: define h(u, v) = u + 2v + r -->\n\n"


@pytest.mark.parametrize(
    ("document", "ambiguous_part", "false_part"),
    [
        (POSITIVE + r"Hence $$ \ln u \cdot v = \ln u + %s $$", r"\ln v", "v"),
        ("<!-- derive: let w, w^2, u: positive -->\n\n" + r"Hence $$ %s $$", r"\sqrt{w^2} = w", r"\sqrt{u} = u"),
        (REALS + r"%s Hence $$ r^2 = 4 - s^2 $$", "The point is on a circle.", "We expand the square."),
        (REALS + r"%s Hence $$ 3r + s = 7 - r $$", r"$$ \begin{cases} r = 1 \\ s = 3 \end{cases} $$", ""),
        (r"We get $$ 0 = 5 $$ %s", "so there is no solution.", ""),
        (FUNCTION + r"Hence $$ %s = s - 1 $$", r"\int_0^1 h(s, s) dr", "h(r, s)"),
    ],
)
def test_ambiguous_step_is_not_refuted(project, document, ambiguous_part, false_part):
    result = project.check_steps(document % ambiguous_part)[-1].result
    assert result.verdict.value != "refuted" and not result.fault
    assert project.get_verdicts(document % false_part)[-1] == "refuted"


@pytest.mark.parametrize(
    ("document", "true_part", "false_part"),
    [
        (FUNCTION + r"Hence $$ h(r %s s) = 2r + 2s $$", ",", "|"),
        (REALS + r"$$ r = 5 \iff 3r = 15 %s $$", "", r", \quad s > 1"),
        (REALS + r"$$ 3r = 15 %s $$ $$ \iff r = 5 $$", "", r", \quad s > 1"),
        (r"Let $s %s 0$. Then $$ \ln(s^4) = 4 \ln s $$", ">", "<"),
        (r"Let $s = %s$. Then $$ \frac{s^2 - 9}{s - 3} = s + 3 $$", "4", "3"),
        (r"For $s %s 0$, $$ \ln(s^4) = 4 \ln s $$", ">", "<"),
        (r"$$ \ln(s^4) = 4 \ln s \quad \text{for } s %s 0 $$", ">", "<"),
        (r"Let $w$ be a %s number. Then $$ |w|^4 = w^4 $$", "real", "complex"),
        (r"Let $w \in \mathbb{%s}$. Then $$ |w|^4 = w^4 $$", "R", "C"),
        (r"For %s we have $$ (MN)^2 = M^2 N^2 $$", "numbers", "matrices"),
    ],
)
def test_step_that_the_document_excludes_is_not_confirmed(project, document, true_part, false_part):
    assert project.get_verdicts(document % true_part)[-1] in ("proved", "conditional")
    assert project.get_verdicts(document % false_part)[-1] not in ("proved", "conditional")


@pytest.mark.parametrize(
    "document",
    [
        REALS + r"If we differentiate we get $$ \frac{d}{dr} r^5 = 4 r^4 $$",
        REALS + "<!-- derive: assume 3r = 6 -->\n\nSolving, we find $$ r = 5 $$",
    ],
)
def test_declared_false_claim_is_not_a_premise(project, document):
    assert project.get_verdicts(document)[-1] in ("unknown", "suspect", "refuted")
