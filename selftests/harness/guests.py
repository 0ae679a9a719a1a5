# SPDX-License-Identifier: GPL-2.0
"""Runs a job in a guest that has the checkout's modules and programs."""

import itertools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vm import guest
from vm.build import BUILD
from vm.cache import CACHE
from vm.kernel import Kernel
from vm.machine import CORES, TOP
from vm.qemu import Job

from . import slots
from .userspace import Userspace


@contextmanager
def log_folder(parent: Path, name: str) -> Iterator[Path]:
    """parent/name, or parent/name.N while other runs are using that."""
    for n in itertools.count():
        folder = parent / (f"{name}.{n}" if n else name)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(folder.with_name(f".{folder.name}.lock"), "w") as lock:
            if slots.try_lock(lock):
                yield folder
                return


def run(kernel: Kernel, userspace: Userspace, job: Job, out: Path,
        echo: bool = False) -> guest.Outcome:
    """Leaves the logs in `out`, which is emptied first."""
    path = [userspace.programs / "bin", TOP / "tools",
            *([userspace.prefix / "bin", userspace.prefix / "sbin"] if userspace.prefix else []),
            "/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin"]
    env = {"PATH": ":".join(map(str, path)), "TERM": "dumb", "SOFTIB_TOP": str(TOP),
           "SOFTIB_MODULE_DIR": str(BUILD / kernel.release / "modules"),
           "SOFTIB_USERSPACE": userspace.name, **userspace.env, **job.env}
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    with slots.hold(CORES if job.measuring else job.guests):
        return guest.run(kernel, replace(job, root=userspace.root, visible=(TOP, CACHE), env=env),
                         out, echo)
