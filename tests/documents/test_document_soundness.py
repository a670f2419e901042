"""No false step of a document is confirmed, no true one is refuted, and an exception affects one step."""

import json

import pytest

from derive.documents import document_checker
from derive.documents.inference import elaboration

CONFIRMED, FLAGGED = {"proved", "conditional"}, {"suspect", "refuted"}
REALS = "<!-- derive: let r, s, w: real -->\n\n"
RANDOM = "<!-- derive: let U, V: random -->\n\n"


@pytest.mark.parametrize(
    ("document", "true_part", "false_part"),
    [
        (REALS + r"$$ 3r < 12 \iff r < %s $$", "4", "5"),
        (r"$$ r + 1 = s \iff %s $$", "r = s - 1", "r^2 = (s - 1)^2"),
        (REALS + r"$$ r = 2/3 \iff %s $$", "3r = 2", "r^2 = 0.44"),
        (REALS + r"$$ 3r < 12 \impliedby r < %s $$", "3", "5"),
        (REALS + r"$$ 3r < 12 \iff 6r < 24 \iff r < %s $$", "4", "5"),
        (REALS + r"$$ 3r < 12 $$ $$ \iff r < %s $$", "4", "5"),
        (REALS + r"$$ %s 3r < 12 \iff r + 1 < 5 $$", "", r"s > 0 \text{ and }"),
        (REALS + r"$$ %s 3r < 12 \iff r + 1 < 5 $$", "", r"0 < 3r \le"),
        (r"$$ r = 3 %s $$ $$ z = 2 r s = 6 s $$", "", r"\text{ or } r = 3 + 0 \text{ or } s = 1"),
        (r"Put $w = 2 + %s$. $$ z = \frac{d}{dr} (r w) = w $$", "s", "r"),
        (r"Put $w = 2 + s$ and $s = 3 %s$. $$ z = \frac{d}{dr} (r w) = w $$", "c", "r"),
        (r"Put $w = 2 + %s$. $$ z = \int_1^2 g(r) w \, dr = w \int_1^2 g(r) \, dr $$", "s", "r"),
        (r"Let $U$ be a random variable, and $w = 3 %s$. $$ z = E[w U] = w E[U] $$", "s", "U"),
        (r"Let $E[U] = 3$ and $E[U^2] = %s$. $$ z = E[U^2] - E[U]^2 = %s - 9 $$", ("10", "10"), ("5", "5")),
        ("<!-- derive: let r: real\nassume r > 0 -->\n\nTake $r = %s$. $$ z = r^2 s = 4 s $$", "2", "-2"),
        ("<!-- derive: let r: real\nassume r > 0 -->\n\nTake $r = %s$. $$ z = r^2 / 3 = 1.33 $$", "2", "-2"),
        (r"%s that $E[U V] = 0$. $$ z = E[(U + 1) V] = E[V] $$", "Suppose", "It is not true"),
        (r"%s that $$ E[U V] = 0 $$ So $$ z = E[(U + 1) V] = E[V] $$", "Suppose", "We must prove"),
        (r"Let $U$, $V$, $W$ be %s independent. $$ z = E[U V W] = E[W] E[U] E[V] $$", "mutually", "pairwise"),
        (
            r"Here $U$ is independent of $%s$, and $V$ is independent of $W$. $$ z = E[U V] = E[V] E[U] $$",
            "V",
            "W",
        ),
        (r"Let $P$ be an $m \times m$ %ssymmetric matrix. $$ Z = 3 P - P^T = 2 P $$", "", "anti-"),
        (r"Let $M$ be a %s. $$ z = E[\sum_{j=1}^M U_j] = \sum_{j=1}^M E[U_j] $$", "number", "random variable"),
    ],
)
def test_step_is_confirmed_and_false_variant_is_not(project, document, true_part, false_part):
    assert project.get_verdicts(document % true_part)[-1] in CONFIRMED
    assert project.get_verdicts(document % false_part)[-1] not in CONFIRMED


def test_change_of_variables_and_its_inverse_are_not_ambiguous(project):
    document = r"Put $r = a b$ and $s = b$, so $a = r / s$ and $b = s$. $$ z = \frac{da}{dr} = \frac{%s}{s} $$"
    assert [project.get_verdicts(document % numerator)[-1] in CONFIRMED for numerator in "12"] == [True, False]


def test_explicit_series_and_integral_are_not_exchanged(project):
    body = r"(k x^{k-1} - (k+1) x^k)"
    document = rf"$$ z = \sum_{{k=1}}^\infty \int_0^1 {body} \, dx = \int_0^1 \sum_{{k=1}}^\infty {body} \, dx $$"
    assert project.get_verdicts(document)[-1] == "unknown"


def test_exchange_with_unknown_integrand_needs_absolute_convergence(project):
    document = r"$$ z = \int_0^1 \int_0^2 g(r, s) \, dr \, ds = \int_0^2 \int_0^1 g(r, s) \, ds \, dr $$"
    result = project.check_steps(document)[-1].result
    assert result.verdict == "conditional" and "converge absolutely" in result.needs[-1]


@pytest.mark.parametrize("lead_in", ["", "Hence", "The result is"])
@pytest.mark.parametrize(
    ("document", "true_part", "false_part"),
    [
        (REALS + r"%s $$ \frac{d}{dr}(r^3 + s) = %s $$", "3 r^2", "r"),
        (REALS + r"%s $$ r^2 + |s| \ge %s $$", "r - 1", "r"),
        (RANDOM + "<!-- derive: assume U \\sim Poisson(3) -->\n\n%s $$ E[U^2] = %s $$", "12", "9"),
        (REALS + "<!-- derive: define g(r) = r^4 -->\n\n%s $$ g'(r) = %s $$", "4 r^3", "r^3"),
        (REALS + r"%s $$ 3r - 2 = 4 \implies r = %s $$", "2", "3"),
    ],
)
def test_declared_step_is_claim(project, lead_in, document, true_part, false_part):
    assert project.get_verdicts(document % (lead_in, true_part))[-1] in CONFIRMED
    assert project.get_verdicts(document % (lead_in, false_part))[-1] == "refuted"


@pytest.mark.parametrize(
    "document",
    [
        REALS + r"Let $$ r + s = 1 $$ and $$ r - s = w^2 $$",
        REALS + r"Solve $$ r^2 = 3 r $$",
        REALS + r"Consider the following equation." + "\n\n$$ r^2 = 3 r $$",
        REALS + r"Assume $$ 0 < r < 1 $$",
        REALS + r"$$ 0 < r < 1 $$",
        REALS + r"$$ r (s + 1) = r s + r = w $$",
        REALS + r"$$ r + s := r s $$",
        REALS + r"The line is $$ r + s = 1 $$",
        REALS + r"$$ r^2 = 9 \implies r = 3 \text{ or } r = -3 $$",
        REALS + r"Equating the slope to zero, $$ \frac{d}{dr} (r - s)^2 = 2 (r - s) = 0 $$",
        REALS + r"Now set the slope to zero. Hence $$ 2 r - 2 s = 0 $$",
        REALS + r"If $r \ge 0$, then $$ |r| + 1 = r + 1 $$",
        REALS + r"Here $r$ is positive. $$ |r| + 1 = r + 1 $$",
        REALS + r"Take $r \in [0, 1]$. $$ |r| + 1 = r + 1 $$",
        REALS + "Take $r > 0$.\n\n## Part\n\n$$ |r| + 1 = r + 1 $$",
        REALS + r"Take $r = w^2$ and $w = s$. $$ |r| + r = 2 r $$",
        REALS + r"Take $w > 0$ and $r > w$. $$ |r| + r = 2 r $$",
        REALS + r"By \eqref{elsewhere}, $$ r s + r = s + r $$",
        REALS + r"It is false that $$ (r + s)^3 = r^3 + s^3 $$",
        RANDOM + r"$U$ and $V$ are uncorrelated. $$ E[U V] = E[U] E[V] $$",
        RANDOM + r"Let $U$ be a standard normal variable. $$ E[U^2] = E[U] + 1 $$",
        RANDOM + r"The mean is $$ E[U] = 4 $$",
        r"The rate is $$ \pi = 0.25 $$ so $$ 1 - \pi = 0.75 $$",
        r"The error is $$ e = 5 - 3 $$",
        r"$$ I = \int_0^3 u \, du $$",
        r"By convention $$ 0 \log 0 \equiv 0 $$",
        r"$$ \frac{5}{9} = 0.555 $$",
    ],
)
def test_step_explained_by_context_is_not_flagged(project, document):
    verdicts = project.get_verdicts(document)
    assert verdicts and FLAGGED.isdisjoint(verdicts)


@pytest.mark.parametrize(
    "context",
    ["Take $r > 0$.", "Take $z = r + s$.", "Let $r$ be a real number.", "Here $w$ is positive.", "$$ r s = s r $$"],
)
def test_irrelevant_context_preserves_refutation(project, context):
    assert project.get_verdicts(REALS + context + r" $$ (r + s)^3 = r^3 + s^3 $$")[-1] == "refuted"


@pytest.mark.parametrize(
    ("cited", "right_side", "is_confirmed"), [("sum", "w^2", True), ("sum", "w^3", False), ("other", "w^2", False)]
)
def test_proof_uses_the_equation_that_its_sign_cites(project, cited, right_side, is_confirmed):
    document = rf"""
        % derive: let r, s, w: real
        \begin{{lemma}} The gap is \begin{{equation}} w = r - s \label{{sum}} \end{{equation}} \end{{lemma}}
        \begin{{proof}} \[ r^2 - 2 r s + s^2 \overset{{\eqref{{{cited}}}}}{{=}} {right_side} \] \end{{proof}}
    """
    verdict = project.get_verdicts(document, "notes.tex")[-1]
    assert (verdict in CONFIRMED) == is_confirmed and (right_side == "w^3" or verdict not in FLAGGED)


@pytest.mark.parametrize("function", [r"\max(v, 1)", r"\exp(v)", r"\operatorname{sign}(v)", r"\sin(v)", r"\log(v)"])
def test_scalar_function_of_a_vector_does_not_crash(project, function):
    steps = project.check_steps(rf"Let $v \in \mathbb{{R}}^m$. $$ z = v^T {function} = 2 v^T v $$ $$ 2 + 3 = 5 $$")
    assert steps[-1].result.verdict == "proved" and not any(step.result.fault for step in steps)


def test_index_before_a_digit_is_printed(project):
    path = project.write_file("notes.md", r"$$ z = \sum_{j=1}^m g_{j2}(t) + \sum_{j=1}^m c_{j2} $$")
    (step,) = json.loads(project.run_cli("check", str(path), "--format", "json").stdout)["steps"]
    assert "g_{j2}(t)+" in step["claim"].replace(" ", "") and "c_{j2}" in step["claim"].replace(" ", "")


@pytest.mark.parametrize(
    ("module", "function_name"),
    [(elaboration, "evaluate_derivatives_at_estimates"), (document_checker, "holds_only_in_special_case")],
)
def test_unexpected_exception_affects_one_step(project, monkeypatch, module, function_name):
    original = getattr(module, function_name)

    def fail_on_seven(argument):
        if "7" in str(getattr(argument, "claim", argument)):
            raise KeyError("planted")
        return original(argument)

    monkeypatch.setattr(module, function_name, fail_on_seven)
    report = project.check_document("$$ 1 + 2 = 3 $$ $$ 3 + 4 = 7 $$ $$ 2 + 2 = 4 $$")
    outcomes = [(step.result.verdict, step.result.fault) for step in report.standalone_steps]
    assert outcomes == [("proved", False), ("unknown", True), ("proved", False)]
    assert report.exit_code == 1
