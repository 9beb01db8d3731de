"""Turns a policy into a calculation: the columns that lead from the table to each list."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache

from oarf.plant.export import floor, formulas
from oarf.plant.export.language import BLANK, Formula, Window, mapped, names_in, parse, parts
from oarf.sim.classes import Expression
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.figures import figures
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Input, Membership, Policy, Rule, Term
from oarf.sim.shop import SECONDS_IN, Shop
from oarf.sim.textbook import DEFAULTS, TEXTBOOK, parameters_of
from oarf.sim.wording import policy_text

FORMAT_VERSION = 1
MONDAY = datetime(2024, 1, 1)  # time 0 of a shop that has no start date; shifts begin on a Monday
GIVEN = ("line", "copy", "asked_time")  # what every target provides beside the cells
RESULTS = ("fault", "station", "coming", "branch", "score", "place", "list_line")
_LISTS = {Decision.SEQUENCING: formulas.SEQUENCING, Decision.ROUTING: formulas.ROUTING}
_parsed = cache(parse)


@dataclass(frozen=True)
class Cell:
    """A column of the table, read as text, a word in lower case, a number, a duration or a time.

    A ``position`` is a number that is blank where the cell holds other text. ``factor`` turns
    the column's unit into the shop's.
    """

    role: str
    kind: str
    header: str
    meaning: str
    required: bool = False
    factor: float = 1.0


@dataclass(frozen=True)
class Plan:
    """``columns`` are in the order of computing. A window is a whole column, and reads one.

    ``inputs`` names the column of each property and attribute that the rules read, and
    ``branches`` lists what the numbers in the column ``branch`` stand for, from 1.
    """

    shop: Shop
    policy: Policy
    decides: Decision
    rules: tuple[Rule, ...]
    cells: dict[str, Cell]
    columns: dict[str, Formula]
    lookups: dict[str, floor.Lookup]
    inputs: dict[str, str]
    terms: dict[Input, str]
    branches: tuple[tuple[Rule, int], ...]

    @property
    def stations(self) -> list[str]:
        return floor.station_names(self.shop)

    @property
    def start(self) -> datetime:
        return (self.shop.start or MONDAY).replace(tzinfo=None)

    @property
    def seconds(self) -> int:
        return SECONDS_IN[self.shop.time_unit]

    def with_headers(self, headers: Mapping[str, str], factors: Mapping[str, float]) -> Plan:
        """The same calculation on a table whose columns have other names and units, by role."""
        cells = {
            name: replace(c, header=headers.get(c.role, c.header), factor=factors.get(c.role, 1.0))
            for name, c in self.cells.items()
        }
        return replace(self, cells=cells)

    def description(self) -> list[str]:
        """Lines for the head of an export: the rule, the table, and what is left out."""
        table = {c.header: c for c in self.cells.values()}
        return [
            f"The rule {self.policy.name} of {self.shop.name}, exported by oarf "
            f"(format {FORMAT_VERSION}).",
            "",
            *policy_text(Policy(self.policy.name, self.rules)).splitlines(),
            *self.notes(),
            "",
            "The table has a row for each step of each open order, with these columns. Times are "
            f"{self.shop.time_unit}s, or dates such as 2024-01-31 14:30.",
            *(f"  {h}{' (needed)' * c.required}: {c.meaning}" for h, c in table.items()),
        ]

    def notes(self) -> list[str]:
        """What the policy or the shop holds that the lists do not cover."""
        present = figures(self.shop).decisions
        notes = [
            f"{self.policy.name} also decides {rule.decides.question}, which is left out here; "
            + (
                f"add --decision {rule.decides.term.lower()} for that."
                if rule.decides in _LISTS
                else "its results count on that rule too."
            )
            for rule in self.policy.rules
            if rule.decides != self.decides
            and rule.decides in present
            and (rule.textbook != DEFAULTS[rule.decides] or rule.parameters)
        ]
        if self.shop.second_resources and self.decides == Decision.SEQUENCING:
            notes.append("Skip an order on a list while the second resource that it needs is busy.")
        return list(dict.fromkeys(notes))


def plan_for(shop: Shop, policy: Policy, decides: Decision = Decision.SEQUENCING) -> Plan:
    if decides not in _LISTS:
        raise OarfError(f"No list can say {decides.question}; choose sequencing or routing.")
    if decides == Decision.ROUTING and (shop.travel or shop.vehicles):
        raise OarfError(
            "Routing in this shop depends on trips, which a table of work in progress does not "
            "give; only its sequencing can be listed."
        )
    general = policy.rule(decides) or Rule(decides, textbook=DEFAULTS[decides])
    rules = (*(r for r in policy.rules if r.decides == decides and r.machines), general)
    builder = _Builder(shop, policy.name, decides)
    builder.add_rules(rules)
    for name in (*RESULTS, "now", "given_step", *builder.inputs.values()):
        builder.need(name)
    if decides == Decision.ROUTING:
        builder.need("is_common_queue")
    tables = floor.lookups(shop, common_queues=decides == Decision.ROUTING)
    used = {"copies"} | {
        part[1][1]
        for formula in builder.columns.values()
        for part in parts(formula)
        if isinstance(part, tuple) and part[0] == "look_up"
    }
    return Plan(
        shop,
        policy,
        decides,
        rules,
        {name: cell for name, cell in builder.offered.items() if name in builder.cells},
        builder.columns,
        {name: table for name, table in tables.items() if name in used},
        builder.inputs,
        builder.terms,
        tuple(builder.branches),
    )


def column_of(about: str) -> str:
    return PROPERTIES[about].compute.__name__


def _cells() -> dict[str, Cell]:
    required = (*formulas.ALWAYS_NEEDED, "utilisation")
    cells = {
        f"given_{role}": Cell(role, kind, role, meaning, role in required)
        for role, (kind, meaning) in formulas.COLUMNS.items()
    }
    return cells | {"step_number": replace(cells["given_step"], kind="position")}


@dataclass
class _Builder:
    shop: Shop
    name: str
    decides: Decision
    offered: dict[str, Cell] = field(default_factory=_cells)
    cells: set[str] = field(default_factory=set)
    columns: dict[str, Formula] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    terms: dict[Input, str] = field(default_factory=dict)
    branches: list[tuple[Rule, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        texts = formulas.FORMULAS | _LISTS[self.decides] | formulas.RESULTS
        self.shifts = floor.shift_formulas(self.shop)
        self.defined = {name: _parsed(text) for name, text in texts.items()} | self.shifts
        self.constants = formulas.CONSTANTS | floor.constants(self.shop)
        self.stations = {name: at for at, name in enumerate(floor.station_names(self.shop), 1)}

    # From the rules to formulas

    def define(self, stem: str, formula: Formula) -> str:
        count = 1
        while self.defined.setdefault(f"{stem}_{count}", formula) != formula:
            count += 1
        return f"{stem}_{count}"

    def add_rules(self, rules: tuple[Rule, ...]) -> None:
        """The last rule holds wherever no other does."""
        tests, scores = [], []
        wait: Formula = min(rules[-1].waits_up_to, formulas.CONSTANTS["NEVER"])
        for rule in rules:
            machines = [m.name for name in rule.machines for m in self.shop.members[name]]
            here = [("or", *(self.is_station(name) for name in machines))] if machines else []
            if here:
                wait = ("if", *here, min(rule.waits_up_to, formulas.CONSTANTS["NEVER"]), wait)
            for at, branch in enumerate(rule.branches or [Branch()]):
                self.branches.append((rule, at))
                tests.append([*here, *self.conditions(branch)])
                score = self.sum(branch.terms, branch.constant)
                scores.append(self.textbook(rule) if rule.textbook else score)
        self.defined |= {"longest_wait": wait} | self.choice(tests, scores)

    def choice(self, tests: list[list[Formula]], scores: list[Formula]) -> dict[str, Formula]:
        # One flat formula over a column for each branch: spreadsheets limit nesting and length.
        last = float(len(scores))
        if last == 1:
            return {"branch": last, "score": scores[0]}
        firsts = (
            self.define("first_branch", ("if", ("and", *test), float(at), last))
            for at, test in enumerate(tests[:-1], 1)
        )
        chosen = (
            self.define("branch_score", ("if", ("==", "branch", float(at)), score, 0.0))
            for at, score in enumerate(scores, 1)
        )
        return {"branch": ("min", *firsts), "score": ("+", *chosen)}

    def conditions(self, branch: Branch) -> Iterator[Formula]:
        for condition in branch.conditions:
            if isinstance(condition, Membership):
                yield self.define("in_class", self.test(condition.of.test))
                continue
            total = self.define("condition", self.sum(condition.terms))
            bounds = ((">=", condition.at_least), ("<", condition.below))
            yield ("and", 1.0, *((sign, total, at) for sign, at in bounds if math.isfinite(at)))

    def sum(self, terms: tuple[Term, ...], constant: float = 0.0) -> Formula:
        products = [("*", term.coefficient, self.term(term.input)) for term in terms]
        return ("+", constant, *products) if constant or not products else ("+", *products)

    def term(self, source: Input) -> str:
        column = self.read(source.about)
        x = column if source.scale == 1 else ("/", column, source.scale)
        formula = _filled(_parsed(formulas.TRANSFORMS[source.transform]), {"x": x})
        self.terms[source] = column if formula == column else self.define(column, formula)
        return self.terms[source]

    def textbook(self, rule: Rule) -> Formula:
        if rule.textbook not in formulas.TEXTBOOK_SCORES:
            raise OarfError(f"{rule.textbook} chooses at random, so it has no list; pick another.")
        score = _parsed(formulas.TEXTBOOK_SCORES[rule.textbook])
        abouts = {column_of(about): about for about in PROPERTIES} | {"joined": "TimeInQueue"}
        for name in names_in(score):
            if name in abouts:
                self.read(abouts[name])
        values = zip(TEXTBOOK[rule.textbook].parameters, parameters_of(rule), strict=True)
        return _filled(score, dict(values))

    def read(self, about: str) -> str:
        """The column of a property or of a numeric attribute."""
        if about not in PROPERTIES:
            cell = self.attribute(about, "number")
            column = self.define("attribute", Window("most", cell, ("order_no",)))
        elif (column := column_of(about)) not in self.defined:
            raise OarfError(
                f"The rule {self.name} reads {about}, which a table of work in progress does not "
                "give. Learn one without it: oarf learn --inputs, followed by the properties "
                "that your system can supply."
            )
        self.inputs[about] = column
        return column

    def attribute(self, name: str, kind: str) -> str:
        cell = Cell(name, kind, name, "an attribute of the order", required=True)
        known = {one: column for column, one in self.offered.items()}
        column = known.get(cell, f"given_attribute_{len(self.offered) - len(_cells()) + 1}")
        self.offered[column] = cell
        return column

    def is_station(self, name: str) -> Formula:
        return ("==", "station", float(self.stations[name]))

    def test(self, expression: Expression) -> Formula:
        match expression:
            case str():
                return self.read(expression)
            case ("is", "machine", name):
                return self.is_station(name)
            case ("is", "product", name) if name in self.shop.product:
                return ("==", "product_no", list(self.shop.product).index(name) + 1.0)
            case ("is", role, text):
                known = role in ("order", "product", "source")
                cell = f"given_{role}" if known else self.attribute(role, "text")
                return Window("most", ("==", cell, ("text", text)), ("order_no",))
            case ("at", machine, about):
                shown = dict(self.inputs)
                there = self.define(column_of(about), self.at(self.read(about), machine))
                self.inputs = shown | {f"{about} at {machine}": there}
                return there
            case ("/" | "**" as sign, first, *others):
                result = self.test(first)
                for other in map(self.test, others):
                    combined = (sign, result, other)
                    result = ("if", other, combined, 0.0) if sign == "/" else combined
                return result
            case (operator, *operands):
                return (operator, *map(self.test, operands))
        return float(expression)  # type: ignore[arg-type]

    def at(self, formula: Formula, machine: str) -> Formula:
        """A machine's property at the named machine, even if no row is about that one."""
        if isinstance(formula, Window):
            return replace(
                formula, value=("if", self.is_station(machine), formula.value, BLANK), by=()
            )
        if formula == "station":
            return float(self.stations[machine])
        if isinstance(formula, str) and (formula in formulas.MACHINE or formula in self.shifts):
            return self.at(self.defined[formula], machine)
        return mapped(formula, lambda part: self.at(part, machine))

    # From formulas to columns

    def need(self, name: str) -> None:
        if name in self.offered:
            self.cells.add(name)
        elif name not in self.columns and name not in GIVEN:
            self.add(name, _filled(self.defined[name], self.constants))

    def add(self, name: str, formula: Formula) -> None:
        def own_column(part: Formula) -> str:
            column = self.define(f"{name}_part", part)
            self.need(column)
            return column

        def without_windows(part: Formula) -> Formula:
            return own_column(part) if isinstance(part, Window) else mapped(part, without_windows)

        formula = mapped(formula, without_windows)
        if isinstance(formula, Window) and not isinstance(formula.value, str):
            formula = replace(formula, value=own_column(formula.value))
        for other in names_in(formula):
            self.need(other)
        self.columns[name] = formula


def _filled(formula: Formula, values: Mapping[str, Formula]) -> Formula:
    """Put values in place of names, and drop a minimum or the like that has one operand."""
    if isinstance(formula, str):
        return values.get(formula, formula)
    if isinstance(formula, tuple) and formula[0] in ("min", "max") and len(formula) == 2:
        return _filled(formula[1], values)
    return mapped(formula, lambda part: _filled(part, values))
