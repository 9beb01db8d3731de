"""``oarf compare``"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import oarf
from oarf.cli._figures import cluster_option, orders_option, seed_option, with_interval
from oarf.cli._output import json_option, print_json, print_table, shop_argument
from oarf.words import counted

if TYPE_CHECKING:
    from oarf.evaluation.outcomes import Standing


@click.command("compare")
@shop_argument
@click.option("--rule", "rules", multiple=True, help="Repeat for each rule. [default: all]")
@orders_option
@click.option("--runs", type=int, help="[default: up to 100]")
@seed_option
@cluster_option
@json_option
def command(shop: Path, as_json: bool, **options: Any) -> None:
    """Rank rules on the same runs, with confidence intervals."""
    ranking = oarf.load(shop).compare(**options)
    if as_json:
        print_json(ranking)
        return
    columns = {
        "Rule": lambda row: row.rule + " (current)" * (row.rule == ranking.current),
        "Objective": lambda row: with_interval(row.objective),
        "Behind the first": lambda row: (
            "" if row is ranking.rules[0] else with_interval(row.behind)
        ),
    }
    if ranking.rules[0].gain_over_current:
        columns["Gain over current"] = lambda row: with_interval(row.gain_over_current, share=True)
    if any(map(_remark, ranking.rules)):
        columns["Limits"] = _remark
    print_table([*columns], ([cell(row) for cell in columns.values()] for row in ranking.rules))
    intervals = (
        "; brackets hold 95% intervals" if ranking.rules[0].objective.low is not None else ""
    )
    runs = counted(ranking.runs, "run")
    click.echo(f"\n{runs}, seed {ranking.seed}. A lower objective is better{intervals}.")


def _remark(row: Standing) -> str:
    if row.stalled_runs:
        return f"stalls in {row.stalled_runs} runs"
    unmet = [f"{check.name} {check.verdict}" for check in row.limits if check.verdict != "holds"]
    return ", ".join(unmet) or "hold" * bool(row.limits)
