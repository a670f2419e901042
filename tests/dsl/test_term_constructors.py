"""Python builds the terms that were written, and rejects input that it would otherwise misinterpret."""

from decimal import Decimal
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive import DeriveError, E, Eq, Le, Sum, Theorem, bracket, count, integer, minimises, number, random, real
from derive.terms import tree as t

x, y = real("x, y")
n, i = count("n"), integer("i")


def test_every_export_exists():
    assert all(getattr(derive, name) is not None for name in derive.__all__)


@pytest.mark.parametrize(
    ("value", "term"),
    [
        (0.15, t.Number(Fraction(3, 20), 2)),
        (-2.5, t.Neg(t.Number(Fraction(5, 2), 1))),
        (1e-7, t.Number(Fraction(1, 10**7), 7)),
        (1e22, t.Number(10**22)),
        (Decimal("0.10"), t.Number(Fraction(1, 10), 2)),
        ("0.12345678901234567", t.Number(Fraction(12345678901234567, 10**17), 17)),
        (Fraction(-1, 3), t.Neg(t.Div(t.ONE, t.Number(3)))),
        (sympy.Rational(1, 3), t.Div(t.ONE, t.Number(3))),
        ([1, 2], t.Blocks(((t.ONE,), (t.TWO,)))),
    ],
)
def test_numbers_convert_exactly(value, term):
    assert number(value) == term


@settings(derandomize=True, max_examples=100, database=None)
@given(st.integers(0, 10**12 - 1), st.integers(0, 20))
def test_decimal_literal_preserves_digits(digits, decimal_places):
    assert number(float(f"{digits}e-{decimal_places}")).value == Fraction(digits, 10**decimal_places)


@pytest.mark.parametrize(
    ("value", "hint"),
    [
        (1 / 3, r"number\(1\) / 3"),
        (0.1 + 0.2, r"number\(3\) / 10"),
        (2**0.5, "sqrt"),
        (float("inf"), "infinity"),
        (float("nan"), "not a real number"),
        (True, r"Eq\(a, b\)"),
        ("y", "declare"),
        (None, "NoneType"),
    ],
)
def test_inexact_number_error_suggests_fix(value, hint):
    with pytest.raises(DeriveError, match=hint):
        x * value


def test_number_and_bracket_prevent_python_rewriting():
    assert str(Le(0, x)) == str(number(0) <= x) == r"0 \le x"
    assert str(number(1) * 0.15 + number(2) * 0.4) == r"1 \cdot 0.15 + 2 \cdot 0.4"
    assert str(bracket(x + y) + x) == "(x + y) + x"
    assert str(y - E(y) + E(y) - x) == "y - E[y] + E[y] - x"


def test_double_equals_as_claim_names_eq():
    with pytest.raises(DeriveError, match="Eq"):
        Theorem("Oops", x == y)


def test_chained_comparison_is_rejected():
    with pytest.raises(DeriveError, match="two relations"):
        Theorem("Oops", Eq(x, x), assuming=0 < x < 1)


@pytest.mark.parametrize(
    ("source", "names"),
    [("a b", ["a", "b"]), ("beta_0, a_{i,j}", [r"\beta_0", "a_{i,j}"]), (r"\hat y, etam", [r"\hat y", "etam"])],
)
def test_names_convert_to_latex(source, names):
    assert [symbol.name for symbol in real(source)] == names


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: real("\beta"), "raw string"),
        (lambda: real("\theta"), "raw string"),
        (lambda: real("a,"), "empty"),
        (lambda: Sum(x, (x, 1, n)), "must be an integer"),
        (lambda: Sum(x, (i, n)), r"\(i, 1, n\)"),
        (lambda: Sum(x), "needs a range"),
        (lambda: minimises(x, x**2, over=x), "use a different symbol"),
        (lambda: minimises(0, x**2, over=(x, y)), "1 components, but over has 2"),
        (lambda: minimises(0, x**2, over=2 * x), "not a declared symbol"),
        (lambda: Theorem("Oops", E(random("X"))), "expected a statement"),
    ],
)
def test_invalid_input_raises_derive_error(build, message):
    with pytest.raises(DeriveError, match=message):
        build()
