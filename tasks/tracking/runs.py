"""Logs a flow's findings, one MLflow run for each model compared."""

import json
import math
import re
import tempfile
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

from palate.schemas.home import Home
from palate.tasks.findings import Findings, TrackedRun
from palate.tasks.publishing import write_attachments
from palate.tasks.tracking.client import open_experiment


@dataclass(frozen=True)
class Tracked:
    experiment_id: str
    run_ids: dict[str, str]  # by run name

    def table_url(self, server: str) -> str:
        return f"{server}/#/experiments/{self.experiment_id}/runs?workflowType=machine_learning"

    def comparison_url(self, server: str) -> str:
        runs, experiments = (quote(json.dumps(ids)) for ids in (list(self.run_ids.values()), [self.experiment_id]))
        return f"{server}/#/compare-runs?runs={runs}&experiments={experiments}"


def track(home: Home, findings: Findings, flow_run_url: str = "") -> Tracked:
    client, experiment_id = open_experiment(home, findings.name)
    tags = {"batch": uuid.uuid4().hex[:8]}
    if flow_run_url:
        tags["mlflow.note.content"] = f"Made by [this Prefect run]({flow_run_url})."
    run_ids = {}
    for run in findings.runs:
        created = client.create_run(experiment_id, tags=tags | {"chosen": str(run.chosen).lower()}, run_name=run.name)
        run_ids[run.name] = created.info.run_id
        _log(client, created.info.run_id, run, findings.data_hash)
    return Tracked(experiment_id, run_ids)


def _log(client: MlflowClient, run_id: str, run: TrackedRun, data_hash: str) -> None:
    now, params = int(time.time() * 1000), {**run.params, "data_hash": data_hash}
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


def _key(name: str) -> str:
    """One key with a character that MLflow refuses, as formula terms have, would lose its whole batch."""
    return re.sub(r"[^\w .-]+", "_", name).strip("_. ")[:250]
