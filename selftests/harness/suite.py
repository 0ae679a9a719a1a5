# SPDX-License-Identifier: GPL-2.0
"""Runs many tests, one a core, and reports them as KTAP."""

import itertools
import os
import shlex
import subprocess
import textwrap
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import partial

from vm import guest, machine
from vm.archive import Unavailable
from vm.cache import CACHE
from vm.guest import Outcome
from vm.kernel import DEBUG, Kernel
from vm.machine import CORES, TOP
from vm.qemu import Job

from . import build, guests, ktap, plan, slots, userspace
from .layout import LOGS, PROGRAMS, SELFTESTS
from .plan import Run
from .userspace import OWN, Userspace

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
            "SOFTIB_ADAPTER": run.adapter, "KSELFTEST_DIR": str(build.kselftest_dir()),
            "SOFTIB_TOPOLOGIES": os.environ.get("SOFTIB_TOPOLOGIES", "")}


def _on_host(command: list[str], timeout: int, env: dict[str, str]) -> Outcome:
    env = machine.environment(**env, SOFTIB_TOP=str(TOP), PYTHONPATH=f"{TOP}:{SELFTESTS}",
                              PATH=f"{TOP}/tools:{PROGRAMS}/bin:{machine.PATH}")
    start = time.monotonic()
    with subprocess.Popen(["timeout", "-k", "5", str(timeout), *command], cwd=TOP, env=env,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT) as process:
        assert process.stdout
        output = process.stdout.read().decode(errors="replace")
        cpu_seconds = machine.reap(process)
    return Outcome(process.returncode, output,
                   "timed out" if process.returncode == 124 else "",
                   time.monotonic() - start, cpu_seconds)


def _locally(run: Run, settings: Settings) -> Outcome:
    if run.test.source.suffix == ".c":
        build.programs([run.test])
    timeout = run.test.job.get("timeout", Job.timeout) * machine.slowdown()
    with slots.hold(run.test.job["guests"]) if "guests" in run.test.job else nullcontext():
        return _on_host(run.test.command(), timeout, _environment(run, settings))


def _in_guest(run: Run, place: Place, settings: Settings) -> Outcome:
    env = _environment(run, settings)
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
        words += ["-k", run.kernel, "-u", run.userspace, "-a", run.adapter]
    if settings.thorough and run.test.kind != "stress":
        words += ["--all"]
    if settings.percent:
        words += ["--percent", str(settings.percent)]
    return shlex.join([*words, run.test.name])


def _report(number: int, run: Run, outcome: Outcome, settings: Settings) -> ktap.Tally:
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


def _build_place(runs: list[Run]) -> Place:
    """For runs that share a kernel and a user space. Raises Unavailable."""
    kernel = build.kernel(runs[0].kernel)
    place = Place(kernel, userspace.get(runs[0].userspace, kernel.arch))
    build.modules(kernel)
    build.programs([run.test for run in runs], place.userspace)
    return place


def _prepare(runs: list[Run], thorough: bool) -> None:
    """What the first guest needs. Installing and fetching mostly wait, so the builds run meanwhile.

    The tests' packages come before any guest, which would not see this machine's files change.
    """
    build.install([])
    lists = build.package_lists([run.test for run in runs if run.userspace == OWN.name], thorough)
    first = next((run for run in runs if run.kernel), None)

    def build_modules() -> None:
        with suppress(Unavailable):
            if first:
                build.modules(build.kernel(first.kernel))

    def build_programs() -> None:
        build.command()
        build.programs([])

    steps: list[Callable[[], object]] = [partial(build.install, lists), build.kselftest_dir,
                                         build_modules, build_programs]
    with ThreadPoolExecutor(len(steps)) as pool:
        for future in [pool.submit(step) for step in steps]:
            future.result()


def _start(stack: ExitStack, runs: list[Run], settings: Settings) -> dict[Future[Outcome], Run]:
    """Guests get a core each. Beside them run one host test at a time, and later places' builds."""
    builder, host, cores = (ThreadPoolExecutor(count) for count in (1, 1, CORES))
    for pool in (builder, host, cores):
        stack.callback(pool.shutdown, cancel_futures=True)
    stack.callback(guest.cancelled.set)
    places = {name: builder.submit(_build_place, [run for run in runs if run.place == name])
              for name in dict.fromkeys(run.place for run in runs if run.kernel)}

    def execute_one(run: Run) -> Outcome:
        if run.kernel:
            return _in_guest(run, places[run.place].result(), settings)
        return _locally(run, settings)

    return {(cores if run.kernel or "guests" in run.test.job else host).submit(execute_one, run):
            run for run in runs}


def execute(runs: list[Run], settings: Settings) -> bool:
    _prepare([run for run in runs if not plan.lacks(run.test)], settings.thorough)
    print(f"KTAP version 1\n1..{len(runs)}\n# seed {settings.seed}", flush=True)
    not_run = [(run, plan.lacks(run.test)) for run in runs if plan.lacks(run.test)]
    numbers = itertools.count(1)
    total = ktap.Tally()
    failures = []
    with ExitStack() as stack:
        futures = _start(stack, [run for run in runs if not plan.lacks(run.test)], settings)
        for future in as_completed(futures):
            try:
                outcome = future.result()
            except Unavailable as error:
                not_run.append((futures[future], str(error)))
                continue
            tally = _report(next(numbers), futures[future], outcome, settings)
            total.add(tally)
            if tally.failed:
                failures.append(futures[future])
    for run, reason in not_run:
        print(f"ok {next(numbers)} {run.place}: {run.test.name} # SKIP not run: {reason}")
        total.skipped += 1
    for run in failures:
        print(f"# failed: {run.place}: {run.test.name}")
    print(total)
    return len(not_run) < len(runs) and not total.failed
