"""VIPER: turns a network into a Rule, by trees that learn from the states that they get into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oarf.agents.neural.agent import Agent, standing
from oarf.agents.neural.candidates import joined
from oarf.agents.neural.trees import Lessons, as_rule, grow
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.race import runs_per_batch
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.rule import Rule

ROUNDS = 6
LEAVES = 62
PURITIES = (0.8, 0.9, 0.95, 0.98)
TOLERANCE = 0.003  # the share of the objective that a smaller tree may give up
LOOKS = 8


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

    def __init__(self, evaluator: Evaluator, agent: Agent, kind: Decision) -> None:
        self.evaluator, self.agent, self.kind = evaluator, agent, kind
        self.teacher = agent.scorers[kind]
        self._lessons = [self._watch(agent, "imitate")[0]]

    def trees(
        self, leaves: int = LEAVES, purities: Sequence[float] = PURITIES, rounds: int = ROUNDS
    ) -> list[Tree]:
        """In each round, grow a tree, prune it to each purity, and see where the best one leads."""
        found = []
        for _ in range(rounds):
            lessons = Lessons(
                joined([one.candidates for one in self._lessons]),
                np.concatenate([one.scores for one in self._lessons]),
            )
            grown = grow(lessons, leaves, self.evaluator.seed + len(self._lessons))
            rules = {
                as_rule(grown, lessons, self.kind, self.teacher.ask, purity): purity
                for purity in purities
            }
            trees = [Tree(rule, purity, self._judge(rule)) for rule, purity in rules.items()]
            found += trees
            pupil = self.agent.following(min(trees, key=lambda tree: tree.standing).rule)
            self._lessons.append(self._watch(pupil, f"imitate {len(self._lessons)}")[0])
        return found

    def agreement(self, rule: Rule) -> float:
        """The share of its own decisions, in fresh runs, where a rule does as the network would."""
        lessons, choices = self._watch(self.agent.following(rule), "agreement")
        taken = lessons.scores[lessons.candidates.starts + choices]
        return float(np.mean(taken == lessons.scores[lessons.chosen]))

    def _watch(self, actor: Agent, purpose: str) -> tuple[Lessons, np.ndarray]:
        seen = actor.watch(self.evaluator, self.kind, self.teacher.ask, purpose)
        # A rule may steer clear of every choice; the textbook rule's states then stand in.
        rules_alone = Agent(self.agent.policy)
        seen = seen or rules_alone.watch(self.evaluator, self.kind, self.teacher.ask, "sample")
        if seen is None:
            raise OarfError(f"No run offers a choice of {self.kind.question} for a tree to copy.")
        candidates, choices = seen
        return Lessons(candidates, self.teacher.scores(candidates)), choices

    def _judge(self, rule: Rule) -> tuple[float, float]:
        runs = LOOKS * runs_per_batch(self.evaluator) if self.evaluator.is_random else 1
        return standing(
            self.evaluator, self.agent.following(rule).evaluate(self.evaluator, runs, "validate")
        )


def smallest_good(trees: Sequence[Tree]) -> Tree:
    """The tree with the fewest leaves among those that come close to the best."""
    broken, objective = min(tree.standing for tree in trees)
    close = (
        tree for tree in trees if tree.standing <= (broken, objective + TOLERANCE * abs(objective))
    )
    return min(close, key=lambda tree: (tree.leaves, tree.standing))
