"""Backward selection by AIC, from a table and a formula to the final fit, against R's `step`."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.measure import Row, best_time, run_r
from benchmarks.regressions import regression_table
from palate.models.linear.fit import LinearFit, fit_linear
from palate.models.linear.regression import Regression

STEP = """
rows <- read.csv("{file}")
seconds <- system.time(for (i in 1:{repeats}) fit <- step(lm(y ~ ., rows), trace = 0))[["elapsed"]] / {repeats}
cat(seconds, format(AIC(fit), digits = 15))
"""


def select(table: pl.DataFrame) -> LinearFit:
    return fit_linear(Regression.from_formula("y ~ .", table), "backward-aic")


def rows() -> Iterator[Row]:
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        for count, predictors in [(650, 15), (5_000, 30), (50_000, 30), (1_000, 100)]:
            table, file = regression_table(count, predictors), Path(folder, "table.csv")
            table.write_csv(file)
            script = STEP.format(file=file, repeats=10 if count < 1000 else 1)
            peer_seconds, peer_aic = map(float, run_r(script).split())
            gap = abs(select(table).scores["aic"] - peer_aic)
            if gap > 1e-5:
                raise RuntimeError(f"The AIC differs from R's by {gap:g}")
            case = f"Backward by AIC, {count:,} rows, {predictors} predictors"
            yield Row(case, best_time(partial(select, table)), "R step", peer_seconds, note="the same AIC")
