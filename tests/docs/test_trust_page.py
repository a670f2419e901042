"""docs/trust.md lists all trusted code. Run this file as a script to update the line counts there."""

import re
from collections import Counter
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import grimp

from derive.kernel.core.certificates import RULES

PAGE_PATH = Path(__file__).parents[2] / "docs" / "trust.md"
CLAIM_MODULES = ("derive.checking.latex_claims",)
ALL_MODULES = ("derive.api", "derive.checking.theorem_checker", "derive.documents.pipeline", "derive.dsl.expressions")
# Trusted code verifies their output, or it is only displayed.
UNTRUSTED_PREFIXES = (
    "derive.search",
    "derive.counterexamples.construction",
    "derive.counterexamples.description",
    "derive.documents.lint",
    "derive.documents.premises.numeric_",
    "derive.messages",
    "derive.reporting",
)
TABLE_ROW = re.compile(r"^\| `([\w/*.]+)` \| ([\d,]+) \| ([\d,]+) \|", re.M)


def count_trusted_lines(graph, entry_points):
    """Return the lines of each part that `entry_points` import, directly or through other trusted modules."""
    modules = list(entry_points)
    for module in modules:
        imported = graph.find_modules_directly_imported_by(module) | {module.rpartition(".")[0] or module}
        if module != "derive":  # its exports are lazy
            modules += [name for name in imported if name not in modules and not name.startswith(UNTRUSTED_PREFIXES)]
    line_counts = Counter()
    for module in modules:
        path = Path(find_spec(module).origin)
        directories = module.split(".")[1 : None if path.stem == "__init__" else -1]
        part = "".join(f"{name}/" for name in directories[: 2 if module.startswith("derive.kernel") else 1]) or "*.py"
        line_counts[part] += len(path.read_text("utf-8").splitlines())
    return line_counts


def compute_table():
    graph = grimp.build_graph("derive", cache_dir=None)
    claim_counts, all_counts = (count_trusted_lines(graph, modules) for modules in (CLAIM_MODULES, ALL_MODULES))
    table = {part: (claim_counts[part], all_counts[part]) for part in all_counts}
    return table | {"total": (claim_counts.total(), all_counts.total())}


def test_page_names_every_rule():
    import_module("derive.checking.decision")
    page = PAGE_PATH.read_text("utf-8")
    assert RULES and [name for name in RULES if f"`{name}`" not in page] == []


def test_page_gives_size_of_every_trusted_part():
    rows = TABLE_ROW.findall(PAGE_PATH.read_text("utf-8"))
    stated = {part: [int(count.replace(",", "")) for count in counts] for part, *counts in rows}
    actual = compute_table()
    assert stated.keys() == actual.keys()
    for part, counts in actual.items():
        assert all(abs(count - old) <= 10 + count / 10 for count, old in zip(counts, stated[part], strict=True)), part


if __name__ == "__main__":
    table = compute_table()

    def format_row(match):
        claim_count, all_count = (round(count, -1) for count in table[match[1]])
        return f"| `{match[1]}` | {claim_count:,} | {all_count:,} |"

    PAGE_PATH.write_text(TABLE_ROW.sub(format_row, PAGE_PATH.read_text("utf-8")), "utf-8")
