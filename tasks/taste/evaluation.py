"""Scores every candidate on the same held-out rows, and chooses one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from palate.models import scores
from palate.models.arrays import Floats, Ints
from palate.models.folds import Fold, forward_folds, stratified_folds
from palate.schemas.errors import InputError
from palate.schemas.log import Log
from palate.schemas.settings.modelling import ModelSettings
from palate.tasks.taste.candidates import Candidate, FittedFormula


@dataclass(frozen=True)
class Evaluation:
    candidate: Candidate
    fitted: FittedFormula  # on all ratings
    rows: Ints  # the ratings that were held out at least once
    probabilities: Floats  # for those rows, averaged over repeats
    losses: dict[str, Floats]  # likewise


def split(log: Log, settings: ModelSettings) -> tuple[list[Fold], str]:
    """The folds, and how they were made in words."""
    levels = log.ratings["level"].to_numpy()
    if len(levels) < 2:
        raise InputError(
            f"{log.audit.files[0]} holds one rating, and nothing can be learned from that. Rate a few more."
        )
    if settings.split == "holdout":
        return stratified_folds(levels, 5, 1, settings.seed)[:1], "one stratified 80/20 split"
    if settings.split == "time":
        dates = log.ratings["rated_on"]
        if dates.null_count() > len(dates) / 2:
            raise InputError(f'split = "time" in palate.toml needs rating dates, which {log.audit.files[0]} lacks.')
        times = dates.to_physical().fill_null(strategy="min").to_numpy()
        return forward_folds(times, settings.seed), "predicting each of the three newest tenths from all before it"
    folds = stratified_folds(levels, settings.folds, settings.repeats, settings.seed)
    return folds, f"stratified {settings.folds}-fold cross-validation, repeated {settings.repeats} times"


def evaluate(candidate: Candidate, log: Log, folds: Sequence[Fold]) -> Evaluation:
    ratings, level_count = log.ratings, len(log.scale)
    forecasts = np.vstack([candidate.fit(ratings[train], level_count).predict(ratings[test]) for train, test in folds])
    tested = np.concatenate([fold.test for fold in folds])
    levels = ratings["level"].to_numpy()[tested]
    rows = np.unique(tested)

    def by_row(values: Floats) -> Floats:
        return np.asarray(values[np.argsort(tested, kind="stable")].reshape(len(rows), -1, *values.shape[1:]).mean(1))

    losses = {score.__name__: by_row(score(forecasts, levels)) for score in (scores.rps, scores.mse, scores.log_loss)}
    return Evaluation(candidate, candidate.fit(ratings, level_count), rows, by_row(forecasts), losses)


def compare(evaluations: Sequence[Evaluation], log: Log) -> pl.DataFrame:
    good = log.scale.lowest_good
    liked = log.ratings["level"].to_numpy()[evaluations[0].rows] >= good
    table = pl.DataFrame(
        {
            "name": each.candidate.name,
            "parameters": int(each.fitted.fit.kept.sum()),
            **{name: float(loss.mean()) for name, loss in each.losses.items()},
            "calibration_error": scores.calibration_error(each.probabilities[:, good:].sum(axis=1), liked),
        }
        for each in evaluations
    )
    gap, se = scores.gaps_to_best(np.array([each.losses["rps"] for each in evaluations]))
    return table.with_columns(gap=gap, gap_se=se)


def choose(evaluations: Sequence[Evaluation], champion: str | None = None) -> Evaluation:
    """The simplest candidate that is as good as the best. The champion stays unless that one scores better."""
    eligible = [each for each in evaluations if each.candidate.feeds_picks]
    sizes = np.array([each.fitted.fit.kept.sum() for each in eligible])
    challenger = eligible[scores.simplest_as_good(np.array([each.losses["rps"] for each in eligible]), sizes)]
    holders = [each for each in eligible if each.candidate.name == champion]
    return min([*holders, challenger], key=lambda each: float(each.losses["rps"].mean()))
