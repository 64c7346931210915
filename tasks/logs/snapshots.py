"""Stores an export with its clean rows, and brings the newest one back."""

from datetime import UTC, datetime

import polars as pl

from palate.schemas.home import Home
from palate.schemas.log import RATING_COLUMNS, TITLE_COLUMNS, Log, Profile
from palate.tasks.logs.exports import Export
from palate.tasks.sources.tables import RawTable
from palate.tasks.store import Database, fetch, transaction


def store_snapshot(home: Home, export: Export, log: Log) -> None:
    """In one transaction. Storing the newest snapshot again adds nothing."""
    profile = log.profile
    titles = pl.concat([log.ratings, log.watchlist], how="diagonal").select(*TITLE_COLUMNS, *RATING_COLUMNS, "imdb_id")
    clean = {"titles": titles, "set_aside": pl.concat([log.audit.set_aside, log.audit.watchlist_set_aside])}
    with transaction(home) as database:
        for table in (*export.logs, *export.watchlists):
            store_raw_table(database, table)
        if _newest(database, profile, "data_hash") != (export.data_hash,):
            hashes = [[table.file_hash for table in tables] for tables in (export.logs, export.watchlists)]
            database.execute(
                "INSERT INTO snapshots SELECT count(*) + 1, ?, ?, ?, ?, ?, ? FROM snapshots",
                [profile.person, profile.source, export.data_hash, *hashes, _now()],
            )
        for name, rows in clean.items():
            filled = [column for column in rows if column.count() or rows.is_empty()]
            database.register("incoming", pl.DataFrame(filled))
            database.execute(f"DELETE FROM {name} WHERE profile = ?", [profile.slug])
            database.execute(f"INSERT INTO {name} BY NAME SELECT ? AS profile, * FROM incoming", [profile.slug])


def store_raw_table(database: Database, table: RawTable) -> None:
    added = database.execute(
        "INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?) RETURNING file_hash",
        [table.file_hash, table.name, table.cells.columns, _now()],
    )
    if added.fetchall():
        # Left to choose, DuckDB tries every way of compressing text, which takes a third of a large load's writing.
        database.execute("SET force_compression = 'zstd'")
        cells = {f"cell_{place}": column for place, column in enumerate(table.cells)}
        database.register("incoming", pl.DataFrame({"line": table.lines, **cells}))
        database.execute(
            "INSERT INTO raw_rows SELECT ?, line, list_value(*COLUMNS('cell_')) FROM incoming", [table.file_hash]
        )


def stored_export(home: Home, profile: Profile) -> Export | None:
    """The profile's newest snapshot, rebuilt from its raw rows."""
    with transaction(home) as database:
        newest = _newest(database, profile, "log_files, watchlist_files")
        if newest is None:
            return None
        return Export(*(tuple(_raw_table(database, file_hash) for file_hash in hashes) for hashes in newest))


def _newest(database: Database, profile: Profile, columns: str) -> tuple[list[str] | str, ...] | None:
    query = f"SELECT {columns} FROM current_snapshots WHERE lower(person) = lower(?) AND source = ?"
    return next(iter(database.execute(query, [profile.person, profile.source]).fetchall()), None)


def _raw_table(database: Database, file_hash: str) -> RawTable:
    [(name, header)] = database.execute("SELECT name, header FROM files WHERE file_hash = ?", [file_hash]).fetchall()
    rows = fetch(database, "SELECT line, cells FROM raw_rows WHERE file_hash = ? ORDER BY line", file_hash)
    cells = rows.select(pl.col("cells").list.get(place).alias(column) for place, column in enumerate(header))
    return RawTable(name, file_hash, cells, rows["line"])


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)
