"""``oarf simulate``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import oarf
from oarf.cli._figures import figure, limit_line, orders_option, schedule_option, seed_option
from oarf.cli._load import print_load
from oarf.cli._output import NEW_FILE, json_option, plain, print_json, print_table, shop_argument
from oarf.words import counted


@click.command("simulate")
@shop_argument
@click.option("--rule", help="A textbook name, learned, or any rule individual. [default: current]")
@orders_option
@click.option("--runs", type=int, help="[default: up to 30, or 1 for a schedule]")
@seed_option
@schedule_option
@click.option("--observations", type=NEW_FILE, help="Write the first run as sosa:Observations.")
@json_option
def command(shop: Path, schedule: Path | None, as_json: bool, **options: Any) -> None:
    """Run one rule, and show its objective and statistics."""
    outcome = oarf.load(shop).simulate(schedule=schedule or False, **options)
    if as_json:
        print_json(plain(outcome) | plain(outcome.statistics))
        return
    interval = ""
    if outcome.interval:
        interval = f" (95% interval {' to '.join(map(figure, outcome.interval))})"
    click.echo(f"{outcome.rule}, {counted(outcome.runs, 'run')}, seed {outcome.seed}")
    click.echo(f"Objective: {figure(outcome.objective)}{interval}; lower is better.")
    for check in outcome.limits:
        click.echo(limit_line(check))
    click.echo()
    rows = [(name.replace("_", " "), figure(value)) for name, value in outcome.statistics.items()]
    narrowed = [row for row in outcome.terms.items() if " of " in row[0] or " during " in row[0]]
    print_table(["Statistic", "Value"], rows + [(name, figure(value)) for name, value in narrowed])
    print_load(outcome.load)
