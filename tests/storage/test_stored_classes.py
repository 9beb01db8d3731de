"""Rewards, rules and networks of format 1 that hold classes open whole, and are not stale."""

import hashlib
import shutil

import oarf
from oarf.agents.neural import saving
from oarf.sim.decisions import Decision
from oarf.sim.formulas import parse
from tests.support import ROOT

FIXTURE = ROOT / "tests/fixtures/format-1/classes"
TESTS = [
    "MachinesDown >= 1",
    "0 - hobber.QueueLength < -8 and MachinesDown >= 1",
    "OrderWeight >= 4",
    "OrderWeight >= 4 and product == 'gear'",
]


def test_rules_rewards_and_networks_with_classes(tmp_path):
    shutil.copytree(FIXTURE, tmp_path, dirs_exist_ok=True)
    rewards = tmp_path / "shop.rewards.ttl"
    rewards.write_text(
        rewards.read_text("utf-8").replace("oarf:weight ", "oarf:weight 1", 1), "utf-8"
    )
    project = oarf.load(tmp_path / "shop.ttl")
    assert (project.derive().edited, project.derive().stale) == (True, False)

    project = oarf.load(shutil.copytree(FIXTURE, tmp_path / "unedited") / "shop.ttl")
    policy = project.policy("learned")
    assert not project.is_stale()
    assert [one.test for one in policy.rules[0].classes] == [*map(parse, TESTS)]
    # A sweep knows its rows by a digest of this text. The digest is that of version 0.1.0.
    assert hashlib.sha256(repr(policy).encode()).hexdigest().startswith("d59db4341a2a2eac")

    agent, checkpoints = saving.load(FIXTURE / "shop.network.npz")
    assert agent.policy == policy
    assert agent.scorers[Decision.SEQUENCING].ask.inputs[1].test == parse(TESTS[-1])
    saving.save(tmp_path / "again.npz", agent, checkpoints)
    assert saving.load(tmp_path / "again.npz")[0].policy == policy
