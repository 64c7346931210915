"""Cumulative link models at sizes where the peers take minutes."""

from collections.abc import Iterator

from benchmarks.measure import Row
from benchmarks.ordinal_cases import Case
from palate.models.ordinal.links import LINKS


def rows() -> Iterator[Row]:
    yield Case(100_000, 30).against_statsmodels("≥ 300")
    yield from (Case(1_000_000, 3, link).against_r() for link in LINKS)
    yield from (Case(1_000_000, 3, kind=kind).against_r() for kind in ("scale", "nominal"))
    yield Case(1_000_000, 30).against_r()
    yield from (Case(count, 200).against_r() for count in (100_000, 1_000_000))
    # Ours alone: clmm already takes most of a minute at 10,000 rows.
    yield Case(1_000_000, 3, kind="random intercept").memory()
    yield from (Case(1_000_000, predictors).memory() for predictors in (3, 30, 200))
