"""Fit Fusion.target_weights, on all five videos and with each left out.

Usage: python benchmarks/fit_target.py
The search runs with the weights that it has, and a logistic regression learns from what it met.
"""

import json
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from hat_tracker_ros.tracking.boxes import iou
from hat_tracker_ros.tracking.identity.fusion import Fusion
from hat_tracker_ros.tracking.identity.target import TargetSearch
from locks import OFF, absences, all_at_once, labels_of
from recorded import FOLDER, MIN_IOU, jobs, labels

# Not the default itself, which knows these people.
EMBEDDERS = ("default, left out", "person ReID")
LEFT_OUT = FOLDER / "target_weights.json"


class Watched(TargetSearch):
    def __init__(self, *given) -> None:
        super().__init__(*given)
        self.met = []

    def features(self, table, memory, rows):
        found = super().features(table, memory, rows)
        self.met.append((table.stamps[rows[0], 0], table.boxes[rows, 0], found[0]))
        return found


def examples(job: dict, fusion: Fusion) -> np.ndarray:
    """Rows of features, and then whether the path is the target."""
    frames, rows = {frame[1]: frame for frame in job["frames"]}, []
    for trial in all_at_once(job, fusion, Watched):
        for stamp, boxes, features in trial.search.met:
            labelled = labels_of(job, frames[stamp])
            overlaps = iou(boxes, labelled.boxes[labelled.ids == trial.person]).max(
                axis=1, initial=0
            )
            is_clear = (overlaps < OFF) | (overlaps > MIN_IOU)
            rows.append(np.column_stack([features, overlaps > MIN_IOU])[is_clear])
    return (
        np.concatenate(rows, dtype=np.float32)
        if rows
        else np.zeros((0, len(fusion.target_weights) + 1))
    )


def fit(table: np.ndarray) -> list[float]:
    model = LogisticRegression(C=1, fit_intercept=False, solver="newton-cholesky")
    return model.fit(table[:, :-1], table[:, -1]).coef_[0].astype(float).round(2).tolist()


def gather(embedder: str, fusion: Fusion) -> list[tuple[str, np.ndarray]]:
    given = jobs(embedder, stride=3) + absences(embedder, 20)
    return [(job["name"], examples(job, fusion)) for job in given]


def left_out(video: str) -> Fusion:
    """With the weights of the latest fit without this video."""
    return replace(Fusion(), target_weights=tuple(json.loads(LEFT_OUT.read_text())[video]))


def main() -> None:
    met = [pair for embedder in EMBEDDERS for pair in gather(embedder, Fusion())]
    fits = {
        video: fit(np.concatenate([rows for name, rows in met if name != video]))
        for video in ("", *labels())
    }
    LEFT_OUT.write_text(json.dumps(fits))
    print(fits[""])


if __name__ == "__main__":
    main()
