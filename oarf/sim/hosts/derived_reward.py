"""Puts the reward that is derived for a domain on any Gymnasium environment."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, SupportsFloat

import gymnasium

from oarf.sim.errors import OarfError
from oarf.sim.hosts.beliefs import Adaptive, Reasoner
from oarf.sim.hosts.mappings import Values, number, value_of
from oarf.sim.objective import Measure, Objective

Observe = Callable[[Any, dict[str, Any]], Values]


class ObjectiveReward(gymnasium.Wrapper, Adaptive):
    """A step's reward is minus the weighted sum of the properties' values after that step.

    A term counts while its situation holds, and one on a maximum charges what the maximum rises by.
    ``info`` gains the ``situations`` that hold, the episode's ``values`` of the measures so far,
    each limit's excess H among the ``constraints``, and the environment's ``own_reward``.
    With ``penalty``, a step costs that much for each unit by which its values pass a limit.
    """

    def __init__(
        self,
        env: gymnasium.Env,
        objective: Objective,
        observe: Observe,
        penalty: float = 0.0,
        reasoner: Reasoner | None = None,
    ) -> None:
        super().__init__(env)
        if not penalty >= 0:
            raise OarfError(f"The penalty is {penalty}", "give 0 or more.")
        self.observe, self.penalty, self._reasoner = observe, penalty, reasoner
        self._seen: dict[Measure, tuple[float, int]] = {}  # its total or maximum, and its steps
        self.set_objective(objective)

    def set_objective(self, objective: Objective) -> None:
        self.objective = objective

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        self._seen.clear()
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, own_reward, terminated, truncated, info = super().step(action)
        values, objective = self.observe(observation, info), self.objective
        holding = [one for one in objective.situations if value_of(one.test, values)]
        now = {m: _value(m, values) for m in objective.measures if m.during in (None, *holding)}
        charged = {measure: self._add(measure, value) for measure, value in now.items()}
        cost = sum(one.weight * charged.get(one.measure, 0.0) for one in objective.costs)
        limits = [one for one in objective.constraints if one.measure in self._seen]
        excess = (max(one.excess(now[one.measure]), 0) for one in limits if one.measure in now)
        so_far = {measure: self._so_far(measure) for measure in self._seen}
        report = {
            "situations": [one.name for one in holding],
            "values": {str(measure): value for measure, value in so_far.items()},
            "constraints": {one.name: one.excess(so_far[one.measure]) for one in limits},
            "own_reward": own_reward,
        }
        reward = float(-cost - self.penalty * sum(excess))
        return observation, reward, terminated, truncated, info | report

    def _add(self, measure: Measure, value: float) -> float:
        """Add a step's value to a measure, and return what that changes."""
        before, steps = self._seen.get(measure, (0.0, 0))
        is_kept = measure.is_maximum and steps
        after = max(before, value) if is_kept else before + value
        self._seen[measure] = after, steps + 1
        return after - before if is_kept else value

    def _so_far(self, measure: Measure) -> float:
        value, steps = self._seen[measure]
        return value / steps if measure.statistic == "Mean" else value


def _value(measure: Measure, values: Values) -> float:
    if measure.about in values or measure.formula is None:
        return number(values, measure.about)
    return value_of(measure.formula, values)
