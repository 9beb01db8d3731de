"""Hands the kernel to Numba, and keeps the machine code on disk."""

from __future__ import annotations

import hashlib
import inspect
import logging
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import caching
from numba.core.registry import CPUDispatcher
from platformdirs import user_cache_path

from oarf.sim.kernel import FUNCTIONS, GENERATED, loop
from oarf.sim.kernel.linking import WholeCompiler, make_callable
from oarf.sim.kernel.state import tables_at

log = logging.getLogger(__name__)

# _nrt=False turns off reference counting, which the kernel has no use for.
OPTIONS = {"nopython": True, "nogil": True, "_nrt": False, "error_model": "numpy"}
_OWNERS: list[Any] = []  # the machine code lives as long as its dispatcher


@cache
def _folder() -> Path:
    """The user's cache, since the installation may be read-only; failing that, a passing one."""
    folder = Path(os.environ.get("OARF_CACHE") or user_cache_path("oarf")) / "kernel"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        log.warning("Cannot keep the compiled simulator (%s); set OARF_CACHE to a folder.", error)
        return Path(tempfile.mkdtemp(prefix="oarf-"))
    return folder


def _fingerprint(function: Callable[..., Any]) -> str:
    # Numba's own stamp covers only the file of the function, not the files of those it calls.
    here = Path(__file__).parent
    beside = [here.parent / name for name in ("properties/primitive.py", "formulas/operators.py")]
    files = [*sorted(here.glob("*.py")), *beside, Path(inspect.getfile(function))]
    versions = f"{numba.__version__} {sys.version_info[:2]} {GENERATED}".encode()
    return hashlib.sha256(versions + b"".join(file.read_bytes() for file in files)).hexdigest()[:20]


def compiled(function: Callable[..., Any], signature: Any) -> Any:
    """Compile a function that calls the kernel, or load it from the cache.

    The result frees the GIL. It does not check the types of its arguments, which would cost as
    much as a short call.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    folder = _folder() / f"{function.__name__}-{_fingerprint(function)}"

    class Locator(caching.InTreeCacheLocator):
        def get_cache_path(self) -> str:
            return str(folder)

        def get_source_stamp(self) -> Any:
            return folder.name

    class Implementation(caching.CompileResultCacheImpl):
        _locator_classes = (Locator,)  # type: ignore[assignment]

    class Cache(caching.Cache):
        _impl_class = Implementation  # type: ignore[assignment]

        def load_overload(self, signature: Any, context: Any) -> Any:
            # The parent first loads all of Numba's typing rules, which only compiling needs.
            found = self._load_overload(signature, context)
            if found is None:
                log.warning("Compiling the simulator. This happens once and takes under a minute.")
                for inner in FUNCTIONS:
                    make_callable(inner)
            return found

    dispatcher: Any = CPUDispatcher(function, {}, dict(OPTIONS), pipeline_class=WholeCompiler)
    dispatcher._cache = Cache(function)
    with FileLock(folder.with_suffix(".lock")):
        entry = dispatcher.compile(signature)
    _OWNERS.append(dispatcher)
    return entry


def _drive(address: int, until: float) -> int:
    return loop.drive(tables_at(address), until)


drive = compiled(_drive, "int64(int64, float64)")
