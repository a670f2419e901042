"""The report in each format, and `derive annotate`."""

import json
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

DOCUMENT = r"""
    $$ s = (a + b)^2 = a^2 + 2ab + b^2
       = b^2 + 2ab + a^2 $$
    $$ z = (a - b)^2 = a^2 + 2ab + b^2 $$
    $$ w = E[XY] = E[X] E[Y] = \mystery $$
"""
MARKUP = r"""
    $$ z = \text{<script>document.title = 'ran'</script>} = \text{a<b <img src=x>} + 1 $$
    $$ 1 = \href{javascript:x}{<img src=x onerror="document.title = 'ran'">} $$
"""


def test_text_report_starts_with_findings_and_counts_unchecked_steps(project):
    result = project.run_cli("check", str(project.write_file("a.md", DOCUMENT)))
    assert result.exit_code == 1 and result.output.startswith("a.md:3: suspect")
    assert all(label in result.output for label in ("source", "read as", "counterexample", "did you mean"))
    assert result.output.count("let a: real") == 1
    assert "Not checked: 5 of 8 (3 taken as premises, 1 not understood, 1 not decided)" in result.output


def test_strict_fails_on_inferred_declarations(project):
    project.write_file("a.md", "$$ 2(a + b) = 2a + 2b $$")
    assert [project.run_cli("check", "a.md", *flags).exit_code for flags in ([], ["--strict"])] == [0, 1]


def test_github_annotation_has_step_line(project):
    output = project.run_cli("check", str(project.write_file("a.md", DOCUMENT)), "--format", "github").output
    assert output.startswith("::error file=a.md,line=3,") and output.count("::error") == 1


class TagCollector(HTMLParser):
    def __init__(self, document):
        super().__init__()
        self.names, self.attributes, self.text = [], set(), ""
        self.feed(document)

    def handle_starttag(self, tag, attrs):
        self.names.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def render_html(project):
    return project.run_cli("check", str(project.write_file("<i>.md", DOCUMENT + MARKUP)), "--format", "html").output


def assert_is_escaped(document):
    tags = TagCollector(document)
    assert not {"script", "img", "i", "a", "link"} & set(tags.names) and not {"src", "href"} & tags.attributes
    assert "<script>" in tags.text and "<i>.md" in tags.text and tags.names.count("math") >= 8


def test_html_escapes_document_text(project):
    assert_is_escaped(render_html(project))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_browser_dom_escapes_document_text(project):
    document = project.directory / project.write_file("report.html", render_html(project))
    options = [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        f"--user-data-dir={project.directory}/browser",
    ]
    dom = subprocess.run(["chromium", *options, "--dump-dom", document.as_uri()], capture_output=True, text=True).stdout
    assert "<title>derive: report</title>" in dom
    assert_is_escaped(dom)


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
def test_pasted_annotations_make_conditional_steps_proved(project, name):
    document = r"""
        \[ E[(X - c)^2] = E[X^2] - 2c E[X] + c^2 \]
        \[ \|y - A w\|^2 = y^T y - 2 w^T A^T y + w^T A^T A w \]
        \[ \frac{1}{n} \sum_{i=1}^n (u_i + c) = c + \frac{1}{n} \sum_{i=1}^n u_i \]
    """.replace("        ", "")
    assert project.get_verdicts(document, name) == ["conditional"] * 3
    comments = project.run_cli("annotate", name).output
    assert "derive: let X: random" in comments
    assert project.get_verdicts(comments + document, name) == ["proved"] * 3
    assert project.run_cli("annotate", name).output == "Nothing was inferred.\n"


def test_json_contains_step_fields(project):
    step = json.loads(project.run_cli("check", str(project.write_file("a.md", DOCUMENT)), "--format", "json").output)[
        "steps"
    ][4]
    assert (step["line"], step["verdict"], step["suggestion"]) == (3, "suspect", "(a - b)^2 = a^2 - 2 a b + b^2")
    assert set(step["counterexample"]) == {"a", "b"}
