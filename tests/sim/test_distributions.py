from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from oarf.sim.distributions import FAMILIES, parse_distribution
from oarf.sim.errors import OarfError

KNOWN = {
    "uniform(2, 5)": stats.uniform(2, 3),
    "exponential(4)": stats.expon(scale=4),
    "triangular(1, 2, 5)": stats.triang(0.25, 1, 4),
    "normal(3, 2)": stats.norm(3, 2),
    "lognormal(4, 3)": stats.lognorm(np.sqrt(np.log(25 / 16)), scale=16 / 5),
    "gamma(3, 2)": stats.gamma(3, scale=2),
    "weibull(1.5, 2)": stats.weibull_min(1.5, scale=2),
    "integers(2, 5)": stats.randint(2, 6),
    "poisson(3)": stats.poisson(3),
    "choice(1: 80%, 4: 20%)": stats.rv_discrete(values=([1, 4], [0.8, 0.2])),
}


@pytest.mark.parametrize("text", KNOWN)
def test_draws_follow_scipys_distribution(text):
    distribution, known = parse_distribution(text), KNOWN[text]
    values = distribution.draw(np.random.default_rng(0), 20_000)
    points = known.ppf([0.1, 0.3, 0.5, 0.7, 0.9])
    assert (values[:, None] <= points).mean(axis=0) == pytest.approx(known.cdf(points), abs=0.015)
    assert (distribution.mean, distribution.lowest) == pytest.approx(
        (known.mean(), known.support()[0])
    )
    assert np.array_equal(distribution.draw(np.random.default_rng(0), 100), values[:100])


def test_bounds_move_draws_and_the_mean():
    distribution = parse_distribution(" Exponential ( 60 , MAX = 60 ) ")
    assert distribution.draw(np.random.default_rng(0), 100).max() == 60
    assert distribution.mean == pytest.approx(60 * (1 - np.exp(-1)), rel=0.003)


numbers = st.one_of(
    st.integers(-3, 9).map(str),
    st.floats().map(repr),
    st.sampled_from(["", "1,5", "1e400", "5e-324", "1e14", "50%", "٣", "0x1", "1 min"]),
)
parts = st.one_of(
    numbers,
    st.builds("{}={}".format, st.sampled_from(["min", "max", "mean"]), numbers),
    st.builds("{}: {}".format, numbers, st.one_of(numbers, st.sampled_from(["50%", "1"]))),
)
calls = st.builds(
    "{}({})".format,
    st.sampled_from([*FAMILIES, "choice", "unifrom"]),
    st.lists(st.one_of(numbers, parts), max_size=3).map(", ".join),
)


@settings(max_examples=400)
@given(st.one_of(calls, calls, numbers, st.text(max_size=20)))
def test_any_text_is_refused_by_name_or_draws_finite_numbers_and_reads_back(text):
    with suppress(OarfError):
        distribution = None
        distribution = parse_distribution(text)
    if distribution is not None:
        values = distribution.draw(np.random.default_rng(0), 50)
        assert np.isfinite(values).all()
        assert values.min() >= distribution.lowest
        again = parse_distribution(str(distribution))
        assert (again.parameters, again.low, again.high) == (
            distribution.parameters,
            distribution.low,
            distribution.high,
        )
        assert again.shares == pytest.approx(distribution.shares)
