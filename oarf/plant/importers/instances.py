"""Reads the job-shop, flexible job-shop and assembly files of the scheduling literature."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from oarf.files import read_text
from oarf.plant.importers.draft import ORDERS, Draft, DraftBelief, ImportOptions, Notes
from oarf.plant.orders.frames import frame_of
from oarf.plant.tables.cells import check_size, is_workbook
from oarf.plant.tables.delimited import SEPARATORS
from oarf.sim.errors import OarfError
from oarf.sim.orders import Order, OrderStep, orders_of
from oarf.sim.precedence import in_working_order
from oarf.sim.shop import Machine, Shop
from oarf.sim.validation import MOST_MACHINES
from oarf.words import counted

_NUMBER = r"-?[0-9]{1,15}(\.[0-9]*)?"
_COMMENT = r"(#|//|^\s*```).*"

Job = list[dict[float, float]]  # for each step, its duration by machine number


@dataclass(frozen=True)
class Line:
    place: str
    numbers: list[float]

    def fail(self, cause: str) -> NoReturn:
        raise OarfError(f"{self.place}: {cause}")


def is_instance(path: Path, encoding: str | None) -> bool:
    """Tell a benchmark file from a table, which has a header with separators."""
    if is_workbook(path) or path.suffix.lower() in (".csv", ".tsv"):
        return False
    check_size(path)
    top = [re.sub(_COMMENT, "", line) for line in read_text(path, encoding)[:20_000].split("\n")]
    first = next((at for at, line in enumerate(top) if _is_numbers(line)), None)
    if path.suffix.lower() in (".fjs", ".jss") or not any(
        mark in "".join(top) for mark in SEPARATORS
    ):
        return True
    return first is not None and not any("\t" in line.strip() for line in top[:first])


def read_instance(path: Path | str, encoding: str | None = None) -> Shop:
    """The shop of a benchmark file: orders J1, J2..., machines numbered as in the file."""
    return _read(Path(path), encoding, Notes())


def instance_draft(path: Path, options: ImportOptions, notes: Notes) -> Draft:
    shop = replace(_read(path, options.encoding, notes), time_unit=options.unit or "minute")
    assert shop.orders is not None
    notes.assumed.append("Every order is there at time 0, and the goal is a short makespan.")
    return Draft(
        kind="benchmark",
        summary=f"{counted(len(shop.orders), 'order')} with {len(shop.orders.step):,} steps on "
        f"{counted(len(shop.machines), 'machine')}",
        shop=shop,
        beliefs=(DraftBelief("longSchedulesCost", "Makespan", statistic=None),),
        tables={ORDERS: frame_of(shop.orders).drop("due", "weight")},
    )


def _read(path: Path, encoding: str | None, notes: Notes) -> Shop:
    header, *lines = _lines(path, encoding)
    if _is_assembly(header, lines):
        return _assembly(path, header, lines, notes)
    jobs, machines = _sizes(header)
    layout, routes = _routes(path, header, lines, jobs, machines)
    used = {number for _, job in routes for step in job for number in step}
    flexible = layout == "flexible"
    first = 0 if 0 in used or not (flexible or machines in used) else 1
    for line, job in routes:
        _check(line, job, range(first, first + machines))
    notes.found.append(f"The {layout} layout, with machines counted from {first}.")
    if idle := machines - len(used):
        notes.found.append(f"{counted(idle, 'machine')} that no step uses.")
    orders = orders_of(
        Order(
            f"J{at}", [OrderStep({f"M{int(m)}": time for m, time in step.items()}) for step in job]
        )
        for at, (_, job) in enumerate(routes, 1)
    )
    floor = tuple(Machine(f"M{number}") for number in range(first, first + machines))
    return Shop(path.stem, floor, orders=orders)


def _is_assembly(header: Line, lines: list[Line]) -> bool:
    """It announces operations, arcs and machines. No job of the other layouts is just an arc."""
    if len(header.numbers) != 3 or not lines or any(number % 1 for number in header.numbers):
        return False
    operations, arcs, _ = header.numbers
    if not arcs:
        return len(lines) == operations
    return all(len(line.numbers) == 2 for line in lines[: int(arcs)]) and len(lines) > operations


def _assembly(path: Path, header: Line, lines: list[Line], notes: Notes) -> Shop:
    """An order is a set of operations that arcs connect, and a step has its operation's number."""
    count, machines = _sizes(replace(header, numbers=header.numbers[::2]))
    arcs, operations = lines[: int(header.numbers[1])], lines[int(header.numbers[1]) :]
    if len(operations) != count:
        header.fail(
            f"this line announces {counted(count, 'operation')}, but after the arcs come "
            f"{counted(len(operations), 'line')}; give each operation one line."
        )
    ways = []
    for line in operations:
        ways += (job := _flexible(replace(line, numbers=[1, *line.numbers])))
        _check(line, job, range(machines))
    awaited: list[list[int]] = [[] for _ in range(count)]
    job_of = [[step] for step in range(count)]
    for line in arcs:
        if wrong := [one for one in line.numbers if one % 1 or not 0 <= one < count]:
            line.fail(f"there is no operation {wrong[0]:g}; they run from 0 to {count - 1}.")
        before, later = map(int, line.numbers)
        awaited[later].append(before)
        small, large = sorted((job_of[before], job_of[later]), key=len)
        for step in small if small is not large else ():
            large.append(step)
            job_of[step] = large
    jobs: dict[int, list[int]] = {}
    for step in in_working_order(awaited, str, str(path)):
        jobs.setdefault(id(job_of[step]), []).append(step)
    number = {step: at for job in jobs.values() for at, step in enumerate(job, 1)}

    def step_of(step: int) -> OrderStep:
        on = {f"M{int(machine)}": time for machine, time in ways[step].items()}
        return OrderStep(on, name=str(step), after=[number[before] for before in awaited[step]])

    notes.found.append("The assembly layout: steps and machines keep their numbers, from 0.")
    orders = (Order(f"J{at}", [*map(step_of, job)]) for at, job in enumerate(jobs.values(), 1))
    floor = tuple(Machine(f"M{at}") for at in range(machines))
    return Shop(path.stem, floor, orders=orders_of(orders))


def _is_numbers(text: str) -> bool:
    words = text.split()
    return bool(words) and all(re.fullmatch(_NUMBER, word) for word in words)


def _lines(path: Path, encoding: str | None) -> list[Line]:
    """The lines of numbers. Words may stand above them, and as Taillard's two headings."""
    lines: list[Line] = []
    check_size(path)
    for at, whole in enumerate(read_text(path, encoding).split("\n"), 1):
        text = re.sub(_COMMENT, "", whole).strip()
        if _is_numbers(text):
            lines.append(Line(f"{path}, line {at}", [float(word) for word in text.split()]))
        elif (lines or re.match(r"[0-9]+\s+[0-9]", text)) and not re.fullmatch(
            r"(?i)(times|machines)?[\s:+]*", text
        ):
            if re.match(r"(?i)nb of jobs|instance", text):
                raise OarfError(f"{path}, line {at}: a second instance starts; keep one a file.")
            word = next(word for word in text.split() if not _is_numbers(word))
            raise OarfError(
                f"{path}, line {at}: {word[:40]!r} is not a number; correct it, or start a "
                "comment with #."
            )
    if not lines:
        raise OarfError(
            f"{path} is neither a table nor a benchmark file, which starts with the numbers of "
            "jobs and machines, such as '6 6'."
        )
    return lines


def _sizes(header: Line) -> tuple[int, int]:
    sizes = header.numbers[:2]
    if len(sizes) < 2 or any(size < 1 or size % 1 for size in sizes):
        header.fail("the first line must give the numbers of jobs and machines, such as '6 6'.")
    if sizes[1] > MOST_MACHINES:
        header.fail(f"{sizes[1]:,.0f} machines are more than the {MOST_MACHINES:,} of a shop.")
    return int(sizes[0]), int(sizes[1])


def _routes(
    path: Path, header: Line, lines: list[Line], jobs: int, machines: int
) -> tuple[str, list[tuple[Line, Job]]]:
    named_flexible = path.suffix.lower() == ".fjs"
    if not named_flexible and len(lines) == 2 * jobs and len(lines[0].numbers) == machines:
        pairs = zip(lines[:jobs], lines[jobs:], strict=True)
        return "two-matrix", [(order, _of_matrices(times, order)) for times, order in pairs]
    if len(lines) != jobs:
        header.fail(
            f"this line announces {counted(jobs, 'job')}, but {counted(len(lines), 'line')} of "
            "numbers follow; give each job one line."
        )
    is_plain = all(len(line.numbers) == 2 * machines for line in lines)
    if named_flexible or (not is_plain and all(map(_is_flexible, lines))):
        return "flexible", [(line, _flexible(line)) for line in lines]
    routes = [(line, _of_pairs(line)) for line in lines]
    short = [line for line, job in routes if len(job) != machines]
    if len(short) == 1 and jobs > 2:
        short[0].fail(f"every other job has {machines} steps, but not this one; is it cut short?")
    return "job-shop", routes


def _of_matrices(times: Line, order: Line) -> Job:
    if len(times.numbers) != len(order.numbers):
        order.fail(f"{len(order.numbers)} machines go with {len(times.numbers)} times above.")
    return [{machine: time} for machine, time in zip(order.numbers, times.numbers, strict=True)]


def _of_pairs(line: Line) -> Job:
    numbers = line.numbers[:-2] if line.numbers[-2:] == [-1, -1] else line.numbers
    if len(numbers) % 2:
        line.fail("a job is pairs of machine and time, but one number is missing or left over.")
    return [{machine: time} for machine, time in zip(numbers[::2], numbers[1::2], strict=True)]


def _is_flexible(line: Line) -> bool:
    try:
        _flexible(line)
    except OarfError:
        return False
    return True


def _flexible(line: Line) -> Job:
    numbers = iter(line.numbers)

    def take() -> float:
        if (number := next(numbers, None)) is None:
            line.fail("the job ends before all its announced steps and machines are given.")
        return number

    def count(what: str) -> range:
        if (number := take()) < 1 or number % 1:
            line.fail(f"{number:g} is no number of {what}; give a whole number of 1 or more.")
        return range(int(number))

    job: Job = []
    for _ in count("steps"):
        choices = [(take(), take()) for _ in count("machines")]
        if len(dict(choices)) < len(choices):
            line.fail(f"step {len(job) + 1} lists a machine twice; keep one.")
        job.append(dict(choices))
    if next(numbers, None) is not None:
        line.fail(f"numbers are left over after the {len(job)} announced steps.")
    return job


def _check(line: Line, job: Job, machines: range) -> None:
    if not job:
        line.fail("the job has no step; give it one.")
    for machine, time in (choice for step in job for choice in step.items()):
        if machine % 1 or int(machine) not in machines:
            line.fail(
                f"there is no machine {machine:g}; they run from {machines[0]} to {machines[-1]}."
            )
        if time < 0:
            line.fail(f"a step takes {time:g}; give it a duration of 0 or more.")
