"""Fit the knots that map a detector's scores to the chance that a box is right.

Usage: python benchmarks/score_scale.py [KEY=VALUE]...
The fit uses people in every third frame of the first halves of MOT17-09 and MOT17-11.
"""

import sys

import numpy as np
from sklearn.linear_model import LogisticRegression

from common import DATA, PEOPLE
from hat_tracker_ros.config_file import load_config
from hat_tracker_ros.evaluation.overlaps import on_distractors
from hat_tracker_ros.offline.frames import Selection
from hat_tracker_ros.offline.motchallenge import Rows, Sequence
from hat_tracker_ros.offline.sources import open_sequence
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import iou
from hat_tracker_ros.vision.detector import Detector

LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)


def scores_and_hits(detector: Detector, sequence: Sequence):
    labels = sequence.labels().by_frame()
    for frame in open_sequence(sequence, Selection(stride=3)).frames:
        found = detector.detect(frame.image, min_score=0.05)
        unused = np.zeros(len(found), int)
        rows = Rows(unused, unused, found.boxes, found.scores, unused)
        rows = rows[~on_distractors(rows, labels[frame.number])]
        # The labels reach past the image's border; detections do not.
        people = labels[frame.number].scored_labels().boxes.clip(0, frame.image.shape[1::-1] * 2)
        hits, _ = assign((iou(rows.boxes, people) >= 0.5) * rows.scores[:, None])
        yield np.column_stack([rows.scores, np.isin(np.arange(len(rows)), hits)])


def beta_features(scores):
    return np.log(np.column_stack([scores, 1 - scores]).clip(1e-6))


def main() -> None:
    config = load_config(None, [PEOPLE, *sys.argv[1:]])
    detector = Detector(config.detector, config.inference)
    sequences = [Sequence.open(DATA / "mot17" / name) for name in ("MOT17-09", "MOT17-11")]
    scores, hits = np.vstack(
        [table for s in sequences for table in scores_and_hits(detector, s.first_half())]
    ).T
    fit = LogisticRegression(C=100).fit(beta_features(scores), hits)
    grid = np.linspace(0.05, 0.9999, 10_000)
    probabilities = np.maximum.accumulate(fit.predict_proba(beta_features(grid))[:, 1])
    own = np.interp(LEVELS, probabilities, grid).round(3).tolist()
    print(f"ScoreScale(own={(0, *own, 1)}, common={(0, *LEVELS, 1)})")


if __name__ == "__main__":
    main()
