import subprocess
import sys

import pytest


class Project:
    """A project directory, in which commands run as subprocesses."""

    def __init__(self, directory):
        self.directory, self.module = directory, directory / "proofs" / "first.py"

    def run(self, program, *arguments, **options):
        command_line = [sys.executable, "-m", program, *arguments]
        return subprocess.run(command_line, cwd=self.directory, capture_output=True, encoding="utf-8", **options)

    def write(self, name, text):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (self.directory / name).write_text(text, encoding="utf-8")

    def find_line(self, text):
        return next(n for n, line in enumerate(self.module.read_text().splitlines(), 1) if text in line)

    def falsify_step(self):
        """Make a step of the module false, and return its line number."""
        self.module.write_text(self.module.read_text().replace(".eq(a**2 * var(X)", ".eq(a**3 * var(X)"))
        return self.find_line("a**3")


@pytest.fixture
def empty_project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def project(empty_project):
    from click.testing import CliRunner

    from derive.cli import main

    assert CliRunner().invoke(main, ["init", str(empty_project.directory)]).exit_code == 0
    return empty_project
