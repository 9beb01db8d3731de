"""Files of format 1 keep opening, and files from a newer oarf are refused and left alone."""

import re
import shutil
from pathlib import Path

import pytest

from oarf import OarfError
from oarf.agents.neural import saving
from tests.support import FORMAT_1

SWEEP = ("sweep", "shop.ttl", "--runs", 10, "--test-runs", 2, "--seeds", 1)


@pytest.fixture
def stored(tmp_path):
    def copy(*names):
        for path in (FORMAT_1 / name for name in names):
            if path.is_dir():
                shutil.copytree(path, tmp_path, dirs_exist_ok=True)
            else:
                shutil.copy(path, tmp_path)

    return copy


@pytest.mark.parametrize(
    ("fixtures", "name", "words"),
    [
        (["imported"], "shop.ttl", ("check", "shop.ttl")),
        (["rewards-and-rules"], "shop.rewards.ttl", ("derive", "shop.ttl")),
        (["rewards-and-rules"], "shop.rules.ttl", ("simulate", "shop.ttl", "--rule", "learned")),
        (["rewards-and-rules"], "shop.rules.ttl", ("query", "shop.ttl", "rules")),
        (["schedule", "shop.patterns.ttl"], "shop.patterns.ttl", ("derive", "shop.ttl")),
        (["schedule", "plan.mljss"], "plan.mljss", ("verify", "shop.ttl", "plan.mljss")),
        (["schedule", "sweep.csv"], "sweep.csv", SWEEP),
    ],
)
def test_a_newer_format_is_refused(fixtures, name, words, stored, oarf):
    stored(*fixtures)
    version = r"(formatVersion |format |,)1\b" if name != "sweep.csv" else r"(,)1$"
    newer, count = re.subn(version, r"\g<1>2", Path(name).read_text("utf-8"), count=1, flags=re.M)
    assert count == 1
    Path(name).write_text(newer, "utf-8")

    assert re.search(rf"{name}.*format 2.*[Uu]pgrade oarf", oarf(*words, status=1))
    assert Path(name).read_text("utf-8") == newer


def test_a_newer_network_is_refused(monkeypatch):
    monkeypatch.setattr(saving, "FORMAT_VERSION", 0)
    with pytest.raises(OarfError, match=r"format version 1.*upgrade oarf"):
        saving.load(FORMAT_1 / "shop.network.npz")


def test_a_schedule_of_format_1_is_verified_with_what_its_run_drew(stored, oarf):
    stored("schedule")
    printed = oarf("verify", "shop.ttl", "plan.csv")
    assert "feasible" in printed
    assert all(f"plan.{kind}.csv" in printed for kind in ("outcomes", "setups", "downtime"))


def test_a_sweep_of_format_1_keeps_its_rows(stored, oarf, short_races):
    stored("schedule", "sweep.csv")
    before = Path("sweep.csv").read_text("utf-8")
    oarf(*SWEEP[:-1], 2)
    after = Path("sweep.csv").read_text("utf-8-sig")
    assert all(
        new.startswith(old) for old, new in zip(before.split("\n"), after.split("\n"), strict=False)
    )
    assert after.count("\n") == 3  # the header, the old row, and only the new seed's
