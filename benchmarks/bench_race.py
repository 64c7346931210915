"""The conditional logit against R's clogit and statsmodels' ConditionalLogit. On generated contests of five."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from statsmodels.discrete.conditional_models import ConditionalLogit

from benchmarks.measure import Row, best_time, run_r
from palate.models.contests.arrangement import arrange
from palate.models.contests.backtest import backtest, learn_shrinkage
from palate.models.contests.fit import conditional_logit

ENTRANTS, EFFECTS = 5, np.array([0.3, 2.0, 0.2, 0.8, 1.5, 0.8])


def rows() -> Iterator[Row]:
    yield from (against_r(count) for count in (60, 10_000, 100_000))
    yield from (against_statsmodels(count) for count in (60, 2_000))
    yield from (_learned(count) for count in (400, 4_000, 40_000))


def generated(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    random = np.random.default_rng(0)
    x = np.column_stack([random.poisson(6, count * ENTRANTS), random.random((count * ENTRANTS, 5)) < 0.2]).astype(float)
    utility = (x @ EFFECTS + random.gumbel(size=len(x))).reshape(count, ENTRANTS)
    return x, (utility == utility.max(axis=1, keepdims=True)).ravel().astype(int), np.arange(count).repeat(ENTRANTS)


def against_r(count: int) -> Row:
    x, won, contest = generated(count)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "contests.csv")
        pl.DataFrame(x, list("abcdef"), orient="row").with_columns(won=won, contest=contest).write_csv(file)
        # With one winner a contest, Breslow's method is exact, and is R's fastest.
        printed = run_r(f"""
            library(survival); d <- read.csv("{file}")
            seconds <- min(sapply(1:{100 if count < 1000 else 2}, function(run) {{
                start <- Sys.time()
                fit <<- clogit(won ~ a + b + c + d + e + f + strata(contest), d, method = "breslow")
                as.numeric(Sys.time() - start, units = "secs")
            }}))
            cat(seconds, coef(fit))""")
    seconds, *estimates = map(float, printed.split())
    return _row(count, "R clogit", seconds, np.array(estimates), "R's time includes its formula")


def against_statsmodels(count: int) -> Row:
    x, won, contest = generated(count)
    start = time.perf_counter()
    peer = ConditionalLogit(won, x, groups=contest).fit(disp=False)
    return _row(count, "statsmodels", time.perf_counter() - start, peer.params)


def _row(count: int, peer: str, seconds: float, estimates: np.ndarray, note: str = "") -> Row:
    arrays = generated(count)
    np.testing.assert_allclose(conditional_logit(*arrays).coefficients[0], estimates, atol=5e-3)
    return Row(f"Fit, {count:,} contests", best_time(lambda: conditional_logit(*arrays)), peer, seconds, "10x", note)


def _learned(count: int) -> Row:
    x, won, contest = generated(count)
    contests = arrange(x, won, contest, category=contest % 4, time=contest * 60 // count)
    seconds = best_time(lambda: backtest(contests, learn_shrinkage(contests)))
    return Row(f"Learned shrinkage and backtest, {count:,} contests", seconds, note="60 years, 4 categories")
