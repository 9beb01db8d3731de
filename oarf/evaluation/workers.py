"""Where runs are simulated: on this machine's threads, or on a Dask cluster."""

from __future__ import annotations

import os
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from oarf.sim.errors import OarfError


@dataclass(frozen=True)
class Workers:
    executor: Executor
    count: int


@cache
def threads(count: int | None = None) -> Workers:
    """``count`` threads; by default one for each core that this process may use."""
    if count is None:
        count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return Workers(ThreadPoolExecutor(count, "oarf"), count or 1)


@contextmanager
def workers_at(cluster: str | None = None, thread_count: int | None = None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at the address ``cluster``, or else local threads."""
    if cluster is None:
        yield threads(thread_count)
        return
    try:
        from distributed import Client
    except ImportError:
        raise OarfError(
            'A cluster needs Dask; in the checkout, pip install ".[cluster]".'
        ) from None
    try:
        client = Client(cluster, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OarfError(
            f"No Dask scheduler answers at {cluster} ({error}); start one with `dask scheduler`."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=30)
        except TimeoutError:
            raise OarfError(
                f"The scheduler at {cluster} has no worker; start one with `dask worker {cluster}`."
            ) from None
        yield Workers(client.get_executor(pure=False), sum(client.nthreads().values()))
