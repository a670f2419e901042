import shutil

import pytest
from click.testing import CliRunner

from derive.cli import main
from derive.typesetting.pdf import compile_pdf

BASE_MODULE = r"""from derive import *

X, Y = random("X, Y")
a = real("a")
title("Means")
first = Lemma("Shifts", Eq(E(X + a), E(X) + a))
first.chain(E(X + a)).eq(E(X) + a, "linearity")
centred = define("Z", X - E(X))
second = Theorem("Centring", Eq(E(centred), 0))
second.chain(E(centred)).eq(E(X) - E(X), by=first.at({a: -E(X)})).eq(0)
"""


@pytest.fixture
def write_project(tmp_path, monkeypatch):
    """Return a function that writes proofs/week.py and pyproject.toml in a temporary working directory."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "proofs").mkdir()

    def write_files(text="", *, style="", prefix=BASE_MODULE):
        (tmp_path / "proofs/week.py").write_text(prefix + text, encoding="utf-8")
        (tmp_path / "pyproject.toml").write_text(f"[tool.derive.style]\n{style}\n", encoding="utf-8")
        return tmp_path

    return write_files


@pytest.fixture
def run_latex():
    def run(*arguments, exit_code=0):
        result = CliRunner().invoke(main, ["latex", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return run


@pytest.fixture
def compile_latex(tmp_path):
    """Return a function that compiles LaTeX, asserts that there are no warnings, and returns the PDF path."""
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")

    def run(source):
        compiled = compile_pdf(source.encode(), "the test's document", "pdflatex", tmp_path)
        assert compiled.warnings == []
        (tmp_path / "typeset.pdf").write_bytes(compiled.pdf)
        return tmp_path / "typeset.pdf"

    return run
