# SPDX-License-Identifier: GPL-2.0
"""Builds softib for a guest."""

import hashlib
import shutil
from pathlib import Path

from . import cache, machine
from .kernel import DEBUG, Kernel, is_tree, options
from .machine import TOP
from .tree import merge_usr

BUILD = TOP / "build"
IN_CHECKOUT = (TOP / "tools/Makefile").exists()


def make(*arguments: str) -> None:
    with cache.locked(BUILD / "make"):
        machine.run("make", "-s", f"-j{machine.CORES}", *arguments, cwd=TOP)


def command() -> Path:
    """The folder that has the softib command."""
    if IN_CHECKOUT:
        machine.require(TOP / "tools/packages")
        make("-C", "tools")
    return TOP / "tools"


def _kbuild(kernel: Kernel, tree: Path, *arguments: str) -> None:
    env = machine.environment(PATH=kernel.build_path, TREE=str(tree))
    config = options(kernel.headers / ".config")
    # Headers take most of the compiler's time, so each folder is compiled as one file. But lockdep
    # would then take all locks that one inline function sets up, such as xarrays', for one class.
    if "CONFIG_LOCKDEP" not in config:
        env["SOFTIB_UNITY"] = "y"
    # These two take a quarter of gcc's time. clang lacks the second.
    clang = "CONFIG_CC_IS_CLANG" in config
    env.setdefault("KCFLAGS", "-g0" if clang else "-g0 -ftrack-macro-expansion=0")
    if kernel.toolchain:
        env["OBJCOPY"] = f"{kernel.arch.triplet}-objcopy"
    if shutil.which("ccache"):
        env |= {"DEBIAN_KERNEL_USE_CCACHE": "1", "CCACHE_DEPEND": "1"}
        if not clang and (kernel.name == DEBUG or is_tree(kernel.name)):
            arguments += ("CC=ccache gcc",)
    # BTF is made from the debug information that -g0 leaves out.
    machine.run(TOP / "scripts/build-modules.sh", kernel.headers, "W=1",
                "CONFIG_DEBUG_INFO_BTF_MODULES=", *arguments, "modules", env=env)


def _source_digest() -> str:
    """An upgrade may leave the files' times as they were."""
    digest = hashlib.sha256()
    for file in sorted([TOP / "Kbuild", *TOP.glob("drivers/**/*"), *TOP.glob("include/**/*")]):
        if file.is_file():
            digest.update(file.read_bytes())
    return digest.hexdigest()


def modules(kernel: Kernel, *arguments: str) -> Path:
    """Returns the folder that has them. The arguments are for kbuild."""
    def fill(tree: Path) -> None:
        machine.announce("BUILD", f"softib for Linux {kernel.release} (once)")
        _kbuild(kernel, tree, *arguments)

    if is_tree(kernel.name):
        # Its developer changes it between runs, and kbuild knows what that outdates.
        folder = cache.entry(f"modules/tree-{kernel.release}", lambda folder: None,
                             f"{_source_digest()} {kernel.name}")
        _kbuild(kernel, folder, *arguments)
        return folder / "modules"
    if not IN_CHECKOUT:
        return cache.entry(f"modules/{kernel.release}", fill,
                           f"{_source_digest()} {kernel.image.stat().st_mtime}") / "modules"
    _kbuild(kernel, BUILD / kernel.release, *arguments)
    return BUILD / kernel.release / "modules"


def module_index(kernel: Kernel, ours: Path) -> Path:
    """A folder with depmod's files for the kernel's modules and, as softib/, for ours."""
    def fill(root: Path) -> None:
        merge_usr(root)
        index = root / "lib/modules" / kernel.release
        index.mkdir(parents=True)
        (index / "softib").symlink_to(ours)
        for path in kernel.modules.iterdir():
            if path.is_dir():
                (index / path.name).symlink_to(path)
            elif path.name in ("modules.order", "modules.builtin", "modules.builtin.modinfo"):
                shutil.copy(path, index)
        # Ours go before any that dkms has installed for this kernel.
        (root / "depmod.conf").write_text("search softib updates built-in\n")
        machine.run("depmod", "-b", root, "-C", root / "depmod.conf", kernel.release)

    times = [(path, path.stat().st_mtime)
             for path in (kernel.modules / "modules.dep", *sorted(ours.glob("*.ko")))]
    return cache.entry(ours.with_name("index"), fill, str(times)) / "usr/lib/modules" / kernel.release
