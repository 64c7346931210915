"""Why a model can't be fitted."""

from collections.abc import Sequence


class ModelError(ValueError):
    """The data or the formula rule the fit out. The message says why, and what to do."""


class SeparationError(ModelError):
    def __init__(self, terms: Sequence[str]) -> None:
        super().__init__(terms)
        self.terms = tuple(terms)

    def __str__(self) -> str:
        return (
            f"Separation: {', '.join(self.terms)} sorts some outcomes perfectly, so no finite estimate exists. "
            "Drop the term or use a penalty."
        )


class CrossingError(ModelError):
    """Nominal effects put thresholds out of order, which would give negative probabilities."""


class ImpossibleStartError(ModelError):
    """The starting values lie outside the objective's domain."""
