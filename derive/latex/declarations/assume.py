"""`assume` with a relation or a distribution, or with words such as `symmetric` and `independent`."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from itertools import combinations

from derive.latex.declarations.names import normalize_commas
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import has_sign
from derive.latex.elaboration.elaborator import run_elaborator
from derive.latex.elaboration.names.applications import get_bracket_content
from derive.latex.elaboration.probability.distributions import elaborate_independence, elaborate_random_items
from derive.latex.elaboration.probability.events import require_event
from derive.latex.elaboration.scope import NameScope
from derive.latex.elaboration.statements import (
    QualifiedRow,
    elaborate_in_ranges,
    elaborate_statements,
    quantify_statements,
    select_used_ranges,
    split_qualifiers,
)
from derive.latex.elaboration.values import classify_shape, require_value
from derive.latex.errors import AmbiguousNotationError, ParseError, UndeclaredSymbolError, check_nesting
from derive.latex.syntax import RELATIONS, AtomKind, TexAtom, parse_atoms, split_atoms
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.statements import PROPERTIES, Independent, Property, Relation, Statement, quantify_over
from derive.terms.substitution import make_fresh_symbol, substitute


def _make_property_builder(name: str) -> Callable[[t.Term], list[Statement]]:
    return lambda term: [Property(name, term)]


_UNARY_PROPERTIES: dict[str, Callable[[t.Term], list[Statement]]] = {
    **{name: _make_property_builder(name) for name in PROPERTIES},
    "nonsingular": _make_property_builder("invertible"),
    "idempotent": lambda matrix: [Relation("=", t.Mul((matrix, matrix)), matrix)],
    "orthogonal": lambda matrix: [
        Relation("=", t.Mul(factors), t.Identity()) for factors in ((matrix.T, matrix), (matrix, matrix.T))
    ],
}
_MATRIX_PROPERTIES = ("idempotent", "orthogonal")  # of vectors, "orthogonal" would say something else
_PAIRWISE_PROPERTIES: dict[str, Callable[[t.Term, t.Term], Statement]] = {
    "pairwise independent": lambda first, second: Independent((first, second)),
    "uncorrelated": lambda first, second: Relation("=", t.Covariance(first, second), t.ZERO),
    "disjoint": lambda first, second: Relation("=", t.Indicator(t.Intersection((first, second))), t.ZERO),
}
PROPERTY_KEYWORD = (
    r"(?:mutually\s+(?=independent|uncorrelated|disjoint))?"
    r"(invertible|non-?singular|symmetric|idempotent|orthogonal|positive[ -]+(?:semi-?)?definite"
    r"|convergent|(?:pairwise\s+)?independent|uncorrelated|disjoint)(?![A-Za-z}])"
)
_KEYWORDS = rf"{PROPERTY_KEYWORD}(?:,?\s+(?:and\s+)?{PROPERTY_KEYWORD})*"
_LEADING_KEYWORDS = re.compile(rf"\s+{_KEYWORDS}")
_TRAILING_KEYWORDS = re.compile(rf"(?<!\s)\s+(?:(?:is|are)\s+)?{_KEYWORDS}")
_TILDE = re.compile(r"(?<=\s)~(?=\s)")
_PROSE = re.compile(r"(?<![^\s,])[A-Za-z][a-z-]{2,}(?![^\s,])")


def parse_assume(text: str, start: int, scope: NameScope) -> None:
    try:
        scope.assumptions += _parse_assumptions(text, start, scope)
    except UndeclaredSymbolError as error:
        word = next((match for match in _PROSE.finditer(text, start) if error.position in range(*match.span())), None)
        if word is None:
            raise
        keywords = ", ".join([*_UNARY_PROPERTIES, "independent", *_PAIRWISE_PROPERTIES])
        raise UndeclaredSymbolError(word[0], word.start(), f", and is not one of the words {keywords}") from None


def _parse_assumptions(text: str, start: int, scope: NameScope) -> list[Statement]:
    match = _LEADING_KEYWORDS.match(text, start) or _TRAILING_KEYWORDS.search(text, start)
    atoms = (
        [*parse_atoms(text, start, match.start()), *parse_atoms(text, match.end())]
        if match
        else parse_atoms(text, start)
    )
    words = [_normalize_keyword(word) for word in re.findall(PROPERTY_KEYWORD, match[0])] if match else []
    if not words or (words == ["independent"] and has_sign(atoms, r"\sim")):
        if not has_sign(atoms, *RELATIONS):
            atoms = parse_atoms(_TILDE.sub("∼", text, 1), start)
        atoms = [TexAtom(AtomKind.TEXT, "iid", start, start), *atoms] if words else atoms
        if any(atom.get_prose() in ("iid", "i.i.d") for atom in atoms) and not has_sign(atoms, r"\sim"):
            raise ParseError(Message("iid-without-distribution"), start)
        if words and len(split_atoms(atoms, [r"\sim"])) > 2:
            raise AmbiguousNotationError(Message("several-independent-distributions"), start)
        return run_elaborator(scope, atoms, lambda elaborator: elaborate_statements(elaborator, atoms))
    row = split_qualifiers(atoms)
    subjects = normalize_commas(row.body)
    if match and subjects and subjects[0].start < match.start() < subjects[-1].start:
        raise ParseError(Message("misplaced-property", word=words[-1]), match.end())
    is_enclosed = len(subjects) == 1 and subjects[0].is_delimited("(") and not subjects[0].scripts
    content = get_bracket_content(subjects[0]) if is_enclosed else subjects
    if not content:
        raise ParseError(Message("missing-property-subject"), len(text.rstrip()))
    if any(atom.is_sign("|", r"\mid") or atom.get_prose() == "given" for atom in content):
        raise AmbiguousNotationError(Message("unsupported-conditional-property"), subjects[0].start)

    def elaborate_property(word: str, elaborator: Elaborator) -> list[Statement]:
        if word in _PAIRWISE_PROPERTIES:
            return _elaborate_pairwise(elaborator, word, content, row)
        is_tuple = word == "independent" and has_sign(content, ",")
        return quantify_statements(
            elaborator, row, lambda: _elaborate_property(elaborator, word, subjects if is_tuple else content)
        )

    return [
        statement for word in words for statement in run_elaborator(scope, subjects, partial(elaborate_property, word))
    ]


def _normalize_keyword(word: str) -> str:
    return " ".join(word.replace("semi-", "semi").replace("non-", "non").replace("-", " ").split())


def _elaborate_property(elaborator: Elaborator, word: str, subjects: list[TexAtom]) -> list[Statement]:
    position = subjects[0].start
    if word == "independent":
        return elaborate_independence(elaborator, subjects, position)
    return [
        statement
        for fragment in split_atoms(subjects, [","])
        for statement in build_property_statements(word, elaborator.elaborate_value(fragment, position), position)
    ]


def find_unary_properties(text: str) -> list[str]:
    """Return the property words in `text`, such as symmetric, if all of them apply to a single term."""
    words = [_normalize_keyword(word) for word in re.findall(PROPERTY_KEYWORD, text)]
    return words if all(word in _UNARY_PROPERTIES for word in words) else []


def build_property_statements(word: str, term: t.Term, position: int) -> list[Statement]:
    if word in _MATRIX_PROPERTIES and classify_shape(term) != "square":
        raise AmbiguousNotationError(Message("property-of-nonsquare", word=word), position)
    return _UNARY_PROPERTIES[word](term)


def _elaborate_pairwise(
    elaborator: Elaborator, word: str, subjects: list[TexAtom], row: QualifiedRow
) -> list[Statement]:
    """Return the property for each pair of the listed terms, or each pair of members of one family."""
    position = subjects[0].start
    items, explicit_ranges = elaborate_in_ranges(
        elaborator, row, lambda: elaborate_random_items(elaborator, subjects, position)
    )
    terms = [require_event(term, position) if word == "disjoint" else term for term, _ in items]
    if word == "uncorrelated":
        terms = [require_value(term, position) for term in terms]
    index_ranges = [
        *select_used_ranges(terms[0], list(elaborator.free_ranges.values())),
        *explicit_ranges,
        *(item_range for _, item_range in items if item_range),
    ]
    if len(terms) > 1 and not (index_ranges or elaborator.free_ranges):
        check_nesting(len(terms))
        return [_PAIRWISE_PROPERTIES[word](*pair) for pair in combinations(terms, 2)]
    if len(terms) > 1 or len(index_ranges) != 1 or index_ranges[0].index not in terms[0].free_symbols():
        raise ParseError(Message("malformed-pairwise-property", word=word), position)
    (term,), (index_range,) = terms, index_ranges
    other_index = make_fresh_symbol(t.Symbol("j", t.Kind.INTEGER), [*term.free_symbols(), *index_range.free_symbols()])
    other_range = t.Range(other_index, index_range.low, index_range.high, (*index_range.excluding, index_range.index))
    return [
        quantify_over(
            _PAIRWISE_PROPERTIES[word](term, substitute(term, {index_range.index: other_index})),
            (index_range, other_range),
        )
    ]
