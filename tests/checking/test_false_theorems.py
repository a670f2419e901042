"""False theorems that are one citation or one inference away from a true one."""

import pytest

from derive import (
    DeriveError,
    E,
    Eq,
    Theorem,
    bernoulli,
    check,
    convergent,
    count,
    define,
    diff,
    exists,
    exp,
    forall,
    function,
    grad,
    implies,
    indicator,
    integer,
    matrix,
    normal,
    number,
    random,
    real,
    trace,
    var,
    vector,
)
from derive.checking.theorem_checker import ItemChecker
from derive.terms.substitution import substitute

a, c, p, t, x, y, mu = real("a, c, p, t, x, y, mu")
X, Y = random("X, Y")
(n, m), (i, j, k) = count("n, m"), integer("i, j, k")
A, (u, v), g = matrix("A", n, n), vector("u, v", n), function("g")
NONINTEGRABLE = exp(X**2)  # it has no mean if X is standard normal


def build_theorem(statement, assuming=(), by=(), line=None, take=None):
    result = Theorem("Claim", statement, assuming=assuming)
    if take:
        result.take(take)
    result.hence(statement if line is None else line, by=by)
    return result


def build_lemma(*arguments, **options):
    result = build_theorem(*arguments, **options)
    assert ItemChecker().check_item(result).verdict == "proved"
    return result


# An indicator makes a claim true in the small model in which each proved step is also evaluated.
def substitute_zero_for_scalar():
    return build_theorem(n <= 5, by=build_lemma(Eq(trace((A * a) ** 0), n)).at({a: 0}))


def substitute_zero_for_parameter():
    f = define("f", trace((A * a) ** 0), of=a)
    return build_theorem(Eq(indicator(n > 5) * f(0), indicator(n > 5)))


def merge_vectors_by_size():
    w, large = vector("v", m), indicator(m > 5)
    return build_theorem(Eq(large * grad(w.T * w, w), large * w), by=build_lemma(Eq(grad(u.T * v, v), u)).at({u: w}))


def substitute_moment_for_function():
    coin = [bernoulli(X, p)]
    mean = build_lemma(Eq(E(g(X)), p * g(1) + (1 - p) * g(0)), coin)
    return build_theorem(Eq(var(X) * indicator(p > 0.9), 0), coin, mean.at({g: define("h", var(t), of=t)}))


def use_parameterized_distribution():
    return build_theorem(var(NONINTEGRABLE) >= 0, [normal(X, mu, 1)], build_lemma(var(Y) >= 0).at({Y: NONINTEGRABLE}))


def use_distribution_in_premise():
    return build_theorem(implies(normal(X, 0, 1), E(NONINTEGRABLE) >= 0), line=E(NONINTEGRABLE) >= 0)


def use_distribution_in_line_premise():
    return build_theorem(
        implies(normal(X, 0, 1), E(NONINTEGRABLE**2) >= 0), by=build_lemma(E(Y**2) >= 0).at({Y: NONINTEGRABLE})
    )


def cite_assumed_convergence():
    return build_theorem(
        convergent(E(NONINTEGRABLE)), [normal(X, 0, 1)], build_lemma(convergent(E(Y))).at({Y: NONINTEGRABLE})
    )


def substitute_mean_for_constant():
    itself = build_lemma(exists(c, Eq(c, a)), line=Eq(a, a), take={c: a})
    return build_theorem(exists(c, Eq(c, E(Y))), [normal(X, 0, 1), normal(Y, NONINTEGRABLE, 1)], itself.at({a: E(Y)}))


def cite_derivative_of_dependent_symbol():
    return build_theorem(Eq(diff(y, x), 0), [Eq(y, 2 * x)], build_lemma(Eq(diff(y, x), 0)))


def add_dependency_in_premise():
    return build_theorem(implies(Eq(y, 2 * x), Eq(diff(y, x), 0)), line=Eq(diff(y, x), 0))


@pytest.mark.parametrize(
    "build_false_theorem",
    [
        substitute_zero_for_scalar,
        substitute_zero_for_parameter,
        merge_vectors_by_size,
        substitute_moment_for_function,
        use_parameterized_distribution,
        use_distribution_in_premise,
        use_distribution_in_line_premise,
        cite_assumed_convergence,
        substitute_mean_for_constant,
        cite_derivative_of_dependent_symbol,
        add_dependency_in_premise,
    ],
)
def test_false_theorem_is_not_proved(build_false_theorem):
    assert ItemChecker().check_item(build_false_theorem()).verdict in ("unknown", "refuted")


def test_substituting_size_does_not_capture_free_symbol():
    w = vector("v", 1)
    assert w in substitute(exists(w, w > v[1]), {n: number(1)}).free_symbols()


def test_existing_mean_is_citable_under_named_distribution():
    tame = build_theorem(var(X**2) >= 0, [normal(X, mu, 1)], build_lemma(var(Y) >= 0).at({Y: X**2}))
    assert ItemChecker().check_item(tame).verdict == "proved"


def test_ranges_that_reuse_index_are_rejected():
    with pytest.raises(DeriveError, match="two ranges"):
        Theorem("Claim", x >= x).chain(k, over=[(k, 1, n), (k, 1, n)])
    with pytest.raises(DeriveError, match="two ranges"):
        forall(forall(k >= 1, (k, 1, n)), (k, 1, n))
    with pytest.raises(DeriveError, match="only to the indices before it"):
        forall(j <= k, (i, 1, 1), (j, 1, j))
    assert check(forall(j <= i, (i, 1, n), (j, 1, i))).verdict == "proved"
