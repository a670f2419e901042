"""Integrals, and the evaluation of a term between two bounds or at a point."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.calculus.points import substitute_point
from derive.latex.elaboration.cursor import MAX_LOOKAHEAD, AtomCursor, has_sign, starts_factor, strip_scripts, walk_rows
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.names.vocabulary import PROBABILITIES
from derive.latex.elaboration.patterns import Declaration, get_name_key, to_plain_text
from derive.latex.elaboration.placeholders import build_opaque_term, record_placeholder
from derive.latex.elaboration.values import capture_variable, contains_matrix, is_integer_name
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import RELATIONS, AtomKind, TexAtom, split_atoms, to_latex
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.names import is_function
from derive.terms.node import Node
from derive.terms.substitution import is_random

_TERM_TERMINATORS = RELATIONS | {"+", "-", r"\cap", r"\cup"}
_HALF_LINES = (r"\mathbb{R}_+", r"\mathbb{R}^+")
_CONVENTIONAL_VARIABLES = "xtzuy"
_RESERVED_NAMES = ("e", "d", r"\pi")


def elaborate_integral(elaborator: Elaborator, cursor: AtomCursor, atom: TexAtom) -> t.Term:
    first = cursor.index
    parsed = _split_integrand(elaborator, cursor)
    if parsed is None:
        marks = (
            index
            for index, (left, right) in enumerate(pairwise(cursor.atoms[first:]), first)
            if left.text == "d" and right.parts
        )
        if (mark := next(marks, None)) is None:
            raise ParseError(Message("missing-differential"), atom.start)
        cursor.index = mark + 2
        return build_opaque_term(
            elaborator, cursor.atoms[first - 1 : cursor.index], Message("unsupported-differential")
        )
    integrand, variable_atom = parsed
    variable = t.Symbol(get_name_key([variable_atom]))
    low, high = _elaborate_bounds(elaborator, atom, variable)
    declared = indices.lookup_name(elaborator, variable_atom)
    if isinstance(declared, t.Symbol) and declared.shape:
        atoms = [atom, *integrand, TexAtom(AtomKind.WORD, "d", variable_atom.start, variable_atom.start), variable_atom]
        return build_opaque_term(elaborator, atoms, Message("nonscalar-integration-variable", variable=variable.name))
    elaborator.scope.last_integration_variable = variable.name
    with elaborator.bind_symbols(variable):
        body = elaborator.elaborate_value(integrand, atom.end) if integrand else t.ONE
    body = capture_variable(body, variable, elaborator.scope, atom.start)
    if _is_integrator(declared, variable_atom, cursor.peek_bracket("("), variable in body.free_symbols()):
        cursor.index += bool(cursor.peek_bracket("("))
        return build_opaque_term(
            elaborator,
            cursor.atoms[first - 1 : cursor.index],
            Message("stieltjes-differential", variable=variable.name),
        )
    if cause := _diagnose_alias(body, variable_atom):
        return build_opaque_term(elaborator, cursor.atoms[first - 1 : cursor.index], cause)
    return t.Integral(body, variable, low, high)


def _is_integrator(
    declared: Declaration | None, variable_atom: TexAtom, bracket: TexAtom | None, is_in_integrand: bool
) -> bool:
    """Return whether `variable_atom` is a function, a process or a measure, as in dG(x), dW_t and dP."""
    if declared is not None and is_function(declared):
        return True
    if isinstance(declared, t.Definition) and not is_in_integrand:
        return True
    if (
        declared is not None
        and is_random(declared)
        and any(atom.kind is AtomKind.LETTER for atom in variable_atom.get_script("_"))
    ):
        return True
    if bracket is not None and not bracket.is_spaced:
        return not (is_in_integrand and has_sign(bracket.parts[0], "+", "-"))
    return (
        declared is None and not is_in_integrand and variable_atom.text in PROBABILITIES and variable_atom.text != "p"
    )


def _diagnose_alias(body: t.Term, variable_atom: TexAtom) -> Message | None:
    """Return an error if a subterm of `body` varies with `variable_atom` but has a different name.

    Examples are x under dx^2, and x_j or the vector x under dx_i.
    """
    if not variable_atom.scripts:
        return None
    subscript, superscript = to_plain_text(variable_atom.get_script("_")), variable_atom.get_script("^")
    is_power = bool(superscript) and superscript[0].kind in (AtomKind.NUMBER, AtomKind.LETTER)
    base_name = get_name_key([strip_scripts(variable_atom, "_")])

    def search_node(node: Node) -> t.Term | None:
        match node:
            case t.Member(t.Symbol(name), subscripts) | t.Entry(t.Symbol(name), subscripts) if (
                name == variable_atom.text
            ):
                numbers = [str(index) for index in subscripts if isinstance(index, t.Number)]
                digits = subscript.replace(",", "")
                is_distinct = digits.isdigit() and len(numbers) == len(subscripts) and "".join(numbers) != digits
                return node if subscript and not is_distinct else None
            case t.Symbol(name):
                is_container = bool(subscript and (node.shape or node.ranges)) and name == variable_atom.text
                return node if is_container or (is_power and name == base_name) else None
        return next((alias for child in node.get_children() if (alias := search_node(child)) is not None), None)

    alias = search_node(body)
    return None if alias is None else Message("bound-variable-alias", alias=alias, variable=to_latex([variable_atom]))


def _match_differential(atoms: Sequence[TexAtom], index: int) -> tuple[TexAtom, int] | None:
    """Return the variable and the atom count of the differential at `atoms[index]`, or None."""
    atom = atoms[index]
    if atom.kind is AtomKind.WORD and len(atom.text) == 2 and atom.text[0] == "d":
        return replace(atom, kind=AtomKind.LETTER, text=atom.text[1]), 1
    if atom.text == "d" and not atom.scripts and index + 1 < len(atoms):
        following = atoms[index + 1]
        if following.kind is AtomKind.LETTER or (following.kind is AtomKind.WORD and len(following.text) == 1):
            return replace(following, kind=AtomKind.LETTER), 2
    return None


def _split_integrand(elaborator: Elaborator, cursor: AtomCursor) -> tuple[list[TexAtom], TexAtom] | None:
    atoms, first, depth = cursor.atoms, cursor.index, 0
    for index in range(first, len(atoms)):
        atom = atoms[index]
        depth += atom.is_sign(r"\int")
        upper = atom.parts[0] if atom.text == r"\frac" and not atom.scripts else []
        differential = _match_differential(atoms, index)
        if differential and atom.kind is AtomKind.LETTER and indices.lookup_name(elaborator, atom) is not None:
            after = atoms[index + 2] if index + 2 < len(atoms) else None
            is_last = not any(
                _match_differential(atoms, later) for later in range(index + 1, len(atoms))[:MAX_LOOKAHEAD]
            )
            differential = differential if (atom.is_spaced or is_last or not starts_factor(after)) else None
        if differential and not depth:
            cursor.index = index + differential[1]
            if index == first and starts_factor(cursor.peek_atom()):
                raise AmbiguousNotationError(Message("differential-before-integrand"), atom.start)
            return atoms[first:index], differential[0]
        depth -= bool(differential)
        if (
            not depth
            and len(upper) > 1
            and (differential := _match_differential(upper, len(upper) - 2))
            and differential[1] == 2
        ):
            if (
                not any(lower.text == "d" for lower in atom.parts[1][:1])
                and indices.lookup_name(elaborator, upper[-2]) is None
            ):
                cursor.index = index + 1
                numerator = upper[:-2] or [TexAtom(AtomKind.NUMBER, "1", atom.start, atom.start)]
                return [*atoms[first:index], replace(atom, parts=(numerator, atom.parts[1]))], differential[0]
    return None


def _elaborate_bounds(elaborator: Elaborator, atom: TexAtom, variable: t.Symbol) -> tuple[t.Term, t.Term]:
    subscript, superscript = atom.get_script("_"), atom.get_script("^")
    if subscript and superscript:
        low, high = (
            elaborator.elaborate_value(_strip_variable_prefix(bound, variable), atom.start)
            for bound in (subscript, superscript)
        )
        return low, high
    names_variable = (
        len(subscript) > 2 and subscript[1].is_sign(r"\in") and get_name_key(subscript[:1]) == variable.name
    )
    region = subscript[2:] if names_variable else subscript
    if to_plain_text(region) == r"\mathbb{R}" and not superscript:
        return t.Neg(t.INFINITY), t.INFINITY
    if to_plain_text(region) in _HALF_LINES and not superscript:
        return t.ZERO, t.INFINITY
    region_label = to_latex([*region, *superscript]) or variable.name
    record_placeholder(
        elaborator, f"the bounds of the integral over {region_label}", atom, Message("missing-integration-bounds")
    )
    if (
        superscript
        or indices.find_bound_indices(elaborator, region)
        or has_sign(region, *RELATIONS)
        or any(part.kind is AtomKind.DELIMITED for part in region)
    ):
        # The bounds are functions of the names in the region, which a sum or a derivative may vary.
        bounds = [replace(atom, kind=AtomKind.WORD, text=name) for name in ("inf", "sup")]
        return build_opaque_term(elaborator, bounds[:1]), build_opaque_term(elaborator, bounds[1:])
    return t.Symbol(rf"\inf_{{{region_label}}}"), t.Symbol(rf"\sup_{{{region_label}}}")


def _strip_variable_prefix(bound: list[TexAtom], variable: t.Symbol) -> list[TexAtom]:
    return bound[2:] if bound[1:2] and bound[1].is_sign("=") and get_name_key(bound[:1]) == variable.name else bound


def elaborate_evaluation_bar(
    elaborator: Elaborator, cursor: AtomCursor, earlier: Sequence[t.Term | None]
) -> t.Term | None:
    r"""Elaborate F \big|_a^b if the product at `cursor` ends in an evaluation bar. Otherwise return None."""
    for index in range(cursor.index, min(cursor.index + MAX_LOOKAHEAD, len(cursor.atoms))):
        bar = cursor.atoms[index]
        if bar.kind is not AtomKind.SIGN:
            continue
        if bar.text in _TERM_TERMINATORS:
            break
        if bar.is_sign("|", r"\mid") and bar.scripts and index > cursor.index:
            content, cursor.index = cursor.atoms[cursor.index : index], index + 1
            term = elaborate_increment(elaborator, content, bar)
            name = term.variable.name if isinstance(term, t.Increment) else to_plain_text(bar.get_script("_")[:1])
            preceding = [previous for previous in earlier[-MAX_LOOKAHEAD:] if previous is not None]
            if any(symbol.name == name for previous in preceding for symbol in previous.free_symbols()):
                raise AmbiguousNotationError(Message("ambiguous-evaluation-scope", variable=name), bar.start)
            return term
    return None


def is_increment(elaborator: Elaborator, bracket: TexAtom) -> bool:
    """Return whether `bracket` is an evaluation, as in [F]_a^b, and not an entry, as in [A]_{ij}^2."""
    subscript = bracket.get_script("_")
    if not subscript or has_sign(subscript, "="):
        return bool(subscript)
    if not bracket.get_script("^") or has_sign(subscript, ","):
        return False
    if to_plain_text(subscript) == "0" or not indices.may_be_index(elaborator, subscript):
        return True
    if has_sign(bracket.parts[0], r"\nabla"):
        return False
    for atom in _collect_letters(bracket.parts[0]):
        declaration = indices.lookup_name(elaborator, strip_scripts(atom, "_"))
        if declaration is None and bracket.text == "(":
            declaration = indices.lookup_name(elaborator, strip_scripts(atom))
        if atom.text in ("I", r"\mathbf{1}") or (declaration is not None and contains_matrix(declaration)):
            return False
    return not (bracket.text == "(" and indices.find_bound_indices(elaborator, subscript))


def elaborate_increment(elaborator: Elaborator, content: Sequence[TexAtom], mark: TexAtom) -> t.Term:
    """Evaluate `content` between the bounds in the scripts of `mark`, or at the point in its subscript."""
    subscript, superscript = mark.get_script("_"), mark.get_script("^")
    if has_sign(subscript, ",") and has_sign(subscript, "=") and not superscript:
        return _elaborate_multiple_evaluation(elaborator, content, split_atoms(subscript, [","]), mark)
    is_named = len(subscript) > 2 and subscript[1].is_sign("=") and subscript[0].kind is AtomKind.LETTER
    if not subscript or not (superscript or is_named):
        raise ParseError(Message("malformed-evaluation"), mark.start)
    variable = t.Symbol(
        get_name_key(subscript[:1]) if is_named else _infer_implicit_variable(elaborator, content, mark)
    )
    declared = indices.lookup_name(elaborator, subscript[0]) if is_named else None
    if isinstance(declared, t.Symbol) and declared.shape:
        variable = declared
    body = _elaborate_evaluated_body(elaborator, content, [variable], subscript[:1] if is_named else [], mark.start)
    low = elaborator.elaborate_value(_strip_variable_prefix(subscript, variable), mark.start)
    if superscript:
        return t.Increment(
            body, variable, low, elaborator.elaborate_value(_strip_variable_prefix(superscript, variable), mark.start)
        )
    try:
        return substitute_point(body, {variable: low}, mark.start)
    except ParseError as error:
        return build_opaque_term(
            elaborator, [replace(mark, kind=AtomKind.DELIMITED, text=".", parts=(list(content),))], error.cause
        )


def _elaborate_multiple_evaluation(
    elaborator: Elaborator, content: Sequence[TexAtom], equations: list[list[TexAtom]], mark: TexAtom
) -> t.Term:
    """Elaborate F |_{a=1, b=2}."""
    if not all(
        len(equation) > 2 and equation[0].kind is AtomKind.LETTER and equation[1].is_sign("=") for equation in equations
    ):
        raise ParseError(Message("malformed-evaluation"), mark.start)
    point = {
        t.Symbol(get_name_key(equation[:1])): elaborator.elaborate_value(equation[2:], mark.start)
        for equation in equations
    }
    if len(point) < len(equations):
        raise ParseError(Message("duplicate-evaluation-variable"), mark.start)
    body = _elaborate_evaluated_body(
        elaborator, content, list(point), [equation[0] for equation in equations], mark.start
    )
    return substitute_point(body, point, mark.start)


def _elaborate_evaluated_body(
    elaborator: Elaborator, content: Sequence[TexAtom], variables: list[t.Symbol], names: list[TexAtom], position: int
) -> t.Term:
    """Elaborate `content` with `variables` bound. `names` are the atoms of those that the subscript states."""
    with elaborator.bind_symbols(*variables):
        body = elaborator.elaborate_value(content, position)
    for variable in variables:
        body = capture_variable(body, variable, elaborator.scope, position)
    for name in names:
        if cause := _diagnose_alias(body, name):
            raise AmbiguousNotationError(cause, name.start)
    return body


def _collect_letters(atoms: Sequence[TexAtom]) -> list[TexAtom]:
    """Return the letter atoms in `atoms`, excluding those in subscripts."""
    letters = []
    for atom in atoms:
        if atom.kind is AtomKind.LETTER or atom.text == "I":
            letters.append(atom)
        for inner in (*(() if atom.kind is AtomKind.LETTER else atom.parts), atom.get_script("^")):
            letters += _collect_letters(inner)
    return letters


@lru_cache(maxsize=1)
def _find_integration_variables(elaborator: Elaborator) -> set[str]:
    lines = [line for line in walk_rows(elaborator.formula) if has_sign(line, r"\int")]
    return {
        get_name_key([differential[0]])
        for line in lines
        for index in range(len(line))
        if (differential := _match_differential(line, index))
    }


def _infer_implicit_variable(elaborator: Elaborator, content: Sequence[TexAtom], mark: TexAtom) -> str:
    """Return the variable of an integral in the same formula, or else the only candidate in `content`."""
    candidates = {
        get_name_key([strip_scripts(atom, "_")]): strip_scripts(atom, "_")
        for atom in _collect_letters(content)
        if atom.text not in _RESERVED_NAMES
    }
    declarations = {name: indices.lookup_name(elaborator, candidate) for name, candidate in candidates.items()}
    integrated = _find_integration_variables(elaborator)
    bound_names = {
        get_name_key([strip_scripts(atom, "_")])
        for atom in _collect_letters([*mark.get_script("_"), *mark.get_script("^")])
    }
    outer = {symbol.name for _, symbol in elaborator.bound}
    choices = (
        [name for name in candidates if name in integrated - outer],
        [name for name in candidates if name == elaborator.scope.last_integration_variable and not integrated],
        [
            name
            for name, declaration in declarations.items()
            if declaration is None and name not in bound_names and name != r"\Gamma"
        ],
        [
            name
            for name, declaration in declarations.items()
            if name not in bound_names
            and not (
                isinstance(declaration, t.Symbol)
                and (is_integer_name(declaration) or declaration.kind is t.Kind.FUNCTION)
            )
        ],
    )
    chosen = next((choice for choice in choices if choice), [])
    if len(chosen) > 1:
        chosen = [name for name in _CONVENTIONAL_VARIABLES if name in chosen][: 1 if elaborator.scope.infer else None]
    if len(chosen) != 1:
        raise AmbiguousNotationError(Message("ambiguous-evaluation-variable"), mark.start)
    return chosen[0]
