"""The object that ``oarf.load`` returns. Each command is a plain function in its own module."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.api import (
    beliefs,
    deploying,
    deriving,
    explaining,
    hosting,
    learning,
    planning,
    replaying,
    reporting,
    simulating,
    solving,
    trading,
    verifying,
)
from oarf.api.model import Model
from oarf.api.store import Store
from oarf.sim.errors import OarfError
from oarf.storage.paths import SIDECARS
from oarf.words import shell_word

if TYPE_CHECKING:
    from oarf.evaluation.evidence import Evidence
    from oarf.ontologies.ontology import Ontology
    from oarf.sim.objective import Objective
    from oarf.sim.rule import Policy
    from oarf.sim.shop import Shop


class Project:
    """A shop file, with a method for each command.

    It holds the ``model`` that the user's files describe, and the ``store`` of the files beside it.
    """

    def __init__(self, path: Path | str, orders: Path | str | None = None, **options: Any) -> None:
        self.path = _shop_path(Path(path))
        self.store = Store(Model(self.path, None if orders is None else Path(orders), options))

    @property
    def model(self) -> Model:
        return self.store.model

    def with_store(self, store: Store) -> Project:
        other = Project(self.path)
        other.store = store
        return other

    def with_orders(self, orders: Path | str | None, **options: Any) -> Project:
        """The shop with another table of orders, or with its own read by other options."""
        if orders is None and not any(options.values()):
            return self
        table = Path(orders) if orders else self.model.orders
        return self.with_store(Store(self.model.with_orders(table, options)))

    def copy(self) -> Project:
        """A copy that can be given other beliefs without changing this one."""
        return self.with_store(self.store)

    @property
    def ontology(self) -> Ontology:
        """The shop's files and the vocabulary, with all that follows from them."""
        return self.model.ontology

    @property
    def shop(self) -> Shop:
        """The frozen shop that simulators run."""
        return self.model.shop

    @property
    def objective(self) -> Objective:
        """What rules are judged by: what is derived, with any edits to the rewards file."""
        return self.store.derivation.objective

    @property
    def current(self) -> Policy:
        """The rule that the shop uses today."""
        return self.store.rules.current()

    @property
    def rule_names(self) -> list[str]:
        """The names of the learned rules and of those in the shop file."""
        return self.store.rules.names

    @property
    def mined_policy(self) -> Policy | None:
        """The patterns that are switched on, as a rule; None if they make none."""
        return self.store.mined_policy

    @property
    def files(self) -> list[Path]:
        """The files that the shop is read from or kept in, which no output may replace."""
        return self.store.files

    def policy(self, name: str | None = None) -> Policy:
        """The current rule, a textbook rule, or a rule individual such as ``learned``.

        ``SPT+LeastWork`` or ``SPT,LeastWork`` joins rules for different kinds of decision.
        """
        return self.current if name is None else self.store.policy(name)

    def evidence(self, name: str = "learned") -> Evidence | None:
        """What testing found about a learned rule; None if there is no such rule."""
        return self.store.rules.evidence(name)

    def is_stale(self, name: str = "learned") -> bool:
        """Whether the shop or its objective has changed since a rule was learned."""
        return self.store.rules.is_stale(name)

    def store_rule(self, policy: Policy, evidence: Evidence | None = None) -> Path:
        """Write a policy under its name into the rules file, and return that file's path."""
        self.store.write_rewards()
        self.store.write_rule(policy, evidence)
        return self.store.path("rules")

    check = deriving.check
    derive = deriving.derive
    explain = explaining.explain
    observe = deriving.observe
    query = deriving.query
    believe = beliefs.believe
    state = beliefs.state
    with_importances = beliefs.with_importances
    shifted_objectives = beliefs.shifted_objectives
    simulate = simulating.simulate
    compare = simulating.compare
    write_observations = simulating.write_observations
    solve = solving.solve
    learn = learning.learn
    tradeoff = trading.tradeoff
    report = reporting.report
    replay = replaying.replay
    replay_verdict = replaying.replay_verdict
    plan = planning.plan
    rank = deploying.rank
    export = deploying.export
    verify = verifying.verify
    mine = verifying.mine
    agreement = verifying.agreement
    patterns = property(verifying.patterns)
    environment = hosting.environment
    vector_environment = hosting.vector_environment
    simpy = hosting.simpy
    dispatcher = hosting.dispatcher
    ledger = hosting.ledger
    host_options = hosting.host_options


def _shop_path(path: Path) -> Path:
    if path.suffix.lower() in (".csv", ".xlsx"):
        raise OarfError(
            f"{path} is a table, and a shop is an ontology. Make one from it with: "
            f"oarf import {shell_word(path)} --into DIR"
        )
    stem, _, kind = path.stem.rpartition(".")
    if stem and kind in SIDECARS:
        raise OarfError(
            f"{path}: a name like this is kept for the {kind} that oarf writes. Give the "
            f"shop's own file, such as {path.with_name(stem + '.ttl')}."
        )
    return path
