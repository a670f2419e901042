"""`let x, y: real` and `let x_i: vector(k) for i = 1..n`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from derive.latex.declarations.assume import PROPERTY_KEYWORD, build_property_statements, find_unary_properties
from derive.latex.declarations.names import add_declaration, normalize_commas, parse_declared_name
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import build_parse_error, has_sign, strip_scripts
from derive.latex.elaboration.elaborator import run_elaborator
from derive.latex.elaboration.names.applications import get_bracket_content
from derive.latex.elaboration.patterns import get_name_key, is_name, to_plain_text
from derive.latex.elaboration.scope import NameScope
from derive.latex.elaboration.series import ranges
from derive.latex.elaboration.statements import QualifiedRow, elaborate_in_ranges, select_used_ranges, split_qualifiers
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import Script, TexAtom, parse_atoms, split_atoms
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.names import build_generic_use
from derive.terms.statements import quantify_over

_KIND = re.compile(r":((?:\s*(?!for\b)[A-Za-z-]+\b)*)")
_KINDS = (*map(str, t.Kind), "random", "vector", "matrix")
_SYNONYMS = {"reals": "real", "scalar": "real", "integers": "integer", "events": "event", "functions": "function"}
_IGNORED_WORDS = ("number", "numbers", "variable", "variables", "constant", "constants", "column")


def parse_let(text: str, start: int, scope: NameScope) -> None:
    kinds = _KIND.search(text, start)
    if kinds is None:
        raise ParseError(Message("missing-kind"), len(text.rstrip()))
    properties = find_unary_properties(kinds[1])
    words = _parse_kind_words(re.sub(PROPERTY_KEYWORD, "", kinds[1]) if properties else kinds[1], kinds.start() + 1)
    is_natural = words == ["nonnegative", "integer"]
    words = ["integer"] if is_natural else words
    names = split_atoms(normalize_commas(parse_atoms(text, start, kinds.start())), [","])
    row = _split_range_clauses(parse_atoms(text, kinds.end()))
    if any(has_sign(name, r"\dots") for name in names):
        names, row = _rewrite_as_family(names, row, start)

    def elaborate_symbols(elaborator: Elaborator) -> list[t.Symbol]:
        template, index_ranges = elaborate_in_ranges(
            elaborator, row, lambda: _build_template_symbol(elaborator, words, row.body, kinds.end())
        )
        return [_build_symbol(template, name, index_ranges, text, start) for name in names]

    symbols = run_elaborator(scope, row.body, elaborate_symbols)
    if row.clauses and not any(symbol.ranges for symbol in symbols):
        raise ParseError(Message("unused-declared-range"), row.clauses[0].start)
    for symbol, name in zip(symbols, names, strict=True):
        add_declaration(symbol, scope, name[0].start)
        term = build_generic_use(symbol)
        assumptions = [
            statement for word in properties for statement in build_property_statements(word, term, kinds.start())
        ]
        assumptions += [term >= 0] if is_natural else []
        scope.assumptions += [quantify_over(statement, symbol.ranges) for statement in assumptions]


def _parse_kind_words(text: str, position: int) -> list[str]:
    raw_words = text.lower().replace("-", "").split()
    words = [_SYNONYMS.get(word, word) for word in raw_words if word not in _IGNORED_WORDS] or [
        "real" if raw_words else ""
    ]
    for word in words:
        if word not in _KINDS:
            close_matches = get_close_matches(word, _KINDS, 1, 0.7)
            suggestion = f"did you mean {close_matches[0]}?" if close_matches else f"the kinds are {', '.join(_KINDS)}"
            raise ParseError(Message("unknown-kind", word=word or "nothing", hint=suggestion), position)
    return words


def _split_range_clauses(atoms: list[TexAtom]) -> QualifiedRow:
    """Split off the range clauses of `atoms`, which follow the word for or a comma."""
    row = split_qualifiers(atoms)
    sizes, *remainder = split_atoms(row.body, [","])
    return QualifiedRow(sizes, row.body[len(sizes) + 1 :], "for") if remainder and not row.clauses else row


def _build_template_symbol(
    elaborator: Elaborator, words: list[str], remainder: list[TexAtom], position: int
) -> t.Symbol:
    is_random, others = "random" in words, [word for word in words if word != "random"]
    others = [word for word in others if word != "real" or len(others) == 1]
    size_count = {"vector": 1, "matrix": 2}.get(others[0], 0) if others else 0
    if others == ["positive", "integer"]:
        others = ["count"]
    if len(others) > 1 or (is_random and others == ["function"]):
        raise ParseError(Message("unknown-kind-modifier", words=" ".join(words)), position)
    if remainder[bool(size_count) :]:
        raise build_parse_error(remainder[bool(size_count)])
    if not size_count:
        kind = t.Kind(others[0]) if others else t.Kind.REAL
        return t.Symbol("", kind, random=is_random and kind is not t.Kind.EVENT)
    fragments = (
        split_atoms(get_bracket_content(remainder[0]), [",", r"\times"])
        if remainder and remainder[0].is_delimited("(") and not remainder[0].scripts
        else []
    )
    if len(fragments) != size_count:
        raise ParseError(Message("malformed-sizes"), position)
    sizes = [ranges.elaborate_size(elaborator, fragment, position) for fragment in fragments]
    if any(size in (t.ZERO, t.INFINITY) or isinstance(size, t.Neg) for size in sizes):
        raise ParseError(Message("invalid-declared-size"), remainder[0].start)
    return t.Symbol("", shape=(sizes[0], sizes[1] if size_count == 2 else t.ONE), random=is_random)


def _rewrite_as_family(
    names: list[list[TexAtom]], row: QualifiedRow, position: int
) -> tuple[list[list[TexAtom]], QualifiedRow]:
    """Rewrite the list X_1, ..., X_n as X_i for i = 1..n."""
    members = [name for name in names if not has_sign(name, r"\dots")]
    stems = {
        get_name_key([*name[:-1], strip_scripts(name[-1], "^")]) if is_name(name) and name[-1].get_script("_") else ""
        for name in members
    }
    if row.clauses or len(members) < 2 or len(stems) > 1 or "" in stems:
        raise ParseError(Message("unsupported-declaration-ellipsis"), position)
    last = members[-1]
    first_subscript, last_subscript = (to_plain_text(member[-1].get_script("_")) for member in (members[0], last))
    if len(first_subscript) > 1 and first_subscript.isdigit() and re.fullmatch(r"\w\w+(?<!\d)", last_subscript):
        raise AmbiguousNotationError(Message("ambiguous-declared-subscripts"), position)
    (index,) = parse_atoms("j" if "i" in to_plain_text(last[-1].get_script("_")) else "i")
    equals, comma = parse_atoms("= ,")
    values = [atom for name in names for atom in (*(name[-1].get_script("_") if name in members else name), comma)]
    general_member = replace(last[-1], scripts=(Script("_", [index]), *strip_scripts(last[-1], "^").scripts))
    return [[*last[:-1], general_member]], QualifiedRow(row.body, [index, equals, *values], "for")


def _build_symbol(
    template: t.Symbol, atoms: list[TexAtom], index_ranges: Sequence[t.Range], text: str, position: int
) -> t.Symbol:
    name, name_ranges = parse_declared_name(atoms, index_ranges, text, position)
    symbol = replace(template, name=name, ranges=name_ranges)
    if missing_ranges := select_used_ranges(symbol, index_ranges):
        raise ParseError(
            Message("declaration-lacks-index", name=name, index=missing_ranges[-1].index.name), atoms[0].start
        )
    return symbol
