import numpy as np
import pytest
from scipy import stats

from oarf.evaluation.statistics import check_limit, estimate, gain, saving
from oarf.sim.objective import Constraint, Measure


def test_the_interval_is_students():
    samples = np.array([3.0, 5, 4, 8, 5])
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    found = estimate(samples)
    assert (found.mean, found.low, found.high) == pytest.approx((5, *expected))


def test_pairing_removes_what_the_runs_have_in_common():
    rival = np.array([100.0, 500, 900])
    assert saving(rival - 2, rival).low == pytest.approx(2)


def test_a_gain_on_a_negative_objective_is_positive_when_the_rule_is_lower():
    # A profit of 110 against 100.
    assert gain(np.array([-110.0]), np.array([-100.0])).mean == pytest.approx(0.1)


def test_the_interval_of_a_gain_covers_the_truth_as_often_as_it_says():
    rng, covered = np.random.default_rng(1), 0
    for _ in range(1000):
        rival = rng.gamma(4, 25, 100)
        found = gain(rival * 0.7 * rng.gamma(25, 1 / 25, 100), rival)
        covered += found.low <= 0.3 <= found.high
    # Binomial(1000, 0.95) has a deviation of 7.
    assert 929 <= covered <= 971


@pytest.mark.parametrize(
    ("breaks", "verdict"), [(0, "holds"), (15, "holds"), (30, "undecided"), (50, "fails")]
)
def test_a_limit_on_a_maximum_must_hold_in_nine_runs_of_ten(breaks, verdict):
    # Of 300 runs 30 may break it, give or take 1.65 × √(300 × 0.9 × 0.1) = 8.6.
    limit = Constraint(Measure("FlowTime", "Maximum"), "at most", 10)
    assert check_limit(limit, np.array([11.0] * breaks + [9.0] * (300 - breaks))).verdict == verdict


@pytest.mark.parametrize(("bound", "verdict"), [(1, "holds"), (5, "undecided"), (9, "fails")])
def test_a_floor_on_a_mean_is_judged_by_its_interval(bound, verdict):
    # The interval is 5 ± 2.776 × √(3.5 / 5) = 2.7 to 7.3.
    limit = Constraint(Measure("FlowTime"), "at least", bound)
    assert check_limit(limit, np.array([3.0, 5, 4, 8, 5])).verdict == verdict
