import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands.conftest import edit, oarf, shop  # noqa: F401

ROOT = Path(__file__).parents[2]


@pytest.fixture
def start(tmp_path):
    """Starts a command as a process of its own, after some lines of Python."""
    started = []

    def start(*words, before="", through=(), **variables):
        code = f"{before}\nfrom oarf.__main__ import run\nrun()"
        usual = {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"}
        started.append(
            subprocess.Popen(
                [*through, sys.executable, "-c", code, *map(str, words)],
                cwd=tmp_path,
                env=os.environ | usual | {name: str(value) for name, value in variables.items()},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def finish(start):
    """Runs a command as a process, and returns all that it printed, which is no traceback."""

    def finish(*words, status=0, **options):
        process = start(*words, **options)
        printed = "".join(process.communicate(timeout=300))
        assert process.returncode == status, printed
        assert "Traceback" not in printed, printed
        return printed

    return finish
