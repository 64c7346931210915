"""Stores a profile's results."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from palate.schemas.home import Home
from palate.schemas.log import Log
from palate.tasks.publishing import write_attachments


@dataclass(frozen=True)
class Results:
    log: Log
    picks: pl.DataFrame
    discoveries: pl.DataFrame
    write_model: Callable[[Path], object]


def store_results(home: Home, slug: str, results: Results) -> None:
    folder = home.data / "results" / slug
    folder.mkdir(parents=True, exist_ok=True)
    write_attachments({"picks.parquet": results.picks}, folder)
