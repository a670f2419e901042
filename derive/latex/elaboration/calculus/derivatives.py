r"""Derivative notation (d/dx, \partial and \nabla) and the extent of its operand."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from derive.latex.elaboration.algebra import products
from derive.latex.elaboration.algebra.scripts import TRANSPOSES, apply_scripts
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.calculus.derivative_terms import (
    Variables,
    build_derivative,
    differentiate_at_arguments,
    resolve_derivative,
)
from derive.latex.elaboration.cursor import (
    MAX_LOOKAHEAD,
    AtomCursor,
    get_superscripts,
    has_sign,
    starts_factor,
    strip_scripts,
)
from derive.latex.elaboration.names import applications, indices
from derive.latex.elaboration.patterns import Declaration, get_stem, is_name, to_plain_text
from derive.latex.elaboration.placeholders import build_opaque_term
from derive.latex.elaboration.series.ranges import CONVENTIONAL_INDICES
from derive.latex.elaboration.values import classify_shape, is_integer_name, require_value
from derive.latex.errors import AmbiguousNotationError, ParseError, check_nesting
from derive.latex.syntax import AtomKind, TexAtom
from derive.latex.syntax.atoms import strip_layout
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.names import is_function
from derive.terms.substitution import get_varied_symbol


def _split_differentials(atoms: Sequence[TexAtom]) -> list[TexAtom]:
    r"""Return `atoms` with each \mathrm{dx} split into d and x."""
    row: list[TexAtom] = []
    for atom in strip_layout(atoms):
        if atom.kind is AtomKind.WORD and len(atom.text) == 2 and atom.text[0] == "d":
            row += [replace(strip_scripts(atom), text="d"), replace(atom, kind=AtomKind.LETTER, text=atom.text[1])]
        else:
            row.append(atom)
    return row


def _split_fraction(fraction: TexAtom) -> tuple[list[TexAtom], list[TexAtom]]:
    r"""Return the numerator and denominator of `fraction`, restoring a \partial that only the denominator omits."""
    numerator, denominator = map(_split_differentials, fraction.parts)
    is_omitted = (
        numerator
        and numerator[0].is_sign(r"\partial")
        and len(denominator) == 1
        and denominator[0].kind is AtomKind.LETTER
    )
    return numerator, [strip_scripts(numerator[0]), *denominator] if is_omitted else denominator


def _is_differential_sign(atom: TexAtom) -> bool:
    return atom.text in ("d", r"\partial") and not atom.get_script("_")


def is_derivative(elaborator: Elaborator, atom: TexAtom | None) -> bool:
    if atom is None or atom.text != r"\frac" or atom.kind is not AtomKind.COMMAND:
        return atom is not None and atom.is_sign(r"\nabla", r"\partial")
    numerator, denominator = _split_fraction(atom)
    if not (
        numerator
        and _is_differential_sign(numerator[0])
        and len(denominator) > 1
        and _is_differential_sign(denominator[0])
        and starts_factor(denominator[1])
    ):
        return False
    declared = _lookup_declared_d(elaborator, numerator[0])
    if declared is None:
        return True
    variable = indices.lookup_name(elaborator, denominator[1]) if denominator[1].kind is AtomKind.LETTER else None
    if denominator[1].kind is not AtomKind.LETTER or (variable is not None and is_integer_name(variable)):
        return False
    if is_integer_name(declared) or len(numerator) == 1:  # a d that would cancel is unlikely to be a factor
        return True
    if denominator[0].end == denominator[1].start:
        raise AmbiguousNotationError(Message("ambiguous-differential"), atom.start)
    return False


def _lookup_declared_d(elaborator: Elaborator, mark: TexAtom) -> Declaration | None:
    return (
        indices.lookup_name(elaborator, strip_scripts(mark))
        if mark.kind is AtomKind.LETTER and not elaborator.scope.infer
        else None
    )


def elaborate_derivative_fraction(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    if not is_derivative(elaborator, atom):
        return None
    (mark, *numerator), denominator = _split_fraction(atom)
    order = to_plain_text(mark.get_script("^")) or "1"
    if not order.isdigit():
        atoms = [atom]
        while not numerator and starts_factor(cursor.peek_atom()):
            atoms.append(cursor.take_atom())
        return build_opaque_term(elaborator, atoms, Message("symbolic-derivative-order", order=order))
    check_nesting(elaborator.depth + int(order))
    variables = _elaborate_variables(elaborator, denominator, int(order))
    notation = "d" if mark.text == "d" else "partial"
    if (
        numerator
        and not atom.scripts
        and (term := _differentiate_function(elaborator, cursor, numerator, variables, notation)) is not None
    ):
        return term
    if numerator:
        body = elaborator.elaborate_value(numerator, atom.start)
        if _lookup_declared_d(elaborator, mark) and not _depends_on(body, variables):
            raise AmbiguousNotationError(Message("ambiguous-differential"), atom.start)
        return apply_scripts(
            elaborator,
            resolve_derivative(elaborator, body, variables, notation, atom, numerator[0]),
            atom.scripts,
            atom,
        )
    if atom.scripts:
        raise AmbiguousNotationError(Message("unsupported-script", operator="d/dx"), atom.start)
    return _differentiate_operand(elaborator, cursor, variables, notation, atom)


def _differentiate_function(
    elaborator: Elaborator, cursor: AtomCursor, name: list[TexAtom], variables: Variables, notation: str
) -> t.Term | None:
    """Elaborate df/dx or df/dx (a), where the bracket holds arguments. Return None if `name` is not a function."""
    match = indices.find_match(elaborator, get_stem(name), name[-1]) if is_name(name) else None
    function = match.declaration if match and is_function(match.declaration) else None
    bracket = cursor.peek_bracket("(")
    has_arguments = bracket and (len(bracket.parts[0]) == 1 or applications.has_separators(bracket))
    if function is None and not (elaborator.scope.infer and has_arguments and len(name) == 1 and is_name(name)):
        return None
    if bracket is None:
        if not isinstance(function, t.Symbol) or match is None or match.scripts or match.indices or notation != "d":
            return None
        return build_derivative(elaborator, t.Apply(function, (variables[0][0],)), variables, notation, name[0])
    if not has_arguments:
        if isinstance(function, t.Definition) and len(function.parameters) > 1:
            return None
        raise AmbiguousNotationError(Message("ambiguous-derivative-bracket"), bracket.start)
    application = elaborator.elaborate_value([*name, strip_scripts(bracket)], bracket.start)
    if not isinstance(application, t.Apply):
        return None
    cursor.take_atom()
    return apply_scripts(
        elaborator,
        differentiate_at_arguments(elaborator, application, variables, notation, bracket),
        bracket.scripts,
        bracket,
    )


def _elaborate_variables(elaborator: Elaborator, denominator: list[TexAtom], order: int) -> list[tuple[t.Term, bool]]:
    r"""Return pairs (variable, is_transposed) in order of application. d/d\sigma^2 is a first derivative."""
    fragments: list[list[TexAtom]] = []
    for atom in denominator:
        if _is_differential_sign(atom) and (not fragments or fragments[-1]):
            if atom.scripts:
                raise AmbiguousNotationError(Message("unsupported-differential-script", operator=atom.text), atom.start)
            fragments.append([])
        else:
            fragments[-1].append(atom)
    variables: list[tuple[t.Term, bool]] = []
    for fragment in fragments:
        if not fragment:
            raise ParseError(Message("missing-differentiation-variable"), denominator[-1].end)
        last, multiplicity, superscripts = fragment[-1], 1, get_superscripts(fragment[-1])
        power = to_plain_text(superscripts[-1].atoms) if superscripts else ""
        is_transposed = power in TRANSPOSES and indices.lookup_name(elaborator, last) is indices.lookup_name(
            elaborator, strip_scripts(last, "_")
        )
        if is_transposed or (power.isdigit() and order > len(fragments) and 1 < int(power) <= order):
            multiplicity = 1 if is_transposed else int(power)
            fragment = [*fragment[:-1], replace(last, scripts=(*strip_scripts(last, "_").scripts, *superscripts[:-1]))]
        variable = _elaborate_variable(elaborator, fragment)
        if is_transposed and not elaborator.scope.infer and classify_shape(variable) == "scalar" and power != r"\top":
            raise AmbiguousNotationError(
                Message("ambiguous-variable-superscript", superscript=power, variable=variable), last.start
            )
        variables += [(variable, is_transposed)] * multiplicity
    if len(variables) != order:
        raise ParseError(
            Message("derivative-order-mismatch", numerator=order, denominator=len(variables)), denominator[0].start
        )
    return variables if any(is_transposed for _, is_transposed in variables) else variables[::-1]


def _elaborate_variable(elaborator: Elaborator, atoms: Sequence[TexAtom]) -> t.Term:
    variable = elaborator.elaborate_value(atoms, atoms[0].start)
    name = variable.base if isinstance(variable, t.Pow) and variable.exponent == t.TWO else variable
    name = name.matrix if isinstance(name, t.Entry) else name
    name = name.family if isinstance(name, t.Member) else name
    if not isinstance(name, t.Symbol):
        raise AmbiguousNotationError(Message("invalid-differentiation-variable", variable=variable), atoms[0].start)
    return variable


def _differentiate_operand(
    elaborator: Elaborator, cursor: AtomCursor, variables: Variables, notation: str, atom: TexAtom
) -> t.Term:
    """Differentiate the factors up to the next derivative, or only a bracket that delimits the operand."""
    first, start = cursor.peek_bracket(), cursor.index
    if first and not first.scripts and (first.text != "(" or not has_sign(first.parts[0], "+", "-")):
        factors = products.elaborate_factors(elaborator, cursor, lambda _: True)
        if (
            first.text == "("
            and starts_factor(cursor.peek_atom())
            and not is_derivative(elaborator, cursor.peek_atom())
        ):
            _check_constant(
                products.elaborate_factors(elaborator, AtomCursor(cursor.atoms[cursor.index :], cursor.position)),
                variables,
            )
    else:
        factors = products.elaborate_factors(
            elaborator, cursor, lambda lookahead: is_derivative(elaborator, cursor.peek_atom(lookahead))
        )
        breaks = [index for index, factor in enumerate(factors) if factor.operator not in ("", *products.SLASHES)]
        if first and not first.scripts and factors[1:] and factors[1].operator not in products.SLASHES:
            breaks = [1] if not factors[1].atom.is_delimited("(") or factors[1].operator else breaks
        if breaks and any(_depends_on(factor.term, variables) for factor in factors[: breaks[0]]):
            _check_constant(factors[breaks[0] :], variables)
        if _stops_at_function(factors, variables):
            cursor.index = cursor.atoms.index(factors[1].atom, start) - bool(factors[1].operator)
            factors = factors[:1]
    body = require_value(products.multiply_factors(elaborator, factors), factors[0].atom.start)
    return resolve_derivative(elaborator, body, variables, notation, atom, cursor.atoms[start])


def _stops_at_function(factors: Sequence[products.ParsedFactor], variables: Variables) -> bool:
    r"""Return whether the operand is only the first factor, as in \nabla^2_x f(x) v, where the Hessian multiplies v."""
    if len(factors) < 2 or not isinstance(factors[0].term, t.Apply) or classify_shape(variables[0][0]) == "scalar":
        return False
    is_nonscalar = factors[1].term is not None and classify_shape(factors[1].term) != "scalar"
    return is_nonscalar and classify_shape(factors[0].term) == "scalar" and not _depends_on(factors[1].term, variables)


def _depends_on(term: t.Term | None, variables: Variables) -> bool:
    return term is not None and any(get_varied_symbol(variable) in term.free_symbols() for variable, _ in variables)


def _check_constant(factors: Sequence[products.ParsedFactor], variables: Variables) -> None:
    for factor in factors:
        if _depends_on(factor.term, variables):
            raise AmbiguousNotationError(Message("ambiguous-operator-scope", operator="derivative"), factor.atom.start)


def elaborate_derivative_operator(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    r"""Elaborate \nabla_x, \partial_x, \nabla f(x) or \partial y / \partial x."""
    subscript, order = atom.get_script("_"), to_plain_text(atom.get_script("^")) or "1"
    notation = "nabla" if atom.text == r"\nabla" else "partial"
    if order not in ("1", "2"):
        raise AmbiguousNotationError(Message("unsupported-superscript", operator=atom.text), atom.start)
    if not subscript and notation == "partial":
        if (term := elaborate_slash_derivative(elaborator, cursor, atom)) is None:
            raise ParseError(Message("malformed-partial-derivative"), atom.start)
        return term
    variables = [(_elaborate_variable(elaborator, subscript), False)] * int(order) if subscript else []
    if variables and isinstance(variable := variables[0][0], t.Symbol) and _is_index(elaborator, variable):
        raise AmbiguousNotationError(
            Message("index-as-differentiation-variable", index=variable.name, operator=atom.text), atom.start
        )
    bracket = cursor.peek_atom(1)
    if (
        bracket
        and bracket.is_delimited("(")
        and (not subscript or to_plain_text(bracket.get_script("^")) in TRANSPOSES)
    ):
        # In \nabla f(x)^T v, it is the gradient that is transposed.
        body = elaborator.elaborate_value([cursor.atoms[cursor.index], strip_scripts(bracket)], atom.start)
        if isinstance(body, t.Apply) and classify_shape(body) == "scalar" and (subscript or len(body.arguments) == 1):
            cursor.index += 2
            if not variables and isinstance(body.function, t.Definition):
                variables = [(body.function.parameters[0], False)] * int(order)
                term = differentiate_at_arguments(elaborator, body, variables, notation, atom)
            else:
                variables = variables or [(_elaborate_variable(elaborator, bracket.parts[0]), False)] * int(order)
                term = resolve_derivative(elaborator, body, variables, notation, atom, atom)
            return apply_scripts(elaborator, term, bracket.scripts, atom)
    function = (
        indices.lookup_name(elaborator, name)
        if not subscript and (name := cursor.peek_atom()) and not name.scripts
        else None
    )
    if (
        isinstance(function, t.Definition)
        and len(function.parameters) == 1
        and not (bracket and bracket.is_delimited("("))
    ):
        variables = [(function.parameters[0], False)] * int(order)
        return build_derivative(elaborator, elaborator.elaborate_factor(cursor), variables, notation, atom)
    if not subscript:
        raise AmbiguousNotationError(Message("ambiguous-gradient-variable"), atom.start)
    return _differentiate_operand(elaborator, cursor, variables, notation, atom)


def _is_index(elaborator: Elaborator, symbol: t.Symbol) -> bool:
    is_inferred_index = bool(elaborator.scope.infer) and symbol.name in CONVENTIONAL_INDICES
    return (
        symbol in elaborator.ranges
        or is_inferred_index
        or (is_integer_name(symbol) and symbol not in elaborator.scope.names)
    )


def elaborate_slash_derivative(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term | None:
    """Elaborate the dy/dx or d/dx that begins at `atom`, or return None."""
    remainder = cursor.atoms[cursor.index - 1 : cursor.index + MAX_LOOKAHEAD]
    slash = next((index for index, other in enumerate(remainder) if other.is_sign("/", "+", "-", "=")), len(remainder))
    if (
        slash + 2 >= len(remainder)
        or to_plain_text([remainder[slash]]) != "/"
        or remainder[slash + 1].text != atom.text
    ):
        return None
    fraction = TexAtom(
        AtomKind.COMMAND,
        r"\frac",
        atom.start,
        remainder[slash + 2].end,
        (remainder[:slash], remainder[slash + 1 : slash + 3]),
    )
    if not is_derivative(elaborator, fraction):
        return None
    cursor.index += slash + 2
    return elaborate_derivative_fraction(elaborator, cursor, fraction)
