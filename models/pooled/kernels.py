"""Ways in which two rows can be alike, and the terms of a model that are made of them.

Everything is single precision, which halves time and memory and is far finer than a rating.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg.blas import saxpy

from palate.models.arrays import Floats, Ints

# Distances are cut off here: beyond, exp() yields numbers so small that the processor slows down on them.
FAR = 30
# So many rows of a covariance are built at a time, so that its terms stay in the processor's cache.
TILE = 192


@dataclass(frozen=True)
class Trait:
    """Rows × columns, dense or sparse. Each column has an effect of its own, drawn from one normal distribution."""

    values: Any

    def __getitem__(self, rows: Ints | slice) -> Self:
        return replace(self, values=self.values[rows])

    def likeness(self, other: Self) -> Floats:
        product = self.values @ other.values.T
        return np.asarray(product.toarray() if sparse.issparse(product) else product)

    def variance(self) -> Floats:
        return np.ones(self.values.shape[0], np.float32)


class Groups(Trait):
    """Memberships, in rows of length 1. What a row lacks of that length belongs to groups that nothing is known of."""


class Slopes(Trait):
    """Numbers. A row of zeros has no such effect."""

    def variance(self) -> Floats:
        return np.asarray((self.values**2).sum(axis=1))


class Place(Trait):
    """Coordinates. Likeness is exp(-distance), as in an Ornstein-Uhlenbeck process; NaN is far from everything."""

    def likeness(self, other: Self) -> Floats:
        if self.values.shape[1] == 1:
            distance = np.abs(self.values - other.values.T)
        else:
            distance = np.sqrt(self._squared_distance(other))
        return np.asarray(np.exp(-np.fmin(distance, FAR, out=distance), out=distance))

    def _squared_distance(self, other: Self) -> Floats:
        squares = -2 * self.values @ other.values.T
        squares += (self.values**2).sum(axis=1)[:, None]
        squares += (other.values**2).sum(axis=1)
        return np.asarray(np.abs(squares, out=squares))


class Surface(Place):
    """Coordinates of an effect that is smooth: likeness is exp(-distance²)."""

    def likeness(self, other: Self) -> Floats:
        return np.asarray(np.exp(-np.fmin(self._squared_distance(other), FAR)))


Traits = Mapping[str, Trait]


@dataclass(frozen=True)
class Term:
    """An effect that two rows share as far as they are alike in all of `traits`."""

    traits: tuple[str, ...]
    typical: float  # its variance before any rating is seen, where that of the latent rating is 1
    families: tuple[str, ...] = ()  # terms of one family tend to be strong or weak together

    @property
    def name(self) -> str:
        return " × ".join(self.traits)


def curve(z: Floats) -> Slopes:
    """A smooth effect of a standardised number: a line, and bumps that are one standard deviation apart."""
    bumps = np.exp(-2 / 3 * (z[:, None] - np.arange(-5, 6)) ** 2)
    return Slopes(np.column_stack([z / 2, bumps.round(6) / 1.24]).astype(np.float32))


def on_grid(*columns: Floats) -> Floats:
    """Coordinates in 128ths, whose squared distances are exact in single precision."""
    return np.asarray((np.column_stack(columns) * 128).round() / 128, np.float32)


def rows_of(traits: Traits, rows: Ints | slice) -> Traits:
    return {name: trait[rows] for name, trait in traits.items()}


def row_count(traits: Traits) -> int:
    return int(next(iter(traits.values())).values.shape[0])


def term_covariances(terms: Sequence[Term], left: Traits, right: Traits) -> Iterator[Floats]:
    """For each term at a strength of 1, left rows × right rows."""
    needed = {name for term in terms for name in term.traits}
    likeness = {name: left[name].likeness(right[name]) for name in needed}
    for term in terms:
        yield reduce(np.multiply, (likeness[name] for name in term.traits))


def term_variances(terms: Sequence[Term], traits: Traits) -> Floats:
    """Terms × rows, at a strength of 1."""
    return np.array([reduce(np.multiply, (traits[name].variance() for name in term.traits)) for term in terms])


def covariance(terms: Sequence[Term], strengths: Floats, left: Traits, right: Traits) -> Floats:
    total = np.zeros((row_count(left), row_count(right)), np.float32)
    for strength, part in zip(strengths, term_covariances(terms, left, right), strict=True):
        saxpy(part.ravel(), total.ravel(), a=strength)  # in place, in one pass
    return total


def tiles(count: int) -> Iterator[slice]:
    return (slice(start, min(start + TILE, count)) for start in range(0, count, TILE))
