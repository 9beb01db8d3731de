"""What a job costs in time and memory."""

import json
import subprocess
import sys
from typing import NamedTuple

# Linux counts a parent's memory in the peak of its child, so a small process starts the job.
LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024])
sys.exit(status)
"""


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def python(*arguments: object) -> Usage:
    """Run Python in a fresh process. The figures include the processes that it starts."""
    job = [sys.executable, *map(str, arguments)]
    done = subprocess.run([sys.executable, "-c", LAUNCHER, *job], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(job)} failed:\n{done.stderr}")
    return Usage(*json.loads(done.stdout))


def command(*words: object) -> Usage:
    return python("-m", "oarf", *words)
