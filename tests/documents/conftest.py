import textwrap

import pytest
from click.testing import CliRunner

from derive.cli import main
from derive.documents import check_documents


class DocumentProject:
    """A project directory, which is also the working directory."""

    def __init__(self, directory):
        self.directory = directory

    def write_file(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return path.relative_to(self.directory)

    def check_document(self, text, name="notes.md"):
        return check_documents({self.write_file(name, text): self.directory}, jobs=1)

    def check_steps(self, text, name="notes.md"):
        return self.check_document(text, name).standalone_steps

    def get_verdicts(self, text, name="notes.md"):
        return [step.result.verdict.value for step in self.check_steps(text, name)]

    def run_cli(self, *arguments):
        return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return DocumentProject(tmp_path / "project")
