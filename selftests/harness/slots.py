# SPDX-License-Identifier: GPL-2.0
"""One guest a core, across all checkouts: crowded guests miss their timeouts."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from vm.cache import CACHE
from vm.machine import CORES

POLL_SECONDS = 0.1


def try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def hold(count: int) -> Iterator[None]:
    """Waits for `count` slots, or for all of them on a smaller machine.

    Only the holder of the turnstile collects slots. So two pairs cannot take one each and
    deadlock, and single guests cannot keep overtaking a pair.
    """
    folder = CACHE / "slots"
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        free = [stack.enter_context(open(folder / str(n), "w")) for n in range(CORES)]
        with open(folder / "turnstile", "w") as turnstile:
            fcntl.flock(turnstile, fcntl.LOCK_EX)
            while CORES - len(free) < min(count, CORES):
                slot = next((slot for slot in free if try_lock(slot)), None)
                if slot:
                    free.remove(slot)
                else:
                    time.sleep(POLL_SECONDS)
        yield
