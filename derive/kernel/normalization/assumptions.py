"""The translation of assumptions to hypotheses. An assumption with no normal form is omitted, which is sound."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import combinations

from derive.errors import DeriveError, LimitExceededError
from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import contract_deltas
from derive.kernel.core.certificates import ProofNode, instantiate_proof
from derive.kernel.core.kinds import HeadKind
from derive.kernel.core.polynomial import ONE, ZERO, Atom, Poly, from_atom, get_arg_orderings
from derive.kernel.core.signs import ANY, NIL, NONNEG, NONZERO, POS, has_sign, infer_sign, prove_sign
from derive.kernel.core.state import Hypothesis, ProofState, SideConditionError, UnsupportedTermError
from derive.kernel.normalization.square_matrices import split_square_factors, translate_det
from derive.kernel.normalization.statements import (
    ShapeMismatchError,
    apply_weight,
    check_shapes,
    open_quantifiers,
    translate_statement,
)
from derive.kernel.normalization.terms import Translator
from derive.kernel.theories.expectation import INTEGRABILITY
from derive.kernel.theories.independence import Independence, IndependentItem
from derive.kernel.theories.powers import build_power
from derive.terms import tree as t
from derive.terms.distributions import ARGUMENT, BINOMIAL, NORMAL, Distribution, resolve_distribution
from derive.terms.shapes import infer_shape, is_scalar
from derive.terms.statements import Distributed, ForAll, Independent, Property, Relation, Statement, is_event
from derive.terms.substitution import MOMENT_TYPES, is_random

AssumptionHandler = Callable[[Translator, Statement, Poly, int], None]


def assume_all(state: ProofState, assumptions: Sequence[Statement], with_determinants: bool) -> None:
    """Add `assumptions` to `state`.

    Structure comes first, since it affects normal forms. Then equations are solved, and the signs are renormalized.
    """

    by_length = sorted(enumerate(assumptions), key=lambda pair: sum(1 for _ in pair[1].walk()))

    def run_pass(handler: AssumptionHandler, predicate: Callable[[Statement], bool]) -> None:
        for number, statement in by_length:
            if predicate(statement.body if isinstance(statement, ForAll) else statement):
                _process_assumption(state, handler, statement, number)

    def is_equation(statement: Statement) -> bool:
        return isinstance(statement, Relation) and statement.sign == "="

    run_pass(
        _solve_equations, lambda s: is_equation(s) and all(symbol.kind is t.Kind.COUNT for symbol in s.free_symbols())
    )
    run_pass(_record_structure, lambda s: not isinstance(s, Relation) or _get_symmetric_subject(s) is not None)
    run_pass(_record_signs, lambda s: not is_equation(s) and not isinstance(s, Independent))
    run_pass(_solve_equations, lambda s: is_equation(s) and not s.has(*MOMENT_TYPES))
    if state.distributed_symbols and (implicit := _find_implicit_variables(assumptions, state.distributed_symbols)):
        state.distributed_symbols |= implicit
        state.indirectly_distributed |= implicit
    run_pass(
        _solve_equations,
        lambda s: (is_equation(s) and s.has(*MOMENT_TYPES)) or isinstance(s, Distributed | Independent),
    )
    if with_determinants:
        run_pass(_equate_determinants, is_equation)
    if state.solutions:
        previous, state.proofs = state.proofs, []
        for proof in previous:
            state.used_assumptions = set(proof.sources)
            state.invalidate_cache()
            if (p := state.substitute_values(proof.poly, {}, renormalize=True)) or not proof.mask & NIL:
                scope = Translator(state, "assume")
                scope.indices = tuple(proof.scope)
                scope.assume_sign(p, proof.mask)
    state.used_assumptions = set()
    state.invalidate_cache()


def _process_assumption(state: ProofState, handler: AssumptionHandler, statement: Statement, number: int) -> None:
    state.used_assumptions = {number}
    state.invalidate_cache()
    translator = Translator(state, "assume")
    try:
        check_shapes(Translator(state, "skip"), statement)
        with closing(open_quantifiers(translator, statement)) as inner:  # type: ignore[type-var]
            for body, weight in inner:
                handler(translator, body, weight, number)
    except LimitExceededError:
        raise
    except ZeroDivisionError:
        state.is_contradictory |= not isinstance(statement, ForAll) and not statement.has(t.BigOperator)
    except (UnsupportedTermError, SideConditionError, ShapeMismatchError, DeriveError):
        pass


def _record_structure(translator: Translator, statement: Statement, weight: Poly, number: int) -> None:
    state = translator.state
    match statement:
        case Independent(items, ranges) if not translator.indices:
            with closing(open_quantifiers(translator, ForAll(statement, ranges) if ranges else statement)) as inner:  # type: ignore[type-var]
                for _, inner_weight in inner:
                    if inner_weight == ONE:
                        independent_items = [_to_independent_item(translator, item) for item in items]
                        state.independent.append(Independence(tuple(filter(None, independent_items)), number))
        case Distributed(subject, name, parameters):
            state.distributed_symbols |= _get_random_symbols(subject)
            state.indirectly_distributed |= _find_nonlinear_variables(subject)
            if not isinstance(subject, t.Symbol | t.Member):
                state.notes[INTEGRABILITY] = None
            record, parameters = resolve_distribution(name, parameters)
            is_fixed = not any(map(is_random, parameters))
            if not (is_fixed and record.has_all_moments):
                state.indirectly_distributed |= _get_random_symbols(subject)
            if (
                record is NORMAL
                and is_fixed
                and not translator.indices
                and isinstance(subject, t.Symbol)
                and subject.shape
            ):
                state.normal_vectors[subject] = number
            if weight == ONE and is_scalar(subject) and (atom := translator.to_scalar(subject).as_atom()):
                values = [translator.to_scalar(parameter) for parameter in parameters]
                if (
                    atom[0].kind == HeadKind.ENTRY
                    and _covers_indices(translator.indices, atom, values)
                    and not any(map(Poly.is_random, values))
                ):
                    state.distributions.setdefault(atom[0], []).append(
                        Hypothesis(atom[1], (record, values, _translate_formula), frozenset(state.used_assumptions))
                    )
    match _get_symmetric_subject(statement):
        case t.Symbol(shape=(_, _)) as symbol if not translator.indices:
            state.symmetric[symbol] = number
        case t.Member(t.Symbol(shape=(_, _), ranges=family_ranges) as family, indices) if weight == ONE:
            if translator.ranges == family_ranges and indices == tuple(
                index_range.index for index_range in family_ranges
            ):
                state.symmetric[family] = number


def _get_random_symbols(term: t.Term) -> set[t.Symbol]:
    return {symbol for symbol in term.free_symbols() if symbol.random}


def _find_nonlinear_variables(term: t.Term) -> set[t.Symbol]:
    """Return the random symbols in a denominator, a power, a function call or a product of random factors."""
    variables: set[t.Symbol] = set()
    for part in term.walk():
        if isinstance(part, t.Div):
            variables |= _get_random_symbols(part.denominator)
        elif isinstance(part, t.Pow | t.Call | t.Apply) or (
            isinstance(part, t.Mul) and sum(map(is_random, part.factors)) > 1
        ):
            variables |= _get_random_symbols(part)
    return variables


def _find_implicit_variables(assumptions: Sequence[Statement], distributed: set[t.Symbol]) -> set[t.Symbol]:
    """Return the random symbols that a nonlinear relation ties to a named distribution with infinite support.

    Their integrability cannot be assumed: Y Z = X makes Y a Cauchy variable if X and Z are independent normals.
    """
    relations: list[Relation] = []
    related: set[t.Symbol] = set()
    for assumption in assumptions:
        body = assumption.body if isinstance(assumption, ForAll) else assumption
        if (
            isinstance(body, Distributed)
            and not resolve_distribution(body.distribution, body.parameters)[0].has_finite_support
        ):
            related |= _get_random_symbols(body.subject)
        elif isinstance(body, Relation) and is_random(body) and body.sign != "!=":
            if body.sign == "=" or len(_get_random_symbols(body)) > 1:
                relations.append(body)
    occurrence_counts = Counter(symbol for relation in relations for symbol in _get_random_symbols(relation))
    implicit: set[t.Symbol] = set()
    while (relation := next((each for each in relations if _get_random_symbols(each) & related), None)) is not None:
        relations.remove(relation)
        related |= _get_random_symbols(relation)
        unknowns, nonlinear = _get_random_symbols(relation) - distributed, _find_nonlinear_variables(relation)
        if relation.sign != "=":
            implicit |= unknowns if nonlinear else set()
        # An equation defines a linear unknown that occurs in no other relation, and then leaves the others free.
        elif all(occurrence_counts[symbol] > 1 for symbol in unknowns - nonlinear):
            implicit |= unknowns & nonlinear
    return implicit


def _get_symmetric_subject(statement: Statement) -> t.Term | None:
    match statement:
        case Property("symmetric" | "positive definite" | "positive semidefinite", subject):
            return subject
        case Distributed(_, NORMAL.name, (_, covariance)):
            return covariance
        case Relation(">" | ">=", subject, t.ZERO) | Relation("<" | "<=", t.ZERO, subject):
            return subject
        case Relation("=", left, right):
            for one, other in ((left, right), (right, left)):
                if isinstance(other, t.Variance) or other == t.Transpose(one):
                    return one
    return None


def _to_independent_item(translator: Translator, term: t.Term) -> IndependentItem | None:
    """Return the item for `term`, or None. Omitting an item only weakens an independence assumption."""
    used = set(term.free_symbols())
    if any(i.may_be_empty and r.index not in used for r, i in zip(translator.ranges, translator.indices, strict=True)):
        return None
    match term:
        case t.Symbol():
            return IndependentItem(term, ())
        case t.Member(t.Symbol() as symbol, indices) | t.Entry(t.Symbol() as symbol, indices):
            is_vector = symbol.shape is not None and t.ONE in symbol.shape
            pattern = [translator.state.as_index(translator.to_integer(index)) for index in indices]
            if None not in pattern and not (isinstance(term, t.Entry) and is_vector and len(indices) == 2):
                return IndependentItem(symbol, tuple(filter(None, pattern)))
    return None


def _translate_formula(
    state: ProofState, record: Distribution, values: list[Poly], formula: t.Term, argument: Poly = ZERO
) -> Poly:
    """Return `formula` of `record` at the parameter `values` and `argument`, where the caller knows it is defined."""
    translator = Translator(state, "skip")
    translator.values = {ARGUMENT: argument, **{p.symbol: v for p, v in zip(record.parameters, values, strict=True)}}
    return translator.to_scalar(formula)


def _derive_support_conditions(translator: Translator, statement: Distributed) -> list[tuple[Poly, int]]:
    """Return the sign conditions on the parameters, and those that the scalar subject satisfies almost surely."""
    record, parameters = resolve_distribution(statement.distribution, statement.parameters)
    x, *values = map(translator.to_scalar, (statement.subject, *parameters))
    conditions = [
        (_translate_formula(translator.state, record, values, upper - lower, x), NONNEG if is_closed else POS)
        for symbol, low, high, is_closed in (*record.parameters, record.support)
        for lower, upper in ((low, symbol), (symbol, high))
        if lower is not None and upper is not None
    ]
    return [*conditions, (x * x - x, NIL)] if record is BINOMIAL and values[0] == ONE else conditions


def _derive_consequences(translator: Translator, statement: Statement) -> list[tuple[Poly, int]]:
    match statement:
        case Independent((first, second), ()) if translator.indices and not (is_event(first) or is_event(second)):
            return translate_statement(translator, Relation("=", t.Covariance(first, second), t.ZERO))  # pairwise
        case Distributed(subject, distribution, parameters) if not any(map(is_random, parameters)):
            conclusions = _derive_support_conditions(translator, statement) if is_scalar(subject) else []
            if distribution == NORMAL.name:
                conclusions += translate_statement(translator, Relation("=", t.Expectation(subject), parameters[0]))
                conclusions += translate_statement(translator, Relation("=", t.Variance(subject), parameters[1]))
            return conclusions
        case Independent() | Distributed():
            return []
        case Property("positive definite", subject):
            return [*translate_statement(translator, statement), (translate_det(translator, subject), POS)]
    return translate_statement(translator, statement)


def _record_signs(translator: Translator, statement: Statement, weight: Poly, number: int) -> None:
    for p, mask in _derive_consequences(translator, statement):
        if p or not mask & NIL:
            translator.assume_sign(contract_deltas(translator.state, apply_weight(p, mask, weight)), mask)


def _solve_equations(translator: Translator, statement: Statement, weight: Poly, number: int) -> None:
    for p, mask in _derive_consequences(translator, statement):
        if mask == NIL and p:
            _use_equation(translator, p * weight)


def _equate_determinants(translator: Translator, statement: Statement, weight: Poly, number: int) -> None:
    """Assume that the two sides of the matrix equation `statement` have equal determinants."""
    assert isinstance(statement, Relation)
    sides = [statement.left, statement.right]
    if any(is_event(side) or is_scalar(side) for side in sides):
        return
    if weight == ONE and (factored := [side for side in sides if split_square_factors(translator, side)]):
        identity = t.Identity(infer_shape(factored[0])[0])
        left, right = (
            translate_det(translator, side if side in factored else t.Mul((side, identity))) for side in sides
        )
        for one, other in ((left, right), (right, left)):
            if has_sign(translator.state, other, NONZERO):
                translator.assume_sign(one, NONZERO)
        translator.assume_sign(left - right, NIL)


def _use_equation(translator: Translator, p: Poly) -> None:
    """Assume `p` = 0 and, if it can be solved for an atom, record the solution as a rewrite rule."""
    state = translator.state
    proof = translator.assume_sign(
        contract_deltas(state, state.substitute_values(p, {}, renormalize=bool(state.solutions))), NIL
    )
    pairs = [
        (i, j)
        for i, j in combinations(sorted(proof.poly.get_indices()), 2)
        if i.get_range() == j.get_range() and not i.pinned
    ]
    if len(proof.poly.get_indices()) == 2 and pairs and not any(i.get_dependencies() for i in pairs[0]):
        # The diagonal has different atoms: E[X_i X_j] becomes E[X_i^2].
        _eliminate_unknown(
            translator, instantiate_proof(state, proof, ((pairs[0][1], pairs[0][0].to_poly()),)).poly, proof
        )
    _eliminate_unknown(translator, state.substitute_values(proof.poly, {}, renormalize=bool(pairs)), proof)


def _covers_indices(indices: Sequence[Index] | frozenset[Index], atom: Atom, values: Sequence[Poly]) -> bool:
    """Return whether the indices of `atom` determine `values` and include those of `indices` that may be empty."""
    referenced = {index for value in values for index in value.get_indices() if not index.pinned}
    return referenced.union(index for index in indices if index.may_be_empty) <= set(atom[1])


def _eliminate_unknown(translator: Translator, p: Poly, proof: ProofNode) -> None:
    state = translator.state
    if (atom := state.oracle.choose_unknown(p)) is None:
        return
    head, linear = atom[0], p.split_linear(atom)
    if not linear or head.kind not in SOLVABLE_KINDS or not _covers_indices(proof.scope, atom, linear):
        return
    remainder, coefficient = linear
    if (head.kind == HeadKind.ENTRY and head.data in state.distributed_symbols) or not prove_sign(
        state, coefficient, NONZERO
    ):
        return
    value = -remainder * build_power(state, coefficient, -1)
    if value.is_random() and not head.is_random:
        return
    atom_sign = infer_sign(state, from_atom(atom))
    state.solutions.setdefault(head, []).append(Hypothesis(atom[1], value, frozenset(state.used_assumptions)))
    state.invalidate_cache()
    with translator.override_attributes(indices=tuple(proof.scope)):  # the value inherits the hypotheses on the atom
        if atom_sign != ANY:
            translator.assume_sign(value, atom_sign)
        for args in get_arg_orderings(*atom)[1:]:
            renaming = dict(zip(atom[1], args, strict=True))
            same_ranges = len(renaming) == len(args) and all(
                i.get_range() == j.get_range() and not i.pinned for i, j in renaming.items()
            )
            if same_ranges and (difference := contract_deltas(state, value - value.rename_indices(renaming))):
                translator.assume_sign(difference, NIL)


SOLVABLE_KINDS = (
    HeadKind.ENTRY,
    HeadKind.MEAN,
    HeadKind.SUM,
    HeadKind.APPLY,
    HeadKind.DET,
    HeadKind.INTEGRAL,
    HeadKind.LOG,
    HeadKind.EXP,
    HeadKind.PRODUCT,
)
