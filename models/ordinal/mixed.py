"""A normal random intercept for each group, integrated out by Laplace's approximation, as in R's `clmm`."""

from dataclasses import replace

import numpy as np

from palate.models.arrays import Floats, Ints
from palate.models.errors import ModelError
from palate.models.newton import DensePoint, Maximum, maximise, with_differences, with_secants
from palate.models.ordinal import likelihood as row
from palate.models.ordinal.objective import Objective

MAX_MODE_STEPS = 100
SHIFT = 1e-4  # for third derivatives, as differences of second ones


class RandomIntercept:
    """Its parameters are the objective's and then the intercepts' standard deviation.

    That one may change sign, so that a variance of 0 is a maximum like any other and not a boundary.
    """

    def __init__(self, objective: Objective, groups: Ints, levels: Ints) -> None:
        if objective.sample.roles.scale:
            raise ModelError("A random intercept can't be combined with scale effects. Leave one of them out.")
        self.objective = objective
        # Group 0 holds the padding and any imagined rows, and has no intercept.
        self.groups = objective.sample.arranged(groups + 1.0, levels).astype(np.intp)
        self.modes = np.zeros(self.groups.max() + 1)  # in standard deviations; the next search starts from them

    def __call__(self, free: Floats) -> DensePoint | None:
        return with_differences(self.slope, free)

    def climb(self, fixed: Floats) -> Maximum[DensePoint]:
        near = maximise(with_secants(self.slope, self._rough_information(fixed)), np.append(fixed, 0.5), 1e-7)
        if near.diverging.any():
            raise ModelError("The random intercept did not converge: the groups sort the outcomes perfectly.")
        best = maximise(self, np.append(near.parameters[:-1], abs(near.parameters[-1])), 1e-5)
        return replace(best, parameters=np.append(best.parameters[:-1], abs(best.parameters[-1])))

    def intercepts(self, free: Floats) -> Floats:
        self.slope(free)
        return np.asarray(free[-1] * self.modes[1:])

    def slope(self, free: Floats) -> tuple[float, Floats] | None:
        """The approximate marginal log-likelihood and its gradient, which follows the modes as they move."""
        objective, sd = self.objective, free[-1]
        parameters = objective.expanded(free[:-1])
        bounds = objective.bounds(parameters)
        found = self._find_modes(parameters, bounds, sd)
        if found is None:
            return None
        terms, modes, groups = found, self.modes, self.groups
        shifted = bounds - sd * modes[groups]
        ahead, behind = (objective.terms(parameters, shifted - shift) for shift in (SHIFT, -SHIFT))
        curvature = self._by_group(terms[row.LOCATION_LOCATION])
        precision = 1 + sd**2 * curvature
        if ahead is None or behind is None or precision.min() <= 0:
            return None
        crossed = slice(row.LOCATION_LOWER, row.LOCATION_LOCATION + 1)
        third = (ahead[crossed] - behind[crossed]) / (2 * SHIFT)  # the curvature's slope in each channel
        skew = self._by_group(third[-1])
        direct = -(sd**2) / (2 * precision)  # the value's slope in a group's curvature
        through_mode = direct * skew * sd / precision  # and in the equation that its mode solves
        slopes = [row.LOWER, row.UPPER, row.LOCATION]
        score = self._by_group(terms[row.LOCATION])
        terms[slopes] += direct[groups] * third * (groups > 0) - sd * through_mode[groups] * terms[crossed]
        in_sd = modes * (score + direct * skew) - sd * curvature / precision
        in_sd += through_mode * (score - sd * modes * curvature)
        value = terms[row.LOGLIK].sum() - (modes @ modes + np.log(precision).sum()) / 2
        gradient, slopes_only = objective.gradient_of(terms), parameters[objective.location]
        gradient[objective.location] -= objective.ridge * slopes_only
        gradient = gradient if objective.basis is None else gradient @ objective.basis
        return value - objective.ridge * slopes_only @ slopes_only / 2, np.append(gradient, in_sd.sum())

    def _find_modes(self, parameters: Floats, bounds: Floats, sd: float) -> Floats | None:
        """Newton's method in all groups at once. Gives the rows' terms at the modes."""
        modes, below, above = self.modes.copy(), np.full(len(self.modes), -np.inf), np.full(len(self.modes), np.inf)
        for _ in range(MAX_MODE_STEPS):
            terms = self.objective.terms(parameters, bounds - sd * modes[self.groups])
            if terms is None:
                return None
            slope = sd * self._by_group(terms[row.LOCATION]) - modes
            precision = 1 + sd**2 * self._by_group(terms[row.LOCATION_LOCATION])
            step = slope / np.maximum(precision, 0.01)
            if np.abs(step).max() < 1e-11:
                self.modes = modes
                return terms
            below, above = np.where(slope > 0, modes, below), np.where(slope < 0, modes, above)
            reach = 2 / max(abs(sd), 1)
            modes = modes + step.clip(-reach, reach)
            overshot = ((modes <= below) | (modes >= above)) & (np.abs(step) > 1e-11)
            modes[overshot] = (below[overshot] + above[overshot]) / 2
        return None

    def _by_group(self, values: Floats) -> Floats:
        sums = np.asarray(np.bincount(self.groups, values, len(self.modes)), float)
        sums[0] = 0
        return sums

    def _rough_information(self, fixed: Floats) -> Floats:
        point = with_differences(self.slope, np.append(fixed, 0.5), central=False)
        if point is None:
            raise ModelError("The random intercept can't be fitted to these data. Try the logit link.")
        curvatures, directions = np.linalg.eigh(point.information)
        return np.asarray(directions * np.maximum(np.abs(curvatures), 1e-6) @ directions.T)
