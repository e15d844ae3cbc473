"""ByteSSM's three rounds of matching, with HAT's similarity deciding between rivals."""

import numpy as np

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.assignment import assign, has_rivals
from hat_tracker_ros.tracking.boxes import Array, iou, paired_iou
from hat_tracker_ros.tracking.classes import ClassGroups
from hat_tracker_ros.tracking.hat import HistoryAwareTransform
from hat_tracker_ros.tracking.table import TrackTable
from hat_tracker_ros.tracking.types import Detections


def associate(
    table: TrackTable,
    errors: Array,
    detections: Detections,
    confidence: Array,
    hat: HistoryAwareTransform,
    classes: ClassGroups,
    config: TrackerConfig,
) -> tuple[Array, Array]:
    """Return the matched rows of the table and of the detections.

    `errors` are TrackSSM's expected errors, and `confidence` the scores on the common scale.
    """
    margins = config.uncertainty_margin * errors[:, None, [0, 1, 0, 1]] * (-1, -1, 1, 1)
    overlap = paired_iou(table.predicted_boxes[:, None] + margins, detections.boxes + margins)
    overlap *= classes.compatible(table.class_ids, detections.class_ids)
    strong = confidence >= config.high_score
    rounds = (
        (table.confirmed, strong, config.high_min_iou),
        (table.confirmed & table.visible, ~strong, config.low_min_iou),
        (~table.confirmed, strong | (confidence >= config.birth_score), config.confirm_min_iou),
    )
    free = np.ones(overlap.shape, bool)
    matches = []
    for index, (tracks, candidates, min_iou) in enumerate(rounds):
        gain = (overlap - min_iou) * (free & tracks[:, None] & candidates)
        if index == 0 and detections.embeddings is not None and config.appearance_weight:
            _add_appearance(gain, table.ids, detections.embeddings, hat, config.appearance_weight)
        rows, columns = assign(gain)
        free[rows] = False
        free[:, columns] = False
        matches.append((rows, columns))
    rows, columns = map(np.concatenate, zip(*matches, strict=True))
    return rows, columns


def _add_appearance(
    gain: Array, ids: Array, embeddings: Array, hat: HistoryAwareTransform, weight: float
) -> None:
    allowed = gain > 0
    # Appearance ranks allowed pairs and vetoes none, so without rivals it changes nothing.
    if has_rivals(allowed):
        similarity = hat.similarity(embeddings, ids.tolist()).T
        gain[allowed] += weight * np.maximum(similarity[allowed], 0)


def choose_births(
    detections: Detections,
    confidence: Array,
    matched: Array,
    classes: ClassGroups,
    config: TrackerConfig,
) -> Array:
    """Return the unmatched detections that start tracks: strong ones that double no other."""
    is_candidate = confidence >= config.birth_score
    is_candidate[matched] = False
    candidates = np.flatnonzero(is_candidate)
    if not len(candidates):
        return candidates
    doubles = iou(detections.boxes[candidates], detections.boxes) > config.duplicate_iou
    doubles &= classes.compatible(detections.class_ids[candidates], detections.class_ids)
    taken = np.zeros(len(detections), bool)
    taken[matched] = True
    for row in np.argsort(-detections.scores[candidates], kind="stable"):
        taken[candidates[row]] = not (doubles[row] & taken).any()
    result: Array = candidates[taken[candidates]]
    return result
