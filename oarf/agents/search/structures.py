"""The structures that the search tries: initial rules, and variations on a good one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from oarf.agents.inputs import (
    ABOVE,
    LOG,
    PLAIN,
    default_inputs,
    plain_names,
    scaled_input,
    spare_inputs,
)
from oarf.agents.search import encoding
from oarf.agents.search.encoding import WAITING, without
from oarf.agents.search.sample import Column, Sample
from oarf.agents.search.shifting import shifted
from oarf.agents.shipped import suited_to
from oarf.agents.task import Task
from oarf.evaluation.baselines import tiered_variants
from oarf.sim.cards import questions_in
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.formulas import Read, leaves
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Condition, Input, Membership, Policy, Rule, Term
from oarf.sim.shop_statistics import shop_statistics
from oarf.sim.situations import situations_for
from oarf.words import rounded

MOST_BRANCHES = 4
MOST_INPUTS = 18
WASTE = {"SetupTimeNeeded", "ExtraDuration"}
Samples = Mapping[Decision, Sample]


class Structures:
    """Proposes policies for a task. Their rules read nothing but ``columns``."""

    def __init__(self, task: Task) -> None:
        self.task, shop, objective = task, task.evaluator.shop, task.evaluator.objective
        allowed = task.settings.inputs
        self.core = {k: default_inputs(shop, objective, k, allowed) for k in task.decisions}
        unranked = replace(objective, priorities=())
        self.usual = {k: default_inputs(shop, unranked, k, allowed) for k in task.decisions}
        self.spare = {k: spare_inputs(shop, k, allowed) for k in task.decisions}
        self.plain = {k: plain_names(shop, objective, k, allowed) for k in task.decisions}
        gates = (one for m in task.evaluator.measures for one in (m.applies_to, m.during) if one)
        named = dict.fromkeys([*gates, *situations_for(shop, objective)])
        self.classes = [one for one in named if is_allowed(one, allowed)]
        self.step = rounded(shop_statistics(shop).mean_step, 2)
        self.wait = Input("TimeUntilArrival", ABOVE, rounded(self.step / 5, 2))
        self.may_wait = not allowed or self.wait.about in allowed
        self.urgency = [
            Term(coefficient, scaled_input(shop, name, PLAIN))
            for name, coefficient in (("TimeUntilDue", 1), ("WorkAlongRoute", -0.7))
            if not allowed or name in allowed
        ]

    def columns(self, policy: Policy) -> dict[Decision, list[Column]]:
        columns: dict[Decision, list[Column]] = {}
        for kind in self.task.decisions:
            columns[kind] = [*self.core[kind], *self.spare[kind], *self._classes(kind)]
            columns[kind] += map(Input, self.plain[kind])
            objective, base = self.task.evaluator.objective, self.task.baseline.rule(kind)
            for rule in (base, *tiered_variants(objective, base)) if base else ():
                columns[kind] += rule.classes
            if kind == Decision.SEQUENCING:
                columns[kind] += [
                    self.wait,
                    Input(self.wait.about),
                    *(term.input for term in self.urgency),
                ]
        for one in (policy, *(self.shipped() if policy == self.task.baseline else ())):
            for rule in self.trees(one):
                columns[rule.decides] += [*(Input(one.about) for one in rule.inputs), *rule.classes]
        return columns

    def trees(self, policy: Policy) -> list[Rule]:
        """The rules of a policy that the search may change."""
        return [
            rule
            for rule in policy.rules
            if rule.branches
            and rule.decides in self.task.decisions
            and rule.machines == self._machines(rule.decides)
        ]

    def _machines(self, kind: Decision) -> tuple[str, ...]:
        return self.task.settings.machines if kind == Decision.SEQUENCING else ()

    def placed(self, rule: Rule) -> Rule:
        """Set a new tree's machines, and put last what the baseline puts last for a limit."""
        baseline, allowed = self.task.baseline.rule(rule.decides), self.task.settings.inputs
        avoided = baseline.last if baseline and self.task.evaluator.objective.constraints else ()
        last = tuple(one for one in avoided if is_allowed(one, allowed))
        return replace(rule, machines=self._machines(rule.decides), last=last)

    def _classes(self, kind: Decision) -> list[DefinedClass]:
        return [one for one in self.classes if kind != Decision.PRODUCTION or one.of == "shop"]

    def _likeliest(self, kind: Decision, sample: Sample) -> list[Input]:
        """The usual inputs and the user's attributes; then the highest priorities, if they fit."""
        varying = [one for one in self.core[kind] if sample.varies(one)]
        sure = [one for one in varying if one in self.usual[kind] or one.about not in PROPERTIES]
        return [*dict.fromkeys(sure + varying)][: max(MOST_INPUTS, len(sure))]

    def copies(self, samples: Samples) -> dict[Decision, Rule]:
        """For each kind of decision, one linear score that chooses as the sampled policy did."""
        rules = {}
        for kind, sample in samples.items():
            inputs = self._likeliest(kind, sample) or [
                one for one in self.spare[kind] if sample.varies(one)
            ]
            if inputs:
                branch = Branch(tuple(Term(0.0, one) for one in inputs))
                rule = self.placed(Rule(kind, (branch,)))
                rules[kind] = encoding.with_weights(rule, sample.imitation(sample.design(rule)))
        return rules

    def shipped(self) -> Iterator[Policy]:
        """The shipped rules that suit the objective, as they are and without their waiting."""
        evaluator, allowed = self.task.evaluator, self.task.settings.inputs
        weighted = any(measure.weighted_by == "OrderWeight" for measure in evaluator.measures)
        for one in suited_to(evaluator.shop, evaluator.objective):
            for unread in (set(), WAITING):
                unread = unread | (set() if weighted else {"OrderWeight"})
                rules = [
                    self.placed(without(rule, unread))
                    for rule in one.rules
                    if rule.decides in self.task.decisions
                ]
                read = {source.about for rule in rules for source in rule.inputs}
                if rules and (not allowed or read <= {*allowed}):
                    policy = reduce(encoding.with_rule, rules, self.task.baseline)
                    yield from dict.fromkeys([policy, self._favouring_classes(policy)])

    def adapted(self, policy: Policy, samples: Samples) -> Iterator[Policy]:
        """Yield a shipped rule with penalties, of several sizes, on setups and slower machines."""
        for rule in self.trees(policy):
            if rule.decides != Decision.SEQUENCING or rule.decides not in samples:
                continue
            sample, read = samples[rule.decides], {one.about for one in rule.inputs}
            unknown = [one for one in self.core[rule.decides] if one.about in WASTE - read]
            unknown = [one for one in unknown if sample.varies(one)]
            for strength in (2, 5, 12) if unknown else ():
                yield encoding.with_rule(policy, with_terms(rule, sample, unknown, strength))

    def _favouring_classes(self, policy: Policy) -> Policy:
        """The policy, taking the orders of the objective's classes before all others."""
        rule = policy.rule(Decision.SEQUENCING)
        if rule is None or not rule.branches:
            return policy
        shortest = Term(0.1, scaled_input(self.task.evaluator.shop, "Duration", LOG))
        favoured = [
            Branch((shortest,), -2.0, (Membership(one),))
            for one in self.classes
            if one.of == "order"
        ]
        branches = (*favoured[: MOST_BRANCHES - len(rule.branches)], *rule.branches)
        return encoding.with_rule(policy, replace(rule, branches=branches))

    def first(self, samples: Samples, promising: Policy) -> list[Policy]:
        """Copies of the best textbook rules, split where the objective suggests.

        A ``promising`` shipped rule takes the place of the plainest copy.
        """
        copies = self.copies(samples)
        if not copies:
            return []
        main = Decision.PRODUCTION if Decision.PRODUCTION in copies else min(copies)
        rule, sample = copies[main], samples[main]
        by_class = reduce(split, map(Membership, self._classes(main)[::-1]), rule)
        by_class = encoding.with_weights(by_class, sample.imitation(sample.design(by_class)))
        forms = dict.fromkeys(self._by_urgency(form, sample) for form in (by_class, rule))
        alone = [encoding.with_rule(self.task.baseline, form) for form in forms]
        if promising != self.task.baseline:
            alone = [self._with_flow_time(promising), *alone[:-1]]
        has_tree = {tree.decides for tree in self.trees(alone[0])}
        others = [copy for kind, copy in copies.items() if kind not in has_tree]
        shop, objective = self.task.evaluator.shop, self.task.evaluator.objective
        shifting = [
            encoding.with_rule(self.task.baseline, one)
            for kind, copy in copies.items()
            for one in shifted(shop, objective, copy, samples[kind])
        ]
        whole = reduce(encoding.with_rule, others, alone[0])
        return list(dict.fromkeys([*shifting, whole, *alone]))

    def _with_flow_time(self, policy: Policy) -> Policy:
        """Add the input FlowTime if a maximum is limited, as a rule needs it to keep the limit."""
        if any(limit.measure.is_maximum for limit in self.task.evaluator.objective.constraints):
            for rule in self.trees(policy):
                ages = [one for one in self.core[rule.decides] if one.about == "FlowTime"]
                policy = encoding.with_rule(policy, with_inputs(rule, ages))
        return policy

    def _by_urgency(self, rule: Rule, sample: Sample) -> Rule:
        """Set apart the orders that are due sooner than the queues ahead of them will clear."""
        if rule.decides != Decision.SEQUENCING or all(one.about != "Slack" for one in rule.inputs):
            return rule
        terms = tuple(t for t in self.urgency if np.ptp(sample.columns[t.input]) > 0)
        total = sample.sum([(term.coefficient, term.input) for term in terms])
        bound = float(np.clip(3, *np.quantile(total, [0.2, 0.7])))
        return split(rule, Condition(terms, bound)) if terms else rule

    def widened(self, policy: Policy, samples: Samples) -> Policy:
        """A stored policy, with room for the inputs and classes that the objective now suggests.

        A card, or a tree with as many branches as a network's, makes way for one score like it.
        """
        for tree in self.trees(policy):
            if sample := samples.get(tree.decides):
                rule = tree
                if len(tree.branches) > MOST_BRANCHES or any(
                    map(questions_in, (b.terms for b in tree.branches))
                ):
                    rule = self.copies({tree.decides: sample}).get(tree.decides, tree)
                for defined in self._classes(rule.decides):
                    rule = rule if defined in rule.classes else split(rule, Membership(defined))
                likeliest = self._likeliest(rule.decides, sample)
                policy = encoding.with_rule(policy, with_inputs(rule, likeliest))
        return policy

    def waiting(self, policy: Policy, samples: Samples) -> Iterator[Policy]:
        """Yield versions of the policy that may wait for upstream orders, at several penalties."""
        for rule in self.trees(policy):
            if rule.decides != Decision.SEQUENCING or rule.waits_up_to or not self.may_wait:
                continue
            if rule.decides not in samples:
                continue
            sample = samples[rule.decides]
            for longest, reluctance in (
                (0.5, 2),
                (0.5, 3.5),
                (0.5, 6),
                (0.25, 3),
                (1, 4),
                (1, 1.5),
            ):
                reluctant = with_terms(rule, sample, [self.wait], reluctance)
                waits = rounded(longest * self.step, 2)
                yield encoding.with_rule(policy, replace(reluctant, waits_up_to=waits))

    def variation(self, policy: Policy, samples: Samples, rng: np.random.Generator) -> Policy:
        """The policy with more inputs, another split, or a tree for one more kind of decision."""
        trees = [rule for rule in self.trees(policy) if rule.decides in samples]
        fresh = [r for k, r in self.copies(samples).items() if k not in {t.decides for t in trees}]
        options = trees + fresh
        if not options:
            return policy
        rule = options[rng.integers(len(options))]
        sample = samples[rule.decides]
        known = [*dict.fromkeys(self.core[rule.decides] + self.spare[rule.decides])]
        known = [one for one in known if np.ptp(sample.columns[one]) > 0]
        if not known or rule in fresh:
            return encoding.with_rule(policy, rule)
        if rng.random() < 0.8 / len(rule.branches) ** 2:
            about = known[rng.integers(len(known))]
            bound = np.quantile(sample.columns[about], rng.uniform(0.25, 0.75))
            return encoding.with_rule(
                policy, split(rule, Condition((Term(1.0, about),), bound + 1e-9))
            )
        useful = [one for one in known if len(rule.branches) > 1 or sample.varies(one)]
        chosen = [useful[at] for at in rng.permutation(len(useful))[:5]]
        return encoding.with_rule(policy, with_inputs(rule, chosen))


def is_allowed(defined: DefinedClass, allowed: Sequence[str]) -> bool:
    return not allowed or all(
        one.name in allowed for one in leaves(defined.test) if isinstance(one, Read) and not one.at
    )


def split(rule: Rule, condition: Condition | Membership) -> Rule:
    """Give the candidates of the last branch that meet a condition a copy of that branch."""
    if len(rule.branches) >= MOST_BRANCHES:
        return rule
    *earlier, last = rule.branches
    return replace(rule, branches=(*earlier, replace(last, conditions=(condition,)), last))


def with_terms(rule: Rule, sample: Sample, inputs: Sequence[Input], strength: float) -> Rule:
    """Add the inputs to every branch.

    At ``strength`` 1, a unit of each can reverse a close call.
    """
    unit = 1 / sample.sharpness(sample.design(rule) @ encoding.weights(rule))
    terms = [Term(rounded(strength * unit, 2), one) for one in inputs]
    return replace(
        rule, branches=tuple(replace(b, terms=(*b.terms, *terms)) for b in rule.branches)
    )


def with_inputs(rule: Rule, inputs: Sequence[Input]) -> Rule:
    """The same scores, with a term of coefficient 0 for each input that a branch lacks."""

    def widen(branch: Branch) -> Branch:
        has = {(term.input.about, term.input.transform) for term in branch.terms}
        new = [Term(0.0, one) for one in inputs if (one.about, one.transform) not in has]
        return replace(branch, terms=(*branch.terms, *new))

    return replace(rule, branches=tuple(map(widen, rule.branches)))
