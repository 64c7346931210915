"""Finds the rows that every formula can use, and poses each formula on them."""

from dataclasses import dataclass

from palate.models.formulas.factors import Factor
from palate.models.ordinal.analysis.outcome import places_on_scale
from palate.models.ordinal.analysis.problem import Problem, pose
from palate.schemas.errors import InputError, listing
from palate.schemas.scale import Scale
from palate.schemas.study import StudyTable
from palate.tasks.studies.blaming import blaming
from palate.tasks.studies.ordinal.options import OrdinalOptions


@dataclass(frozen=True)
class Study:
    table: StudyTable
    options: OrdinalOptions
    problems: list[Problem]


def pose_study(table: StudyTable, options: OrdinalOptions) -> Study:
    options.check()
    with blaming(table.name):
        parsed = [each.parse(table.rows.columns) for each in options.specifications]
        if len(outcomes := dict.fromkeys(each.outcome.text.strip("`") for each in parsed)) > 1:
            raise InputError(
                f"Formulas are compared on one outcome, but these have {listing(outcomes)}. Run them apart."
            )
        table = table.complete(list(dict.fromkeys(column for each in parsed for column in each.columns)))
        labels = Scale.parse(options.levels).labels if options.levels else None
        values = parsed[0].outcome_values(table.rows)
        if labels and not (isinstance(values, Factor) and values.levels):
            off_scale = places_on_scale(values, labels).is_null()
            table = table.without(off_scale, f"{parsed[0].outcome.text} is not on the scale {options.levels}")
        return Study(table, options, [pose(each, table.rows, labels) for each in options.specifications])
