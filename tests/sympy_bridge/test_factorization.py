"""SymPy proposes the factors of a denominator, and the kernel verifies them."""

import sympy

import derive

z = sympy.Symbol("z")


def test_verified_factors_exclude_complex_poles():
    claim = sympy.Eq((z**3 + 5 * z) / (z**2 + 5), z)
    assert derive.check(claim, given=[sympy.Ne(z**4 - 25, 0)]).verdict == "proved"
    assert derive.check(claim, given=[sympy.Ne(z**4 - 16, 0)]).verdict == "conditional"


def test_an_incorrect_factorization_is_rejected(monkeypatch):
    monkeypatch.setattr(sympy, "factor", lambda expression: sympy.exp(z))
    result = derive.check(sympy.Eq((z**3 + 7 * z) / (z**2 + 7), z))
    assert result.needs == (r"assume z^2 + 7 \ne 0",)
