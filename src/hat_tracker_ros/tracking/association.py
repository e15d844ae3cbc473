"""Which detection continues which track, and which starts one."""

import numpy as np
from scipy.special import logit

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import Array, iou
from hat_tracker_ros.tracking.classes import ClassGroups
from hat_tracker_ros.tracking.scene import Scene
from hat_tracker_ros.tracking.table import TrackTable
from hat_tracker_ros.tracking.types import Detections

# A weak detection that is linked is also published, so it needs better odds than a sure one.
LOGITS_PER_DOUBT = 2.0
# A newcomer may be a known object's double, so it yields to a confirmed track.
NEWCOMER_SHARE = 0.3


def match_by_links(
    table: TrackTable,
    scene: Scene,
    link_logits: Array,
    config: TrackerConfig,
) -> tuple[Array, Array]:
    """One assignment on the pairs' log odds. Returns rows of tracks and of detections."""
    gain = np.zeros((len(table), len(scene.boxes)))
    doubt = 1 - scene.traits[scene.pair_detections, 0]
    needed = logit(config.min_link_chance) + LOGITS_PER_DOUBT * doubt
    gain[scene.pair_tracks, scene.pair_detections] = link_logits - needed
    gain[~table.confirmed] *= NEWCOMER_SHARE
    return assign(gain)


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
