# SPDX-License-Identifier: GPL-2.0
"""A kernel comes from the newest build of which Debian has published an image and its modules."""

import re
from types import SimpleNamespace
from unittest.mock import patch

from vm import arch, fetch
from vm.archive import Unavailable
from vm.kernel import Series

OLD, NEW = "9.1.2+deb13-amd64", "9.1.10+deb13-amd64"


def split(release, *kinds):
    return [f"linux-{kind}-{release}" for kind in kinds]


COMPLETE = split(OLD, "headers", "base", "binary", "binary-unsigned", "modules", "image")
# What the archive has besides COMPLETE, and the packages to take
CASES = [
    ("a signed image", [], split(OLD, "base", "binary", "modules")),
    ("only headers", split(NEW, "headers", "base"), split(OLD, "base", "binary", "modules")),
    ("an image without modules", split(NEW, "headers", "base", "binary", "image"),
     split(OLD, "base", "binary", "modules")),
    ("an unsigned image", split(NEW, "headers", "base", "binary-unsigned", "modules"),
     split(NEW, "base", "binary-unsigned", "modules")),
    ("one package", [*split(NEW, "headers", "image"), f"linux-image-{NEW}-unsigned"],
     split(NEW, "image")),
    ("one unsigned package", [*split(NEW, "headers"), f"linux-image-{NEW}-unsigned"],
     [f"linux-image-{NEW}-unsigned"]),
]


def choose(packages):
    source = SimpleNamespace(names=lambda pattern: [name for name in packages
                                                    if re.fullmatch(pattern, name)])
    with patch("vm.archive.of", return_value=source):
        try:
            return fetch._newest_build(Series("9.1", "", ("trixie",)), "amd64", arch.native())[2]
        except Unavailable:
            return None


RESULTS = [(name, choose(COMPLETE + more) == expected) for name, more, expected in CASES]
RESULTS.append(("no complete build", choose(split(NEW, "headers")) is None))
print(f"KTAP version 1\n1..{len(RESULTS)}")
for number, (name, passed) in enumerate(RESULTS, 1):
    print(f"{'ok' if passed else 'not ok'} {number} {name}")
