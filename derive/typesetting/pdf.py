"""PDF compilation with the installed TeX engine, in a temporary directory and with shell escape disabled."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from derive.errors import DeriveError, LimitExceededError
from derive.limits import TEX_TIMEOUT_SECONDS
from derive.messages import Message

ENGINES = ("pdflatex", "lualatex", "xelatex")
_WARNING_PATTERN = re.compile(
    r"^(?:Overfull|LaTeX Warning: Reference|Package derive Warning|Missing character).*", re.MULTILINE
)
_MAX_PASSES = 3
# Omit the timestamp and the name of the temporary directory, so that the PDF is reproducible.
_ENTRY_CODE = (
    r"\ifdefined\pdftrailerid\pdftrailerid{}\fi"
    r"\ifdefined\pdfvariable\pdfvariable suppressoptionalinfo 512\relax\fi\input{notes.tex}"
)


class CompiledPdf(NamedTuple):
    pdf: bytes
    warnings: list[str]  # overfull boxes, undefined references, shrunken frames and missing characters


def compile_pdf(source: bytes, name: str, engine: str, input_directory: Path) -> CompiledPdf:
    """Compile `source`, called `name` in errors. `input_directory` is added to the TeX search path."""
    if not (program := shutil.which(engine)):
        raise DeriveError(Message("tex-engine-missing", engine=engine))
    command = [program, "-no-shell-escape", "-interaction=batchmode", "-halt-on-error", "-jobname=notes", _ENTRY_CODE]
    search_path = os.pathsep.join([".", str(input_directory.resolve()), os.environ.get("TEXINPUTS", "")])
    environment = {**os.environ, "SOURCE_DATE_EPOCH": "0", "TEXINPUTS": search_path, "max_print_line": "1000"}
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        (directory / "notes.tex").write_bytes(source)
        for _ in range(_MAX_PASSES):
            try:
                process = subprocess.run(
                    command,
                    cwd=directory,
                    env=environment,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=TEX_TIMEOUT_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise LimitExceededError(
                    Message("tex-timeout", engine=engine, seconds=TEX_TIMEOUT_SECONDS), name
                ) from None
            log_path = directory / "notes.log"
            log = (log_path.read_bytes() if log_path.exists() else process.stdout + process.stderr).decode(
                errors="replace"
            )
            if process.returncode:
                raise _parse_tex_error(log, name, engine)
            if not re.search(r"Rerun to get|undefined references|No file notes\.(aux|nav)", log):
                break
        return CompiledPdf((directory / "notes.pdf").read_bytes(), _WARNING_PATTERN.findall(log))


def _parse_tex_error(log: str, name: str, engine: str) -> DeriveError:
    error = re.search(r"^! (.*)(?:\n(?:<\w+>)?(.*))?", log, re.MULTILINE)
    if not error:
        return DeriveError(Message("tex-error", engine=engine, description=log.strip()[-300:]), name)
    line = re.search(r"^l\.(\d+)", log[error.start() :], re.MULTILINE)
    description = " ".join(f"{error[1]} {re.sub(r'^l[.][0-9]+', '', error[2] or '')}".split())
    if re.search(r"\.(sty|cls)' not found", error[1]):
        return DeriveError(Message("tex-package-missing", engine=engine, description=description), name)
    return DeriveError(
        Message("tex-error", engine=engine, description=description), name, int(line[1]) if line else None
    )
