"""One plant, written in many header styles, units and layouts, is one shop or a question."""

import csv
import random
import re
from datetime import datetime, timedelta

import openpyxl
import pytest

from oarf import import_files, load
from oarf.plant.orders.frames import frame_of
from oarf.plant.orders.order_reader import read_orders
from oarf.plant.tables.questions import Questions
from oarf.shopfile.floor.tables import table_options

# For each product, its steps: the machines, and minutes of setup and for one piece.
ROUTES = {
    "Gear": [(["Lathe 1", "Lathe 2"], 30, 1.5), (["Fräse"], 45, 6)],
    "Shaft": [(["Lathe 1"], 15, 0.75), (["Saw"], 0, 3), (["Lathe 2"], 90, 12)],
}
START = datetime(2027, 1, 13, 6)
# The name, product and quantity, and the hours from the start to the release and the due date.
ORDERS = [("007", "Gear", 40, 0, 50), ("7", "Shaft", 1200, 26, 99), ("WO-3", "Gear", 6, 30, 75)]
EXPECTED = [
    (name, 60 * release, 60 * due, machine, pytest.approx(setup + quantity * each))
    for name, product, quantity, release, due in ORDERS
    for machines, setup, each in ROUTES[product]
    for machine in machines
]
HEADERS = {
    "order": ["Order", "Work Order No", "Job #", "Prod. Order", "Job Num", "Auftragsnummer"],
    "product": ["Product", "Item No", "Part Number", "Material", "Artikel"],
    "quantity": ["Qty", "Order Quantity", "Planned Qty", "Qty Ordered", "Menge"],
    "release": ["Released", "Release Date", "Earliest Start", "Freigabedatum"],
    "due": ["Due", "Due Date", "Req Due Date", "Promised Delivery", "Liefertermin"],
    "step": ["Step", "Op No", "Opr Seq", "Operation Number", "Vorgang"],
    "machine": ["Machine", "Work Center", "Work Ctr", "Resource ID", "Arbeitsplatz"],
    "setup": ["Setup", "Setup Time", "Est Setup", "Changeover", "Rüstzeit"],
    "run": ["Run", "Run Time", "Processing Time", "Machine Time", "Bearbeitungszeit"],
}
STYLES = [str, str.upper, str.lower, lambda s: s.replace(" ", "_"), lambda s: s.replace(" ", "")]
MINUTES_IN = {"min": 1, "minutes": 1, "h": 60, "hrs": 60, "sec": 1 / 60}
DATES = ["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M"]


def timed(rng, header, per=""):
    """A column's header, and what turns minutes into its cells."""
    unit = rng.choice(list(MINUTES_IN))
    if not per and rng.random() < 0.2:
        return f"{header} (h:mm)", lambda time: f"{time // 60:.0f}:{time % 60:02.0f}"
    if per in ("", "/pc") and rng.random() < 0.2:
        return header, lambda time: f"{time:g} min{per}"
    written = rng.choice(["{} ({})", "{} [{}]", "{} {}", "{} in {}"]).format(header, unit + per)
    return written, lambda time: time * (100 if "100" in per else 1) / MINUTES_IN[unit]


def tables_of(rng):
    """The plant as one table of steps, as orders and steps, or as orders and routings."""
    style, layout = rng.choice(STYLES), rng.choice(["one", "steps", "routings"])
    names = {role: style(rng.choice(headers)) for role, headers in HEADERS.items()}
    per = rng.choice(["/pc", " per piece", "/100 pcs", *[""] * (layout != "routings")])
    names["setup"], setup_cell = timed(rng, names["setup"])
    names["run"], run_cell = timed(rng, names["run"], per)
    joint = rng.choice([None, ", ", "/", " or ", "; "])
    rows = [
        {
            "order": name,
            "product": product,
            "quantity": quantity,
            "release": START + timedelta(hours=release),
            "due": START + timedelta(hours=due),
            "step": 10 * at,
            "machine": machine,
            "setup": setup_cell(setup),
            "run": run_cell(each if per else each * quantity),
        }
        for name, product, quantity, release, due in ORDERS
        for at, (machines, setup, each) in enumerate(ROUTES[product], 1)
        for machine in ([joint.join(machines)] if joint else machines)
    ]
    of_order, of_step = list(HEADERS)[:5], list(HEADERS)[5:]
    layouts = {
        "one": [of_order + of_step],
        "steps": [["order", "release", "due"], ["order", "quantity", *of_step]],
        "routings": [of_order, ["product", *of_step]],
    }
    for roles in layouts[layout]:
        own = [dict(zip(roles, cells, strict=True)) for cells in distinct(rows, roles)]
        if rng.random() < 0.3:  # the order or product is named on its first row only
            for row, before in reversed(list(zip(own[1:], own, strict=False))):
                if row[roles[0]] == before[roles[0]]:
                    row.update(dict.fromkeys(row.keys() & of_order))
        roles = rng.sample(roles, len(roles)) if rng.random() < 0.5 else roles
        title = [["Open work, week 2"], []] if rng.random() < 0.3 else []
        yield [*title, [names[role] for role in roles], *([row[r] for r in roles] for row in own)]


def distinct(rows, roles):
    return dict.fromkeys(tuple(row[role] for role in roles) for row in rows)


def saved(rng, rows, path):
    if rng.random() < 0.25:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path.with_suffix(".xlsx"))
        return path.with_suffix(".xlsx")
    separator, dates = rng.choice(",;\t"), rng.choice(DATES)

    def text(cell):
        if isinstance(cell, float) and separator == ";":
            return re.sub(r"\.", ",", f"{cell:.12g}")
        return cell.strftime(dates) if isinstance(cell, datetime) else cell

    encoding = rng.choice(["utf-8", "utf-8-sig", "cp1252", "utf-16"])
    with path.open("w", encoding=encoding, newline="") as file:
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(file, delimiter=separator, quoting=quoting).writerows(map(text, r) for r in rows)
    return path


def is_read(seed, folder):
    """Whether the plant was imported with no question. If it was, it must be the same shop."""
    rng = random.Random(seed)
    paths = [
        saved(rng, rows, folder / f"{seed}-{at}.csv") for at, rows in enumerate(tables_of(rng))
    ]
    try:
        imported = import_files(paths, folder / str(seed), unit="minute")
    except Questions as asked:
        assert all("--" in question.text for question in asked.questions), seed
        return False
    project = load(imported.shop)
    shop = project.shop
    labels = {machine.name: machine.label or machine.name for machine in shop.machines}
    rows = frame_of(shop.orders).select("order", "release", "due", "resource", "duration").rows()
    assert shop.start == START, seed
    if len(paths) == 1:  # a later command reads the file as the import did
        again = read_orders(paths[0], shop, table_options(project.ontology))
        assert again.actual.tolist() == [row[4] for row in EXPECTED], seed
    assert [(*row[:3], labels[row[3]], row[4]) for row in rows] == EXPECTED, seed
    return True


def test_every_way_to_write_a_plant_gives_the_same_shop_or_a_question(tmp_path):
    read = [is_read(seed, tmp_path) for seed in range(20)]
    assert sum(read) >= 18
