"""Finds one title in a catalog."""

import re

import polars as pl

from palate.schemas.errors import InputError
from palate.schemas.home import Home
from palate.schemas.settings import read_settings
from palate.tasks.catalog.catalogs import Catalog, locate_catalog, open_catalog
from palate.tasks.catalog.matching import find_candidates, likeliest

_WANTED = {"position": pl.UInt32, "imdb_id": pl.String, "title": pl.String, "year": pl.Int32}


def find_title(home: Home, catalog: str, text: str) -> pl.DataFrame:
    """One row of the title columns and `imdb_id`, for `Title (1999)`, a title alone, or an IMDb id or address."""
    path = locate_catalog(home, catalog, read_settings(home).log.catalog)
    if path is None:
        raise InputError(f"Looking up '{text}' takes a catalog. Run `palate catalog`, or give one with --catalog.")
    imdb_id, dated = re.search(r"\btt\d{5,}", text), re.fullmatch(r"(.+?)\s*\((\d{4})\)", text.strip())
    title, year = (dated[1], int(dated[2])) if dated else (text.strip(), None)
    wanted = pl.DataFrame([(0, imdb_id and imdb_id[0], title, year)], _WANTED, orient="row").with_columns(
        original_title=pl.lit(None, pl.String), kind=pl.lit(None, pl.String), any_year=True
    )
    with open_catalog(path) as opened:
        found = opened.titles(likeliest(find_candidates(opened, wanted), wanted)["imdb_id"])
        if len(found) > 1:
            raise InputError(f"'{text}' may be {_choices(found)}. Give the year or the id.")
        if found.is_empty():
            raise InputError(f"The catalog has no '{text}'. {_suggestion(opened, title)}")
    return found


def _suggestion(catalog: Catalog, title: str) -> str:
    [(key,)] = catalog.database.execute("SELECT title_key(?)", [title]).fetchall()
    near = catalog.titles(catalog.query("near", key)["imdb_id"])
    return f"Did you mean {_choices(near)}?" if key and len(near) else "Check the spelling, or give its IMDb id."


def _choices(titles: pl.DataFrame) -> str:
    rows = titles.head(6).select("title", "year", "imdb_id").rows()
    return " or ".join(f"{title} ({year or 'no year'}, {imdb_id})" for title, year, imdb_id in rows)
