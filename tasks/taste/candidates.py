"""The specifications that compete for a log."""

from dataclasses import dataclass

import polars as pl

from palate.models.arrays import Floats
from palate.models.formulas import Design, Predictors, build_design, parse_predictors
from palate.models.ordinal.fit import OrdinalFit, fit_ordinal
from palate.schemas.log import Log
from palate.schemas.settings.modelling import ModelSettings
from palate.tasks.taste.features import Features, feature_names, known_before_watching

LINKS = ("logit", "probit")
# Each rung adds these features, where the log has them, to the rung before.
LADDER = {
    "baseline": ("crowd_rating", "owned", "us"),
    "+ genre": ("genre",),
    "+ decade": ("decade",),
    "+ director experience": ("director_experience", "director_affinity"),
}
# A weak prior keeps picks finite under separation, and leaves levels that never occurred a small chance.
RIDGE = 1.0
PRIOR_ROWS = 2.0


@dataclass(frozen=True)
class FittedFormula:
    features: Features
    design: Design
    fit: OrdinalFit

    def predict(self, titles: pl.DataFrame) -> Floats:
        return self.fit.predict(self.design.matrix(self.features.of(titles), unseen_as_reference=True))


@dataclass(frozen=True)
class Candidate:
    name: str
    predictors: Predictors
    link: str
    feeds_picks: bool = True

    def fit(self, ratings: pl.DataFrame, level_count: int, *, penalised: bool = True) -> FittedFormula:
        features = Features.learn(ratings, self.predictors.columns)
        design, x = build_design(self.predictors, features.of(ratings))
        ridge, prior_rows = (RIDGE, PRIOR_ROWS) if penalised else (0, 0)
        levels = ratings["level"].to_numpy()
        fit = fit_ordinal(x, levels, level_count, self.link, names=design.names, ridge=ridge, prior_rows=prior_rows)
        return FittedFormula(features, design, fit)


def ladder(features: list[str]) -> dict[str, str]:
    formulas, terms = {"no predictors": "1"}, []
    for name, wanted in LADDER.items():
        if added := [feature for feature in wanted if feature in features]:
            terms += added
            formulas[name] = " + ".join(terms)
    return formulas


def list_candidates(log: Log, settings: ModelSettings) -> list[Candidate]:
    everything = feature_names(log.usable)
    allowed = (
        everything if log.watchlist.is_empty() else feature_names(known_before_watching(log.usable, log.watchlist))
    )
    candidates = []
    for name, formula in (ladder(allowed) | settings.candidates).items():
        predictors = parse_predictors(formula.rpartition("~")[2], everything)
        feeds_picks = set(predictors.columns) <= set(allowed)
        candidates += [Candidate(f"{name} ({link})", predictors, link, feeds_picks) for link in LINKS]
    return candidates
