"""A club's sheet, however it is laid out, as one row for each rating."""

import re
from dataclasses import replace

import polars as pl

from palate.schemas.scale import Scale
from palate.tasks.community.columns import headings_for
from palate.tasks.logs.levels import read_levels, usual_scale
from palate.tasks.sources.tables import RawTable
from palate.tasks.sources.text import is_gap, plain_name, tidy_text

# Columns of small numbers that are nobody's ratings.
_FIGURES = re.compile(
    r"(.*_)?(avg|average|mean|median|total|sum|count|votes|rank|imdb|spread|sd|stdev)(_rating|_score)?"
    r"|no|nr|id|index|week|month|round|season|age|year|runtime|length|pages|unnamed_\d+|"
)
_MOSTLY, _OFTEN = 0.8, 0.3


def one_row_a_rating(table: RawTable, scale: str) -> RawTable:
    users, items = headings_for("user", table), headings_for("item", table)
    if users and items and headings_for("rating", table):
        return _filled_down(table, users[0], items[0])
    if not (users or items):
        return table
    # A row for each film and a column for each member, or the other way round.
    titles = headings_for("title", table)
    across = "user" if titles or not users else "item"
    named = {(titles or users or items)[0], *headings_for("time", table)}
    rated = [column.name for column in table.cells if column.name not in named and _holds_ratings(column, scale)]
    if len(rated) < 2:
        return table
    kept = [name for name in table.cells.columns if name not in rated and (across == "user" or name in named)]
    kept = [name for name in kept if name not in (*headings_for("rating", table), *(users if titles else ()))]
    cells = table.cells.with_columns(_line=table.lines).unpivot(
        rated, index=[*kept, "_line"], variable_name="user" if across == "user" else "title", value_name="rating"
    )
    cells = cells.filter(~is_gap(cells["rating"]))
    return replace(table, cells=cells.drop("_line"), lines=cells["_line"].alias("line"))


def _holds_ratings(column: pl.Series, declared: str) -> bool:
    written = tidy_text(column.filter(~is_gap(column)))
    if written.is_empty() or _FIGURES.fullmatch(plain_name(column.name)):
        return False
    scale = Scale.parse(declared) if declared else usual_scale(written)
    return scale is not None and read_levels(written, scale).count() >= _MOSTLY * len(written)


def _filled_down(table: RawTable, user: str, item: str) -> RawTable:
    """A film, or a member, may be named once above the rows that share it, as merged cells are saved."""
    cells = table.cells
    about_item = [name for field in ("year", "genres") for name in headings_for(field, table)]
    for name, others in ((user, []), (item, about_item)):
        if cells[name].null_count() > _OFTEN * len(cells):
            group = cells[name].is_not_null().cum_sum()
            cells = cells.with_columns(pl.col(name, *others).forward_fill().over(pl.lit(group)))
    return replace(table, cells=cells)
