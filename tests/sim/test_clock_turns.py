"""The time of day, and the times at which tests on it turn."""

from dataclasses import replace
from datetime import datetime

import pytest

from oarf.sim.clock_turns import times_between, turns_of
from oarf.sim.formulas import parse
from tests.support.worked_properties import SCENE, seen


def test_the_time_of_day_follows_the_start_date_and_the_unit():
    # Ten hours after Saturday 20:00 it is Sunday 06:00.
    shop = replace(SCENE, time_unit="hour", start=datetime(2027, 1, 9, 20))
    assert seen(10, shop, ["TimeOfDay", "DayOfWeek"]) == {
        "TimeOfDay": [6] * 3,
        "DayOfWeek": [7] * 3,
    }


@pytest.mark.parametrize(
    ("text", "times", "is_exact"),
    [
        ("TimeOfDay >= 22 or TimeOfDay < 6", [2, 4, 10, 26, 28], True),
        ("OrderWeight * (DayOfWeek == 7)", [4, 28], True),
        ("mod(2 * Clock + 4, 20) / 2 > 7", [5, 8, 15, 18, 25, 28], True),
        ("3 if 5 < Clock else Duration", [5], False),
        ("2 * TimeOfDay", [4, 28], False),
        ("Slack < 0", [], False),
        ("QueueLength", [], True),
    ],
)
def test_when_a_formula_turns(text, times, is_exact):
    shop = replace(SCENE, time_unit="hour", start=datetime(2027, 1, 9, 20))
    turns, exact = turns_of(shop, parse(text))
    assert (times_between(turns, 0, 30), exact) == (times, is_exact)
