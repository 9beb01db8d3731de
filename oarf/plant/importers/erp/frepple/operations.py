"""Finds the ways in which frePPLe can make an item, and what each way uses and yields."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

from oarf.plant.importers.erp.frepple.sheets import Model
from oarf.plant.importers.erp.records import Record, grouped

MOST_LEVELS = 20
TYPES = ("fixed_time", "time_per", "routing", "alternate", "split")


@dataclass(frozen=True)
class Way:
    """One way to make an item: its ``steps`` in order, and their parent operations."""

    steps: tuple[Record, ...]
    owners: tuple[Record, ...] = ()

    @property
    def operations(self) -> tuple[Record, ...]:
        return self.owners + self.steps


@dataclass(frozen=True)
class LotSizes:
    """The limits on a manufacturing order's quantity, and the pieces that a unit of it yields."""

    minimum: float
    multiple: float | None
    maximum: float | None
    yields: float
    yields_fixed: float

    def for_pieces(self, pieces: float) -> float:
        """The quantity of the next lot, when so many pieces are still wanted."""
        quantity = max((pieces - self.yields_fixed) / self.yields, self.minimum)
        most = self.maximum or math.inf
        if self.multiple:
            quantity = math.ceil(quantity / self.multiple - 1e-9) * self.multiple
            most = max(most // self.multiple, 1) * self.multiple if self.maximum else most
        return min(quantity, most)

    def pieces(self, quantity: float) -> float:
        return quantity * self.yields + self.yields_fixed


def type_of(operation: Record) -> str:
    """An operation's type. An empty cell is fixed_time; with no such column it is time_per."""
    if not operation.table.has("type"):
        return "time_per"
    kind = operation.get("type", "fixed_time").removeprefix("operation_").replace(" ", "_")
    if kind not in TYPES:
        raise operation.error("type", f"{kind!r} is no type of operation; use {', '.join(TYPES)}.")
    return kind


class Operations:
    def __init__(self, model: Model) -> None:
        self.model, self.named = model, model.named("operation")
        self.flows = grouped(model["operation material"], "operation")
        # For each parent operation: its sub-operations, each after the row with its priority and
        # dates.
        self.parts: dict[str, list[tuple[Record, Record]]] = {}
        for record in model["operation"]:
            if record["owner"]:
                self.parts.setdefault(record["owner"], []).append((record, record))
        for record in model["suboperation"]:
            part = self.called(record, "suboperation")
            self.parts.setdefault(record["operation"], []).append((record, part))
        owned = {part["name"] for parts in self.parts.values() for _, part in parts}
        self.makers: dict[str, list[Record]] = {}
        for name, operation in self.named.items():
            if name not in owned and (item := self.item_of(operation)):
                self.makers.setdefault(item, []).append(operation)

    def called(self, record: Record, field: str) -> Record:
        if record[field] not in self.named:
            raise record.error(field, f"the sheet 'operation' has no row {record[field]!r}.")
        return self.named[record[field]]

    def item_of(self, operation: Record) -> str | None:
        """The item that an operation names, or else the only one that it or its parts produce."""
        if operation["item"]:
            return operation["item"]
        parts = [part for _, part in self.parts.get(operation["name"], [])]
        made = {part["item"] for part in parts if part["item"]} or {
            flow["item"]
            for one in (operation, *parts)
            for flow in self.flows.get(one["name"], [])
            if flow.get("quantity", 1) > 0
        }
        return made.pop() if len(made) == 1 else None

    def choices_for(self, item: str, location: str | None) -> list[Record]:
        """The operations that frePPLe would choose for an item by itself, the preferred first."""
        makers = self.makers.get(item, [])
        makers = [one for one in makers if one["location"] in (None, location)] or makers
        return _by_priority(self.model.effective(makers))

    def ways_of(self, choices: list[Record]) -> list[Way]:
        return [way for operation in choices for way in self._ways(operation, ())]

    def _ways(self, operation: Record, owners: tuple[Record, ...]) -> Iterator[Way]:
        name, kind = operation["name"], type_of(operation)
        if operation in owners or len(owners) > MOST_LEVELS:
            raise operation.error("owner", f"the operation {name!r} is its own owner; correct it.")
        if name not in self.parts:
            yield Way((operation,), owners)
            return
        part_of = dict(self.parts[name])
        links, above = self.model.effective(part_of), (*owners, operation)
        if kind == "split":
            fact = f"{name} is split over several operations"
            self.model.unmodelled.add("alternate-routes", operation, "type", fact)
            links = _by_priority(links)[-1:]  # here a priority is a share
        if kind in ("alternate", "split"):
            for link in _by_priority(links):
                yield from self._ways(part_of[link], above)
            return
        steps: list[Record] = []
        for link in sorted(links, key=lambda link: link.get("priority", 1)):
            ways = list(self._ways(part_of[link], above))
            if len(ways) > 1:
                fact = f"a step of {name} has alternates"
                self.model.unmodelled.add("alternate-routes", part_of[link], "type", fact)
            steps += ways[0].steps if ways else ()
        if steps:
            yield Way(tuple(steps), above)

    def flows_of(self, way: Way) -> list[Record]:
        flows = (flow for one in way.operations for flow in self.flows.get(one["name"], []))
        return self.model.effective(flows)

    def sizes_of(self, way: Way, item: str | None) -> LotSizes:
        sized = next((one for one in way.owners if type_of(one) == "routing"), way.steps[0])
        made = [flow for flow in self.flows_of(way) if flow["item"] == item]
        made = [flow for flow in made if flow.get("quantity", 1) > 0]
        return LotSizes(
            sized.get("size minimum", 1),
            sized["size multiple"],
            sized["size maximum"],
            sum(flow.get("quantity", 1) for flow in made) or 1,
            sum(flow.get("fixed quantity", 0) for flow in made),
        )


def _by_priority(records: list[Record]) -> list[Record]:
    """The preferred first. Priority 0 means that only a planner may choose it."""
    chosen = (record for record in records if record["priority"] != 0)
    return sorted(chosen, key=lambda record: record.get("priority", 1))
