"""The kernel as plain Python must equal the compiled one, and a bounds check must stop it."""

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


def test_the_bounds_check_stops_at_a_negative_index():
    code = """
from oarf.sim.kernel.compiler.loading import compiled
from oarf.sim.kernel.vector import Vector, gather
tables = Vector(picked=[-1])
tables.lengthen(runs=1)
compiled(gather)[0](tables, 1, 1)
"""
    checked = os.environ | {"OARF_BOUNDS_CHECK": "1"}
    child = subprocess.run([sys.executable, "-c", code], env=checked, capture_output=True)
    assert child.returncode
    assert b"An index is outside Vector.runs" in child.stderr
