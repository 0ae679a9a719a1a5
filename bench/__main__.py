# SPDX-License-Identifier: GPL-2.0
"""Measures softib and its peers, in turn, in one guest."""

import argparse
import json
import re
import shlex
import sys
from pathlib import Path

from harness import build, guests, userspace
from harness.layout import LOGS
from vm import entry, guest, qemu
from vm.build import BUILD
from vm.kernel import Kernel
from vm.machine import CORES, TOP

from . import report
from .rows import MEASUREMENTS, TWO_GUESTS

HERE = TOP / "bench"
MANUAL = TOP / "Documentation/performance.md"
RESULTS = re.compile(r"(?<=<!-- results -->\n).*(?=<!-- end of results -->)", re.DOTALL)
SECONDS_PER_ROUND = 120     # far more than any measurement takes


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="ROW", help=", ".join(MEASUREMENTS))
    parser.add_argument("-k", "--kernel", default="default")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--update-manual", action="store_true")
    args = parser.parse_args()
    if not set(args.names) <= set(MEASUREMENTS):
        parser.error(f"the rows are {', '.join(MEASUREMENTS)}")
    if args.update_manual and args.names:
        parser.error("the manual takes a whole run")
    return args


def measure(kernel: Kernel, names: list[str], count: int, rounds: int) -> guest.Outcome:
    job = qemu.Job(shlex.join(["bash", str(HERE / "measure.sh"), str(rounds), *names]),
                   timeout=SECONDS_PER_ROUND * rounds * len(names), guests=count, memory=2048,
                   poison=False, measuring=True)
    return guests.run(kernel, userspace.OWN, job, LOGS / kernel.name / f"bench{count}", echo=True)


def describe_machine(kernel: Kernel, rounds: int) -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"Linux {kernel.release} in a 2-CPU guest under "
            f"{'KVM' if kernel.arch.has_kvm else 'software emulation'}, on {CORES} cores of "
            f"{model[1] if model else 'an unknown CPU'}. Median (least–most) of {rounds} rounds.")


def main() -> int:
    args = parse_arguments()
    kernel = build.kernel(args.kernel)
    build.install([HERE / "packages"])
    build.programs([])
    build.modules(kernel)

    names = args.names or MEASUREMENTS
    batches = {1: [name for name in names if name not in TWO_GUESTS],
               2: [name for name in names if name in TWO_GUESTS]}
    outcomes = [measure(kernel, batch, count, args.rounds)
                for count, batch in batches.items() if batch]
    rows = report.results(report.parse("".join(outcome.output for outcome in outcomes)))
    machine = describe_machine(kernel, args.rounds)
    text = f"{machine}\n\n{report.table(rows)}\n"
    (BUILD / "bench.json").write_text(json.dumps({"machine": machine, "rows": rows}, indent=1))
    print(f"\n{text}\nAs JSON: build/bench.json")

    failures = [outcome.fault or "a measurement failed" for outcome in outcomes
                if outcome.fault or outcome.status]
    if failures:
        print(*failures, sep="\n", file=sys.stderr)
        return 1
    if args.update_manual:
        MANUAL.write_text(RESULTS.sub(lambda _: text, MANUAL.read_text()))
    return 0


entry.run("make bench", main)
