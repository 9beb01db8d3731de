"""What is known of a learned rule, from runs that neither search nor selection has seen."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from oarf.evaluation.statistics import CONFIDENCE, Estimate, LimitCheck
from oarf.sim.rule import Policy

# better: it beats every rule that it met. fitted: the same, but nothing is random.
# undecided: it is the best bet, but the runs cannot show that. keep: use ``recommended`` instead.
# untested: learning was stopped. infeasible: no rule keeps the limits and gets the work done.
Verdict = Literal["better", "fitted", "undecided", "keep", "untested", "infeasible"]
Role = Literal["current", "textbook", "start"]
RunFault = Literal["", "stalls", "overloads"]


@dataclass(frozen=True)
class Contrast:
    """The learned rule against a ``rival`` on the same runs. ``gain`` is a share of the rival's
    objective, and infinite if one of the two has a ``fault``.

    ``measures`` are the rival's means, and ``broken`` the limits that it fails.
    """

    rival: str
    role: Role  # current, textbook or start
    rival_objective: float
    saving: Estimate  # the rival's objective less the learned rule's
    gain: Estimate
    measures: Mapping[str, float] = field(default_factory=dict)
    fault: RunFault = ""
    broken: tuple[str, ...] = ()
    description: str = ""  # the rival in words


@dataclass(frozen=True)
class SideEffect:
    """What the recommended rule makes twice as bad, and a ``limit`` in Turtle that prevents it."""

    statement: str
    limit: str


@dataclass(frozen=True)
class Simpler:
    """A smaller version of the rule, with its gain over the best textbook rule on the test runs."""

    policy: Policy
    gain: Estimate
    form: str = ""  # card or short, or nothing for a pruned version
    objective: float | None = None
    measures: Mapping[str, float] = field(default_factory=dict)  # its means


@dataclass(frozen=True)
class Evidence:
    """The verdict on a learned rule, and the figures behind it.

    ``undecided`` are the rules that the runs cannot tell from the ``recommended`` one.
    ``search_runs`` as the budget, with the same ``seed``, repeats a search that was not
    ``shortened`` to fit its seconds. ``curve`` pairs the runs spent with the objective reached.
    ``facts`` are a method's own figures, such as a tree's agreement with its network; ``trials``
    pair a reward's form with its objective. ``run`` says what one test run is.
    """

    verdict: Verdict  # better, fitted, undecided, keep, untested or infeasible
    recommended: str  # the name of the rule to use
    method: str
    seed: int
    search_runs: int
    test_runs: int = 0
    confidence: float = CONFIDENCE  # of the intervals
    objective: Estimate | None = None  # the learned rule's
    comparisons: tuple[Contrast, ...] = ()
    limits: tuple[LimitCheck, ...] = ()
    simpler: tuple[Simpler, ...] = ()
    curve: tuple[tuple[int, float], ...] = ()
    facts: tuple[tuple[str, float], ...] = ()
    trials: tuple[tuple[str, float], ...] = ()
    notes: tuple[str, ...] = ()
    measures: Mapping[str, float] = field(default_factory=dict)  # the learned rule's means
    fault: RunFault = ""  # why it does not finish its runs, if so
    undecided: tuple[str, ...] = ()
    side_effects: tuple[SideEffect, ...] = ()
    shortened: bool = False
    run: str = ""
