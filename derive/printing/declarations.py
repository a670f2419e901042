"""The printing of `let`, `define` and `assume` lines, in the input syntax."""

from __future__ import annotations

from derive.printing.formulas import LatexPrinter
from derive.printing.style import DEFAULT_STYLE
from derive.terms import statements as s
from derive.terms import tree as t
from derive.terms.names import build_generic_use


def format_declaration(node: t.Symbol | t.Definition | s.Statement) -> str:
    """Return the line that declares, defines or assumes `node`."""
    printer = LatexPrinter(node, DEFAULT_STYLE)
    if isinstance(node, s.Statement):
        return "assume " + _format_assumption(node, printer)
    name, ranges = printer.format_node(build_generic_use(node)), _format_ranges(node.ranges, printer)
    if isinstance(node, t.Symbol):
        return f"let {name}: {_format_kind(node, printer)}{ranges}"
    return f"define {name} = {printer.format_node(node.body)}{ranges}"


def _format_kind(symbol: t.Symbol, printer: LatexPrinter) -> str:
    words = ["random"] if symbol.random and symbol.kind is not t.Kind.EVENT else []
    if symbol.shape:
        is_column = symbol.shape[1] == t.ONE
        words.append(
            f"vector({printer.format_node(symbol.shape[0])})"
            if is_column
            else f"matrix({printer.format_list(symbol.shape)})"
        )
    elif symbol.kind is not t.Kind.REAL or not words:
        words.append(symbol.kind)
    return " ".join(words)


def _format_assumption(statement: s.Statement, printer: LatexPrinter) -> str:
    ranges, body = s.split_quantifier(statement)
    match body:
        case s.Independent(items, inner):
            # A plain `for` would make the independence mutual across the outer ranges too.
            quantifiers = _format_ranges(inner, printer) + _format_ranges(ranges, printer, "for each")
            return f"independent {printer.format_list(items)}{quantifiers}"
        case s.Property(name, subject):
            return f"{name} {printer.format_node(subject)}{_format_ranges(ranges, printer)}"
    return printer.format_node(body) + _format_ranges(ranges, printer)


def _format_ranges(ranges: tuple[t.Range, ...], printer: LatexPrinter, keyword: str = "for") -> str:
    parts = []
    for index_range in ranges:
        bounds = "..".join(map(printer.format_compact, (index_range.low, index_range.high)))
        parts += [f"{printer.format_node(index_range.index)} = {bounds}", *printer.format_exclusions(index_range)]
    return f" {keyword} {', '.join(parts)}" if parts else ""
