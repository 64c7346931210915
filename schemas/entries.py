"""The rules that each row of an export must meet. A check's error is the reason given for setting a row aside."""

from datetime import date

import pandera.polars as pa
import polars as pl

from palate.schemas.log import RATING_COLUMNS, TITLE_COLUMNS
from palate.schemas.scale import Scale


def _rule(holds: pl.Expr, reason: str) -> pa.Check:
    return pa.Check(lambda data: data.lazyframe.select(holds.fill_null(True)), error=reason)


def entry_schema(scale: Scale, today: date) -> pa.DataFrameSchema:
    rated = pl.col("rating_text").is_not_null()
    rules = [
        _rule(pl.col("title").is_not_null(), "no title"),
        _rule(
            ~rated | ~pl.col("in_log") | pl.col("level").is_not_null(),
            f"the rating is not on the scale {scale}",
        ),
        _rule(~rated | (pl.col("year") <= today.year), "rated, but from a future year"),
        _rule(pl.col("year").is_between(-3000, today.year + 150), "impossible year"),
        _rule(pl.col("crowd_rating").is_between(0, pl.col("highest_crowd_rating")), "impossible crowd rating"),
        *(_rule(pl.col(name) >= 0, f"negative {name}") for name in ("votes", "runtime", "budget", "box_office")),
    ]
    columns = {name: pa.Column(dtype, nullable=True) for name, dtype in {**TITLE_COLUMNS, **RATING_COLUMNS}.items()}
    return pa.DataFrameSchema(columns, checks=rules)
