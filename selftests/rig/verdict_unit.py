# SPDX-License-Identifier: GPL-2.0
"""No broken test program, and no kernel report, may count as a pass."""

from harness import ktap
from vm import kernel_log

PROGRAMS = [
    ("all pass", "ok 1 a\nok 2 b\n1..2\n", 0, "", (2, 0, 0)),
    ("a failure", "1..2\nok 1 a\nnot ok 2 b\n", 1, "", (1, 1, 0)),
    ("a failure with status 0", "1..1\nnot ok 1 a\n", 0, "", (0, 1, 0)),
    ("a skip", "1..1\nok 1 a # SKIP no tool\n", 0, "", (0, 0, 1)),
    ("everything skipped", "1..0 # SKIP no tool\n", 4, "", (0, 0, 1)),
    ("a bad status", "1..1\nok 1 a\n", 139, "", (1, 1, 0)),
    ("an early end", "1..3\nok 1 a\n", 0, "", (1, 1, 0)),
    ("no plan", "ok 1 a\n", 0, "", (1, 1, 0)),
    ("no cases", "1..0\n", 0, "", (0, 1, 0)),
    ("quoted results", "# ok 1 a\n1..0\n", 0, "", (0, 1, 0)),
    ("a kernel report", "1..1\nok 1 a\n", 0, "WARNING", (1, 1, 0)),
]
LOGS = [
    ("BUG: KASAN: slab-out-of-bounds", True),
    ("kernel BUG at lib/list_debug.c:29!", True),
    ("WARNING: possible recursive locking detected", True),
    ("INFO: task rmmod:7 blocked for more than 120 seconds.", True),
    ("rcu: INFO: rcu_preempt self-detected stall on CPU", True),
    ("unregister_netdevice: waiting for ib0 to become free. Usage count = 2", True),
    ("DMA-API: softib.0: device driver tries to free DMA memory it has not allocated", True),
    ("opensm invoked oom-killer: gfp_mask=0x140cca, order=0", True),
    ("DMA-API: preallocated 65536 debug entries", False),
    ("DMA-API: debugging disabled on kernel command line", False),
    ("DMA-API: debugging out of memory - disabling", True),
    ("softib: loading out-of-tree module taints kernel.", False),
]

cases = [(name, ktap.judge(output, status, fault)[0] == ktap.Tally(*expected))
         for name, output, status, fault, expected in PROGRAMS]
cases += [(line, bool(kernel_log.first_splat(line)) == bad) for line, bad in LOGS]

print(f"KTAP version 1\n1..{len(cases)}")
for number, (name, passed) in enumerate(cases, 1):
    print(f"{'ok' if passed else 'not ok'} {number} {name}")
