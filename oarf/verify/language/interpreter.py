"""Runs a program over the five-part state, with a clock. ``coq/Language.v`` defines the same."""

from __future__ import annotations

import operator
from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal, localcontext
from typing import Any

from oarf.sim.errors import OarfError
from oarf.verify.language.syntax import Node, command_text
from oarf.words import counted

MOST_LOOP_COMMANDS = 200_000
LARGEST = 10**15
DIGITS = 60
ZERO = Decimal(0)

# What a task expression stands for: its cars in order, or None for ``fin``.
Cars = tuple[int, ...] | None


class StuckError(OarfError):
    """A command that no rule of the semantics allows in the present state."""

    command: Node | None = None
    time = ZERO


@dataclass
class TaskState:
    cars: Cars = ()
    steps_done: int = 0
    free_from: Decimal = ZERO


@dataclass
class Car:
    """``resource`` is the second resource that it holds a unit of, if any."""

    resource: str
    line: int
    locations: deque[int] = field(default_factory=deque)
    task: str = ""
    attached: Decimal = ZERO


@dataclass(frozen=True)
class Location:
    """A place on ``machine`` that is held for one operation since the time ``taken``."""

    duration: Decimal
    machine: str
    step: int
    is_setup: bool
    taken: Decimal
    line: int


@dataclass(frozen=True)
class Operation:
    """An operation that was executed. ``step`` counts from 1 along the order's route."""

    task: str
    step: int
    machine: str
    resource: str
    start: Decimal
    end: Decimal
    is_setup: bool
    line: int


@dataclass
class State:
    """The three stores and two heaps of the paper, with the clock and what has been executed."""

    tasks: dict[str, TaskState] = field(default_factory=dict)
    cars: dict[str, int] = field(default_factory=dict)
    variables: dict[str, Decimal] = field(default_factory=dict)
    car_heap: dict[int, Car] = field(default_factory=dict)
    location_heap: dict[int, Location] = field(default_factory=dict)
    clock: Decimal = ZERO
    trace: list[Operation] = field(default_factory=list)


def run(program: Node, places: Mapping[str, int] | None = None) -> State:
    """Run a program from the empty state. A name that is not in ``places`` has one place."""
    machine = _Interpreter(places or {})
    with localcontext(prec=DIGITS):
        machine.block(program)
    return machine.state


def leak(state: State) -> Car | None:
    """A car that the program took and did not free. Every location belongs to a car."""
    return next(iter(state.car_heap.values()), None)


_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "plus": operator.add,
    "minus": operator.sub,
    "times": operator.mul,
    "equal": operator.eq,
    "same": operator.eq,
    "at_most": operator.le,
}
_CONSTANTS = {"true": True, "false": False, "fin": None, "no_task": (), "no_car": None}


class _Interpreter:
    def __init__(self, places: Mapping[str, int]) -> None:
        self.state, self.places = State(), places
        self.held: Counter[str] = Counter()
        self.cars_made = self.locations_made = self.loop_commands = self.line = 0

    def block(self, block: Node) -> None:
        for command in block.parts:
            self.line = command.line
            try:
                getattr(self, f"do_{command.kind}")(*command.parts)
            except StuckError as error:
                if error.command:
                    raise
                stuck = StuckError(f"{command_text(command)} cannot run: {error.message.cause}")
                stuck.command, stuck.time = command, self.state.clock
                raise stuck from None

    # Expressions

    def value(self, expression: Node) -> Any:
        kind, parts, state = expression.kind, expression.parts, self.state
        if kind in _CONSTANTS:
            return _CONSTANTS[kind]
        if kind in _OPERATORS:
            result = _OPERATORS[kind](*map(self.value, parts))
            if abs(result) >= LARGEST:
                raise StuckError(f"a value reaches {LARGEST:.0e}")
            return result
        match kind:
            case "number" | "car_number":
                return parts[0]
            case "variable" | "car":
                store = state.cars if kind == "car" else state.variables
                if parts[0] not in store:
                    raise StuckError(f"{parts[0]} has no value yet")
                return store[parts[0]]
            case "not":
                return not self.value(parts[0])
            case "and" | "or":
                return (all if kind == "and" else any)(map(self.value, parts))
            case "task":
                return state.tasks[parts[0]].cars if parts[0] in state.tasks else ()
            case "car_of":
                return self.item(self.cars_of(parts[0]), parts[1], f"task {parts[0]}", "car")
            case "task_length":
                return Decimal(len(self.value(parts[0]) or ()))
            case "car_length":
                address = self.value(parts[0])
                return ZERO if address is None else Decimal(len(self.car(address).locations))
        first, more = map(self.value, parts)
        if first is None or more is None:
            raise StuckError("a finished task cannot be joined to anything")
        return (*first, *more) if kind == "join" else (*first, more)

    def item(self, items: Any, index: Node, owner: str, what: str) -> int:
        at = self.value(index)
        if not (0 <= at < len(items) and at == int(at)):
            has = counted(len(items), what)
            raise StuckError(f"{owner} has {has}, counted from 0, so none is {at}")
        return items[int(at)]

    def cars_of(self, name: str) -> tuple[int, ...]:
        cars = self.state.tasks.setdefault(name, TaskState()).cars
        if cars is None:
            raise StuckError(f"task {name} is already complete")
        return cars

    def car(self, address: int | None) -> Car:
        if address not in self.state.car_heap:
            raise StuckError("that car was never planned, or is already freed")
        return self.state.car_heap[address]

    # Resources

    def take(self, name: str) -> None:
        if name and self.held[name] >= self.places.get(name, 1):
            raise StuckError(f"{name} is taken by {' and '.join(self.holders(name)[:3])}")
        self.held[name] += 1

    def holders(self, name: str) -> list[str]:
        heap = self.state.location_heap
        return [
            (f"task {car.task}" if car.task else "a car") + f" (line {car.line})" * bool(car.line)
            for car in self.state.car_heap.values()
            if car.resource == name or any(heap[at].machine == name for at in car.locations)
        ]

    def reserve(self, car: Car, operation: Node) -> None:
        expression, machine, step, is_setup = operation.parts
        duration = self.value(expression)
        if duration < 0:
            raise StuckError(f"an operation cannot take {duration}")
        self.take(machine)
        self.locations_made += 1
        location = Location(duration, machine, step, is_setup, self.state.clock, self.line)
        self.state.location_heap[self.locations_made] = location
        car.locations.append(self.locations_made)

    # Commands

    def do_assign(self, name: str, expression: Node) -> None:
        self.state.variables[name] = self.value(expression)

    def do_if(self, test: Node, then: Node, otherwise: Node) -> None:
        self.block(then if self.value(test) else otherwise)

    def do_while(self, test: Node, body: Node) -> None:
        while self.value(test):
            self.loop_commands += max(len(body.parts), 1)
            if self.loop_commands > MOST_LOOP_COMMANDS:
                raise StuckError(f"the loops have not ended after {MOST_LOOP_COMMANDS:,} commands")
            self.block(body)

    def do_at(self, expression: Node) -> None:
        time = self.value(expression)
        if time < self.state.clock:
            raise StuckError(f"the clock already shows {self.state.clock}")
        self.state.clock = time

    def do_plan(self, name: str, operations: Node, resource: str) -> None:
        self.take(resource)
        self.cars_made += 1
        car = self.state.car_heap[self.cars_made] = Car(resource, self.line)
        for operation in operations.parts:
            self.reserve(car, operation)
        self.state.cars[name] = self.cars_made

    def do_add(self, name: str, operation: Node) -> None:
        self.reserve(self.car(self.value(Node("car", (name,)))), operation)

    def do_asgn(self, name: str, cars: Node) -> None:
        if self.cars_of(name):
            raise StuckError(
                f"task {name} still has a car; free it, or attach the new one with att"
            )
        self.do_att(name, cars)

    def do_att(self, name: str, cars: Node) -> None:
        self.cars_of(name)
        for expression in cars.parts:
            if (address := self.value(expression)) is None:
                continue
            car = self.car(address)
            if car.task:
                raise StuckError(f"that car already serves task {car.task}")
            car.task, car.attached = name, self.state.clock
            self.state.tasks[name].cars = (*self.cars_of(name), int(address))

    def do_look(self, name: str, car: Node, index: Node) -> None:
        address = self.item(self.car(self.value(car)).locations, index, "the car", "operation")
        self.state.variables[name] = self.state.location_heap[address].duration

    def do_exe(self, name: str, index: Node) -> None:
        state = self.state
        car = self.car(self.value(Node("car_of", (name, index))))
        if not car.locations:
            raise StuckError("that car has no operation left")
        task, place = state.tasks[name], state.location_heap.pop(car.locations.popleft())
        start = max(place.taken, car.attached, task.free_from)
        task.free_from = end = start + place.duration
        step = place.step or task.steps_done + 1
        if not place.is_setup:
            task.steps_done = step
        self.held[place.machine] -= 1
        state.clock = max(state.clock, end)
        state.trace.append(
            Operation(
                name, step, place.machine, car.resource, start, end, place.is_setup, place.line
            )
        )

    def do_free(self, name: str, index: Node) -> None:
        address = self.value(Node("car_of", (name, index)))
        if left := len(self.car(address).locations):
            raise StuckError(f"that car still has {counted(left, 'operation')} to execute")
        self.held[self.state.car_heap.pop(address).resource] -= 1
        self.state.tasks[name].cars = tuple(at for at in self.cars_of(name) if at != address)

    def do_comp(self, name: str) -> None:
        if self.cars_of(name):
            raise StuckError(f"task {name} still has a car; free it first")
        self.state.tasks[name].cars = None
