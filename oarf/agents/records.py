"""Policies as plain data for JSON: each part under the name of its class. Nothing in it is run."""

from __future__ import annotations

from dataclasses import is_dataclass
from typing import Any

from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.formulas import Node, as_stored, from_stored
from oarf.sim.rule import Branch, Condition, Input, Membership, Policy, Rule, Term, stated

_PARTS = (DefinedClass, Input, Term, Condition, Membership, Branch, Rule, Policy)


def _name(part: type) -> str:
    return getattr(part, "STORED_AS", part.__name__)


def as_record(value: Any) -> Any:
    if isinstance(value, Decision):
        return {"Decision": value.term}
    if isinstance(value, Node):
        return as_record(as_stored(value))
    if is_dataclass(value):
        own = {name: as_record(one) for name, one in stated(value).items()}
        return {_name(type(value)): own}
    return [*map(as_record, value)] if isinstance(value, tuple) else value


def from_record(record: Any, *also: type) -> Any:
    """``also`` are the classes that it may hold besides the parts of a policy."""
    if isinstance(record, list):
        return tuple(from_record(one, *also) for one in record)
    if not isinstance(record, dict):
        return record
    ((name, own),) = record.items()
    if name == "Decision":
        return Decision[str(own).upper()]
    part = {_name(one): one for one in (*_PARTS, *also)}[name]
    values = {key: from_record(one, *also) for key, one in dict(own).items()}
    if part is DefinedClass:
        values["test"] = from_stored(values["test"])
    return part(**values)
