import pytest

from derive.printing.plain_text import to_plain_text


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{21}{20}", "21/20"),
        (r"\frac{23}{20} + \frac{9}{20} X", "23/20 + (9/20) X"),
        (r"\frac{a + b}{2 c}", "(a + b)/(2 c)"),
        (r"\frac{\frac{a}{b}}{c}", "(a/b)/c"),
        (r"\frac{(a + b) (c + d)}{x}", "((a + b) (c + d))/x"),
        (r"\frac{\sum_{i=1}^n x_i}{n}", "(Σ_{i=1}^n x_i)/n"),
        (r"\frac{\operatorname{cov}(X, Y)^2}{\operatorname{var}(X)} \le 1", "cov(X, Y)²/var(X) ≤ 1"),
        (r"\left( \frac{\beta}{2} \right)^2", "(β/2)²"),
        (r"(\mathbb{X}^\top \mathbb{X})^{-1}", "(𝕏ᵀ 𝕏)⁻¹"),
        (r"x^{n + 1} \sqrt{2 \pi}", "x^{n + 1} √(2 π)"),
        (r"\begin{pmatrix} 1 & \frac{1}{2} \\ 3 & 4 \end{pmatrix}", "[1, 1/2; 3, 4]"),
        (r"\mathbf{x} + \mystery{y}", r"\mathbf{x} + \mystery{y}"),
        (r"\frac{\partial f}{\partial x} \mathbf{1}\{i = j\}", "(∂f/∂x) 𝟙{i = j}"),
    ],
)
def test_to_plain_text_preserves_meaning(latex, text):
    assert to_plain_text(latex) == text
