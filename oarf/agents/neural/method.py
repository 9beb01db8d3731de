"""A neural method from end to end: a network for each kind of decision, and then its tree."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from oarf import interrupts
from oarf.agents.neural import saving
from oarf.agents.neural.agent import Agent
from oarf.agents.neural.environment import NoChoiceError
from oarf.agents.neural.extraction import Extraction
from oarf.agents.neural.inputs import count_choices, network_inputs
from oarf.agents.neural.network import device_named
from oarf.agents.neural.options import Options
from oarf.agents.neural.rewards import FORMS, forms_of
from oarf.agents.neural.saving import Checkpoint, TrainingSpec
from oarf.agents.neural.training import Training, validation_runs
from oarf.agents.neural.trees import Demonstrations, as_rule, grow
from oarf.agents.neural.trials import count_trials, try_out
from oarf.agents.search import refine
from oarf.agents.task import Learned, Task
from oarf.evaluation.race import runs_per_batch
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.rule import Policy
from oarf.sim.shop_statistics import shop_statistics

STEPS_A_SECOND = 8000  # of the time allowed, which must also cover validation and extraction
TRAINING = 0.8  # the share of the time after which training stops, done or not
RARE = 0.02  # a kind with a smaller share of all choices is learned only on request
BATCHES_TO_REFINE = 1000
ROWS_IN_A_HURRY = 8000
SECONDS_TO_EXTRACT = 2.0  # with less, a tree is grown from the decisions that are at hand


def learn(task: Task) -> Learned:
    learning = NeuralLearning(task)
    try:
        # Libraries train and imitate in stretches too long to look at task.stop between.
        with interrupts.raising():
            learning.train()
            if not task.stop.is_set() and task.budget.allows("learning", SECONDS_TO_EXTRACT):
                return learning.extract()
    except KeyboardInterrupt:
        if not learning.trainings:
            raise
        task.stop.set()
    return learning.salvage()


class NeuralLearning:
    """Trains one kind of decision at a time, against the networks that are already trained.

    That is the two-level agent where steps hold a second resource: a lower learner picks the
    resource, and an upper one, which is trained against it, picks the order.
    """

    def __init__(self, task: Task) -> None:
        self.task, self.evaluator, self.options = (
            task,
            task.evaluator,
            Options.of(task.settings.options),
        )
        device_named(self.options.device)
        self._deadline = time.monotonic() + TRAINING * task.settings.seconds
        self.methods, policy = self._assign_methods()
        self.agent = Agent(policy)
        self.checkpoints: dict[Decision, Checkpoint] = {}
        self.trainings: list[Training] = []
        self.notes: list[str] = []
        self.trials: list[tuple[str, float]] = []
        self.seconds = 0.0  # CPU time spent on training itself
        self._done = 0  # steps
        self._budget()
        if self.options.resume:
            self._resume()

    def train(self) -> Agent:
        """Return the agent, with the best network found for each kind of decision."""
        shares = self._shares()
        for kind, share in shares.items():
            if self.agent.scorers and (
                self.task.stop.is_set() or time.monotonic() > self._deadline
            ):
                break
            later = [*shares.values()][[*shares].index(kind) :]
            try:
                self._learn(kind, (self.steps - self._done) * share / sum(later))
            except NoChoiceError as error:
                self.notes.append(f"{kind.term} keeps its fixed rule: {error}")
                self.steps -= (self.steps - self._done) * (len(later) == 1)
        if not self.agent.scorers:
            raise OarfError(" ".join(["There is nothing to learn.", *self.notes]))
        if self._done < self.steps:
            self.notes.append(
                f"Training stopped after {self._done:,} of {self.steps:,} steps. "
                "--resume goes on from there, and --steps sets a budget that no clock cuts short."
            )
        return self.agent

    def extract(self) -> Learned:
        """Replace each network with a tree, and say how close the trees come."""
        options, agent = self.options, self.agent
        facts = {"training steps": float(sum(one.steps for one in self.checkpoints.values()))}
        for kind in self.agent.scorers:
            self.task.progress(TRAINING, f"Extracting a tree for {kind.term}")
            part = self.task.budget.part(0.8 / len(agent.scorers))
            extraction = Extraction(self.evaluator, agent, kind, part)
            tree = extraction.best_tree(options.leaves, options.purity)
            facts[f"{kind.term} leaves"], facts[f"{kind.term} purity"] = tree.leaves, tree.purity
            facts[f"{kind.term} agreement with the network"] = extraction.agreement(tree.rule)
            agent = agent.following(tree.rule)
        scored = {"network": self.agent, "tree": agent}
        if options.refine:
            self.task.progress((1 + TRAINING) / 2, "Refining the tree")
            runs = BATCHES_TO_REFINE * runs_per_batch(self.evaluator)
            agent = scored["refined tree"] = Agent(
                refine(
                    self.evaluator,
                    agent.policy,
                    runs,
                    self.evaluator.seed,
                    self.task.budget.part(0.8),
                )
            )
        for name, one in scored.items():
            runs = 4 * validation_runs(self.evaluator) if self.evaluator.is_random else 1
            scores = one.validate(self.evaluator, runs, "report", self.task.budget.part(0.8))
            facts |= {f"{name} objective": float(scores.objective.mean())} if scores else {}
        return Learned(
            agent.policy,
            self.runs,
            curve=self._curve(),
            facts=tuple(facts.items()),
            trials=tuple(self.trials),
            notes=tuple(self.notes),
        )

    def salvage(self) -> Learned:
        """When time has run out: fit a tree to each best network on the decisions already seen."""
        taught = {
            one.spec.kind: (one.best_scorer, one.environment.seen)
            for one in sorted(self.trainings, key=lambda one: one.standing, reverse=True)
        }
        for kind in self.agent.scorers.keys() - taught.keys():  # resumed, not yet trained
            scorer = self.agent.scorers[kind]
            if met := self.agent.watch(self.evaluator, kind, scorer.ask, "sample"):
                taught[kind] = scorer, met[0]
        agent = Agent(self.agent.policy)
        for kind, (scorer, seen) in taught.items():
            few = seen.take(np.arange(0, len(seen), 1 + len(seen.rows) // ROWS_IN_A_HURRY))
            shown = Demonstrations(few, scorer.scores(few))
            tree = grow(shown, self.options.leaves, self.evaluator.seed)
            agent = agent.following(as_rule(tree, shown, kind, scorer.ask))
        return Learned(agent.policy, self.runs, curve=self._curve(), notes=tuple(self.notes))

    def _assign_methods(self) -> tuple[dict[Decision, str], Policy]:
        """The learner of each kind that is learned, and the policy that takes the rest."""
        settings, (named, fixed) = self.task.settings, self.options.assigned()
        if absent := {*named, *fixed} - {*shop_statistics(self.evaluator.shop).decisions}:
            kind = min(absent)
            raise OarfError(f"This shop never decides {kind.question}; leave {kind.term} out.")
        # With chosen machines, a fixed rule for sequencing holds at the others.
        open_kinds = {*self.task.decisions} - ({*fixed} - {Decision.SEQUENCING})
        if Decision.SEQUENCING in fixed and not settings.machines:
            open_kinds -= {Decision.SEQUENCING}
        methods = dict.fromkeys(open_kinds, settings.method) | named
        policy = Policy("network", tuple(fixed.values())).over(self.task.baseline)
        return dict(sorted(methods.items())), policy

    def _budget(self) -> None:
        """Convert seconds to runs and runs to steps, so that the same ``runs`` repeats a result."""
        settings, a_run = self.task.settings, self.evaluator.steps_per_run
        if settings.runs or self.options.steps:
            self._deadline = float("inf")
        wanted = self.options.steps or settings.seconds * STEPS_A_SECOND
        self.runs = max(round(wanted / a_run), 1)
        if settings.runs and self.options.steps:
            raise OarfError("Give the budget in runs or in steps, not both.")
        self.runs = settings.runs or self.runs
        self.steps = self.options.steps or round(self.runs * a_run)

    def _resume(self) -> None:
        path = Path(str(self.options.network))
        saved, self.checkpoints = saving.load(path)
        for kind, checkpoint in self.checkpoints.items():
            spec, settings = checkpoint.spec, self.task.settings
            if (
                self.methods.get(kind, spec.method) != spec.method
                or self.options.reward not in (None, spec.form)
                or (
                    kind == Decision.SEQUENCING and settings.machines not in ((), spec.ask.machines)
                )
                or settings.inputs
            ):
                raise OarfError(
                    f"{path} holds a {spec.method} learner for {kind.term}, with a {spec.form} "
                    "reward and its own inputs and machines; keep those, or learn without resuming."
                )
        self.agent = replace(self.agent, scorers=saved.scorers)

    def _shares(self) -> dict[Decision, float]:
        """The kinds in the order of their training, each with its share of the budget.

        Rare kinds go first, since a learner that has to wait for another network is slow.
        """
        machines, policy = self.task.settings.machines, self.agent.policy
        counts = {
            kind: count_choices(self.evaluator, policy, kind, machines) for kind in self.methods
        }
        asked = {*self.options.assigned()[0], *self.task.settings.decisions}
        asked |= {Decision.SEQUENCING} if machines else set()
        for kind, count in dict(counts).items():
            if count <= RARE * sum(counts.values()) * (kind not in asked):
                self.notes.append(f"{kind.term} keeps its fixed rule: it hardly ever has a choice.")
                del counts[kind]
        order = sorted(counts, key=lambda kind: (kind != Decision.ASSIGNMENT, counts[kind]))
        return {kind: counts[kind] for kind in order}

    def _learn(self, kind: Decision, steps: float) -> None:
        spec = self._spec(kind)
        if self.options.trial:
            steps /= 2
            spec = self._try_out(spec, steps)
        self.agent = self._train(spec, steps, keep=True).agent

    def _spec(self, kind: Decision) -> TrainingSpec:
        if kind in self.checkpoints:
            return self.checkpoints[kind].spec
        settings, forms = self.task.settings, forms_of(self.evaluator.objective, kind)
        if self.options.reward not in (None, *forms):
            raise OarfError(
                f"The reward for {kind.term} has no maximum to stand in for; "
                f"use one of: {', '.join(forms)}."
            )
        ask = network_inputs(
            self.evaluator,
            self.agent,
            kind,
            settings.inputs,
            settings.machines,
            self.task.budget.part(0.15),
        )
        if ask is None:
            raise NoChoiceError("no input tells its candidates apart.")
        return TrainingSpec(kind, self.methods[kind], ask, self.options.reward or forms[0])

    def _try_out(self, spec: TrainingSpec, steps: float) -> TrainingSpec:
        forms = (
            (spec.form,) if self.options.reward else forms_of(self.evaluator.objective, spec.kind)
        )
        each = steps / count_trials(forms)
        trials = try_out(spec, forms, lambda tried: self._train(tried, each, keep=False))
        self.trials += [(str(trial), trial.standing[1]) for trial in trials]
        self.notes.append(f"The trial was won by {trials[0]}: {FORMS[trials[0].spec.form]}.")
        self._done += round(each * (count_trials(forms) - len(trials)))
        return trials[0].spec

    def _train(self, spec: TrainingSpec, steps: float, keep: bool) -> Training:
        earlier = self.checkpoints.get(spec.kind)
        training = Training(
            self.evaluator,
            self.agent,
            spec,
            self.evaluator.seed,
            self.options.device,
            earlier,
            self.task.budget,
        )
        self.trainings.append(training)
        first = training.steps

        def watch(share: float) -> bool:
            done = min((self._done + share * steps) / self.steps, 1.0)
            self.task.progress(TRAINING * done, f"Training {spec.method} for {spec.kind.term}")
            return not self.task.stop.is_set() and time.monotonic() < self._deadline

        def save(training: Training) -> None:
            if keep:
                self.checkpoints[spec.kind] = training.checkpoint()
            if keep and self.options.network:
                saving.save(Path(self.options.network), training.agent, self.checkpoints)

        training.run(max(round(steps), 1), validations=None if keep else 1, watch=watch, save=save)
        self._done += min(training.steps - first, round(steps) + 1)
        self.seconds += training.seconds
        return training

    def _curve(self) -> tuple[tuple[int, float], ...]:
        """The learners' curves one after another, with steps counted in runs."""
        points, before = {}, 0
        for checkpoint in self.checkpoints.values():
            for steps, objective in checkpoint.curve:
                points[max(round((before + steps) / self.evaluator.steps_per_run), 1)] = objective
            before += checkpoint.steps
        return tuple(points.items())
