# SPDX-License-Identifier: GPL-2.0
"""What in a kernel log fails a test."""

import re

SPLAT = re.compile(r"\bBUG\b|WARNING:|Oops|UBSAN:|memory corruption|suspected memory leaks"
                   r"|non-static key|detected stall|blocked for more than|to become free"
                   r"|DMA-API: (?!preallocated|debugging (enabled by|disabled on)"
                   r"|dma_debug_entry pool grown)"
                   r"|Kernel panic|invoked oom-killer")
CONTEXT_BEFORE = 5
CONTEXT_AFTER = 70


def first_splat(log: str) -> str:
    """The first report with its stack trace, or "" for a clean log."""
    lines = log.splitlines()
    for n, line in enumerate(lines):
        if SPLAT.search(line):
            return "\n".join(lines[max(n - CONTEXT_BEFORE, 0):n + CONTEXT_AFTER])
    return ""
