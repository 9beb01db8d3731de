import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from oarf.agents import neural
from oarf.agents.neural import saving
from oarf.agents.neural.method import NeuralLearning
from oarf.api.contenders import saved_agent
from oarf.sim.decisions import Decision
from oarf.sim.errors import OarfError
from oarf.sim.textbook import textbook
from tests.support import ROOT
from tests.support.neural import batch_shop, evaluator_of, task_of, trained
from tests.support.random_shops import example

FIXTURE = ROOT / "tests/fixtures/format-1/shop.network.npz"
SEQUENCING = Decision.SEQUENCING


@pytest.fixture(scope="module")
def evaluator():
    return evaluator_of(batch_shop())


def test_a_trial_is_recorded_and_its_winner_becomes_a_refined_rule(evaluator, monkeypatch):
    monkeypatch.setattr("oarf.agents.neural.method.BATCHES_TO_REFINE", 24)
    monkeypatch.setattr("oarf.agents.neural.extraction.ROUNDS", 1)

    learned = neural.load()(task_of(evaluator, steps=8000, trial=True, refine=True, leaves=8))

    names, objectives = zip(*learned.trials, strict=True)
    facts, scores = dict(learned.facts), evaluator.evaluate([learned.policy, textbook("SPT")], 20)
    assert {name.split(", ")[1] for name in names} == {
        "shaped reward",
        "accruing reward",
        "final reward",
    }
    assert objectives[0] == min(objectives)
    assert names[0].endswith("1 inputs (Duration)") and names[0] in learned.notes[0]
    assert facts["Sequencing leaves"] == len(learned.policy.rules[0].branches) <= 8
    assert facts["refined tree objective"] == pytest.approx(facts["network objective"])
    assert scores.objective[0] == pytest.approx(scores.objective[1])


@pytest.mark.parametrize("method", ["dueling-dqn", "ppo"])
def test_a_checkpoint_repeats_loads_and_resumes(method, evaluator, tmp_path):
    path, twin = tmp_path / "shop.network.npz", tmp_path / "twin.npz"
    first = trained(evaluator, method, steps=4096, network=path)
    trained(evaluator, method, steps=4096, network=twin)
    agent, before = (
        saved_agent(tmp_path / "shop.network.npz", evaluator.shop),
        first.checkpoints[SEQUENCING],
    )
    assert path.read_bytes() == twin.read_bytes()
    assert (
        agent.evaluate(evaluator, 5).objective.tolist()
        == first.agent.evaluate(evaluator, 5).objective.tolist()
    )

    trained(evaluator, method, steps=4096, network=path, resume=True)

    after = saving.load(path)[1][SEQUENCING]
    assert (before.steps, after.steps) == (4096, 8192)
    assert after.curve[: len(before.curve)] == before.curve
    assert after.arrays["moments/0/step"] == 2 * before.arrays["moments/0/step"]
    with pytest.raises(OarfError, match=f"holds a {method} learner"):
        trained(evaluator, "trpo", network=path, resume=True)


def test_stopping_keeps_a_rule_and_says_how_to_go_on(evaluator):
    task = task_of(evaluator, steps=10**9)
    task.stop.set()

    learned = neural.load()(task)

    assert learned.policy.rules[0].branches
    assert "stopped after 2,048 of 1,000,000,000 steps" in learned.notes[0]


def test_a_network_of_format_1_runs_without_torch():
    code = (
        "import sys; sys.modules['torch'] = None\n"
        "from oarf.agents.neural.saving import load\n"
        "from oarf.agents.neural.candidates import Candidates, np\n"
        f"scorer = load({str(FIXTURE)!r})[0].scorers[0]\n"
        # Durations of 8, 1 and 3: each as its logarithm and as it is, and then the work queued.
        "rows = np.float32([[np.log(x / 3.9), x / 3.9, 1.4] for x in (8, 1, 3)])\n"
        "print(scorer.choose(Candidates(rows, np.array([3]))))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)

    assert done.stdout == "[1]\n", done.stderr


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def rewritten(path, header=lambda header: header, **changes):
    with np.load(FIXTURE) as archive:
        arrays = dict(archive)
    text = json.dumps(header(json.loads(arrays["header"].tobytes())))
    np.savez(path, **arrays | {"header": np.frombuffer(text.encode(), np.uint8)} | changes)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(FIXTURE.read_bytes()[:900]), "damaged"),
        (lambda path: rewritten(path, extra=np.array([Trap(path.with_name("ran"))])), "damaged"),
        (lambda path: rewritten(path, **{"Sequencing/network/score": np.zeros(3)}), "do not fit"),
        (lambda path: rewritten(path, lambda header: header | {"formatVersion": 2}), "version 2"),
        (lambda path: rewritten(path, lambda header: header | {"policy": {"exec": {}}}), "damaged"),
        (lambda path: None, "There is no file"),
    ],
)
def test_a_bad_network_file_is_refused_and_nothing_in_it_runs(spoil, message, evaluator, tmp_path):
    spoil(tmp_path / "shop.network.npz")

    with pytest.raises(OarfError, match=message):
        saved_agent(tmp_path / "shop.network.npz", evaluator.shop)
    assert not (tmp_path / "ran").exists()


def test_a_network_for_a_machine_that_is_gone_is_refused(tmp_path):
    shutil.copy(FIXTURE, tmp_path)

    with pytest.raises(OarfError, match="learned for another shop"):
        saved_agent(tmp_path / "shop.network.npz", example("job-shop", orders_per_run=60))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stepps": 5}, "Did you mean steps"),
        ({"steps": 0}, "cannot train for 0 steps"),
        ({"leaves": 1}, "cannot have 1 leaves"),
        ({"purity": 0.3}, "above 0.5"),
        ({"device": "abacus"}, "cannot use the device 'abacus'"),
        ({"reward": "shapd"}, "Did you mean shaped"),
        ({"reward": "surrogate"}, "no maximum"),
        ({"resume": True}, "no checkpoint"),
        ({"learners": ("ppo",)}, "not KIND=METHOD"),
        ({"learners": ("Sequencing=a2c",)}, "The learners are"),
        ({"learners": ("Sequencing=LeastWork",)}, "decides which machine"),
        ({"learners": ("Routing=ppo",)}, "never decides"),
        ({"learners": ("Sequencing=ppo", "Sequencing=dqn")}, "second"),
        ({"learners": ("Sequencing=SPT",)}, "nothing to learn"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, message, evaluator):
    with pytest.raises(OarfError, match=message):
        trained(evaluator, **options)


def test_a_count_of_runs_gives_the_same_budget_as_the_seconds_that_recorded_it(evaluator):
    by_time = NeuralLearning(task := task_of(evaluator))

    by_runs = NeuralLearning(
        replace(task, settings=replace(task.settings, runs=by_time.runs, seconds=1))
    )

    assert by_runs.steps == by_time.steps


def test_without_torch_a_method_says_how_to_install_it(evaluator, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)

    with pytest.raises(OarfError, match=r'pip install "\.\[neural\]"'):
        neural.load()(task_of(evaluator))
