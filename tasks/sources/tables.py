"""Reads a file as a table of text, as people really save them."""

import csv
import hashlib
import io
import itertools
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from charset_normalizer import from_bytes

from palate.schemas.errors import InputError

LINES_SEARCHED_FOR_HEADER = 50


@dataclass(frozen=True)
class RawTable:
    name: str
    file_hash: str
    cells: pl.DataFrame  # all text, as written, under the file's own header
    lines: pl.Series  # where each row starts in the file


def read_table(path: Path) -> RawTable:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    decoded = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if decoded is None:
        raise InputError(f"{path.name} is not a text table. Save it as CSV.")
    text = str(decoded).lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise InputError(f"{path.name} is empty. Export it again.")
    try:
        separator, above, _ = _find_header(text)
        cells = pl.read_csv(text.encode(), separator=separator, skip_lines=above, infer_schema=False)
    except (csv.Error, pl.exceptions.PolarsError) as error:
        raise InputError(
            f"{path.name} is not a regular table ({str(error).splitlines()[0]}). Save it as CSV."
        ) from None
    height = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True)) + 1
    lines = cells.select(line=(height.cum_sum() - height + above + 2).cast(pl.Int32))["line"]
    filled = cells.select(pl.any_horizontal(pl.all().str.strip_chars() != "").fill_null(False)).to_series()
    return RawTable(path.name, hashlib.sha256(content).hexdigest(), cells.filter(filled), lines.filter(filled))


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The separator, the lines above the header, and the header: the first row that fills most of the width."""

    def attempt(separator: str) -> tuple[str, int, list[str]]:
        reader = csv.reader(io.StringIO(text[:200_000]), delimiter=separator)
        rows = [(row, reader.line_num) for row in itertools.islice(reader, LINES_SEARCHED_FOR_HEADER)]
        filled = [sum(bool(cell.strip()) for cell in row) for row, _ in rows]
        first = next(place for place, count in enumerate(filled) if count > max(filled) / 2 or count == max(filled))
        return separator, rows[first - 1][1] if first else 0, rows[first][0]

    return max(map(attempt, ",;\t|"), key=lambda found: (-found[1] if len(found[2]) > 1 else -99, len(found[2])))
