"""A server's process: `python -m palate.tasks.serving.server prefect|temporary|mlflow SOCKET`."""

import asyncio
import gc
import os
import socket
import sys
from importlib.metadata import version

import uvicorn
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from palate.schemas.home import Home
from palate.tasks.files import setting_up
from palate.tasks.prefect_environment import configure_prefect
from palate.tasks.serving.addresses import read_secret
from palate.tasks.serving.children import end_with_parent
from palate.tasks.serving.guard import Guard


def prefect_app(home: Home, *, temporary: bool) -> ASGIApp:
    configure_prefect(home)
    os.environ.update(
        PREFECT_SERVER_API_AUTH_STRING=read_secret(home),
        PREFECT_SERVER_DATABASE_CONNECTION_URL=f"sqlite+aiosqlite:///{home.prefect / 'prefect.db'}",
        PREFECT_SERVER_DATABASE_TIMEOUT="60",  # Two commands at once share the file.
        PREFECT_SERVER_DATABASE_MIGRATE_ON_START="false",
        PREFECT_SERVER_REGISTER_BLOCKS_ON_START="false",
        PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION="false",
        PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED="events,flow_runs",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(home.prefect / "ui"),
    )
    from prefect.server.api.server import create_app

    _migrate_prefect(home)
    return create_app(ephemeral=temporary, final=True)


def _migrate_prefect(home: Home) -> None:
    """Only when Prefect is new to this home: merely loading its migrations is slow."""
    from prefect.server.database import provide_database_interface

    database, stamp = home.prefect / "prefect.db", home.prefect / f"migrated-by-{version('prefect')}"
    with setting_up(database):
        if not (database.exists() and stamp.exists()):
            asyncio.run(provide_database_interface().create_db())
            stamp.touch()


def mlflow_app(home: Home) -> ASGIApp:
    """MLflow's UI and, beside it, the reports. `mlflow server` would keep a second interpreter only to watch it."""
    os.environ.update(MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false", MLFLOW_ENABLE_AI_GATEWAY="false")
    from mlflow.server import constants

    from palate.tasks.tracking.client import open_store

    uri = open_store(home).tracking_uri
    os.environ[constants.BACKEND_STORE_URI_ENV_VAR] = os.environ[constants.REGISTRY_STORE_URI_ENV_VAR] = uri
    os.environ[constants.ARTIFACT_ROOT_ENV_VAR] = (home.mlruns / "artifacts").as_uri()
    from mlflow.server.fastapi_app import app
    from starlette.routing import Mount

    home.output.mkdir(exist_ok=True)
    app.router.routes.insert(0, Mount("/reports", StaticFiles(directory=home.output)))
    return app


def serve(kind: str, listener: socket.socket) -> None:
    end_with_parent()
    gc.disable()  # Start-up makes millions of objects that live for good.
    home = Home.current()
    app = mlflow_app(home) if kind == "mlflow" else prefect_app(home, temporary=kind == "temporary")
    gc.freeze()
    gc.enable()
    guarded = Guard(app, listener.getsockname()[1])
    uvicorn.Server(uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=3)).run([listener])


if __name__ == "__main__":
    serve(sys.argv[1], socket.socket(fileno=int(sys.argv[2])))
