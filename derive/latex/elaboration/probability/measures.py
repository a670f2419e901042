r"""Subscripts that select the probability measure of a moment, as in E_X, E_{X \sim N(0, 1)} and P_\theta.

A term has one measure, so a subscript is omitted only where that cannot change the verdict.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from derive.latex.elaboration.base import Elaborator
from derive.latex.elaboration.cursor import find_letters, has_sign, walk_rows
from derive.latex.elaboration.names import indices
from derive.latex.elaboration.patterns import get_stem, is_name, to_plain_text
from derive.latex.elaboration.placeholders import record_placeholder
from derive.latex.elaboration.probability.distributions import elaborate_distribution
from derive.latex.elaboration.probability.events import elaborate_conditions, split_at_bars
from derive.latex.elaboration.values import classify_shape, iter_random_sources
from derive.latex.errors import AmbiguousNotationError, ParseError
from derive.latex.syntax import AtomKind, TexAtom, split_atoms, to_latex
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Distributed, split_quantifier
from derive.terms.substitution import MOMENT_TYPES, is_random, unfold_definition

_CONDITIONAL_MOMENTS = (t.Expectation, t.Variance, t.Covariance, t.Probability)


class UnsupportedMeasureError(AmbiguousNotationError):
    """A moment is taken under a measure that terms cannot express."""


class MeasurePlaceholder(str):
    """The description of a placeholder for the subscript of a moment, as in E_q[X]."""


def apply_subscript(elaborator: Elaborator, moment: t.Term, subscript: list[TexAtom], operator: TexAtom) -> t.Term:
    """Return `moment` under the measure that `subscript` selects. An empty `subscript` selects the context's."""
    label = to_plain_text(subscript)
    if subscript:
        if not isinstance(moment, _CONDITIONAL_MOMENTS) or _may_select_entry(elaborator, moment, subscript):
            raise UnsupportedMeasureError(
                Message("unsupported-subscript", subscript=to_latex(subscript)), subscript[0].start
            )
        if elaborator.scope.infer:
            _check_inferred_subscript(elaborator, moment, subscript)
        elif (resolved := _resolve_in_context(elaborator, moment, subscript)) is not None:
            moment, label = resolved, ""
        elif not _is_generic_label(elaborator, subscript):
            raise _build_error(subscript)
    if elaborator.measure_subscript not in (None, label):
        raise UnsupportedMeasureError(Message("conflicting-measures"), operator.start)
    elaborator.measure_subscript = label
    if subscript and elaborator.scope.infer:
        record_placeholder(elaborator, MeasurePlaceholder(f"the subscript {to_latex(subscript)}"), operator)
    return moment


def _build_error(subscript: list[TexAtom]) -> UnsupportedMeasureError:
    return UnsupportedMeasureError(Message("unsupported-measure", subscript=to_latex(subscript)), subscript[0].start)


def _may_select_entry(elaborator: Elaborator, moment: t.Term, subscript: list[TexAtom]) -> bool:
    """Return whether `subscript` could index a vector or matrix `moment`, as in Cov_{12}(X)."""
    is_index = all(atom.text.isdigit() or atom.text in tuple("ijkl,") for atom in subscript)
    return is_index and classify_shape(moment) != "scalar" and indices.may_be_index(elaborator, subscript)


def _resolve_in_context(elaborator: Elaborator, moment: t.Term, subscript: list[TexAtom]) -> t.Term | None:
    """Return `moment`, conditioned if `subscript` says so, if `subscript` only repeats the context. Otherwise None."""
    assert isinstance(moment, _CONDITIONAL_MOMENTS)
    subject, *distribution = split_atoms(subscript, [r"\sim"])
    averaged_atoms, *conditions = split_at_bars(subject)
    averaged = _elaborate_names(elaborator, averaged_atoms)
    if not averaged or len(conditions) + len(distribution) > 1:
        return None
    if not all(map(is_random, averaged)):
        is_plain_list = not (conditions or distribution)
        return moment if is_plain_list and _are_assumed_parameters(elaborator, averaged, moment) else None
    if conditions:
        given = elaborate_conditions(elaborator, conditions[0], subscript[0].start)
        if moment.given not in ((), given):
            return None
        moment = replace(moment, given=given)
    if distribution:
        sign = next(atom for atom in subscript if atom.is_sign(r"\sim"))
        if len(averaged) > 1 or _references_bound_name(elaborator, distribution[0]):
            return None
        if (
            elaborate_distribution(elaborator, subject, distribution[0], sign, is_iid=False)[0]
            not in elaborator.scope.assumptions
        ):
            return None
    return moment if _covers_random_variables([*averaged, *moment.given], moment) else None


def _elaborate_names(elaborator: Elaborator, atoms: Sequence[TexAtom]) -> list[t.Term]:
    """Return the declared names or families that `atoms` list, or an empty list if they list anything else."""
    fragments = split_atoms(atoms, [","])
    if len(fragments) == 1 and all(indices.lookup_name(elaborator, atom) is not None for atom in atoms):
        fragments = [[atom] for atom in atoms]  # E_{XY}
    names: list[t.Term] = []
    for fragment in fragments:
        if not is_name(fragment):
            return []
        match = indices.find_match(elaborator, get_stem(fragment), fragment[-1])
        if (
            match is None
            or match.scripts
            or getattr(match.declaration, "kind", None) in (t.Kind.EVENT, t.Kind.FUNCTION)
        ):
            return []
        names.append(elaborator.elaborate_term(fragment, fragment[0].start))
    return names


def _covers_random_variables(names: Sequence[t.Term], moment: t.Term) -> bool:
    """Return whether every random variable in the arguments of `moment` is one of `names`."""

    def is_covered(node: Node) -> bool:
        if node in names or not any(iter_random_sources(node)):
            return True
        if isinstance(node, t.Term) and (unfolded := unfold_definition(node)) is not None:
            return is_covered(unfolded)
        if isinstance(node, t.Symbol) or any(
            bound in name.free_symbols() for bound in node.get_bound_symbols() for name in names
        ):
            return False
        return all(map(is_covered, node.given if isinstance(node, _CONDITIONAL_MOMENTS) else node.get_children()))

    return all(map(is_covered, moment.get_children()))


def _are_assumed_parameters(elaborator: Elaborator, names: Sequence[t.Term], moment: t.Term) -> bool:
    r"""Return whether `names` are free parameters of the distributions in `moment`, like \mu after X \sim N(\mu, 1)."""
    variables = {symbol for argument in moment.get_children() for symbol in iter_random_sources(argument)}
    statements = [split_quantifier(assumption)[1] for assumption in elaborator.scope.assumptions]
    parameters = {
        parameter
        for statement in statements
        if isinstance(statement, Distributed) and variables.intersection(statement.subject.free_symbols())
        for parameter in statement.parameters
        if isinstance(parameter, t.Symbol) and not is_random(parameter)
    }
    bound_names = {symbol.name for _, symbol in elaborator.bound}
    return all(isinstance(name, t.Symbol) and name in parameters and name.name not in bound_names for name in names)


def _is_generic_label(elaborator: Elaborator, subscript: list[TexAtom]) -> bool:
    """Return whether `subscript` names one fixed measure in a claim whose context says nothing about any measure."""
    scope = elaborator.scope
    if not elaborator.is_claim or _has_calculus_operator(elaborator) or _references_bound_name(elaborator, subscript):
        return False
    if any(is_random(symbol) for assumption in scope.assumptions for symbol in assumption.free_symbols()):
        return False
    if any(isinstance(declaration, t.Definition) and declaration.has(*MOMENT_TYPES) for declaration in scope.names):
        return False
    if not all(is_name(fragment) or to_plain_text(fragment).isdigit() for fragment in split_atoms(subscript, [","])):
        return False
    declared = [
        declaration
        for atom in find_letters(subscript)
        for _, declaration in indices.find_candidates(elaborator, get_stem([atom]))
    ]
    return all(
        isinstance(declaration, t.Symbol)
        and not (is_random(declaration) or declaration.ranges or declaration.kind is t.Kind.FUNCTION)
        for declaration in declared
    )


def _check_inferred_subscript(elaborator: Elaborator, moment: t.Term, subscript: list[TexAtom]) -> None:
    """Raise unless `subscript` can be a side condition: it names one fixed measure of all variables in `moment`."""
    letters = {atom.text for atom in find_letters(subscript)}
    if _references_bound_name(elaborator, subscript) or not letters.isdisjoint(
        _find_differentiation_variables(elaborator)
    ):
        raise _build_error(subscript)
    averaged_atoms, *conditions = split_at_bars(split_atoms(subscript, [r"\sim"])[0])
    with suppress(ParseError):
        averaged = _elaborate_names(elaborator, averaged_atoms)
        if not averaged or not all(map(is_random, averaged)):
            return
        conditioned = [name for atoms in conditions for name in _elaborate_names(elaborator, atoms)]
        if _covers_random_variables([*averaged, *conditioned, *getattr(moment, "given", ())], moment):
            return
    raise _build_error(subscript)


def _references_bound_name(elaborator: Elaborator, atoms: Sequence[TexAtom]) -> bool:
    bound_stems = {pattern.stem for pattern, _ in elaborator.bound}
    return any(get_stem([atom]) in bound_stems for atom in find_letters(atoms))


def _has_calculus_operator(elaborator: Elaborator) -> bool:
    has_operator = any(has_sign(row, r"\nabla", r"\int", "'") for row in walk_rows(elaborator.formula))
    return has_operator or bool(_find_differentiation_variables(elaborator))


def _find_differentiation_variables(elaborator: Elaborator) -> frozenset[str]:
    r"""Return the letters that follow a d, \partial or \nabla in the formula, or are in its subscript."""
    letters: set[str] = set()
    for row in walk_rows(elaborator.formula):
        for index, atom in enumerate(row):
            if atom.text in ("d", r"\partial", r"\nabla"):
                letters.update(
                    letter.text for letter in find_letters(atom.get_script("_") or row[index + 1 : index + 2])
                )
            elif atom.kind is AtomKind.WORD and len(atom.text) == 2 and atom.text[0] == "d":
                letters.add(atom.text[1])
    return frozenset(letters)
