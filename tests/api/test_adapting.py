import json

import pytest

from oarf.ontologies.loading import read
from oarf.ontologies.querying import query
from oarf.sim.errors import OarfError
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation
from tests.support.beliefs import DOWN, FLOOR, LATE, RUSH, belief, defined, facet, limit, swrl
from tests.support.commands import derive

STOCK = DOWN + belief("WorkInProgress", "oarf:during :Down", "stock")
JAM = defined("Jam", "oarf:Shop", facet("oarf:workInProgress", ">", 10))


def observed(folder, *rows):
    lines = [line for line in FLOOR.splitlines() if line.startswith("@prefix")]
    for feature, name, value, hour in rows:
        lines.append(
            f"[] a sosa:Observation ; sosa:hasFeatureOfInterest :{feature} ; "
            f"sosa:observedProperty oarf:{name} ; sosa:hasSimpleResult {value} ; "
            f'sosa:resultTime "2027-01-04T{hour}:00:00Z"^^xsd:dateTime .'
        )
    (folder / "seen.ttl").write_text("\n".join(lines))
    return folder / "seen.ttl"


def test_the_latest_observations_say_which_situations_hold(shop, tmp_path):
    project = shop(LATE, STOCK, JAM)
    rows = [("shop", "MachinesDown", 0, 10), ("oven", "IsDown", "true", 11)]
    now = project.observe(observed(tmp_path, *rows))
    assert [(one.name, one.holds, one.missing) for one in now.situations] == [
        ("Down", True, ()),
        ("Jam", None, ("WorkInProgress",)),
    ]
    assert [cost.name for cost in now.rewards[0].costs] == ["late", "stock"]
    later = observed(tmp_path, ("oven", "IsDown", 0, 12), ("shop", "WorkInProgress", 11, 12), *rows)
    assert project.observe(later).holding == ["Jam"]
    assert project.observe(later).rewards[0].formula == "−0.1333 × mean Tardiness"
    assert "Jam holds: WorkInProgress is 11" in derive(project, "--observations", later)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("shop", "MachineDown", 1, 10)], "Did you mean MachinesDown"),
        ([("ovn", "IsDown", 1, 10)], "Did you mean oven"),
        ([("shop", "MachinesDown", '"one"', 10)], "needs a number"),
        ([("shop", "MachinesDown", 1, 99)], "not a date"),
        ([("shop", "MachinesDown", 1, 10), ("shop", "MachinesDown", 0, 10)], "neither is later"),
    ],
)
def test_a_bad_observation_is_refused(shop, tmp_path, rows, message):
    with pytest.raises(OarfError, match=f"seen.ttl.*{message}"):
        shop(LATE, STOCK).observe(observed(tmp_path, *rows))


def test_a_run_is_written_as_observations_that_can_be_read_again(shop, tmp_path):
    (tmp_path / "orders.csv").write_text(
        "order,release,due,product\nWO:1,0,100,gear\nWO:2,5,70,shaft\n"
    )
    project = shop(LATE, STOCK, ':shop oarf:orderFile "orders.csv" .')
    simulation = Simulation(draw(project.shop), project.objective, project.current, log=True)
    simulation.run()
    project.write_observations(tmp_path / "run.ttl", simulation.schedule())
    assert project.observe(tmp_path / "run.ttl").situations[0].holds is False
    rows = query(
        read(tmp_path / "run.ttl"),
        'SELECT ?p ?v { ?o sosa:hasFeatureOfInterest/rdfs:label "WO:2" ; '
        "sosa:observedProperty ?p ; sosa:hasSimpleResult ?v }",
    )
    # The shaft waits from 5 to 10 for the saw, is cut until 30 and baked until 90.
    found = {row["p"].split("#")[1]: row["v"] for row in rows}
    assert (found["WaitingTime"], found["FlowTime"], found["Tardiness"]) == (5, 85, 20)
    with pytest.raises(OarfError, match="own files"):
        project.write_observations(project.path, simulation.schedule())


def test_beliefs_added_in_memory_add_up_and_change_no_file(shop, tmp_path):
    project = shop(LATE, RUSH)
    original = project.copy()
    project.derive()
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    project.believe("WaitingTime", importance="Highest", applies_to="Rush", weighted_by="margin")
    objective = project.state(STOCK)
    assert [cost.weight for cost in objective.costs] == pytest.approx([8 / 60, 16 / 240, 8 / 1.2])
    assert project.objective == project.derive().objective == objective
    assert len(original.objective.costs) == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_a_refused_belief_leaves_the_project_as_it_was(shop):
    project = shop(LATE)
    with pytest.raises(OarfError, match=":late"):
        project.believe("Tardiness", "positive")
    with pytest.raises(OarfError, match="Did you mean FlowTime"):
        project.believe("FlowTim")
    assert len(project.believe("FlowTime").costs) == 2


def test_each_importance_moves_by_one_degree_where_there_is_one(shop):
    project = shop(LATE, belief("FlowTime", name="flow", importance="Highest"))
    found = [
        (one.belief, one.importance, [round(60 * cost.weight) for cost in one.objective.costs])
        for one in project.shifted_objectives()
    ]
    assert found == [
        ("flow", "High", [8, 8]),
        ("late", "Middle", [16, 4]),
        ("late", "Highest", [16, 16]),
    ]


def test_several_importances_change_at_once(shop):
    project = shop(LATE, belief("FlowTime", name="flow"))
    objective = project.with_importances({"late": "Lowest", "flow": "Low"})
    assert [cost.weight for cost in objective.costs] == pytest.approx([2 / 60, 1 / 60])
    with pytest.raises(OarfError, match="Did you mean late"):
        project.with_importances({"lat": "Low"})


def test_explain_traces_a_weight_to_the_rule_and_the_lines_behind_it(shop):
    rule = swrl(":Lathe(?m) -> oarf:importance(:stock, oarf:Highest)")
    project = shop(LATE, STOCK, rule, limit("FlowTime", "oarf:atMost 200"))
    line = project.path.read_text("utf-8").splitlines().index(LATE.strip()) + 1
    text = derive(project, "--explain")
    for part in (
        f":late oarf:about oarf:Tardiness ({project.path}:{line})",
        ":Lathe(?m) -> oarf:importance(:stock, oarf:Highest)",
        "oarf:machinesDown some",
        "The weight is 16 ÷ 1.2 = 13.3333.",
        "mean WaitingTime − 200 ≤ 0",
        "oarf:WaitingTime oarf:neverExceeds oarf:FlowTime",
    ):
        assert part in text


def test_derive_prints_json(shop, tmp_path):
    seen = observed(tmp_path, ("shop", "MachinesDown", 2, 10))
    data = json.loads(derive(shop(LATE, STOCK), "--json", "--explain", "--observations", seen))
    assert data["rewards"][0]["formula"] == "−0.1333 × mean Tardiness"
    assert data["rewards"][1]["situation"] == data["now"]["situations"][0]["name"] == "Down"
    assert data["terms"][0]["weight"] == pytest.approx(8 / 60)
    assert data["statements"]["term-late"]
