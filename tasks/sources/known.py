"""The sources, in the order in which a file is tried against them."""

from palate.schemas.log import FILMS
from palate.schemas.scale import TEN_POINTS
from palate.tasks.sources.source import Source

IMDB = Source(
    "imdb",
    FILMS,
    TEN_POINTS,
    frozenset({"const", "title"}),
    {
        "id": ("const",),
        "title": ("title",),
        "original_title": ("original_title",),
        "rating": ("your_rating",),
        "rated_on": ("date_rated",),
        "year": ("year",),
        "kind": ("title_type",),
        "crowd_rating": ("imdb_rating",),
        "votes": ("num_votes",),
        "runtime": ("runtime_mins",),
        "genres": ("genres",),
        "directors": ("directors",),
        "released_on": ("release_date",),
    },
)

OWN_TABLE = Source(
    "table",
    FILMS,
    None,
    frozenset(),
    {
        "id": ("id", "imdb_id", "tconst"),
        "title": ("title", "name", "film", "movie", "book"),
        "rating": ("my_rating", "your_rating", "rating", "my_score", "score", "stars"),
        "rated_on": ("date_rated", "rated_on", "date_watched", "watched_on", "date"),
        "year": ("year", "release_year"),
        "kind": ("type", "kind", "title_type"),
        "series": ("series", "franchise"),
        "crowd_rating": ("imdb_rating", "crowd_rating", "average_rating", "imdb"),
        "votes": ("votes", "num_votes"),
        "runtime": ("runtime", "runtime_mins", "minutes"),
        "genres": ("genre", "genres"),
        "directors": ("director", "directors", "author", "authors"),
        "countries": ("country", "countries"),
        "owned": ("owned",),
        "budget": ("budget",),
        "box_office": ("box_office",),
        "director_affinity": ("director_affinity",),
    },
    keeps_extras=True,
)

SOURCES = (IMDB, OWN_TABLE)
