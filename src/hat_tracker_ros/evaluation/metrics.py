"""Scoring results against labels, with the metrics of the `trackeval` package."""

import contextlib
import sys
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from hat_tracker_ros.errors import require_extra
from hat_tracker_ros.offline.motchallenge import DISTRACTOR_CLASSES, Rows
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import iou

COMBINED = "COMBINED"


def evaluate(runs: Mapping[str, tuple[Rows, Rows, Collection[int]]]) -> dict[str, dict[str, float]]:
    """Score each name's (results, labels, frame numbers), and all of them as `COMBINED`."""
    require_extra("eval", "scoring", "trackeval")
    with contextlib.redirect_stdout(sys.stderr):  # trackeval may print when imported
        from trackeval.metrics import CLEAR, HOTA, Identity

    quiet = {"PRINT_CONFIG": False}
    scores: dict[str, dict[str, Any]] = {name: {} for name in (*runs, COMBINED)}
    prepared = {name: _prepare(*run) for name, run in runs.items()}
    for metric in (HOTA(), CLEAR(quiet), Identity(quiet)):
        results = {name: metric.eval_sequence(data) for name, data in prepared.items()}
        for name, result in {**results, COMBINED: metric.combine_sequences(results)}.items():
            scores[name].update(result)
    percentages = ("HOTA", "DetA", "AssA", "IDF1", "MOTA")
    return {
        name: {key: 100 * float(np.mean(row[key])) for key in percentages}
        | {"IDSW": int(row["IDSW"])}
        for name, row in scores.items()
    }


def without_distractors(results: Rows, labels: Rows) -> Rows:
    """Drop one frame's results that match a distractor."""
    overlap = iou(labels.boxes, results.boxes)
    rows, columns = assign(overlap * (overlap >= 0.5))
    ignored = columns[np.isin(labels.classes[rows], DISTRACTOR_CLASSES)]
    return results[np.setdiff1d(np.arange(len(results)), ignored)]


def scored_frames(results: Rows, labels: Rows, frames: Collection[int]) -> dict[str, list[Rows]]:
    """Each frame's boxes that count, of the labels (`gt`) and of the results (`tracker`)."""
    labelled, tracked = labels.by_frame(), results.by_frame()
    return {
        "gt": [labelled[frame].scored_labels() for frame in frames],
        "tracker": [without_distractors(tracked[frame], labelled[frame]) for frame in frames],
    }


def _prepare(results: Rows, labels: Rows, frames: Collection[int]) -> dict[str, Any]:
    sides = scored_frames(results, labels, frames)
    overlaps = [iou(a.boxes, b.boxes) for a, b in zip(*sides.values(), strict=True)]
    data: dict[str, Any] = {"num_timesteps": len(frames), "similarity_scores": overlaps}
    for side, rows in sides.items():
        ids = np.unique(np.concatenate([frame.ids for frame in rows]))
        data[f"{side}_ids"] = [np.searchsorted(ids, frame.ids) for frame in rows]
        data[f"num_{side}_ids"] = len(ids)
        data[f"num_{side}_dets"] = sum(map(len, rows))
    return data
