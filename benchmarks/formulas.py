"""LaTeX claims and documents, through derive and through the peers that read LaTeX."""

import contextlib
import io
import re
import signal
import tomllib
from pathlib import Path

RELATION = r"=|<|>|\\(?:[lg]eq?|neq?)(?![A-Za-z])"
LAYOUT = r"\\(?:begin|end)\{(?:split|aligned|align\*?)\}|\\label\{[^}]*\}|\\overset\{\\eqref\{[^}]*\}\}|&|\\;\s*[.,]"


def _load_cases(file):
    return tomllib.loads(Path(file).read_text(encoding="utf-8"))["case"]


def _split_sides(formula):
    """Split `formula` at the relation signs outside brackets."""
    sides, depth, start = [], 0, 0
    for token in re.finditer(rf"\{{=\}}|[(\[{{]|[)\]}}]|{RELATION}", formula):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth == 0 and token[0] not in (")", "]", "}"):
            sides.append(formula[start : token.start()])
            start = token.end()
    return [*sides, formula[start:]]


def derive_claims(file):
    import derive

    for case in _load_cases(file):
        verdict = derive.check(case["claim"], given=case["given"]).verdict
        assert "holds" not in case or verdict == ("proved" if case["holds"] else "refuted"), case["claim"]


def math_verify_claims(file):
    import logging

    from math_verify import LatexExtractionConfig, parse, verify

    logging.disable()
    for case in _load_cases(file):
        sides = [parse(f"${side}$", [LatexExtractionConfig()]) for side in _split_sides(case["claim"])]
        verify(sides[0], sides[-1])


def derive_check(target):
    """Run `derive check` on `target` in this process."""
    from derive.cli import main

    with contextlib.redirect_stdout(io.StringIO()):
        try:
            main(["check", "--jobs", "1", target])
        except SystemExit as system_exit:
            assert system_exit.code in (0, 1), f"derive could not read {target}"


def latex2sympy_pages(directory):
    """Parse each side of each displayed relation once, without layout commands and with a 1 s timeout."""
    from latex2sympy2_extended import latex2sympy

    def raise_timeout(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, raise_timeout)
    for page in sorted(Path(directory).glob("*.md")):
        for display in re.findall(r"\$\$(.*?)\$\$", page.read_text(encoding="utf-8"), re.DOTALL):
            stripped = re.sub(LAYOUT, " ", display)
            rows = [stripped] if "\\begin" in stripped else stripped.split("\\\\")
            for side in (
                side for row in rows for side in _split_sides(row) if side.strip() and re.search(RELATION, stripped)
            ):
                signal.alarm(1)
                with contextlib.suppress(Exception):
                    latex2sympy(side.strip())
                signal.alarm(0)
