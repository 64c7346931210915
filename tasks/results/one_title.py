"""One title's odds."""

import re

import polars as pl

from palate.schemas.errors import InputError
from palate.schemas.home import Home
from palate.schemas.settings import read_settings
from palate.tasks.catalog.catalogs import locate_catalog, open_catalog
from palate.tasks.catalog.crowd import conversion
from palate.tasks.catalog.lookup import find_title
from palate.tasks.ledger import read_ledger
from palate.tasks.results.reading import Stored


def title_odds(home: Home, stored: Stored, text: str, catalog: str) -> pl.DataFrame:
    """One row as in picks.csv, for a title that the profile or the catalog knows."""
    known = stored.table("titles")
    catalog = catalog or _catalog_in_use(home, stored)
    found = _among(known, text)
    if len(found) != 1:
        if stored.verb == "read":
            raise InputError(f"'{text}' is not one book on {stored.slug}'s shelves. Write it as there, or give its id.")
        title = find_title(home, catalog, text)
        found = known.filter(imdb_id=title["imdb_id"][0]).head(1)
        if found.is_empty():
            return stored.odds(_on_own_scale(home, title, known, catalog))
    row = found.row(0, named=True)
    if row["rating"] is not None:
        # The model has learned from that rating, so its odds would only repeat it.
        raise InputError(f"You have already rated {row['title']}: {row['rating']:g}. Ask about a title you have not.")
    ranked = stored.table("picks").filter(id=row["id"])
    return ranked if len(ranked) else stored.odds(found)


def _catalog_in_use(home: Home, stored: Stored) -> str:
    fitted = read_ledger(home).profiles.get(stored.slug)
    named = (fitted.options.get("catalog") if fitted else "") or read_settings(home).log_of(stored.person).catalog
    return str(home.resolve(named)) if named else ""


def _among(known: pl.DataFrame, text: str) -> pl.DataFrame:
    wanted = re.sub(r"\s+", " ", text.strip().lower())
    names = [pl.col(name).str.to_lowercase() for name in ("title", "original_title")]
    dated = [pl.format("{} ({})", name, "year") for name in names]
    return known.filter(pl.any_horizontal(spelling == wanted for spelling in (pl.col("id"), *names, *dated)))


def _on_own_scale(home: Home, title: pl.DataFrame, known: pl.DataFrame, catalog: str) -> pl.DataFrame:
    """The model learned from the log's crowd, which need not be the catalog's."""
    path = locate_catalog(home, catalog)
    assert path is not None  # The title came from it.
    with open_catalog(path) as opened:
        both = known.join(opened.titles(known["imdb_id"].drop_nulls()), on="imdb_id", suffix="_catalog")
    return title.with_columns(
        conversion(both[name], both[f"{name}_catalog"])(pl.col(name)).alias(name) for name in ("crowd_rating", "votes")
    )
