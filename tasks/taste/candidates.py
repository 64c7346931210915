"""The specifications that compete for a log."""

from dataclasses import dataclass

from palate.models.errors import ModelError
from palate.models.formulas import parse_predictors
from palate.schemas.errors import InputError
from palate.schemas.log import TITLE_COLUMNS, Log
from palate.schemas.settings.modelling import ModelSettings
from palate.tasks.taste.boosted import Boosted
from palate.tasks.taste.features import feature_names
from palate.tasks.taste.formula import LINKS, Formula
from palate.tasks.taste.pooled import Pooled
from palate.tasks.taste.splitting import is_dated
from palate.tasks.taste.stack import Single, Stack

# Each rung adds these features, where the log has them, to the rung before.
LADDER = {
    "baseline": ("crowd_rating", "owned", "us"),
    "+ genre": ("genre",),
    "+ decade": ("decade",),
    "+ director experience": ("director_experience", "director_affinity"),
}
NO_PREDICTORS = "no predictors"
# The prior shares in the stack. The baseline is its ballast: people change in ways that their log does not foretell.
BASELINE_SHARE, ADDITIVE_SHARE, FULL_SHARE, BOOSTED_SHARE = 0.2, 0.0, 0.72, 0.08
_AFTER_WATCHING = ("owned", "director_affinity")


@dataclass(frozen=True)
class Lineup:
    """All that compete. The baseline and the person's own formulas are among the singles."""

    singles: list[Single]
    stack: Stack
    baseline: Formula
    own: list[Formula]


def ladder(features: tuple[str, ...]) -> dict[str, str]:
    formulas, terms = {NO_PREDICTORS: "1"}, []
    for name, wanted in LADDER.items():
        if added := [feature for feature in wanted if feature in features]:
            terms += added
            formulas[name] = " + ".join(terms)
    return formulas


def known_before_watching(log: Log) -> tuple[str, ...]:
    """Owning the disc, or a column of one's own, feeds picks only if the titles to be ranked carry it too."""
    titles = log.watchlist if len(log.watchlist) else log.unseen

    def carried(name: str) -> bool:
        share = log.ratings[name].count() / len(log.ratings)
        return name in titles.columns and titles[name].count() > share * len(titles) / 2

    return tuple(
        name for name in log.usable if (name in TITLE_COLUMNS and name not in _AFTER_WATCHING) or carried(name)
    )


def list_candidates(log: Log, settings: ModelSettings) -> Lineup:
    columns, dated = known_before_watching(log), is_dated(log.ratings)
    allowed = feature_names(columns)
    rungs = [
        Formula(f"{name} ({link})", text, allowed, link) for name, text in ladder(allowed).items() for link in LINKS
    ]
    baseline = next((each for each in rungs if each.name == "baseline (logit)"), rungs[0])
    own = own_formulas(log, settings)
    learners: list[Single] = [
        Pooled("pooled", columns, additive=True, dated=False),
        Pooled("pooled + similarity" + " + time" * dated, columns, additive=False, dated=dated),
        Boosted("boosted", columns, settings.seed),
    ]
    guests = [each for each in own if each.feeds_picks and each.link == "logit"]
    prior = (BASELINE_SHARE, ADDITIVE_SHARE, FULL_SHARE, BOOSTED_SHARE, *(0.0 for _ in guests))
    return Lineup([*rungs, *own, *learners], Stack("stack", (baseline, *learners, *guests), prior), baseline, own)


def own_formulas(log: Log, settings: ModelSettings) -> list[Formula]:
    """Those of palate.toml. One that needs what is known only after watching is compared, but makes no picks."""
    everything, allowed = feature_names(log.usable), feature_names(known_before_watching(log))
    formulas = []
    for name, formula in settings.candidates.items():
        where = f"palate.toml, candidate '{name}'"
        outcome, _, text = (part.strip() for part in formula.rpartition("~"))
        if name in (NO_PREDICTORS, *LADDER):
            raise InputError(f"{where}: a built-in candidate has that name. Choose another.")
        if outcome not in ("", "rating", "my_rating"):
            raise InputError(f"{where}: a candidate predicts the rating. Write it as 'rating ~ {text}'.")
        try:
            feeds_picks = set(parse_predictors(text, everything).columns) <= set(allowed)
            formulas += [Formula(f"{name} ({link})", text, everything, link, feeds_picks) for link in LINKS]
            layout = formulas[-1].lay_out(log.ratings)
            if feeds_picks and len(log.watchlist):
                layout.matrix(log.watchlist)
        except ModelError as error:
            raise InputError(f"{where}: {error}") from None
    return formulas
