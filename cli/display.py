"""Results in the terminal."""

from typing import TYPE_CHECKING

from rich.console import Console
from rich.table import Table

from palate.reports.formatting import chance, format_cell

if TYPE_CHECKING:
    import polars as pl

    from palate.tasks.findings import Delivery


def show_table(title: str, rows: "pl.DataFrame") -> None:
    table = Table(title=title, title_justify="left", title_style="bold", box=None, header_style="dim")
    for name, dtype in rows.schema.items():
        table.add_column(name, justify="right" if dtype.is_numeric() else "left")
    for row in rows.iter_rows(named=True):
        table.add_row(*(_cell(name, value) for name, value in row.items()))
    Console(markup=False, highlight=False, emoji=False).print(table)


def _cell(column: str, value: object) -> str:
    text = chance(value) if column.startswith("p_") and isinstance(value, float) else format_cell(value)
    # A title must not be able to steer the terminal.
    return "".join(character if character.isprintable() else " " for character in text)


def show_delivery(delivery: "Delivery") -> None:
    for title in list(delivery.highlights)[:1]:
        show_table(title, delivery.highlights[title])
    print(f"\nReport: {delivery.folder / 'report.html'}")
