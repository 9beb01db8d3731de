"""What a column can mean, and the names under which plants' systems export it."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache

from oarf.sim.shop import SECONDS_IN
from oarf.words import spaced

# The role's own name always matches, and comes first; then the earlier name wins.
USUAL_NAMES = {
    "order": "order id, order no, work order, work order no, production order, "
    "manufacturing order, shop order, job, job no, case, case id, case concept name, wo, wo no, "
    "production order no, prod order, prod order no, shop order no, job name, "
    "mo, mo no, sales order, lot, lot no, batch, batch no, auftrag, auftragsnummer, "
    "fertigungsauftrag, ordre, orden",
    "release": "release date, release time, released, released at, released on, arrival, "
    "arrival time, arrival date, order date, created, created at, created on, earliest start, "
    "freigabe",
    "due": "due date, due time, due at, due by, deadline, delivery date, required date, "
    "promised date, promise date, need date, date due, liefertermin, termin",
    "weight": "order weight, priority weight",
    "product": "product name, product no, product code, item, items, item name, item no, "
    "item code, part, part no, part name, part desc, part description, material, material no, "
    "article, article no, sku, stock code, artikel, artikelnummer, produkt, produit, producto",
    "quantity": "qty, order quantity, order qty, work order qty, work order quantity, pieces, "
    "pcs, units, units sold, transaction qty, qty sold, quantity sold, lot size, batch size, "
    "menge, quantite, cantidad",
    "step": "step no, position, pos, sequence, sequence no, seq, seq no, operation no, op no, "
    "op seq, oper no, operation seq, operation sequence, op, operation, vorgang",
    "activity": "activity name, operation, operation name, operation description, step name, "
    "task, task name, process, process step, concept name, arbeitsgang",
    "resource": "machine, machine no, machine name, work center, work centre, work center no, "
    "work centre no, workstation, station, equipment, equipment no, resource no, resource name, "
    "wc, org resource, line, maschine, arbeitsplatz, ressource, maquina",
    "duration": "processing time, process time, proc time, run time, "
    "operation time, machining time, takes, dauer, "
    "bearbeitungszeit, duree, duracion, hours, minutes, time",
    "planned": "planned duration, planned time, standard time, std time, estimated duration",
    "actual": "actual duration, actual time",
    "per_piece": "time per piece, time per unit, duration per unit, duration per piece, "
    "run time per piece, run time per unit, run per piece, cycle time, unit time, piece time, "
    "stuckzeit",
    "setup": "setup time, set up time, setup duration, rustzeit",
    "family": "setup family",
    "needs": "second resource",
    "source": "",
    "running_on": "in process on",
    "start": "start timestamp, start time, start datetime, started, started at, started on, "
    "actual start, actual start time, begin, begin time, time in, clock in, track in, from, "
    "start date, actual start date, beginn, iststart, startzeit, debut, inicio",
    "end": "complete timestamp, end timestamp, end time, end datetime, ended, ended at, finish, "
    "finish time, finished, finished at, actual end, actual end time, actual finish, complete, "
    "completed, completed at, complete time, completion time, stop, stop time, time out, "
    "clock out, track out, to, end date, finish date, completion date, actual end date, ende, "
    "istende, endzeit, fin",
    "start_date": "actual start date, startdatum",
    "end_date": "finish date, completion date, actual end date, enddatum",
    "date": "timestamp, date time, time timestamp, sold at, sale date, sales date, "
    "transaction date, invoice date, order date, work date, day, datum, fecha",
    "time": "time of day, sale time, transaction time, uhrzeit, zeit, hora, heure",
    "transaction": "transaction no, receipt, receipt no, ticket, ticket no, invoice, invoice no, "
    "sale no, order, order no, basket, bill no, bon",
    "lifecycle": "lifecycle transition, transition, event type, event",
    "price": "unit price, price per unit, price each, preis",
    "cost": "unit cost, cost per unit",
    "status": "state, operation status, op status, step status",
    "ready": "ready at, queued at, queued since, in queue since, waiting since",
    "remaining": "remaining time, time remaining, remaining duration, restzeit",
    "assigned_to": "assigned machine",
    "utilisation": "utilization",
    "shelf_life": "",
    "places": "capacity, number of machines, machine count",
}

_UNITS = {
    "second": "s sec secs second seconds",
    "minute": "m min mins minute minutes minuten",
    "hour": "h hr hrs hour hours std stunden",
    "day": "d day days tage",
}
UNIT_NAMED = {word: unit for unit in SECONDS_IN for word in _UNITS[unit].split()}
_MASSES = {"g", "kg", "kgs", "t", "tons", "tonnes", "lb", "lbs"}
_PIECE = "(?:pcs?|piece|part|unit|each|ea|stk|stuck)"
# With these words around it, a start or an end is still one: op_start_ts, Ending Date-Time.
_FILLERS = {"op", "operation", "job", "step", "task", "activity", "work", "event", "process"}
_FILLERS |= {"actual", "date", "time", "datetime", "timestamp", "stamp", "ts", "dt", "utc", "local"}
_STAMP = re.compile("(?P<start>start(ing|ed)?|begin)|(?P<end>end(ing|ed)?|finish(ed)?|completed?)")


def words_of(header: str) -> list[str]:
    """Split a header into lower-case words without accents: ``Work Order  Qty``, ``dueDate``."""
    apart = spaced(header.replace("#", " no "))
    letters = (c for c in unicodedata.normalize("NFKD", apart) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(letters).casefold())


@lru_cache(maxsize=4096)
def key_of(header: str) -> str:
    """What is left of a header without its case, spaces, punctuation and way to say "number"."""
    return re.sub(r"(?<=.)(number|num|nr|id)$", "no", "".join(words_of(header)))


def split_unit(header: str) -> tuple[str, str | None]:
    """Take the time unit off a header such as ``Run time (h)`` or ``duration_min``."""
    words = " ".join(words_of(header))
    found = re.fullmatch(rf"(.*?) ?(?:in )?\b({'|'.join(UNIT_NAMED)})( (?:per )?{_PIECE})?", words)
    if not found:
        return header, None
    return "per piece" if found[3] else found[1] or header, UNIT_NAMED[found[2]]


def keys_of(header: str) -> set[str]:
    """The keys under which a header is known: whole, and without its unit or its brackets."""
    name = split_unit(header)[0]
    if name == "per piece":
        return {key_of(name)}
    if _MASSES.intersection(words_of(header)[-1:]) and key_of(header).startswith("weight"):
        return {key_of(header)}  # what an order weighs is not how much it matters
    keys = {key_of(header), key_of(name), key_of(re.sub(r"\s*[(\[].*[)\]]$", "", header))}
    words = words_of(header)
    if stamp := _STAMP.fullmatch(" ".join(word for word in words if word not in _FILLERS)):
        is_day = "date" in words and "time" not in words
        keys.add(key_of(f"actual {stamp.lastgroup} {'date' if is_day else 'time'}"))
    return keys


def usual_keys(role: str) -> list[str]:
    return [key_of(name) for name in [role, *USUAL_NAMES.get(role, "").split(",")] if name]
