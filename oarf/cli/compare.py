"""``oarf compare``"""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import oarf
from oarf.cli._output import json_option, print_json, print_table, shop_argument
from oarf.cli._simulating import (
    cluster_option,
    orders_option,
    print_descriptions,
    print_side_effects,
    seed_option,
    sentence,
    with_interval,
)
from oarf.words import counted

if TYPE_CHECKING:
    from oarf.evaluation.comparison import Comparison, RuleResult
    from oarf.evaluation.statistics import Estimate

MOST_DESCRIBED = 8


@click.command("compare")
@shop_argument
@click.option(
    "--rule",
    "rules",
    multiple=True,
    help="A name, a saved network (.npz) or FILE.py:FUNCTION. Repeat for each. [default: all]",
)
@orders_option
@click.option("--runs", type=int, help="[default: up to 100]")
@seed_option
@cluster_option
@json_option
def command(shop: Path, as_json: bool, **options: Any) -> None:
    """Rank rules on the same runs, with confidence intervals."""
    result = oarf.load(shop).compare(**options)
    if as_json:
        print_json(result)
        return
    from oarf.evaluation.advice import comparison_advice

    if advice := comparison_advice(result):
        click.echo(advice)
        print_side_effects(result.side_effects)
        click.echo()
    _print_table(result)
    click.echo()
    named = (result.recommended, *result.undecided[:3], result.current)
    is_short = len(result.rules) <= MOST_DESCRIBED
    print_descriptions({r.rule: r.description for r in result.rules if is_short or r.rule in named})
    has_intervals = any(row.objective.low is not None for row in result.rules)
    click.echo(
        f"{counted(result.runs, 'run')} of {result.run}, seed {result.seed}. A lower objective is "
        f"better{'; brackets hold 95% intervals' * has_intervals}."
    )
    for note in result.notes:
        click.echo(note)


def _print_table(result: Comparison) -> None:
    columns: dict[str, Callable[[RuleResult], str]] = {}
    # A rule that overloads the shop is no yardstick.
    if any(
        row.gain_over_current and math.isfinite(row.gain_over_current.mean) for row in result.rules
    ):
        columns["Gain over current"] = lambda row: _share(row.gain_over_current)
    columns["Gain of the first"] = lambda row: (
        "" if row is result.rules[0] else _share(row.gain_of_first)
    )
    if any(_remark(row, result.runs) for row in result.rules):
        columns["Remarks"] = lambda row: _remark(row, result.runs)
    columns["Objective"] = lambda row: with_interval(row.objective)
    rows = [
        [
            row.rule + " (current)" * (row.rule == result.current),
            *result.display.cells(row.measures),
            *(cell(row) for cell in columns.values()),
        ]
        for row in result.rules
    ]
    print_table(["Rule", *map(sentence, result.display.names), *columns], rows)


def _share(gain: Estimate | None) -> str:
    return with_interval(gain, share=True) if gain else ""


def _remark(row: RuleResult, runs: int) -> str:
    if row.overloads:
        return "overloads this shop"
    if row.stalled_runs:
        return f"stalls in {counted(row.stalled_runs, 'run')}"
    unmet = [f"{check.name} {check.verdict}" for check in row.limits if check.verdict != "holds"]
    limits = unmet or ["limits hold"] * bool(row.limits)
    dropped = [f"dropped after {counted(len(row.values), 'run')}"] * (len(row.values) < runs)
    return ", ".join(limits + dropped)
