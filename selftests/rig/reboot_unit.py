# SPDX-License-Identifier: GPL-2.0
"""Only a boot that QEMU's int3 fault has ended is tried again, and only once."""

import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from vm import guest
from vm.qemu import Job

INT3 = "echo '[4.08] Oops: int3: 0000 [#1] SMP' >main.console"
OTHER = "echo '[4.08] Oops: 0002 [#1] SMP' >main.console"
BOOTS = "touch main.booted"
WORKS = f"{BOOTS} main.finished; : >main.console; echo 0 >status"
# What each boot would do, how many are used, and whether the job passes
CASES = [
    ("a good boot", [WORKS, WORKS], 1, True),
    ("int3 in the boot", [INT3, WORKS], 2, True),
    ("int3 in each boot", [INT3, INT3, WORKS], 2, False),
    ("int3 in the job", [f"{BOOTS}; {INT3}", WORKS], 1, False),
    ("another fault in the boot", [OTHER, WORKS], 1, False),
]


def run(boots):
    kernel = SimpleNamespace(name="9.0", release="9.0", modules="/", debug=False)
    with (tempfile.TemporaryDirectory() as out, patch("vm.initramfs.build", return_value=b""),
          patch("vm.qemu.command_line",
                side_effect=[["env", "-C", out, "sh", "-c", boot] for boot in boots]) as qemu):
        outcome = guest.run(kernel, Job("true"), Path(out))
    return qemu.call_count, outcome.status == 0 and not outcome.fault


print(f"KTAP version 1\n1..{len(CASES)}")
for number, (name, boots, *expected) in enumerate(CASES, 1):
    print(f"{'ok' if run(boots) == tuple(expected) else 'not ok'} {number} {name}")
