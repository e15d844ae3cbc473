"""One frame's detections that are worth tracking, and what follows from them alone."""

import math
from dataclasses import dataclass

import numpy as np

from hat_tracker_ros.tracking.boxes import Array, Boxes, Indices
from hat_tracker_ros.tracking.columns import Columns
from hat_tracker_ros.tracking.neighbours import Overlaps

DETECTION_FEATURES = 5


@dataclass
class Candidates(Columns):
    boxes: Boxes
    scores: Array
    class_ids: Array
    embeddings: Array | None
    image_size: tuple[int, ...] | None
    input_rows: Indices
    confidence: Array  # the scores on the common scale
    groups: Array  # of the classes
    box_features: Array
    overlaps: Overlaps  # by the rows of the whole frame
    stamp: float


def detection_features(
    boxes: Array, confidence: Array, overlaps: Overlaps, interval: float
) -> Array:
    """How far each detection can be trusted: its score, who overlaps it, and the frame interval."""
    first, second, overlap, covered = overlaps
    bottom, box_features = boxes[:, 3], np.zeros((DETECTION_FEATURES, len(boxes)))
    box_features[0] = confidence
    np.maximum.at(box_features[1], first, overlap)
    by_nearer_boxes = np.bincount(first, covered * (bottom[second] > bottom[first]), len(boxes))
    box_features[2] = np.minimum(by_nearer_boxes, 1)
    np.maximum.at(box_features[3], first, overlap * (confidence[second] > confidence[first]))
    box_features[4] = math.log(min(max(interval, 0.01), 2)) / 2 + 1
    return box_features.T.astype(np.float32, order="C")
