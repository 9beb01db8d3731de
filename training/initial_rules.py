"""Where training starts: each rule's inputs, with rough coefficients, for a mean step of 50."""

from oarf.agents.inputs import ABOVE, BELOW, LOG, PLAIN
from oarf.sim.decisions import Decision
from oarf.sim.properties import PROPERTIES
from oarf.sim.rule import Branch, Condition, Input, Policy, Rule, Term
from training.shops import STEP, WEIGHT


def term(coefficient, about, transform=PLAIN, scale=None):
    usual = STEP if PROPERTIES[about].unit == "time" else WEIGHT if about == "OrderWeight" else 1
    return Term(coefficient, Input(about, transform, scale or usual))


def terms(*rows):
    return tuple(term(*row) for row in rows)


def sequencing(*branches, waits=0.0):
    return Rule(branches=branches, waits_up_to=waits * STEP)


URGENT = (Condition(terms((1, "TimeUntilDue"), (-0.6, "WorkAlongRoute")), below=2.5),)
FOR_MAKESPAN = terms(
    (10, "Duration"),
    (5, "WorkRemaining", LOG),
    (-75, "Criticality"),
    (0, "StepsRemaining", LOG),
    (0, "NextDuration"),
    (-6, "WorkAtNextMachine", ABOVE),
    (1.3, "WorkAtSecondMachine", ABOVE),
    (8, "WaitAtNextMachine", ABOVE),
    (-3, "WaitAtNextMachine", BELOW),
    (0, "LoadAtNextMachine", ABOVE),
    (0, "HeaviestLoadAhead", ABOVE),
    (-1.5, "WorkAfterBottleneck", ABOVE),
    (-25, "Feeding"),
    (-25, "BottleneckFeeding"),
    (5, "TimeUntilArrival", ABOVE, 10),
    (18, "BottleneckWait", ABOVE, 10),
)


def _tardiness(weight, remaining, slack):
    return terms(
        (0.7, "Duration", LOG),
        (1.2, "Duration"),
        (weight, "OrderWeight", LOG),
        (remaining, "WorkRemaining", LOG),
        (slack, "Slack", ABOVE),
        (0, "Slack"),
        (-1.6, "StepsRemaining", LOG),
        (0.5, "NextDuration", ABOVE),
        (0.8, "WorkAtNextMachine", ABOVE),
        (0.9, "WorkAlongRoute", ABOVE),
        (-0.3, "LoadAtNextMachine", ABOVE),
        (-3, "Feeding"),
    )


def _maximum(due, duration):
    return terms(
        (duration, "Duration", LOG),
        (duration / 2, "Duration"),
        (due, "TimeUntilDue"),
        (-due, "WorkRemaining"),
        (-due / 4, "WorkAlongRoute"),
        (-duration / 2, "StepsRemaining", LOG),
        (duration / 2, "WorkAtNextMachine", ABOVE),
        (duration / 2, "WorkAlongRoute", ABOVE),
        (0, "Slack", BELOW),
        (0, "NextDuration", ABOVE),
        (0, "LoadAtNextMachine", ABOVE),
        (0, "HeaviestLoadAhead", ABOVE),
        (0, "MostWorkAhead", ABOVE),
        (0, "StepsRemaining"),
        (0, "BottleneckFeeding"),
        (0, "SlackAfterQueues", BELOW),
        (-5, "Feeding"),
    )


WHEN_URGENT, OTHERWISE = _tardiness(-3.5, 0, 1.4), _tardiness(-1, -1.8, 2.3)
RULES = {
    "makespan": [sequencing(Branch(FOR_MAKESPAN), waits=2)],
    "flexible-makespan": [
        sequencing(
            Branch((*FOR_MAKESPAN, *terms((15, "ExtraDuration"), (5, "EligibleMachines", LOG)))),
            waits=2,
        ),
        Rule(
            Decision.ROUTING,
            (
                Branch(
                    terms(
                        (2, "Duration"),
                        (0, "Duration", LOG),
                        (1, "WorkQueued"),
                        (0, "WorkQueued", ABOVE),
                        (0, "TimeUntilFree"),
                        (0, "QueueLength"),
                        (0.3, "Load"),
                        (0, "Load", ABOVE),
                        (0.5, "IsCommonQueue"),
                    )
                ),
            ),
        ),
    ],
    "tardiness": [
        sequencing(
            Branch((*WHEN_URGENT, term(5, "TimeUntilArrival", ABOVE, 10)), 0, URGENT),
            Branch((*OTHERWISE, term(4, "TimeUntilArrival", ABOVE, 10)), 0.3),
            waits=0.5,
        )
    ],
    "busy-tardiness": [sequencing(Branch(WHEN_URGENT, 0, URGENT), Branch(OTHERWISE, 0.3))],
    "maximum-tardiness": [
        sequencing(Branch(_maximum(0.3, 0.5), 0, URGENT), Branch(_maximum(0.1, 1)))
    ],
    "flow-time": [
        sequencing(
            Branch(
                terms(
                    (0.35, "Duration", LOG),
                    (2.35, "Duration"),
                    (-0.4, "WorkRemaining", LOG),
                    (-2, "StepsRemaining", LOG),
                    (0.5, "WorkAtNextMachine", ABOVE),
                    (0.15, "WorkAtNextMachine"),
                    (0, "WaitAtNextMachine", BELOW),
                    (2, "WorkAlongRoute", ABOVE),
                    (1.3, "NextDuration", ABOVE),
                    (-1, "MostWorkAhead", ABOVE),
                    (-1, "LoadAtNextMachine", ABOVE),
                    (0.6, "HeaviestLoadAhead", ABOVE),
                    (0.4, "WorkAtSecondMachine", ABOVE),
                    (0, "Feeding"),
                    (0, "BottleneckFeeding"),
                    (4.5, "TimeUntilArrival", ABOVE, 10),
                    (0, "BottleneckWait", ABOVE, 10),
                )
            ),
            waits=0.5,
        )
    ],
}
INITIAL_RULES = {name: Policy(name, tuple(rules)) for name, rules in RULES.items()}
