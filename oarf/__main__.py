"""Starts the ``oarf`` command."""

from oarf.interrupts import ending_at_once


def run() -> None:
    with ending_at_once():
        from oarf.cli import main
    main(prog_name="oarf")


if __name__ == "__main__":
    run()
