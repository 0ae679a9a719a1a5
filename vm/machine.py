# SPDX-License-Identifier: GPL-2.0
"""The machine that the guests run on: its folders, its distribution and its programs."""

import os
import platform
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]       # a checkout, or its installed part
HERE = TOP / "vm"
CORES = len(os.sched_getaffinity(0))
PATH = f"{os.environ.get('PATH', os.defpath)}:/usr/sbin:/sbin"

try:
    _os_release = platform.freedesktop_os_release()
except OSError:
    _os_release = {"ID": "linux"}
# Debian's name for this release, or "" on another distribution.
DEBIAN = _os_release.get("VERSION_CODENAME", "sid") if _os_release["ID"] == "debian" else ""


class Error(Exception):
    """Its text is for the user."""


class UsageError(Error):
    """The command line is at fault."""


def announce(action: str, subject: str) -> None:
    print(f"  {action:7} {subject}", file=sys.stderr, flush=True)


def slowdown() -> int:
    """The factor by which the user has stretched every time limit."""
    text = os.environ.get("SOFTIB_SLOWDOWN") or "1"
    if not text.isdecimal() or not int(text):
        raise UsageError(f"SOFTIB_SLOWDOWN is {text!r}; it must be a whole number from 1")
    return int(text)


def environment(**more: str) -> dict[str, str]:
    """Ours, without what an enclosing make would pass on to the makes that we start."""
    inherited = {name: value for name, value in os.environ.items()
                 if name not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    return inherited | {"PATH": PATH} | more


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> None:
    """Standard output is left to the guest."""
    subprocess.run(command, cwd=cwd, env=env or environment(), stdin=subprocess.DEVNULL,
                   stdout=sys.stderr, check=True)


def output(*command: str | Path, env: dict[str, str] | None = None) -> str:
    return subprocess.check_output(command, env=env or environment(), stdin=subprocess.DEVNULL,
                                   text=True)


def reap(process: subprocess.Popen[bytes]) -> float:
    """Waits for the process, and returns the CPU seconds that it and its children used."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return float(usage.ru_utime + usage.ru_stime)


def rows(table: Path) -> list[list[str]]:
    """The words of each line, without comments."""
    lines = (line.partition("#")[0].split() for line in table.read_text().splitlines())
    return [words for words in lines if words]


def require(*lists: Path) -> None:
    """Fails, saying what to install, unless the machine has the packages of these lists."""
    run(TOP / "scripts/setup.sh", "--check", *lists)
