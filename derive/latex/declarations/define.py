"""`define q = 1 - p`, with subscripts for a family and with parameters for a function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import product

from derive.latex.declarations.names import add_declaration, parse_declared_name
from derive.latex.elaboration.aliases import find_parameter_alias
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import has_sign
from derive.latex.elaboration.elaborator import run_elaborator
from derive.latex.elaboration.names.applications import build_signature, get_bracket_content
from derive.latex.elaboration.names.constants import infer_ones_size
from derive.latex.elaboration.patterns import normalize_name
from derive.latex.elaboration.scope import NameScope
from derive.latex.elaboration.statements import elaborate_in_ranges, select_used_ranges, split_qualifiers
from derive.latex.elaboration.values import capture_square, has_valid_shapes, walk_explicit_terms
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import parse_atoms, split_atoms
from derive.latex.syntax.atoms import strip_layout
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.shapes import Shape
from derive.terms.substitution import substitute

_SEPARATORS = (",", ";", "|", r"\mid", r"\|")
_MAX_SHAPE_CHOICES = 64  # tried for the undeclared parameters of one function


def parse_define(text: str, start: int, scope: NameScope) -> None:
    row = split_qualifiers(parse_atoms(text, start))
    sign_index = next((index for index, atom in enumerate(row.body) if atom.is_sign("=", ":=", r"\equiv")), None)
    if not sign_index:
        raise ParseError(Message("malformed-definition"), start)
    head, body = strip_layout(row.body[:sign_index]), row.body[sign_index + 1 :]
    has_parameters = len(head) > 1 and head[-1].is_delimited("(", "[") and not head[-1].scripts
    parameter_list = get_bracket_content(head.pop()) if has_parameters else []
    parameter_rows = split_atoms(parameter_list, _SEPARATORS) if has_parameters else []
    separators = [atom.text for atom in parameter_list if atom.is_sign(*_SEPARATORS)]
    names = [parse_declared_name(parameter_row, (), text, start)[0] for parameter_row in parameter_rows]
    if len(set(map(normalize_name, names))) < len(names):
        raise ParseError(Message("duplicate-declared-parameter"), start)
    if has_sign(body, "="):
        raise ParseError(Message("chained-definition"), next(atom for atom in body if atom.is_sign("=")).start)

    def elaborate_definition(parameters: tuple[t.Symbol, ...], elaborator: Elaborator) -> t.Definition:
        with elaborator.bind_symbols(*parameters):
            position = row.body[sign_index].end
            term, explicit_ranges = elaborate_in_ranges(
                elaborator, row, lambda: infer_ones_size(elaborator, elaborator.elaborate_term(body, position))
            )
        term = _resolve_squared_parameters(term, parameters, scope, start)
        index_ranges = [*select_used_ranges(term, list(elaborator.free_ranges.values())), *explicit_ranges]
        name, name_ranges = parse_declared_name(head, index_ranges, text, start)
        if len(name_ranges) < len(index_ranges):
            missing_index = next(
                index_range.index.name for index_range in index_ranges if index_range not in name_ranges
            )
            raise ParseError(Message("definition-lacks-index", name=name, index=missing_index), head[0].start)
        if parameters and name_ranges:  # a member of a family of functions takes its indices as its first arguments
            template = name if "#" in name else f"{name}_{{{','.join(f'#{n + 1}' for n in range(len(name_ranges)))}}}"
            return t.Definition(template, term, (*(index_range.index for index_range in name_ranges), *parameters))
        return t.Definition(name, term, parameters, name_ranges)

    definition = _infer_parameters(
        names, scope, lambda parameters: run_elaborator(scope, body, partial(elaborate_definition, parameters))
    )
    if alias := find_parameter_alias(definition):
        raise AmbiguousNotationError(Message("parameter-alias", parameter=alias[0].name, name=alias[1].name), start)
    add_declaration(definition, scope, head[0].start)
    if set(separators) - {","}:
        scope.declare_name(build_signature(definition, separators))


def _infer_parameters(
    names: list[str], scope: NameScope, elaborate_with: Callable[[tuple[t.Symbol, ...]], t.Definition]
) -> t.Definition:
    """Give each parameter the type of the name that it shadows; otherwise real, unless the body requires a shape."""
    shadowed = [_find_shadowed(name, scope) for name in names]
    undeclared = [name for name, symbol in zip(names, shadowed, strict=True) if symbol is None]

    def try_parameters(symbols: Iterable[t.Symbol]) -> t.Definition:
        others = iter(symbols)
        return elaborate_with(tuple(next(others) if symbol is None else symbol for symbol in shadowed))

    def find_definitions(shapes: Sequence[Shape | None]) -> list[t.Definition]:
        definitions = []
        for choice in (
            product(shapes, repeat=len(undeclared)) if len(shapes) ** len(undeclared) <= _MAX_SHAPE_CHOICES else ()
        ):
            with suppress(ParseError):
                definitions.append(
                    try_parameters(t.Symbol(name, shape=shape) for name, shape in zip(undeclared, choice, strict=True))
                )
        return [definition for definition in definitions if _has_valid_shapes(definition)]

    if undeclared and (sizes := _get_declared_sizes(scope)):
        shapes: list[Shape | None] = []
        for extra_shapes in ([None], [(size, t.ONE) for size in sizes], [(a, b) for a in sizes for b in sizes]):
            shapes += extra_shapes
            if len(definitions := find_definitions(shapes)) == 1:
                return definitions[0]
            if definitions:
                break
    try:
        return try_parameters(map(t.Symbol, undeclared))
    except ParseError:
        if not undeclared:
            raise
        return try_parameters(t.Symbol(name, t.Kind.INTEGER) for name in undeclared)  # a parameter may be an index


def _resolve_squared_parameters(
    body: t.Term, parameters: tuple[t.Symbol, ...], scope: NameScope, position: int
) -> t.Term:
    """A parameter \\sigma^2 shadows a declared \\sigma too, which is then its root."""
    for parameter in parameters:
        if all(other.name != f"{parameter.name}^2" for other in parameters):
            body = capture_square(body, parameter)
        name = normalize_name(parameter.name)
        root = _find_shadowed(name.removesuffix("^2"), scope) if name.endswith("^2") else None
        if root is not None and root in body.free_symbols() and root not in parameters:
            if root.kind not in (t.Kind.POSITIVE, t.Kind.NONNEGATIVE):
                raise AmbiguousNotationError(
                    Message("ambiguous-parameter-root", parameter=parameter.name, root=root.name), position
                )
            body = substitute(body, {root: t.Call("sqrt", (parameter,))})
    return body


def _find_shadowed(name: str, scope: NameScope) -> t.Symbol | None:
    for declaration in reversed(scope.names):
        if isinstance(declaration, t.Symbol) and not declaration.ranges and declaration.kind is not t.Kind.FUNCTION:
            if normalize_name(declaration.name) == normalize_name(name):
                return declaration
    return None


def _get_declared_sizes(scope: NameScope) -> list[t.Term]:
    shapes = [
        declaration.shape
        for declaration in scope.names
        if isinstance(declaration, t.Symbol) and declaration.shape and not declaration.ranges
    ]
    return list(dict.fromkeys(size for shape in shapes for size in shape if size != t.ONE))


def _has_valid_shapes(definition: t.Definition) -> bool:
    """Whether the shapes in its body fit, and no scalar parameter is transposed."""
    scalars = [t.Transpose(parameter) for parameter in definition.parameters if not parameter.shape]
    return has_valid_shapes(definition) and not any(part in scalars for part in walk_explicit_terms(definition.body))
