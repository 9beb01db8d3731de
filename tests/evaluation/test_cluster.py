import os
import signal
import threading

import pytest

from oarf.agents.learning import learn
from oarf.agents.task import Settings
from oarf.evaluation.evaluator import Evaluator
from oarf.evaluation.workers import workers_at
from oarf.sim.textbook import textbook
from tests.support.small_shops import WEIGHTED_TARDINESS, job_shop

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as started:
        yield started


def test_a_cluster_learns_the_same_rule(cluster, short_races):
    given = (job_shop(600), WEIGHTED_TARDINESS, textbook("FIFO"), Settings(runs=200, test_runs=20))
    with workers_at(cluster.scheduler_address) as workers:
        assert learn(*given, workers=workers) == learn(*given)


def test_killing_a_worker_loses_nothing(cluster):
    shop, rules = job_shop(2000), [textbook(name) for name in ("SPT", "EDD", "RAND", "ATC")]
    local = Evaluator(shop, WEIGHTED_TARDINESS).evaluate(rules, 200).objective
    with cluster.get_client() as client, workers_at(cluster.scheduler_address) as workers:
        victim = min(client.run(os.getpid).values())
        killer = threading.Timer(0.3, os.kill, (victim, signal.SIGKILL))
        killer.start()
        remote = Evaluator(shop, WEIGHTED_TARDINESS, workers=workers).evaluate(rules, 200).objective
        assert killer.finished.is_set()
    assert remote.tolist() == local.tolist()
