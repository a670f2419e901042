"""Notation with a default and an alternative interpretation. A claim is refuted only if it fails under both."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, takewhile

from derive.errors import LimitExceededError
from derive.latex.elaboration.cursor import MAX_LOOKAHEAD, find_subscript_letters, has_sign, starts_factor, walk_rows
from derive.latex.elaboration.names.vocabulary import EXPECTATIONS, MATRIX_FUNCTIONS, SCALAR_FUNCTIONS, TRIGONOMETRIC
from derive.latex.elaboration.patterns import to_plain_text
from derive.latex.elaboration.shared_bounds import expand_shared_bounds
from derive.latex.syntax import RELATIONS, AtomKind, TexAtom, parse_atoms, split_atoms
from derive.latex.syntax.atoms import strip_layout
from derive.latex.syntax.numerals import to_decimal_commas
from derive.messages import Message

_Span = tuple[TexAtom, TexAtom]  # the first and the last atom of a part of a row
_PRODUCT_SIGNS = (r"\cdot", r"\times", "*")
_UNBRACKETED = ("log", "ln", *TRIGONOMETRIC)  # the scalar functions that are often written without brackets
_BRACKETED_PAIR = re.compile(r"((?:^|[=+-]|\\[lg]eq?)\s*)([(\[])([^,()\[\]]+),([^,()\[\]]+)[)\]](?![\^'])")
_POWER_BEFORE_ENTRY = re.compile(r"(?<![\\_^])([A-Z]\^(?:\w|\{\w+\}))(?=\}?_\{\w,? ?\w\})")


def widen_operator_arguments(latex: str) -> str:
    """Return `latex` with tr(A + B)^2 C as tr[(A + B)^2 C], and likewise for E and the scalar functions."""

    def find_spans(row: Sequence[TexAtom]) -> Iterator[_Span]:
        for index, (operator, bracket) in enumerate(pairwise(row)):
            if _may_extend(operator, bracket):
                is_bracketed = operator.text.lower() in SCALAR_FUNCTIONS and operator.text.lower() not in _UNBRACKETED
                following = [] if is_bracketed else row[index + 2 : index + MAX_LOOKAHEAD]
                factors = list(takewhile(_is_factor, following))
                if operator.text.lower() in TRIGONOMETRIC and to_plain_text(following[:2]) == "/2":  # a half angle
                    factors = list(following[:2])
                if bracket.get_script("^") or factors:
                    yield bracket, [bracket, *factors][-1]

    return _insert_brackets(latex, find_spans)


def widen_bare_arguments(latex: str) -> str:
    """Return `latex` with \\log a \\cdot b as \\log[a \\cdot b]."""

    def find_spans(row: Sequence[TexAtom]) -> Iterator[_Span]:
        for argument in _find_bare_arguments(row):
            if has_sign(argument, *_PRODUCT_SIGNS):
                yield argument[0], argument[-1]

    return _insert_brackets(latex, find_spans)


def narrow_bare_arguments(latex: str) -> str:
    """Return `latex` with \\cos 2x e^x as \\cos[2x] e^x: each argument ends at its first variable."""

    def find_spans(row: Sequence[TexAtom]) -> Iterator[_Span]:
        for argument in _find_bare_arguments(row):
            for atom, following in pairwise(argument):
                if atom.kind is AtomKind.LETTER and atom.text != r"\pi":
                    if following.kind is AtomKind.LETTER:
                        yield argument[0], atom
                    break

    return _insert_brackets(latex, find_spans)


def narrow_products(latex: str) -> str:
    """Return `latex` with \\prod_i x_i a as [\\prod_i x_i] a: each product ends at the last use of its index."""

    def find_spans(row: Sequence[TexAtom]) -> Iterator[_Span]:
        for index, operator in enumerate(row):
            if operator.is_sign(r"\prod"):
                body = list(takewhile(_is_operand, row[index + 1 : index + MAX_LOOKAHEAD]))
                letters = split_atoms(operator.get_script("_"), ["="])[0]
                names = {atom.text for atom in letters if atom.kind is AtomKind.LETTER}
                names = names or {atom.text for atom in find_subscript_letters(body)}
                uses = [
                    atom for atom in body if any(part.text in names for inner in walk_rows([atom]) for part in inner)
                ]
                if uses and uses[-1] is not body[-1]:
                    yield operator, uses[-1]

    return _insert_brackets(latex, find_spans)


def widen_evaluation_bars(latex: str) -> str:
    """Return `latex` with 1 - x |_a^b as [1 - x] |_a^b."""

    def find_spans(row: Sequence[TexAtom]) -> Iterator[_Span]:
        for side in split_atoms(strip_layout(row), RELATIONS):
            for index, atom in enumerate(side):
                if atom.is_sign("|", r"\mid") and atom.get_script("^"):
                    if has_sign(side[1:index], "+", "-"):
                        yield side[0], side[index - 1]
                    break

    return _insert_brackets(latex, find_spans)


def expand_bracketed_pairs(latex: str) -> str:
    """Return `latex` with (x, y) as an inner product and [A, B] as a commutator, instead of rows of two blocks."""

    def expand_pair(match: re.Match[str]) -> str:
        prefix, opening, left, right = match.groups()
        if opening == "(":
            return rf"{prefix}\langle {left}, {right} \rangle"
        return f"{prefix}(({left})({right}) - ({right})({left}))"

    return _BRACKETED_PAIR.sub(expand_pair, latex)


def _insert_brackets(latex: str, find_spans: Callable[[Sequence[TexAtom]], Iterator[_Span]]) -> str:
    """Return `latex` with square brackets around each span that `find_spans` yields for any of its rows."""
    try:
        spans = [span for row in walk_rows(parse_atoms(latex)) for span in find_spans(row)]
    except LimitExceededError:
        return latex
    insertions = [pair for first, last in spans for pair in ((first.start, "["), (last.end, "]"))]
    for offset, delimiter in sorted(insertions, key=lambda pair: (-pair[0], pair[1])):
        latex = latex[:offset] + delimiter + latex[offset:]
    return latex


def _find_bare_arguments(row: Sequence[TexAtom]) -> Iterator[list[TexAtom]]:
    """Yield, for each function without brackets, the factors and product signs up to the next operator."""

    def continues_argument(atom: TexAtom) -> bool:
        return atom.is_sign(*_PRODUCT_SIGNS) or (
            _is_operand(atom) and atom.kind is not AtomKind.WORD and atom.text != "d"
        )

    for index, operator in enumerate(row):
        if operator.kind is AtomKind.WORD and (
            operator.text.lower() in SCALAR_FUNCTIONS or operator.text.lower() in MATRIX_FUNCTIONS
        ):
            argument = list(takewhile(continues_argument, row[index + 1 : index + MAX_LOOKAHEAD]))
            while argument and argument[-1].is_sign(*_PRODUCT_SIGNS):
                argument.pop()
            if argument and not argument[0].is_delimited("(", "[", r"\{"):
                yield argument


def _is_operand(atom: TexAtom) -> bool:
    return atom.is_sign("!") or (
        atom.kind is not AtomKind.LAYOUT and atom.kind is not AtomKind.SIGN and starts_factor(atom)
    )


def group_matrix_powers(latex: str) -> str:
    """Return `latex` with A^2_{ij} as (A^2)_{ij}."""
    return _POWER_BEFORE_ENTRY.sub(r"(\1)", latex)


def _may_extend(operator: TexAtom, bracket: TexAtom) -> bool:
    """Return whether `bracket` may only group the first factor of the argument of `operator`."""
    if not bracket.is_delimited("(", "[", r"\{"):
        return False
    content = bracket.parts[0]
    is_sum = has_sign(content[1:], "+", "-")
    if operator.text in EXPECTATIONS:
        has_bare_mean = any(left.text in EXPECTATIONS and not right.parts for left, right in pairwise(content))
        return is_sum and (bracket.text != "[" or has_bare_mean)
    word = operator.text.lower() if operator.kind is AtomKind.WORD else ""
    if word in MATRIX_FUNCTIONS:
        return is_sum or (len(content) > 1 and bool(bracket.scripts))
    return word in SCALAR_FUNCTIONS and is_sum


def _is_factor(atom: TexAtom) -> bool:
    is_operand = atom.kind in (AtomKind.LETTER, AtomKind.DELIMITED) or atom.is_sign("!")
    return is_operand and not atom.is_spaced and atom.text not in (*EXPECTATIONS, "d")


# Each rewrite of one line, with the reason for `unknown` if a step is refuted only before that rewrite.
ALTERNATIVE_PARSES: tuple[tuple[Callable[[str], str], Message], ...] = (
    (to_decimal_commas, Message("ambiguous-number-comma")),
    (expand_shared_bounds, Message("ambiguous-chain-comma")),
    (group_matrix_powers, Message("ambiguous-entry-power")),
    (widen_operator_arguments, Message("ambiguous-operator-argument")),
    (widen_bare_arguments, Message("ambiguous-dotted-argument")),
    (narrow_bare_arguments, Message("ambiguous-bare-argument")),
    (narrow_products, Message("ambiguous-product-scope")),
    (widen_evaluation_bars, Message("ambiguous-evaluation-bar")),
    (expand_bracketed_pairs, Message("ambiguous-bracketed-pair")),
)
