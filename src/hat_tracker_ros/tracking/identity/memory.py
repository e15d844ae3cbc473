"""The mean of each path's latest clear crops, and of all that its identity has shown before."""

from dataclasses import dataclass

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices, Mask
from hat_tracker_ros.tracking.columns import Columns
from hat_tracker_ros.tracking.identity.hat import lengths

RECENT_SECONDS = 0.8  # that a crop belongs to the path, before it passes to the identity
MAX_WEIGHT = 60.0  # of an identity's crops; older ones then fade
# Spaced in time, a history spans the same seconds at any frame rate.
YOUNG_INTERVAL, SETTLED_INTERVAL, YOUNG_SECONDS = 0.06, 0.19, 3.0


def directions(sums: Array) -> Array:
    """Unit vectors, from sums that end in their weight."""
    result: Array = sums[:, :-1] / np.maximum(lengths(sums[:, :-1]), 1e-12)[:, None]
    return result


@dataclass
class Memory(Columns):
    """One row for each of the track table. Sums end in their total weight."""

    recent: Array  # stays with the path
    settled: Array  # goes with the identity
    sampled_at: Array
    in_doubt: Mask  # of who it is. Its crops then teach the identity nothing
    may_be_known: Mask  # though it is young

    @classmethod
    def blank(cls, count: int, width: int) -> "Memory":
        recent, settled = np.zeros((2, count, width + 1), np.float32)
        return cls(recent, settled, np.full(count, -np.inf), *np.zeros((2, count), bool))

    @property
    def width(self) -> int:
        return int(self.recent.shape[1] - 1)

    def overdue(self, rows: Indices, ages: Array, stamp: float) -> Array:
        """Seconds since each row's next crop was due; negative before."""
        is_hurried = (ages < YOUNG_SECONDS) | self.in_doubt[rows]
        interval = np.where(is_hurried, YOUNG_INTERVAL, SETTLED_INTERVAL)
        result: Array = stamp - self.sampled_at[rows] - interval
        return result

    def add(self, rows: Indices, features: Array, weights: Array, stamp: float) -> None:
        elapsed = np.minimum(stamp - self.sampled_at[rows], 10 * RECENT_SECONDS)[:, None]
        passing = self.recent[rows] * -np.expm1(-elapsed / RECENT_SECONDS)
        settled = self.settled[rows] + passing * ~self.in_doubt[rows, None]
        self.settled[rows] = settled * MAX_WEIGHT / np.maximum(settled[:, -1:], MAX_WEIGHT)
        # Crops in quick succession partly repeat each other.
        weights = weights[:, None] * np.minimum(elapsed / SETTLED_INTERVAL, 1) ** 0.5
        self.recent[rows] += weights * np.column_stack([features, np.ones(len(rows))]) - passing
        self.sampled_at[rows] = stamp

    def identities(self, is_visible: Mask) -> Array:
        """The sums to know each identity by. A path that has ended adds its last crops."""
        result: Array = self.settled + self.recent * (~is_visible & ~self.in_doubt)[:, None]
        return result
