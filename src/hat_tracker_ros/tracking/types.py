"""What goes into a tracker and what comes out."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.columns import Columns


class Detections(Columns):
    """One frame's N detections: N x 4 pixel xyxy boxes, N scores, N class IDs, N x d embeddings.

    `image_size` (width, height) lets the tracker distrust embeddings of boxes at the border.
    """

    def __init__(
        self,
        boxes: ArrayLike,
        scores: ArrayLike,
        class_ids: ArrayLike | None = None,
        embeddings: ArrayLike | None = None,
        image_size: tuple[int, int] | None = None,
    ) -> None:
        if image_size is not None and np.shape(image_size) != (2,):
            raise InputError(f"image_size must be (width, height), got {image_size}")
        self.boxes: Array = np.asarray(boxes, dtype=float)
        if self.boxes.size == 0:
            self.boxes = self.boxes.reshape(0, 4)
        if self.boxes.ndim != 2 or self.boxes.shape[1] != 4:
            raise InputError(f"boxes must have shape (N, 4), got {self.boxes.shape}")
        self.image_size = None if image_size is None else tuple(image_size)
        count = len(self.boxes)
        self.scores = self._per_box("scores", np.asarray(scores, dtype=float), dimensions=1)
        class_ids = np.zeros(count) if class_ids is None else class_ids
        self.class_ids = self._per_box("class_ids", np.asarray(class_ids, np.int64), dimensions=1)
        self.embeddings: Array | None = None
        if embeddings is not None and count:
            self.embeddings = self._per_box("embeddings", np.asarray(embeddings, np.float32), 2)

    def _per_box(self, name: str, values: Array, dimensions: int) -> Array:
        if values.ndim != dimensions or len(values) != len(self):
            shape = f"({len(self)},)" if dimensions == 1 else f"({len(self)}, d)"
            raise InputError(f"{name} must have shape {shape} to match boxes, got {values.shape}")
        return values


@dataclass(frozen=True)
class Tracks(Columns):
    """The confirmed tracks seen in one frame. Boxes are steadied, and scores are not."""

    ids: Array
    boxes: Array
    scores: Array
    class_ids: Array
    detection_indices: Array


_NO_ROWS = np.zeros(0, np.intp)
NO_TRACKS = Tracks(_NO_ROWS, np.zeros((0, 4)), np.zeros(0), _NO_ROWS, _NO_ROWS)


class TrackState(IntEnum):
    TRACKED = 1  # seen in the latest frame
    LOST = 2  # not seen, and may come back
    ENDED = 3  # reported once, and never comes back


class EventKind(IntEnum):
    BORN = 1
    RETURNED = 2  # known again by its appearance
    RENAMED = 3  # the object that had `previous_id` now has `id`
    ENDED = 4


class TrackEvent(NamedTuple):
    kind: EventKind
    id: int
    class_id: int
    reason: str = ""  # msg/TrackEvent.msg lists them
    previous_id: int = 0


class TargetState(IntEnum):
    NONE = 0  # nobody is followed
    FOLLOWING = 1  # surely in view
    SEARCHING = 2  # out of view, or not sure


class Target(NamedTuple):
    state: TargetState
    id: int | None = None  # stays the same for as long as the lock lasts
    confidence: float = 0.0  # that the box, or else the likeliest track in view, is the target
    box: Array | None = None  # xyxy; only while following
    reason: str = ""  # why nobody is followed; msg/Target.msg lists them

    def at(self, box: Array | None) -> "Target":
        """With this box in place of its own. Without one, it is being searched for."""
        if self.box is None:
            return self
        if box is None:
            return Target(TargetState.SEARCHING, self.id)
        return self._replace(box=box)


@dataclass(frozen=True)
class TrackStates(Columns):
    """Every confirmed track, as of the latest frame."""

    ids: Array
    states: Array  # TrackState values
    class_ids: Array
    scores: Array  # of the last detection
    boxes: Array  # the last detection, moved with the camera since
    predicted_boxes: Array  # where TrackSSM expected the track, before seeing the frame
    velocities: Array  # of the box centre, in pixels per second, less the camera's motion
    ages: Array  # seconds since first seen
    seconds_since_seen: Array

    def ended(self, reason: str) -> tuple["TrackStates", list[TrackEvent]]:
        """All as ended, and the events of those that had not been."""
        live = self[self.states != TrackState.ENDED]
        found = zip(live.ids.tolist(), live.class_ids.tolist(), strict=True)
        events = [TrackEvent(EventKind.ENDED, *one, reason) for one in found]
        return replace(self, states=np.full(len(self), TrackState.ENDED.value)), events

    def without_stale_motion(self, max_lost_seconds: float) -> "TrackStates":
        """Zero the velocities and predictions of tracks that motion no longer follows."""
        is_current = self.seconds_since_seen <= max_lost_seconds
        is_current = (is_current | (self.states == TrackState.TRACKED))[:, None]
        predicted, velocities = self.predicted_boxes * is_current, self.velocities * is_current
        return replace(self, predicted_boxes=predicted, velocities=velocities)
