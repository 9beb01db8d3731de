"""What follows from a shop with no simulation: its mistakes, its rewards, answers to queries."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from oarf.sim.errors import OarfError
from oarf.storage.paths import is_outdated
from oarf.words import shell_word

if TYPE_CHECKING:
    from oarf.api.project import Project
    from oarf.ontologies.documents import Document
    from oarf.ontologies.querying import Answer
    from oarf.reasoning.derivation.results import Derivation
    from oarf.reasoning.observations.now import Observed
    from oarf.shopfile.summary import CheckResult

log = logging.getLogger(__name__)


def check(project: Project, dl: bool = False) -> CheckResult:
    """Raise an OarfError for any mistake in the shop, its rewards or its rules."""
    from oarf.shopfile.summary import summarise

    summary = summarise(project.shop, project.model.logged_period)
    if summary.decisions:
        _ = project.objective
        project.store.rules.check()
    if dl:
        from oarf.reasoning.hermit import check_with_hermit

        check_with_hermit(project.ontology)
    return summary


def derive(project: Project, fresh: bool = False) -> Derivation:
    """Derive priorities, constraints and rewards, and write them unless they were edited.

    With ``fresh``, edited rewards are set aside under another name and derived again.
    """
    from oarf.sim.shop_statistics import check_load

    check_load(project.shop)
    rewards = project.store.rewards
    if project.model.has_additions:
        return rewards.unedited() if fresh else project.store.derivation
    if fresh:
        rewards.start_afresh()
    else:
        rewards.write()
    return project.store.derivation


def explain(project: Project, derived: Derivation | None = None) -> dict[str, list[str]]:
    """The statements behind each reward term and constraint, with their files and lines."""
    from oarf.reasoning.derivation.tracing import statements

    return statements(project.model.classes, derived or project.store.derivation)


def observe(project: Project, observations: Path | str) -> Observed:
    """Which situations hold by a file of ``sosa:Observation``s, and the rewards for them."""
    from oarf.reasoning.observations import now

    return now.observe(project.model.classes, project.store.derivation, Path(observations))


def query(project: Project, query: str | Path, seconds: float = 30.0) -> Answer:
    """Answer SPARQL text, a file of it or a stored query, over all the shop's files."""
    from oarf.ontologies import querying
    from oarf.storage.merged_graph import merged_graph

    rewards = _rewards_in_force(project)
    whole = merged_graph(project.model.stated, lambda: project.store.rules.reader, rewards)
    answer = querying.query(whole, query, seconds)
    if not answer and not project.store.path("rewards").exists():
        log.warning("Nothing is derived yet. Run: oarf derive %s", shell_word(project.path))
    return answer


def _rewards_in_force(project: Project) -> Document | None:
    """The rewards, where they are not simply those of the file."""
    store, path = project.store, project.store.path("rewards")
    if project.model.has_additions:
        return store.rewards.in_force()
    if path.exists() and is_outdated(project.model.stated):
        try:
            store.write_rewards()
            return store.rewards.in_force() if store.derivation.stale else None
        except OarfError as error:
            log.warning("%s may be stale: %s", path.name, error)
    return None
