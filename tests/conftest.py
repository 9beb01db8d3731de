import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("no shared folder beside the checkout")
    return folder


@pytest.fixture(scope="session")
def need():
    """``need("coqc")`` returns a program's or a file's path. Only outside CI may it be missing."""

    def find(name):
        found = shutil.which(name) or (name if Path(name).exists() else None)
        if not found:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return found

    return find


@pytest.fixture
def short_races(monkeypatch):
    """For tests that learn but do not judge how well: a look is one run, however short."""
    monkeypatch.setattr("oarf.evaluation.race.MOST_RUNS_PER_BATCH", 1)
