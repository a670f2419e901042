"""A claim on Python terms is `unknown` if two different symbols would be printed with the same name."""

import pytest

from derive import Eq, all_of, check, positive, real
from derive.api import check_steps

x, y = real("x, y")
positive_x = positive("x")


@pytest.mark.parametrize(("claim", "given"), [(Eq(x, positive_x), ()), (x > 0, [Eq(x, positive_x)])])
def test_name_collision_is_unknown(claim, given):
    result = check(claim, given)
    assert (result.verdict, result.code) == ("unknown", "name-collision")


def test_name_collision_applies_to_every_link():
    assert [result.verdict for result in check_steps(all_of(x**2 >= 0, positive_x > 0))] == ["unknown", "unknown"]


def test_distinct_names_are_decided():
    assert check(y > 0, [Eq(y, positive_x)]).verdict == "proved"
    assert check(Eq(y, positive_x)).verdict == "refuted"
