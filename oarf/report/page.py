"""Puts the page together."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import jinja2

import oarf
from oarf.evaluation.evidence import Estimate, Evidence, Simpler
from oarf.report import charts, diagram, words
from oarf.report.advice import Advice, advise
from oarf.report.gantt import gantt
from oarf.report.losers import who_loses
from oarf.report.stress import has_arrivals, stress
from oarf.report.study import RULE, TODAY, Study, everyday_measures, same_rules
from oarf.sim import wording
from oarf.sim.classes import DefinedClass
from oarf.sim.figures import figures
from oarf.sim.objective import Objective
from oarf.sim.rule import Policy
from oarf.sim.textbook import TEXTBOOK
from oarf.words import counted, listed, shell_word

if TYPE_CHECKING:
    from oarf.plant.history.replay import Replay
    from oarf.reasoning.derivation.results import Derivation

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Subject:
    """What a page is about. ``policy`` is None if no rule has been learned or named.

    ``evidence`` is for the shop as it is now; a rule learned for another is ``stale``.
    """

    title: str
    file: str
    policy: Policy | None = None
    evidence: Evidence | None = None
    stale: bool = False
    derivation: Derivation | None = None
    shifted: Mapping[str, Objective] = field(default_factory=dict)
    replay: Replay | None = None


def render(subject: Subject, study: Study) -> tuple[str, Advice]:
    policy, evidence = subject.policy, subject.evidence
    advice = advise(study, policy.name if policy else None, None if subject.stale else evidence)
    shown = policy or study.rule
    costs, unit = study.evaluator.objective.costs, words.unit_for(study.shop)
    by_size = sorted(costs, key=lambda cost: -abs(cost.weight * study.mean(TODAY, cost.measure)))
    text = _template().render(
        subject=subject,
        study=study,
        advice=advice,
        policy=shown,
        unit=unit,
        typical=figures(study.shop),
        goals=list(dict.fromkeys(cost.measure for cost in by_size)),
        everyday=everyday_measures(study.shop),
        sizes=_sizes(shown, None if subject.stale else evidence),
        standings=study.standings(
            [] if same_rules(shown, study.rule) else [shown.over(study.today)]
        ),
        losers=who_loses(study, _classes(subject, study)) if study.is_change else None,
        trials=stress(study, subject.shifted if len(costs) > 1 else {}) if study.is_change else [],
        has_arrivals=has_arrivals(study.shop),
        gantt=gantt(study, unit.size),
    )
    return text, advice


def _classes(subject: Subject, study: Study) -> list[DefinedClass]:
    named = [m.applies_to for m in study.evaluator.objective.measures if m.applies_to]
    named += [one for rule in study.rule.rules for one in rule.classes]
    schemas = subject.derivation.schemas if subject.derivation else ()
    return [*named, *(one for schema in schemas for one in schema.classes)]


def _sizes(policy: Policy, evidence: Evidence | None) -> list[Simpler]:
    """The simpler rules and the rule itself, from the smallest."""
    if not (evidence and evidence.simpler and evidence.comparisons):
        return []
    own = next((c.gain for c in evidence.comparisons if c.role == "textbook"), Estimate(0.0))
    others = [one for one in evidence.simpler if one.policy.size != policy.size]
    return sorted([*others, Simpler(policy, own)], key=lambda one: one.policy.size)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        function.__name__: function
        for function in (
            *(words.amount, words.percent, words.interval, words.sign_of, words.label),
            *(words.measure_name, words.measured, words.duration, listed, counted),
            *(words.rule_called, wording.number, shell_word),
        )
    }
    environment.tests["finite"] = math.isfinite
    environment.globals |= {
        "zip": zip,
        "charts": charts,
        "diagram": diagram,
        "wording": wording,
        "TEXTBOOK": TEXTBOOK,
        "RULE": RULE,
        "TODAY": TODAY,
        "FORMAT_VERSION": FORMAT_VERSION,
        "version": oarf.__version__,
    }
    return environment.get_template("page.html.j2")
