import sys

import numpy as np
import polars as pl
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from scipy.special import expit

from palate.models.errors import ModelError
from palate.models.ordinal.analysis.model import ordinal_model
from palate.models.ordinal.bayes.density import Density, Priors
from palate.models.ordinal.bayes.posterior import bayesian_ordinal_model

pytestmark = pytest.mark.usefixtures("sampler")


@pytest.fixture(scope="module")
def posterior(panel):
    return bayesian_ordinal_model("y ~ x + kind", panel, scale="flag", levels=range(7))


def test_the_wine_posterior_has_the_known_medians(wine_table):
    table = bayesian_ordinal_model("quality ~ scale(sulphates) + scale(alcohol)", wine_table).table()
    assert expit(table["median"].to_numpy()) == pytest.approx(
        [0.0035, 0.023, 0.43, 0.911, 0.995, 0.62, 0.743], abs=0.002
    )


def test_wine_converges_on_its_declared_scale_of_0_to_10(wine_table):
    posterior = bayesian_ordinal_model("quality ~ sulphates + alcohol", wine_table, levels=range(11))
    assert posterior.diagnostics.max_rhat <= 1.01
    assert posterior.table(as_probability=True)["median"][-2:].to_list() == pytest.approx([0.62, 0.743], abs=0.005)
    assert 0 < posterior.predict(wine_table[:1])["p_10"][0] < 0.001


def test_the_posteriors_gradient_equals_finite_differences(posterior):
    density = Density(posterior.objective, Priors(2, 1))
    at = np.random.default_rng(0).normal(size=len(density.mode))
    assert density(at)[1] == pytest.approx(approx_fprime(at, lambda white: density(white)[0], 1e-7), abs=1e-4)


def test_draws_match_a_posterior_worked_out_on_a_grid():
    table = pl.DataFrame({"y": [1, 1, 1, 3]})
    ours = bayesian_ordinal_model("y ~ 1", table, levels=[1, 2, 3], threshold_prior=1.5, draws=2000)
    low, high = np.meshgrid(*[np.linspace(-12, 12, 1200)] * 2)
    mass = (
        expit(low) ** 3 * expit(-high) * stats.t.pdf(low, 3, scale=1.5) * stats.t.pdf(high, 3, scale=1.5) * (low < high)
    )
    exact = [np.average(each, weights=mass) for each in (expit(low), expit(high) - expit(low), expit(-high))]
    assert ours.predict(table[:1]).row(0)[1:] == pytest.approx(exact, abs=0.012)


def test_with_many_rows_the_posterior_is_near_the_maximum_likelihood(panel, posterior):
    model = ordinal_model("y ~ x + kind", panel, scale="flag")
    both = model.table().join(posterior.table(), on="term")
    assert len(both) == 8
    assert ((both["estimate"] - both["estimate_right"]).abs() / both["se"]).max() < 0.3
    assert (both["sd"] / both["se"]).to_numpy() == pytest.approx(1, abs=0.1)
    assert posterior.leave_one_out()["elpd"].sum() == pytest.approx(-model.aic / 2, abs=3)


def test_predictions_average_over_draws(posterior):
    draws = dict(zip(posterior.names, posterior.draws.reshape(-1, len(posterior.names)).T, strict=True))
    chances = expit((draws["0|1"] - 20 * draws["x"] - draws["kind[T.b]"]) / np.exp(draws["flag (scale)"]))
    predicted = posterior.predict(pl.DataFrame({"x": 20, "kind": "b", "flag": 1}), intervals=True)
    assert predicted.select("p_0", "high_0").row(0) == pytest.approx(
        (chances.mean(), np.quantile(chances, 0.975)), abs=0, rel=1e-6
    )


def test_simulated_tables_resemble_the_data(posterior):
    check = posterior.predictive_check()
    assert check["observed"].is_between(check["low"], check["high"]).all()
    assert (check["high"] - check["low"]).max() < 0.15


def test_a_narrow_prior_shrinks_and_a_seed_repeats(panel):
    first, again = (bayesian_ordinal_model("y ~ flag", panel[:30], coefficient_prior=0.01, draws=10) for _ in range(2))
    assert np.array_equal(first.draws, again.draws)
    assert abs(np.median(first.draws[..., -1])) < 0.03


def test_a_fit_that_fails_its_checks_is_not_summarised(panel):
    short = bayesian_ordinal_model("y ~ x", panel, draws=20)
    for summary in (short.table, short.predict, short.leave_one_out):
        with pytest.raises(ModelError, match="effective sample size"):
            summary()


def test_a_missing_sampler_names_the_command_that_adds_it(panel, monkeypatch):
    monkeypatch.setitem(sys.modules, "nutpie", None)
    with pytest.raises(ModelError, match=r'pip install "\.\[bayes\]"'):
        bayesian_ordinal_model("y ~ x", panel)
