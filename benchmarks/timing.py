"""What a job costs in time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def python(*arguments: object) -> Usage:
    """Run Python in a fresh process. The figures include the processes that it starts."""
    command, started = [sys.executable, *map(str, arguments)], time.perf_counter()
    with tempfile.TemporaryFile("w+") as notes:
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=notes)
        _, status, used = os.wait4(child.pid, 0)
        if status:
            notes.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{notes.read()}")
    return Usage(
        time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024
    )


def command(*words: object) -> Usage:
    return python("-m", "oarf", *words)
