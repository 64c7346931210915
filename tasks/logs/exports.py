"""The files that were given together."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from palate.schemas.errors import InputError
from palate.tasks.sources.known import SOURCES
from palate.tasks.sources.source import Source
from palate.tasks.sources.tables import RawTable, read_table
from palate.tasks.sources.values import plain_name


@dataclass(frozen=True)
class Export:
    logs: tuple[RawTable, ...]
    watchlists: tuple[RawTable, ...]

    @property
    def source(self) -> Source:
        return recognise(self.logs[0])

    @property
    def generated(self) -> bool:
        return self.logs[0].name.startswith("generated-")

    @property
    def data_hash(self) -> str:
        hashes = [[table.file_hash for table in tables] for tables in (self.logs, self.watchlists)]
        return hashlib.sha256(repr(hashes).encode()).hexdigest()[:16]


def recognise(table: RawTable) -> Source:
    columns = set(map(plain_name, table.cells.columns))
    return next(source for source in SOURCES if source.signature <= columns)


def read_export(files: Sequence[str], watchlist: str = "") -> Export:
    logs = {table.file_hash: table for table in (read_table(Path(file).expanduser()) for file in files)}
    if len({recognise(table).name for table in logs.values()}) > 1:
        raise InputError("These files come from different sources. Run them one at a time.")
    return Export(tuple(logs.values()), (read_table(Path(watchlist).expanduser()),) if watchlist else ())
