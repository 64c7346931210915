"""The sources, in the order in which a file is tried against them."""

from palate.tasks.sources.books import GOODREADS, STORYGRAPH
from palate.tasks.sources.imdb import IMDB
from palate.tasks.sources.letterboxd import LETTERBOXD, LETTERBOXD_DIARY
from palate.tasks.sources.own import OWN_BOOKS, OWN_FILMS
from palate.tasks.sources.source import Source
from palate.tasks.sources.tables import RawTable
from palate.tasks.sources.text import plain_name

SOURCES = (IMDB, LETTERBOXD_DIARY, LETTERBOXD, GOODREADS, STORYGRAPH, OWN_BOOKS, OWN_FILMS)


def recognise(table: RawTable) -> Source:
    columns = set(map(plain_name, table.cells.columns))
    return next(source for source in SOURCES if any(signature <= columns for signature in source.signatures))
