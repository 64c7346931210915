"""From a table and a formula to a regression, and from a --predict file to predictions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from palate.models.arrays import Floats
from palate.models.errors import ModelError
from palate.models.formulas import split_formula
from palate.models.linear.regression import Regression
from palate.reports.linear.predictions import Predictions
from palate.schemas.errors import InputError, listing
from palate.schemas.study import StudyTable
from palate.tasks.sources.tables import read_table
from palate.tasks.sources.values import is_gap, parse_numbers, tidy_text
from palate.tasks.studies.linear.generated import FORMULA
from palate.tasks.studies.loading import typed_table
from palate.tasks.studies.naming import labels, name_columns, side_by_side


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Adds the file's name to a model's complaint."""
    try:
        yield
    except ModelError as error:
        raise InputError(f"{file}: {error}") from None


def prepare_regression(table: StudyTable, formula: str) -> tuple[StudyTable, Regression]:
    """The table without its incomplete rows, and the regression on the rest."""
    formula = formula or (FORMULA if table.generated else "")
    with blaming(table.name):
        outcome, predictors = split_formula(formula, table.rows.columns)
        table = table.complete([*dict.fromkeys([*outcome.columns, *predictors.columns])])
        if outcome.text.strip("`") in outcome.columns:
            _require_numbers(table, outcome.columns[0])
        return table, Regression.from_formula(formula, table.rows)


def predict_file(
    file: str,
    table: StudyTable,
    regression: Regression,
    terms: Sequence[str],
    predict: Callable[[Floats], pl.DataFrame],
) -> Predictions:
    """Only `terms` need their columns. A row that can't be predicted keeps its place, and `note` says why."""
    raw = read_table(Path(file).expanduser())
    new, needed = typed_table(raw), regression.columns_behind(terms)
    new.require(needed)
    written = dict(zip(new.rows.columns, raw.cells, strict=True))
    rows = new.rows.with_columns(
        _typed_like(table.rows[name], new.rows[name], written[name]).alias(name) for name in needed
    )
    faults = [_fault(table.rows[name], written[name]) for name in needed]
    note = rows.select(note=pl.coalesce(*faults, pl.repeat(None, pl.len(), dtype=pl.String)))["note"]
    if not note.has_nulls():
        raise InputError(f"No row of {new.name} can be predicted. Line {new.lines[0]}: {note[0]}. Correct the file.")
    # Columns that the model doesn't use only have to be valid.
    unused = [name for name in regression.design.predictors.columns if name not in needed]
    usable = rows.filter(note.is_null()).with_columns(pl.lit(table.rows[name][0]).alias(name) for name in unused)
    with blaming(new.name):
        predictions = predict(regression.design.matrix(usable))
    places = (note.is_null().cum_sum().cast(pl.Int64) - 1).set(note.is_not_null(), None)
    results = predictions.select(pl.all().gather(places)).with_columns(note=note)
    names = labels(new.rows, name_columns(new.rows, regression.columns), new.lines)
    return Predictions(new.name, names, results, side_by_side(raw.cells, results))


def _require_numbers(table: StudyTable, outcome: str) -> None:
    column = table.rows[outcome]
    if column.dtype == pl.String and len(words := parse_numbers(column).is_null().arg_true()):
        raise InputError(
            f"{table.name}, line {table.lines[words[0]]}: the outcome '{outcome}' must be a number, not "
            f"{listing([column[words[0]]])}. Correct or empty such cells. For ordered labels, use palate ordinal."
        )


def _typed_like(known: pl.Series, typed: pl.Series, written: pl.Series) -> pl.Series:
    """A few new rows may look like numbers where the study's column is text, or the other way round."""
    if known.dtype == pl.String:
        return tidy_text(written)
    return parse_numbers(written) if typed.dtype == pl.String else typed


def _fault(known: pl.Series, written: pl.Series) -> pl.Expr:
    name, value = known.name, pl.col(known.name)
    valid = value.is_in(known.unique().implode()) if known.dtype == pl.String else value.is_not_null()
    cause = "was not among the rows fitted" if known.dtype == pl.String else "is not a number"
    fault = pl.concat_str(pl.lit(f"{name} '"), pl.lit(written), pl.lit(f"' {cause}"))
    return pl.when(valid).then(None).when(pl.lit(is_gap(written))).then(pl.lit(f"no value for {name}")).otherwise(fault)
