"""The tracker's state: one row for each track."""

from dataclasses import dataclass

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, centres
from hat_tracker_ros.tracking.classes import vote
from hat_tracker_ros.tracking.types import Detections

TRAIT_COUNT = 5  # see scene.detection_traits
VELOCITY_WINDOW = 0.5  # seconds


@dataclass
class TrackTable:
    ids: Array  # 0 until confirmed
    confirmed: Array
    visible: Array  # seen in the latest frame
    class_ids: Array
    class_leads: Array  # the votes by which each label leads
    scores: Array
    first_seen: Array
    boxes: Array  # tracks x history x 4, newest first; a short history repeats its oldest
    stamps: Array  # tracks x history
    traits: Array  # tracks x history x TRAIT_COUNT
    predicted_boxes: Array
    samples: Array  # embeddings ever taken into the history
    sampled_at: Array
    usual_framing: Array  # see crops.CropQuality
    rivals: Array  # the ID that the track has lately looked more like than its own
    rival_odds: Array  # the log odds gathered for that

    @classmethod
    def born(cls, seen: Detections, traits: Array, stamp: float, history: int) -> "TrackTable":
        count = len(seen)
        return cls(
            ids=np.zeros(count, np.int64),
            confirmed=np.zeros(count, bool),
            visible=np.ones(count, bool),
            class_ids=seen.class_ids,
            class_leads=np.ones(count, int),
            scores=seen.scores,
            first_seen=np.full(count, stamp),
            boxes=np.repeat(seen.boxes[:, None], history, axis=1),
            stamps=np.full((count, history), stamp),
            traits=np.repeat(traits[:, None], history, axis=1),
            predicted_boxes=seen.boxes,
            samples=np.zeros(count, int),
            sampled_at=np.full(count, -np.inf),
            usual_framing=np.zeros(count),
            rivals=np.zeros(count, np.int64),
            rival_odds=np.zeros(count),
        )

    @classmethod
    def empty(cls, history: int) -> "TrackTable":
        return cls.born(Detections([], []), np.empty((0, TRAIT_COUNT), np.float32), 0.0, history)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Array) -> "TrackTable":
        return TrackTable(**{name: column[rows] for name, column in vars(self).items()})

    def __add__(self, other: "TrackTable") -> "TrackTable":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return TrackTable(*map(np.concatenate, pairs))

    def observe(self, rows: Array, seen: Detections, traits: Array, stamp: float) -> None:
        """Record this frame's sightings; every other track becomes unseen."""
        self.visible[:] = False
        self.visible[rows] = True
        self.scores[rows] = seen.scores
        self.class_ids[rows], self.class_leads[rows] = vote(
            self.class_ids[rows], self.class_leads[rows], seen.class_ids
        )
        for history, newest in (
            (self.boxes, seen.boxes),
            (self.traits, traits),
            (self.stamps, stamp),
        ):
            history[rows, 1:] = history[rows, :-1]
            history[rows, 0] = newest

    def exchange_identities(self, pair: Array) -> None:
        """Two rows keep their paths, and trade who they are."""
        for column in (self.ids, self.confirmed, self.first_seen, self.samples, self.sampled_at):
            column[pair] = column[pair[::-1]]
        self.rival_odds[pair] = 0

    def velocities(self) -> Array:
        """Pixels per second over the last half second seen, or the last step if that is longer."""
        spans = self.stamps[:, :1] - self.stamps
        rows = np.arange(len(self))
        oldest = np.maximum((spans <= VELOCITY_WINDOW).sum(axis=1) - 1, 1)
        moved = centres(self.boxes[:, 0] - self.boxes[rows, oldest])
        span = spans[rows, oldest, None]
        result: Array = np.divide(moved, span, out=np.zeros_like(moved), where=span > 0)
        return result
