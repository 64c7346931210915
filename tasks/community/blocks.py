"""Reads a table in blocks, so that tens of millions of ratings never stand in memory as text."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from palate.tasks.sources.limits import check_file_size
from palate.tasks.sources.tables import RawTable, parse_table, read_sheets

BLOCK_BYTES = 30_000_000
# The older MovieLens sets have no header, and `::` between cells.
_DAT_HEADERS = {"ratings.dat": b"userId\tmovieId\trating\ttimestamp\n", "movies.dat": b"movieId\ttitle\tgenres\n"}


def read_blocks(path: Path) -> Iterator[RawTable]:
    """Each block is read as a file of its own, under the same header, and keeps its rows' lines in the whole."""
    if not _is_divisible(path):
        sheets = read_sheets(path)  # of a workbook, such as one for each year
        yield from (sheet for sheet in sheets if sheet.cells.columns == sheets[0].cells.columns)
        return
    check_file_size(path.name, path.stat().st_size)
    header, lines_before = _DAT_HEADERS.get(path.name, b""), 0
    with path.open("rb") as file:
        while content := _whole_rows(file):
            if path.name in _DAT_HEADERS:
                content = content.replace(b"::", b"\t")
            name = f"{path.name} (counting from line {lines_before:,})" if lines_before else path.name
            block = parse_table(name, header + content)
            yield replace(block, name=path.name, lines=block.lines + (lines_before - header.count(b"\n")))
            lines_before += content.count(b"\n")
            if not header and len(block.lines):
                header = b"".join(itertools.islice(content.splitlines(keepends=True), block.lines[0] - 1))


def _is_divisible(path: Path) -> bool:
    if not path.is_file():
        return False
    if path.name in _DAT_HEADERS:
        return True
    if path.stat().st_size <= BLOCK_BYTES:
        return False
    with path.open("rb") as file:
        return b"\0" not in file.read(4096)  # as a workbook, Parquet and UTF-16 all have


def _whole_rows(file: BinaryIO) -> bytes:
    content = file.read(BLOCK_BYTES) + file.readline()
    # A line may end inside a quoted cell. A stray quote never closes, so the search is short.
    open_quote = content.count(b'"') % 2
    rest: list[bytes] = []
    while open_quote and len(rest) < 1000 and (line := file.readline()):
        rest.append(line)
        open_quote ^= line.count(b'"') % 2
    return content + b"".join(rest)
