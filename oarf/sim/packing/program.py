"""The tables that hold the measures to take and the rules to follow."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np

from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.drift import drifts, turning_tests
from oarf.sim.errors import OarfError, did_you_mean
from oarf.sim.formulas import OPERATORS, Apply, Formula, Is, Read, Variable, leaves
from oarf.sim.formulas.tree import walk
from oarf.sim.hard_rules import SECOND, STEP
from oarf.sim.kernel import codes as k
from oarf.sim.kernel import expressions, readers, state
from oarf.sim.kernel.expressions import MOST_OPERANDS, OPERATION_OF
from oarf.sim.kernel.tables import blank, of_rows
from oarf.sim.objective import MEASURABLE, TAKEN_AT_END, Measure, Pattern
from oarf.sim.packing.floor import pack_floor
from oarf.sim.packing.hard_rules import pack_hard_rules
from oarf.sim.packing.scenario import Attribute
from oarf.sim.properties import PROPERTIES, expanded, property_of
from oarf.sim.rule import Condition, Input, Membership, Policy, Rule, Term, transformed
from oarf.sim.shop import Shop
from oarf.sim.textbook import DEFAULTS, TEXTBOOK, parameters_of, score_of
from oarf.sim.visibility import check_subject, is_fixed, is_steady, unreadable
from oarf.sim.wording import formula_text

MOST_CLASSES = 62


@dataclass(frozen=True)
class Ask:
    """Hands a kind of decision to the caller, who sees ``inputs`` of each candidate.

    A class among the inputs reads as 1 or 0. With ``machines``, only their sequencing is asked.
    With ``postpone_by``, a last candidate stands for "not yet": the decision comes up again when
    its candidates may have changed, and after that time at the latest.
    """

    inputs: tuple[Input | DefinedClass, ...] = ()
    machines: tuple[str, ...] = ()
    postpone_by: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.postpone_by < math.inf:
            raise OarfError(
                f"A decision cannot be postponed by {self.postpone_by}; give 0 or more."
            )


@dataclass(frozen=True)
class Program:
    """Policies whose programs have the same ``structure`` differ only in their ``numbers``.

    ``spots`` says where the numbers of each rule's branches start. For each branch, they are each
    condition's two bounds and coefficients, then the constant, and then the coefficients.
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

    @property
    def tunable(self) -> int:
        """How many of the numbers belong to rules."""
        return len(self.numbers) - k.SHARED_NUMBERS

    @staticmethod
    def reseeded(numbers: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """Each row of numbers once for each shift, which adds to the scenario's seed."""
        rows = numbers.repeat(len(shifts), axis=0)
        rows[:, k.NOISE_SEED] += np.tile(shifts, len(numbers))
        return rows

    def noisy(self, factors: np.ndarray, noise: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        """Rows of numbers: the ``tunable`` ones times ``factors``, and noise on every score."""
        rows = np.tile(self.numbers, (len(factors), 1))
        rows[:, k.SHARED_NUMBERS :] *= factors
        rows[:, k.NOISE], rows[:, k.NOISE_SEED] = noise, seeds
        return rows


def pack_program(
    shop: Shop,
    measures: Sequence[Measure],
    policy: Policy,
    asks: Mapping[Decision, Ask] | None = None,
    patterns: tuple[Pattern, ...] = (),
) -> Program:
    packer = _Packer(shop)
    for measure in measures:
        packer.add_measure(measure)
    if len(packer.classes) > MOST_CLASSES:
        raise OarfError(
            f"The objective uses over {MOST_CLASSES} classes and situations; use fewer."
        )
    drifting = [defined for defined in packer.classes if drifts(defined.test)]
    for defined in drifting:
        packer.add_turning_tests(defined)
    rule_at = packer.add_policy(policy, asks or {})
    for pattern in patterns:
        packer.add_pattern(pattern)
    hard_tables, hard_fields = pack_hard_rules(shop, packer.add_formula)
    rows, rules = packer.rows, packer.rows["rules"]
    routing = policy.rule(Decision.ROUTING)
    names = "rules tiers inputs branches conditions factors classes code terms patterns"
    declared = state.State.declared
    tables = {name: of_rows(declared[name].item, rows[name]) for name in names.split()} | {
        **hard_tables,
        "numbers": np.array(packer.numbers, float),
        "covered": np.array(packer.covered, np.int32),
        "rule_at": np.array(rule_at, np.int32),
        "program": blank(
            state.Program,
            **hard_fields,
            terms=len(measures),
            classes=len(packer.classes),
            patterns=len(patterns),
            columns=max(1, *(rule["end_input"] - rule["first_input"] for rule in rules)),
            levels=max((row["level"] for row in rows["code"]), default=0) + MOST_OPERANDS,
            waits=any(rule.waits_up_to for rule in policy.rules),
            tracks_load=packer.needs_load,
            reviews=any(not row["fixed"] for row in rows["classes"])
            or any(m.about == "WorkInProgress" and m.is_maximum for m in measures),
            reclassifies=any(not (row["fixed"] or row["of_shop"]) for row in rows["classes"]),
            drifts=bool(drifting),
            steady=_is_steady(shop, policy)
            and not (patterns or Decision.SEQUENCING in (asks or {})),
            always_common=Decision.ROUTING not in (asks or {})
            and not shop.hard_rules
            and (routing is None or (routing.textbook == "CommonQueue" and not routing.classes)),
        ),
    }
    return Program(tables, tuple(packer.attributes), patterns, packer.spots)


def _is_steady(shop: Shop, policy: Policy) -> bool:
    """Whether the best of a queue can be found without looking at the rest: see kernel/ranks.py."""
    kind = Decision.SEQUENCING
    rule = policy.rule(kind) or Rule(kind, textbook=DEFAULTS[kind])
    if shop.second_resources or shop.hard_rules or any(one.machines for one in policy.rules):
        return False
    return (
        bool(rule.textbook) and not (rule.tiers or rule.waits_up_to) and is_steady(score_of(rule))
    )


def _require_readable(formula: Formula, kind: Decision) -> None:
    if unknown := unreadable(formula, kind):
        raise OarfError(
            f"A rule for {kind.question} cannot read {formula_text(unknown[0])}; remove that term "
            "or class."
        )


@cache
def _ramp(transform: str) -> tuple[float, float, float, bool]:
    """A transform as max(sign × x, least) + shift, and whether its logarithm is then taken."""
    sign, least, shift, is_log = 1.0, -math.inf, 0.0, False
    for node in walk(transformed(transform, Variable("x"))):
        match node:
            case Apply("ln"):
                is_log = True
            case Apply("+", (float(number), _)):
                shift = number
            case Apply("max", (_, float(number))):
                least = number
            case Apply("neg"):
                sign = -1.0
            case Apply():
                raise NotImplementedError(f"The transform {transform} is no ramp.")
    return sign, least, shift, is_log


def _input(reader: int, index: int = 0, as_in: Input | None = None) -> dict[str, Any]:
    sign, least, shift, is_log = _ramp(as_in.transform if as_in else "Identity")
    ramp = {"factor": sign / (as_in.scale if as_in else 1), "least": least, "shift": shift}
    return {"reader": reader, "index": index, "is_log": is_log} | ramp


@dataclass
class _Packer:
    shop: Shop
    rows: dict[str, list[dict[str, Any]]] = field(default_factory=lambda: defaultdict(list))
    numbers: list[float] = field(default_factory=lambda: [0.0] * k.SHARED_NUMBERS)
    covered: list[int] = field(default_factory=list)
    attributes: dict[Attribute, int] = field(default_factory=dict)
    classes: dict[DefinedClass, int] = field(default_factory=dict)
    starts: dict[Formula, int] = field(default_factory=dict)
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

    def add_input(self, *rows: dict[str, Any]) -> int:
        self.rows["inputs"] += rows
        return len(self.rows["inputs"]) - len(rows)

    def reading(self, formula: Formula, owner: str, as_in: Input | None = None) -> dict[str, Any]:
        """The input that reads a formula: by compiled code if there is some, or else as data."""
        found = filter(None, map(property_of, leaves(formula)))
        self.needs_load |= any(one.needs_load for one in found)
        if formula in readers.READER_OF:
            return _input(readers.READER_OF[formula], 0, as_in)
        if isinstance(formula, Read) and not formula.at and formula.name not in PROPERTIES:
            return _input(readers.ATTRIBUTE, self.attribute(formula.name), as_in)
        return _input(readers.FORMULA, self.add_formula(formula, owner), as_in)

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
        at_end = bool(applies_to) and measure.about in TAKEN_AT_END and not measure.is_maximum
        self.rows["terms"].append(
            {
                "measure": k.MEASURES.index(measure.about),
                "statistic": ("Mean", "Total", "Maximum").index(statistic),
                "weighted_by": self.weight(measure.weighted_by, str(measure)),
                "applies_to": self.add_class(applies_to) if applies_to else -1,
                "during": self.add_class(measure.during) if measure.during else -1,
                "first_covered": first,
                "end_covered": len(self.covered),
                "by_order": measure.is_by_order
                and not (measure.about == "WorkInProgress" and measure.is_maximum),
                "at_end": at_end,
                "from_release": measure.is_by_order
                and bool(measure.during or (changing and not at_end)),
            }
        )

    def add_class(self, defined: DefinedClass) -> int:
        """Add a class that gates a term. Each has a bit of its own."""
        if defined not in self.classes:
            self.classes[defined] = len(self.classes)
            code = self.add_formula(defined.test, defined.name)
            row = {"code": code, "of_shop": defined.of == "shop", "fixed": is_fixed(defined)}
            self.rows["classes"].append(row)
        return self.classes[defined]

    def add_turning_tests(self, defined: DefinedClass) -> None:
        """Watch them as classes, as far as there are bits left."""
        tests = turning_tests(defined.test)
        for test in tests if len(tests) > 1 else ():  # with one, the class itself turns only once
            is_new = not any((one.of, one.test) == (defined.of, test) for one in self.classes)
            if is_new and len(self.classes) < MOST_CLASSES:
                self.add_class(replace(defined, test=test))

    def add_formula(self, formula: Formula, owner: str) -> int:
        """Add a formula as code, and return where that starts."""
        if formula not in self.starts:
            self.starts[formula] = len(self.rows["code"])
            self.add_code(expanded(formula, readers.COMPILED), owner, 0)
            self.emit(expressions.END, 0)
        return self.starts[formula]

    def emit(self, operation: int, level: int, **more: float) -> None:
        usual = {"index": 0, "machine": 0, "value": 0.0}
        self.rows["code"].append({"operation": operation, "level": level} | usual | more)

    def add_code(self, formula: Formula, owner: str, level: int) -> None:
        """Add the code that leaves a formula's value at a level of the stack."""
        match formula:
            case Apply(operator, operands):
                for at, operand in enumerate(operands):
                    self.add_code(operand, owner, level + min(at, OPERATORS[operator].operands - 1))
                    if at + 1 >= OPERATORS[operator].operands:
                        self.emit(OPERATION_OF[operator], level)
            case Read() | Variable() if formula.at:
                index = self.add_input(self.reading(replace(formula, at=""), owner))
                machine = self.station(formula.at, owner)
                self.emit(expressions.READ_AT, level, index=index, machine=machine)
            case Read() | Variable():
                index = self.add_input(self.reading(formula, owner))
                self.emit(expressions.READ, level, index=index)
            case Is("machine", name):
                self.emit(expressions.IS_MACHINE, level, index=self.station(name, owner))
            case Is(attribute, name) if attribute == SECOND:
                self.emit(expressions.IS_SECOND, level, index=self.station(name, owner))
            case Is(attribute, name) if attribute == STEP:
                self.emit(expressions.IS_STEP, level, index=pack_floor(self.shop).steps[name])
            case Is("product", name) if name in self.shop.product:
                self.emit(expressions.IS_PRODUCT, level, index=list(self.shop.product).index(name))
            case Is(attribute, text):
                index = self.add_input(_input(readers.ATTRIBUTE, self.attribute((attribute, text))))
                self.emit(expressions.READ, level, index=index)
            case _:
                self.emit(expressions.NUMBER, level, value=float(formula))  # type: ignore[arg-type]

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
            asking = {"asks": True, "seen_as": view, "postpone_by": ask.postpone_by}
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
        rows: list[dict[str, Any]] = []
        for before, one in zip([None, *inputs], inputs, strict=False):
            if isinstance(one, DefinedClass):
                _require_readable(one.test, kind)
                rows.append(_input(readers.FORMULA, self.add_formula(one.test, one.name)))
                continue
            _require_readable(Read(one.about), kind)
            rows.append(self.reading(Read(one.about), one.about, one))
            is_again = isinstance(before, Input) and before.about == one.about
            if is_again and rows[-1]["reader"] != readers.FORMULA:
                rows[-1]["reader"] = readers.AGAIN
        # They are added only now, because the inputs of their formulas must not come between them.
        first = self.add_input(*rows)
        has_formulas = any(row["reader"] == readers.FORMULA for row in rows)
        return {"first_input": first, "end_input": first + len(rows), "has_formulas": has_formulas}

    def add_numbers(self, *values: float) -> int:
        self.numbers += values
        return len(self.numbers) - len(values)

    def add_tiers(self, rule: Rule) -> dict[str, int]:
        rows = self.rows["tiers"]
        for tier, defined in rule.tiers:
            _require_readable(defined.test, rule.decides)
            rows.append({"code": self.add_formula(defined.test, defined.name), "tier": tier})
        return {"first_tier": len(rows) - len(rule.tiers), "end_tier": len(rows)}

    def add_rule(self, rule: Rule) -> None:
        parameters = parameters_of(rule) if rule.textbook else ()
        padding = [0.0] * (k.RULE_NUMBERS - 1 - len(parameters))
        number = self.add_numbers(rule.waits_up_to, *parameters, *padding)
        self.spots[rule] = len(self.numbers)
        together = sorted(rule.inputs, key=lambda one: one.about)  # so that each is read once
        inputs: list[Input | DefinedClass] = [*together, *rule.branch_classes]
        columns = {one: at for at, one in enumerate(inputs)}
        branches, conditions = self.rows["branches"], self.rows["conditions"]
        row = {
            "number": number,
            "first_branch": len(branches) if rule.branches else -1,
            "asks": False,
            "seen_as": 0,
            "postpone_by": 0.0,
            "weighted_by": self.weight(rule.weighted_by, rule.textbook),
        }
        row |= self.add_tiers(rule)
        row |= self.add_inputs(inputs, rule.decides)
        if rule.textbook:
            score = TEXTBOOK[rule.textbook].formula
            score = score if score in readers.READER_OF else score_of(rule)
            first = self.add_input(self.reading(score, rule.textbook))
            row |= {"first_input": first, "end_input": first + 1}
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
