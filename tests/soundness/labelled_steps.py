"""Loading of the labelled steps in steps/."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from derive.latex.declarations import parse_declarations
from derive.latex.formulas import parse_claims
from derive.printing import format_declaration
from derive.terms.statements import Context, Statement

_TRUTH_BY_MARK = {"+": True, "-": False, "?": False, "!": None}


class LabelledStep(NamedTuple):
    claim: Statement
    context: Context
    is_true: bool | None  # wherever both sides are defined; None if unknown
    mark: str = ""  # the first character of its line

    def __str__(self):
        symbols = [symbol for part in (*self.context.assumptions, self.claim) for symbol in part.free_symbols()]
        lines = map(format_declaration, [*dict.fromkeys(symbols), *_find_definitions(self), *self.context.assumptions])
        return f"{self.claim}\n" + "".join(f"    {line}\n" for line in lines)


def _find_definitions(step):
    parts = [part for tree in (*step.context.assumptions, step.claim) for part in tree.walk()]
    return dict.fromkeys(part for part in reversed(parts) if type(part).__name__ == "Definition")


@cache
def load_steps(name):
    steps = []
    for block in Path(__file__).with_name("steps").joinpath(f"{name}.txt").read_text("utf-8").split("\n\n")[1:]:
        lines = block.strip().splitlines()
        context = parse_declarations([line for line in lines if line[0] not in _TRUTH_BY_MARK])
        for line in lines:
            if (mark := line[0]) in _TRUTH_BY_MARK:
                steps += [
                    LabelledStep(claim, context, _TRUTH_BY_MARK[mark], mark)
                    for claim in parse_claims(line[2:], context)
                ]
    return steps
