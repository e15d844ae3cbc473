"""The TrackSSM paper's association: ByteTrack's three rounds, on overlap with the prediction."""

from collections.abc import Callable

import numpy as np

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import Array, paired_iou
from hat_tracker_ros.tracking.table import TrackTable


def match_by_overlap(
    table: TrackTable,
    errors: Array,
    boxes: Array,
    confidence: Array,
    compatible: Array,
    add_appearance: Callable[[Array, float], None],
    config: TrackerConfig,
) -> tuple[Array, Array]:
    """Return rows of tracks and of detections. `errors` are TrackSSM's expected errors."""
    margins = config.uncertainty_margin * errors[:, None, [0, 1, 0, 1]] * (-1, -1, 1, 1)
    overlap = paired_iou(table.predicted_boxes[:, None] + margins, boxes + margins) * compatible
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
        add_appearance(gain, appearance_weight)
        rows, columns = assign(gain)
        free[rows] = False
        free[:, columns] = False
        matches.append((rows, columns))
    rows, columns = map(np.concatenate, zip(*matches, strict=True))
    return rows, columns
