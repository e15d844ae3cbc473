"""Cosines in Fisher's discriminant space, without the d x d generalised eigenproblem.

All C - 1 directions are kept and only cosines are used, so any basis of span(S_W^-1 B) that is
orthonormal under S_W will do, where B holds the differences between class centroids.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from hat_tracker_ros.tracking.boxes import Array

# Classes of one or two samples bring no diagonal of their own, which leaves S_W singular.
DIAGONAL_FLOOR = 5e-3  # of each dimension's within-class variance
SMALLEST_VARIANCE = 1e-9


@dataclass(frozen=True)
class Scatter:
    """One class's shrunk scatter matrix: `factor.T @ factor + diag(diagonal)`."""

    mean: Array
    factor: Array
    diagonal: Array


def shrunk_scatter(samples: Array) -> Scatter:
    """Shrink towards the diagonal by the Ledoit-Wolf coefficient of the standardised samples."""
    count = len(samples)
    mean = samples.mean(axis=0)
    centred = samples - mean
    variance = np.einsum("ij,ij->j", centred, centred) / count
    standardised = centred / np.sqrt(np.maximum(variance, SMALLEST_VARIANCE**2))
    # The n x n Gram matrix has the same trace and norm as the d x d covariance.
    gram = (standardised @ standardised.T).astype(float) / count
    squared_norm = np.square(gram).sum()
    noise = np.square(gram.diagonal()).sum() - squared_norm / count
    distance = squared_norm - gram.trace() ** 2 / samples.shape[1]
    shrinkage = min(max(float(noise / distance), 0.0), 1.0) if distance > 0 else 0.0
    return Scatter(mean, centred * (1 - shrinkage) ** 0.5, variance * (shrinkage * count))


class WithinClass:
    """S_W, factorised by one Cholesky of size min(samples, dimensions), and the samples' mean."""

    def __init__(self, scatters: list[Scatter]) -> None:
        counts = [len(scatter.factor) for scatter in scatters]
        means = [scatter.mean for scatter in scatters]
        self.origin: Array = np.average(means, 0, counts).astype(np.float32)
        factor = np.vstack([scatter.factor for scatter in scatters])
        self.count, dimensions = factor.shape
        diagonal = np.sum([scatter.diagonal for scatter in scatters], axis=0)
        total = np.einsum("ij,ij->j", factor, factor) + diagonal
        floor = DIAGONAL_FLOOR * (total + DIAGONAL_FLOOR * total.mean())
        self._scale = np.maximum(diagonal, floor + SMALLEST_VARIANCE * self.count)[:, None] ** -0.5

        # Scaled, S_W is I + U^T U, whose inverse is I - U^T (I + U U^T)^-1 U (Woodbury).
        factor *= self._scale.T
        self._factor = factor if self.count < dimensions else None
        inner = factor.T @ factor if self._factor is None else factor @ factor.T
        inner[np.diag_indices_from(inner)] += 1
        self._cholesky = linalg.cho_factor(inner.T, True, overwrite_a=True, check_finite=False)

    def solve(self, right: Array) -> Array:
        """Return S_W^-1 right."""
        right = right * self._scale
        if self._factor is None:
            right = linalg.cho_solve(self._cholesky, right, check_finite=False)
        else:
            inner = linalg.cho_solve(self._cholesky, self._factor @ right, check_finite=False)
            right -= self._factor.T @ inner
        result: Array = right * self._scale
        return result


def discriminant_cosines(
    within: WithinClass, centroids: Array, rows: Array, columns: Array
) -> Array:
    """Return the cosine of each of `rows` with each of `columns` in the discriminant space."""
    points = np.vstack([rows, columns]) - within.origin
    # Two classes span a line, on which any stranger has cosine +-1 with both. Spanning the
    # points themselves keeps the whole whitened space, and so what sets a stranger apart.
    directions = points if len(centroids) == 2 else centroids[1:] - centroids.mean(axis=0)
    if len(directions) > points.shape[1]:
        directions = np.eye(points.shape[1], dtype=np.float32)  # the same span, at less cost

    solved = within.solve(directions.T)
    values, vectors = np.linalg.eigh(directions.astype(float) @ solved)
    independent = values > max(values[-1], 0) * 1e-6
    projected = (points @ solved) @ (vectors[:, independent] / np.sqrt(values[independent]))
    projected /= np.maximum(np.linalg.norm(projected, axis=1, keepdims=True), 1e-12)
    result: Array = projected[: len(rows)] @ projected[len(rows) :].T
    return result
