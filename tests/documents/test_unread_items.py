"""No part of a document passes unreported: it is read, or listed as unread, or an error."""

import json
import os

import pytest

from derive.checking.report import Report

FALSE = r"\[ 3 \cdot 3 = 6 \]"
TRUE = r"\[ 3 \cdot 3 = 9 \]"


def run_json(project, *arguments):
    result = project.run_cli("check", *arguments, "-j", "1", "--format", "json")
    return result.exit_code, json.loads(result.output)


@pytest.mark.parametrize(("product", "expected"), [(9, "proved"), (6, "refuted")])
@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.md", "A pen is $3 or $4, so\n$$ @ $$"),
        ("a.md", "A pen is $3:$$@$$ and $x$ is free."),
        ("a.md", "A pen is $3, so \\[ @ \\] for any $x$."),
        ("a.md", "A pen is $3, so\n```math\n@\n```\nfor any $x$."),
        ("a.Rmd", '```{r, fig.cap="The `x` axis"}\nplot(x)\n```\n\n$$ @ $$'),
        ("a.md", "Adjacent $a$$b$ and $c$$$ @ $$"),
        ("a.md", "Type \\( to open, \\[ @ \\] and \\(x\\)."),
        ("a.md", "Use a <style> tag.\n\n$$ @ $$\n\n<style>p {}</style>"),
        ("a.md", "Use <code> here.\n\n$$ @ $$\n\nClose it with </code>."),
        ("a.md", "<pre-lab notes>\n\n$$ @ $$"),
        ("a.md", "An arrow <!-- points left.\n\n$$ @ $$\n\n<!-- comment -->"),
        ("a.md", "---\nExample: squares\n$$ @ $$\n\n---\n"),
        ("a.md", "$\\begin{align} @ \\end{align}$"),
        ("a.md", "\\[ 0 +\n% \\]\n@ \\]"),
        ("a.tex", "A lone $ sign\n\\begin{equation} @ \\end{equation} and $x$."),
        ("a.tex", "\\begin{align} 0 + % \\end{align}\n@ \\\\\\end{align}"),
        ("a.tex", "\\href{a%20b}{link} \\[ @ \\]"),
        ("a.tex", "\\iffalse \\ifx\\a\\b \\else \\fi % \\fi\n\\[ 1 \\iff 1 = 2 \\] \\fi \\[ @ \\]"),
        ("a.tex", "\\ifdefined\\loaded\\endinput\\fi\n\\[ @ \\]"),
        ("a.tex", "\\newenvironment{a}\n{\\[}\n{\\]} \\[ @ \\]"),
        ("a.tex", "\\begin{box}[title=One] Let $n = 3$, so that \\[ @ \\] \\end{box}"),
        ("a.tex", "\\begin{center}\\includegraphics[width=1cm]{a}\\end{center} \\[ @ \\]"),
    ],
)
def test_surrounding_text_does_not_hide_display(project, name, template, product, expected):
    report = project.check_document(template.replace("@", rf"3 \cdot 3 = {product}"), name)
    assert [step.result.verdict for step in report.standalone_steps] == [expected] and not report.unparsed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tex", r"\[ 1 = 2"),
        ("a.tex", "\\[ 1 = 2\n\\[ 2 = 2 \\]"),
        ("a.tex", r"\begin{IEEEeqnarray}{rCl} 1 &=& 2 \end{IEEEeqnarray}"),
        ("a.tex", r"\begin{working} 1 = \begin{cases} 2 & x > 0 \end{cases} \end{working}"),
        ("a.tex", r"\beq 1 = 2 \eeq"),
        ("a.tex", r"\newcommand{\eq}[1]{\[#1\]} \eq{1 = 2}"),
        ("a.tex", r"\newcommand{\week}[1]{\input{#1}} \week{one}"),
        ("a.tex", r"\[ \begin{array}{c} 1 = 2 \end{array} \]"),
        ("a.tex", r"\[ \input{formula} \]"),
        ("a.tex", r"\begin{verbatim} text"),
        ("a.tex", r"\iffalse text"),
        ("a.tex", r"\begin{tikzpicture} \node {\[ 1 = 2 \]}; \end{tikzpicture}"),
        ("a.tex", r"\input{absent}"),
        ("a.tex", r"\input{../outside}"),
        ("a.tex", r"\subimport{parts/}{absent}"),
        ("a.md", "$$ 1 = 2"),
        ("a.md", "<!-- text"),
        ("a.md", "<!-- text\n$$ 1 = 2 $$\n<!-- comment -->"),
        ("a.md", "```python\n$$ 1 = 2 $$"),
        ("a.md", "```python\n$$ 1 = 2 $$\n```python\nx\n```"),
        ("a.md", "```math\n1 = 2"),
        ("a.md", "```{exercise}\n$$ 1 = 2 $$\n```"),
        ("a.md", "```{include} part.md\n```"),
        ("a.md", "    $$ 1 = 2 $$"),
        ("a.md", r"\\[ 1 = 2 \\]"),
        ("a.md", r"\begin{numcases}{} 1 = 2 \end{numcases}"),
    ],
)
def test_unread_item_has_location_and_fails_only_strict(project, name, text):
    report = project.check_document(f"{TRUE}\n\n{text}", name)
    assert [(item.file, item.line) for item in report.unparsed] == [(name, 3)] and report.exit_code == 0
    report.strict = True
    assert report.exit_code == 1


def test_latex_cell_is_unread(project):
    cells = [{"cell_type": kind, "source": text} for kind, text in [("raw", FALSE), ("code", f"%%latex\n{FALSE}")]]
    assert [item.cell for item in project.check_document(json.dumps({"cells": cells}), "a.ipynb").unparsed] == [1, 2]


def test_every_format_shows_unread_item(project):
    project.write_file("a.tex", f"{TRUE}\n\\input{{absent}}")
    expected = {
        "file": "a.tex",
        "line": 2,
        "code": "include-not-found",
        "reason": "the included file absent does not exist",
    }
    assert run_json(project, "a.tex")[1]["unread"] == [expected]
    for output_format in ("text", "html", "github"):
        output = project.run_cli("check", "a.tex", "--format", output_format).output
        assert "a.tex:2" in output and expected["reason"] in output and "1 unread item" in output
    assert project.run_cli("check", "a.tex", "--format", "github", "--strict").output.startswith(
        "::error file=a.tex,line=2"
    )


def test_skip_is_counted_and_passes_strict(project):
    project.write_file("a.tex", f"% derive: skip\n{FALSE}\n% derive: skip\n\\input{{absent}}\n{TRUE}")
    exit_code, content = run_json(project, "a.tex", "--strict")
    assert exit_code == 0 and [item["line"] for item in content["skipped"]] == [2, 4]
    assert "1 proved. 2 skipped items." in project.run_cli("check", "a.tex").output


@pytest.mark.parametrize("display", ["% derive: skip\n\\[ 1 + 1 = 2 \\]", r"\[ 1 + 1 \]"])
def test_continuation_does_not_join_across_display_without_step(project, display):
    assert project.get_verdicts(f"{TRUE}\n{display}\n\\[ = 2 \\]", "a.tex") == ["proved", "unknown"]


def test_directory_lists_unsupported_files_and_links(project):
    for name in ("course/a.tex", "course/b.rst", "course/c.Rnw", "course/data.csv", "other/d.tex"):
        project.write_file(name, TRUE)
    (project.directory / "course/link").symlink_to(project.directory / "other")
    exit_code, content = run_json(project, "course", "--strict")
    assert exit_code == 1
    assert [item["file"] for item in content["unread"]] == ["course/b.rst", "course/c.Rnw", "course/link"]
    assert len(run_json(project, "course", "other")[1]["unread"]) == 2


def test_undecodable_include_is_one_error(project):
    project.write_file("a.tex", rf"\input{{b}} {TRUE}")
    project.write_file("b.tex", b"caf\xe9")
    for target in ("a.tex", "."):
        exit_code, content = run_json(project, target)
        assert (exit_code, [error["file"] for error in content["errors"]], len(content["steps"])) == (2, ["b.tex"], 1)


def test_unreadable_directory_is_error(project, monkeypatch):
    project.write_file("course/a.tex", TRUE)
    project.write_file("course/private/b.tex", FALSE)
    scandir = os.scandir

    def deny_private_directory(path):
        if os.path.basename(path) == "private":
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deny_private_directory)
    exit_code, content = run_json(project, "course")
    assert exit_code == 2 and [error["file"] for error in content["errors"]] == ["course/private"]


@pytest.mark.parametrize("targets", [["a.tex", "b.tex"], ["."]])
@pytest.mark.parametrize(
    "template", ["@", "@ @", r"\iffalse @ \fi", "% @", r"\begin{verbatim} @ \end{verbatim}", r"\end{document} @"]
)
def test_included_file_is_reported_once(project, template, targets):
    project.write_file("a.tex", TRUE + template.replace("@", r"\input{b}"))
    project.write_file("b.tex", FALSE)
    exit_code, content = run_json(project, *targets)
    assert exit_code == 1 and [step["file"] for step in content["steps"]] == ["a.tex", "b.tex"]


@pytest.mark.parametrize(("second_value", "expected"), [(2, ["proved"]), (3, ["proved", "refuted"])])
def test_shared_include_is_repeated_only_if_result_differs(project, second_value, expected):
    project.write_file("a.tex", r"\def\n{2} \input{shared}")
    project.write_file("b.tex", rf"\def\n{{{second_value}}} \input{{shared}}")
    project.write_file("shared.tex", r"\[ 1 + 1 = \n \]")
    assert [step["verdict"] for step in run_json(project, ".")[1]["steps"]] == expected


def test_text_report_lists_premises(project):
    project.write_file("a.md", "$$ u = 3 v $$\n\n$$ w = 5 t $$")
    assert "Premises in a.md: lines 1, 3." in project.run_cli("check", "a.md").output
    assert "a.md:3: premise: w = 5 t" in project.run_cli("check", "a.md", "--strict").output


@pytest.mark.parametrize("text", [r"\[ 2(a + b) = 2a + 2b \]", r"\input{absent}"])
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize(("strict_index", "expected"), [(0, 0), (1, 1)])
def test_extend_preserves_strictness(project, text, order, strict_index, expected):
    parts = [project.check_document(TRUE, "a.tex"), project.check_document(text, "b.tex")]
    parts[strict_index].strict = True
    merged = Report()
    for index in order:
        merged.extend(parts[index])
    assert merged.exit_code == expected
