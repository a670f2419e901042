"""Notation settings, which do not change the meaning of a formula."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class OperatorNotation(NamedTuple):
    """The spelling of an operator such as E, and the bracket that opens its argument."""

    name: str
    bracket: str = "("


class NotationStyle(NamedTuple):
    """The default style is compact, for a terminal, and parses back to the same term."""

    expectation: OperatorNotation = OperatorNotation("E", "[")
    probability: OperatorNotation = OperatorNotation("P")
    variance: OperatorNotation = OperatorNotation(r"\operatorname{var}")
    covariance: OperatorNotation = OperatorNotation(r"\operatorname{cov}")
    transpose: str = r"^\top"
    bold_vectors: bool = False
    bold_matrices: bool = False
    symbols: Mapping[str, str] = {}  # LaTeX to print in place of a name
    typeset: bool = False  # for documents: upright words, and brackets of fixed sizes, inside which a line can break


DEFAULT_STYLE = NotationStyle()
