"""The table of machines' loads."""

from __future__ import annotations

from collections.abc import Mapping

import click

from oarf.cli._output import print_table

MOST_ROWS = 30


def print_load(load: Mapping[str, float], **beside: Mapping[str, float]) -> None:
    """Print the busiest machines' load, and further columns ``beside`` it."""
    if not load:
        return
    busiest = sorted(load, key=lambda name: -round(load[name], 2))
    columns = {"Load": load, **beside}
    rows = [(name, *(f"{one[name]:.0%}" for one in columns.values())) for name in busiest]
    click.echo()
    print_table(["Machine", *columns], rows[:MOST_ROWS])
    if len(rows) > MOST_ROWS:
        click.echo(f"and {len(rows) - MOST_ROWS:,} more, which --json lists")
