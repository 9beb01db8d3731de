import random
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oarf.sim.errors import OarfError
from oarf.verify.claim import Claim
from oarf.verify.language.interpreter import StuckError, leak, run
from oarf.verify.language.parsing import parse, read_program
from oarf.verify.language.syntax import node, program_text, walk
from oarf.verify.language.translation import places_of, program_of
from oarf.verify.timeline import Timeline
from tests.support import ROOT
from tests.support.schedules import EVERY_CONSTRUCT, list_schedule, random_shop

FIXTURES = ROOT / "tests/fixtures/format-1"


def spans(text, **places):
    return [(o.task, o.step, o.machine, o.start, o.end) for o in run(parse(text), places).trace]


def test_the_papers_example_runs_without_the_extensions():
    # Section 4.2.3: t0 goes first at the first location, t8 at the later ones.
    state = run(
        parse("""
        c1^0 := plan(2); t0 := asgn(c1^0); 1stexe t0.0; free t0.0;
        c3^8 := plan(2); att(t8, c3^8); 1stexe t8.0; free t8.0;
        c1^8 := plan(3, 4, 5); att(t8, c1^8);
        i := 1; n := #c1^8;
        while i ≤ n do 1stexe t8.0; i := i + 1 end;
        free t8.0; comp t8;
        c3^0 := plan(3); att(t0, c3^0)
        """)
    )
    assert [(o.task, o.end) for o in state.trace] == [
        ("t0", 2), ("t8", 4), ("t8", 7), ("t8", 11), ("t8", 16)
    ]  # fmt: skip
    assert (state.tasks["t8"].cars, state.tasks["t0"].cars) == (None, (4,))
    assert [place.duration for place in state.location_heap.values()] == [3]
    assert leak(state).task == "t0"


def test_operations_of_different_tasks_run_side_by_side():
    text = """
        c1 := plan(3 @ oven); t1 := asgn(c1);
        at 1; c2 := plan(0.5 @ oven); t2 := asgn(c2);
        1stexe t2.0; 1stexe t1.0
    """
    assert spans(text, oven=2) == [("t2", 1, "oven", 1, 1.5), ("t1", 1, "oven", 0, 3)]
    with pytest.raises(StuckError, match=r"oven is taken by task t1 \(line 2\)"):
        spans(text)


def test_every_construct_has_its_meaning():
    program = parse(EVERY_CONSTRUCT)
    state = run(program)
    assert state.variables == {"x": 2, "y": 3, "z": 5, "good": 1}
    assert [(o.task, o.step, o.start, o.end) for o in state.trace] == [
        ("A", 1, 0, 3), ("t_B", 1, 1, 3), ("A", 2, 3, 5), ("t_B", 2, 3, 7)
    ]  # fmt: skip
    assert leak(state) is None
    assert parse(program_text(program)) == program


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x := y", "y has no value"),
        ("at 5; at 4", "already shows 5"),
        ("c := plan(-1)", "cannot take -1"),
        ("c := plan(1); t := asgn(c); free t.0", "still has 1 operation"),
        ("c := plan(); t := asgn(c); 1stexe t.0", "no operation left"),
        ("c := plan(); t := asgn(c); comp t", "still has a car"),
        ("c := plan(); t := asgn(c); t := asgn()", "still has a car"),
        ("c := plan(); t1 := asgn(c); t2 := asgn(c)", "already serves task t1"),
        ("c := plan(); t := asgn(c); free t.0; add(c, 1)", "already freed"),
        ("c1 := plan() with car; c2 := plan() with car", "car is taken"),
        ("comp t; att(t)", "already complete"),
        ("free t.0", "has 0 car"),
        ("while true do end", "have not ended"),
        ("x := 9; while true do x := x * x end", "reaches"),
    ],
)
def test_a_stuck_program_says_why(text, cause):
    with pytest.raises(StuckError, match=cause):
        run(parse(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x := 1;\nc := plan(3 @);", r"plan.mljss:2:14: unexpected '\)'; expected one of: a name"),
        ("while true do", "end of the program"),
        ("c := plan(1 step 0)", "plan.mljss:1: steps count from 1"),
        ("x := " + "(1 + " * 5000 + "1" + ")" * 5000, "nests more than 100"),
        ("// ML_JSS, format 2\n", "too new"),
    ],
    ids=["name", "end", "step", "depth", "format"],
)
def test_a_mistake_is_located(text, message):
    with pytest.raises(OarfError, match=message):
        parse(text, "plan.mljss")


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_any_name_stays_a_name(name):
    operation = node("operation", node("number", Decimal(1)), name, 2, True)
    program = node(
        "block", node("plan", "c", node("operations", operation), name), node("comp", name)
    )
    assert parse(program_text(program)) == program


def test_fuzzed_text_is_refused_or_else_prints_back_and_runs_or_sticks():
    rng, parsed = random.Random(0), 0
    words = EVERY_CONSTRUCT.split(" ")
    for _ in range(1500):
        text = list(words)
        for _ in range(rng.randint(1, 2)):
            junk = rng.choice(['"', "\\", "(", "-", "\0", "9" * 20, '"\\ud800"', ""])
            text[rng.randrange(len(text))] = rng.choice([*words, junk, junk])
        try:
            program = parse(" ".join(text))
        except OarfError:
            continue
        parsed += 1
        assert parse(program_text(program)) == program
        try:
            if all(one.kind != "true" for one, _ in walk(program)) or parsed % 4 == 0:
                run(program)
        except StuckError:
            pass
    assert parsed > 30


@given(st.integers(0, 10**6), st.sampled_from([1, 0.1, 1 / 3]))
def test_a_translated_schedule_runs_back_to_its_rows(seed, unit):
    shop = random_shop(seed, unit=unit)
    schedule = list_schedule(shop, seed)
    program = parse(program_text(program_of(Timeline(shop, Claim(schedule)))))
    state = run(program, places_of(shop))
    done = sorted(state.trace, key=lambda one: (one.task, one.step))
    rows = schedule.step.argsort()
    assert [float(one.start) for one in done] == pytest.approx(schedule.start[rows])
    assert [float(one.end) for one in done] == pytest.approx(schedule.end[rows])
    assert leak(state) is None
    assert all(task.cars is None for task in state.tasks.values())


def test_a_program_of_format_1_still_opens():
    assert run(read_program(FIXTURES / "plan.mljss")).clock == 7
