"""IMDb's ratings, watchlist and list exports, in the layouts from before 2018, of 2018 and of today."""

import polars as pl

from palate.schemas.log import FILMS
from palate.schemas.scale import TEN_POINTS
from palate.tasks.sources.source import Source

IMDB_ID = r"^tt\d{5,}$"


def _adapt(fields: pl.DataFrame) -> pl.DataFrame:
    return fields.with_columns(series=_shows(fields)) if (fields["kind"] != "Movie").any() else fields


def _shows(fields: pl.DataFrame) -> pl.Expr:
    """An episode is titled `Show: Episode`, and either part may hold a colon too. A show belongs to itself."""
    title, is_episode = pl.col("title"), pl.col("kind") == "TV Episode"
    is_show = pl.col("kind").is_in(["TV Series", "TV Mini Series"])
    episode = pl.when(is_episode).then(title)
    short, long = episode.str.extract(r"^(.+?): "), episode.str.extract(r"^(.+?: .+?): ")
    numbered = long.str.contains(r"(?i): (chapter|part|episode|book|vol|act|day|week|capitolo|kapitel|chapitre)\b")
    always_long = long.is_not_null().all().over(short) & (pl.len().over(long) > 1) & ~numbered
    known_show = long.is_in(fields.filter(is_show)["title"].implode())
    return pl.when(is_show).then(title).when(known_show | always_long).then(long).otherwise(short)


IMDB = Source(
    "imdb",
    FILMS,
    TEN_POINTS,
    ({"const", "title_type"}, {"const", "your_rating"}, {"const", "imdb_rating"}, {"const", "url"}),
    {
        "id": ("const",),
        "title": ("title", "original_title"),
        "original_title": ("original_title",),
        "rating": ("your_rating", "you_rated"),
        "rated_on": ("date_rated", "created"),
        "year": ("year",),
        "kind": ("title_type",),
        "crowd_rating": ("imdb_rating",),
        "votes": ("num_votes",),
        "runtime": ("runtime_mins",),
        "genres": ("genres",),
        "directors": ("directors",),
        "released_on": ("release_date", "release_date_month_day_year"),
    },
    _adapt,
    highest_crowd_rating=10,
)
