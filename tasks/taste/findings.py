"""A taste as files, MLflow runs and a page."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from palate.reports.page import Section
from palate.reports.taste.page import taste_page
from palate.schemas.taste import Taste
from palate.tasks.findings import Attachment, Findings, TrackedRun
from palate.tasks.results.storing import Results
from palate.tasks.taste.evaluation import Evaluation
from palate.tasks.taste.model import save_model, write_model
from palate.tasks.taste.picks import DESCRIPTION, with_odds


def taste_findings(taste: Taste, evaluations: Sequence[Evaluation], history: Sequence[Section] = ()) -> Findings:
    """`history` holds sections about earlier runs, such as the track record."""
    log, audit = taste.log, taste.log.audit
    rows = {"read": audit.read, "used": audit.used, "set_aside": len(audit.set_aside)}
    summary = {
        "profile": log.profile.slug,
        "rows": rows,
        "candidates": taste.comparison.to_dicts(),
        "chosen": taste.chosen,
    }
    top = (taste.picks if len(taste.picks) else taste.held_out).head(10)
    highlights = {
        f"{log.medium.verb.capitalize()} soon"
        if len(taste.picks)
        else "No watchlist: held-out odds of rated titles": top.select("title", "year", "p_good", "p_bad"),
        "Candidates": taste.comparison,
        "Data audit": pl.DataFrame([rows]),
    }
    attachments = {
        "picks.csv": taste.picks,
        "set_aside.csv": pl.concat([audit.set_aside, audit.watchlist_set_aside]),
        "coefficients.csv": taste.explanation.coefficients,
        "marginal_effects.csv": taste.explanation.effects,
    }
    runs = [_tracked(taste, evaluation) for evaluation in evaluations]
    return Findings(log.profile.slug, log.data_hash, summary, taste_page(taste, history), runs, attachments, highlights)


def taste_results(taste: Taste, evaluations: Sequence[Evaluation]) -> Results:
    chosen = next(each.candidate for each in evaluations if each.candidate.name == taste.chosen)
    return Results(taste.log, taste.picks, taste.discoveries, partial(write_model, chosen, taste.log))


def _tracked(taste: Taste, evaluation: Evaluation) -> TrackedRun:
    log, candidate = taste.log, evaluation.candidate
    attachments: dict[str, Attachment] = {
        "coefficients.csv": evaluation.fitted.fit.table(log.scale.labels),
        "held_out.parquet": with_odds(log.ratings[evaluation.rows], evaluation.probabilities, log.scale).drop(
            DESCRIPTION
        ),
    }
    if chosen := candidate.name == taste.chosen:
        attachments["model"] = partial(save_model, candidate, log)
    metrics = taste.comparison.filter(name=candidate.name).drop("name").row(0, named=True)
    params = {"formula": f"rating ~ {candidate.predictors.text}", "link": candidate.link}
    return TrackedRun(candidate.name, params, metrics, attachments, chosen)
