"""What drives a person's ratings, from the fullest formula."""

import numpy as np
import polars as pl

from palate.models.errors import ModelError
from palate.models.formulas import parse_predictors
from palate.models.ordinal.effects import marginal_effects
from palate.schemas.log import Log
from palate.schemas.taste import Explanation
from palate.tasks.taste.candidates import LINKS, Candidate, ladder
from palate.tasks.taste.features import feature_names

_PHRASES = {
    "crowd_rating": "One more point from the crowd",
    "owned": "Owning it",
    "us": "Being made in the US",
    "director_experience": "Knowing more of its maker's work",
    "director_affinity": "One more point of director affinity",
}


def explain(log: Log) -> Explanation:
    features = feature_names(log.usable)
    predictors = parse_predictors([*ladder(features).values()][-1], features)
    coefficients, effects, notes = [], [], []
    for link in LINKS:
        candidate = Candidate("", predictors, link)
        try:
            fitted = candidate.fit(log.ratings, len(log.scale), penalised=False)
        except ModelError as error:
            fitted = candidate.fit(log.ratings, len(log.scale))
            notes.append(f"{error} The figures shown come from a penalised fit.")
        x = fitted.design.matrix(fitted.features.of(log.ratings))
        coefficients.append(fitted.fit.table(log.scale.labels).with_columns(link=pl.lit(link)))
        for kind, at_mean in (("average", False), ("at the mean", True)):
            table = marginal_effects(
                fitted.fit, x, log.scale.labels, at_mean=at_mean, exclusive=[*fitted.design.terms.values()]
            )
            effects.append(table.with_columns(link=pl.lit(link), kind=pl.lit(kind)))
    sentences = _sentences(coefficients[0], effects[0], fitted.features.levels, log)
    return Explanation(sentences, pl.concat(coefficients), pl.concat(effects), tuple(dict.fromkeys(notes)))


def _sentences(
    coefficients: pl.DataFrame, effects: pl.DataFrame, levels: dict[str, list[str]], log: Log
) -> tuple[str, ...]:
    good = log.scale.labels[log.scale.lowest_good :]
    on_good = effects.filter(pl.col("level").is_in(good)).group_by("term").agg(change=pl.col("estimate").sum())
    clear = coefficients.filter(pl.col("p") < 0.01).join(on_good, on="term").sort("p").head(6)
    sentences = []
    for term, change in clear.select("term", "change").rows():
        factor, _, level = term.removesuffix("]").partition("[T.")
        subject = f"{level} rather than {levels[factor][0]}" if level else _PHRASES[term]
        direction = "raises" if change > 0 else "lowers"
        sentences.append(f"{subject} {direction} your chance of liking it by about {np.abs(change) * 100:.0f} points.")
    return tuple(sentences) or ("Nothing in this log clearly moves your ratings yet.",)
