"""``oarf check``"""

from __future__ import annotations

from pathlib import Path

import click

import oarf
from oarf.cli._load import print_load
from oarf.cli._output import json_option, print_json, shop_argument
from oarf.words import counted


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
    if "machine" not in summary.parts:
        click.echo("It describes no shop, so it gives rewards for an environment of your own.")
        return
    click.echo(f"The shop has {parts}.")
    click.echo(f"A run: {summary.run}.")
    for decision in summary.decisions:
        click.echo(f"{decision.term} decides {decision.question}.")
    with_setups = summary.load_with_setups
    print_load(summary.load, **({"With setups": with_setups} if with_setups else {}))
    if with_setups:
        saving = " Above 100%, only a rule that saves setups can keep up."
        over = max(with_setups.values()) > 1
        click.echo(f"With setups is for orders that are taken as they come.{saving * over}")
