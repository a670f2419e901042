"""Names that are declared separately, but whose notation says that one is an entry or a function of the other."""

from __future__ import annotations

import re
from itertools import permutations, product

from derive.latex.elaboration.patterns import Declaration, NamePattern, compile_pattern, to_plain_text
from derive.latex.elaboration.values import classify_shape
from derive.terms import tree as t
from derive.terms.statements import Context, Statement

_OPERATOR_SUPERSCRIPTS = ("2", "c", "-1", "T", r"\top")
_ENTRY_SUBSCRIPT = re.compile(r"\w,? ?\w")
_BOLD = re.compile(r"\\(?:mathbf|boldsymbol)\{(\\?[A-Za-z]+)\}")


def find_aliased_names(claim: Statement, context: Context) -> list[tuple[Declaration, Declaration]]:
    """Return the pairs of names of the step in which the second may mean an entry or the square of the first."""
    used = dict.fromkeys(symbol for source in (claim, *context.assumptions) for symbol in source.free_symbols())
    names = [name for name in context.names if name in used or (isinstance(name, t.Definition) and not name.parameters)]
    groups: dict[str, list[Declaration]] = {}
    for name in names:
        groups.setdefault(_get_letter(name).lower(), []).append(name)
    pairs = (pair for group in groups.values() for pair in permutations(group, 2))
    return [(base, alias) for base, alias in pairs if (base in used or alias in used) and _is_alias(base, alias)]


def find_parameter_alias(function: t.Definition) -> tuple[t.Symbol, t.Symbol] | None:
    """Return a parameter and a free symbol that an author may expect it to bind, as w and w_j in L(w), or None."""
    for parameter, symbol in product(function.parameters, function.free_symbols()):
        is_unused = parameter not in function.body.free_symbols()
        is_entry = is_unused and symbol.ranges and _get_letter(symbol) == _get_letter(parameter)
        if is_entry or are_aliases(parameter, symbol):
            return parameter, symbol
    return None


def are_aliases(first: Declaration, second: Declaration) -> bool:
    return first is not second and (_is_alias(first, second) or _is_alias(second, first))


def _is_alias(base: Declaration, alias: Declaration) -> bool:
    """Whether `alias` may mean an entry or a member of `base`, or an operator such as the square applied to it."""
    if _get_letter(base).lower() != _get_letter(alias).lower():
        return False
    base_pattern, pattern = _get_pattern(base), _get_pattern(alias)
    if base_pattern is None or pattern is None or base_pattern.superscript:
        return False
    if pattern.superscript:
        return pattern[:3] == base_pattern[:3] and to_plain_text(pattern.superscript) in _OPERATOR_SUPERSCRIPTS
    if base_pattern.subscript:
        return False
    if base.ranges:
        is_member = pattern.stem == base_pattern.stem and not alias.ranges
        return is_member and _may_be_index(pattern.subscript, base.ranges[0].low, base.ranges[0].high)
    if not (isinstance(base, t.Symbol) and base.shape):
        return False
    is_scalar = classify_shape(alias.body) == "scalar" if isinstance(alias, t.Definition) else not alias.shape
    has_two_indices = len(alias.ranges) == 2 or _ENTRY_SUBSCRIPT.fullmatch(pattern.subscript)
    if base.shape[1] != t.ONE and has_two_indices:  # a_{ij} of A
        return is_scalar
    is_entry = bool(alias.ranges) or _may_be_index(pattern.subscript, t.ONE, base.shape[0])
    return is_scalar and is_entry and _get_letter(base) == _get_letter(alias)


def _may_be_index(subscript: str, low: t.Term, high: t.Term) -> bool:
    return subscript == str(high) or (subscript.isdecimal() and (subscript != "0" or low == t.ZERO))


def _get_pattern(name: Declaration) -> NamePattern | None:
    return compile_pattern(name.name, len(name.ranges))


def _get_letter(name: Declaration) -> str:
    """Return the stem of `name` without a bold font."""
    pattern = _get_pattern(name)
    return _BOLD.sub(r"\1", "".join(pattern.stem)) if pattern else name.name
