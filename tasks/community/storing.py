"""Keeps a community's ratings in DuckDB, and its picks in Parquet."""

from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pyarrow.parquet as parquet

from palate.schemas.community import Community
from palate.schemas.home import Home
from palate.tasks.community.picks import name_picks
from palate.tasks.files import locked, replace_file
from palate.tasks.store import transaction
from palate.tasks.studies.loading import study_name

ROWS_AT_ONCE = 2_000_000


def community_name(community: Community) -> str:
    """Names the MLflow experiment, the folder under output/ and the stored results."""
    return study_name("community", community.table)


def store_community(home: Home, community: Community) -> None:
    name, table = community_name(community), community.table
    with transaction(home) as database:
        known = database.execute("SELECT data_hash FROM communities WHERE community = ?", [name]).fetchall()
        if known == [(table.data_hash,)]:
            return
        for stored in ("communities", "community_ratings", "community_set_aside"):
            database.execute(f"DELETE FROM {stored} WHERE community = ?", [name])
        now = datetime.now(UTC).replace(tzinfo=None)
        database.execute("INSERT INTO communities VALUES (?, ?, ?, ?)", [name, table.name, table.data_hash, now])
        database.register("leaving", table.set_aside.to_arrow())
        database.execute("INSERT INTO community_set_aside SELECT ?, line, reason FROM leaving", [name])
        for rows in table.rows.iter_slices(ROWS_AT_ONCE):
            database.register("arriving", _readable(rows, community).to_arrow())
            database.execute("INSERT INTO community_ratings SELECT ?, * FROM arriving", [name])


def store_picks(home: Home, community: Community, batches: Iterable[pl.DataFrame]) -> Path:
    """Writes each batch as it arrives. Readers see the last picks until the new ones are whole."""
    path = home.community_results / f"{community_name(community)}.parquet"
    draft = path.with_suffix(".draft")
    tables = (name_picks(batch, community).to_arrow() for batch in batches)
    with locked(path.with_suffix(".lock")):
        first = next(tables)
        with parquet.ParquetWriter(draft, first.schema, use_dictionary=["person", "id", "title", "imdb_id"]) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
        replace_file(draft, path)
    return path


def _readable(rows: pl.DataFrame, community: Community) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "person": community.people.gather(rows["person"]),
            "item": community.items["id"].gather(rows["item"]),
            "rating": pl.Series(community.scale.values).gather(rows["level"]),
            "rated_at": (rows["time"] * 1000).cast(pl.Datetime("ms")),
        }
    )
