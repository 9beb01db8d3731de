"""Tells an export that is as oarf wrote it from one that somebody has worked on."""

from __future__ import annotations

import re
from hashlib import sha256
from pathlib import Path

from oarf.plant.export.workbook import is_as_written
from oarf.sim.errors import OarfError, Place

_CHECKSUM = "Checksum, by which oarf knows not to overwrite your edits:"


def with_checksum(source: str) -> str:
    """Add a line to the comment that opens an export."""
    comment, _, rest = source.partition("\n\n")
    sign = comment.splitlines()[-1].split()[0]
    return f"{comment}\n{sign} {_CHECKSUM} {_digest(source.encode())}\n\n{rest}"


def refuse_edited(path: Path) -> None:
    if path.is_file() and path.stat().st_size and not (is_as_written(path) or _is_intact(path)):
        raise OarfError(
            "it has been edited or saved since it was exported, or is no export of this "
            "version, and is never overwritten.",
            "Name another file with --out, or delete this one.",
            place=Place(str(path)),
        )


def _is_intact(path: Path) -> bool:
    content = path.read_bytes().replace(b"\r\n", b"\n")  # as git checks it out on Windows
    line = re.search(rf"^(?:#|--) {_CHECKSUM} (\w+)\n".encode(), content, re.MULTILINE)
    return line is not None and line[1].decode() == _digest(content.replace(line[0], b"", 1))


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()[:16]
