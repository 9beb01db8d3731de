"""Writes a shop's orders and a program as a Coq file that proves the program correct."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal

import numpy as np

from oarf.sim.orders import NONE
from oarf.verify.language.interpreter import MOST_LOOP_COMMANDS
from oarf.verify.language.syntax import Node, walk
from oarf.verify.language.translation import order_numbers, program_of
from oarf.verify.timeline import Timeline

FORMAT_VERSION = 1
FINEST = 10**7
# Coq reads many short lists much faster than one long one.
CHUNK = 40

_OPENING = """\
(* oarf certificate, format {format}. Times are those of the schedule multiplied by {scale}.
   Names are numbered as listed at the end. *)
From Coq Require Import List ZArith.
From Oarf Require Import Language Checker Soundness.
Import ListNotations.
Open Scope Z_scope.

Definition named (n : name) := Some n.
Definition nothing : option name := None.
Definition no_resource := [nothing].
Definition only_car := [CarVar 1].
Definition first := Number 0.
"""
_CLOSING = """
Theorem schedule_is_verified : verified the_problem the_program.
Proof. apply (soundness _ {fuel}). vm_compute. reflexivity. Qed.
Print Assumptions schedule_is_verified.
"""

# The Coq term for each kind of node. t, c and x mark the names of tasks, cars and variables.
_TERMS = {
    "assign": "Assign {x} {}",
    "if": "If {} {} {}",
    "while": "While {} {}",
    "asgn": "Asgn {t} {}",
    "att": "Att {t} {}",
    "free": "Free {t} {}",
    "comp": "Comp {t}",
    "plan": "Plan {c} {} {}",
    "add": "Add {c} {}",
    "look": "Look {x} {} {}",
    "exe": "Exe {t} {}",
    "at": "At {}",
    "operation": "Op {} {} {} {}",
    "number": "Number {}",
    "variable": "Var {x}",
    "plus": "Plus {} {}",
    "minus": "Minus {} {}",
    "times": "Times {} {}",
    "car_length": "CarLength {}",
    "task_length": "TaskLength {}",
    "no_car": "NoCar",
    "car_number": "CarNumber {}",
    "car": "CarVar {c}",
    "car_of": "CarOf {t} {}",
    "no_task": "NoTask",
    "fin": "Fin",
    "task": "TaskVar {t}",
    "append": "Append {} {}",
    "join": "Join {} {}",
    "true": "BTrue",
    "false": "BFalse",
    "equal": "Equal {} {}",
    "at_most": "AtMost {} {}",
    "same": "Same {} {}",
    "not": "Not {}",
    "or": "Or {} {}",
    "and": "And {} {}",
}


def scale_of(t: Timeline) -> tuple[int, bool]:
    """The least power of ten that makes all times whole, and whether they still need rounding."""
    times = np.r_[t.start, t.end, t.orders.release, t.orders.actual]
    for power in range(round(math.log10(FINEST))):
        if np.abs(times - times.round(power)).max() <= 1e-9:
            return 10**power, False
    return FINEST, True


def is_whole(program: Node) -> bool:
    return all(one.parts[0] % 1 == 0 for one, _ in walk(program) if one.kind == "number")


class Certificate:
    """The Coq proof of ``program``, which must have whole numbers; by default, of the timeline."""

    def __init__(self, t: Timeline, program: Node | None = None) -> None:
        self.t = t
        self.scale, is_rounded = scale_of(t)
        # What rounding, and the checker's tolerance, can add to the length of one stretch.
        self.slack = math.ceil(2 * t.tolerance * self.scale) + 1 if is_rounded else 0
        self.program = program or program_of(t, lambda time: Decimal(self.ticks(time)))
        self.tasks = {name: at + 1 for name, at in order_numbers(t.orders).items()}
        self.names: dict[str, dict[str, int]] = {"c": {}, "x": {}, "t": {}}

    def ticks(self, time: float) -> int:
        return round(float(time) * self.scale)

    def text(self) -> str:
        t = self.t
        has_loops = any(one.kind == "while" for one, _ in walk(self.program))
        resources = [
            f"({at + 1}, {_list(map(str, units))})%positive"
            for at, units in enumerate(self._units())
        ]
        begun = np.flatnonzero(~t.may_stop_early | (np.bincount(t.order, None, len(t.orders)) > 0))
        lines = [
            _OPENING.format(format=FORMAT_VERSION, scale=self.scale),
            *_chunked("the_resources", "(name * list positive)", resources),
            *_chunked("the_orders", "order", [self._order(order) for order in begun.tolist()]),
            "Definition the_problem := Problem the_resources the_orders.\n",
            *_chunked("the_commands", "command", list(map(self._command, self.program.parts))),
            "Definition the_program := Block the_commands.",
            _CLOSING.format(fuel=MOST_LOOP_COMMANDS if has_loops else 0),
            *(_legend("resource", at, one.name) for at, one in enumerate(t.floor)),
            *(_legend("order", at, str(t.orders.name[at])) for at in begun.tolist()),
        ]
        return "\n".join(lines) + "\n"

    def _units(self) -> Iterator[range]:
        first = 1
        for one in self.t.floor:
            count = min(one.places, len(self.t.step) + 1)
            yield range(first, first + count)
            first += count

    def _order(self, order: int) -> str:
        t = self.t
        first, end = t.orders.first_step[order : order + 2]
        if t.may_stop_early[order]:
            end = t.step[t.first_row[end] - 1] + 1
            if t.claim.steps_started is not None:
                end = max(end, first + t.claim.steps_started[order])
        release = self.ticks(max(t.orders.release[order], 0)) - self.slack
        return f"Order {order + 1} {_integer(release)} {_list(map(self._step, range(first, end)))}"

    def _step(self, step: int) -> str:
        t, orders = self.t, self.t.orders
        rows = slice(*t.first_row[step : step + 2])
        slack = self.slack * max(rows.stop - rows.start, 1)
        # A step that changes machine takes between the least and the most of their durations.
        used = t.alternative[rows]
        shared = [self.ticks(time) for time in orders.actual[used[used != NONE]]]
        is_moved = len(set(t.machine[rows])) > 1
        ways = []
        for way in range(*orders.first_alternative[step : step + 2]):
            times = [self.ticks(orders.actual[way]), *(shared if is_moved else ())]
            least = 0 if t.may_be_partial[step] else max(min(times) - slack, 0)
            ways += [
                f"Way {on} {least} {max(times) + slack}"
                for on in self._members(orders.resource[way])
            ]
        needs = orders.needs[step]
        return (
            f"Step {_list(ways)} {'no_resource' if needs == NONE else _list(self._members(needs))}"
        )

    def _members(self, word: int) -> list[str]:
        members = self.t.shop.members.get(self.t.orders.word(word), ())
        return [self._part(one.name) for one in members] or ["nothing"]

    def _command(self, command: Node) -> str:
        return (
            self._term(command)
            if command.kind in ("if", "while")
            else f"Do ({self._term(command)})"
        )

    def _term(self, one: Node) -> str:
        template, parts = _TERMS[one.kind], list(one.parts)
        names = {
            mark: self._number(mark, parts.pop(0)) for mark in "tcx" if f"{{{mark}}}" in template
        }
        return template.format(*map(self._part, parts), **names)

    def _number(self, mark: str, name: str) -> int:
        if mark == "t" and name in self.tasks:
            return self.tasks[name]
        known = self.names[mark]
        return known.setdefault(name, len(known) + 1) + (len(self.t.orders) if mark == "t" else 0)

    def _part(self, part: Node | str | bool | Decimal | int) -> str:
        match part:
            case Node("block", commands):
                return f"(Block {_list(map(self._command, commands))})"
            case Node("cars" | "operations", items):
                text = _list(map(self._term, items))
                return "only_car" if text == "[CarVar 1]" else text
            case Node():
                text = self._term(part)
                return "first" if text == "Number 0" else f"({text})"
            case str():
                return f"(named {self.t.index[part] + 1})" if part else "nothing"
            case bool():
                return str(part).lower()
        return _integer(int(part))


def _integer(value: int) -> str:
    return f"({value})" if value < 0 else str(value)


def _list(items: Iterable[str]) -> str:
    return f"[{'; '.join(items)}]"


def _chunked(name: str, kind: str, items: list[str]) -> Iterator[str]:
    """Define a list as a tree of short ones."""
    level = 0
    while len(items) > CHUNK:
        chunks = [items[at : at + CHUNK] for at in range(0, len(items), CHUNK)]
        items = [f"{name}_{level}_{at}" for at in range(len(chunks))]
        for part, chunk in zip(items, chunks, strict=True):
            yield _definition(part, kind, chunk, level)
        level += 1
    yield _definition(name, kind, items, level) + "\n"


def _definition(name: str, kind: str, items: list[str], level: int) -> str:
    body = ";\n  ".join(items)
    return f"Definition {name} : list {kind} := {'concat ' * bool(level)}[\n  {body}]."


def _legend(kind: str, at: int, name: str) -> str:
    """The name is quoted, because ``*)`` inside a string does not end a Coq comment."""
    quoted = name.replace('"', '""')
    return f'(* {kind} {at + 1}: "{quoted}" *)'
