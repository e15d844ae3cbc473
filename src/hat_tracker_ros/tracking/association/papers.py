"""The associations of the two papers' own trackers."""

import numpy as np

from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.association.protocol import Association, Matches, Problem
from hat_tracker_ros.tracking.boxes import Array, Mask, paired_iou
from hat_tracker_ros.tracking.identity.gallery import Gallery
from hat_tracker_ros.tracking.identity.roster import Roster


class ByAppearance(Association):
    """HAT's tracker: one assignment on its similarity alone."""

    needs_embeddings = True

    def __init__(self, gallery: Gallery) -> None:
        self._hat = gallery.hat

    def match(self, problem: Problem) -> Matches:
        config, (compatible, similarity) = problem.config, self._compare(problem)
        allowed = compatible & (problem.candidates.confidence >= config.high_score)
        return assign((similarity - config.min_similarity) * allowed)

    def identify(self, problem: Problem, seen: Matches, ready: Mask, roster: Roster) -> None:
        roster.confirm(problem.table, seen[0][ready])
        ids, found = problem.table.ids[seen[0]], problem.candidates[seen[1]]
        if found.embeddings is not None:
            rows = np.flatnonzero((ids > 0) & (found.confidence >= problem.config.high_score))
            rows = rows[ids[rows].argsort()]
            self._hat.add(ids[rows].tolist(), found.embeddings[rows])

    def _compare(self, problem: Problem) -> tuple[Mask, Array]:
        """Tracks x candidates: whether the classes agree, and HAT's similarity."""
        table, followed, candidates, *_ = problem
        compatible = table.groups[followed, None] == candidates.groups
        if candidates.embeddings is None:
            return compatible, np.zeros(compatible.shape)
        return compatible, self._hat.similarity(candidates.embeddings, table.ids[followed]).T


class ByteSsm(ByAppearance):
    """ByteTrack's three rounds on overlap with TrackSSM's prediction."""

    needs_embeddings = False

    def match(self, problem: Problem) -> Matches:
        table, followed, candidates, _, output, config, _ = problem
        compatible, similarity = self._compare(problem)
        margins = output.expected_errors[:, None, [0, 1, 0, 1]] * (-1, -1, 1, 1)
        margins *= config.uncertainty_margin
        overlap = paired_iou(output.predicted_boxes[:, None] + margins, candidates.boxes + margins)
        confirmed, strong = table.confirmed[followed], candidates.confidence >= config.high_score
        may_start = candidates.confidence >= config.birth_score
        rounds = (
            (confirmed, strong, config.high_min_iou, config.appearance_weight),
            (confirmed & table.visible[followed], ~strong, config.low_min_iou, 0),
            (~confirmed, strong | may_start, config.confirm_min_iou, 0),
        )
        free, matches = compatible, []
        for tracks, detections, min_iou, appearance_weight in rounds:
            gain = (overlap - min_iou) * (free & tracks[:, None] & detections)
            gain += (gain > 0) * appearance_weight * np.maximum(similarity, 0)
            rows, columns = assign(gain)
            free[rows] = free[:, columns] = False
            matches.append((rows, columns))
        rows, columns = map(np.concatenate, zip(*matches, strict=True))
        return rows, columns
