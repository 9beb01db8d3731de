"""Does a reward that follows the situation beat the best fixed one, when unexpected events come?"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from experiments.common import (
    OURS,
    RIVAL,
    Experiment,
    Lab,
    Results,
    evaluator_of,
    interval,
    plus_minus,
    replaced,
    searched,
    table,
)
from oarf.evaluation.baselines import best_textbook
from oarf.sim.distributions import constant
from oarf.sim.objective import Cost, Measure, Objective
from oarf.sim.rule import Policy
from oarf.sim.scenario import draw
from oarf.sim.simulation import Simulation

HORIZON, PHASE = 24_000, 3000  # minutes; a phase is an event and the recovery from it
EVENTS = {"crash": "Breakdown", "fair": "Surge", "wave": "Rush wave"}
PHASES = (*EVENTS.values(), "Calm")
MEASURES = ("Tardiness", "Rush waiting", "Work in progress")
# A fixed reward charges these shares of the adaptive weights, at all times: on work in progress,
# and on the waiting of rush orders.
FIXED_SHARES = ((0, 0), (0.25, 0.25), (0.25, 1), (1, 1))
ADAPTIVE, FIXED, TEXTBOOK = "Adaptive reward", "Best fixed reward", "Best textbook rule"
SITUATION = """
:{} a owl:Class ;
    owl:equivalentClass [ a owl:Class ; owl:intersectionOf ( oarf:Shop
        [ a owl:Restriction ; owl:onProperty oarf:{} ;
          owl:someValuesFrom [ a rdfs:Datatype ; owl:onDatatype xsd:decimal ;
                               owl:withRestrictions ( [ xsd:minInclusive {} ] ) ] ] ) ] .
"""
STATEMENTS = f"""
{SITUATION.format("Busy", "arrivalPace", 1.3)}
{SITUATION.format("RushWave", "meanWeightInShop", 1.9)}
:crash a oarf:Outage ; oarf:at "uniform(1000, 5000)" ; oarf:hits :hobber ; oarf:lasts 800 .
:fair a oarf:Surge ; oarf:at "uniform(9000, 13000)" ; oarf:lasts 1200 ; oarf:factor 1.7 .
:wave a oarf:Rush ; oarf:at "uniform(17000, 21000)" ; oarf:lasts 800 ;
    oarf:forProduct :gear ; oarf:count 12 ; oarf:weightMix 4 .

:lateOrdersCost a oarf:NegativeBelief ; oarf:about oarf:Tardiness ; oarf:importance oarf:Middle .
:clearTheFloorWhenDown a oarf:NegativeBelief ; oarf:about oarf:WorkInProgress ;
    oarf:during :Breakdown ; oarf:importance oarf:Highest .
:clearTheFloorWhenBusy a oarf:NegativeBelief ; oarf:about oarf:WorkInProgress ;
    oarf:during :Busy ; oarf:importance oarf:Highest .
:rushOrdersFirstInAWave a oarf:NegativeBelief ; oarf:about oarf:WaitingTime ;
    oarf:appliesTo :RushOrder ; oarf:during :RushWave ; oarf:importance oarf:Highest .
"""


def edited(text: str) -> str:
    """The gear shop with no failures of its own, no limits, and the events and beliefs above."""
    text = replaced(text, "oarf:ordersPerRun 2500", f"oarf:horizon {HORIZON}")
    text = replaced(text, " ; oarf:targetUtilisation 0.7", "")
    failures = text[text.index(":hobber a oarf:Machine") : text.index(":grinder a")]
    text = replaced(text, failures, ":hobber a oarf:Machine .\n")
    return text[: text.index("# Beliefs and limits")] + STATEMENTS


def fixed(objective: Objective, shares: tuple[float, float]) -> Objective:
    share_of = dict(zip(("WorkInProgress", "WaitingTime"), shares, strict=True))
    weights = {
        replace(cost.measure, during=None): cost.weight * share_of.get(cost.measure.about, 1)
        for cost in objective.costs
    }
    return replace(objective, costs=tuple(Cost(*pair) for pair in weights.items() if pair[1]))


def unseen_run(project: Any, policies: list[Policy], run: int) -> np.ndarray:
    """A row for each policy: the objective, and then each measure in each phase.

    Training always meets the events in one order. Here they come in any, at times of their own.
    """
    random, objective = np.random.default_rng([run, 1]), project.objective
    starts = 8000 * random.permutation(3) + random.uniform(1000, 5000, 3)
    at = dict(zip(EVENTS, starts.tolist(), strict=True))
    events = tuple(replace(one, at=constant(at[one.name])) for one in project.shop.events)
    scenario = draw(replace(project.shop, events=events), 0, run, "test")
    rush = next(cost.measure.applies_to for cost in objective.costs if cost.measure.applies_to)
    measures = [
        Measure("Tardiness", "Total"),
        Measure("WaitingTime", "Total", applies_to=rush),
        Measure("WorkInProgress", "Total"),
    ]
    rows = []
    for policy in policies:
        simulation, accrued = Simulation(scenario, objective, policy, measures=measures), {}
        for time in sorted([*starts, *starts + PHASE, HORIZON]):
            simulation.advance(time)
            accrued[time] = np.array([simulation.value(measure) for measure in measures])
        phases = [accrued[start + PHASE] - accrued[start] for start in starts]
        calm = (accrued[HORIZON] - sum(phases)) / (HORIZON - 3 * PHASE)
        rows.append([simulation.cost(), *np.ravel([*np.divide(phases, PHASE), calm])])
    return np.array(rows)


def run(lab: Lab) -> None:
    project, seeds = lab.example("gear-shop", edited), range(lab.size(2, 1))
    judge = evaluator_of(project)
    baseline = best_textbook(judge)

    def trial(objective: Objective | None) -> dict[str, Any]:
        policies = [baseline]
        if objective:
            evaluators = [evaluator_of(project, objective, seed) for seed in seeds]
            policies = [searched(one, baseline, lab.size(8000, 1)) for one in evaluators]
        runs = np.array([unseen_run(project, policies, run) for run in range(lab.size(200, 2))])
        chosen_by = judge.evaluate(policies, lab.size(200, 2), "validate").objective.mean()
        return {
            "validation": chosen_by,
            "seeds": runs[..., 0].mean(axis=0),
            "runs": runs.mean(axis=1),
        }

    def compare() -> dict[str, Any]:
        trials = {
            str(shares): trial(fixed(project.objective, shares))
            for shares in lab.size(FIXED_SHARES, FIXED_SHARES[:1])
        }
        best = min(trials, key=lambda name: trials[name]["validation"])
        shown = {ADAPTIVE: trial(project.objective), FIXED: trials[best], TEXTBOOK: trial(None)}
        columns = {label: one["runs"].T for label, one in shown.items()}
        columns["Adaptive less fixed"] = columns[ADAPTIVE] - columns[FIXED]
        return {
            "textbook": baseline.name,
            "best fixed": best,
            "fixed": {name: one["validation"] for name, one in trials.items()},
            "seeds": {label: one["seeds"] for label, one in shown.items()},
            "figures": {label: [*map(interval, own)] for label, own in columns.items()},
        }

    lab.once("comparison", compare)


def tables(results: Results) -> list[str]:
    figures = results["comparison"]["figures"]
    names = [("Whole run", "Objective")]
    names += [(phase, measure) for phase in PHASES for measure in MEASURES]
    rows = [
        (phase, measure, *(plus_minus(own[at], 2) for own in figures.values()))
        for at, (phase, measure) in enumerate(names)
    ]
    return [table(("Phase", "Measure", *figures), rows)]


def plot(results: Results, figure: Figure) -> None:
    figures, places = results["comparison"]["figures"], np.arange(len(PHASES))
    units = ("Late orders", "Rush orders waiting", "Orders in the shop")
    panels = figure.subplots(1, len(MEASURES))
    for column, (axes, measure) in enumerate(zip(panels, MEASURES, strict=True)):
        for at, (label, colour) in enumerate(
            {ADAPTIVE: OURS, FIXED: "#56B4E9", TEXTBOOK: RIVAL}.items()
        ):
            means, halves = np.array(figures[label][1 + column :: len(MEASURES)]).T
            axes.bar(places + 0.27 * (at - 1), means, 0.26, yerr=halves, color=colour, label=label)
        axes.set_xticks(places, PHASES, fontsize=8)
        axes.set(title=measure, ylabel=f"{units[column]}, on average")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)


EXPERIMENT = Experiment("adaptation", run, tables, plot)

if __name__ == "__main__":
    EXPERIMENT.main()
