"""Cosines in Fisher's discriminant space, without the d x d generalised eigenproblem.

All C - 1 directions are kept and only cosines are used, so any basis of span(S_W^-1 B) that is
orthonormal under S_W will do, where B holds the differences between class centroids.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cho_factor, lapack

from hat_tracker_ros.tracking.boxes import Array

# Classes of one or two samples bring no diagonal of their own, which leaves S_W singular.
DIAGONAL_FLOOR = 5e-3  # of each dimension's within-class variance
MIN_VARIANCE = 1e-9


@dataclass(frozen=True)
class Scatter:
    """One class's shrunk scatter matrix: `factor.T @ factor + diag(diagonal)`."""

    mean: Array
    factor: Array
    diagonal: Array
    total: Array  # the whole matrix's diagonal


def shrunk_scatter(samples: Array) -> Scatter:
    """Shrink towards the diagonal by the Ledoit-Wolf coefficient of the standardised samples."""
    count = len(samples)
    mean = samples.mean(axis=0)
    centred = samples - mean
    variance = np.einsum("ij,ij->j", centred, centred) / count
    standardised = centred / np.sqrt(np.maximum(variance, MIN_VARIANCE**2))
    # The n x n Gram matrix has the same trace and norm as the d x d covariance.
    gram = (standardised @ standardised.T).astype(float) / count
    squared_norm = np.square(gram).sum()
    noise = np.square(gram.diagonal()).sum() - squared_norm / count
    distance = squared_norm - gram.trace() ** 2 / samples.shape[1]
    shrinkage = min(max(float(noise / distance), 0.0), 1.0) if distance > 0 else 0.0
    total = variance * count
    return Scatter(mean, centred * (1 - shrinkage) ** 0.5, total * shrinkage, total)


class Pool:
    """The scatters of all classes, which can be added up a few at a time."""

    def __init__(self, count: int, dimensions: int) -> None:
        """`count` is the number of samples to come."""
        self.scatters: list[Scatter] = []
        # With fewer samples than dimensions, the samples' own products are the smaller matrix.
        is_needed = count >= dimensions
        self.products = np.zeros((dimensions,) * 2, np.float32, "F") if is_needed else None

    def add(self, scatters: list[Scatter]) -> None:
        self.scatters += scatters
        if self.products is not None:
            factor = np.concatenate([scatter.factor for scatter in scatters])
            blas.ssyrk(1, factor.T, beta=1, c=self.products, lower=True, overwrite_c=True)


class WithinClass:
    """S_W, factorised by one Cholesky of size min(samples, dimensions), and the samples' mean."""

    def __init__(self, pool: Pool) -> None:
        counts = [len(scatter.factor) for scatter in pool.scatters]
        means = [scatter.mean for scatter in pool.scatters]
        self.origin: Array = np.average(means, 0, counts).astype(np.float32)
        self.count = sum(counts)
        diagonal = np.sum([scatter.diagonal for scatter in pool.scatters], axis=0)
        total = np.sum([scatter.total for scatter in pool.scatters], axis=0)
        floor = DIAGONAL_FLOOR * (total + DIAGONAL_FLOOR * total.mean())
        self._scale = np.maximum(diagonal, floor + MIN_VARIANCE * self.count) ** -0.5

        # Scaled, S_W is I + U^T U, whose inverse is I - U^T (I + U U^T)^-1 U (Woodbury).
        self._factor: Array | None = None
        if pool.products is None:
            factor = np.concatenate([scatter.factor for scatter in pool.scatters]) * self._scale
            self._factor, inner = factor, blas.ssyrk(1, factor.T, trans=True, lower=True)
        else:
            inner = pool.products
            inner *= self._scale
            inner *= self._scale[:, None]
        inner[np.diag_indices_from(inner)] += 1
        self._cholesky = cho_factor(inner, lower=True, overwrite_a=True, check_finite=False)[0]

    def solve(self, rows: Array) -> Array:
        """Return rows @ S_W^-1."""
        rows = rows * self._scale
        if self._factor is None:
            rows = lapack.spotrs(self._cholesky, rows.T, lower=True)[0].T
        else:
            inner = lapack.spotrs(self._cholesky, self._factor @ rows.T, lower=True)[0]
            rows -= inner.T @ self._factor
        result: Array = rows * self._scale
        return result


def cosines_in_span(directions: Array, solved: Array, points: Array, split: int) -> Array:
    """The cosines of the first `split` points with the rest, in the span of `solved`.

    `solved` is `directions @ S_W^-1`.
    """
    gram = (directions @ solved.T).astype(float)
    # Pivoting leaves out the directions that the others span already.
    factor, order, rank, _ = lapack.dpstrf(gram, 1e-6 * gram.max(), lower=True)
    if not rank:
        return np.zeros((split, len(points) - split))
    along = (points @ solved.T)[:, order[:rank] - 1]
    projected = blas.dtrsm(1, factor[:rank, :rank], along.T, lower=True)
    projected /= np.sqrt(np.einsum("ij,ij->j", projected, projected) + 1e-24)
    result: Array = projected[:, :split].T @ projected[:, split:]
    return result
