"""Short recordings as a robot would meet them: any rate, camera motion and score scale."""

from dataclasses import dataclass, replace

import numpy as np

from hat_tracker_ros.offline.motchallenge import Rows
from hat_tracker_ros.tracking.boxes import Array, centres, sizes
from hat_tracker_ros.training.footage import NOBODY, Footage
from hat_tracker_ros.training.simulated_detector import simulate_detections
from hat_tracker_ros.training.synthetic import drift, invent_labels

CLIP_FRAMES = 64
RATES = (2, 3, 4, 5, 5, 5, 7, 10, 10, 15, 20, 20, 30, 30, 30, 60)  # Hz
MAX_OBJECTS = 16  # a crowd is cut to a strip, which keeps its density


@dataclass(frozen=True)
class Clip:
    stamps: Array
    detections: Rows  # `frames` index the stamps
    labels: Rows


def draw_clip(footage: list[Footage], random: np.random.Generator) -> Clip:
    """Draw from the footage by its shares; what they leave goes to invented scenes."""
    shares = [part.share for part in footage]
    while True:
        choice = random.choice(len(footage) + 1, p=[*shares, 1 - sum(shares)])
        if choice < len(footage):
            stamps, rows, labels = _cut(footage[choice], random)
        else:
            stamps = _frame_offsets(60, random) / 60
            rows = labels = invent_labels(stamps, random)
        if len(stamps) < 2 or not len(rows):
            continue
        if choice == len(footage) or footage[choice].detections is None:
            rows = simulate_detections(rows, float(np.median(np.diff(stamps))), random)
        if len(rows):
            return _distort(stamps, rows, labels, random)


def _frame_offsets(frame_rate: float, random: np.random.Generator) -> Array:
    kept = random.choice([1, 0.9, 0.35], p=[0.65, 0.15, 0.2])
    stride = max(1, round(frame_rate / random.choice(RATES) * kept))
    steps = stride * random.geometric(kept, CLIP_FRAMES)
    result: Array = np.cumsum(steps) - steps[0]
    return result


def _cut(footage: Footage, random: np.random.Generator) -> tuple[Array, Rows, Rows]:
    rows, offsets = footage.rows, _frame_offsets(footage.frame_rate, random)
    first, last = rows.frames.min(), rows.frames.max()
    offsets = offsets[offsets <= last - first]
    start = random.integers(first, last - offsets[-1] + 1)
    numbers = start + (offsets if random.random() < 0.6 else offsets[-1] - offsets)
    rows, labels = (
        replace(one, frames=np.searchsorted(offsets, np.abs(one.frames - numbers[0])))
        for one in (table[np.isin(table.frames, numbers)] for table in (rows, footage.labels))
    )
    share = MAX_OBJECTS * len(offsets) / max(len(rows), 1)
    if share < 1:
        across = centres(rows.boxes)[:, 0]
        left, right = np.quantile(across, random.uniform(0, 1 - share) + np.array([0, share]))
        rows = rows[(across >= left) & (across <= right)]
    return offsets / footage.frame_rate * np.exp(random.normal(0, 0.2)), rows, labels


def _distort(stamps: Array, rows: Rows, labels: Rows, random: np.random.Generator) -> Clip:
    both = rows + labels
    boxes = both.boxes * np.tile([np.exp(random.normal(0, 0.12)), 1], 2)
    if random.random() < 0.5:
        boxes = boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1]
    if random.random() < 0.25:
        path = _camera_path(stamps, random) * np.median(sizes(boxes)[: len(rows), 1])
        boxes = boxes + np.tile(path[both.frames], 2)

    scores, kept = (
        rows.scores.clip(0, 1),
        random.random(len(rows)) > random.choice([0, 0, 0.02, 0.08]),
    )
    style = random.random()
    if style < 0.12:
        kept &= (scores > random.uniform(0.3, 0.6)) & ((rows.ids != NOBODY) | (style < 0.08))
        scores = np.full(len(rows), random.choice([1.0, random.uniform(0.6, 1)]))
    elif style < 0.35:
        scores = scores ** np.exp(random.normal(-0.3, 0.6)) * random.uniform(0.8, 1)
    jitter = random.normal(0, 0.001, len(stamps)) * (random.random() < 0.3)
    rows, labels = (
        replace(rows, boxes=boxes[: len(rows)], scores=scores),
        replace(labels, boxes=boxes[len(rows) :]),
    )
    return Clip(stamps + jitter, rows[kept], labels)


def _camera_path(stamps: Array, random: np.random.Generator) -> Array:
    """Turning, plus shake, in heights of an object."""
    intervals = np.diff(stamps, prepend=stamps[0])[:, None]
    interval, shape = float(np.median(intervals[1:])), (len(stamps), 2)
    turning = drift(shape, random.uniform(0.3, 3) / interval, random) * random.exponential(0.5)
    shake = drift(shape, 0.2 / interval, random) * random.exponential(0.025)
    result: Array = np.cumsum(turning * intervals * [1, 0.12], axis=0) + shake
    return result
