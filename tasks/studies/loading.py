"""Loads any table for a study."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import duckdb
import polars as pl

from palate.schemas.errors import InputError
from palate.schemas.home import Home
from palate.schemas.study import StudyTable
from palate.tasks.logs.snapshots import store_raw_table
from palate.tasks.sources.tables import RawTable, read_table
from palate.tasks.sources.values import infer_types, one_spelling, plain_name, tidy_text
from palate.tasks.store import scratch_database, transaction
from palate.tasks.studies.naming import is_name

MOST_SPELLINGS, RARE = 50, 0.1


def load_study(home: Home, file: str, where: str, generate: Callable[[], pl.DataFrame]) -> StudyTable:
    """The file's table or, without a file, the study's generated one."""
    if file:
        return load_table(home, file, where)
    with tempfile.TemporaryDirectory() as folder:
        generate().write_csv(Path(folder, "generated.csv"))
        return replace(load_table(home, str(Path(folder, "generated.csv")), where), generated=True)


def study_name(study: str, table: StudyTable) -> str:
    """Names the MLflow experiment and the folder under output/."""
    return f"{study}-{plain_name(Path(table.name).stem).replace('_', '-')}"


def load_table(home: Home, file: str, where: str = "") -> StudyTable:
    """The typed rows that meet `where`. The file's raw rows are kept in DuckDB."""
    raw = read_table(Path(file).expanduser())
    table = typed_table(raw)
    if where:
        table = table.without(~meets(table, where), "left out by --where")
    with transaction(home) as database:
        store_raw_table(database, raw)
    return table


def typed_table(raw: RawTable) -> StudyTable:
    if raw.cells.is_empty():
        raise InputError(f"{raw.name} has a header but no rows. Export it again.")
    typed = zip(raw.cells, infer_types(raw.cells), strict=True)
    rows = pl.DataFrame(
        [
            (tidy_text(text) if _is_label(text, read) else _as_answers(read)).alias(text.name.strip())
            for text, read in typed
        ]
    )
    nothing = pl.DataFrame(schema={"line": raw.lines.dtype, "reason": pl.String})
    return StudyTable(raw.name, raw.file_hash[:16], rows, raw.lines, len(rows), nothing)


def _is_label(text: pl.Series, typed: pl.Series) -> bool:
    """Names and codes stay as written: a film called `NA`, an id such as `007`."""
    if typed.dtype == pl.String:
        return is_name(text.name)
    return bool(text.str.contains(r"^0\d{2,}$").any())


def _as_answers(column: pl.Series) -> pl.Series:
    """Among a few answers in words, capitals don't matter and a rare dash is a gap. Codes such as `Aa` stay apart."""
    if column.dtype != pl.String or column.head(1000).n_unique() > MOST_SPELLINGS:
        return column
    answers = column.drop_nulls().unique()
    dashes = answers.filter(answers.str.contains(r"^[-–—]+$")).implode()
    words = answers.filter(~answers.is_in(dashes))
    if not words.str.contains(r"(?i)\p{L}{3}|^no$").all() or words.str.contains(r"^(\p{Lu}\p{Ll}){2,}$").any():
        return column
    is_dash = column.is_in(dashes).fill_null(False)
    return one_spelling(column.set(is_dash, None) if is_dash.sum() < RARE * len(column) else column)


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
