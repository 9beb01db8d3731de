"""Any shop as a Gymnasium environment, alone or vectorised. ``Episodes`` has their options.

An observation is a page of candidates. It has a row for each slot, and a column for each name in
``columns``. An action is the slot of the chosen candidate.
"""

from __future__ import annotations

from operator import itemgetter
from typing import Any

import numpy as np
from gymnasium import Env, error, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from oarf.sim.errors import OarfError
from oarf.sim.hosts.beliefs import Adaptive, Reasoner
from oarf.sim.hosts.episodes import Episodes
from oarf.sim.kernel import codes as k
from oarf.sim.kernel.tables import dtype_of
from oarf.sim.kernel.vector import LARGEST, Progress
from oarf.sim.objective import Measure, Objective
from oarf.sim.shop import Shop
from oarf.sim.simulation import Candidate, Simulation

Info = dict[str, Any]
_FIELDS = ("reward", "time", "elapsed", "status", "decision", "suggested")
_REPORTED = itemgetter(*map((dtype_of(Progress).names or ()).index, _FIELDS))

_OF_RUNS = ("decision", "suggested", "time", "elapsed")


class _Environment(Adaptive):
    """What the single and the vector environment have in common."""

    np_random: np.random.Generator

    def _host(self, episodes: Episodes) -> tuple[spaces.Box, spaces.Discrete]:
        """Take up the episodes, and return the spaces of one environment."""
        self._episodes, self._vector = episodes, episodes.vector
        self.decides, self.inputs = episodes.decides, episodes.inputs
        self.columns, shape = episodes.columns, self._vector.pages.shape[1:]
        self._slots = shape[0]
        return spaces.Box(-LARGEST, LARGEST, shape, np.float32), spaces.Discrete(self._slots)

    @property
    def measures(self) -> tuple[Measure, ...]:
        """What each of an info's ``values`` is."""
        return self._vector.simulations[0].measures

    def set_objective(self, objective: Objective) -> None:
        """Reward another objective from now on, in this episode and later ones."""
        self._vector.set_objective(objective)

    def _restart(self, seed: int | None, options: Info | None) -> None:
        episodes, options = self._episodes, options or {}
        if unknown := sorted(options.keys() - {"run"}):
            raise OarfError(
                f"There is no option {unknown[0]!r} to reset with; the only one is 'run'."
            )
        if seed is not None or episodes.seed < 0:
            episodes.seed = int(self.np_random.integers(2**31) if seed is None else seed)
            episodes.next_run = 0
        episodes.next_run = options.get("run", episodes.next_run)
        for at in range(len(self._vector)):
            episodes.restart(at)


class ShopEnv(_Environment, Env[np.ndarray, np.int64]):
    """One run an episode. The rewards of an episode add up to minus its objective."""

    def __init__(
        self,
        shop: Shop,
        objective: Objective,
        *,
        reasoner: Reasoner | None = None,
        render_mode: None = None,
        **options: Any,
    ) -> None:
        self._reasoner = reasoner
        episodes = Episodes(1, shop, objective, **options)
        self.observation_space, self.action_space = self._host(episodes)
        self._running = False

    @property
    def simulation(self) -> Simulation:
        """The run itself: its schedule, its measures, and ways to disturb it."""
        return self._vector.simulations[0]

    def action_masks(self) -> np.ndarray:
        return self._vector.masks[0].astype(bool)

    def candidates(self) -> list[Candidate]:
        """What stands in each filled slot, by name."""
        return self._vector.candidates(0)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self._restart(seed, options)
        self._running = True
        return self._vector.pages[0].copy(), self._report()[2]

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if not self._running:
            raise error.ResetNeeded("No episode is running; call reset() before step().")
        if not 0 <= action < self._slots:
            raise OarfError(f"There is no slot {action}", f"choose from 0 to {self._slots - 1}.")
        if self._vector.step_one(0, action):
            self.simulation.require_not_stuck()
        reward, ended, info = self._report()
        if ended:
            self._running, info["objective"] = False, self.simulation.cost()
        return self._vector.first_run[0].copy(), reward, ended, False, info

    def _report(self) -> tuple[float, bool, Info]:
        vector = self._vector
        reward, time, elapsed, status, decision, suggested = _REPORTED(vector.runs.item(0))
        _, mask, values = vector.first_run
        info = {
            "action_mask": mask.copy(),
            "decision": decision,
            "suggested": suggested,
            "time": time,
            "elapsed": elapsed,
            "values": values.copy(),
        }
        return reward, status == k.DONE, info


class ShopVectorEnv(_Environment, VectorEnv):
    """``num_envs`` runs, stepped by one call of compiled code. They share out a seed's episodes."""

    def __init__(
        self,
        shop: Shop,
        objective: Objective,
        num_envs: int = 1,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        reasoner: Reasoner | None = None,
        render_mode: None = None,
        **options: Any,
    ) -> None:
        mode = AutoresetMode(autoreset_mode)
        if mode == AutoresetMode.DISABLED or num_envs < 1:
            raise OarfError("Give at least 1 environment, and the mode NextStep or SameStep.")
        self.num_envs, self.metadata, self._reasoner = num_envs, {"autoreset_mode": mode}, reasoner
        single = self._host(Episodes(num_envs, shop, objective, **options))
        self.single_observation_space, self.single_action_space = single
        self.observation_space, self.action_space = (batch_space(one, num_envs) for one in single)
        self.simulations = self._vector.simulations
        self._ended: list[int] = []
        # Gymnasium's wrappers look under "_key" for which environments have a value of "key".
        everywhere = np.broadcast_to(True, num_envs)
        self._has_value = {f"_{name}": everywhere for name in (*_OF_RUNS, "action_mask", "values")}

    def action_masks(self) -> np.ndarray:
        return self._vector.masks.astype(bool)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self._restart(seed, options)
        self._ended = []
        return self._vector.pages.copy(), self._info()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        vector, slots = self._vector, self._slots
        if self._episodes.seed < 0:
            raise error.ResetNeeded("No episode is running; call reset() before step().")
        actions = np.asarray(actions, np.int64)
        # Read without its sign, a negative action is too large as well.
        if actions.shape != (self.num_envs,) or actions.view(np.uint64).max() >= slots:
            raise OarfError(f"Give {self.num_envs} actions, each a slot from 0 to {slots - 1}.")
        ended = np.zeros(self.num_envs, bool)
        if stopped := self._episodes.step(actions):
            ended = vector.ended
            ended[self._ended] = False
            self._begin_again()
        rewards, seen, info = vector.rewards.copy(), vector.pages.copy(), self._info()
        if stopped and ended.any():
            self._ended = np.flatnonzero(ended).tolist()
            info["objective"], info["_objective"] = np.zeros(self.num_envs), ended.copy()
            info["objective"][ended] = [self.simulations[at].cost() for at in self._ended]
            if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
                self._begin_again()
                last = {"final_obs": seen, "final_info": info}
                last |= {f"_{name}": ended.copy() for name in last}
                seen, info = vector.pages.copy(), self._info() | last
        return seen, rewards, ended, np.zeros(self.num_envs, bool), info

    def _begin_again(self) -> None:
        while self._ended:
            self._episodes.restart(self._ended.pop(0))

    def _info(self) -> Info:
        runs = self._vector.runs
        info = {name: runs[name].copy() for name in _OF_RUNS} | self._has_value
        info["action_mask"], info["values"] = self._vector.masks.copy(), self._vector.values.copy()
        return info
