"""Seeded simulations: 95% intervals hold the truth about 95% of the time."""

import numpy as np
import polars as pl
import pytest

from palate.models.ordinal.analysis.model import ordinal_model

CUTS = np.array([-1.5, 0, 1.2])
GROUP = np.arange(400) // 8


def coverage(simulate, truth, formula, repeats, **options):
    random, hits = np.random.default_rng(1), []
    for _ in range(repeats):
        table = ordinal_model(formula, simulate(random), **options).table()
        hits.append((table["low"].to_numpy() <= truth) & (truth <= table["high"].to_numpy()))
    return np.mean(hits, axis=0)


def nominal(repeats):
    return pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / repeats))


def independent(random):
    x, flag = random.normal(size=400), random.integers(0, 2, 400)
    latent = 0.8 * x + np.exp(0.4 * flag) * random.logistic(size=400)
    return pl.DataFrame({"x": x, "flag": flag, "y": np.digitize(latent, CUTS)})


def grouped(random):
    x = random.normal(size=50)[GROUP]
    latent = 0.8 * x + random.normal(size=50)[GROUP] + random.normal(size=400)
    return pl.DataFrame({"x": x, "group": GROUP, "y": np.digitize(latent, CUTS)})


@pytest.mark.parametrize("intervals", ["wald", "profile", "robust"])
def test_intervals_reach_their_coverage(intervals):
    assert coverage(independent, [*CUTS, 0.8, 0.4], "y ~ x", 400, scale="flag", intervals=intervals) == nominal(400)


def test_clustered_intervals_reach_their_coverage_where_plain_ones_do_not():
    truth = np.array([*CUTS, 0.8]) / np.sqrt(2)
    assert coverage(grouped, truth, "y ~ x", 400, link="probit", cluster="group") == nominal(400)
    assert coverage(grouped, truth, "y ~ x", 60, link="probit")[-1] < 0.85


def test_a_random_intercepts_intervals_reach_their_coverage():
    assert coverage(grouped, [*CUTS, 0.8, 1], "y ~ x + (1 | group)", 200, link="probit") == nominal(200)
