# SPDX-License-Identifier: GPL-2.0
"""The kernels that a guest can run, by name."""

import functools
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from . import arch, machine
from .arch import Arch
from .machine import Error, UsageError

HOST = "host"
DEBUG = "debug"
NAME = re.compile(r"(?P<series>\d+\.\d+|newest)(-(?P<flavour>(?P<arch>[a-z0-9]+)(-16k)?))?")


@dataclass(frozen=True)
class Series:
    """A line of the table."""

    name: str
    role: str
    releases: tuple[str, ...]


TABLE = [Series(name, role, tuple(releases))
         for name, role, *releases in machine.rows(machine.HERE / "kernels")]
RELEASES = tuple(dict.fromkeys(release for series in TABLE for release in series.releases))
DEFAULT_SERIES = next(series for series in TABLE if series.role == "default")
DEFAULT = DEFAULT_SERIES.name if machine.DEBIAN else HOST
LISTED = [series.name for series in TABLE] if machine.DEBIAN else [HOST]
CHOICES = f"{', '.join(series.name for series in TABLE)}, another series, {DEBUG}, {HOST}" \
    " or the folder of a built kernel"


@dataclass(frozen=True)
class Kernel:
    name: str
    arch: Arch
    release: str                        # as in "uname -r"
    image: Path
    modules: Path                       # what the guest sees as /lib/modules/RELEASE
    toolchain: Path | None = None       # if this machine's compiler will not do

    @property
    def headers(self) -> Path:
        return (self.modules / "build").resolve()

    @property
    def debug(self) -> bool:
        """Whether its checkers make it many times slower and larger."""
        return "CONFIG_KASAN" in options(self.headers / ".config")

    @property
    def build_path(self) -> str:
        """PATH for building modules."""
        return f"{self.toolchain}/usr/bin:{machine.PATH}" if self.toolchain else machine.PATH


@functools.cache
def options(config: Path) -> frozenset[str]:
    """Those that are built in or modules."""
    return frozenset(re.findall(r"^(CONFIG_\w+)=[ym]$", config.read_text(), re.MULTILINE))


def check_options(headers: Path) -> None:
    missing = (options(machine.HERE / "guest.config") | {arch.native().console_option}) \
        - options(headers / ".config")
    if missing:
        raise Error(f"the kernel in {headers} lacks what a guest needs: {' '.join(sorted(missing))}"
                    f"\n{machine.HERE / 'guest.config'} has the whole list")


def check_path(folder: Path, advice: str) -> None:
    """kbuild passes the kernel's path to make and to the shell without quotes."""
    if bad := re.search(r"""[\s:;#$%&|<>()*?[\]'"`\\]""", str(folder)):
        raise Error(f"kbuild cannot work in {folder}, which has {bad[0]!r} in its path; {advice}")


def parse(name: str) -> tuple[Series, str, Arch]:
    """The series, Debian flavour and architecture that SERIES[-FLAVOUR] stands for."""
    match = NAME.fullmatch(name)
    arches = {each.debian: each for each in arch.ARCHES}
    if not match or (match["arch"] and match["arch"] not in arches):
        raise UsageError(f"there is no kernel {name!r}; choose {CHOICES}")
    wanted = TABLE[0].name if match["series"] == "newest" else match["series"]
    series = next((each for each in TABLE if each.name == wanted), Series(wanted, "", RELEASES))
    target = arches.get(match["arch"], arch.native())
    return series, match["flavour"] or target.debian, target


def canonical(name: str) -> str:
    """The one name of a kernel that has several. A built tree's is its absolute path."""
    name = DEFAULT if name == "default" else name
    if name in (HOST, DEBUG):
        return name
    if name and not NAME.fullmatch(name) and Path(name).is_dir():
        return str(Path(name).resolve())
    series, flavour, _ = parse(name)
    return series.name + ("" if flavour == arch.native().debian else f"-{flavour}")


def is_tree(name: str) -> bool:
    return name.startswith("/")


def is_native(name: str) -> bool:
    name = canonical(name)
    return name in (HOST, DEBUG) or is_tree(name) or parse(name)[2].native


def installed() -> Kernel:
    """The running kernel or, as in a container, the last one that was installed."""
    folders = sorted((path.parent for path in Path("/lib/modules").glob("*/modules.dep")),
                     key=lambda path: (path.name == platform.release(), path.stat().st_mtime))
    if not folders:
        raise Error("no kernel is installed in /lib/modules; install one, with its headers")
    modules = folders[-1].resolve()
    release = modules.name
    images = (modules / "vmlinuz", Path(f"/boot/vmlinuz-{release}"), Path(f"/boot/Image-{release}"))
    image = next((image for image in images if image.exists()), None)
    if not image:
        raise Error(f"kernel {release} has no image; install it as {images[0]} or {images[1]}")
    if not os.access(image, os.R_OK):
        raise Error(f"QEMU must read the kernel; run: sudo chmod a+r {image}")
    if not (modules / "build/Makefile").exists():
        raise Error(f"kernel {release} has no headers; install linux-headers-{release} (Debian, "
                    f"Ubuntu), kernel-devel-{release} (Fedora) or linux-headers (Arch)")
    check_options(modules / "build")
    return Kernel(HOST, arch.native(), release, image, modules)
