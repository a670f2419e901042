"""Printing a term and reading it back gives the same term, apart from brackets that the meaning does not need."""

import random

import pytest
from term_generator import TermGenerator

from derive.latex.declarations import parse_declarations
from derive.latex.elaboration.scope import NameScope
from derive.latex.formulas import parse_statements
from derive.printing import format_declaration, to_latex
from derive.terms import statements as s
from derive.terms import tree as t
from derive.terms.functions import FUNCTIONS
from derive.terms.node import Node
from derive.terms.statements import Context

SEEDS = range(600)


def strip_brackets(tree):
    return strip_brackets(tree.body) if isinstance(tree, t.Bracket) else tree.map_children(strip_brackets)


def generate_statement(seed):
    terms = TermGenerator(random.Random(seed))
    return terms, (terms.generate_statement if seed % 10 else terms.generate_assumption)(depth=seed % 3 + 1)


def check_round_trip(seed):
    terms, statement = generate_statement(seed)
    used = [name for name in terms.list_names() if name in list(statement.walk())]
    context = parse_declarations([format_declaration(name) for name in used])
    assert set(context.names) == set(used)
    expected = strip_brackets(statement)
    if not any(isinstance(node, s.Independent) for node in statement.walk()):  # which is typeset as a sentence
        assert parse_statements(to_latex(statement), NameScope(Context(names=tuple(used)))) == [expected], to_latex(
            statement
        )
    assert parse_declarations([format_declaration(statement)], context).assumptions == (expected,), format_declaration(
        statement
    )


@pytest.mark.parametrize("first", SEEDS[::100])
def test_printed_term_parses_to_itself(first):
    for seed in range(first, first + 100):
        check_round_trip(seed)


@pytest.mark.parametrize("seed", [13148, 15062, 16241])
def test_trailing_quotient_in_script_round_trips(seed):
    check_round_trip(seed)


def test_seeds_cover_all_node_types():
    classes = [item for module in (t, s) for item in vars(module).values() if isinstance(item, type)]
    kinds = {item for item in classes if issubclass(item, Node)}
    abstract = {Node, t.Term, t.Add.__base__, t.RangeBinder, t.BigOperator, t.IntervalOperator, s.Statement, s.Context}
    nodes = [node for seed in SEEDS for node in generate_statement(seed)[1].walk()]
    assert set(map(type, nodes)) == kinds - abstract
    assert {node.name for node in nodes if isinstance(node, t.Call)} == set(FUNCTIONS)
