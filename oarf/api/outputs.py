"""Keeps what a command writes away from what it reads."""

from __future__ import annotations

from pathlib import Path

from oarf.sim.errors import OarfError


def output_path(path: Path | str, *inputs: Path | str | None) -> Path:
    if Path(path).resolve() in [Path(kept).resolve() for kept in inputs if kept]:
        raise OarfError(
            f"{path} is one of the inputs or the shop's own files; write to another file."
        )
    return Path(path)


def refuse_existing(*paths: Path) -> None:
    if path := next(filter(Path.exists, paths), None):
        raise OarfError(f"{path} exists already, and is never overwritten; write somewhere else.")
