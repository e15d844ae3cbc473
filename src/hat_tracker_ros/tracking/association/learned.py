"""One assignment on the log odds of the link scorer and of appearance."""

import math

import numpy as np

from hat_tracker_ros.tracking.assignment import assign_pairs
from hat_tracker_ros.tracking.association.protocol import Association, Confirm, Matches, Problem
from hat_tracker_ros.tracking.boxes import Mask
from hat_tracker_ros.tracking.identity.gallery import Comparison, Gallery
from hat_tracker_ros.tracking.identity.returns import Evidence, settle_identities

# A weak detection that is linked is also published, so it needs better odds than a sure one.
LOGITS_PER_DOUBT = 2.0
# A tentative track may be a known object's double, so it yields to a confirmed one.
TENTATIVE_SHARE = 0.3


def logit(p: float) -> float:
    return math.log(p / (1 - p)) if 0 < p < 1 else (p - 0.5) * math.inf


class Learned(Association):
    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._evidence = gallery, Evidence.none(0)
        self._comparison: Comparison | None = None

    def match(self, problem: Problem) -> Matches:
        table, followed, candidates, scene, output, config = problem
        rows, columns, logits = scene.pair_tracks, scene.pair_detections, output.link_logits
        self._comparison = None
        if candidates.embeddings is not None and config.appearance_weight:
            self._comparison = self._gallery.compare(table, candidates, config.appearance_weight)
            log_odds = self._comparison.log_odds[followed[rows], columns]
            logits = logits + self._gallery.fusion.link_weight * log_odds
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
