# SPDX-License-Identifier: GPL-2.0
"""The table of kernels and the tests' needs decide what runs where."""

import subprocess
from pathlib import Path

from harness import catalog, plan
from harness.catalog import Test
from vm import kernel


def places(kernels, main_only=(), every=True, **options):
    test = Test(Path("a_test.sh"), "test", {}, **options)
    return [run.place for run in plan.make([test], kernels, set(main_only), every)]


def absent_kernel_is_not_run():
    done = subprocess.run(["selftests/run", "-k", "9.99", "rig/verdict_unit.py", "rig/clock_test.sh"],
                          capture_output=True, text=True)
    return done.returncode == 0 and "9.99: rig/clock_test.sh # SKIP not run" in done.stdout


def thorough_files_are_left_out():
    def found(name, thorough):
        return {test.name for test in catalog.find([name], ("test",), thorough)}

    left_out = found("", True) - found("", False)
    return left_out and all(found(name, False) == {name} for name in left_out)


default = kernel.DEFAULT
cases = {
    "a test runs on each kernel": places(["9.1", "9.0", "debug"]) == ["9.1", "9.0", "debug"],
    "an old kernel gets no ordinary test": places(["9.1", "9.0"], ["9.0"]) == ["9.1"],
    "but it gets a main job": places(["9.1", "9.0"], ["9.0"], main=True) == ["9.1", "9.0"],
    "a thorough run has two CPUs on the default kernel":
        [plan.Run(Test(Path(), "test", {}), name).cpus(thorough)
         for name, thorough in ((default, True), (default, False), ("9.1", True))] == [2, 1, 1],
    "needs=stock": places(["9.1", "debug"], needs=("stock",)) == ["9.1"],
    "needs=debug": places(["9.1", "debug"], needs=("debug",)) == ["debug"],
    "once is on the default kernel": places(["9.1", default], once=True) == [default],
    "or on the one asked for": places(["9.1"], once=True) == ["9.1"],
    "another user space is tried on the first kernel":
        places(["9.1", "9.0"], userspace=("own", "conda")) == ["9.1", "9.0", "9.1+conda"],
    "but only in a thorough run": places(["9.1"], every=False, userspace=("own", "conda")) == ["9.1"],
    "another adapter is tried on each kernel":
        places(["9.1", "9.0"], adapter=("softib", "connectx"))
        == ["9.1", "9.1+connectx", "9.0", "9.0+connectx"],
    "but in a plain run only the first":
        places(["9.1"], every=False, adapter=("connectx", "softib")) == ["9.1+connectx"],
    "a thorough file runs only on request, or by name": thorough_files_are_left_out(),
    "a series that the archive lacks is reported, and fails nothing": absent_kernel_is_not_run(),
}

print(f"KTAP version 1\n1..{len(cases)}")
for number, (name, passed) in enumerate(cases.items(), 1):
    print(f"{'ok' if passed else 'not ok'} {number} {name}")
