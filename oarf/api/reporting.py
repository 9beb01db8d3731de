"""Writes the page that says which rule to use, and why."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from oarf.api.outputs import output_path
from oarf.api.replaying import replay_of
from oarf.files import write_text
from oarf.ontologies.terms import OARF
from oarf.sim.errors import OarfError
from oarf.words import counted

if TYPE_CHECKING:
    from oarf.api.project import Project
    from oarf.evaluation.budget import Budget
    from oarf.evaluation.paired import PairedRuns
    from oarf.plant.history.replay import Replay
    from oarf.report.page import Subject
    from oarf.sim.rule import Policy

_MOVED = {1: "raised", -1: "lowered"}


@dataclass(frozen=True)
class Report:
    """``verdict`` is the evidence's; ``unlearned`` with no rule; ``compared`` with no test."""

    path: Path
    verdict: str
    headline: str  # the advice at the top of the page
    reason: str
    runs: int
    seed: int


def report(
    project: Project,
    rule: str | None = None,
    *,
    out: Path | str | None = None,
    runs: int | None = None,
    seed: int = 0,
    quick: bool = False,
) -> Report:
    """Write the page on ``rule``: by default ``learned``, or else the best textbook rule.

    The page makes ``runs`` of its own for each figure; ``quick`` makes fewer by default.
    """
    if runs is not None and runs < 2:
        raise OarfError(f"A report cannot rest on {counted(runs, 'run')}; give 2 or more.")
    return write_page(project, rule, out, runs, seed, quick, replay=replay_of(project))


def write_page(
    project: Project,
    rule: str | None = None,
    out: Path | str | None = None,
    runs: int | None = None,
    seed: int = 0,
    quick: bool = False,
    *,
    paired: PairedRuns | None = None,
    budget: Budget | None = None,
    replay: Replay | None = None,
) -> Report:
    """``paired`` are runs to go on from, such as those of a test."""
    from oarf.report.page import render
    from oarf.report.study import study_of

    path = output_path(out or project.path.with_suffix(".report.html"), *project.files)
    objective = project.store.write_rewards()
    name = rule or ("learned" if "learned" in project.rule_names else None)
    subject = _subject(project, name, replay)
    study = study_of(
        project.shop,
        objective,
        *_contenders(project, subject),
        seed=seed,
        runs=runs,
        quick=quick,
        paired=paired,
        budget=budget,
    )
    text, opening = render(subject, study)
    write_text(path, text)
    advice, seed = opening.advice, study.evaluator.seed
    return Report(path, opening.verdict, advice.headline, advice.reason, study.runs, seed)


def _subject(project: Project, name: str | None, replay: Replay | None) -> Subject:
    from oarf.report.page import Subject

    derivation = project.store.derivation
    can_shift = not derivation.edited and len(derivation.objective.costs) > 1
    return Subject(
        title=title_of(project),
        file=project.path.name,
        policy=project.policy(name) if name else None,
        evidence=project.evidence(name) if name else None,
        stale=bool(name and project.is_stale(name)),
        derivation=derivation,
        shifted={
            f"{one.belief} {_MOVED[one.step]} to {one.importance}": one.objective
            for one in (project.shifted_objectives() if can_shift else [])
        },
        replay=replay,
    )


def title_of(project: Project) -> str:
    """The shop's label or name; for one that is only called shop, the end of its ontology's."""
    ontology = project.ontology
    label = ontology.label(ontology.instances(OARF.Shop)[0])
    last = unquote(str(ontology.iri or "")).strip("<>/#").rpartition("/")[2]
    return label if label.lower() != "shop" else last or project.path.stem


def _contenders(project: Project, subject: Subject) -> tuple[Policy, Policy | None, Policy | None]:
    """Today's rule, the rule to examine, and the best textbook rule if a test has found it."""
    from oarf.evaluation.versions import advised_version

    evidence, today = None if subject.stale else subject.evidence, project.current
    if evidence is None or not evidence.comparisons:
        return today, subject.policy, None

    def named(name: str) -> Policy:
        return replace(project.policy(name), name=name)

    tested_against, baseline, *_ = (one.rival for one in evidence.comparisons)
    is_other = evidence.verdict == "keep" and evidence.recommended != tested_against
    is_other = is_other or advised_version(evidence) is not None
    return today, named(evidence.recommended) if is_other else subject.policy, named(baseline)
