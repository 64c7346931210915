"""The catalog at the size of IMDb's."""

from collections.abc import Iterator

from benchmarks.bench_catalog import rows_for
from benchmarks.measure import Row


def rows() -> Iterator[Row]:
    yield from rows_for(10_000_000)
