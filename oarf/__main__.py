"""Starts the ``oarf`` command."""

import atexit
import gc
import os

from oarf.interrupts import ending_at_once


def run() -> None:
    # The matrices are small, and idle BLAS threads would spin on the simulator's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with ending_at_once():
        from oarf.cli import main
    atexit.register(gc.freeze)  # Collecting garbage at the end would only take time.
    main(prog_name="oarf")


if __name__ == "__main__":
    run()
