"""Which columns an option means, what a table's rows are called, and those rows beside their results."""

from collections.abc import Sequence

import polars as pl

from palate.models.arrays import Ints
from palate.tasks.sources.values import plain_name

NAME_COLUMNS = ("nominee", "entrant", "title", "name", "item", "film", "movie", "book")


def listed_columns(option: str, columns: Sequence[str]) -> list[str]:
    """The names in a comma-separated option. A column whose own name holds a comma may stand alone."""
    return [option] if option in columns else [name.strip() for name in option.split(",") if name.strip()]


def column_called(names: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The first of these plain names that a column has, in the column's own spelling; or nothing."""
    return [column for name in names for column in columns if plain_name(column) == name][:1]


def is_name(column: str) -> bool:
    return plain_name(column) in NAME_COLUMNS


def name_columns(rows: pl.DataFrame, other_uses: Sequence[str]) -> list[str]:
    """The column that most likely names a row; or nothing."""
    free = rows.drop(other_uses, strict=False)
    return column_called(NAME_COLUMNS, free.columns) or free.select(pl.selectors.string()).columns[:1]


def as_written(rows: pl.DataFrame) -> pl.DataFrame:
    """With whole numbers as such, so that a year is 1995 and not 1995.0."""
    floats = rows.select(pl.selectors.float())
    return rows.with_columns(
        column.cast(pl.Int64) for column in floats if ((column % 1 == 0) & (column.abs() < 2**53)).all()
    )


def labels(rows: pl.DataFrame, columns: Sequence[str], lines: pl.Series) -> pl.Series:
    """These columns as one text, or else the row's line."""
    fallback = ("line " + lines.cast(pl.String)).alias("label")
    if not columns:
        return fallback
    joined = as_written(rows[list(columns)]).select(label=pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
    return joined["label"].replace("", None).fill_null(fallback)


def side_by_side(rows: pl.DataFrame, results: pl.DataFrame, first: Sequence[str] | None = None) -> pl.DataFrame:
    """The columns `first` (by default all), the results, and the rest. A column with a result's name gains `_input`."""
    taken, renamed = {*rows.columns, *results.columns}, {}
    for name in set(rows.columns) & set(results.columns):
        renamed[name] = f"{name}_input"
        while renamed[name] in taken:
            renamed[name] += "_input"
    ahead = [renamed.get(name, name) for name in dict.fromkeys(rows.columns if first is None else first)]
    written = as_written(rows).rename(renamed)
    return pl.DataFrame([*written.select(ahead), *results, *written.drop(ahead)])


def first_alike(rows: pl.DataFrame, keys: Sequence[str]) -> Ints:
    """For each row, the place of the first that has the same keys."""
    return (
        rows.select(key=pl.struct(keys)).with_row_index().select(pl.col("index").min().over("key"))["index"].to_numpy()
    )
