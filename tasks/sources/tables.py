"""Reads a file as a table of text, as people really save them."""

import hashlib
import math
import re
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from palate.schemas.errors import InputError
from palate.tasks.sources.delimited import read_delimited
from palate.tasks.sources.header import is_unnamed
from palate.tasks.sources.limits import MAX_FILE_BYTES, check_file_size
from palate.tasks.sources.values import parse_numbers
from palate.tasks.sources.workbooks import read_parquet, read_workbook

_READERS = {b"PAR1": read_parquet, b"PK\x03\x04": read_workbook, b"\xd0\xcf\x11\xe0": read_workbook}


@dataclass(frozen=True)
class RawTable:
    name: str
    file_hash: str
    cells: pl.DataFrame  # all text, as written, under the file's own header
    lines: pl.Series  # where each row starts in the file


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
    cells, lines = _READERS.get(content[:4], read_delimited)(name, content)
    if len(blank := _blank_rows(cells)):
        kept = pl.repeat(True, len(cells), eager=True).scatter(blank, False)
        cells, lines = cells.filter(kept), lines.filter(kept)
    cells = pl.DataFrame([column for column in cells if not is_unnamed(column.name) or _filled(column).any()])
    if not cells.width:
        raise InputError(f"{name} is empty. Export it again.")
    if _ends_in_totals(cells):
        cells, lines = cells.head(-1), lines.head(-1)
    return RawTable(name, hashlib.sha256(content).hexdigest(), cells, lines.alias("line"))


def _filled(column: pl.Series) -> pl.Series:
    return (column.str.strip_chars() != "").fill_null(False)


def _blank_rows(cells: pl.DataFrame) -> pl.Series:
    """Each column is only looked at in the rows that are blank so far."""
    blank = (~_filled(cells.to_series())).arg_true() if cells.width else pl.Series(dtype=pl.UInt32)
    for column in cells:
        blank = blank.filter(~_filled(column.gather(blank)))
    return blank


def _ends_in_totals(cells: pl.DataFrame) -> bool:
    """A last row that is called a total, and is one."""
    label = next((cell for cell in cells.row(-1) if cell), "") if len(cells) > 2 else ""
    if not re.fullmatch(r"(grand )?totals?:?|sum:?", label.strip().lower()):
        return False
    numbers = (parse_numbers(column) for column in cells)
    return any(each[-1] and math.isclose(each[-1], each.head(-1).sum(), rel_tol=1e-4) for each in numbers)
