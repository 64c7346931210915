"""palate.toml, one section to a file."""

import tomllib
from collections.abc import Mapping
from typing import Self

from pydantic import Field, PrivateAttr, ValidationError

from palate.schemas.errors import InputError
from palate.schemas.home import Home
from palate.schemas.settings.logs import LogSettings
from palate.schemas.settings.modelling import ModelSettings
from palate.schemas.settings.refresh import RefreshSettings
from palate.schemas.settings.scale_out import ScaleOutSettings
from palate.schemas.settings.section import Section
from palate.schemas.settings.servers import ServerSettings


class Settings(Section):
    log: LogSettings = LogSettings()
    profiles: dict[str, LogSettings] = Field(default_factory=dict)
    model: ModelSettings = ModelSettings()
    scale_out: ScaleOutSettings = ScaleOutSettings()
    refresh: RefreshSettings = RefreshSettings()
    servers: ServerSettings = ServerSettings()
    _options: LogSettings = PrivateAttr(LogSettings())

    def log_of(self, person: str, source: str = "") -> LogSettings:
        """What holds for everyone, then for the person, then for their log from this source, then for this command."""
        profiles = {name.lower(): section for name, section in self.profiles.items()}
        own = [profiles[name] for name in (person.lower(), f"{person}-{source}".lower()) if name in profiles]
        given = {
            key: value for each in (*own, self._options) for key, value in each.model_dump(exclude_unset=True).items()
        }
        return self.log.model_copy(update=given)

    def overridden(self, options: Mapping[str, str]) -> Self:
        settings = self.model_copy()
        settings._options = LogSettings.model_validate(options)
        return settings


def read_settings(home: Home) -> Settings:
    if not home.settings_file.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(home.settings_file.read_text("utf-8-sig")))
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"palate.toml: {faults}. Correct or remove the setting.") from None
    except ValueError as error:
        raise InputError(f"palate.toml is not valid TOML in UTF-8: {error}.") from None
