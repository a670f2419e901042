"""Hints for the Python errors that are common in proof modules."""

from __future__ import annotations

import re
import sys
import traceback
from collections.abc import Sequence

from derive.suggestions import suggest_similar_names

_TERM_CLASS = "(?:Symbol|Definition|Member|Entry|Apply|Add|Neg|Mul|Div|Pow|Call|Sum|Expectation|Variance|Covariance)"
_IMPORT_HINT = "import log, exp, sqrt, Eq and Sum from derive"
_SUM_HINT = "A sum is written Sum(x[i], (i, 1, n))"
_HINTS_BY_PATTERN = {
    r"operand type\(s\) for \^": "In Python a power is written **",
    r"^SympifyError": f"SymPy's functions do not take derive's terms: {_IMPORT_HINT}",
    rf"(must be real number, not|argument 0 of type) {_TERM_CLASS}": f"That function takes numbers: {_IMPORT_HINT}",
    r"'function' object is not subscriptable": "Use round brackets, as in E(X)",
    rf"'{_TERM_CLASS}' object cannot be interpreted as an integer": _SUM_HINT,
    rf"'{_TERM_CLASS}' object is not iterable": f'{_SUM_HINT}, and two names are declared as a, b = real("a, b")',
    r"'module' object is not callable": "An import has hidden a function of that name, as import random hides derive's",
    r"(Theorem|Erratum)\.__init__": 'Write it as Theorem("title", statement, assuming=[...], text="...")',
    r"'(Theorem|Lemma|Corollary)' .* attribute '(eq|ne|lt|le|gt|ge)'": "Start with .chain(first term)",
    r"'Chain' object has no attribute": "A chain goes on with .eq, .le, .lt, .ge, .gt or .ne",
}


def suggest_fix(error: BaseException, public_names: Sequence[str]) -> str:
    """Return a hint to append to the message of `error`, or "". `public_names` are the names that derive exports."""
    if isinstance(error, NameError) and error.name in public_names:
        return f". Import it: from derive import {error.name}"
    if isinstance(error, NameError) and error.name:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        return suggest_similar_names(error.name, [*frame.f_globals, *public_names])
    if isinstance(error, ImportError) and error.name in sys.modules and "cannot import name" in error.msg:
        return suggest_similar_names(error.msg.split("'")[1], dir(sys.modules[error.name]))
    for pattern, hint in _HINTS_BY_PATTERN.items():
        if re.search(pattern, f"{type(error).__name__}: {error}"):
            return f". {hint}"
    if isinstance(error, AttributeError) and error.name:
        return suggest_similar_names(error.name, [name for name in dir(error.obj) if not name.startswith("_")])
    return ""
