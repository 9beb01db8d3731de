"""The tables that hold a shop's hard rules."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oarf.sim.clock_turns import on_the_clock, turns_of
from oarf.sim.decisions import Decision
from oarf.sim.drift import turning_tests
from oarf.sim.formulas import Formula
from oarf.sim.hard_rule_scope import decisions_of, is_lasting, reads_the_floor
from oarf.sim.hard_rules import SECOND, HardRule
from oarf.sim.kernel import codes as k
from oarf.sim.kernel import state
from oarf.sim.kernel.tables import of_rows
from oarf.sim.shop import Shop, once_a_shop


def pack_hard_rules(
    shop: Shop, add_formula: Callable[[Formula, str], int]
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The tables, and the fields of ``state.Program``. ``add_formula`` says where code starts."""
    rows: list[dict[str, Any]] = []
    turns: list[dict[str, Any]] = []
    tests: list[int] = []
    puts_first = 0
    for rule, row, own_turns, own_tests in _analysed(shop):
        spans = {"first_turn": len(turns), "first_test": len(tests)}
        turns += own_turns
        tests += [add_formula(test, rule.name) for test in own_tests]
        spans |= {"end_turn": len(turns), "end_test": len(tests)}
        rows.append(row | spans | {"code": add_formula(rule.test, rule.name)})
        puts_first |= row["decisions"] * rule.goes_first
    tables = {
        "hard_rules": of_rows(state.HardRule, rows),
        "ban_turns": of_rows(state.BanTurn, turns),
        "ban_tests": np.array(tests, np.int32),
    }
    return tables, {
        "hard_rules": len(rows),
        "bans_starts": any(row["bans_starts"] for row in rows),
        "bans_seconds": any(row["bans_starts"] and row["of_second"] for row in rows),
        "puts_first": puts_first,
    }


@once_a_shop
def _analysed(shop: Shop) -> list[tuple[HardRule, dict[str, Any], list[Any], list[Formula]]]:
    """Each rule with its row, its turns of the clock, and the other tests that turn with time."""
    found = []
    for rule in shop.hard_rules:
        kinds, lasts = decisions_of(shop, rule), is_lasting(rule.test)
        row = {
            "decisions": sum(1 << kind for kind in kinds),
            "goes_first": rule.goes_first,
            "bans_starts": not rule.goes_first and Decision.SEQUENCING in kinds,
            "ban": k.FOR_GOOD if lasts else k.FOR_NOW,
            "of_second": rule.asks(SECOND),
            "reads_floor": reads_the_floor(rule.test),
        }
        turns, is_exact = turns_of(shop, rule.test)
        drifting = [] if is_exact or lasts else turning_tests(on_the_clock(shop, rule.test))
        tests = [test for test in drifting if not turns_of(shop, test)[1]]
        found.append((rule, row, [turn._asdict() for turn in turns], tests))
    return found
