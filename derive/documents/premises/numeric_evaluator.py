"""An untrusted floating-point evaluator, which selects the goals that are worth sending to the kernel.

A step has a dozen candidate goals and hundreds of edits, and nearly all of them are false. Evaluation at one test
vector shows that much faster than a model search, and also where no model exists, as for an unknown integrand.

It is separate from the exact evaluator in `derive.evaluation` because it is deliberately unfaithful: it truncates
sums, replaces integrals and unknown functions by arbitrary smooth ones, takes absolute values under `log` and `sqrt`,
and compares within a tolerance. The exact evaluator justifies refutations, so it must have none of these shortcuts.
A wrong value here can cost time or a confirmation, but every proof and counterexample is checked independently of it.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from operator import mul
from typing import Any
from zlib import crc32

from flint import arb, arb_mat

from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node
from derive.terms.shapes import infer_shape, multiply_in_order
from derive.terms.substitution import get_varied_symbol, unfold_definition

NumericValue = Any  # an arb or an arb_mat. A number c also stands for c times an I of any size.
CellIndex = tuple[int, ...]  # the indices of a member, the outcome, the row and the column
Perturbation = Callable[[CellIndex, arb], arb]

DIFFERENCE_STEP = arb(2) ** -60  # of a difference quotient
_ONE = arb(1)
_OUTCOME_PROBABILITIES = (arb(3) / 16, arb(5) / 16, arb(8) / 16)
_MAX_SIZE = 12  # of a range or a size
_MAX_EVALUATIONS = 60_000  # terms evaluated for one step
_SCALAR_FUNCTIONS: dict[str, Callable[..., arb]] = {
    "log": lambda x: abs(x).log(),
    "sqrt": lambda x: abs(x).sqrt(),
    "abs": abs,
    "factorial": lambda x: (x + 1).gamma(),
    "beta": lambda x, y: x.gamma() * y.gamma() * (x + y).rgamma(),
    "binomial": lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
}


class UndefinedValueError(ValueError):
    """The term has no value at the test vector."""


@lru_cache(maxsize=20_000)
def hash_to_number(*key: Hashable) -> arb:
    """Return a number between 0.2 and 0.9 that depends only on `key`."""
    code = crc32(repr(key).encode())
    return arb(205 + (code * code >> 20) % 717) / 1024


@lru_cache(maxsize=1_000)
def _get_weights(name: str, count: int) -> list[arb]:
    return [hash_to_number(name, index) for index in range(count)]


class TestVector:
    """The values of all symbols. Non-square matrices are tall, and diagonals are large to keep matrices regular."""

    def __init__(self, symbols: Sequence[t.Symbol], symmetric: frozenset[t.Term]) -> None:
        self.column_counts = {
            symbol.shape[1] for symbol in symbols if symbol.shape and symbol.shape[0] != symbol.shape[1]
        }
        self.symmetric, self.budget = symmetric, _MAX_EVALUATIONS

    def get_cell(self, symbol: t.Symbol, cell: CellIndex) -> arb:
        *prefix, row, column = cell
        if symbol.kind is t.Kind.COUNT:
            return arb(2 if symbol in self.column_counts else 3 + (symbol.name in "nN" or sum(prefix) % 2 == 1))
        if symbol.kind is t.Kind.INTEGER:
            return arb(5 if symbol.name in "mnN" else 2 + (hash_to_number(symbol.name, *prefix) > 0.6))
        if symbol in self.symmetric:
            row, column = sorted((row, column))
        is_diagonal = symbol.shape is not None and symbol.shape[1] != t.ONE and row == column
        return hash_to_number(symbol.name, *prefix, row, column) + 2 * is_diagonal


class NumericEvaluator:
    """Evaluates terms at a test vector. A child differs from its `parent` in one symbol, or in the outcome."""

    def __init__(
        self,
        test_vector: TestVector,
        parent: NumericEvaluator | None = None,
        perturbation: tuple[t.Symbol, Perturbation] | int = 0,
    ) -> None:
        self.test_vector, self.parent = test_vector, parent
        self.symbol = perturbation[0] if isinstance(perturbation, tuple) else None
        self.perturbation = perturbation[1] if isinstance(perturbation, tuple) else None
        self.outcome: int = perturbation if isinstance(perturbation, int) else parent.outcome if parent else 0
        self.values: dict[Node, NumericValue] = {}
        self.children: dict[Hashable, NumericEvaluator] = {}

    def reset_budget(self) -> None:
        """Reset the budget for a new step, and clear the cache if it is large."""
        self.test_vector.budget = _MAX_EVALUATIONS
        if len(self.values) > _MAX_EVALUATIONS // 10:
            self.values, self.children = {}, {}

    def with_perturbation(self, symbol: t.Symbol, perturbation: Perturbation, key: Hashable = None) -> NumericEvaluator:
        if key is None:
            return NumericEvaluator(self.test_vector, self, (symbol, perturbation))
        return self._get_child((symbol, key), (symbol, perturbation))

    def _get_child(self, key: Hashable, perturbation: tuple[t.Symbol, Perturbation] | int) -> NumericEvaluator:
        if key not in self.children:
            self.children[key] = NumericEvaluator(self.test_vector, self, perturbation)
        return self.children[key]

    def iter_range(self, values: t.Range) -> Iterator[NumericEvaluator]:
        """Return an evaluator for each index in `values`, truncated if the range is long or infinite."""
        low, excluded = self.evaluate_integer(values.low), [self.evaluate_integer(term) for term in values.excluding]
        high = low + 2 if values.high == t.INFINITY else min(self.evaluate_integer(values.high), low + _MAX_SIZE)
        return (self._with_value(values.index, arb(k), k) for k in range(low, high + 1) if k not in excluded)

    def _with_value(self, symbol: t.Symbol, value: arb, key: Hashable = None) -> NumericEvaluator:
        return self.with_perturbation(symbol, lambda cell, old: value, key)

    def evaluate_integer(self, term: t.Term) -> int:
        value = self.evaluate_term(term)
        if not (value.is_exact() and value.is_integer() and abs(value) < 10**9):
            raise UndefinedValueError
        return round(float(value))

    def evaluate_term(self, term: Node) -> NumericValue:
        if (value := self.values.get(term)) is None:
            if self.parent and not self._is_affected(term):
                value = self.parent.evaluate_term(term)
            elif self.test_vector.budget < 0:
                raise UndefinedValueError
            else:
                self.test_vector.budget -= 1
                if type(value := self._compute_value(term)) is not arb:
                    value = _unwrap_scalar(value)
            self.values[term] = value
        return value

    def _is_affected(self, term: Node) -> bool:
        symbols = term.free_symbols()
        if self.symbol is None:
            return any([symbol.random for symbol in symbols])
        return self.symbol in symbols

    def _get_cell(self, symbol: t.Symbol, cell: CellIndex) -> arb:
        old = self.parent._get_cell(symbol, cell) if self.parent else self.test_vector.get_cell(symbol, cell)
        return self.perturbation(cell, old) if self.perturbation and self.symbol == symbol else old

    def _evaluate_symbol(self, term: t.Term, symbol: t.Symbol, indices: Sequence[t.Term]) -> NumericValue:
        prefix = (*map(self.evaluate_integer, indices), self.outcome * symbol.random)
        if not symbol.shape:
            return self._get_cell(symbol, (*prefix, 0, 0))
        return self._build_matrix(infer_shape(term), lambda row, column: self._get_cell(symbol, (*prefix, row, column)))

    def _build_matrix(self, shape: tuple[t.Term, t.Term], entry: Callable[[int, int], Any]) -> arb_mat:
        rows, columns = map(self.evaluate_integer, shape)
        if not (0 < rows <= _MAX_SIZE and 0 < columns <= _MAX_SIZE):
            raise UndefinedValueError
        return arb_mat([[entry(row, column) for column in range(columns)] for row in range(rows)])

    def _compute_value(self, term: Any) -> NumericValue:
        evaluate = self.evaluate_term
        match term:
            case t.Mul():
                return _multiply_values(map(evaluate, term.factors))
            case t.Symbol():
                return self._evaluate_symbol(term, term, ())
            case t.Number(value):
                return arb(value.numerator) / value.denominator
            case t.Add(terms):
                return reduce(add_values, map(evaluate, terms))
            case t.Neg(body):
                return -evaluate(body)
            case t.Div(numerator, denominator):
                return evaluate(numerator) * (1 / evaluate(denominator))
            case t.Pow(base, exponent):
                return _raise_to_power(evaluate(base), evaluate(exponent))
            case t.Member(t.Symbol() as family, indices):
                return self._evaluate_symbol(term, family, indices)
            case t.Bracket(body):
                return evaluate(body)
            case t.Call(name, arguments):
                return _call_scalar_function(name, [evaluate(argument) for argument in arguments])
            case t.Apply(t.Symbol() as function, arguments, primes):
                output = self._evaluate_uninterpreted(function.name, arguments, primes)
                return output if primes else output + evaluate(function) / 4
            case t.Constant("pi" | "e"):
                return arb.pi() if term == t.PI else arb.const_e()
            case t.Sum(body, values):
                return reduce(add_values, [child.evaluate_term(body) for child in self.iter_range(values)], arb(0))
            case t.Product(body, values):
                return reduce(mul, [evaluator.evaluate_term(body) for evaluator in self.iter_range(values)], arb(1))
            case t.Definition() | t.Member() | t.Apply() if (unfolded := unfold_definition(term)) is not None:
                return evaluate(unfolded)
        for handler in (self._evaluate_matrix_term, self._evaluate_moment, self._evaluate_calculus_term):
            if (result := handler(term)) is not None:
                return result
        base_evaluator = self._get_child(0, 0) if isinstance(term, t.Probability) else self
        return base_evaluator._evaluate_uninterpreted(
            f"{type(term).__name__} {getattr(term, 'sign', '')}", term.get_children()
        )

    def _evaluate_uninterpreted(self, name: str, arguments: Sequence[Node], primes: int = 0) -> arb:
        """Return the value at `arguments` of an arbitrary smooth function that is determined by `name`."""
        inputs = [entry for argument in arguments for entry in get_entries(self.evaluate_term(argument))]
        angle = sum(map(mul, _get_weights(name, len(inputs)), inputs), 9 * hash_to_number(name))
        if primes:
            return (angle + primes * arb.pi() / 2).sin() / 4 * hash_to_number(name, 0) ** primes
        return angle.sin() / 4 + 0.375

    def _evaluate_matrix_term(self, term: Node) -> NumericValue | None:
        match term:
            case t.Transpose(body):
                return _transpose_value(self.evaluate_term(body))
            case t.Identity(None):
                return arb(1)
            case t.Identity() | t.Ones():
                return self._build_matrix(
                    infer_shape(term), lambda row, column: int(type(term) is t.Ones or row == column)
                )
            case t.Trace(body):
                return _as_matrix(self.evaluate_term(body)).trace()
            case t.Det(body):
                return _as_matrix(self.evaluate_term(body)).det()
            case t.Norm(body):
                return sum((entry * entry for entry in get_entries(self.evaluate_term(body))), arb(0)).sqrt()
            case t.Diagonal(body):
                return self._build_matrix(
                    infer_shape(term), lambda row, column: get_entries(self.evaluate_term(body))[row] * (row == column)
                )
            case t.Entry(matrix, (index,)):
                return get_entries(self.evaluate_term(matrix))[self.evaluate_integer(index) - 1]
            case t.Entry(matrix, (row, column)):
                return self.evaluate_term(matrix)[self.evaluate_integer(row) - 1, self.evaluate_integer(column) - 1]
            case t.Row(matrix, index):
                return arb_mat([self.evaluate_term(matrix).tolist()[self.evaluate_integer(index) - 1]])
            case t.Column(matrix, index):
                column_values = self.evaluate_term(matrix).transpose().tolist()[self.evaluate_integer(index) - 1]
                return arb_mat([column_values]).transpose()
            case t.Blocks(rows):
                blocks = [[_as_matrix(self.evaluate_term(block)).tolist() for block in row] for row in rows]
                return arb_mat([sum(line, []) for block_row in blocks for line in zip(*block_row, strict=True)])
        return None

    def _evaluate_moment(self, term: Node) -> NumericValue | None:
        match term:
            case t.Expectation(body, ()):
                return self._compute_mean(lambda evaluator: evaluator.evaluate_term(body))
            case t.Variance(body, ()):
                return self.evaluate_term(t.Covariance(body, body))
            case t.Covariance(left, right, ()):
                product_of_means = self._evaluate_outer_product(t.Expectation(left), t.Expectation(right))
                return self._compute_mean(lambda child: child._evaluate_outer_product(left, right)) - product_of_means
            case t.Correlation(left, right):
                variance_product = self.evaluate_term(t.Variance(left)) * self.evaluate_term(t.Variance(right))
                return self.evaluate_term(t.Covariance(left, right)) / variance_product.sqrt()
        return None

    def _evaluate_outer_product(self, left: t.Term, right: t.Term) -> NumericValue:
        return self.evaluate_term(left) * _transpose_value(self.evaluate_term(right))

    def _compute_mean(self, evaluate: Callable[[NumericEvaluator], NumericValue]) -> NumericValue:
        outcomes = enumerate(_OUTCOME_PROBABILITIES)
        return reduce(add_values, [evaluate(self._get_child(k, k)) * probability for k, probability in outcomes])

    def _evaluate_calculus_term(self, term: Node) -> NumericValue | None:
        match term:
            case t.Derivative(body, variable):
                return self._evaluate_derivative(body, variable)
            case t.Integral(body, variable, low, high):  # only linearity in the integrand is modelled
                total = add_values(*(self._with_sample_point(variable, k).evaluate_term(body) for k in (0, 1)))
                return total * (
                    self._evaluate_uninterpreted("end", (high,)) - self._evaluate_uninterpreted("end", (low,))
                )
            case t.Increment(body, variable, low, high):
                upper, lower = (self._with_value(variable, self.evaluate_term(bound)) for bound in (high, low))
                return upper.evaluate_term(body) - lower.evaluate_term(body)
        return None

    def _with_sample_point(self, variable: t.Symbol, index: int) -> NumericEvaluator:
        return self.with_perturbation(variable, lambda cell, old: hash_to_number(index, *cell[-2:]), str(index))

    def _evaluate_derivative(self, body: t.Term, variable: t.Term) -> NumericValue:
        if isinstance(variable, t.Pow):
            return self._evaluate_derivative(body, variable.base) * (1 / (2 * self.evaluate_term(variable.base)))
        symbol, variable_value = get_varied_symbol(variable), _as_matrix(self.evaluate_term(variable))
        member = tuple(map(self.evaluate_integer, variable.indices)) if isinstance(variable, t.Member) else ()
        positions = [(row, column) for row in range(variable_value.nrows()) for column in range(variable_value.ncols())]
        if isinstance(variable, t.Entry):
            row, column, *_ = *(self.evaluate_integer(index) - 1 for index in variable.indices), 0
            positions = [(row, column)]

        def compute_partial(position: tuple[int, int]) -> NumericValue:
            def make_perturbation(step: arb) -> Perturbation:
                return lambda cell, old: old + step if (cell[:-3], cell[-2:]) == (member, position) else old

            above, below = (
                self.with_perturbation(
                    symbol, make_perturbation(DIFFERENCE_STEP * k), (member, position, k)
                ).evaluate_term(body)
                for k in (1, -1)
            )
            return (above - below) * (1 / (2 * DIFFERENCE_STEP))

        partials = [compute_partial(position) for position in positions]
        if len(partials) == 1:
            return partials[0]
        if type(partials[0]) is arb:
            return arb_mat(variable_value.nrows(), variable_value.ncols(), partials)
        return arb_mat([get_entries(derivative) for derivative in partials]).transpose()


def _call_scalar_function(name: str, arguments: Sequence[NumericValue]) -> arb:
    """Call the unbound `arb` method for `name`. It does not check the type of `self`: a matrix is a segfault."""
    if any(type(argument) is not arb for argument in arguments):
        raise UndefinedValueError
    return (_SCALAR_FUNCTIONS.get(name) or getattr(arb, FUNCTIONS[name].arb_name))(*arguments)


def get_entries(value: NumericValue) -> list[arb]:
    return [value] if type(value) is arb else list(value.entries())


def add_values(first: NumericValue, second: NumericValue) -> NumericValue:
    if type(first) is type(second):
        return first + second
    number, matrix = (first, second) if type(first) is arb else (second, first)
    return matrix if number.is_zero() else matrix + matrix**0 * number


def _multiply_values(factors: Iterable[NumericValue]) -> NumericValue:
    number, matrices = _ONE, []
    for factor in factors:
        if type(factor) is arb:
            number *= factor
        else:
            matrices.append(factor)
    if not matrices:
        return number

    def multiply_pair(left: arb_mat, right: arb_mat) -> arb_mat:
        return _as_matrix(_unwrap_scalar(left) * _unwrap_scalar(right))

    return (
        multiply_in_order(
            matrices, lambda matrix: matrix.nrows() == 1, lambda matrix: matrix.ncols() == 1, multiply_pair
        )
        * number
    )


def _raise_to_power(base: NumericValue, exponent: arb) -> NumericValue:
    if not (exponent.is_exact() and exponent.is_integer() and abs(exponent) < 1_000):
        return abs(base) ** exponent
    integer_exponent = round(float(exponent))
    return base**integer_exponent if type(base) is arb or integer_exponent >= 0 else base.inv() ** -integer_exponent


def _transpose_value(value: NumericValue) -> NumericValue:
    return value if type(value) is arb else value.transpose()


def _as_matrix(value: NumericValue) -> arb_mat:
    return arb_mat([[value]]) if type(value) is arb else value


def _unwrap_scalar(value: NumericValue) -> NumericValue:
    return value[0, 0] if type(value) is not arb and value.nrows() == value.ncols() == 1 else value
