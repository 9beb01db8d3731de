"""The kernel as plain Python, where every index is checked, must equal the compiled one."""

import json
import os
import subprocess
import sys

import pytest

from oarf.sim.errors import OarfError
from oarf.sim.hosts.environments import ShopEnv
from tests.support import ROOT
from tests.support.hosts import follow, policy_of, rows_of
from tests.support.random_cases import EVERYTHING, random_case


def outcome(seed):
    shop, rules = random_case(seed)
    try:
        env = ShopEnv(shop, EVERYTHING, policy=policy_of(*rules), slots=3, log=True)
        rewards = follow(env, seed)
    except OarfError as error:
        return str(error), []
    return repr(rows_of(shop, env.simulation.schedule())), rewards


def test_the_same_schedules_and_rewards():
    seeds = (0, 5)
    code = f"import json, {__name__} as t; print(json.dumps([*map(t.outcome, {seeds})]))"
    printed = subprocess.check_output(
        [sys.executable, "-c", code],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        cwd=ROOT,
    )
    for seed, (rows, rewards) in zip(seeds, json.loads(printed), strict=True):
        assert len(rewards) > 10
        assert outcome(seed) == (rows, pytest.approx(rewards))
