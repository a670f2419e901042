"""Messages on commands, settings, reports and lecture notes."""

_INSTALL_TEX = (
    "Install TeX Live: on Debian or Ubuntu, `apt install texlive-latex-recommended texlive-pictures`;"
    " on macOS, MacTeX; on Windows, MiKTeX."
)

TEMPLATES: dict[str, str] = {
    # Commands
    "no-check-targets": "no proofs/ directory and no documents in [tool.derive]: pass a file, directory or name",
    "no-step-to-explain": "the target contains no step to explain",
    "no-step-at-line": "no step at this line: the nearest is at line {nearest_line}",
    "watch-worker-unavailable": "--watch cannot start a worker process",
    "watch-worker-crash": "the check did not finish: {crash}",
    "io-error": "{description}",
    "stdout-closed": "standard output is closed",
    "unwritable-file": "cannot be written: {description}",
    # Settings
    "invalid-toml": "invalid or unreadable TOML file: {error}",
    "settings-not-table": "tool.derive must be a table, with the header [tool.derive]",
    "unknown-setting": "[{table}] has no setting {key}: the valid keys are {valid_keys}",
    "invalid-setting": "{key} in [{table}] must be {expected}",
    "missing-configured-document": "documents in [tool.derive] lists {path}, which does not exist",
    "toml-escape-in-latex": "TOML parsed a backslash in {key} as an escape sequence: put the LaTeX in 'single quotes'",
    # Lecture notes
    "notes-check-failed": "cannot generate notes for a module that fails the check",
    "style-name-collision": "with [tool.derive.style], {collision}",
    "python-escape-in-prose": (
        'Python parsed a backslash in {excerpt} as an escape sequence: write the string as r"..."'
    ),
    "unbalanced-prose-braces": "unbalanced braces in the formula ${formula}$",
    "duplicate-output-path": "two modules with the same name would write this file: rename one",
    "output-file-edited": (
        "this file has been edited since derive wrote it, so it is not overwritten:"
        " move it, or choose another output directory"
    ),
    "output-file-not-generated": (
        "this file was not written by derive, so it is not overwritten: move it, or choose another output directory"
    ),
    # Figures
    "plot-zero-variance": "cannot fit a line: {x} has zero variance",
    "plot-length-mismatch": "length mismatch: {x} has {x_length} entries and {y} has {y_length}",
    "plot-not-parabola": "{error} is not a parabola in {variable} with a minimum",
    "plot-not-projection": "{fitted} is not the projection of {vector} onto the columns of {matrix}",
    "plot-degenerate-projection": "cannot draw the projection of {vector}: the projection or its residual is 0",
    "plot-not-rational": "a figure requires rational values, but {term} has no rational value in this example",
    "plot-not-column": "{term} is not a column vector of numbers in this example",
    # TeX
    "tex-engine-missing": "--pdf requires {engine}, which is not on the PATH. " + _INSTALL_TEX,
    "tex-package-missing": "{engine} stopped: {description} " + _INSTALL_TEX,
    "tex-error": "{engine} stopped: {description}",
    "tex-timeout": "{engine} exceeded the timeout of {seconds} seconds",
}
