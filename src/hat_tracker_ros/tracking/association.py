"""Which detection continues which track, and which starts one."""

import math

import numpy as np

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.assignment import assign_pairs
from hat_tracker_ros.tracking.boxes import Array
from hat_tracker_ros.tracking.neighbours import Overlaps
from hat_tracker_ros.tracking.scene import Scene
from hat_tracker_ros.tracking.table import TrackTable

# A weak detection that is linked is also published, so it needs better odds than a sure one.
LOGITS_PER_DOUBT = 2.0
# A newcomer may be a known object's double, so it yields to a confirmed track.
NEWCOMER_SHARE = 0.3


def logit(chance: float) -> float:
    return math.log(chance / (1 - chance)) if 0 < chance < 1 else (chance - 0.5) * math.inf


def match_by_links(
    table: TrackTable,
    scene: Scene,
    link_logits: Array,
    config: TrackerConfig,
) -> tuple[Array, Array]:
    """One assignment on the pairs' log odds. Returns rows of tracks and of detections."""
    doubt = 1 - scene.traits[:, 0]
    needed = logit(config.min_link_chance) + LOGITS_PER_DOUBT * doubt
    share = np.where(table.confirmed, 1, NEWCOMER_SHARE)
    rows, columns = scene.pair_tracks, scene.pair_detections
    return assign_pairs(rows, columns, (link_logits - needed[columns]) * share[rows])


def choose_births(
    scores: Array,
    confidence: Array,
    groups: Array,
    overlaps: Overlaps,
    matched: Array,
    config: TrackerConfig,
) -> Array:
    """Return the unmatched detections that start tracks: strong ones that double no other."""
    is_born = confidence >= config.birth_score
    is_born[matched] = False
    if np.count_nonzero(is_born):
        first, second, overlap, _ = overlaps
        doubles = is_born[first] & (overlap > config.duplicate_iou)
        doubles &= groups[first] == groups[second]
        first, second = first[doubles], second[doubles]
        # Boxes that double none are settled; the others go best first.
        is_born[first] = False
        taken = is_born.copy()
        taken[matched] = True
        for row in sorted(np.bincount(first).nonzero()[0], key=lambda row: -scores[row]):
            own = slice(*first.searchsorted([row, row + 1]))
            is_born[row] = taken[row] = not taken[second[own]].any()
    return is_born.nonzero()[0]
