"""Rendering of examples (data, exact values and decimals) and errata."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest
from typing import Any

from derive.checking.report import ItemResult
from derive.checking.result import Result
from derive.dsl.example import ConstantData, Example, ExampleValue, JointTable, MomentData, SampleData
from derive.dsl.theorem import Erratum, Theorem
from derive.errors import DeriveError
from derive.limits import MAX_DISPLAYED_SAMPLES
from derive.messages import Message
from derive.printing.decimals import convert_to_decimals, match_number_format, to_fraction
from derive.terms import tree as t
from derive.terms.names import build_generic_use
from derive.terms.statements import Relation
from derive.typesetting.content import hypotheses
from derive.typesetting.content.prose_renderer import Phrase, ProseRenderer, merge_blocks, set_punctuation
from derive.typesetting.document import AlignedRows, Content, DerivationRow, DisplayMath, Paragraph, Table
from derive.typesetting.layout.widths import measure_width

_MAX_INLINE_VALUE_WIDTH = 7.0  # em: values this short, with no intermediate formula, are listed side by side


def render_example(
    example: Example, item_result: ItemResult, renderer: ProseRenderer, introduced: set[t.Definition]
) -> list[Content]:
    formulas = [computed.formula for computed in item_result.computed_values.values() if computed.formula is not None]
    unfolded = {value.term for value, computed in item_result.computed_values.items() if computed.formula is not None}
    displayed = [*formulas, *(value.term for value in example.values if value.term not in unfolded)]
    new = hypotheses.find_new_definitions(
        displayed, introduced | {term for term in unfolded if isinstance(term, t.Definition)}
    )
    blocks = [block for data in example.data for block in _render_data(data, renderer)]
    blocks += renderer.render_phrase([*hypotheses.render_definitions(new), "Then" if blocks or new else ""])
    evaluated = [value for value in example.values if value in item_result.computed_values]
    rows = [
        (value.text if _is_lead_in(value.text) else "", _build_value_row(example, value, item_result, renderer))
        for value in evaluated
    ]
    for is_compact, group in groupby(
        rows, lambda pair: not pair[0] and not pair[1].reason and measure_width(pair[1].right) < _MAX_INLINE_VALUE_WIDTH
    ):
        pairs = list(group)
        if is_compact and len(pairs) > 2:
            blocks.append(DisplayMath(r", \quad ".join(f"{row.left} = {row.right}" for _, row in pairs) + ","))
            continue
        for text, row in pairs:
            blocks += [*renderer.render_paragraphs(text), set_punctuation(AlignedRows((row,)), ",")]
    return merge_blocks([*renderer.render_paragraphs(example.text), *_add_periods(blocks)])


def _add_periods(blocks: list[Content]) -> Iterator[Content]:
    """Replace the comma after a value with a period where the sentence ends."""
    for block, after in zip_longest(blocks, blocks[1:]):
        first = after.text[0] if isinstance(after, Paragraph) else None
        ends_sentence = after is None or (isinstance(first, str) and first[:1].isupper())
        yield set_punctuation(block, ".") if ends_sentence else block


def _is_lead_in(text: str) -> bool:
    """Return whether `text` ends in punctuation, and so precedes its value instead of going in the margin."""
    return text.endswith((".", ",", ":"))


def _build_value_row(
    example: Example, value: ExampleValue, item_result: ItemResult, renderer: ProseRenderer
) -> DerivationRow:
    computed = item_result.computed_values[value]
    intermediate = (
        [] if computed.formula is None else [computed.formula, _substitute_moments(computed.formula, example)]
    )
    sides = [renderer.format_formula(term) for term in (value.term, *intermediate, computed.value) if term is not None]
    left, *remainder = dict.fromkeys(sides)
    right = " = ".join(remainder or [left])
    decimals, is_exact = convert_to_decimals(computed.value)
    if renderer.format_formula(decimals) != sides[-1]:
        right += (" = " if is_exact else r" \approx ") + renderer.format_formula(decimals)
    reason: Phrase = () if _is_lead_in(value.text) else renderer.render_text(value.text)
    if value.citation and isinstance(value.citation.source, Theorem):
        reason = [*reason, ", by " if reason else "by ", renderer.build_reference(value.citation.source)]
    return DerivationRow(left, "=", right, renderer.render_inline(reason))


def _substitute_moments(formula: t.Term, example: Example) -> t.Term | None:
    """Return `formula` with its moments evaluated, or None if one is not rational or the result is a bare number."""

    data = [*(probability for probability, _ in example.get_points()), *example.get_moments()]

    def substitute_node(part: Any) -> Any:
        if isinstance(part, t.Expectation | t.Variance | t.Covariance | t.Probability):
            value = example.evaluate(part)
            if to_fraction(value) is None:
                raise DeriveError(Message("plot-not-rational", term=part))
            return match_number_format(value, data)
        return (
            part.map_children(substitute_node)
            if isinstance(part, t.Add | t.Neg | t.Mul | t.Div | t.Pow | t.Bracket)
            else part
        )

    try:
        displayed: t.Term = substitute_node(formula)
    except DeriveError:
        return None
    return None if to_fraction(displayed) is not None else displayed


def _render_data(
    data: JointTable | SampleData | MomentData | ConstantData, renderer: ProseRenderer
) -> Iterator[Content]:
    format_formula = renderer.format_formula
    match data:
        case JointTable((row_variable, column_variable), rows, columns, cells):
            yield from renderer.render_phrase(
                ["The joint probabilities of ", row_variable, " and ", column_variable, " are"]
            )
            head = ("", *(format_formula(Relation("=", column_variable, value)) for value in columns))
            body = [
                (format_formula(Relation("=", row_variable, value)), *_format_cells(line, cells, renderer))
                for value, line in zip(rows, cells, strict=True)
            ]
            yield Table((head, *body))
        case SampleData(variables, rows):
            suffix = f", of which the first {MAX_DISPLAYED_SAMPLES} are" if len(rows) > MAX_DISPLAYED_SAMPLES else ":"
            yield from renderer.render_phrase([f"There are {len(rows)} equally likely samples{suffix}"])
            head = (r"\text{sample}", *map(str, range(1, len(rows[:MAX_DISPLAYED_SAMPLES]) + 1)))
            by_variable = zip(variables, *rows[:MAX_DISPLAYED_SAMPLES], strict=True)
            yield Table(
                (head, *((format_formula(name), *_format_cells(line, [line], renderer)) for name, *line in by_variable))
            )
        case MomentData(equations):
            yield from renderer.render_phrase(["The moments are"])
            yield DisplayMath(r", \quad ".join(map(format_formula, equations)) + ".")
        case ConstantData(values):
            yield from renderer.render_phrase(["The data are"])
            yield DisplayMath(
                r", \quad ".join(_format_constant(name, value, renderer) for name, value in values.items()) + "."
            )


def _format_cells(line: Sequence[t.Term], cells: Sequence[Sequence[t.Term]], renderer: ProseRenderer) -> list[str]:
    """Format `line`, padding decimals to the maximum number of decimal places in `cells`."""
    numbers = [cell for row in cells for cell in row if isinstance(cell, t.Number)]
    decimal_places = max((cell.decimal_places for cell in numbers), default=0)
    return [
        renderer.format_formula(t.Number(cell.value, decimal_places) if isinstance(cell, t.Number) else cell)
        for cell in line
    ]


def _format_constant(symbol: t.Symbol, value: Any, renderer: ProseRenderer) -> str:
    name = renderer.format_formula(build_generic_use(symbol))
    if not symbol.ranges:
        return f"{name} = {_format_array(value, renderer)}"

    return rf"{name} = " + ", ".join(_truncate_items([_format_array(member, renderer) for member in value], r"\dots"))


def _format_array(value: Any, renderer: ProseRenderer) -> str:
    if not isinstance(value, list):
        return renderer.format_formula(value)
    rows = [[_format_array(cell, renderer) for cell in (row if isinstance(row, list) else [row])] for row in value]
    lines = _truncate_items([" & ".join(_truncate_items(row, r"\cdots")) for row in rows], r"\vdots")
    return r"\begin{pmatrix} " + r" \\ ".join(lines) + r" \end{pmatrix}"


def _truncate_items(items: list[str], dots: str) -> list[str]:
    return items if len(items) <= MAX_DISPLAYED_SAMPLES // 4 else [*items[:3], dots, items[-1]]


def render_erratum(
    erratum: Erratum, item_result: ItemResult, renderer: ProseRenderer, introduced: set[t.Definition]
) -> list[Content]:
    claim, result = erratum.step.claim, item_result.steps[erratum.step].result
    statements = [*erratum.hypotheses, claim, *([erratum.correction.claim] if erratum.correction else [])]
    before = [
        *hypotheses.render_declarations(statements, renderer),
        *hypotheses.render_definitions(hypotheses.find_new_definitions(statements, introduced)),
        *hypotheses.render_assumptions(erratum.hypotheses),
    ]
    negation_text = "It does not follow that " if erratum.hypotheses else "It is not true in general that "
    opening = negation_text if claim.free_symbols() else "It is false that "
    blocks = renderer.render_statement([*before, opening], claim)
    blocks += render_counterexample(result, renderer)
    if erratum.correction:
        blocks += renderer.render_statement(["The correct statement is "], erratum.correction.claim)
    return merge_blocks([*renderer.render_paragraphs(erratum.text), *blocks])


def render_counterexample(result: Result, renderer: ProseRenderer) -> list[Content]:
    blocks: list[Content] = []
    if result.witness:
        sizes_first = sorted(
            result.witness, key=lambda equation: getattr(equation.left, "kind", None) is not t.Kind.COUNT
        )
        values = r", \quad ".join(map(renderer.format_formula, sizes_first))
        blocks += [*renderer.render_phrase(["For a counterexample, take"]), DisplayMath(values + ".")]
    elif result.counterexample:
        values = "; ".join(f"{name} = {value}" for name, value in result.counterexample.items())
        blocks += renderer.render_phrase([f"For a counterexample, take {values}."])
    if result.sides:
        left, right = (
            match_number_format(side, [] if result.claim is None else [result.claim]) for side in result.sides
        )
        opening = "Then the" if blocks else "The"
        blocks += renderer.render_phrase([f"{opening} left side is ", left, " and the right side is ", right, "."])
    return blocks or renderer.render_phrase(["The reason: ", *renderer.render_text(result.reason.rstrip(".")), "."])
