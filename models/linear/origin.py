"""A design for a model without an intercept."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from palate.models.arrays import Floats
from palate.models.formulas import Design


@dataclass(frozen=True)
class _EveryLevel(Design):
    usual: Design
    factor: str

    def matrix(self, table: pl.DataFrame, *, unseen_as_reference: bool = False) -> Floats:
        coding, columns = self.codings[self.factor], self.usual.terms[self.factor]
        x = self.usual.matrix(table, unseen_as_reference=unseen_as_reference)
        codes = coding.codes(self.predictors.variables[self.factor].evaluate(table, self.learned), unseen_as_reference)
        return np.hstack([x[:, : columns[0]], np.eye(len(coding.levels))[codes], x[:, columns[-1] + 1 :]])


def without_intercept(design: Design) -> Design:
    """As in R, the first factor keeps the reference level that the intercept would have stood for."""
    factor = next((term for term in design.terms if term in design.codings), None)
    if factor is None:
        return design
    names: list[str] = []
    terms = {}
    for term, columns in design.terms.items():
        own = design.codings[term].contrasts(False)[0] if term == factor else [design.names[each] for each in columns]
        terms[term] = list(range(len(names), len(names) + len(own)))
        names += own
    return _EveryLevel(tuple(names), terms, design.predictors, design.codings, design.learned, design, factor)
