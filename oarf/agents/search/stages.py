"""The stages of the search: race structures, tune, prune, vary, and at last simplify and select.

Exploring is one endless sequence that the seed alone decides, and the budget only says where it
stops. The later stages cost a fixed share of that. So giving the number of runs that a timed search
made repeats it exactly.
"""

from __future__ import annotations

import math
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np

from oarf.agents.search import encoding
from oarf.agents.search.pruning import pruned, rounded, without_branch
from oarf.agents.search.sample import take_samples
from oarf.agents.search.structures import Samples, Structures
from oarf.agents.search.tuner import CANDIDATES, Tuner
from oarf.agents.task import Learned, Settings, Task
from oarf.evaluation.budget import Budget
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import Strictness, evaluate_in_time, race, runs_of, violation
from oarf.evaluation.scores import Scores
from oarf.evaluation.statistics import saving
from oarf.sim.decisions import Decision
from oarf.sim.rule import Policy

EXPLORING = 0.85  # of the budget
TREE_EFFORT = 2.5  # the time of a tree's run over a textbook rule's
BATCHES_TO_FINISH = 300
CURVE_POINTS = 10
SMALLER_SIZES = (12, 8, 4)
FIRST_STEP, LATER_STEP = 0.7, 0.4
TOLERATED_LOSS = 0.02  # of the gain, for a smaller rule, if it is also within noise

# Yields whenever it could be stopped, and returns a policy.
Work = Generator[None, None, Policy]


def search(task: Task) -> Learned:
    return _Search(task).run()


def refine(
    evaluator: Evaluator,
    policy: Policy,
    runs: int,
    seed: int = 0,
    budget: Budget | None = None,
    kinds: tuple[Decision, ...] = (),
) -> Policy:
    """Tune the numbers of a policy's trees for about ``runs`` runs, if that improves it."""
    kinds = kinds or tuple(dict.fromkeys(rule.decides for rule in policy.rules if rule.branches))
    machines = next((rule.machines for rule in policy.rules if rule.branches and rule.machines), ())
    settings = Settings(seed=seed, machines=machines)
    refining = _Search(Task(evaluator, settings, kinds, policy, budget=budget or Budget()))
    tuned = _finish(refining.tune_for(policy, runs, LATER_STEP))
    return refining.best_of([policy, refining.presentable(tuned)], 32, "safe")


def _finish(work: Work) -> Policy:
    while True:
        try:
            next(work)
        except StopIteration as done:
            return done.value


class _Search:
    def __init__(self, task: Task) -> None:
        self.task, self.evaluator, self.structures = task, task.evaluator, Structures(task)
        self.most_terms = task.settings.most_terms
        self.rng = np.random.default_rng([task.settings.seed, 1])
        self.runs = self.generations = self.batches_raced = 0
        self.champion: Policy | None = None
        self.tuner: Tuner | None = None
        self.proven: list[Policy] = []  # good already, so they take short steps and stay finalists
        self.snapshots = [(0, task.baseline)]
        self.multipliers = np.full(len(self.evaluator.objective.constraints), 0.3)
        self._sampled: dict[Policy, Samples] = {}
        self.budget, self.is_cut_short = task.budget, False
        runs = runs_of(self.evaluator, 0, 6)
        pilot = evaluate_in_time(self.evaluator, [task.baseline], runs, "tune", self.budget)
        self.most_in_shop = int(2 * pilot.peak.max() + 20)
        self._seconds_per_run = (
            TREE_EFFORT * pilot.seconds / pilot.runs / self.evaluator.workers.count
        )

    def has_time(self, runs: float = 0) -> bool:
        """Whether the search may go on for so many more runs."""
        needed = runs * self._seconds_per_run
        return not self.task.stop.is_set() and self.budget.allows("learning", needed)

    def samples(self, policy: Policy) -> Samples:
        if policy not in self._sampled:
            columns, machines = self.structures.columns(policy), self.task.settings.machines
            recent = [self.task.baseline, *[*self._sampled][-3:]]
            self._sampled = {one: kept for one, kept in self._sampled.items() if one in recent}
            self._sampled[policy] = take_samples(self.evaluator, policy, columns, machines)
        return self._sampled[policy]

    def best_of(
        self, policies: Sequence[Policy], batches: int, limits: Strictness = "lenient"
    ) -> Policy:
        """Race policies on runs of their own; the first wins a tie."""
        policies = [*dict.fromkeys(policies)]
        if len(policies) > 1 and not self.has_time(len(policies)):
            return policies[0]
        rounds = [(max(batches // 3, 1), 3), (batches - batches // 3, 1)]
        best, spent = race(
            self.evaluator, policies, rounds, "race", self.batches_raced, limits, self.budget
        )
        self.batches_raced += batches
        self.runs += spent
        return policies[best[0]]

    def tune(self, policy: Policy, generations: float, step: float, runs: float = math.inf) -> Work:
        samples = self.samples(policy)
        trees = [rule for rule in self.structures.trees(policy) if rule.decides in samples]
        tuner = Tuner(self.evaluator, policy, trees, samples, self.rng, step, self.multipliers)
        self.tuner, last = tuner, self.runs + runs
        while len(tuner.means) <= generations and self.runs < last:
            if not self.has_time(tuner.runs_a_step):
                self.is_cut_short = True
                yield
                break
            started = time.monotonic()
            tuner.step(runs_of(self.evaluator, self.generations, 1), self.most_in_shop)
            self._seconds_per_run = (time.monotonic() - started) / tuner.runs_a_step
            self.generations += 1
            self.runs += tuner.runs_a_step
            if self.generations % 10 == 0:
                self.snapshots.append((self.runs, tuner.policy()))
            yield
        return tuner.policy()

    def tune_for(self, policy: Policy, runs: float, step: float) -> Work:
        return self.tune(policy, math.inf, step, runs)

    def largest(self, policy: Policy) -> int:
        return max((rule.size for rule in self.structures.trees(policy)), default=0)

    def cuts(self, policy: Policy, size: int, tries: int = 3) -> list[Policy]:
        """Ways to prune each tree to ``size``. A sample can misjudge a term, so they are raced."""
        if self.largest(policy) <= size:
            return [policy]
        samples, options = self.samples(policy), []
        for attempt in range(tries + 1):
            option = policy
            for rule in self.structures.trees(policy):
                if rule.decides not in samples:
                    option = encoding.with_rule(
                        option, self.task.baseline.rule(rule.decides) or rule
                    )
                    continue
                sample = samples[rule.decides]
                if attempt == tries > 0 and len(rule.branches) > 1 and rule.size > size:
                    rule = without_branch(rule, sample)
                rng = self.rng if 0 < attempt < tries else None
                option = encoding.with_rule(option, pruned(rule, sample, size, rng))
            options.append(option)
        return options

    def presentable(self, policy: Policy) -> Policy:
        """Round a policy's numbers.

        One tuned to fixed orders is round already, and is left alone.
        """
        trees = self.structures.trees(policy)
        if not self.evaluator.is_random:
            trees = [rule for rule in trees if not encoding.is_round(rule)]
        samples = self.samples(policy) if trees else {}
        for rule in trees:
            if rule.decides in samples:
                policy = encoding.with_rule(policy, rounded(rule, samples[rule.decides]))
        return policy

    def develop(self, entrants: list[Policy], length: int, step: float) -> Work:
        """Tune each policy and keep the best; let it wait if that pays; then prune it."""
        tuned = []
        for entrant in entrants:
            tuned.append(
                (
                    yield from self.tune(
                        entrant, length, LATER_STEP if entrant in self.proven else step
                    )
                )
            )
        policy = self.best_of(tuned, 18)
        if entrants[tuned.index(policy)] in self.proven:
            step = LATER_STEP
        policy = self.best_of([policy, *self.structures.waiting(policy, self.samples(policy))], 24)
        policy = yield from self.tune(policy, 2 * length, step)
        while (excess := self.largest(policy) - self.most_terms) > 0:
            size = self.most_terms + (excess // 2 if excess > 5 else 0)
            policy = self.best_of(self.cuts(policy, size), 12)
            policy = yield from self.tune(policy, length, LATER_STEP)
        return (yield from self.tune(policy, 3 * length, LATER_STEP))

    def explore(self, first: list[Policy]) -> Iterator[None]:
        stored = [self.structures.widened(one, self.samples(one)) for one in self.task.starts]
        self.champion = yield from self.develop([*stored, *first], 25, FIRST_STEP)
        for epoch in range(1, 10**9):
            length = 25 + 2 * epoch * self.evaluator.is_random
            if epoch % 3 == 0:
                entrants, step = [*first], FIRST_STEP * self.rng.uniform(0.7, 2)
            else:
                samples = self.samples(self.champion)
                entrants = [
                    self.structures.variation(self.champion, samples, self.rng) for _ in range(2)
                ]
                step = LATER_STEP
            challenger = yield from self.develop(entrants, length, step)
            self.champion = self.best_of([self.champion, challenger], 64, "safe")

    def run(self) -> Learned:
        task, started = self.task, time.monotonic()
        if not self.has_time(4):
            return Learned(task.baseline, 0)
        promising = self.promising()
        first = self.structures.first(self.samples(task.baseline), promising)
        self.proven = [one for one in (promising, *task.starts) if one.size]
        if not first:
            note = "No decision has candidates that differ in what a rule may read."
            return Learned(task.baseline, 0, notes=(note,))
        budget, races = task.settings.runs, BATCHES_TO_FINISH * self._runs_per_batch
        if not self.has_time(2 * CANDIDATES):
            return Learned(self.cuts(promising, self.most_terms, tries=0)[0], self.runs)
        self.budget = task.budget.part(EXPLORING)
        for _ in self.explore(first):
            # Project the total time: the later stages take a fixed share, plus their races.
            stretch = 1 / EXPLORING + min(races / max(self.runs, 1), 1)
            elapsed = (time.monotonic() - started) * stretch / task.settings.seconds
            done = elapsed if budget is None else self.runs / max(int(EXPLORING * budget), 1)
            task.progress(EXPLORING * min(done, 1), "Searching")
            if done >= 1 or self.is_cut_short or task.stop.is_set():
                break
        self.budget = task.budget
        assert self.tuner
        explored, latest = self.runs, self.tuner.policy()
        budget = budget or math.ceil(explored / EXPLORING)
        if task.stop.is_set():
            best = self.champion or self.cuts(latest, self.most_terms, tries=0)[0]
            return Learned(self.presentable(best), budget)
        rest = explored * (1 - EXPLORING) / EXPLORING
        ladder = self.simplify(latest, rest)
        chosen = self.select(ladder, rest)
        return Learned(
            chosen,
            budget,
            simpler=tuple(one for one in ladder if one.size < chosen.size),
            unconstrained=self.unconstrained([chosen, ladder[0], promising], rest / 3),
            curve=self.curve([*self.snapshots, (explored, latest)]),
        )

    def curve(self, snapshots: list[tuple[int, Policy]]) -> tuple[tuple[int, float], ...]:
        """The best objective reached after so many runs, measured on a few runs that all share."""
        chosen = np.unique(np.linspace(0, len(snapshots) - 1, CURVE_POINTS).astype(int))
        spent, policies = zip(*dict(snapshots[at] for at in chosen).items(), strict=True)
        if not self.budget.allows("curve", len(policies) * self._seconds_per_run):
            return ()
        runs = runs_of(self.evaluator, 0, 8)
        scores = evaluate_in_time(self.evaluator, policies, runs, "race", self.budget)
        levels = np.minimum.accumulate(scores.objective.mean(axis=1))
        pairs = zip(spent, levels.tolist(), strict=True)
        return tuple((runs, float(f"{level:.4g}")) for runs, level in pairs if level < math.inf)

    def promising(self) -> Policy:
        """The best of the baseline and the shipped rules. Limits are left to the tuning."""
        samples, shipped = (
            self.samples(self.task.baseline),
            [*dict.fromkeys(self.structures.shipped())],
        )
        adapted = (one for policy in shipped for one in self.structures.adapted(policy, samples))
        policies = [*dict.fromkeys([self.task.baseline, *shipped, *adapted])]
        best, spent = race(
            self.free_evaluator(),
            policies,
            [(2, 7), (4, 3), (18, 1)],
            "race",
            budget=self.budget.part(0.5),
        )
        self.runs += spent
        return policies[best[0]]

    def free_evaluator(self) -> Evaluator:
        """The same runs, with the limits left aside."""
        return self.evaluator.with_objective(replace(self.evaluator.objective, constraints=()))

    def simplify(self, latest: Policy, runs: float) -> list[Policy]:
        """Return the best policy and ever smaller versions of it, all rounded."""
        batches = self._batches(runs / 12, 2)
        if self.largest(latest) > self.most_terms:
            latest = self.best_of(self.cuts(latest, self.most_terms), min(batches, 12))
            latest = _finish(self.tune_for(latest, runs / 5, LATER_STEP))
        proven = [one for one in self.proven if self.largest(one) <= self.most_terms]
        finalists = [*proven, self.presentable(latest)]
        if self.champion:
            finalists.insert(0, self.presentable(self.champion))
        ladder = [self.best_of(finalists, batches, "safe")]
        for number, size in enumerate(SMALLER_SIZES):
            if size < self.largest(ladder[-1]) and self.has_time(3 * CANDIDATES):
                self.task.progress(EXPLORING + (1 - EXPLORING) * number / 4, "Simplifying")
                cuts = [*self.cuts(ladder[-1], size), self.imitation(size)]
                smaller = self.best_of(cuts, min(batches, 12))
                tuned = _finish(self.tune_for(smaller, runs / 6, LATER_STEP))
                ladder.append(self.presentable(tuned))
        return ladder

    def with_fewer_trees(self, policy: Policy) -> Iterator[Policy]:
        """The policy with the textbook rule in place of one lesser tree, and of all of them."""
        trees, baseline = (
            sorted(self.structures.trees(policy), key=lambda r: -r.size),
            self.task.baseline,
        )
        for tree in trees[1:]:
            yield encoding.with_rule(policy, baseline.rule(tree.decides) or tree)
            yield encoding.with_rule(baseline, trees[0])

    def imitation(self, size: int) -> Policy:
        """The best textbook rules as scores of so many terms."""
        policy, samples = self.task.baseline, self.samples(self.task.baseline)
        for kind, rule in self.structures.copies(samples).items():
            policy = encoding.with_rule(policy, pruned(rule, samples[kind], size))
        return policy

    @property
    def _runs_per_batch(self) -> float:
        return len(runs_of(self.evaluator, 0, 10)) / 10

    def _batches(self, runs: float, policies: int) -> int:
        return int(np.clip(runs / policies / self._runs_per_batch, 3, 200))

    def select(self, ladder: list[Policy], runs: float) -> Policy:
        """Take the smallest rule within noise of the best; the baseline only if it clearly wins."""
        if not self.has_time(len(ladder) + 2):
            return ladder[0]
        self.task.progress(0.97, "Selecting")
        plainest = self.presentable(self.imitation(1))  # where nothing beats SPT, this is SPT
        ladder = [*dict.fromkeys([*ladder, *self.with_fewer_trees(ladder[0]), plainest])]
        evaluator, policies = self.evaluator, [*ladder, self.task.baseline]
        batches = max(self._batches(runs / 5, len(policies)), 20)
        scores = evaluate_in_time(
            evaluator, policies, runs_of(evaluator, 0, batches), "select", self.budget.part(0.7)
        )
        means, broken = scores.objective.mean(axis=1), violation(evaluator, scores.excess)
        best = int(np.lexsort((means[:-1], broken[:-1]))[0])
        behind = saving(scores.objective[-1], scores.objective[best])
        if (broken[-1], -(behind.mean if behind.low is None else behind.low)) < (broken[best], 0):
            return self.task.baseline
        tolerated = TOLERATED_LOSS * abs(means[-1] - means[best])
        by_size = sorted(range(len(ladder)), key=lambda at: ladder[at].size)
        chosen = next((at for at in by_size if self._is_as_good(scores, at, best, tolerated)), best)
        if chosen and broken[0] <= broken[chosen] and evaluator.is_random:
            # One of many may win by luck, so it has to match the most tuned rule on further runs.
            again = evaluate_in_time(
                evaluator,
                [ladder[0], ladder[chosen]],
                runs_of(evaluator, 0, 60),
                "confirm",
                self.budget,
            )
            chosen *= self._is_as_good(again, 1, 0, tolerated)
        return ladder[chosen]

    def _is_as_good(self, scores: Scores, row: int, other: int, tolerated: float) -> bool:
        loss = saving(scores.objective[other], scores.objective[row])
        noise = (loss.high - loss.mean) / 2 if loss.high is not None else 0.0
        broken = violation(self.evaluator, scores.excess)
        keeps_up = broken[row] <= broken[other] and np.isfinite(scores.objective[row]).all()
        return bool(keeps_up and loss.mean <= min(noise, tolerated) + 1e-12)

    def unconstrained(self, starts: Sequence[Policy], runs: float) -> Policy | None:
        """What tuning reaches with the limits left aside, which shows what they cost."""
        if not self.evaluator.objective.constraints:
            return None
        if not self.budget.allows("cost of limits", 3 * CANDIDATES * self._seconds_per_run):
            return None
        free = self.free_evaluator()
        best = starts[race(free, starts, [(12, 1)], "race", budget=self.budget)[0][0]]
        return (
            refine(free, best, int(runs), self.task.settings.seed, self.budget)
            if best.size
            else best
        )
