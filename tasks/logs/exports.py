"""The files that were given together, and the part that each plays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from palate.schemas.errors import InputError, listing
from palate.schemas.settings.logs import LogSettings
from palate.tasks.digests import digest
from palate.tasks.logs.columns import find_columns
from palate.tasks.sources.bundles import read_tables
from palate.tasks.sources.known import recognise
from palate.tasks.sources.source import Source
from palate.tasks.sources.tables import RawTable
from palate.tasks.sources.text import plain_name

Role = Literal["log", "watchlist", "other"]
GENERATED_RATINGS = "generated-ratings.csv"
_DEFAULTS = LogSettings()


@dataclass(frozen=True)
class Export:
    logs: tuple[RawTable, ...]
    watchlists: tuple[RawTable, ...]

    @property
    def source(self) -> Source:
        return recognise(self.logs[0])

    @property
    def generated(self) -> bool:
        return self.logs[0].name == GENERATED_RATINGS

    @property
    def file_hashes(self) -> list[list[str]]:
        return [[table.file_hash for table in tables] for tables in (self.logs, self.watchlists)]

    @property
    def data_hash(self) -> str:
        return digest(self.file_hashes)


def read_export(files: Sequence[str], watchlist: str = "") -> Export:
    """Each of `files` may be a table, a ZIP or a folder. `watchlist` takes the place of the export's own."""
    if not files:
        raise InputError("No file was given. Give your ratings export.")
    tables = _distinct(table for file in files for table in _one_persons_tables(Path(file).expanduser()))
    roles = [_role(table) for table in tables]
    # Without a file of ratings, a list that has ratings in it is the log.
    listed = [role == "watchlist" and "log" in roles for role in roles]
    logs = tuple(table for table, is_list in zip(tables, listed, strict=True) if not is_list)
    if len(sources := {recognise(table).name for table in logs}) > 1:
        raise InputError(
            f"{listing(table.name for table in logs)} come from different sources ({', '.join(sorted(sources))}). "
            "Run them one at a time, or give a list with --watchlist."
        )
    own_lists = tuple(table for table, is_list in zip(tables, listed, strict=True) if is_list)
    export = Export(logs, _watchlists(Path(watchlist).expanduser()) if watchlist else own_lists)
    for table in export.watchlists:
        _check_medium(table, export.source)
    return export


def role_of(path: Path | str, settings: LogSettings = _DEFAULTS) -> Role:
    """What a file, ZIP or folder is good for. What can't be read is "other"; `read_export` says why."""
    try:
        roles = {_role(table, settings) for table in read_tables(Path(path))}
    except InputError:
        return "other"
    return "log" if "log" in roles else "watchlist" if "watchlist" in roles else "other"


def _role(table: RawTable, settings: LogSettings = _DEFAULTS) -> Role:
    source, columns = recognise(table), find_columns(table, settings)
    if "title" not in columns:
        return "other"
    rated = columns["rating"][0].count() if "rating" in columns else 0
    header = set(map(plain_name, table.cells.columns))
    if source.name == "imdb" and "position" in header:
        # Before 2018, ratings were exported as a list too.
        return "log" if "you_rated" in header and rated > 0.9 * len(table.cells) else "watchlist"
    if source.name == "letterboxd" and not rated:
        # watched.csv, the liked films.csv and watchlist.csv have one header: only the name tells them apart.
        seen = "rating" in columns or plain_name(table.name).startswith("films") or "watched" in table.name.lower()
        return "other" if seen and "position" not in header else "watchlist"
    return "log" if rated else "watchlist"


def _one_persons_tables(path: Path) -> list[RawTable]:
    tables = read_tables(path)
    if len(tables) == 1 or all(recognise(table).name == "letterboxd" for table in tables):
        return tables
    logs = [table.name for table in tables if _role(table) == "log"]
    if len(logs) != 1:
        held = f"several logs ({listing(logs)})" if logs else "no ratings export that Palate knows"
        raise InputError(f"{path.name} holds {held}. Name the file that you mean.")
    return [table for table in tables if _role(table) != "other"]


def _watchlists(path: Path) -> tuple[RawTable, ...]:
    tables = read_tables(path)
    lists = tables if len(tables) == 1 else [table for table in tables if _role(table) == "watchlist"]
    if not lists:
        raise InputError(f"{path.name} holds no watchlist. Name the file that you mean.")
    return _distinct(lists)


def _check_medium(watchlist: RawTable, source: Source) -> None:
    other = recognise(watchlist)
    if other.medium != source.medium and not (other.is_own_table or source.is_own_table):
        raise InputError(
            f"{watchlist.name} lists things to {other.medium.verb}, but the log rates things to {source.medium.verb}. "
            "Give a list of the same kind."
        )


def _distinct(tables: Iterable[RawTable]) -> tuple[RawTable, ...]:
    return tuple({table.file_hash: table for table in tables}.values())
