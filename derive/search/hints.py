"""Search hints: the squares, vectors and logarithms of the written statements, which normalization erases."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from derive.errors import DeriveError, LimitExceededError
from derive.kernel.core import signs
from derive.kernel.core.atoms import Index
from derive.kernel.core.binders import find_components
from derive.kernel.core.certificates import ProofNode, RuleNotApplicableError, multiply_proofs, use_inferred_sign
from derive.kernel.core.kinds import RangeKind
from derive.kernel.core.polynomial import ONE, Poly
from derive.kernel.core.state import ProofState, SideConditionError, UnsupportedTermError
from derive.kernel.normalization.probability import translate_event, translate_given
from derive.kernel.normalization.statements import open_quantifiers, translate_statement
from derive.kernel.normalization.terms import Translator, Value
from derive.kernel.theories import blocks
from derive.kernel.theories.blocks import BlockMatrix
from derive.kernel.theories.expectation import Given, compute_expectation
from derive.kernel.theories.powers import build_power
from derive.search.matcher import aggregate_proof, aggregate_square
from derive.terms import tree as t
from derive.terms.statements import Property, Relation, Statement, is_event
from derive.terms.tree import Term


class SquareBase(NamedTuple):
    """The square of `p`, under an expectation conditional on `given` (unless None) and a sum over `bound`."""

    p: Poly
    bound: tuple[Index, ...] = ()
    given: Given | None = None


class SearchHints:
    def __init__(self, state: ProofState, statements: Sequence[Statement]) -> None:
        self.bases: dict[SquareBase, None] = {}
        self.nonnegative: dict[Poly, ProofNode] = {}  # written products, sums and means of squares
        self.nonnegative_proofs: list[ProofNode] = []  # the same, including duplicates of a normal form
        self.matrices: dict[BlockMatrix, None] = {}
        self.definite_matrices: list[BlockMatrix] = []  # matrices stated to be definite
        self.congruent_forms: list[tuple[BlockMatrix, BlockMatrix]] = []  # V and M, for each V' M V
        self.inverses: list[tuple[BlockMatrix, BlockMatrix]] = []  # pairs of a matrix and its stated inverse
        self.random_vectors: dict[tuple[BlockMatrix, Given], None] = {}  # vectors whose second moments appear
        self.tail_events: list[tuple[Poly, Poly, Poly, Given]] = []  # u, c and the indicator of each P(u >= c | given)
        self.logarithms: dict[Poly, None] = {}
        self.exponents: dict[Poly, None] = {}
        self.operators: list[tuple[SquareBase, Poly]] = []  # each sum or mean: its body and binders, and its value
        for statement in statements:
            collector = _HintCollector(state, self)
            try:
                with closing(open_quantifiers(collector, statement)) as inner:  # type: ignore[type-var]
                    for body, _ in inner:
                        collector.visit_statement(body)
            except LimitExceededError:
                raise
            except (UnsupportedTermError, SideConditionError, DeriveError, ZeroDivisionError):
                continue


class _HintCollector(Translator):
    def __init__(self, state: ProofState, hints: SearchHints) -> None:
        super().__init__(state, "skip")
        self.hints = hints
        self.enclosing = SquareBase(Poly())

    def visit_statement(self, statement: Statement) -> None:
        match statement:
            case Property("positive definite" | "positive semidefinite", subject):
                self.hints.definite_matrices.append(self.to_matrix(subject))
            case Relation("<" | "<=" | ">" | ">=" as sign, left, right):
                difference = self.to_value(
                    t.Add((left, -t.Bracket(right)) if ">" in sign else (right, -t.Bracket(left)))
                )
                self.hints.definite_matrices += [difference] if isinstance(difference, BlockMatrix) else []
            case Relation("=", t.Pow(base, t.Neg(t.ONE)), other) | Relation("=", other, t.Pow(base, t.Neg(t.ONE))):
                self.hints.inverses.append((self.to_matrix(base), self.to_matrix(other)))
            case Relation() | Property():
                translate_statement(self, statement)

    def _translate_term(self, term: Term) -> Value:
        if self.varying:
            return super()._translate_term(term)
        given = self._get_given(term)
        with self.override_attributes(
            enclosing=self.enclosing if given is None else self.enclosing._replace(given=given)
        ):
            value = super()._translate_term(term)
        if isinstance(term, t.Mul) and len(term.factors) == 3:
            self._record_congruent_form(*map(self.to_value, term.factors))
        if isinstance(value, BlockMatrix) and not value.is_scalar():
            self.hints.matrices[value] = None
            if given is not None and isinstance(term, t.Variance):
                centred = self.to_matrix(term.body).map_entries(lambda p: p - compute_expectation(self.state, p, given))
                self.hints.random_vectors[centred, given] = None
            elif (
                self.enclosing.given is not None
                and value.widths == blocks.UNIT_SIZES
                and value.get_entries()[0].is_random()
            ):
                self.hints.random_vectors[value, self.enclosing.given] = None
        elif not isinstance(value, tuple) or isinstance(value, BlockMatrix):
            with suppress(RuleNotApplicableError):
                self._record_hints(term, value.cells[0][0] if isinstance(value, BlockMatrix) else value, given)
        return value

    def _record_congruent_form(self, left: Value, middle: Value, right: Value) -> None:
        if (
            isinstance(right, BlockMatrix)
            and isinstance(middle, BlockMatrix)
            and left == blocks.transpose_matrix(self.state, right)
        ):
            self.hints.congruent_forms.append((right, middle))

    def _get_given(self, term: Term) -> Given | None:
        if isinstance(term, t.Expectation | t.Variance | t.Covariance | t.Probability) and not any(
            map(is_event, term.given)
        ):
            return tuple([translate_given(self, operand) for operand in term.given])
        return None

    def _record_square(self, p: Poly, bound: Sequence[Index] = (), given: Given | None = None) -> ProofNode:
        """Record `p` with its enclosing binders, and prove its square non-negative under `bound` and `given`."""
        outer = tuple(
            [
                i
                for i in self.indices
                if i in p.get_indices() and i.range_kind == RangeKind.INTEGER and i.high is not None
            ]
        )
        self.hints.bases[
            SquareBase(p, (*outer, *bound), given if given is not None or not p.is_random() else self.enclosing.given)
        ] = None
        return aggregate_square(self.state, p, bound, given)

    def _record_hints(self, term: Term, value: Poly, given: Given | None) -> None:
        state, hints, proof = self.state, self.hints, None
        match term:
            case t.Pow(t.Norm(body)) | t.Norm(body):
                m = self.to_matrix(body)
                if len(m.get_entries()) == 1:
                    bound = blocks.get_axis_indices(state, "row", m.heights[0]) + blocks.get_axis_indices(
                        state, "column", m.widths[0]
                    )
                    proof = self._record_square(m.cells[0][0], bound)
            case t.Pow(base, exponent):
                p, e = self.to_scalar(base), self.to_scalar(exponent).as_constant()
                if e is not None and e > 0 and e % 2 == 0:
                    proof = self._record_square(build_power(state, p, e // 2))
                elif base == t.EULER:
                    hints.exponents[self.to_scalar(exponent)] = None
            case t.Variance(body) | t.Covariance(body) if given is not None:
                for operand in (body, term.right) if isinstance(term, t.Covariance) else (body,):
                    p = self.to_scalar(operand)
                    centred = p - compute_expectation(state, p, given)
                    proof = self._record_square(centred, (), given)
                    hints.operators.append((SquareBase(centred * centred, (), given), proof.poly))
            case t.Correlation(left, right):
                self.to_value(t.Covariance(left, right))
            case t.Expectation(body) | t.Probability(body) if given is not None:
                inner = self.to_value(body) if isinstance(term, t.Expectation) else translate_event(self, body)
                if isinstance(inner, Poly):
                    if isinstance(body, Relation) and body.sign not in ("=", "!="):
                        u, c = self.to_scalar(body.left), self.to_scalar(body.right)
                        hints.tail_events.append((u, c, inner if ">" in body.sign else ONE - inner, given))
                    hints.operators.append((SquareBase(inner, (), given), value))
                    proof = hints.nonnegative.get(inner) and aggregate_proof(state, hints.nonnegative[inner], [], given)
            case t.Sum(body, index_range) if not index_range.excluding and index_range.high != t.INFINITY:
                index = self.create_index(index_range)
                with self.bind_index(index_range.index, index):
                    inner = self.to_scalar(body)
                hints.operators.append((SquareBase(inner, (index,)), value))
                proof = hints.nonnegative.get(inner) and aggregate_proof(state, hints.nonnegative[inner], [index], None)
            case t.Mul() | t.Div():
                parts: list[Value] = [
                    self.to_value(operand)
                    for operand in (term.factors if isinstance(term, t.Mul) else [term.numerator])
                ]
                parts += [self.translate_reciprocal(term.denominator)] if isinstance(term, t.Div) else []
                scalars = [part for part in parts if isinstance(part, Poly)]
                if len(scalars) == len(parts) and any(p in hints.nonnegative for p in scalars):
                    for p in scalars:
                        factor_proof = use_inferred_sign(state, p)
                        if factor_proof.mask & signs.NIL:
                            factor_proof = hints.nonnegative.get(p, factor_proof)
                        proof = multiply_proofs(state, proof, factor_proof) if proof else factor_proof
            case t.Call("log" | "exp" as name, (argument,)):
                (hints.logarithms if name == "log" else hints.exponents)[self.to_scalar(argument)] = None
        if proof and proof.mask in (signs.POS, signs.NONNEG):
            hints.nonnegative.setdefault(proof.poly, proof)
            hints.nonnegative_proofs.append(proof)


def find_connected_statements(assumptions: list[Statement], claim: Statement) -> list[Statement]:
    """Return `claim` and the `assumptions` that a chain of shared symbols connects to it."""
    return find_components([*assumptions, claim], _get_linking_symbols)[-1][1]


def _get_linking_symbols(statement: Statement) -> list[t.Symbol]:
    """Return the free symbols of `statement`, omitting counts unless it has no others."""
    free = list(statement.free_symbols())
    return [symbol for symbol in free if symbol.kind is not t.Kind.COUNT] or free
