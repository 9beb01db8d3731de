"""From a schedule to a program, and from an executed program back to rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from decimal import Decimal, localcontext

import numpy as np

from oarf.sim.errors import OarfError, Place, did_you_mean
from oarf.sim.orders import NONE, Orders
from oarf.sim.shop import Shop
from oarf.verify.assignment import is_second_resource, needed, stations
from oarf.verify.claim import word_table
from oarf.verify.language.interpreter import DIGITS, Operation
from oarf.verify.language.syntax import Node, node, walk
from oarf.verify.timeline import Timeline

ENDS, INSTANT, STARTS = range(3)


def as_written(time: float) -> Decimal:
    """The shortest decimal that reads back as this time, to at most 30 places."""
    return Decimal(f"{Decimal(repr(time)):.30f}".rstrip("0").rstrip("."))


def program_of(t: Timeline, number: Callable[[float], Decimal] = as_written) -> Node:
    """Write any schedule, right or wrong, as a program. Each stretch is one operation.

    At each time, operations end, then those of no length run, then the others start.
    """
    starts, ends = ([number(time) for time in column.tolist()] for column in (t.start, t.end))
    events = []
    for row, (start, end) in enumerate(zip(starts, ends, strict=True)):
        events += (
            [(start, STARTS, row), (end, ENDS, row)] if end > start else [(start, INSTANT, row)]
        )
    commands, clock = [], Decimal(0)
    for time, phase, row in sorted(events):
        if time != clock:
            commands.append(node("at", node("number", clock := time)))
        if phase != ENDS:
            with localcontext(prec=DIGITS):
                commands += _begin(t, row, ends[row] - starts[row])
        if phase != STARTS:
            commands += _finish(t, row)
    return node("block", *commands)


def _task(t: Timeline, row: int) -> str:
    return str(t.orders.name[t.order[row]])


def _begin(t: Timeline, row: int, duration: Decimal) -> Iterator[Node]:
    machine, second = ("" if at == NONE else t.name(at) for at in (t.machine[row], t.second[row]))
    step = int(t.step[row] - t.orders.first_step[t.order[row]]) + 1
    operation = node("operation", node("number", duration), machine, step, bool(t.is_setup[row]))
    yield node("plan", "c", node("operations", operation), second)
    yield node("asgn", _task(t, row), node("cars", node("car", "c")))


def _finish(t: Timeline, row: int) -> Iterator[Node]:
    order, first = t.order[row], node("number", Decimal(0))
    yield node("exe", _task(t, row), first)
    yield node("free", _task(t, row), first)
    if row + 1 == t.first_row[t.orders.first_step[order + 1]] and not t.may_stop_early[order]:
        yield node("comp", _task(t, row))


def places_of(shop: Shop) -> dict[str, int]:
    return {name: sum(one.places for one in members) for name, members in shop.members.items()}


def order_numbers(orders: Orders) -> dict[str, int]:
    """The order that each task name stands for: ``"A"`` or ``t_A`` for A, and ``t8`` for 8."""
    exact = {str(name): at for at, name in enumerate(orders.name)}
    return {f"t{'' if n[:1].isdigit() else '_'}{n}": at for n, at in exact.items()} | exact


def check_names(program: Node, source: str, shop: Shop) -> None:
    """Refuse a machine or second resource that the shop does not have."""
    is_second = dict(zip(stations(shop), is_second_resource(shop), strict=False))
    for part, _ in walk(program):
        if part.kind in ("plan", "operation"):
            name = part.parts[2 if part.kind == "plan" else 1]
            if name and is_second.get(name) != (part.kind == "plan"):
                kind = "second resource" if part.kind == "plan" else "machine"
                raise OarfError(
                    f"the shop has no {kind} called {name!r}.",
                    did_you_mean(name, is_second.keys() - {name}),
                    Place(source, part.line),
                )


def rows_of(
    trace: list[Operation], source: str, shop: Shop, orders: Orders
) -> dict[str, np.ndarray]:
    """The executed operations as rows. One that names no resource gets that of its step."""
    numbers, index = order_numbers(orders), stations(shop)
    steps = []
    for one in trace:
        if one.task not in numbers:
            nearest = did_you_mean(one.task, map(str, orders.name[:2000]))
            raise OarfError(f"task {one.task} is not an order.", nearest, Place(source, one.line))
        first, end = orders.first_step[numbers[one.task] : numbers[one.task] + 2]
        if one.step > end - first:
            raise OarfError(
                f"this would be step {one.step} of {one.task}, which has {end - first}",
                "remove the operation, or say which step it goes on with.",
                Place(source, one.line),
            )
        steps.append(first + one.step - 1)
    step = np.array(steps, int)
    machine = np.array([index.get(one.machine, NONE) for one in trace], int)
    second = np.array([index.get(one.resource, NONE) for one in trace], int)
    sole = word_table(orders, index)[orders.resource[orders.first_alternative[step]]]
    is_implied = (machine == NONE) & (np.diff(orders.first_alternative)[step] == 1)
    return {
        "step": step,
        "machine": np.where(is_implied, sole, machine),
        "second_resource": np.where(second == NONE, needed(shop, orders, step), second),
        "start": np.array([one.start for one in trace], float),
        "end": np.array([one.end for one in trace], float),
        "is_setup": np.array([one.is_setup for one in trace], bool),
    }
