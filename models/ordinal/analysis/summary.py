"""A model as text, laid out as statsmodels does."""

from collections.abc import Mapping, Sequence

import polars as pl
from statsmodels.iolib.summary import Summary
from statsmodels.iolib.table import SimpleTable
from statsmodels.iolib.tableformatting import fmt_2cols, fmt_params


def summarise(facts: Mapping[str, str], table: pl.DataFrame, notes: Sequence[str], level: float = 0.95) -> Summary:
    """statsmodels' own `Summary`, which also has `as_html`, `as_latex` and `as_csv`."""
    summary = Summary()
    values, labels = [[value] for value in facts.values()], [f"{name}:" for name in facts]
    summary.tables.append(SimpleTable(values, None, labels, "Ordinal Regression Results", txt_fmt=fmt_2cols))
    rows = [
        [_number(estimate, 4), _number(se, 3), _number(None if p is None else estimate / se, 3)]
        + ["" if p is None else f"{p:.3f}", _number(low, 3), _number(high, 3)]
        for estimate, se, p, low, high in table.select("estimate", "se", "p", "low", "high").rows()
    ]
    headings = ["coef", "std err", "z", "P>|z|", f"[{(1 - level) / 2:g}", f"{(1 + level) / 2:g}]"]
    summary.tables.append(SimpleTable(rows, headings, table["term"].to_list(), txt_fmt=fmt_params))
    if notes:
        summary.add_extra_txt(["Notes:", *(f"[{place}] {note}" for place, note in enumerate(notes, start=1))])
    return summary


def _number(value: float | None, decimals: int) -> str:
    if value is None:
        return ""
    return f"{value:.{decimals}f}" if value == 0 or 1e-3 <= abs(value) < 1e4 else f"{value:.3g}"
