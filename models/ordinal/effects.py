"""How each predictor moves the probability of each level."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from palate.models.arrays import Floats
from palate.models.inference import delta_method, wald_table
from palate.models.ordinal.fit import OrdinalFit
from palate.models.ordinal.likelihood import level_probabilities


def marginal_effects(
    fit: OrdinalFit,
    x: Floats,
    labels: Sequence[str],
    *,
    at_mean: bool = False,
    exclusive: Sequence[Sequence[int]] = (),
) -> pl.DataFrame:
    """A Wald table with a row for each term and level: a derivative, or for a 0/1 flag the change from 0 to 1.

    `exclusive` lists the dummy columns of each factor, so that a level is set against the reference level.
    """
    is_flag = ((x == 0) | (x == 1)).all(axis=0)
    rows = x.mean(axis=0, keepdims=True) if at_mean else x
    cuts, columns = len(fit.thresholds), np.flatnonzero(fit.kept)
    family = {column: list(group) for group in exclusive for column in group}

    def effects(parameters: Floats) -> Floats:
        thresholds, slopes = parameters[:cuts], parameters[cuts:]
        location = rows @ slopes
        shift = -np.diff(fit.link.density(thresholds - location[:, None]).mean(axis=0), prepend=0, append=0)
        result = np.outer(slopes, shift)
        for column in columns[is_flag[columns]]:
            group = family.get(column, [column])
            off = location - rows[:, group] @ slopes[group]
            with_flag = level_probabilities(fit.link, thresholds, off + slopes[column])
            result[column] = (with_flag - level_probabilities(fit.link, thresholds, off)).mean(axis=0)
        return result[columns].ravel()

    seen = [label for label, present in zip(labels, fit.present, strict=True) if present]
    terms = [fit.names[column] for column in columns for _ in seen]
    table = wald_table(terms, *delta_method(effects, fit.parameters, fit.covariance))
    return table.insert_column(1, pl.Series("level", seen * len(columns), dtype=pl.String))
