"""Any shop as a Gymnasium environment, alone or vectorised. ``Seats`` describes their options.

An observation has a row for each slot, and a column for each name in ``columns``. An action is the
slot of the chosen candidate.
"""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy as np
from gymnasium import Env, error, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from oarf.sim.errors import OarfError
from oarf.sim.hosts.beliefs import Adaptive, Reasoner
from oarf.sim.hosts.seats import Seats
from oarf.sim.hosts.stepping import LARGEST
from oarf.sim.kernel import layout as k
from oarf.sim.objective import Measure, Objective
from oarf.sim.shop import Shop
from oarf.sim.simulation import Candidate, Simulation

Info = dict[str, Any]


class _Seated(Adaptive):
    """What the two forms have in common."""

    np_random: np.random.Generator

    def _seat(self, seats: Seats) -> tuple[spaces.Box, spaces.Discrete]:
        self._seats = seats
        self._take_views()
        self.decides, self.inputs, self.columns = seats.decides, seats.inputs, seats.columns
        shape = seats.seen.shape[1:]
        return spaces.Box(-LARGEST, LARGEST, shape, np.float32), spaces.Discrete(shape[0])

    @abstractmethod
    def _take_views(self) -> None:
        """Keep views of the seats' arrays, since making one costs as much as a step."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._take_views()

    @property
    def measures(self) -> tuple[Measure, ...]:
        """What each of an info's ``values`` is."""
        return self._seats.simulations[0].measures

    def set_objective(self, objective: Objective) -> None:
        """Reward another objective from now on, in this episode and later ones."""
        self._seats.set_objective(objective)

    def _restart(self, seed: int | None, options: Info | None) -> None:
        seats, options = self._seats, options or {}
        for unknown in options.keys() - {"run"}:
            raise OarfError(f"There is no option {unknown!r} to reset with; the only one is 'run'.")
        if seed is not None or seats.seed < 0:
            seats.seed = int(self.np_random.integers(2**31) if seed is None else seed)
            seats.next_run = 0
        seats.next_run = options.get("run", seats.next_run)
        for at in range(len(seats.simulations)):
            seats.restart(at)


class ShopEnv(_Seated, Env[np.ndarray, np.int64]):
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
        seats = Seats(1, shop, objective, **options)
        self.observation_space, self.action_space = self._seat(seats)
        self._slots, self._running = seats.masks.shape[1], False

    def _take_views(self) -> None:
        seats = self._seats
        self._seen, self._mask, self._action = seats.seen[0], seats.masks[0], seats.seats["action"]

    @property
    def simulation(self) -> Simulation:
        """The run itself: its schedule, its measures, and ways to disturb it."""
        return self._seats.simulations[0]

    def action_masks(self) -> np.ndarray:
        return self._mask.astype(bool)

    def candidates(self) -> list[Candidate]:
        """What stands in each filled slot, by name."""
        return self._seats.candidates(0)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self._restart(seed, options)
        self._running = True
        return self._seen.copy(), self._report()[2]

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if not self._running:
            raise error.ResetNeeded("No episode is running; call reset() before step().")
        if not 0 <= action < self._slots:
            raise OarfError(f"There is no slot {action}; choose from 0 to {self._slots - 1}.")
        self._action[0] = action
        self._seats.step(0, 1)
        reward, ended, info = self._report()
        if ended:
            self._running, info["objective"] = False, self.simulation.cost()
        return self._seen.copy(), reward, ended, False, info

    def _report(self) -> tuple[float, bool, Info]:
        seats = self._seats
        reward, _, _, time, elapsed, _, _, status, decision, suggested, *_ = seats.seats.item(0)
        info = {
            "action_mask": self._mask.copy(),
            "decision": decision,
            "suggested": suggested,
            "time": time,
            "elapsed": elapsed,
            "values": seats.values[0].copy(),
        }
        return reward, status == k.DONE, info


class ShopVectorEnv(_Seated, VectorEnv):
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
        single = self._seat(Seats(num_envs, shop, objective, **options))
        self.single_observation_space, self.single_action_space = single
        self.observation_space, self.action_space = (batch_space(one, num_envs) for one in single)
        self.simulations = self._seats.simulations
        self._ended: list[int] = []

    def _take_views(self) -> None:
        seats = self._seats.seats
        self._actions, self._rewards = seats["action"], seats["reward"]
        self._shown = {name: seats[name] for name in ("decision", "suggested", "time", "elapsed")}

    def action_masks(self) -> np.ndarray:
        return self._seats.masks.astype(bool)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self._restart(seed, options)
        self._ended = []
        return self._seats.seen.copy(), self._info()

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        seats, slots = self._seats, self._seats.masks.shape[1]
        if seats.seed < 0:
            raise error.ResetNeeded("No episode is running; call reset() before step().")
        actions = np.asarray(actions, np.int64)
        # Read without its sign, a negative action is too large as well.
        if actions.shape != (self.num_envs,) or actions.view(np.uint64).max() >= slots:
            raise OarfError(f"Give {self.num_envs} actions, each a slot from 0 to {slots - 1}.")
        self._actions[:] = actions
        ended = np.zeros(self.num_envs, bool)
        if stopped := seats.step(0, self.num_envs):
            ended = seats.seats["status"] == k.DONE
            ended[self._ended] = False
            self._begin_again()
        rewards, seen, info = self._rewards.copy(), seats.seen.copy(), self._info()
        if stopped and ended.any():
            self._ended = np.flatnonzero(ended).tolist()
            info["objective"], info["_objective"] = np.zeros(self.num_envs), ended.copy()
            info["objective"][ended] = [self.simulations[at].cost() for at in self._ended]
            if self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP:
                self._begin_again()
                last = {"final_obs": seen, "final_info": info}
                last |= {f"_{name}": ended.copy() for name in last}
                seen, info = seats.seen.copy(), self._info() | last
        return seen, rewards, ended, np.zeros(self.num_envs, bool), info

    def _begin_again(self) -> None:
        while self._ended:
            self._seats.restart(self._ended.pop(0))

    def _info(self) -> Info:
        info = {name: column.copy() for name, column in self._shown.items()}
        info["action_mask"], info["values"] = self._seats.masks.copy(), self._seats.values.copy()
        return info
