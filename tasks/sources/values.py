"""Numbers and dates, each column read in the one way that fits all of it."""

import re

import polars as pl

from palate.schemas.errors import InputError

MISSING = ["", "NA", "N/A", "NaN", "null", "NULL", "None", "-", "\\N"]


def plain_name(column: str) -> str:
    """`Runtime (mins)` as `runtime_mins`."""
    return re.sub(r"\W+", "_", column.strip().lower()).strip("_")


def parse_numbers(text: pl.Series) -> pl.Series:
    """Null where a cell is no number."""
    bare = text.str.replace_all(r"[\s$€£]", "")
    decimal_comma = bare.str.contains(r"^-?[\d.]*,(\d{1,2}|\d{4,})$|^-?0,\d+$").any()
    if decimal_comma:
        bare = bare.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    numbers = bare.str.replace_all(",", "", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def parse_dates(text: pl.Series, order: str | None, where: str) -> pl.Series:
    """Null where a cell is no date."""
    day = text.str.extract(r"^(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4})").str.replace_all(r"[/.]", "-")
    year_first = day.str.extract(r"^(\d{4}-.*)").str.to_date("%Y-%m-%d", strict=False)
    year_last = day.str.extract(r"^(.*-\d{4})$")
    readings = {
        "day-first": year_last.str.to_date("%d-%m-%Y", strict=False),
        "month-first": year_last.str.to_date("%m-%d-%Y", strict=False),
    }
    first, second = readings.values()
    if order is None and first.null_count() == second.null_count() and not first.equals(second):
        raise InputError(
            f"{where}: '{text.filter(first != second)[0]}' may be day-first or month-first. "
            'Set date_order = "day-first" or "month-first" under [log] in palate.toml.'
        )
    best = min(readings, key=lambda name: (readings[name].null_count(), name != order))
    return year_first.fill_null(readings[best])


def infer_type(text: pl.Series) -> pl.Series:
    """Numbers if every filled cell is one, else text."""
    stripped = text.str.strip_chars()
    stripped = stripped.set(stripped.is_in(MISSING).fill_null(False), None)
    numbers = parse_numbers(stripped)
    return numbers if numbers.null_count() == stripped.null_count() else stripped
