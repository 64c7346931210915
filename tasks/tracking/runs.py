"""Logs a flow's findings, one MLflow run for each model compared."""

import math
import re
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from mlflow.entities import Metric, Param

from palate.schemas.home import Home
from palate.tasks.findings import Findings
from palate.tasks.publishing import write_attachments
from palate.tasks.tracking.client import open_experiment


@dataclass(frozen=True)
class Tracked:
    experiment_id: str
    run_ids: dict[str, str]  # by run name


def track(home: Home, findings: Findings) -> Tracked:
    client, experiment_id = open_experiment(home, findings.name)
    batch, now, run_ids = uuid.uuid4().hex[:8], int(time.time() * 1000), {}
    for run in findings.runs:
        tags = {"batch": batch, "chosen": str(run.chosen).lower()}
        run_id = run_ids[run.name] = client.create_run(experiment_id, tags=tags, run_name=run.name).info.run_id
        params = {**run.params, "data_hash": findings.data_hash}
        client.log_batch(
            run_id,
            # MLflow would silently clamp an infinity.
            [Metric(_key(key), value, now, 0) for key, value in run.metrics.items() if math.isfinite(value)],
            [Param(_key(key), str(value)) for key, value in params.items()],
        )
        with tempfile.TemporaryDirectory() as folder:
            write_attachments(run.attachments, Path(folder))
            client.log_artifacts(run_id, folder)
        client.set_terminated(run_id, "FAILED" if run.failed else "FINISHED")
    return Tracked(experiment_id, run_ids)


def _key(name: str) -> str:
    """One key with a character that MLflow refuses, as formula terms have, would lose its whole batch."""
    return re.sub(r"[^\w .-]+", "_", name).strip("_. ")[:250]
