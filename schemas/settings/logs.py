"""How a person's log is read: `[log]` for everyone, `[profiles.NAME]` for one person."""

from typing import Literal

from pydantic import Field

from palate.schemas.settings.section import Section


class LogSettings(Section):
    scale: str | None = None
    good: float | str | None = None
    bad: float | str | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    catalog: str = ""  # as for --catalog; a relative path starts at the home folder
    columns: dict[str, str] = Field(default_factory=dict)
