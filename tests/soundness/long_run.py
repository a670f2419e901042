"""Check many generated steps: python tests/soundness/long_run.py --seed 1000000 --count 200000"""

import gc
import os
import signal
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import click
from random_sources import CHECKS, run_check
from random_steps import generate_step
from verdict_oracle import MODEL_COUNT, check_verdict, report_crash, shrink_step

from derive import limits

_DEFAULT_BUDGETS = limits.KERNEL_BUDGET, limits.MODEL_SEARCH_BUDGET
_STEP_TIMEOUT_SECONDS = 30  # CPU time; a timeout is reported as a fault
_REPORT_INTERVAL = 5_000


class RunConfig(NamedTuple):
    """At the default budgets nearly all time goes to steps that end unknown, so most steps get lower budgets."""

    models: int
    work: int
    search_work: int
    in_full: int
    source_check: str | None

    def generate_step(self, seed):
        """Set the budgets for `seed` and return its step."""
        is_full = seed % self.in_full == 0
        limits.KERNEL_BUDGET, limits.MODEL_SEARCH_BUDGET = (
            _DEFAULT_BUDGETS if is_full else (self.work, self.search_work)
        )
        return generate_step(seed)

    def check_verdict(self, seed):
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, _STEP_TIMEOUT_SECONDS)
        try:
            step = self.generate_step(seed)
            result = (
                run_check(self.source_check, step, seed)
                if self.source_check
                else check_verdict(step, seed, self.models)
            )
        except Exception as error:  # the generator asks the checker for normal forms
            result = report_crash("not generated", error)
        signal.setitimer(signal.ITIMER_PROF, 0)
        return result, time.process_time() - start


class Totals:
    def __init__(self):
        self.verdicts, self.evaluated, self.checks, self.faults = Counter(), Counter(), Counter(), Counter()
        self.seconds, self.slowest = 0, (0, 0)

    def add_result(self, seed, result, seconds):
        self.verdicts[result.verdict] += 1
        self.evaluated[result.verdict] += bool(result.checks)
        self.checks[result.verdict] += result.checks
        self.faults[result.fault] += bool(result.fault)
        self.seconds += seconds
        self.slowest = max(self.slowest, (seconds, seed))

    def print_summary(self):
        count = self.verdicts.total()
        click.echo(f"{self.faults.total()} faults in {count:,} steps")
        for verdict, number in self.verdicts.most_common():
            evaluation_summary = (
                f"; {self.evaluated[verdict]:,} checked in models, in {self.checks[verdict]:,} evaluations"
            )
            click.echo(
                f"  {verdict}: {number:,} ({number / count:.1%}){evaluation_summary if self.checks[verdict] else ''}"
            )
        longest, seed = self.slowest
        click.echo(f"  {1000 * self.seconds / count:.1f} ms of CPU a step; at most {longest:.1f} s, on seed {seed}")


def _prepare_process():
    def raise_timeout(*_):
        raise TimeoutError(f"a step took more than {_STEP_TIMEOUT_SECONDS} s")

    signal.signal(signal.SIGPROF, raise_timeout)
    gc.set_threshold(50_000, 20, 100)


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=0, help="The seed of the first step. Each step has the next.")
@click.option("--count", default=2000, type=click.IntRange(1), help="The number of steps.")
@click.option("--jobs", default=os.cpu_count(), help="The number of processes.")
@click.option("--models", default=MODEL_COUNT, help="The number of models tried for each confirmed step.")
@click.option("--work", default=6_000, help="The kernel's budget, for most steps.")
@click.option("--search-work", default=5_000, help="The budget of a round of model search, for most steps.")
@click.option(
    "--in-full", default=25, type=click.IntRange(1), help="The interval between steps that get the default budgets."
)
@click.option("--source-check", type=click.Choice([*CHECKS]), help="Vary the LaTeX source of each step instead.")
@click.option("--shown", default=3, help="The number of faults of one kind to minimise and print.")
def main(seed, count, jobs, shown, **options):
    """Compare the verdicts on generated steps with exact evaluation. Exits with 1 on a wrong verdict or a crash."""
    config, totals, seeds = RunConfig(**options), Totals(), range(seed, seed + count)
    click.echo(f"seeds {seed:,} to {seeds[-1]:,}; {config}")
    with ProcessPoolExecutor(jobs, initializer=_prepare_process) as pool:
        results = pool.map(config.check_verdict, seeds, chunksize=min(100, 1 + count // 20))
        for completed, (step_seed, (result, seconds)) in enumerate(zip(seeds, results, strict=True), 1):
            totals.add_result(step_seed, result, seconds)
            if result.fault:
                click.echo(f"seed {step_seed}: {result.verdict}: {result.fault}")
            can_shrink = result.verdict != "not generated" and seconds < _STEP_TIMEOUT_SECONDS
            is_shown = result.fault and totals.faults[result.fault] <= shown
            if is_shown and config.source_check:
                click.echo(f"  {result.detail}")
            elif is_shown and can_shrink:
                step = shrink_step(config.generate_step(step_seed), step_seed, result.fault)
                click.echo(f"  {step}  {check_verdict(step, step_seed, 3 * config.models).detail or result.detail}")
            if completed % _REPORT_INTERVAL == 0 or completed == count:
                totals.print_summary()
    raise SystemExit(bool(totals.faults.total()))


if __name__ == "__main__":
    main()
