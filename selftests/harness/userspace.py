# SPDX-License-Identifier: GPL-2.0
"""The programs and libraries that a guest runs: this machine's, a Debian release's, or conda's."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

from vm import cache, kernel, machine, tree
from vm.arch import Arch
from vm.archive import Unavailable
from vm.build import BUILD

from .layout import HARNESS, PROGRAMS

CONDA = "conda"
# What a test's option "userspace" stands for.
KINDS = {"own": ["own"], "conda": [CONDA],
         "debian": [release for release in kernel.RELEASES if release != machine.DEBIAN]}
NAMES = ["own", *kernel.RELEASES, CONDA]


@dataclass(frozen=True)
class Userspace:
    name: str
    root: Path = Path("/")
    programs: Path = PROGRAMS       # the tests', built for that root
    compiler: str = ""              # if not this machine's
    prefix: Path | None = None      # whose programs and RDMA libraries go first
    env: dict[str, str] = field(default_factory=dict, compare=False)


OWN = Userspace("own")


def _words(name: str) -> list[str]:
    return [word for row in machine.rows(HARNESS / name) for word in row]


def _conda() -> Userspace:
    packages = _words("packages-conda")

    def fill(folder: Path) -> None:
        if not shutil.which("micromamba"):
            raise Unavailable("conda-forge's programs need micromamba")
        machine.announce("FETCH", " ".join(packages))
        machine.run("micromamba", "create", "--quiet", "--yes", "--root-prefix", folder / "mamba",
                    "--prefix", folder / "env", "--override-channels", "--channel", "conda-forge",
                    *packages, env=machine.environment(MAMBA_REGISTER_ENVS="false"))
        shutil.rmtree(folder / "mamba")
        # The machine's programs get these libraries, and none of the others.
        (folder / "lib").mkdir()
        for pattern in ("libib*", "librdmacm", "libmlx?", "libefa", "libnl-*"):
            for library in (folder / "env/lib").glob(f"{pattern}.so*"):
                (folder / "lib" / library.name).symlink_to(library)

    folder = cache.entry("roots/conda", fill, " ".join(packages))
    return Userspace(CONDA, prefix=folder / "env", env={"LD_LIBRARY_PATH": str(folder / "lib"),
                                                        "CONDA_PREFIX": str(folder / "env")})


def get(name: str, target: Arch) -> Userspace:
    """Raises Unavailable. A guest of another architecture has the newest release as its own."""
    if name == CONDA:
        return _conda()
    if name == OWN.name and target.native:
        return OWN
    release = kernel.RELEASES[0] if name == OWN.name else name
    root = tree.guest_root(release, target, _words("packages-root"))
    programs = tree.toolchain(release, target) / "usr/bin"
    compiler = f"{programs}/{target.triplet}-gcc -B{programs} --sysroot={root}"
    return Userspace(name, root, BUILD / root.name, compiler)
