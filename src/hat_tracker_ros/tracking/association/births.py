"""Which detections start a track."""

import numpy as np

from hat_tracker_ros.config import TrackerConfig
from hat_tracker_ros.tracking.boxes import Indices
from hat_tracker_ros.tracking.candidates import Candidates


def choose_births(candidates: Candidates, matched: Indices, config: TrackerConfig) -> Indices:
    """Return the unmatched detections that start tracks: strong ones that double no other."""
    scores, groups = candidates.scores, candidates.groups
    is_born = candidates.confidence >= config.birth_score
    is_born[matched] = False
    if np.count_nonzero(is_born):
        first, second, overlap, _ = candidates.overlaps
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
