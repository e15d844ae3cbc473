"""Where each track has been: one row for each."""

from dataclasses import dataclass

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Indices, centres
from hat_tracker_ros.tracking.candidates import Candidates
from hat_tracker_ros.tracking.classes import vote
from hat_tracker_ros.tracking.columns import Columns

VELOCITY_WINDOW = 0.5  # seconds


@dataclass
class TrackTable(Columns):
    ids: Array  # 0 until confirmed
    confirmed: Array
    visible: Array  # seen in the latest frame
    is_followed: Array  # by its motion; else it is known by appearance alone
    class_ids: Array
    groups: Array  # of the classes
    class_leads: Array  # the votes by which each label leads
    scores: Array
    first_seen: Array
    boxes: Array  # tracks x history x 4, newest first; a short history repeats its oldest
    stamps: Array  # tracks x history
    box_features: Array  # tracks x history x DETECTION_FEATURES
    predicted_boxes: Array

    @classmethod
    def born(cls, seen: Candidates, history: int) -> "TrackTable":
        count, stamp = len(seen), seen.stamp
        return cls(
            ids=np.zeros(count, np.int64),
            confirmed=np.zeros(count, bool),
            visible=np.ones(count, bool),
            is_followed=np.ones(count, bool),
            class_ids=seen.class_ids,
            groups=seen.groups,
            class_leads=np.ones(count, int),
            scores=seen.scores,
            first_seen=np.full(count, stamp),
            boxes=np.repeat(seen.boxes[:, None], history, axis=1),
            stamps=np.full((count, history), stamp),
            box_features=np.repeat(seen.box_features[:, None], history, axis=1),
            predicted_boxes=seen.boxes,
        )

    def observe(self, rows: Indices, seen: Candidates) -> None:
        """Record this frame's sightings; every other track becomes unseen."""
        self.visible[:] = False
        self.visible[rows] = self.is_followed[rows] = True
        self.scores[rows] = seen.scores
        self.class_ids[rows], self.class_leads[rows] = vote(
            self.class_ids[rows], self.class_leads[rows], seen.class_ids
        )
        for history, newest in (
            (self.boxes, seen.boxes),
            (self.box_features, seen.box_features),
            (self.stamps, seen.stamp),
        ):
            history[rows, 1:] = history[rows, :-1]
            history[rows, 0] = newest

    def add_lost(self, row: int, track_id: int) -> int:
        """Append an unseen copy of a row under another ID, and return where."""
        twin = self[np.array([row])]
        twin.ids[:], twin.confirmed[:], twin.visible[:] = track_id, True, False
        vars(self).update(vars(self + twin))
        return len(self) - 1

    def exchange_identities(self, pair: Array) -> None:
        """Two rows keep their paths, and trade who they are."""
        for column in (self.ids, self.confirmed, self.first_seen):
            column[pair] = column[pair[::-1]]

    def copy_path(self, source: int, target: int) -> None:
        """All but the latest sighting, which stays the source's alone."""
        for history in (self.boxes, self.box_features, self.stamps):
            history[target, :-1], history[target, -1] = history[source, 1:], history[source, -1]
        for column in (self.scores, self.class_ids, self.predicted_boxes):
            column[target] = column[source]

    def velocities(self) -> Array:
        """Pixels per second over the last half second seen, or the last step if that is longer."""
        spans = self.stamps[:, :1] - self.stamps
        rows = np.arange(len(self))
        oldest = np.maximum((spans <= VELOCITY_WINDOW).sum(axis=1) - 1, 1)
        moved = centres(self.boxes[:, 0] - self.boxes[rows, oldest])
        span = spans[rows, oldest, None]
        result: Array = np.divide(moved, span, out=np.zeros_like(moved), where=span > 0)
        return result
