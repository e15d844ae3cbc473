"""A bounded set of looks, each the mean of some crops."""

import numpy as np

from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.identity.memory import directions


class Views:
    """When it is full, the two that are most alike are joined, so that a rare view survives."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.sums: Array = np.zeros((0, 1), np.float32)  # as in Memory
        self._directions = directions(self.sums)

    def __len__(self) -> int:
        return len(self.sums)

    def add(self, view: Array) -> None:
        if not view[-1] > 0:
            return
        self.sums = np.vstack([self.sums.reshape(-1, len(view)), view])
        self._directions = directions(self.sums)
        if len(self) > self._limit:
            cosines = self._directions @ self._directions.T - 3 * np.tri(
                len(self), dtype=np.float32
            )
            kept, joined = np.unravel_index(cosines.argmax(), cosines.shape)
            self.sums[kept] += self.sums[joined]
            self.sums = np.delete(self.sums, joined, axis=0)
            self._directions = directions(self.sums)

    def nearest(self, paths: Array) -> Array:
        """Each of these directions' highest cosine with a view; -1 if there is none."""
        return (paths @ self._directions.T).max(axis=1) if len(self) else -np.ones(len(paths))
