"""Streams and files that cannot be written, and output that must not reach a report or a terminal."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and a POSIX shell")


def run_shell(project, command):
    script = f'derive() {{ "$0" -m derive "$@"; }}; {command}'
    return subprocess.run(["sh", "-c", script, sys.executable], cwd=project.directory, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("derive list >/dev/full", "error: standard output: No space left on device [io-error]\n"),
        ("derive --help >/dev/full", "error: No space left on device [io-error]\n"),
        ("derive list >&-", "error: standard output is closed [stdout-closed]\n"),
        ("derive init >/dev/full 2>&1", ""),
    ],
)
def test_unwritable_output_exits_2(project, command, message):
    result = run_shell(project, command)
    assert (result.returncode, result.stderr) == (2, message)


def test_broken_pipe_exits_2_without_a_message(project):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "derive", "init"]
    result = subprocess.run(command, cwd=project.directory, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (2, b"")


@pytest.mark.parametrize(("redirection", "expected"), [("", ["child", "direct", "late"]), ("2>&-", [])])
def test_module_output_stays_out_of_json(project, redirection, expected):
    project.write(
        "proofs/noisy.py",
        "import atexit, os, sys\nos.system('echo child')\nsys.__stdout__.write('direct\\n')\n"
        "atexit.register(print, 'late')",
    )
    result = run_shell(project, f"derive check all --format json {redirection}")
    assert json.loads(result.stdout)["errors"] == [] and result.stderr.split() == expected


def test_module_chdir_does_not_move_relative_paths(project):
    project.write("proofs/a.py", "import os\nos.chdir('proofs')")
    assert project.run("derive", "latex", "all", "-o", "out").returncode == 0
    assert [path.parent for path in project.directory.rglob("*.tex")] == [project.directory / "out"]


def test_annotate_escapes_control_characters_in_errors(empty_project):
    empty_project.write("a\x1b]0;title\x07.md", "<!-- derive: let u: \x1b]0;title\x07 -->\n\n$$ u = u $$")
    result = empty_project.run("derive", "annotate", "a\x1b]0;title\x07.md")
    assert result.returncode == 2 and r"\x1b" in result.stderr and not {"\x1b", "\x07"} & set(result.stderr)


def test_failed_init_leaves_no_file(empty_project):
    result = run_shell(empty_project, "ulimit -f 0; derive init")
    assert (result.returncode, result.stderr) == (
        2,
        "error: proofs/first.py: cannot be written: File too large [unwritable-file]\n",
    )
    assert not [path for path in empty_project.directory.rglob("*") if path.is_file()]
