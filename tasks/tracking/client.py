"""The home's MLflow store."""

import logging

from filelock import FileLock
from mlflow import MlflowClient

from palate.schemas.home import Home


def tracking_uri(home: Home) -> str:
    return f"sqlite:///{home.mlruns / 'mlflow.db'}"


def open_experiment(home: Home, name: str) -> tuple[MlflowClient, str]:
    """A client and the experiment's id."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    home.mlruns.mkdir(parents=True, exist_ok=True)
    # Two processes would race to create the database or the experiment.
    with FileLock(home.mlruns / "mlflow.lock"):
        client = MlflowClient(tracking_uri(home), tracking_uri(home))
        if experiment := client.get_experiment_by_name(name):
            if experiment.lifecycle_stage == "deleted":
                client.restore_experiment(experiment.experiment_id)
            return client, experiment.experiment_id
        return client, client.create_experiment(name, (home.mlruns / "artifacts" / name).as_uri())
