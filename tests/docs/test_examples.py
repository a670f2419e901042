"""Runs the examples of the README and docs/, each page from top to bottom in an empty directory.

A block with title="path" is written to that file. A `python` block is executed and a `pycon` block is a doctest.
In a `console` block each `$ command` is run and compared with the lines below it, where `...` matches anything;
it must exit with 0, or with N if the block says exit=N. Other blocks are not run.
"""

import doctest
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_page_examples(page, directory):
    namespace = {"__name__": "example"}
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if block.type != "fence" or not block.info:
            continue
        language, *attributes = shlex.split(block.info)
        options = dict(attribute.split("=", 1) for attribute in attributes)
        line_number = block.map[0] + 1
        if "title" in options:
            (directory / options["title"]).parent.mkdir(parents=True, exist_ok=True)
            (directory / options["title"]).write_text(block.content, encoding="utf-8")
        elif language == "python":
            exec(compile("\n" * line_number + block.content, page, "exec"), namespace)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block.content, namespace, page.name, str(page), line_number)
            runner = doctest.DocTestRunner(optionflags=DOCTEST_FLAGS, verbose=False)
            assert not runner.run(test, clear_globs=False).failed
            namespace = test.globs
        elif language == "console":
            run_console_block(block.content, int(options.get("exit", 0)), directory, f"{page.name}:{line_number}")


def run_console_block(transcript, expected_exit_code, directory, location):
    search_path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    for command, expected_output in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE):
        process = subprocess.run(
            ["bash", "-c", command],
            cwd=directory,
            env=os.environ | {"PATH": search_path},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        failure_message = f"{location}: $ {command}\nexited with {process.returncode} and printed:\n{process.stdout}"
        assert process.returncode == expected_exit_code, failure_message
        if expected_output.strip():
            assert doctest.OutputChecker().check_output(expected_output, process.stdout, DOCTEST_FLAGS), failure_message


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_produce_documented_output(page, tmp_path):
    """Run `page` in a subprocess, because it may import the modules that it writes."""
    process = subprocess.run([sys.executable, __file__, page], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_link_targets_exist(page):
    inline_tokens = [
        child for token in MarkdownIt().parse(page.read_text(encoding="utf-8")) for child in token.children or ()
    ]
    targets = [str(token.attrs.get("href") or token.attrs.get("src") or "").split("#")[0] for token in inline_tokens]
    assert [target for target in targets if "://" not in target and not (page.parent / target).exists()] == []


def test_readme_links_every_page_and_includes_image_source():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
    assert (ROOT / "docs/picture/best_guess.py").read_text(encoding="utf-8") in readme


@pytest.mark.parametrize(
    "block",
    [
        "```python\nassert 1 == 2\n```",
        "```pycon\n>>> 1\n2\n```",
        "```console\n$ echo 1\n2\n```",
        "```console\n$ false\n```",
    ],
)
def test_incorrect_example_raises_assertion_error(block, tmp_path):
    (tmp_path / "page.md").write_text(block)
    with pytest.raises(AssertionError):
        run_page_examples(tmp_path / "page.md", tmp_path)


if __name__ == "__main__":
    sys.path[0] = os.getcwd()
    run_page_examples(Path(sys.argv[1]), Path.cwd())
