"""Reads text files, and writes files whole or not at all, one run at a time."""

from __future__ import annotations

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from oarf.sim.errors import OarfError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside ``path``, which takes its place only if the block ends well."""
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        # Polars gives a message alone, with no number.
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise OarfError(f"{path}:{line}: this is not UTF-8 text. Save it as UTF-8.") from error


def require_writable(path: Path) -> None:
    """Raise now the OSError that writing ``path`` would raise after a long job."""
    try:
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        error.filename = str(path)
        raise


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other runs out between reading and writing. The lock is not in the user's folder."""
    from filelock import FileLock

    name = sha256(bytes(path.resolve())).hexdigest()[:24]
    with FileLock(Path(tempfile.gettempdir(), f"oarf-{name}.lock"), mode=0o666):
        yield
