"""Times derive beside its peers and prints a Markdown table. docs/speed.md gives the method."""

import os
import platform
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import click
import generated_inputs
import scaling_inputs
from timing import (
    DERIVE,
    measure_medians,
    measure_watch_latency,
    prepare_command,
    prepare_maxima,
    prepare_task,
    run_process,
)

import derive.lectures

LECTURES = Path(derive.lectures.__path__[0])
PYTHON = sys.executable
PARSER = "latex2sympy2_extended, parsing only"


def print_row(workload, derive_seconds, baseline, baseline_seconds, *, min_speedup=None, max_ratio=None, is_peer=True):
    """Print a table row. The target is a speedup of `min_speedup`, or a time ratio of at most `max_ratio`."""
    if max_ratio is None and is_peer:
        ratio, target, met = (
            f"{baseline_seconds / derive_seconds:.1f}× as fast",
            f"{min_speedup}×",
            baseline_seconds / derive_seconds >= (min_speedup or 0),
        )
    else:
        ratio, target, met = (
            f"{derive_seconds / baseline_seconds:.2f}× as long",
            f"at most {max_ratio}×",
            derive_seconds / baseline_seconds <= (max_ratio or 0),
        )
    print_cells(
        workload,
        format_seconds(derive_seconds),
        baseline,
        format_seconds(baseline_seconds),
        ratio,
        format_target(target, met) if min_speedup or max_ratio else "",
    )


def print_cells(*texts):
    print("|", " | ".join(texts), "|", flush=True)


def format_target(target, met):
    return f"{target}: {'met' if met else '**missed**'}"


def format_seconds(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def benchmark_start_up(temp_directory, **_):
    for arguments, module, max_ratio in (
        ("check all", "sympy", 2),
        ("check all --jobs 1", "sympy", None),
        ("claim 'E[X^2] >= E[X]^2' --given 'let X: random'", "sympy", None),
        ("--help", "click", 1.5),
    ):
        commands = (
            prepare_command(DERIVE, *shlex.split(arguments), directory=temp_directory),
            prepare_command(PYTHON, "-c", f"import {module}"),
        )
        derive_seconds, baseline_seconds = measure_medians(9, *commands)
        baseline = f'`python -c "import {module}"`'
        print_row(
            f"cold `derive {arguments}`", derive_seconds, baseline, baseline_seconds, max_ratio=max_ratio, is_peer=False
        )


def benchmark_expansions(peers, **_):
    for name, workload, large, small, min_speedup, peer in (
        ("variance", "variance of a sum of {} terms", 100, 7, 5, "SymEngine"),
        ("moment", "E[(X₁+X₂+X₃+X₄)^{}]", 12, 3, 10, "SymEngine"),
        ("residual", "‖y − Σ Aⱼxⱼ‖², {} terms", 20, 3, 50, "Maxima"),
    ):
        engines = ((PYTHON, "derive"), (peers, "sympy"))
        both = [
            [prepare_task(python, "expansions", f"{e}_{name}", 2, size) for python, e in engines]
            for size in (large, small)
        ]
        fastest = (
            prepare_maxima(large)
            if peer == "Maxima"
            else prepare_task(peers, "expansions", f"symengine_{name}", 2, large)
        )
        derive_seconds, sympy, other = measure_medians(3, *both[0], fastest)
        print_row(workload.format(large), derive_seconds, "SymPy", sympy, min_speedup=min_speedup)
        print_row(workload.format(large), derive_seconds, peer, other, min_speedup=1)
        derive_seconds, sympy = measure_medians(3, *both[1])
        print_row(workload.format(small), derive_seconds, "SymPy", sympy)


def _compare_claims(workload, temp_directory, peers, cases, min_speedup=None):
    tiny = temp_directory / "tiny.toml"
    tiny.write_text("[[case]]\ngiven = ['let t: real']\nclaim = '(t + 1)^2 = t^2 + 2 t + 1'\n")
    engines = ((PYTHON, "derive"), (peers, "math_verify"))
    derive_seconds, baseline_seconds = measure_medians(
        3, *(prepare_task(p, "formulas", f"{name}_claims", tiny, cases) for p, name in engines)
    )
    print_row(f"{workload}, from LaTeX", derive_seconds, "Math-Verify", baseline_seconds, min_speedup=min_speedup)


def benchmark_claims(temp_directory, peers, cases, **_):
    _compare_claims(f"the claims of `{cases.name}`", temp_directory, peers, cases, min_speedup=5)


def benchmark_corpus(temp_directory, peers, corpus, **_):
    """Time the whole command on `corpus`, including start-up."""
    one, two = (run_process(DERIVE, "check", "--jobs", jobs, corpus, exit_codes=(0, 1)) for jobs in (1, 2))
    (baseline_seconds,) = measure_medians(
        1, prepare_task(peers, "formulas", "latex2sympy_pages", scaling_inputs.write_pages(temp_directory, 1), corpus)
    )
    workload = f"the {len(list(corpus.glob('*.md')))} pages of `{corpus.name}`"
    print_row(f"{workload}, one process", one.seconds, PARSER, baseline_seconds, min_speedup=4)
    same = "the same output" if one.output == two.output else "**different output**"
    print_row(f"{workload}, `--jobs 2`", two.seconds, f"`--jobs 1`, with {same}", one.seconds, min_speedup=1.6)
    print_cells(
        f"{workload}, peak memory",
        f"{one.megabytes:.0f} MB",
        "",
        "",
        "",
        format_target("under 300 MB", one.megabytes < 300),
    )


def benchmark_unseen(temp_directory, peers, seed, **_):
    for size in (200, 10):
        _compare_claims(
            f"{size} claims from seed {seed}",
            temp_directory,
            peers,
            generated_inputs.write_claims(temp_directory, size, seed),
        )
    tiny = scaling_inputs.write_pages(Path(tempfile.mkdtemp(dir=temp_directory)), 1)
    engines = ((PYTHON, "derive_check"), (peers, "latex2sympy_pages"))
    for size in (40, 2):
        directory = generated_inputs.write_pages(temp_directory, size, seed)
        derive_seconds, baseline_seconds = measure_medians(
            3, *(prepare_task(python, "formulas", name, tiny, directory) for python, name in engines)
        )
        print_row(f"{size} pages from seed {seed}", derive_seconds, PARSER, baseline_seconds)


def benchmark_scaling(temp_directory, **_):
    for write, unit, size in (
        (scaling_inputs.write_pages, "pages", 10),
        (scaling_inputs.write_chain, "steps in a chain", 50),
        (scaling_inputs.write_equations, "equations on a page", 50),
        (scaling_inputs.write_samples, "samples in an example", 1000),
    ):
        tiny, small, large = (write(Path(tempfile.mkdtemp(dir=temp_directory)), n) for n in (2, size, 10 * size))
        times = measure_medians(
            3, *(prepare_task(PYTHON, "formulas", "derive_check", tiny, target) for target in (large, small))
        )
        print_row(f"{10 * size} {unit}", times[0], f"{size} of them", times[1], max_ratio=12)


def benchmark_interfaces(temp_directory, **_):
    shutil.copytree(LECTURES, temp_directory / "proofs")
    (temp_directory / "test_nothing.py").write_text("def test_nothing(): pass\n")
    tests = [("proofs",), ("test_nothing.py",), ("test_nothing.py", "-p", "no:derive")]
    proofs, idle, without = measure_medians(
        5, *(prepare_command(PYTHON, "-m", "pytest", *arguments, directory=temp_directory) for arguments in tests)
    )
    print_row("`pytest` on the shipped proofs", proofs, "`pytest` on one empty test", idle, is_peer=False)
    print_row("`pytest` on one empty test", idle, "the same without the plugin", without, is_peer=False)
    for module in sorted((temp_directory / "proofs").glob("[!_]*.py")):
        seconds = measure_watch_latency(module, 5)
        print_cells(
            f"`--watch`, saving `{module.name}`",
            format_seconds(seconds),
            "",
            "",
            "",
            format_target("within 0.2 s", seconds <= 0.2),
        )


GROUPS = {
    "start_up": benchmark_start_up,
    "expansions": benchmark_expansions,
    "claims": benchmark_claims,
    "book": benchmark_corpus,
    "unseen": benchmark_unseen,
    "scaling": benchmark_scaling,
    "fronts": benchmark_interfaces,
}
REQUIRED_OPTIONS = {
    "expansions": ["peers"],
    "claims": ["peers", "cases"],
    "book": ["peers", "corpus"],
    "unseen": ["peers"],
}
EXISTING_PATH = click.Path(exists=True, path_type=Path)


@click.command(help=__doc__)
@click.option("--peers", type=EXISTING_PATH, help="The Python of an environment that has benchmarks/peers.txt.")
@click.option("--cases", type=EXISTING_PATH, help="A TOML file of [[case]] tables, each with `claim` and `given`.")
@click.option("--corpus", type=EXISTING_PATH, help="A directory of Markdown pages.")
@click.option("--seed", default=1, help="The seed of the claims and pages that the group unseen generates.")
@click.option("--only", type=click.Choice(list(GROUPS)), multiple=True, help="Run only this group.")
def main(only, seed, **paths):
    paths = {name: path.absolute() for name, path in paths.items() if path}
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print_cells("work", "derive", "beside", "its time", "derive is", "target")
    print_cells(*["---"] * 6)
    problems = []
    for name in only or GROUPS:
        if missing := [f"--{option}" for option in REQUIRED_OPTIONS.get(name, ()) if option not in paths]:
            problems.append(f"{name} requires {' and '.join(missing)}")
            continue
        with tempfile.TemporaryDirectory() as temp_directory:
            try:
                GROUPS[name](temp_directory=Path(temp_directory), seed=seed, **paths)
            except (RuntimeError, OSError) as error:
                problems.append(f"{name} did not finish: {error}")
    if problems:
        raise click.ClickException("\n".join(problems))


if __name__ == "__main__":
    main()
