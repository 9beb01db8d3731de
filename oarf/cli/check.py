"""``oarf check``"""

from __future__ import annotations

from pathlib import Path

import click

import oarf
from oarf.cli._output import json_option, print_json, print_table, shop_argument
from oarf.words import counted

MOST_ROWS = 30


@click.command("check")
@shop_argument
@click.option("--dl", is_flag=True, help="Also check consistency with HermiT, which needs Java.")
@json_option
def command(shop: Path, dl: bool, as_json: bool) -> None:
    """Find mistakes in the model, and show each machine's load. Nothing is written."""
    summary = oarf.load(shop).check(dl=dl)
    if as_json:
        print_json(summary)
        return
    parts = ", ".join(counted(count, kind) for kind, count in summary.parts.items())
    click.echo(f"{shop}: no mistakes found.")
    click.echo(f"The shop has {parts}.")
    click.echo(f"A run: {summary.run}.")
    for decision in summary.decisions:
        click.echo(f"{decision.term} decides {decision.question}.")
    if not summary.load:
        return
    busiest = sorted(summary.load.items(), key=lambda row: -round(row[1], 2))
    click.echo()
    print_table(["Machine", "Load"], [(name, f"{load:.0%}") for name, load in busiest[:MOST_ROWS]])
    if len(busiest) > MOST_ROWS:
        click.echo(f"and {len(busiest) - MOST_ROWS:,} more, which --json lists")
