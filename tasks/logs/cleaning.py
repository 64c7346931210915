"""From one file's text to typed rows under the common names."""

import polars as pl

from palate.schemas.errors import InputError, listing
from palate.schemas.log import RATING_COLUMNS, TITLE_COLUMNS
from palate.schemas.settings.logs import LogSettings
from palate.sql import statement
from palate.tasks.logs.exports import recognise
from palate.tasks.sources.tables import RawTable
from palate.tasks.sources.values import parse_dates, parse_numbers, plain_name
from palate.tasks.store import fetch, scratch_database

FIELDS = (*TITLE_COLUMNS, "rating", "rated_on")
NUMBERS = ("year", "crowd_rating", "votes", "runtime", "budget", "box_office", "director_affinity")
BOOKKEEPING = ("file", "line", "in_log", "rating_text", "position", "reason")


def clean_rows(table: RawTable, settings: LogSettings, *, in_log: bool) -> pl.DataFrame:
    """The title columns, the rating's text and date, any extra columns as text, and where each row came from."""
    source, by_name = recognise(table), {plain_name(column): column for column in table.cells.columns}
    found = {field: next((name for name in names if name in by_name), "") for field, names in source.fields.items()}
    for field, column in settings.columns.items():
        if field not in FIELDS:
            raise InputError(f"palate.toml maps a column to '{field}'. Choose from {', '.join(FIELDS)}.")
        if plain_name(column) in by_name:
            found[field] = plain_name(column)
    for field in ("title", "rating") if in_log else ("title",):
        if not found.get(field):
            raise InputError(
                f"{table.name} has no {field} column; it has {listing(table.cells.columns)}. "
                f'Give a ratings export, or name the column in palate.toml: [log.columns] {field} = "...".'
            )
    taken = {*found.values(), *FIELDS, *RATING_COLUMNS, *BOOKKEEPING, ""}
    extras = {name: name for name in by_name if name not in taken} if source.keeps_extras else {}
    fields = table.cells.select(
        pl.col(by_name[name]).str.strip_chars().replace("", None).alias(field)
        if name
        else pl.lit(None, pl.String).alias(field)
        for field, name in (dict.fromkeys(FIELDS, "") | found | extras).items()
    )
    fields = fields.with_columns(
        *(parse_numbers(fields[field]) for field in NUMBERS),
        *(
            parse_dates(
                fields[field], settings.date_order, f"{table.name}, column '{by_name.get(found.get(field, ''))}'"
            )
            for field in ("rated_on", "released_on")
        ),
        file=pl.lit(table.name),
        line=table.lines,
        in_log=in_log,
    )
    with scratch_database() as database:
        return fetch(database.register("fields", fields), statement("clean/entries"))
