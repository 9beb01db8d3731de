import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from oarf import load
from oarf.ontologies import vocabulary
from tests.support import ROOT
from tests.support.beliefs import FLOOR
from tests.support.commands import invoke

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
# A shell ignores Ctrl-C for a job in the background, and its commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data beside the checkout."""
    folder = ROOT.resolve().parent / "shared"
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
    """For tests that learn but do not judge how well: a batch is one run, however short."""
    monkeypatch.setattr("oarf.evaluation.race.MOST_RUNS_PER_BATCH", 1)
    monkeypatch.setattr("oarf.agents.search.sample.MOST_ASKED", 300)


@pytest.fixture
def oarf(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and returns what it printed, as JSON if asked for."""
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        result = invoke(*words)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in words else result.output

    return run


@pytest.fixture
def edit():
    def replace(path, old, new):
        text = path.read_text()
        assert old in text
        path.write_text(text.replace(old, new, 1))

    return replace


@pytest.fixture(scope="session")
def owl_api(need, tmp_path_factory):
    """Runs jobs such as ``("check", file)`` in Protégé's library, and returns its complaints."""
    jars = Path(need("/usr/share/java/owlapi-api.jar")).with_name("*")
    program = ROOT / "tests/support/OwlApi.java"
    terms = tmp_path_factory.mktemp("vocabulary") / "oarf.ttl"
    terms.write_text(vocabulary.turtle(), encoding="utf-8")

    def run(*jobs):
        lines = "".join("\t".join(map(str, job)) + "\n" for job in [("know", terms), *jobs])
        java = [need("java"), "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8"]
        ended = subprocess.run(
            [*java, "-cp", jars, program], input=lines, capture_output=True, encoding="utf-8"
        )
        assert ended.returncode == 0, ended.stderr[-2000:]
        return ended.stdout.splitlines()

    return run


@pytest.fixture
def shop(tmp_path):
    """``shop(statements...)`` saves the hand-worked floor with them, and opens it."""

    def save(*statements):
        (tmp_path / "shop.ttl").write_text(FLOOR + "".join(statements), encoding="utf-8")
        return load(tmp_path / "shop.ttl")

    return save
