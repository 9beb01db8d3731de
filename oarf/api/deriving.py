"""What follows from a shop with no simulation: its mistakes, its rewards, answers to queries."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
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
    from oarf.shopfile.summary import CheckResult, summarise

    model = project.model
    if model.is_domain:
        derived = project.store.derivation
        parts = {"property": len(model.classes.names.own.names), "reward term": len(derived.terms)}
        summary = CheckResult(model.classes.shop.name, "", parts, "", (), {})
    else:
        summary = summarise(project.shop, model.logged_period)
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

    if not project.model.is_domain:
        check_load(project.shop)
    rewards = project.store.rewards
    if project.model.has_additions:
        return rewards.unedited() if fresh else project.store.derivation
    if fresh:
        rewards.start_afresh()
    else:
        rewards.write()
    return project.store.derivation


def observe(project: Project, observations: Path | str) -> Observed:
    """Which situations hold by a file of ``sosa:Observation``s, and the rewards for them."""
    from oarf.reasoning.observations import now

    return now.observe(project.model.classes, project.store.derivation, Path(observations))


def query(
    project: Project,
    query: str | Path,
    seconds: float = 30.0,
    *,
    with_files: Sequence[Path | str] | Path | str = (),
    where: Mapping[str, str] | None = None,
) -> Answer:
    """Answer SPARQL text, a file of it or a stored query, over all the shop's files.

    ``with_files`` are read too, such as a run's decisions. ``where`` keeps only the rows that have
    the given names or values in some columns.
    """
    from oarf.ontologies import querying
    from oarf.storage.merged_graph import merged_graph, split_files

    given = [with_files] if isinstance(with_files, str | Path) else with_files
    more, as_they_stand = split_files([*map(Path, given)])
    stated, rewards = project.model.stated, _rewards_in_force(project)
    whole = merged_graph(stated, lambda: project.store.rules.reader, rewards, more)
    if "--with" in querying.stored_queries().get(str(query), "") and not given:
        path = shell_word(project.path)
        raise OarfError(
            f"The query {query} asks about a run's decisions.",
            f"Write them with: oarf simulate {path} --decisions run.ttl, and add --with run.ttl.",
        )
    answer = querying.query(whole, query, seconds, as_they_stand).where(where or {})
    if not (answer or given or where or project.store.path("rewards").exists()):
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
