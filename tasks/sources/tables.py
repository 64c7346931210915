"""Reads a file as a table of text, as people really save them."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import polars as pl

from palate.schemas.errors import InputError
from palate.tasks.sources.delimited import read_delimited
from palate.tasks.sources.header import is_unnamed
from palate.tasks.sources.limits import MAX_FILE_BYTES, check_file_size
from palate.tasks.sources.trimming import is_filled, without_decoration
from palate.tasks.sources.workbooks import read_parquet, read_workbook

_READERS = {b"PAR1": read_parquet, b"PK\x03\x04": read_workbook, b"\xd0\xcf\x11\xe0": read_workbook}


@dataclass(frozen=True)
class RawTable:
    name: str
    file_hash: str
    cells: pl.DataFrame  # all text, as written, under the file's own header
    lines: pl.Series  # where each row starts in the file

    def on_lines(self, lines: pl.Series) -> Self:
        kept = self.lines.is_in(lines.implode())
        return replace(self, cells=self.cells.filter(kept), lines=self.lines.filter(kept))


def read_table(path: Path) -> RawTable:
    """CSV with any usual separator, a workbook or Parquet, told apart by content."""
    try:
        check_file_size(path.name, size := path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(size or MAX_FILE_BYTES + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    return parse_table(path.name, content)


def parse_table(name: str, content: bytes) -> RawTable:
    check_file_size(name, len(content))
    cells, lines = without_decoration(*_READERS.get(content[:4], read_delimited)(name, content))
    cells = pl.DataFrame([column for column in cells if not is_unnamed(column.name) or is_filled(column).any()])
    if not cells.width:
        raise InputError(f"{name} is empty. Export it again.")
    return RawTable(name, hashlib.sha256(content).hexdigest(), cells, lines.alias("line"))
