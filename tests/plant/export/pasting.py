"""Pastes tables into an exported workbook in LibreOffice, and prints the lists that it shows.

``agreement.py`` runs this with the system's Python, which has LibreOffice's ``uno``.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException


def desktop_at(pipe: str):
    context = uno.getComponentContext()
    resolver = context.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    for _ in range(240):
        try:
            return resolver.resolve(f"uno:{pipe};StarOffice.ServiceManager").createInstance(
                "com.sun.star.frame.Desktop"
            )
        except NoConnectException:
            time.sleep(0.5)
    sys.exit("LibreOffice did not start.")


def main(workbook: Path) -> None:
    pipe = f"pipe,name={workbook.parent.name};urp"
    profile = f"-env:UserInstallation={(workbook.parent / 'profile').as_uri()}"
    office = subprocess.Popen(["soffice", profile, "--headless", f"--accept={pipe};"])
    desktop = desktop_at(pipe)
    try:
        hidden = (PropertyValue(Name="Hidden", Value=True),)
        book = desktop.loadComponentFromURL(workbook.as_uri(), "_blank", 0, hidden)
        work, lists, settings = map(book.Sheets.getByName, ("Work", "Lists", "Settings"))
        for now, rows in json.load(sys.stdin):
            book.enableAutomaticCalculation(False)
            cells = work.getCellRangeByPosition(0, 0, len(rows[0]) - 1, len(rows) - 1)
            cells.setDataArray(tuple(map(tuple, rows)))
            settings.getCellRangeByName("B2").setValue(now)
            book.enableAutomaticCalculation(True)
            header, *shown = lists.getCellRangeByPosition(0, 1, 7, len(rows)).getDataArray()
            entries = [dict(zip(header, row, strict=True)) for row in shown if row[0]]
            print(json.dumps(entries), flush=True)
        book.close(True)
    finally:
        desktop.terminate()
        office.wait()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
