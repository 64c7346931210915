"""The steps from a log to a taste."""

from collections.abc import Sequence

from palate.schemas.log import Log
from palate.schemas.taste import Taste
from palate.tasks.taste.evaluation import Evaluation, compare
from palate.tasks.taste.explanation import explain
from palate.tasks.taste.picks import with_odds


def conclude(log: Log, evaluations: Sequence[Evaluation], chosen: Evaluation, method: str) -> Taste:
    baseline = next((each for each in evaluations if each.candidate.name == "baseline (logit)"), evaluations[0])
    held_out = with_odds(log.ratings[chosen.rows], chosen.probabilities, log.scale)
    picks, baseline_picks = (
        with_odds(log.watchlist, each.fitted.predict(log.watchlist), log.scale) for each in (chosen, baseline)
    )
    return Taste(
        log, compare(evaluations, log), chosen.candidate.name, method, held_out, picks, baseline_picks, explain(log)
    )
