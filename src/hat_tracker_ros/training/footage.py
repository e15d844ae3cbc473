"""Labelled boxes to learn from."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hat_tracker_ros.errors import InputError
from hat_tracker_ros.offline.motchallenge import DISTRACTOR, Rows, Sequence, find_sequences
from hat_tracker_ros.tracking.assignment import assign
from hat_tracker_ros.tracking.boxes import Array, iou, sizes

NOBODY = -1  # the identity of a false detection
MIN_IOU_WITH_LABEL = 0.4


@dataclass(frozen=True)
class Footage:
    labels: Rows
    detections: Rows | None  # a real detector's; without them, one is simulated
    frame_rate: float
    share: float  # of the training clips

    @property
    def rows(self) -> Rows:
        return self.labels if self.detections is None else self.detections


def load_footage(folder: Path) -> list[Footage]:
    """The fitting splits of the public sets if `folder` holds those, else all of its sequences."""
    if not (folder / "dancetrack-val").is_dir():
        return _group(find_sequences(folder), detected=0.55, labelled=0.35)
    mot17 = [sequence.first_half() for sequence in find_sequences(folder / "mot17")]
    return [
        *_group(find_sequences(folder / "dancetrack-val")[::2], detected=0.36, labelled=0.08),
        *_group(mot17, detected=0.14, labelled=0.16),
        *_group(find_sequences(folder / "mot20"), detected=0.02, labelled=0.03),
        *_group(find_sequences(folder / "kitti-car"), detected=0, labelled=0.06),
        *_group(find_sequences(folder / "kitti-pedestrian"), detected=0, labelled=0.05),
    ]


def _group(sequences: list[Sequence], detected: float, labelled: float) -> list[Footage]:
    """Share `detected` among the sequences that have detections, and `labelled` among all."""
    labels = {sequence: _labels(sequence) for sequence in sequences}
    detections = {
        sequence: _identify(_usable(sequence.detections(), sequence), labels[sequence])
        for sequence in sequences
        if sequence.detections_path.is_file()
    }
    footage = []
    for tables, share in ((detections, detected), (labels, labelled + detected * (not detections))):
        # The cube root keeps one long, static crowd from drowning the short sequences.
        weights = np.cbrt([len(rows) for rows in tables.values()])
        footage += [
            Footage(
                labels[sequence],
                rows if tables is detections else None,
                sequence.frame_rate,
                share * weight / weights.sum(),
            )
            for (sequence, rows), weight in zip(tables.items(), weights, strict=True)
            if len(rows)
        ]
    return footage


def _labels(sequence: Sequence) -> Rows:
    rows = _usable(sequence.labels(), sequence)
    rows = rows[((rows.scores != 0) | (rows.classes == DISTRACTOR)) & (rows.ids >= 0)]
    if len(np.unique(rows.ids)) == len(rows):
        raise InputError(f"{sequence.labels_path} has no identity that lasts two frames")
    return rows


def _usable(rows: Rows, sequence: Sequence) -> Rows:
    is_finite = np.isfinite(rows.boxes).all(axis=1)
    return rows[(rows.frames <= sequence.length) & is_finite & (sizes(rows.boxes).min(axis=1) > 1)]


def identities(boxes: Array, labels: Rows, least_iou: float = MIN_IOU_WITH_LABEL) -> Array:
    """For each of one frame's boxes, the identity of the label that it matches, or NOBODY."""
    ids = np.full(len(boxes), NOBODY)
    rows, columns = assign(iou(boxes, labels.boxes) - least_iou)
    ids[rows] = labels.ids[columns]
    return ids


def _identify(detections: Rows, labels: Rows) -> Rows:
    ids, labelled = np.full(len(detections), NOBODY), labels.by_frame()
    for frame in np.unique(detections.frames).tolist():
        in_frame = detections.frames == frame
        ids[in_frame] = identities(detections.boxes[in_frame], labelled[frame])
    return replace(detections, ids=ids)
