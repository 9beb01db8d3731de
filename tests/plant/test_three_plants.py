"""The example plants, from their spreadsheets to a verified schedule, lists and a plan."""

import pytest

from oarf import import_files, load
from oarf.ontologies.examples import EXAMPLES
from oarf.sim.features import ASSEMBLY, BATCHES, CREWS, RUNNING_ON, features_of
from tests.support.commands import invoke

PLANTS = {
    "welding-shop": [ASSEMBLY],
    "heat-treatment": [BATCHES, RUNNING_ON],
    "moulding-hall": [CREWS],
}


@pytest.mark.parametrize("name", PLANTS)
def test_from_spreadsheets_to_a_plan(name, tmp_path):
    sheets = sorted(EXAMPLES[name].parent.glob("*.csv"))
    shop = import_files(sheets, tmp_path / "plant").shop
    assert features_of(load(shop).shop) == features_of(load(EXAMPLES[name]).shop) == PLANTS[name]
    rows = (EXAMPLES[name].parent / "order-list.csv").read_text("utf-8").splitlines()
    (now := tmp_path / "open.csv").write_text("\n".join(rows[:7]))
    at = ("--now", now, "--at", rows[6].split(",")[3])

    for command in (
        ("simulate", shop, "--schedule", tmp_path / "run.csv"),
        ("verify", shop, tmp_path / "run.csv"),
        ("rank", shop, *at),
        ("plan", shop, *at, "--runs", 20),
    ):
        result = invoke(*command)
        assert result.exit_code == 0, result.stderr
    assert "6 open orders" in result.stdout
    assert PLANTS[name][0] in invoke("export", shop, "--to", "sql", "--rule", "EDD").stderr
