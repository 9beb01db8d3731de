import csv
import json
import re
import shutil
from datetime import datetime, timedelta

import polars as pl
import pytest

from oarf import load
from oarf.api.importing import import_files
from oarf.api.starting import init
from oarf.plant.made_up import PLACES, write_log
from oarf.sim.errors import OarfError
from oarf.sim.scenario import split_history
from tests.support import ROOT
from tests.support.commands import invoke

FIXTURE = ROOT / "tests/fixtures/format-1/imported"


def imported_log(folder, **settings):
    write_log(folder / "log.csv", **settings)
    return load(import_files(folder / "log.csv", folder / "plant").shop)


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    return imported_log(tmp_path_factory.mktemp("log"), weeks=6, seed=1, idle_hours=12)


def test_the_import_finds_the_made_up_plant(plant):
    machines = plant.shop.machines
    assert {machine.label or machine.name: machine.places for machine in machines} == PLACES
    two_shifts = tuple((day * 1440 + 6 * 60, day * 1440 + 22 * 60) for day in range(5))
    assert {machine.calendar.shifts for machine in machines} == {two_shifts}
    gear = plant.shop.product["Spur_gear"]
    assert [name for step in gear.steps if (name := step.alternatives[0].resource)] == [
        "Saw", "Lathe_2", "Mill", "Furnace", "Grinder", "Inspection",
    ]  # fmt: skip


def test_the_model_holds_on_the_orders_that_learning_tests_on(plant):
    result = plant.replay()
    assert result.later.orders == len(split_history(plant.shop)[1].orders)
    assert result.outcome == "holds"
    assert plant.replay_verdict() == result.verdict
    # An order has 4.5 steps on average, and stands 12 hours after each but the last.
    delay = result.fitted_delay_share * result.later.mean_flow_time.model
    assert delay == pytest.approx(3.5 * 12 * 60, rel=0.25)


def test_a_plant_that_only_queues_needs_no_delay(tmp_path):
    result = imported_log(tmp_path, weeks=6, seed=2, idle_hours=0).replay()
    assert result.fitted_delay_share == 0
    assert abs(result.later.mean_flow_time.error) < 0.03


def steady_log(file, name, later_wait):
    """An order an hour: ten minutes' sawing, a wait, ten of drilling. The last 40 are later."""
    rows = ["order,machine,start,end"]
    for at in range(100):
        drilled = 60 * at + 10 + (20 if at < 60 else later_wait)
        rows += [f"{at},Saw,{60 * at},{60 * at + 10}", f"{at},Drill,{drilled},{drilled + 10}"]
    return file("\n".join(rows), name)


def test_later_orders_are_not_fitted_and_a_change_in_them_fails_the_model(file, tmp_path):
    steady, slower = (
        load(import_files(steady_log(file, f"{wait}.csv", wait), tmp_path / str(wait)).shop)
        for wait in (20, 45)
    )
    assert (
        steady.shop.orders.actual.tolist()
        == slower.shop.orders.actual.tolist()
        == [10, 20, 10] * 100
    )
    result = steady.replay()
    assert (result.outcome, result.fitted_delay_share) == ("holds", 0.5)
    # From the first later release at 3600 to the end at 5980, 40 orders of 40 minutes each.
    assert result.later.work_in_progress.real == pytest.approx(40 * 40 / 2380)
    assert result.later.utilisation.model == pytest.approx(40 * 10 / 2380)
    result = slower.replay()
    flow = result.later.mean_flow_time
    assert (flow.real, flow.model) == pytest.approx((65, 40))
    assert result.outcome == "fails"
    assert "does not match the history" in result.verdict


def test_a_plant_that_takes_the_newest_order_first_is_recognised(file, tmp_path):
    # Three orders come ten minutes apart while a long one runs, and then go in reverse.
    rows = ["order,release,machine,start,end"]
    for at in range(0, 3000, 200):
        for number, (start, end) in enumerate([(0, 40), (90, 100), (70, 90), (40, 70)]):
            rows.append(f"{at}-{number},{at + 10 * number},Saw,{at + start},{at + end}")
    plant = load(import_files(file("\n".join(rows)), tmp_path / "plant").shop)
    assert plant.replay().rule == "LIFO"
    assert plant.replay().later.mean_flow_time.error == 0


def test_an_edit_of_the_shop_shows_in_the_verdict(plant, tmp_path):
    folder = shutil.copytree(plant.path.parent, tmp_path / "plant")
    (folder / "shop.ttl").write_text(plant.path.read_text().replace("places 3", "places 1"))
    assert load(folder / "shop.ttl").replay().outcome == "fails"


def test_delays_are_fitted_again_after_an_edit(file, tmp_path):
    shop = import_files(steady_log(file, "log.csv", 20), tmp_path / "plant").shop
    # Five minutes of travel to the drill explain a quarter of the twenty that orders wait.
    with shop.open("a") as text:
        text.write(":Saw oarf:inArea :yard . :Drill oarf:inArea :hall .\n")
        text.write(":yard a oarf:WorkArea . :hall a oarf:WorkArea .\n")
        text.write(":gate a oarf:Source ; oarf:inArea :yard .\n")
        text.write(
            ":walk a oarf:Travel ; oarf:origin :yard ; oarf:destination :hall ; oarf:takes 5 ."
        )
    assert load(shop).replay().later.mean_flow_time.model == pytest.approx(45)
    refitted = shop.with_name("refitted.csv")
    assert load(shop).replay(refit=refitted).later.mean_flow_time.model == pytest.approx(40)
    assert load(shop, orders=refitted).shop.orders.actual.tolist() == [10, 15, 10] * 100
    with pytest.raises(OarfError, match="never overwritten"):
        load(shop).replay(refit=shop.with_name("orders.csv"))


def test_a_shop_with_no_history_has_no_verdict(tmp_path):
    plain = load(init(tmp_path)[0])
    assert plain.replay_verdict() is None
    with pytest.raises(OarfError, match="no history"):
        plain.replay()


def test_a_folder_of_the_first_format_opens_and_a_short_log_decides_nothing():
    shop = str(FIXTURE / "shop.ttl")
    printed = json.loads(invoke("replay", shop, "--json").stdout)
    # The later order runs from 09:00 to 10:45.
    assert printed["later"]["mean_flow_time_with_cut_off"] == {
        "real": 105,
        "model": 105,
        "error": 0,
    }
    assert "Verdict: The model is untested" in invoke("replay", shop).stdout


def test_the_same_log_gives_the_same_bytes_in_any_row_order(plant, tmp_path):
    log = pl.read_csv(plant.path.parents[1] / "log.csv", infer_schema=False)
    log.sample(fraction=1, shuffle=True, seed=0).write_csv(tmp_path / "log.csv")
    for path in import_files(tmp_path / "log.csv", tmp_path / "plant").files:
        assert path.read_bytes() == plant.path.with_name(path.name).read_bytes()


def test_a_real_log(shared, tmp_path):
    log = shared / "data" / "logs" / "Production_Data.csv"
    project = load(import_files(log, tmp_path / "plant").shop)
    loads, simulated = assert_loads_agree(project)
    assert loads["Machine_4_Turning_Milling"] == pytest.approx(0.77, abs=0.05)
    assert simulated.statistics["makespan"] < 14 * 7 * 1440
    result = project.replay()
    stamps = {}
    with log.open() as rows:
        for row in csv.DictReader(rows):
            for text in row["Start Timestamp"], row["Complete Timestamp"]:
                stamps.setdefault(row["Case ID"], []).append(
                    datetime.fromisoformat(text.replace("/", "-"))
                )
    real = sum((max(times) - min(times)) / timedelta(minutes=1) for times in stamps.values())
    parts = result.earlier, result.later
    assert sum(
        part.orders * part.mean_flow_time_with_cut_off.real for part in parts
    ) == pytest.approx(real)
    assert result.outcome == "holds"


def test_no_output_replaces_the_history(tmp_path):
    history = shutil.copytree(FIXTURE, tmp_path / "plant") / "history.csv"
    before = history.read_bytes()
    with pytest.raises(OarfError, match="would overwrite"):
        load(history.with_name("shop.ttl")).simulate(schedule=history)
    assert history.read_bytes() == before


def assert_loads_agree(project):
    checked, simulated, replayed = project.check(), project.simulate(), project.replay()
    for loads in simulated.load, replayed.load, replayed.real_load:
        assert loads == pytest.approx(checked.load, abs=0.05)
    return checked.load, simulated


def test_the_load_is_over_the_logged_period_in_every_command(file, tmp_path):
    project = load(import_files(steady_log(file, "log.csv", 20), tmp_path / "plant").shop)
    # Each machine works 100 times ten minutes, from time 0 until 99 × 60 + 40.
    assert assert_loads_agree(project)[0] == pytest.approx(
        {"Saw": 1000 / 5980, "Drill": 1000 / 5980}
    )
    for command in ("check", "simulate", "replay"):
        assert re.search(r"Saw +17%", invoke(command, str(project.path)).stdout)


def test_fitted_delays_do_not_carry_orders_past_the_end_of_the_log(tmp_path):
    project = imported_log(tmp_path, weeks=3, seed=1, idle_hours=48)
    # The log ends on its third Friday. A weekend may hold up the last steps.
    assert assert_loads_agree(project)[1].statistics["makespan"] < 22 * 1440
