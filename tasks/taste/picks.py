"""Titles with their odds."""

import numpy as np
import polars as pl

from palate.models.arrays import Floats
from palate.schemas.scale import Scale

DESCRIPTION = ("kind", "genres", "directors", "runtime", "crowd_rating")


def with_odds(titles: pl.DataFrame, probabilities: Floats, scale: Scale) -> pl.DataFrame:
    """The columns of picks.csv, best first. Rated titles keep their rating, and titles with reasons those."""
    odds = {
        "p_good": probabilities[:, scale.lowest_good :].sum(axis=1),
        "p_bad": probabilities[:, : scale.highest_bad + 1].sum(axis=1),
        **dict(zip(scale.probability_columns, probabilities.T, strict=True)),
        "expected": probabilities @ np.array(scale.values),
    }
    own: list[str] = [name for name in ("rating", "level") if name in titles.columns]
    own += ["reasons"] if titles.schema.get("reasons") == pl.List else []
    table = titles.with_columns(**odds).select("id", "title", "year", *odds, *DESCRIPTION, *own)
    return table.sort("p_good", "expected", "crowd_rating", "id", descending=[True, True, True, False], nulls_last=True)
