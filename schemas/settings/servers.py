"""Where Prefect and MLflow answer: `[servers]`."""

from pydantic import Field

from palate.schemas.settings.section import Section


class ServerSettings(Section):
    prefect_port: int = Field(default=4200, ge=1, le=65535)
    mlflow_port: int = Field(default=5050, ge=1, le=65535)  # macOS keeps MLflow's usual 5000 for itself
    # Servers of your own, instead of Palate's.
    prefect_url: str | None = Field(default=None, pattern=r"^https?://")
    mlflow_url: str | None = Field(default=None, pattern=r"^https?://")
