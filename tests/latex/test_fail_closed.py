"""Scripts, brackets and filters in probability, sums, calculus and declarations have a meaning or are parse errors."""

import pytest

import derive
from derive.latex.declarations import parse_declarations
from derive.latex.elaboration.references import infer_default_symbol
from derive.latex.elaboration.scope import NameScope
from derive.latex.errors import ParseError
from derive.latex.formulas import parse_claims, parse_term
from derive.terms import tree as t

DECLARATIONS = [
    r"let a, s, u, \eta: real",
    "let U, W, M_s: random",
    "let R_i, S_i: random for i = 1..m",
    "let V: random vector(m)",
    "let c_i: real for i = 1..m",
    "let C: matrix(m, m)",
    "let h: function",
    "define K(u) = u^3",
]
CONTEXT = parse_declarations(DECLARATIONS)
NORMAL = r"U \sim N(\eta, 4)"
PAIRS = "independent (R_i, S_i) for i = 1..m"


def get_verdict(claim, *assumptions):
    return derive.check(claim, given=[*DECLARATIONS, *(f"assume {line}" for line in assumptions)]).verdict


@pytest.mark.parametrize(
    ("assumptions", "true_claim", "false_claim"),
    [
        ([], r"E_\eta[3U + a] = 3 E_\eta[U] + a", r"E_\eta[U^2] = E_\eta[U]^2"),
        ([], "E_{U, W}[UW] = E[WU]", "E_{UW}[UW] = E_U[U] E_W[W]"),
        ([], r"E_W[E_{U|W}[UW]] = E[UW]", r"E_{U|W}[U] = E[U]"),
        ([NORMAL], r"E_\eta[U] = \eta", r"E_\eta[U^2] = \eta^2"),
        ([NORMAL], r"Var_{U \sim N(\eta, 4)}(U) = 4", r"Var_{U \sim N(\eta, 4)}(U) = 2"),
        ([r"V \sim N_m(0, I)"], "E[V] = 0", "Var(V) = 0"),
        ([r"R_i \perp U for i = 1..m", "m > 1"], "Cov(R_2, U) = 0", "Cov(R_1, R_2) = 0"),
        ([PAIRS, "m > 1"], "Cov(R_1, R_2) = 0", "Cov(R_2, S_2) = 0"),
        ([r"independent (R_1, S_1), \dots, (R_m, S_m)", "m > 1"], "Cov(S_1, S_2) = 0", "Cov(R_1, S_1) = 0"),
        (["independent (U, W), M_s"], "Cov(W, M_s) = 0", "Cov(U, W) = 0"),
        (["independent(U, W)"], "Cov(U, W) = 0", "Cov(U, M_s) = 0"),
        ([r"a = \sum_{i: c_i \ne 0} 1 / c_i"], r"2a = 2 \sum_{i: c_i \ne 0} 1 / c_i", r"c_1 \ne 0"),
        ([], r"\sum_{i \in \{m\}} c_i = c_m", r"\sum_{i \in \{m\}} c_i = c_1"),
        ([], r"1 + 3 + 9 + \dots + 3^m = \sum_{i=0}^m 3^i", r"1 + 3 + 9 + \dots + 3^m = \sum_{i=1}^m 3^i"),
        ([], r"\int_0^2 u \, du (1 + a) = 2 + 2a", r"\int_0^2 u \, du (1 + a) = 2"),
    ],
)
def test_notation_has_its_meaning(assumptions, true_claim, false_claim):
    assert get_verdict(true_claim, *assumptions) == "proved"
    assert get_verdict(false_claim, *assumptions) == "refuted"


@pytest.mark.parametrize(
    ("assumption", "true_claim", "false_claim"),
    [
        (r"R_i \perp S_i", "Cov(R_2, S_2) = 0", "Cov(R_1, S_2) = 0"),
        (r"R_i \perp R_{i+1} for i = 1..m-1", "Cov(R_2, R_3) = Cov(R_3, R_2)", "Cov(R_1, R_3) = 0"),
        (r"independent R_i, S_j for i \ne j", "Cov(R_1, S_2) = 0", "Cov(R_1, S_1) = 0"),
    ],
)
def test_pairwise_independence_is_not_mutual(assumption, true_claim, false_claim):
    assert get_verdict(true_claim, assumption, "m > 2") == "proved"
    assert get_verdict(false_claim, assumption, "m > 2") in ("refuted", "unknown")


def test_excluded_summand_need_not_be_defined():
    assert get_verdict(r"\sum_{i: c_i > 0} \log c_i = 0", "c_i = 0") in ("proved", "unknown")


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        ("P_0(U > 1) = P_1(U > 1)", "different subscripts"),
        (r"E_\eta[U] = E[U]", "different subscripts"),
        (r"E[U] = E_\eta[U]", "different subscripts"),
        (r"E_{U \sim N(2, 1)}[U] = 2", "may change the distribution"),
        (r"E_{U \sim h}[U] = 2", "unsupported distribution"),
        (r"E_{N(2, 1)}[U] = 2", "may change the distribution"),
        ("E_h[U] = 2", "may change the distribution"),
        ("E_{R_1}[R_1 R_2] = 2", "may change the distribution"),
        (r"E_{R_i}[\sum_{i=1}^m R_i] = 2", "may change the distribution"),
        ("E_{U|W}[U M_s] = 2", "may change the distribution"),
        (r"\partial_\eta Var_\eta(U) = 0", "may change the distribution"),
        (r"\int_0^1 E_\eta[U] d\eta = 0", "may change the distribution"),
        (r"\sum_{i=1}^m E_i[U] = 0", "may change the distribution"),
        ("Cov_{12}(V) = 0", "unsupported subscript"),
        ("Corr_s(U, W) = 0", "unsupported subscript"),
        (r"\mathbb{E}^a U = 0", "superscript"),
        ("E[U |_a W] = 1", "script on"),
        ("P^0(U > 0) = 1", "superscript"),
        ("P(0 < U, W < 1) = 1", "write each chain"),
        (r"E[M_s \mid a < U, W \le s] = 1", "write each chain"),
        (r"E[U \mid R_{2 \cdot 1}, \dots, R_{2 \cdot m}] = 1", "entire family"),
        (r"\mathbf{1}_{u > 0}(u) = 1", "after an indicator"),
        (r"1 + 2 + \dots + 2^m = 1", "more than one pattern"),
        (r"u + u^2 + \dots + u^{m!} = 1", "pattern"),
        (r"\sum_{i = m, \dots, 1} c_i = 0", "descending range"),
        (r"c_i = 7 \text{ for } i = 4, \dots, 2", "descending range"),
        (r"\sum_{j=1}^m \sum_{i=j} C_{ij} = 0", "no upper bound"),
        (r"\sum_{i: c_i > 0} \det((C - c_i I)^{-1}) = 0", "outside its case or filter"),
        (r"\int_1^2 u \, dK(u) = 0", "Stieltjes"),
        (r"\int_1^2 u \, dh = 0", "Stieltjes"),
        (r"\int_1^2 u \, dF(u) = 0", "Stieltjes"),
        (r"\int_1^2 s \, dM_s = 0", "Stieltjes"),
        (r"\int_1^2 u \, du^2 = 0", "ambiguous dependency"),
        (r"\int_1^2 \sum_i c_i \, dc_1 = 0", "ambiguous dependency"),
        (r"\left. \sum_i c_i \right|_{c_1 = 0} = 0", "ambiguous dependency"),
        (r"\int_{a \in \mathbb{R}} h(u) \, du = 0", "a lower and an upper bound"),
        (r"\left. a u \right|_{u = 0, u = 1} = 0", "two values"),
        (r"\frac{d}{d^2 u} u = 1", "unsupported script"),
        (r"\frac{d}{du'} u = 1", "ambiguous superscript"),
        (r"\sum_{i=1}^m \partial_i h(a) = 0", "is an index"),
    ],
)
def test_claim_is_rejected(claim, cause):
    with pytest.raises(ParseError, match=cause):
        parse_claims(claim, CONTEXT)


@pytest.mark.parametrize("claim", [r"E_0[U] = \eta", r"E_a[U] = \eta", r"E_{U \sim N(0, 4)}[U] = \eta"])
def test_subscript_does_not_inherit_assumed_distribution(claim):
    assert get_verdict(claim, NORMAL) == "unknown"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("assume E_0[U] = 0", "may change the distribution"),
        (r"define g(\eta) = E_\eta[U]", "may change the distribution"),
        (r"assume U \sim N^+(1, 2)", "unsupported script"),
        (r"assume U \sim N_{[0, 1]}(1, 2)", "unsupported script"),
        (r"assume V \sim N_2(0, I)", "unsupported script"),
        (r"assume U \sim Poisson_+(2)", "unsupported script"),
        ("assume independent R_i, R_{i+1} for i = 1..m-1", "may coincide"),
        ("assume independent V_i, V_j", "of itself"),
        ("assume R_i independent S_i", "before or after"),
        ("assume mutually orthogonal C, C^2", "before or after"),
        (r"assume independent R_i \sim N(0, 1), S_i \sim N(0, 1)", "one distribution"),
        (r"let z_{11}, \dots, z_{mm}: real", "ambiguous subscripts"),
    ],
)
def test_declaration_is_rejected(line, cause):
    with pytest.raises(ParseError, match=cause):
        parse_declarations([line], CONTEXT)


@pytest.mark.parametrize(
    ("formula", "term_type"),
    [
        ("E_U[UW]", t.Expectation),
        (r"\partial_\eta E_\eta[U]", t.Expectation),
        (r"\sum_{i=1}^m E_i[U]", t.Expectation),
        (r"\int_1^2 u \, dF(u)", t.Integral),
        (r"\int U \, dP", t.Integral),
    ],
)
def test_document_reads_unsupported_operator_as_placeholder(formula, term_type):
    reading = parse_term(formula, NameScope(CONTEXT, infer_default_symbol))
    assert reading.placeholders and not reading.term.has(term_type)


def test_document_keeps_one_measure_per_formula():
    plain, labelled = parse_term("E[U] + E_q[U]", NameScope(CONTEXT, infer_default_symbol)).term.terms
    assert isinstance(plain, t.Expectation) and isinstance(labelled, t.Apply)


def test_region_of_integral_depends_on_its_index():
    total = parse_term(r"\sum_{i=1}^m \int_{D_i} h(u) \, du", NameScope(CONTEXT, infer_default_symbol)).term
    assert total.range.index in total.body.low.free_symbols()
