"""Figures of a proof module. Each is drawn from the exact data of a worked example, and has no verdict."""

from __future__ import annotations

from typing import Any

from derive.dsl.example import Example
from derive.dsl.module import ModuleItem, as_text
from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.names import as_symbols
from derive.terms.tree import as_term


class Plot(ModuleItem):
    kind: str

    def __init__(self, example: Example, caption: str) -> None:
        if not isinstance(example, Example):
            raise DeriveError(Message("invalid-figure-source", type=type(example).__name__))
        self.example, self.caption = example, as_text(caption)
        super().__init__()


class FittedLine(Plot):
    """The points (x, y) and their least-squares line. `x` and `y` are random variables, or columns of data."""

    kind = "line"

    def __init__(self, example: Example, x: Any, y: Any, caption: str = "") -> None:
        self.x, self.y = as_term(x), as_term(y)
        super().__init__(example, caption)


class ErrorCurve(Plot):
    """An `error` that is quadratic in the real symbol `guess`, with its minimum."""

    kind = "error"

    def __init__(self, example: Example, error: Any, guess: Any, caption: str = "") -> None:
        self.error, self.guess = as_term(error), as_symbols(as_term(guess))[0]
        super().__init__(example, caption)


class Projection(Plot):
    """The column `vector` and its projection on the column space of `matrix`, which is labelled `fitted`."""

    kind = "projection"

    def __init__(self, example: Example, matrix: Any, vector: Any, fitted: Any, caption: str = "") -> None:
        self.matrix, self.vector, self.fitted = as_term(matrix), as_term(vector), as_term(fitted)
        super().__init__(example, caption)


fitted_line, error_curve, projection = FittedLine, ErrorCurve, Projection
