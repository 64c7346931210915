"""Newton's method with safeguards, for any smooth log-likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from scipy.linalg.lapack import dposv

from palate.models.arrays import Flags, Floats
from palate.models.errors import ModelError

MAX_ITERATIONS = 200
MAX_HALVINGS = 40
# Steps that keep their length while they gain nothing mean that the maximum lies at infinity.
NO_GAIN = 1e-9
IDLE_STEPS = 3


class Point(Protocol):
    """An objective at one place. Sparse or structured problems bring their own way to the step."""

    @property
    def value(self) -> float: ...
    @property
    def gradient(self) -> Floats: ...
    def step(self) -> Floats: ...


@dataclass(frozen=True)
class DensePoint:
    value: float
    gradient: Floats
    information: Floats  # minus the Hessian

    def step(self) -> Floats:
        step: Floats
        _, step, failed = dposv(self.information, self.gradient)
        if failed:  # Not concave here: climb along every direction of curvature instead.
            curvatures, directions = np.linalg.eigh(self.information)
            curvatures = np.maximum(np.abs(curvatures), 1e-14 * np.abs(curvatures).max() + 1e-300)
            step = directions @ (directions.T @ self.gradient / curvatures)
        return step


P = TypeVar("P", bound=Point)


@dataclass(frozen=True)
class Maximum(Generic[P]):
    parameters: Floats
    point: P
    iterations: int
    diverging: Flags  # the parameters that run off to infinity; none, at a true maximum


def maximise(objective: Callable[[Floats], P | None], start: Floats, tolerance: float = 1e-7) -> Maximum[P]:
    """Climb from `start`. The objective gives None outside its domain. Parameters should be on a scale near 1."""
    parameters, point, idle = start, objective(start), 0
    if point is None:
        raise ModelError("The fit can't start: the data are impossible under the starting values.")
    for iteration in range(1, MAX_ITERATIONS + 1):
        step = point.step()
        length = np.abs(step).max(initial=0)
        if length < tolerance:
            return Maximum(parameters + step, point, iteration, np.zeros(len(step), bool))
        idle = idle + 1 if point.gradient @ step < NO_GAIN else 0
        if idle == IDLE_STEPS:
            return Maximum(parameters, point, iteration, np.abs(step) > max(1e-3, 0.01 * length))
        parameters, point = _advance(objective, parameters, step, point.value)
    raise ModelError(f"The fit did not converge in {MAX_ITERATIONS} steps. Simplify the formula or use a penalty.")


def _advance(objective: Callable[[Floats], P | None], origin: Floats, step: Floats, value: float) -> tuple[Floats, P]:
    rounding = 1e-12 * (1 + abs(value))
    for _ in range(MAX_HALVINGS):
        point = objective(origin + step)
        if point is not None and point.value >= value - rounding:
            return origin + step, point
        step = step / 2
    raise ModelError("The fit did not converge: no step improves it. Simplify the formula or use a penalty.")
