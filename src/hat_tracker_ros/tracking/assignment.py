"""One-to-one matching."""

import lap
import numpy as np

from hat_tracker_ros.tracking.boxes import Array


def assign(gain: Array) -> tuple[Array, Array]:
    """Return the rows and columns that maximise the total gain. Only positive pairs can match."""
    rows, columns = np.nonzero(gain > 0)
    return assign_pairs(rows, columns, gain[rows, columns])


def assign_pairs(rows: Array, columns: Array, gain: Array) -> tuple[Array, Array]:
    """The same for a list of the possible pairs. Those chosen keep their order."""
    chosen = gain > 0
    rows, columns, gain = rows[chosen], columns[chosen], gain[chosen]
    # Most pairs have no rival, and the solver's time is at least the square of what it is given.
    chosen = np.bincount(rows)[rows] + np.bincount(columns)[columns] == 2
    contested = (~chosen).nonzero()[0]
    if not len(contested):
        return rows, columns
    (row_places, height), (column_places, width) = map(
        _packed, (rows[contested], columns[contested])
    )
    cost = np.zeros((max(height, width),) * 2)
    cost[row_places, column_places] = -gain[contested]
    column_of_row, _ = lap.lapjv(cost, return_cost=False)
    chosen[contested] = column_of_row[row_places] == column_places
    return rows[chosen], columns[chosen]


def _packed(indices: Array) -> tuple[Array, int]:
    """Number the distinct indices from 0, and count them."""
    distinct = np.bincount(indices).nonzero()[0]
    return distinct.searchsorted(indices), len(distinct)
