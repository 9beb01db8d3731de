"""The tables that hold the measures to take and the rules to follow."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oarf.sim.classes import DefinedClass, Expression
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.kernel import expressions, reading
from oarf.sim.kernel import layout as k
from oarf.sim.kernel.state import blank, of_rows
from oarf.sim.objective import MEASURABLE, Measure, Pattern
from oarf.sim.packing.floor import pack_floor
from oarf.sim.packing.world import Attribute
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import LOG_FLOOR, Condition, Input, Membership, Policy, Rule, Term
from oarf.sim.shop import Shop
from oarf.sim.textbook import DEFAULTS, TEXTBOOK, parameters_of
from oarf.sim.visibility import check_subject, is_fixed, unreadable

MOST_CLASSES = 62
# Each transform as max(sign × x, least) + shift, and whether its logarithm is then taken.
RAMPS = {
    "Identity": (1, -math.inf, 0, False),
    "Log": (1, LOG_FLOOR, 0, True),
    "LogOnePlus": (1, 0, 1, True),
    "LogOnePlusNegative": (-1, 0, 1, True),
    "PositivePart": (1, 0, 0, False),
    "NegativePart": (-1, 0, 0, False),
}


@dataclass(frozen=True)
class Ask:
    """Hands a kind of decision to the caller, who sees ``inputs`` of each candidate.

    A class among the inputs reads as 1 or 0. With ``machines``, only their sequencing is asked.
    """

    inputs: tuple[Input | DefinedClass, ...] = ()
    machines: tuple[str, ...] = ()


@dataclass(frozen=True)
class Program:
    """Policies whose programs have the same ``structure`` differ only in their ``numbers``.

    ``spots`` says where each rule's numbers start. They are its longest wait and its parameters,
    and then for each branch: each condition's two bounds and coefficients, the constant, and the
    coefficients.
    """

    tables: dict[str, np.ndarray]
    attributes: tuple[Attribute, ...]
    patterns: tuple[Pattern, ...]
    spots: dict[Rule, int]

    @property
    def numbers(self) -> np.ndarray:
        return self.tables["numbers"]

    @property
    def structure(self) -> tuple[Any, ...]:
        fixed = (table.tobytes() for name, table in self.tables.items() if name != "numbers")
        return (self.attributes, *fixed)


def pack_program(
    shop: Shop,
    measures: Sequence[Measure],
    policy: Policy,
    asks: Mapping[Decision, Ask] | None = None,
    patterns: tuple[Pattern, ...] = (),
) -> Program:
    packer = _Packer(shop)
    # Classes that gate terms come first, because each has a bit of its own.
    for measure in measures:
        packer.add_measure(measure)
    if len(packer.classes) > MOST_CLASSES:
        raise OarfError(
            f"The objective uses over {MOST_CLASSES} classes and situations; use fewer."
        )
    rule_at = packer.add_policy(policy, asks or {})
    for pattern in patterns:
        packer.add_pattern(pattern)
    rows, rules = packer.rows, packer.rows["rules"]
    routing = policy.rule(Decision.ROUTING)
    names = "rules tiers inputs branches conditions factors classes code terms patterns"
    tables = {name: of_rows(name, rows[name]) for name in names.split()} | {
        "numbers": np.array(packer.numbers, float),
        "covered": np.array(packer.covered, np.int32),
        "rule_at": np.array(rule_at, np.int32),
        "program": blank(
            "program",
            terms=len(measures),
            classes=len(packer.classes),
            patterns=len(patterns),
            columns=max(1, *(rule["end_input"] - rule["first_input"] for rule in rules)),
            waits=any(rule.waits_up_to for rule in policy.rules),
            tracks_load=packer.needs_load,
            reviews=any(row["gates"] and not row["fixed"] for row in rows["classes"])
            or any(m.about == "WorkInProgress" and m.is_maximum for m in measures),
            always_common=Decision.ROUTING not in (asks or {})
            and (routing is None or (routing.textbook == "CommonQueue" and not routing.classes)),
        ),
    }
    return Program(tables, tuple(packer.attributes), patterns, packer.spots)


def _require_readable(one: Input | DefinedClass, kind: Decision) -> None:
    if leaves := unreadable(one, kind):
        raise OarfError(
            f"A rule for {kind.question} cannot read {leaves[0]}; remove that term or class."
        )


@dataclass
class _Packer:
    shop: Shop
    rows: dict[str, list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))
    numbers: list[float] = field(default_factory=lambda: [0.0] * k.SHARED_NUMBERS)
    covered: list[int] = field(default_factory=list)
    attributes: dict[Attribute, int] = field(default_factory=dict)
    classes: dict[DefinedClass, int] = field(default_factory=dict)
    spots: dict[Rule, int] = field(default_factory=dict)
    needs_load: bool = False

    def station(self, name: str, owner: str) -> int:
        stations = pack_floor(self.shop).stations
        if name not in stations:
            raise OarfError(
                f"{owner} names {name!r}, but the shop has no such machine."
                f"{did_you_mean(name, stations)}"
            )
        return stations[name]

    def machines(self, names: Sequence[str], owner: str) -> list[int]:
        """The numbers of the named machines, and of the members of the named groups."""
        for name in names:
            self.station(name, owner)
        found = (self.station(m.name, owner) for name in names for m in self.shop.members[name])
        return list(dict.fromkeys(found))

    def attribute(self, attribute: Attribute) -> int:
        return self.attributes.setdefault(attribute, len(self.attributes))

    def weight(self, by: str, owner: str) -> int:
        codes = {"": k.UNWEIGHTED, "OrderWeight": k.BY_ORDER_WEIGHT, "OrderQuantity": k.BY_QUANTITY}
        if by in PROPERTIES.keys() - codes.keys():
            raise OarfError(
                f"{owner}: weigh by OrderWeight, OrderQuantity or an attribute of your own."
            )
        return codes.get(by) or self.attribute(by)

    def add_input(self, reader: int, index: int = 0, as_in: Input | None = None) -> int:
        sign, least, shift, is_log = RAMPS[as_in.transform if as_in else "Identity"]
        factor = sign / (as_in.scale if as_in else 1)
        ramp = {"factor": factor, "least": least, "shift": shift, "is_log": is_log}
        self.rows["inputs"].append({"reader": reader, "index": index} | ramp)
        return len(self.rows["inputs"]) - 1

    def add_reading(self, about: Attribute, as_in: Input | None = None) -> int:
        """Add an input that reads a property or an attribute, and return its row."""
        if about not in PROPERTIES:
            return self.add_input(reading.ATTRIBUTE, self.attribute(about), as_in)
        found = PROPERTIES[str(about)]
        self.needs_load |= found.needs_load
        return self.add_input(reading.number_of(found.compute), 0, as_in)

    def add_measure(self, measure: Measure) -> None:
        applies_to, by_machine = measure.applies_to, MEASURABLE[measure.about].over == "machines"
        changing = applies_to is not None and not is_fixed(applies_to)
        if applies_to and changing and measure.is_maximum and measure.about != "WorkInProgress":
            raise OarfError(
                f"{measure} has no meaning, because an order can enter and leave "
                f"{applies_to.name}; use a Mean or Total, or a class that is fixed at release."
            )
        for defined, subject in ((applies_to, "order"), (measure.during, "shop")):
            if defined:
                check_subject(defined, subject)
        first = len(self.covered)
        if by_machine:
            named = self.machines(measure.machines, str(measure))
            self.covered += named or range(len(self.shop.machines))
        statistic = "Maximum" if measure.is_maximum else measure.statistic
        self.rows["terms"].append(
            {
                "measure": k.MEASURES.index(measure.about),
                "statistic": ("Mean", "Total", "Maximum").index(statistic),
                "weighted_by": self.weight(measure.weighted_by, str(measure)),
                "applies_to": self.add_class(applies_to, gates=True) if applies_to else -1,
                "during": self.add_class(measure.during, gates=True) if measure.during else -1,
                "first_covered": first,
                "end_covered": len(self.covered),
                "by_order": measure.is_by_order
                and not (measure.about == "WorkInProgress" and measure.is_maximum),
                "from_release": measure.is_by_order and bool(changing or measure.during),
            }
        )

    def add_class(self, defined: DefinedClass, gates: bool = False) -> int:
        if defined not in self.classes:
            self.classes[defined] = len(self.classes)
            first = len(self.rows["code"])
            self.add_code(defined.test, defined.name)
            self.rows["classes"].append(
                {
                    "first_code": first,
                    "end_code": len(self.rows["code"]),
                    "of_shop": defined.of == "shop",
                    "fixed": is_fixed(defined),
                    "gates": gates,
                }
            )
        return self.classes[defined]

    def add_code(self, expression: Expression, owner: str) -> None:
        def emit(operation: int, index: int = 0, value: float = 0.0) -> None:
            self.rows["code"].append({"operation": operation, "index": index, "value": value})

        match expression:
            case str():
                emit(expressions.READ, self.add_reading(expression))
            case ("at", machine, name):
                emit(expressions.READ_AT, self.add_reading(name), self.station(machine, owner))
            case ("is", "machine", name):
                emit(expressions.IS_MACHINE, self.station(name, owner))
            case ("is", "product", name) if name in self.shop.product:
                emit(expressions.IS_PRODUCT, list(self.shop.product).index(name))
            case ("is", attribute, text):
                emit(expressions.READ, self.add_reading((attribute, text)))
            case ("not" | "abs" as operator, operand):
                self.add_code(operand, owner)
                emit(expressions.NOT if operator == "not" else expressions.ABS)
            case (operator, first, *others):
                self.add_code(first, owner)
                for operand in others:
                    self.add_code(operand, owner)
                    emit(expressions.FIRST_BINARY + expressions.BINARY.index(operator))
            case _:
                emit(expressions.NUMBER, value=float(expression))  # type: ignore[arg-type]

    def add_policy(self, policy: Policy, asks: Mapping[Decision, Ask]) -> list[int]:
        """Add a row for each kind of decision, in order, and return each machine's row."""
        rules = self.rows["rules"]
        for kind in Decision:
            self.add_rule(policy.rule(kind) or Rule(kind, textbook=DEFAULTS[kind]))
        rule_at = [0] * len(self.shop.machines)
        for rule in policy.rules:
            if rule.machines:
                for machine in self.machines(rule.machines, f"Rule {policy.name}"):
                    rule_at[machine] = len(rules)
                self.add_rule(rule)
        for kind, ask in asks.items():
            view = len(rules)
            rules.append(rules[kind] | self.add_inputs(ask.inputs, kind))
            asking = {"asks": True, "seen_as": view}
            if kind != Decision.SEQUENCING:
                rules[kind] |= asking
                continue
            twins: dict[int, int] = {}
            for machine in self.machines(ask.machines, "The learner") or range(len(rule_at)):
                if rule_at[machine] not in twins:
                    twins[rule_at[machine]] = len(rules)
                    rules.append(rules[rule_at[machine]] | asking)
                rule_at[machine] = twins[rule_at[machine]]
        return rule_at

    def add_inputs(self, inputs: Sequence[Input | DefinedClass], kind: Decision) -> dict[str, int]:
        # A class's test adds inputs of its own, which must not come between these.
        for one in inputs:
            if isinstance(one, DefinedClass):
                self.add_class(one)
        rows = self.rows["inputs"]
        first = len(rows)
        for before, one in zip([None, *inputs], inputs, strict=False):
            _require_readable(one, kind)
            if isinstance(one, DefinedClass):
                self.add_input(reading.CLASS, self.classes[one])
            elif isinstance(before, Input) and before.about == one.about:
                self.add_input(reading.AGAIN, 0, one)
            else:
                self.add_reading(one.about, one)
        return {"first_input": first, "end_input": len(rows)}

    def add_numbers(self, *values: float) -> int:
        self.numbers += values
        return len(self.numbers) - len(values)

    def add_tiers(self, rule: Rule) -> dict[str, int]:
        rows = self.rows["tiers"]
        first = len(rows)
        for tier, defined in (
            *((1, c) for c in rule.last),
            *enumerate(rule.first, -len(rule.first)),
        ):
            _require_readable(defined, rule.decides)
            rows.append({"defined": self.add_class(defined), "tier": tier})
        return {"first_tier": first, "end_tier": len(rows)}

    def add_rule(self, rule: Rule) -> None:
        parameters = parameters_of(rule) if rule.textbook else ()
        padding = [0.0] * (k.RULE_NUMBERS - 1 - len(parameters))
        self.spots[rule] = self.add_numbers(rule.waits_up_to, *parameters, *padding)
        together = sorted(rule.inputs, key=lambda one: one.about)  # so that each is read once
        inputs: list[Input | DefinedClass] = [*together, *rule.branch_classes]
        columns = {one: at for at, one in enumerate(inputs)}
        branches, conditions = self.rows["branches"], self.rows["conditions"]
        row = {
            "number": self.spots[rule],
            "first_branch": len(branches) if rule.branches else -1,
            "asks": False,
            "seen_as": 0,
            "weighted_by": self.weight(rule.weighted_by, rule.textbook),
        }
        row |= self.add_tiers(rule)
        row |= self.add_inputs(inputs, rule.decides)
        if rule.textbook:
            row["end_input"] = self.add_input(reading.number_of(TEXTBOOK[rule.textbook].score)) + 1
        self.rows["rules"].append(row)

        def add_sum(number: int, terms: Sequence[tuple[float, Any]]) -> dict[str, int]:
            factors = self.rows["factors"]
            factors += [{"column": columns[of], "number": self.add_numbers(c)} for c, of in terms]
            first = len(factors) - len(terms)
            return {"number": number, "first_factor": first, "end_factor": len(factors)}

        def pairs(terms: tuple[Term, ...]) -> list[tuple[float, Any]]:
            return [(term.coefficient, term.input) for term in terms]

        for branch in rule.branches:
            first = len(conditions)
            for condition in branch.conditions:
                match condition:
                    case Membership(defined):
                        conditions.append(add_sum(self.add_numbers(0.5, math.inf), [(1, defined)]))
                    case Condition(terms, below, at_least):
                        conditions.append(add_sum(self.add_numbers(at_least, below), pairs(terms)))
            span = {"first_condition": first, "end_condition": len(conditions)}
            branches.append(span | add_sum(self.add_numbers(branch.constant), pairs(branch.terms)))

    def add_pattern(self, pattern: Pattern) -> None:
        inputs = [Input(pattern.about)] if pattern.about else []
        first = self.add_inputs(inputs, Decision.SEQUENCING)["first_input"]
        self.rows["patterns"].append(
            {
                "station": self.station(pattern.at, "A pattern") if pattern.at else -1,
                "input": first if inputs else -1,
                "lowest_first": pattern.lowest_first,
                "weight": pattern.weight,
            }
        )
