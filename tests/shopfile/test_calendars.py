from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oarf.shopfile.floor import read_shop
from oarf.shopfile.floor.calendars import DAYS
from oarf.sim.calendars import Calendar
from tests.support.shop_files import machine, ontology_of, refusal, shop_of

KEPT = ":shop oarf:timeUnit oarf:Hour ; oarf:hasCalendar :days . :days a oarf:Calendar "


def span(kind, start, end, days=""):
    on_days = f"; oarf:onDay {days}" if days else ""
    return f"; oarf:has{kind} [ a oarf:{kind} ; oarf:from {start} ; oarf:until {end} {on_days} ] "


def calendar(text):
    return machine(shop_of(KEPT + text), "saw").calendar


def test_a_daily_shift_with_a_break():
    found = calendar(span("Shift", '"6:00"', '"14:00"') + span("Break", '"10:00"', '"10:30"') + ".")

    assert found == Calendar("days", 24, ((6, 10), (10.5, 14)))


def test_sunday_night_runs_into_monday():
    # Sunday 22:00 is hour 6 × 24 + 22 = 166 of the week.
    found = calendar(span("Shift", '"22:00:00"^^xsd:time', '"06:00"', "oarf:Sunday") + ".")

    assert found == Calendar("days", 168, ((0, 6), (166, 168)))


def test_shifts_count_from_the_start_and_holidays_last_a_day():
    # Time 0 is Wednesday noon. Thursday 8:00 is 20 hours later, and Friday runs from 36 to 60.
    found = calendar(
        span("Shift", '"08:00"', '"16:00"', "oarf:Wednesday , oarf:Thursday")
        + '; oarf:holiday "2027-01-08"^^xsd:date , "2026-12-25" .'
        + ' :shop oarf:start "2027-01-06 12:00" .'
    )

    assert found == Calendar("days", 168, ((0, 4), (20, 28), (164, 168)), ((36, 60),))


def test_plain_numbers_repeat_with_the_period():
    found = calendar("; oarf:period 10 " + span("Shift", 8, 3) + span("Closure", 50, 70) + ".")

    assert found == Calendar("days", 10, ((0, 3), (8, 10)), ((50, 70),))


def test_breaks_alone_interrupt_a_machine_that_is_always_open():
    assert calendar(span("Break", '"23:00"', '"24:00"') + ".").shifts == ((0, 23),)


def test_a_closure_of_one_machine_includes_its_last_day():
    closure = span("Closure", '"2027-01-05 12:00"', '"2027-01-06"')
    shop = shop_of(
        f'{KEPT}; oarf:holiday "2027-01-04" . :shop oarf:start "2027-01-04" .'
        f" :saw a oarf:Machine {closure}."
    )

    assert machine(shop, "saw").calendar.closed == ((0, 24), (36, 72))
    assert machine(shop, "lathe").calendar.closed == ((0, 24),)


def test_the_nearest_calendar_applies():
    shop = shop_of(f"""{KEPT}. :own a oarf:Calendar . :ours a oarf:Calendar .
        :team a oarf:Group ; oarf:hasCalendar :ours . :mill a oarf:Machine .
        :saw oarf:inGroup :team ; oarf:hasCalendar :own . :lathe oarf:inGroup :team .""")

    kept = {one.name: one.calendar.name for one in shop.machines}
    assert kept == {"saw": "own", "lathe": "ours", "mill": "days"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('; oarf:holiday "2027-05-01"', "give the shop oarf:start"),
        ('; oarf:holiday "1/5/2027"', "'1/5/2027' is not a date"),
        ('; oarf:holiday "2027-02-30"', "'2027-02-30' is not a date"),
        ('; oarf:holiday "2027-05-01 12:00"', "use an oarf:Closure"),
        ("; oarf:period 10", "no effect without a shift"),
        (span("Shift", '"6am"', '"14:00"'), "an oarf:hasShift of :days has a bad oarf:from"),
        (span("Shift", '"06:00"', '"25:00"'), "'25:00' is not a clock time"),
        (span("Shift", 6, 14), "give its calendar an oarf:period"),
        ("; oarf:period 24 " + span("Shift", '"06:00"', 14), "remove the period"),
        (
            "; oarf:period 24 " + span("Shift", 6, 14, "oarf:Monday"),
            "oarf:onDay, which has no effect",
        ),
        (span("Shift", 6, 14, "oarf:Fryday"), "Did you mean oarf:Friday?"),
        (span("Closure", 9, 9), "does not end after it starts"),
        (
            span("Shift", '"06:00"', '"14:00"') + span("Break", '"15:00"', '"16:00"'),
            "falls in no shift",
        ),
        (span("Break", '"00:00"', '"24:00"'), ":days is never open"),
    ],
)
def test_a_bad_calendar_is_refused(text, cause):
    message = refusal(f"{KEPT}{text} .")

    assert message.startswith("shop.ttl:2: ")
    assert cause in message


@given(
    start=st.integers(0, 167),
    shifts=st.lists(
        st.tuples(st.sampled_from(sorted(DAYS)), st.integers(0, 23), st.integers(0, 24)),
        min_size=1,
        max_size=3,
    ),
)
def test_every_hour_of_a_week_agrees_with_the_wall_clock(start, shifts):
    zero = datetime(2027, 1, 4) + timedelta(hours=start)
    spans = "".join(span("Shift", f'"{a}:00"', f'"{b}:00"', f"oarf:{day}") for day, a, b in shifts)
    shop = read_shop(ontology_of(f'{KEPT}{spans}. :shop oarf:start "{zero}" .'))

    def covers(day, a, b, now):
        if now.weekday() in DAYS[day] and a <= now.hour and (now.hour < b or b <= a):
            return True
        return b <= a and (now.weekday() - 1) % 7 in DAYS[day] and now.hour < b

    for hour in range(168):
        is_open = any(covers(*shift, zero + timedelta(hours=hour)) for shift in shifts)
        assert any(a <= hour < b for a, b in shop.machines[0].calendar.shifts) == is_open
