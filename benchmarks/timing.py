"""Wall-clock measurements, each in a new process."""

import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BENCHMARK_DIRECTORY = Path(__file__).parent
DERIVE = Path(sysconfig.get_path("scripts")) / "derive"
# An installed package has its bytecode, so a checkout may write its own.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class ProcessResult(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process
    output: str


def run_process(*command, directory=None, exit_codes=(0,)):
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), cwd=directory, env=ENVIRONMENT, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode not in exit_codes:
        raise RuntimeError(f"{' '.join(map(str, command))} exited with {process.returncode}:\n{text[-2000:]}")
    return ProcessResult(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), text)


def prepare_command(*arguments, directory=None):
    """Return a function that times a command. Run the command once first, to fill the disk cache."""
    run_process(*arguments, directory=directory)
    return lambda: run_process(*arguments, directory=directory).seconds


def prepare_task(python, module, name, warm_up, timed):
    """Return a function that times the function `name` of `module`, excluding its imports."""
    return lambda: float(
        run_process(python, BENCHMARK_DIRECTORY / "stopwatch.py", module, name, warm_up, timed).output.split()[-1]
    )


def prepare_maxima(size):
    script = f'batchload("residual.mac")$ seconds(2)$ print(seconds({size}))$'
    return lambda: float(
        run_process("maxima", "--very-quiet", f"--batch-string={script}", directory=BENCHMARK_DIRECTORY).output.split()[
            -1
        ]
    )


def measure_medians(repeat_count, *measurements):
    """Return the median of each of `measurements`. They are interleaved, so load changes affect all equally."""
    rounds = [[measure() for measure in measurements] for _ in range(repeat_count)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def measure_watch_latency(module, save_count):
    """Return the median time from saving `module` to the end of the report of `derive check --watch`."""
    arguments = [DERIVE, "check", "--watch", module]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(arguments, cwd=module.parent, env=ENVIRONMENT, encoding="utf-8", **pipes) as watcher:

        def wait_until_idle():
            if not any(line.startswith("Watching") for line in watcher.stdout):
                raise RuntimeError("derive check --watch stopped")

        def measure_save():
            start = time.perf_counter()
            with module.open("a", encoding="utf-8") as file:
                file.write("\n")
            wait_until_idle()
            return time.perf_counter() - start

        try:
            wait_until_idle()
            return measure_medians(save_count, measure_save)[0]
        finally:
            watcher.terminate()
