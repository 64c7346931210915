"""The DuckDB file: one writer at a time, all or nothing, always at the current schema version."""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import polars as pl
from filelock import FileLock

from palate.schemas.errors import InputError
from palate.schemas.home import Home
from palate.sql import migrations, statement

Database = duckdb.DuckDBPyConnection


def scratch_database() -> Database:
    """In memory, and cut off from files and the network."""
    return duckdb.connect(config={"enable_external_access": False})


def fetch(database: Database, query: str, *parameters: object) -> pl.DataFrame:
    return pl.DataFrame(database.sql(query, params=parameters).to_arrow_table())


@contextmanager
def transaction(home: Home) -> Iterator[Database]:
    home.data.mkdir(parents=True, exist_ok=True)
    with FileLock(home.data / "database.lock"), duckdb.connect(home.database) as database:
        database.begin()
        _migrate(database, home)
        yield database
        database.commit()


def _migrate(database: Database, home: Home) -> None:
    database.execute("CREATE TABLE IF NOT EXISTS schema_versions (version INTEGER PRIMARY KEY)")
    applied = {version for (version,) in database.execute("FROM schema_versions").fetchall()}
    known = migrations()
    if applied - known.keys():
        raise InputError(f"{home.database} was written by a newer Palate. Upgrade Palate to open it.")
    for version, name in known.items():
        if version not in applied:
            database.execute(statement(name))
            database.execute("INSERT INTO schema_versions VALUES (?)", [version])
