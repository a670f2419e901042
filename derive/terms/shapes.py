"""Shape inference, and the equations between sizes under which a term is well formed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple, TypeVar

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.statements import Distributed, ForAll, Independent, Property, Relation
from derive.terms.substitution import get_index_values, substitute, unfold_definition
from derive.terms.tree import ONE, Term

Shape = tuple[Term, Term]
V = TypeVar("V")

SCALAR: Shape = (ONE, ONE)
# Recognised by identity: an unsized I is square of any size, and a literal 0 has any shape.
ANY_SQUARE: Shape = (t.Symbol("?"), t.Symbol("?"))
ANY_SHAPE: Shape = (t.Symbol("?"), t.Symbol("??"))


class SizeConstraint(NamedTuple):
    """Two syntactically different `sizes` that must be equal for `shapes` to be compatible in `node`."""

    sizes: tuple[Term, Term]
    shapes: tuple[Shape, Shape]
    node: Node


@lru_cache(maxsize=4096)
def infer_shape(term: Term) -> Shape:
    """Return the shape of `term`, assuming that its size constraints hold. Scalars and events are 1 by 1."""
    return _ShapeInferrer().get_shape(term)


def is_scalar(term: Term) -> bool:
    shape = infer_shape(term)
    return shape is ANY_SHAPE or shape == SCALAR


@lru_cache(maxsize=1024)
def find_size_constraints(tree: Node) -> tuple[SizeConstraint, ...]:
    inferrer = _ShapeInferrer()
    inferrer.get_shape(tree)
    return tuple(inferrer.constraints)


def check_zero_substitution(scope: Node, values: Mapping[t.Symbol, Term]) -> None:
    """Raise DeriveError if a literal 0 in `values` changes the shape of a term in `scope`.

    A literal 0 has any shape, but substituting it for a scalar a must not turn the matrix A a into a scalar.
    """
    zeros = {symbol: value for symbol, value in values.items() if _is_unsized_zero(value)}
    for part in scope.walk() if zeros else ():
        is_name = isinstance(part, t.Symbol | t.Definition)  # these are checked at their uses
        if isinstance(part, Term) and not is_name and not zeros.keys().isdisjoint(part.free_symbols()):
            new_shape = infer_shape(substitute(part, zeros))
            if not is_wildcard_shape(new_shape) and new_shape != tuple(
                substitute(size, zeros) for size in infer_shape(part)
            ):
                raise DeriveError(Message("zero-changes-shape", term=part))


def instantiate_body(body: Term, values: Mapping[t.Symbol, Term]) -> Term:
    """Return `body` with `values` substituted, or raise DeriveError if that changes a shape."""
    check_zero_substitution(body, values)
    return substitute(body, values)


def _is_unsized_zero(value: Term) -> bool:
    if isinstance(value, t.Definition):
        return _is_unsized_zero(value.body)
    return not isinstance(value, t.Symbol) and infer_shape(value) is ANY_SHAPE


def multiply_in_order(
    factors: Iterable[V],
    is_row: Callable[[V], bool],
    is_column: Callable[[V], bool],
    multiply_pair: Callable[[V, V], V],
) -> V:
    """Multiply `factors` so that a run like x^T A y is a scalar at any position. A scalar is a row and a column."""
    stack: list[V] = []
    for factor in factors:
        while stack and not (is_row(factor) and not is_column(factor) and not is_column(stack[-1])):
            factor = multiply_pair(stack.pop(), factor)
            if not (is_row(factor) and is_column(factor)):
                break
        stack.append(factor)
    return reduce(multiply_pair, stack)


class _ShapeInferrer:
    def __init__(self) -> None:
        self.constraints: list[SizeConstraint] = []
        self.cache: dict[Node, Shape] = {}

    def get_shape(self, term: Node) -> Shape:
        if isinstance(term, t.Symbol) and not term.ranges:
            return term.shape or SCALAR
        if type(term) is t.Number:
            return SCALAR if term.value else ANY_SHAPE
        if (cached := self.cache.get(term)) is None:
            cached = self.cache[term] = self.compute_shape(term)
        return cached

    def compute_shape(self, term: Node) -> Shape:
        match term:
            case t.Mul(factors):
                shapes = [self.get_shape(factor) for factor in factors]
                if all([shape is SCALAR for shape in shapes]):
                    return SCALAR
                # A leading 0 is a number. Any other, as in X 0, has any shape, and so has the product.
                zeros = [k for k, s in enumerate(shapes) if s is ANY_SHAPE and (k or type(factors[0]) is t.Transpose)]
                for start, end in zip([-1, *zeros], [*zeros, None], strict=True):
                    shape = self.multiply_shapes(shapes[start + 1 : end], term)
                return ANY_SHAPE if zeros else shape
            case t.Add(terms):
                return self.unify_shapes([self.get_shape(summand) for summand in terms], term)
            case t.Neg(body) | t.Bracket(body) | t.Sum(body) | t.Integral(body) | t.Increment(body) | ForAll(body):
                return self.get_shape(body)
            case t.Pow(base, exponent):
                self.reject_matrices([exponent], "a matrix as an exponent")
                return self.infer_square(base, term)
            case t.Div(numerator, denominator):
                self.require_scalars([denominator], term)
                return self.get_shape(numerator)
            case t.Expectation(body, given):
                self.visit_all(given)
                return self.get_shape(body)
            case t.Variance(body, given):
                return self.infer_outer_product(body, body, given, term)
            case t.Covariance(left, right, given):
                return self.infer_outer_product(left, right, given, term)
            case t.Transpose(body) | t.PseudoInverse(body):
                shape = self.get_shape(body)
                return shape if is_wildcard_shape(shape) else (shape[1], shape[0])
            case t.Member(t.Symbol(shape=declared)):
                values = get_index_values(term)
                return (substitute(declared[0], values), substitute(declared[1], values)) if declared else SCALAR
            case t.Definition() | t.Member() | t.Apply() if (unfolded := unfold_definition(term)) is not None:
                if isinstance(term, t.Apply) and isinstance(term.function, t.Definition):
                    values = dict(zip(term.function.parameters, term.arguments, strict=True))
                    for parameter, argument in values.items():
                        self.unify_shapes([self.get_shape(parameter), self.get_shape(argument)], term)
                    check_zero_substitution(term.function.body, values)
                elif isinstance(term, t.Member) and isinstance(term.family, t.Definition):
                    check_zero_substitution(term.family.body, get_index_values(term))
                return self.get_shape(unfolded)
            case t.Apply(t.Definition(_, body, (parameter,), ()), (point,), primes):
                self.unify_shapes([self.get_shape(parameter), self.get_shape(point)], term)
                for _ in range(primes):
                    body = t.Derivative(body, parameter)
                return self.get_shape(body)
            case t.Symbol(name) | t.Definition(name):
                raise DeriveError(Message("missing-subscripts-or-arguments", name=name))
            case t.Identity(size):
                return ANY_SQUARE if size is None else (size, size)
            case t.Ones(size):
                return (size, ONE)
            case t.Trace(body) | t.Det(body):
                self.resolve_wildcard(self.infer_square(body, term))
            case t.Norm(body):
                self.resolve_wildcard(self.get_shape(body))
            case t.Diagonal(body):
                return self.infer_outer_product(body, body, (), term)
            case t.Entry(matrix, indices):
                shape = self.infer_indexable(matrix)
                if len(indices) == 1 and shape[0] != ONE:
                    self.require_equal_sizes(shape[1], ONE, shape, (shape[0], ONE), term)
            case t.Row(matrix):
                return (ONE, self.infer_indexable(matrix)[1])
            case t.Column(matrix):
                return (self.infer_indexable(matrix)[0], ONE)
            case t.Blocks():
                heights, widths = self.infer_block_sizes(term)
                return (_sum_sizes(heights), _sum_sizes(widths))
            case t.Derivative(body, variable):
                body_shape, variable_shape = self.resolve_wildcard(self.get_shape(body)), self.get_shape(variable)
                if SCALAR not in (body_shape, variable_shape) and (body_shape[1], variable_shape[1]) != (ONE, ONE):
                    raise DeriveError(Message("unsupported-derivative-layout"))
                if SCALAR in (body_shape, variable_shape):
                    return variable_shape if body_shape == SCALAR else body_shape
                return self.infer_outer_product(body, variable, (), term)
            case Relation(sign, left, right):
                shape = self.unify_shapes([self.get_shape(left), self.get_shape(right)], term)
                if sign not in ("=", "!=") and not is_wildcard_shape(shape):
                    self.require_square(shape, term)
            case Property(name, subject) if name != "convergent":
                self.infer_square(subject, term)
            case t.Apply(_, parts, primes) if primes:
                self.reject_matrices(parts, "a prime on a declared function of a vector or a matrix")
            case t.Apply(_, parts) | Independent(parts):
                self.visit_all(parts)
            case Distributed() | Property() | t.Probability():
                self.visit_all(term.get_children())
            case t.Product(body):
                self.reject_matrices([body], "a product of matrices over a range")
            case t.Call(_, arguments):
                self.reject_matrices(arguments, "a scalar function of a vector or a matrix")
            case _:
                self.require_scalars(term.get_children(), term)
        return SCALAR

    def visit_all(self, parts: Iterable[Node]) -> None:
        for part in parts:
            if not (isinstance(part, t.Symbol) and part.ranges):  # an entire family may be conditioned on
                self.get_shape(part)

    def require_equal_sizes(self, size: Term, other: Term, first: Shape, second: Shape, node: Node) -> None:
        if size != other:
            self.constraints.append(SizeConstraint((size, other), (first, second), node))

    def require_square(self, shape: Shape, node: Node) -> None:
        self.require_equal_sizes(shape[0], shape[1], shape, (shape[0], shape[0]), node)

    def require_scalars(self, parts: Iterable[Node], node: Node) -> None:
        for part in parts:
            if (shape := self.get_shape(part)) is not SCALAR:
                self.unify_shapes([self.resolve_wildcard(shape), SCALAR], node)

    def reject_matrices(self, parts: Iterable[Node], operation: str) -> None:
        """Report `operation` on a matrix as unsupported: it has a standard meaning, so it is no shape mismatch."""
        if any(self.resolve_wildcard(self.get_shape(part)) != SCALAR for part in parts):
            raise DeriveError(Message("unsupported-matrix-operand", operation=operation))

    def resolve_wildcard(self, shape: Shape) -> Shape:
        if shape is ANY_SQUARE:
            raise DeriveError(Message("identity-size-unknown"))
        return SCALAR if shape is ANY_SHAPE else shape

    def infer_indexable(self, matrix: Term) -> Shape:
        if (shape := self.get_shape(matrix)) is ANY_SHAPE:
            raise DeriveError(Message("unsized-zero"))
        return self.resolve_wildcard(shape)

    def infer_square(self, term: Term, node: Node) -> Shape:
        shape = self.get_shape(term)
        if shape is not SCALAR and not is_wildcard_shape(shape):
            self.require_square(shape, node)
        return SCALAR if shape is ANY_SHAPE else shape

    def infer_outer_product(self, left: Term, right: Term, given: tuple[Term, ...], node: Node) -> Shape:
        self.visit_all(given)
        shapes = self.resolve_wildcard(self.get_shape(left)), self.resolve_wildcard(self.get_shape(right))
        if shapes[0] is shapes[1] is SCALAR:
            return SCALAR
        for shape in shapes:
            self.require_equal_sizes(shape[1], ONE, shape, (shape[0], ONE), node)
        return (shapes[0][0], shapes[1][0])

    def unify_shapes(self, shapes: Sequence[Shape], node: Node) -> Shape:
        sized = [shape for shape in shapes if not is_wildcard_shape(shape)]
        has_identity = any(shape is ANY_SQUARE for shape in shapes)
        if not sized:
            return ANY_SQUARE if has_identity else ANY_SHAPE
        first = sized[0]
        for other in sized:
            if other is not first:
                self.require_equal_sizes(first[0], other[0], first, other, node)
                self.require_equal_sizes(first[1], other[1], first, other, node)
        if has_identity:
            self.require_square(first, node)
        return first

    def multiply_shapes(self, shapes: list[Shape], node: Node) -> Shape:

        def multiply_pair(left: Shape, right: Shape) -> Shape:
            if left == SCALAR or right == SCALAR:
                return right if left == SCALAR else left
            self.require_equal_sizes(left[1], right[0], left, right, node)
            return (left[0], right[1])

        sized = [shape for shape in shapes if shape is not SCALAR and not is_wildcard_shape(shape)]
        shape = (
            multiply_in_order(sized, lambda s: s[0] == ONE, lambda s: s[1] == ONE, multiply_pair) if sized else SCALAR
        )
        if (
            shape == SCALAR
            and any(factor_shape is ANY_SQUARE for factor_shape in shapes)
            and not _are_identities_enclosed(shapes)
        ):
            return ANY_SQUARE
        return shape

    def infer_block_sizes(self, blocks: t.Blocks) -> tuple[list[Term], list[Term]]:
        shapes = [[self.get_shape(block) for block in row] for row in blocks.rows]
        if len({len(row) for row in shapes}) != 1:
            raise DeriveError(Message("ragged-matrix-rows"))
        sizes: tuple[dict[int, Term], dict[int, Term]] = ({}, {})
        cells = [((i, j), shape) for i, row in enumerate(shapes) for j, shape in enumerate(row)]
        for position, shape in cells:
            if not is_wildcard_shape(shape):
                expected = (sizes[0].setdefault(position[0], shape[0]), sizes[1].setdefault(position[1], shape[1]))
                self.unify_shapes([shape, expected], blocks)
        for (i, j), shape in cells:
            if shape is ANY_SQUARE:
                size = sizes[0].get(i) or sizes[1].get(j) or self.resolve_wildcard(shape)[0]
                self.unify_shapes([shape, (sizes[0].setdefault(i, size), sizes[1].setdefault(j, size))], blocks)
        return [sizes[0].get(i, ONE) for i in range(len(shapes))], [sizes[1].get(j, ONE) for j in range(len(shapes[0]))]


def get_block_sizes(blocks: t.Blocks) -> tuple[list[Term], list[Term]]:
    """Return the heights of the rows and the widths of the columns of `blocks`."""
    return _ShapeInferrer().infer_block_sizes(blocks)


def is_wildcard_shape(shape: Shape) -> bool:
    return shape is ANY_SQUARE or shape is ANY_SHAPE


def _are_identities_enclosed(shapes: list[Shape]) -> bool:
    """Whether each unsized I of a scalar product is between a row and a column, as in x^T I y."""
    depth = 0
    for shape in shapes:
        if shape is ANY_SQUARE and depth == 0:
            return False
        depth += (shape[0] == ONE) - (shape[1] == ONE)
    return True


def _sum_sizes(sizes: list[Term]) -> Term:
    numbers = [size.value for size in sizes if isinstance(size, t.Number)]
    if len(numbers) == len(sizes):
        return t.Number(sum(numbers))
    return sizes[0] if len(sizes) == 1 else t.Add(tuple(sizes))
