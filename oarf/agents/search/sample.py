"""A sample of the decisions that a policy meets, and what can be worked out from it alone.

Changing a coefficient matters as far as it changes the choice among close candidates. The sample
measures that, so the search can step evenly in behaviour, copy a rule, and prune one, all without
simulating.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oarf.evaluation.evaluator import Evaluator
from oarf.sim.classes import DefinedClass
from oarf.sim.decisions import Decision
from oarf.sim.errors import StalledError
from oarf.sim.formulas import evaluate
from oarf.sim.packing.program import Ask
from oarf.sim.rule import Branch, Input, Membership, Policy, Rule
from oarf.sim.simulation import Simulation, Status

Column = Input | DefinedClass

MOST_ASKED = 5000
MOST_ROWS = 400_000  # candidates in all; with long queues this bound is reached first
MOST_KEPT = 1500
MOST_CANDIDATES = 24
MOST_DRAFTED_ROWS = 9000
GAP = 0.7


class Columns(dict[Column, np.ndarray]):
    """Works out any transform of a property that was sampled as it is."""

    def __missing__(self, one: Column) -> np.ndarray:
        if not isinstance(one, Input) or one == Input(one.about):
            raise KeyError(one)
        values = self[Input(one.about)]
        # A tie-break is no part of a score's margin, and must not be tuned.
        self[one] = 0 * values if one.breaks_ties else evaluate(one.formula, lambda _: values)
        return self[one]


@dataclass(frozen=True)
class Sample:
    """One row a candidate. Decision ``i`` starts at ``first[i]``, with the chosen one."""

    columns: Columns
    first: np.ndarray
    decision: np.ndarray
    stress: np.ndarray | float = 1.0  # how much each row's decision counts

    def centred(self, values: np.ndarray, chance: np.ndarray) -> np.ndarray:
        means = np.add.reduceat(values * chance[:, None], self.first)
        return values - means[self.decision]

    def chances(self, scores: np.ndarray) -> np.ndarray:
        """Each candidate's probability under a softmax of the negated scores."""
        odds = np.exp(np.minimum.reduceat(scores, self.first)[self.decision] - scores)
        return odds / np.add.reduceat(odds, self.first)[self.decision]

    def choices(self, scores: np.ndarray) -> np.ndarray:
        """Which rows have the lowest score of their decision."""
        return scores <= np.minimum.reduceat(scores, self.first)[self.decision] + 1e-12

    def varies(self, column: Column) -> bool:
        """Whether the candidates of a decision differ in it, at least now and then."""
        values = self.columns[column]
        gaps = np.abs(values - values[self.first][self.decision])
        return bool((gaps > 1e-9 * (1 + np.abs(values))).mean() > 0.003)

    def spread(self, column: Column) -> float:
        """How far a candidate typically is from the chosen one."""
        values = self.columns[column]
        return float(np.abs(values - values[self.first][self.decision]).mean())

    def among(self, rows: np.ndarray) -> Sample | None:
        """Some of the decisions that fell on one of these rows and had others to choose from."""
        counts = np.add.reduceat(rows * 1, self.first)
        kept = np.flatnonzero(rows[self.first] & (counts > 1))
        kept = kept[:: max(-(-counts[kept].sum() // MOST_DRAFTED_ROWS), 1)]
        if not len(kept):
            return None
        rows = rows & np.isin(self.decision, kept)
        return _of_sizes(Columns((k, v[rows]) for k, v in self.columns.items()), counts[kept])

    def sum(self, terms: Sequence[tuple[float, Column]]) -> np.ndarray:
        return sum((c * self.columns[of] for c, of in terms), np.zeros(len(self.decision)))

    def meets(self, branch: Branch) -> np.ndarray:
        met = np.ones(len(self.decision), bool)
        for condition in branch.conditions:
            if isinstance(condition, Membership):
                met &= self.columns[condition.of] != 0
            else:
                total = self.sum([(term.coefficient, term.input) for term in condition.terms])
                met &= (condition.at_least <= total) & (total < condition.below)
        return met

    def balanced(self, rule: Rule) -> Sample:
        """Reweigh the sample so that every branch counts alike, as rare ones matter too."""
        branch = np.argmax([self.meets(one) for one in rule.branches], axis=0)
        first = np.minimum.reduceat(branch, self.first)
        # A branch's terms matter only in decisions where it has several of the candidates.
        contested = np.add.reduceat(branch == first[self.decision], self.first) > 1
        kind = np.where(contested, first, len(rule.branches))
        stress = 1 / (np.bincount(kind)[kind] + 10.0)
        return replace(self, stress=(stress / stress.mean())[self.decision])

    def design(self, rule: Rule) -> np.ndarray:
        """The matrix that turns a rule's weights (see ``encoding.weights``) into scores."""
        left, columns = np.ones(len(self.decision), bool), []
        for branch in rule.branches:
            here = left & self.meets(branch)
            left &= ~here
            columns += [here * 1.0, *(here * self.columns[term.input] for term in branch.terms)]
        return np.column_stack(columns)

    def sharpness(self, scores: np.ndarray) -> float:
        """The factor that puts the runner-up's score a typical ``GAP`` behind the winner's."""
        gaps = scores - np.minimum.reduceat(scores, self.first)[self.decision]
        behind = np.minimum.reduceat(np.where(gaps > 1e-12, gaps, np.inf), self.first)
        return GAP / float(np.median(behind[behind < np.inf])) if (behind < np.inf).any() else 1.0

    def sensitivity(self, design: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Fisher's information: how much each pair of weights moves the choices."""
        chance = self.chances(scores)
        centred = self.centred(design, chance)
        return (centred.T * (chance * self.stress)) @ centred / len(self.first)

    def divergence(self, wanted: np.ndarray, scores: np.ndarray) -> float:
        """How far the chances under these scores are from those that are ``wanted``."""
        ratios = (wanted + 1e-300) / (self.chances(scores) + 1e-300)
        return float((wanted * self.stress) @ np.log(ratios)) / len(self.first)

    def refitted(self, design: np.ndarray, weights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Weights near these that come closer to the ``wanted`` chances, by one Newton step."""
        scores = design @ weights
        slope = design.T @ (self.stress * (wanted - self.chances(scores))) / len(self.first)
        information = self.sensitivity(design, scores)
        step = np.linalg.solve(information + np.diag(0.01 * np.diag(information) + 1e-6), slope)
        tries = [weights - share * step for share in (0, 0.2, 1)]
        return min(tries, key=lambda one: self.divergence(wanted, design @ one))

    def imitation(self, design: np.ndarray, shrink: float = 0.02) -> np.ndarray:
        """The weights under which the choices that were made are likeliest, by Newton's method."""
        weights = np.zeros(design.shape[1])
        ridge = np.diag(shrink * np.diag(self.sensitivity(design, design @ weights)) + 1e-9)
        for _ in range(12):
            chance = self.chances(design @ weights)
            slope = self.centred(design, chance)[self.first].mean(axis=0) + ridge @ weights
            weights -= 0.7 * np.linalg.solve(
                self.sensitivity(design, design @ weights) + ridge, slope
            )
        return weights


def take_samples(
    evaluator: Evaluator,
    policy: Policy,
    columns: Mapping[Decision, Sequence[Column]],
    machines: tuple[str, ...] = (),
) -> dict[Decision, Sample]:
    """Watch a policy decide. A kind of decision that never has two candidates gets no sample."""
    asks = {kind: Ask(tuple(dict.fromkeys(wanted)), machines) for kind, wanted in columns.items()}
    seen: dict[Decision, list[np.ndarray]] = {kind: [] for kind in asks}
    asked, rows, a_run = 0, 0, MOST_ASKED // 2 if evaluator.is_random else 4 * MOST_ASKED
    for run in range(30 if evaluator.is_random else 1):
        simulation = Simulation(
            evaluator.scenarios.get("sample", run), evaluator.objective, policy, asks=asks
        )
        stop = asked + a_run
        try:
            while asked < stop and rows < MOST_ROWS and simulation.advance() == Status.DECISION:
                table = simulation.observe()
                seen[simulation.decision].append(_chosen_first(table, simulation.suggested))
                asked, rows = asked + 1, rows + len(table)
        except StalledError:
            pass
        if asked >= MOST_ASKED or rows >= MOST_ROWS:
            break
    return {kind: _sample(asks[kind].inputs, found) for kind, found in seen.items() if found}


def _chosen_first(table: np.ndarray, chosen: int) -> np.ndarray:
    """A copy of some of a decision's candidates."""
    step = -(-len(table) // MOST_CANDIDATES)
    kept = table[::step].copy()
    if not chosen % step:
        kept[chosen // step] = table[0]
    kept[0] = table[chosen]
    return kept


def _sample(columns: Sequence[Column], found: list[np.ndarray]) -> Sample:
    tables = found[:: -(-len(found) // MOST_KEPT)]
    values = np.asfortranarray(np.concatenate(tables))
    sizes = np.array([len(table) for table in tables])
    return _of_sizes(Columns(zip(columns, values.T, strict=True)), sizes)


def _of_sizes(columns: Columns, sizes: np.ndarray) -> Sample:
    return Sample(columns, np.cumsum(sizes) - sizes, np.repeat(np.arange(len(sizes)), sizes))
