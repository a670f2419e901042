import pytest

from derive.config import load_settings
from derive.errors import DeriveError


def test_nearest_project_root_is_found(tmp_path):
    (tmp_path / "pyproject.toml").write_text('\ufeff[tool.derive]\r\ndocuments = ["notes"]\r\n', encoding="utf-8")
    (tmp_path / "notes").mkdir()
    assert load_settings(tmp_path / "notes" / "one.tex") == (tmp_path, {"documents": ["notes"]})


def test_repository_root_ignores_parent_settings(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.derive]\nmisspelt = 1")
    (tmp_path / "inner" / ".git").mkdir(parents=True)
    assert load_settings(tmp_path / "inner") == (tmp_path / "inner", {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tool.derive]\ndocument = []", "no setting 'document': the valid keys are documents"),
        ('[tool.derive]\ndocuments = "a.tex"', "must be a list of paths"),
        ("[tool.derive]\ndocuments = [1]", "must be a list of paths"),
        ("[tool]\nderive = 1", "must be a table"),
        ("[tool.derive]\ndocuments", "line 2|end of document"),
    ],
)
def test_invalid_settings_error_names_file_and_cause(tmp_path, text, message):
    (tmp_path / "pyproject.toml").write_text(text)
    with pytest.raises(DeriveError, match=rf"pyproject.toml: .*({message})"):
        load_settings(tmp_path)
