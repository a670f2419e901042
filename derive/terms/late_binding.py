"""The only calls from lower layers to higher ones, which are resolved by name on first use.

`str(term)`, `term.to_sympy()`, operators with a SymPy operand and Jupyter's `_repr_markdown_` must work with no prior
import, and must not import the printer, SymPy or the typesetter at start-up. Every other dependency is an ordinary
import of a lower layer.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

_MODULE_BY_FUNCTION = {
    "to_latex": "derive.printing",
    "to_sympy": "derive.sympy_bridge.to_sympy",
    "convert_operand": "derive.sympy_bridge.from_sympy",
    "render_result_markdown": "derive.typesetting.notebook",
    "render_item_markdown": "derive.typesetting.notebook",
}


@cache
def resolve_function(name: str) -> Callable[[Any], Any]:
    return getattr(import_module(_MODULE_BY_FUNCTION[name]), name)  # type: ignore[no-any-return]
