# SPDX-License-Identifier: GPL-2.0
"""Brings a kernel into the cache, from Debian's archive. Nothing is installed.

An entry of kernels/ has the plain kernel (image), its modules and headers (modules/, build/), its
name (release) and, if it needs one, a link to its compiler (toolchain/).
"""

import hashlib
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from . import arch, archive, cache, kernel, machine, tree
from .arch import Arch
from .archive import Unavailable
from .kernel import Kernel, Series
from .machine import Error

# Modules for hardware that no guest has. InfiniBand adapters' drivers stay, for those who bring
# their own model of one.
HARDWARE = ("sound", "net/mac80211", "drivers/net/ethernet/[!m]*", "drivers/net/wireless",
            *(f"drivers/{name}" for name in (
                "accel bluetooth comedi gpu hid hwmon iio input isdn media mtd platform staging "
                "usb").split()))


def _check_cache() -> None:
    kernel.check_path(cache.CACHE, "set SOFTIB_CACHE to another folder")


def _find(series: Series, target: Arch, pattern: str) -> Iterator[tuple[str, str]]:
    """Each release and package that matches: the machine's own release, and the newest, first."""
    for release in sorted(series.releases, key=lambda release: release != machine.DEBIAN):
        for name in reversed(archive.of(release, target).names(pattern)):
            yield release, name


def _unavailable(series: Series, target: Arch) -> Unavailable:
    return Unavailable(f"Debian's archive has no Linux {series.name} for {target.debian} in "
                       f"{' or '.join(series.releases)}")


def _image_packages(release: str, names: list[str]) -> list[str]:
    """Those of `names` that make up this build's image and modules; none if it is incomplete.

    Debian publishes a build's headers and unsigned image some time before the signed image.
    """
    base, modules = f"linux-base-{release}", f"linux-modules-{release}"
    for packages in ([base, f"linux-binary-{release}", modules],
                     [base, f"linux-binary-unsigned-{release}", modules]):
        if set(packages) <= set(names):
            return packages
    if base in names:
        return []
    # Older series have the image and the modules in one package.
    return [name for name in (f"linux-image-{release}", f"linux-image-{release}-unsigned")
            if name in names][:1]


def _newest_build(series: Series, flavour: str, target: Arch) -> tuple[str, str, list[str]]:
    """Debian's release, the kernel's release, and the packages of its image and modules."""
    for debian, headers in _find(series, target, rf"linux-headers-{re.escape(series.name)}"
                                 rf"(\.[0-9]+)?(-[0-9]+|\+deb[0-9.+]+)-{flavour}"):
        release = headers.removeprefix("linux-headers-")
        names = archive.of(debian, target).names(f"linux-[a-z-]+-{re.escape(release)}(-unsigned)?")
        if packages := _image_packages(release, names):
            return debian, release, packages
    raise _unavailable(series, target)


def _finish(folder: Path, release: str) -> None:
    """Emulated guests are slow to decompress, so the cache holds plain modules."""
    modules = folder / "root/lib/modules" / release
    for pattern in HARDWARE:
        for unused in modules.glob(f"kernel/{pattern}"):
            shutil.rmtree(unused, ignore_errors=True)
    machine.run("bash", "-o", "pipefail", "-c", "find . -name '*.ko.xz' -print0 | "
                f"xargs -0 -r -n 100 -P {machine.CORES} xz -d", cwd=modules)
    machine.run("depmod", "-b", folder / "root", release)
    (modules / "build").unlink(missing_ok=True)
    (modules / "build").symlink_to(folder / "build")
    (folder / "modules").symlink_to(modules)
    (folder / "release").write_text(release)


def _unpack_stock(folder: Path, series: Series, flavour: str, target: Arch) -> None:
    debian, release, packages = _newest_build(series, flavour, target)
    headers = f"linux-headers-{release}"
    source = archive.of(debian, target)
    needs = source.dependencies(headers)
    root = folder / "root"
    tree.merge_usr(root)
    source.unpack([*packages, headers,
                   *(name for name in needs if name.startswith("linux-headers-"))], root)
    archive.of(debian, arch.native()).unpack(
        [name for name in needs if name.startswith("linux-kbuild-")], root)
    if debian != machine.DEBIAN or not target.native:
        (folder / "toolchain").symlink_to(tree.toolchain(debian, target))
        tree.bind_programs(next(root.glob("usr/lib/linux-kbuild-*")), folder / "toolchain")

    build = root / "usr/src" / headers
    makefile = build / "Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
    # With a vmlinux at hand kbuild would want pahole, for BTF that no guest reads.
    (build / "vmlinux").unlink(missing_ok=True)
    (folder / "build").symlink_to(build)
    image = next(root.glob(f"lib/modules/{release}/vmlinuz*"), root / f"boot/vmlinuz-{release}")
    (folder / "image").write_bytes(target.decompress(image.read_bytes()))
    _finish(folder, release)


def extract_source(folder: Path, *paths: str) -> None:
    """These files of the default kernel's source, or all of it."""
    _check_cache()
    package = f"linux-source-{kernel.DEFAULT_SERIES.name}"

    def fill(entry: Path) -> None:
        for release, _ in _find(kernel.DEFAULT_SERIES, arch.native(), re.escape(package)):
            return archive.of(release, arch.native()).unpack([package], entry)
        raise _unavailable(kernel.DEFAULT_SERIES, arch.native())

    tarball = cache.entry("kernels/source", fill, package) / f"usr/src/{package}.tar.xz"
    machine.run("tar", "-C", folder, "-I", "xz -T0", "-xf", tarball, "--strip-components=1",
                *(f"{package}/{path}" for path in paths))


def _build_debug(folder: Path) -> None:
    make = ("make", "-s", f"-j{machine.CORES}", "-C", folder / "source", f"O={folder}/build")
    machine.require(machine.HERE / "packages-debug")
    (folder / "source").mkdir()
    extract_source(folder / "source")
    machine.announce("BUILD", "the debug kernel (about 25 CPU-minutes, once)")
    machine.run(*make, f"KCONFIG_ALLCONFIG={machine.HERE}/debug.config", "allnoconfig")
    machine.run(*make)
    machine.run(*make, f"INSTALL_MOD_PATH={folder}/root", "modules_install")
    (folder / "image").symlink_to(folder / "build" / machine.output(*make, "image_name").strip())
    _finish(folder, machine.output(*make, "kernelrelease").strip())


def _built_tree(build: Path) -> Kernel:
    """Nothing is written to the tree. The cache gets links to its modules, and their index."""
    target = arch.native()
    kernel.check_path(build, "move the tree")
    if not (build / ".config").exists():
        raise Error(f"{build} has no .config; name the folder in which a kernel was built")
    kernel.check_options(build)
    for name in (target.image, "Module.symvers", "modules.order"):
        if not (build / name).exists():
            raise Error(f"{build} has no {name}; run make there, for {target.name}")
    release = (build / "include/config/kernel.release").read_text().strip()
    # Since Linux 6.2 this file lists each module's object.
    names = [Path(name).with_suffix(".ko") for name in (build / "modules.order").read_text().split()]

    def fill(folder: Path) -> None:
        tree.merge_usr(folder / "root")
        modules = folder / "root/lib/modules" / release
        modules.mkdir(parents=True)
        for name in names:
            (modules / "kernel" / name).parent.mkdir(parents=True, exist_ok=True)
            (modules / "kernel" / name).symlink_to(build / name)
        (modules / "modules.order").write_text("".join(f"kernel/{name}\n" for name in names))
        (modules / "modules.builtin").write_text((build / "modules.builtin").read_text())
        shutil.copy(build / "modules.builtin.modinfo", modules)
        (modules / "build").symlink_to(build)
        machine.run("depmod", "-b", folder / "root", release)

    folder = cache.entry(f"trees/{hashlib.sha256(bytes(build)).hexdigest()[:16]}", fill,
                         str([(name, (build / name).stat().st_mtime)
                              for name in (Path(target.image), *names)]))
    return Kernel(str(build), target, release, build / target.image,
                  (folder / "root/lib/modules" / release).resolve())


def get(name: str) -> Kernel:
    """Raises Unavailable if the archive does not have it."""
    name = kernel.canonical(name)
    if name == kernel.HOST:
        return kernel.installed()
    if kernel.is_tree(name):
        return _built_tree(Path(name))
    _check_cache()
    if name == kernel.DEBUG:
        target = arch.native()
        folder = cache.entry("kernels/debug", _build_debug,
                             str(machine.rows(machine.HERE / "debug.config")))
    else:
        series, flavour, target = kernel.parse(name)
        folder = cache.entry(f"kernels/{name}",
                             lambda folder: _unpack_stock(folder, series, flavour, target),
                             " ".join(HARDWARE))
    toolchain = folder / "toolchain"
    return Kernel(name, target, (folder / "release").read_text(), folder / "image",
                  (folder / "modules").resolve(), toolchain if toolchain.exists() else None)
