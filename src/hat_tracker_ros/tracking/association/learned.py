"""One assignment on the log odds of the link scorer and of appearance."""

import math

import numpy as np

from hat_tracker_ros.tracking.assignment import assign_pairs
from hat_tracker_ros.tracking.association.crop_choice import choose_crops
from hat_tracker_ros.tracking.association.protocol import Association, Matches, Problem
from hat_tracker_ros.tracking.boxes import Array, Indices, Mask, paired_iou
from hat_tracker_ros.tracking.identity.crops import CropQuality, crop_quality
from hat_tracker_ros.tracking.identity.gallery import Comparison
from hat_tracker_ros.tracking.identity.reidentifier import Reidentifier
from hat_tracker_ros.tracking.identity.roster import Roster
from hat_tracker_ros.tracking.identity.target import Links

# A weak detection that is linked is also published, so it needs better odds than a sure one.
LOGITS_PER_DOUBT = 2.0
# A tentative track may be a known object's double, so it yields to a confirmed one.
TENTATIVE_SHARE = 0.3
# What a detection's overlap with the box that optical flow has carried says of a link.
LOGITS_PER_IOU, NEUTRAL_IOU = 7.0, 0.5


def logit(p: float) -> float:
    return math.log(p / (1 - p)) if 0 < p < 1 else (p - 0.5) * math.inf


class Learned(Association):
    def __init__(self, reidentifier: Reidentifier) -> None:
        self._gallery, self._reidentifier = reidentifier.gallery, reidentifier
        self._comparison: Comparison | None = None
        self._quality: CropQuality | None = None  # of this frame's crops, once it is needed

    def crops_to_embed(self, problem: Problem, budget: int) -> Indices:
        self._quality = _crop_quality(problem)
        budget *= bool(problem.config.appearance_weight)
        return choose_crops(problem, self._reidentifier.memory, self._quality.clarity, budget)

    def match(self, problem: Problem) -> Matches:
        table, followed, candidates, scene, output, config, expected_boxes = problem
        rows, columns, logits = scene.pair_tracks, scene.pair_detections, output.link_logits
        quality, self._comparison, self._quality = self._quality, None, None
        if candidates.embeddings is not None and config.appearance_weight:
            quality = quality or _crop_quality(problem)
            self._comparison = self._gallery.compare(table, candidates, quality)
            log_odds = self._comparison.log_odds[followed[rows], columns]
            logits = logits + config.appearance_weight * log_odds
        if expected_boxes:
            logits = logits + _flow_log_odds(problem)
        self._links = Links(followed[rows], columns, logits, candidates.stamp - table.stamps[:, 0])
        needed = logit(config.min_link_chance) + LOGITS_PER_DOUBT * (1 - scene.box_features[:, 0])
        share = np.where(table.confirmed[followed], 1, TENTATIVE_SHARE)
        return assign_pairs(rows, columns, (logits - needed[columns]) * share[rows])

    def identify(self, problem: Problem, seen: Matches, ready: Mask, roster: Roster) -> None:
        self._reidentifier.identify(
            problem.table, seen, ready, self._comparison, self._links, roster
        )


def _crop_quality(problem: Problem) -> CropQuality:
    return crop_quality(
        problem.candidates, problem.candidates.confidence >= problem.config.high_score
    )


def _flow_log_odds(problem: Problem) -> Array:
    """For each pair; 0 where the track has not been carried."""
    scene, ids = problem.scene, problem.table.ids[problem.followed].tolist()
    boxes = np.reshape([problem.expected_boxes.get(key, [np.nan] * 4) for key in ids], (-1, 4))
    overlap = paired_iou(boxes[scene.pair_tracks], scene.boxes[scene.pair_detections])
    return np.where(np.isnan(overlap), 0, LOGITS_PER_IOU * (overlap - NEUTRAL_IOU))
