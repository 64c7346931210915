"""What earlier fits of a profile left behind, and what is different now."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Past:
    """The profile's rows in the tables of sql/migrations/002_history.sql. All are empty before its first fit."""

    ratings: pl.DataFrame
    forecasts: pl.DataFrame
    record: pl.DataFrame

    def kept_in(self, ratings: pl.DataFrame) -> int:
        """How many of the earlier ratings stand unchanged among these."""
        return len(self.ratings.join(ratings, on=["id", "rating"], how="semi"))

    def belongs_with(self, ratings: pl.DataFrame) -> bool:
        """Whether these are the same person's ratings, be they more or fewer."""
        return self.kept_in(ratings) > min(len(self.ratings), len(ratings)) / 2


@dataclass(frozen=True)
class Changes:
    """Since the fit before."""

    rated: int
    rerated: int
    unrated: int
    listed: int
    unlisted: int
    former_model: str  # empty if the specification stayed
    new_at_top: pl.DataFrame  # title, p_good
    movers: pl.DataFrame  # title, before, p_good
