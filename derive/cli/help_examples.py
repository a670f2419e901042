"""The examples in the epilog of each `--help`."""

EXAMPLES = {
    "derive": [
        "derive init && derive check all",
        "derive check notes.tex",
        "derive claim 'E[XY] = E[X] E[Y]' --given 'let X, Y: random'",
    ],
    "check": [
        "derive check all",
        "derive check proofs/first.py --watch",
        "derive check notes.tex --strict",
        "derive check --format github",
    ],
    "claim": [
        r"derive claim '\sqrt{x^2} = x' --given 'let x: real'",
        r"derive claim '(A B)^T = B^T A^T' --given 'let A, B: matrix(n, n)'",
    ],
    "annotate": ["derive annotate notes.tex", "derive annotate lecture.md --macros mathjax.js"],
    "explain": ["derive explain rescaling", "derive explain proofs/first.py:14"],
    "list": ["derive list", "derive list proofs/first.py"],
    "numbers": ["derive numbers", "derive numbers die"],
    "latex": ["derive latex all -o notes", "derive latex all -o notes --check", "derive latex rescaling"],
    "init": ["derive init", "derive init my-course"],
}


def format_epilog(name: str) -> str:
    return "\n  ".join(["\b\nExamples:", *EXAMPLES[name]])  # click does not rewrap a paragraph after \b
