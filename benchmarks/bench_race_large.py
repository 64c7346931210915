"""The size at which statsmodels takes minutes."""

from collections.abc import Iterator

from benchmarks.bench_race import against_statsmodels
from benchmarks.measure import Row


def rows() -> Iterator[Row]:
    yield against_statsmodels(100_000)
