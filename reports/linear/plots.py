"""Charts of one or two variables. Each summarises all rows, and draws at most a sample of them."""

from typing import Any

import altair as alt
import numpy as np
import polars as pl

from palate.models.arrays import Floats
from palate.models.linear.regression import Regression
from palate.reports.charts import BAD, INK, MUTED, chart, interval_chart, sample
from palate.reports.page import Chart

MOST_POINTS, MOST_BARS = 1000, 40


def drawn(table: pl.DataFrame) -> Any:
    """An Altair chart of the table, without the digits that no screen shows."""
    return alt.Chart(table.with_columns(pl.selectors.float().round_sig_figs(6)))


def loose(channel: Any, field: str, title: str) -> Any:
    """A numeric axis that needn't reach zero."""
    return channel(f"{field}:Q", title=title, scale={"zero": False}, axis={"format": "~r"})


def level_line(at: float, channel: str = "y") -> Any:
    return drawn(pl.DataFrame({"at": [at]})).mark_rule(color=MUTED).encode(**{channel: "at:Q"})


def histogram(values: Floats, name: str, caption: str) -> Chart:
    distinct = np.unique(values)
    count = int(np.clip(np.sqrt(len(values)), 5, 30))
    # Bins that hold unequal numbers of a rounded variable's values would look like a comb.
    grain = np.diff(distinct).min() if len(distinct) > 1 else 1
    width = grain * max(np.ceil(np.ptp(distinct) / count / grain), 1)
    bins = pl.DataFrame({"bin": (values - distinct[0] + grain / 2) // width}).group_by("bin").len("rows").sort("bin")
    start = distinct[0] - grain / 2 + pl.col("bin") * width
    bars = drawn(bins.select("rows", start=start, end=start + width)).mark_rect(stroke="white", strokeWidth=0.5)
    position = {"x": loose(alt.X, "start", name), "x2": "end:Q", "y": alt.Y("rows:Q", title="Rows"), "y2": alt.datum(0)}
    return chart(bars.encode(**position, tooltip=["rows:Q"]), caption, 170)


def scatter(x: Floats, y: Floats, titles: tuple[str, str], caption: str, *, guide: Any = None) -> Chart:
    """Dots, and a line through the means of equal slices along x."""
    points = pl.DataFrame({"x": x, "y": y}).drop_nans()
    slices = int(np.clip(len(points) // 50, 3, 15))
    means = points.group_by(slice=(pl.col("x").rank("min") - 1) * slices // len(points)).mean().sort("slice")
    position = {"x": loose(alt.X, "x", titles[0]), "y": loose(alt.Y, "y", titles[1])}
    dots = drawn(sample(points, MOST_POINTS)).mark_circle(size=22, opacity=0.4).encode(**position)
    trend = drawn(means.drop("slice")).mark_line(color=BAD).encode(**position)
    return chart(alt.layer(dots, *([] if guide is None else [guide]), trend), caption, 250)


def residual_chart(fitted: Floats, residuals: Floats) -> Chart:
    caption = "Residuals against fitted values. The red line of local means should stay near zero."
    return scatter(fitted, residuals, ("Fitted", "Residual"), caption, guide=level_line(0))


def box_chart(groups: pl.Series, y: Floats, outcome: str, caption: str, most: int = 20) -> Chart:
    """The commonest groups, from the highest median down, each with its number of rows."""
    shares = {"p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
    quantiles = {name: pl.col("y").quantile(share, "linear") for name, share in shares.items()}
    boxes = pl.DataFrame({"group": groups, "y": y}).group_by("group").agg(rows=pl.len(), **quantiles)
    boxes = boxes.sort("rows", "group", descending=True).head(most).sort("median", "group", descending=True)
    base = drawn(boxes.with_columns(group=pl.format("{} ({})", "group", "rows")))
    base = base.encode(y=alt.Y("group:N", sort=None, title=None), tooltip=["group:N", "median:Q"])
    layers = (
        base.mark_rule().encode(x=loose(alt.X, "p5", outcome), x2="p95:Q"),
        base.mark_bar(size=12, color="#a9bbdc").encode(x="p25:Q", x2="p75:Q"),
        base.mark_tick(color=INK, size=14, thickness=2, opacity=1).encode(x="median:Q"),
    )
    return chart(alt.layer(*layers), caption, max(50, 22 * len(boxes)))


def bar_chart(values: dict[str, float], axis: Any, caption: str, *, mark_at: float | None = None) -> Chart:
    """The largest values by name. `axis` is the x channel of the field `value`."""
    bars = pl.DataFrame({"name": list(values), "value": list(values.values())})
    bars = bars.sort(pl.col("value").abs(), descending=True, maintain_order=True).head(MOST_BARS)
    tooltip = ["name:N", alt.Tooltip("value:Q", format=".3f")]
    drawing = drawn(bars).mark_bar().encode(x=axis, y=alt.Y("name:N", sort=None, title=None), tooltip=tooltip)
    caption += f" The first {MOST_BARS} of {len(values):,}." if len(values) > MOST_BARS else ""
    return chart(drawing if mark_at is None else drawing + level_line(mark_at, "x"), caption, max(40, 22 * len(bars)))


def effects_chart(coefficients: pl.DataFrame, regression: Regression, interval: str) -> Chart | None:
    """Coefficients on one scale, whatever their units."""
    x, ends = regression.x, ("estimate", "low", "high")
    spans = [1.0 if np.isin(column, (0, 1)).all() else 2 * float(column.std()) for column in x.T]
    steps = pl.DataFrame({"term": regression.design.names, "span": spans}, {"term": str, "span": float})
    effects = coefficients.join(steps, on="term", maintain_order="left").with_columns(pl.col(ends) * pl.col("span"))
    if effects.is_empty():
        return None
    largest = effects.filter(pl.col("estimate").abs().rank("ordinal", descending=True) <= MOST_BARS)
    caption = (
        f"The change in {regression.outcome}, with 95% {interval} intervals, from a factor's reference level to "
        "another, from 0 to 1, or across two standard deviations of a number."
    )
    return interval_chart(largest, f"Change in {regression.outcome}", caption)
