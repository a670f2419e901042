from xml.etree import ElementTree

NOTES = "<!-- derive: let x: real -->\n\n$$ (x + 1)^2 = x^2 + {} x + 1 $$\n"


def test_failure_reports_source_line_and_reruns_alone(project):
    line = project.falsify_step()
    result = project.run("pytest", "--junitxml=out.xml")
    assert "1 failed, 1 passed" in result.stdout
    assert f"proofs/first.py:{line}: refuted" in result.stdout and "counterexample" in result.stdout
    assert "pytest_plugin" not in result.stdout and "Traceback" not in result.stdout
    cases = {
        case.get("name"): case.find("failure")
        for case in ElementTree.parse(project.directory / "out.xml").iter("testcase")
    }
    assert cases["die"] is None and "counterexample" in cases["rescaling"].text
    assert "1 failed" in (rerun_output := project.run("pytest", "--lf", "-x").stdout) and "passed" not in rerun_output


def test_items_are_selected_by_name_and_named_file_runs_once(project):
    project.module.write_text(project.module.read_text() + "open('runs', 'a').write('.')\n")
    assert "1 passed, 1 deselected" in project.run("pytest", "proofs/first.py", "-k", "rescaling").stdout
    assert (project.directory / "runs").read_text() == "."


def test_documents_and_proofs_are_collected_despite_testpaths(project):
    project.write(
        "pyproject.toml", '[tool.derive]\ndocuments = ["notes"]\n[tool.pytest.ini_options]\ntestpaths = ["tests"]'
    )
    project.write("tests/test_own.py", "def test_own(): pass")
    project.write("notes/right.md", NOTES.format(2))
    project.write("notes/wrong.md", NOTES.format(3))
    project.write("not_named.md", NOTES.format(4))
    result = project.run("pytest", "-n", "2")
    assert "1 failed, 4 passed" in result.stdout and "notes/wrong.md:3: refuted" in result.stdout


def test_missing_document_is_usage_error(project):
    project.write("pyproject.toml", '[tool.derive]\ndocuments = ["gone.tex"]')
    result = project.run("pytest")
    assert result.returncode == 4 and "gone.tex, which does not exist" in result.stderr


def test_import_error_reports_line(project):
    project.write("proofs/second.py", "from .first import X\nY = X +\n")
    result = project.run("pytest")
    assert result.returncode == 2 and "proofs/second.py:2: SyntaxError" in result.stdout
    assert "importlib" not in result.stdout


def test_unrelated_project_is_unaffected(empty_project):
    empty_project.write("proofs/other.py", "import derived\nraise SystemExit('must not run')")
    empty_project.write(
        "test_idle.py",
        "import sys\n"
        "def test_idle():\n"
        "    assert 'derive.pytest_plugin' in sys.modules\n"
        "    assert not {'sympy', 'derive.terms.tree'} & set(sys.modules)\n",
    )
    result = empty_project.run("pytest")
    assert result.returncode == 0 and "collected 1 item" in result.stdout


def test_unnamed_theorems_with_same_title_are_separate_items(project):
    loop = (
        "from derive import *\na = real('a')\nfor k in (1, 2):\n    Theorem('Same', Eq(a, k * a)).hence(Eq(a, k * a))"
    )
    project.write("proofs/loop.py", loop)
    result = project.run("pytest", "-v", "proofs/loop.py")
    assert "loop.py::same PASSED" in result.stdout and "loop.py::same_2 FAILED" in result.stdout


def test_nested_modules_are_collected(project):
    project.write("proofs/unit/second.py", project.module.read_text())
    project.module.unlink()
    assert "proofs/unit/second.py::rescaling" in project.run("pytest", "--collect-only", "-q").stdout


def test_malformed_pyproject_of_an_unrelated_project_is_ignored(empty_project):
    empty_project.write("pytest.ini", "[pytest]")
    empty_project.write("pyproject.toml", "name = {{ template }}")
    empty_project.write("test_own.py", "def test_own(): pass")
    assert empty_project.run("pytest", "-c", "pytest.ini").returncode == 0
