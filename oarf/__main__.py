"""Starts the ``oarf`` command."""

import os
import sys

from oarf.interrupts import ending_at_once


def run() -> None:
    # Polars' allocator holds freed memory for a second, which adds a third to a large table's peak.
    # Importing works on its table for so long that giving memory back costs too much time.
    if sys.argv[1:2] != ["import"]:
        os.environ["_RJEM_MALLOC_CONF"] = "dirty_decay_ms:0,muzzy_decay_ms:0"
    # The matrices are small, and idle BLAS threads would spin on the simulator's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with ending_at_once():
        from oarf.cli import main
    main(prog_name="oarf")


if __name__ == "__main__":
    run()
