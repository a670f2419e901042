"""Every `proved` comes from `confirm_claim`, which needs a model of the hypotheses."""

import ast
from pathlib import Path

import pytest

import derive
from derive import E, Eq, Theorem, all_of, diff, every, exists, function, implies, minimises, random, real
from derive.checking.theorem_checker import ItemChecker

PACKAGE_DIRECTORY = Path(derive.__file__).parent
(s, u, w), W, f = real("s, u, w"), random("W"), function("f")


def find_verdict_constructions(source):
    """Return the lines that pass `PROVED` to a call, return it, or assign it to a verdict."""
    values = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call):
            values += [*node.args, *(keyword.value for keyword in node.keywords)]
        elif isinstance(node, ast.Return) or (isinstance(node, ast.Assign) and "verdict" in ast.dump(node.targets[0])):
            values.append(node.value)
    for value in values:
        if isinstance(value, ast.IfExp):
            values += [value.body, value.orelse]
    return sorted(value.lineno for value in values if isinstance(value, ast.Attribute) and value.attr == "PROVED")


def test_only_confirm_constructs_proved():
    assert find_verdict_constructions("Result(Verdict.PROVED)\nreplace(result, verdict=Verdict.PROVED)") == [1, 2]
    sources = {path: path.read_text(encoding="utf-8") for path in PACKAGE_DIRECTORY.rglob("*.py")}
    paths = [path for path, source in sources.items() if "PROVED" in source and find_verdict_constructions(source)]
    assert paths == [PACKAGE_DIRECTORY / "checking" / "confirmation.py"]


def get_verdict(statement, assuming=(), line=None):
    theorem = Theorem("Claim", statement, assuming=assuming)
    theorem.hence(statement if line is None else line)
    return ItemChecker().check_item(theorem).verdict


@pytest.mark.parametrize(("second_moment", "expected"), [(30, "proved"), (20, "unknown")])
def test_hypotheses_need_model_even_if_no_step_uses_them(second_moment, expected):
    hypotheses = [Eq(E(W), 5), Eq(E(W**2), second_moment)]
    assert get_verdict(s**2 >= 0, hypotheses) == expected
    assert get_verdict(all_of(*hypotheses), hypotheses) == expected


@pytest.mark.parametrize(("bound", "expected"), [(3, "proved"), (0, "unknown")])
def test_quantified_hypothesis_needs_model(bound, expected):
    assert get_verdict(s**2 >= 0, [s > 1, every(u, s < bound + u**2)]) == expected
    assert get_verdict(s**2 >= 0, [s > 1, implies(s > 0, s < bound)]) == expected
    assert get_verdict(s**2 >= 0, [exists(u, u**2 < bound)]) == expected


@pytest.mark.parametrize(
    ("satisfiable", "contradictory"),
    [
        ([every(u, -(u**2) < 9)], [every(u, u < 9)]),
        ([minimises(w, (u - s) ** 4, over=u), Eq(s, 0)], [minimises(w, (u - s) ** 3, over=u), Eq(s, 0)]),
        ([minimises(w, E((W - u) ** 2), over=u), E(W**2) > E(W) ** 2], [minimises(w, E(W) - u, over=u)]),
        ([implies(s > 2, s < 2), implies(s <= 2, s > 1)], [implies(s > 2, s < 2), implies(s <= 2, s > 3)]),
        ([exists(w, every(u, w < u**2))], [exists(w, every(u, w < u))]),
        ([every(u, f(u) > 0), f(4) > f(3)], [every(u, f(u) > 0), f(4) < 0]),
    ],
)
def test_model_satisfies_whole_compound_hypothesis(satisfiable, contradictory):
    assert get_verdict(s**2 >= 0, satisfiable) == "proved"
    assert get_verdict(s**2 >= 0, contradictory) == "unknown"


@pytest.mark.parametrize("statement", [s**2 >= 0, s > 0], ids=["complete", "incomplete"])
@pytest.mark.parametrize(("term", "expected"), [(-(u**2) + s, "proved"), (u + s, "unknown")])
def test_step_that_uses_compound_hypothesis_needs_its_model(statement, term, expected):
    theorem = Theorem("Claim", statement, assuming=every(u, term < 9))
    theorem.chain(term).lt(10)
    theorem.chain(s**2).ge(0)
    assert [step.result.verdict for step in ItemChecker().check_item(theorem).steps.values()] == [expected, "proved"]


def test_supposition_needs_no_model():
    theorem = Theorem("Vacuous", implies(all_of(Eq(E(W), 5), Eq(E(W**2), 20)), E(W**2) < E(W) ** 2))
    with theorem.suppose(theorem.statement.premise):
        theorem.hence(theorem.statement.conclusion)
    assert ItemChecker().check_item(theorem).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "line"),
    [
        (minimises(0, s**2 + u, over=s), s**2 + u >= derive.number(0) ** 2 + u),
        (every(s, Eq(diff(u, s), 0)), Eq(diff(u, s), 0)),
    ],
)
def test_hypothesis_that_relates_quantified_variable_is_ambiguous(statement, line):
    assert get_verdict(statement, [Eq(u + 3 * w**2, 0)], line) == "proved"
    assert get_verdict(statement, [Eq(u + 3 * s**2, 0)], line) == "unknown"
    assert get_verdict(implies(Eq(u + 3 * s**2, 0), statement), [], line) == "unknown"


@pytest.mark.parametrize(("hypothesis", "expected"), [(Eq(u, 6 * w), "refuted"), (Eq(u, 6 * s), "unknown")])
def test_ambiguous_statement_is_not_refuted(hypothesis, expected):
    assert get_verdict(minimises(-3, s**2 + u, over=s), [hypothesis]) == expected
