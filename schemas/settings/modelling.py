"""How candidates are chosen and compared: `[model]`."""

from typing import Literal

from pydantic import Field

from palate.schemas.settings.section import Section


class ModelSettings(Section):
    seed: int = Field(default=0, ge=0)
    split: Literal["cross-validation", "holdout", "time"] = "cross-validation"
    folds: int = Field(default=5, ge=2, le=20)
    repeats: int = Field(default=0, ge=0, le=20)  # 0 suits them to the log's length
    candidates: dict[str, str] = Field(default_factory=dict)
