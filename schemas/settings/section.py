"""What all sections of palate.toml have in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A misspelt key is an error, not a silently ignored wish.
    model_config = ConfigDict(extra="forbid", frozen=True)
