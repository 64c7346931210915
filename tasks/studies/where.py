"""The rows that --where chooses."""

import duckdb
import polars as pl

from palate.schemas.errors import InputError
from palate.schemas.study import StudyTable
from palate.tasks.store import scratch_database

LEFT_OUT = "left out by --where"


def meets(table: StudyTable, condition: str) -> pl.Series:
    try:
        with scratch_database() as database:
            chosen = duckdb.SQLExpression(condition).cast(duckdb.sqltype("BOOLEAN"))
            return (
                pl.DataFrame(database.from_arrow(table.rows).select(chosen).to_arrow_table())
                .to_series()
                .fill_null(False)
            )
    except duckdb.Error as error:
        cause = " ".join(str(error).splitlines()[:2])
        raise InputError(
            f'--where "{condition}" can\'t be applied to {table.name}. {cause.rstrip(".")}. '
            """Text goes in single quotes, and a column's name with spaces in double ones: "home town" = 'Leeds'."""
        ) from None
