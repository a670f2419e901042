"""Structurally equal trees are one object, however they were constructed."""

import copy
import gc
import pickle
import weakref
from dataclasses import replace
from fractions import Fraction

import pytest

import derive
from derive.terms import tree as t

a, b = derive.real("a, b")


def test_all_constructors_return_interned_node():
    term = derive.E(a * b + 1)
    assert t.Expectation(given=(), body=t.Add((t.Mul((a, b)), t.ONE))) is term
    assert pickle.loads(pickle.dumps(term)) is term
    assert copy.deepcopy(term) is term
    assert replace(a, name="b") is b


def test_different_node_types_are_distinct():
    over = t.Range(derive.integer("i"), t.ONE, t.TWO)
    assert t.Sum(a, over) != t.Product(a, over)
    assert derive.real("a") != derive.positive("a")
    assert a + b != b + a


def test_integer_value_is_normalized_to_int():
    first = t.Number(Fraction(987654321))
    assert first is t.Number(987654321)
    assert type(first.value) is int


@pytest.mark.parametrize("length", [2, 15, 16, 17, 32, 33, 100])
def test_incremental_sum_equals_direct_sum(length):
    terms = tuple(k * a for k in range(length))
    total = sum(terms)
    assert total is t.Add(terms)
    assert total.terms == total.get_children() == terms
    assert total.map_children(lambda part: part) is total
    assert total is not t.Add((t.Add(terms[:-1]), terms[-1]))
    assert (total + b).terms == (*terms, b)


def test_unreferenced_tree_is_freed():
    long, deep = sum(a * k for k in range(50_000)), b
    for _ in range(50_000):
        deep = -deep
    references = [weakref.ref(item) for item in (long, long.terms[40_000], deep, deep.body.body)]
    del long, deep
    gc.collect()
    assert [item() for item in references] == [None] * 4
