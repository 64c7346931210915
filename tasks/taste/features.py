"""The columns that formulas can name, learned from training rows alone."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from palate.schemas.log import RATING_COLUMNS, TITLE_COLUMNS

# Rarer values of a factor share one level.
MIN_COUNT = 5
OTHER = "other"
_US = r"(?i)^(us|usa|u\.s\.(a\.)?|united states( of america)?)$"
# Each derived feature, with the column that it needs.
DERIVED = {"us": "countries", "genre": "genres", "decade": "year", "director_experience": "directors"}
_NOT_FEATURES = ("id", "title", "original_title", "genres", "directors", "countries", "released_on")


def feature_names(columns: tuple[str, ...]) -> list[str]:
    derived = [name for name, needs in DERIVED.items() if needs in columns]
    return [name for name in columns if name not in _NOT_FEATURES and name not in derived] + derived


@dataclass(frozen=True)
class Features:
    experience: pl.DataFrame  # director, titles
    trained_on: pl.Series
    fills: dict[str, float]
    levels: dict[str, list[str]]  # the commonest first, as the reference

    @classmethod
    def learn(cls, ratings: pl.DataFrame, names: tuple[str, ...]) -> Self:
        experience = ratings.group_by(director=pl.col("directors").list.first()).len("titles").drop_nulls()
        fills: dict[str, float] = {}
        levels: dict[str, list[str]] = {}
        for column in _derive(ratings, experience, ratings["id"]).select(names):
            if column.dtype == pl.String:
                counts = column.drop_nulls().value_counts(name="n").sort("n", column.name, descending=True)
                common = counts.filter(pl.col("n") >= MIN_COUNT)[column.name].head(40).to_list()
                levels[column.name] = list(dict.fromkeys([*common, OTHER]))
            else:
                fills[column.name] = column.cast(pl.Float64).median() or 0.0  # type: ignore[assignment]
        return cls(experience, ratings["id"], fills, levels)

    def of(self, titles: pl.DataFrame) -> pl.DataFrame:
        return _derive(titles, self.experience, self.trained_on).select(
            "id",
            *(pl.col(name).cast(pl.Float64).fill_null(fill) for name, fill in self.fills.items()),
            *(
                pl.col(name).cast(pl.Enum(levels), strict=False).fill_null(OTHER)
                for name, levels in self.levels.items()
            ),
        )


def _derive(titles: pl.DataFrame, experience: pl.DataFrame, trained_on: pl.Series) -> pl.DataFrame:
    by_director = pl.col("directors").list.first().replace_strict(*experience, default=0, return_dtype=pl.Int64)
    others = (by_director - pl.col("id").is_in(trained_on.implode())).clip(0)
    return titles.drop(*RATING_COLUMNS, strict=False).with_columns(
        us=pl.col("countries").list.eval(pl.element().str.contains(_US)).list.any(),
        genre=pl.col("genres").list.first(),
        decade=pl.format("{}s", pl.col("year") // 10 * 10),
        director_experience=others.log1p(),
    )


def known_before_watching(columns: tuple[str, ...], watchlist: pl.DataFrame) -> tuple[str, ...]:
    """Owning the disc, or a column of one's own, may feed picks only if the watchlist carries it too."""
    carried = [column.name for column in watchlist if column.dtype != pl.List and column.count() > len(column) / 2]
    facts = set(TITLE_COLUMNS) - {"owned", "director_affinity"}
    return tuple(name for name in columns if name in facts or name in carried)
