"""Intervals that don't rest on the curvature at the maximum alone: profile likelihood, and sandwiches."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from palate.models.arrays import Floats, Ints
from palate.models.errors import ModelError
from palate.models.ordinal import likelihood as row
from palate.models.ordinal.fit import Solution

MAX_STEPS = 60
MAX_HALVINGS = 20


def profile_intervals(solution: Solution, level: float) -> Floats:
    """A low and a high end for each row of the fit's table; NaN for an end that can't be found."""
    drop = ndtri((1 + level) / 2) ** 2 / 2
    reported = solution.fit.reported()
    with np.errstate(all="ignore"):
        ends = np.array([[side * _furthest(solution, side * each, drop) for side in (-1, 1)] for each in reported])
        outward = (ends - (reported @ solution.fit.parameters)[:, None]) * [-1, 1]
    ends[~(np.isfinite(ends) & (outward > 0))] = np.nan
    if len(solution.fit.group_sd):
        ends[-1] = 0 if solution.gain_from_groups < drop else ends[-1, 0], abs(ends[-1, 1])
    return ends


def _furthest(solution: Solution, quantity: Floats, drop: float) -> float:
    """The most that `quantity` @ parameters reaches where the log-likelihood is `drop` below its maximum.

    Each step goes to where that would be if the log-likelihood were quadratic, after Venzon and Moolgavkar.
    """
    free, point = solution.best.parameters, solution.best.point
    target = point.value - drop
    for _ in range(MAX_STEPS):
        direction = quantity @ solution.units.jacobian(free)
        uphill, outward = point.step(), replace(point, gradient=direction).step()
        room = max(float(2 * (point.value - target) + point.gradient @ uphill), 0)
        step = uphill + np.sqrt(room / (direction @ outward)) * outward
        if step @ point.information @ step < 1e-10 and abs(point.value - target) < 1e-4:
            return float(quantity @ solution.units.original(free + step))
        for _ in range(MAX_HALVINGS):
            reached = solution.surface(free + step)
            if reached is not None and reached.value > target - 2 * drop:
                break
            step = step / 2
        else:
            break
        free, point = free + step, reached
    return np.nan


def sandwich_covariance(solution: Solution, levels: Ints, clusters: Ints | None = None) -> Floats:
    """Of the fit's parameters: robust to a wrong model and, with `clusters`, to dependence within them."""
    if len(solution.fit.group_sd):
        raise ModelError("A model with a random intercept has Wald or profile intervals, not robust or clustered ones.")
    objective, sample, best = solution.objective, solution.objective.sample, solution.best
    parameters = objective.expanded(best.parameters)
    terms = objective.terms(parameters, objective.bounds(parameters))
    assert terms is not None
    if clusters is None:
        # A row of weight w is w cases, each with a w-th of its score.
        terms /= np.sqrt(np.where(sample.weights > 0, sample.weights, 1))
        pieces = (_scores(solution, terms, runs, np.arange(rows.stop - rows.start)) for runs, rows in sample.batches)
        meat = sum(scores.T @ scores for scores in pieces)
    else:
        count = len(np.unique(clusters))
        scores = _scores(
            solution, terms, sample.runs, sample.arranged(clusters, levels).astype(int)[sample.runs[0, 1] :]
        )
        meat = scores.T @ scores * count / (count - 1)
    if objective.basis is not None:
        meat = objective.basis.T @ meat @ objective.basis
    bread = np.linalg.solve(best.point.information, solution.units.jacobian(best.parameters).T)
    return np.asarray(bread.T @ meat @ bread)


def _scores(solution: Solution, terms: Floats, runs: Ints, units: Ints) -> Floats:
    """Units × parameters: the summed slopes of these runs' rows. `units` starts at the first of them."""
    wiring, z = solution.objective.wiring, solution.objective.sample.z
    scores = np.zeros((units.max() + 1, wiring.places.max() + 1))
    for level, start, stop in runs:
        own, within = np.unique(units[start - runs[0, 1] : stop - runs[0, 1]], return_inverse=True)
        adding = sparse.csc_array((np.ones(stop - start), within, np.arange(stop - start + 1)))
        for term, column, width, slot in wiring.slope_pairs.narrow[:, :4]:
            if term != row.LOGLIK:
                slopes = (z[column : column + width, start:stop] * terms[term, start:stop]).T
                scores[np.ix_(own, wiring.places[level, slot : slot + width])] += adding @ slopes
    return scores[:, : wiring.size]
