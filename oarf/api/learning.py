"""Learning a rule for a shop, testing it, and keeping it beside the shop."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.api.reporting import Reporting
from oarf.api.verifying import Verifying
from oarf.files import require_writable
from oarf.sim.errors import OarfError

if TYPE_CHECKING:
    from oarf.agents.task import Progress
    from oarf.evaluation.evidence import Evidence
    from oarf.sim.rule import Policy

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lesson:
    """The rule ``learned``, in words and as data, with its evidence and the files written."""

    text: str
    evidence: Evidence
    files: tuple[Path, ...]
    policy: Policy = field(repr=False)


class Learning(Reporting, Verifying):
    def learn(
        self,
        *,
        seconds: float = 60.0,
        runs: int | None = None,
        seed: int = 0,
        method: str = "search",
        inputs: Sequence[str] = (),
        decisions: Sequence[str] = (),
        machines: Sequence[str] = (),
        most_terms: int = 20,
        test_runs: int | None = None,
        start: str | None = None,
        cluster: str | None = None,
        report: bool = True,
        progress: Progress = lambda share, text: None,
        **options: Any,
    ) -> Lesson:
        """Learn a rule, test it on unseen runs, and store it as ``learned``.

        The budget is ``seconds``, or else ``runs``, which repeats exactly. The search starts from
        the rule ``start``; by default from the stored one if it or the shop has been edited since,
        and with ``"none"`` from the textbook rules alone. ``options`` go to a neural method.
        """
        from oarf.agents.learning import learn
        from oarf.agents.task import Settings
        from oarf.evaluation.workers import workers_at
        from oarf.sim.naming import kind_of
        from oarf.sim.wording import policy_text

        if method == "search" and options:
            raise OarfError(
                f"{', '.join(options)}: only a neural method takes that; give --method."
            )
        if method != "search":
            from oarf.api.neural import network_path

            options["network"] = network_path(self.path)
        settings = Settings(
            method,
            seconds,
            runs,
            seed,
            test_runs,
            most_terms,
            tuple(inputs),
            tuple(map(kind_of, decisions)),
            tuple(machines),
            options,
        )
        objective, current, starts = self.objective, self.current, self._starts(start)
        require_writable(self._beside("rules"))
        if start is not None and starts and method != "search":
            raise OarfError("Only the search starts from a rule; leave out --start or --method.")
        replayed = self.replay_verdict()
        with workers_at(cluster) as workers:
            policy, evidence = learn(
                self.shop,
                objective,
                current,
                settings,
                starts=starts,
                progress=progress,
                workers=workers,
            )
        evidence = replace(evidence, notes=(*filter(None, [replayed]), *evidence.notes))
        files = [self.store_rule(policy, evidence)]
        if report and evidence.verdict != "untested":
            try:
                progress(1.0, "Writing the report")
                files.append(self.report(quick=True).path)
            except KeyboardInterrupt:
                log.warning("Stopped before the report was written; oarf report writes it.")
        return Lesson(policy_text(policy), evidence, tuple(files), policy)

    def _starts(self, start: str | None) -> list[Policy]:
        if start is not None:
            return [] if start.lower() == "none" else [self.policy(start)]
        starts = [self.current] if self.current.size else []
        if "learned" in self.rule_names:
            try:
                stored, evidence = self.policy("learned"), self.evidence()
            except OarfError as error:
                log.warning("The stored rule no longer fits the shop, so it is not used: %s", error)
            else:
                if self.is_stale() or (evidence and evidence.verdict == "untested"):
                    log.info("Starting from the stored rule.")
                    starts.append(stored)
        mined = self.mined_policy
        return [*dict.fromkeys([*starts, *filter(None, [mined])])]
