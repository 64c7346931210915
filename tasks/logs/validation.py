"""Sorts an export's rows into ratings, watchlist and rows set aside."""

from datetime import date

import polars as pl
from pandera.errors import SchemaErrors

from palate.schemas.entries import entry_schema
from palate.schemas.errors import InputError
from palate.schemas.log import RATING_COLUMNS, TITLE_COLUMNS, Log, Profile
from palate.schemas.scale import FIVE_STARS, HALF_STARS, TEN_POINTS, Scale
from palate.schemas.settings import Settings
from palate.sql import statement
from palate.tasks.logs.audit import audit_rows, usable_columns
from palate.tasks.logs.cleaning import BOOKKEEPING, clean_rows
from palate.tasks.logs.exports import Export
from palate.tasks.sources.values import infer_type, parse_numbers
from palate.tasks.store import fetch, scratch_database

USUAL_SCALES = (FIVE_STARS, HALF_STARS, TEN_POINTS, Scale.steps(0, 10), Scale.steps(0, 10, 0.5), Scale.steps(0, 100))


def validate_export(export: Export, person: str, settings: Settings, catalog: str = "") -> Log:
    own, source = settings.log_of(person), export.source
    parts = [clean_rows(table, own, in_log=True) for table in export.logs]
    parts += [clean_rows(table, own, in_log=False) for table in export.watchlists]
    rows = pl.concat(parts, how="diagonal").with_row_index("position")
    extras = [name for name in rows.columns if name not in {*TITLE_COLUMNS, *RATING_COLUMNS, *BOOKKEEPING}]
    rows, notes = rows.with_columns(infer_type(rows[name]) for name in extras), []

    scale = source.scale or (Scale.parse(own.scale) if own.scale else None)
    if scale is None:
        scale = _usual_scale(rows["rating_text"].drop_nulls())
        notes.append(f"No scale is declared in palate.toml, so {scale.labels[0]} to {scale.labels[-1]} was assumed.")
    scale = scale.with_thresholds(own.good, own.bad)
    rows = rows.with_columns(level=_levels(rows["rating_text"], scale))
    rows = rows.with_columns(rating=pl.Series(scale.values).gather(rows["level"]))
    rows = _with_reasons(rows, scale)

    kept = rows.filter(pl.col("reason").is_null())
    ratings = kept.filter("in_log", pl.col("level").is_not_null()).select(*TITLE_COLUMNS, *RATING_COLUMNS, *extras)
    if ratings.is_empty():
        fault = rows.filter("in_log", pl.col("reason").is_not_null()).head(1)
        cause = "".join(f" Line {line}: {reason}." for line, reason in fault.select("line", "reason").rows())
        raise InputError(f"{export.logs[0].name} holds no usable rating.{cause} Give a file with your own ratings.")
    watchlist = kept.filter(pl.col("level").is_null()).select(*TITLE_COLUMNS, *extras)
    usable = usable_columns(ratings)
    audit = audit_rows(rows, ratings, usable, notes)
    return Log(
        Profile(person, source.name),
        source.medium,
        scale,
        ratings,
        watchlist,
        usable,
        audit,
        export.data_hash,
        export.generated,
    )


def _levels(ratings: pl.Series, scale: Scale) -> pl.Series:
    labels = [label.lower() for label in scale.labels]
    by_label = ratings.str.to_lowercase().replace_strict(labels, range(len(scale)), default=None, return_dtype=pl.Int32)
    by_value = parse_numbers(ratings).replace_strict(
        scale.values, range(len(scale)), default=None, return_dtype=pl.Int32
    )
    return by_label.fill_null(by_value)


def _usual_scale(ratings: pl.Series) -> Scale:
    """The shortest common scale that holds all but a few slips."""
    misses = [_levels(ratings, scale).null_count() for scale in USUAL_SCALES]
    allowed = min(misses) + len(ratings) // 50
    return next(scale for scale, missed in zip(USUAL_SCALES, misses, strict=True) if missed <= allowed)


def _with_reasons(rows: pl.DataFrame, scale: Scale) -> pl.DataFrame:
    faults = pl.DataFrame(schema={"position": rows["position"].dtype, "reason": pl.String})
    try:
        entry_schema(scale, date.today()).validate(rows, lazy=True)
    except SchemaErrors as errors:
        for error in errors.schema_errors:
            failed = rows.filter(~error.check_output.to_series())
            faults = faults.vstack(failed.select("position", reason=pl.lit(error.check.error)))
    faults = faults.unique("position", keep="first", maintain_order=True)
    valid = rows.join(faults, on="position", how="anti").select("position", "id", "level", "rated_on", "in_log")
    with scratch_database() as database:
        superseded = fetch(database.register("entries", valid), statement("clean/superseded"))
    return rows.join(pl.concat([faults, superseded]), on="position", how="left", maintain_order="left")
