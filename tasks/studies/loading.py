"""Loads any table for a study."""

from pathlib import Path

import duckdb
import polars as pl

from palate.schemas.errors import InputError
from palate.schemas.home import Home
from palate.schemas.study import StudyTable
from palate.tasks.logs.snapshots import store_raw_table
from palate.tasks.sources.tables import RawTable, read_table
from palate.tasks.sources.values import infer_type
from palate.tasks.store import scratch_database, transaction


def load_table(home: Home, file: str, where: str = "") -> StudyTable:
    """The typed rows that meet `where`. The file's raw rows are kept in DuckDB."""
    raw = read_table(Path(file).expanduser())
    table = typed_table(raw)
    if where:
        table = table.without(~_meets(table, where), "left out by --where")
    with transaction(home) as database:
        store_raw_table(database, raw)
    return table


def read_new_rows(file: str) -> StudyTable:
    """The rows of a --predict file."""
    return typed_table(read_table(Path(file).expanduser()))


def typed_table(raw: RawTable) -> StudyTable:
    if raw.cells.is_empty():
        raise InputError(f"{raw.name} has a header but no rows. Export it again.")
    rows = pl.DataFrame([infer_type(column).alias(column.name.strip()) for column in raw.cells])
    nothing = pl.DataFrame(schema={"line": raw.lines.dtype, "reason": pl.String})
    return StudyTable(raw.name, raw.file_hash[:16], rows, raw.lines, len(rows), nothing)


def _meets(table: StudyTable, condition: str) -> pl.Series:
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
        raise InputError(f'--where "{condition}" can\'t be applied to {table.name}. {cause}') from None
