"""Whether the exports choose as the kernel does on 1,000 recorded decisions, and at what cost."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from oarf.plant.export.calculation import Calculation, calculation_for
from oarf.plant.export.workbook import write_workbook
from tests.support.export_shops import TREE, WORKS
from tests.support.exports import Recorded, agreement, in_python, in_sqlite, record, rows_for

SYSTEM_PYTHON = os.environ.get("UNO_PYTHON", "/usr/bin/python3")


def in_libreoffice(calculation: Calculation, decisions: list[Recorded]) -> list[list[dict]]:
    """One workbook, into which each table is pasted in turn."""
    header, longest = list(decisions[0].table[0]), max(len(d.table) for d in decisions)
    pastes = []
    for d in decisions:
        rows = [["" if line[name] is None else line[name] for name in header] for line in d.table]
        pastes.append((d.now, [header, *rows, *[[""] * len(header)] * (longest - len(rows))]))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rule.xlsx"
        write_workbook(
            path, calculation, rows=max(rows_for(calculation, d.table) for d in decisions)
        )
        command = [SYSTEM_PYTHON, Path(__file__).with_name("pasting.py"), path]
        done = subprocess.run(
            command, input=json.dumps(pastes), stdout=subprocess.PIPE, text=True, check=True
        )
    return [json.loads(line) for line in done.stdout.splitlines()]


def main(count: int) -> None:
    calculation, decisions = calculation_for(WORKS, TREE), record(WORKS, TREE, count)
    lines = sum(len(d.table) for d in decisions) / count
    print(f"{count:,} decisions with two candidates or more; {lines:.0f} lines a table")
    for name, run in ("Python", in_python), ("SQLite", in_sqlite), ("LibreOffice", in_libreoffice):
        before = sum(os.times()[:4])
        same, tied = agreement(decisions, run(calculation, decisions))
        each = 1000 * (sum(os.times()[:4]) - before) / count
        print(f"{name}: {same:,} the same, {tied} tied; {each:.0f} CPU-ms a table", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
