"""The output files of `derive latex`, and its overwrite protection."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


def test_stdout_equals_file_without_stamp(write_project, run_latex):
    written = write_project() / "out/week.tex"
    run_latex("all", "-o", "out")
    assert written.read_text().partition("\n")[2] == run_latex("all")


@pytest.mark.parametrize(
    "proof",
    [
        "bad.chain(E(X * Y)).eq(E(X) * E(Y))",  # refuted
        "bad.chain(E(X * Y)).eq(E(Y * X))",  # true steps that do not reach the statement
        "",
    ],
)
def test_unproved_theorem_writes_nothing(write_project, run_latex, proof):
    root = write_project(f'bad = Theorem("Products", Eq(E(X * Y), E(X) * E(Y)))\n{proof}\n')
    assert "proof}" not in run_latex("all", exit_code=1)
    assert "week.py:11" in run_latex("all", "-o", "out", exit_code=1)
    assert not (root / "out").exists()


def test_check_fails_on_missing_or_stale_files_without_writing(write_project, run_latex):
    notes = write_project() / "out/week.tex"
    assert "week.tex is missing" in run_latex("all", "-o", "out", "--check", exit_code=1)
    assert not notes.parent.exists()
    run_latex("all", "-o", "out")
    notes.write_bytes(before := notes.read_bytes().replace(b"\n", b"\r\n"))  # as Git checks it out on Windows
    run_latex("all", "-o", "out", "--check")
    write_project(style="expectation = 'E(..)'")
    assert "week.tex is out of date" in run_latex("all", "-o", "out", "--check", exit_code=1)
    assert notes.read_bytes() == before
    assert "wrote" in run_latex("all", "-o", "out")


def test_foreign_file_is_not_overwritten(write_project, run_latex):
    user_file = write_project() / "out/week/second.tex"
    user_file.parent.mkdir(parents=True)
    user_file.write_text("user content")
    assert "was not written by derive" in run_latex("all", "-o", "out", "--format", "fragments", exit_code=2)
    assert user_file.read_text() == "user content"
    assert [path for path in Path("out").rglob("*") if path.is_file()] == [Path("out/week/second.tex")]


def test_edited_file_is_not_overwritten(write_project, run_latex):
    notes = write_project() / "out/week.tex"
    run_latex("all", "-o", "out")
    notes.write_text(edited := notes.read_text().replace("Means", "Averages"))
    assert "has been edited" in run_latex("all", "-o", "out", exit_code=2)
    assert notes.read_text() == edited


def test_orphaned_fragment_is_removed_unless_edited(write_project, run_latex):
    directory = write_project() / "out/week"
    command = ("all", "-o", "out", "--format", "fragments")
    run_latex(*command)
    (directory / "gone.tex").write_bytes((directory / "first.tex").read_bytes())
    (directory / "edited.tex").write_bytes((directory / "first.tex").read_bytes() + b"% edited\n")
    assert "gone.tex is left over" in run_latex(*command, "--check", exit_code=1)
    run_latex(*command)
    assert sorted(path.name for path in directory.iterdir()) == ["edited.tex", "first.tex", "second.tex"]


def test_interrupted_write_preserves_old_file(write_project, run_latex, monkeypatch):
    notes = write_project() / "out/week.tex"
    run_latex("all", "-o", "out")
    before = notes.read_bytes()
    write_project(style="expectation = 'E(..)'")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    run_latex("all", "-o", "out", exit_code=130)
    assert notes.read_bytes() == before
    assert [*notes.parent.iterdir()] == [notes]


def test_partial_notes_do_not_overwrite_module_notes(write_project, run_latex):
    root = write_project()
    run_latex("second", "-o", "out")
    text = (root / "out/week-second.tex").read_text()
    assert "Write $Z = X - E[X]$" in text
    assert "by ``Shifts''" in text


def test_output_is_independent_of_hash_seed(write_project, run_latex):
    write_project('b, c, d = real("b, c, d")\nFallacy("Squares", Eq(var(a * X + b * Y + c), d))')
    command = [sys.executable, "-m", "derive", "latex", "all"]
    other = subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": "7"}, capture_output=True, encoding="utf-8")
    assert other.stdout == run_latex("all")


def test_missing_tex_engine_error_names_packages(write_project, run_latex, monkeypatch):
    monkeypatch.setenv("PATH", str(write_project()))
    assert "texlive-latex-recommended" in run_latex("all", "-o", "out", "--pdf", exit_code=2)


@pytest.mark.parametrize("options", [["--pdf"], ["--check"], ["-o", "out", "--pdf", "--format", "markdown"]])
def test_incompatible_options_are_rejected(write_project, run_latex, options):
    write_project()
    assert "Usage:" in run_latex("all", *options, exit_code=2)


def test_invalid_output_directory_error_names_path(write_project, run_latex):
    write_project()
    assert "pyproject.toml" in run_latex("all", "-o", "pyproject.toml/out", exit_code=2)
