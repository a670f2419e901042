"""The commands, invoked in a temporary directory."""

import json
import subprocess
import sys
import textwrap

import pytest
from click.testing import CliRunner

from derive.cli import main

HEADER = 'from derive import *\nx, y = real("x, y")\nX, Y = random("X, Y")\n'
VALID_MODULE = """
square = Theorem("The square of a sum", Eq((x + y) ** 2, x**2 + 2 * x * y + y**2))
square.chain((x + y) ** 2).eq(x**2 + 2 * x * y + y**2)
Example("Two coins", samples(X, [0, 1, 1])).value(E(X))
"""
FALSE_STEP = """
dream = Theorem("A dream", Eq(E(X * Y), E(Y) * E(X)))
(
    dream.chain(E(X * Y))
    .eq(E(Y * X))
    .eq(E(Y) * E(X))
)
"""


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Return a function that writes a module into ./proofs. Its `body` starts at line 4."""
    monkeypatch.chdir(tmp_path)

    def write_module(name, body):
        (tmp_path / "proofs").mkdir(exist_ok=True)
        (tmp_path / "proofs" / f"{name}.py").write_text(HEADER + textwrap.dedent(body).lstrip(), encoding="utf-8")

    return write_module


def run_derive(*arguments):
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert "Traceback" not in result.output
    return result


def test_all_selects_proofs_directory(write_module):
    write_module("good", VALID_MODULE)
    result = run_derive("check", "all")
    assert result.exit_code == 0
    assert result.output == textwrap.dedent("""\
        Checking ./proofs

        Good (proofs/good.py)
          proved  square     The square of a sum
          proved  two_coins  Two coins
                    E[X] = 2/3 ≈ 0.6667

        1 of 1 theorem proved. 1 of 1 example right. 2 steps: 2 proved.
        """)


def test_all_falls_back_to_bundled_lectures(write_module):
    result = run_derive("check", "all")
    assert result.exit_code == 0
    assert "lectures that ship" in result.output.splitlines()[0]
    assert len(result.output.splitlines()) <= 90
    for figure in ("21/20 = 1.05", "219/100 = 2.19", "1/4 = 0.25", "51/100 = 0.51", "1.15 + 0.45 X", "382/133"):
        assert figure in result.output


def test_refuted_step_reports_line_sides_difference_and_counterexample(write_module):
    write_module("bad", FALSE_STEP)
    result = run_derive("check", "all")
    assert result.exit_code == 1
    report = result.output[result.output.index("proofs/bad.py:8: refuted") :].split("\n\n")[0]
    for part in ("E[Y X] = E[Y] E[X]", "left - right", "counterexample", "left side", "right side"):
        assert part in report


def test_conditional_step_reports_missing_assumption(write_module):
    write_module("bad", 'cancel = Theorem("Cancel", Eq(x / x, 1))\ncancel.chain(x / x).eq(1)')
    result = run_derive("check", "all")
    assert result.exit_code == 1
    assert "proofs/bad.py:5: conditional" in result.output and r"assume x \ne 0" in result.output


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('Theorem("T", Eq(x, x))', "no steps"),
        ('Theorem("T", Eq(x + x, 2 * x)).chain(x + x).eq(x * 2)', "[goal-side-mismatch]"),
        ('t = Theorem("T", Eq(x + x, 2 * x))\nt.chain(x + x).eq(2 * x, by=t)', "circular"),
        ('Example("E", samples(X, [1, 2])).value(E(X), 1.4)', "3/2"),
        ('Erratum("E", Eq(number(1) + 1, 2))', "recorded as false"),
    ],
)
def test_failing_item_exits_1(write_module, body, reason):
    write_module("bad", body)
    result = run_derive("check", "all")
    assert result.exit_code == 1 and reason in result.output


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("z = (", "SyntaxError"),
        ("Theorm('T', Eq(x, x))", "Did you mean Theorem"),
        ("x * (1 / 3)", "write number(1) / 3"),
        ("x ^ 2", "**"),
        ("Theorem('T', Eq(x, x)).chian(x)", "Did you mean chain"),
        ("from derive import covv", "Did you mean cov"),
        ("import sympy; sympy.log(x)", "import log"),
        ("E[x]", "as in E(X)"),
        ("import math; math.sqrt(x)", "import log, exp, sqrt"),
        ("sum(x, (x, 1, 2))", "Sum(x[i], (i, 1, n))"),
        ("import random; random('X')", "import random hides"),
        ("Theorem('T', Eq(x, x), assume=x > 0)", "assuming=[...]"),
        ("Theorem('T', Eq(x, x)).eq(x)", "Start with .chain"),
        ("Theorem('T', Eq(x, x)).chain(x).equals(x)", ".eq, .le"),
        ("t = Theorem('T', Eq(x, x)); t.chain(x).eq(x, t)", "write by="),
        ("moments([E(x), 3])", "in a dict"),
        ("raise SystemExit(0)", "SystemExit"),
    ],
)
def test_import_error_reports_line_and_other_modules_are_checked(write_module, body, message):
    write_module("broken", body)
    write_module("good", VALID_MODULE)
    result = run_derive("check", "all")
    assert result.exit_code == 2
    (error,) = [line for line in result.output.splitlines() if line.startswith("error: proofs/broken.py:4: ")]
    assert message in error
    assert "1 of 1 theorem proved" in result.output


def test_module_with_bom_and_crlf_is_loaded(write_module, tmp_path):
    write_module("good", VALID_MODULE)
    expected = run_derive("check", "all").output
    (tmp_path / "saved.py").write_bytes(
        b"\xef\xbb\xbf" + (HEADER + "# é" + VALID_MODULE).replace("\n", "\r\n").encode()
    )
    assert run_derive("check", "saved.py").output.splitlines()[1:] == expected.splitlines()[3:]


@pytest.mark.parametrize("sibling", [".good", "good", "proofs.good"])
def test_modules_import_siblings_and_bundled_lectures(write_module, tmp_path, sibling):
    write_module("good", VALID_MODULE + "print('running')")
    write_module(
        "citing",
        f"""
        from {sibling} import square
        from derive.lectures.best_linear_guess import variance_formula
        both = Theorem("Both", Eq(var(X), E(X**2) - E(X) ** 2))
        both.hence(both.statement, by=[square, variance_formula])
        """,
    )
    result = run_derive("check", "all", "--format", "json")
    assert result.exit_code == 0 and result.stderr == "running\n"
    assert [theorem["name"] for theorem in json.loads(result.stdout)["theorems"]] == ["both", "square"]
    assert not list(tmp_path.rglob("*.pyc"))


@pytest.mark.parametrize("target", ["square", "good", "good.square", "proofs/good.py"])
def test_target_selects_items(write_module, target):
    write_module("good", VALID_MODULE)
    write_module("bad", FALSE_STEP)
    assert run_derive("check", target).exit_code == 0
    assert run_derive("check", target, "dream").exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "sqare"], "Did you mean square?"),
        (["check", "proofs/god.py"], "Did you mean proofs/good.py?"),
        (["chek", "all"], "Did you mean check?"),
    ],
)
def test_misspelled_name_gets_suggestion(write_module, arguments, message):
    write_module("good", VALID_MODULE)
    result = run_derive(*arguments)
    assert result.exit_code == 2 and message in result.output


def test_nothing_to_check_exits_2(write_module):
    write_module("empty", "")
    result = run_derive("check", "all")
    assert result.exit_code == 2 and "Nothing was found" in result.output


def test_json_report_contains_steps_theorems_and_summary(write_module):
    write_module("bad", FALSE_STEP + 'Erratum("Slip", Eq(number(1) + 1, 3))')
    report = json.loads(run_derive("check", "all", "--format", "json").output)
    actual = [(step["file"], step["line"], step["verdict"], step["erratum"]) for step in report["steps"]]
    assert actual == [
        ("proofs/bad.py", *fields) for fields in ((7, "proved", 0), (8, "refuted", 0), (10, "refuted", 1))
    ]
    assert report["steps"][1]["claim"] == "E[Y X] = E[Y] E[X]" and report["steps"][1]["counterexample"]
    assert [(item["name"], item["line"], item["verdict"]) for item in report["theorems"]] == [("dream", 4, "refuted")]
    assert report["summary"] == {"proved": 1, "conditional": 0, "refuted": 2, "unknown": 0, "premise": 0, "suspect": 0}


def test_list_and_numbers_print_items_and_values(write_module):
    write_module("good", VALID_MODULE)
    write_module("bad", FALSE_STEP)
    listed, numbers = run_derive("list"), run_derive("numbers")
    assert (listed.exit_code, numbers.exit_code) == (0, 0)
    assert "dream" in listed.output and "square" in listed.output
    assert "E[X] = 2/3 ≈ 0.6667" in numbers.output and "dream" not in numbers.output


@pytest.mark.parametrize(
    ("claim", "verdicts", "exit_code"),
    [
        ("-x = -x + 0 = 0 - x", ["proved", "proved"], 0),
        ("x^2 = x", ["refuted"], 1),
        (r"\frac{x}{x} = 1", ["conditional"], 1),
        ("x = (", ["unknown"], 1),
    ],
)
def test_claim_reports_verdicts_and_exit_code(claim, verdicts, exit_code):
    result = run_derive("claim", claim, "--given", "let x: real", "--format", "json")
    assert ([step["verdict"] for step in json.loads(result.output)["steps"]], result.exit_code) == (verdicts, exit_code)
    assert run_derive("claim", claim, "--given", "let x: real").output.startswith(verdicts[0])


def test_malformed_declaration_exits_2():
    result = run_derive("claim", "x = x", "--given", "let x: banana")
    assert result.exit_code == 2 and "banana" in result.stderr


def test_document_directory_runs_no_python(write_module, tmp_path):
    (tmp_path / "setup.py").write_text("open('ran', 'w')")
    (tmp_path / "notes.md").write_text("$$\n2 + 2 = 5\n$$\n")
    result = run_derive("check", ".")
    assert result.exit_code == 1 and result.output.startswith("notes.md:2: refuted")
    assert not (tmp_path / "ran").exists()


def test_strict_fails_on_conditional_document_step(write_module, tmp_path):
    (tmp_path / "notes.md").write_text("<!-- derive: let x: real -->\n\n$$\\frac{x^2}{x} = \\frac{x}{x} x = x$$\n")
    result = run_derive("check", "notes.md")
    assert result.exit_code == 0 and result.output.count(r"assume x \ne 0") == 1
    assert run_derive("check", "notes.md", "--strict").exit_code == 1


def test_keyboard_interrupt_exits_130(write_module):
    write_module("interrupted", "raise KeyboardInterrupt")
    result = run_derive("check", "all")
    assert (result.exit_code, result.stdout) == (130, "")


def test_help_does_not_import_terms_or_sympy():
    command = [sys.executable, "-X", "importtime", "-m", "derive", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "check" in result.stdout and "sympy" not in result.stderr and "derive.terms" not in result.stderr


@pytest.mark.parametrize("output_format", ["text", "github", "html"])
def test_reports_show_reason_codes(write_module, tmp_path, output_format):
    write_module("unproved", 'Theorem("T", Eq(x, x))')
    write_module("broken", "z = (")
    (tmp_path / "notes.tex").write_text("% derive: let x: real\n\\[ x + 1 = (x \\]\n\\input{absent}\n")
    arguments = ("check", "all", "notes.tex", "--strict", "--format")
    report = json.loads(run_derive(*arguments, "json").stdout)
    codes = [report[key][0]["code"] for key in ("theorems", "errors", "steps")]
    codes += [item["code"] for item in (*report["unread"], *report["warnings"])]
    output = run_derive(*arguments, output_format).stdout
    assert len(codes) > 3 and [code for code in codes if f" [{code}]" not in output] == []


def test_json_code_is_null_without_reason(write_module):
    write_module("good", VALID_MODULE)
    report = json.loads(run_derive("check", "square", "--format", "json").stdout)
    assert (report["theorems"][0]["reason"], report["theorems"][0]["code"]) == ("", None)
