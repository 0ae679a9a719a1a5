# SPDX-License-Identifier: GPL-2.0
"""Installs and builds what a run needs, before any guest slot is taken."""

import fcntl
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from .catalog import Test
from .layout import BUILD, CORES, HARNESS, TOP, TSC_KHZ, Kernel

SCRIPTS = TOP / "scripts"


def _run(*command: str | Path) -> None:
    subprocess.run(command, cwd=TOP, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)


def _make(*arguments: str) -> None:
    BUILD.mkdir(exist_ok=True)
    with open(BUILD / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        _run("env", "-u", "MAKEFLAGS", "make", "-s", f"-j{CORES}", *arguments)


def install(lists: Iterable[Path]) -> None:
    _run(SCRIPTS / "setup.sh", HARNESS / "packages", *{path for path in lists if path.exists()})


def tools() -> None:
    install([])
    _run(SCRIPTS / "fetch-kernel.sh", "tools")
    _make("-C", "tools")
    _make("-f", "selftests/Makefile", str(TSC_KHZ.relative_to(TOP)))


def programs(tests: list[Test]) -> None:
    """The tools, every folder's helpers, and these tests."""
    tools()
    install(test.source.parent / "packages" for test in tests)
    _make("-f", "selftests/Makefile", "helpers",
          *(str(test.program.relative_to(TOP)) for test in tests if test.source.suffix == ".c"))


def modules(kernel: Kernel) -> None:
    if kernel.debug:
        install([SCRIPTS / "packages-debug"])
    _run(SCRIPTS / "fetch-kernel.sh", kernel.name)
    _run("env", "-u", "MAKEFLAGS", SCRIPTS / "build-modules.sh", kernel.path / "build",
         "SOFTIB_SELFTESTS=y", "W=1", "CC=ccache gcc", "modules")


def guest_root(test: Test) -> str:
    """Where the guest-packages of the test's folder are unpacked; "" if it has none."""
    packages = test.source.parent / "guest-packages"
    if not packages.exists():
        return ""
    return subprocess.check_output([SCRIPTS / "unpack-packages.sh", packages], text=True).strip()
