"""One assignment on the log odds of the link scorer and of appearance."""

import math

import numpy as np

from hat_tracker_ros.tracking.assignment import assign_pairs
from hat_tracker_ros.tracking.association.protocol import Association, Confirm, Matches, Problem
from hat_tracker_ros.tracking.boxes import Array, Mask, paired_iou
from hat_tracker_ros.tracking.identity.gallery import Comparison, Gallery
from hat_tracker_ros.tracking.identity.returns import Evidence, settle_identities

# A weak detection that is linked is also published, so it needs better odds than a sure one.
LOGITS_PER_DOUBT = 2.0
# A tentative track may be a known object's double, so it yields to a confirmed one.
TENTATIVE_SHARE = 0.3
# What a detection's overlap with the box that optical flow has carried says of a link.
LOGITS_PER_IOU, NEUTRAL_IOU = 7.0, 0.5


def logit(p: float) -> float:
    return math.log(p / (1 - p)) if 0 < p < 1 else (p - 0.5) * math.inf


class Learned(Association):
    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._evidence = gallery, Evidence.none(0)
        self._comparison: Comparison | None = None

    def match(self, problem: Problem) -> Matches:
        table, followed, candidates, scene, output, config, expected_boxes = problem
        rows, columns, logits = scene.pair_tracks, scene.pair_detections, output.link_logits
        self._comparison = None
        if candidates.embeddings is not None and config.appearance_weight:
            self._comparison = self._gallery.compare(table, candidates, config.appearance_weight)
            log_odds = self._comparison.log_odds[followed[rows], columns]
            logits = logits + self._gallery.fusion.link_weight * log_odds
        if expected_boxes:
            logits = logits + _flow_log_odds(problem)
        needed = logit(config.min_link_chance) + LOGITS_PER_DOUBT * (1 - scene.box_features[:, 0])
        share = np.where(table.confirmed[followed], 1, TENTATIVE_SHARE)
        return assign_pairs(rows, columns, (logits - needed[columns]) * share[rows])

    def identify(self, problem: Problem, seen: Matches, confirm: Confirm) -> None:
        table, (rows, columns), comparison = problem.table, seen, self._comparison
        if len(table) > len(self._evidence):
            self._evidence += Evidence.none(len(table) - len(self._evidence))
        if not comparison or not len(rows):
            return confirm(np.ones(len(rows), bool))
        log_odds = np.zeros((len(rows), len(table)))
        log_odds[:, : len(comparison.log_odds)] = comparison.log_odds[:, columns].T
        waiting, moved = settle_identities(table, self._evidence, self._gallery, rows, log_odds)
        confirm(~waiting)
        if not moved:  # an exchange leaves this frame's comparison in the wrong rows
            rows, columns = rows[table.confirmed[rows]], columns[table.confirmed[rows]]
            framing = comparison.quality.framing[columns]
            is_typical = self._evidence.is_typical(table, rows, framing)
            self._gallery.learn(table, rows[is_typical], columns[is_typical], comparison)

    def keep(self, alive: Mask) -> None:
        self._evidence = self._evidence[alive]


def _flow_log_odds(problem: Problem) -> Array:
    """For each pair; 0 where the track has not been carried."""
    scene, ids = problem.scene, problem.table.ids[problem.followed].tolist()
    boxes = np.reshape([problem.expected_boxes.get(key, [np.nan] * 4) for key in ids], (-1, 4))
    overlap = paired_iou(boxes[scene.pair_tracks], scene.boxes[scene.pair_detections])
    return np.where(np.isnan(overlap), 0, LOGITS_PER_IOU * (overlap - NEUTRAL_IOU))
