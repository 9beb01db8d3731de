"""What the commands share: arguments, tables, JSON, and notes on standard error."""

from __future__ import annotations

import codecs
import dataclasses
import io
import json
import logging
import math
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

import click

from oarf.words import PLAIN_SIGNS

MOST_ROWS_WRAPPED = 200  # Rich takes a millisecond a row

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
shop_argument = click.argument("shop", type=FILE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def tolerate_any_encoding() -> None:
    """Let the standard streams write a plain sign, or an escape, for what they cannot encode."""
    codecs.register_error("oarf", _substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="oarf")


def _substitute(error: Any) -> tuple[str, int]:
    sign = error.object[error.start]
    return PLAIN_SIGNS.get(sign) or ascii(sign)[1:-1], error.start + 1


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Note: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr, flush=True)


def show_notes() -> None:
    """Send the library's notes and progress messages to standard error."""
    logger = logging.getLogger("oarf")
    logger.setLevel(logging.INFO)
    if not any(isinstance(handler, _Notes) for handler in logger.handlers):
        logger.addHandler(_Notes())


def plain(value: Any) -> Any:
    """Turn a result into what JSON can hold; a number that is not finite becomes null."""
    if isinstance(value, Enum):
        return value.name.title()
    if dataclasses.is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value) if f.repr}
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(value: Any, as_text: Callable[[Any], str] = str) -> None:
    # JSON is read as UTF-8, so under any other encoding only its ASCII escapes are safe.
    escape = codecs.lookup(sys.stdout.encoding or "utf-8").name != "utf-8"
    click.echo(json.dumps(plain(value), indent=2, ensure_ascii=escape, default=as_text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Print rows under a header. Cells stay text: nothing in them is read as markup."""
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    if len(cells) > MOST_ROWS_WRAPPED:
        widths = [max(map(len, column)) for column in zip(header, *cells, strict=False)]
        lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in (header, *cells)]
        lines.insert(1, "─" * (sum(widths) + 3 * len(widths) - 3))
        click.echo("\n".join(lines))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in header:
        table.add_column(Text(name), overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 10_000
    for line in Console(width=width).render_lines(table, pad=False):
        click.echo("".join(segment.text for segment in line).rstrip())
