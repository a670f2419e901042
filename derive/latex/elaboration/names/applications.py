"""Applications of declared and defined functions."""

from __future__ import annotations

from contextlib import suppress

from derive.errors import DeriveError
from derive.latex.elaboration.algebra.scripts import apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import AtomCursor, get_superscripts, has_sign, strip_scripts
from derive.latex.elaboration.names.indices import find_match
from derive.latex.elaboration.patterns import Declaration, NameMatch, get_stem, to_plain_text
from derive.latex.elaboration.placeholders import build_opaque_application, build_opaque_term
from derive.latex.elaboration.values import classify_shape, has_valid_shapes
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, TexAtom, parse_atoms, split_atoms
from derive.latex.syntax.atoms import CLOSING_DELIMITERS, COMPARISONS, strip_layout
from derive.limits import MAX_NESTING_DEPTH
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.names import is_function
from derive.terms.shapes import infer_shape
from derive.terms.substitution import substitute

_SEPARATORS = {",": ", ", ";": "; ", "|": r" \mid ", r"\mid": r" \mid ", r"\|": r" \| "}
_SIGNATURE_MARK = "# separators "  # no formula can contain a #


def has_separators(bracket: TexAtom) -> bool:
    return has_sign(bracket.parts[0], *_SEPARATORS)


def get_bracket_content(bracket: TexAtom) -> list[TexAtom]:
    if bracket.closing != CLOSING_DELIMITERS.get(bracket.text, bracket.closing):
        raise ParseError(Message("mismatched-bracket", opening=bracket.text, closing=bracket.closing), bracket.start)
    return strip_layout(bracket.parts[0])


def check_is_product(declaration: Declaration, bracket: TexAtom, atom: TexAtom) -> None:
    """Raise if `bracket`, which follows the non-function `declaration`, can only be an argument list."""
    content = bracket.parts[0]
    if has_separators(bracket):
        raise ParseError(Message("not-a-function", name=declaration.name), atom.start)
    if isinstance(declaration, t.Definition) and len(content) == 1 and not (bracket.scripts or bracket.is_spaced):
        if content[0].kind is AtomKind.LETTER and not content[0].get_script("^"):
            raise AmbiguousNotationError(Message("definition-without-parameters", name=declaration.name), atom.start)


def elaborate_application(elaborator: Elaborator, cursor: AtomCursor, match: NameMatch, atom: TexAtom) -> t.Term:
    function, scripts, primes = match.declaration, match.scripts, 0
    while scripts and (order := _get_derivative_order(scripts[0].atoms)):
        primes, scripts = primes + order, scripts[1:]
    if scripts and not to_plain_text(scripts[0].atoms).isdigit():
        atoms = [atom, cursor.take_atom()] if cursor.peek_bracket() else [atom]
        return build_opaque_term(elaborator, atoms, Message("unsupported-superscript", operator=function.name))
    leading = tuple(elaborator.elaborate_value(fragment, atom.start, "index") for fragment in match.indices)
    bracket = cursor.peek_bracket()
    if bracket is None:
        term = t.Apply(function, _get_implicit_arguments(elaborator, function, atom), primes)
        return apply_scripts(elaborator, term, scripts, atom)
    content = get_bracket_content(cursor.take_atom())
    if elaborator.scope.infer and bracket.get_script("_") and isinstance(function, t.Symbol):  # an entry of the result
        entry = build_opaque_term(elaborator, [atom, strip_scripts(bracket, "_")])
        return apply_scripts(elaborator, entry, get_superscripts(bracket), bracket)
    try:
        arguments, separators = _elaborate_arguments(elaborator, content, bracket)
    except ParseError as error:
        if isinstance(function, t.Definition):
            raise
        return build_opaque_application(elaborator, atom, bracket, error)
    if isinstance(function, t.Definition):
        if len(leading) + len(arguments) != len(function.parameters):
            expected_count = len(function.parameters) - len(leading)
            raise ParseError(
                Message("wrong-argument-count", function=function.name, expected=expected_count, actual=len(arguments)),
                bracket.start,
            )
        if elaborator.is_claim and not elaborator.scope.infer:
            _check_separators(elaborator, function, separators, bracket.start)
        function = _specialize_shapes(elaborator, function, arguments, bracket.start)
    elif leading or any(separator != ", " for separator in separators):
        function = _build_template_function(function, len(leading), separators)
    if primes and len(leading) + len(arguments) > 1:
        raise AmbiguousNotationError(Message("multivariate-prime"), atom.start)
    term = t.Apply(function, (*leading, *arguments), primes)
    return apply_scripts(elaborator, term, [*scripts, *bracket.scripts], bracket)


def build_signature(function: t.Definition, separators: list[str]) -> t.Symbol:
    """Return the name under which a scope records the `separators` between the parameters of `function`."""
    codes = "".join(text if (text := separator.strip()) in (",", ";") else "|" for separator in separators)
    return t.Symbol(function.name + _SIGNATURE_MARK + codes, t.Kind.FUNCTION)


def _check_separators(elaborator: Elaborator, function: t.Definition, separators: list[str], position: int) -> None:
    """Raise if a call has a bar where the definition has a comma, or the reverse: p(x | y) is not p(x, y)."""
    prefix = function.name + _SIGNATURE_MARK
    actual = build_signature(function, separators).name.removeprefix(prefix)
    recorded = (named.name.removeprefix(prefix) for named in elaborator.scope.names if named.name.startswith(prefix))
    expected = next(recorded, "," * len(actual))
    if any(";" not in pair and pair[0] != pair[1] for pair in zip(expected, actual, strict=False)):
        raise AmbiguousNotationError(Message("separator-mismatch", function=function.name), position)


def _get_derivative_order(superscript: list[TexAtom]) -> int:
    """Return the derivative order that `superscript` denotes, or 0."""
    text = to_plain_text(superscript)
    if text[:1] == "(" and text[1:-1].isdigit() and len(text) < 6 and int(text[1:-1]) <= MAX_NESTING_DEPTH:
        return int(text[1:-1])
    return int(text == "'")


def _get_implicit_arguments(elaborator: Elaborator, function: Declaration, atom: TexAtom) -> tuple[t.Term, ...]:
    r"""Return the parameters of `function` as resolved in the current scope: the L of dL/d\beta is L(\beta)."""
    if isinstance(function, t.Definition) and "#" not in function.name:
        return tuple(_resolve_parameter(elaborator, parameter, atom) for parameter in function.parameters)
    raise AmbiguousNotationError(Message("missing-arguments", function=function.name), atom.start)


def _resolve_parameter(elaborator: Elaborator, parameter: t.Symbol, atom: TexAtom) -> t.Term:
    r"""Return `parameter` as resolved in the current scope: \sigma^2 is the square of a declared \sigma."""
    name = parse_atoms(parameter.name)
    match = find_match(elaborator, get_stem(name), name[-1])
    if (
        match is None
        or match.indices
        or is_function(match.declaration)
        or (match.scripts and to_plain_text(match.scripts[0].atoms) != "2")
    ):
        return parameter
    return apply_scripts(elaborator, match.declaration, match.scripts, atom)


def _specialize_shapes(
    elaborator: Elaborator, function: t.Definition, arguments: list[t.Term], position: int
) -> t.Definition:
    """Return `function` with each undeclared parameter given the shape of its column argument, if that is valid."""
    pairs = zip(reversed(function.parameters), reversed(arguments), strict=False)
    nonscalars = {
        parameter: argument
        for parameter, argument in pairs
        if parameter.shape is None and classify_shape(argument) != "scalar"
    }
    if not nonscalars:
        return function
    are_undeclared = all(
        parameter in function.body.free_symbols() and parameter not in elaborator.scope.names
        for parameter in nonscalars
    )
    if are_undeclared and all(classify_shape(argument) == "column" for argument in nonscalars.values()):
        shaped = {
            parameter: t.Symbol(parameter.name, shape=infer_shape(argument))
            for parameter, argument in nonscalars.items()
        }
        with suppress(DeriveError):
            body = substitute(function.body, shaped)
            if has_valid_shapes(body):
                return t.Definition(
                    function.name, body, tuple(shaped.get(parameter, parameter) for parameter in function.parameters)
                )
    name = next(iter(nonscalars)).name
    raise AmbiguousNotationError(
        Message("undeclared-parameter-shape", function=function.name, parameter=name), position
    )


def _elaborate_arguments(
    elaborator: Elaborator, content: list[TexAtom], bracket: TexAtom
) -> tuple[list[t.Term], list[str]]:
    signs = [*_SEPARATORS, *(COMPARISONS if elaborator.scope.infer else ())]
    for atom in content:
        if atom.scripts and atom.is_sign(*signs):
            raise AmbiguousNotationError(Message("unsupported-script", operator=atom.text), atom.start)
    fragments = split_atoms(content, signs)
    separators = [_SEPARATORS.get(atom.text, f" {atom.text} ") for atom in content if atom.is_sign(*signs)]
    for index in range(len(fragments) - 2, 0, -1):
        if not fragments[index] and separators[index - 1 : index + 1] == [_SEPARATORS["|"]] * 2:
            del fragments[index]
            separators[index - 1 : index + 1] = [_SEPARATORS[r"\|"]]
    return [elaborator.elaborate_value(fragment, bracket.start) for fragment in fragments], separators


def _build_template_function(function: t.Symbol, index_count: int, separators: list[str]) -> t.Symbol:
    """Return a function named after its indices and `separators`, so that p(y | x) differs from p(y, x).

    A member of a family of functions takes its indices as leading arguments.
    """
    name = function.name
    if missing := [f"#{number}" for number in range(1, index_count + 1) if f"#{number}" not in name]:
        name = (f"{{{name}}}" if "_" in name else name) + f"_{{{','.join(missing)}}}"
    placeholders = [f"#{index_count + index}{separator}" for index, separator in enumerate([*separators, ""], 1)]
    return t.Symbol(f"{name}({''.join(placeholders)})", t.Kind.FUNCTION)
