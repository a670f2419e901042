"""One case for each SymPy expression type that has an equivalent term."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from derive.limits import MAX_FLOAT_DIGITS
from derive.messages import Message
from derive.sympy_bridge.from_sympy.symbols import SympySymbolTable, UnsupportedExpressionError
from derive.sympy_bridge.to_sympy import CONSTANTS, RELATIONS, SYMPY_FUNCTIONS, VariableBounds, is_never_negative
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node
from derive.terms.shapes import ANY_SHAPE, infer_shape
from derive.terms.statements import Relation
from derive.terms.tree import Kind, Term, as_term

_CALLS = {function: name for name, function in SYMPY_FUNCTIONS.items()}
_SIGNS = {relation: sign for sign, relation in RELATIONS.items()}
_CONSTANTS = {value: constant for constant, value in CONSTANTS.items()}
_UNARY_MATRIX_NODES = {
    sympy.Transpose: t.Transpose,
    sympy.Trace: t.Trace,
    sympy.Determinant: t.Det,
}


class SympyImporter:
    """Converts `parts` to `results` with one symbol table, `symbols`.

    `never_negative` lists non-negative expressions, which may show that a range is not reversed.
    """

    def __init__(self, parts: Sequence[Any], like: Iterable[Node] = (), never_negative: Sequence[Any] = ()) -> None:
        self.symbols = SympySymbolTable(self.convert_term, self.convert_size, like)
        self.reversible: dict[Any, Term] = {}  # lengths of ranges that may be negative and vary with no index
        self.adjoints: set[Term] = set()  # transposes that equal SymPy's Adjoint only for real operands
        self.notes: dict[str, None] = {}  # an ordered set
        self._never_negative = never_negative
        self._bound: dict[Any, t.Symbol] = {}
        self._limits: VariableBounds = ()
        self._varied: tuple[Any, ...] = ()
        _require_distinct_labels(parts)
        self.results = [self.convert_term(part) for part in parts]
        if self.symbols.promoted:  # a symbol's first use need not be the one that shows it to be an integer
            self.symbols.clear_symbols()
            self.reversible.clear()
            self.results = [self.convert_term(part) for part in parts]

    def convert_term(self, part: Any) -> Term:
        part_type = type(part)
        if part_type in (sympy.Symbol, sympy.Dummy):
            return self._bound.get(part) or self.symbols.get_symbol(part)
        if isinstance(part, sympy.Rational):
            return as_term(Fraction(part.p, part.q))
        if isinstance(part, sympy.Add):
            return t.Add(self.convert_all(part.args if part.is_Matrix else part.as_ordered_terms()))
        if isinstance(part, sympy.Mul) or part_type is sympy.Pow:
            product = self._convert_product(part)
            if part.is_Matrix and infer_shape(product) is ANY_SHAPE:
                raise UnsupportedExpressionError(part, Message("sympy-zero-factor"))
            return product
        if part_type in _SIGNS:
            return self._convert_relation(part)
        if part_type in _CALLS:
            return self._convert_call(_CALLS[part_type], part)
        if str(part_type.__module__).startswith("sympy.stats."):
            from derive.sympy_bridge.from_sympy.probability import convert_random_term  # sympy.stats is slow to import

            return convert_random_term(self, part)
        match part:
            case sympy.Float():
                return _convert_float(part)
            case sympy.NumberSymbol() if part in _CONSTANTS:
                return _CONSTANTS[part]
            case sympy.Indexed(base=sympy.IndexedBase() as base):
                return t.Member(
                    self.symbols.get_symbol(base, len(part.indices)), tuple(map(self.convert_index, part.indices))
                )
            case sympy.Idx():
                return self._convert_idx(part)
            case AppliedUndef():
                return t.Apply(self.symbols.get_symbol(part.func), self.convert_scalars(part, part.args))
            case sympy.KroneckerDelta(args=(first, second)):
                return t.Indicator(Relation("=", *self.convert_scalars(part, (first, second))))
            case sympy.Sum() | sympy.Product() | sympy.Integral():
                return self._convert_binder(part, part.limits)
            case sympy.Derivative():
                return self._convert_derivative(part)
            case sympy.Subs(expr=sympy.Derivative(expr=AppliedUndef(args=(x,)) as application) as derivative):
                if {*part.variables, *derivative.variables} == {x} and derivative.derivative_count.is_Integer:
                    return t.Apply(
                        self.symbols.get_symbol(application.func),
                        self.convert_scalars(part, part.point),
                        int(derivative.derivative_count),
                    )
            case sympy.logic.boolalg.BooleanAtom():
                raise UnsupportedExpressionError(part, Message("sympy-evaluated-relation"))
        if part in (sympy.I, sympy.oo, -sympy.oo, sympy.zoo, sympy.nan):
            raise UnsupportedExpressionError(part, Message("sympy-non-real-number"))
        return self._convert_matrix(part)

    def _convert_relation(self, relation: Any) -> Relation:
        left, right = relation.args
        if left.is_Relational or right.is_Relational:
            raise UnsupportedExpressionError(relation, Message("sympy-nested-relation"))
        if bool(left.is_Matrix) != bool(right.is_Matrix):
            self.notes["a 1 by 1 matrix is taken to be a scalar, and 0 to be a zero matrix of any shape"] = None
        has_common_shape = left.is_Matrix and right.is_Matrix and left.shape == right.shape
        convert = self._convert_with_known_shape if has_common_shape else self.convert_term
        return Relation(_SIGNS[type(relation)], convert(left), convert(right))

    def _convert_with_known_shape(self, matrix: Any) -> Term:
        """Convert a `matrix` whose shape is fixed by a sibling, so that a zero matrix can be a plain 0."""
        return t.ZERO if isinstance(matrix, sympy.ZeroMatrix) else self.convert_term(matrix)

    def convert_all(self, parts: Iterable[Any]) -> tuple[Term, ...]:
        return tuple([self.convert_term(part) for part in parts])

    def convert_scalars(self, parent: Any, parts: Sequence[Any]) -> tuple[Term, ...]:
        if any(part.is_Matrix for part in parts):
            raise UnsupportedExpressionError(parent, Message("sympy-matrix-operand"))
        return self.convert_all(parts)

    def convert_index(self, part: Any, kind: Kind = Kind.INTEGER) -> Term:
        """Convert the integer expression `part`, promoting its non-integer symbols to `kind`."""
        for symbol in _find_outermost_symbols(part):
            if symbol not in self._bound and not symbol.is_integer:
                self.symbols.promote_symbol(symbol, kind)
        return self.convert_term(part)

    def convert_size(self, part: Any) -> Term:
        if isinstance(part, sympy.Symbol) and part not in self._bound:
            self.symbols.promote_symbol(part, Kind.COUNT)
        if part == 0:
            raise UnsupportedExpressionError(part, Message("sympy-zero-size"))
        return self.convert_index(part, Kind.COUNT)

    def convert_fixed_symbol(self, part: Any) -> Term:
        """Convert a matrix or random symbol, whose shape and distribution must be the same at every occurrence."""
        if any(part.has(variable) for variable in (*self._bound, *self._varied) if variable != part):
            raise UnsupportedExpressionError(part, Message("sympy-varying-symbol"))
        return self.symbols.get_symbol(part)

    def _convert_idx(self, part: Any) -> Term:
        if part in self._bound:
            return self._bound[part]
        label = self.convert_index(part.label)
        declared = ((">=", part.lower), ("<=", part.upper))
        bounds = [(sign, bound) for sign, bound in declared if bound is not None and not bound.is_infinite]
        if any(bound.has(*self._bound) for _, bound in bounds):
            raise UnsupportedExpressionError(part, Message("sympy-varying-range"))
        if bounds:
            self.symbols.implied[part] = [
                Relation(sign, label, self.convert_index(bound, Kind.COUNT)) for sign, bound in bounds
            ]
        return label

    def _convert_product(self, part: Any) -> Term:
        factors = list(sympy.Mul.make_args(part))
        if factors[0].is_Number and factors[0].is_negative:
            factors = factors[1:] if factors[0] == -1 and len(factors) > 1 else [-factors[0], *factors[1:]]
            return t.Neg(self._convert_quotient(factors))
        return self._convert_quotient(factors)

    def _convert_quotient(self, factors: list[Any]) -> Term:
        numerator_factors: list[Term] = []
        denominator_factors: list[Term] = []
        for factor in factors:
            if type(factor) is sympy.Pow:
                is_reciprocal = factor.exp.is_Rational and factor.exp < 0 and not factor.base.is_Matrix
                (denominator_factors if is_reciprocal else numerator_factors).append(
                    self._convert_power(factor.base, -factor.exp if is_reciprocal else factor.exp)
                )
            elif factor.is_Rational and factor.q != 1:
                numerator_factors += [as_term(factor.p)] if factor.p != 1 else []
                denominator_factors.append(as_term(factor.q))
            else:
                numerator_factors.append(self.convert_term(factor))
        numerator, denominator = (
            t.Mul(tuple(side)) if len(side) > 1 else side[0] if side else t.ONE
            for side in (numerator_factors, denominator_factors)
        )
        return t.Div(numerator, denominator) if denominator_factors else numerator

    def _convert_power(self, base: Any, exponent: Any) -> Term:
        if exponent.is_Matrix or (base.is_Matrix and not exponent.is_integer):
            raise UnsupportedExpressionError(f"({base})**({exponent})", Message("sympy-matrix-power"))
        if exponent is sympy.S.Half:
            return t.Call("sqrt", (self.convert_term(base),))
        return (
            self.convert_term(base)
            if exponent is sympy.S.One
            else t.Pow(self.convert_term(base), self.convert_term(exponent))
        )

    def _convert_call(self, name: str, part: Any) -> Term:
        first, *others = self.convert_scalars(part, part.args)
        if name in ("max", "min"):
            return reduce(lambda left, right: t.Call(name, (left, right)), others, first)
        if name == "log" and others:
            return t.Call(name, (first,)) / t.Call(name, tuple(others))
        if 1 + len(others) != FUNCTIONS[name].arity:
            raise UnsupportedExpressionError(
                part,
                Message("call-arity-mismatch", name=name, expected=FUNCTIONS[name].arity, actual=len(part.args)),
            )
        return t.Call(name, (first, *others))

    def _convert_binder(self, part: Any, limits: Sequence[Any]) -> Term:
        """Convert the sum, product or integral `part` over `limits`, the last of which is outermost."""
        if not limits:
            return self.convert_term(part.function)
        if len(limits[-1]) != 3:
            raise UnsupportedExpressionError(part, Message("sympy-missing-bounds"))
        variable, low, high = limits[-1]
        is_integral = isinstance(part, sympy.Integral)
        if not isinstance(variable, sympy.Symbol | sympy.Idx):
            raise UnsupportedExpressionError(part, Message("variable-not-symbol", term=variable))
        if isinstance(part, sympy.Product) and part.function.is_Matrix:
            raise UnsupportedExpressionError(part, Message("sympy-matrix-product"))

        def convert_bound(value: Any) -> Term:
            if value in (sympy.oo, -sympy.oo):
                return t.INFINITY if value > 0 else -t.INFINITY
            return self.convert_term(value) if is_integral else self.convert_index(value, Kind.COUNT)

        def convert_range(low: Any, high: Any) -> Term:
            bounds, outer = (convert_bound(low), convert_bound(high)), (self._bound, self._limits)
            label = variable.label if isinstance(variable, sympy.Idx) else variable
            bound_symbol = t.Symbol(self.symbols.assign_name(label), Kind.REAL if is_integral else Kind.INTEGER)
            bound_symbol = self.symbols.originals.get(variable, bound_symbol)
            self._bound = self._bound | {variable: bound_symbol, label: bound_symbol}
            self._limits = (*self._limits, (variable, None, None) if is_integral else (variable, low, high))
            body = self._convert_binder(part, limits[:-1])
            self._bound, self._limits = outer
            if is_integral:
                return t.Integral(body, bound_symbol, *bounds)
            return (t.Sum if isinstance(part, sympy.Sum) else t.Product)(body, t.Range(bound_symbol, *bounds))

        forward, length = convert_range(low, high), high - low + 1
        if is_integral or self._is_never_negative(length):
            return forward
        # SymPy's reversed range is not empty: it subtracts the terms strictly between its bounds.
        backward = convert_range(high + 1, low - 1)
        if self._is_never_negative(-length):
            return -backward if isinstance(part, sympy.Sum) else 1 / backward
        if not length.free_symbols & self._bound.keys():
            self.reversible[length] = self.convert_term(length)
        return forward - backward if isinstance(part, sympy.Sum) else forward / backward

    def _is_never_negative(self, value: Any) -> bool:
        counts = [symbol for symbol, kind in self.symbols.promoted.items() if kind is Kind.COUNT]
        nonnegative_terms = [
            lower_bound for lower_bound in self._never_negative if not lower_bound.free_symbols & self._bound.keys()
        ]
        return any(
            is_never_negative(value - lower_bound, self._limits, counts) for lower_bound in (0, *nonnegative_terms)
        )

    def _convert_derivative(self, part: Any) -> Term:
        outer, self._varied = self._varied, (*self._varied, *(variable for variable, _ in part.variable_count))
        body, is_scalar = self.convert_term(part.expr), not part.expr.is_Matrix or part.expr.shape == (1, 1)
        self._varied = outer
        for variable, order in part.variable_count:
            if not isinstance(variable, sympy.Symbol | sympy.Indexed | sympy.MatrixSymbol | MatrixElement):
                raise UnsupportedExpressionError(part, Message("variable-not-symbol", term=variable))
            if not order.is_Integer:
                raise UnsupportedExpressionError(part, Message("sympy-symbolic-order"))
            for _ in range(order):
                if variable.is_Matrix and not is_scalar:
                    raise UnsupportedExpressionError(part, Message("sympy-derivative-layout"))
                body, is_scalar = t.Derivative(body, self.convert_term(variable)), is_scalar and not variable.is_Matrix
        return body

    def _convert_matrix(self, part: Any) -> Term:
        if type(part) in _UNARY_MATRIX_NODES:
            return _UNARY_MATRIX_NODES[type(part)](self.convert_term(part.args[0]))
        match part:
            case sympy.MatrixSymbol():
                return self.convert_fixed_symbol(part)
            case sympy.MatPow():
                return self._convert_power(part.base, part.exp)
            case sympy.Identity():
                return t.Identity(self.convert_size(part.rows))
            case sympy.Adjoint():
                self.adjoints.add(transpose := t.Transpose(self.convert_term(part.arg)))
                return transpose
            case sympy.ZeroMatrix():
                return t.ZERO * self.convert_term(sympy.OneMatrix(*part.shape))  # a plain 0 would take any shape
            case sympy.OneMatrix():
                column = t.Ones(self.convert_size(part.rows))
                return column if part.cols == 1 else column * t.Ones(self.convert_size(part.cols)).T
            case sympy.DiagMatrix() if part.args[0].cols == 1:
                return t.Diagonal(self.convert_term(part.args[0]))
            case MatrixElement(args=(matrix, row, column)) if not (row.is_negative or column.is_negative):
                return t.Entry(self.convert_term(matrix), (self.convert_index(row + 1), self.convert_index(column + 1)))
            case sympy.BlockMatrix():
                lines = (*part.blocks.tolist(), *part.blocks.T.tolist())
                if any(all(block.is_ZeroMatrix for block in line) for line in lines):
                    raise UnsupportedExpressionError(part, Message("sympy-zero-blocks"))
                return t.Blocks(tuple(tuple(map(self._convert_with_known_shape, row)) for row in part.blocks.tolist()))
            case sympy.MatrixBase() if all(part.shape):
                return t.Blocks(tuple(self.convert_scalars(part, row) for row in part.tolist()))
        raise UnsupportedExpressionError(part)


def _require_distinct_labels(expressions: Sequence[Any]) -> None:
    """Reject an Idx whose label another Idx or symbol shares, since an Idx is converted to its label."""
    owners: dict[Any, Any] = {}
    for expression in expressions:
        traversal = sympy.preorder_traversal(expression)
        for part in traversal:
            if isinstance(part, sympy.Idx | sympy.Symbol):
                traversal.skip()
                if owners.setdefault(part.label if isinstance(part, sympy.Idx) else part, part) != part:
                    raise UnsupportedExpressionError(part, Message("sympy-name-collision"))


def _find_outermost_symbols(part: Any) -> list[Any]:
    """Return the symbols of an index expression such as 2*n - 1, in a deterministic order."""
    if isinstance(part, sympy.Add | sympy.Mul):
        return [symbol for argument in part.args for symbol in _find_outermost_symbols(argument)]
    return [part] if isinstance(part, sympy.Symbol) else []


def _convert_float(number: Any) -> Term:
    """Return the decimal literal for `number`. A Float that needs more digits is a rounded result."""
    literal = str(sympy.Float(number, MAX_FLOAT_DIGITS + 3))
    normalized = Decimal(literal).normalize()
    if len(normalized.as_tuple().digits) > MAX_FLOAT_DIGITS or sympy.Float(literal, precision=number._prec) != number:
        raise UnsupportedExpressionError(number, Message("sympy-rounded-float"))
    return as_term(normalized)
