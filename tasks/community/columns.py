"""Finds a table's user, item, rating and time, and reads them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from palate.schemas.errors import InputError, listing
from palate.tasks.sources.dates import SERIAL_OF_1970, parse_dates
from palate.tasks.sources.tables import RawTable
from palate.tasks.sources.text import by_distinct, plain_name, split_commas, tidy_text

# Headings without case, spaces or underscores. The first that a table has is taken.
_HEADINGS = {
    "user": "userid user username personid person memberid member raterid rater reviewerid reviewer customerid "
    "customer readerid reader critic profile uid who name",
    "item": "movieid itemid filmid bookid productid titleid item imdbid tconst const isbn asin iid "
    "movie film book product movietitle booktitle title id",
    "rating": "rating score stars yourrating myrating userrating bookrating overall",
    "time": "timestamp time datetime ratedat ratedon daterated date createdat unixreviewtime ts",
    "title": "title movietitle booktitle movie film book product",
    "year": "year releaseyear",
    "genres": "genres genre categories category",
    "imdb_id": "imdbid tconst const",
    "shelf": "shelf",
}
_ORDERED = ("user", "item", "rating", "time")
_CLOCK = r"[ T](\d{1,2}):(\d\d)(?::(\d\d))?"


@dataclass(frozen=True)
class Columns:
    """A table's own heading for each field that it has."""

    headings: dict[str, str]

    @classmethod
    def find(cls, table: RawTable, declared: str, needed: Sequence[str]) -> Self:
        """`declared` is the text of --columns."""
        present = {_bare(heading): heading for heading in table.cells.columns}
        given = dict(zip(_ORDERED, split_commas([declared]), strict=False))
        headings: dict[str, str] = {}
        for field, usual in _HEADINGS.items():
            # A table that lacks a declared column may still have an optional field under a usual heading.
            wanted = [_bare(given[field])] if field in given else []
            wanted += [] if wanted and "rating" in needed else usual.split()
            taken = headings.values() if field in _ORDERED else ()
            if found := [present[name] for name in wanted if name in present and present[name] not in taken]:
                headings[field] = found[0]
            elif field in needed or (field in given and "rating" in needed):
                raise InputError(
                    f"{table.name} has no {field} column{f' {given[field]!r}' if field in given else ''}; "
                    f"it has {listing(table.cells.columns)}. Name the columns with --columns USER,ITEM,RATING[,TIME]."
                )
        return cls(headings)

    def is_name(self, field: str) -> bool:
        """Names are typed by people, in any case. Ids are given by machines, and their case may matter."""
        return not _bare(self.headings[field]).endswith("id")

    def text(self, table: RawTable, field: str) -> pl.Series:
        if field not in self.headings:
            return pl.repeat(None, len(table.cells), dtype=pl.String, eager=True).alias(field)
        return table.cells[self.headings[field]].alias(field)

    def ids(self, table: RawTable, field: str) -> pl.Series:
        """A spreadsheet may have turned 17 into 17.0. Two films of one name are told apart by their years."""
        ids = by_distinct(self.text(table, field), lambda text: tidy_text(text).str.replace(r"^(\d+)\.0+$", "$1"))
        if field != "item" or self.headings["item"] != self.headings.get("title") or "year" not in self.headings:
            return ids
        suffix = " (" + self.text(table, "year").str.extract(r"(\d{4})") + ")"
        return ids.zip_with(ids.str.ends_with(pl.lit(suffix)).fill_null(True), ids + suffix)

    def times(self, table: RawTable, date_order: str | None) -> pl.Series:
        """Seconds since 1970, from seconds, finer units or dates. Null where there is no such time."""
        text = self.text(table, "time")
        seconds = text.cast(pl.Float64, strict=False)
        # A spreadsheet's day numbers. As seconds, they would all fall in the first days of 1970.
        if seconds.count() and seconds.is_between(SERIAL_OF_1970, 99_999).all():
            seconds = ((seconds - SERIAL_OF_1970) * 86_400).round()
        elif seconds.null_count() > text.null_count():
            text = text.str.strip_chars()
            days = parse_dates(text.str.replace(f"{_CLOCK}.*", ""), date_order, f"{table.name}, column of times")
            hour, minute, second = (text.str.extract(_CLOCK, part).cast(pl.Float64).fill_null(0) for part in (1, 2, 3))
            dated = days.cast(pl.Float64) * 86_400 + hour * 3_600 + minute * 60 + second
            seconds = text.cast(pl.Float64, strict=False).fill_null(dated)
        time = pl.col("time")
        for _ in ("milliseconds", "microseconds", "nanoseconds"):
            seconds = seconds.to_frame().select(pl.when(time > 1e11).then(time / 1000).otherwise(time)).to_series()
        return seconds.to_frame().select(pl.when(time.is_between(0, 1e11)).then(time).cast(pl.Int64)).to_series()


def _bare(heading: str) -> str:
    return plain_name(heading).replace("_", "")
