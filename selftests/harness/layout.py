# SPDX-License-Identifier: GPL-2.0
"""Where things are."""

import os
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
SELFTESTS = TOP / "selftests"
HARNESS = SELFTESTS / "harness"
BUILD = TOP / "build"
PROGRAMS = BUILD / "selftests"
TSC_KHZ = PROGRAMS / "bin/tsc_khz"
LOGS = BUILD / "logs"
CACHE = Path(os.environ.get("SOFTIB_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "softib")
BUSYBOX = CACHE / "kernels/tools/bin/busybox"
CORES = len(os.sched_getaffinity(0))

STOCK_KERNELS = ("6.12", "6.1")
KERNELS = (*STOCK_KERNELS, "debug")


@dataclass(frozen=True)
class Kernel:
    """An entry of the cache that scripts/fetch-kernel.sh fills."""

    name: str

    @property
    def path(self) -> Path:
        return CACHE / "kernels" / self.name

    @property
    def release(self) -> str:
        return (self.path / "release").read_text().strip()

    @property
    def debug(self) -> bool:
        return self.name == "debug"

    @property
    def our_modules(self) -> Path:
        return BUILD / self.release / "modules"
