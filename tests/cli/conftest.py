import os
import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.fixture
def shop(oarf, edit, tmp_path):
    """The job shop, with short runs."""
    oarf("init", ".", "--example", "job-shop")
    edit(tmp_path / "shop.ttl", "ordersPerRun 2500", "ordersPerRun 300")
    return tmp_path / "shop.ttl"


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
