"""The cumulative link model as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from palate.models.arrays import Floats
from palate.models.ordinal.fit import fit_ordinal


class OrdinalRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """P(Y <= m) = F(thresholds_[m] - X @ coef_), with an optional ridge penalty on standardised coefficients."""

    def __init__(self, link: str = "logit", ridge: float = 0.0) -> None:
        self.link = link
        self.ridge = ridge

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.classes_, levels = np.unique(y, return_inverse=True)
        names = list(getattr(self, "feature_names_in_", []))
        self.result_ = fit_ordinal(X, levels, len(self.classes_), self.link, names=names, ridge=self.ridge)
        self.coef_, self.thresholds_ = self.result_.coefficients, self.result_.thresholds
        self.loglik_ = self.result_.loglik
        return self

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.result_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]
