"""The construction of derivative terms: which symbols are held fixed, and the point of evaluation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from derive.latex.elaboration.aliases import are_aliases
from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.calculus.points import substitute_point
from derive.latex.elaboration.values import classify_shape, walk_explicit_terms
from derive.latex.errors import AmbiguousNotationError
from derive.latex.syntax import AtomKind, TexAtom, parse_atoms
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.dependencies import generalize_dependencies
from derive.terms.statements import Relation
from derive.terms.substitution import get_varied_symbol

Variables = Sequence[tuple[t.Term, bool]]  # pairs (variable, is_transposed)


def build_derivative(
    elaborator: Elaborator, body: t.Term, variables: Variables, notation: str, atom: TexAtom
) -> t.Term:
    for variable, is_transposed in sorted(variables, key=lambda pair: pair[1]):
        varied = get_varied_symbol(variable)
        for symbol in filter(elaborator.scope.is_declared, body.free_symbols()):
            if are_aliases(varied, symbol):
                raise AmbiguousNotationError(
                    Message("aliased-names", first=varied.name, second=symbol.name), atom.start
                )
        is_other_symbol = isinstance(body, t.Symbol) and body != varied
        implies_dependency = notation == "d" and is_other_symbol and not elaborator.scope.infer  # as dy/dx does
        if implies_dependency and not _is_dependent(elaborator, body, variable):
            raise AmbiguousNotationError(Message("undefined-dependent-variable", name=body), atom.start)
        is_gradient = classify_shape(body) == "scalar"
        body = t.Derivative(body, variable, notation)
        body = t.Transpose(body) if is_transposed and is_gradient else body
    return body


def _is_dependent(elaborator: Elaborator, symbol: t.Term, variable: t.Term) -> bool:
    """Return whether the assumptions in scope make `symbol` a function of `variable` in the dependency analysis."""
    statement = Relation("=", t.Derivative(symbol, variable, "d"), t.ZERO)
    generalized = generalize_dependencies(statement, elaborator.scope.assumptions)
    return generalized is not None and symbol not in generalized[0].free_symbols()


def resolve_derivative(
    elaborator: Elaborator, body: t.Term, variables: Variables, notation: str, atom: TexAtom, first: TexAtom
) -> t.Term:
    """Differentiate `body`, which begins at `first`. A bracketed application is differentiated as a value."""
    if not (first.is_delimited("[") or (isinstance(body, t.Apply) and first.kind is AtomKind.DELIMITED)):
        if isinstance(body, t.Apply) and _is_at_estimate(body, variables):
            return differentiate_at_arguments(elaborator, body, variables, notation, atom)
        if atom.is_sign(r"\partial") and _has_displaced_parameter(body, variables):
            raise AmbiguousNotationError(Message("ambiguous-partial-subscript", term=body), atom.start)
        for (variable, _), part in product(variables, walk_explicit_terms(body)):
            symbol = get_varied_symbol(variable)
            if symbol not in body.free_symbols() and _may_be_at_point(part, symbol, notation):
                if not elaborator.scope.infer or all(map(elaborator.scope.is_declared, part.free_symbols())):
                    raise AmbiguousNotationError(Message("ambiguous-derivative-point", term=part), atom.start)
    return build_derivative(elaborator, body, variables, notation, atom)


def _has_displaced_parameter(body: t.Term, variables: Variables) -> bool:
    r"""Return whether `body` is like h(y, x) under \partial_x, which may select the parameter x or the symbol x."""
    if not (isinstance(body, t.Apply) and isinstance(body.function, t.Definition)):
        return False
    pairs = product(variables, zip(body.function.parameters, body.arguments, strict=True))
    return any((variable is parameter) != (variable is argument) for (variable, _), (parameter, argument) in pairs)


def _may_be_at_point(term: t.Term, variable: t.Symbol, notation: str) -> bool:
    """Return whether `term` applies a function of `variable` to a point, at which its derivative may be meant."""
    if not isinstance(term, t.Apply):
        return False
    if isinstance(term.function, t.Definition):
        return any(parameter.name == variable.name for parameter in term.function.parameters)
    letters = [{_get_base_letter(symbol.name) for symbol in argument.free_symbols()} for argument in term.arguments]
    return notation == "d" or any(names <= {_get_base_letter(variable.name)} for names in letters)


def differentiate_at_arguments(
    elaborator: Elaborator, application: t.Apply, variables: Variables, notation: str, atom: TexAtom
) -> t.Term:
    """Return the derivative of a function with respect to its parameters, at the arguments of `application`."""
    function, names = application.function, [str(variable) for variable, _ in variables]
    if isinstance(function, t.Definition):
        is_as_written = application.arguments == function.parameters
    else:
        is_as_written = all(application.arguments.count(get_varied_symbol(variable)) == 1 for variable, _ in variables)
    if is_as_written and all(get_varied_symbol(variable) in application.arguments for variable, _ in variables):
        return build_derivative(elaborator, application, variables, notation, atom)
    if isinstance(function, t.Definition):
        parameters = {str(parameter): parameter for parameter in function.parameters}
        if all(name in parameters for name in names):
            variables = [
                (parameters[name], is_transposed) for name, (_, is_transposed) in zip(names, variables, strict=True)
            ]
            general = build_derivative(
                elaborator, replace(application, arguments=function.parameters), variables, notation, atom
            )
            return substitute_point(
                general, dict(zip(function.parameters, application.arguments, strict=True)), atom.start
            )
    if (
        len(application.arguments) == 1
        and len(set(names)) == 1
        and classify_shape(variables[0][0]) == classify_shape(application.arguments[0]) == "scalar"
    ):
        return replace(application, primes=application.primes + len(variables))
    raise AmbiguousNotationError(Message("ambiguous-derivative-argument", function=function.name), atom.start)


def _is_at_estimate(body: t.Apply, variables: Variables) -> bool:
    r"""Return whether `body` is like L(\hat{b}) under d/db, which denotes the derivative of L at \hat{b}, not 0."""
    if not isinstance(body.function, t.Definition):
        return False
    arguments = dict(zip(map(str, body.function.parameters), body.arguments, strict=True))
    for variable, _ in variables:
        argument = arguments.get(str(variable))
        if argument is not None and get_varied_symbol(variable) not in body.free_symbols():
            name = argument.base if isinstance(argument, t.Pow) else argument
            has_same_base = isinstance(name, t.Symbol | t.Definition) and _get_base_letter(
                name.name
            ) == _get_base_letter(str(variable))
            if has_same_base or classify_shape(variable) != "scalar":
                return True
    return False


def _get_base_letter(name: str) -> str:
    """Return `name` without its accent and scripts."""
    (first, *_) = parse_atoms(name)
    return (first.parts[0][0] if first.parts and first.parts[0] else first).text
