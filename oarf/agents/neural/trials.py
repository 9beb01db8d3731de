"""Chooses the reward's form and the inputs by trial: a short training on each, judged alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from oarf.agents.neural.candidates import Candidates
from oarf.agents.neural.saving import TrainingSpec
from oarf.agents.neural.scorer import Scorer
from oarf.agents.neural.training import Training
from oarf.sim.classes import DefinedClass

SHARES_OF_INPUTS = (2, 4)  # a half, and a quarter


@dataclass(frozen=True)
class Trial:
    """``standing`` comes from the declared objective, whatever reward the plan trains on."""

    spec: TrainingSpec
    standing: tuple[float, float]

    def __str__(self) -> str:
        spec, inputs = self.spec, self.spec.ask.inputs
        names = (one.name if isinstance(one, DefinedClass) else one.about for one in inputs)
        read = ", ".join(dict.fromkeys(names))
        return f"{spec.kind.term}, {spec.form} reward, {len(inputs)} inputs ({read})"


def count_trials(forms: Sequence[str]) -> int:
    return len(forms) + len(SHARES_OF_INPUTS)


def try_out(
    spec: TrainingSpec, forms: Sequence[str], train: Callable[[TrainingSpec], Training]
) -> list[Trial]:
    """Try each form, and then the best form with the inputs that its network leans on most.

    The trials come back with the winner first. In a tie, fewer inputs win.
    """
    trainings = [train(replace(spec, form=form)) for form in forms]
    best = min(trainings, key=lambda training: training.standing)
    ranked = by_influence(best.agent.scorers[spec.kind], best.environment.seen)
    for count in dict.fromkeys(-(-len(ranked) // share) for share in SHARES_OF_INPUTS):
        if count < len(ranked):
            inputs = tuple(spec.ask.inputs[column] for column in sorted(ranked[:count]))
            trainings.append(train(replace(best.spec, ask=replace(spec.ask, inputs=inputs))))
    trials = [Trial(training.spec, training.standing) for training in trainings]
    return sorted(trials, key=lambda trial: (trial.standing, len(trial.spec.ask.inputs)))


def by_influence(scorer: Scorer, candidates: Candidates) -> list[int]:
    """The columns, by how many choices change when the network sees only that column's mean."""
    choices, changed = scorer.choose(candidates), []
    for column in range(candidates.rows.shape[1]):
        rows = candidates.rows.copy()
        rows[:, column] = scorer.weights["centre"][column]
        changed.append(np.mean(scorer.choose(Candidates(rows, candidates.counts)) != choices))
    return np.argsort(np.negative(changed), kind="stable").tolist()
