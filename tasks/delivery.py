"""How every flow ends: tracked in MLflow, then published."""

from pathlib import Path

from palate.schemas.home import Home
from palate.tasks.findings import Delivery, Findings
from palate.tasks.orchestration import step
from palate.tasks.publishing import publish
from palate.tasks.tracking.runs import track


def deliver(home: Home, findings: Findings, out: str = "") -> Delivery:
    folder = Path(out).expanduser().resolve() if out else home.output / findings.name
    step("Track in MLflow", track)(home, findings)
    step("Write the report", publish)(findings, folder)
    return Delivery(folder, findings.summary, findings.highlights)
