# SPDX-License-Identifier: GPL-2.0
"""A guest's root that the user names: what it must hold, and how our command runs in it."""

import os
import re
import shutil
from pathlib import Path

from . import machine
from .machine import Error

OUTSIDE = "/run/outside"        # this machine's files, as furnish.sh mounts them
TOOLS = "/run/tools"            # where it copies the folder "tools" of the job's files
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

# Each package, and a file of it, which may also be under /usr.
BASE = {"bash": "bin/bash", "kmod": "sbin/modprobe"}
SYSTEMD = {"systemd": "lib/systemd/systemd", "udev": "bin/udevadm",
           "dbus": "lib/systemd/system/dbus.socket"}


def check(root: Path, systemd: bool) -> None:
    # An absolute link leads elsewhere in the guest, so it is not followed here.
    missing = [f"{package} (for /{file})"
               for package, file in (BASE | SYSTEMD if systemd else BASE).items()
               if not any(os.path.lexists(top / file) for top in (root, root / "usr"))]
    if missing:
        raise Error(f"the guest's root, {root}, lacks {', '.join(missing)}")


def seen_at(path: Path, root: Path) -> str:
    """The name of one of this machine's files in the guest, which has its own /dev and /run."""
    path = path.parent.resolve() / path.name
    return str(path) if root == Path("/") and path.parts[1] not in ("dev", "run") \
        else f"{OUTSIDE}{path}"


def lend(program: Path, job_files: Path) -> None:
    """Puts a copy of the program in TOOLS, bound to this machine's libraries."""
    if not shutil.which("patchelf"):
        raise Error(f"install patchelf, which lets {program.name} run in another root")
    (job_files / "tools").mkdir()
    copy = shutil.copy(program, job_files / "tools")
    loader = Path(machine.output("patchelf", "--print-interpreter", copy).strip()).resolve()
    folders = {f"{OUTSIDE}{Path(library).parent.resolve()}"
               for library in re.findall(r"=> (/.*) \(", machine.output("ldd", copy))}
    machine.run("patchelf", "--force-rpath", "--set-rpath", ":".join(folders), copy)
    machine.run("patchelf", "--set-interpreter", f"{OUTSIDE}{loader}", copy)
