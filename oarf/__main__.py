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
    # A command builds much and frees little, so it seldom pays to look for garbage.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main(prog_name="oarf")


if __name__ == "__main__":
    run()
