import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from importlib.metadata import version

import click
import pytest
from click.testing import CliRunner

from derive.cli import COMMANDS, main
from derive.cli.help_examples import EXAMPLES


def test_init_creates_passing_project(project):
    result = project.run("derive", "check")
    assert result.returncode == 0 and "rescaling" in result.stdout


def test_init_overwrites_nothing(empty_project):
    files = {"proofs/first.py": "mine", "pyproject.toml": "[project]\nname = 'mine'"}
    for name, text in files.items():
        empty_project.write(name, text)
    result = CliRunner().invoke(main, ["init", str(empty_project.directory)])
    assert result.exit_code == 0 and "[tool.derive]" in result.output
    assert {name: (empty_project.directory / name).read_text() for name in files} == files


def test_check_without_targets_ignores_bundled_lectures(empty_project):
    result = empty_project.run("derive", "check")
    assert result.returncode == 2 and "[no-check-targets]" in result.stderr


def test_github_annotations_are_single_escaped_lines(project):
    line = project.falsify_step()
    project.write("a,b.md", "$$ 1 + 1 = 3 $$")
    result = project.run("derive", "check", "all", "a,b.md", "--format", "github")
    first, second, *totals = result.stdout.splitlines()
    assert first.startswith(f"::error file=proofs/first.py,line={line},title=derive%3A refuted::")
    assert "%0A    counterexample" in first
    assert second.startswith("::error file=a%2Cb.md,line=1,")
    assert result.returncode == 1 and "::" not in "".join(totals)


def test_explain_shows_certificate_of_step_at_line(project):
    line = project.find_line('"linearity"')
    result = project.run("derive", "explain", f"proofs/first.py:{line}")
    assert result.returncode == 0 and f"proofs/first.py:{line}: proved" in result.stdout
    assert "linearity" in result.stdout and "the shift cancels" not in result.stdout
    assert re.search(r"left side +(.+)\n +right side +\1\n +certificate", result.stdout)


def test_explain_reports_nearest_step(project):
    result = project.run("derive", "explain", "proofs/first.py:1")
    assert result.returncode == 2 and f"nearest is at line {project.find_line('definition')}" in result.stderr


def test_watch_reruns_when_module_or_import_changes(project):
    project.write(
        "proofs/second.py", "from derive import *\nfrom .first import *\nExample('Two', samples(X, [2])).value(E(X), 2)"
    )
    command_line = [sys.executable, "-m", "derive", "check", "--watch", "proofs/second.py", "rescaling"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    with subprocess.Popen(command_line, cwd=project.directory, **pipes) as watcher:
        watchdog = threading.Timer(120, watcher.kill)
        watchdog.start()

        def read_report():
            lines = iter(watcher.stdout.readline, "")
            return "".join(iter(lambda: next(lines), "Watching for changes. Ctrl-C stops.\n"))

        def save_module(text):
            project.write("proofs/.draft", text)
            (project.directory / "proofs/.draft").replace(project.module)

        try:
            original = project.module.read_text()
            assert "1 of 1 example right" in read_report()
            save_module("X = (")
            assert "first.py:1: SyntaxError" in read_report()
            save_module(original)
            assert "1 of 1 example right" in read_report()
            save_module(original.replace(".eq(a**2 * var(X)", ".eq(a**3 * var(X)"))
            assert "refuted" in read_report()
            save_module(original)
            assert "1 of 1 theorem proved" in read_report()
            watcher.send_signal(signal.SIGINT)
            assert watcher.wait() == 130
        finally:
            watchdog.cancel()
            watcher.kill()


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("no_color", "is_colored"), [("", True), ("1", False)])
def test_color_requires_terminal_and_respects_no_color(project, no_color, is_colored):
    primary, secondary = os.openpty()
    command_line = [sys.executable, "-m", "derive", "check", "die"]
    subprocess.run(
        command_line, cwd=project.directory, stdout=secondary, env=os.environ | {"NO_COLOR": no_color}, check=True
    )
    assert (b"\x1b[" in os.read(primary, 4096)) == is_colored
    os.close(primary), os.close(secondary)


def test_version_matches_package_metadata():
    assert CliRunner().invoke(main, ["--version"]).output == f"derive {version('derive-check')}\n"


def test_commands_and_options_are_completed():
    def get_completions(command_line):
        env = {
            "_DERIVE_COMPLETE": "bash_complete",
            "COMP_WORDS": command_line,
            "COMP_CWORD": str(command_line.count(" ")),
        }
        return re.findall(r"plain,(\S+)", CliRunner().invoke(main, prog_name="derive", env=env).output)

    assert get_completions("derive ex") == ["explain"]
    assert get_completions("derive check --format g") == ["github"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help_examples_are_valid_arguments(name):
    help_text = CliRunner().invoke(main, [name, "--help"]).output
    command = main.get_command(click.Context(main), name)
    for example in EXAMPLES[name]:
        assert example in help_text
        command.make_parser(click.Context(command)).parse_args(shlex.split(example)[2:])
