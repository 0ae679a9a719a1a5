# SPDX-License-Identifier: GPL-2.0
"""Decides which test runs where."""

from dataclasses import dataclass

from vm import kernel, machine

from .catalog import ADAPTERS, Test
from .userspace import KINDS, OWN


@dataclass(frozen=True)
class Run:
    test: Test
    kernel: str = ""        # "" on this machine
    userspace: str = OWN.name
    adapter: str = ADAPTERS[0]

    @property
    def place(self) -> str:
        unusual = [name for name in (self.userspace, self.adapter)
                   if name not in (OWN.name, ADAPTERS[0])]
        return "+".join([self.kernel or "local", *unusual])

    def cpus(self, thorough: bool) -> int:
        """A second CPU shows races, but doubles an emulated guest's time."""
        races = self.test.kind == "stress" or thorough and self.kernel in (kernel.DEFAULT, kernel.DEBUG)
        return int(self.test.job.get("cpus", 2 if races else 1))


def _can_run(test: Test, name: str) -> bool:
    return ("stock" if name == kernel.DEBUG else "debug") not in test.needs


def _kernels_for(test: Test, kernels: list[str], main_only: set[str]) -> list[str]:
    names = [name for name in kernels
             if _can_run(test, name) and (test.main or name not in main_only)]
    if test.once and kernel.DEFAULT in names:
        return [name for name in names if name in (kernel.DEFAULT, kernel.DEBUG)]
    return names


def _userspaces_for(test: Test, name: str, first: bool, every: bool) -> list[str]:
    """Other user spaces than the machine's own are tried on one kernel."""
    return [userspace for kind in test.userspace[:None if every else 1] for userspace in KINDS[kind]
            if kind == "own" or (first and kernel.is_native(name))]


def lacks(test: Test) -> str:
    """Why this machine cannot run the test; "" if it can."""
    return "it needs Debian" if "debian" in test.needs and not machine.DEBIAN else ""


def make(tests: list[Test], kernels: list[str], main_only: set[str],
         every_variant: bool = True) -> list[Run]:
    """One place after another, so that the next is built meanwhile.

    In each, pairs come together and long tests first, so that no core idles.
    """
    in_guests = [Run(test, name, userspace, adapter) for test in tests if not test.host
                 for n, name in enumerate(_kernels_for(test, kernels, main_only))
                 for userspace in _userspaces_for(test, name, n == 0, every_variant)
                 for adapter in test.adapter[:None if every_variant else 1]]
    in_guests.sort(key=lambda run: (run.userspace != OWN.name, kernels.index(run.kernel),
                                    -run.test.job.get("guests", 1),
                                    -run.test.job.get("timeout", 0)))
    return [Run(test) for test in tests if test.host] + in_guests
