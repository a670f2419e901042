"""The LaTeX printer: one case for each node type, with the brackets that preserve the tree."""

from __future__ import annotations

import re
from collections.abc import Iterable
from fractions import Fraction

from derive.printing import layout
from derive.printing.base_printer import BasePrinter, count_dimensions
from derive.printing.layout import format_script
from derive.printing.precedence import Precedence, get_precedence, is_evaluated_at_other_point, is_name
from derive.printing.sentences import build_sentence, is_formula
from derive.printing.style import DEFAULT_STYLE, NotationStyle, OperatorNotation
from derive.terms import statements as s
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node

_SIGNS = {"=": "=", "!=": r"\ne", "<": "<", "<=": r"\le", ">": ">", ">=": r"\ge"}
_MATRIX_SIGNS = _SIGNS | {"<": r"\prec", "<=": r"\preceq", ">": r"\succ", ">=": r"\succeq"}
_PLACEHOLDER = re.compile("#([0-9]+)")
_CONSTANTS = {"pi": r"\pi", "e": "e", "infinity": r"\infty"}
_MATRIX_FUNCTIONS = {t.Trace: r"\operatorname{tr}", t.Det: r"\det", t.Diagonal: r"\operatorname{diag}"}


def to_latex(node: Node, style: NotationStyle = DEFAULT_STYLE) -> str:
    """Return the LaTeX of `node`, without dollar signs."""
    return LatexPrinter(node, style).format_node(node)


def get_relation_sign(relation: s.Relation, style: NotationStyle) -> str:
    """Return the LaTeX sign of `relation`. The typeset semidefinite order must not look like the entrywise one."""
    is_of_matrices = style.typeset and 2 in (count_dimensions(relation.left), count_dimensions(relation.right))
    return (_MATRIX_SIGNS if is_of_matrices else _SIGNS)[relation.sign]


class LatexPrinter(BasePrinter):
    """Prints the nodes of one formula, `root`."""

    def format_node(self, node: Node) -> str:
        match node:
            case t.Symbol() | t.Definition():
                return self.format_member(
                    node, [family_range.index for family_range in node.ranges] if "#" in node.name else ()
                )
            case t.Number(value, decimal_places):
                return _format_number(value, decimal_places)
            case t.Constant(name):
                return self.format_builtin(_CONSTANTS[name])
            case t.Member(family, indices):
                return self.format_member(family, indices)
            case t.Apply(function, arguments) if "#" in function.name:
                return self.fill_placeholders(function.name, arguments)
            case t.Apply(function, (point,), 1 | 2 as order) if count_dimensions(point):
                return rf"\nabla{'^2' * (order - 1)} {self.format_node(function)}{self.format_arguments([point])}"
            case t.Apply(function, arguments, primes):
                return self.format_node(function) + "'" * primes + self.format_arguments(arguments)
            case t.Add(terms):
                return self.format_sum(terms)
            case t.Neg(body):
                return "-" + self.format_operand(body, Precedence.PRODUCT)
            case t.Mul(factors):
                return self.format_product(factors)
            case t.Div(numerator, denominator):
                if self.in_script and min(get_precedence(numerator), get_precedence(denominator)) >= Precedence.POWER:
                    return f"{self.format_node(numerator)}/{self.format_node(denominator)}"
                numerator_text, denominator_text = self.format_cell(numerator), self.format_cell(denominator)
                if numerator_text.split()[0] == "d":  # or it would read as a derivative
                    denominator_text = re.sub(r"^d (?![-+]|\\cdot)", r"d \\cdot ", denominator_text)
                return rf"\frac{{{numerator_text}}}{{{denominator_text}}}"
            case t.Pow(base, exponent):  # V^{(e)} would read as a name
                return self.format_base(base) + self.format_script_term("^", t.strip_brackets(exponent))
            case t.Bracket(body):
                return self.format_arguments([body])
            case t.Call(name, arguments):
                return self.format_call(name, arguments)
            case t.BigOperator(body, index_range):
                sign = r"\sum" if isinstance(node, t.Sum) else r"\prod"
                return f"{sign}{self.format_limits(index_range)} {self.format_operator_body(node)}"
            case t.Integral(body, variable, low, high):
                bounds = self.format_script_term("_", low) + self.format_script_term("^", high)
                integrand = self.format_operand(body, Precedence.PRODUCT)
                return rf"\int{bounds} {integrand} \, {self.format_builtin('d')}{self.format_node(variable)}"
            case t.Increment(body, variable, low, high):
                start = format_script("_", f"{self.format_node(variable)}={self.format_compact(low)}")
                return self.enclose_text(self.format_node(body), "[") + start + self.format_script_term("^", high)
            case t.Derivative():
                return self.format_derivative(node)
            case s.Statement() | s.Context() | t.Range():
                return self.format_statement(node)
        return self.format_matrix(node)

    def format_matrix(self, node: Node) -> str:
        match node:
            case t.Identity(size):
                symbol = self.format_builtin("I")
                symbol = layout.make_bold(symbol) if self.style.bold_matrices else symbol
                return symbol + ("" if size is None else self.format_script_term("_", size))
            case t.Ones(size):
                return r"\mathbf{1}" + self.format_script_term("_", size)
            case t.Transpose(body):
                return self.format_base(body) + self.style.transpose
            case t.PseudoInverse(body):
                return self.format_base(body) + "^+"
            case t.Trace(body) | t.Det(body) | t.Diagonal(body):
                return _MATRIX_FUNCTIONS[type(node)] + self.format_arguments([body])
            case t.Norm(body):
                return self.enclose_text(self.format_node(body), r"\|") + ("_F" if count_dimensions(body) == 2 else "")
            case t.Entry(matrix, indices):
                is_named = isinstance(matrix, t.Symbol | t.Definition)
                if is_named and not layout.has_subscript(name := self.format_node(matrix)):
                    return name + self.format_subscripts(indices)
                return self.format_arguments([matrix]) + self.format_subscripts(indices)
            case t.Row(matrix, index) | t.Column(matrix, index):
                name = "row" if isinstance(node, t.Row) else "col"
                return rf"\operatorname{{{name}}}{self.format_script_term('_', index)}{self.format_arguments([matrix])}"
            case t.Blocks(rows):
                cells = r" \\ ".join(" & ".join(map(self.format_cell, row)) for row in rows)
                return rf"\begin{{pmatrix}} {cells} \end{{pmatrix}}"
        return self.format_probability(node)

    def format_probability(self, node: Node) -> str:
        match node:
            case t.Expectation(body, given):
                return self.format_operator(self.style.expectation, [body], given)
            case t.Variance(body, given):
                return self.format_operator(self.style.variance, [body], given)
            case t.Covariance(left, right, given):
                return self.format_operator(self.style.covariance, [left, right], given)
            case t.Correlation(left, right):
                return self.format_operator(OperatorNotation(r"\operatorname{corr}"), [left, right], ())
            case t.Probability(t.Intersection(events), given) if _are_relations(events):
                return self.format_operator(self.style.probability, events, given)
            case t.Probability(event, given):
                return self.format_operator(self.style.probability, [event], given)
            case t.Indicator(event):
                return r"\mathbf{1}" + self.enclose_text(self.format_node(event), r"\{")
            case t.Intersection(events):
                return r" \cap ".join(map(self.format_event, events)) or r"\Omega"
            case t.Union(events):
                return r" \cup ".join(map(self.format_event, events)) or r"\emptyset"
            case t.SetDifference(event, removed):
                return rf"{self.format_event(event)} \setminus {self.format_event(removed)}"
            case t.Complement(event):
                return (self.format_event(event) if isinstance(event, s.Relation) else self.format_base(event)) + "^c"
        raise TypeError(f"{type(node).__name__} has no printed form")

    def format_statement(self, node: Node) -> str:
        match node:
            case s.Relation(_, left, right):
                sides = [
                    self.format_event(side) if isinstance(side, s.Relation) else self.format_node(side)
                    for side in (left, right)
                ]
                return f" {get_relation_sign(node, self.style)} ".join(sides)
            case s.ForAll(body, ranges) if is_formula(node):
                return rf"{self.format_node(body)} \quad \text{{for }} {self.format_list(ranges)}"
            case s.Distributed(subject, distribution, parameters):
                name = (
                    rf"\operatorname{{{distribution}}}"
                    if self.style.typeset and len(distribution) > 1
                    else distribution
                )
                return rf"{self.format_node(subject)} \sim {name}{self.format_arguments(parameters)}"
            case t.Range(index, low, high):
                values = rf"{self.format_node(index)} = {self.format_node(low)}, \dots, {self.format_node(high)}"
                return ", ".join([values, *self.format_exclusions(node)])
            case s.Context(assumptions):
                return r", \quad ".join(map(self.format_node, assumptions))
        parts = build_sentence(node)
        if parts == [node]:
            raise TypeError(f"{type(node).__name__} has no printed form")
        return " ".join(rf"\text{{{part}}}" if isinstance(part, str) else self.format_node(part) for part in parts)

    def fill_placeholders(self, name: str, arguments: tuple[t.Term, ...]) -> str:
        """Format a call of a function whose `name` has placeholders for its first `arguments`: `p(#1 \\mid #2)`."""
        placeholder_count = max(map(int, _PLACEHOLDER.findall(name)), default=0)
        text = _PLACEHOLDER.sub(lambda match: self.format_node(arguments[int(match[1]) - 1]), name)
        return text + (self.format_arguments(arguments[placeholder_count:]) if arguments[placeholder_count:] else "")

    def format_sum(self, terms: tuple[t.Term, ...]) -> str:
        parts: list[str] = []
        for term in terms:
            sign, operand = ("-", term.body) if isinstance(term, t.Neg) else ("+", term)
            parts.append((f" {sign} " if parts else sign.strip("+")) + self.format_operand(operand, Precedence.PRODUCT))
        return "".join(parts) or "0"

    def format_product(self, factors: tuple[t.Term, ...]) -> str:
        parts, previous = [], ""
        for position, factor in enumerate(factors, 1):
            if position == len(factors) and not (self.in_script and isinstance(factor, t.Div)):
                text = self.format_operand(factor, Precedence.OPERATOR)
            elif isinstance(factor, t.Call):
                text = self.format_call(factor.name, factor.arguments, has_next_factor=True)
            else:  # in a script a quotient takes a slash, and a/b c could be read as a/(b c)
                text = self.format_operand(factor, Precedence.POWER if self.in_script else Precedence.FRACTION)
            if previous:
                parts.append(r" \cdot " if _needs_dot(previous, text) else self.get_factor_spacing(previous, text))
            parts.append(text)
            previous = text
        return "".join(parts) or "1"

    def get_factor_spacing(self, before: str, after: str) -> str:
        """Return the space between two factors. A typeset thin space separates a symbol from an operator name."""
        if not self.style.typeset:
            return " "
        names = "|".join(re.escape(operator.name) for operator in (self.style.expectation, self.style.probability))
        needs_thin_space = re.match(rf"({names})(\\big+l|\\left)?[(\[]|\\mathrm", after) or before.startswith(
            r"\mathrm"
        )
        return r" \, " if needs_thin_space else " "

    def format_call(self, name: str, arguments: tuple[t.Term, ...], has_next_factor: bool = False) -> str:
        first = arguments[0]
        if name == "sqrt":
            return rf"\sqrt{{{self.format_node(first)}}}"
        if name == "abs":
            return self.enclose_text(self.format_node(first), "|")
        if name == "factorial":
            return self.format_base(first) + "!"
        if name == "binomial":
            return rf"\binom{{{self.format_node(first)}}}{{{self.format_node(arguments[1])}}}"
        command = self.format_builtin(FUNCTIONS[name].latex)
        if (name == "log" or FUNCTIONS[name].is_trigonometric) and not has_next_factor and is_name(first):
            return f"{command} {self.format_node(first)}"
        return command + self.format_arguments(arguments)

    def format_derivative(self, node: t.Derivative) -> str:
        body = self.format_operand(node.body, Precedence.OPERATOR)
        if is_at_other_point := is_evaluated_at_other_point(node):
            body = self.enclose_text(body, "[")
        if node.notation == "nabla":
            return rf"\nabla{self.format_script_term('_', node.variable)} {body}"
        operator = r"\partial" if node.notation == "partial" else self.format_builtin("d")
        denominator = f"{operator} {self.format_node(node.variable)}"
        if is_name(node.body) and not is_at_other_point:
            return rf"\frac{{{operator} {body}}}{{{denominator}}}"
        return rf"\frac{{{operator}}}{{{denominator}}} {body}"

    def format_operator_body(self, term: t.BigOperator) -> str:
        """Format the body of `term`, in brackets if the scope of the operator would be ambiguous."""
        text, last, has_factors = self.format_operand(term.body, Precedence.PRODUCT), term.body, False
        is_ambiguous = isinstance(term, t.Product) and isinstance(last, t.Mul) and r"\cdot" in text
        is_ambiguous |= isinstance(term, t.Product) and isinstance(last, t.Div) and self.in_script
        while isinstance(last, t.Mul | t.BigOperator | t.Derivative):
            if isinstance(last, t.BigOperator) and has_factors:
                is_ambiguous |= isinstance(term, t.Product) or last.range.index == term.range.index
            has_factors |= isinstance(last, t.Mul)
            last = last.factors[-1] if isinstance(last, t.Mul) else last.body
        return self.format_arguments([term.body]) if is_ambiguous else text

    def format_limits(self, index_range: t.Range) -> str:
        lines = [
            f"{self.format_node(index_range.index)}={self.format_compact(index_range.low)}",
            *self.format_exclusions(index_range),
        ]
        stacked = self.style.typeset and index_range.excluding
        subscript = r"\substack{" + r" \\ ".join(lines) + "}" if stacked else ", ".join(lines)
        return format_script("_", subscript) + self.format_script_term("^", index_range.high)

    def format_exclusions(self, index_range: t.Range) -> list[str]:
        return [
            rf"{self.format_node(index_range.index)} \ne {self.format_node(value)}" for value in index_range.excluding
        ]

    def format_cell(self, entry: t.Term) -> str:
        """Format a matrix entry or a part of a fraction. A typeset quotient of numbers uses a slash to save height."""
        return (
            self.format_compact(entry) if self.style.typeset and not entry.free_symbols() else self.format_node(entry)
        )

    def format_operator(
        self, operator: OperatorNotation, arguments: Iterable[t.Term], given: tuple[t.Term, ...]
    ) -> str:
        inside = self.format_list(map(t.strip_brackets, arguments)) + (
            rf" \mid {self.format_list(given)}" if given else ""
        )
        return self.format_builtin(operator.name) + self.enclose_text(inside, operator.bracket)


def _format_number(value: int | Fraction, decimal_places: int) -> str:
    digits = value * 10**decimal_places
    if digits.denominator != 1:
        return rf"\frac{{{value.numerator}}}{{{value.denominator}}}"
    text = str(digits.numerator).rjust(decimal_places + 1, "0")
    return f"{text[:-decimal_places]}.{text[-decimal_places:]}" if decimal_places else text


def _needs_dot(before: str, after: str) -> bool:
    """Whether the juxtaposed factors `before` and `after` would read as one number, a mixed fraction or one word."""
    if after[0].isdigit() or before == "1":
        return True
    if before.replace(".", "").isdigit():
        return after.startswith(r"\frac{") and after[len(r"\frac{")].isdigit()
    return (layout.is_word(before) and after[0].isalpha()) or (layout.is_word(after) and before[-1].isalpha())


def _are_relations(events: tuple[t.Term, ...]) -> bool:
    return len(events) > 1 and all(isinstance(event, s.Relation) for event in events)
