# SPDX-License-Identifier: GPL-2.0
"""Debian packages, unpacked in the cache: a compiler, a guest's root, or busybox."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import arch, archive, cache, machine
from .arch import Arch
from .machine import Error


def merge_usr(root: Path) -> None:
    for name in ("bin", "sbin", "lib", "lib64"):
        (root / "usr" / name).mkdir(parents=True)
        (root / name).symlink_to(f"usr/{name}")


def _files(root: Path) -> Iterator[Path]:
    for folder, _, names in os.walk(root):
        yield from (Path(folder, name) for name in names)


def _unpack(root: Path, release: str, target: Arch, packages: list[str]) -> None:
    source = archive.of(release, target)
    merge_usr(root)
    source.unpack(source.closure(packages), root)
    # An absolute link would lead a compiler to this machine's libraries.
    for link in _files(root / "usr"):
        if link.is_symlink() and os.readlink(link).startswith(("/lib", "/usr")):
            inside = root / os.readlink(link).lstrip("/")
            link.unlink()
            link.symlink_to(os.path.relpath(inside.parent.resolve() / inside.name, link.parent))


def bind_programs(folder: Path, tree: Path) -> None:
    """Makes the programs below `folder` use the tree's C library, as ours may be too old."""
    libraries = tree / "usr/lib" / arch.native().triplet
    loader = next(libraries.glob("ld-linux*"))
    for file in _files(folder):
        if file.is_symlink() or not os.access(file, os.X_OK) or ".so" in file.name:
            continue
        if not subprocess.run(["patchelf", "--print-interpreter", file],
                              capture_output=True).returncode:
            machine.run("patchelf", "--force-rpath", "--set-rpath", libraries, file)
            machine.run("patchelf", "--set-interpreter", loader, file)


def toolchain(release: str, target: Arch) -> Path:
    """That release's gcc and binutils, to run here. Their names start with the triplet."""
    def fill(folder: Path) -> None:
        if not shutil.which("patchelf"):
            raise Error(f"install patchelf, which lets the compiler of Debian's {release} run here")
        source = archive.of(release, arch.native())
        compiler = "gcc" if target.native else f"gcc-{target.triplet}"
        # The libraries are for the programs of the kernel's build system.
        _unpack(folder, release, arch.native(),
                [compiler, *source.names("lib(elf1|ssl3|dw1)(t64)?")])
        bind_programs(folder / "usr", folder)

    return cache.entry(f"toolchains/{release}-{target.debian}", fill)


def guest_root(release: str, target: Arch, packages: list[str], name: str = "") -> Path:
    """For a guest whose programs are not this machine's."""
    def fill(folder: Path) -> None:
        _unpack(folder, release, target, packages)
        # What the packages' scripts would have made.
        (folder / "usr/bin/awk").symlink_to("mawk")
        (folder / "etc/hosts").touch()
        for name in ("passwd", "group"):
            shutil.copy(folder / f"usr/share/base-passwd/{name}.master", folder / "etc" / name)

    return cache.entry(f"roots/{name or release}-{target.debian}", fill, " ".join(packages))


def busybox(target: Arch) -> Path:
    """A static one. Installing Debian's would replace that of the machine's own initramfs."""
    def fill(folder: Path) -> None:
        merge_usr(folder)
        archive.of(machine.DEBIAN, target).unpack(["busybox-static"], folder)

    if machine.DEBIAN:
        return cache.entry(f"busybox/{target.debian}", fill) / "bin/busybox"
    for name in ("busybox-static", "busybox.static", "busybox"):
        found = shutil.which(name, path=machine.PATH)
        if found and subprocess.run(["ldd", found], capture_output=True).returncode:
            return Path(found)
    raise Error("install a statically linked busybox; the package is busybox-static or busybox")
