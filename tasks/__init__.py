"""One step each, as plain functions. `tasks.orchestration` makes Prefect tasks of them."""

import ctypes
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
# glibc gives each thread a heap of its own, and what one fit frees the next can't use. One heap saves a run 110 MB.
_M_ARENA_MAX = -8
if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
    mallopt(_M_ARENA_MAX, 1)
