# SPDX-License-Identifier: GPL-2.0
"""Only a boot that KVM or QEMU's int3 fault has ended is tried again, and only once."""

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


def run(boots, has_kvm=False):
    kernel = SimpleNamespace(name="9.0", release="9.0", modules="/", headers="/", debug=False,
                             arch=SimpleNamespace(has_kvm=has_kvm))
    with (tempfile.TemporaryDirectory() as out, patch("vm.initramfs.build", return_value=b""),
          patch("vm.qemu.command_line",
                side_effect=[["env", "-C", out, "sh", "-c", boot] for boot in boots]) as qemu):
        outcome = guest.run(kernel, Job("true"), Path(out))
    asked_for_kvm = [call.args[1].kvm for call in qemu.call_args_list]
    return asked_for_kvm if has_kvm else len(asked_for_kvm), outcome.status == 0 and not outcome.fault


cases = {name: run(boots) == tuple(expected) for name, boots, *expected in CASES}
cases["KVM that cannot run a guest"] = run(["false", WORKS], True) == ([True, False], True)
cases["a crash in the job, under KVM"] = run([f"{BOOTS}; {OTHER}", WORKS], True) == ([True], False)

print(f"KTAP version 1\n1..{len(cases)}")
for number, (name, passed) in enumerate(cases.items(), 1):
    print(f"{'ok' if passed else 'not ok'} {number} {name}")
