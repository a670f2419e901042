"""One record for each named distribution. What a record omits is unknown. The kernel trusts these formulas."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from derive.terms.tree import ONE, PI, ZERO, Call, Kind, Mul, Symbol, Term

# ARGUMENT is the x of a density or a support, and the t of a generating function.
ARGUMENT, _TRIALS = Symbol("x"), Symbol("n", Kind.COUNT)
_MEAN, _VARIANCE, _PROBABILITY, _RATE, _LOW, _HIGH = map(Symbol, ("m", "v", "p", "r", "a", "b"))


class BoundedSymbol(NamedTuple):
    """A symbol between `low` and `high`, each None if infinite. It may equal them only if `is_closed`."""

    symbol: Symbol
    low: Term | None = None
    high: Term | None = None
    is_closed: bool = False


@dataclass(frozen=True, eq=False)
class Distribution:
    """A family of distributions. Its formulas are terms in ARGUMENT and the symbols of `parameters`."""

    name: str  # as stored in `Distributed`, and as printed
    spellings: str  # in lower-case LaTeX, separated by spaces
    parameters: tuple[BoundedSymbol, ...]
    sympy_name: str | None = None
    # The family whose record gives all further properties, and the values of its leading parameters.
    special_case_of: tuple[Distribution, tuple[Term, ...]] | None = None
    support: BoundedSymbol = BoundedSymbol(ARGUMENT)
    is_discrete: bool = False  # whether all values are non-negative integers
    density: Term | None = None  # on `support`; the probability mass if `is_discrete`
    centre: Term = ZERO  # the density is integrated over x - centre
    has_all_moments: bool = False
    factorial_moment: Callable[[int], Term] | None = None  # j -> E[X (X - 1) ... (X - j + 1) e^(tX)], for all real t
    positive_terms: tuple[Term, ...] = ()  # the subterms of `factorial_moment` that are positive for all real t

    @property
    def has_finite_support(self) -> bool:
        return self.is_discrete and self.support.high is not None


_TILTED_PROBABILITY, _TILTED_RATE = (symbol * Call("exp", (ARGUMENT,)) for symbol in (_PROBABILITY, _RATE))

NORMAL = Distribution(
    name="N",
    spellings=r"n \mathcal{n} \mathbf{n} normal gaussian mvn",
    parameters=(BoundedSymbol(_MEAN), BoundedSymbol(_VARIANCE, ZERO)),
    sympy_name="Normal",
    density=(2 * PI * _VARIANCE) ** (-ONE / 2) * Call("exp", (-((ARGUMENT - _MEAN) ** 2) / (2 * _VARIANCE),)),
    centre=_MEAN,
    has_all_moments=True,
)
BINOMIAL = Distribution(
    name="Binomial",
    spellings=r"binomial binom bin b \mathcal{b}",
    parameters=(BoundedSymbol(_TRIALS, ZERO, is_closed=True), BoundedSymbol(_PROBABILITY, ZERO, ONE, is_closed=True)),
    sympy_name="Binomial",
    support=BoundedSymbol(ARGUMENT, ZERO, _TRIALS, is_closed=True),
    is_discrete=True,
    # Factorials, since the kernel has the binomial coefficient only for an n that it can prove to be an integer.
    density=Call("factorial", (_TRIALS,))
    / Call("factorial", (ARGUMENT,))
    / Call("factorial", (_TRIALS - ARGUMENT,))
    * _PROBABILITY**ARGUMENT
    * (1 - _PROBABILITY) ** (_TRIALS - ARGUMENT),
    has_all_moments=True,
    factorial_moment=lambda j: Mul(
        (
            *[_TRIALS - i for i in range(j)],
            _TILTED_PROBABILITY**j,
            (_TILTED_PROBABILITY + 1 - _PROBABILITY) ** (_TRIALS - j),
        )
    ),
    positive_terms=(_TILTED_PROBABILITY + 1 - _PROBABILITY,),  # a weighted mean of 1 and e^t
)
BERNOULLI = Distribution(
    name="Bernoulli",
    spellings="bernoulli bern ber",
    parameters=BINOMIAL.parameters[1:],
    sympy_name="Bernoulli",
    special_case_of=(BINOMIAL, (ONE,)),
)
POISSON = Distribution(
    name="Poisson",
    spellings="poisson poiss pois poi po",
    parameters=(BoundedSymbol(_RATE, ZERO),),
    sympy_name="Poisson",
    support=BoundedSymbol(ARGUMENT, ZERO, is_closed=True),
    is_discrete=True,
    density=_RATE**ARGUMENT * Call("exp", (-_RATE,)) / Call("factorial", (ARGUMENT,)),
    has_all_moments=True,
    factorial_moment=lambda j: Call("exp", (_TILTED_RATE - _RATE,)) * _TILTED_RATE**j,
)
UNIFORM = Distribution(
    name="Uniform",
    spellings=r"uniform unif u \mathcal{u}",
    parameters=(BoundedSymbol(_LOW), BoundedSymbol(_HIGH, _LOW)),
    sympy_name="Uniform",
    support=BoundedSymbol(ARGUMENT, _LOW, _HIGH),
    density=1 / (_HIGH - _LOW),
    has_all_moments=True,
)
EXPONENTIAL = Distribution(
    name="Exponential",
    spellings="exponential expo exp",
    parameters=(BoundedSymbol(_RATE, ZERO),),
    sympy_name="Exponential",
    support=BoundedSymbol(ARGUMENT, ZERO),
    density=_RATE * Call("exp", (-_RATE * ARGUMENT,)),
    has_all_moments=True,
)
DISTRIBUTIONS = {record.name: record for record in (NORMAL, BERNOULLI, BINOMIAL, POISSON, UNIFORM, EXPONENTIAL)}


def resolve_distribution(name: str, parameters: tuple[Term, ...]) -> tuple[Distribution, tuple[Term, ...]]:
    """Return the record and parameters of the general family: Bernoulli(p) is Binomial(1, p)."""
    record, leading_parameters = DISTRIBUTIONS[name].special_case_of or (DISTRIBUTIONS[name], ())
    return record, (*leading_parameters, *parameters)
