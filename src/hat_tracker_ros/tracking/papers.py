"""The associations of the two papers' own trackers. Each returns rows of tracks and detections."""

import numpy as np

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import Array, paired_iou
from hat_tracker_ros.tracking.network import Judgement
from hat_tracker_ros.tracking.table import TrackTable


def match_by_similarity(
    confidence: Array, compatible: Array, similarity: Array, config: TrackerConfig
) -> tuple[Array, Array]:
    """HAT's appearance-only tracker."""
    allowed = compatible & (confidence >= config.high_score)
    return assign((similarity - config.min_similarity) * allowed)


def match_by_overlap(
    table: TrackTable,
    judgement: Judgement,
    boxes: Array,
    confidence: Array,
    compatible: Array,
    similarity: Array,
    config: TrackerConfig,
) -> tuple[Array, Array]:
    """ByteSSM: ByteTrack's three rounds."""
    margins = judgement.expected_errors[:, None, [0, 1, 0, 1]] * (-1, -1, 1, 1)
    margins *= config.uncertainty_margin
    overlap = paired_iou(judgement.predicted_boxes[:, None] + margins, boxes + margins) * compatible
    strong = confidence >= config.high_score
    rounds = (
        (table.confirmed, strong, config.high_min_iou, config.appearance_weight),
        (table.confirmed & table.visible, ~strong, config.low_min_iou, 0),
        (~table.confirmed, strong | (confidence >= config.birth_score), config.confirm_min_iou, 0),
    )
    free = np.ones(overlap.shape, bool)
    matches = []
    for tracks, candidates, min_iou, appearance_weight in rounds:
        gain = (overlap - min_iou) * (free & tracks[:, None] & candidates)
        gain += (gain > 0) * appearance_weight * np.maximum(similarity, 0)
        rows, columns = assign(gain)
        free[rows] = False
        free[:, columns] = False
        matches.append((rows, columns))
    rows, columns = map(np.concatenate, zip(*matches, strict=True))
    return rows, columns
