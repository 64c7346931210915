"""The parts of summary.json that the studies share."""

from typing import Any

import polars as pl


def by_term(table: pl.DataFrame, column: str) -> dict[str, Any]:
    return dict(table.select("term", column).iter_rows())


def columns_by_term(table: pl.DataFrame, *columns: str) -> dict[str, Any]:
    return {column: by_term(table, column) for column in columns}
