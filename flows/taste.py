"""The main job."""

from typing import Annotated

from pydantic import Field

from palate.flows.fitting import check_fittable, fit_taste
from palate.schemas.home import Home
from palate.schemas.log import DEFAULT_PERSON
from palate.schemas.settings import read_settings
from palate.tasks.delivery import deliver
from palate.tasks.findings import Delivery
from palate.tasks.logs.exports import Export, read_export
from palate.tasks.logs.generated import generated_export
from palate.tasks.logs.snapshots import store_snapshot
from palate.tasks.logs.validation import validate_export
from palate.tasks.orchestration import palate_flow, step
from palate.tasks.results.storing import store_results
from palate.tasks.taste.findings import taste_findings, taste_results


@palate_flow
def run(
    files: Annotated[list[str], Field(description="Your ratings export.")],
    watchlist: str = "",
    catalog: str = "",
    profile: str = DEFAULT_PERSON,
    out: str = "",
) -> Delivery:
    """Learn a taste from a rating log, and rank the watchlist."""
    export = step("Read the export", read_export)(files, watchlist)
    return learn(export, profile, catalog, out)


@palate_flow
def demo(out: str = "") -> Delivery:
    """The main job on a generated log."""
    return learn(step("Generate a log", generated_export)(), "demo", "", out)


def learn(export: Export, person: str, catalog: str, out: str) -> Delivery:
    home = Home.current()
    settings = read_settings(home)
    log = step("Validate", validate_export)(export, person, settings, catalog)
    check_fittable(log, settings)
    step("Store", store_snapshot)(home, export, log)
    taste, evaluations = fit_taste(log, settings)
    step("Store the picks", store_results)(home, log.profile.slug, taste_results(taste, evaluations))
    return deliver(home, step("Draw the report", taste_findings)(taste, evaluations), out)
