from step_files import parse_step

from derive.checking.explanation import explain_claim


def test_identity_explanation_shows_normal_forms():
    rows = dict(explain_claim(*parse_step("(a + 1)^2 = a (a + 2) + 1", ["let a: real"])))
    assert rows["left side"] == rows["right side"] == "$a^2 + 2 a + 1$"
    assert "none is needed" in rows["certificate"]


def test_inequality_explanation_shows_square_rule():
    rows = explain_claim(*parse_step(r"E[X^2] \ge E[X]^2", ["let X: random"]))
    assert any("A square is not negative" in text for _, text in rows)


def test_false_step_has_no_explanation():
    assert explain_claim(*parse_step(r"a^2 \ge a", ["let a: real"])) == []
