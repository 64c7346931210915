"""Finds the rows of a table that hold no data: empty ones, units below the header, totals at the end."""

import math
import re

import polars as pl

from palate.tasks.sources.column_types import infer_type
from palate.tasks.sources.numbers import parse_numbers
from palate.tasks.sources.text import is_gap

_GLANCE = 200


def is_filled(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() != "").fill_null(False)


def without_decoration(cells: pl.DataFrame, lines: pl.Series) -> tuple[pl.DataFrame, pl.Series]:
    if len(blank := _blank_rows(cells)):
        kept = pl.repeat(True, len(cells), eager=True).scatter(blank, False)
        cells, lines = cells.filter(kept), lines.filter(kept)
    if len(cells) > 2 and (_ends_in_fence(cells) or _ends_in_totals(cells)):
        cells, lines = cells.head(-1), lines.head(-1)
    if len(cells) > 2 and _starts_with_units(cells):
        cells, lines = cells.slice(1), lines.slice(1)
    return cells, lines


def _blank_rows(cells: pl.DataFrame) -> pl.Series:
    """Each column is only looked at in the rows that are blank so far."""
    blank = (~is_filled(cells.to_series())).arg_true() if cells.width else pl.Series(dtype=pl.UInt32)
    for column in cells:
        blank = blank.filter(~is_filled(column.gather(blank)))
    return blank


def _ends_in_fence(cells: pl.DataFrame) -> bool:
    """As when the table was copied from Markdown."""
    return "".join(filter(None, cells.row(-1))).strip() == "```"


def _ends_in_totals(cells: pl.DataFrame) -> bool:
    """A last row that is called a total, and is one."""
    label = next((cell for cell in cells.row(-1) if cell), "")
    if not re.fullmatch(r"(grand )?totals?:?|sum:?", label.strip().lower()):
        return False
    numbers = (parse_numbers(column) for column in cells)
    return any(each[-1] and math.isclose(each[-1], each.head(-1).sum(), rel_tol=1e-4) for each in numbers)


def _starts_with_units(cells: pl.DataFrame) -> bool:
    """A first row with nothing but words above columns of numbers."""
    written = [column.head(_GLANCE) for column in cells if not is_gap(column.head(1))[0]]
    return cells.width > 1 and bool(written) and all(map(_is_word_above_numbers, written))


def _is_word_above_numbers(column: pl.Series) -> bool:
    below = infer_type(column.slice(1))
    return below.dtype.is_numeric() and below.count() > 1 and parse_numbers(column.head(1))[0] is None
