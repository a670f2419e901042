"""Load the test steps in steps/.

A block is some declarations and then claims: `+` is true, `?` is true once its sides are defined, and `-` is false.
`!` is false too, but no model refutes it.
"""

from pathlib import Path

import pytest

from derive.latex.declarations import parse_declarations
from derive.latex.formulas import parse_claims


def load_steps(mark):
    for file in sorted(Path(__file__).with_name("steps").glob("*.txt")):
        for block in file.read_text("utf-8").split("\n\n"):
            lines = block.splitlines()
            given = [line for line in lines if line[0] not in "+?-!"]
            yield from (
                pytest.param(line[2:], given, id=f"{file.stem}: {line[2:]}") for line in lines if line[0] == mark
            )


def parse_step(latex, given):
    context = parse_declarations(given)
    (claim,) = parse_claims(latex, context)
    return claim, context
