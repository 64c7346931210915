"""One step each, as plain functions. `tasks.orchestration` makes Prefect tasks of them."""

import os

# A rating log is private. Prefect and MLflow read these when they are imported, and child processes inherit them.
os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    MLFLOW_SKIP_PIP_REQUIREMENTS_CHECK="true",
)
# NumPy and SciPy each bring a pool of threads. Used in turns, the pools spin against each other and make a fit four
# times slower. One thread also gives the same digits on any number of cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
