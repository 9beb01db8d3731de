"""Extracts a tree from a network: a small one that is tuned, or else a large one by VIPER."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from oarf.agents.neural.agent import Agent, standing
from oarf.agents.neural.candidates import joined
from oarf.agents.neural.options import LEAVES
from oarf.agents.neural.small_trees import tidied, with_linear_leaves
from oarf.agents.neural.trees import Demonstrations, as_rule, grow
from oarf.agents.search import refine
from oarf.evaluation.budget import Budget
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import runs_per_batch
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.rule import Rule

ROUNDS = 6
PURITIES = (0.8, 0.9, 0.95, 0.98)
TOLERANCE = 0.003  # the share of the objective that a smaller tree may give up
BATCHES = 8
# The small trees in the order of trial, as their leaves and the terms in all of those together.
SMALL_TREES = ((2, 4), (3, 6), (4, 8), (8, 0), (6, 12), (8, 16))
BATCHES_TO_TUNE = 500
NEAR = 0.005  # the share of the network's objective within which a small tree will do


@dataclass(frozen=True)
class Tree:
    """A rule, and how it stood on the validation runs: see ``standing``."""

    rule: Rule
    purity: float
    standing: tuple[float, float]

    @property
    def leaves(self) -> int:
        return len(self.rule.branches)


class Extraction:
    """Imitates ``agent``'s network for one kind of decision. The agent takes the other kinds."""

    def __init__(
        self, evaluator: Evaluator, agent: Agent, kind: Decision, budget: Budget | None = None
    ) -> None:
        self.budget = budget or Budget()
        self.evaluator, self.agent, self.kind = evaluator, agent, kind
        self.teacher = agent.scorers[kind]
        self._shown = [self._watch(agent, "imitate")[0]]

    def best_tree(self, leaves: int = LEAVES, purity: float | None = None) -> Tree:
        """The first small tree that does as well as the network, or else the best of any size.

        A ``purity`` asks for VIPER alone.
        """
        if purity:
            return smallest_good(self.trees(leaves, (purity,), ROUNDS))
        broken, objective = self._standing(self.agent)
        found = []
        for tree in self.small_trees(leaves):
            if tree.standing <= (broken, objective + NEAR * abs(objective)):
                return tree
            found.append(tree)
        return smallest_good([*found, *self.trees(leaves, PURITIES, ROUNDS)])

    def small_trees(self, leaves: int) -> Iterator[Tree]:
        """Ever larger trees with linear leaves, each fitted to the network and then tuned."""
        budget, ask, kind = self.budget.part(0.7), self.teacher.ask, self.kind
        evaluator, started = self.evaluator, time.monotonic()
        sizes = dict.fromkeys((min(most, leaves), terms) for most, terms in SMALL_TREES)
        for done, (most, terms) in enumerate(sizes):
            if done and not budget.allows("learning", (time.monotonic() - started) / done):
                break
            shown = self._all_shown()
            rule = as_rule(grow(shown, most, evaluator.seed), shown, kind, ask)
            rule = with_linear_leaves(rule, shown, ask.inputs, terms) if terms else rule
            runs = BATCHES_TO_TUNE * runs_per_batch(evaluator)
            policy = self.agent.following(rule).policy
            policy = refine(evaluator, policy, runs, evaluator.seed, budget.part(0.4), (kind,))
            rule = next(r for r in policy.rules if (r.decides, r.machines) == (kind, ask.machines))
            pupil = self.agent.following(rule)
            self._shown.append(self._watch(pupil, f"imitate {len(self._shown)}")[0])
            rule = tidied(rule, self._shown[-1], ask.inputs)
            yield Tree(rule, 1.0, self._standing(self.agent.following(rule)))

    def trees(
        self, leaves: int = LEAVES, purities: Sequence[float] = PURITIES, rounds: int = ROUNDS
    ) -> list[Tree]:
        """VIPER: grow a tree, prune it to each purity, add the best one's states, and repeat."""
        found: list[Tree] = []
        started = time.monotonic()
        for done in range(rounds):
            if done and not self.budget.allows("learning", (time.monotonic() - started) / done):
                break
            shown = self._all_shown()
            grown = grow(shown, leaves, self.evaluator.seed + len(self._shown))
            rules = {
                as_rule(grown, shown, self.kind, self.teacher.ask, purity): purity
                for purity in purities
            }
            trees = [
                Tree(rule, purity, self._standing(self.agent.following(rule)))
                for rule, purity in rules.items()
            ]
            found += trees
            pupil = self.agent.following(min(trees, key=lambda tree: tree.standing).rule)
            self._shown.append(self._watch(pupil, f"imitate {len(self._shown)}")[0])
        return found

    def agreement(self, rule: Rule) -> float:
        """The share of its own decisions, in fresh runs, where a rule does as the network would."""
        shown, choices = self._watch(self.agent.following(rule), "agreement")
        taken = shown.scores[shown.candidates.starts + choices]
        return float(np.mean(taken == shown.scores[shown.chosen]))

    def _all_shown(self) -> Demonstrations:
        return Demonstrations(
            joined([one.candidates for one in self._shown]),
            np.concatenate([one.scores for one in self._shown]),
        )

    def _watch(self, actor: Agent, purpose: str) -> tuple[Demonstrations, np.ndarray]:
        seen = actor.watch(
            self.evaluator, self.kind, self.teacher.ask, purpose, self.budget.part(0.2)
        )
        # Under some rules no choice comes up; then use the textbook rule's states.
        rules_alone = Agent(self.agent.policy)
        seen = seen or rules_alone.watch(self.evaluator, self.kind, self.teacher.ask, "sample")
        if seen is None:
            raise OarfError(f"No run offers a choice of {self.kind.question} for a tree to copy.")
        candidates, choices = seen
        return Demonstrations(candidates, self.teacher.scores(candidates)), choices

    def _standing(self, agent: Agent) -> tuple[float, float]:
        runs = BATCHES * runs_per_batch(self.evaluator) if self.evaluator.is_random else 1
        scores = agent.validate(self.evaluator, runs, "validate", self.budget.part(0.25))
        return standing(self.evaluator, scores) if scores else (np.inf, np.inf)


def smallest_good(trees: Sequence[Tree]) -> Tree:
    """The tree with the fewest leaves among those that come close to the best."""
    broken, objective = min(tree.standing for tree in trees)
    close = (
        tree for tree in trees if tree.standing <= (broken, objective + TOLERANCE * abs(objective))
    )
    return min(close, key=lambda tree: (tree.leaves, tree.standing))
