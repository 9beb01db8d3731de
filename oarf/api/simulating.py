"""Running rules: one for its statistics, several to rank them, or the best for fixed orders."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oarf.api.adapting import Adapting
from oarf.sim.errors import OarfError

if TYPE_CHECKING:
    from oarf.evaluation.evaluator import Evaluator, Scores
    from oarf.evaluation.outcomes import Outcome, Standings
    from oarf.sim.rule import Policy
    from oarf.sim.schedule import Schedule
    from oarf.sim.shop import Shop

log = logging.getLogger(__name__)

NETWORK = "network"
MOST_RUNS = 1_000_000


@dataclass(frozen=True)
class Solved:
    """A verified schedule. Only the exact solver gives a ``bound`` and can call it ``optimal``."""

    rule: str
    objective: float
    makespan: float
    passes: int
    seed: int
    seconds: float
    broken_limits: tuple[str, ...]
    bound: float | None
    optimal: bool
    text: str  # the best of the rules, in words
    schedule: Schedule = field(repr=False)


class Simulating(Adapting):
    def simulate(
        self,
        rule: str | Policy | None = None,
        *,
        orders: Path | str | None = None,
        runs: int | None = None,
        seed: int = 0,
        schedule: Path | str | bool = False,
        observations: Path | str | None = None,
        **options: Any,
    ) -> Outcome:
        """Run a rule, by default the current one, and return its objective and statistics.

        By default there are up to 30 runs, or one if a schedule is wanted or nothing is random.
        ``schedule`` is a file for the first run's schedule, or True to keep it in the result.
        """
        from oarf.evaluation.evaluator import Evaluator
        from oarf.evaluation.outcomes import affordable_runs, outcome, raw_measures
        from oarf.evaluation.settling import settling_note
        from oarf.plant.history.loads import run_load
        from oarf.sim.simulation import Simulation

        if (other := self._with_table(orders, **options)) is not self:
            return other.simulate(
                rule, runs=runs, seed=seed, schedule=schedule, observations=observations
            )
        shop, keeps_run = self._as_given(runs), bool(schedule or observations)
        runs = _count(runs, 1 if keeps_run else affordable_runs(shop, 450_000, 30))
        evaluator = Evaluator(shop, self.objective, seed, measures=[*raw_measures(shop).values()])
        first = evaluator.worlds.get("simulate", 0)
        if rule == NETWORK:
            from oarf.api.neural import saved_agent

            agent = saved_agent(self.path, shop)
            result = outcome(evaluator, NETWORK, agent.evaluate(evaluator, runs, "simulate"))
            run = agent.simulate(first, evaluator.objective, log=True)
        else:
            policy = self._runnable(evaluator, rule)
            scores = evaluator.evaluate([policy], runs)
            evaluator.require_finished([policy], scores, "simulate")
            result = outcome(evaluator, policy.name, scores)
            run = Simulation(first, evaluator.objective, policy, log=True).run()
            if note := settling_note(evaluator, policy):
                log.warning(note)
        happened = run.schedule()
        result = replace(result, load=run_load(shop, happened, first.window, self._logged_period))
        if not keeps_run:
            return result
        self._write_schedule(schedule, happened)
        if observations:
            self.write_observations(observations, happened)
        return replace(result, schedule=happened)

    def compare(
        self,
        rules: Sequence[str | Policy] = (),
        *,
        orders: Path | str | None = None,
        runs: int | None = None,
        seed: int = 0,
        cluster: str | None = None,
        **options: Any,
    ) -> Standings:
        """Rank rules on the same runs, 100 by default.

        With no ``rules``: the current one, the shop's own, and every textbook rule.
        """
        from oarf.evaluation.evaluator import Evaluator
        from oarf.evaluation.outcomes import affordable_runs, standings
        from oarf.evaluation.workers import workers_at

        if (other := self._with_table(orders, **options)) is not self:
            return other.compare(rules, runs=runs, seed=seed, cluster=cluster)
        shop, rules = self._as_given(runs), [rules] if isinstance(rules, str) else [*rules]
        runs = _count(runs, affordable_runs(shop, 1.5e6, 100, fewest=10))
        with workers_at(cluster) as workers:
            evaluator = Evaluator(shop, self.objective, seed, workers=workers)
            current = self._runnable(evaluator, None)
            wanted = (
                [rule for rule in rules if rule != NETWORK] if rules else self._all_rules(evaluator)
            )
            policies = [
                *{p.name: p for p in (self._runnable(evaluator, r) for r in wanted)}.values()
            ]
            names = [policy.name for policy in policies]
            scores: Scores | None = evaluator.evaluate(policies, runs) if policies else None
            if scores and (scores.objective == float("inf")).any(axis=1).all():
                evaluator.require_finished(policies, scores, "simulate")
            if NETWORK in rules:
                from oarf.api.neural import saved_agent

                own = saved_agent(self.path, shop).evaluate(evaluator, runs, "simulate")
                names, scores = [*names, NETWORK], scores.above(own) if scores else own
        assert scores
        return standings(evaluator, names, scores, current.name)

    def solve(
        self,
        *,
        orders: Path | str | None = None,
        samples: int = 1,
        seed: int = 0,
        exact: bool = False,
        seconds: float = 60.0,
        schedule: Path | str | None = None,
        **options: Any,
    ) -> Solved:
        """Find a good schedule for a fixed list of orders, and verify it.

        The shipped and learned rules each make one pass, and ``samples`` − 1 noisy passes follow.
        With ``exact``, CP-SAT then improves on the best for up to ``seconds``.
        """
        from oarf.agents import solving
        from oarf.evaluation.evaluator import Evaluator
        from oarf.sim.wording import policy_text
        from oarf.verify.checker import check_schedule

        if (other := self._with_table(orders, **options)) is not self:
            return other.solve(
                samples=samples, seed=seed, exact=exact, seconds=seconds, schedule=schedule
            )
        if self.shop.orders is None:
            raise OarfError(
                f"{self.path} generates its orders, so there is no fixed list to solve. Give one "
                "with --orders, or learn a rule."
            )
        evaluator = Evaluator(self._as_given(None), self.objective, seed)
        if evaluator.is_random:
            log.warning("The shop is random, and the schedule is for what seed %d draws.", seed)
        own = [self._runnable(evaluator, "learned")] if "learned" in self.rule_names else []
        started = time.perf_counter()
        run, passes = solving.solve(
            evaluator, solving.portfolio(evaluator, own), _count(samples, 1)
        )
        name, best, objective, bound, optimal = (
            run.policy.name,
            run.schedule(),
            run.cost(),
            None,
            False,
        )
        limits = evaluator.objective.constraints
        broken = tuple(str(one) for one in limits if one.excess(run.value(one.measure)) > 0)
        if exact:
            from oarf.agents.exact import solve_exactly

            found = solve_exactly(
                evaluator.shop, evaluator.objective, seconds, evaluator.workers.count, seed, best
            )
            bound, optimal = found.bound, found.status == "optimal"
            if broken or found.objective <= objective:
                name, best, objective, broken = "CP-SAT", found.schedule, found.objective, ()
        took = time.perf_counter() - started
        check_schedule(evaluator.shop, best).require()
        self._write_schedule(schedule or False, best)
        makespan = float(best.end.max(initial=0))
        return Solved(
            name,
            objective,
            makespan,
            passes,
            seed,
            took,
            broken,
            bound,
            optimal,
            policy_text(run.policy),
            best,
        )

    def _as_given(self, runs: int | None) -> Shop:
        """A history is resampled only when several runs are asked for."""
        from oarf.sim.figures import figures
        from oarf.sim.objective import ABOUT_DUE_DATES

        is_about_dates = any(one.about in ABOUT_DUE_DATES for one in self.objective.measures)
        if self.orders and is_about_dates and not figures(self.shop).has_due_dates:
            log.warning("No order of %s has a due date; name that column due.", self.orders)
        several = runs is not None and runs > 1 and self.orders is None
        return (
            replace(self.shop, resample=False) if self.shop.resample and not several else self.shop
        )

    def _runnable(self, evaluator: Evaluator, rule: str | Policy | None) -> Policy:
        """A rule with its parameters tuned, and the current rules for what it leaves open."""
        from oarf.evaluation.baselines import tuned
        from oarf.sim.figures import figures

        policy = self.policy(rule) if rule is None or isinstance(rule, str) else rule
        kinds = figures(evaluator.shop).decisions
        if isinstance(rule, str) and not any(one.decides in kinds for one in policy.rules):
            question = policy.rules[0].decides.question
            raise OarfError(f"{policy.name} decides {question}, which this shop never has to.")
        return tuned(evaluator, policy.over(self.current))

    def _all_rules(self, evaluator: Evaluator) -> list[str | Policy]:
        from oarf.evaluation.baselines import best_textbook, textbook_rules
        from oarf.sim.figures import figures

        kinds = figures(evaluator.shop).decisions
        textbook = [
            rule.textbook for kind in kinds for rule in textbook_rules(evaluator.shop, kind)
        ]
        combined = [best_textbook(evaluator)] if len(kinds) > 1 else []
        return [self.current, *self.rule_names, *combined, *textbook]

    def _write_schedule(self, path: Path | str | bool, schedule: Schedule) -> None:
        if not isinstance(path, bool):
            from oarf.plant.schedule_table import write_schedule

            write_schedule(path, self.shop, schedule, keep=self.files)


def _count(given: int | None, default: int) -> int:
    if given is not None and not 1 <= given <= MOST_RUNS:
        raise OarfError(f"{given:,} runs were asked for; give 1 to {MOST_RUNS:,}.")
    return default if given is None else given
