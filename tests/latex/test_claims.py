"""Notation that is tested through verdicts: each true claim has a false variant."""

import pytest

import derive
from derive.errors import DeriveError

REALS = ["let x, a, b: real", "let f: function"]
MEAN = ["let a: real", "let y_i: real for i = 1..n", r"define L(a) = \sum_i (y_i - a)^2"]
NORMAL = [r"let \sigma: positive", r"define \ell(\sigma^2) = \log\sigma"]
SQUARES = ["let u, v: vector(n)", "define L(u) = u^T u"]
TWINS = [
    (REALS, r"\frac{d^2}{dx^2} e^{ax} \Big|_{x=0}", "a^2", "a"),
    (REALS, r"\left. \frac{d}{dx} f(2x) \right|_{x=a}", "2f'(2a)", "f'(2a)"),
    ([*REALS, "define L(a, b) = a^2 b"], r"\frac{\partial^2 L}{\partial a \partial b}(b, a)", "2b", "2a"),
    ([*REALS, "define L(a, b) = a^2 b"], r"\frac{\partial L}{\partial a} \Big|_{a=1, b=3}", "6", "2"),
    ([*MEAN, r"define \hat{a} = 0"], r"\frac{\partial}{\partial a} L(\hat{a})", r"-2\sum_i y_i", "0"),
    (["let a: positive"], r"\sum_{j \in \{-1, 1\}} a^j", r"\frac{1}{a} + a", "2a"),
    (NORMAL, r"\ell(4)", r"\log 2", r"\log\sigma"),
    (NORMAL, r"\frac{\partial \ell}{\partial \sigma^2}", r"\frac{1}{2\sigma^2}", "0"),
    (["let u: vector(d)", "define L = u^T u"], r"\frac{dL}{du}", "2u", "u"),
    (["let y: vector(n)", "let z: vector(k)", "define K(u, v) = u^T v"], "K(y, 2y)", r"2\|y\|^2", r"\|y\|^2"),
    (SQUARES, r"\nabla_u L(v)", "2v", "0"),
    (SQUARES, r"\nabla_u [L(v)]", "0", "2v"),
    (SQUARES, r"\nabla^2_u L(u) v", "2v", "v"),
    (SQUARES, r"\frac{\partial L}{\partial u_1}(u)", "2u_1", "u_1"),
    (["define g(t) = t^3"], "g'(t)", "3t^2", "t^2"),
    (["let g: function", "define g(t) = t^3"], "g(2)", "8", "6"),
    ([r"assume n \ge 2"], r"\frac{1}{n-1} \sum_{i=1}^{n-1} 3", "3", "1"),
    ([r"assume k > 1", "let u: vector(k)"], r"\frac{k-1}{k-1}", "1", "0"),
    (["let y_i: real for i = 1..n"], r"[1, y_1, \dots, y_n] [1, y_1, \dots, y_n]^T", r"1 + \sum_i y_i^2", "1"),
]


@pytest.mark.parametrize(("given", "left", "true", "false"), TWINS)
def test_true_claim_and_false_variant(given, left, true, false):
    assert derive.check(f"{left} = {true}", given).verdict == "proved"
    assert derive.check(f"{left} = {false}", given).verdict == "refuted"


@pytest.mark.parametrize("line", ["define q = a/2b", r"assume X \sim Cauchy(0, 1)"])
def test_ambiguous_declaration_makes_claim_unknown(line):
    result = derive.check("a = a", [*REALS, "let X: random", line])
    assert result.verdict == "unknown"
    assert line in result.reason


@pytest.mark.parametrize("line", ["let q: banana", "assume a >", "assume q > 0", "assume g(t) > 0"])
def test_malformed_declaration_raises(line):
    with pytest.raises(DeriveError, match="in the declaration"):
        derive.check("a = a", [*REALS, "define g(t) = t^2", line])
