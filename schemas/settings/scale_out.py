"""Where heavy work runs: `[scale_out]`."""

from typing import Self

from pydantic import Field, model_validator

from palate.schemas.settings.section import Section


class ScaleOutSettings(Section):
    workers: int = Field(default=0, ge=0, le=256)
    scheduler: str | None = Field(default=None, pattern=r"^((tcp|tls)://)?[^\s/]+:\d{1,5}$")
    wait_seconds: float = Field(default=60, gt=0)

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.workers and self.scheduler:
            raise ValueError("give either workers or scheduler")
        return self
