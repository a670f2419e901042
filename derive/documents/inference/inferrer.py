"""Two-pass type inference: the first pass collects constraints, and the second uses the inferred types."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from derive.documents.inference.randomness import infer_random_names
from derive.documents.inference.shapes import (
    COLUMN,
    SCALAR,
    ShapeClassifier,
    get_base_letter,
    get_symbol,
    strip_estimate_accent,
)
from derive.documents.inference.sizes import SizeUnifier
from derive.documents.structure.prose_hints import ProseHints, get_hint_key
from derive.documents.subterms import collect_subterms, map_visible_children
from derive.errors import DeriveError
from derive.latex.elaboration.patterns import get_family_name
from derive.latex.elaboration.references import NameReference, infer_default_symbol
from derive.latex.elaboration.scope import NameScope
from derive.latex.formulas import parse_term
from derive.latex.syntax import TexAtom, parse_atoms
from derive.terms import tree as t
from derive.terms.node import Node
from derive.terms.shapes import Shape
from derive.terms.statements import Context, Independent, Property, Relation, Statement
from derive.terms.substitution import substitute

_CONVENTIONAL_SYMMETRIC = (r"\Sigma", r"\Lambda", r"\Omega", r"\Psi", "V", "P")
# These conventionally name either a scalar or a function.
_VALUE_OR_FUNCTION_NAMES = (*"fghpqFGHLPQ", r"\mathrm{p}", r"\sigma", r"\phi", r"\pi")
_SIZE_NODE_TYPES = (t.Symbol, t.Number, t.Add, t.Neg, t.Mul, t.Bracket)


class ConstraintCollector:
    """Parses sides with default kinds, and records the integer symbols and the index ranges of each family."""

    def __init__(self) -> None:
        self.integer_kinds: dict[str, t.Kind] = {}
        self.families: dict[tuple[str, int], Counter[tuple[t.Range, ...]]] = {}
        self.indices: dict[str, t.Range] = {}

    def parse_side(self, atoms: list[TexAtom], declared: Context) -> t.Term | None:
        try:
            term = parse_term(atoms, NameScope(declared, self.infer_symbol)).term
        except Exception:  # the second pass raises it again, and reports it for that step
            return None
        for part in collect_subterms(term):
            if isinstance(part, t.BigOperator):
                self._record_bounds(part.range)
        return term

    def _record_bounds(self, index_range: t.Range) -> None:
        """Mark the bounds of `index_range` as integers. The n of (1/n) sum_{i=1}^n is first parsed as real."""
        for symbol in index_range.free_symbols():
            if symbol.kind is t.Kind.REAL:
                self.integer_kinds[symbol.name] = (
                    t.Kind.COUNT if symbol in index_range.high.free_symbols() else t.Kind.INTEGER
                )

    def infer_symbol(self, reference: NameReference) -> t.Symbol | None:
        symbol = _infer_provisional_symbol(reference)
        if symbol is None:
            return None
        if reference.ranges:
            self.families.setdefault((symbol.name, len(symbol.ranges)), Counter())[symbol.ranges] += 1
            for index_range in reference.ranges:
                self.indices.setdefault(index_range.index.name, index_range)
                self._record_bounds(index_range)
        if symbol.kind in (t.Kind.COUNT, t.Kind.INTEGER) and self.integer_kinds.get(symbol.name) is not t.Kind.COUNT:
            self.integer_kinds[symbol.name] = symbol.kind
        return symbol


def _infer_provisional_symbol(reference: NameReference) -> t.Symbol | None:
    """Return the default symbol for `reference`. A known acronym such as RSS is one name."""
    if re.fullmatch(r"[A-Z]{1,3}(?:SE|SS)|SS[A-Z]|MAE|[AB]IC|NLL", reference.word):
        reference = reference._replace(name=rf"\mathrm{{{reference.word}}}", stem=rf"\mathrm{{{reference.word}}}")
    return infer_default_symbol(reference._replace(family=_separate_placeholders(reference.family)))


def _separate_placeholders(name: str) -> str:
    """Keep the placeholder for the r of x_{r0} apart from the digit, so that it is not printed as placeholder 10."""
    return re.sub(r"(#\d)(?=\d)", r"\1 ", name)


class TypeInferrer:
    """Infers the types of the symbols in provisional trees, and supplies them to the elaborator."""

    def __init__(
        self, trees: Sequence[Node], hints: ProseHints, collector: ConstraintCollector, declared: frozenset[Node]
    ) -> None:
        self.collector, self.hints, self.declared = collector, hints, declared
        self.integer_kinds = dict(collector.integer_kinds)
        for part in (part for tree in trees for part in collect_subterms(tree)):
            if isinstance(part, t.Call) and part.name == "binomial":
                for symbol in filter(None, map(get_symbol, collect_subterms(part))):
                    self.integer_kinds.setdefault(symbol.name, t.Kind.INTEGER)
        products = [part for tree in trees for part in collect_subterms(tree) if isinstance(part, t.Mul)]
        self.factors = {factor.name for part in products for factor in part.factors if isinstance(factor, t.Symbol)}
        self.shape_classes = ShapeClassifier(trees, hints, declared)
        self.random_names = infer_random_names(trees, hints, self.shape_classes)
        self.shapes = self._infer_shapes(trees)
        self.resolved: dict[t.Symbol, t.Symbol] = {}

    def _infer_shapes(self, trees: Sequence[Node]) -> dict[str, Shape]:
        sizes, shapes = SizeUnifier(), {}
        for symbol in self.shape_classes.symbols:
            name, shape_class = get_hint_key(symbol), self.shape_classes.classify_symbol(symbol)
            if shape_class not in (None, SCALAR) and name not in shapes and symbol not in self.declared:
                rows, columns, *_ = *map(self._parse_size, self.hints.sizes.get(name, ())), None, None
                shapes[name] = sizes.create_shape(rows, t.ONE if shape_class == COLUMN else columns)
        if not shapes:
            return {}

        def assign_shapes(node: Any) -> Any:
            if (symbol := get_symbol(node)) and get_hint_key(symbol) in shapes:
                return t.Symbol(symbol.name, shape=shapes[get_hint_key(symbol)])
            if (
                isinstance(node, t.Call)
                and node.name == "abs"
                and self.shape_classes.classify_term(node.arguments[0]) != SCALAR
            ):
                return t.Det(assign_shapes(node.arguments[0]))
            return map_visible_children(node, assign_shapes)

        for tree in trees:
            sizes.add_constraints(assign_shapes(tree))
        for symbol in self.shape_classes.symbols:
            name = get_hint_key(symbol)
            if name in shapes and (base_name := strip_estimate_accent(name)) in shapes:
                for size, other in zip(shapes[name], shapes[base_name], strict=True):
                    sizes.unify_sizes(size, other)
            if symbol.ranges and name not in shapes and symbol.name in shapes:
                for size, index_range in zip(shapes[symbol.name], self._select_ranges(symbol), strict=False):
                    sizes.unify_sizes(size, index_range.high)
        return sizes.resolve_shapes(shapes, (symbol.name for symbol in self.shape_classes.symbols))

    def _parse_size(self, atoms: list[TexAtom]) -> t.Term | None:
        def infer_count(reference: NameReference) -> t.Symbol:
            self.integer_kinds[reference.name] = t.Kind.COUNT
            return t.Symbol(reference.name, t.Kind.COUNT)

        counts = tuple(node for node in self.declared if isinstance(node, t.Symbol) and node.kind is t.Kind.COUNT)
        try:
            size = parse_term(atoms, NameScope(Context((), counts), infer_count)).term
        except DeriveError:
            return None
        return size if all(isinstance(part, _SIZE_NODE_TYPES) for part in collect_subterms(size)) else None

    def infer_symbol(self, reference: NameReference) -> t.Symbol | None:
        symbol = _infer_provisional_symbol(reference)
        if symbol is None or (symbol.kind is t.Kind.FUNCTION and not self._is_value(reference)):
            return symbol
        if not symbol.ranges and (ranges := self._find_free_ranges(reference)):
            symbol = replace(symbol, name=_separate_placeholders(reference.family), ranges=ranges)
        elif 0 < len(symbol.ranges) < len(reference.indices) and (ranges := self._find_free_ranges(reference)):
            # In a sum over i alone, the j of y_{ij} is still an index, and not part of the name.
            bound = {index_range.index.name: index_range for index_range in reference.ranges}
            ranges = tuple(bound.get(index_range.index.name, index_range) for index_range in ranges)
            name = _separate_placeholders(get_family_name(parse_atoms(reference.name), reference.indices))
            symbol = replace(symbol, name=name, ranges=ranges)
        if symbol.kind is t.Kind.FUNCTION:
            has_separators = any(atom.is_sign(",", ";", "|", r"\mid") for atom in reference.arguments or ())
            return symbol if has_separators else self.resolve_symbol(replace(symbol, kind=t.Kind.REAL))
        container_shape = self.shapes.get(symbol.name)
        if container_shape and symbol.ranges and get_hint_key(symbol) not in self.shapes:
            is_entry = len(symbol.ranges) == (1 if container_shape[1] == t.ONE else 2)
            bounds = [(index_range.low, index_range.high) for index_range in self._select_ranges(symbol)]
            if is_entry and bounds == [(t.ONE, size) for size in container_shape[: len(bounds)]]:
                symbol = replace(symbol, ranges=())
        return self.resolve_symbol(symbol)

    def _is_value(self, reference: NameReference) -> bool:
        """Whether `reference` is a factor and not a function, as the n of n(x)^2 is if it is a value elsewhere."""
        is_factor = reference.name in self.factors and reference.stem not in _VALUE_OR_FUNCTION_NAMES
        return reference.name in self.shapes or reference.name in self.integer_kinds or is_factor

    def _find_free_ranges(self, reference: NameReference) -> tuple[t.Range, ...]:
        """Return the ranges of the unbound indices of `reference`, as in `e_i = y_i - a`."""
        index_ranges = self.collector.indices
        if not reference.indices or not all(index in index_ranges for index in reference.indices):
            return ()
        is_plain = not re.search(r"[-+]", reference.family) and all(
            self.integer_kinds.get(index) is not t.Kind.COUNT for index in reference.indices
        )
        return tuple(index_ranges[index] for index in reference.indices) if is_plain else ()

    def _retype_bounds(self, index_range: t.Range) -> t.Range:
        symbols = [symbol for symbol in index_range.free_symbols() if symbol.kind is t.Kind.REAL]
        kinds = {symbol: self.integer_kinds[symbol.name] for symbol in symbols if symbol.name in self.integer_kinds}
        return substitute(index_range, {symbol: replace(symbol, kind=kind) for symbol, kind in kinds.items()})

    def assign_variable_shapes(self, term: t.Term) -> t.Term:
        """Return `term` with inferred shapes on its integration variables, which the elaborator makes scalar."""
        if not (self.shapes and any(isinstance(part, t.Integral) for part in collect_subterms(term))):
            return term
        term = map_visible_children(term, self.assign_variable_shapes)
        if isinstance(term, t.Integral) and (shape := self.shapes.get(term.variable.name)):
            variable = replace(term.variable, shape=shape)
            return replace(term, variable=variable, body=substitute(term.body, {term.variable: variable}))
        return term

    def _select_ranges(self, family: t.Symbol) -> tuple[t.Range, ...]:
        """Return the most frequent ranges of `family` among those with the lowest lower bounds."""
        uses = self.collector.families.get((family.name, len(family.ranges))) or Counter([family.ranges])
        selected = min(uses, key=lambda ranges: (sum(map(_get_lower_bound, ranges)), -uses[ranges]))
        return tuple(map(self._retype_bounds, selected))

    def resolve_symbol(self, symbol: t.Symbol) -> t.Symbol:
        if symbol not in self.resolved:
            name = get_hint_key(symbol)
            shape = self.shapes.get(name)
            kind = symbol.kind if symbol.kind is t.Kind.EVENT else self.integer_kinds.get(symbol.name, symbol.kind)
            if shape:
                kind = t.Kind.REAL
            elif (
                kind is t.Kind.REAL
                and get_base_letter(symbol) == r"\sigma"
                and not re.search(r"_\{?[^}]{2}", symbol.name)
            ):
                kind = t.Kind.POSITIVE
            has_random_entries = bool(shape) and f"{name}_" in self.random_names
            is_random = (name in self.random_names or has_random_entries) and kind not in (t.Kind.COUNT, t.Kind.EVENT)
            ranges = self._select_ranges(symbol) if symbol.ranges else ()
            self.resolved[symbol] = t.Symbol(symbol.name, kind, shape, is_random, ranges)
        return self.resolved[symbol]

    def get_conventions(self) -> tuple[Statement, ...]:
        """Return the equations that define each \\bar{x} as the mean of the x_i."""
        symbols = list(dict.fromkeys(self.resolved.values()))
        means = {symbol.name: symbol for symbol in symbols if not symbol.ranges}
        statements: list[Statement] = []
        for family in symbols:
            mean = means.get(rf"\bar{{{family.name}}}")
            if mean and len(family.ranges) == 1 and family.ranges[0].low == t.ONE and mean.shape == family.shape:
                total = t.Sum(t.Member(family, (family.ranges[0].index,)), family.ranges[0])
                statements.append(Relation("=", mean, t.Mul((t.Div(t.ONE, family.ranges[0].high), total))))
        return tuple(statements)

    def get_assumptions(self) -> tuple[Statement, ...]:
        """Return the symmetry and independence assumptions on the symbols of the second pass."""
        symbols = {get_hint_key(symbol): symbol for symbol in self.resolved.values()}
        statements: list[Statement] = []
        for name, symbol in symbols.items():
            is_conventional = get_base_letter(symbol) in _CONVENTIONAL_SYMMETRIC and not re.search(
                r"_\{(?!(\w)\1\})\w\w\}", name
            )
            is_square = symbol.shape and symbol.shape[0] == symbol.shape[1] and not symbol.ranges
            if is_square and (name in self.hints.symmetric or is_conventional) and name not in self.hints.asymmetric:
                statements.append(Property("symmetric", symbol))
        for names in self.hints.independent:
            items = [symbols[name] for name in dict.fromkeys(names) if name in symbols and symbols[name].random]
            if len(unindexed := [item for item in items if not item.ranges]) > 1:
                statements.append(Independent(tuple(unindexed)))
            for family in (item for item in items if item.ranges):
                statements.append(
                    Independent((t.Member(family, tuple(item.index for item in family.ranges)),), family.ranges)
                )
        return tuple(dict.fromkeys(statements))


def _get_lower_bound(index_range: t.Range) -> int:
    return int(index_range.low.value) if isinstance(index_range.low, t.Number) else 1_000
