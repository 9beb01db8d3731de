"""A two-machine plant with a table of work in progress, for ``rank`` and the exports."""

import oarf
from tests.support import ROOT
from tests.support.reports import HEAD

FAULTS = ROOT / "tests/fixtures/faults/tables"
SHOP = ":shop a oarf:Shop {} . :hobber a oarf:Machine . :grinder a oarf:Machine ."
SHOP += """:gear a oarf:Product ; oarf:hasStep :cut .
:cut a oarf:Step ; oarf:position 10 ; oarf:runsOn :hobber ; oarf:takes 10 ; oarf:takesPerPiece 2 .
:sales a oarf:Source ; oarf:generates :gear ; oarf:timeBetweenOrders 60 ."""
OFFSETS = (FAULTS / "offsets.csv").read_text(encoding="utf-8")


def plant_in(folder, extra="", text=OFFSETS):
    folder.mkdir(exist_ok=True)
    (folder / "shop.ttl").write_text(HEAD + SHOP.format(extra), encoding="utf-8")
    (folder / "wip.csv").write_text(text, encoding="utf-8")
    return oarf.load(folder / "shop.ttl"), folder / "wip.csv"


def listed(ranking):
    return [(row[0], row[2], row[4]) for row in ranking.rows()]
