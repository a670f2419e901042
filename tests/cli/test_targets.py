"""Which arguments are formulas, which files a target selects, and whose settings apply to them."""

import json
import sys

import pytest
from click.testing import CliRunner

from derive.cli import main

MODULE = "from derive import *\nu = real('u')\nclaim = Theorem('T', Eq(u + u, {} * u))\nclaim.hence(claim.statement)\n"
CONDITIONAL = "<!-- derive: let u: real -->\n\n$$\\frac{u^3}{u} = \\frac{u}{u} u^2$$\n"


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_derive(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def check_files(*arguments):
    """Return the exit code of `derive check`, and the verdict of the last step in each file."""
    result = run_derive("check", *arguments, "--format", "json")
    return result.exit_code, {step["file"]: step["verdict"] for step in json.loads(result.stdout)["steps"]}


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ([r"-\phi = 2 - \phi"], "refuted"),
        ([r"-\phi = 0 - \phi"], "proved"),
        (["-h=h"], "refuted"),
        (["--", "-h = -h"], "proved"),
        (["--given=assume h > 1", "-h < 0"], "proved"),
    ],
)
def test_formula_with_leading_minus_is_not_an_option(arguments, verdict):
    result = run_derive("claim", "--given", r"let h, \phi: real", *arguments)
    assert result.output.startswith(verdict) and result.exit_code == (verdict != "proved")


def test_claim_options_are_still_parsed():
    assert run_derive("claim", "-h").output == run_derive("claim", "1 = 1", "--help").output != ""
    result = run_derive("claim", "1 = 1", "--given")
    assert result.exit_code == 2 and "requires an argument" in result.stderr


@pytest.mark.parametrize(("factor", "exit_code", "verdict"), [(2, 0, "proved"), (3, 1, "refuted")])
def test_all_includes_nested_modules(empty_project, factor, exit_code, verdict):
    empty_project.write("proofs/top.py", MODULE.format(2))
    empty_project.write("proofs/part.2/deep/top.py", MODULE.format(factor))
    for name in ("_drafts/a.py", ".hidden/a.py", "env/a.py", "env/pyvenv.cfg"):
        empty_project.write(f"proofs/{name}", "raise SystemExit")
    (empty_project.directory / "proofs/loop").symlink_to(".")
    assert check_files("all") == (exit_code, {"proofs/top.py": "proved", "proofs/part.2/deep/top.py": verdict})


@pytest.mark.parametrize("package_files", [[], ["proofs/__init__.py", "proofs/unit/__init__.py"]])
def test_nested_module_runs_once_under_any_name(empty_project, package_files):
    for name in package_files:
        empty_project.write(name, "")
    empty_project.write("proofs/a.py", "import proofs.unit.b, unit.b\nfrom .unit import b\nprint('a')")
    empty_project.write("proofs/unit/b.py", MODULE.format(2) + "print('b')")
    empty_project.write("proofs/unit/c.py", "import b, proofs.a\nfrom .. import a\nfrom .b import claim\nprint('c')")
    import_path = list(sys.path)
    result = run_derive("check", "all")
    assert (result.exit_code, result.stderr.split()) == (0, ["b", "a", "c"])
    assert sys.path == import_path and not {"b", "unit", "unit.b", "proofs.a"} & sys.modules.keys()


def test_documents_in_proofs_directory_are_checked_if_it_is_named(empty_project):
    empty_project.write("proofs/top.py", MODULE.format(2))
    empty_project.write("proofs/talk.tex", r"\[ 3 + 4 = 8 \]")
    assert check_files() == check_files("all") == (0, {"proofs/top.py": "proved"})
    empty_project.write("pyproject.toml", '[tool.derive]\ndocuments = ["proofs"]')
    assert check_files() == check_files("proofs") == (1, {"proofs/top.py": "proved", "proofs/talk.tex": "refuted"})


@pytest.mark.parametrize("targets", [("lax", "strict"), ("strict", "lax")])
def test_each_target_has_its_projects_settings(empty_project, targets):
    empty_project.write("lax/pyproject.toml", '[tool.derive]\nmacros = ["macros.sty"]')
    empty_project.write("lax/macros.sty", r"\newcommand{\size}{4}")
    empty_project.write("lax/a.md", CONDITIONAL + "\n$$ \\frac{\\size}{2} + 1 = 3 $$")
    empty_project.write("strict/pyproject.toml", '[tool.derive]\nstrict = true\nmacros = ["macros.sty"]')
    empty_project.write("strict/macros.sty", r"\newcommand{\size}{6}")
    empty_project.write("strict/a.md", "$$ \\frac{\\size}{2} + 1 = 4 $$")
    assert check_files(*targets) == (0, {"lax/a.md": "proved", "strict/a.md": "proved"})
    empty_project.write("strict/b.md", CONDITIONAL)
    assert check_files(*targets)[0] == 1
