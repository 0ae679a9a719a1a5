# SPDX-License-Identifier: GPL-2.0
"""What is downloaded or built once, for all checkouts and installations of one user."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .machine import Error

# For a uid that has neither $HOME nor an account, expanduser() gives "~".
_HOME = Path("/", os.path.expanduser("~").removeprefix("~"))
CACHE = Path(os.environ.get("SOFTIB_CACHE")
             or Path(os.environ.get("XDG_CACHE_HOME") or _HOME / ".cache") / "softib").resolve()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = open(f"{folder}.lock", "w")
    except OSError as error:
        advice = "; set SOFTIB_CACHE to another folder" if folder.is_relative_to(CACHE) else ""
        raise Error(f"cannot write in {folder.parent}: {error.strerror}{advice}") from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def entry(name: str | Path, fill: Callable[[Path], None], recipe: str = "") -> Path:
    """The folder `name`, filled anew if it is incomplete or was made from another recipe."""
    folder = CACHE / name
    stamp = folder / ".recipe"
    with locked(folder):
        if not stamp.exists() or stamp.read_text() != recipe:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            stamp.write_text(recipe)
    return folder
