# SPDX-License-Identifier: GPL-2.0
"""Installs and builds what a run needs, before any guest slot is taken."""

import os
from collections.abc import Iterable
from pathlib import Path

from vm import arch, archive, build, cache, fetch, machine, tree
from vm.kernel import Kernel
from vm.machine import TOP, Error

from .catalog import Test
from .layout import HARNESS
from .userspace import OWN, Userspace

KSELFTEST = "tools/testing/selftests"
BASE = (TOP / "vm/packages", TOP / "tools/packages", HARNESS / "packages")

_installed: set[Path] = set()


def install(lists: Iterable[Path]) -> None:
    """The packages of these lists, and those that every run needs."""
    wanted = {*BASE, TOP / f"vm/packages-{arch.native().name}", *lists}
    if new := {path for path in wanted - _installed if path.exists()}:
        machine.run(TOP / "scripts/setup.sh", *new)
        _installed.update(new)


def package_lists(tests: list[Test], thorough: bool) -> list[Path]:
    return [test.source.parent / name for test in tests
            for name in ("packages", "packages-thorough")[:2 if thorough or test.thorough else 1]]


def kernel_scripts() -> Path:
    """checkpatch, and kselftest's framework."""
    paths = ["scripts/checkpatch.pl", "scripts/spelling.txt", "scripts/const_structs.checkpatch",
             *(f"{KSELFTEST}/{name}" for name in (
                 "kselftest.h", "kselftest_harness.h", "kselftest", "lib.mk", "run_kselftest.sh"))]
    return cache.entry("kernel-scripts", lambda folder: fetch.extract_source(folder, *paths),
                       " ".join(paths))


def kselftest_dir() -> Path:
    if os.environ.get("KSELFTEST_DIR"):
        return Path(os.environ["KSELFTEST_DIR"]).resolve()
    if not machine.DEBIAN:
        raise Error("the tests need kselftest: install the source of Linux 6.12 or later, and set "
                    f"KSELFTEST_DIR to its {KSELFTEST}")
    return kernel_scripts() / KSELFTEST


def command(userspace: Userspace = OWN) -> None:
    if not userspace.compiler:
        build.command()
        return
    (userspace.programs / "bin").mkdir(parents=True, exist_ok=True)
    build.make("-C", "tools", f"CC={userspace.compiler}", f"OBJ_DIR={userspace.programs}/.tools",
               f"PROGRAM={userspace.programs}/bin/softib")


def programs(tests: list[Test], userspace: Userspace = OWN) -> None:
    """The command, every folder's helpers, and these tests."""
    install([])
    command(userspace)
    build.make("-f", "selftests/harness/programs.mk", f"O={userspace.programs.relative_to(TOP)}",
               f"KSELFTEST_DIR={kselftest_dir()}", f"guest-cc={userspace.compiler or 'gcc'}",
               "helpers", *(str(test.program(userspace.programs).relative_to(TOP))
                            for test in tests if test.source.suffix == ".c"))


def kernel(name: str) -> Kernel:
    """Raises Unavailable."""
    install([TOP / "vm/packages-debug"] if name == "debug" else [])
    found = fetch.get(name)
    install([TOP / f"vm/packages-{found.arch.name}"])
    return found


def modules(target: Kernel, folder: str = "y") -> None:
    """With that folder's test modules; by default, with every folder's."""
    build.modules(target, f"SOFTIB_SELFTESTS={folder}")


def guest_packages(test: Test) -> str:
    """Unpacks the folder's guest-packages, and what they need that this machine lacks.

    They would take over a machine if installed, as a network manager does.
    """
    listing = test.source.parent / "guest-packages"
    if "debian" not in test.needs or not listing.exists():
        return ""
    packages = [row[0] for row in machine.rows(listing)]

    def fill(folder: Path) -> None:
        source = archive.of(machine.DEBIAN, arch.native())
        tree.merge_usr(folder)
        source.unpack(source.closure(packages, "/var/lib/dpkg/status"), folder)

    return str(cache.entry(f"roots/{listing.parent.name}", fill, " ".join(packages)))
