"""Finds the header among a table's first rows, below any title or export details."""

import re
from collections.abc import Sequence

ROWS_SEARCHED = 60
_LONGEST_PREAMBLE = 12
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ T-]*")

Row = Sequence[str]


def find_header(rows: Sequence[Row]) -> int:
    """The first row that fills most of the width, unless a better header follows it closely."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if "".join(rows[0]).lower().startswith("letterboxd list export"):
        # A table that describes the list stands above the list itself.
        return next((place for place, row in enumerate(rows) if "position" in map(_bare, row)), 0)
    first = next(place for place, count in enumerate(filled) if count > max(filled) / 2 or count == max(filled))
    is_detail = not _all_words(rows[first]) or rows[first][0].strip().endswith(":")
    row_names = not rows[first][0].strip()  # R and pandas leave the first column unnamed
    for place in range(first + 1, min(first + _LONGEST_PREAMBLE, len(rows) - 1)):
        after_gap = filled[place - 1] == 0
        fuller = filled[place] > max(filled[first] + row_names, *filled[first:place])
        better = (fuller or is_detail) if after_gap else (fuller and not _all_words(rows[place + 1]))
        if better and _all_words(rows[place]) and filled[place] == max(filled):
            return place
    return first


def column_names(header: Row, width: int) -> list[str]:
    """One name to each column, and no name twice."""
    names: dict[str, None] = {}
    for place in range(width):
        name = (header[place].strip() if place < len(header) else "") or f"unnamed_{place + 1}"
        if name == "*" or (name.startswith("^") and name.endswith("$")):  # Polars would take it for a pattern
            name = f"({name})"
        while name in names:
            name = f"{name}_{place + 1}"
        names[name] = None
    return list(names)


def is_unnamed(column: str) -> bool:
    return bool(re.fullmatch(r"unnamed_\d+", column))


def _all_words(row: Row) -> bool:
    return not any(_NUMBER_OR_DATE.fullmatch(cell.strip()) for cell in row)


def _bare(cell: str) -> str:
    return cell.strip().lower()
