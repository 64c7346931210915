"""Where heavy work runs: `[scale_out]`."""

from pydantic import Field

from palate.schemas.settings.section import Section


class ScaleOutSettings(Section):
    workers: int = Field(default=0, ge=0)
    scheduler: str | None = None
