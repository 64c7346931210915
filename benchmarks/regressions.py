"""Generated tables for the least-squares and model-averaging benchmarks."""

import numpy as np
import polars as pl


def regression_table(rows: int, predictors: int) -> pl.DataFrame:
    """Correlated predictors, of which the first five bear on y, from clearly to barely."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, predictors)) + 0.5 * random.normal(size=(rows, 1))
    y = x[:, :5] @ np.array([12, 8, 5, 3, 2]) / np.sqrt(rows) + random.normal(size=rows)
    return pl.DataFrame(x, [f"x{number}" for number in range(predictors)], orient="row").with_columns(y=y)
