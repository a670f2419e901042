"""Classify symbols as scalars, vectors or matrices, by propagation from notation through sums and products."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import reduce

from derive.documents.structure.prose_hints import ProseHints, get_hint_key
from derive.documents.subterms import collect_subterms, get_visible_children
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Relation

SCALAR, COLUMN, ROW, MATRIX = "scalar", "vector", "row", "matrix"
_PRODUCTS = {(ROW, COLUMN): SCALAR, (ROW, MATRIX): ROW, (MATRIX, COLUMN): COLUMN, (COLUMN, COLUMN): COLUMN}
_CONVENTIONAL_SCALARS = frozenset(("n", "N", r"\sigma", r"\lambda", r"\tau", r"\nu", r"\alpha", r"\eta", r"\rho"))
_WRAPPERS = (t.Neg, t.Bracket, t.Expectation, t.Sum, t.Integral, t.Increment)
_MAX_PASSES = 3


def get_base_letter(symbol: t.Symbol) -> str:
    """Return the name of `symbol` without fonts, accents and scripts."""
    match = re.match(r"(?:\\[A-Za-z]+\{)*(\\?[A-Za-z]+)", symbol.name)
    return match[1] if match else symbol.name


def is_capital(symbol: t.Symbol) -> bool:
    letter = get_base_letter(symbol)
    return letter.lstrip("\\")[0].isupper() and (len(letter) == 1 or letter[0] == "\\")


def strip_estimate_accent(name: str) -> str:
    return re.sub(r"^\\(?:hat|tilde)\{(.*)\}", r"\1", name)


def get_symbol(term: Node) -> t.Symbol | None:
    declaration = term.family if isinstance(term, t.Member) else term
    return declaration if isinstance(declaration, t.Symbol) else None


def _is_quadratic_form(term: Node) -> bool:
    """Whether `term` is like x^T A y, with lowercase symbols as its first and last factors."""
    if not (isinstance(term, t.Mul) and isinstance(first := term.factors[0], t.Transpose)):
        return False
    outer_symbols = get_symbol(first.body), get_symbol(term.factors[-1])
    return all(symbol and not is_capital(symbol) for symbol in outer_symbols)


def _is_obviously_scalar(term: Node) -> bool:
    match term:
        case t.Number(value):
            return value != 0
        case t.Neg(body) | t.Bracket(body):
            return _is_obviously_scalar(body)
        case t.Add(terms):
            return any(map(_is_obviously_scalar, terms))
        case t.Mul(factors):
            all_scalar = all(not factor.free_symbols() or _is_obviously_scalar(factor) for factor in factors)
            return (all_scalar and bool(term.free_symbols())) or _is_quadratic_form(term)
    return False


def _multiply_classes(left: str, right: str) -> str:
    return right if left == SCALAR else left if right == SCALAR else _PRODUCTS.get((left, right), MATRIX)


class ShapeClassifier:
    def __init__(self, trees: Sequence[Node], hints: ProseHints, declared: frozenset[Node]) -> None:
        self.declared = declared
        self.classes: dict[str, str] = dict(hints.shape_classes)
        nodes = list(dict.fromkeys(part for tree in trees for part in reversed(collect_subterms(tree))))  # inner first
        self.symbols = list(dict.fromkeys(filter(None, map(get_symbol, nodes))))
        self._seed_classes(nodes)
        operation_types = t.Mul | t.Add | Relation | t.Transpose | t.Trace | t.Det | t.Norm
        operations = [node for node in nodes if isinstance(node, operation_types)]
        products = [node for node in nodes if isinstance(node, t.Mul | t.Transpose)]
        for _ in range(_MAX_PASSES if self.has_matrices(nodes) else 0):
            previous_count = len(self.classes)
            for node in (*products, *operations):
                self._propagate_node(node)
            self._unify_estimates()
            if len(self.classes) == previous_count:
                break

    def has_matrices(self, nodes: Iterable[Node]) -> bool:
        matrix_types = (t.Transpose, t.Trace, t.Det, t.Norm, t.Identity)
        return any(shape_class != SCALAR for shape_class in self.classes.values()) or any(
            isinstance(node, matrix_types) for node in nodes
        )

    def classify_symbol(self, symbol: t.Symbol) -> str | None:
        if symbol in self.declared:
            return SCALAR if not symbol.shape else COLUMN if symbol.shape[1] == t.ONE else MATRIX
        return SCALAR if symbol.kind is not t.Kind.REAL else self.classes.get(get_hint_key(symbol))

    def _seed_classes(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if isinstance(node, t.Transpose | t.Trace | t.Det | t.Norm) and get_symbol(node.body):
                self._mark_nonscalar(node.body)
        for symbol in self.symbols:
            if re.search(r"\\(?:mathbf|boldsymbol|vec)\{", re.split("[_^]", symbol.name)[0]):
                self._mark_nonscalar(symbol)
            elif get_base_letter(symbol) in _CONVENTIONAL_SCALARS or symbol.name.startswith(r"\mathrm"):
                self._mark_scalar(symbol)
        has_matrices = self.has_matrices(nodes)
        for node in nodes:
            match node:
                case t.Pow(base, t.Neg(t.Number(1))) | t.Call("abs", (base,)):
                    if (
                        has_matrices
                        and (base_symbol := get_symbol(base))
                        and is_capital(base_symbol)
                        and "mathcal" not in base_symbol.name
                    ):
                        self._mark_nonscalar(base)
                case t.Pow(base, exponent):
                    self._mark_scalar(exponent)
                    if (base_symbol := get_symbol(base)) and not is_capital(base_symbol):
                        self._mark_scalar(base)
                case t.Add(terms) if any(map(_is_obviously_scalar, terms)):
                    self._mark_scalar(node)
                case t.Div(_, denominator):
                    self._mark_scalar(denominator)
                case t.Call(_, arguments):
                    for argument in arguments:
                        self._mark_scalar(argument)

    def _mark_scalar(self, term: Node) -> None:
        if symbol := get_symbol(term):
            self.classes.setdefault(get_hint_key(symbol), SCALAR)
        elif isinstance(term, t.Add | t.Neg | t.Bracket):
            for operand in get_visible_children(term):
                self._mark_scalar(operand)

    def _unify_estimates(self) -> None:
        """Give each estimate and the symbol that it estimates the same shape class."""
        for symbol in self.symbols:
            base_name = strip_estimate_accent(get_hint_key(symbol))
            if shape_class := self.classes.get(base_name) or self.classes.get(get_hint_key(symbol)):
                self.classes.setdefault(base_name, shape_class)
                self.classes.setdefault(get_hint_key(symbol), shape_class)

    def classify_term(self, term: Node) -> str:
        if symbol := get_symbol(term):
            return self.classify_symbol(symbol) or SCALAR
        match term:
            case t.Mul(factors):
                return reduce(_multiply_classes, map(self.classify_term, factors), SCALAR)
            case t.Add(terms):
                return next((name for name in map(self.classify_term, terms) if name != SCALAR), SCALAR)
            case t.Transpose(body):
                return {COLUMN: ROW, ROW: COLUMN}.get(shape_class := self.classify_term(body), shape_class)
            case t.Div(body) | t.Pow(body):
                return self.classify_term(body)
            case t.Variance(body) | t.Covariance(body):
                return SCALAR if self.classify_term(body) == SCALAR else MATRIX
            case t.Derivative(body, variable):
                return (
                    self.classify_term(body) if self.classify_term(variable) == SCALAR else self.classify_term(variable)
                )
            case t.Ones() | t.Column():
                return COLUMN
            case t.Row():
                return ROW
            case t.Blocks(rows):
                return COLUMN if len(rows[0]) == 1 and self.classify_term(rows[0][0]) != ROW else MATRIX
            case t.Identity() | t.Diagonal() | t.PseudoInverse():
                return MATRIX
        return self.classify_term(term.body) if isinstance(term, _WRAPPERS) else SCALAR

    def _propagate_node(self, node: Node) -> None:
        if isinstance(node, t.Mul):
            self._propagate_product(node.factors)
        elif isinstance(node, t.Add | Relation):
            sides = get_visible_children(node)
            if any(self._is_nonscalar(side) for side in sides) and not any(map(_is_obviously_scalar, sides)):
                for side in sides:
                    self._mark_nonscalar(side)
        else:
            self._mark_nonscalar(get_visible_children(node)[0])

    def _is_nonscalar(self, term: Node) -> bool:
        """Whether `term` is certainly not a scalar. x^T A X may be one, since an uppercase X may be a vector."""
        shape_class = self.classify_term(term)
        while isinstance(term, _WRAPPERS):
            term = term.body
        if isinstance(term, t.Mul):
            nonscalars = [factor for factor in term.factors if self.classify_term(factor) != SCALAR]
            if len(nonscalars) > 1 and self.classify_term(nonscalars[0]) == ROW:
                return False
        return shape_class != SCALAR

    def _propagate_product(self, factors: Sequence[t.Term]) -> None:
        """Mark the `factors` after a row or a matrix as its operands: uppercase matrices, and then one vector."""
        if any(isinstance(factor, t.Row | t.Column) for factor in factors):
            return  # a vector that was written with dots
        expects_operand = False
        for index, factor in enumerate(factors):
            following = self.classify_term(factors[index + 1]) if index + 1 < len(factors) else None
            is_matrix_like = self._may_be_matrix(factor)
            is_operand = expects_operand and (is_matrix_like or following in (None, ROW, SCALAR))
            if is_operand or (is_matrix_like and following in (COLUMN, MATRIX)):
                self._mark_nonscalar(factor)
            expects_operand = {ROW: True, MATRIX: True, COLUMN: False}.get(self.classify_term(factor), expects_operand)

    def _may_be_matrix(self, term: Node) -> bool:
        if symbol := get_symbol(term):
            return is_capital(symbol) and self.classify_symbol(symbol) != SCALAR
        if _is_quadratic_form(term):
            return False
        if isinstance(term, t.Pow):
            return self._may_be_matrix(term.base)
        return isinstance(term, t.Add | t.Mul | t.Neg | t.Bracket) and any(
            map(self._may_be_matrix, get_visible_children(term))
        )

    def _mark_nonscalar(self, term: Node) -> None:
        """Classify unclassified symbols of `term` so that it is a vector or a matrix, if possible."""
        if symbol := get_symbol(term):
            if symbol.ranges and self.classes.get(symbol.name) == COLUMN:
                self._mark_scalar(symbol)  # an entry of that vector
            elif self.classify_symbol(symbol) is None:
                self.classes[get_hint_key(symbol)] = MATRIX if is_capital(symbol) else COLUMN
        elif isinstance(term, t.Add):
            for operand in term.terms:
                self._mark_nonscalar(operand)
        elif isinstance(term, t.Mul):
            if all(self.classify_term(factor) == SCALAR for factor in term.factors):
                capitals = [factor for factor in term.factors if self._may_be_matrix(factor)]
                for factor in capitals or reversed(term.factors):
                    self._mark_nonscalar(factor)
                    if not capitals and self.classify_term(factor) != SCALAR:
                        break
                self._propagate_product(term.factors)
        elif isinstance(term, (t.Div, *_WRAPPERS)) or (isinstance(term, t.Pow) and self._may_be_matrix(term)):
            self._mark_nonscalar(term.get_children()[0])
