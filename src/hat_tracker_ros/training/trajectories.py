"""Trajectories to learn from, taken from the fitting splits of the public data sets."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hat_tracker_ros.offline.motchallenge import Rows, Sequence, find_sequences
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import Array, iou, sizes

SHORTEST_TRAJECTORY = 5


@dataclass(frozen=True)
class Trajectories:
    """All observations end to end: each track's are adjacent and in time order."""

    boxes: Array
    stamps: Array
    first: Array  # per observation, the index of its track's first one
    last: Array
    is_label: Array  # clean labels, to which detector noise must be added
    weights: Array  # the chance of being drawn


def load_fit_splits(data: Path) -> Trajectories:
    dance = find_sequences(data / "dancetrack-val")[::2]
    mot17 = [sequence.first_half() for sequence in find_sequences(data / "mot17")]
    return _join(
        [
            # sequences, through a real detector?, share of the samples
            (dance, True, 0.25),
            (dance, False, 0.10),
            (mot17, True, 0.20),
            (mot17, False, 0.10),
            (find_sequences(data / "mot20"), False, 0.10),
            (find_sequences(data / "kitti-car"), False, 0.15),
            (find_sequences(data / "kitti-pedestrian"), False, 0.10),
        ]
    )


def _join(groups: list[tuple[list[Sequence], bool, float]]) -> Trajectories:
    columns: list[tuple[Array, ...]] = []
    start = 0
    for sequences, detected, share in groups:
        per_sequence = [_tracks(sequence, detected) for sequence in sequences]
        counts = np.array([max(1, sum(map(len, tracks))) for tracks in per_sequence])
        # The square root keeps one long, static crowd from drowning the short sequences.
        weights = share / np.sqrt(counts) / np.sqrt(counts).sum()
        for sequence, tracks, weight in zip(sequences, per_sequence, weights, strict=True):
            for track in tracks:
                constants = (start, start + len(track) - 1, not detected, weight)
                repeated = (np.full(len(track), value) for value in constants)
                columns.append((track.boxes, track.frames / sequence.frame_rate, *repeated))
                start += len(track)
    return Trajectories(*map(np.concatenate, zip(*columns, strict=True)))


def _tracks(sequence: Sequence, detected: bool) -> list[Rows]:
    rows = sequence.labels().scored_labels()
    rows = rows[(rows.frames <= sequence.length) & (sizes(rows.boxes).min(axis=1) >= 4)]
    if detected:
        rows = _as_detected(rows, sequence.detections())
    order = np.lexsort((rows.frames, rows.ids))
    tracks = np.split(order, np.flatnonzero(np.diff(rows.ids[order])) + 1)
    return [rows[track] for track in tracks if len(track) >= SHORTEST_TRAJECTORY]


def _as_detected(labels: Rows, detections: Rows) -> Rows:
    """Swap each label's box for the detection that matches it, and drop the undetected."""
    boxes = np.full_like(labels.boxes, np.nan)
    detected = detections.by_frame()
    for frame in np.unique(labels.frames).tolist():
        in_frame = np.flatnonzero(labels.frames == frame)
        rows, columns = assign(iou(labels.boxes[in_frame], detected[frame].boxes) - 0.5)
        boxes[in_frame[rows]] = detected[frame].boxes[columns]
    return replace(labels, boxes=boxes)[np.isfinite(boxes[:, 0])]
