# SPDX-License-Identifier: GPL-2.0
"""A job for a guest, and the QEMU command line that runs it."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .layout import TOP, TSC_KHZ, Kernel


@dataclass(frozen=True)
class Job:
    command: str
    timeout: int = 120                  # seconds after boot; 0 for none
    guests: int = 1
    cpus: int = 2
    memory: int = 1024                  # MiB
    append: str = ""                    # for the kernel's command line
    poison: bool = True
    exclusive: bool = False             # no other guest runs meanwhile
    interactive: bool = False
    merge_stderr: bool = False
    directory: Path = TOP
    shares: tuple[Path, ...] = ()       # writable, at the same path in the guest
    env: dict[str, str] = field(default_factory=dict)


def has_kvm() -> bool:
    return (os.access("/dev/kvm", os.R_OK | os.W_OK)
            and bool(re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text())))


def _accelerator() -> list[str]:
    if has_kvm():
        return ["-accel", "kvm", "-cpu", "host"]
    # Emulated "rep movsb" is several times slower than the kernel's copy loop.
    return ["-accel", "tcg,thread=multi", "-cpu", "max,-erms,-fsrm,-la57"]


def _kernel_arguments(kernel: Kernel, job: Job, role: str) -> str:
    words = ["console=ttyS0", "loglevel=5", "log_buf_len=4M", "oops=panic", "panic=-1",
             "reboot=t", "mitigations=off", "cryptomgr.notests", "no_timer_check", "nokaslr",
             f"role={role}"]
    if not has_kvm():
        # QEMU translates a library anew for each address at which it is mapped.
        words += ["norandmaps"]
        # On a busy host, the guest's own calibration can be wrong by a factor of 40.
        khz = int(subprocess.check_output([TSC_KHZ]))
        words += ["tsc=reliable", f"tsc_early_khz={khz}"]
    if job.poison and not kernel.debug:
        words += ["slub_debug=FZPU", "page_poison=1"]
    return " ".join([*words, job.append])


def _quote(path: Path) -> str:
    return str(path).replace(",", ",,")


def _export(tag: str, path: Path, extra: str = "") -> list[str]:
    return ["-virtfs", f"local,path={_quote(path)},mount_tag={tag},security_model=none,"
            f"multidevs=remap{extra}"]


def _links(role: str, sockets: Path) -> list[str]:
    """Two Ethernet links to the other guest, over Unix sockets."""
    host = 1 if role == "main" else 2
    arguments = []
    for link in range(2):
        local, remote = (_quote(sockets / f"{link}.{end}") for end in (host, 3 - host))
        arguments += ["-netdev", f"dgram,id=n{link},local.type=unix,local.path={local},"
                      f"remote.type=unix,remote.path={remote}",
                      "-device",
                      f"virtio-net-pci,netdev=n{link},mac=52:54:00:00:0{link}:0{host},romfile="]
    return arguments


def command_line(kernel: Kernel, job: Job, role: str, out: Path, scratch: Path) -> list[str]:
    memory = job.memory * 2 if kernel.debug else job.memory
    arguments = ["qemu-system-x86_64", "-nodefaults", "-display", "none", "-no-reboot",
                 "-machine", "q35,sata=off,smbus=off,i8042=off", *_accelerator(),
                 "-smp", str(job.cpus), "-m", str(memory),
                 "-kernel", str(kernel.path / "image"), "-initrd", str(scratch / "initramfs"),
                 "-append", _kernel_arguments(kernel, job, role),
                 "-serial", f"file:{out / role}.console",
                 *_export("root", Path("/"), ",readonly=on"), *_export("out", out)]
    for n, share in enumerate(job.shares):
        arguments += _export(f"share{n}", share)
    if job.interactive and role == "main":
        arguments += ["-chardev", "stdio,id=terminal,signal=off", "-serial", "chardev:terminal"]
    if job.guests == 2:
        arguments += _links(role, scratch)
    return arguments
