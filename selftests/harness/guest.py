# SPDX-License-Identifier: GPL-2.0
"""Runs one job in a guest, or in a linked pair, and judges how the guests fared."""

import itertools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from . import initramfs, kernel_log, qemu, slots
from .layout import BUSYBOX, CORES, PROGRAMS, TOP, Kernel
from .qemu import Job

BOOT_SECONDS = 90       # allowed on top of the job's timeout, before QEMU is killed
DEBUG_SLOWDOWN = 10
POLL_SECONDS = 0.1

cancelled = threading.Event()


@dataclass(frozen=True)
class Outcome:
    status: int | None      # the job's, if it ended
    output: str
    fault: str              # a kernel report, a hang or a lost guest; "" for none
    seconds: float


def _read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def _tail(text: str, lines: int) -> str:
    return "\n".join(text.splitlines()[-lines:])


def _slowdown(kernel: Kernel) -> int:
    return int(os.environ.get("SOFTIB_SLOWDOWN", "1")) * (DEBUG_SLOWDOWN if kernel.debug else 1)


def _job_script(kernel: Kernel, job: Job) -> str:
    env = {"PATH": f"{TOP}/tools:{PROGRAMS}/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin:"
                   f"{BUSYBOX.parent}",
           "TERM": os.environ.get("TERM", "dumb") if job.interactive else "dumb",
           "SOFTIB_TOP": TOP, "SOFTIB_MODULE_DIR": kernel.our_modules,
           "SOFTIB_KERNEL": kernel.name, "SOFTIB_KERNEL_DIR": kernel.path,
           "SOFTIB_SLOWDOWN": _slowdown(kernel), **job.env}
    settings = {"job": job.command, "timeout": job.timeout * _slowdown(kernel),
                "guests": job.guests, "directory": job.directory, "release": kernel.release,
                "interactive": "yes" if job.interactive else "",
                "measuring": "yes" if job.exclusive else "",
                "stderr": "stdout" if job.merge_stderr else "stderr"}
    lines = [f"export {name}={shlex.quote(str(value))}" for name, value in env.items()]
    lines += [f"{name}={shlex.quote(str(value))}" for name, value in settings.items()]
    lines.append(f"set -- {shlex.join(map(str, job.shares))}")
    return "\n".join(lines) + "\n"


def _fault(out: Path, role: str) -> str:
    console = _read(out / f"{role}.console")
    splat = kernel_log.first_splat(console) or kernel_log.first_splat(_read(out / f"{role}.dmesg"))
    if splat:
        return f"the {role} guest's kernel reported:\n{splat}"
    if (out / f"{role}.timeout").exists():
        return f"the {role} guest timed out:\n{_read(out / f'{role}.timeout')}{_tail(console, 90)}"
    if not (out / f"{role}.finished").exists():
        return (f"the {role} guest never finished:\n"
                f"{_read(out / f'{role}.qemu')}{_tail(console, 40)}")
    return ""


def _supervise(guests: dict[str, subprocess.Popen[bytes]], out: Path, deadline: float,
               echo: bool) -> None:
    """Returns once all guests have ended, one is lost, or the time is up."""
    with open(out / "stdout", "rb") as stdout, open(out / "stderr", "rb") as stderr:
        while True:
            ended = [role for role, process in guests.items() if process.poll() is not None]
            if echo:
                for source, sink in ((stdout, sys.stdout), (stderr, sys.stderr)):
                    sink.buffer.write(source.read())
                    sink.flush()
            if (len(ended) == len(guests) or time.monotonic() > deadline or cancelled.is_set()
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


def run(kernel: Kernel, job: Job, out: Path, echo: bool = False) -> Outcome:
    """Leaves the logs in `out`, which is emptied first and is $OUT in the guests."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    (out / "job").write_text(_job_script(kernel, job))
    (out / "stdout").touch()
    (out / "stderr").touch()
    roles = ("main", "peer")[:job.guests]
    limit = (job.timeout + BOOT_SECONDS) * _slowdown(kernel) if job.timeout else float("inf")

    with slots.hold(CORES if job.exclusive else job.guests), ExitStack() as stack:
        if cancelled.is_set():
            return Outcome(None, "", "cancelled", 0)
        start = time.monotonic()
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="softib.")))
        (scratch / "initramfs").write_bytes(initramfs.build(kernel))
        guests = {role: _start(stack, qemu.command_line(kernel, job, role, out, scratch),
                               out / f"{role}.qemu", job.interactive and role == "main")
                  for role in roles}
        _supervise(guests, out, start + limit, echo)

    status = _read(out / "status").strip()
    fault = "\n".join(filter(None, (_fault(out, role) for role in roles)))
    if not status and not fault:
        fault = f"the job never ended:\n{_tail(_read(out / 'main.console'), 40)}"
    return Outcome(int(status) if status else None, _read(out / "stdout"), fault,
                   time.monotonic() - start)
