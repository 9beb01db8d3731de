"""``oarf query``."""

from __future__ import annotations

import csv
import sys
from pathlib import Path
from typing import Any

import click

import oarf
from oarf.cli._output import json_option, print_json, print_table, shop_argument
from oarf.words import spreadsheet_safe


@click.command()
@shop_argument
@click.argument("query", required=False)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the answer.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print the result as CSV.")
@json_option
@click.option("--seconds", default=30.0, show_default=True, help="Stop the query after this time.")
def command(
    shop: Path, query: str | None, layout: str, as_csv: bool, as_json: bool, seconds: float
) -> None:
    """Ask a question about SHOP, its inferences, rewards and rules.

    QUERY is SPARQL text, a file of it, or the name of a stored query. Leave it out to list
    the stored queries.
    """
    from oarf.ontologies.querying import stored_answer

    layouts = {layout, *["csv"] * as_csv, *["json"] * as_json} - {"table"}
    if len(layouts) > 1:
        raise click.UsageError("Choose CSV or JSON, not both.")
    answer = stored_answer() if query is None else oarf.load(shop).query(query, seconds)
    if "json" in layouts:
        print_json(list(answer))
    elif "csv" in layouts:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(answer.columns)
        writer.writerows(map(_cell, row.values()) for row in answer)
    else:
        print_table(answer.columns, answer.texts())
        if not answer:
            click.echo("Nothing matches.", err=True)


def _cell(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else spreadsheet_safe(value)
