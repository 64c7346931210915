"""What a source is."""

from collections.abc import Mapping
from dataclasses import dataclass

from palate.schemas.log import Medium
from palate.schemas.scale import Scale


@dataclass(frozen=True)
class Source:
    name: str
    medium: Medium
    scale: Scale | None  # None where the person declares it
    signature: frozenset[str]  # plain column names that only this source's files have together
    fields: Mapping[str, tuple[str, ...]]  # the plain column names that may hold each common field
    keeps_extras: bool = False
