import random

import pytest

from oarf.sim.units import seconds_in


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("2 h", 120),
        ("90min", 90),
        ("1,5 Std.", 90),
        ("0.125 hours", 7.5),
        ("1 h 30 min", 90),
        ("1h30", 90),
        ("1 hour and 30 minutes", 90),
        ("1:30", 90),
        ("0:12:30", 12.5),
        ("1 day, 2:30:00", 24 * 60 + 150),
        ("1 02:30:00", 24 * 60 + 150),
        ("1.02:30:00", 24 * 60 + 150),
        ("0 days 00:45:00", 45),
        ("2 weeks", 14 * 24 * 60),
        ("-2 h", -120),
        ("PT1H30M", 90),
        ("P0Y0M1DT0H0M30.0S", 24 * 60 + 0.5),
        ("-P1W", -7 * 24 * 60),
    ],
)
def test_a_spelt_duration_has_its_length(text, minutes):
    assert seconds_in(text) == 60 * minutes


@pytest.mark.parametrize(
    "text",
    [
        "",
        "90",
        "h",
        "2 kg",
        "2 h 3 h",
        "1 h 5",
        "1,500 h",
        "3 months",
        "P1M",
        "P1Y",
        "P",
        "PT",
        "1:75",
    ],
)
def test_what_is_no_duration_or_has_no_one_length_is_not_read(text):
    assert seconds_in(text) is None


def test_every_spelling_of_one_length_agrees():
    draw = random.Random(0).randrange
    for _ in range(200):
        d, h, m, s = draw(400), draw(24), draw(60), draw(60)
        spellings = (f"P{d}DT{h}H{m}M{s}S", f"{d}d {h}h {m}m {s}s", f"{24 * d + h}:{m:02}:{s:02}")
        assert {*map(seconds_in, spellings)} == {((d * 24 + h) * 60 + m) * 60 + s}
