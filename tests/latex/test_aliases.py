"""Names that are declared separately, but that a reader takes to be related."""

import pytest

import derive

FAMILY, VECTOR = "let c_k: real for k = 0..m", "let v: vector(m)"


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"\prod_{k=0}^m c_k = 0", [FAMILY, "define c_0 = 0"]),
        ("c_m > 0", [FAMILY, "let c_m: real", "assume c_k > 0 for k = 0..m"]),
        (r"\mathbf{1}^\top v = \sum_k v_k", [VECTOR, "let v_k: real for k = 1..m"]),
        (r"\|B\|_F^2 = \sum_k \sum_l b_{kl}^2", ["let B: matrix(m, m)", "let b_{kl}: real for k = 1..m, l = 1..m"]),
        ("s^2 = 9", ["let s^2: positive", "define s = 3"]),
        ("P(C) + P(C^c) = 1", ["let C, C^c: event"]),
        (r"\frac{\partial}{\partial s} s^2 = 0", ["let s, s^2: positive"]),
        (r"g(1) = \sum_k c_k", [FAMILY, r"define g(c) = \sum_k c_k"]),
        (r"g(0) = \|v\|", [VECTOR, r"define g(v_1) = \|v\|"]),
        (r"\frac{\partial}{\partial b_{12}} \det B = 0", ["let B: matrix(2, 2)", "let b_{12}: real"]),
        (r"\frac{\partial}{\partial c_2} (c_2 - \bar{c}) = 1", ["let c_k: real for k = 1..3", r"let \bar{c}: real"]),
        ("(2s)^T = 2s", ["let s: real"]),
    ],
)
def test_related_names_give_unknown(claim, given):
    assert derive.check(claim, given).verdict == "unknown"


@pytest.mark.parametrize(
    ("claim", "given", "expected"),
    [
        ("c_0 = c_1", ["let c_k: real for k = 1..m", "let c_0: real"], "refuted"),
        (r"v^\top v = v_0", [VECTOR, "let v_0: real"], "refuted"),
        (r"g(0) = \sum_k c_k", [FAMILY, r"define g(c) = \sum_k (c_k - c)"], "proved"),
        ("(v^T v)^T = v^T v", [VECTOR], "proved"),
        ("s^T s = s^{T+1}", ["let s: real", "let T: count"], "proved"),
    ],
)
def test_unrelated_names_are_decided(claim, given, expected):
    assert derive.check(claim, given).verdict == expected


@pytest.mark.parametrize(
    ("claim", "given", "expected"),
    [
        (r"\|\mathbf{1}\|^2 = m", [VECTOR], "proved"),
        (r"\|\mathbf{1}\|^2 = m", ["let B: matrix(m, r)"], "unknown"),
        (r"\|\mathbf{1}\|^2 = r", [VECTOR, "let c_k: real for k = 1..r"], "unknown"),
        ("g(2) > 0", ["let g: function", "let s: real", "assume g(s) > 0"], "unknown"),
        ("g(s) > 1", ["let g: function", "let s: real", "assume g(s) > 0"], "refuted"),
        (r"\frac{d}{ds} (s u) = u", ["let s, u: real", r"assume 2s \le u \le 2s"], "unknown"),
        (r"\frac{d}{ds} (s u) = u", ["let s, u: real", r"assume 0 \le u \le 2s"], "proved"),
    ],
)
def test_implicit_size_or_quantifier_is_not_inferred(claim, given, expected):
    assert derive.check(claim, given).verdict == expected


@pytest.mark.parametrize(
    ("claim", "given", "expected"),
    [
        (r"(\|v\|^2)^+ = \|v\|^2", [VECTOR], "unknown"),
        (r"v^2 = \operatorname{diag}(v) v", [VECTOR], "unknown"),
        (r"v v = v", [VECTOR], "refuted"),
        (r"\partial_s g(u, s) = s^2", ["let s, u: real", "define g(s, u) = s u^2"], "unknown"),
        (r"\partial_s g(s, u) = s^2", ["let s, u: real", "define g(s, u) = s u^2"], "refuted"),
        (r"\nabla_B B_{12} = 0", ["let B: symmetric matrix(2, 2)"], "unknown"),
        (r"\nabla_B B_{12} = 0", ["let B: matrix(2, 2)"], "refuted"),
    ],
)
def test_claim_that_depends_on_convention_is_not_refuted(claim, given, expected):
    assert derive.check(claim, given).verdict == expected
