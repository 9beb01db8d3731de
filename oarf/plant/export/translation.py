"""Translates rules and the formulas that they read into columns over a table of work."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from oarf.plant.export import floor, formulas
from oarf.plant.export.formulas import NEVER
from oarf.plant.export.language import BLANK, Column, Text, Window, columns_in, mapped, parse
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.formulas import Apply, Formula, Is, Leaf, Read, Variable, leaves
from oarf.sim.formulas.operators import SMALLEST
from oarf.sim.hard_rule_scope import bans_on_starting, going_first, is_lasting
from oarf.sim.hard_rules import SECOND, STEP, HardRule
from oarf.sim.properties import PROPERTIES, expanded
from oarf.sim.rule import Branch, Input, Membership, Rule, Term
from oarf.sim.shop import Shop
from oarf.sim.textbook import TIME_TO_FINISH, score_of
from oarf.sim.wording import formula_text

GIVEN = ("line", "copy", "asked_time")  # what every target provides beside the cells
LISTS = {Decision.SEQUENCING: formulas.SEQUENCING, Decision.ROUTING: formulas.ROUTING}
WITH_BANS = {
    Decision.SEQUENCING: formulas.SEQUENCING_WITH_BANS,
    Decision.ROUTING: formulas.ROUTING_WITH_BANS,
}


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
    days_as_midnights: bool = False  # as databases write due days, so 00:00:00 is no time of day


def _cells() -> dict[str, Cell]:
    required = (*formulas.ALWAYS_NEEDED, "utilisation")
    cells = {
        f"given_{role}": Cell(role, kind, role, meaning, role in required)
        for role, (kind, meaning) in formulas.COLUMNS.items()
    }
    return cells | {"step_number": replace(cells["given_step"], kind="position")}


@dataclass
class Translation:
    """``defined`` has every column that there could be, and ``columns`` those that are needed."""

    shop: Shop
    name: str
    decides: Decision
    offered: dict[str, Cell] = field(default_factory=_cells)
    cells: set[str] = field(default_factory=set)
    columns: dict[str, Formula] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    tiers: dict[str, str] = field(default_factory=dict)
    terms: dict[Input, str] = field(default_factory=dict)
    branches: list[tuple[Rule, int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        texts = formulas.FORMULAS | LISTS[self.decides] | formulas.RESULTS
        self.shifts = floor.shift_formulas(self.shop)
        self.defined = {name: parse(text) for name, text in texts.items()} | self.shifts
        self.defined |= floor.clock_formulas(self.shop)
        self.constants = formulas.CONSTANTS | floor.constants(self.shop)
        self.stations = {name: at for at, name in enumerate(floor.station_names(self.shop), 1)}
        if self.decides == Decision.ROUTING:
            # The common queue takes the properties of the machine that would finish first.
            self.defined["finish"] = self.translated(TIME_TO_FINISH)

    def define(self, stem: str, formula: Formula) -> Column:
        count = 1
        while self.defined.setdefault(f"{stem}_{count}", formula) != formula:
            count += 1
        return Column(f"{stem}_{count}")

    # From the rules to formulas over columns

    def add_rules(self, rules: tuple[Rule, ...]) -> None:
        """Add the rules' columns.

        The last rule applies at every machine that has none of its own.
        """
        tests, scores = [], []
        wait: Formula = min(rules[-1].waits_up_to, NEVER)
        tier = self.tier(rules[-1])
        for rule in rules[-2::-1]:
            wait = Apply("if", *self.scope(rule), min(rule.waits_up_to, NEVER), wait)
            tier = Apply("if", *self.scope(rule), self.tier(rule), tier)
        for rule in rules:
            here = self.scope(rule)
            for at, branch in enumerate(rule.branches or [Branch()]):
                self.branches.append((rule, at))
                tests.append([*here, *self.conditions(branch)])
                score = self.sum(branch.terms, branch.constant)
                scores.append(self.textbook(rule) if rule.textbook else score)
        self.defined |= {"longest_wait": wait} | self.choice(tests, scores)
        if any(rule.tiers for rule in rules):
            self.defined |= {"own_tier": tier, "place": parse(formulas.PLACE_BY_TIER)}

    def add_hard_rules(self) -> None:
        """Take what they ban off the lists, and put first what goes first."""
        bans = [rule for rule in bans_on_starting(self.shop) if not rule.asks(SECOND)]
        if bans:
            lasting = [rule for rule in bans if is_lasting(rule.test)]
            self.defined |= {"banned": self.any_of(bans), "banned_for_good": self.any_of(lasting)}
            self.defined |= {name: parse(text) for name, text in WITH_BANS[self.decides].items()}
        if firsts := going_first(self.shop, self.decides):
            tier = Apply("+", self.defined.get("own_tier", 0.0), parse(formulas.HARD_TIER))
            self.defined |= {"goes_first": self.any_of(firsts), "own_tier": tier}
            self.defined["place"] = parse(formulas.PLACE_BY_TIER)

    def any_of(self, rules: list[HardRule]) -> Formula:
        """A column that is left out must not switch a hard rule off, so each one is required."""
        for rule in rules:
            read = leaves(expanded(rule.test))
            if unknown := [leaf for leaf in leaves(rule.test) if not self.can_give(leaf)]:
                raise OarfError(
                    f"An export cannot keep {rule}, as a table of work in progress does not give "
                    f"{formula_text(unknown[0])}.",
                    "Use oarf plan, or write the rule with other properties.",
                )
            for role in filter(None, map(formulas.role_read_by, read)):
                if (name := f"given_{role}") in self.offered:
                    self.offered[name] = replace(self.offered[name], required=True)
        tests = [self.define("hard_rule", self.translated(rule.test)) for rule in rules]
        return Apply("or", 0.0, *tests) if tests else 0.0

    def scope(self, rule: Rule) -> list[Formula]:
        """The test for where or when a rule applies; none for the general one."""
        if rule.during:
            return [self.define("in_situation", self.shown(rule.during.test))]
        machines = [m.name for name in rule.machines for m in self.shop.members[name]]
        return [Apply("or", *map(self.is_station, machines))] if machines else []

    def choice(self, tests: list[list[Formula]], scores: list[Formula]) -> dict[str, Formula]:
        # One flat formula over a column for each branch: spreadsheets limit nesting and length.
        last = float(len(scores))
        if last == 1:
            return {"branch": last, "score": scores[0]}
        firsts = (
            self.define("first_branch", Apply("if", Apply("and", *test), float(at), last))
            for at, test in enumerate(tests[:-1], 1)
        )
        chosen = (
            self.define("branch_score", Apply("if", parse(f"branch == {at}"), score, 0.0))
            for at, score in enumerate(scores, 1)
        )
        return {"branch": Apply("min", *firsts), "score": Apply("+", *chosen)}

    def tier(self, rule: Rule) -> Formula:
        tier: Formula = 0.0
        for number, defined in reversed(rule.tiers):
            member = self.define("in_class", self.shown(defined.test))
            self.tiers[defined.name] = member.name
            tier = self.define("tier", Apply("if", member, float(number), tier))
        return tier

    def conditions(self, branch: Branch) -> Iterator[Formula]:
        for condition in branch.conditions:
            if isinstance(condition, Membership):
                yield self.define("in_class", self.shown(condition.test))
                continue
            total = self.define("condition", self.sum(condition.terms))
            bounds = ((">=", condition.at_least), ("<", condition.below))
            yield Apply("and", 1.0, *(Apply(s, total, at) for s, at in bounds if math.isfinite(at)))

    def sum(self, terms: tuple[Term, ...], constant: float = 0.0) -> Formula:
        products = [Apply("*", term.coefficient, self.term(term.input)) for term in terms]
        return Apply("+", *([constant] if constant or not products else []), *products)

    def term(self, source: Input) -> Column:
        formula = self.shown(source.formula)
        if not isinstance(formula, Column):
            formula = self.define(self.inputs[source.about], formula)
        self.terms[source] = formula.name
        return formula

    def textbook(self, rule: Rule) -> Formula:
        score = score_of(rule)
        if Variable("Random") in leaves(score):
            raise OarfError(f"{rule.textbook} chooses at random, so it has no list; pick another.")
        if Variable("Joined") in leaves(score):
            self.shown(Read("TimeInQueue"))
        return self.shown(score)

    # From the shop's formulas to formulas over columns

    def shown(self, formula: Formula) -> Formula:
        """Translate a formula, and list what it reads among the ``inputs``."""
        for leaf in leaves(formula):
            if isinstance(leaf, Is):
                continue
            if not all(map(self.can_give, leaves(self.shop.resolved(leaf)))):
                about = formula_text(leaf)
                raise OarfError(
                    f"The rule {self.name} reads {about}, which a table of work in progress does "
                    "not give.",
                    "Learn one without it: oarf learn --inputs, followed by the "
                    "properties that your system can supply.",
                )
            if isinstance(leaf, Read):
                self.inputs[formula_text(leaf)] = self.read(leaf).name
        return self.translated(formula)

    def can_give(self, leaf: Leaf) -> bool:
        return all(map(self.is_given, leaves(expanded(leaf))))

    def is_given(self, leaf: Leaf) -> bool:
        if isinstance(leaf, Variable):
            given = formulas.VARIABLES.get(leaf.name)
            return given is not None and {*columns_in(parse(given))} <= self.defined.keys()
        return isinstance(leaf, Is) or leaf.name not in PROPERTIES or _stem(leaf) in self.defined

    def translated(self, formula: Formula) -> Formula:
        match formula:
            case Read():
                return self.read(formula)
            case Variable(name, at):
                return self.at(parse(formulas.VARIABLES[name]), at)
            case Is("machine", name):
                return self.is_station(name)
            case Is("product", name) if name in self.shop.product:
                return parse(f"product_no == {list(self.shop.product).index(name) + 1}")
            case Is(kind, number) if kind == STEP:
                return Apply("==", Column("step_number"), float(number))
            case Is(kind, _) if kind == SECOND:
                return 0.0
            case Is(role, text):
                is_known = role in ("order", "product", "source")
                cell = Column(f"given_{role}") if is_known else self.attribute(role, "text")
                return Window("most", Apply("==", cell, Text(text)), ("order_no",))
            # Each target fails in a way of its own outside an operator's domain.
            case Apply("/" | "mod" as operator, (a, b)) if not _is_positive(b):
                a, b = self.translated(a), self.translated(b)
                return Apply("if", b, Apply(operator, a, b), 0.0)
            case Apply("ln", (a,)) if not _is_positive(a):
                return Apply("ln", Apply("max", self.translated(a), SMALLEST))
            case Apply():
                return formula.map(self.translated)
        return max(min(float(formula), NEVER), -NEVER)  # type: ignore[arg-type]

    def read(self, leaf: Read) -> Column:
        """The column of a property or of a numeric attribute."""
        if (own := self.shop.resolved(leaf)) != leaf:
            return self.define("own_property", self.translated(own))
        if leaf.name not in PROPERTIES:
            cell = self.attribute(leaf.name, "number")
            return self.define("attribute", Window("most", cell, ("order_no",)))
        if (formula := PROPERTIES[leaf.name].formula) is not None:
            return self.define(_stem(leaf), self.translated(expanded(leaf) if leaf.at else formula))
        column = Column(_stem(leaf))
        return self.define(column.name, self.at(column, leaf.at)) if leaf.at else column

    def attribute(self, name: str, kind: str) -> Column:
        cell = Cell(name, kind, name, "an attribute of the order", required=True)
        known = {one: column for column, one in self.offered.items()}
        column = known.get(cell, f"given_attribute_{len(self.offered) - len(_cells()) + 1}")
        self.offered[column] = cell
        return Column(column)

    def is_station(self, name: str) -> Formula:
        return parse(f"station == {self.stations[name]}")

    def at(self, formula: Formula, machine: str) -> Formula:
        """Rewrite a machine's property to read the named machine, even if that has no row."""
        match formula:
            case _ if not machine:
                return formula
            case Window(value=value):
                there = Apply("if", self.is_station(machine), value, BLANK)
                return replace(formula, value=there, by=())
            case Column("station"):
                return float(self.stations[machine])
            case Column(name) if name in formulas.MACHINE or name in self.shifts:
                return self.at(self.defined[name], machine)
        return mapped(formula, lambda part: self.at(part, machine))

    # From formulas to columns in the order of computing

    def need(self, name: str) -> None:
        if name in self.offered:
            self.cells.add(name)
        elif name not in self.columns and name not in GIVEN:
            self.add(name, self.with_constants(self.defined[name]))

    def with_constants(self, formula: Formula) -> Formula:
        if isinstance(formula, Column):
            return self.constants.get(formula.name, formula)
        return mapped(formula, self.with_constants)

    def add(self, name: str, formula: Formula) -> None:
        def own_column(part: Formula) -> Column:
            column = self.define(f"{name}_part", part)
            self.need(column.name)
            return column

        def without_windows(part: Formula) -> Formula:
            return own_column(part) if isinstance(part, Window) else mapped(part, without_windows)

        formula = mapped(formula, without_windows)
        if isinstance(formula, Window) and not isinstance(formula.value, Column):
            formula = replace(formula, value=own_column(formula.value))
        for other in columns_in(formula):
            self.need(other)
        self.columns[name] = formula


def _stem(leaf: Read) -> str:
    return PROPERTIES[leaf.name].label.replace(" ", "_")


def _is_positive(formula: Formula) -> bool:
    """Whether a formula is above 0 whatever it reads. In doubt, it is not."""
    match formula:
        case Apply("max", operands):
            return any(map(_is_positive, operands))
        case Apply("+", (a, Apply("max", (_, 0.0)))):
            return _is_positive(a)
    return isinstance(formula, int | float) and formula > 0
