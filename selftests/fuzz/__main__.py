# SPDX-License-Identifier: GPL-2.0
"""Runs the libFuzzer targets on the host, one a core."""

import argparse
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import build, catalog
from harness.catalog import Test
from harness.ktap import Tally
from vm import entry
from vm.build import BUILD
from vm.machine import CORES, TOP, UsageError

INPUT_SECONDS = 20      # an input that takes longer is a hang
REPORT_LINES = 60


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help="a file or folder")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--jobs", type=int, default=CORES)
    parser.add_argument("--seed", type=int, default=0, help="default: random")
    return parser.parse_args()


def fuzz(target: Test, args: argparse.Namespace) -> tuple[bool, str]:
    """The corpus grows from run to run, in build/fuzz."""
    work = (BUILD / "fuzz" / target.name).with_suffix("")
    (work / "corpus").mkdir(parents=True, exist_ok=True)
    stem = str(target.source).removesuffix("_fuzz.c")
    command = [str(target.program()), f"-max_total_time={args.seconds}", f"-seed={args.seed}",
               f"-timeout={INPUT_SECONDS}", f"-artifact_prefix={work}/", str(work / "corpus")]
    command += [str(seeds) for seeds in [TOP / f"{stem}_corpus"] if seeds.exists()]
    command += [f"-dict={words}" for words in [TOP / f"{stem}.dict"] if words.exists()]
    with open(work / "log", "w") as file:
        status = subprocess.run(command, cwd=TOP, stdout=file, stderr=file).returncode

    log = (work / "log").read_text(errors="replace")
    done = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", log)
    if status == 0 and done:
        return True, f"{int(done[1]):,} inputs in {args.seconds} s, {done[2]} edges"
    lines = [line for line in log.splitlines() if not re.match(r"#\d+\t", line)][-REPORT_LINES:]
    lines += [f"repeat with: {shlex.join([str(target.program()), finding])}"
              for finding in re.findall(r"Test unit written to (.*)", log)]
    return False, "\n#   ".join([f"status {status}", *lines])


def main() -> int:
    args = parse_arguments()
    targets = catalog.find(args.targets, ("fuzz",))
    if any(target.kind != "fuzz" for target in targets):
        raise UsageError("a fuzz target's name ends in _fuzz.c")
    build.install([TOP / "scripts/packages-fuzz"])
    build.programs(targets)

    print(f"KTAP version 1\n1..{len(targets)}", flush=True)
    total = Tally()
    with ThreadPoolExecutor(args.jobs) as pool:
        results = pool.map(lambda target: fuzz(target, args), targets)
        for number, (target, (clean, text)) in enumerate(zip(targets, results), 1):
            total.add(Tally(passed=int(clean), failed=int(not clean)))
            print(f"{'ok' if clean else 'not ok'} {number} {target.name} # {text}", flush=True)
    print(total)
    return 1 if total.failed else 0


entry.run("make fuzz", main)
