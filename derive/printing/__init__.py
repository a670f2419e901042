"""LaTeX for terms and statements, in the order and form in which they were written."""

from derive.printing.declarations import format_declaration
from derive.printing.formulas import to_latex
from derive.printing.style import DEFAULT_STYLE, NotationStyle

__all__ = ["DEFAULT_STYLE", "NotationStyle", "format_declaration", "to_latex"]
