# SPDX-License-Identifier: GPL-2.0
"""All that differs between processor architectures."""

import os
import platform
import re
import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .machine import Error


def _cpuinfo() -> str:
    return Path("/proc/cpuinfo").read_text()


def _x86_vmlinux(image: bytes) -> bytes:
    """The offsets are those of the x86 boot protocol. The payload ends with its 4-byte size."""
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    return subprocess.check_output(["zstd", "-dq"], input=image[start:start + length - 4])


def _x86_clock() -> list[str]:
    """An emulated guest reads the host's TSC, and on a busy host misjudges it by up to 40 times."""
    bogomips = re.search(r"^bogomips\s*: (\S+)", _cpuinfo(), re.MULTILINE)
    # Linux derives that figure from the TSC: it is twice the rate in MHz.
    return ["tsc=reliable", f"tsc_early_khz={float(bogomips[1]) * 500:.0f}"] if bogomips else []


def _x86_reserve(memory: int, size: int) -> tuple[int, str]:
    """The hole lies above the kernel, and below the initramfs and the firmware's tables."""
    address = min(memory - size // 2, 1024) // size * size
    return address, f"memmap={size}M${address}M"


def _arm64_reserve(memory: int, size: int) -> tuple[int, str]:
    """The machine's memory starts at 1 GiB."""
    return 1024 + memory, f"mem={memory}M"


@dataclass(frozen=True)
class Arch:
    name: str                   # as in "uname -m"
    debian: str
    machine: str
    emulated_cpu: str
    parameters: str             # for the kernel
    console_option: str
    image: str                  # in a built kernel tree
    # From the MiB that the kernel gets and those that it must leave alone, to the address of the
    # latter, in MiB, and the parameter that sets them aside.
    reserve: Callable[[int, int], tuple[int, str]]
    kvm_flag: str = ""          # what /proc/cpuinfo shows where KVM works
    decompress: Callable[[bytes], bytes] = bytes    # a distribution's image, for a faster boot
    emulated_clock: Callable[[], list[str]] = list  # more parameters, on a host of this kind

    @property
    def triplet(self) -> str:
        return f"{self.name}-linux-gnu"

    @property
    def native(self) -> bool:
        return self.name == platform.machine()

    @property
    def has_kvm(self) -> bool:
        return (self.native and os.access("/dev/kvm", os.R_OK | os.W_OK)
                and bool(re.search(self.kvm_flag, _cpuinfo())))


ARCHES = (
    # Emulated "rep movsb" is several times slower than the kernel's copy loop.
    Arch("x86_64", "amd64", "q35,sata=off,smbus=off,i8042=off", "max,-erms,-fsrm,-la57",
         "console=ttyS0 reboot=t no_timer_check", "CONFIG_SERIAL_8250_CONSOLE",
         "arch/x86/boot/bzImage", _x86_reserve, r"\b(vmx|svm)\b", _x86_vmlinux, _x86_clock),
    # This CPU has 16 KiB pages, and no pointer authentication, which is slow to emulate.
    Arch("aarch64", "arm64", "virt,gic-version=max", "neoverse-n1", "console=ttyAMA0",
         "CONFIG_SERIAL_AMBA_PL011_CONSOLE", "arch/arm64/boot/Image", _arm64_reserve),
)


def native() -> Arch:
    for arch in ARCHES:
        if arch.native:
            return arch
    raise Error(f"guests run on {' and '.join(arch.name for arch in ARCHES)}, "
                f"and this machine is {platform.machine()}")
