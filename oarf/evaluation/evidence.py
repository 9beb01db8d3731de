"""What is known of a learned rule, from runs that neither search nor selection has seen."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from oarf.sim.rule import Policy

# better: it beats the current and the best textbook rule. keep: use ``recommended`` instead.
# fitted: it wins, but nothing is random, so that speaks for these orders only.
# untested: learning was stopped. infeasible: it breaks a limit, and so does every other rule.
Verdict = Literal["better", "keep", "fitted", "untested", "infeasible"]


@dataclass(frozen=True)
class Estimate:
    """A mean with its confidence interval, which is absent when nothing is random."""

    mean: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Comparison:
    """The learned rule against a rival on the same runs. ``gain`` is a share of the rival's."""

    rival: str
    role: Literal["current", "textbook"]
    rival_objective: float
    saving: Estimate
    gain: Estimate


@dataclass(frozen=True)
class LimitCheck:
    """Whether a constraint holds. ``cost`` is what the objective loses by keeping the limits."""

    name: str
    statement: str
    value: Estimate
    share_of_runs: float
    verdict: Literal["holds", "fails", "undecided"]
    cost: float | None = None


@dataclass(frozen=True)
class Simpler:
    """A smaller version of the rule, with its gain over the best textbook rule on the test runs."""

    policy: Policy
    gain: Estimate


@dataclass(frozen=True)
class Evidence:
    """``search_runs`` as the budget, with the same ``seed``, repeats the search exactly.

    ``curve`` pairs the runs spent with the objective reached. ``facts`` are a method's own figures,
    such as a tree's agreement with its network; ``trials`` pair a reward's form with its objective.
    """

    verdict: Verdict
    recommended: str
    method: str
    seed: int
    search_runs: int
    test_runs: int = 0
    confidence: float = 0.95
    objective: Estimate | None = None
    comparisons: tuple[Comparison, ...] = ()
    limits: tuple[LimitCheck, ...] = ()
    simpler: tuple[Simpler, ...] = ()
    curve: tuple[tuple[int, float], ...] = ()
    facts: tuple[tuple[str, float], ...] = ()
    trials: tuple[tuple[str, float], ...] = ()
    notes: tuple[str, ...] = ()
