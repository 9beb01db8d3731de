"""``oarf query``."""

from __future__ import annotations

import csv
import sys
from pathlib import Path
from typing import Any

import click

import oarf
from oarf.cli._output import FILE, json_option, print_json, print_table, shop_argument
from oarf.words import spreadsheet_safe


def _conditions(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    wanted = {
        column: value for column, sign, value in (one.partition("=") for one in given) if sign
    }
    if len(wanted) < len(given):
        raise click.BadParameter("write COLUMN=VALUE, once for each column.")
    return wanted


@click.command()
@shop_argument
@click.argument("query", required=False)
@click.option(
    "--with",
    "with_files",
    multiple=True,
    type=FILE,
    help="One more file, such as a run's decisions.",
)
@click.option(
    "--where",
    multiple=True,
    callback=_conditions,
    metavar="COLUMN=VALUE",
    help="Keep only these rows, such as order=17.",
)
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
    shop: Path, query: str | None, layout: str, as_csv: bool, as_json: bool, **options: Any
) -> None:
    """Ask a question about SHOP, its inferences, rewards and rules.

    QUERY is SPARQL text, a file of it, or the name of a stored query. Leave it out to list
    the stored queries.
    """
    from oarf.ontologies.querying import stored_answer

    layouts = {layout, *["csv"] * as_csv, *["json"] * as_json} - {"table"}
    if len(layouts) > 1:
        raise click.UsageError("Choose CSV or JSON, not both.")
    answer = stored_answer() if query is None else oarf.load(shop).query(query, **options)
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
