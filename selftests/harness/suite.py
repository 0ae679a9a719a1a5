# SPDX-License-Identifier: GPL-2.0
"""Runs many tests, one a core, and reports them as KTAP."""

import os
import shlex
import subprocess
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import nullcontext
from dataclasses import dataclass, replace

from vm import guest, machine
from vm.archive import Unavailable
from vm.cache import CACHE
from vm.kernel import DEBUG, Kernel
from vm.machine import CORES, TOP
from vm.qemu import Job

from . import build, guests, ktap, plan, slots, userspace
from .layout import LOGS, PROGRAMS, SELFTESTS
from .plan import Run
from .userspace import Userspace

FAILURE_LINES = 150


@dataclass(frozen=True)
class Settings:
    seed: int
    percent: int | None     # of a stress scenario's full volume
    verbose: bool
    thorough: bool
    slab_traces: bool


@dataclass(frozen=True)
class Place:
    kernel: Kernel
    userspace: Userspace


def _environment(run: Run, settings: Settings) -> dict[str, str]:
    percent = settings.percent or (2 if run.kernel == DEBUG else 100)
    return {"SEED": str(settings.seed), "STRESS_PERCENT": str(percent),
            "SOFTIB_THOROUGH": "1" if settings.thorough else "",
            "KSELFTEST_DIR": str(build.kselftest_dir()),
            "SOFTIB_TOPOLOGIES": os.environ.get("SOFTIB_TOPOLOGIES", "")}


def _on_host(command: list[str], timeout: int, env: dict[str, str]) -> guest.Outcome:
    env = machine.environment(**env, SOFTIB_TOP=str(TOP), PYTHONPATH=f"{TOP}:{SELFTESTS}",
                              PATH=f"{TOP}/tools:{PROGRAMS}/bin:{machine.PATH}")
    start = time.monotonic()
    with subprocess.Popen(["timeout", "-k", "5", str(timeout), *command], cwd=TOP, env=env,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as process:
        assert process.stdout
        output = process.stdout.read().decode(errors="replace")
        cpu_seconds = machine.reap(process)
    return guest.Outcome(process.returncode, output,
                         "timed out" if process.returncode == 124 else "",
                         time.monotonic() - start, cpu_seconds)


def _execute(run: Run, place: Place | None, settings: Settings) -> guest.Outcome:
    env = _environment(run, settings)
    if not place:
        with slots.hold(run.test.job["guests"]) if "guests" in run.test.job else nullcontext():
            return _on_host(run.test.command(), run.test.job.get("timeout", Job.timeout), env)
    env |= {"SOFTIB_GUEST_ROOT": build.guest_packages(run.test), "SOFTIB_KERNEL": run.kernel,
            "SOFTIB_KERNELS": str(CACHE / "kernels")}
    if run.test.prepare:
        prepared = _on_host(["bash", "-c", run.test.prepare], 0, env | place.userspace.env)
        if prepared.status:
            return replace(prepared, fault=f"'{run.test.prepare}' failed")
    job = Job(shlex.join(run.test.command(place.userspace.programs)), merge_stderr=True,
              directory=TOP, env=env, poison_all=settings.thorough,
              slab_traces=settings.slab_traces, **run.test.job)
    return guests.run(place.kernel, place.userspace, replace(job, cpus=run.cpus(settings.thorough)),
                      LOGS / run.place / run.test.name)


def _repeat_command(run: Run, settings: Settings) -> str:
    words = ["selftests/run", "--seed", str(settings.seed)]
    if run.kernel:
        words += ["-k", run.kernel, "-u", run.userspace]
    if settings.thorough:
        words += ["--all"]
    if settings.percent:
        words += ["--percent", str(settings.percent)]
    return shlex.join([*words, run.test.name])


def _report(number: int, run: Run, outcome: guest.Outcome, settings: Settings) -> ktap.Tally:
    tally, fault = ktap.judge(outcome.output, outcome.status, outcome.fault)
    lines = outcome.output.splitlines()
    if not settings.verbose:
        lines = [line for line in lines if ktap.SKIP.search(line) or "# note:" in line or (
            tally.failed and not line.startswith(("ok ", "#  RUN ", "#            OK ")))]
        if len(lines) > 2 * FAILURE_LINES:
            lines[FAILURE_LINES:-FAILURE_LINES] = ["..."]
    if tally.failed:
        lines += fault.splitlines()
        if run.kernel:
            lines.append(f"logs: {(LOGS / run.place / run.test.name).relative_to(TOP)}")
        lines.append(f"repeat with: {_repeat_command(run, settings)}")
    if lines:
        print(textwrap.indent("\n".join(lines), "#   ", lambda line: True))
    directive = "SKIP " if not tally.failed and not tally.passed else ""
    print(f"{'not ok' if tally.failed else 'ok'} {number} {run.place}: {run.test.name} "
          f"# {directive}{tally.passed}/{tally.passed + tally.failed + tally.skipped} cases, "
          f"{outcome.seconds:.0f} s, {outcome.cpu_seconds:.0f} CPU s", flush=True)
    return tally


def _prepare(runs: list[Run]) -> tuple[dict[str, Place], dict[str, str]]:
    """Builds for each place. Returns those that can be had, and why the others cannot."""
    places, absent = {}, {}
    build.programs([run.test for run in runs if not run.kernel])
    for name, run in {run.place: run for run in runs if run.kernel}.items():
        try:
            kernel = build.kernel(run.kernel)
            places[name] = Place(kernel, userspace.get(run.userspace, kernel.arch))
        except Unavailable as reason:
            absent[name] = str(reason)
            continue
        build.programs([run.test for run in runs if run.place == name], places[name].userspace)
        build.modules(kernel)
    return places, absent


def execute(runs: list[Run], settings: Settings) -> bool:
    not_run = {f"{run.place}: {run.test.name}": plan.lacks(run.test)
               for run in runs if plan.lacks(run.test)}
    runs = [run for run in runs if not plan.lacks(run.test)]
    places, absent = _prepare(runs)
    runs = [run for run in runs if run.place not in absent]
    not_run |= absent

    print(f"KTAP version 1\n1..{len(runs) + len(not_run)}\n# seed {settings.seed}", flush=True)
    total = ktap.Tally()
    failures = []
    pool = ThreadPoolExecutor(CORES)
    try:
        futures = {pool.submit(_execute, run, places.get(run.place), settings): run
                   for run in runs}
        for number, future in enumerate(as_completed(futures), 1):
            tally = _report(number, futures[future], future.result(), settings)
            total.add(tally)
            if tally.failed:
                failures.append(futures[future])
    finally:
        guest.cancelled.set()
        pool.shutdown(cancel_futures=True)
    for number, (name, reason) in enumerate(not_run.items(), len(runs) + 1):
        print(f"ok {number} {name} # SKIP not run: {reason}")
        total.skipped += 1
    for run in failures:
        print(f"# failed: {run.place}: {run.test.name}")
    print(total)
    return bool(runs) and not total.failed
