"""Writes the page that says which rule to use, and why."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from oarf.api.adapting import Adapting
from oarf.api.outputs import output_path
from oarf.api.replaying import Replaying
from oarf.files import write_text
from oarf.ontologies.terms import OARF
from oarf.sim.errors import OarfError
from oarf.words import counted

if TYPE_CHECKING:
    from oarf.report.page import Subject
    from oarf.sim.rule import Policy

_MOVED = {1: "raised", -1: "lowered"}


@dataclass(frozen=True)
class Report:
    """``verdict`` is the evidence's; ``unlearned`` with no rule; ``compared`` with no test."""

    path: Path
    verdict: str
    headline: str
    reason: str
    runs: int
    seed: int


class Reporting(Adapting, Replaying):
    def report(
        self,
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
        from oarf.report.page import render
        from oarf.report.study import study_of

        path = output_path(out or self.path.with_suffix(".report.html"), *self.files)
        if runs is not None and runs < 2:
            raise OarfError(f"A report cannot rest on {counted(runs, 'run')}; give 2 or more.")
        subject = self._subject(rule or ("learned" if "learned" in self.rule_names else None))
        examined, rival = self._contenders(subject)
        study = study_of(
            self.shop,
            self.objective,
            self.current,
            examined,
            rival,
            seed=seed,
            runs=runs,
            quick=quick,
        )
        text, advice = render(subject, study)
        write_text(path, text)
        return Report(path, advice.verdict, advice.headline, advice.reason, study.runs, seed)

    def _subject(self, name: str | None) -> Subject:
        from oarf.report.page import Subject

        stored = name in self.rule_names
        derivation = self._derived
        return Subject(
            title=self._title(),
            file=self.path.name,
            policy=self.policy(name) if name else None,
            evidence=self.evidence(name) if name and stored else None,
            stale=bool(name and stored and self.is_stale(name)),
            derivation=derivation,
            shifted={
                f"{one.belief} {_MOVED[one.step]} to {one.importance}": one.objective
                for one in ([] if derivation.edited else self.shifted_objectives())
            },
            replay=self.replay() if self._history_file else None,
        )

    def _title(self) -> str:
        """The shop's label or name; for one that is only called shop, the end of its ontology's."""
        label = self.ontology.label(self.ontology.instances(OARF.Shop)[0])
        last = unquote(str(self.ontology.iri or "")).strip("<>/#").rpartition("/")[2]
        return label if label.lower() != "shop" else last or self.path.stem

    def _contenders(self, subject: Subject) -> tuple[Policy | None, Policy | None]:
        """The rule to examine, and the best textbook rule if a test has found it."""
        evidence = None if subject.stale else subject.evidence
        if evidence is None:
            return subject.policy, None
        names = (one.rival for one in evidence.comparisons if one.role == "textbook")
        rival = next((replace(self.policy(name), name=name) for name in names), None)
        wins = evidence.verdict == "keep" and rival and evidence.recommended == rival.name
        today = (one.rival for one in evidence.comparisons if one.role == "current")
        return rival if wins and evidence.recommended not in today else subject.policy, rival
