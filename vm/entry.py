# SPDX-License-Identifier: GPL-2.0
"""Turns a program's exceptions into messages and exit statuses."""

import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from .machine import Error, UsageError

USAGE = 2
GUEST_FAILED = 125


def run(name: str, main: Callable[[], int]) -> NoReturn:
    # An exception ends the guest and removes temporary files on its way out.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, lambda number, frame: sys.exit(128 + number))
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
    except subprocess.CalledProcessError as error:
        print(f"{name}: {error.cmd[0]} failed", file=sys.stderr)
    except (Error, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        if isinstance(error, UsageError):
            sys.exit(USAGE)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        print(f"{name}: unexpected {error!r} at {place.filename}:{place.lineno}", file=sys.stderr)
    sys.exit(GUEST_FAILED)
