"""Figures drawn from an example's exact values. Floats are used only for page coordinates."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from derive.dsl.example import Example
from derive.dsl.figures import ErrorCurve, FittedLine, Plot, Projection
from derive.errors import DeriveError
from derive.messages import Message
from derive.printing.decimals import convert_to_decimals, to_decimal, to_fraction
from derive.terms import tree as t
from derive.terms.shapes import is_scalar
from derive.terms.statements import Relation
from derive.terms.substitution import substitute
from derive.terms.tree import Term, as_term
from derive.typesetting.content.prose_renderer import ProseRenderer
from derive.typesetting.drawing import Coordinate, Dot, Drawing, Label, Primitive, Stroke

_WIDTH, _HEIGHT = 8.0, 4.4  # cm, of the axes


def draw_plot(plot: Plot, renderer: ProseRenderer) -> Drawing:
    if isinstance(plot, FittedLine):
        return tuple(_draw_fitted_line(plot, renderer))
    if isinstance(plot, ErrorCurve):
        return tuple(_draw_error_curve(plot, renderer))
    assert isinstance(plot, Projection)
    return tuple(_draw_projection(plot, renderer))


class _Axis:
    """A linear scale with round ticks that covers `values` with a margin."""

    def __init__(self, values: Sequence[Fraction], length: float) -> None:
        low, high = min(values), max(values)
        margin = (high - low) / 8 or Fraction(1)
        self.low, self.high, self.length = low - margin, high + margin, length
        if low == 0 < high:
            self.low = Fraction(0)
        span, unit = self.high - self.low, Fraction(1)
        while unit * 7 > span:
            unit /= 10
        while unit * 70 <= span:
            unit *= 10
        step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple * 7 >= span)
        self.ticks = [
            step * multiple for multiple in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        ]

    def __call__(self, value: Fraction) -> float:
        return float((value - self.low) / (self.high - self.low)) * self.length


def _draw_axes(x_axis: _Axis, y_axis: _Axis, names: tuple[Term, Term], renderer: ProseRenderer) -> Iterator[Primitive]:
    yield Stroke(((0, 0), (_WIDTH + 0.3, 0)), arrow=True)
    yield Stroke(((0, 0), (0, _HEIGHT + 0.3)), arrow=True)
    yield Label((_WIDTH + 0.3, 0), renderer.format_formula(names[0]), "right")
    yield Label((0, _HEIGHT + 0.3), renderer.format_formula(names[1]), "above")
    for tick in x_axis.ticks:
        yield Stroke(((x_axis(tick), 0), (x_axis(tick), -0.08)))
        yield Label((x_axis(tick), -0.08), renderer.format_formula(to_decimal(tick)), "below")
    for tick in y_axis.ticks:
        yield Stroke(((0, y_axis(tick)), (-0.08, y_axis(tick))))
        yield Label((-0.08, y_axis(tick)), renderer.format_formula(to_decimal(tick)), "left")


def _draw_guides(point: Coordinate) -> Stroke:
    return Stroke(((point[0], 0), point, (0, point[1])), "faint", dashed=True)


def _draw_fitted_line(plot: FittedLine, renderer: ProseRenderer) -> Iterator[Primitive]:
    example, x, y = plot.example, plot.x, plot.y
    points = _get_weighted_points(plot)
    if points:
        mean_x, mean_y = sum(w * a for a, _, w in points), sum(w * b for _, b, w in points)
        variance = sum(w * (a - mean_x) ** 2 for a, _, w in points)
        covariance = sum(w * (a - mean_x) * (b - mean_y) for a, b, w in points)
    else:
        moments = (t.Expectation(x), t.Expectation(y), t.Variance(x), t.Covariance(x, y))
        mean_x, mean_y, variance, covariance = (_evaluate_rational(example, term) for term in moments)
    if variance <= 0:
        raise DeriveError(Message("plot-zero-variance", x=x))
    slope, half_range = Fraction(covariance) / variance, 2 * Fraction(math.sqrt(variance))
    center = Fraction(mean_x), Fraction(mean_y)
    xs = [a for a, _, _ in points] or [center[0] - half_range, center[0] + half_range]
    overhang = (max(xs) - min(xs)) / 12
    endpoints = [(a, center[1] + slope * (a - center[0])) for a in (min(xs) - overhang, max(xs) + overhang)]
    x_axis, y_axis = _Axis(xs, _WIDTH), _Axis([*(b for _, b, _ in points), *(b for _, b in endpoints)], _HEIGHT)
    yield from _draw_axes(x_axis, y_axis, (x, y), renderer)
    middle = x_axis(center[0]), y_axis(center[1])
    yield _draw_guides(middle)
    max_weight, min_weight = (extreme((w for _, _, w in points), default=1) for extreme in (max, min))
    for a, b, weight in points:  # with areas in proportion to the probabilities
        yield Dot((x_axis(a), y_axis(b)), 0.06 if max_weight == min_weight else 0.17 * math.sqrt(weight / max_weight))
    line = tuple((x_axis(a), y_axis(b)) for a, b in endpoints)
    yield Stroke(line, "fit", thick=True)
    yield Dot(middle, 0.05, "fit")
    linear_term = t.Mul((as_term(abs(slope)), x))
    equation = t.Add((as_term(center[1] - slope * center[0]), linear_term if slope >= 0 else t.Neg(linear_term)))
    yield Label(line[1], _format_label("{}", [equation], renderer), "right", "fit")
    side = _choose_label_side(middle, slope >= 0, [(x_axis(a), y_axis(b)) for a, b, _ in points])
    yield Label(middle, _format_label("({}, {})", [*map(as_term, center)], renderer), side, "fit")


def _format_label(template: str, values: Sequence[Term], renderer: ProseRenderer) -> str:
    """Format `template` with the exact `values`, or with decimals if a fraction has too many digits."""
    exact = template.format(*map(renderer.format_formula, values))
    if not re.search(r"\\frac\{(\d{5}|\d+\}\{\d{4})", exact):
        return exact
    decimals = [convert_to_decimals(value) for value in values]
    sign = "" if all(is_exact for _, is_exact in decimals) else r"\approx "
    return sign + template.format(*(renderer.format_formula(value) for value, _ in decimals))


def _choose_label_side(middle: Coordinate, is_increasing: bool, dots: Sequence[Coordinate]) -> str:
    """Return the quadrant at `middle` that the line does not cross and whose label overlaps fewer `dots`."""
    corners = ("below right", "above left") if is_increasing else ("above right", "below left")

    def count_overlaps(corner: str) -> int:
        right, upward = (1 if word in corner else -1 for word in ("right", "above"))
        return sum(0 < right * (x - middle[0]) < 1.5 and 0 < upward * (y - middle[1]) < 0.7 for x, y in dots)

    return min(corners, key=count_overlaps)


def _get_weighted_points(plot: FittedLine) -> list[tuple[Fraction, Fraction, Fraction]]:
    """Return each distinct (x, y, probability) of `plot`. An example given by moments has none."""
    example = plot.example
    if is_scalar(plot.x):
        rows = [
            [
                _evaluate_rational(example, term)
                for term in (substitute(plot.x, values), substitute(plot.y, values), probability)
            ]
            for probability, values in example.get_points()
        ]
    else:
        xs, ys = _evaluate_column(example, plot.x), _evaluate_column(example, plot.y)
        if len(xs) != len(ys):
            raise DeriveError(Message("plot-length-mismatch", x=plot.x, x_length=len(xs), y=plot.y, y_length=len(ys)))
        rows = [[a, b, Fraction(1, len(xs))] for a, b in zip(xs, ys, strict=True)]
    weights: dict[tuple[Fraction, Fraction], Fraction] = {}
    for a, b, weight in rows:
        weights[a, b] = weights.get((a, b), 0) + weight
    return [(a, b, weight) for (a, b), weight in weights.items() if weight]


def _draw_error_curve(plot: ErrorCurve, renderer: ProseRenderer) -> Iterator[Primitive]:
    def evaluate_error(estimate: Fraction) -> Fraction:
        return _evaluate_rational(plot.example, substitute(plot.error, {plot.guess: as_term(estimate)}))

    before, at_zero, after = (evaluate_error(Fraction(estimate)) for estimate in (-1, 0, 1))
    curvature = (before + after) / 2 - at_zero
    not_a_parabola = DeriveError(Message("plot-not-parabola", error=plot.error, variable=plot.guess))
    if curvature <= 0:
        raise not_a_parabola
    minimizer = (before - after) / (4 * curvature)
    minimum = evaluate_error(minimizer)
    radius = Fraction(2 * math.sqrt(abs(minimum) / curvature)).limit_denominator(1000) or Fraction(1)
    estimates = [minimizer + radius * step / 16 for step in range(-16, 17)]
    errors = [evaluate_error(estimate) for estimate in estimates]
    if errors != [minimum + curvature * (estimate - minimizer) ** 2 for estimate in estimates]:
        raise not_a_parabola
    x_axis, y_axis = _Axis(estimates, _WIDTH), _Axis([Fraction(0), *errors], _HEIGHT)
    yield from _draw_axes(x_axis, y_axis, (plot.guess, plot.error), renderer)
    lowest = x_axis(minimizer), y_axis(minimum)
    yield _draw_guides(lowest)
    yield Stroke(tuple(zip(map(x_axis, estimates), map(y_axis, errors), strict=True)), "data", thick=True)
    yield Dot(lowest, 0.06, "fit")
    yield Label(
        lowest, _format_label("({}, {})", [as_term(minimizer), as_term(minimum)], renderer), "below right", "fit"
    )


def _draw_projection(plot: Projection, renderer: ProseRenderer) -> Iterator[Primitive]:
    """Draw the vector, its projection and the residual to scale. The plane is schematic."""
    example, residual = plot.example, plot.vector - plot.fitted
    if _evaluate_column(example, plot.fitted) != _evaluate_column(
        example, plot.matrix * t.PseudoInverse(plot.matrix) * plot.vector
    ):
        raise DeriveError(Message("plot-not-projection", fitted=plot.fitted, vector=plot.vector, matrix=plot.matrix))
    squares = [_evaluate_rational(example, t.Norm(side) ** 2) for side in (plot.fitted, residual)]
    if not all(squares):
        raise DeriveError(Message("plot-degenerate-projection", vector=plot.vector))
    along, above = (math.sqrt(square / sum(squares)) for square in squares)
    scale = min(6.5 / along, 3.6 / above)
    foot, tip = (along * scale, 0.0), (along * scale, above * scale)
    corner = min(0.22, foot[0] / 3, tip[1] / 3)
    plane = ((-1.7, -1.2), (foot[0] + 1.2, -1.2), (foot[0] + 2.5, 0.45), (-0.4, 0.45))
    yield Stroke(plane, "shade", filled=True)
    yield Label(
        (-1.4, -1.2), rf"\text{{column space of }} {renderer.format_formula(plot.matrix)}", "above right", "data"
    )
    yield Stroke(((foot[0] - corner, 0), (foot[0] - corner, corner), (foot[0], corner)), "faint")
    yield Stroke((foot, tip), "fit", thick=True, dashed=True)
    yield Stroke(((0, 0), foot), "data", thick=True, arrow=True)
    yield Stroke(((0, 0), tip), thick=True, arrow=True)
    yield Dot((0, 0), 0.04, "ink")
    yield Label((0, 0), "0", "left")
    yield Label(tip, renderer.format_formula(plot.vector), "above")
    yield Label(foot, renderer.format_formula(plot.fitted), "below", "data")
    gap = Relation("=", t.Norm(residual) ** 2, as_term(squares[1]))
    yield Label((foot[0], max(tip[1] / 2, min(tip[1], 0.75))), renderer.format_formula(gap), "right", "fit")


def _evaluate_rational(example: Example, term: Term) -> Fraction:
    value = to_fraction(term)
    if value is None:
        value = to_fraction(example.evaluate(term))
    if value is None:
        raise DeriveError(Message("plot-not-rational", term=term))
    return value


def _evaluate_column(example: Example, term: Term) -> list[Fraction]:
    value = example.evaluate(term)
    if not isinstance(value, t.Blocks) or len(value.rows[0]) != 1:
        raise DeriveError(Message("plot-not-column", term=term))
    return [_evaluate_rational(example, entry) for (entry,) in value.rows]
