# SPDX-License-Identifier: GPL-2.0
"""Where things are."""

from vm.build import BUILD
from vm.machine import TOP

SELFTESTS = TOP / "selftests"
HARNESS = SELFTESTS / "harness"
PROGRAMS = BUILD / "selftests"
LOGS = BUILD / "logs"
