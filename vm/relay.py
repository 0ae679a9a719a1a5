# SPDX-License-Identifier: GPL-2.0
"""Connects a running job to our standard streams, through files that the guest shares."""

import os
import select
import sys
from pathlib import Path

from . import kernel_log

CHUNK_BYTES = 4 << 20
GATHER_SECONDS = 0.01


class Relay:
    def __init__(self, out: Path, stdin: bool) -> None:
        self._out = out
        self._stdin = stdin
        self._offsets: dict[str, int] = {}
        self._console = ""      # the last line, until it is complete
        self._report_lines = 0  # of the kernel's first report, that have been shown

    def _new_bytes(self, name: str) -> bytes:
        with open(self._out / name, "rb") as file:
            file.seek(self._offsets.get(name, 0))
            data = file.read()
            self._offsets[name] = file.tell()
        return data

    def _show_report(self) -> None:
        *lines, self._console = (self._console + self._new_bytes("main.console")
                                 .decode(errors="replace")).split("\n")
        for line in lines:
            if not self._report_lines and kernel_log.SPLAT.search(line):
                print("The guest's kernel has a complaint, so this run will fail:", file=sys.stderr)
            elif not 0 < self._report_lines < kernel_log.CONTEXT_AFTER:
                continue
            print(line, file=sys.stderr, flush=True)
            self._report_lines += 1

    def _feed(self) -> None:
        """The guest removes each chunk once the job has taken it. An empty one is the end."""
        if (self._out / "stdin").exists() or not select.select([0], [], [], 0)[0]:
            return
        chunk = bytearray()
        while len(chunk) < CHUNK_BYTES and select.select([0], [], [], GATHER_SECONDS)[0]:
            if not (data := os.read(0, CHUNK_BYTES)):
                break
            chunk += data
        (self._out / "stdin.new").write_bytes(chunk)
        (self._out / "stdin.new").rename(self._out / "stdin")
        self._stdin = bool(chunk)

    def poll(self) -> None:
        """To be called often, once the guest has booted."""
        for name, sink in (("stdout", sys.stdout), ("stderr", sys.stderr)):
            sink.buffer.write(self._new_bytes(name))
            sink.flush()
        self._show_report()
        if self._stdin:
            self._feed()
