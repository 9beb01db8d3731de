"""A shop inside other programs: Gymnasium and SimPy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from oarf.api.base import Base

if TYPE_CHECKING:
    from oarf.sim.hosts.environments import ShopEnv, ShopVectorEnv
    from oarf.sim.objective import Objective
    from oarf.sim.rule import Policy


class Hosting(Base):
    def environment(self, **options: Any) -> ShopEnv:
        """The shop as a Gymnasium environment, as ``gymnasium.make("oarf/Shop-v0")`` gives it."""
        from oarf.sim.hosts.environments import ShopEnv

        return ShopEnv(**self.host_options(**options))

    def vector_environment(self, num_envs: int, **options: Any) -> ShopVectorEnv:
        """Several runs of the shop, stepped together in compiled code."""
        from oarf.sim.hosts.environments import ShopVectorEnv

        return ShopVectorEnv(num_envs=num_envs, **self.host_options(**options))

    def host_options(self, policy: Policy | str | None = None, **options: Any) -> dict[str, Any]:
        """What a host needs. It gets a twin of this shop, so that its beliefs stay its own."""
        twin = self.copy()

        def derive(*belief: Any, **details: Any) -> Objective:
            return twin.add_belief(*belief, **details)

        chosen = self.policy(policy) if policy is None or isinstance(policy, str) else policy
        own = {"shop": self.shop, "objective": self.objective, "derive": derive}
        return own | {"policy": chosen.over(self.current)} | options
