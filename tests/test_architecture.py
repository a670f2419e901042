"""The rules of docs/architecture.md that import-linter cannot state."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import derive


def test_no_import_cycle_between_modules():
    """The graph includes imports inside functions and under TYPE_CHECKING."""
    graph = grimp.build_graph("derive", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_class_names_are_unique():
    trees = [ast.parse(path.read_text("utf-8")) for path in Path(derive.__file__).parent.rglob("*.py")]
    names = Counter(
        node.name.lstrip("_") for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)
    )
    assert [name for name, count in names.items() if count > 1] == []
