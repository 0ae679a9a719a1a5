# SPDX-License-Identifier: GPL-2.0
"""Runs one job in a guest, or in a linked pair, and judges how the guests fared."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from . import initramfs, kernel_log, machine, qemu
from .kernel import Kernel
from .qemu import Job

BOOT_SECONDS = 90       # to start the job, and to power off after its timeout
DEBUG_SLOWDOWN = 10
POLL_SECONDS = 0.1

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
    return int(os.environ.get("SOFTIB_SLOWDOWN", "1")) * (DEBUG_SLOWDOWN if kernel.debug else 1)


def _job_script(kernel: Kernel, job: Job) -> str:
    env = {"SOFTIB_KERNEL": kernel.name, "SOFTIB_SLOWDOWN": _slowdown(kernel), **job.env}
    settings = {"job": job.command, "timeout": job.timeout * _slowdown(kernel),
                "guests": job.guests, "directory": job.directory, "release": kernel.release,
                "modules": kernel.modules, "root": job.root,
                "visible": shlex.join(map(str, job.visible)),
                "shares": shlex.join(map(str, job.shares)),
                "interactive": "yes" if job.interactive else "",
                "measuring": "yes" if job.measuring else "",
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
               deadline: float, echo: bool) -> None:
    """Returns once all guests have ended, one is lost, or the time is up."""
    with open(out / "stdout", "rb") as stdout, open(out / "stderr", "rb") as stderr:
        while True:
            ended = [role for role, process in guests.items()
                     if os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)]
            if echo:
                for source, sink in ((stdout, sys.stdout), (stderr, sys.stderr)):
                    sink.buffer.write(source.read())
                    sink.flush()
            booted = all((out / f"{role}.booted").exists() for role in guests)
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
    roles = ("main", "peer")[:job.guests]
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
        _supervise(guests, out, start + boot_limit, start + limit, echo)
        for process in guests.values():
            os.kill(process.pid, signal.SIGTERM)
        cpu_seconds = sum(map(machine.reap, guests.values()))

    status = _read(out / "status").strip()
    fault = "\n".join(filter(None, (_fault(out, role) for role in roles)))
    if not status and not fault:
        fault = f"the job never ended:\n{_tail(_read(out / 'main.console'), 40)}"
    return Outcome(int(status) if status else None, _read(out / "stdout"), fault,
                   time.monotonic() - start, cpu_seconds)


def run(kernel: Kernel, job: Job, out: Path, echo: bool = False) -> Outcome:
    """Leaves the logs in `out`, a new folder, which is $OUT and /run/out in the guests."""
    outcome = _attempt(kernel, job, out, echo)
    # A booting kernel patches much of its code, and QEMU can keep one of the breakpoints.
    if not any(" int3: " in _read(console) and not console.with_suffix(".booted").exists()
               for console in out.glob("*.console")):
        return outcome
    machine.announce("REBOOT", "the kernel died of QEMU's int3 fault as it booted")
    for marker in out.glob("*.booted"):
        marker.unlink()
    return _attempt(kernel, job, out, echo)
