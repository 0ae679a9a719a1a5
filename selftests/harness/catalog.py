# SPDX-License-Identifier: GPL-2.0
"""Finds tests by their file names, and reads their options from their first comment."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vm.machine import UsageError

from .layout import PROGRAMS, SELFTESTS

FILE_NAME = re.compile(r".+_(test|unit|stress|fuzz)\.(c|sh|py)")
OPTION_LINE = re.compile(r"^[#/* ]+options:(.*?)(?:\*/)?$", re.MULTILINE)
NUMBERS = ("timeout", "guests", "cpus", "memory")
STRINGS = ("append", "prepare")
FLAGS = ("main", "once", "host", "throwaway", "thorough")
ADAPTERS = ("softib", "connectx")
CHOICES = {"needs": {"stock", "debug", "debian"}, "userspace": {"own", "debian", "conda"},
           "adapter": set(ADAPTERS)}


@dataclass(frozen=True)
class Test:
    source: Path
    kind: str
    job: dict[str, Any]                     # fields of qemu.Job
    main: bool = False                      # part of a module's main job
    once: bool = False                      # too long to repeat on each kernel
    host: bool = False                      # runs on this machine, not in a guest
    throwaway: bool = False                 # changes the machine for good
    thorough: bool = False                  # left to "make test-all", unless it is named
    needs: tuple[str, ...] = ()
    userspace: tuple[str, ...] = ("own",)
    adapter: tuple[str, ...] = ADAPTERS[:1]
    prepare: str = ""                       # a command for the host

    @property
    def name(self) -> str:
        return str(self.source.relative_to(SELFTESTS))

    def program(self, programs: Path = PROGRAMS) -> Path:
        if self.source.suffix == ".c":
            return (programs / self.name).with_suffix("")
        return self.source

    def command(self, programs: Path = PROGRAMS) -> list[str]:
        interpreters = {".sh": ["/bin/bash"], ".py": ["/usr/bin/python3", "-B"]}
        return [*interpreters.get(self.source.suffix, []), str(self.program(programs))]


def _options(source: Path) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for word in shlex.split(" ".join(OPTION_LINE.findall(source.read_text()))):
        key, _, value = word.partition("=")
        if word in FLAGS:
            options[key] = True
        elif key in NUMBERS and value.isdigit() and (key != "guests" or value in ("1", "2")):
            options[key] = int(value)
        elif key in STRINGS:
            options[key] = value
        elif set(value.split(",")) <= CHOICES.get(key, set()):
            options[key] = tuple(value.split(","))
        else:
            raise UsageError(f"{source}: bad option '{word}'; see Documentation/testing.md")
    return options


def _load(source: Path, kind: str) -> Test:
    options: dict[str, Any] = {"host": kind == "unit", **_options(source)}
    options.setdefault("thorough", "own" not in options.get("userspace", ["own"]))
    job = {key: options.pop(key) for key in (*NUMBERS, "append") if key in options}
    return Test(source, kind, job, **options)


def _matches(name: str, kinds: tuple[str, ...], thorough: bool) -> list[Test]:
    path = (SELFTESTS / name if (SELFTESTS / name).exists() else Path(name)).resolve()
    if not path.exists() or not path.is_relative_to(SELFTESTS):
        return []
    sources = [path] if path.is_file() else sorted(path.glob("*/*" if path == SELFTESTS else "*"))
    found = ((source, FILE_NAME.fullmatch(source.name)) for source in sources)
    tests = [_load(source, match[1]) for source, match in found
             if match and (path.is_file() or match[1] in kinds)]
    return [test for test in tests if thorough or path.is_file() or not test.thorough]


def find(names: list[str], kinds: tuple[str, ...], thorough: bool = True) -> list[Test]:
    """The named files, and the tests of these kinds in the named folders (default: all)."""
    tests = []
    for name in names or [str(SELFTESTS)]:
        matches = _matches(name, kinds, thorough)
        if not matches:
            raise UsageError(f"no tests in '{name}'; name a file or folder of selftests/")
        tests += matches
    return tests
