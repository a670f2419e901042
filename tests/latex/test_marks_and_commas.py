"""Marks, commas, conditions and cases are given a meaning or rejected, and never dropped."""

import pytest

import derive
from derive.latex.syntax import parse_atoms
from derive.latex.syntax.atoms import MARKED_RELATION
from derive.latex.syntax.numerals import to_decimal_commas

GIVEN = ["let r, s, u, v: real", "let U, V: random"]
JUSTIFICATIONS = (
    r"\eqref{eq:law-ind} ; (b) ; (12) ; (iv) ; (2.3),(2.4) ; (*) ; 4 ; ? ; ! ; \text{def} ; def ; \triangle ; "
    r"\text{linearity} ; \text{law of total variance} ; \mathrm{LOTUS} ; \text{Cauchy-Schwarz} ; \text{a.s.} ; "
    r"\text{i.i.d.} ; \text{by symmetry} ; \text{distributivity} ; \text{Lemma 3}"
).split(" ; ")
MODIFIERS = (
    r"d ; D ; (d) ; \mathcal{L} ; \text{d} ; \text{law} ; \text{in distribution} ; st ; p ; \text{approx.} ; \cdot ; "
    r"H_0 ; r > 0 ; \text{a.e.} ; \text{up to a constant} ; n \to \infty ; \text{lex} ; L^2 ; + ; \text{if positive}"
).split(" ; ")


@pytest.mark.parametrize("mark", JUSTIFICATIONS)
def test_justification_preserves_relation(mark):
    assert derive.check(rf"r + r \overset{{{mark}}}{{=}} 2r", GIVEN).verdict == "proved"
    assert derive.check(rf"r + r \stackrel{{{mark}}}{{\le}} r", GIVEN).verdict == "refuted"


@pytest.mark.parametrize("mark", MODIFIERS)
@pytest.mark.parametrize(
    "template", [r"\overset{#}{=}", r"\underset{#}{\ge}", r"\le_{#}", "=^{#}", r"\stackrel{#}\sim"]
)
def test_other_mark_makes_another_relation(mark, template):
    assert parse_atoms(f"U {template.replace('#', mark)} V")[1].text == MARKED_RELATION


@pytest.mark.parametrize(
    ("claim", "assumption", "cause"),
    [
        ("U = V", "U =_d V", "the mark d on ="),
        (r"P(U \overset{p}{=} U) = 1", "", "the mark p on ="),
        ("E[U] = 3", r"U \dot\sim Poisson(3)", "the mark"),
        (r"\sqrt{2} \doteq 1.41", "", "the mark"),
        (r"2r \overset{\text{set}}{=} 0", "", "imposes"),
        (r"r \cancel{=} r", "", "on a relation"),
        (r"r \overset{2}{+} r = 2r", "", "not understood"),
        (r"r \overset{2}{} = r", "", "only on a sign"),
        (r"r = r,_2 s = s", "", "a script on ,"),
        (r"r \square s = rs", "", r"\square"),
        (r"\underbrace{1 + \frac12 + \frac14 + \dots}_{9} = 2", "", "ellipsis"),
        (r"\frac16 = 0.1\overline{6}", "", "repeating decimal"),
        (r"\frac14 = 0,25 < 1", "", "comma between digits"),
        (r"1.000{,}5 > 2", "", "separators"),
        (r"r = 0_{\text{junk}} + r", "", "not declared"),
        (r"r = r \\ -s = -s", "", "minus sign"),
        (r"r \in [0, 2] = r", "r = 1", "cannot continue"),
        ("r < 5", "2 < r, s < u", "each chain in full"),
        ("r < v", "u < r, s, r s < v", "each chain in full"),
        ("r < v", "u < r, s < v", "each chain in full"),
        ("u < r, s < v", "u < r; s < v", "each chain in full"),
        (r"|r| = r, \quad r \ge 0", "", "may be a condition"),
        (r"|r| = -r \hspace{1cm} r < 0", "", "may be a condition"),
        (r"|r| = -r ~~~ r < 0", "", "may be a condition"),
        (r"E[U] = U \text{ if } U = 1", "", "random variable"),
        (r"2{,}500 < 3", "", "1.250"),
        ("r < 3", "r = 2{,}500", "1.250"),
    ],
)
def test_unknown_names_the_cause(claim, assumption, cause):
    result = derive.check(claim, [*GIVEN, f"assume {assumption}" if assumption else ""])
    assert result.verdict == "unknown"
    assert cause in result.reason


RATIO = [r"define g(t) = \begin{cases} \frac{e^t - 1}{t} & t \ne 0 \\ 1 & \text{otherwise} \end{cases}"]
ENTROPY = [r"define h(t) = t \log t", r"define g(t) = \begin{cases} 0 & t \le 0 \\ h(t) & t > 0 \end{cases}"]


@pytest.mark.parametrize(
    ("given", "true_claim", "false_claim"),
    [
        ([], r"\frac{3}{8} = 0{,}375", r"0{,}375 > 2"),
        ([], r"2 \cdot 3{,}5 = 7", r"1234{,}567 > 2000"),
        ([], r"4{,}500 = 4500", r"4{,}500 = 45"),
        ([], r"1{,}000{,}000 = 10^6", r"1{,}000{,}000 < 2"),
        ([], r"|r| = r \quad \text{for } r > 0", r"|r| = r \quad \text{for } r < 1"),
        ([], r"\frac{|r|}{r} = 1 \; (r > 0)", r"\frac{|r|}{r} = 1 \; (r < 0)"),
        ([], r"r s > 0, \text{ if } r > 0 \text{ and } s > 0", r"r s > 0, \text{ if } r > 0"),
        (["assume r > 0"], r"|r| = r, \quad r > 0", r"|r| = -r, \quad r > 1"),
        (["assume r > 0"], r"|r| = r \text{ and } r > 0", r"|r| = r \text{ and } r > 1"),
        (["assume r < s, u < v"], "r + u < s + v", "r + u > s + v"),
        ([r"assume V < U \sim Poisson(2)"], "E[U] = 2", "E[U] = 3"),
        ([r"assume 2r \overset{\text{set}}{=} 6"], "r = 3", "r = 6"),
        (["let w^{(i)}: real for i = 1..n"], "w^{(i)^2} = w^{(i)} w^{(i)}", "w^{(i)^2} = w^{(i)}"),
        (
            [r"let w_{\text{да}}, w_{\text{нет}}: real"],
            r"w_{\text{да}} = w_{\text{да}}",
            r"w_{\text{да}} = w_{\text{нет}}",
        ),
        (RATIO, "g(0) = 1", "g(0) = 0"),
        (RATIO, "g(1) = e - 1", "g(1) = 1"),
        (ENTROPY, "g(-2) = 0", "g(2) = 0"),
        ([*RATIO, "assume s = g(r)"], "s = g(r)", r"r \ne 0"),
    ],
)
def test_notation_gives_expected_verdict(given, true_claim, false_claim):
    assert derive.check(true_claim, [*GIVEN, *given]).verdict == "proved"
    assert derive.check(false_claim, [*GIVEN, *given]).verdict == "refuted"


@pytest.mark.parametrize("remark", [r"\text{ not independent}", r"\text{ pairwise independent}"])
def test_qualified_independence_is_rejected(remark):
    given = ["let W_i: random for i = 1..n", rf"assume W_i \sim Poisson(1) {remark}"]
    assert derive.check(r"\operatorname{var}(\sum_i W_i) = n", given).verdict == "unknown"


def test_to_decimal_commas_rewrites_only_ambiguous_numerals():
    unambiguous = r" + 0{,}750 + 3{,}75 + 3{,}750{,}000 + 3{,}750.5 + 1234{,}750"
    assert to_decimal_commas("3{,}750" + unambiguous) == "3.750" + unambiguous
