"""Statements: chains of relations, distributions and properties, several per line, with their ranges."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import reduce
from operator import mul
from typing import NamedTuple, TypeVar

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import MAX_LOOKAHEAD, build_parse_error, has_sign, starts_factor, trim_punctuation
from derive.latex.elaboration.names import constants, indices
from derive.latex.elaboration.names.applications import get_bracket_content
from derive.latex.elaboration.patterns import to_plain_text
from derive.latex.elaboration.probability import events
from derive.latex.elaboration.probability.distributions import elaborate_distribution, quantify_independence
from derive.latex.elaboration.series import ellipses, ranges
from derive.latex.elaboration.shared_bounds import check_shared_bounds
from derive.latex.elaboration.values import classify_shape, is_integer_name, require_value
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import RELATIONS, AtomKind, TexAtom, split_atoms
from derive.latex.syntax.atoms import COMPARISONS, MARKED_RELATION, strip_layout
from derive.latex.syntax.marks import get_mark_text, is_independence_mark
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import PROPERTIES, Independent, Property, Relation, Statement, is_event, quantify_over
from derive.terms.substitution import is_random

T = TypeVar("T")

_FOR = ("for", "for all", "for each", "for every", "for any")
_IF = ("if", "when", "whenever", "where")
_ALMOST_SURELY = ("almost surely", "a.s", "a.s.")  # implied in every relation between random variables
_SIGNS = COMPARISONS | {r"\succeq": ">=", r"\preceq": "<=", r"\succ": ">", r"\prec": "<"}
_INCLUSIONS = {r"\subset": "<=", r"\subseteq": "<=", r"\supset": ">=", r"\supseteq": ">="}


class QualifiedRow(NamedTuple):
    body: list[TexAtom]
    clauses: list[TexAtom]
    keyword: str  # such as "for each"


def split_qualifiers(atoms: Sequence[TexAtom]) -> QualifiedRow:
    """Split `atoms` into a body and its range clauses, without trailing punctuation."""
    atoms = trim_punctuation([atom for atom in atoms if atom.get_prose().strip("()") not in _ALMOST_SURELY])
    has_relation = False
    for index, atom in enumerate(atoms):
        has_relation = has_relation or atom.is_sign(*RELATIONS)
        if atom.get_prose() in _IF and _is_range(atoms[index + 1 : index + 40]):
            return QualifiedRow(trim_punctuation(atoms[:index]), atoms[index + 1 :], "for")
        if atom.get_prose() in _FOR or atom.is_sign(r"\forall"):
            remainder = [other for other in atoms[index + 1 :] if not other.is_sign(r"\forall")]
            return QualifiedRow(trim_punctuation(atoms[:index]), remainder or [atom], atom.get_prose() or "for all")
        if (atom.is_sign(",", ";") or atom.text == r"\quad") and has_relation:
            remainder = strip_layout(atoms[index + 1 : index + 40])
            if (
                len(remainder) == 1
                and remainder[0].is_delimited("(")
                and not remainder[0].scripts
                and _is_range(remainder[0].parts[0])
            ):
                return QualifiedRow(trim_punctuation(atoms[:index]), remainder[0].parts[0], "for")
            if _is_range(remainder):
                return QualifiedRow(trim_punctuation(atoms[:index]), atoms[index + 1 :], "for")
    return QualifiedRow(atoms, [], "")


def _is_range(atoms: Sequence[TexAtom]) -> bool:
    r"""Return whether `atoms` begin a range, such as i = 1, ..., n or i \ne j, and not a relation such as x = 1."""
    marks = "".join(
        "i" if atom.text in ranges.CONVENTIONAL_INDICES and not atom.scripts
        else "x" if atom.kind is AtomKind.LETTER
        else "1" if atom.kind is AtomKind.NUMBER
        else "{" if atom.is_delimited(r"\{") and has_sign(atom.parts[0], r"\dots")
        else {r"\dots": ".", r"\le": "<", r"\ne": "#", r"\in": "e"}.get(atom.text, atom.text[:1])
        for atom in strip_layout(atoms)[:16]
    )  # fmt: skip
    return bool(re.match(r"[ix](,[ix])*(=[-+ix1]+(,1)*,?\.|e\{)|i[#<]i$|1<i(<i)?<[-+ix1]+$", marks))


def elaborate_in_ranges(
    elaborator: Elaborator, row: QualifiedRow, elaborate: Callable[[], T]
) -> tuple[T, list[t.Range]]:
    """Return the result of `elaborate` with the indices of `row` bound, and their ranges."""
    if not row.clauses:
        return elaborate(), []
    index_bounds = ranges.parse_index_bounds(elaborator, row.clauses, row.clauses[0].start)
    for bounds in index_bounds:
        declared = indices.lookup_name(elaborator, bounds.atom)
        if not (declared is None or is_integer_name(declared) or has_sign(row.clauses, r"\dots")):
            raise AmbiguousNotationError(Message("non-index-range", name=declared.name), bounds.atom.start)
        if bounds.low and not bounds.high and not bounds.is_unbounded:
            raise ParseError(Message("missing-upper-bound", index=bounds.atom.text), bounds.atom.start)
    return ranges.elaborate_with_indices(elaborator, index_bounds, elaborate)


def select_used_ranges(part: Node, index_ranges: Sequence[t.Range]) -> tuple[t.Range, ...]:
    """Return the `index_ranges` whose indices occur in `part`, or transitively in the bounds of such a range."""
    symbols, used = set(part.free_symbols()), []
    for index_range in reversed(index_ranges):
        if index_range.index in symbols:
            used.append(indices.to_explicit_range(index_range))
            symbols.update(index_range.free_symbols())
    return tuple(reversed(used))


def quantify_statements(
    elaborator: Elaborator, row: QualifiedRow, elaborate: Callable[[], list[Statement]]
) -> list[Statement]:
    """Return the statements of `elaborate`, each quantified over the ranges of `row` and of its free indices."""
    statements, explicit_ranges = elaborate_in_ranges(elaborator, row, elaborate)
    results = []
    for statement in statements:
        # In `E[X_i] = 0, E[X_i X_j] = 0 for i \ne j` the first relation does not require that some j exists.
        is_leading = bool(elaborator.trailing_statements) and statement is not statements[-1]
        statement = constants.infer_ones_size(elaborator, statement)
        free_ranges = list(elaborator.free_ranges.values())
        if isinstance(statement, Independent):
            implied = select_used_ranges(quantify_over(statement, tuple(explicit_ranges)), free_ranges)
            results.append(
                quantify_independence(
                    statement, (*implied, *explicit_ranges), row.keyword == "for each", row.body[0].start
                )
            )
        else:
            statement = quantify_over(
                statement, select_used_ranges(statement, explicit_ranges) if is_leading else tuple(explicit_ranges)
            )
            results.append(quantify_over(statement, select_used_ranges(statement, free_ranges)))
    return results


def elaborate_statements(elaborator: Elaborator, atoms: Sequence[TexAtom]) -> list[Statement]:
    row = split_qualifiers(atoms)
    if row.clauses and not row.body:  # the ranges come first, up to a colon or the last comma
        sign = ":" if has_sign(row.clauses, ":") else ","
        end = max((index for index, atom in enumerate(row.clauses) if atom.is_sign(sign)), default=0)
        row = QualifiedRow(row.clauses[end + 1 :] if end else [], row.clauses[:end], row.keyword)
    if not row.body:
        raise ParseError(Message("empty-formula"), 0)
    check_shared_bounds(row.body, elaborator.is_claim)

    def elaborate_fragments() -> list[Statement]:
        results = []
        for fragment, is_trailing in _split_statements(row.body):
            steps = _elaborate_statement(elaborator, fragment)
            results += steps
            elaborator.trailing_statements += steps if is_trailing else []
        return results

    return quantify_statements(elaborator, row, elaborate_fragments)


def split_condition(atoms: Sequence[TexAtom]) -> tuple[list[TexAtom], list[TexAtom]] | None:
    """Return the one chain and the condition of `... for x > 0` or `... (x > 0)`, or None for any other row."""
    atoms = trim_punctuation(atoms)
    index = next((index for index, atom in enumerate(atoms) if _introduces_condition(atom)), None)
    if index is not None:
        body, condition = trim_punctuation(atoms[:index]), atoms[index + 1 :]
    elif (
        atoms
        and atoms[-1].is_delimited("(")
        and atoms[-1].is_spaced
        and atoms[-1].closing == ")"
        and not atoms[-1].scripts
    ):
        body, condition = trim_punctuation(atoms[:-1]), atoms[-1].parts[0]
        condition = condition[1:] if condition and _introduces_condition(condition[0]) else condition
    else:
        return None
    has_relations = has_sign(body, *RELATIONS) and has_sign(condition, *RELATIONS)
    if not has_relations or any(atom.text == "\\\\" for atom in condition) or len(_split_statements(body)) > 1:
        return None
    return body, condition


def _introduces_condition(atom: TexAtom) -> bool:
    return atom.get_prose() in (*_FOR, *_IF, "provided", "provided that") or atom.is_sign(r"\forall")


def _split_statements(atoms: list[TexAtom]) -> list[tuple[list[TexAtom], bool]]:
    """Split `atoms` into pairs (statement, is_trailing). A trailing one follows a comma or a space on its line.

    The x of x, y > 0 stays with the relation that follows it.
    """
    fragments: list[tuple[list[TexAtom], bool]] = [([], False)]
    has_relation = False
    for index, atom in enumerate(atoms):
        fragment, is_trailing = fragments[-1]
        if atom.kind is AtomKind.LAYOUT:
            following = next(iter(strip_layout(atoms[index : index + 8])), None)
            is_complete = bool(fragment) and fragment[-1].kind is not AtomKind.SIGN
            if is_complete and has_relation and following and following.is_sign("-"):
                if has_sign(split_atoms(atoms[index + 1 : index + MAX_LOOKAHEAD], ["\\\\", ",", ";"])[0], *RELATIONS):
                    raise AmbiguousNotationError(Message("ambiguous-leading-minus"), following.start)
            if not fragment and atom.text == "\\\\":
                fragments[-1] = (fragment, False)
            if not (is_complete and starts_factor(following)) or (following and _is_qualifier(following)):
                continue
            if not has_relation:
                raise AmbiguousNotationError(Message("ambiguous-spacing", spacing=atom.text), atom.start)
        elif not (atom.is_sign(";") or (has_relation and (atom.is_sign(",") or atom.get_prose() == "and"))):
            fragment.append(atom)
            has_relation = has_relation or atom.is_sign(*RELATIONS) or atom.get_prose().startswith("is ")
            continue
        fragments.append(([], is_trailing if atom.get_prose() == "and" else atom.text != "\\\\"))
        has_relation = False
    return [
        (fragment[1:] if fragment[1:] and fragment[0].get_prose() == "and" else fragment, is_trailing)
        for fragment, is_trailing in fragments
        if fragment
    ]


def _is_qualifier(atom: TexAtom) -> bool:
    return is_independence_mark(atom.get_prose()) or atom.get_prose().startswith("is ")


def _elaborate_statement(elaborator: Elaborator, atoms: list[TexAtom]) -> list[Statement]:
    last = atoms[-1]
    if (name := last.get_prose().removeprefix("is ").replace("-", "")) in PROPERTIES:
        return [Property(name, elaborator.elaborate_value(atoms[:-1], last.start))]
    marks = [
        atom.annotation if atom.is_sign(r"\sim") else atom.get_prose() for atom in atoms if atom.get_prose() != "ind"
    ]
    is_iid = any(map(is_independence_mark, filter(None, marks)))
    if is_iid and has_sign(atoms, r"\sim"):
        atoms = [atom for atom in atoms if not is_independence_mark(atom.get_prose())]
    signs = [atom for atom in atoms if atom.kind is AtomKind.SIGN and atom.text in RELATIONS]
    if not signs:
        elaborator.elaborate_term(atoms, atoms[0].start)
        raise ParseError(Message("missing-relation"), last.end)
    sides = split_atoms(atoms, RELATIONS)
    if last.is_delimited("(") and last.is_spaced and len(sides[-1]) > 1 and sides[-1][-2].kind is not AtomKind.SIGN:
        if to_plain_text(last.parts[0]).replace(".", "").isdigit() and not last.scripts:
            raise AmbiguousNotationError(Message("ambiguous-trailing-number"), last.start)
    for sign in signs:
        if sign.text == MARKED_RELATION:
            raise build_parse_error(sign)
        if elaborator.is_claim and sign.annotation and get_mark_text(sign.annotation).lower() == "set":
            raise AmbiguousNotationError(Message("imposed-relation"), sign.start)
        if sign.text in (r"\in", r"\notin") and sign is not signs[-1]:
            raise AmbiguousNotationError(Message("chain-after-set", relation=sign.text), sign.start)
    if signs[-1].text == r"\sim":
        steps = _elaborate_statement(elaborator, atoms[: atoms.index(signs[-1])]) if signs[1:] else []
        # The subject is the adjacent side, or the first of those that are equal to it.
        first = max((index for index, sign in enumerate(signs, 1) if sign.text not in ("=", ":=", r"\sim")), default=0)
        return [*steps, *elaborate_distribution(elaborator, sides[first], sides[-1], signs[-1], is_iid)]
    if [sign.text for sign in signs] in ([r"\perp"], [r"\perp"] * 2) and not any(sides[1:-1]):
        items = tuple(elaborator.elaborate_term(side, signs[0].start) for side in (sides[0], sides[-1]))
        if all(is_event(item) or is_random(item) for item in items):
            return [Independent(items)]
    if len(signs) == 1 and has_sign(sides[0], ","):
        subjects = ellipses.elaborate_list(elaborator, sides[0], atoms[0].start)
        if signs[0].text == "=" or any(isinstance(term, t.Number) for term, _ in subjects):
            raise build_parse_error(next(atom for atom in sides[0] if atom.is_sign(",")))
        return [
            quantify_over(step, (index_range,) if index_range else ())
            for term, index_range in subjects
            for step in _elaborate_step(elaborator, term, signs[0], sides[1])[0]
        ]
    left, chain = elaborator.elaborate_term(sides[0], signs[0].start), []
    for sign, side in zip(signs, sides[1:], strict=True):
        steps, left = _elaborate_step(elaborator, left, sign, side)
        chain += steps
    return chain


def _elaborate_step(
    elaborator: Elaborator, left: t.Term, sign: TexAtom, side: list[TexAtom]
) -> tuple[list[Statement], t.Term]:
    """Return the statements of one relation `sign`, and the term from which the chain continues."""
    if sign.text == r"\in" and len(side) == 1 and side[0].kind is AtomKind.DELIMITED:
        require_value(left, sign.start)
        if side[0].text != r"\{" or side[0].scripts or classify_shape(left) != "scalar":
            return [*events.elaborate_interval(elaborator, left, side[0])], left
        members = [left - member for member in elaborator.elaborate_values(get_bracket_content(side[0]), sign.start)]
        return [Relation("=", reduce(mul, members), t.ZERO)], left
    if sign.text == r"\in" and len(side) == 1 and side[0].text == r"\mathbb{R}" and not elaborator.is_claim:
        if not side[0].scripts and classify_shape(require_value(left, sign.start)) == "scalar":
            return [], left
        raise AmbiguousNotationError(Message("unsupported-set-assumption"), side[0].start)
    if sign.text == r"\notin" and len(side) == 1 and side[0].is_delimited(r"\{") and not side[0].scripts:
        others = elaborator.elaborate_values(get_bracket_content(side[0]), sign.start)
        return [Relation("!=", require_value(left, sign.start), other) for other in others], left
    if sign.text not in _SIGNS and sign.text not in _INCLUSIONS:
        raise build_parse_error(sign)
    right = elaborator.elaborate_term(side, sign.end)
    if is_event(left) and is_event(right) and (sign.text == "=" or sign.text in _INCLUSIONS):
        return [Relation(_INCLUSIONS.get(sign.text, "="), t.Indicator(left), t.Indicator(right))], right
    if sign.text in _INCLUSIONS:
        raise build_parse_error(sign)
    return [Relation(_SIGNS[sign.text], require_value(left, sign.start), require_value(right, sign.end))], right
