"""Measures `derive check` on unannotated documents.

    python benchmarks/documents.py verdicts PATH...    how many steps get each verdict, and each flagged step
    python benchmarks/documents.py errata TABLE        how many known mistakes are flagged
    python benchmarks/documents.py mutants PATH...     the verdicts on confirmed steps after one edit of their source

TABLE has a header, then a file, a line and a description in each row, with tabs between. Its files lie beside it.
"""

from __future__ import annotations

import csv
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from derive.checking.report import CheckedStep
from derive.documents import check_documents
from derive.reporting.findings import format_location

CONFIRMED, FLAGGED = ("proved", "conditional"), ("refuted", "suspect")

# Each kind of edit, with its patterns and replacements.
EDITS = {
    "sign": [(r"(?<![\^_])\+", "-"), (r"(?<![\^_])-", "+")],
    "exponent": [(r"\^2|\^\{2\}", "^3"), (r"\^2|\^\{2\}", " "), (r"\^\{-1\}", " ")],
    "factor": [(r"^(?=\s*&?\s*[A-Za-z\\(])", r" 2 \\cdot "), (r"(?<![\^_\d.])(?<![\^_]\{)2(?![\d.])", "3")],
    "transpose": [(r"\^(?:\\mathrm\{T\}|\{\\mathrm\{T\}\}|\\top|\{\\top\}|T\b)", " ")],
    "index": [(r"_1(?!\d)", "_2"), (r"_2(?!\d)", "_1"), (r"_j\b", "_i"), (r"_\{ij\}", "_{ji}")],
}
_NON_EDITABLE = re.compile(r"\\(?:\w*ref|label|text|tag)\{[^{}]*\}|\\(?:sum|prod)(?:\\limits)?_\{[^{}]*\}|\\q?quad.*")
_EQUALS = re.compile(r"\\overset\{(?:[^{}]|\{[^{}]*\})*\}\{=\}|=")


def check_path(path: Path) -> list[CheckedStep]:
    return check_documents({path: path if path.is_dir() else path.parent}, jobs=1).standalone_steps


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command("verdicts")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def count_verdicts(paths: list[Path]) -> None:
    for path in paths:
        start = time.process_time()
        steps = check_path(path)
        counts = Counter(step.result.verdict.value for step in steps)
        unparsed_count = sum(step.result.verdict == "unknown" and step.result.claim is None for step in steps)
        print(f"{path}: {len(steps)} steps, {dict(counts)}, {unparsed_count} not parsed", end=", ")
        print(f"{time.process_time() - start:.1f} s of CPU")
        for step in steps:
            if step.result.verdict in FLAGGED:
                print(f"    {format_location(step)}: {step.result.reason}")


@main.command("errata")
@click.argument("table", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def check_errata(table: Path) -> None:
    rows = list(csv.reader(table.read_text(encoding="utf-8").splitlines(), delimiter="\t"))[1:]
    flagged_count = 0
    for name, line, mistake in rows:
        flagged_count += (is_detected := is_flagged(check_path(table.parent / name), int(line)))
        print(f"{'flagged' if is_detected else 'missed':<8} {name}:{line} {mistake}")
    print(f"{flagged_count} of {len(rows)} are flagged at their line or the next step's")


def is_flagged(steps: list[CheckedStep], line: int) -> bool:
    following = min((step.line for step in steps if step.line > line), default=line)
    return any(step.result.verdict in FLAGGED for step in steps if step.line in (line, following))


@main.command("mutants")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--count", default=300, show_default=True)
@click.option("--seed", default=0, show_default=True)
def check_mutants(paths: list[Path], count: int, seed: int) -> None:
    """Edit confirmed steps. An edit may leave a step true, so each that stays confirmed is printed for review."""
    generator, steps = random.Random(seed), [step for path in paths for step in check_path(path)]
    line_counts = Counter((step.file, step.line) for step in steps)
    confirmed = [step for step in steps if step.result.verdict in CONFIRMED and step.cell is None]
    # A flag on the next line would count as a detection, so skip steps that already have one.
    usable = [
        (Path(step.file), step.line)
        for step in confirmed
        if line_counts[step.file, step.line] == 1
        and not is_flagged([s for s in steps if s.file == step.file], step.line)
    ]
    generator.shuffle(usable)
    mutations = [
        (path, line, edit) for path, line in usable if (edit := choose_edit(read_line(path, line), generator))
    ][:count]
    outcomes: Counter[tuple[str, str]] = Counter()
    for path, line, (kind, row) in sorted(mutations):
        outcome = check_mutant(path, line, row)
        outcomes[kind, outcome] += 1
        if outcome != "flagged":
            print(f"{outcome}: {path}:{line} {kind}\n    {read_line(path, line).strip()}\n    {row.strip()}")
    for outcome in ("flagged", "not flagged", "still confirmed"):
        kinds = {kind: outcomes[kind, outcome] for kind in EDITS}
        print(f"{outcome}: {sum(kinds.values())} of {len(mutations)} {kinds}")


def read_line(path: Path, line: int) -> str:
    return path.read_text(encoding="utf-8-sig").split("\n")[line - 1]


def choose_edit(row: str, generator: random.Random) -> tuple[str, str] | None:
    """Return a uniformly chosen kind of edit that applies to the right side of `row`, and the edited row."""
    masked = _NON_EDITABLE.sub(lambda match: "#" * len(match[0]), row)
    if not (sign := _EQUALS.search(masked)):
        return None
    options = {kind: rows for kind in EDITS if (rows := list(_generate_edits(row, masked, sign.end(), kind)))}
    kind = generator.choice(list(options)) if options else None
    return (kind, generator.choice(options[kind])) if kind else None


def _generate_edits(row: str, masked: str, start: int, kind: str) -> Iterator[str]:
    for pattern, new in EDITS[kind]:
        for match in re.finditer(pattern, masked[start:]):
            yield row[: start + match.start()] + match.expand(new) + row[start + match.end() :]


def check_mutant(path: Path, line: int, row: str) -> str:
    rows = path.read_text(encoding="utf-8-sig").split("\n")
    rows[line - 1] = row
    with tempfile.TemporaryDirectory() as directory:
        (copy := Path(directory, path.name)).write_text("\n".join(rows), encoding="utf-8")
        steps = check_path(copy)
    if any(step.result.verdict in CONFIRMED for step in steps if step.line == line):
        return "still confirmed"
    return "flagged" if is_flagged(steps, line) else "not flagged"


if __name__ == "__main__":
    main()
