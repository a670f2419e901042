"""A call is unaffected by other threads and by earlier calls, and leaves a bounded amount of memory behind."""

import gc
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from threading import Barrier

import pytest
from flint import ctx, fmpq
from step_files import read

import derive
from derive.kernel.core import atoms, digests, polynomial
from derive.kernel.core.budget import get_budget
from derive.kernel.core.polynomial import of_atom
from derive.models import failures, find_model, holds
from derive.models.building import sample, styles
from derive.models.data import Data
from derive.models.evaluation import scope
from derive.terms import tree as t

THREAD_COUNT = 4


@pytest.fixture(autouse=True)
def _switch_threads_often():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def run_in_threads(function, arguments):
    with ThreadPoolExecutor(THREAD_COUNT) as pool:
        return list(pool.map(function, arguments))


def make_cases(k):
    """Return (claim, declarations, expected verdict) triples that differ for each `k`."""
    return [
        (rf"u^2 + {k * k} v^2 \ge {2 * k} u v", ["let u, v: real"], "proved"),
        (rf"u^2 + {k * k} v^2 \ge {2 * k + 1} u v", ["let u, v: real"], "refuted"),
        (rf"{k} P(W \ge {k}) \le E[W]", ["let W: random", r"assume W \ge 0"], "proved"),
        (rf"E[W^2] = E[W]^2 + {k}", ["let W: random"], "refuted"),
        (rf"\log {k + 1} > \log {k}", [], "proved"),
        (rf"\log {k + 1} > \sqrt{{{k + 1}}}", [], "refuted"),
    ]


def check_case(case):
    result = derive.check(*case[:2])
    return result.verdict, result.counterexample, result.values, str(result.difference)


def test_threads_match_serial_results():
    cases = [case for k in range(11, 17) for case in make_cases(k)]
    precision = ctx.prec
    actual = run_in_threads(check_case, cases * 2)
    assert actual == list(map(check_case, cases)) * 2
    assert [result[0] for result in actual] == [case[2] for case in cases] * 2
    assert ctx.prec == precision


def test_threads_have_separate_budgets():
    barrier = Barrier(THREAD_COUNT, timeout=60)

    def consume_budgets(amount):
        before = get_budget().remaining
        with failures.allowance(100):
            barrier.wait()
            polynomial.spend(amount)
            failures.spend(amount)
            barrier.wait()
            return before - get_budget().remaining, 100 - failures.work_left()

    assert run_in_threads(consume_budgets, range(THREAD_COUNT)) == [(k, k) for k in range(THREAD_COUNT)]


@pytest.mark.parametrize(("module", "k"), [(polynomial, 21), (scope, 22)])
def test_interrupt_does_not_affect_later_calls(module, k, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    case = (f"(u + v + {k})^2 = (u + v) (u - v)", ["let u, v: real"])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, "spend", interrupt)
        patch.setattr(failures.allowance, "__exit__", lambda *_: None)  # as if the cleanup were interrupted too
        check_case(case)
    assert failures.work_left() == float("inf")
    assert check_case(case)[0] == "refuted"


def test_decisions_and_data_ignore_the_callers_budget():
    with failures.allowance(0):
        assert derive.check(r"u^2 + 731 \ge u", ["let u: real", "assume u > 731"]).verdict == "proved"
        assert Data({t.Symbol("u"): 3}).fraction(t.Symbol("u") + 1) == 4


def test_cached_choices_are_bounded(monkeypatch):
    monkeypatch.setattr(sample, "_MAX_CACHED_DOMAINS", 4)
    style = styles.Style()

    def draw_above(bound):
        domain = sample.REALS.above(fmpq(bound), strict=True)
        return sample.Sample(None, None, style, 0).draw(t.Symbol("u"), domain, ()) > bound

    assert all(run_in_threads(draw_above, range(50)))
    assert len(style.choices) <= 4 + THREAD_COUNT


def test_evaluation_does_not_modify_cached_model():
    claim, context = read("u + w = w + u", ["let u, w: real", "assume u > 3"])
    model = find_model(context)
    expected = dict(model.cells)
    assert holds(claim, model)
    assert find_model(context).cells == expected != model.cells


def test_threads_intern_one_node_and_one_head():
    def create_heads(_):
        for k in range(300):
            t.Symbol(f"w_{k}")  # dropped at once, so that removals race with insertions
        return [atoms.head_of.__wrapped__("entry", t.Symbol(f"w_{k}")) for k in range(300)]

    assert len({tuple(map(id, heads)) for heads in run_in_threads(create_heads, range(THREAD_COUNT))}) == 1


def test_unused_heads_are_freed():
    slot = weakref.ref(atoms.head_of.__wrapped__("entry", t.Symbol("unused")).slots[0])
    gc.collect()
    assert slot() is None


def test_colliding_heads_stay_distinct(monkeypatch):
    monkeypatch.setattr(atoms, "digest_head", lambda *_: 7)
    get_head = atoms.head_of.__wrapped__
    first, second = get_head("first", None), get_head("second", None)
    assert first != second
    del first
    gc.collect()
    assert get_head("second", None) is second


def test_similar_polynomials_have_distinct_digests():
    u, v, w = (of_atom((atoms.head_of("entry", t.Symbol(name)), ())) for name in "uvw")
    polynomials = [u * a + v * b + w * c for a, b, c in product(range(-3, 4), repeat=3)]
    assert len(set(map(digests.digest_poly, polynomials))) == len(polynomials)


def test_digest_ignores_class_names():
    family = t.Symbol("x", ranges=(t.Range(t.Symbol("i"), t.ONE, t.Symbol("n") - 1),))
    expected = digests._serialize(family)
    for node_class in (t.Symbol, t.Range, t.Add, t.Kind):
        name, node_class.__name__ = node_class.__name__, "Renamed"
        try:
            assert digests._serialize(family) == expected
        finally:
            node_class.__name__ = name


@pytest.mark.parametrize(("name", "bound"), list(product("UXZ", "bc")))
def test_case_analysis_ignores_atom_order(name, bound):
    given = [f"let {name}: random", f"let {bound}: positive"]
    claim = rf"P(|{name} - 1| \ge {bound}) = P(({name} - 1)^2 SIGN {bound}^2)"
    assert derive.check(claim.replace("SIGN", r"\ge"), given).verdict == "proved"
    assert derive.check(claim.replace("SIGN", "<"), given).verdict == "refuted"
