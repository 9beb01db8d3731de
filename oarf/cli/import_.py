"""``oarf import``: a shop from a benchmark file, an order table or a log."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from oarf.cli._output import FILE, json_option, print_json


def _columns(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    columns = {}
    for entry in given:
        role, has_name, name = (part.strip() for part in entry.partition("="))
        if not has_name or role in columns:
            raise click.BadParameter(f"{entry!r}: write ROLE=NAME, once for each role.")
        columns[role] = name
    return columns


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=FILE)
@click.option(
    "--into",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for shop.ttl and its tables.",
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    callback=_columns,
    metavar="ROLE=NAME",
    help="The column that has a role, such as order=Job. ROLE= gives the role to none.",
)
@click.option(
    "--as",
    "kind",
    type=click.Choice(["benchmark", "orders", "log", "sales"]),
    help="What the files are, if their columns mislead.",
)
@click.option(
    "--unit",
    type=click.Choice(["second", "minute", "hour", "day"]),
    help="The unit of times that name none, and of the shop.",
)
@click.option(
    "--dates",
    type=click.Choice(["day-first", "month-first", "serial", "numbers"]),
    help="How to read 3/1/2016, or 45292.",
)
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="How to read 1,250.")
@click.option("--start", metavar="DATE", help="When orders with no release date are released.")
@click.option("--sheet", help="The one sheet of a workbook to read.")
@click.option("--encoding", help="The encoding of text files, if it is not UTF-8.")
@json_option
def command(files: tuple[Path, ...], into: Path, as_json: bool, **options: Any) -> None:
    """Make a shop from a benchmark file, order and routing tables, or a log.

    FILES are CSV files or workbooks: orders, routings, a production log or a sales log. Or give
    one job-shop or .fjs file. Nothing in the folder is overwritten.
    """
    from oarf.api.importing import import_files

    imported = import_files(files, into, **options)
    if as_json:
        print_json(imported)
    else:
        click.echo(imported)
