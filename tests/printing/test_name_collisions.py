"""Different symbols never print alike."""

import pytest

from derive import (
    DeriveError,
    E,
    Eq,
    Erratum,
    Example,
    Gamma,
    Integral,
    Sum,
    Theorem,
    count,
    define,
    diff,
    e,
    every,
    exists,
    function,
    given,
    identity,
    integer,
    log,
    matrix,
    maximises,
    pi,
    positive,
    prime,
    random,
    real,
    vector,
)
from derive.checking.report import CheckedModule
from derive.checking.theorem_checker import ItemChecker
from derive.dsl.module import ProofModule
from derive.printing import NotationStyle
from derive.printing.collisions import find_name_collision
from derive.terms.tree import Apply, Definition
from derive.typesetting.composer import compose_document

m, (j, k) = count("m"), integer("j, k")
s, u, W = real("s"), real("u"), random("W")
c, v, M = real("c", over=(k, 1, m)), vector("v", m), matrix("M", m, m)
g = function("g")


@pytest.mark.parametrize(
    ("first", "equivalent", "distinct"),
    [
        ("u_2", "u_{2}", "u_{22}"),
        ("u_2", "u2", "u^{(2)}"),
        ("u_12", "{u}_{ 12 }", "u_{1,2}"),
        ("u_a^b", "u^b_a", "u_b^a"),
        ("u'", r"u^{\prime}", "u''"),
        (r"\hat u_2", r"\widehat{u_2}", r"\tilde{u}_2"),
        ("lambda", "λ", "Λ"),
        (r"\theta", r"\mathrm{\theta}", r"\boldsymbol{\theta}"),
        ("RSS", r"\text{RSS}", "ESS"),
        (r"\mathbf{u}", r"{\bf u}", r"\mathit{u}"),
    ],
)
def test_equivalent_spellings_collide(first, equivalent, distinct):
    assert find_name_collision(real(first) > 0, real(equivalent) > 1)
    assert find_name_collision(real(first) > 0, real(distinct) > 1) is None


@pytest.mark.parametrize(
    ("colliding", "distinct"),
    [
        (Integral(positive("s"), (s, 0, 1)), Integral(s, (s, 0, 1)) + positive("s")),
        (every(s, exists(positive("s"), s > 0)), every(s, exists(positive("u"), s > 0))),
        (maximises(0, -positive("s"), over=s), maximises(0, -(s**2), over=s)),
        (Integral(define("s", 2), (s, 0, 1)), Integral(define("u", 2), (s, 0, 1))),
        (define("h", positive("s"), of=s)(1), define("h", s, of=s)(positive("s"))),
        (Sum(real("b_k"), (k, 1, m)), Sum(define("b_k", c[k]), (k, 1, m))),
        (Sum(real("b^{(k)}"), (k, 1, m)), Sum(real("b_{kmax}") + real("b_{j}"), (k, 1, m))),
        (c[k] + real("c_2"), c[k] + real("c_0") + real("c_{m+1}") + real("c") + real("c_{new}")),
        (c[k] + define("c_2", c[1]), c[2] + define("c_2", c[2])),
        (c[m + 1] + real("c_{m+1}"), c[m] + real("c_{m+1}")),
        (real("b^{(#1)}", over=(k, 1, m))[k] + real("b^{(3)}"), real("b^{(#1)}", over=(k, 1, m))[k] + real("b_3")),
        (v * real("v_1"), v * real("v_0") + vector("v_1", m)),
        (v * real("v", over=(k, 1, m))[k], M * vector("M", m, over=(k, 1, m))[k]),
        (define("b", [real("b_2"), real("b_1")]), define("b", [real("b_1"), real("b_2")])[2]),
        (Sum(real("b_{jkl}"), (k, 1, m)), Sum(real("b_{key}"), (k, 1, m))),
        (M * real("M_{12}"), M + matrix("M_1", m, m)),
        (s + real("s^2"), u + real("s^2")),
        (M + matrix("M^{-1}", m, m), M.inv() + define("M^{-1}", M.inv())),
        (prime(g(s)) + function("g'")(s), g(s) + function("h'")(s)),
        (real("e") + e, real("e", over=(k, 1, m))[k] + e),
        (real("pi") + pi, real("pi") + e),
        (matrix("I", m, m) + identity(), matrix("I", m, m) + M),
        (matrix("I_m", m, m) + identity(m), matrix("I_0", m, m) + identity(m)),
        (function("log")(s) + log(u), function("h")(s) + log(u)),
        (function("Gamma")(s) + Gamma(u), function("Gamma")(s)),
        (real("E[W]") + E(W), define("E[W]", E(W)) + E(W)),
        (diff(real("h(s)"), s), diff(real(r"\Delta s"), s)),
    ],
)
def test_name_collides_with_identically_printed_term(colliding, distinct):
    assert find_name_collision(colliding)
    assert find_name_collision(distinct) is None


@pytest.mark.parametrize("name", ["s+u", "-s", "7", "3s", r"\frac{s}{u}", r"\log s", "|s|", r"\infty", "{}", "s)"])
def test_formula_as_name_is_rejected(name):
    assert "formula" in find_name_collision(real(name) > 0)


def test_generated_function_names_do_not_collide():
    first, second = (Apply(Definition(r"(s \mapsto s + u)", s + summand, (s,)), (u,)) for summand in (u, u + 0))
    assert find_name_collision(Eq(first, second)) is None


@pytest.mark.parametrize(("name", "passes"), [("u_{1}", False), ("u_2", True)])
def test_every_item_type_is_checked_for_collisions(name, passes):
    first, second = real("u_1"), real(name)
    theorem = Theorem("Independent variables", Eq(diff(first, second), 0))
    theorem.hence(theorem.statement)
    erratum = Erratum("Equal", Eq(first, second))
    example = Example("Difference", given({first: 3, second: 1})).value(first - second, 2)
    assert [ItemChecker().check_item(item).is_passing for item in (theorem, erratum, example)] == [passes] * 3


@pytest.mark.parametrize("style", [NotationStyle(symbols={"u": "s"}), NotationStyle(symbols={"u": "s^2"})])
def test_style_merging_two_names_is_rejected(style, tmp_path):
    theorem = Theorem("Independent variables", Eq(diff(u, s), 0))
    theorem.hence(theorem.statement)
    checked = CheckedModule(ProofModule(tmp_path / "notes.py", [theorem]), {theorem: ItemChecker().check_item(theorem)})
    assert compose_document(checked, NotationStyle(symbols={"u": "w"})).blocks
    with pytest.raises(DeriveError, match="rename"):
        compose_document(checked, style)
