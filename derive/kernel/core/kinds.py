"""The kinds of heads and of index ranges. A head's digest depends on its kind's value, so keep the values."""

from enum import StrEnum


class HeadKind(StrEnum):
    """The operation that a head applies to its parts."""

    ENTRY, SYMBOL = "entry", "whole"  # a scalar or one entry of a symbol; an entire vector, matrix or family
    INDEX, PI, APPLY = "index", "pi", "apply"  # APPLY applies a declared function
    GROUP = "group"  # an unexpanded polynomial under a negative or fractional exponent
    ABS, EXP, LOG, POWER = "abs", "exp", "log", "power"  # LOG is log|x|; POWER has a symbolic exponent
    SIN, COS, GAMMA, BINOMIAL = "sin", "cos", "gamma", "binomial"
    CALL = "call"  # a built-in function with no theory of its own; the head's data is its name
    DELTA, LESS, POSITIVE, ZERO = "delta", "less", "positive", "zero"  # indicators of i = j, i < j, p > 0 and p = 0
    SUM, PRODUCT, INTEGRAL, MEAN = "sum", "product", "integral", "mean"
    DET, INVERSE, PSEUDOINVERSE, LINK = "det", "inverse", "pseudoinverse", "link"


class RangeKind(StrEnum):
    """Whether an index ranges over integers, an open interval or a closed interval."""

    INTEGER, OPEN, CLOSED = "whole", "open", "closed"
