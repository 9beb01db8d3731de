import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyoxigraph
import pytest

from oarf import load
from oarf.sim.errors import OarfError
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from tests.support import ROOT
from tests.support.beliefs import LATE, RUSH, belief, limit
from tests.support.reports import EVIDENCE, by_duration

FIXTURES = ROOT / "tests/fixtures/format-1/rewards-and-rules"
NOTE = ':idea rdfs:seeAlso [ rdfs:comment "try ATC" ] .\n'


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def save_again(path):
    """Save a file as RDF/XML, with its triples in another order."""
    triples = [quad.triple for quad in pyoxigraph.parse(path=path)]
    random.Random(0).shuffle(triples)
    pyoxigraph.serialize(triples, path, pyoxigraph.RdfFormat.RDF_XML)


def run(project, name=None):
    simulation = Simulation(draw(project.shop), project.objective, project.policy(name), log=True)
    simulation.run()
    return simulation


@pytest.fixture
def rewards(tmp_path):
    return tmp_path / "shop.rewards.ttl"


@pytest.fixture
def rules(tmp_path):
    return tmp_path / "shop.rules.ttl"


def test_an_edited_weight_changes_the_objective_and_survives_deriving(shop, rewards):
    project = shop(belief("Tardiness", "oarf:costPerUnit 0.25"))
    project.derive()
    before = run(project).cost()
    edit(rewards, "oarf:weight 2.0", "oarf:weight 6")
    assert before > 0
    assert run(project).cost() == pytest.approx(3 * before)
    derived = load(project.path).derive()
    assert (derived.edited, derived.stale, derived.formula) == (True, False, "−6 × mean Tardiness")


def test_an_edited_coefficient_changes_the_schedule_and_survives_learning(shop, rules, caplog):
    project = shop(LATE)
    project.store_rule(by_duration(11.23456789), EVIDENCE)
    assert (run(project, "learned").schedule().step == run(project, "SPT").schedule().step).all()
    edit(rules, "oarf:coefficient 11.23456789", "oarf:coefficient -1")
    assert (run(project, "learned").schedule().step == run(project, "LPT").schedule().step).all()
    assert run(project, "SPT").cost() != run(project, "LPT").cost()
    assert project.evidence().verdict == "untested"
    assert project.query("terms")[0]["coefficient"] == -1
    assert "learned has been edited" in caplog.text
    for coefficient in (2.0, 3.0):
        project.store_rule(by_duration(coefficient))
    assert project.policy("learned") == by_duration(3.0)
    assert project.policy("learned-edited-1") == by_duration(-1.0, "learned-edited-1")
    assert project.rule_names == ["learned", "learned-edited-1", "learned-edited-1-1"]


def test_evidence_and_simpler_versions_are_read_back_and_go_with_their_rule(shop):
    project = shop(LATE)
    assert project.evidence() is None
    project.store_rule(by_duration(2.0), EVIDENCE)
    assert load(project.path).evidence() == EVIDENCE
    assert project.policy("learned-1") == by_duration(1.0, "learned-1")
    project.store_rule(by_duration(3.0))
    assert project.rule_names == ["learned"]
    assert project.policy("learned-v1-1") == by_duration(1.0, "learned-v1-1")


def test_the_same_inputs_give_the_same_bytes_and_no_litter(shop, rewards, rules, tmp_path):
    project = shop(LATE, RUSH, limit("FlowTime", "oarf:atMost 200 ; oarf:appliesTo :Rush"))
    project.store_rule(by_duration(2.0), EVIDENCE)
    first = rewards.read_bytes(), rules.read_bytes()
    rewards.unlink()
    load(project.path).store_rule(by_duration(2.0), EVIDENCE)
    assert (rewards.read_bytes(), rules.read_bytes()) == first
    assert len([*tmp_path.iterdir()]) == 3


def test_saving_again_in_another_syntax_and_order_is_no_change(shop, rewards, rules):
    project = shop(LATE)
    project.store_rule(by_duration(2.0), EVIDENCE)
    for path in (project.path, rewards, rules):
        save_again(path)
    saved, project = rewards.read_bytes(), load(project.path)
    assert not project.derive().edited
    assert rewards.read_bytes() == saved
    assert not project.is_stale()
    assert project.evidence() == EVIDENCE
    project.store_rule(by_duration(3.0))
    assert project.rule_names == ["learned"]


def test_unedited_rewards_follow_the_shop_and_keep_additions(shop, rewards):
    shop(LATE).derive()
    rewards.write_text(
        rewards.read_text("utf-8") + NOTE + 'rewards:objective rdfs:comment "agreed" .', "utf-8"
    )
    for about in ("FlowTime", "WaitingTime"):
        derived = shop(belief(about)).derive()
    assert (derived.edited, derived.objective.costs[0].measure.about) == (False, "WaitingTime")
    text = rewards.read_text("utf-8")
    assert (text.count("try ATC"), text.count("agreed"), text.count("term-late")) == (1, 1, 0)


def test_an_edited_weight_and_a_later_limit_both_hold(shop, rewards):
    costly = belief("Tardiness", "oarf:costPerUnit 0.25")
    shop(costly).derive()
    edit(rewards, "oarf:weight 2.0", "oarf:weight 6")
    project = shop(costly, limit("WaitingTime", "oarf:atMost 200"))
    assert project.objective.costs[0].weight == 6
    assert [one.statement for one in project.simulate(runs=1).limits] == [
        "mean WaitingTime at most 200"
    ]


def test_reading_a_property_writes_no_file(shop, tmp_path):
    project = shop(LATE)
    assert project.objective.costs and project.current.name == "FIFO" and not project.rule_names
    assert [path.name for path in tmp_path.iterdir()] == ["shop.ttl"]


def test_an_edit_that_the_shop_has_outlived_is_named_and_can_be_set_aside(
    shop, rewards, tmp_path, caplog
):
    shop(LATE, limit("WaitingTime", "oarf:atMost 200")).derive()
    edit(rewards, "oarf:atMost 200.0", "oarf:atMost 150")
    edited = rewards.read_bytes()
    kept = shop(belief("FlowTime"), limit("WaitingTime", "oarf:atMost 200")).objective
    assert [str(cost.measure) for cost in kept.costs] == ["mean FlowTime"]
    assert str(kept.constraints[0]) == "mean WaitingTime at most 150"
    project = shop(belief("FlowTime"))
    assert project.objective.constraints == ()
    assert "the edit of rewards:constraint-cap has no effect" in caplog.text
    assert project.derive(fresh=True).objective.constraints == ()
    assert (tmp_path / "shop.rewards.edited-1.ttl").read_bytes() == edited


def test_a_rule_is_stale_when_the_shop_changes_but_not_when_it_is_adopted(shop, caplog):
    shop(LATE).store_rule(by_duration(2.0), EVIDENCE)
    adopted = shop(
        LATE,
        ':shop oarf:currentRule :learned ; rdfs:comment "since May" .',
        ':saw rdfs:label "Band saw" .',
    )
    assert adopted.current == by_duration(2.0)
    assert not adopted.is_stale()
    changed = shop(LATE, ":saw oarf:places 2 .")
    assert changed.is_stale("learned-1")
    assert changed.policy("learned") == by_duration(2.0)
    assert "learned is stale" in caplog.text


def test_whatever_a_user_adds_to_the_rules_file_is_kept(shop, rules):
    project = shop(LATE)
    project.store_rule(by_duration(2.0), EVIDENCE)
    own = "rules:mine a oarf:Rule ; oarf:hasBranch rules:learned-branch1 .\n"
    rules.write_text(rules.read_text("utf-8") + own + NOTE, "utf-8")
    save_again(rules)
    for coefficient in (3.0, 4.0):
        project.store_rule(by_duration(coefficient))
    assert project.policy("mine") == by_duration(2.0, "mine")
    assert rules.read_text("utf-8").count("try ATC") == 1


def test_a_comment_on_a_rule_is_kept_and_leaves_its_evidence_standing(shop, rules):
    project = shop(LATE)
    project.store_rule(by_duration(2.0), EVIDENCE)
    rules.write_text(rules.read_text("utf-8") + 'rules:learned rdfs:comment "in use" .', "utf-8")
    assert project.evidence() == EVIDENCE
    project.store_rule(by_duration(3.0))
    assert project.query('ASK { rules:learned-edited-1 rdfs:comment "in use" }')[0]["answer"]


def test_a_belief_typed_into_a_written_file_is_pointed_out(shop, rewards, caplog):
    project = shop(LATE)
    project.derive()
    rewards.write_text(rewards.read_text("utf-8") + belief("FlowTime", name="astray"), "utf-8")
    assert len(project.objective.costs) == 1
    assert ":astray is kept, but has no effect" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("oarf:weight ", "oarf:wieght ", "Did you mean oarf:weight"),
        ("oarf:weight 2.0", 'oarf:weight "two"', "must be a number"),
        ("oarf:formatVersion 1", "oarf:formatVersion 2", "newer oarf"),
        ("oarf:weight 2.0 ;", "oarf:weight 2.0", ""),
    ],
)
def test_a_mistake_in_the_rewards_file_is_reported_and_not_overwritten(
    shop, rewards, old, new, message
):
    project = shop(belief("Tardiness", "oarf:costPerUnit 0.25"))
    project.derive()
    edit(rewards, old, new)
    with pytest.raises(OarfError, match=f"shop.rewards.ttl.*{message}"):
        project.derive()
    assert new in rewards.read_text("utf-8")


def test_a_folder_that_cannot_be_written_still_gives_an_objective(
    shop, rewards, monkeypatch, caplog
):
    def refuse(path, text):
        raise PermissionError(13, "Permission denied", str(path))

    # File modes do not bind an administrator, as whom tests may run.
    monkeypatch.setattr("oarf.storage.sidecar.write_text", refuse)
    project = shop(LATE)
    assert project.simulate(runs=1).objective > 0
    assert project.objective.costs[0].weight == pytest.approx(8 / 60)
    assert not rewards.exists()
    assert "Permission denied" in caplog.text


def test_runs_that_store_at_once_lose_nothing(shop):
    path, names = shop(LATE).path, [f"rule{n}" for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: load(path).store_rule(by_duration(1.0, name)), names))
    assert load(path).rule_names == names


def test_other_orders_are_judged_by_the_shops_own_scales(shop, tmp_path):
    (tmp_path / "few.csv").write_text("order,release,due,product\nA,0,5,gear\n")
    project = load(shop(LATE).path, orders=tmp_path / "few.csv")
    assert len(project.shop.orders) == 1
    assert project.objective.costs[0].weight == pytest.approx(8 / 60)


def test_a_query_sees_rewards_that_follow_the_shop(shop, rewards):
    shop(LATE).derive()
    os.utime(rewards, (0, 0))
    rows = shop(belief("FlowTime")).query("rewards")
    assert {row["property"] for row in rows} == {"https://w3id.org/oarf#FlowTime"}


def test_the_stored_queries_answer(shop):
    project = shop(LATE, limit("WaitingTime", "oarf:atMost 200"))
    project.store_rule(by_duration(2.0), replace(EVIDENCE, simpler=()))
    expected = {
        "rules": ("branch", "The score is 2 × Duration."),
        "terms": ("coefficient", 2),
        "properties": ("property", "https://w3id.org/oarf#Duration"),
        "beliefs": ("importance", "https://w3id.org/oarf#High"),
        "rewards": ("belief", "https://example.org/shop#late"),
        "priorities": ("priority", 8),
        "constraints": ("atMost", 200),
        "evidence": ("gain", 0.5),
        "limits": ("verdict", "holds"),
    }
    for name, (column, value) in expected.items():
        assert project.query(name)[0][column] == value, name


def test_files_of_format_1_open(tmp_path):
    project = load(shutil.copytree(FIXTURES, tmp_path / "old") / "shop.ttl")
    assert project.derive().edited
    assert project.objective.costs[0].weight == 0.5
    assert project.policy("learned") == by_duration(11.23456789)
    assert project.evidence() == EVIDENCE
