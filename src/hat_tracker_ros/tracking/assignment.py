"""One-to-one matching."""

import lap
import numpy as np

from hat_tracker_ros.tracking.boxes import Array


def assign(gain: Array) -> tuple[Array, Array]:
    """Return the rows and columns that maximise the total gain. Only positive pairs can match."""
    allowed = gain > 0
    if not _has_rivals(allowed):
        rows, columns = np.nonzero(allowed)
        return rows, columns
    _, column_of_row, _ = lap.lapjv(-np.where(allowed, gain, 0).astype(float), extend_cost=True)
    rows = np.flatnonzero(column_of_row >= 0)
    rows = rows[allowed[rows, column_of_row[rows]]]
    return rows, column_of_row[rows].astype(np.intp)


def _has_rivals(allowed: Array) -> bool:
    """Whether any row or column has more than one candidate."""
    pairs = np.count_nonzero(allowed)
    return bool(pairs > min(np.count_nonzero(allowed.any(0)), np.count_nonzero(allowed.any(1))))
