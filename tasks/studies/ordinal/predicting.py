"""Predictions for the rows of a --predict file."""

import polars as pl

from palate.models.ordinal.analysis.model import OrdinalModel
from palate.models.ordinal.bayes.posterior import Posterior
from palate.schemas.study import StudyTable
from palate.tasks.studies.naming import side_by_side
from palate.tasks.studies.ordinal.posing import blaming


def predict_rows(model: OrdinalModel | Posterior, new: StudyTable) -> pl.DataFrame:
    """The file's rows in their order, with `expected`, `p_<level>`, and the ends of 95% intervals."""
    new.require(model.problem.variables)
    with blaming(new.name):
        return side_by_side(new.rows, model.predict(new.rows, intervals=True))
