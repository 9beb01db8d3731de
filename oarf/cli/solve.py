"""``oarf solve``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import oarf
from oarf.cli._output import json_option, print_json, shop_argument
from oarf.cli._simulating import figure, orders_option, schedule_option, seed_option


@click.command("solve")
@shop_argument
@orders_option
@click.option("--samples", default=1, show_default=True, help="Take the best of this many passes.")
@click.option("--exact", is_flag=True, help="Hand over to CP-SAT, which needs the exact extra.")
@click.option("--seconds", type=click.FloatRange(0.01), help="CP-SAT's time limit. [default: 60]")
@click.option("--show-rule", is_flag=True, help="Print the rule that won, without its noise.")
@seed_option
@schedule_option
@json_option
def command(
    shop: Path, seconds: float | None, show_rule: bool, as_json: bool, **options: Any
) -> None:
    """Find a good schedule for a fixed list of orders, and verify it."""
    from oarf.sim.clock import time_text

    if seconds is not None and not options["exact"]:
        raise click.UsageError("--seconds limits CP-SAT; add --exact, or give --samples.")
    solved = oarf.load(shop).solve(seconds=seconds or 60.0, **options)
    if as_json:
        print_json(solved)
    else:
        for limit in solved.broken_limits:
            click.echo(f"No schedule that was found keeps the limit: {limit}.")
        passes = f"{solved.passes:,} pass{'es' * (solved.passes > 1)}"
        ends = f", ending on {time_text(solved.end)}" if solved.end else ""
        click.echo(f"Makespan {solved.makespan:,.10g}{ends}, objective {figure(solved.objective)}.")
        click.echo(f"Found by {solved.rule} ({passes}, seed {solved.seed}), and verified.")
        if solved.bound is not None:
            bound = f"No schedule has an objective below {figure(solved.bound)}."
            click.echo("It is optimal." if solved.optimal else bound)
        if show_rule:
            click.echo(solved.text)
    if solved.broken_limits:
        raise SystemExit(1)
