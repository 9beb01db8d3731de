"""The rewards, rules and patterns that are kept beside a shop."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from oarf.api.model import Model
from oarf.sim.errors import OarfError
from oarf.storage.paths import SIDECARS, sidecar_path, sources
from oarf.words import shell_word

if TYPE_CHECKING:
    from oarf.evaluation.evidence import Evidence
    from oarf.reasoning.classes import Classes
    from oarf.reasoning.derivation.beliefs import Belief
    from oarf.reasoning.derivation.results import Derivation
    from oarf.sim.objective import Objective, Pattern
    from oarf.sim.rule import Policy
    from oarf.storage.rewards_file import RewardsFile
    from oarf.storage.rule_store import RuleStore

log = logging.getLogger(__name__)

T = TypeVar("T")


class Store:
    """A file is read again when it changes. Only the methods that say so write one."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._read: dict[str, tuple[object, Any]] = {}

    def path(self, kind: str) -> Path:
        return sidecar_path(self.model.path, kind)

    @property
    def network_path(self) -> Path:
        return self.model.path.with_name(f"{self.model.path.stem}.network.npz")

    @property
    def files(self) -> list[Path]:
        """The files that the shop is read from or kept in, which no output may replace."""
        kept = map(self.path, SIDECARS)
        return [*sources(self.model.ontology), *kept, *filter(None, [self.model.orders])]

    def _kept(self, name: str, kinds: tuple[str, ...], read: Callable[[], T]) -> T:
        """What ``read`` made of some files, read again if one of them has changed."""
        stamp = [path.read_bytes() if path.exists() else None for path in map(self.path, kinds)]
        if name not in self._read or self._read[name][0] != stamp:
            self._read[name] = stamp, read()
        return self._read[name][1]

    # Rewards

    def rewards_for(self, classes: Classes, beliefs: list[Belief] | None = None) -> RewardsFile:
        from oarf.ontologies.terms import OARF
        from oarf.reasoning.derivation.beliefs import read_beliefs
        from oarf.reasoning.derivation.stages import derive
        from oarf.storage.rewards_file import RewardsFile

        patterns: tuple[Pattern, ...] = ()
        if self.path("patterns").exists() or classes.ontology.instances(OARF.Pattern):
            from oarf.storage.patterns_file import read_patterns

            patterns = read_patterns(classes)
        return RewardsFile(classes, derive(classes, beliefs or read_beliefs(classes), patterns))

    @property
    def rewards(self) -> RewardsFile:
        return self._kept("derived", ("patterns",), lambda: self.rewards_for(self.model.classes))

    @property
    def derivation(self) -> Derivation:
        """What follows from the shop, with the edits that the user has made to its rewards."""
        return self._kept("rewards", ("rewards", "patterns"), lambda: self.rewards.read())

    def write_rewards(self) -> Objective:
        """Bring the rewards file up to date if it can be, and return the objective."""
        model = self.model
        # Rewards that depend on statements in memory or on another order table are not written.
        if not model.has_additions and (not model.orders or model.classes.shop is not model.shop):
            try:
                self.rewards.write()
            except OSError as error:
                log.warning("%s cannot be written (%s).", self.path("rewards"), error.strerror)
        return self.derivation.objective

    # Rules

    @property
    def rules(self) -> RuleStore:
        from oarf.storage.rule_store import RuleStore

        def read() -> RuleStore:
            return RuleStore(self.model.classes, self._digests, lambda: self.derivation.objective)

        return self._kept("rules", ("rules",), read)

    def policy(self, name: str) -> Policy:
        if name != "mined" or name in self.rules.names:
            return self.rules.policy(name)
        if (policy := self.mined_policy) is None:
            remedy = f"Run: oarf mine {shell_word(self.model.path)} SCHEDULE.csv"
            raise OarfError("No pattern makes a rule yet.", remedy)
        return policy

    @property
    def mined_policy(self) -> Policy | None:
        from oarf.storage.patterns_file import starting_policy

        return starting_policy(self.model.classes)

    def write_rule(
        self, policy: Policy, evidence: Evidence | None, replaces: str = "", is_draft: bool = False
    ) -> str:
        """Return the name under which the earlier rule of that name is kept, if there is one."""
        from oarf.storage.rules_file import store

        # This also compiles the objective's classes, so that the rule can name them.
        learned_for = self.digest
        return store(self.model.classes, policy, evidence, learned_for, replaces, not is_draft)

    @property
    def digest(self) -> str:
        """The fingerprint of the shop and objective that a rule learned now is stored with."""
        from oarf.storage.rules_file import shop_digest

        shop, objective = self.model.classes.shop, self.derivation.objective
        return self._kept("digest", ("rewards", "patterns"), lambda: shop_digest(shop, objective))

    def _digests(self) -> Iterator[str]:
        shop = self.model.classes.shop
        yield self.digest
        if shop.is_open_ended and shop.orders_per_run is None:
            yield self._digest_at_the_least_length

    @cached_property
    def _digest_at_the_least_length(self) -> str:
        """The digest as format 1 computed it, for runs of ``FEWEST_ORDERS``."""
        from oarf.reasoning.classes import Classes
        from oarf.reasoning.names import Names
        from oarf.sim.run_length import FEWEST_ORDERS
        from oarf.storage.rules_file import shop_digest

        shop = self.model.classes.shop
        if (shop.warm_up_orders or 0) >= FEWEST_ORDERS:
            return ""
        shop = replace(shop, orders_per_run=FEWEST_ORDERS)
        rewards = self.rewards_for(Classes(Names(self.model.ontology, shop)))
        return shop_digest(shop, rewards.read().objective)
