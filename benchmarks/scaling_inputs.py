"""Inputs of any size. Each `write_` function writes one into `directory` and returns the path to check."""

import random


def _format_identity(number):
    """Return a true step that is different for each `number`."""
    return rf"E[({number} X + Y)^2] = {number**2} E[X^2] + {2 * number} E[X Y] + E[Y^2]"


def _write_page(file, displays):
    text = "".join(f"Therefore\n\n$$\n{display}\n$$\n\n" for display in displays)
    file.write_text(f"Let $X$ and $Y$ be random variables.\n\n{text}", encoding="utf-8")
    return file


def write_pages(directory, size):
    for page in range(size):
        _write_page(directory / f"page{page}.md", map(_format_identity, range(2 + 10 * page, 12 + 10 * page)))
    return directory


def write_equations(directory, size):
    return _write_page(directory / "page.md", map(_format_identity, range(2, 2 + size)))


def write_chain(directory, size):
    rows = "".join(rf" &= (x + {n})^2 - {2 * n} x - {n**2} \\" + "\n" for n in range(1, size + 1))
    return _write_page(directory / "page.md", [f"\\begin{{aligned}}\nx^2{rows}\\end{{aligned}}"])


def write_samples(directory, size):
    generator = random.Random(size)
    rows = [(generator.randint(0, 999), generator.randint(0, 999)) for _ in range(size)]
    module = directory / f"samples{size}.py"
    module.write_text(
        "from derive import *\n"
        "X, Y = random('X, Y')\n"
        f"Example('A slope', samples((X, Y), {rows})).value(cov(X, Y) / var(X))\n",
        encoding="utf-8",
    )
    return module
