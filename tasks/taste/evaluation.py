"""Has every candidate forecast the same hidden ratings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from palate.models.arrays import Floats
from palate.models.errors import ModelError
from palate.models.stacking import stacking_weights
from palate.schemas.errors import InputError
from palate.schemas.log import Log
from palate.tasks.taste.forecaster import Forecaster
from palate.tasks.taste.splitting import Plan
from palate.tasks.taste.stack import Candidate, Single, Stack


@dataclass(frozen=True)
class Evaluation:
    candidate: Candidate
    fitted: Forecaster  # on all ratings
    plan: Plan
    forecasts: list[Floats]  # of each fold's hidden ratings
    own_rows: list[Floats]  # of each shuffled fold's shown ratings; see `Fitted`


def evaluate(candidate: Single, log: Log, plan: Plan) -> Evaluation:
    ratings, level_count = log.ratings, len(log.scale)
    forecasts, own_rows = [], []
    try:
        for train, test in plan.shuffled:
            fitted = candidate.fit(ratings[train], level_count)
            forecasts.append(fitted.forecaster.predict(ratings[test]))
            own_rows.append(fitted.own_rows.astype(np.float32))
            del fitted
        for train, test in plan.forward:
            forecasts.append(
                candidate.fit(ratings[train], level_count).forecaster.predict(ratings[test].drop("rated_on"))
            )
        return Evaluation(candidate, candidate.fit(ratings, level_count).forecaster, plan, forecasts, own_rows)
    except ModelError as error:
        raise InputError(f"The candidate '{candidate.name}' can't be fitted to {log.audit.files[0]}. {error}") from None


def evaluate_stack(stack: Stack, evaluations: Sequence[Evaluation], log: Log) -> Evaluation:
    """No fold's weights depend on its hidden ratings, nor, looking forward, on anything later."""
    members = [next(each for each in evaluations if each.candidate == member) for member in stack.members]
    plan, prior, levels = members[0].plan, np.array(stack.prior), log.ratings["level"].to_numpy()
    forecasts = [np.array(fold) for fold in zip(*(member.forecasts for member in members), strict=True)]

    def weights_from(places: range) -> Floats:
        if not places:
            return prior
        hidden, first = np.unique(np.concatenate([plan.folds[place].test for place in places]), return_index=True)
        return stacking_weights(np.hstack([forecasts[place] for place in places])[:, first], levels[hidden], prior)

    weights = [
        stacking_weights(np.array([member.own_rows[place] for member in members], float), levels[fold.train], prior)
        for place, fold in enumerate(plan.shuffled)
    ]
    forward = range(len(plan.shuffled), len(plan.folds))
    weights += [weights_from(range(forward.start, place)) for place in forward]
    # Picks look forward, so their weights come from forecasts that did, where there are any.
    fitted = stack.of([member.fitted for member in members], weights_from(forward or range(len(plan.folds))))
    mixed = [np.tensordot(shares, fold, 1) for shares, fold in zip(weights, forecasts, strict=True)]
    return Evaluation(stack, fitted, plan, mixed, [])
