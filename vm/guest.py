# SPDX-License-Identifier: GPL-2.0
"""Runs one job in a guest, or in a linked pair, and judges how the guests fared."""

import errno
import os
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from . import initramfs, kernel_log, machine, qemu
from .kernel import Kernel
from .machine import Error
from .qemu import Job
from .relay import Relay

ROLES = ("main", "peer")
BOOT_SECONDS = 90       # to start the job, and to power off after its timeout
DEBUG_SLOWDOWN = 10
POLL_SECONDS = 0.1
PROBE_BYTES = 1 << 16

cancelled = threading.Event()


@dataclass(frozen=True)
class Outcome:
    status: int | None      # the job's, if it ended
    output: str
    fault: str              # a kernel report, a hang or a lost guest; "" for none
    seconds: float
    cpu_seconds: float


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def _tail(text: str, lines: int) -> str:
    return "\n".join(text.splitlines()[-lines:])


def _slowdown(kernel: Kernel) -> int:
    return machine.slowdown() * (DEBUG_SLOWDOWN if kernel.debug else 1)


def _job_script(kernel: Kernel, job: Job) -> str:
    env = {"SOFTIB_KERNEL": kernel.name, "SOFTIB_SLOWDOWN": _slowdown(kernel), **job.env}
    settings = {"job": job.command, "timeout": job.timeout * _slowdown(kernel),
                "guests": job.guests, "directory": job.directory, "release": kernel.release,
                "modules": kernel.modules, "headers": kernel.headers, "root": job.root,
                "module_index": job.module_index or "",
                "visible": shlex.join(map(str, job.visible)),
                "shares": shlex.join(map(str, job.shares)),
                **{flag: "yes" if getattr(job, flag) else ""
                   for flag in ("interactive", "measuring", "stdin", "keep_logs", "systemd")},
                "stderr": "stdout" if job.merge_stderr else "stderr"}
    lines = [f"export {name}={shlex.quote(str(value))}" for name, value in env.items()]
    lines += [f"{name}={shlex.quote(str(value))}" for name, value in settings.items()]
    return "\n".join(lines) + "\n"


def _fault(out: Path, role: str) -> str:
    console = _read(out / f"{role}.console")
    splat = kernel_log.first_splat(console) or kernel_log.first_splat(_read(out / f"{role}.dmesg"))
    if not (out / f"{role}.booted").exists():
        return (f"the {role} guest did not boot. The last that QEMU and the console said:\n"
                f"{_read(out / f'{role}.qemu')}{splat or _tail(console, 40)}")
    if splat:
        return f"the {role} guest's kernel reported:\n{splat}"
    if (out / f"{role}.timeout").exists():
        return f"the {role} guest timed out:\n{_read(out / f'{role}.timeout')}{_tail(console, 90)}"
    if not (out / f"{role}.finished").exists():
        return (f"the {role} guest never finished:\n"
                f"{_read(out / f'{role}.qemu')}{_tail(console, 40)}")
    return ""


def _supervise(guests: dict[str, subprocess.Popen[bytes]], out: Path, boot_deadline: float,
               deadline: float, relay: Relay | None) -> None:
    """Returns once all guests have ended, one is lost, or the time is up."""
    while True:
        ended = [role for role, process in guests.items()
                 if os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)]
        booted = all((out / f"{role}.booted").exists() for role in guests)
        if relay and booted:
            relay.poll()
        if (len(ended) == len(guests) or cancelled.is_set()
                or time.monotonic() > (deadline if booted else boot_deadline)
                or any(not (out / f"{role}.finished").exists() for role in ended)):
            return
        time.sleep(POLL_SECONDS)


def _start(stack: ExitStack, arguments: list[str], log: Path,
           terminal: bool) -> subprocess.Popen[bytes]:
    # The guest must not outlive a runner that is killed.
    process = stack.enter_context(subprocess.Popen(
        ["setpriv", "--pdeathsig", "KILL", *arguments],
        stdin=None if terminal else subprocess.DEVNULL,
        stderr=stack.enter_context(open(log, "wb"))))
    stack.callback(process.terminate)
    return process


def _attempt(kernel: Kernel, job: Job, out: Path, echo: bool) -> Outcome:
    (out / "job").write_bytes(os.fsencode(_job_script(kernel, job)))
    (out / "stdout").write_bytes(b"")
    (out / "stderr").write_bytes(b"")
    roles = ROLES[:job.guests]
    boot_limit = BOOT_SECONDS * _slowdown(kernel)
    limit = job.timeout * _slowdown(kernel) + 2 * boot_limit if job.timeout else float("inf")

    with ExitStack() as stack:
        if cancelled.is_set():
            return Outcome(None, "", "cancelled", 0, 0)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="softib.")))
        (scratch / "initramfs").write_bytes(initramfs.build(kernel))
        start = time.monotonic()
        guests = {role: _start(stack, qemu.command_line(kernel, job, role, out, scratch),
                               out / f"{role}.qemu", job.interactive and role == "main")
                  for role in roles}
        _supervise(guests, out, start + boot_limit, start + limit,
                   Relay(out, job.stdin) if echo else None)
        for process in guests.values():
            os.kill(process.pid, signal.SIGTERM)
        cpu_seconds = sum(map(machine.reap, guests.values()))
        # A guest that found the disk full had no way to say so.
        with tempfile.TemporaryFile(dir=out) as probe:
            probe.write(bytes(PROBE_BYTES))

    status = _read(out / "status").strip()
    fault = "\n".join(filter(None, (_fault(out, role) for role in roles)))
    if not status and not fault:
        fault = f"the job never ended:\n{_tail(_read(out / 'main.console'), 40)}"
    return Outcome(int(status) if status else None, _read(out / "stdout"), fault,
                   time.monotonic() - start, cpu_seconds)


def _boot_again(kernel: Kernel, job: Job, out: Path) -> Job | None:
    """The job to try next, if a boot failed through no fault of the kernel's."""
    lost = [role for role in ROLES[:job.guests] if not (out / f"{role}.booted").exists()]
    if not lost or cancelled.is_set():
        return None
    if job.kvm and kernel.arch.has_kvm:
        machine.announce("REBOOT", "the guest did not boot under KVM; trying software emulation")
        return replace(job, kvm=False)
    # A booting kernel patches much of its code, and QEMU can keep one of the breakpoints.
    if any(" int3: " in _read(out / f"{role}.console") for role in lost):
        machine.announce("REBOOT", "the kernel died of QEMU's int3 fault as it booted")
        return job
    return None


def run(kernel: Kernel, job: Job, out: Path, echo: bool = False) -> Outcome:
    """Leaves the logs in `out`, a new folder, which is $OUT and /run/out in the guests."""
    try:
        outcome = _attempt(kernel, job, out, echo)
        if again := _boot_again(kernel, job, out):
            for marker in out.glob("*.booted"):
                marker.unlink()
            outcome = _attempt(kernel, again, out, echo)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise Error(f"{error.strerror}. The guest's files and output are kept in {out} and "
                    "$TMPDIR; make room there, or set TMPDIR") from error
    return outcome
