"""Which steps of a document are confirmed, flagged or unknown."""

import pytest

CONFIRMED, FLAGGED = ("proved", "conditional"), ("suspect", "refuted")

# A document whose last step is true, a substring of it, and a replacement that makes the step false.
MUTATIONS = [
    (r"$$ z = (a - b)^2 = a^2 - 2ab + b^2 $$", "- 2ab", "+ 2ab"),
    (r"$$ v = \mathrm{Var}(aX + b) = a^2 \mathrm{Var}(X) $$", "a^2", "a"),
    (r"$$ z = \frac{1}{2}(2x + 4y) = x + 2y $$", "x + 2y", "x + y"),
    (r"$$ z = \sum_{i=1}^n (x_i - c) = \sum_{i=1}^n x_i - n c $$", "- n c", "- c"),
    (r"$$ s = \sum_{i=1}^n \sum_{j=1}^n a_i b_j = \sum_{i=1}^n a_i \sum_{j=1}^n b_j $$", "^n b_j $$", "^n b_i $$"),
    (r"Let $A$ be an $m \times n$ matrix. $$ s = y^T A x = (A^T y)^T x $$", "(A^T y)", "(A y)"),
    (r"Put $q = 1 - p$. $$ v = p - p^2 = p q $$", "p q", "p q^2"),
    (r"$$ L(w) = \|y - Xw\|^2 $$ Thus $$ \frac{\partial L}{\partial w} = 2X^T(Xw - y) $$", "Xw - y)", "Xw + y)"),
    (r"Let $f(x) = x^3 + x$. Then $$ f'(x) = 3x^2 + 1 $$", "3x^2", "2x^2"),
    (r"$$ 2x + b = y \implies x = \frac{y - b}{2} $$", "y - b", "y + b"),
    (r"$$ z = \int_0^\infty 2 g(x) (x + 1) \, dx = 2 \int_0^\infty (x g(x) + g(x)) \, dx $$", ") + g", ") - g"),
    (r"$$ z = \sum_{k=0}^\infty 3 c_k t^{k+1} = 3 t \sum_{k=0}^\infty c_k t^k $$", "3 t ", "3 t^2 "),
    (r"Let $X$ have mean $\mu$. $$ z = E[(X - c)^2] = E[X^2] - 2 c \mu + c^2 $$", "- 2 c", "+ 2 c"),
    (r"$$ z = \sum_{i=1}^n (x_i - \bar{x})^2 = \sum_{i=1}^n x_i^2 - n \bar{x}^2 $$", "- n", "+ n"),
    (r"$$ z = (u + 1)^2 - u^2 = 2v - 1 $$ where $v = u + 1$.", "2v - 1", "2v + 1"),
    (
        r"$$ z = \frac{a + b}{s} = \frac{a}{s} + \frac{b}{s} $$",
        r"\frac{a}{s} + \frac{b}{s}",
        r"\frac{a}{s^2} + \frac{b}{s^2}",
    ),
    (r"$$ L(m) = (y - m)^2 $$ so $$ \frac{dL(\hat{m})}{dm} = -2(y - \hat{m}) $$", "-2(", "2("),
]


@pytest.mark.parametrize(("document", "original", "mutation"), MUTATIONS)
def test_true_step_is_confirmed_and_mutation_is_flagged(project, document, original, mutation):
    true, false = project.check_steps(document)[-1], project.check_steps(document.replace(original, mutation))[-1]
    assert (true.result.verdict, false.result.verdict) == ("conditional", "suspect")
    assert false.suggestion and (false.result.counterexample or "shapes" in false.result.reason)


def test_suggestion_is_corrected_step(project):
    step = project.check_steps(r"$$ z = (a - b)^2 = a^2 + 2ab + b^2 $$")[-1]
    assert step.suggestion == "(a - b)^2 = a^2 - 2 a b + b^2"


def test_isolated_error_is_flagged_and_next_step_is_not(project):
    document = r"$$ z = (a + b)^2 = a^2 + b^2 = a(a + b) + b(a + b) $$"
    assert project.get_verdicts(document) == ["premise", "suspect", "unknown"]


@pytest.mark.parametrize(
    "document",
    [
        r"$$ z = E[XY] = E[X] E[Y] $$",
        r"$$ z = E[X^2] = E[X] $$",
        r"$$ z = c \int_0^1 p(x) \, dx = c $$",
        r"$$ z = E[X^2] + 2 E[XY] + E[Y^2] = E[X^2] + E[Y^2] $$",
        r"$$ z = p^2 \le p $$",
        r"$$ z = x + O(h) + O(h) = x + O(h) $$",
        r"$$ z = 2(x + C) = 2x + C $$",
        r"$$ g = -2(a - b) = a - b = 0 $$",
        r"Take $$ f(x) = x^2 + x $$ Another example is $$ f(x) = x^3 + x $$",
        r"$$ y = r^2 $$ so $$ \mathrm{d}y = 2 r \, \mathrm{d}r $$",
        r"A projection is symmetric. $$ s = (Hy)^T x = y^T H x $$",
        r"$$ z = E_p[g(X)] - E_q[g(X)] = 0 $$",
        r"$$ z = \sum_{k=1}^n E[I(k)^2] = \sum_{k=1}^n E[I(k)]^2 $$",
        r"$$ z = \frac{dy}{dx} = 0 $$",
        r"$$ z = \sqrt{x^2} = x $$",
        r"$$ z = P(Z > a - b) = P(Z < b - a) $$",
        r"$$ z = 2 (c + F(0)) = 2 c + 2 c = 2 F(0) + 2 c $$",
        r"$$ z = \int_0^1 g(x) \, dx = \int_0^2 g(x) \, dx $$",
    ],
)
def test_step_needing_context_is_neither_confirmed_nor_flagged(project, document):
    verdicts = project.get_verdicts(document)
    assert verdicts[-1] in ("unknown", "premise") and not set(verdicts) & set(FLAGGED)


def test_numeric_value_is_local_to_section(project):
    document = "Take $c = 1$.\n\n%s\n\n$$ z = c (a + b) = b + a $$"
    assert [project.get_verdicts(document % variant)[-1] for variant in ("", "# Next")] == ["conditional", "unknown"]


def test_expectation_is_not_reused_under_other_distribution(project):
    document = r"$$ E_{p}[X] = m $$ $$ z = E_{%s}[X + 1] = m + 1 $$"
    assert [project.get_verdicts(document % distribution)[-1] for distribution in "pq"] == ["conditional", "unknown"]


def test_unbound_subscript_is_index(project):
    document = r"$$ t = \sum_{j=1}^k a_j $$ $$ a_j = \sum_{i=1}^n y_{ij} $$ $$ z = \sum_{j=1}^k a_j = %s $$"
    sums = r"\sum_{i=1}^n \sum_{j=1}^k y_{ij}", r"k \sum_{i=1}^n y_{ij}"
    assert [project.get_verdicts(document % variant)[-1] in CONFIRMED for variant in sums] == [True, False]


def test_error_is_not_confirmed_by_zero_sides(project):
    document = r"Put $p = \frac{x}{x}$, $r = 1 - \frac{x}{x}$ and $r = 1 - p$. $$ z = 1 - p = %s r $$"
    assert [project.get_verdicts(document % factor)[-1] for factor in ("", "2")] == ["conditional", "unknown"]


def test_range_is_not_step(project):
    assert (
        project.get_verdicts(r"Take $a = 1$. $$ f(k) = a^k, \quad a > 0, \quad -a < k < 1 $$ $$ a < 2 $$")
        == ["premise"] * 2
    )


def test_chain_starting_at_zero_may_drop_factor(project):
    assert project.get_verdicts(r"$$ 0 = -2(a - b) = a - b $$") == ["premise", "conditional"]


def test_special_case_does_not_hide_error(project):
    document = r"Let $X$ and $Y$ be independent random variables. $$ v = Var(X + Y) = Var(X) + Var(Y) %s $$"
    endings = ("", "+ 2 Cov(X, Y)", "- 2 Cov(X, Y)")
    assert [project.get_verdicts(document % variant)[-1] for variant in endings] == [
        "conditional",
        "conditional",
        "unknown",
    ]


def test_needs_list_inferred_declarations_and_premise(project):
    needs = project.check_steps("Put $q = 1 - p$.\n\n$$ v = p - p^2 = p q $$")[-1].result.needs
    assert needs == ("let p: real", "let q: real", "assume q = 1 - p  % notes.md:1")


def test_declarations_apply_until_section_ends(project):
    document = """
        # One
        <!-- derive: let a, b: real -->
        $$ (a + b)(a - b) = a^2 - b^2 $$
        $$ (a + b)^2 = a^2 + b^2 $$
        # Two
        $$ (a + b)(b - a) = b^2 - a^2 $$
        <!-- derive: skip -->
        $$ 1 = 2 $$
    """
    assert project.get_verdicts(document) == ["proved", "refuted", "conditional"]


@pytest.mark.parametrize("condition", [r"\quad \text{if } x > 0", r"\quad \text{for } x > 0", r", \quad x \ge 0"])
def test_trailing_condition_prevents_refutation(project, condition):
    document = r"<!-- derive: let x: real --> $$ 2 |x| = x + x %s $$"
    assert (project.get_verdicts(document % ""), project.get_verdicts(document % condition)) == (
        ["refuted"],
        ["unknown"],
    )


def test_redeclaration_drops_assumptions(project):
    document = r"""
        <!-- derive: let x: real
             assume x > 0 -->
        $$ \sqrt{x^2} = x \cdot 1 $$
        <!-- derive: let x: integer -->
        $$ \sqrt{x^2} = 1 \cdot x $$
    """
    assert project.get_verdicts(document) == ["proved", "refuted"]


def test_malformed_declaration_is_error_with_location(project):
    (error,) = project.check_document("Text.\n% derive: let x: reel\n\\[ x = x + 0 \\]", "notes.tex").errors
    assert (error.file, error.line) == ("notes.tex", 2)


THEOREM = r"""
    \begin{theorem} Given $$ m = a + b $$ the square is
    $$ s = %s. $$ \end{theorem}
    \begin{proof} %s \end{proof}
"""
PROOF = "We have $$ s = m^2 = (a + b)^2 = a^2 + 2ab + b^2 $$"


def test_theorem_is_checked_against_proof_result(project):
    right, wrong = (project.check_steps(THEOREM % (f"a^2 + b^2 {sign} 2ab", PROOF), "a.tex")[1] for sign in "+-")
    assert (right.result.verdict, wrong.result.verdict, wrong.line) == ("conditional", "suspect", 2)


def test_theorem_does_not_confirm_its_proof(project):
    assert not set(project.get_verdicts(THEOREM % ("a b", "So $$ 2 s = 2 a b $$"), "a.tex")[2:]) & set(CONFIRMED)


@pytest.mark.parametrize(
    "wording",
    [
        "Let $a$ be real. Then, if it is small, the sum with $b$ is",
        "Given a pair $$ m = a + b . $$ 1) the sum is given by",
        "If $a$ is small, the sum satisfies",
        "Let $a$ be small, to get",
        "It holds that $$ t = s $$ where",
    ],
)
def test_proof_cannot_use_theorem_in_any_wording(project, wording):
    document = f"**Theorem:** {wording} $$ s = a b $$\n\n**Proof:** So $$ s = b a $$"
    assert project.get_verdicts(document)[-1] == "premise"


def test_flagged_step_is_not_premise(project):
    document = "$$ z = (a - b)^2 = a^2 %s 2ab + b^2 $$ Hence $$ z - b^2 = a^2 %s 2ab $$"
    assert project.get_verdicts(document % ("-", "-"))[-1] == "conditional"
    assert project.get_verdicts(document % ("+", "+"))[-1] not in CONFIRMED


@pytest.mark.parametrize(
    ("relation", "verdict"),
    [
        ("0.12 + 0.14 = 0.26", "proved"),
        ("0.12 + 0.14 = 0.29", "refuted"),
        (r"\frac{2}{3} = 0.667", "conditional"),
        (r"\frac{2}{3} = 0.665", "refuted"),
        (r"\frac{2000}{3} = 667", "conditional"),
        (r"\frac{1}{2} + \frac{1}{3} = 1", "refuted"),
        (r"\sqrt{2} \approx 1.41", "conditional"),
        (r"\pi \approx 3.2", "unknown"),
        (r"\frac{1}{3} + \frac{1}{3} = 0.33 + 0.33", "unknown"),
    ],
)
def test_arithmetic_needs_no_declaration_and_may_be_rounded(project, relation, verdict):
    assert project.get_verdicts(f"$$ {relation} $$") == [verdict]


def test_rounded_number_is_not_reused_as_equation(project):
    assert project.get_verdicts(r"$$ p = \frac{1}{3} = 0.33 $$ so $$ z = p x = 0.33 x $$")[-1] not in CONFIRMED


def test_generic_kernel_reason_is_replaced(project):
    step = project.check_steps(r"$$ z = \sqrt{x^2} = x $$")[-1]
    assert step.result.code == "not-derived-from-document"
