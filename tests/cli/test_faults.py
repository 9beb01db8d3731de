"""Kills, full disks, simultaneous runs, read-only folders and Ctrl-C, with real processes."""

import os
import shutil
import signal
import time
from pathlib import Path

import pytest

import oarf as library

# No file may pass 200 bytes. Python ignores the signal that says so, and gets an error instead.
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))"
KILLED = f"{FULL_DISK}; import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"
SHORT_RACES = "import oarf.evaluation.race as race; race.MOST_RUNS_PER_BATCH = 1"
SHORT_RACES += "; import oarf.agents.search.sample as sample; sample.MOST_ASKED = 200"
QUICK = ("--runs", 20, "--test-runs", 4)

WRITERS = {
    "rewards": ("derive", "shop.ttl"),
    "table": ("simulate", "shop.ttl", "--runs", 1, "--schedule", "plan.csv"),
    "workbook": ("export", "shop.ttl", "--to", "xlsx", "--rule", "SPT", "--rows", 10),
}


def contents(folder, pattern="*"):
    return {path.name: path.read_bytes() for path in folder.glob(pattern) if path.is_file()}


@pytest.fixture
def written(oarf, shop, edit):
    """Lets a command write once, and returns the files that a second run would replace."""

    def write(kind):
        oarf(*WRITERS[kind])
        if kind == "rewards":
            edit(shop, "oarf:Highest", "oarf:Low")
        return contents(shop.parent)

    return write


@pytest.mark.parametrize("kind", WRITERS)
def test_a_full_disk_is_reported_and_leaves_the_old_files(kind, written, finish, tmp_path):
    before = written(kind)
    printed = finish(*WRITERS[kind], before=FULL_DISK, status=1)
    assert "File too large" in printed
    assert any(name in printed for name in before)
    assert contents(tmp_path) == before


def test_a_kill_in_a_write_leaves_the_old_file_and_no_lock(written, finish, oarf, tmp_path):
    before = written("rewards")
    finish(*WRITERS["rewards"], before=KILLED, status=-signal.SIGXFSZ)
    assert [len(draft) for draft in contents(tmp_path, ".*").values()] == [200]
    assert contents(tmp_path, "[!.]*") == before
    oarf("derive", "shop.ttl")
    assert contents(tmp_path)["shop.rewards.ttl"] != before["shop.rewards.ttl"]


def test_two_runs_in_one_folder_leave_what_one_would(oarf, start, tmp_path):
    oarf("init", ".", "--example", "car-shop")
    words = ("learn", "shop.ttl", *QUICK, "--start", "none", "--no-report")
    rivals = [start(*words), start(*words)]
    for rival in rivals:
        printed = rival.communicate(timeout=300)
        assert rival.returncode == 0, printed
    together = contents(tmp_path)
    for path in tmp_path.glob("shop.*.ttl"):
        path.unlink()
    oarf(*words)
    assert contents(tmp_path) == together


def test_two_sweeps_into_one_table_keep_each_others_rows(shop, start, tmp_path):
    words = ("sweep", shop, *QUICK, "--seeds", 1, "--belief")
    rivals = [start(*words, f"lateOrdersCost={one}", before=SHORT_RACES) for one in ("Low", "High")]
    for rival in rivals:
        printed = rival.communicate(timeout=300)
        assert rival.returncode == 0, printed
    assert len((tmp_path / "sweep.csv").read_text().splitlines()) == 3


@pytest.fixture
def read_only(need):
    """Makes a folder read-only, and returns the program through which that binds root too."""
    folders = []

    def protect(folder):
        folders.extend(path for path in (folder, *folder.rglob("*")) if path.is_dir())
        for one in folders:
            one.chmod(0o555)
        return () if os.geteuid() else (need("setpriv"), "--bounding-set", "-dac_override")

    yield protect
    for folder in folders:
        folder.chmod(0o755)


def test_a_read_only_installation_uses_the_cached_kernel(shop, oarf, finish, read_only, tmp_path):
    oarf("simulate", shop, "--runs", 1)
    site = tmp_path / "site"
    shutil.copytree(Path(library.__file__).parent, site / "oarf")
    printed = finish("simulate", shop, "--runs", 1, through=read_only(site), PYTHONPATH=site)
    assert "mean tardiness" in printed
    assert "Compiling" not in printed


def test_a_read_only_shop_is_simulated_and_learning_says_so_at_once(shop, finish, read_only):
    through = read_only(shop.parent)
    assert "mean tardiness" in finish("simulate", shop, "--runs", 1, through=through)
    printed = finish("learn", shop, "--seconds", 600, through=through, status=1)
    assert "shop.rules.ttl: Permission denied" in printed
    assert "Tuning" not in printed


def interrupt(process, stage, after=0.0, sent=signal.SIGINT):
    """Press Ctrl-C once a stage is announced, and return what is printed from then on."""
    assert any(stage in line for line in process.stderr)
    time.sleep(after)
    process.send_signal(sent)
    printed = "".join(process.communicate(timeout=60))
    assert "Traceback" not in printed, printed
    return printed


def test_ctrl_c_does_not_wait_for_the_compiler(shop, start, tmp_path):
    process = start("learn", shop, OARF_CACHE=tmp_path / "empty")
    assert interrupt(process, "Compiling", after=0.2) == ""
    assert process.returncode == -signal.SIGINT


def test_ctrl_c_before_the_search_writes_no_rule(shop, start, edit):
    edit(shop, "ordersPerRun 300", "ordersPerRun 2500")
    process = start("learn", shop)
    assert "Stopped" in interrupt(process, "Tuning")
    assert process.returncode == 130
    assert not shop.with_suffix(".rules.ttl").exists()


def test_ctrl_c_in_training_keeps_a_tree_of_the_network(shop, start):
    pytest.importorskip("torch")
    process = start("learn", shop, "--method", "dqn", "--steps", 10**9, before=SHORT_RACES)
    assert "untested" in interrupt(process, "Training")
    assert process.returncode == 130
    assert len(library.load(shop).policy("learned").rules[0].branches) > 1


def test_ctrl_c_in_the_test_keeps_the_rule_untested(shop, start):
    process = start("learn", shop, "--runs", 20, "--test-runs", 20_000, before=SHORT_RACES)
    assert "untested" in interrupt(process, "Testing", after=0.2)
    assert process.returncode == 130
    assert library.load(shop).evidence().verdict == "untested"


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_second_search_leaves_the_tested_rule(shop, start, sent, short_races):
    first = library.load(shop).learn(runs=20, test_runs=4, report=False)
    process = start("learn", shop, "--seconds", 600, before=SHORT_RACES)
    assert "learned-draft" in interrupt(process, "Searching", sent=sent)
    project = library.load(shop)
    assert project.policy("learned") == first.policy
    assert project.evidence().verdict == first.evidence.verdict
    assert project.evidence("learned-draft").verdict == "untested"


def test_ctrl_c_in_the_report_keeps_the_tested_rule(shop, start):
    process = start("learn", shop, *QUICK, before=SHORT_RACES)
    assert "oarf report writes it" in interrupt(process, "Writing the report")
    assert library.load(shop).evidence().verdict != "untested"
    assert not shop.with_suffix(".report.html").exists()
