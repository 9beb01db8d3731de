"""Many runs of a shop as a learner of one kind of decision meets them."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, replace

import numpy as np

from oarf.agents.neural.agent import Agent
from oarf.agents.neural.candidates import Candidates, joined, waiting_in
from oarf.agents.neural.rewards import TrainingReward
from oarf.evaluation.budget import Budget
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import LONG_RUN
from oarf.evaluation.scenarios import BYTES_BESIDE_TORCH, Scenarios
from oarf.sim.decisions import Decision
from oarf.sim.engine import NEVER, Status
from oarf.sim.errors import OarfError
from oarf.sim.objective import Objective
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Input
from oarf.sim.scenario import Scenario
from oarf.sim.shop_statistics import shop_statistics
from oarf.sim.vector import HOLD, OWN, side_by_side

RUNS = 64
MOST_SCENARIOS, MOST_STEPS = 512, 1_000_000  # of the scenarios to train in, all together
MOST_BYTES = 65_000_000
WARM_UP = 160  # steps of every run, from which the scales are taken
EXPLORED_IN_WARM_UP = 0.3
MOST_EMPTY_RUNS = 50
STALL_COST = 5.0  # in standard deviations of the return
STATE = 4  # the columns of Observation.state


class NoChoiceError(OarfError):
    """A kind of decision offers nothing to learn from."""


@dataclass(frozen=True)
class Observation:
    """The ``candidates``, and a ``state`` that only the critic reads.

    The state is the recent rate of cost, the cost so far, the number of candidates, and how far the
    run has got.
    """

    candidates: Candidates
    state: np.ndarray


@dataclass(frozen=True)
class Transition:
    """What followed a choice in each run. ``costs`` has a column a part of the reward.

    ``discount`` is 0 where the run ended. ``trace`` is the λ of λ-returns for the time that passed.
    """

    costs: np.ndarray
    discount: np.ndarray
    trace: np.ndarray


class Environment:
    """Asks for the decisions of ``kind``, and leaves all the others to ``agent``.

    Costs are scaled so that returns have a deviation of about 1. A cost that lies ``lookahead``
    ahead counts 1/e, however many decisions come between; without ``by_time``, every decision is
    taken to last the mean time.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        agent: Agent,
        kind: Decision,
        ask: Ask,
        reward: TrainingReward,
        *,
        seed: int = 0,
        by_time: bool = True,
        budget: Budget | None = None,
    ) -> None:
        self.kind, self.ask, self.reward, self.by_time = kind, ask, reward, by_time
        self.others, self.random = agent.without(kind), np.random.default_rng(seed)
        self.prices = np.zeros(len(reward.limits))
        self.lookahead, self.memory = _time_scales(evaluator, reward)
        self._priorities = _priority_shares(evaluator.objective, ask)
        self._scenarios = itertools.cycle(_training_scenarios(evaluator, seed, budget or Budget()))
        self.runs = side_by_side(
            list(itertools.islice(self._scenarios, RUNS)),
            Objective((), patterns=evaluator.objective.patterns),
            agent.policy,
            asks={**self.others.asks, kind: ask},
            measures=reward.measures,
            most_in_shop=_most_in_shop(evaluator, agent),
        )
        self._weights = np.array([self.runs.simulations[0].weights(p) for p in reward.parts]).T
        self._window = shop_statistics(evaluator.shop).window
        self._rate = np.zeros(RUNS)
        self._restart_ended()
        self._calibrate()

    def __len__(self) -> int:
        return RUNS

    def step(self, choices: np.ndarray) -> Transition:
        costs, elapsed, ended, stalled = self._advance(choices)
        elapsed = elapsed if self.by_time else np.full(RUNS, self.mean_gap)
        discount = np.exp(-elapsed / self.lookahead) * ~ended
        before = self._potential
        self._look()
        costs = (costs + discount[:, None] * self._potential - before) / self.scales["return"]
        costs[stalled, 0] += STALL_COST
        return Transition(costs, discount, np.exp(-elapsed / self.memory))

    def rewards(self, costs: np.ndarray) -> np.ndarray:
        """Weigh the parts of the reward at today's prices of the limits."""
        weights = np.array([1.0, *self.prices])
        return costs @ (-weights / weights.sum())

    def use_scales(self, scales: dict[str, np.ndarray]) -> None:
        """Go on with the scales of an earlier environment, which a resumed learner is used to."""
        self.scales = scales
        self._look()

    def see(self) -> Candidates:
        """The inputs of the candidates that every run offers now."""
        return waiting_in(self.runs, self.kind, np.arange(RUNS))

    def charge(self, before: np.ndarray, after: np.ndarray, choices: np.ndarray) -> np.ndarray:
        """The cost of a step in each run, from the reward's measures at its two ends."""
        return (after - before) @ self._weights

    def _advance(self, choices: np.ndarray) -> tuple[np.ndarray, ...]:
        runs = self.runs
        values, started = runs.values.copy(), runs.now.copy()
        runs.step(choices)
        self._let_others_decide()
        ended, elapsed = runs.ended, runs.now - started
        stalled = ended & (runs.status != Status.DONE)
        costs = self.charge(values, runs.values, choices)
        self._rate = (self._rate * np.exp(-4 * elapsed / self.memory) + costs[:, 0]) * ~ended
        if self.reward.form == "final":
            costs = runs.values @ self._weights * ended[:, None]
        if ended.any():
            self._restart_ended()
        return costs, elapsed, ended, stalled

    def _let_others_decide(self) -> None:
        while self.others.scorers and (choices := self.others.choices(self.runs)).max() > HOLD:
            self.runs.step(choices)

    def _restart_ended(self) -> None:
        """Replace the runs that have ended, until each waits for a decision of the learner's."""
        for _ in range(MOST_EMPTY_RUNS):
            self._let_others_decide()
            if not len(ended := np.flatnonzero(self.runs.ended)):
                return
            for at in ended.tolist():
                self.runs.restart(at, next(self._scenarios))
        raise NoChoiceError("it hardly ever has a choice.")

    def _raw(self) -> tuple[Candidates, np.ndarray]:
        """The candidates, and for each run its state and then its candidates' mean inputs."""
        candidates, runs = self.see(), self.runs
        summary = np.empty((RUNS, STATE + self.reward.is_shaped * len(self._priorities)))
        summary[:, 0], summary[:, 1] = self._rate, runs.values @ self._weights[:, 0]
        summary[:, 2], summary[:, 3] = candidates.counts, runs.now / self._window
        if self.reward.is_shaped:
            summary[:, STATE:] = candidates.means(candidates.rows)
        return candidates, summary

    def _look(self) -> None:
        candidates, summary = self._raw()
        standard = np.arcsinh((summary - self.scales["centre"]) / self.scales["deviation"])
        self._potential = standard @ self.scales["slopes"] + self.scales["level"]
        self.observation = Observation(candidates, standard[:, :STATE].astype(np.float32))

    def _calibrate(self) -> None:
        """Run the rules, with some random choices, to estimate the scales of inputs and returns."""
        seen, summaries, outcomes = [], [], []
        for _ in range(WARM_UP):
            candidates, summary = self._raw()
            seen.append(candidates)
            summaries.append(summary)
            explored = self.random.random(RUNS) < EXPLORED_IN_WARM_UP
            choices = np.where(
                explored, self.random.integers(candidates.counts), self.runs.suggested
            )
            outcomes.append(self._advance(choices))
        costs, elapsed, ended, _ = map(np.array, zip(*outcomes, strict=True))
        self.seen, self.mean_gap = joined(seen), float(elapsed.mean())
        discounts = (np.exp(-elapsed / self.lookahead) * ~ended)[..., None]
        for at in reversed(range(WARM_UP - 1)):
            costs[at] += discounts[at] * costs[at + 1]
        # Drop the last third, whose returns miss the costs that are still to come.
        kept = slice(WARM_UP * 2 // 3)
        self._stagger()
        self.use_scales(self._fit(np.concatenate(summaries[kept]), np.concatenate(costs[kept])))

    def _fit(self, summaries: np.ndarray, returns: np.ndarray) -> dict[str, np.ndarray]:
        """The potential is a ridge regression of the return, on inputs that priorities scale."""
        centre, deviation = summaries.mean(axis=0), summaries.std(axis=0)
        deviation[deviation < 1e-9 * (1 + abs(centre))] = 1.0
        level, shares = returns.mean(axis=0), np.zeros(len(centre))
        if self.reward.is_shaped:
            # Leave out the cost so far and the clock, which soon leave the range seen in the
            # warm-up.
            shares[:] = 1.0, 0.0, 1.0, 0.0, *self._priorities
        columns = np.arcsinh((summaries - centre) / deviation) * shares
        ridge = 0.1 * len(columns) * np.eye(len(centre))
        slopes = np.linalg.solve(columns.T @ columns + ridge, columns.T @ (returns - level))
        size = returns[:, 0].std() or abs(self.runs.values @ self._weights[:, 0]).max() or 1.0
        return {
            "centre": centre,
            "deviation": deviation,
            "slopes": slopes * shares[:, None],
            "level": level,
            "return": np.array(size),
        }

    def _stagger(self) -> None:
        """Advance the runs by different amounts, so that they are not all at the same stage."""
        for step in range(RUNS):
            moving = np.where(np.arange(RUNS) > step, OWN, HOLD)
            self._advance(moving)
            self._advance(moving)


def _time_scales(evaluator: Evaluator, reward: TrainingReward) -> tuple[float, float]:
    """Return the time scales of discounting and of the λ-returns."""
    typical = shop_statistics(evaluator.shop)
    # What is made to stock pays only when it is sold, some lead times later.
    memory = typical.mean_work * (2.5 if evaluator.shop.market else 1)
    lookahead = 4 * memory
    if any(measure.about == "Makespan" for measure in reward.measures):
        lookahead = max(lookahead, typical.window)
    return np.inf if reward.form == "final" else lookahead, memory


def _priority_shares(objective: Objective, ask: Ask) -> np.ndarray:
    """From 1 for the input of the highest priority, down to 0.1 for one with none."""
    priorities = dict(objective.priorities)
    own = [priorities.get(one.about, 0.0) if isinstance(one, Input) else 0.0 for one in ask.inputs]
    return 0.1 + 0.9 * np.array(own) / (max(own, default=0) or 1.0)


def _most_in_shop(evaluator: Evaluator, agent: Agent) -> int:
    """A run whose queues explode teaches nothing more, so it ends as one that stalls does."""
    if not evaluator.shop.is_open_ended:
        return NEVER
    return int(3 * evaluator.evaluate([agent.policy], 1, "tune").peak.max() + 40)


def _training_scenarios(evaluator: Evaluator, seed: int, budget: Budget) -> list[Scenario]:
    """Drawing a scenario costs more than running it, so a learner meets each many times."""
    count = int(np.clip(MOST_STEPS / evaluator.steps_per_run, RUNS, MOST_SCENARIOS))
    evaluator.scenarios.forget()  # to make room
    shop, most_bytes = evaluator.shop, MOST_BYTES
    if shop.is_open_ended and not shop.events and evaluator.steps_per_run > LONG_RUN:
        # The learner shares its steps among many runs, and would never see their ends.
        orders = int(shop_statistics(shop).orders * LONG_RUN / evaluator.steps_per_run)
        shop = replace(shop, orders_per_run=max(orders, 1), warm_up_orders=None)
        most_bytes = BYTES_BESIDE_TORCH
    scenarios = Scenarios(shop, evaluator.seed, most_bytes)
    return [
        *map(_all_counted, scenarios.several(f"train {seed}", count * evaluator.is_random, budget))
    ]


def _all_counted(scenario: Scenario) -> Scenario:
    """A learner cannot see which orders are left out at the two ends of a run, so it counts all."""
    if scenario.shop.horizon or scenario.counted.all():
        return scenario
    window = (0.0, float(scenario.orders.release.max()))
    return replace(scenario, counted=np.ones_like(scenario.counted), window=window, tables={})
