# SPDX-License-Identifier: GPL-2.0
"""The initramfs: busybox, our scripts, and the modules that mounting the host's root takes."""

import stat
import subprocess
from pathlib import Path

from . import tree
from .kernel import Kernel
from .machine import HERE, Error

BOOT_MODULES = ("virtio_pci", "9pnet_virtio", "9p", "overlay")


def _name(path: str) -> str:
    return Path(path).name.partition(".ko")[0]


def _boot_modules(kernel: Kernel) -> list[Path]:
    """In loading order."""
    lines = (kernel.modules / "modules.dep").read_text().replace(":", "").splitlines()
    chains = {_name(chain[0]): chain for chain in map(str.split, lines)}
    chains |= {_name(path): [] for path in (kernel.modules / "modules.builtin").read_text().split()}
    if missing := [name for name in BOOT_MODULES if name not in chains]:
        raise Error(f"kernel {kernel.release} lacks {', '.join(missing)}, which a guest needs to "
                    "see this machine's files; install its extra modules, or another kernel")
    order = dict.fromkeys(path for name in BOOT_MODULES for path in reversed(chains[name]))
    return [kernel.modules / path for path in order]


def _cpio_entry(inode: int, name: str, mode: int, data: bytes) -> bytes:
    fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0)
    header = ("070701" + "".join(f"{field:08x}" for field in fields) + name + "\0").encode()
    return header + bytes(-len(header) % 4) + data + bytes(-len(data) % 4)


def build(kernel: Kernel) -> bytes:
    paths = {"init": HERE / "early-init.sh", "busybox": tree.busybox(kernel.arch),
             **{name: HERE / name
                for name in ("furnish.sh", "guest-init.sh", "peer-command.sh")}}
    files = {name: path.read_bytes() for name, path in paths.items()}
    # zstd also reads xz and gzip, and passes a plain file through.
    files |= {f"{n:02}-{_name(path.name)}.ko": subprocess.check_output(["zstd", "-dcf", path])
              for n, path in enumerate(_boot_modules(kernel))}
    entries = [_cpio_entry(inode, name, stat.S_IFREG | 0o755, data)
               for inode, (name, data) in enumerate(files.items(), 1)]
    return b"".join(entries) + _cpio_entry(0, "TRAILER!!!", 0, b"")
