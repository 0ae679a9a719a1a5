# SPDX-License-Identifier: GPL-2.0
"""Debian's archive, through an apt set-up of our own: it needs no root and installs nothing."""

import functools
import re
import subprocess
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import cache, machine
from .arch import Arch
from .machine import Error

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Unavailable(Error):
    """What was asked for cannot be had on this machine, through no fault of the network."""


def _mirror(suffix: str) -> str:
    """Where the machine's own sources have this suite of its release; "" if they do not."""
    suites = [name + suffix for name in (machine.DEBIAN, "stable", "oldstable", "testing")]
    # Only the package lists tell Debian's archive from another's, and there may be none yet.
    for selection in ("Origin: Debian", "--no-release-info"):
        for line in machine.output("apt-get", "indextargets", "--format", "$(RELEASE) $(REPO_URI)",
                                   "Component: main", selection).splitlines():
            suite, address = line.split()
            if suite in suites:
                return address
    return ""


def _sources(release: str) -> str:
    main = _mirror("")
    if not main:
        raise Error(f"apt's sources name no mirror of Debian's {machine.DEBIAN}")
    suites = {release: main, f"{release}-backports": main,
              f"{release}-security": _mirror("-security")}
    return "".join(f"deb [signed-by={KEYRING}] {address} {suite} main\n"
                   for suite, address in suites.items() if address)


class Archive:
    """One release, with its security updates and backports, for one architecture."""

    def __init__(self, release: str, arch: Arch) -> None:
        if not machine.DEBIAN:
            raise Unavailable("it comes from Debian's archive, and this machine is not Debian")
        state = cache.CACHE / "apt" / f"{release}-{arch.debian}"
        settings = {"Dir::Etc::sourcelist": state / "sources.list",
                    "Dir::Etc::sourceparts": "/dev/null", "Dir::Etc::preferences": "/dev/null",
                    "Dir::Etc::preferencesparts": "/dev/null",
                    "Dir::State::lists": state / "lists", "Dir::State::status": "/dev/null",
                    "Dir::Cache": state, "Dir::Cache::pkgcache": "pkgcache.bin",
                    "APT::Architecture": arch.debian, "APT::Architectures": arch.debian,
                    "APT::Default-Release": "", "APT::Sandbox::User": "root",
                    "Acquire::Languages": "none", "Acquire::Retries": 3}
        self._options = ["-c", str(state / "apt.conf")]
        with cache.locked(state):
            (state / "lists/partial").mkdir(parents=True, exist_ok=True)
            (state / "sources.list").write_text(_sources(release))
            # The machine's hooks would feed our lists to its own software catalogues.
            (state / "apt.conf").write_text("#clear APT::Update;\n" + "".join(
                f'{name} "{value}";\n' for name, value in settings.items()))
            update = subprocess.run(["apt-get", *self._options, "-qq", "update", "--error-on=any"],
                                    env=machine.environment(LC_ALL="C"), capture_output=True,
                                    text=True)
        # An old release loses its backports first, and then its other suites.
        if any(line.startswith("E: ") and "does not have a Release file" not in line
               and "no longer has a Release file" not in line
               for line in update.stderr.splitlines()):
            raise Error(f"cannot read the package lists of Debian's {release}:\n{update.stderr}")

    def names(self, pattern: str) -> list[str]:
        """The packages whose whole name matches, oldest version first."""
        found = machine.output("apt-cache", *self._options, "search", "--names-only", pattern)
        names = (line.split()[0] for line in found.splitlines())
        return sorted((name for name in names if re.fullmatch(pattern, name)),
                      key=lambda name: [int(number) for number in re.findall(r"\d+", name)])

    def dependencies(self, package: str) -> list[str]:
        return re.findall(r"Depends: (\S+)", machine.output(
            "apt-cache", *self._options, "depends", "--important", package))

    def closure(self, packages: Iterable[str], status: str = "/dev/null") -> list[str]:
        """With all that they need, less what the dpkg status file lists."""
        plan = machine.output("apt-get", *self._options, "-o", f"Dir::State::status={status}",
                              "-o", "Dir::Cache::pkgcache=", "--simulate", "install",
                              "--no-install-recommends", *packages)
        return sorted({*packages, *re.findall(r"^Inst (\S+)", plan, re.MULTILINE)})

    def unpack(self, packages: list[str], root: Path) -> None:
        """No package's scripts are run."""
        machine.announce("FETCH", " ".join(packages) if len(packages) < 6
                         else f"{len(packages)} packages")
        root.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=root) as folder:
            machine.run("apt-get", *self._options, "-qq", "download", *packages, cwd=Path(folder))
            with ThreadPoolExecutor(machine.CORES) as pool:
                list(pool.map(lambda file: _extract(file, root), Path(folder).iterdir()))


def _extract(package: Path, root: Path) -> None:
    machine.run("bash", "-o", "pipefail", "-c", 'dpkg-deb --fsys-tarfile "$0" | '
                'tar -C "$1" -x --no-same-owner --keep-directory-symlink', package, root)


@functools.cache
def of(release: str, arch: Arch) -> Archive:
    """The package lists are renewed once in a run, and only if the cache lacks something."""
    return Archive(release, arch)
