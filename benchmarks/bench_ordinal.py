"""Cumulative link models with ten levels, against R's ordinal and statsmodels. Every fit includes its covariance."""

from collections.abc import Iterator

from benchmarks.measure import Row
from benchmarks.ordinal_cases import KINDS, Case
from palate.models.ordinal.links import LINKS


def rows() -> Iterator[Row]:
    yield from (Case(500, predictors).against_r() for predictors in (3, 30))
    for link in ("logit", "probit"):
        yield Case(2500, 30, link).against_r("≥ 30")
        yield Case(2500, 30, link).against_statsmodels("≥ 300")
    for predictors in (3, 30, 200):
        yield from (Case(10_000, predictors, link).against_r() for link in LINKS)
    yield from (Case(100_000, 30, link).against_r() for link in ("logit", "probit"))
    yield from (Case(500, 3, kind=kind).against_r() for kind in list(KINDS)[1:])
    yield from (Case(10_000, 3, kind=kind).against_r() for kind in list(KINDS)[1:])
    yield from (Case(10_000, 30, kind=kind).against_r() for kind in ("scale", "nominal"))
    yield from (Case(100_000, predictors).memory() for predictors in (3, 30))
