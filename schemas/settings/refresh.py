"""When the night's work happens, and what it keeps: `[refresh]`."""

from zoneinfo import available_timezones

from pydantic import Field, field_validator

from palate.schemas.settings.section import Section


class RefreshSettings(Section):
    cron: str = Field(default="0 3 * * *", pattern=r"^\S+( +\S+){4}$")  # minute, hour, day, month, weekday
    timezone: str | None = None  # by default, the machine's
    keep_details: int = Field(default=10, ge=1)  # how many fits of a profile keep every candidate's files in MLflow

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in available_timezones():
            raise ValueError(f"'{name}' is not a time zone such as 'Europe/Rome'")
        return name
