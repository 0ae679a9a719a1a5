# SPDX-License-Identifier: GPL-2.0
"""A job for a guest, and the QEMU command line that runs it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from . import machine
from .arch import Arch
from .kernel import Kernel
from .machine import Error

OLDEST = 7
CONNECTX_MIB = 64       # for the registers of ConnectX adapters, on top of a job's memory


@dataclass(frozen=True)
class Job:
    command: str
    timeout: int = 120                  # seconds after boot; 0 for none
    guests: int = 1
    cpus: int = 2
    memory: int = 1024                  # MiB
    append: str = ""                    # for the kernel's command line
    poison: bool = True                 # the slabs that a driver uses
    poison_all: bool = False            # and all others, and pages, at a third of the time
    slab_traces: bool = False           # a report names who allocated, at a quarter of the time
    measuring: bool = False             # nothing else in the guest may cost time
    interactive: bool = False
    stdin: bool = False                 # the command gets our standard input
    merge_stderr: bool = False
    keep_logs: bool = False             # the kernel's and OpenSM's, even if the guest crashes
    kvm: bool = True                    # where the machine has it
    module_index: Path | None = None    # with one, the guest is set up as furnish.sh says
    systemd: bool = False               # needs module_index
    root: Path = Path("/")              # the guest's writes to it vanish
    visible: tuple[Path, ...] = ()      # open to all its users, at the same path, whatever the root
    directory: Path = Path("/")
    shares: tuple[Path, ...] = ()       # writable, at the same path in the guest
    env: dict[str, str] = field(default_factory=dict)


def check_version(arch: Arch) -> None:
    program = f"qemu-system-{arch.name}"
    version = re.search(r"version ((\d+)[\d.]*)", machine.output(program, "--version"))
    if version and int(version[2]) < OLDEST:
        raise Error(f"{program} is version {version[1]}, and guests need {OLDEST}.0 or later")


def _accelerator(arch: Arch, job: Job) -> list[str]:
    if job.kvm and arch.has_kvm:
        return ["-accel", "kvm", "-cpu", "host"]
    return ["-accel", "tcg,thread=multi", "-cpu", arch.emulated_cpu]


def _memory(kernel: Kernel, job: Job) -> int:
    return job.memory * 2 if kernel.debug else job.memory


def _kernel_arguments(kernel: Kernel, job: Job, role: str) -> str:
    address, reservation = kernel.arch.reserve(_memory(kernel, job), CONNECTX_MIB)
    words = [kernel.arch.parameters, "loglevel=5", "log_buf_len=4M", "oops=panic", "panic=-1",
             "mitigations=off", "cryptomgr.notests", "nokaslr", f"role={role}",
             reservation, f"softib_connectx.memory={CONNECTX_MIB}M@{address}M"]
    if not (job.kvm and kernel.arch.has_kvm):
        # QEMU translates a library anew for each address at which it is mapped.
        words += ["norandmaps"]
        words += kernel.arch.emulated_clock() if kernel.arch.native else []
    if job.poison and not kernel.debug:
        checks = "slub_debug=FZP" + "U" * job.slab_traces
        # Clearing each allocation would hide the use of what was never set.
        words += ([checks, "page_poison=1"] if job.poison_all
                  else [f"{checks},kmalloc-*,skbuff*,softib*", "init_on_alloc=0"])
    if job.systemd:
        words += ["net.ifnames=0", "selinux=0"]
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
    arguments = [f"qemu-system-{kernel.arch.name}", "-nodefaults", "-display", "none",
                 "-no-reboot", "-machine", kernel.arch.machine, *_accelerator(kernel.arch, job),
                 "-smp", str(job.cpus), "-m", str(_memory(kernel, job) + CONNECTX_MIB),
                 "-kernel", str(kernel.image), "-initrd", str(scratch / "initramfs"),
                 "-append", _kernel_arguments(kernel, job, role),
                 "-serial", f"file:{out / role}.console",
                 *_export("root", Path("/"), ",readonly=on"), *_export("out", out)]
    for n, share in enumerate(job.shares):
        arguments += _export(f"share{n}", share)
    if job.interactive and role == "main":
        arguments += ["-chardev", "stdio,id=terminal,signal=off", "-device", "virtio-serial-pci",
                      "-device", "virtconsole,chardev=terminal"]
    if job.guests == 2:
        arguments += _links(role, scratch)
    return arguments
