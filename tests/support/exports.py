"""Records the kernel's decisions, each with the table that a plant's system would give then."""

import csv
import sqlite3
import subprocess
from dataclasses import dataclass

import numpy as np

from oarf.plant.export.formulas import COLUMNS
from oarf.plant.export.python import python_source
from oarf.plant.export.sql import sql_source
from oarf.plant.export.workbook import write_workbook
from oarf.sim.decisions import Decision
from oarf.sim.kernel import codes as k
from oarf.sim.packing.program import Ask
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation, Status
from tests.support.small_shops import FLOW_TIME

STATUS = {k.QUEUED: "waiting", k.LEAVING: "to route", k.SETTING: "running", k.WORKING: "running"}
STATUS |= {k.DELAYED: "running"}


@dataclass
class Recorded:
    now: float
    table: list
    owner: str  # whose list decides
    candidates: list
    chosen: str
    inputs: np.ndarray


def record(shop, policy, count, inputs=(), decides=Decision.SEQUENCING, every=1, seed=1):
    """Every so-manyth decision that has two candidates or more."""
    asks = {decides: Ask(tuple(inputs))}
    simulation = Simulation(draw(shop, seed), FLOW_TIME, policy, asks=asks, log=True)
    found, seen = [], 0
    while len(found) < count:
        if simulation.advance() == Status.DONE:
            simulation.restart(draw(shop, seed, seen))
        elif (seen := seen + 1) % every == 0:
            offers = simulation.candidates()
            routes = decides == Decision.ROUTING
            names = [(c.machine or "(common queue)") if routes else c.order for c in offers]
            owner = offers[0].order if routes else offers[0].machine
            chosen, values = names[simulation.suggested], simulation.observe().copy()
            found.append(
                Recorded(simulation.now, snapshot(simulation), owner, names, chosen, values)
            )
    return found


def snapshot(simulation):
    s, orders, shop = simulation.engine.tables, simulation.scenario.orders, simulation.shop
    machines = [machine.name for machine in shop.machines]
    slots = [s.orders[slot] for slot in s.slot_of[: len(orders)] if slot >= 0]
    table = []
    for o in sorted(slots, key=lambda o: o["joined"]):
        table += _order_lines(simulation, o, machines)
    blank = dict.fromkeys((*COLUMNS, *orders.attributes))
    for name, m in zip(machines, s.machines, strict=False):
        line = {"resource": name, "duration": 0}
        if m["down"]:
            table.append(line | {"order": "repair", "status": "down"})
        if m["setups"] >= 0 and (family := _last_family(simulation, machines.index(name))):
            now = simulation.now
            table.append(line | {"order": f"last on {name}", "family": family, "end": now})
    return [blank | line for line in table]


def _last_family(simulation, machine):
    s, orders = simulation.engine.tables, simulation.scenario.orders
    log = s.log[: s.run.rows]
    steps = log["step"][(log["machine"] == machine) & (log["kind"] <= k.SETUP_ROW)]
    return orders.word(orders.family[steps[-1]]) if len(steps) else ""


def _order_lines(simulation, o, machines):
    s, orders, now = simulation.engine.tables, simulation.scenario.orders, simulation.now
    spec, busy = o["spec"], o["status"] in (k.SETTING, k.WORKING, k.DELAYED)
    shared = {
        "order": str(orders.name[spec]),
        "release": float(o["release"]),
        "due": float(o["due"]) if np.isfinite(o["due"]) else None,
        "weight": float(o["weight"]),
        "quantity": float(orders.quantity[spec]),
        "product": orders.word(orders.product[spec]),
        "running_on": machines[o["machine"]] if busy and o["machine"] >= 0 else None,
        "assigned_to": machines[o["target"]]
        if o["status"] == k.QUEUED and o["target"] >= 0
        else None,
    } | {name: column[spec : spec + 1].tolist()[0] for name, column in orders.attributes.items()}
    for step in range(orders.first_step[spec], orders.first_step[spec + 1]):
        for at in range(orders.first_alternative[step], orders.first_alternative[step + 1]):
            line = shared | {
                "step": orders.word(orders.step[step]),
                "resource": orders.word(orders.resource[at]) or "(none)",
                "duration": float(orders.planned[at]),
                "family": orders.word(orders.family[step]),
            }
            if line["resource"] in machines:
                m = s.machines[machines.index(line["resource"])]
                worked = m["worked"] + m["working"] * (now - m["since"])
                line["utilisation"] = float(worked / max(now * m["places"], 1e-9))
            if step < o["step"]:
                # The kernel keeps only the sum of an order's finished steps.
                done = float(o["served"] - o["worked"]) * (step == o["step"] - 1)
                line |= {"status": "done", "actual": max(done, 0.0)}
            elif step == o["step"]:
                line |= _progress(o, now, busy)
            yield line


def _progress(o, now, busy):
    active = o["status"] in (k.WORKING, k.DELAYED) and not o["paused"]
    line = {
        "status": "paused" if o["paused"] else STATUS.get(o["status"], "held"),
        "ready": float(o["ready"]),
        "actual": float(o["worked"] + active * (now - o["since"])),
    }
    if busy and o["setup_left"] > 0:
        line["remaining"] = float(o["booked"] if o["paused"] else o["expected"] - now)
    return line


def in_python(calculation, decisions):
    module = {"__name__": "exported"}
    exec(python_source(calculation), module)
    return [
        [entry for listed in module["rank"](d.table, d.now).values() for entry in listed]
        for d in decisions
    ]


def in_sqlite(calculation, decisions):
    base = sqlite3.connect(":memory:")
    base.row_factory = sqlite3.Row
    header = list(decisions[0].table[0])
    base.execute(f"CREATE TABLE wip ({', '.join(f'[{name}]' for name in header)})")
    query = sql_source(calculation).replace("(SELECT NULL)", "(SELECT :now)")
    results = []
    for d in decisions:
        base.execute("DELETE FROM wip")
        rows = [[line[name] for name in header] for line in d.table]
        base.executemany(f"INSERT INTO wip VALUES ({', '.join('?' * len(header))})", rows)
        results.append([dict(row) for row in base.execute(query, {"now": d.now})])
    return results


def in_libreoffice(calculation, decisions, folder, soffice):
    paths = [folder / f"decision-{at}.xlsx" for at in range(len(decisions))]
    for path, d in zip(paths, decisions, strict=True):
        write_workbook(path, calculation, d.table, d.now, rows_for(calculation, d.table))
    return [
        [dict(zip(header, row, strict=True)) for row in rows if row[0]]
        for _, header, *rows in recalculated(paths, soffice)
    ]


def rows_for(calculation, table):
    return sum(int(calculation.lookups["copies"].get((line["resource"],), 1)) for line in table) + 1


def recalculated(paths, soffice):
    """The first sheet of each workbook, as LibreOffice computes it."""
    folder = paths[0].parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    for at in range(0, len(paths), 200):  # it takes only so many files at once
        command = [soffice, profile, "--headless", "--convert-to"]
        command += ["csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false"]
        command += ["--outdir", folder]
        subprocess.run([*command, *paths[at : at + 200]], check=True, capture_output=True)
    texts = (path.with_suffix(".csv").read_text(encoding="utf-8") for path in paths)
    return [list(csv.reader(text.splitlines())) for text in texts]


def agreement(decisions, results, decides=Decision.SEQUENCING):
    """How many lists have the kernel's candidates and choice, and how many only by a tie."""
    owner, item = ("order", "machine") if decides == Decision.ROUTING else ("machine", "order")
    same = tied = 0
    for d, entries in zip(decisions, results, strict=True):
        scores = {e[item]: float(e["score"]) for e in entries if e[owner] == d.owner}
        if sorted(scores) == sorted(d.candidates):
            best = next(iter(scores))
            same += best == d.chosen
            tied += best != d.chosen and abs(scores[best] - scores[d.chosen]) < 1e-9
    return same, tied


def run_on_csv(query, text):
    """Load the table as text, as the sqlite3 program's .import does."""
    header, *rows = csv.reader(text.splitlines())
    base = sqlite3.connect(":memory:")
    base.execute(f"CREATE TABLE wip ({', '.join(f'[{name}] TEXT' for name in header)})")
    base.executemany(f"INSERT INTO wip VALUES ({', '.join('?' * len(header))})", rows)
    return base.execute(query.read_text(encoding="utf-8")).fetchall()
