"""A group's picks as findings."""

import hashlib
from collections.abc import Sequence

from palate.reports.movie_night import movie_night_page
from palate.schemas.home import Home
from palate.tasks.findings import Findings, TrackedRun
from palate.tasks.results.group import gather_group, rank_for_group, shortlist
from palate.tasks.results.wishes import Wishes, split_commas


def plan_movie_night(home: Home, profiles: Sequence[str], wishes: Wishes, *, beyond: bool) -> Findings:
    group = rank_for_group(gather_group(home, split_commas(profiles)), beyond=beyond)
    picks = wishes.narrow(group.picks)
    best = picks.head(1).select("p_all_good", "p_any_bad").to_dicts()
    run = TrackedRun(
        " + ".join(group.names), {"members": group.names}, {"titles": len(picks), **(best[0] if best else {})}
    )
    return Findings(
        "movie-night",
        hashlib.sha256(picks.select("id", "p_all_good").write_csv().encode()).hexdigest()[:16],
        {"members": group.names, "titles": len(picks), "best": picks["title"].head(10).to_list()},
        movie_night_page(group.names, picks),
        [run],
        {"picks.csv": picks},
        {"Movie night": shortlist(picks.head(10))},
    )
