"""Classes that a detector confuses, and the vote that settles a track's label."""

from collections.abc import Collection, Iterable

import numpy as np

from hat_tracker_ros.tracking.boxes import Array

MAX_LEAD = 10  # votes; bounds how long a wrong label can outlast the evidence


class ClassGroups:
    def __init__(self, confusable: Iterable[Collection[int]]) -> None:
        self._leaders = {member: min(group) for group in confusable for member in group}

    def of(self, class_ids: Array) -> Array:
        """Each class's group. Only within a group can two sightings be one object."""
        if not self._leaders:
            return class_ids
        return np.array([self._leaders.get(value, value) for value in class_ids.tolist()], int)


def vote(labels: Array, leads: Array, seen: Array) -> tuple[Array, Array]:
    """One step of a running majority vote: the new labels, and by how much they lead."""
    leads = leads + np.where(labels == seen, 1, -1)
    return np.where(leads < 0, seen, labels), np.minimum(np.abs(leads), MAX_LEAD)
