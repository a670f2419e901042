"""Sampling profiles in search order: generic ones first, then edge cases."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import blake2b
from itertools import count
from typing import Literal, TypeVar

from flint import fmpq

T = TypeVar("T")
Pool = tuple[fmpq, ...]


def parse_pool(numbers: str) -> Pool:
    return tuple([fmpq(token) for token in numbers.split()])


SMALL = parse_pool("1 2 3 -1 -2 4 -3")
POSITIVE = parse_pool("1 2 3 4 5")
VARIED = parse_pool("2 3 5 7 -1 -2 -3 -5 1/2 -1/2 3/2 1/3 -2/3 4 6")
FRACTIONS = parse_pool("1/2 1/3 1/4 1/5 2/5 1/10 1/6")
SIGNED_FRACTIONS = parse_pool("1/2 -1/2 1/3 -1/4 3/4 -2/3 1/10 -1/10")
NEGATIVE = parse_pool("-1 -2 -3 -1/2 -5")
REPEATED_VALUES = parse_pool("0 0 1 1 -1 2")
BINARY = parse_pool("0 1")
SPARSE = parse_pool("0 0 0 0 0 1")
SCALES = parse_pool("1/100 1/10 1 10 100 -1/100 -1/10 -1 -10 -100 1/1000 1000")
POSITIVE_SCALES = parse_pool("1/100 1/10 1/2 1 2 10 100 1/1000 1000")
ZEROS, ONES = parse_pool("0"), parse_pool("1")


@dataclass(frozen=True, eq=False)
class SamplingProfile:
    """The parameters for drawing the initial values of a model, before it is repaired to satisfy the context."""

    pool: Pool = SMALL
    sizes: tuple[int, ...] = (2,)
    tall: bool = False  # more rows than columns, as in a design matrix
    on_boundary: bool = False  # closed bounds are attained, weak inequalities are tight, matrices lose rank
    sparse: bool = False  # only the first member or entry is drawn; the others start at 0
    solve_all: bool = False  # solve every equation numerically, even one that defines a symbol
    degree: int = 3  # of the polynomial that represents a declared function
    coupling: Literal["joint", "independent", "pairwise"] = "joint"  # where no independence is assumed
    dependence: Literal["same", "antithetic", "mixed"] = "same"  # within a colour of named distributions
    outcome_count: int = 2
    skewed: bool = False
    tail: int = 2  # the approximate largest deviation, in standard deviations, of a variable with stated moments
    identically_distributed: bool = False  # the members of a random family have one distribution
    # The candidate values of each domain.
    candidate_cache: dict[object, tuple[object, list[fmpq]]] = field(default_factory=dict, init=False)


def choose_by_hash(options: Sequence[T], *key: object) -> T:
    """Return one of `options`, determined by `key` alone and so independent of earlier draws.

    Changing a string in a key changes the models that are sampled, and may change verdicts.
    """
    return options[int.from_bytes(blake2b(repr(key).encode(), digest_size=4).digest()) % len(options)]


_DEFAULT_PROFILE = SamplingProfile(POSITIVE, coupling="independent", identically_distributed=True)
_WITNESS_PROFILES = (
    _DEFAULT_PROFILE,
    replace(_DEFAULT_PROFILE, pool=FRACTIONS, sizes=(2,), tall=True),
    replace(_DEFAULT_PROFILE, pool=SMALL, sizes=(3,), coupling="joint", dependence="mixed", outcome_count=3),
    replace(_DEFAULT_PROFILE, pool=VARIED, tall=True, outcome_count=3),
    replace(_DEFAULT_PROFILE, sizes=(1,)),
    replace(_DEFAULT_PROFILE, pool=REPEATED_VALUES, solve_all=True, on_boundary=True),
    replace(_DEFAULT_PROFILE, pool=ONES, sizes=(1,), on_boundary=True),
    replace(_DEFAULT_PROFILE, pool=ZEROS, sizes=(1, 2), on_boundary=True),
)
_REFUTATION_PROFILES = (
    SamplingProfile(SMALL, tall=True, dependence="mixed"),
    SamplingProfile(POSITIVE, (2,), coupling="independent", identically_distributed=True, skewed=True),
    SamplingProfile(VARIED, (3,), outcome_count=3, skewed=True),
    SamplingProfile(FRACTIONS, (2, 3), tall=True, dependence="antithetic"),
    SamplingProfile(REPEATED_VALUES, (1, 2), on_boundary=True, outcome_count=4),
    SamplingProfile(SMALL, (1, 2, 3), coupling="pairwise", dependence="antithetic"),
    SamplingProfile(NEGATIVE, (1,), on_boundary=True),
    SamplingProfile(POSITIVE, (3, 4), coupling="independent", identically_distributed=True, degree=5),
    SamplingProfile(ONES, (1, 2), on_boundary=True, skewed=True),
    SamplingProfile(SIGNED_FRACTIONS, (1, 2, 3), outcome_count=3, solve_all=True),
    SamplingProfile(SCALES, (2, 3), skewed=True, outcome_count=3),
    SamplingProfile(BINARY, (2, 3), on_boundary=True, outcome_count=3),
    SamplingProfile(SMALL, (4, 5), coupling="independent", identically_distributed=True),
    SamplingProfile(ZEROS, (1, 2), on_boundary=True),
    SamplingProfile(SMALL, (12,), sparse=True, coupling="independent", identically_distributed=True),
    SamplingProfile(POSITIVE_SCALES, (1, 2), skewed=True, dependence="mixed"),
    SamplingProfile(SMALL, (1, 2), outcome_count=3, tail=3),
    SamplingProfile(VARIED, (1, 2), skewed=True, tail=10),
)
_POOLS = (
    SMALL,
    SMALL,
    POSITIVE,
    VARIED,
    VARIED,
    FRACTIONS,
    SIGNED_FRACTIONS,
    REPEATED_VALUES,
    REPEATED_VALUES,
    BINARY,
    SPARSE,
    SCALES,
)
_FINE_GRID = SamplingProfile(tuple([fmpq(k, 8) for k in range(-20, 21)]), (1, 2, 3), outcome_count=3)
_WIDE_RANGE = SamplingProfile(
    tuple([sign * fmpq(3) ** k for k in range(-6, 13) for sign in (1, -1)]), (1, 2, 3), skewed=True
)
_BOUNDARY_PROFILES = tuple(
    [SamplingProfile((x,), (size,), on_boundary=True) for x in parse_pool("-1 1") for size in (5, 8)]
)
POWER_PROFILES = (SamplingProfile(parse_pool("-1 2 1/2"), (1, 2)),) * 60  # counterexamples to exponent identities
# Side conditions usually fail in these.
MINIMAL_PROFILES = SamplingProfile(ZEROS, (1,)), SamplingProfile(SIGNED_FRACTIONS, (1,), on_boundary=True)
_EXTRA_ATTEMPTS = 30
_MAX_THRESHOLDS = 2
_RANDOM_PROFILE_COUNT = 2_048


def generate_witness_profiles() -> Iterator[SamplingProfile]:
    yield from _WITNESS_PROFILES
    yield from (get_random_profile(seed, ()) for seed in count())


def generate_refutation_profiles(get_literals: Callable[[], Sequence[fmpq]]) -> Iterator[SamplingProfile]:
    """Yield profiles for refuting a claim. `get_literals` returns its literals, at which its truth may change."""
    yield from _REFUTATION_PROFILES
    numbers = get_literals()
    for x in sorted(numbers, reverse=True)[:_MAX_THRESHOLDS]:
        yield from (SamplingProfile(values) for values in ((2 * x + 1,), (-2 * x - 1,), (x, -x), (x, -x), (x, -x)))
    yield from (get_random_profile(seed, numbers) for seed in count())


def generate_inequality_profiles(numbers: Sequence[fmpq]) -> Iterator[SamplingProfile]:
    """Yield profiles with a fine grid and with a wide range of magnitudes, interleaved with random profiles."""
    yield from _BOUNDARY_PROFILES * 3
    for seed in range(1000, 1000 + _EXTRA_ATTEMPTS):
        yield from (_FINE_GRID, _FINE_GRID, _WIDE_RANGE, get_random_profile(seed, numbers))


def get_random_profile(seed: int, numbers: Sequence[fmpq]) -> SamplingProfile:
    profile = _build_random_profile(seed % _RANDOM_PROFILE_COUNT)
    if not numbers or seed % 3:
        return profile
    near = [y * sign for x in numbers for y in (x, x + 1, 2 * x + 1, 1 / (x + 1)) for sign in (1, 1, -1)]
    return replace(profile, pool=tuple(near))


@cache
def _build_random_profile(seed: int) -> SamplingProfile:
    return SamplingProfile(
        choose_by_hash(_POOLS, seed, "pool"),
        choose_by_hash(((1, 2), (2,), (1, 2, 3), (2, 3), (3,), (2, 3, 4), (1, 2, 3, 4, 5, 6)), seed, "sizes"),
        tall=choose_by_hash((False, True), seed, "tall"),
        on_boundary=choose_by_hash((False, False, True), seed, "edges"),
        solve_all=choose_by_hash((False, False, False, True), seed, "solved"),
        degree=choose_by_hash((1, 2, 3, 4), seed, "degree"),
        coupling=choose_by_hash(
            ("joint", "joint", "joint", "independent", "independent", "pairwise"), seed, "coupling"
        ),
        dependence=choose_by_hash(("same", "antithetic", "mixed"), seed, "link"),
        outcome_count=choose_by_hash((2, 3, 3, 4), seed, "outcomes"),
        skewed=choose_by_hash((False, True), seed, "skewed"),
        tail=choose_by_hash((2, 2, 3, 10), seed, "tail"),
        identically_distributed=choose_by_hash((False, False, True), seed, "alike"),
    )
