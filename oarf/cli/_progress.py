"""Shows how far a long command has come."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None]]:
    """A bar on a terminal; elsewhere, a line for each stage."""
    from rich.console import Console
    from rich.progress import Progress

    stages: list[str] = []
    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("Reading the shop", total=1)

        def show(share: float, text: str) -> None:
            bar.update(task, completed=share, description=text)
            if bar.disable and text not in stages:
                stages.append(text)
                click.echo(f"{text}…", err=True)

        yield show
