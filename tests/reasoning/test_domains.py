"""Rewards for a domain that is no shop."""

import runpy
import shutil

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from oarf import load
from oarf.gym import DerivedReward
from oarf.ontologies.examples import EXAMPLES, ROOM
from oarf.sim.errors import OarfError
from tests.support import ROOT
from tests.support.beliefs import FLOOR, belief, facet, swrl

HEAD = FLOOR.partition(":shop a")[0]


class Replay(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(9)

    def reset(self, **_):
        self.at = -1
        return 0, {}

    def step(self, action):
        self.at += 1
        return self.at, 7.0, False, False, {}


def rewards(path, *readings, **options):
    env = DerivedReward(Replay(), path, lambda at, info: readings[at], **options)
    env.reset()
    steps = [env.step(0) for _ in readings]
    return [step[1] for step in steps], steps[-1][4]


def test_a_file_with_no_shop_derives(oarf, tmp_path):
    path = shutil.copy(ROOT / "tests/fixtures/faults/ontologies/room.ttl", tmp_path)
    assert "no mistakes" in oarf("check", path)
    printed = oarf("derive", path)
    assert "observes\n    room: Discomfort, Power, Temperature\n\n" in printed
    assert "reward = −8 × mean Discomfort − 2 × mean Power" in printed
    priorities = oarf("derive", path, "--json")["objective"]["priorities"]
    assert priorities == [["Discomfort", 8], ["Temperature", 4], ["Power", 2]]
    assert oarf("query", path, "SELECT ?w { ?t oarf:weight ?w }").count("\n") >= 3
    assert "oarf:Shop" in oarf("simulate", path, status=1)
    assert rewards(path, {"Discomfort": 0.5, "Power": 3})[0] == [-10]


def test_situations_limits_and_edits_reach_the_environment(tmp_path, edit):
    path = shutil.copy(ROOM, tmp_path)
    day = [
        {"Temperature": 5, "Power": 2, "People": 0},
        {"Temperature": 16, "Power": 0, "People": 2},
    ]
    found, info = rewards(path, *day)
    assert found == [-2 * 2 / 2, -8 * 5 / 10]
    assert (info["situations"], info["own_reward"]) == (["Occupied"], 7)
    assert info["constraints"] == {"noDamp": 8 - (5 + 16) / 2}
    assert rewards(path, *day, penalty=10)[0] == [-2 - 10 * 3, -4]
    edit(load(path).derive().path, "oarf:weight 0.8", "oarf:weight 3")
    assert rewards(path, *day)[0] == [-2, -15]
    with pytest.raises(OarfError, match="lack 'People'"):
        rewards(path, {"Temperature": 5, "Power": 2})


def test_a_rule_raises_an_importance_and_a_maximum_charges_its_rise(tmp_path):
    path = tmp_path / "tank.ttl"
    path.write_text(
        HEAD
        + ":Level a sosa:ObservableProperty . :Flow a sosa:ObservableProperty . :tank a :Tank ."
        + belief(":Flow", kind="Positive", importance="Low")
        + belief(":Level", "oarf:statistic oarf:Maximum", name="peak", importance="Lowest")
        + swrl(":hasLevel(?t, ?l) ^ swrlb:greaterThan(?l, 4) -> oarf:importance(:it, oarf:High)")
    )
    load(path).derive()
    readings = ({"Level": level, "Flow": 1} for level in (3, 5, 4))
    assert rewards(path, *readings)[0] == [2 - 3, 8 - 2, 2]


def test_a_shop_and_a_misspelt_property_are_refused(tmp_path):
    with pytest.raises(OarfError, match="describes a shop"):
        DerivedReward(Replay(), EXAMPLES["job-shop"], dict)
    (tmp_path / "a.ttl").write_text(HEAD + ":Power a sosa:ObservableProperty ." + belief(":Powr"))
    with pytest.raises(OarfError, match="Did you mean Power"):
        load(tmp_path / "a.ttl").derive()


def test_the_rooms_agent_heats_for_comfort_until_energy_matters_most():
    pytest.importorskip("stable_baselines3")
    as_stated, thrifty = runpy.run_path(str(ROOM.with_suffix(".py")))["main"]()
    assert {*range(8, 18)} <= {*as_stated} <= {*range(6, 19)}
    assert thrifty == []


def test_what_is_forbidden_is_a_ceiling_or_is_refused(tmp_path):
    path = tmp_path / "room.ttl"
    rule = ":temperature(?r, ?t) ^ swrlb:{}(?t, 30) -> oarf:Forbidden(?r)"
    path.write_text(HEAD + ROOM.read_text("utf-8") + swrl(rule.format("greaterThan")), "utf-8")
    assert "maximum Temperature at most 30" in map(str, load(path).objective.constraints)
    path.write_text(HEAD + ROOM.read_text("utf-8") + swrl(rule.format("lessThan")), "utf-8")
    with pytest.raises(OarfError, match="State an oarf:Limit"):
        load(path).derive()


def test_a_restriction_on_a_feature_is_a_ceiling(tmp_path):
    demand = f":Room rdfs:subClassOf {facet(':temperature', '<=', 25, 'allValuesFrom')} ."
    (tmp_path / "room.ttl").write_text(ROOM.read_text("utf-8") + demand, "utf-8")
    constraints = load(tmp_path / "room.ttl").objective.constraints
    assert "maximum Temperature at most 25" in map(str, constraints)


@pytest.mark.filterwarnings("ignore")
def test_the_wrapper_passes_gymnasiums_own_check():
    def observe(seen, info):
        return {"Temperature": seen[0], "Power": seen[1], "People": 1}

    env = DerivedReward(gymnasium.make("CartPole-v1"), ROOM, observe)
    check_env(env, skip_render_check=True)
