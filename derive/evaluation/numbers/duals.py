"""Dual numbers for forward-mode automatic differentiation. Nesting them gives derivatives of any order."""

from __future__ import annotations

from collections.abc import Callable

from derive.evaluation.errors import consume_budget
from derive.evaluation.numbers.forms import ZERO, Scalar, Subtractable


class Dual(Subtractable):
    """`value + derivative * h` for the infinitesimal h of `rank`. Both components contain only lower ranks."""

    __slots__ = ("rank", "derivative", "value")

    def __init__(self, rank: int, value: Scalar, derivative: Scalar) -> None:
        self.rank, self.value, self.derivative = rank, value, derivative

    def __add__(self, other: Scalar) -> Scalar:
        if type(other) is not Dual or other.rank < self.rank:
            return Dual(self.rank, self.value + other, self.derivative)
        if other.rank > self.rank:
            return other + self
        return Dual(self.rank, self.value + other.value, self.derivative + other.derivative)

    def __mul__(self, other: Scalar) -> Scalar:
        consume_budget(1)
        if type(other) is not Dual or other.rank < self.rank:
            return Dual(self.rank, self.value * other, self.derivative * other)
        if other.rank > self.rank:
            return other * self
        return Dual(self.rank, self.value * other.value, self.value * other.derivative + self.derivative * other.value)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Scalar:
        return Dual(self.rank, -self.value, -self.derivative)


def get_standard_part(x: Scalar) -> Scalar:
    """Return `x` without its infinitesimal parts."""
    while type(x) is Dual:
        x = x.value
    return x


def get_derivative(x: Scalar, rank: int) -> Scalar:
    """Return the coefficient in `x` of the infinitesimal of `rank`, which must be the highest rank."""
    return x.derivative if type(x) is Dual and x.rank == rank else ZERO


def list_components(x: Scalar) -> list[Scalar]:
    return [*list_components(x.value), *list_components(x.derivative)] if type(x) is Dual else [x]


def map_components(operator: Callable[[Scalar], Scalar], x: Scalar) -> Scalar:
    """Apply the linear `operator`, which must commute with differentiation, to each component of `x`."""
    return (
        Dual(x.rank, map_components(operator, x.value), map_components(operator, x.derivative))
        if type(x) is Dual
        else operator(x)
    )
