"""The tracks' boxes between detections: moved with each image, and corrected by each detection."""

from dataclasses import dataclass, replace

import numpy as np

from hat_tracker_ros.tracking import Tracks
from hat_tracker_ros.tracking.boxes import (
    Array,
    Boxes,
    Indices,
    Mask,
    areas,
    centres,
    from_centres,
    paired_iou,
    sizes,
    warp,
)
from hat_tracker_ros.tracking.columns import Columns
from hat_tracker_ros.vision.flow import Flow, follow

MAX_BLIND_SECONDS = 1.0  # that a hidden box goes on at its last velocity
MIN_IN_VIEW = 0.25  # of a box's area
VELOCITY_SECONDS = 0.15  # over which the flow corrects the velocity
AGREEING_IOU = 0.45
# After this long without one, a detection counts as much as the carried box. The width swings with
# the legs, so it is steadied most.
CENTRE_SECONDS, WIDTH_SECONDS, HEIGHT_SECONDS = 0.1, 0.14, 0.05
VELOCITY_GAIN = 0.6  # the share of the detections' velocity against the flow's
SURE = 0.9  # the confidence from which a detection counts in full
EDGE = 0.005  # of the image's width: a track that is missed this near a side has left


@dataclass
class View:
    """What is kept of an image for as long as its detections may still come."""

    stamp: float
    arrival: int
    image_size: tuple[int, int] | None
    grey: Array | None
    camera_motion: Array | None  # from the view before
    carried: "Carried"


@dataclass
class Carried(Columns):
    """Rows are in the order of the IDs."""

    ids: Array
    boxes: Boxes
    velocities: Array  # pixels a second, against the background
    detected_at: Array
    followed_at: Array  # when the image last showed where it is
    detection_indices: Indices
    detection_boxes: Boxes

    @classmethod
    def of(cls, tracks: Tracks, detected: Boxes, velocities: Array, stamp: float) -> "Carried":
        stamps, detections = np.full(len(tracks), stamp), (tracks.detection_indices, detected)
        return cls(tracks.ids, tracks.boxes.copy(), velocities, stamps, stamps, *detections)

    def moved(self, before: View, after: View, camera_motion: Array | None) -> "Carried":
        """These boxes of `before` in `after`, without those that can no longer be followed."""
        if not len(self):
            return self
        seconds = after.stamp - before.stamp
        expected = self.boxes if camera_motion is None else warp(self.boxes, camera_motion)
        expected = expected + (self.velocities * seconds)[:, [0, 1, 0, 1]]
        if before.grey is None or after.grey is None:  # with nothing to look at, velocity must do
            flow = Flow(expected, np.ones(len(self), bool), np.zeros(len(self), bool))
        elif before.image_size == after.image_size:
            scale = np.divide(after.grey.shape[::-1], np.array(after.image_size))
            flow = follow(before.grey, after.grey, scale, self.boxes, expected, seconds)
        else:
            return self[:0]
        correction = centres(flow.boxes - expected) / (seconds + VELOCITY_SECONDS)
        followed_at = np.where(flow.is_seen, after.stamp, self.followed_at)
        moved = replace(
            self, boxes=flow.boxes, velocities=self.velocities + correction, followed_at=followed_at
        )
        lasts = ~flow.is_gone & (after.stamp - followed_at <= MAX_BLIND_SECONDS)
        if after.image_size:
            inside = np.minimum(np.maximum(flow.boxes, 0), after.image_size * 2)
            lasts &= areas(inside) > MIN_IN_VIEW * areas(flow.boxes)
        return moved if lasts.all() else moved[lasts]

    def blend_with(self, carried: "Carried", confidence: Array) -> Mask:
        """Steady these detections by their tracks' carried boxes. Return which had one near."""
        _, rows, others = np.intersect1d(self.ids, carried.ids, True, return_indices=True)
        agree = paired_iou(self.boxes[rows], carried.boxes[others]) > AGREEING_IOU
        rows, old = rows[agree], carried[others[agree]]
        change = (self.boxes[rows] - old.boxes) * np.minimum(confidence[rows, None] / SURE, 1)
        seconds = (self.detected_at[rows] - old.detected_at)[:, None]
        gains = seconds / (seconds + np.array([CENTRE_SECONDS, WIDTH_SECONDS, HEIGHT_SECONDS]))
        centre = centres(old.boxes) + gains[:, :1] * centres(change)
        self.boxes[rows] = from_centres(centre, sizes(old.boxes) + gains[:, 1:] * sizes(change))
        self.velocities[rows] += (1 - VELOCITY_GAIN) * (old.velocities - self.velocities[rows])
        return np.bincount(rows, minlength=len(self)) > 0

    def is_at_a_side(self, image_size: tuple[int, int] | None) -> Mask:
        if image_size is None:
            return np.zeros(len(self), bool)
        width = image_size[0]
        result: Mask = np.minimum(self.boxes[:, 0], width - self.boxes[:, 2]) < EDGE * width
        return result

    def published_boxes(self, image_size: tuple[int, int] | None) -> Boxes:
        """A box passes the image's border only where its detection did."""
        if image_size is None:
            return self.boxes
        inside, detected = (
            np.clip(one, 0, image_size * 2) for one in (self.boxes, self.detection_boxes)
        )
        return np.where(detected == self.detection_boxes, inside, self.boxes)
