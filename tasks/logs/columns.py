"""Which column of a file holds which field."""

import re

import polars as pl

from palate.schemas.errors import InputError
from palate.schemas.log import TITLE_COLUMNS
from palate.schemas.settings.logs import LogSettings
from palate.tasks.sources.known import recognise
from palate.tasks.sources.tables import RawTable
from palate.tasks.sources.text import plain_name

FIELDS = (*TITLE_COLUMNS, "rating", "rated_on")
_UNIT = r"(_out_of)?(_\d+)+$|_(usd|eur|min|mins|s)$"  # `Rating (1-10)`, `Budget (USD)`, `Director(s)`


def find_columns(table: RawTable, settings: LogSettings) -> dict[str, list[pl.Series]]:
    """The columns of each field that the file has. Where the first is empty in a row, the next one counts."""
    source = recognise(table)
    by_name = {plain_name(column.name): column for column in reversed(table.cells.get_columns())}
    if not source.is_own_table:
        found = {field: [by_name[name] for name in names if name in by_name] for field, names in source.fields.items()}
        return {field: columns for field, columns in found.items() if columns}

    if unknown := settings.columns.keys() - FIELDS:
        raise InputError(f"palate.toml maps a column to '{min(unknown)}'. Choose from {', '.join(FIELDS)}.")
    names = {field: plain_name(column) for field, column in settings.columns.items()}
    mapped = {field: [by_name[name]] for field, name in names.items() if name in by_name}
    free = {name: column for name, column in by_name.items() if name not in names.values()}
    free = {re.sub(_UNIT, "", name): column for name, column in free.items()} | free
    found = {field: [free[name] for name in names if name in free][:1] for field, names in source.fields.items()}
    return {field: columns for field, columns in found.items() if columns} | mapped
