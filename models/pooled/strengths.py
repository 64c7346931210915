"""How strong each term is, by marginal likelihood.

A rating says that the latent value lies between two thresholds. Expectation propagation puts a normal observation
in its place, under which the marginal likelihood is that of a linear mixed model; average-information steps climb it.
The two alternate. Blocks of rows count as independent, which keeps the cost linear in their number.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import spotrf, spotri
from scipy.special import ndtri

from palate.models.arrays import Floats, Ints
from palate.models.latent import imagined_counts, interval_terms
from palate.models.ordinal.links import link_named
from palate.models.pooled.kernels import Term, Traits, rows_of, term_covariances, term_variances

TYPICAL_NOISE = 0.35
LEAST_NOISE = 0.02
# The prior of the log strengths: each has a variance of 1 on its own, and shares this much with its family.
FAMILY_VARIANCE = {"time": 2.0, "taste": 0.5}
ROUNDS = 2
LONGEST_STEP = 1.5


@dataclass(frozen=True)
class Strengths:
    terms: Floats
    noise: float
    # For each row, the normal observation that stands in for its rating:
    observed: Floats  # less the prior mean
    blur: Floats  # its variance, beyond the noise


def learn_strengths(
    terms: Sequence[Term], traits: Traits, prior_mean: Floats, levels: Ints, level_count: int, blocks: Sequence[Ints]
) -> Strengths:
    counts = np.bincount(levels, minlength=level_count) + imagined_counts(levels, level_count)
    cuts = np.concatenate([[-30], ndtri(counts.cumsum()[:-1] / counts.sum()), [30]])
    lower, upper = cuts[levels] - prior_mean, cuts[levels + 1] - prior_mean
    observed, blur = _stand_ins(lower, upper, np.zeros(len(levels)), np.ones(len(levels)))
    typical, precision = _prior(terms)
    logs = typical.copy()
    for _ in range(ROUNDS):
        gradient, information = -precision @ (logs - typical), precision.copy()
        for rows in blocks:
            # Built again in each round: keeping them all would take more memory than the rest of the fit.
            block = _examine(_stacked(terms, rows_of(traits, rows)), np.exp(logs), observed[rows], blur[rows])
            gradient += block.gradient
            information += block.information
            observed[rows], blur[rows] = _stand_ins(lower[rows], upper[rows], block.mean, block.variance)
        step = np.linalg.solve(information, gradient)
        # The likelihood is nearer a parabola in a strength that must grow than in its log, where steps overshoot.
        logs += np.where(step > 0, np.log1p(np.abs(step)), step).clip(-LONGEST_STEP, LONGEST_STEP)
        logs[-1] = max(logs[-1], np.log(LEAST_NOISE))
    return Strengths(np.exp(logs[:-1]), float(np.exp(logs[-1])), observed, blur)


def _prior(terms: Sequence[Term]) -> tuple[Floats, Floats]:
    """The mean and the precision of the log strengths, with the noise last."""
    spread = np.eye(len(terms) + 1)
    for family, variance in FAMILY_VARIANCE.items():
        belongs = np.array([family in term.families for term in terms] + [False])
        spread += variance * np.outer(belongs, belongs)
    return np.log([term.typical for term in terms] + [TYPICAL_NOISE]), np.linalg.inv(spread)


def _stand_ins(lower: Floats, upper: Floats, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """The normal observations that move N(mean, variance) as far as learning that it lies between the bounds does."""
    sd = np.sqrt(variance)
    rows = interval_terms(link_named("probit"), ((lower - mean) / sd).clip(max=6), ((upper - mean) / sd).clip(min=-6))
    curvature = (rows.upper_upper + rows.lower_lower + 2 * rows.upper_lower).clip(1e-3, 1)
    return mean - sd * (rows.upper + rows.lower) / curvature, variance * (1 / curvature - 1)


def _stacked(terms: Sequence[Term], traits: Traits) -> Floats:
    """Terms × rows × rows."""
    variances = term_variances(terms, traits)
    stack = np.empty((*variances.shape, variances.shape[1]), np.float32)
    for place, part in enumerate(term_covariances(terms, traits, traits)):
        stack[place] = part
        np.fill_diagonal(stack[place], variances[place])
    return stack


@dataclass(frozen=True)
class _Block:
    gradient: Floats  # of the log marginal likelihood, in the log strengths
    information: Floats
    mean: Floats  # of each row's latent value, given the other rows
    variance: Floats


def _examine(stack: Floats, strengths: Floats, observed: Floats, blur: Floats) -> _Block:
    count, flat = len(observed), stack.reshape(len(stack), -1)
    total = (strengths[:-1].astype(np.float32) @ flat).reshape(count, count)
    total[np.diag_indices(count)] += strengths[-1] + blur
    half = spotri(spotrf(total.T, lower=True, overwrite_a=True)[0], lower=True, overwrite_c=True)[0]
    precisions, inverse = half.diagonal().astype(float), np.ascontiguousarray(half + half.T)
    np.fill_diagonal(inverse, precisions)
    weights = inverse @ observed.astype(np.float32)
    effects = np.vstack([(stack.reshape(-1, count) @ weights).reshape(-1, count), weights])
    traces = np.append(flat @ inverse.ravel(), precisions.sum())
    return _Block(
        strengths * (effects @ weights - traces) / 2,
        np.outer(strengths, strengths) * (effects @ inverse @ effects.T) / 2,
        observed - weights / precisions,
        np.maximum(1 / precisions - blur, strengths[-1]),
    )
